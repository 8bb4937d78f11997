"""Tables of how far each variation shifts the main figures."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from triggerstudy.display.data_tables import DataTables, gathered
from triggerstudy.display.numbers import Quantity
from triggerstudy.display.shown import data_tables_of, tables_of
from triggerstudy.display.table import Cells, Table, joined, stacked
from triggerstudy.measurements.shared.cells import LABELS
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.measurements.shared.point_tables import by_signal_point
from triggerstudy.stats.estimate import Estimate
from triggerstudy.study.category_tables import labelled_selections
from triggerstudy.study.measured import measured_tables, with_figures
from triggerstudy.study.selections import compared_cells, selections_of
from triggerstudy.study.slices import Measured, Variation, Variations

_ROUNDING = 1e-7  # of a figure
_NOTE = "Each is the varied figure less the nominal one. Its error, where that is known, is statistical."


class Shifts(NamedTuple):
    """What one direction of a variation does to one selection."""

    direction: str
    selection: str  # empty if the study has only one
    figures: dict[str, Quantity]  # by their labels


def directions_of(variation: Variation) -> dict[str, Measured]:
    """Its results under "up" and "down", of which it may lack one."""
    both = {"up": variation.up, "down": variation.down}
    return {direction: measured for direction, measured in both.items() if measured is not None}


def _every_direction(variations: Mapping[str, Variation]) -> dict[str, Measured]:
    """By labels such as "jes up"."""
    found = {}
    for name, variation in variations.items():
        for direction, measured in directions_of(variation).items():
            found[f"{name} {direction}"] = measured
    return found


def shifts_of(variation: Variation) -> list[Shifts]:
    """For each of its directions, and each selection."""
    nominal = context_of(variation).selections
    found = []
    for direction, measured in directions_of(variation).items():
        for name, varied in selections_of(measured).items():
            found.append(Shifts(direction, name if len(nominal) > 1 else "", _shifted_figures(nominal[name], varied)))
    return found


def _shifted_figures(nominal: Performance, varied: Performance) -> dict[str, Quantity]:
    varied_cells = compared_cells(varied)
    figures = {}
    for label, before in compared_cells(nominal).items():
        after = varied_cells.get(label)
        if isinstance(before, Quantity) and isinstance(after, Quantity):
            figures[label] = Quantity(shift_between(before.estimate, after.estimate), before.unit, change=True)
    return figures


def shift_between(nominal: Estimate, varied: Estimate) -> Estimate:
    """A constant factor on the weights shifts some figures exactly, and others not at all, but for rounding."""
    shift = varied.value - nominal.value
    error = math.nan if varied.shift_error is None else varied.shift_error
    if abs(shift) < _ROUNDING * abs(nominal.value):
        shift = 0.0
    if error < _ROUNDING * abs(nominal.value):
        error = 0.0
    return Estimate(shift, shift - error, shift + error)


def _rows(variation: Variation) -> list[Cells]:
    rows = []
    for shifts in shifts_of(variation):
        figures = {f"Δ {label}": shift for label, shift in shifts.figures.items()}
        rows.append(joined({"Direction": shifts.direction, "Selection": shifts.selection}, figures))
    return rows


def shifts_table(variations: Mapping[str, Variation]) -> Table:
    """A line for each direction of each variation, and each selection."""
    rows = []
    for name, variation in variations.items():
        rows += [{"Variation": name, **row} for row in _rows(variation)]
    table = Table.of("variations", "Shifts under each variation", rows, [_NOTE])
    # A variation of the normalisation moves no efficiency, so yields rank them better where there are any.
    ranking = ("asimov", "rate", "background_yield", "efficiency")
    return table.with_priorities(largest=[f"Δ {LABELS[figure]}" for figure in ranking])


def variations_by_point(variations: Variations) -> Table:
    """A line for each signal point, with its nominal efficiency and that under each variation."""
    members = _every_direction(variations)
    nominal = context_of(variations).selections if members else {}
    selections = joined(nominal, labelled_selections(members))
    return by_signal_point("variations_by_signal_point", "Efficiency for each signal point, by variation", selections)


def varied_tables(variations: Mapping[str, Variation]) -> list[Table]:
    """The main tables of each measurement, with the lines of all the variations in each."""
    tables = {label: measured_tables(measured) for label, measured in _every_direction(variations).items()}
    return stacked(tables, "Variation")


@tables_of.register
def variations_tables(variations: Variations) -> list[Table]:
    """The shifts or, in a study with neither cuts nor menus, what else was measured."""
    return with_figures([shifts_table(variations), variations_by_point(variations)]) or varied_tables(variations)


@tables_of.register
def variation_tables(variation: Variation) -> list[Table]:
    """The same for one variation."""
    shifts = Table.of("variation", "Shifts under this variation", _rows(variation), [_NOTE])
    return with_figures([shifts]) or varied_tables({"shifted": variation})


@data_tables_of.register
def _variation_data(variation: Variation) -> DataTables:
    directions = directions_of(variation).items()
    return gathered(({"Direction": direction}, data_tables_of(measured)) for direction, measured in directions)


@data_tables_of.register
def _variations_data(variations: Variations) -> DataTables:
    return gathered(({"Variation": name}, _variation_data(variation)) for name, variation in variations.items())
