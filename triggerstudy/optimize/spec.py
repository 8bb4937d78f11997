"""The keys under `optimize`."""

from typing import Self

from pydantic import Field, model_validator

from triggerstudy.config.keys import Expression, Keys, Name, Names


class OptimizeSpec(Keys):
    """What to optimise, for which goal, and under which constraints."""

    menu: Name | None = Field(default=None, description="The menu to optimise; without it, the cuts")
    variables: Names = Field(default=(), max_length=50, description="Expressions to find cuts or windows on")
    maximize: Expression | None = Field(default=None, description="The mean signal efficiency if absent")
    subject_to: Names = Field(default=(), description="Constraints, such as `rate <= 1 kHz`")
    min_background_events: int = Field(
        default=10, ge=0, description="The fewest effective background events of the training half that must pass"
    )
    front: int = Field(default=12, ge=0, le=1000, description="How many points of the trade-off to find")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.menu and self.variables:
            raise ValueError("optimise either a menu or variables, not both.")
        for variable in self.variables:
            if self.variables.count(variable) > 1:
                raise ValueError(f"the variable {variable} is listed twice.")
        return self
