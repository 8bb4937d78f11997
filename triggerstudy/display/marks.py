"""The colours, markers and error bars that plots share."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.numbers import Quantity
from triggerstudy.stats.estimate import Band, Estimate
from triggerstudy.stats.intervals import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# M. Petroff's colour-blind-safe sequence, as in matplotlib's petroff10 style.
BLUE = "#3f90da"
ORANGE = "#ffa90e"
RED = "#bd1f01"
PURPLE = "#832db6"
GREY = "#717581"
_PALE_GREY = "#94a4a2"
_GREYS = (_PALE_GREY, GREY)
_LIGHT = (BLUE, ORANGE, RED, _PALE_GREY, PURPLE, "#a96b59", "#e76300", "#b9ac70", GREY, "#92dadd")
# Ten more, for long legends and for signals that are drawn over a stack of the others.
_DARK = ("#e0218a", "#007a3d", "#1030b0", "#5c3a00", "#008b9a", "#6b8e00", "#4b0055", "#c08a00", "#5a5fe0", "#20b070")
_COLOURS = _LIGHT + _DARK
FIRST_DARK_LOOK = len(_LIGHT)
BLACK_LOOK = -1  # that of data
_ALIKE = 100  # colours nearer than this in red, green and blue, each up to 255, are hard to tell apart
_MARKERS = "osD^vP<X>h"
_DASHES = ("-", "--", "-.", (0, (5, 1)), (0, (3, 1, 1, 1, 1, 1)))

BAND: dict[str, Any] = {"alpha": 0.22, "linewidth": 0}
# Outer bands and bars hold the statistical and the systematic error together.
OUTER_BAND: dict[str, Any] = {"alpha": 0.13, "linewidth": 0}
_OUTER_BAR: dict[str, Any] = {"alpha": 0.3, "linewidth": 6, "zorder": 1.8, "gid": "systematic"}
OUTER_LABEL = "With systematic errors"
KEY_ENTRY = "key"  # the gid of a line that explains a plot, and so follows its series in the legend
CUT_LINE: dict[str, Any] = {"color": "black", "linewidth": 1.1}
LIMIT_LINE: dict[str, Any] = {"color": "#444444", "linewidth": 1.1, "zorder": 1.5}  # a budget or a working point
LIMIT_DASHES = ("--", "-.", (0, (6, 2, 1, 2, 1, 2)), (0, (9, 3)))
GUIDE_LINE: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": ":", "zorder": 1}
MARKER_OUTLINE: dict[str, Any] = {"markeredgecolor": "black", "markeredgewidth": 0.7}
# The error bar of a chosen point, which stands out from the curve that it lies on.
CHOSEN_POINT: dict[str, Any] = {
    **MARKER_OUTLINE,
    "markersize": 7,
    "ecolor": "black",
    "elinewidth": 1,
    "linestyle": "none",
    "zorder": 5,
}
_MOST_BOLD_POINTS = 80  # more, as of hundreds of runs, are drawn finely
LIMIT_ARROW = 0.4  # the length of an upper limit's arrow, as a fraction of the limit


class Look(NamedTuple):
    """What tells one series of a plot from the others."""

    colour: str
    marker: str
    dashes: Any


def look_of(number: int) -> Look:
    """The look of a plot's series, counted from 0. When the colours come round again, their markers have moved on."""
    if number == BLACK_LOOK:
        return Look("black", "o", "-")
    rounds = number // len(_COLOURS)
    return Look(
        colour=_COLOURS[number % len(_COLOURS)],
        marker=_MARKERS[(number + rounds) % len(_MARKERS)],
        dashes=_DASHES[(number + rounds) % len(_DASHES)],
    )


def look_numbers(first: int, avoided: Collection[str]) -> Iterator[int]:
    """From `first` on. Last come the colours that resemble `avoided` ones, and the greys of guides and error bands."""

    def is_confusable(number: int) -> bool:
        colour = look_of(number).colour
        return colour in _GREYS or any(_resemble(colour, each) for each in avoided)

    numbers = range(first, first + len(_COLOURS))
    yield from sorted(numbers, key=is_confusable)
    yield from count(numbers.stop)


def _resemble(first: str, second: str) -> bool:
    """Of two colours such as "#3f90da"."""
    return math.dist(bytes.fromhex(first[1:]), bytes.fromhex(second[1:])) < _ALIKE


