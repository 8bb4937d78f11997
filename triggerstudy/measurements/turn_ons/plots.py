"""Turn-on curves, efficiency maps and scaling lines."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.canvas import (
    COLOURS,
    DASHES,
    GREY,
    MARKERS,
    SIZE,
    Canvas,
    NothingToDraw,
    errors,
    intervals_of,
    plain,
)
from triggerstudy.display.drawing import Kinds, first_of, of_part
from triggerstudy.display.numbers import Quantity
from triggerstudy.display.shown import plots_of
from triggerstudy.measurements.turn_ons.result import Binned, TurnOn, TurnOns
from triggerstudy.stats.estimate import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_SERIES = 36


def _visible(edges: Array) -> Array:
    """A last bin that is far wider than the rest, which is usually an overflow, is cut short."""
    rest = edges[-2] - edges[0]
    return (
        np.append(edges[:-1], edges[-2] + 0.6 * rest) if len(edges) > 3 and edges[-1] - edges[-2] > 2 * rest else edges
    )


def _label(canvas: Canvas, text: str, edges: Array) -> str:
    return canvas.axis_label(text) + (f"  (last bin to {edges[-1]:g})" if _visible(edges)[-1] < edges[-1] else "")


def _points(
    ax: "Axes", edges: Array, mean_x: Array | None, values: Sequence[Estimate], most: float, **style: Any
) -> None:
    """Markers stand at each bin's mean, where that is known, so that they can be judged against the fit."""
    edges, found = _visible(edges), intervals_of(values).clipped(most)
    x = (edges[1:] + edges[:-1]) / 2
    x = x if mean_x is None else np.where((mean_x >= edges[:-1]) & (mean_x <= edges[1:]), mean_x, x)
    ax.errorbar(x, found.value, errors(found), [x - edges[:-1], edges[1:] - x], ls="none", lw=1.1, ms=5, **style)


def _overlay(canvas: Canvas, turn_on: TurnOn, series: dict[str, Binned]) -> None:
    if turn_on.y_edges is not None:
        raise NothingToDraw("with two variables, draw the kind 'map'.")
    ax, edges = canvas.ax, _visible(turn_on.edges)
    first, x = len(ax.containers), np.linspace(edges[0], edges[-1], 400)
    data = [label for label, binned in series.items() if binned.role == "data"]
    for number, (label, binned) in enumerate(list(series.items())[:_MOST_SERIES], first):
        colour = "black" if data == [label] and not first else COLOURS[number % len(COLOURS)]
        _points(
            ax,
            turn_on.edges,
            binned.mean_x,
            binned.efficiency,
            1,
            marker=MARKERS[number % len(MARKERS)],
            color=colour,
            label=label,
        )
        if (fit := binned.fit) and not fit.failure:
            ax.plot(
                x, fit(x), color=COLOURS[0] if len(series) == 1 and colour == "black" else colour, lw=1.5, zorder=1.5
            )
    ax.axhline(1, color=GREY, lw=0.8, ls=":", zorder=1)
    ax.set(
        xlabel=_label(canvas, turn_on.x_label, turn_on.edges),
        ylabel="Efficiency",
        xlim=(edges[0], edges[-1]),
        ylim=(-0.02, 1.08),
    )
    if len(series) == 1 and fit and not first:
        figures = {
            "Plateau": Quantity(fit.plateau, "%"),
            "50 % point": Quantity(fit.x50),
            "95 % point": Quantity(fit.x95),
        }
        lines = [f"Fit ({fit.model})", *(f"{name}: {value.text()}" for name, value in figures.items())]
        ax.errorbar(
            [],
            [],
            color=COLOURS[0],
            ls="none" if fit.failure else "-",
            label="The fit failed" if fit.failure else "\n".join(lines),
        )
    last = np.nanmean([binned.efficiency[-1].value for binned in series.values()] + [1])
    canvas.legend("lower right" if last > 0.7 else "best", plain(turn_on.name, 40), most_inside=8)


def draw_efficiency(turn_on: TurnOn, canvas: Canvas) -> None:
    variants = turn_on.thresholds or {"": turn_on}
    several = len(next(iter(variants.values())).samples) > 1
    series = {
        ", ".join(
            filter(None, [plain(sample, 30) * (several or not threshold), threshold and f"Threshold {threshold}"])
        ): binned
        for threshold, variant in variants.items()
        for sample, binned in variant.samples.items()
    }
    _overlay(canvas, turn_on, series)
    ratios = [variant for variant in variants.values() if variant.ratio]
    if ratios and (spec := canvas.ax.get_subplotspec()):
        ax, grid = canvas.ax, spec.subgridspec(2, 1, height_ratios=[3, 1], hspace=0.04)
        ax.set_subplotspec(grid[0])
        lower = ax.figure.add_subplot(grid[1], sharex=ax)
        _ratio_panel(lower, ratios)
        lower.set_xlabel(ax.get_xlabel())
        ax.set_xlabel("")
        ax.tick_params(labelbottom=False)
        canvas.resize(ax.figure.bbox.width / ax.figure.dpi, SIZE[1] + 1)


