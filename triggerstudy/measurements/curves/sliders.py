"""Curves as the sliders of a page."""

from collections.abc import Iterator, Mapping

import numpy as np

from triggerstudy.display.slider import Slider, Stop
from triggerstudy.measurements.curves.n_minus_one import with_other_cuts
from triggerstudy.measurements.curves.result import Curve, Point
from triggerstudy.measurements.shared.cells import LABELS, quantity
from triggerstudy.measurements.shared.point_tables import pooling_notes
from triggerstudy.stats.estimate import Estimate
from triggerstudy.stats.placeholders import is_placeholder

SLIDER_FIGURES = ("efficiency", "purity", "rate", "background_efficiency")
_THRESHOLD_DIGITS = 5
_LARGEST_RELATIVE_ERROR = 0.3


def curve_sliders(curves: Mapping[str, Curve]) -> Iterator[Slider]:
    """One for each curve. N−1 comes first where there are other cuts, since that is how cuts are tuned."""
    for name, curve in curves.items():
        if pooling_notes(curve):
            name = f"{name} (signal points pooled)"
        view = _view(curve)
        n_minus_one = with_other_cuts(curve)
        if n_minus_one:
            yield Slider(f"{name}, with the other cuts applied", curve.variable, _stops(n_minus_one), view)
        yield Slider(f"{name}, alone" if n_minus_one else name, curve.variable, _stops(curve), view)


def _stops(curve: Curve) -> list[Stop]:
    """The named points, which usually lie between the listed thresholds, and then those thresholds."""
    bands = {figure: getattr(curve, figure) for figure in SLIDER_FIGURES if getattr(curve, figure)}
    if not bands:
        return []
    stops: dict[float, Stop] = {}
    for name, point in _named_points(curve).items():
        if point.threshold in stops:
            name = f"{stops[point.threshold].name} / {name}"
        estimates = {figure: getattr(point.row, figure) for figure in bands}
        stops[point.threshold] = _stop(curve, point.threshold, estimates, name, point.short_threshold)
    for number, threshold in enumerate(curve.thresholds.tolist()):
        if threshold not in stops:
            stops[threshold] = _stop(curve, threshold, {figure: band[number] for figure, band in bands.items()})
    return [stop for stop in stops.values() if np.isfinite(stop.position)]


def _named_points(curve: Curve) -> dict[str, Point]:
    points = {"As in the study": curve.chosen, **curve.working_points, "Best F1": curve.best_f1}
    return {name: point for name, point in points.items() if point}


def _stop(
    curve: Curve, threshold: float, estimates: dict[str, Estimate], name: str = "", short: float | None = None
) -> Stop:
    """`short` is the threshold as tables print it, if they do."""
    # A rounded threshold could fall on the other side of many equal values, so the exact one goes with it.
    rounded = f"{threshold:.{_THRESHOLD_DIGITS}g}" if short is None else repr(short).removesuffix(".0")
    remark = "" if float(rounded) == threshold else f"exactly {threshold!r}"
    figures = {LABELS[figure]: quantity(figure, estimate) for figure, estimate in estimates.items()}
    return Stop(threshold, f"{curve.variable} {curve.operator} {rounded}", figures, remark, name)


def _view(curve: Curve) -> tuple[float, float] | None:
    """The range of the variable's distribution, or else of the well measured thresholds, and the study's own."""
    in_view = list(curve.distribution.edges) if curve.distribution else _well_measured_thresholds(curve)
    if len(in_view) < 2:
        return None
    if curve.chosen and np.isfinite(curve.chosen.threshold):
        in_view.append(curve.chosen.threshold)
    return min(in_view), max(in_view)


def _well_measured_thresholds(curve: Curve) -> list[float]:
    """A tail of single events would squeeze the rest, and so would placeholders and the ends beyond every value."""
    is_measured = np.zeros(len(curve.thresholds), bool)
    for band in (curve.efficiency, curve.background_efficiency):
        if band:
            is_measured |= band.high - band.value < _LARGEST_RELATIVE_ERROR * band.value
    inner = curve.thresholds[1:-1][is_measured[1:-1]]
    return inner[~is_placeholder(inner)].tolist()
