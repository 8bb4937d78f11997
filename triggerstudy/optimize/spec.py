"""The keys under `optimize`."""

from typing import Self

from pydantic import (
    Field,
    model_validator,
)

from triggerstudy.config.keys import Expression, Keys, Name, Names


class OptimizeSpec(Keys):
    menu: Name | None = Field(default=None, description="The menu to optimise; without it, the cuts")
    variables: Names = Field(default=(), max_length=50, description="Expressions to find cuts or windows on")
    maximize: Expression | None = Field(default=None, description="The mean signal efficiency if absent")
    subject_to: Names = ()
    front: int = Field(default=12, ge=0, le=1000, description="How many points of the trade-off to find")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.menu and self.variables:
            raise ValueError("optimise either a menu or variables, not both.")
        return self
