"""Arrows at the edge of a panel for the points that lie beyond it."""

from typing import TYPE_CHECKING, Any

import numpy as np

from triggerstudy.base.columns import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

OFF_PANEL = "off panel"
_ARROW = np.array([(0, 1), (0.62, 0), (0.18, 0), (0.18, -1), (-0.18, -1), (-0.18, 0), (-0.62, 0), (0, 1)])  # upwards
_DEGREES = {"above": 0, "left": 90, "below": 180, "right": 270}
_INSET = 6  # points, from the frame to the middle of an arrow
_ROUNDING = 1e-9  # of the axis's length


def draw_off_panel_arrows(ax: "Axes") -> None:
    """For every marker above or below the axes, and for a lone one to their left or right."""
    for line in list(ax.lines):
        if str(line.get_gid()).startswith(OFF_PANEL):  # the view may have changed since
            line.remove()
    for line in _points_on(ax):
        x = _fractions(ax.xaxis, line.get_xdata(orig=False))
        y = _fractions(ax.yaxis, line.get_ydata(orig=False))
        is_known = ~np.isnan(x) & ~np.isnan(y)
        is_left = is_known & (x < -_ROUNDING)
        is_right = is_known & (x > 1 + _ROUNDING)
        is_between = is_known & ~is_left & ~is_right
        sides = {"above": is_between & (y > 1 + _ROUNDING), "below": is_between & (y < -_ROUNDING)}
        # A row of points plainly goes on beyond the sides, unless it is one of several that each have their own row.
        if len(x) == 1 or (len(np.unique(y)) == len(y) and ax.yaxis_inverted()):
            sides |= {"left": is_left, "right": is_right}
        for side, is_off in sides.items():
            if is_off.any():
                _draw_arrows(ax, x[is_off], y[is_off], side, line.get_color())
                for event in ("xlim_changed", "ylim_changed"):  # or they would be wrong once the user zooms out
                    ax.callbacks.connect(event, draw_off_panel_arrows)


def _points_on(ax: "Axes") -> list["Line2D"]:
    """The markers that no line joins. The caps of error bars are not among them."""
    from matplotlib.container import ErrorbarContainer

    caps = {cap for each in ax.containers if isinstance(each, ErrorbarContainer) for cap in each.lines[1]}
    points = []
    for line in ax.lines:
        has_markers_alone = line.get_linestyle() == "None" and line.get_marker() not in ("None", "none", "")
        if has_markers_alone and line not in caps and line.get_transform() is ax.transData:
            points.append(line)
    return points


def _fractions(axis: Any, values: Any) -> Array:
    """Where the values lie along the axis, from 0 to 1. Zero lies far below a logarithmic one."""
    scale = axis.get_transform()
    start, end = scale.transform(axis.get_view_interval())
    return (scale.transform(np.asarray(values, float)) - start) / (end - start)


def _draw_arrows(ax: "Axes", x: Array, y: Array, side: str, colour: Any) -> None:
    from matplotlib.lines import Line2D
    from matplotlib.path import Path
    from matplotlib.transforms import Affine2D, ScaledTranslation

    turn = Affine2D().rotate_deg(_DEGREES[side])
    right, up = turn.transform([0, -_INSET / 72])
    inwards = ScaledTranslation(right, up, ax.figure.dpi_scale_trans)
    shape = Path(turn.transform(_ARROW), closed=True)
    arrows = Line2D(np.clip(x, 0, 1), np.clip(y, 0, 1), marker=shape, markersize=2 * _INSET, linestyle="none")
    arrows.set(color=colour, markeredgecolor="white", markeredgewidth=0.4)
    arrows.set(transform=ax.transAxes + inwards, gid=f"{OFF_PANEL} {side}", zorder=6, in_layout=False)
    ax.add_artist(arrows)
    arrows.set_clip_on(False)
