"""The matrix of what each two paths both accept."""

from typing import TYPE_CHECKING

import numpy as np

from triggerstudy.display.canvas import Canvas, NothingToDraw
from triggerstudy.display.named_axes import widest_row_label
from triggerstudy.measurements.menus.path_plots import highest
from triggerstudy.measurements.menus.result import Overlaps

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NUMBERED_PATHS = 14
_LONGEST_NAME = 44
_OVERLAP_OF = {
    "rate": "rate",
    "efficiency": "signal",
    "background_efficiency": "background",
    "data_efficiency": "events",
}


def draw_overlaps(overlaps: Overlaps, canvas: Canvas) -> None:
    """For each path, the percentage of what it accepts that each other path accepts too.

    The row of a path that accepts nothing is blank.
    """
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
    colour_bar.set_label(f"% of the row's {_OVERLAP_OF[overlaps.quantity]}\nthat the column accepts too", size=11)
    if len(shown) <= _MOST_NUMBERED_PATHS:
        for row, column in np.argwhere(np.isfinite(percentages)):
            percentage = percentages[row, column]
            colour = "white" if percentage > 55 else "black"
            ax.text(column, row, _percentage_text(percentage), ha="center", va="center", size=9, color=colour)

    labels = [canvas.label(overlaps.paths[number], _LONGEST_NAME).replace("\n", " ") for number in shown]
    label_inches = _name_rows_and_columns(ax, labels)
    if len(shown) < len(own):
        ax.set_xlabel(f"The highest {len(shown)} of {len(own)} paths")
    matrix_side = max(np.clip(0.4 * len(shown), 4.4, 6), 0.125 * len(shown))
    canvas.resize(matrix_side + label_inches + 2.2, matrix_side + label_inches + 0.6)


def _percentage_text(percentage: float) -> str:
    """Only none and all are written as 0 and 100. The values are saved to six digits."""
    if 0 < percentage < 1:
        return "<1"
    if 99 < percentage < 99.999:
        return ">99"
    return f"{percentage:.0f}"


def _name_rows_and_columns(ax: "Axes", labels: list[str]) -> float:
    """Gives the length of the longest label, in inches."""
    if len(labels) <= 12:
        size = 11.0
    elif len(labels) <= 40:
        size = 8.5
    else:
        size = 7
    rotation = 45 if len(labels) <= 25 else 90
    places = range(len(labels))
    ax.set_xticks(places, labels, rotation=rotation, ha="right", va="center", rotation_mode="anchor", size=size)
    ax.set_yticks(places, labels, size=size)
    ax.tick_params(which="both", length=0)
    return widest_row_label(ax)
