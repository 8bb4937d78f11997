"""Efficiencies, and their ratios, in bins of two variables."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.canvas import HEIGHT, WIDTH, Canvas, NothingToDraw
from triggerstudy.display.labels import wrapped
from triggerstudy.display.marks import error_bars, intervals_of, middles, total_intervals_of
from triggerstudy.display.views import View
from triggerstudy.measurements.shared.figure_axes import colour_scale
from triggerstudy.measurements.turn_ons.plot_parts import (
    distance_from_one,
    last_bin_remark,
    own_name,
    require_one_threshold,
    title_of,
    visible_edges,
)
from triggerstudy.measurements.turn_ons.result import TurnOn
from triggerstudy.stats.digits import digits_of
from triggerstudy.stats.estimate import Estimate
from triggerstudy.stats.intervals import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.collections import QuadMesh

_MOST_NUMBERED_CELLS = 150
_MOST_NUMBERED_BINS = 20  # of one variable
_MOST_VECTOR_CELLS = 400  # more would make a PDF slow
_LARGEST_ERROR = 0.5  # an efficiency or a ratio that is known less well tells nothing, as with one entry of one
_CELL_WIDTH = 0.62  # inches, that a value and its errors need
_CELL_HEIGHT = 0.46
_LONGEST_LEVEL_EDGE = 6  # characters of an edge's label; longer ones are slanted
_BESIDE_CELLS = 2.2  # inches, for the y axis and the colour bar
_ABOVE_AND_BELOW_CELLS = 1.6
_BRIGHTNESS_OF_RGBA = (0.3, 0.59, 0.11, 0)


def draw_map(turn_on: TurnOn, canvas: Canvas) -> None:
    """The efficiency in the first sample."""
    if turn_on.y_edges is None:
        raise NothingToDraw("a map needs y and y_bins.")
    require_one_threshold(turn_on)
    sample, binned = next(iter(turn_on.samples.items()))
    label = f"{canvas.axis_label('efficiency', 'Efficiency', pooled=False)} in {canvas.label(sample)}"
    scale = colour_scale(canvas, "efficiency", intervals_of(binned.efficiency).value, ends=(0, 1))
    open_ends = "min" if scale["vmin"] else "neither"
    intervals = _whole_intervals(binned.efficiency, highest=1)
    _draw_cells(canvas, turn_on, intervals, label, open_ends, cmap="viridis", **scale)


def draw_ratio_map(turn_on: TurnOn, canvas: Canvas) -> None:
    """The middle of its colours is grey, so that a ratio of 1 is not taken for a blank."""
    if turn_on.y_edges is not None:
        require_one_threshold(turn_on)
    ratio = turn_on.ratio
    if turn_on.y_edges is None or ratio is None:
        raise NothingToDraw("this map needs y, y_bins and a ratio.")
    label = f"{canvas.label(ratio.numerator)} / {canvas.label(ratio.denominator)}"
    reach = min(distance_from_one(ratio.values), 1)
    intervals = _whole_intervals(ratio.values)
    _draw_cells(canvas, turn_on, intervals, label, open_ends="both", cmap="coolwarm", vmin=1 - reach, vmax=1 + reach)


def _whole_intervals(estimates: Sequence[Estimate], highest: float = np.inf) -> Interval:
    """With any systematic errors, which may not carry an efficiency's interval past 1."""
    statistical = intervals_of(estimates)
    total = total_intervals_of(estimates)
    if total is None:
        return statistical
    return total._replace(high=np.minimum(total.high, np.fmax(statistical.high, highest)))


