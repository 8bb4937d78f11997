"""A table as columns of plain values, for CSV and pandas. Efficiencies are fractions, and rates are in Hz."""

import csv
import io
import math
from typing import Any

from triggerstudy.display.formats.content import Cell, TableContent, doubt_of, has_systematic
from triggerstudy.display.names import unused_label
from triggerstudy.display.numbers import Marked, NumberInWords, Quantity
from triggerstudy.stats.estimate import Estimate, Systematic

PlainColumns = dict[str, list[Any]]

_FORMULA_STARTS = ("=", "+", "-", "@")


def interval_columns(heading: str, unit: str, values: list[Any], lows: list[Any], highs: list[Any]) -> PlainColumns:
    """The three columns of a figure, such as "Rate [Hz]", "Rate [Hz] low" and "Rate [Hz] high"."""
    heading = _with_unit(heading, unit)
    return {heading: values, f"{heading} low": lows, f"{heading} high": highs}


def systematic_columns(heading: str, unit: str, downs: list[Any], ups: list[Any]) -> PlainColumns:
    """The two columns with the sizes of a figure's systematic error."""
    heading = _with_unit(heading, unit)
    return {f"{heading} syst down": downs, f"{heading} syst up": ups}


def _with_unit(heading: str, unit: str) -> str:
    return f"{heading} [Hz]" if unit == "Hz" else heading


def as_plain_columns(table: TableContent) -> PlainColumns:
    """Every column, with each estimate as its value and the ends of its interval."""
    plain: PlainColumns = {}
    taken = set(table.columns)
    for heading, cells in table.columns.items():
        for name, values in _split(heading, cells).items():
            # A path named "A low" keeps its heading, and the lower end of path "A" gives way.
            label = name if name == heading else unused_label(name, taken)
            taken.add(label)
            plain[label] = values
    return plain


def _split(heading: str, cells: list[Cell]) -> PlainColumns:
    kinds = set(map(type, cells))
    if Quantity in kinds:
        columns = _quantity_columns(heading, cells)
        notes = [_note_among_estimates(cell) for cell in cells]
    elif Marked in kinds:
        columns = {heading: [cell.value if isinstance(cell, Marked) else cell for cell in cells]}
        notes = [doubt_of(cell) for cell in cells]
    else:
        return {heading: list(cells)}
    if any(notes):
        value_heading = next(iter(columns))
        columns[f"{value_heading} note"] = notes
    return columns


def _note_among_estimates(cell: Cell) -> str | None:
    """Text in place of an estimate says why there is none."""
    return cell if isinstance(cell, str) else doubt_of(cell)


def _estimate_in(cell: Cell) -> Estimate:
    if isinstance(cell, Quantity):
        return cell.estimate
    return Estimate(cell.value) if isinstance(cell, Marked) else Estimate()


def _quantity_columns(heading: str, cells: list[Cell]) -> PlainColumns:
    estimates = [_estimate_in(cell) for cell in cells]
    values = [estimate.value for estimate in estimates]
    lows = [estimate.low for estimate in estimates]
    highs = [estimate.high for estimate in estimates]
    units = {cell.unit for cell in cells if isinstance(cell, Quantity)}
    unit = "Hz" if units == {"Hz"} else ""
    columns = interval_columns(heading, unit, values, lows, highs)
    if any(map(has_systematic, cells)):
        sizes = [estimate.systematic or Systematic(math.nan, math.nan) for estimate in estimates]
        columns |= systematic_columns(heading, unit, [size.down for size in sizes], [size.up for size in sizes])
    if "Hz" in units and len(units) > 1:  # rates among fractions: no one unit can head the column
        is_rate = [isinstance(cell, Quantity) and cell.unit == "Hz" for cell in cells]
        columns[f"{heading} unit"] = ["Hz" if rate else "" for rate in is_rate]
    return columns


def as_csv(table: TableContent) -> str:
    """A line of headings, and a line for each row."""
    columns = as_plain_columns(table)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_csv_field, columns))
    for row in zip(*columns.values()):
        writer.writerow(map(_csv_field, row))
    return text.getvalue()


def _csv_field(value: Any) -> Any:
    if isinstance(value, float):
        return "" if math.isnan(value) else value
    if isinstance(value, NumberInWords):
        if value.is_bare:  # its minus sign starts no formula
            return value.in_full
        value = value.in_full
    if isinstance(value, str):
        # A spreadsheet would run it.
        is_formula = value.lstrip().startswith(_FORMULA_STARTS) or value.startswith(("\t", "\r"))
        return f"'{value}" if is_formula else value
    return value
