"""Plots of an optimisation: its trade-off, and its goal along each parameter."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.canvas import Canvas, NothingToDraw
from triggerstudy.display.drawing import Kinds
from triggerstudy.display.marks import BAND, BLUE, CUT_LINE, GREY, KEY_ENTRY, middles
from triggerstudy.display.shown import plots_of
from triggerstudy.display.style import plain
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.shared.figure_axes import figure_text
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.measurements.shared.planes import PLANES, Series, draw_plane
from triggerstudy.optimize.result import Front, Optimization, Profile
from triggerstudy.stats.estimate import Band, Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_DOTTED_VALUES = 12
_BAND_REACH = 0.5  # as a share of the lines' range
_MEAN_EFFICIENCY = "mean signal efficiency"


@plots_of.register
def optimization_plots(optimization: Optimization) -> Kinds:
    return front_plots(optimization.front)


@plots_of.register
def front_plots(front: Front) -> Kinds:
    return {kind: partial(draw_front, front, kind) for kind in ("rate", *PLANES)}


def draw_front(front: Front, kind: str, canvas: Canvas) -> None:
    """The goal takes the place of the efficiency, which pools the signals by their yields.

    A saved result that lacks the goal's intervals is drawn with that efficiency, and says so.
    """
    goal = None
    if front.goal != "efficiency" and front.goal_at_optimum is not None:
        goal = _goal_text(canvas, front.goal)
    elif front.goal != "efficiency":
        goal = f"Efficiency of all signal pooled\n(not the goal, {plain(front.goal, 28)})"
    series = [
        Series("Best found", line=[_with_goal(point.goal_estimate, point.test) for point in front.points]),
        Series("Start", mark=_with_goal(front.goal_at_start, front.start)),
        Series("Optimum", mark=_with_goal(front.goal_at_optimum, front.optimum)),
    ]
    limits = context_of(front).limits
    draw_plane(kind, series, zoom=True, canvas=canvas, title="On the test half", limits=limits, goal=goal)


def _with_goal(goal: Estimate | None, selection: Performance) -> Performance:
    """The selection with the goal in place of its efficiency, which is what the planes draw."""
    return selection if goal is None else replace(selection, efficiency=goal)


def _goal_text(canvas: Canvas, goal: str) -> str:
    return goal.capitalize() if goal == _MEAN_EFFICIENCY else figure_text(canvas, goal)


@plots_of.register
def profile_plots(profile: Profile) -> Kinds:
    return {"profile": partial(draw_profile, profile)}


def draw_profile(profile: Profile, canvas: Canvas) -> None:
    is_known = np.isfinite(profile.train) & np.isfinite(profile.values)
    if not is_known.any():
        raise NothingToDraw("the goal is undefined along this parameter.")
    ax = canvas.ax
    dots = "." if is_known.sum() <= _MOST_DOTTED_VALUES else ""  # a single value makes no line
    variable = profile.variable or profile.parameter
    colour = canvas.labels.colour_of_variable(variable) or BLUE
    ax.plot(profile.values, profile.train, marker=dots, color=GREY, linestyle="--", label="Training half")
    ax.plot(profile.values, profile.test, marker=dots, color=colour, label="Test half")
    if profile.test_band:
        _draw_band(ax, profile.values, profile.test_band, colour)
    if np.isfinite(profile.best):
        best = canvas.with_unit(f"{profile.best:.6g}", variable)
        ax.axvline(profile.best, label=f"Best: {best}", gid=KEY_ENTRY, **CUT_LINE)
    else:
        ax.plot([], [], linestyle="none", label="Best: no cut", gid=KEY_ENTRY)
    if not all(profile.feasible):
        _shade_infeasible(ax, profile)
    if profile.variable is None:
        canvas.x_shows(profile.parameter)
    else:
        end = "Lower" if profile.parameter.endswith("_min") else "Upper"
        canvas.x_shows(profile.variable, template=f"{end} cut on {{}}")
    canvas.y_shows(profile.goal, _goal_text(canvas, profile.goal))
    shown = profile.values[is_known]
    if len(shown) > 1:
        margin = 0.01 * np.ptp(shown)
        ax.set_xlim(shown.min() - margin, shown.max() + margin)
    canvas.legend("upper right")


def _draw_band(ax: "Axes", values: Array, band: Band, colour: str) -> None:
    """Where few events are left it is far wider than the lines' range, so it may widen the axis only a little."""
    bottom, top = ax.get_ylim()
    reach = _BAND_REACH * (top - bottom)
    ax.fill_between(values, band.low, band.high, color=colour, **BAND)
    band_bottom, band_top = ax.get_ylim()
    ax.set_ylim(max(band_bottom, bottom - reach), min(band_top, top + reach))


def _shade_infeasible(ax: "Axes", profile: Profile) -> None:
    """Over the axes' whole height, and half-way to each neighbouring value."""
    is_finite = np.isfinite(profile.values)
    values = profile.values[is_finite]
    edges = np.concatenate([values[:1], middles(values), values[-1:]])
    heights = np.where(profile.feasible, 0, 1)[is_finite]
    ax.fill_between(
        edges,
        [*heights, 0],  # one for each edge; the last is not drawn
        step="post",
        transform=ax.get_xaxis_transform(),
        color=GREY,
        alpha=0.15,
        linewidth=0,
        label="Not feasible",
    )
