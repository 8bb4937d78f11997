"""The distribution of a score, with what its cut rejects shaded. Placeholders get bins of their own at the sides."""

import operator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.canvas import Canvas, NothingToDraw
from triggerstudy.display.marks import BAND, CUT_LINE, KEY_ENTRY, comparison_sign, middles, shade_rejected
from triggerstudy.display.views import View, fit_heights, spans_wide_range
from triggerstudy.expressions.cut_variables import Bound
from triggerstudy.measurements.curves.distribution import Distribution, Placeholder
from triggerstudy.measurements.curves.result import Curve
from triggerstudy.measurements.curves.threshold_plots import threshold_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_SIDE_BIN_WIDTH = 0.05  # of the other bins' range, as is the gap
_SIDE_BIN_GAP = 0.025
_ROUNDING = 1e-12


class _SideBin(NamedTuple):
    placeholder: Placeholder
    edges: Array  # where it is drawn


def draw_distribution(curve: Curve, canvas: Canvas) -> None:
    distribution = curve.distribution
    if distribution is None:
        raise NothingToDraw("this curve has no distribution.")
    ax = canvas.ax
    canvas.x_shows(curve.variable)
    canvas.y_shows("fraction", "Fraction", "{} per bin (ends hold overflow)")
    # Side bins are not drawn at their true values, so they are left out once the user sets a range or a scale.
    side_bins = _side_bins(distribution) if canvas.view("x") == View() else []
    for role, shares in distribution.shares.items():
        colour = canvas.look(role).colour
        label = canvas.label(role, usual=role.capitalize()) + _unseen_shares(role, distribution, bool(side_bins))
        _draw_bins(ax, role, colour, distribution.edges, shares, distribution.errors[role], label)
        for placeholder, edges in side_bins:
            share = np.array([placeholder.shares[role]])
            _draw_bins(ax, role, colour, edges, share, np.array([placeholder.errors[role]]))
    if curve.chosen:
        _draw_cut(canvas, curve, curve.chosen.threshold, distribution.edges)
    ax.set_xlim(distribution.edges[0], distribution.edges[-1])
    if side_bins:
        _show_side_bins(ax, curve, side_bins)
    _set_height(canvas, distribution)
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


def _draw_bins(
    ax: "Axes", role: str, colour: str, edges: Array, shares: Array, errors: Array, label: str | None = None
) -> None:
    if role == "data":
        filled = np.where(shares != 0, shares, np.nan)
        ax.errorbar(middles(edges), filled, errors, fmt="o", markersize=3.5, linewidth=1, color=colour, label=label)
        return
    ax.stairs(shares, edges, color=colour, linewidth=1.7, linestyle="-" if role == "signal" else "--", label=label)
    ax.stairs(shares + errors, edges, baseline=shares - errors, fill=True, color=colour, **BAND)


def _unseen_shares(role: str, distribution: Distribution, has_side_bins: bool) -> str:
    """What follows a role in the legend: the shares of it that no bin shows."""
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
    if in_side_bins and not has_side_bins:
        remarks.append(f"{100 * in_side_bins:.3g} % at placeholders")
    return f" ({', '.join(remarks)})" if remarks else ""


def _draw_cut(canvas: Canvas, curve: Curve, threshold: float, edges: Array) -> None:
    ax = canvas.ax
    comparison = curve.operator
    label = f"Cut: keeps {comparison_sign(comparison)} {threshold_text(canvas, curve, threshold)}"
    if edges[0] <= threshold <= edges[-1]:
        position = _between_bins(comparison, threshold, edges)
        ax.axvline(position, label=label, gid=KEY_ENTRY, **CUT_LINE)
    else:
        position = np.clip(threshold, edges[0], edges[-1])
        ax.plot([], [], linestyle="none", label=label)
    rejected_end = edges[0] if ">" in comparison else edges[-1]
    shade_rejected(ax, position, rejected_end)


def _between_bins(comparison: str, threshold: float, edges: Array) -> float:
    """Where the cut is drawn. Integers sit in the middle of their bins, so the line goes between two of them."""
    if threshold in edges:
        return threshold
    return Bound(threshold, comparison).between_integers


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
            shade_rejected(ax, edges[0], edges[1])
        labels.append(label)
    ax.set_xticks([each.edges.mean() for each in side_bins], labels, minor=True, rotation=90, size=9)
    gap = _SIDE_BIN_GAP * (right - left)
    all_edges = np.concatenate([each.edges for each in side_bins])
    ax.set_xlim(min(left, all_edges.min() - gap), max(right, all_edges.max() + gap))


def _set_height(canvas: Canvas, distribution: Distribution) -> None:
    in_side_bins = [list(placeholder.shares.values()) for placeholder in distribution.placeholders]
    shares = np.concatenate([*distribution.shares.values(), *in_side_bins])
    fit_heights(canvas.ax, shares, canvas.is_log("y", spans_wide_range(shares)))
