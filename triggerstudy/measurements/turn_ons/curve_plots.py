"""Turn-on curves with their fits and ratios."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.canvas import Canvas, NothingToDraw
from triggerstudy.display.marks import (
    BLUE,
    GUIDE_LINE,
    Look,
    draw_estimates,
    look_of,
    middles,
)
from triggerstudy.display.numbers import Quantity
from triggerstudy.display.style import plain
from triggerstudy.measurements.turn_ons.plot_parts import (
    DOUBTFUL_DASHES,
    bin_axis_label,
    leading_samples,
    legend_title,
    visible_edges,
)
from triggerstudy.measurements.turn_ons.result import Binned, Fit, TurnOn
from triggerstudy.stats.estimate import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CURVES = 18  # one column of the legend
_PRECISE_RATIO = 0.3  # the widest interval that the ratio panel is scaled to show


class _Curve(NamedTuple):
    """One sample's efficiencies, at one threshold and in one region."""

    label: str
    variant: TurnOn
    sample: str

    @property
    def binned(self) -> Binned:
        return self.variant.samples[self.sample]


def draw_efficiency(turn_on: TurnOn, canvas: Canvas) -> None:
    """A curve for each sample and threshold, above a panel of ratios if the turn-on has them."""
    variants = {f"Threshold {threshold}": variant for threshold, variant in turn_on.thresholds.items()}
    curves, title = _curves_of(turn_on, variants or {"": turn_on})
    looks = _draw_curves(canvas, turn_on, curves, title)
    numerators = []
    for curve, look in zip(curves, looks):
        if curve.variant.ratio and curve.sample == curve.variant.ratio.numerator:
            numerators.append((curve, look))
    if numerators and canvas.ax.get_subplotspec():
        _draw_ratios(canvas.ratio_panel(), numerators)


def draw_regions(turn_on: TurnOn, canvas: Canvas) -> None:
    """A curve for each sample and region."""
    if not turn_on.regions or turn_on.thresholds:
        raise NothingToDraw("this plot needs regions, and one threshold.")
    curves, title = _curves_of(turn_on, turn_on.regions)
    _draw_curves(canvas, turn_on, curves, title)


