"""The keys of a turn-on."""

from typing import Annotated, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from triggerstudy.base import limits
from triggerstudy.base.errors import Faults, error_at, suggest
from triggerstudy.config.keys import ANY_CASE, Bins, Expression, Keys, Label, Name, Names, Number
from triggerstudy.config.settings import Settings

FitModel = Literal["erf", "logistic", "tail"]


class PeakSpec(Keys):
    """A mass peak, under which the background is subtracted."""

    mass: Expression
    window: tuple[Number, Number] = Field(description="Around the peak. A sideband as wide is used on each side.")
    template: Name | None = Field(default=None, description="A simulated sample that gives the peak's shape")

    @field_validator("window")
    @classmethod
    def _check_window(cls, window: tuple[float, float]) -> tuple[float, float]:
        low, high = window
        if not 0 < high - low < limits.WEIGHT:
            raise ValueError("a window is its lower and then its upper end, as in [81, 101].")
        return window


class TisTosSpec(Keys):
    """Whether the trigger fired independently of the signal, and whether it fired on the signal."""

    tis: Expression
    tos: Expression


class ScalingSpec(Keys):
    """The points of a family's curves that its scaling lines go through."""

    points: tuple[Annotated[float, Field(ge=1, le=99.9)], ...] = Field(
        default=(50, 95), min_length=1, max_length=10, description="In percent"
    )
    method: Annotated[Literal["fit", "bins"], ANY_CASE] = Field(
        default="fit", description="fit: shares of the fitted rise. bins: efficiencies, read off between the bins."
    )


class TurnOnSpec(Keys):
    """An efficiency in bins of one or two variables."""

    loops: Expression | None = Field(default=None, alias="for", description="One entry per combination, as: mu in Muon")
    where: Expression | None = None
    passes: Expression | None = Field(default=None, alias="pass")
    score: Expression | None = Field(default=None, description="In place of pass: one curve for each of the thresholds")
    thresholds: tuple[Number, ...] = Field(default=(), max_length=100)
    tis_tos: TisTosSpec | None = Field(default=None, description="In place of pass, for a sample of triggered events")
    prescale: Expression | None = Field(default=None, description="That the decision already had; it is divided out")
    peak: PeakSpec | None = None
    x: Expression
    bins: Bins
    y: Expression | None = None
    y_bins: Bins | None = None
    x_label: Label | None = None
    y_label: Label | None = None
    fit: Annotated[FitModel | None, ANY_CASE] = None
    scaling: ScalingSpec = Field(default_factory=ScalingSpec)
    floor: Annotated[float, Field(ge=0, lt=0.5)] | None = Field(default=None, description="Fixes the fit's floor")
    samples: Names = Field(default=(), description="The samples to measure; all if absent")
    regions: dict[Name, Expression] = Field(default={}, max_length=100)
    ratio: tuple[Name, Name] | None = Field(default=None, description="Numerator and denominator: samples, or roles")

    # Each of these sees the keys that stand above its own in this class, and its error is given at its own line.

    @field_validator("tis_tos")
    @classmethod
    def _check_tis_tos(cls, value: TisTosSpec, others: ValidationInfo) -> TisTosSpec:
        if others.data.get("passes") or others.data.get("score") or others.data.get("thresholds"):
            raise ValueError("tis_tos stands in place of pass, score and thresholds; give only one kind.")
        return value

    @field_validator("prescale", "peak")
    @classmethod
    def _check_correction(cls, value: object, others: ValidationInfo) -> object:
        if others.data.get("tis_tos"):
            raise ValueError(
                f"{others.field_name} does not go with tis_tos, which needs each entry's own two decisions. "
                "Write the TIS decision under where, and the TOS decision under pass."
            )
        if others.data.get("prescale"):
            raise ValueError(
                "peak does not go with prescale: the entries that the prescale dropped would be fitted as failing ones."
            )
        return value

    @field_validator("scaling")
    @classmethod
    def _check_scaling(cls, value: ScalingSpec, others: ValidationInfo) -> ScalingSpec:
        if len(others.data.get("thresholds", ())) < 2 or others.data.get("y"):
            raise ValueError("a scaling line needs score with at least two thresholds, and one variable.")
        return value

    @field_validator("floor")
    @classmethod
    def _check_floor(cls, value: float, others: ValidationInfo) -> float:
        keys_so_far = cls.model_construct(**others.data)
        if keys_so_far.model is None:
            raise ValueError("floor is a parameter of the fit, and this turn-on has none.")
        return value

    @model_validator(mode="after")
    def _check(self) -> Self:
        has_pass_alone = self.passes is not None and self.score is None and not self.thresholds
        has_score_alone = self.passes is None and self.score is not None and bool(self.thresholds)
        if not (has_pass_alone or has_score_alone or self.tis_tos):
            raise ValueError("a turn-on needs either pass, or score with thresholds, or tis_tos.")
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
        most = limits.PEAK_BINS if self.peak else limits.BINS
        if (len(self.bins) - 1) * y_bins * curves > most:
            raise ValueError(f"over all regions and thresholds, more bins than the limit of {most:,}.")
        return self

    @property
    def model(self) -> FitModel | None:
        """The model to fit, if any. A family of thresholds is fitted by default, since its scaling lines need that."""
        if self.fit is None and self.thresholds and not self.y_bins and self.scaling.method == "fit":
            return "erf"
        return self.fit

    @property
    def is_curve(self) -> bool:
        """Whether its bins are fitted, or have points read off them."""
        return self.model is not None or self.scaling.method == "bins"

    @property
    def template(self) -> str | None:
        return self.peak.template if self.peak else None

    def measures(self, sample: str) -> bool:
        return not self.samples or sample in self.samples

    def check_samples(self, settings: Settings, faults: Faults) -> None:
        """Adds an error for each name under `samples`, `ratio` or `template` that it cannot use."""
        if self.peak and self.peak.template:
            name = self.peak.template
            if name not in settings.samples:
                faults.add(error_at(name, f"there is no sample {name}.{suggest(name, settings.samples)}"))
            elif name in settings.with_role("data") or settings.samples[name].is_signal is not None:
                faults.add(error_at(name, f"a template is a simulation of the peak alone, which {name} is not."))
        for name in (*self.samples, *(self.ratio or ())):
            is_role = name not in settings.samples and name not in self.samples and settings.with_role(name)
            if is_role:
                if not any(self.measures(sample) for sample in settings.with_role(name)):
                    faults.add(error_at(name, f"none of this turn-on's samples has the role {name}."))
            elif name not in settings.samples:
                faults.add(error_at(name, f"there is no sample {name}.{suggest(name, settings.samples)}"))
            elif not self.measures(name):
                faults.add(error_at(name, f"{name} is not among this turn-on's samples."))
