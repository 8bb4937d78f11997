"""Plots along one threshold or parameter."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.canvas import COLOURS, DASHES, GREY, MARKERS, Canvas, NothingToDraw, errors, plain
from triggerstudy.display.drawing import Kinds, of_part
from triggerstudy.display.shown import plots_of
from triggerstudy.measurements.curves.result import Curve, Curves, same_score
from triggerstudy.measurements.shared.planes import AXIS_LABELS, Series, draw_plane, figure_of, plane_kinds
from triggerstudy.stats.intervals import Interval

_MOST_RATE_CURVES = 8


def _steps(canvas: Canvas, curve: Curve, values: Interval, **style: Any) -> None:
    """Between two listed thresholds of a discrete score nothing changes; those of a continuous one are joined."""
    discrete = len(curve.thresholds) < 60
    step: Any = ("pre" if "=" not in curve.operator else "post") if discrete else None
    canvas.ax.plot(curve.thresholds, values.value, drawstyle=f"steps-{step}" if step else "default", **style)
    canvas.ax.fill_between(curve.thresholds, values.low, values.high, step=step, color=style["color"], alpha=0.22, lw=0)


def _threshold_label(curve: Curve) -> str:
    return f"Threshold: {plain(curve.variable, 40)} {curve.operator.replace('>=', '≥').replace('<=', '≤')} x"


def draw_metrics(curve: Curve, canvas: Canvas) -> None:
    ax = canvas.ax
    found = {
        AXIS_LABELS[name]: figure_of(curve, name) for name in ("efficiency", "background_efficiency", "purity", "f1")
    }
    if not any(found.values()):
        raise NothingToDraw("this plot needs signal or background.")
    for number, (label, values) in enumerate(found.items()):
        if values:
            _steps(canvas, curve, values, color=COLOURS[(0, 1, 2, 4)[number]], ls=DASHES[number], label=label)
    if curve.chosen:
        ax.axvline(curve.chosen.threshold, ymax=0.83, color="black", lw=1.1, label="Cut")
    if curve.best_f1:
        ax.axvline(curve.best_f1.threshold, ymax=0.83, color=GREY, lw=1.1, ls=":", label="Best F1")
    if curve.distribution:
        ax.set_xlim(curve.distribution.edges[0], curve.distribution.edges[-1])
    ax.set(xlabel=_threshold_label(curve), ylabel="Fraction", ylim=(0, 1.26), yticks=np.linspace(0, 1, 6))
    ax.legend(loc="upper center", ncols=3, columnspacing=1, fontsize=9.5)


def draw_distribution(curve: Curve, canvas: Canvas) -> None:
    if (found := curve.distribution) is None:
        raise NothingToDraw("this curve has no distribution.")
    ax, edges = canvas.ax, found.edges
    absent = "have no value" if found.placeholder is None else f"at {found.placeholder:.5g} or missing"
    for role, shares in found.shares.items():
        label = role.capitalize() + (f" ({100 * found.missing[role]:.3g} % {absent})" if found.missing[role] else "")
        spread, colour = found.errors[role], {"signal": COLOURS[0], "background": COLOURS[1]}.get(role, "black")
        if role == "data":
            ax.errorbar((edges[1:] + edges[:-1]) / 2, shares, spread, fmt="o", ms=3.5, lw=1, color=colour, label=label)
        else:
            ax.stairs(shares, edges, color=colour, lw=1.7, ls="-" if role == "signal" else "--", label=label)
            ax.stairs(shares + spread, edges, baseline=shares - spread, fill=True, color=colour, alpha=0.25, lw=0)
    if curve.chosen:
        cut = _between_bins(curve, curve.chosen.threshold, edges)
        ax.axvline(cut, ymax=0.72, color="black", lw=1.2)
        ax.axvspan(cut, edges[0 if ">" in curve.operator else -1], ymax=0.72, color=GREY, alpha=0.12, lw=0)
        ax.plot([], [], color="black", lw=1.2, label=f"Cut: keeps {curve.operator} {curve.chosen.threshold:.6g}")
    positive = np.concatenate([shares[shares > 0] for shares in found.shares.values()])
    top = positive.max(initial=1e-9)
    if len(positive) and top > 60 * np.quantile(positive, 0.25):
        bottom = max(positive.min() / 2, top * 1e-6)
        ax.set(yscale="log", ylim=(bottom, top * (top / bottom) ** 0.42))
    else:
        ax.set_ylim(0, top * 1.42)
    ax.set(xlabel=plain(curve.variable), ylabel="Fraction per bin (ends hold overflow)", xlim=(edges[0], edges[-1]))
    canvas.legend("upper right")


def _between_bins(curve: Curve, threshold: float, edges: Array) -> float:
    """Integers sit in the middle of their bins, so the line goes between two of them."""
    if np.isclose(edges, threshold).any():
        return threshold
    return np.floor(threshold) + 0.5 if curve.operator in (">", "<=") else np.ceil(threshold) - 0.5


def draw_rate_vs_threshold(curves: Mapping[str, Curve], canvas: Canvas) -> None:
    ax = canvas.ax
    name = next(
        (n for n in ("rate", "background_efficiency") if any(getattr(curve, n) for curve in curves.values())), None
    )
    if name is None:
        raise NothingToDraw("this plot needs a background, and a path with one threshold.")
    groups, marked = same_score({key: curve for key, curve in curves.items() if getattr(curve, name)}), 0
    lowest = np.inf
    reach: list[float] = []
    for number, group in enumerate(groups[:_MOST_RATE_CURVES]):
        curve, colour = curves[group[0]], COLOURS[number]
        values = figure_of(curve, name)
        assert values
        _steps(canvas, curve, values, color=colour, ls=DASHES[number % len(DASHES)])
        filled = values.value > 2 * values.up  # a long tail of single events would squeeze the rest
        lowest, reach = min(lowest, values.value[filled].min(initial=np.inf)), [*reach, *curve.thresholds[filled]]
        for key in group:
            if (chosen := curves[key].chosen) and (point := figure_of([chosen.row], name)):
                label = f"{plain(key, 30)} at {chosen.threshold:.6g}" if marked < 36 else None
                style: dict[str, Any] = {
                    "color": colour,
                    "mec": "black",
                    "mew": 0.7,
                    "ms": 7,
                    "ecolor": "black",
                    "ls": "none",
                    "zorder": 5,
                }
                shown = point.value if point.value.any() else point.high
                ax.errorbar(
                    [chosen.threshold],
                    shown,
                    errors(point) if point.value.any() else shown * 0.4,
                    uplims=not point.value.any(),
                    marker=MARKERS[marked % len(MARKERS)],
                    label=label,
                    **style,
                )
                marked, reach = marked + 1, [*reach, chosen.threshold]
    if np.isfinite(lowest):
        ax.set_yscale("log")
        ax.set_ylim(bottom=lowest / 3)
    if len(set(reach)) > 1:
        ax.set_xlim(min(reach), max(reach) + 0.05 * np.ptp(reach))
    ax.set(xlabel=_threshold_label(curves[groups[0][0]]) if len(groups) == 1 else "Threshold", ylabel=AXIS_LABELS[name])
    left_out = len(groups) - _MOST_RATE_CURVES
    canvas.legend(
        "upper right" if ">" in curves[groups[0][0]].operator else "lower right",
        f"{left_out} more not shown" if left_out > 0 else None,
    )


def draw_curves(kind: str, curves: Mapping[str, Curve], canvas: Canvas) -> None:
    def label(name: str, curve: Curve) -> str:
        return plain(name, 36) + (f" (AUC {curve.auc.value:.3f})" if kind == "roc" and curve.auc.known else "")

    draw_plane(
        canvas, kind, [Series(label(name, c), c, c.chosen.row if c.chosen else None) for name, c in curves.items()]
    )


CURVES: Kinds = plane_kinds(draw_curves) | {"rate_vs_threshold": draw_rate_vs_threshold}
CURVE = of_part(lambda curve: {curve.name: curve}, CURVES) | {
    "distribution": draw_distribution,
    "thresholds": draw_metrics,
}
plots_of.register(Curve, lambda _: CURVE)
plots_of.register(Curves, lambda _: CURVES)
