"""The plots of a histogram: its yields, stacked or on a logarithmic axis, and its shapes."""

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.canvas import Canvas, NothingToDraw
from triggerstudy.display.drawing import Kinds
from triggerstudy.display.marks import (
    BAND,
    FIRST_DARK_LOOK,
    GREY,
    KEY_ENTRY,
    OUTER_BAND,
    intervals_of,
    look_of,
    total_intervals_of,
)
from triggerstudy.display.shown import plots_of
from triggerstudy.display.views import RATE_LABEL, spans_wide_range
from triggerstudy.measurements.histograms.frame import draw_points, finish_frame, variable_of
from triggerstudy.measurements.histograms.result import Histogram, Histograms
from triggerstudy.measurements.histograms.series import (
    Heights,
    Series,
    comparable_roles,
    each_of,
    roles_in,
    whole_roles,
    with_smallest_summed,
)
from triggerstudy.stats.estimate import Band
from triggerstudy.stats.intervals import quiet

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BACKGROUNDS = 6
_MOST_SIGNALS = 3
_MOST_SHAPES = 6
_MOST_WITH_DARK_BANDS = 3
_VISIBLE = 0.1  # of the background's height: a signal below this is magnified


@plots_of.register
def histogram_plots(histogram: Histogram) -> Kinds:
    of_yields: Kinds = {
        "yields": partial(draw_yields, histogram, False),
        "log": partial(draw_yields, histogram, True),
    }
    of_shapes: Kinds = {"shapes": partial(draw_shapes, histogram)}
    # The first kind is the default.
    if has_comparable_yields(histogram):
        return of_yields | of_shapes
    return of_shapes | of_yields


@plots_of.register
def histograms_plots(histograms: Histograms) -> Kinds:
    """Those of the first."""
    return histogram_plots(next(iter(histograms.values()))) if histograms else {}


def has_comparable_yields(histogram: Histogram) -> bool:
    return comparable_roles(histogram) == roles_in(histogram)


def draw_yields(histogram: Histogram, logarithmic: bool, canvas: Canvas) -> None:
    """Backgrounds are stacked, except on a logarithmic axis, where the lowest would seem the largest."""
    _require_entries(histogram)
    ax = canvas.ax
    edges = histogram.edges
    heights = Heights.of(edges)
    roles = comparable_roles(histogram)
    remarks = [f"The {role} is in another unit" for role in roles_in(histogram) if role not in roles]
    units = {part.unit for role in roles for part in histogram.parts(role).values()}
    if "Hz" in units:
        canvas.y_shows("rate", RATE_LABEL, f"{{}} {heights.per}")
    else:
        canvas.y_shows("yield", "Yield", f"{{}} {heights.per}")
    logarithmic = canvas.is_log("y", logarithmic)
    reached = []  # all the heights that the axis must show

    background = histogram.background
    if background is not None:
        reached += _draw_backgrounds(canvas, histogram, heights, logarithmic)
        tops = _draw_errors(ax, edges, background, heights.factors, is_labelled=True)
        reached.append(tops)
    if "signal" in roles:
        signals = each_of(histogram.parts("signal"))
        if len(signals) > _MOST_SIGNALS:
            remarks.append(f"{_MOST_SIGNALS} of {len(signals)} signals")
            signals = [signals[number] for number in np.linspace(0, len(signals) - 1, _MOST_SIGNALS).astype(int)]
        to_match = 0.0 if logarithmic or not reached else float(np.max(reached))
        reached += _draw_signals(canvas, histogram, signals, heights, to_match)
    data = histogram.data if "data" in roles else None
    if data is not None:
        points = intervals_of(data).scaled(heights.factors)
        names = list(histogram.parts("data"))
        name = names[0] if len(names) == 1 else "data"
        label = canvas.label(name, usual=canvas.label("data", usual="Data"))
        own_colour = canvas.labels.get(name, "colour")
        data_colour = own_colour or canvas.look("data", variable=_lending_variable(histogram)).colour
        draw_points(ax, edges, points, data_colour, label, is_log=logarithmic)
        reached += [points.value, np.where(points.value > 0, points.high, 0)]

    finish_frame(histogram, canvas, reached, logarithmic, remarks)
    if data is not None and background is not None:
        _draw_ratio(canvas.ratio_panel(), edges, data, background, data_colour)


def _lending_variable(histogram: Histogram) -> str | None:
    """A lone sample takes the colour of the variable. Several need their own, to be told apart."""
    return variable_of(histogram) if len(histogram.parts()) == 1 else None


def _require_entries(histogram: Histogram) -> None:
    if not any(sample.entries.any() for sample in histogram.samples.values()):
        raise NothingToDraw(f"the histogram {histogram.name} has no entries in its bins.")


