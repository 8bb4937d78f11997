"""What all plots of a histogram share: the axes, the cut, and the legend."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.canvas import Canvas
from triggerstudy.display.labels import wrapped
from triggerstudy.display.marks import CUT_LINE, KEY_ENTRY, comparison_sign, error_bars, middles, shade_rejected
from triggerstudy.display.views import fit_heights
from triggerstudy.measurements.histograms.result import DECIDING_VALUE, Histogram
from triggerstudy.measurements.histograms.series import are_equal, whole_roles
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.stats.intervals import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WORTH_SAYING = 0.02  # the least share outside the bins that the legend mentions
_LINE_LENGTH = 48


def draw_points(
    ax: "Axes", edges: Array, points: Interval, colour: str, label: str | None = None, is_log: bool = False
) -> None:
    """As data are drawn. Unequal bins get bars that show their widths. A logarithmic axis leaves empty bins out."""
    half_widths = None if are_equal(edges) else np.diff(edges) / 2
    values = np.where(points.value > 0, points.value, np.nan) if is_log else points.value
    style: dict[str, Any] = {"color": colour, "markersize": 3.5, "linewidth": 1, "zorder": 4}
    ax.errorbar(middles(edges), values, error_bars(points), half_widths, fmt="o", label=label, **style)


def finish_frame(
    histogram: Histogram, canvas: Canvas, heights: Sequence[Array], logarithmic: bool, remarks: Sequence[str] = ()
) -> None:
    """`heights` are all that the y axis must reach, and `remarks` go above the legend."""
    ax = canvas.ax
    _draw_cut(canvas, histogram)
    _name_x_axis(histogram, canvas)
    ax.set_xlim(histogram.edges[0], histogram.edges[-1])
    fit_heights(ax, np.concatenate(heights), logarithmic)
    lines = [*_selection(histogram, canvas), *_outside(histogram), *remarks]
    canvas.legend("upper right", wrapped("\n".join(lines), _LINE_LENGTH) or None)


def variable_of(histogram: Histogram) -> str:
    return histogram.x_variable or histogram.x_label.removesuffix(DECIDING_VALUE)


def _name_x_axis(histogram: Histogram, canvas: Canvas) -> None:
    """The label of a histogram that the study lists is that of its axis, unless it is also a cut's."""
    if histogram.x_label.endswith(DECIDING_VALUE):
        canvas.x_shows(variable_of(histogram), template="{}" + DECIDING_VALUE)
    elif histogram.name not in context_of(histogram).cut_names and canvas.labels.get(histogram.name, "label"):
        canvas.x_shows(histogram.name)
    else:
        canvas.x_shows(histogram.x_label, variable=histogram.x_variable)


def _selection(histogram: Histogram, canvas: Canvas) -> list[str]:
    """The line that says what the entries have passed, with the labels of the cut and the variables that it names."""
    if not histogram.selection:
        return []
    for words in ("all cuts but ", "cuts up to "):
        for cut in context_of(histogram).cut_names:
            if histogram.selection == words + cut or histogram.selection.startswith(f"{words}{cut},"):
                label = canvas.label(cut, _LINE_LENGTH).replace("\n", " ")
                condition = histogram.selection.removeprefix(words + cut)
                return [f"With {words}{label}{_with_labels(condition, canvas)}"]
    return [f"With {_with_labels(histogram.selection, canvas)}"]


def _with_labels(condition: str, canvas: Canvas) -> str:
    text, _unit = canvas.labels.of_variable(condition)
    return comparison_sign(text)


def _outside(histogram: Histogram) -> list[str]:
    """The share of each role's yield that the plot does not show."""
    shares = []
    for whole in whole_roles(histogram):
        if whole.total > 0:
            share = 1 - whole.yields.value.sum() / whole.total
            if share >= _WORTH_SAYING:
                shares.append(f"{100 * share:.0f} % of {whole.role}")
    return [f"Outside the bins: {', '.join(shares)}"] if shares else []


def _draw_cut(canvas: Canvas, histogram: Histogram) -> None:
    """A line at each threshold, with what the cut rejects shaded."""
    ax = canvas.ax
    cut_edges = histogram.cut_edges
    if not cut_edges:
        return
    left = histogram.edges[0]
    right = histogram.edges[-1]
    positions = [each.threshold if each.edge is None else each.edge for each in cut_edges]
    for position in positions:
        if left <= position <= right:
            ax.axvline(position, gid="cut", zorder=3, **CUT_LINE)
    # The thresholds rise. A cut that rejects the lowest values keeps a window, and any other keeps what is outside one.
    rejects_lowest = cut_edges[0].operator.startswith(">")
    joining = " and " if rejects_lowest else " or "
    kept = joining.join(f"{each.operator} {each.threshold:.6g}" for each in cut_edges)
    kept = canvas.with_unit(kept, variable_of(histogram), histogram.name)
    ax.plot([], [], label=f"Keeps {comparison_sign(kept)}".replace(" -", " −"), gid=KEY_ENTRY, **CUT_LINE)

    ends = np.clip([left, *positions, right], left, right)
    is_rejected = rejects_lowest
    for start, end in pairwise(ends):
        if is_rejected:
            shade_rejected(ax, start, end)
        is_rejected = not is_rejected
