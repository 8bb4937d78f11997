"""Bars of how far each variation shifts one figure."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.display.canvas import Canvas, NothingToDraw
from triggerstudy.display.drawing import Kinds
from triggerstudy.display.labels import wrapped
from triggerstudy.display.marks import CUT_LINE, GREY, error_bars, intervals_of
from triggerstudy.display.named_axes import name_rows
from triggerstudy.display.shown import Shown, plots_of
from triggerstudy.measurements.shared.cells import YIELDS, unit_of, yield_figures
from triggerstudy.measurements.shared.context import Context, context_of
from triggerstudy.measurements.shared.figure_axes import figure_text
from triggerstudy.stats.estimate import Estimate
from triggerstudy.study.selections import COMPARED_FIGURES, selections_of
from triggerstudy.study.signal_points import unpooled
from triggerstudy.study.slices import Variation, Variations
from triggerstudy.study.variation_tables import directions_of, shift_between

_OF_YIELDS = (*YIELDS, "asimov")
_OFFSETS = {"up": -0.19, "down": 0.19}  # from the middle of a row
_BAR_HEIGHT = 0.36
_MOST_ROWS = 30
_INCHES_PER_ROW = 0.42
_UNIT_TEXTS = {"%": " [percentage points]", "Hz": " [Hz]", "": ""}


class _Row(NamedTuple):
    """The names of what one row shows. Each is empty if there is no choice."""

    variation: str
    selection: str
    sample: str


_Shifts = dict[str, Estimate]  # in each direction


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
        first_variation = next(iter(variations.values()))
        first_results = next(iter(directions_of(first_variation).values()))
        return plots_of(first_results)
    figures = [*COMPARED_FIGURES, *_OF_YIELDS]
    if context.with_role("data"):
        figures.append("data_efficiency")
    return {figure: partial(_draw_shifts, variations, context, figure) for figure in figures}


def _draw_shifts(variations: Mapping[str, Variation], context: Context, figure: str, canvas: Canvas) -> None:
    """A row for each variation and selection, with the largest shift at the top."""
    ax = canvas.ax
    all_shifts = _shifts(variations, context, figure)
    is_meaningful = figure not in _OF_YIELDS or yield_figures(next(iter(context.selections.values())))
    if not all_shifts or not is_meaningful:
        raise NothingToDraw(f"this study gives no shifts of the figure {figure!r}.")
    rows = sorted(all_shifts, key=lambda row: _size(all_shifts[row]), reverse=True)[:_MOST_ROWS]
    unit = unit_of(figure)
    colours = {name: canvas.look(name, number).colour for number, name in enumerate(variations)}
    has_both = any(len(all_shifts[row]) > 1 for row in rows)
    for direction, offset in _OFFSETS.items():
        places = [place for place, row in enumerate(rows) if direction in all_shifts[row]]
        if places:
            shifts = intervals_of([all_shifts[rows[place]][direction] for place in places])
            shifts = shifts.scaled(100 if unit == "%" else 1)
            style = _bar_style(direction, [colours[rows[place].variation] for place in places])
            y = np.array(places) + (offset if has_both else 0)
            ax.barh(y, shifts.value, _BAR_HEIGHT, xerr=error_bars(shifts), **style)
            ax.fill([], [], label=direction.capitalize(), **_bar_style(direction, GREY))  # for the legend
    ax.axvline(0, **CUT_LINE)

    is_pooled = not any(row.sample for row in rows)
    text = canvas.axis_label(figure, figure_text(canvas, figure).removesuffix(" [Hz]"), is_pooled)
    label = f"Δ {text}{_UNIT_TEXTS[unit]}"
    if len(rows) < len(all_shifts):
        label += f"\n(the largest {len(rows)} of {len(all_shifts)})"
    reach = 1.05 * max(abs(end) for end in ax.get_xlim())
    ax.set(xlabel=wrapped(label, 52), xlim=(-reach, reach))  # the figure's own range is not that of its shifts
    name_rows(canvas, [_row_label(canvas, row) for row in rows], _INCHES_PER_ROW)
    canvas.legend("lower right")


def _bar_style(direction: str, colour: Any) -> dict[str, Any]:
    if direction == "up":
        return {"facecolor": colour, "edgecolor": colour}
    return {"facecolor": "white", "edgecolor": colour, "hatch": "////"}


def _row_label(canvas: Canvas, row: _Row) -> str:
    measured_in = ", ".join(canvas.label(name, 30) for name in (row.selection, row.sample) if name)
    return ": ".join(label for label in (canvas.label(row.variation, 30), measured_in) if label)


def _shifts(variations: Mapping[str, Variation], context: Context, figure: str) -> dict[_Row, _Shifts]:
    shifts: dict[_Row, _Shifts] = {}
    for name, variation in variations.items():
        for direction, measured in directions_of(variation).items():
            for selection, varied in selections_of(measured).items():
                nominal = unpooled(context.selections[selection], figure)
                for sample, estimate in unpooled(varied, figure).items():
                    shift = shift_between(nominal[sample], estimate)
                    if shift.known:
                        row = _Row(name, selection if len(context.selections) > 1 else "", sample)
                        shifts.setdefault(row, {})[direction] = shift
    return shifts


def _size(shifts: _Shifts) -> float:
    return max(abs(shift.value) for shift in shifts.values())
