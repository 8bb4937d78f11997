"""The keys of a turn-on."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from triggerstudy.base import limits
from triggerstudy.base.errors import Faults, error_at, suggest
from triggerstudy.config.keys import ANY_CASE, Bins, Expression, Keys, Label, Name, Names, Number
from triggerstudy.config.settings import Settings

FitModel = Literal["erf", "logistic", "tail"]


class TurnOnSpec(Keys):
    """An efficiency in bins of one or two variables."""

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
    fit: Annotated[FitModel | None, ANY_CASE] = None
    samples: Names = Field(default=(), description="The samples to measure; all if absent")
    regions: dict[Name, Expression] = Field(default={}, max_length=100)
    ratio: tuple[Name, Name] | None = Field(default=None, description="Numerator and denominator: samples, or roles")

    @model_validator(mode="after")
    def _check(self) -> Self:
        has_pass_alone = self.passes is not None and self.score is None and not self.thresholds
        has_score_alone = self.passes is None and self.score is not None and bool(self.thresholds)
        if not (has_pass_alone or has_score_alone):
            raise ValueError("a turn-on needs either pass, or score with thresholds.")
        if len(set(self.thresholds)) < len(self.thresholds):
            raise ValueError("a threshold is listed twice.")
        if (self.y is None) != (self.y_bins is None):
            raise ValueError("y and y_bins go together.")
        if self.y_label is not None and self.y is None:
            raise ValueError(
                "y_label names a second variable, and so needs y. The efficiency's axis has its own label."
            )
        if self.y_bins and self.fit:
            raise ValueError("a fit needs one variable; use regions in place of y.")
        y_bins = len(self.y_bins) - 1 if self.y_bins else 1
        curves = max(len(self.thresholds), 1) * (len(self.regions) + 1)
        if (len(self.bins) - 1) * y_bins * curves > limits.BINS:
            raise ValueError(f"over all regions and thresholds, more bins than the limit of {limits.BINS:,}.")
        return self

    @property
    def model(self) -> FitModel | None:
        """What is fitted. A family of thresholds always is, for its scaling line."""
        if self.fit is None and self.thresholds and not self.y_bins:
            return "erf"
        return self.fit

    def measures(self, sample: str) -> bool:
        return not self.samples or sample in self.samples

    def check_samples(self, settings: Settings, faults: Faults) -> None:
        """Adds an error for each name under `samples` or `ratio` that it cannot use."""
        for name in (*self.samples, *(self.ratio or ())):
            is_role = name not in settings.samples and name not in self.samples and settings.with_role(name)
            if is_role:
                if not any(self.measures(sample) for sample in settings.with_role(name)):
                    faults.add(error_at(name, f"none of this turn-on's samples has the role {name}."))
            elif name not in settings.samples:
                faults.add(error_at(name, f"there is no sample {name}.{suggest(name, settings.samples)}"))
            elif not self.measures(name):
                faults.add(error_at(name, f"{name} is not among this turn-on's samples."))
