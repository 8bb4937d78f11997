"""What each name means. A study, a menu and a sample each add a layer of names, and the later layer wins."""

from collections.abc import Mapping
from dataclasses import field

from triggerstudy.base.errors import Text
from triggerstudy.base.frozen import frozen
from triggerstudy.base.schema import flattened
from triggerstudy.expressions.syntax import with_name_written_out


@frozen(eq=False)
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

    def varied_by(self, shift: "Scope") -> "Scope":
        """As `overridden_by`, but inside its own text a define's name stands for its nominal value.

        So `Jet_pt: 1.03 * Jet_pt` varies the jets on top of any correction that the study makes to them.
        """
        nominal = {flattened(name): text for name, text in self.defines.items()}
        defines = {}
        for name, text in shift.defines.items():
            below = nominal.get(flattened(name))
            defines[name] = text if below is None else with_name_written_out(text, name, below)
        return self.overridden_by(Scope(shift.parameters, defines))

    def has_define(self, name: str) -> bool:
        """In any spelling."""
        return any(flattened(name) == flattened(own) for own in self.defines)

    def values(self) -> dict[str, float]:
        """The parameters' values."""
        return {str(name): value for name, value in self.parameters.items()}

    def names(self) -> list[Text]:
        return [*self.parameters, *self.defines]
