"""Efficiencies, and their ratios, in bins of two variables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.canvas import HEIGHT, WIDTH, Canvas, NothingToDraw
from triggerstudy.display.marks import error_bars, intervals_of, middles, total_intervals_of
from triggerstudy.display.style import plain
from triggerstudy.measurements.turn_ons.plot_parts import bin_axis_label, visible_edges
from triggerstudy.measurements.turn_ons.result import TurnOn
from triggerstudy.stats.estimate import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.collections import QuadMesh

_MOST_NUMBERED_CELLS = 150
_MOST_VECTOR_CELLS = 400  # more would make a PDF slow
_NARROW_CELL = 0.085  # of the map's width: its text is turned upright
_FLAT_CELL = 0.08  # of the map's height: its text takes one line
_BRIGHTNESS_OF_RGBA = (0.3, 0.59, 0.11, 0)


def draw_map(turn_on: TurnOn, canvas: Canvas) -> None:
    """The efficiency in the first sample."""
    if turn_on.y_edges is None or not turn_on.samples:
        raise NothingToDraw("a map needs y and y_bins, and one threshold.")
    sample, binned = next(iter(turn_on.samples.items()))
    label = f"Efficiency of {turn_on.name} in {sample}"
    _draw_cells(canvas, turn_on, binned.efficiency, label, "neither", cmap="viridis", vmin=0, vmax=1)


def draw_ratio_map(turn_on: TurnOn, canvas: Canvas) -> None:
    ratio = turn_on.ratio
    if turn_on.y_edges is None or ratio is None:
        raise NothingToDraw("this map needs y, y_bins and a ratio.")
    label = f"{ratio.numerator} / {ratio.denominator}"
    _draw_cells(canvas, turn_on, ratio.values, label, "both", cmap="RdBu_r", vmin=0.7, vmax=1.3)


def _draw_cells(
    canvas: Canvas, turn_on: TurnOn, estimates: Sequence[Estimate], label: str, open_ends: str, **colours: Any
) -> None:
    """`open_ends` names the ends of the colour bar that also stand for values beyond them."""
    if not any(estimate.known for estimate in estimates):
        raise NothingToDraw("no entry lies in these bins.")
    assert turn_on.y_edges is not None
    ax = canvas.ax
    x_edges = visible_edges(turn_on.edges)
    y_edges = visible_edges(turn_on.y_edges)
    intervals = intervals_of(estimates)
    values = intervals.value.reshape(len(x_edges) - 1, len(y_edges) - 1)

    mesh = ax.pcolormesh(x_edges, y_edges, values.T, rasterized=values.size > _MOST_VECTOR_CELLS, **colours)
    ax.figure.colorbar(mesh, ax=ax, pad=0.02, extend=open_ends).set_label(plain(label), size=11.5)
    if values.size <= _MOST_NUMBERED_CELLS:
        errors = error_bars(total_intervals_of(estimates) or intervals).max(axis=0).reshape(values.shape)
        _number_cells(ax, mesh, x_edges, y_edges, values, errors)
    ax.set_xlabel(bin_axis_label(canvas, turn_on.x_label, turn_on.edges))
    ax.set_ylabel(bin_axis_label(canvas, turn_on.y_label or "", turn_on.y_edges))
    canvas.resize(WIDTH + 1, HEIGHT)


def _number_cells(ax: "Axes", mesh: "QuadMesh", x_edges: Array, y_edges: Array, values: Array, errors: Array) -> None:
    is_narrow = np.diff(x_edges) / np.ptp(x_edges) < _NARROW_CELL
    is_flat = np.diff(y_edges) / np.ptp(y_edges) < _FLAT_CELL
    for column, row in np.argwhere(np.isfinite(values)):
        value = values[column, row]
        separator = "" if is_narrow[column] or is_flat[row] else "\n"
        is_dark = np.dot(mesh.to_rgba(value), _BRIGHTNESS_OF_RGBA) < 0.5
        ax.text(
            middles(x_edges)[column],
            middles(y_edges)[row],
            f"{value:.2f}{separator}±{errors[column, row]:.2f}",
            ha="center",
            va="center",
            size=7.5 if is_narrow[column] else 9,
            rotation=90 if is_narrow[column] else 0,
            color="white" if is_dark else "black",
        )
