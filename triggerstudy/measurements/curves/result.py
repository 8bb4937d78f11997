"""Every figure as a function of one threshold."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from triggerstudy.display.shown import Named, Shown
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.stats.estimate import Band, Estimate, Real, Reals

BANDS = ("efficiency", "background_efficiency", "purity", "f1", "rate")


@dataclass(frozen=True)
class Point:
    threshold: Real
    row: Performance


@dataclass(frozen=True)
class Distribution:
    """The share of each role's yield in each bin; the end bins hold what lies beyond them."""

    edges: Reals
    shares: dict[str, Reals]
    errors: dict[str, Reals]
    missing: dict[str, Real]
    placeholder: Real | None = None  # a value such as -999, which is left out with the missing ones


@dataclass(frozen=True, repr=False)
class Curve(Shown):
    """Events pass where `variable` `operator` threshold. Points run from the tightest threshold to the loosest."""

    name: str
    variable: str
    operator: str
    auc: Estimate
    thresholds: Reals
    efficiency: Band | None
    background_efficiency: Band | None
    purity: Band | None
    f1: Band | None
    rate: Band | None
    chosen: Point | None
    best_f1: Point | None
    working_points: dict[str, Point | None]
    distribution: Distribution | None = None

    def to_pandas(self) -> Any:
        """Its points."""
        from triggerstudy.measurements.curves.tables import curve_points

        return curve_points(self).to_pandas()


class Curves(Named[Curve]):
    pass


def same_score(curves: Mapping[str, Curve]) -> list[list[str]]:
    """The curves' names, grouped where they differ only in the threshold that was chosen."""
    groups: dict[tuple[bytes, ...], list[str]] = {}
    for name, curve in curves.items():
        bands = (band.value for band in (curve.efficiency, curve.background_efficiency) if band)
        groups.setdefault(tuple(array.tobytes() for array in (curve.thresholds, *bands)), []).append(name)
    return list(groups.values())