def _draw_backgrounds(canvas: Canvas, histogram: Histogram, heights: Heights, logarithmic: bool) -> list[Array]:
    """Gives the heights that were drawn."""
    ax = canvas.ax
    edges = histogram.edges
    backgrounds = with_smallest_summed(histogram.parts("background"), _MOST_BACKGROUNDS)
    colours = [series.colour(canvas, number, _lending_variable(histogram)) for number, series in enumerate(backgrounds)]
    by_size = sorted(zip(backgrounds, colours), key=lambda pair: pair[0].total, reverse=True)
    own_heights = [series.yields.value * heights.factors for series, _ in by_size]
    total = np.sum(own_heights, axis=0)
    if logarithmic and len(backgrounds) > 1:
        ax.stairs(total, edges, color="black", linewidth=1.2, label="All background", zorder=2)
    # The largest is on top, in the stack as in the legend.
    for number, (series, colour) in enumerate(by_size):
        own = own_heights[number]
        label = series.label(canvas)
        if logarithmic:
            ax.stairs(own, edges, color=colour, linewidth=1.5, label=label)
        else:
            below = sum(own_heights[number + 1 :], np.zeros(len(own)))
            ax.stairs(below + own, edges, baseline=below, fill=True, color=colour, linewidth=0, label=label)
    return [*own_heights, total] if logarithmic else [total]


def _draw_errors(ax: "Axes", edges: Array, background: Band, factors: Array, is_labelled: bool) -> Array:
    """The statistical error is hatched, within a plain band that has the systematic error too. Gives their top."""
    has_entries = background.value != 0  # an empty bin's upper limit would look like a yield
    factors = np.where(has_entries, factors, np.nan)
    total = total_intervals_of(background)
    if total is not None:
        band = total.scaled(factors)
        label = "Stat. and syst." if is_labelled else None
        ax.stairs(band.high, edges, baseline=band.low, fill=True, color="black", label=label, gid=KEY_ENTRY, **BAND)
    statistical = intervals_of(background)
    band = statistical.scaled(factors)
    label = "Stat. error" if is_labelled else None
    hatching: dict[str, Any] = {"facecolor": "none", "edgecolor": GREY, "hatch": "/////", "linewidth": 0}
    ax.stairs(band.high, edges, baseline=band.low, fill=True, label=label, gid=KEY_ENTRY, **hatching)
    return np.nan_to_num((total or statistical).high * factors)


def _draw_signals(
    canvas: Canvas, histogram: Histogram, signals: list[Series], heights: Heights, to_match: float
) -> list[Array]:
    """One that would not be seen beside the height `to_match` is magnified by a power of ten. Gives what was drawn."""
    drawn = []
    for number, series in enumerate(signals):
        own = series.yields.value * heights.factors
        label = series.label(canvas)
        if 0 < own.max() < _VISIBLE * to_match:
            power = math.floor(math.log10(to_match / own.max()))
            own = own * 10.0**power
            label += f" × {10.0**power:g}"
        colour = series.colour(canvas, FIRST_DARK_LOOK + number, _lending_variable(histogram))
        dashes = look_of(number).dashes
        canvas.ax.stairs(own, histogram.edges, color=colour, linestyle=dashes, linewidth=1.9, label=label, zorder=3)
        drawn.append(own)
    return drawn


@quiet
def _draw_ratio(panel: "Axes", edges: Array, data: Band, background: Band, colour: str) -> None:
    """The points have the data's errors, and the band around 1 has the background's."""
    inverse = np.where(background.value > 0, 1 / background.value, np.nan)
    _draw_errors(panel, edges, background, inverse, is_labelled=False)
    ratio = intervals_of(data).scaled(inverse)
    draw_points(panel, edges, ratio, colour)
    distances = np.abs(ratio.value - 1)[np.isfinite(ratio.value)]
    reach = max(0.25, 1.4 * np.quantile(distances, 0.9)) if len(distances) else 1.0
    panel.set_ylim(max(1 - reach, 0), 1 + reach)
    panel.set_ylabel("Data /\nbackground", size=10.5, loc="center")


def draw_shapes(histogram: Histogram, canvas: Canvas) -> None:
    """Each sample as shares of its own yield; if they are many, each role."""
    _require_entries(histogram)
    shapes = each_of(histogram.parts())
    if len(shapes) > _MOST_SHAPES:
        shapes = whole_roles(histogram)
    shapes = [series for series in shapes if series.total > 0]
    if not shapes:
        raise NothingToDraw(f"no sample has a positive yield in the histogram {histogram.name}.")

    ax = canvas.ax
    edges = histogram.edges
    heights = Heights.of(edges)
    reached = [series.yields.value * heights.factors / series.total for series in shapes]
    canvas.y_shows("fraction", "Fraction", f"{{}} {heights.per}")
    is_log = canvas.is_log("y", spans_wide_range(np.concatenate(reached)))
    band = BAND if len(shapes) <= _MOST_WITH_DARK_BANDS else OUTER_BAND
    has_points = False
    for number, (series, shares) in enumerate(zip(shapes, reached)):
        factors = heights.factors / series.total
        label = series.label(canvas)
        colour = series.colour(canvas, number, _lending_variable(histogram))
        if series.role == "data" and not has_points:
            draw_points(ax, edges, intervals_of(series.yields).scaled(factors), colour, label, is_log)
            has_points = True
            continue
        errors = np.sqrt(series.variances) * factors
        dashes = "-" if series.role == "signal" else "--"
        ax.stairs(shares, edges, color=colour, linewidth=1.7, linestyle=dashes, label=label)
        ax.stairs(shares + errors, edges, baseline=shares - errors, fill=True, color=colour, **band)
    finish_frame(histogram, canvas, reached, is_log)
