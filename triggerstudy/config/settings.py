"""The keys of a study that every measurement shares."""

import math
from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    model_validator,
)

from triggerstudy.base import limits
from triggerstudy.config.keys import Keys, Label, Number, Positive, _lower, _short_for, steps
from triggerstudy.stats.intervals import ONE_SIGMA, IntervalName


class Style(Keys):
    experiment: Annotated[
        Literal["CMS", "ATLAS", "LHCb", "ALICE"] | None,
        BeforeValidator(lambda name: name.upper().replace("LHCB", "LHCb") if isinstance(name, str) else name),
    ] = Field(default=None, description="The experiment whose plot style and name to use")
    label: Label = Field(default="", description="Text beside the experiment's name, such as Preliminary")
    energy: Label = Field(default="", description="Text at the top right of plots, such as 13.6 TeV")
    math: bool = Field(default=False, description="Whether $...$ in x_label and y_label is set as mathematics")


class StatisticsSpec(Keys):
    interval: Annotated[IntervalName, BeforeValidator(_lower)] = "clopper_pearson"
    confidence: float = Field(default=ONE_SIGMA, gt=0, lt=1, description="The confidence level of every interval")
    beta: Positive = Field(default=1.0, le=1e6, description="The beta of F-beta")
    seed: int = Field(default=0, ge=0, description="Seeds the optimiser's split into training and test events")


class Parameter(Keys):
    value: Number
    min: Number | None = None
    max: Number | None = None
    step: Positive | None = Field(default=None, description="A hundredth of the range if absent")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.min is None) != (self.max is None) or (self.step and self.min is None):
            raise ValueError("a range needs both min and max.")
        self.grid()
        return self

    def grid(self) -> tuple[float, ...]:
        """The values that the optimiser may choose; none without a range."""
        if self.min is None or self.max is None:
            return ()
        step = self.step or float(f"{(self.max - self.min) / 100:.12g}") or 1
        values = steps(self.min, self.max, step, limits.PARAMETER_VALUES)
        return values if math.isclose(values[-1], self.max, abs_tol=step * 1e-6) else (*values, self.max)


ParameterOrValue = Annotated[
    Parameter, BeforeValidator(_short_for("parameters"), json_schema_input_type=Parameter | float)
]
