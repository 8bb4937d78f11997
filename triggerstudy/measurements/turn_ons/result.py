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
        x50: Where the curve reaches 50 % of its plateau; `x95` is where it reaches 95 %.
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

    def __call__(self, x: ArrayLike) -> Array:
        return fits.turn_on(self.model, np.asarray(x), self.plateau.value, self.x50.value, self.x95.value, self.tail)


@dataclass(frozen=True)
class Binned(ComparedByContent):
    """One sample's efficiency in each bin. With two variables, the bins run through y within x.

    Attributes:
        passed: The unweighted numbers of entries that passed, out of `total`.
        passed_weights: Their normalised Σw and Σw², as a row for each bin; so is `total_weights`.
        mean_x: The mean of each bin's entries, where there is a fit.
    """

    role: str
    passed: list[int]
    total: list[int]
    efficiency: list[Estimate]
    passed_weights: Reals
    total_weights: Reals
    fit: Fit | None
    mean_x: Reals | None = None


@dataclass(frozen=True)
class Ratio:
    """Scale factors: the efficiency in the `numerator` over that in the `denominator`, in each bin."""

    numerator: str
    denominator: str
    values: list[Estimate]


@dataclass(frozen=True)
class Line(ComparedByContent):
    """offline = slope × threshold + offset. It has a `note` if it goes through doubtful fits."""

    slope: Real
    offset: Real
    note: str | None = None


@dataclass(frozen=True, repr=False)
class TurnOn(Shown):
    """An efficiency in bins of one or two variables.

    Attributes:
        samples: The efficiencies of each sample, and of each role that has several or is in the ratio.
        ratio: The scale factors, if the study asks for them.
        thresholds: For a family of thresholds, a turn-on for each; `samples` is then empty.
        scaling: For such a family, by sample, the lines through its `x50` and `x95`.
        regions: A turn-on for each region.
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

    def variants(self) -> dict[tuple[str, str], "TurnOn"]:
        """The turn-ons within this one that hold efficiencies, by (region, threshold). Either may be empty."""
        found = {}
        for region_name, region in {"": self, **self.regions}.items():
            for threshold, variant in (region.thresholds or {"": region}).items():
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
        return self.histogram(*found[0].passed_weights.T), self.histogram(*found[0].total_weights.T)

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
