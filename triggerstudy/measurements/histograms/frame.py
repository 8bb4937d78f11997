"""What all plots of a histogram share: the axes, the cut, and the legend."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.canvas import Canvas
from triggerstudy.display.marks import CUT_LINE, GREY, error_bars, middles
from triggerstudy.display.style import plain
from triggerstudy.measurements.histograms.result import Histogram
from triggerstudy.measurements.histograms.series import are_equal, whole_roles
from triggerstudy.stats.intervals import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BELOW_LEGEND = 0.64  # of the axes' height
_WORTH_SAYING = 0.02  # the least share outside the bins that the legend mentions
_DECADES = 7  # at most, on a logarithmic axis
_MOST_IN_ONE_COLUMN = 4


def draw_points(ax: "Axes", edges: Array, points: Interval, label: str | None = None) -> None:
    """As data are drawn. Unequal bins get bars that show their widths."""
    half_widths = None if are_equal(edges) else np.diff(edges) / 2
    style: dict[str, Any] = {"color": "black", "markersize": 3.5, "linewidth": 1, "zorder": 4}
    ax.errorbar(middles(edges), points.value, error_bars(points), half_widths, fmt="o", label=label, **style)


def finish_frame(
    histogram: Histogram, canvas: Canvas, heights: Sequence[Array], logarithmic: bool, remarks: Sequence[str] = ()
) -> None:
    """`heights` are all that the y axis must reach, and `remarks` go above the legend."""
    ax = canvas.ax
    _draw_cut(ax, histogram)
    ax.set_xlabel(canvas.axis_label(histogram.x_label))
    ax.set_xlim(histogram.edges[0], histogram.edges[-1])
    _set_height(ax, np.concatenate(heights), logarithmic)
    lines = [plain(f"With {histogram.selection}", 60)] if histogram.selection else []
    lines += [*_outside(histogram), *remarks]
    _, labels = ax.get_legend_handles_labels()
    columns = int(np.clip(np.ceil(len(labels) / _MOST_IN_ONE_COLUMN), 1, 3))
    size = 9 if columns > 1 else 10.5
    title = "\n".join(lines) or None
    ax.legend(
        loc="upper right",
        ncols=columns,
        title=title,
        alignment="left",
        fontsize=size,
        title_fontsize=9.5,
        columnspacing=1,
        handlelength=1.6,
    )


def _outside(histogram: Histogram) -> list[str]:
    """The share of each role's yield that the plot does not show."""
    shares = []
    for whole in whole_roles(histogram):
        if whole.total > 0:
            share = 1 - whole.yields.value.sum() / whole.total
            if share >= _WORTH_SAYING:
                shares.append(f"{100 * share:.0f} % of {whole.role}")
    return [f"Outside the bins: {', '.join(shares)}"] if shares else []


def _draw_cut(ax: "Axes", histogram: Histogram) -> None:
    """A line at each threshold, with what the cut rejects shaded."""
    cut_edges = histogram.cut_edges
    if not cut_edges:
        return
    left = histogram.edges[0]
    right = histogram.edges[-1]
    positions = [each.threshold if each.edge is None else each.edge for each in cut_edges]
    for position in positions:
        if left <= position <= right:
            ax.axvline(position, ymax=_BELOW_LEGEND, gid="cut", zorder=3, **CUT_LINE)
    joining = " and " if cut_edges[0].operator.startswith(">") else " or "
    kept = joining.join(f"{each.operator} {each.threshold:.6g}" for each in cut_edges)
    ax.plot([], [], label=f"Keeps {kept}", **CUT_LINE)

    ends = np.clip([left, *positions, right], left, right)
    is_rejected = cut_edges[0].operator.startswith(">")
    for start, end in pairwise(ends):
        if is_rejected:
            ax.axvspan(start, end, ymax=_BELOW_LEGEND, color=GREY, alpha=0.14, linewidth=0, zorder=0, gid="rejected")
        is_rejected = not is_rejected


def _set_height(ax: "Axes", heights: Array, logarithmic: bool) -> None:
    """With room for the legend."""
    positive = heights[heights > 0]
    top = positive.max() if len(positive) else 1.0
    if logarithmic:
        bottom = max(positive.min(initial=top) / 2, top / 10**_DECADES)
        ax.set(yscale="log", ylim=(bottom, bottom * (top / bottom) ** (1 / _BELOW_LEGEND)))
    else:
        bottom = min(1.1 * np.nanmin(heights), 0)  # negative weights can outweigh the others in a bin
        ax.set_ylim(bottom, bottom + (top - bottom) / _BELOW_LEGEND)
