"""The scaling lines of a family of thresholds."""

from typing import TYPE_CHECKING

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.canvas import Canvas, NothingToDraw
from triggerstudy.display.marks import Look, draw_outer_bars, error_bars, intervals_of, look_of, total_intervals_of
from triggerstudy.measurements.shared.figure_axes import number_text
from triggerstudy.measurements.turn_ons.plot_parts import (
    DOUBTFUL_DASHES,
    count_remark,
    leading_samples,
    own_name,
    title_of,
)
from triggerstudy.measurements.turn_ons.result import Line, TurnOn
from triggerstudy.stats.estimate import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LINES = 18


def draw_scaling(turn_on: TurnOn, canvas: Canvas) -> None:
    """Where each threshold reaches points such as 95 % and 50 %, and the straight lines through those points."""
    if not turn_on.scaling:
        raise NothingToDraw("a scaling line needs two thresholds whose curves have its point.")
    ax = canvas.ax
    thresholds = np.array([float(threshold) for threshold in turn_on.thresholds])
    margin = 0.08 * np.ptp(thresholds)
    x = np.linspace(thresholds.min() - margin, thresholds.max() + margin)  # many, in case an axis is logarithmic
    variants = list(turn_on.thresholds.values())
    most = _MOST_LINES // max(len(lines) for lines in turn_on.scaling.values())
    samples = [name for name in leading_samples(variants[0], most) if name in turn_on.scaling]
    samples = samples or list(turn_on.scaling)[:most]  # if the leading ones have no fits

    for number, sample in enumerate(samples):
        colour = canvas.look(sample, number).colour
        for rank, (point, line) in enumerate(reversed(turn_on.scaling[sample].items())):
            look = look_of(rank)._replace(colour=colour)
            estimates = _points_of(turn_on, sample, point)
            label = f"{point.removeprefix('x')} %: {_formula(line)}"
            if len(samples) > 1:
                label = f"{canvas.label(sample)}, {label}"
            is_doubtful = line.note or any(estimate.note for estimate in estimates)  # a saved line may lack its note
            if is_doubtful:
                label += " (doubtful)"
            _draw_fitted_points(ax, thresholds, estimates, look, label)
            linestyle = DOUBTFUL_DASHES if is_doubtful else look.dashes
            offline = line.slope * x + line.offset
            ax.plot(x, offline, color=colour, linewidth=1.3, linestyle=linestyle, gid="fit")

    canvas.subject = own_name(turn_on)
    canvas.x_shows("threshold", "Threshold", template="{} t")
    canvas.y_shows(turn_on.x_label, variable=turn_on.x_variable)
    ax.set_xlim(x[0], x[-1])
    title = title_of(canvas, turn_on, turn_on.name)
    if len(samples) == 1:
        title += f"\n{canvas.label(samples[0])}"
    canvas.legend("upper left", title + count_remark(len(samples), len(turn_on.scaling), "samples"))


def _points_of(turn_on: TurnOn, sample: str, point: str) -> list[Estimate]:
    """The offline value of a point, such as x95, at each threshold."""
    points = turn_on.scaling[sample][point].points
    if not points:  # a saved line may lack them
        return [getattr(variant.samples[sample].fit, point) for variant in turn_on.thresholds.values()]
    return [points.get(threshold, Estimate()) for threshold in turn_on.thresholds]


def _formula(line: Line) -> str:
    """The line as a formula of the threshold t. A saved line may lack its errors."""
    if not line.slope_estimate.known:
        return f"{line.slope:.3g} t + ({line.offset:.3g})"
    return f"({number_text(line.slope_estimate)}) t + ({number_text(line.offset_estimate)})"


def _draw_fitted_points(ax: "Axes", thresholds: Array, estimates: list[Estimate], look: Look, label: str) -> None:
    """Those from doubtful fits are hollow."""
    values = intervals_of(estimates)
    ax.errorbar(thresholds, values.value, error_bars(values), fmt=look.marker, color=look.colour, label=label)
    draw_outer_bars(ax, thresholds, total_intervals_of(estimates), look.colour)
    is_doubtful = np.array([bool(estimate.note) for estimate in estimates])
    ax.plot(thresholds[is_doubtful], values.value[is_doubtful], look.marker, color=look.colour, mfc="white", zorder=3)
