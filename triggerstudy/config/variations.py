"""The keys of a systematic variation."""

from typing import Self

from pydantic import Field, model_validator

from triggerstudy.base.errors import Text
from triggerstudy.config.keys import Expression, Keys, Name, Names, Number
from triggerstudy.config.scope import Scope


class ShiftSpec(Keys):
    """What changes in one direction of a variation."""

    weight: Expression | None = Field(default=None, description="Multiplies the sample's weight")
    define: dict[Name, Expression] = Field(default={}, description="Inside its own text, a name is its nominal value")
    parameters: dict[Name, Number] = {}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.weight is None and not self.changes_names:
            raise ValueError("say what changes: weight, define or parameters.")
        return self

    @property
    def changes_names(self) -> bool:
        return bool(self.define or self.parameters)

    def names(self) -> Scope:
        return Scope(self.parameters, self.define)


class VariationSpec(Keys):
    """One source of systematic error."""

    up: ShiftSpec | None = None
    down: ShiftSpec | None = None
    samples: Names = Field(default=(), description="The samples that it applies to; all if absent")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.shifts():
            raise ValueError("a variation needs up, down or both.")
        return self

    def shifts(self) -> dict[str, ShiftSpec]:
        """By direction."""
        both = {"up": self.up, "down": self.down}
        return {direction: shift for direction, shift in both.items() if shift is not None}

    def applies_to(self, sample: Text) -> bool:
        return not self.samples or sample in self.samples
