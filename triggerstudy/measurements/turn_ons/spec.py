"""The keys of a turn-on."""

from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    model_validator,
)

from triggerstudy.base import limits
from triggerstudy.config.keys import Bins, Expression, Keys, Label, Name, Names, Number, _lower

FitModel = Literal["erf", "logistic", "tail"]


class TurnOnSpec(Keys):
    loops: Expression | None = Field(default=None, alias="for", description="One entry per combination, as: mu in Muon")
    where: Expression | None = None
    passes: Expression | None = Field(default=None, alias="pass")
    score: Expression | None = Field(default=None, description="In place of pass: one curve for each of the thresholds")
    thresholds: tuple[Number, ...] = Field(default=(), max_length=100)
    x: Expression
    bins: Bins
    y: Expression | None = None
    y_bins: Bins | None = None
    x_label: Label | None = None
    y_label: Label | None = None
    fit: Annotated[FitModel | None, BeforeValidator(_lower)] = None
    samples: Names = Field(default=(), description="The samples to measure; all if absent")
    regions: dict[Name, Expression] = Field(default={}, max_length=100)
    ratio: tuple[Name, Name] | None = Field(default=None, description="Numerator and denominator: samples, or roles")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.passes is None) == (self.score is None) or (self.score is None) == bool(self.thresholds):
            raise ValueError("a turn-on needs either pass, or score with thresholds.")
        if len(set(self.thresholds)) < len(self.thresholds):
            raise ValueError("a threshold is listed twice.")
        if (self.y is None) != (self.y_bins is None):
            raise ValueError("y and y_bins go together.")
        if self.y_bins and self.fit:
            raise ValueError("a fit needs one variable; use regions in place of y.")
        cells = (len(self.bins) - 1) * (len(self.y_bins or "01") - 1)
        if cells * (len(self.thresholds) or 1) * (len(self.regions) + 1) > limits.BINS:
            raise ValueError(f"over all regions and thresholds, more bins than the limit of {limits.BINS:,}.")
        return self

    @property
    def model(self) -> FitModel | None:
        """A family of thresholds is always fitted, for its scaling line."""
        return self.fit or ("erf" if self.thresholds and not self.y_bins else None)