def unused_look(taken: Collection[Look]) -> Look:
    """The first whose colour none of these has, or if there is no such colour the next in turn."""
    colours = {look.colour for look in taken}
    for number, colour in enumerate(_COLOURS):
        if colour not in colours:
            return look_of(number)
    return look_of(len(taken))


def intervals_of(values: Band | Sequence[Estimate]) -> Interval:
    """The values and the ends of their intervals, as three arrays."""
    if isinstance(values, Band):
        return Interval(values.value, values.low, values.high)
    return Interval(
        np.array([each.value for each in values]),
        np.array([each.low for each in values]),
        np.array([each.high for each in values]),
    )


def total_intervals_of(values: Band | Sequence[Estimate]) -> Interval | None:
    """The same with the systematic errors added in quadrature, or None if there are none or all are zero."""
    if isinstance(values, Band):
        total = values.total_interval if values.systematic else None
    elif any(each.systematic for each in values):
        total = Interval(*np.array([each.total_interval for each in values]).T)
    else:
        return None
    if total is None or np.allclose(total, intervals_of(values), rtol=1e-12, atol=0, equal_nan=True):
        return None
    return total


def percent_text(estimate: Estimate) -> str:
    """A fraction with one error, which holds any systematic one too, as an outer bar does."""
    if estimate.systematic:
        _, low, high = np.clip(estimate.total_interval, 0, 1).tolist()
        estimate = replace(estimate, low=low, high=high, systematic=None)
    return Quantity(estimate, "%").text()


def draw_estimates(
    ax: "Axes", x: Any, estimates: Sequence[Estimate], look: Look, highest: float = 1, **style: Any
) -> None:
    """Points with their error bars, and with outer bars if they have systematic errors. `style` is `errorbar`'s."""
    values = intervals_of(estimates).clipped(highest)
    is_crowded = len(estimates) > _MOST_BOLD_POINTS
    usual: dict[str, Any] = {"marker": look.marker, "color": look.colour, "linestyle": "none", "linewidth": 1.1}
    if is_crowded:
        usual |= {"markersize": 2.5, "elinewidth": 0.4}
    ax.errorbar(x, values.value, error_bars(values), **(usual | style))
    total = total_intervals_of(estimates)
    if total is not None:
        draw_outer_bars(ax, x, total.clipped(highest), look.colour, thin=is_crowded)


def draw_outer_bars(
    ax: "Axes", places: Any, total: Interval | None, colour: str, horizontal: bool = False, thin: bool = False
) -> None:
    """Broad, pale bars behind the error bars at these places. Without systematic errors, nothing is drawn."""
    if total is not None:
        draw_lines = ax.hlines if horizontal else ax.vlines
        style = _OUTER_BAR | {"linewidth": 1.2} if thin else _OUTER_BAR
        low = np.where(np.isnan(total.value), np.nan, total.low)  # an unknown figure has no bar
        draw_lines(places, low, total.high, color=colour, **style)
        label_outer_errors(ax)


def label_outer_errors(ax: "Axes") -> None:
    """Gives outer bands and bars one entry in the legend."""
    if not any(line.get_label() == OUTER_LABEL for line in ax.lines):
        ax.plot([], [], color=GREY, label=OUTER_LABEL, solid_capstyle="butt", **_OUTER_BAR)


def error_bars(interval: Interval) -> Array:
    """The lengths below and above each value, as `errorbar` takes them. An unknown or infinite one is not drawn."""
    return np.nan_to_num([interval.down, interval.up], posinf=0)


def values_or_limits(interval: Interval) -> Array:
    """Each value, or its upper limit where it is zero: what a logarithmic axis has to reach."""
    return np.where(interval.value > 0, interval.value, interval.high)


def shade_rejected(ax: "Axes", start: float, end: float) -> None:
    """Shades a range of the x axis that a cut rejects."""
    ax.axvspan(start, end, color=GREY, alpha=0.13, linewidth=0, zorder=0, gid="rejected")


def comparison_sign(operator: str) -> str:
    """≥ for >=, and ≤ for <=. In any text that holds them."""
    return operator.replace("<=", "≤").replace(">=", "≥")


def middles(edges: Array) -> Array:
    return (edges[1:] + edges[:-1]) / 2
