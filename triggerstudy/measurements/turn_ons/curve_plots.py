"""Turn-on curves with their fits and ratios."""

from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.canvas import Canvas, NothingToDraw
from triggerstudy.display.marks import GUIDE_LINE, KEY_ENTRY, Look, draw_estimates, look_of, middles
from triggerstudy.measurements.shared.figure_axes import number_text
from triggerstudy.measurements.turn_ons.plot_parts import (
    DOUBTFUL_DASHES,
    count_remark,
    distance_from_one,
    last_bin_remark,
    leading_samples,
    own_name,
    require_one_threshold,
    title_of,
    visible_edges,
)
from triggerstudy.measurements.turn_ons.result import Binned, Fit, TurnOn
from triggerstudy.stats.estimate import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CURVES = 18  # one column of the legend
_MOST_DISTINCT_THRESHOLDS = 6  # more get colours that run in their order
_CURVE = "turn-on"  # the gid of its points


class _Curve(NamedTuple):
    """One sample's efficiencies, at one threshold and in one region."""

    variant: TurnOn
    sample: str
    label: str
    look: Look
    is_hollow: bool = False  # its fit is then dashed

    @property
    def binned(self) -> Binned:
        return self.variant.samples[self.sample]


class _Variant(NamedTuple):
    """A turn-on at one threshold, or in one region."""

    turn_on: TurnOn
    label: str
    colour: Any


# The label of each curve on some axes, and the title that it was drawn under.
_ENTRIES: "WeakKeyDictionary[Axes, list[tuple[str, str]]]" = WeakKeyDictionary()


def draw_efficiency(turn_on: TurnOn, canvas: Canvas) -> None:
    """A curve for each sample and threshold, above a panel of ratios if the turn-on has them."""
    _require_curves(turn_on, list(turn_on.thresholds.values()) or [turn_on])
    if turn_on.thresholds:
        curves, title = _curves_of_variants(canvas, turn_on, _thresholds_of(canvas, turn_on))
    else:
        curves, title = _curves_of_samples(canvas, turn_on)
    _draw_curves(canvas, turn_on, curves, title)
    numerators = [curve for curve in curves if curve.variant.ratio and curve.sample == curve.variant.ratio.numerator]
    if numerators and canvas.ax.get_subplotspec():
        _draw_ratios(canvas, numerators)


def draw_regions(turn_on: TurnOn, canvas: Canvas) -> None:
    """A curve for each sample and region."""
    if not turn_on.regions or turn_on.thresholds:
        raise NothingToDraw("this plot needs regions, and one threshold.")
    _require_curves(turn_on, list(turn_on.regions.values()))
    regions = []
    for number, (name, region) in enumerate(turn_on.regions.items()):
        regions.append(_Variant(region, canvas.label(name), canvas.look(name, number).colour))
    curves, title = _curves_of_variants(canvas, turn_on, regions)
    _draw_curves(canvas, turn_on, curves, title)


def _require_curves(turn_on: TurnOn, variants: list[TurnOn]) -> None:
    if turn_on.y_edges is not None:
        require_one_threshold(turn_on)
        raise NothingToDraw("with two variables, draw the kind 'map'.")
    if not any(any(binned.total) for variant in variants for binned in variant.samples.values()):
        raise NothingToDraw("no entry lies in these bins.")


def _thresholds_of(canvas: Canvas, turn_on: TurnOn) -> list[_Variant]:
    from matplotlib import colormaps

    rising = sorted(turn_on.thresholds, key=float)
    variants = []
    for number, (threshold, variant) in enumerate(turn_on.thresholds.items()):
        name = f"Threshold {threshold}"
        colour: Any = canvas.look(name, number).colour
        if len(rising) > _MOST_DISTINCT_THRESHOLDS:
            colour = colormaps["viridis"](0.92 * rising.index(threshold) / len(rising))  # its yellow end is too pale
        variants.append(_Variant(variant, canvas.label(name), colour))
    return variants