def _draw_cells(
    canvas: Canvas, turn_on: TurnOn, intervals: Interval, label: str, open_ends: str, **colours: Any
) -> None:
    """`open_ends` names the ends of the colour bar that also stand for values beyond them."""
    if np.isnan(intervals.value).all():
        raise NothingToDraw("no entry lies in these bins.")
    assert turn_on.y_edges is not None
    ax = canvas.ax
    shape = (len(turn_on.edges) - 1, len(turn_on.y_edges) - 1)
    is_numbered = len(intervals.value) <= _MOST_NUMBERED_CELLS and max(shape) <= _MOST_NUMBERED_BINS
    is_vague = error_bars(intervals).max(axis=0) > _LARGEST_ERROR * np.fmax(intervals.value, 1)
    values = np.where(is_vague, np.nan, intervals.value).reshape(shape)

    canvas.subject = own_name(turn_on)
    canvas.x_shows(turn_on.x_label, variable=turn_on.x_variable)
    canvas.y_shows(turn_on.y_label or "", variable=turn_on.y_variable)
    x_edges = _set_axis(canvas, "x", turn_on.edges, is_numbered)
    y_edges = _set_axis(canvas, "y", turn_on.y_edges, is_numbered)
    mesh = ax.pcolormesh(x_edges, y_edges, values.T, rasterized=values.size > _MOST_VECTOR_CELLS, **colours)
    lines = [wrapped(text, 48) for text in (title_of(canvas, turn_on, turn_on.name), label)]
    if np.isnan(values).any():
        lines.append(f"(blank: empty, or an error above {_LARGEST_ERROR})" if is_vague.any() else "(blank: empty)")
    ax.figure.colorbar(mesh, ax=ax, pad=0.02, extend=open_ends).set_label("\n".join(lines), size=11, loc="center")

    canvas.resize(WIDTH + 1.4, HEIGHT)
    if is_numbered:
        columns, rows = shape
        width = max(WIDTH + 1.4, _BESIDE_CELLS + 1.1 * _CELL_WIDTH * columns)
        canvas.resize(width, max(HEIGHT, _ABOVE_AND_BELOW_CELLS + 1.1 * _CELL_HEIGHT * rows))
        canvas.set_views()
        _number_cells(canvas, mesh, x_edges, y_edges, values, intervals)


def _set_axis(canvas: Canvas, name: str, edges: Array, is_numbered: bool) -> Array:
    """Gives the edges to draw. Bins that hold numbers are all as wide, unless the user has a wish for the axis."""
    ax = canvas.ax
    axis = ax.xaxis if name == "x" else ax.yaxis
    if not is_numbered or canvas.view(name) != View():
        axis.set_label_text(axis.get_label_text() + last_bin_remark(edges))
        return visible_edges(edges)
    numbers = np.arange(len(edges))
    to_numbers = partial(np.interp, xp=edges, fp=numbers)
    to_values = partial(np.interp, xp=numbers, fp=edges)
    set_scale = ax.set_xscale if name == "x" else ax.set_yscale
    set_scale("function", functions=(to_numbers, to_values))
    labels = [f"{edge:g}".replace("-", "−") for edge in edges]
    is_slanted = name == "x" and max(len(label) for label in labels) > _LONGEST_LEVEL_EDGE
    axis.set_ticks(edges, labels, size=11, rotation=45 if is_slanted else 0)
    axis.set_ticks([], minor=True)
    axis.set_tick_params(length=0)
    return edges


def _number_cells(
    canvas: Canvas, mesh: "QuadMesh", x_edges: Array, y_edges: Array, values: Array, intervals: Interval
) -> None:
    """Writes its value and errors into each cell whose visible part has room for them."""
    ax = canvas.ax
    width, height = _inches_for_cells(canvas)
    x = _fractions_of_axes(ax, np.column_stack([x_edges, np.full(len(x_edges), y_edges[-1])]))[:, 0]
    y = _fractions_of_axes(ax, np.column_stack([np.full(len(y_edges), x_edges[-1]), y_edges]))[:, 1]
    is_wide = np.diff(x) * width >= _CELL_WIDTH
    is_high = np.diff(y) * height >= _CELL_HEIGHT
    for column, row in np.argwhere(np.isfinite(values) & np.outer(is_wide, is_high)):
        number = np.ravel_multi_index((column, row), values.shape)
        is_dark = np.dot(mesh.to_rgba(values[column, row]), _BRIGHTNESS_OF_RGBA) < 0.5
        middle = ax.transAxes.transform((middles(x)[column], middles(y)[row]))
        x_middle, y_middle = ax.transData.inverted().transform(middle)
        text = _cell_text(intervals.at(number))
        ax.text(x_middle, y_middle, text, ha="center", va="center", size=8.5, color="white" if is_dark else "black")


def _inches_for_cells(canvas: Canvas) -> Array:
    """The width and the height that the axes will have, at least."""
    if canvas.own_figure:
        return canvas.own_figure.get_size_inches() - (_BESIDE_CELLS, _ABOVE_AND_BELOW_CELLS)
    return np.array(canvas.ax.bbox.size) / canvas.ax.figure.dpi


def _fractions_of_axes(ax: "Axes", points: Array) -> Array:
    """Where points lie on the axes, from 0 to 1. Those beyond the axes are brought to their frame."""
    ax.get_xlim()  # which settles limits that are still to be chosen
    return np.clip(ax.transAxes.inverted().transform(ax.transData.transform(points)), 0, 1)


def _cell_text(interval: Interval) -> str:
    """The value above its error, or above its two errors."""
    digits = digits_of(float(interval.value), float(interval.low), float(interval.high))
    errors = [str(error).replace("± ", "±").replace(" ", "\n") for error in digits.errors]
    return "\n".join([digits.value, *errors])
