"""Plots of an optimisation."""

from typing import Any

import numpy as np

from triggerstudy.display.canvas import COLOURS, GREY, Canvas, plain
from triggerstudy.display.drawing import of_part
from triggerstudy.display.shown import plots_of
from triggerstudy.measurements.shared.planes import Series, draw_plane, plane_kinds
from triggerstudy.optimize.result import Front, Optimization, Profile


def draw_front(kind: str, front: Front, canvas: Canvas) -> None:
    line = Series(f"Best {plain(front.goal, 32)} found", [point.test for point in front.points])
    draw_plane(
        canvas, kind, [line, Series("Start", mark=front.start), Series("Optimum", mark=front.optimum)], zoom=True
    )


def draw_profile(profile: Profile, canvas: Canvas) -> None:
    ax, values = canvas.ax, profile.values
    ax.plot(values, profile.train, color=COLOURS[0], label="Training half")
    ax.plot(values, profile.test, color=COLOURS[1], ls="--", label="Test half")
    ax.axvline(profile.best, color="black", lw=1.1, label=f"Best: {profile.best:.6g}")
    if not all(profile.feasible):
        middles = np.concatenate([values[:1], (values[1:] + values[:-1]) / 2, values[-1:]])
        excluded = np.logical_not(profile.feasible).astype(float)
        style: dict[str, Any] = {"color": GREY, "alpha": 0.15, "lw": 0, "label": "Not feasible", "step": "post"}
        ax.fill_between(middles, 0, np.append(excluded, 0), transform=ax.get_xaxis_transform(), **style)
    ax.set(xlabel=plain(profile.parameter), ylabel=plain(profile.goal, 48))
    ax.margins(x=0.01)
    canvas.legend("best")


_FRONT = plane_kinds(draw_front, "rate")
plots_of.register(Front, lambda _: _FRONT)
plots_of.register(Profile, lambda _: {"profile": draw_profile})
plots_of.register(Optimization, lambda _: of_part(lambda result: result.front, _FRONT))