def _curves_of_samples(canvas: Canvas, turn_on: TurnOn) -> tuple[list[_Curve], str]:
    """A curve for each sample, and the legend's title.

    A single curve takes the turn-on's name and colour, since the next one on these axes will be another turn-on's.
    """
    if len(turn_on.samples) == 1:
        (sample,) = turn_on.samples
        label = title_of(canvas, turn_on, turn_on.name)
        look = canvas.look(own_name(turn_on), variable=turn_on.x_variable)
        return [_Curve(turn_on, sample, label, look)], canvas.label(sample)
    curves = []
    for number, sample in enumerate(leading_samples(turn_on, _MOST_CURVES)):
        look = canvas.look(sample, number)
        curves.append(_Curve(turn_on, sample, canvas.label(sample), look, _is_simulation_beside_data(turn_on, sample)))
    return curves, title_of(canvas, turn_on, turn_on.name) + count_remark(len(curves), len(turn_on.samples), "curves")


def _is_simulation_beside_data(turn_on: TurnOn, sample: str) -> bool:
    has_data = any(binned.role == "data" for binned in turn_on.samples.values())
    return has_data and turn_on.samples[sample].role != "data"


def _curves_of_variants(canvas: Canvas, turn_on: TurnOn, variants: list[_Variant]) -> tuple[list[_Curve], str]:
    """As many curves as can be told apart, and their title. The colour tells the variant, the marker the sample."""
    first = variants[0].turn_on
    least_samples = 2 if first.ratio else 1
    samples = leading_samples(first, max(_MOST_CURVES // len(variants), least_samples))
    title = title_of(canvas, turn_on, turn_on.name)
    if len(samples) == 1:
        title += f"\n{canvas.label(samples[0])}"
    curves = []
    for variant_number, variant in enumerate(variants):
        for number, sample in enumerate(samples):
            if len(samples) == 1:
                look = look_of(variant_number)._replace(colour=variant.colour)
                curves.append(_Curve(variant.turn_on, sample, variant.label, look))
            else:
                look = look_of(number)._replace(colour=variant.colour)
                is_hollow = _is_simulation_beside_data(first, sample)
                label = f"{canvas.label(sample)}, {variant.label}"
                curves.append(_Curve(variant.turn_on, sample, label, look, is_hollow))
    curves = curves[: 2 * _MOST_CURVES]
    return curves, title + count_remark(len(curves), len(variants) * len(first.samples), "curves")


def _draw_curves(canvas: Canvas, turn_on: TurnOn, curves: list[_Curve], title: str) -> None:
    """The points and the fits."""
    ax = canvas.ax
    edges = visible_edges(turn_on.edges)
    is_first = not ax.containers
    is_only_curve = is_first and len(curves) == 1  # the legend then has room for its fit's figures
    labels = []
    for curve in curves:
        fit = curve.binned.fit
        label = curve.label if is_only_curve else curve.label + _fit_remark(fit)
        labels.append(label)
        _draw_points(ax, curve, curve.binned.efficiency, highest=1, label=label)
        if fit:
            _draw_fit(ax, edges, fit, curve)
        if fit and is_only_curve:
            _describe_fit(canvas, fit, curve)

    ax.axhline(1, **GUIDE_LINE)
    canvas.subject = own_name(turn_on)
    canvas.x_shows(turn_on.x_label, variable=turn_on.x_variable)
    ax.set_xlabel(ax.get_xlabel() + last_bin_remark(turn_on.edges))
    canvas.y_shows("efficiency", "Efficiency", pooled=False)
    left = edges[0]
    right = edges[-1]
    if not is_first:
        earlier_left, earlier_right = ax.get_xlim()
        left = min(left, earlier_left)
        right = max(right, earlier_right)
    ax.set(xlim=(left, right), ylim=(-0.02, 1.08))
    canvas.legend("lower right", _shared_title(ax, title, labels, is_first))


def _shared_title(ax: "Axes", title: str, labels: list[str], is_first: bool) -> str | None:
    """A title speaks of every curve. Once results with different titles share the axes, each curve gets its own."""
    entries = [] if is_first else _ENTRIES.get(ax, [])
    entries += [(label, title) for label in labels]
    _ENTRIES[ax] = entries
    if all(own_title == title for _, own_title in entries):
        return title
    # The first artist of an errorbar's container is the line of its markers.
    curves = [points for points in ax.containers if points[0] and points[0].get_gid() == _CURVE]
    for points, (label, own_title) in zip(curves, entries):
        points.set_label(f"{label} ({', '.join(own_title.splitlines())})")
    return None


def _draw_points(ax: "Axes", curve: _Curve, estimates: list[Estimate], highest: float, label: str | None) -> None:
    """Markers stand at each bin's mean, where that is known, so that they can be judged against the fit."""
    edges = visible_edges(curve.variant.edges)
    lefts = edges[:-1]
    rights = edges[1:]
    x = middles(edges)
    mean_x = curve.binned.mean_x
    if mean_x is not None:
        x = np.where((lefts <= mean_x) & (mean_x <= rights), mean_x, x)
    style = {"markersize": 5, "markerfacecolor": "white" if curve.is_hollow else curve.look.colour, "gid": _CURVE}
    draw_estimates(ax, x, estimates, curve.look, highest, xerr=[x - lefts, rights - x], label=label, **style)


def _is_doubtful(fit: Fit) -> bool:
    return any(estimate.note for estimate in (fit.plateau, fit.x50, fit.x95))


def _fit_remark(fit: Fit | None) -> str:
    if fit and fit.failure:
        return " (fit failed)"
    if fit and _is_doubtful(fit):
        return " (doubtful fit)"
    return ""


def _fit_style(fit: Fit, curve: _Curve) -> dict[str, Any]:
    dashes = "--" if curve.is_hollow else "-"
    return {"color": curve.look.colour, "linestyle": DOUBTFUL_DASHES if _is_doubtful(fit) else dashes, "linewidth": 1.3}


def _draw_fit(ax: "Axes", edges: Array, fit: Fit, curve: _Curve) -> None:
    if not fit.failure:
        x = np.linspace(edges[0], edges[-1], 400)
        ax.plot(x, fit(x), zorder=1.5, gid="fit", **_fit_style(fit, curve))


def _describe_fit(canvas: Canvas, fit: Fit, curve: _Curve) -> None:
    """Its figures, as an entry of the legend."""
    ax = canvas.ax
    if fit.failure:
        ax.plot([], [], linestyle="none", label="The fit failed", gid=KEY_ENTRY)
        return
    lines = [
        f"Doubtful fit ({fit.model})" if _is_doubtful(fit) else f"Fit ({fit.model})",
        f"Plateau: {number_text(fit.plateau, '%')}",
    ]
    turn_on = curve.variant
    for percent, point in ((50, fit.x50), (95, fit.x95)):
        amount = canvas.with_unit(number_text(point), turn_on.x_variable or turn_on.x_label, own_name(turn_on))
        lines.append(f"{percent} % point: {amount}")
    if fit.floor.low > 0:
        lines.append(f"Floor: {number_text(fit.floor, '%')}")
    ax.plot([], [], label="\n".join(lines), gid=KEY_ENTRY, **_fit_style(fit, curve))


def _draw_ratios(canvas: Canvas, numerators: list[_Curve]) -> None:
    """Each ratio has the look of its numerator's curve. One that lies off the panel gets an arrow from the canvas."""
    panel = canvas.ratio_panel()
    _, top = panel.get_ylim()
    reach = top - 1
    for curve in numerators:
        ratio = curve.variant.ratio
        assert ratio
        _draw_points(panel, curve, ratio.values, highest=np.inf, label=None)
        names = [canvas.label(name, 16) for name in (ratio.numerator, ratio.denominator)]
        panel.set_ylabel(" /\n".join(names), size=10, loc="center")
        reach = max(reach, 1.25 * distance_from_one(ratio.values))
    panel.set_ylim(max(1 - reach, 0), 1 + reach)
