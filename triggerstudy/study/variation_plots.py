"""Bars of how far each variation shifts one figure."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from triggerstudy.display.canvas import HEIGHT, WIDTH, Canvas, NothingToDraw
from triggerstudy.display.drawing import Kinds
from triggerstudy.display.marks import BLUE, CUT_LINE, ORANGE, error_bars, intervals_of
from triggerstudy.display.numbers import Quantity
from triggerstudy.display.shown import Shown, plots_of
from triggerstudy.display.style import plain
from triggerstudy.measurements.shared.cells import LABELS, YIELDS
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.study.selections import COMPARED_FIGURES
from triggerstudy.study.slices import Variation, Variations
from triggerstudy.study.variation_tables import directions_of, shifts_of

_COLOURS = {"up": BLUE, "down": ORANGE}
_OFFSETS = {"up": -0.19, "down": 0.19}  # from the middle of a row
_BAR_HEIGHT = 0.36
_MOST_ROWS = 30
_INCHES_PER_ROW = 0.36

Row = dict[str, Quantity]  # the shift in each direction


@plots_of.register
def variations_plots(variations: Variations) -> Kinds:
    return _kinds(variations, variations) if variations else {}


@plots_of.register
def variation_plots(variation: Variation) -> Kinds:
    return _kinds(variation, {"": variation})


def _kinds(owner: Shown, variations: Mapping[str, Variation]) -> Kinds:
    """A plot for each figure. A study with neither cuts nor menus has those of its first varied results instead."""
    context = context_of(owner)
    if not context.selections:
        first = next(iter(variations.values()))
        return plots_of(next(iter(directions_of(first).values())))
    labels = {figure: LABELS[figure] for figure in (*COMPARED_FIGURES, *YIELDS, "asimov")}
    data = context.with_role("data")
    if data:
        labels["data_efficiency"] = f"Efficiency in {data[0]}"
    return {figure: partial(_draw_shifts, variations, label) for figure, label in labels.items()}


def _draw_shifts(variations: Mapping[str, Variation], figure_label: str, canvas: Canvas) -> None:
    """A row for each variation and selection, with the largest shift at the top."""
    ax = canvas.ax
    rows = _rows(variations, figure_label)
    if not rows:
        raise NothingToDraw(f"this study gives no shifts of the figure {figure_label!r}.")
    names = sorted(rows, key=lambda name: _size(rows[name]), reverse=True)[:_MOST_ROWS]
    unit = next(iter(rows[names[0]].values())).unit
    for direction, colour in _COLOURS.items():
        places = [place for place, name in enumerate(names) if direction in rows[name]]
        if places:
            shifts = intervals_of([rows[names[place]][direction].estimate for place in places])
            shifts = shifts.scaled(100 if unit == "%" else 1)
            y = np.array(places) + _OFFSETS[direction]
            ax.barh(y, shifts.value, _BAR_HEIGHT, xerr=error_bars(shifts), color=colour, label=direction.capitalize())
    ax.axvline(0, **CUT_LINE)

    label = plain(f"Δ {figure_label}") + {"%": " [percentage points]", "Hz": " [Hz]", "": ""}[unit]
    if len(names) < len(rows):
        label += f"\n(the largest {len(names)} of {len(rows)})"
    reach = 1.05 * max(map(abs, ax.get_xlim()))
    ax.set(xlabel=label, xlim=(-reach, reach), ylim=(len(names) - 0.4, -1.2))  # the top is left for the legend
    ax.set_yticks(range(len(names)), [plain(name, 30) for name in names])
    ax.tick_params(axis="y", which="both", length=0)
    ax.legend(loc="upper left", ncols=2)
    canvas.resize(WIDTH + 0.6, max(HEIGHT - 1.5, 1.6 + _INCHES_PER_ROW * len(names)))


def _rows(variations: Mapping[str, Variation], figure_label: str) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for name, variation in variations.items():
        for shifts in shifts_of(variation):
            shift = shifts.figures.get(figure_label)
            if shift is not None and shift.known:
                label = ": ".join(part for part in (name, shifts.selection) if part)
                rows.setdefault(label, {})[shifts.direction] = shift
    return rows


def _size(row: Row) -> float:
    return max(abs(shift.estimate.value) for shift in row.values())
