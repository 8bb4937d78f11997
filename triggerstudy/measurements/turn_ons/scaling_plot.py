"""The scaling lines of a family of thresholds."""

from typing import TYPE_CHECKING

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.canvas import Canvas, NothingToDraw
from triggerstudy.display.marks import Look, draw_outer_bars, error_bars, intervals_of, look_of, total_intervals_of
from triggerstudy.display.style import plain
from triggerstudy.measurements.turn_ons.plot_parts import DOUBTFUL_DASHES, leading_samples, legend_title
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
    ends = np.array([thresholds.min() - margin, thresholds.max() + margin])
    variants = list(turn_on.thresholds.values())
    most = _MOST_LINES // max(len(lines) for lines in turn_on.scaling.values())
    samples = [name for name in leading_samples(variants[0], most) if name in turn_on.scaling]
    samples = samples or list(turn_on.scaling)[:most]  # if the leading ones have no fits

    number = 0
    for sample in samples:
        for rank, (point, line) in enumerate(reversed(turn_on.scaling[sample].items())):
            look = look_of(number)
            estimates = _points_of(turn_on, sample, point)
            label = f"{plain(sample, 20)}, {point.removeprefix('x')} %: {_formula(line)}"
            is_doubtful = line.note or any(estimate.note for estimate in estimates)  # a saved line may lack its note
            if is_doubtful:
                label += " (doubtful)"
            _draw_fitted_points(ax, thresholds, estimates, look, label)
            linestyle = DOUBTFUL_DASHES if is_doubtful else look_of(rank).dashes
            offline = line.slope * ends + line.offset
            ax.plot(ends, offline, color=look.colour, linewidth=1.3, linestyle=linestyle, gid="fit")
            number += 1

    ax.set(xlabel="Threshold", ylabel=canvas.axis_label(turn_on.x_label), xlim=tuple(ends))
    bottom, top = ax.get_ylim()
    ax.set_ylim(bottom, top + 0.2 * (top - bottom))  # room for the legend
    canvas.legend("upper left", legend_title(turn_on, len(samples), len(turn_on.scaling), "samples"))


def _points_of(turn_on: TurnOn, sample: str, point: str) -> list[Estimate]:
    """At each threshold."""
    points = turn_on.scaling[sample][point].points
    if not points:  # a saved line may lack them
        return [getattr(variant.samples[sample].fit, point) for variant in turn_on.thresholds.values()]
    return [points.get(threshold, Estimate()) for threshold in turn_on.thresholds]


def _formula(line: Line) -> str:
    sign = "+" if line.offset >= 0 else "−"
    return f"{line.slope:.3g} × threshold {sign} {abs(line.offset):.3g}"


def _draw_fitted_points(ax: "Axes", thresholds: Array, estimates: list[Estimate], look: Look, label: str) -> None:
    """Those from doubtful fits are hollow."""
    values = intervals_of(estimates)
    ax.errorbar(thresholds, values.value, error_bars(values), fmt=look.marker, color=look.colour, label=label)
    draw_outer_bars(ax, thresholds, total_intervals_of(estimates), look.colour)
    is_doubtful = np.array([bool(estimate.note) for estimate in estimates])
    ax.plot(thresholds[is_doubtful], values.value[is_doubtful], look.marker, color=look.colour, mfc="white", zorder=3)
