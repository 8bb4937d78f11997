"""Curves, as results hold them."""

from collections.abc import Mapping
from dataclasses import dataclass

from triggerstudy.display.shown import Named, Shown
from triggerstudy.measurements.curves.distribution import Distribution
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.stats.estimate import Band, Estimate, Real, Reals

BANDS = ("efficiency", "background_efficiency", "purity", "f1", "rate")


@dataclass(frozen=True)
class Point:
    """One `threshold` of a curve, with every figure at it in `row`.

    `short_threshold` is the one that tables print. It has fewer digits, meets the same conditions, and gives the same
    figures to a small part of their errors.

    A threshold that was chosen on these events flatters the figures at it. `bias` says by how much: for each figure of
    the curve, by its name, the value in `row` less the one that fresh events are expected to give.
    """

    threshold: Real
    row: Performance
    short_threshold: float | None = None
    bias: dict[str, float] | None = None


@dataclass(frozen=True, repr=False)
class Curve(Shown):
    """The figures along one threshold. Events pass where `variable` `operator` threshold holds.

    Attributes:
        auc: The area under the ROC curve.
        thresholds: From the tightest to the loosest.
        efficiency: At each threshold, as arrays `value`, `low` and `high`; None if the study cannot give it. So are
            `background_efficiency`, `purity`, `f1` and `rate`.
        chosen: The study's own threshold, if it has one.
        best_f1: The threshold with the highest F1.
        working_points: The threshold for each condition under `at`; None where none meets it.
        distribution: A histogram of the variable.
        n_minus_one: The same curve with every other cut of the study applied, out of all counted events. For a cut,
            its chosen point is the whole selection.
    """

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
    n_minus_one: "Curve | None" = None


class Curves(Named[Curve]):
    """The curves of cuts and of scans, by name."""


def same_score(curves: Mapping[str, Curve]) -> list[list[str]]:
    """The curves' names, grouped where they differ only in the threshold that was chosen."""
    groups: dict[tuple[bytes, ...], list[str]] = {}
    for name, curve in curves.items():
        efficiencies = [band.value for band in (curve.efficiency, curve.background_efficiency) if band]
        content = tuple(array.tobytes() for array in (curve.thresholds, *efficiencies))
        groups.setdefault(content, []).append(name)
    return list(groups.values())
