"""Figures as functions of a threshold."""

from collections.abc import Mapping
from itertools import chain, cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.canvas import Canvas, NothingToDraw
from triggerstudy.display.marks import (
    BAND,
    BLUE,
    CHOSEN_POINT,
    CUT_LINE,
    GREY,
    LIMIT_ARROW,
    LIMIT_DASHES,
    LIMIT_LINE,
    ORANGE,
    OUTER_BAND,
    PURPLE,
    RED,
    comparison_sign,
    draw_outer_bars,
    error_bars,
    label_outer_errors,
    look_of,
)
from triggerstudy.display.style import plain
from triggerstudy.measurements.curves.conditions import conditions_of
from triggerstudy.measurements.curves.result import Curve, Point, same_score
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.shared.planes import AXIS_LABELS, draw_limits, figure_of
from triggerstudy.stats.intervals import Interval
from triggerstudy.stats.placeholders import is_placeholder

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FIGURE_COLOURS = {"efficiency": BLUE, "background_efficiency": ORANGE, "purity": RED, "f1": PURPLE}
_BEST_F1_LINE = {**CUT_LINE, "color": GREY, "linestyle": ":"}
_ABOVE_ONE = 1.04
_ABOVE_ONE_ON_LOG = 1.3
_MOST_DISCRETE_VALUES = 60
_MOST_RATE_CURVES = 8
_MOST_NAMED_POINTS = 36


def draw_figures_vs_threshold(curve: Curve, canvas: Canvas, y_template: str = "{}") -> None:
    """The efficiencies, the purity and F1 of one curve."""
    ax = canvas.ax
    figures = {name: figure_of(curve, name) for name in _FIGURE_COLOURS}
    efficiency = figures["efficiency"] or figures["background_efficiency"]
    if efficiency is None:
        raise NothingToDraw("this plot needs signal or background.")
    _require_thresholds([curve])
    for number, (name, values) in enumerate(figures.items()):
        if values:
            colour = canvas.labels.get(name, "colour") or _FIGURE_COLOURS[name]
            _draw_line(ax, curve, name, colour, look_of(number).dashes, canvas.axis_label(name, AXIS_LABELS[name]))

    if curve.distribution:
        ax.set_xlim(curve.distribution.edges[0], curve.distribution.edges[-1])
    else:
        _set_threshold_range(ax, curve.thresholds[_is_real_threshold(curve, efficiency)])
    _name_threshold_axis(canvas, curve)
    canvas.y_shows("fraction", "Fraction", y_template)
    ax.set_ylim(0, _ABOVE_ONE)
    canvas.set_views()  # a threshold outside them is given in the legend
    if curve.chosen:
        _draw_threshold(canvas, curve, curve.chosen.threshold, "Cut", CUT_LINE)
    if curve.best_f1:
        _draw_threshold(canvas, curve, curve.best_f1.threshold, "Best F1", _BEST_F1_LINE)
    met = [(condition, point) for condition, point in curve.working_points.items() if point]
    for (condition, point), dashes in zip(met, cycle(LIMIT_DASHES)):
        label = comparison_sign(plain(condition, 30))
        _draw_threshold(canvas, curve, point.threshold, label, {**LIMIT_LINE, "linestyle": dashes})
    canvas.legend("upper center")


def _draw_threshold(canvas: Canvas, curve: Curve, threshold: float, label: str, style: dict[str, Any]) -> None:
    left, right = canvas.ax.get_xlim()
    if not left < threshold < right:
        label += f" at {threshold_text(canvas, curve, threshold)}"
    canvas.ax.axvline(threshold, label=label, **style)


def threshold_text(canvas: Canvas, curve: Curve, threshold: float) -> str:
    """With its unit, if it has been given one."""
    return canvas.with_unit(f"{threshold:.6g}".replace("-", "−"), curve.variable, curve.name)


