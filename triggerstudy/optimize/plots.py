"""Plots of an optimisation: its trade-off, and its goal along each parameter."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from triggerstudy.display.canvas import Canvas, NothingToDraw
from triggerstudy.display.drawing import Kinds
from triggerstudy.display.marks import BLUE, CUT_LINE, GREY, ORANGE, middles
from triggerstudy.display.shown import plots_of
from triggerstudy.display.style import plain
from triggerstudy.measurements.shared.planes import Series, plane_plots
from triggerstudy.optimize.result import Front, Optimization, Profile

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_DOTTED_VALUES = 12


@plots_of.register
def optimization_plots(optimization: Optimization) -> Kinds:
    return front_plots(optimization.front)


@plots_of.register
def front_plots(front: Front) -> Kinds:
    series = [
        Series(f"Best {plain(front.goal, 32)} found", line=[point.test for point in front.points]),
        Series("Start", mark=front.start),
        Series("Optimum", mark=front.optimum),
    ]
    return plane_plots(series, first="rate", zoom=True)


@plots_of.register
def profile_plots(profile: Profile) -> Kinds:
    return {"profile": partial(draw_profile, profile)}


def draw_profile(profile: Profile, canvas: Canvas) -> None:
    known_values = np.isfinite(profile.train).sum()
    if not known_values:
        raise NothingToDraw("the goal is undefined along this parameter.")
    ax = canvas.ax
    dots = "." if known_values <= _MOST_DOTTED_VALUES else ""  # a single value makes no line
    ax.plot(profile.values, profile.train, marker=dots, color=BLUE, label="Training half")
    ax.plot(profile.values, profile.test, marker=dots, color=ORANGE, linestyle="--", label="Test half")
    ax.axvline(profile.best, label=f"Best: {profile.best:.6g}", **CUT_LINE)
    if not all(profile.feasible):
        _shade_infeasible(ax, profile)
    ax.set(xlabel=plain(profile.parameter), ylabel=plain(profile.goal, 48))
    ax.margins(x=0.01)
    canvas.legend("best")


def _shade_infeasible(ax: "Axes", profile: Profile) -> None:
    """Over the axes' whole height, and half-way to each neighbouring value."""
    edges = np.concatenate([profile.values[:1], middles(profile.values), profile.values[-1:]])
    heights = [0 if is_feasible else 1 for is_feasible in profile.feasible]
    ax.fill_between(
        edges,
        [*heights, 0],
        step="post",
        transform=ax.get_xaxis_transform(),
        color=GREY,
        alpha=0.15,
        linewidth=0,
        label="Not feasible",
    )
