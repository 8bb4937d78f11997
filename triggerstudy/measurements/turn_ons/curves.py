"""Fits to a turn-on's efficiencies, and the scaling lines of a family of thresholds."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.measurements.shared.performance import noted
from triggerstudy.measurements.turn_ons.count import Spectrum
from triggerstudy.measurements.turn_ons.efficiencies import Efficiencies
from triggerstudy.measurements.turn_ons.result import Fit, Line
from triggerstudy.measurements.turn_ons.spec import TurnOnSpec
from triggerstudy.stats import fits, scaling
from triggerstudy.stats.estimate import Estimate
from triggerstudy.stats.intervals import Interval, Method
from triggerstudy.stats.scaling import Point

POOR_FIT = 0.01  # the p-value below which a fit is doubtful


class Curve(NamedTuple):
    """One sample's turn-on at one threshold."""

    efficiencies: Efficiencies
    mean_x: Array | None = None
    fit: Fit | None = None
    points: Mapping[float, Point] = {}  # those for the scaling lines that were found, by their percentage
    doubt: str | None = None  # about those points


def curve_through(efficiencies: Efficiencies, spectrum: Spectrum, spec: TurnOnSpec, method: Method) -> Curve:
    """The efficiencies with their fit, if there is one, and with the points for the scaling lines."""
    mean_x = spectrum.mean_of(spectrum.x)
    curve = Curve(efficiencies, mean_x)
    if spec.model:
        curve = _with_fit(curve, spec.model, spectrum, spec, method)
    if spec.scaling.method == "fit":
        return curve
    x_variance = spectrum.mean_of((spectrum.x - mean_x[:, np.newaxis]) ** 2)
    points = {}
    for percentage in spec.scaling.points:
        point = scaling.read_off(percentage / 100, mean_x, x_variance, efficiencies.interval, efficiencies.events)
        if point:
            points[percentage] = point
    return curve._replace(points=points, doubt=None)


def _with_fit(curve: Curve, model: str, spectrum: Spectrum, spec: TurnOnSpec, method: Method) -> Curve:
    efficiencies = curve.efficiencies
    bins = fits.FitBins(
        efficiency=efficiencies.interval.value,
        events=efficiencies.events,
        offset=efficiencies.offset,
        scale=efficiencies.scale,
        x=spectrum.x,
        weights=spectrum.w,
        variance_of=efficiencies.variance_of,
    )
    percentages = spec.scaling.points if spec.scaling.method == "fit" else ()
    levels = {0.5, 0.95, *(percentage / 100 for percentage in percentages)}
    try:
        found = fits.fit_turn_on(model, bins, levels, spec.floor, method)
    except fits.FitFailed as failure:
        return curve._replace(fit=Fit(model, failure=f"The fit failed: {failure}."))
    doubt = f"the {model} model describes these data poorly" if found.p_value < POOR_FIT else None
    fit = Fit(
        model=model,
        plateau=_estimate(found.plateau, doubt),
        floor=_estimate(found.floor, doubt),
        x50=_estimate(found.points[0.5].interval, doubt),
        x95=_estimate(found.points[0.95].interval, doubt),
        tail=found.tail if model == "tail" else np.nan,
        deviance=found.deviance,
        degrees_of_freedom=found.degrees_of_freedom,
        p_value=found.p_value,
    )
    points = {percentage: found.points[percentage / 100] for percentage in percentages}
    return curve._replace(fit=fit, points=points, doubt=doubt)


def _estimate(interval: Interval, doubt: str | None) -> Estimate:
    (estimate,) = noted(interval, [doubt])
    return estimate


def scaling_lines(by_threshold: Mapping[str, Curve], percentages: tuple[float, ...]) -> dict[str, Line]:
    """The line through each point of the curves, such as x95, that at least two thresholds have."""
    lines = {}
    for percentage in percentages:
        curves = {threshold: curve for threshold, curve in by_threshold.items() if percentage in curve.points}
        if len(curves) >= 2:
            lines[f"x{percentage:.12g}"] = _line(curves, percentage)
    return lines


def _line(curves: dict[str, Curve], percentage: float) -> Line:
    points = {}
    slopes = []
    for threshold, curve in curves.items():
        point = curve.points[percentage]
        points[threshold] = _estimate(point.interval, curve.doubt or point.doubt)
        slopes.append(curve.efficiencies.cell_slopes(point.slopes))
    cells = next(iter(curves.values())).efficiencies.cells  # all thresholds have the same
    offline = Interval(*np.transpose([estimate.interval for estimate in points.values()]))
    thresholds = np.array(list(curves), float)
    line = scaling.straight_line(thresholds, offline, cells.covariance(slopes))

    doubtful = [threshold for threshold, curve in curves.items() if curve.doubt]
    note: str | None
    if doubtful:
        note = f"the line goes through poor fits, at {', '.join(doubtful)}"
    else:
        note = next((estimate.note for estimate in points.values() if estimate.note), None)
    return Line(
        slope=float(line.slope.value),
        offset=float(line.offset.value),
        note=note,
        slope_estimate=_estimate(line.slope, note),
        offset_estimate=_estimate(line.offset, note),
        correlation=line.correlation,
        points=points,
    )
