"""Plots that set a menu's paths side by side. Of too many paths, those with the highest rates are shown."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.canvas import HEIGHT, WIDTH, Canvas, NothingToDraw
from triggerstudy.display.marks import (
    BLUE,
    CUT_LINE,
    ORANGE,
    draw_outer_bars,
    error_bars,
    intervals_of,
    look_of,
    total_intervals_of,
    values_or_limits,
)
from triggerstudy.display.style import plain
from triggerstudy.measurements.menus.comparison import Comparison
from triggerstudy.measurements.menus.result import Menu, Overlaps
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.measurements.shared.planes import AXIS_LABELS
from triggerstudy.stats.estimate import Band, Estimate
from triggerstudy.stats.intervals import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PATHS = 100
_MOST_NUMBERED_OVERLAPS = 14
_RATIO_FOR_LOG = 50  # of the highest rate to the lowest
_OVERLAP_OF = {
    "rate": "rate",
    "efficiency": "signal",
    "background_efficiency": "background",
    "data_efficiency": "events",
}


def draw_rates(menu: Menu, canvas: Canvas) -> None:
    """A bar for each path, split into what it alone accepts and what it shares."""
    ax = canvas.ax
    figure = cost_figure(menu.total)
    of_paths = [getattr(path, figure) for path in menu.paths.values()]
    total = clipped_intervals(of_paths)
    pure = clipped_intervals([getattr(path, f"pure_{figure}") for path in menu.paths.values()])
    shown = highest(total.value)
    total = total.at(shown)
    pure = pure.at(shown)

    rows = np.arange(len(shown))
    ax.barh(rows, pure.value, 0.75, color=BLUE, label="Pure: this path alone")
    ax.barh(rows, total.value - pure.value, 0.75, left=pure.value, color=ORANGE, label="Shared with other paths")
    ax.errorbar(total.value, rows, xerr=error_bars(total), fmt="none", color="black", linewidth=1)
    draw_outer_bars(ax, rows, total_intervals_of([of_paths[number] for number in shown]), "black", horizontal=True)
    whole_menu = getattr(menu.total, figure).value
    ax.axvline(whole_menu, linestyle="--", label=f"All of {plain(menu.name, 24)}", **CUT_LINE)
    _set_path_axes(canvas, list(menu.paths), shown, figure, np.append(values_or_limits(total), whole_menu))
    ax.legend(loc="lower right", frameon=True, edgecolor="none", framealpha=0.9)


def draw_path_changes(comparison: Comparison, canvas: Canvas) -> None:
    """A row for each path, with a point for each of the compared selections that has it."""
    selections = comparison.entrants
    figure = cost_figure(selections[comparison.reference].total)
    paths: list[str] = []
    for selection in selections.values():
        paths += [path for path in selection.rows if path not in paths]
    figures = {}
    for name, selection in selections.items():
        own = {path: getattr(performance, figure) for path, performance in selection.rows.items()}
        figures[name] = clipped_intervals([own.get(path, Estimate()) for path in paths])
    shown = highest(np.fmax.reduce([each.value for each in figures.values()]))

    reach = []
    for number, (name, of_all_paths) in enumerate(figures.items()):
        values = of_all_paths.at(shown)
        look = look_of(number)
        shift = 0.5 * (number + 0.5) / len(figures) - 0.25  # the points share the middle half of their row
        rows = np.arange(len(shown)) + shift
        label = plain(name, 30)
        canvas.ax.errorbar(values.value, rows, xerr=error_bars(values), fmt=look.marker, color=look.colour, label=label)
        reach.append(values_or_limits(values))
    _set_path_axes(canvas, paths, shown, figure, np.concatenate(reach))
    canvas.legend("lower right")


def cost_figure(selection: Performance) -> str:
    """The name of the rate, or of the nearest figure to it that the study has."""
    for name in ("rate", "background_efficiency", "efficiency"):
        if getattr(selection, name).known:
            return name
    raise NothingToDraw("this plot needs signal or background.")


def clipped_intervals(values: Band | Sequence[Estimate]) -> Interval:
    """Negative weights can put a rate below 0."""
    return intervals_of(values).clipped(np.inf)


def highest(values: Array, most: int = _MOST_PATHS) -> Array:
    """The positions of the highest values, from the highest down."""
    return np.argsort(-np.nan_to_num(values), kind="stable")[:most]


def _set_path_axes(canvas: Canvas, paths: list[str], shown: Array, figure: str, reach: Array) -> None:
    """A row for each path that is `shown`, against a figure whose axis must `reach` these values."""
    ax = canvas.ax
    names = [plain(paths[number]) for number in shown]
    ax.set_yticks(range(len(names)), names, size=11 if len(names) <= 25 else 8.5)
    ax.tick_params(axis="y", which="both", length=0)
    ax.set_ylim(len(names) - 0.4, -0.6)

    label = AXIS_LABELS[figure]
    if len(shown) < len(paths):
        label += f" (the highest {len(shown)} of {len(paths)} paths)"
    ax.set_xlabel(label)
    positive = reach[reach > 0]
    if len(positive) and positive.max() > _RATIO_FOR_LOG * positive.min():
        ax.set(xscale="log", xlim=(positive.min() / 3, positive.max() * 2))
    else:
        ax.set_xlim(left=0)
    ax.grid(axis="x", alpha=0.25)
    ax.set_axisbelow(True)

    width = WIDTH + 0.055 * max(len(name) for name in names)
    roomy_height = np.clip(0.3 * len(names), HEIGHT - 1, HEIGHT + 1)
    least_height = 1.3 + 0.16 * len(names)
    canvas.resize(width, max(roomy_height, least_height))


def draw_overlaps(overlaps: Overlaps, canvas: Canvas) -> None:
    """For each path, the percentage of what it accepts that each other path accepts too."""
    if overlaps.both is None or len(overlaps.paths) < 2:
        raise NothingToDraw("an overlap needs two paths, and events.")
    own = np.diagonal(overlaps.both.value)
    if not np.any(own > 0):
        raise NothingToDraw("no path accepts any event.")
    ax = canvas.ax
    shown = np.sort(highest(own))
    row_totals = np.where(own > 0, own, np.nan)[shown, np.newaxis]
    percentages = 100 * overlaps.both.value[np.ix_(shown, shown)] / row_totals

    image = ax.imshow(percentages, cmap="Blues", vmin=0, vmax=100, aspect="auto", interpolation="none")
    colour_bar = ax.figure.colorbar(image, ax=ax, pad=0.02, aspect=30)
    colour_bar.set_label(f"% of the row's {_OVERLAP_OF[overlaps.quantity]} that the column accepts", size=11)
    if len(shown) <= _MOST_NUMBERED_OVERLAPS:
        for row, column in np.argwhere(np.isfinite(percentages)):
            percentage = percentages[row, column]
            colour = "white" if percentage > 55 else "black"
            ax.text(column, row, f"{percentage:.0f}", ha="center", va="center", size=9.5, color=colour)

    names = [plain(overlaps.paths[number], 44) for number in shown]
    _name_rows_and_columns(ax, names)
    if len(shown) < len(own):
        ax.set_xlabel(f"The highest {len(shown)} of {len(own)} paths")
    matrix_side = max(np.clip(0.3 * len(names), 4.4, 6), 0.125 * len(names))
    side = matrix_side + 0.06 * max(len(name) for name in names)
    canvas.resize(side + 1.5, side + 0.3)


def _name_rows_and_columns(ax: "Axes", names: list[str]) -> None:
    if len(names) <= 12:
        size = 11.0
    elif len(names) <= 40:
        size = 8.5
    else:
        size = 7
    rotation = 45 if len(names) <= 25 else 90
    ax.set_xticks(
        range(len(names)), names, rotation=rotation, ha="right", va="center", rotation_mode="anchor", size=size
    )
    ax.set_yticks(range(len(names)), names, size=size)
    ax.tick_params(which="both", length=0)
