"""What each name means. A study, a menu and a sample each add a layer of names, and the later layer wins."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from triggerstudy.base.errors import Text
from triggerstudy.base.schema import flattened


@dataclass(frozen=True, eq=False)
class Scope:
    """Parameters and defines. Each key is the name as the winning layer wrote it, and so knows its place."""

    parameters: Mapping[Text, float] = field(default_factory=dict)
    defines: Mapping[Text, Text] = field(default_factory=dict)

    def overridden_by(self, layer: "Scope") -> "Scope":
        # Jet.pt and Jet_pt are one name.
        redefined = {flattened(name) for name in layer.defines}
        defines = {name: text for name, text in self.defines.items() if flattened(name) not in redefined}
        parameters = {name: value for name, value in self.parameters.items() if name not in layer.parameters}
        return Scope({**parameters, **layer.parameters}, {**defines, **layer.defines})

    def has_define(self, name: str) -> bool:
        """In any spelling."""
        return any(flattened(name) == flattened(own) for own in self.defines)

    def values(self) -> dict[str, float]:
        """The parameters' values."""
        return {str(name): value for name, value in self.parameters.items()}

    def names(self) -> list[Text]:
        return [*self.parameters, *self.defines]