def _ratio_panel(ax: "Axes", variants: list[TurnOn]) -> None:
    spread = 0.05
    for number, variant in enumerate(variants):
        ratio = variant.ratio
        assert ratio
        colour = "black" if len(variants) == 1 else COLOURS[number % len(COLOURS)]
        _points(
            ax, variant.edges, variant.samples[ratio.numerator].mean_x, ratio.values, np.inf, marker="o", color=colour
        )
        precise = [
            abs(each.value - 1) + each.high - each.value for each in ratio.values if 0 < each.high - each.low < 0.3
        ]
        spread = max([spread, *precise]) if precise else 0.9
        ax.set_ylabel(f"{plain(ratio.numerator, 16)} /\n{plain(ratio.denominator, 16)}", size=10.5, loc="center")
    ax.axhline(1, color=GREY, lw=0.8, ls=":")
    ax.set_ylim(max(1 - 1.25 * spread, 0), 1 + 1.25 * spread)


def draw_regions(turn_on: TurnOn, canvas: Canvas) -> None:
    if not turn_on.regions or turn_on.thresholds:
        raise NothingToDraw("this plot needs regions, and one threshold.")
    several = len(turn_on.samples) > 1
    series = {
        plain(f"{s}, {name}" if several else name, 40): b
        for name, region in turn_on.regions.items()
        for s, b in region.samples.items()
    }
    _overlay(canvas, turn_on, series)


def _map(canvas: Canvas, turn_on: TurnOn, values: Sequence[Estimate], label: str, **colours: Any) -> None:
    assert turn_on.y_edges is not None
    ax, x, y = canvas.ax, _visible(turn_on.edges), _visible(turn_on.y_edges)
    found = intervals_of(values)
    grid = found.value.reshape(len(x) - 1, len(y) - 1)
    mesh = ax.pcolormesh(x, y, grid.T, rasterized=grid.size > 400, **colours)
    ax.figure.colorbar(mesh, ax=ax, pad=0.02).set_label(label, size=11.5)
    for cell, (i, j) in enumerate(np.ndindex(grid.shape) if grid.size <= 150 else ()):
        if np.isfinite(grid[i, j]):
            narrow = (x[i + 1] - x[i]) / np.ptp(x) < 0.085
            text = (
                f"{grid[i, j]:.2f}"
                + ("" if narrow or (y[j + 1] - y[j]) / np.ptp(y) < 0.08 else "\n")
                + f"±{errors(found)[:, cell].max():.2f}"
            )
            is_dark = np.dot(mesh.to_rgba(grid[i, j])[:3], [0.3, 0.59, 0.11]) < 0.5
            ax.text(
                (x[i] + x[i + 1]) / 2,
                (y[j] + y[j + 1]) / 2,
                text,
                ha="center",
                va="center",
                size=7.5 if narrow else 9,
                rotation=90 * narrow,
                color="white" if is_dark else "black",
            )
    ax.set(
        xlabel=_label(canvas, turn_on.x_label, turn_on.edges),
        ylabel=_label(canvas, turn_on.y_label or "", turn_on.y_edges),
    )
    canvas.resize(SIZE[0] + 1, SIZE[1])


def draw_map(turn_on: TurnOn, canvas: Canvas) -> None:
    """Of the first sample."""
    if turn_on.y_edges is None or not turn_on.samples:
        raise NothingToDraw("a map needs y and y_bins, and one threshold.")
    sample, binned = next(iter(turn_on.samples.items()))
    _map(
        canvas,
        turn_on,
        binned.efficiency,
        plain(f"Efficiency of {turn_on.name} in {sample}"),
        cmap="viridis",
        vmin=0,
        vmax=1,
    )


def draw_ratio_map(turn_on: TurnOn, canvas: Canvas) -> None:
    if turn_on.y_edges is None or (ratio := turn_on.ratio) is None:
        raise NothingToDraw("this map needs y, y_bins and a ratio.")
    _map(
        canvas,
        turn_on,
        ratio.values,
        plain(f"{ratio.numerator} / {ratio.denominator}"),
        cmap="RdBu_r",
        vmin=0.7,
        vmax=1.3,
    )


def draw_scaling(turn_on: TurnOn, canvas: Canvas) -> None:
    if not turn_on.scaling:
        raise NothingToDraw("a scaling line needs two thresholds with fits.")
    ax, thresholds = canvas.ax, np.array([float(key) for key in turn_on.thresholds])
    x = np.array([thresholds.min(), thresholds.max()]) + 0.08 * np.ptp(thresholds) * np.array([-1, 1])
    lines = [
        (sample, point, line) for sample, found in turn_on.scaling.items() for point, line in reversed(found.items())
    ]
    for number, (sample, point, line) in enumerate(lines):
        values = intervals_of([getattr(each.samples[sample].fit, point) for each in turn_on.thresholds.values()])
        sign = "+" if line.offset >= 0 else "−"
        label = f"{plain(sample, 20)}, {point[1:]} %: {line.slope:.3g} × threshold {sign} {abs(line.offset):.3g}"
        colour = COLOURS[number % len(COLOURS)]
        ax.errorbar(
            thresholds, values.value, errors(values), fmt=MARKERS[number % len(MARKERS)], color=colour, label=label
        )
        ax.plot(x, line.slope * x + line.offset, color=colour, lw=1.3, ls=DASHES[number % 2])
    ax.set(xlabel="Threshold", ylabel=canvas.axis_label(turn_on.x_label), xlim=tuple(x))
    bottom, top = ax.get_ylim()
    ax.set_ylim(bottom, top + 0.2 * (top - bottom))
    canvas.legend("upper left", plain(turn_on.name, 40))


TURN_ON: Kinds = {
    "efficiency": draw_efficiency,
    "map": draw_map,
    "ratio_map": draw_ratio_map,
    "regions": draw_regions,
    "scaling": draw_scaling,
}
plots_of.register(TurnOn, lambda _: TURN_ON)
plots_of.register(TurnOns, lambda _: of_part(first_of, TURN_ON))
