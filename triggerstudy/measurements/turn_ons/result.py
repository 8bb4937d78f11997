"""Turn-ons, as results hold them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from triggerstudy.base.columns import Array
from triggerstudy.base.equality import ComparedByContent
from triggerstudy.base.errors import StudyError, suggest
from triggerstudy.display.shown import Named, Shown
from triggerstudy.stats import fits
from triggerstudy.stats.estimate import Estimate, Real, Reals


@dataclass(frozen=True)
class Fit(ComparedByContent):
    """A fitted turn-on curve. Call it with values of x for the efficiency there.

    Attributes:
        plateau: The efficiency far above the threshold.
        floor: The efficiency far below it.
        x50: Where the curve has made 50 % of its rise from the floor to the plateau; `x95` is where it has made 95 %.
        tail: For the model `tail`, the length of the tail in widths of the Gaussian.
        deviance: Twice the log-likelihood ratio to a perfect fit, which gives `p_value`.
        failure: Why there are no numbers, if the fit failed.
    """

    model: str
    plateau: Estimate = field(default_factory=Estimate)
    x50: Estimate = field(default_factory=Estimate)
    x95: Estimate = field(default_factory=Estimate)
    tail: Real = np.nan
    deviance: Real = np.nan
    degrees_of_freedom: int = 0
    p_value: Real = np.nan
    failure: str | None = None
    floor: Estimate = field(default_factory=Estimate)

    def __call__(self, x: ArrayLike) -> Array:
        floor = self.floor.value if self.floor.known else 0.0  # a saved fit may have none
        return fits.turn_on(
            self.model, np.asarray(x), self.plateau.value, self.x50.value, self.x95.value, self.tail, floor
        )


@dataclass(frozen=True)
class MassHistogram(ComparedByContent):
    """The masses of a bin's passing or failing entries.

    Attributes:
        values: The normalised weight in each cell of mass, with its `variances`.
        fit: The fitted peak and background together; NaN without a template.
        background: The fitted one. Without a template it is the cubic through the sidebands, which is only a guide.
    """

    values: Reals
    variances: Reals
    background: Reals
    fit: Reals


@dataclass(frozen=True, repr=False)
class Peak(Shown):
    """One bin's mass peak. `plot()` draws its passing and its failing entries.

    Attributes:
        labels: The turn-on, the sample and the bin.
        shape_error: The systematic error of the efficiency from the shapes. The efficiency's interval includes it.
    """

    labels: list[str]
    mass_label: str
    edges: Reals
    window: list[float]
    passing: MassHistogram
    failing: MassHistogram
    efficiency: Estimate
    shape_error: Real

    @property
    def has_entries(self) -> bool:
        """Whether any entry lies in the window or its sidebands."""
        return bool(self.passing.variances.any() or self.failing.variances.any())


@dataclass(frozen=True)
class Binned(ComparedByContent):
    """One sample's efficiency in each bin. With two variables, the bins run through y within x.

    Attributes:
        passed: The unweighted numbers of entries that passed, out of `total`; with a peak, in its window.
        passed_weights: Their normalised Σw and its variance, as a row for each bin; so is `total_weights`.
        mean_x: The mean of each bin's entries, where there is a fit or a scaling line.
        integrated: The efficiency over all bins. For `tis_tos` it is that of the trigger as a whole.
        peaks: With `peak`, the masses in each bin.
        equivalent_entries: How many plain entries would give each bin's error, where events have several entries,
            or there is a prescale or a peak.
    """

    role: str
    passed: list[int]
    total: list[int]
    efficiency: list[Estimate]
    passed_weights: Reals
    total_weights: Reals
    fit: Fit | None
    mean_x: Reals | None = None
    integrated: Estimate = field(default_factory=Estimate)
    peaks: list[Peak] = field(default_factory=list)
    equivalent_entries: Reals | None = None


@dataclass(frozen=True)
class Ratio:
    """Scale factors: the efficiency in the `numerator` over that in the `denominator`, in each bin."""

    numerator: str
    denominator: str
    values: list[Estimate]


@dataclass(frozen=True)
class Line(ComparedByContent):
    """offline = slope × threshold + offset. Call it with a threshold for the offline value there, with its interval.

    Attributes:
        note: Why it is doubtful, if it goes through doubtful fits.
        slope_estimate: The slope with its interval; `offset_estimate` is the same for the offset.
        correlation: Of the slope with the offset.
        points: The offline values that it goes through, by threshold.
    """

    slope: Real
    offset: Real
    note: str | None = None
    slope_estimate: Estimate = field(default_factory=Estimate)
    offset_estimate: Estimate = field(default_factory=Estimate)
    correlation: Real = np.nan
    points: dict[str, Estimate] = field(default_factory=dict)

    def __call__(self, threshold: float) -> Estimate:
        of_slope = threshold * self.slope_estimate.interval.up
        of_offset = self.offset_estimate.interval.up
        variance = of_slope**2 + of_offset**2 + 2 * self.correlation * of_slope * of_offset
        error = float(np.sqrt(np.maximum(variance, 0)))
        value = self.slope * threshold + self.offset
        return Estimate(value, value - error, value + error, self.note)


@dataclass(frozen=True, repr=False)
class TurnOn(Shown):
    """An efficiency in bins of one or two variables.

    Attributes:
        samples: The efficiencies of each sample, and of each role that has several or is in the ratio.
        ratio: The scale factors, if the study asks for them.
        thresholds: For a family of thresholds, a turn-on for each; `samples` is then empty.
        scaling: For such a family, by sample, the lines through its points, such as `x50` and `x95`.
        regions: A turn-on for each region.
        x_variable: The expression that `x_label` stands for; `y_variable` is that of `y_label`.
    """

    name: str
    x_label: str
    edges: Reals
    y_label: str | None
    y_edges: Reals | None
    samples: dict[str, Binned] = field(default_factory=dict)
    ratio: Ratio | None = None
    thresholds: dict[str, "TurnOn"] = field(default_factory=dict)
    scaling: dict[str, dict[str, Line]] = field(default_factory=dict)
    regions: dict[str, "TurnOn"] = field(default_factory=dict)
    # A saved file may lack these two.
    x_variable: str | None = None
    y_variable: str | None = None

    def variants(self) -> dict[tuple[str, str], "TurnOn"]:
        """The turn-ons within this one that hold efficiencies, by (region, threshold). Either may be empty."""
        found = {}
        for region_name, region in {"": self, **self.regions}.items():
            by_threshold = region.thresholds or {"": region}
            for threshold, variant in by_threshold.items():
                found[region_name, threshold] = variant
        return found

    def to_hist(self, sample: str | None = None) -> tuple[Any, Any]:
        """Weighted `hist.Hist`s of the entries that passed, and of all entries.

        Args:
            sample: Its name, which is needed if there are several.
        """
        if self.thresholds:
            raise StudyError(f"choose one of the thresholds first, as .thresholds[{next(iter(self.thresholds))!r}].")
        found = [binned for name, binned in self.samples.items() if sample in (None, name)]
        if len(found) != 1:
            raise StudyError(f"name one of the samples.{suggest(sample or '', self.samples)}")
        passed, passed_variances = found[0].passed_weights.T
        total, total_variances = found[0].total_weights.T
        return self.histogram(passed, passed_variances), self.histogram(total, total_variances)

    def histogram(self, values: Array, variances: Array) -> Any:
        """A weighted `hist.Hist` with this turn-on's bins, from flat arrays that run through y within x."""
        import hist

        axes = [hist.axis.Variable(self.edges, name="x", label=self.x_label)]
        if self.y_edges is not None:
            axes.append(hist.axis.Variable(self.y_edges, name="y", label=self.y_label or ""))
        histogram = hist.Hist(*axes, storage=hist.storage.Weight())
        histogram[...] = np.stack([values, variances], axis=-1).reshape(*histogram.shape, 2)
        return histogram


class TurnOns(Named[TurnOn]):
    """A study's turn-ons, by name."""
