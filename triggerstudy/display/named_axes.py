"""Axes whose ticks are names, such as those of paths, categories or runs."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.canvas import HEIGHT, WIDTH, Canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LARGE_ROWS = 25
_MOST_NAMED_COLUMNS = 60
_MOST_NAMED_VALUES = 16
_INCHES_PER_COLUMN = 0.28
_INCHES_BESIDE_COLUMNS = 1.8
_LEVEL_CHARACTERS = 40  # of tick labels, side by side
_LINE_SPACING = 1.35
_INCHES_AROUND_ROWS = 1.5  # for the heading and the x axis


def name_rows(canvas: Canvas, labels: Sequence[str], inches_per_row: float = 0.3) -> None:
    """Names the rows at y = 0, 1, 2..., from the top down, and gives the figure room for them."""
    ax = canvas.ax
    is_crowded = len(labels) > _MOST_LARGE_ROWS
    size = 8.5 if is_crowded else 11
    ax.set_yticks(range(len(labels)), labels, size=size)
    ax.tick_params(axis="y", which="both", length=0)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    if is_crowded:
        inches_per_row *= 0.55
    lines = 1 + max(label.count("\n") for label in labels)
    inches_per_row = max(inches_per_row, lines * _LINE_SPACING * size / 72)
    height = max(HEIGHT - 1, _INCHES_AROUND_ROWS + inches_per_row * len(labels))
    canvas.resize(WIDTH + widest_row_label(ax), height)


def widest_row_label(ax: "Axes") -> float:
    """In inches."""
    return max(label.get_window_extent().width for label in ax.get_yticklabels()) / ax.figure.dpi


def name_columns(canvas: Canvas, labels: Sequence[str], axis_label: str | None = None) -> None:
    """Names the places x = 0, 1, 2... With an `axis_label` they are values. Of many, only some are named."""
    ax = canvas.ax
    if axis_label is not None:  # the variable's range and scale are not those of these places
        ax.set_xlabel(axis_label)
    # Values, such as runs, rise from left to right, and a name that is left out cannot be guessed.
    most = _MOST_NAMED_COLUMNS if axis_label is None else _MOST_NAMED_VALUES
    places = range(0, len(labels), math.ceil(len(labels) / most))
    canvas.resize(width=max(WIDTH, _INCHES_BESIDE_COLUMNS + _INCHES_PER_COLUMN * len(places)))
    shown = [labels[place] for place in places]
    if len(shown) * max(len(label) for label in shown) > _LEVEL_CHARACTERS:
        shown = [label.replace("\n", " ") for label in shown]
        ax.set_xticks(places, shown, rotation=45, ha="right", rotation_mode="anchor", size=10)
    else:
        ax.set_xticks(places, shown)
    ax.tick_params(axis="x", which="minor", length=0)
    margin = max(0.5, 0.02 * len(labels))
    ax.set_xlim(-margin, len(labels) - 1 + margin)


def shifts_within(series: int, spread: float = 0.5) -> Array:
    """How far from the middle of a row or column each series stands, so that none hides another."""
    return spread * ((np.arange(series) + 0.5) / series - 0.5)
