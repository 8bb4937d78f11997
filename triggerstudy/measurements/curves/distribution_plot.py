"""The distribution of a score, with what its cut rejects shaded. Placeholders get bins of their own at the sides."""

import operator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.canvas import Canvas, NothingToDraw
from triggerstudy.display.marks import BAND, BLUE, CUT_LINE, GREY, ORANGE, middles
from triggerstudy.display.style import plain
from triggerstudy.measurements.curves.distribution import Distribution, Placeholder
from triggerstudy.measurements.curves.result import Curve

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_SIDE_BIN_WIDTH = 0.05  # of the other bins' range, as is the gap
_SIDE_BIN_GAP = 0.025
_BELOW_LEGEND = 0.72  # of the axes' height
_HEADROOM = 0.42  # for the legend, as a fraction of the height that the bins take
_RATIO_FOR_LOG = 60  # of the highest bin to the lower quartile of the bins
_ROUNDING = 1e-12


class _SideBin(NamedTuple):
    placeholder: Placeholder
    edges: Array  # where it is drawn


def draw_distribution(curve: Curve, canvas: Canvas) -> None:
    distribution = curve.distribution
    if distribution is None:
        raise NothingToDraw("this curve has no distribution.")
    ax = canvas.ax
    side_bins = _side_bins(distribution)
    for role, shares in distribution.shares.items():
        _draw_bins(ax, role, distribution.edges, shares, distribution.errors[role], _role_label(role, distribution))
        for placeholder, edges in side_bins:
            _draw_bins(ax, role, edges, np.array([placeholder.shares[role]]), np.array([placeholder.errors[role]]))
    if curve.chosen:
        _draw_cut(ax, curve.operator, curve.chosen.threshold, distribution.edges)
    ax.set(xlabel=plain(curve.variable), ylabel="Fraction per bin (ends hold overflow)")
    ax.set_xlim(distribution.edges[0], distribution.edges[-1])
    if side_bins:
        _show_side_bins(ax, curve, side_bins)
    _set_height(ax, distribution)
    canvas.legend("upper right")


def _side_bins(distribution: Distribution) -> list[_SideBin]:
    """Low placeholders stand to the left of the bins and high ones to the right, in the order of their values."""
    left = distribution.edges[0]
    right = distribution.edges[-1]
    width = _SIDE_BIN_WIDTH * (right - left)
    step = width + _SIDE_BIN_GAP * (right - left)
    low = [each for each in distribution.placeholders if each.value < (left + right) / 2]
    high = distribution.placeholders[len(low) :]
    side_bins = []
    for place, placeholder in enumerate(reversed(low), 1):
        start = left - place * step
        side_bins.append(_SideBin(placeholder, np.array([start, start + width])))
    for place, placeholder in enumerate(high, 1):
        end = right + place * step
        side_bins.append(_SideBin(placeholder, np.array([end - width, end])))
    return side_bins


def _draw_bins(ax: "Axes", role: str, edges: Array, shares: Array, errors: Array, label: str | None = None) -> None:
    if role == "data":
        ax.errorbar(middles(edges), shares, errors, fmt="o", markersize=3.5, linewidth=1, color="black", label=label)
        return
    colour = BLUE if role == "signal" else ORANGE
    ax.stairs(shares, edges, color=colour, linewidth=1.7, linestyle="-" if role == "signal" else "--", label=label)
    ax.stairs(shares + errors, edges, baseline=shares - errors, fill=True, color=colour, **BAND)


def _role_label(role: str, distribution: Distribution) -> str:
    """The role, and the shares of it that no bin shows."""
    always_kept = distribution.always_kept.get(role, 0)
    in_side_bins = sum(placeholder.shares[role] for placeholder in distribution.placeholders)
    never_kept = distribution.missing[role] - always_kept - in_side_bins
    remarks = []
    if distribution.placeholder is not None and not distribution.placeholders:  # a saved result may not list them
        remarks.append(f"{100 * never_kept:.3g} % at {distribution.placeholder:.5g} or missing")
    elif abs(never_kept) > _ROUNDING:
        remarks.append(f"{100 * never_kept:.3g} % fail with no value")
    if always_kept:
        remarks.append(f"{100 * always_kept:.3g} % pass any threshold")
    if not remarks:
        return role.capitalize()
    return f"{role.capitalize()} ({', '.join(remarks)})"


def _draw_cut(ax: "Axes", comparison: str, threshold: float, edges: Array) -> None:
    label = f"Cut: keeps {comparison} {threshold:.6g}"
    if edges[0] <= threshold <= edges[-1]:
        position = _between_bins(comparison, threshold, edges)
        ax.axvline(position, ymax=_BELOW_LEGEND, label=label, **CUT_LINE)
    else:
        position = np.clip(threshold, edges[0], edges[-1])
        ax.plot([], [], linestyle="none", label=label)
    rejected_end = edges[0] if ">" in comparison else edges[-1]
    _shade_rejected(ax, position, rejected_end)


def _between_bins(comparison: str, threshold: float, edges: Array) -> float:
    """Where the cut is drawn. Integers sit in the middle of their bins, so the line goes between two of them."""
    if threshold in edges:
        return threshold
    if comparison in (">", "<="):
        return np.floor(threshold) + 0.5
    return np.ceil(threshold) - 0.5


def _shade_rejected(ax: "Axes", start: float, end: float) -> None:
    ax.axvspan(start, end, ymax=_BELOW_LEGEND, color=GREY, alpha=0.12, linewidth=0, gid="rejected")


def _show_side_bins(ax: "Axes", curve: Curve, side_bins: list[_SideBin]) -> None:
    """Widens the axis to them, and says under each its value and what the cut does with it."""
    left, right = ax.get_xlim()
    ax.set_xticks([tick for tick in ax.get_xticks() if left <= tick <= right])
    separator = "\n" if len(side_bins) == 1 else " "  # neighbours leave room for one line each
    labels = []
    for placeholder, edges in side_bins:
        label = f"{placeholder.value:.5g}".replace("-", "−")
        if curve.chosen and _COMPARISONS[curve.operator](placeholder.value, curve.chosen.threshold):
            label += f"{separator}kept"
        elif curve.chosen:
            label += f"{separator}rejected"
            _shade_rejected(ax, edges[0], edges[1])
        labels.append(label)
    ax.set_xticks([each.edges.mean() for each in side_bins], labels, minor=True, rotation=90, size=9)
    gap = _SIDE_BIN_GAP * (right - left)
    all_edges = np.concatenate([each.edges for each in side_bins])
    ax.set_xlim(min(left, all_edges.min() - gap), max(right, all_edges.max() + gap))


def _set_height(ax: "Axes", distribution: Distribution) -> None:
    """Logarithmic if most bins would not be seen otherwise, and with room for the legend."""
    in_side_bins = [list(placeholder.shares.values()) for placeholder in distribution.placeholders]
    shares = np.concatenate([*distribution.shares.values(), *in_side_bins])
    positive = shares[shares > 0]
    top = positive.max(initial=1e-9)
    if len(positive) and top > _RATIO_FOR_LOG * np.quantile(positive, 0.25):
        bottom = max(positive.min() / 2, top * 1e-6)
        ax.set(yscale="log", ylim=(bottom, top * (top / bottom) ** _HEADROOM))
    else:
        bottom = min(1.1 * shares.min(), 0)  # negative weights can outweigh the others in a bin
        ax.set_ylim(bottom, top + _HEADROOM * (top - bottom))