def draw_rate_vs_threshold(curves: Mapping[str, Curve], canvas: Canvas) -> None:
    """The rates, or without rates the background efficiencies. Curves of the same score share a line."""
    ax = canvas.ax
    figure = "rate" if any(curve.rate for curve in curves.values()) else "background_efficiency"
    groups = same_score({name: curve for name, curve in curves.items() if getattr(curve, figure)})
    if not groups:
        raise NothingToDraw("this plot needs a background, and a path with one threshold.")
    _require_thresholds([curves[names[0]] for names in groups])

    thresholds_in_view: list[float] = []
    values_in_view: list[float] = []
    points_drawn = 0
    for number, names in enumerate(groups[:_MOST_RATE_CURVES]):
        curve = curves[names[0]]
        look = canvas.look(names[0], number, curve.variable)
        values = figure_of(curve, figure)
        assert values
        # A line is named by its chosen points, if it has any.
        label = None if curve.chosen else canvas.label(names[0], 30)
        _draw_line(ax, curve, figure, look.colour, look.dashes, label, band_at_zero=False)
        # A long tail of single events would squeeze the rest.
        is_in_view = (values.value > 2 * values.up) & _is_real_threshold(curve, values)
        thresholds_in_view.extend(curve.thresholds[is_in_view])
        values_in_view.extend(values.value[is_in_view])
        for name in names:
            chosen = curves[name].chosen
            if chosen:
                label = None
                if points_drawn < _MOST_NAMED_POINTS:
                    label = f"{canvas.label(name, 30)} at {threshold_text(canvas, curves[name], chosen.threshold)}"
                own = canvas.look(name, points_drawn, curves[name].variable)
                height = _draw_chosen(ax, chosen, figure, color=own.colour, marker=own.marker, label=label)
                thresholds_in_view.append(chosen.threshold)
                values_in_view.append(height)
                points_drawn += 1

    shown = [curves[name] for name in chain.from_iterable(groups[:_MOST_RATE_CURVES])]
    limits = conditions_of(shown)
    draw_limits(ax, limits, y=figure)
    values_in_view += [limit.value for limit in limits if limit.figure == figure]
    positive = [value for value in values_in_view if value > 0]
    if positive:
        ax.set_yscale("log")
        ax.set_ylim(min(positive) / 3, None if figure == "rate" else _ABOVE_ONE_ON_LOG)
    _set_threshold_range(ax, np.array(thresholds_in_view))
    first = shown[0]
    if len(groups) == 1:
        _name_threshold_axis(canvas, first)
    else:
        units = {canvas.unit_of(curve.variable, curve.name) for curve in shown}
        unit = units.pop() if len(units) == 1 else None
        canvas.x_shows("threshold", "Threshold", f"{{}} [{unit}]" if unit else "{}")
    canvas.y_shows(figure, AXIS_LABELS[figure])
    left_out = len(groups) - _MOST_RATE_CURVES
    title = f"{left_out} more not shown" if left_out > 0 else None
    canvas.legend("upper right" if ">" in first.operator else "lower right", title)


def _draw_chosen(ax: "Axes", chosen: Point, figure: str, **style: Any) -> float:
    """Draws the point, or its upper limit if nothing passes there, and returns its height."""
    point = figure_of([chosen.row], figure)
    if point is None:
        return np.nan
    if point.value.any():
        draw_outer_bars(ax, [chosen.threshold], figure_of([chosen.row], figure, outer=True), style["color"])
        ax.errorbar([chosen.threshold], point.value, error_bars(point), **CHOSEN_POINT, **style)
        return point.value.item()
    ax.errorbar([chosen.threshold], point.high, point.high * LIMIT_ARROW, uplims=True, **CHOSEN_POINT, **style)
    return point.high.item()


def _require_thresholds(curves: list[Curve]) -> None:
    if all(len(curve.thresholds) < 2 for curve in curves):
        raise NothingToDraw(f"no {context_of(curves[0]).counted.removesuffix('s')} has a value to put a threshold on.")


def _draw_line(
    ax: "Axes", curve: Curve, figure: str, colour: str, dashes: Any, label: str | None, band_at_zero: bool = True
) -> None:
    """Between two values that a score takes nothing changes, so the line steps. Close values are simply joined.

    `band_at_zero` is false for a logarithmic axis, where the band at no passing events would hide the other curves.
    """
    thresholds = curve.thresholds
    if len(thresholds) < _MOST_DISCRETE_VALUES:
        steps = np.arange(1, len(thresholds))
    else:
        low, high = np.quantile(thresholds, [0.1, 0.9])
        steps = 1 + np.flatnonzero(np.abs(np.diff(thresholds)) > (high - low) / 2)

    # Each step gets a corner: the threshold of one of its ends, with the figure of the other.
    points = np.arange(len(thresholds))
    at_tighter_end = np.insert(points, steps, steps - 1)
    at_looser_end = np.insert(points, steps, steps)
    if "=" in curve.operator:
        x = thresholds[at_looser_end]
        rows = at_tighter_end
    else:
        x = thresholds[at_tighter_end]
        rows = at_looser_end
    values = figure_of(curve, figure)
    assert values
    ax.plot(x, values.value[rows], color=colour, linestyle=dashes, label=label)
    has_band = band_at_zero | (values.value[rows] > 0)
    ax.fill_between(x, values.low[rows], values.high[rows], has_band, color=colour, **BAND)
    outer = figure_of(curve, figure, outer=True)
    if outer:
        ax.fill_between(x, outer.low[rows], outer.high[rows], has_band, color=colour, **OUTER_BAND)
        label_outer_errors(ax)


def _is_real_threshold(curve: Curve, passing: Interval) -> Array:
    """A mask that leaves out the thresholds at placeholders and beyond, which would squeeze the rest."""
    # How much lies exactly at each threshold, which is how much the figure changes there.
    if "=" in curve.operator:
        amounts = np.diff(passing.value, prepend=passing.value[0])
    else:
        amounts = np.diff(passing.value, append=passing.value[-1])
    amounts = np.nan_to_num(amounts)
    is_apart = is_placeholder(curve.thresholds, amounts)
    if not is_apart.any():
        return np.ones(len(is_apart), bool)
    return ~is_apart & (amounts != 0)


def _set_threshold_range(ax: "Axes", thresholds: Array) -> None:
    if len(set(thresholds)) > 1:
        ax.set_xlim(thresholds.min(), thresholds.max() + 0.05 * np.ptp(thresholds))


def _name_threshold_axis(canvas: Canvas, curve: Curve) -> None:
    side = "Lower" if ">" in curve.operator else "Upper"
    canvas.x_shows(curve.variable, template=f"{side} threshold on {{}}")
