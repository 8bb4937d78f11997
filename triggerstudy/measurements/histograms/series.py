"""What a histogram's plots draw: few enough series to tell apart, with heights that unequal bins do not distort."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.display.canvas import Canvas
from triggerstudy.measurements.histograms.result import Histogram, SampleHistogram
from triggerstudy.measurements.histograms.yields import total_band
from triggerstudy.stats.estimate import Band

ROLES = ("signal", "background", "data")
_EQUAL_WIDTHS = 0.05  # bins that differ by less than this share are drawn as they are
_NAME_LENGTH = 28
_OTHERS = "other samples"
_COLOUR_OF_OTHERS = "#d3d3d3"


class Series(NamedTuple):
    """One sample, or the sum of several."""

    name: str
    role: str
    yields: Band
    variances: Array
    total: float  # with the underflow and the overflow
    usual: str | None = None  # our own text for a sum

    @classmethod
    def of(cls, name: str, parts: list[SampleHistogram], usual: str | None = None) -> "Series":
        yields = total_band([part.yield_ for part in parts])
        assert yields is not None
        variances = np.sum([part.variances[1:-1] for part in parts], axis=0)
        total = sum(float(part.yields_with_flow.sum()) for part in parts)
        return cls(name, parts[0].role, yields, variances, total, usual)

    def label(self, canvas: Canvas) -> str:
        """A half of a sample with `is_signal` has its own label, or else the sample's with its role."""
        usual = self.role.capitalize() if self.name == self.role else self.usual
        if self._whole_sample != self.name:
            usual = f"{canvas.label(self._whole_sample, _NAME_LENGTH)} ({self.role})"
        return canvas.label(self.name, _NAME_LENGTH, usual)

    def colour(self, canvas: Canvas, number: int, variable: str | None = None) -> str:
        """The colour given to a sample with `is_signal` is that of its signal. `variable` is as for `Canvas.look`."""
        if self.name == _OTHERS:
            return _COLOUR_OF_OTHERS
        has_own = canvas.labels.get(self.name, "colour") is not None
        name = self._whole_sample if self.role == "signal" and not has_own else self.name
        return canvas.look(name, number, variable).colour

    @property
    def _whole_sample(self) -> str:
        return self.name.removesuffix(f" ({self.role})")


def each_of(parts: Mapping[str, SampleHistogram]) -> list[Series]:
    return [Series.of(name, [part]) for name, part in parts.items()]


def with_smallest_summed(parts: Mapping[str, SampleHistogram], most: int) -> list[Series]:
    """At most this many series, in the study's order."""
    if len(parts) <= most:
        return each_of(parts)
    by_size = sorted(parts, key=lambda name: parts[name].yield_.value.sum(), reverse=True)
    largest = {name: part for name, part in parts.items() if name in by_size[: most - 1]}
    others = [part for name, part in parts.items() if name not in largest]
    return [*each_of(largest), Series.of(_OTHERS, others, f"{len(others)} others")]


def comparable_roles(histogram: Histogram) -> list[str]:
    """The roles whose yields can share an axis with the background's, or without one with the signal's."""
    units = {part.role: part.unit for part in histogram.parts().values()}
    if units.get("data") == "" and "events" in units.values():
        units["data"] = "events"  # data need no normalisation to be numbers of events
    leading = next(units[role] for role in ("background", "signal", "data") if role in units)
    return [role for role in ROLES if units.get(role) == leading]


def roles_in(histogram: Histogram) -> list[str]:
    return [role for role in ROLES if histogram.parts(role)]


def whole_roles(histogram: Histogram) -> list[Series]:
    """The sum of each role's samples."""
    return [Series.of(role, list(histogram.parts(role).values())) for role in roles_in(histogram)]


def are_equal(edges: Array) -> bool:
    """Whether the bins have one width, as far as the eye can tell."""
    widths = np.diff(edges)
    return bool(np.ptp(widths) <= _EQUAL_WIDTHS * widths.min())


@frozen
class Heights:
    """Where bins are unequal, a bin's height is its content in a common width, so that its area is the content."""

    factors: Array
    per: str  # for the axis's label

    @classmethod
    def of(cls, edges: Array) -> "Heights":
        widths = np.diff(edges)
        if are_equal(edges):
            return cls(np.ones(len(widths)), "per bin")
        median = np.quantile(widths, 0.5, method="lower")
        usual = float(f"{median:.3g}")
        return cls(usual / widths, f"per width of {usual:g}")