def _curves_of(turn_on: TurnOn, variants: dict[str, TurnOn]) -> tuple[list[_Curve], str]:
    """As many curves of the named variants as can be told apart, and a title that says if there are more."""
    first = next(iter(variants.values()))
    least_samples = 2 if first.ratio else 1
    samples = leading_samples(first, max(_MOST_CURVES // len(variants), least_samples))
    curves = []
    for name, variant in variants.items():
        for sample in samples:
            if not name:
                label = plain(sample, 30)
            elif len(first.samples) == 1:
                label = plain(name, 40)
            else:
                label = f"{plain(sample, 30)}, {plain(name, 30)}"
            curves.append(_Curve(label, variant, sample))
    curves = curves[: 2 * _MOST_CURVES]
    return curves, legend_title(turn_on, len(curves), len(variants) * len(first.samples), "curves")


def _draw_curves(canvas: Canvas, turn_on: TurnOn, curves: list[_Curve], title: str) -> list[Look]:
    """Draws the points and the fits, and returns the look that each curve was given."""
    if turn_on.y_edges is not None:
        raise NothingToDraw("with two variables, draw the kind 'map'.")
    if not any(any(curve.binned.total) for curve in curves):
        raise NothingToDraw("no entry lies in these bins.")
    ax = canvas.ax
    edges = visible_edges(turn_on.edges)
    earlier = len(ax.containers)  # the curves of other results on the same axes
    looks = _looks(curves, earlier)
    is_alone = len(curves) == 1 and not earlier
    for curve, look in zip(curves, looks):
        fit = curve.binned.fit
        label = curve.label if is_alone else curve.label + _fit_remark(fit)
        _draw_points(ax, edges, curve.binned.mean_x, curve.binned.efficiency, look, highest=1, label=label)
        if fit:
            _draw_fit(ax, edges, fit, BLUE if is_alone else look.colour)
        if fit and is_alone:
            _describe_fit(ax, fit)

    ax.axhline(1, **GUIDE_LINE)
    ax.set(xlabel=bin_axis_label(canvas, turn_on.x_label, turn_on.edges), xlim=(edges[0], edges[-1]))
    ax.set(ylabel="Efficiency", ylim=(-0.02, 1.08))
    last_bins = [curve.binned.efficiency[-1].value for curve in curves]
    ends_high = np.nanmean([*last_bins, 1]) > 0.7
    canvas.legend("lower right" if ends_high else "best", title, most_inside=8)
    return looks


def _looks(curves: list[_Curve], earlier: int) -> list[Look]:
    """Data is black, if it is the only data on the axes."""
    looks = [look_of(earlier + number) for number in range(len(curves))]
    data = [number for number, curve in enumerate(curves) if curve.binned.role == "data"]
    if len(data) == 1 and not earlier:
        looks[data[0]] = looks[data[0]]._replace(colour="black")
    return looks


def _draw_points(
    ax: "Axes",
    edges: Array,
    mean_x: Array | None,
    estimates: list[Estimate],
    look: Look,
    highest: float,
    label: str | None = None,
) -> None:
    """Markers stand at each bin's mean, where that is known, so that they can be judged against the fit."""
    lefts = edges[:-1]
    rights = edges[1:]
    x = middles(edges)
    if mean_x is not None:
        x = np.where((lefts <= mean_x) & (mean_x <= rights), mean_x, x)
    to_edges = [x - lefts, rights - x]
    draw_estimates(ax, x, estimates, look, highest, xerr=to_edges, markersize=5, label=label)


def _is_doubtful(fit: Fit) -> bool:
    return any(estimate.note for estimate in (fit.plateau, fit.x50, fit.x95))


def _fit_remark(fit: Fit | None) -> str:
    if fit and fit.failure:
        return " (fit failed)"
    if fit and _is_doubtful(fit):
        return " (doubtful fit)"
    return ""


def _fit_dashes(fit: Fit) -> str:
    return DOUBTFUL_DASHES if _is_doubtful(fit) else "-"


def _draw_fit(ax: "Axes", edges: Array, fit: Fit, colour: str) -> None:
    if not fit.failure:
        x = np.linspace(edges[0], edges[-1], 400)
        ax.plot(x, fit(x), color=colour, linestyle=_fit_dashes(fit), linewidth=1.5, zorder=1.5, gid="fit")


def _describe_fit(ax: "Axes", fit: Fit) -> None:
    """Its figures, as an entry of the legend. That is an empty error bar, since lines are listed before the points."""
    if fit.failure:
        ax.errorbar([], [], linestyle="none", label="The fit failed")
        return
    lines = [
        f"Doubtful fit ({fit.model})" if _is_doubtful(fit) else f"Fit ({fit.model})",
        f"Plateau: {Quantity(fit.plateau, '%').text()}",
        f"50 % point: {Quantity(fit.x50).text()}",
        f"95 % point: {Quantity(fit.x95).text()}",
    ]
    if fit.floor.low > 0:
        lines.append(f"Floor: {Quantity(fit.floor, '%').text()}")
    ax.errorbar([], [], color=BLUE, linestyle=_fit_dashes(fit), label="\n".join(lines))


def _draw_ratios(panel: "Axes", numerators: list[tuple[_Curve, Look]]) -> None:
    """Each ratio has the look of its numerator's curve."""
    _, top = panel.get_ylim()
    reach = top - 1
    for curve, look in numerators:
        ratio = curve.variant.ratio
        assert ratio
        edges = visible_edges(curve.variant.edges)
        _draw_points(panel, edges, curve.binned.mean_x, ratio.values, look, highest=np.inf)
        panel.set_ylabel(f"{plain(ratio.numerator, 16)} /\n{plain(ratio.denominator, 16)}", size=10.5, loc="center")
        reach = max(reach, 1.25 * _distance_from_one(ratio.values))
    panel.set_ylim(max(1 - reach, 0), 1 + reach)


def _distance_from_one(ratios: Sequence[Estimate]) -> float:
    """How far the precise ratios reach with their errors; if none is precise, how far any ratio lies."""
    precise = [each for each in ratios if 0 < each.high - each.low < _PRECISE_RATIO]
    if precise:
        return max(0.05, *(abs(each.value - 1) + each.total_interval.up for each in precise))
    return max([0.9, *(each.value - 1 for each in ratios if each.known)])
