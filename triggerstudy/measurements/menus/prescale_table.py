"""A table of prescales, with a row for each seed or path and a column for each running condition."""

import re
import statistics
from collections.abc import Sequence
from itertools import pairwise

from triggerstudy.base import limits
from triggerstudy.base.errors import Text, error_at, suggest
from triggerstudy.base.frozen import frozen
from triggerstudy.config.sheets import Row, Sheet, read_sheet
from triggerstudy.measurements.menus.stored_bits import without_version

_OWNER = r"(l1t?|hlt|u?gt|algo|algorithm|seed|path|trigger|chain|item|line)"
_NAME_HEADING = re.compile(rf"({_OWNER}|name|bitname)+s?")
_INDEX_HEADING = re.compile(rf"{_OWNER}*(n|nr|no|num|number|id|idx|index|bit|row)*")
_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
_FEWEST_COUNTED = 4  # fewer rising numbers may well be prescales


@frozen
class PrescaleTable:
    file: Text
    columns: tuple[str, ...]  # all of the file's, or the chosen one alone
    rows: dict[str, tuple[float, ...]]  # by names without their versions
    is_chosen: bool  # whether the study named the column


def read_prescale_table(file: Text, column: Text | None) -> PrescaleTable:
    sheet = read_sheet(file, _header_of, "a column of names and columns of prescales")
    name_column = _name_column(sheet.header, sheet.rows)
    # Tables have rows for unused bits, and headings between groups of rows.
    named_rows = [row for row in sheet.rows if row.cell(name_column)]
    columns = _prescale_columns(sheet, named_rows, name_column)
    filled_rows = [row for row in named_rows if any(row.cell(number) for number in columns.values())]
    if column is not None:
        heading = _chosen(column, list(columns), sheet)
        columns = {heading: columns[heading]}
    if len(columns) > limits.PRESCALE_COLUMNS:
        raise error_at(file, f"the table has more columns than the limit of {limits.PRESCALE_COLUMNS}; name a column.")

    rows: dict[str, tuple[float, ...]] = {}
    for row in filled_rows:
        name = without_version(row.cell(name_column))
        prescales = tuple(_prescale(sheet, row, number) for number in columns.values())
        if rows.setdefault(name, prescales) != prescales:
            raise sheet.error(row, f"{name} has an earlier row with other prescales.")
    return PrescaleTable(file, tuple(columns), rows, is_chosen=column is not None)


def _header_of(rows: Sequence[Row]) -> Row | None:
    """The first row as wide as the table, or better one that has a usual heading over the names."""
    table_rows = [row for row in rows if _has_name_and_number(row)]
    if not table_rows:
        return None
    width = statistics.median_low(len(row.cells) for row in table_rows)
    wide_rows = [row for row in rows if len(row.cells) >= width and row.number < table_rows[-1].number]
    for row in wide_rows:
        if any(_NAME_HEADING.fullmatch(_letters(cell)) for cell in row.cells):
            return row
    return wide_rows[0] if wide_rows else None


def _has_name_and_number(row: Row) -> bool:
    kinds = {_is_number(cell) for cell in row.cells if cell}
    return kinds == {True, False}


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def _letters(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def _name_column(header: Row, rows: list[Row]) -> int:
    """Of the columns of text, one with a usual heading, or else the one with the most different cells."""

    def preference(column: int) -> tuple[bool, int]:
        names = {row.cell(column) for row in rows if row.cell(column) and not _is_number(row.cell(column))}
        heading = _letters(header.cell(column))
        return bool(names and _NAME_HEADING.fullmatch(heading)), len(names)

    return max(range(len(header.cells)), key=preference)


def _prescale_columns(sheet: Sheet, rows: list[Row], name_column: int) -> dict[str, int]:
    """The positions, by heading, of the columns that hold numbers other than the rows' own."""
    columns: dict[str, int] = {}
    for column, heading in enumerate(sheet.header.cells):
        cells = [row.cell(column) for row in rows if row.cell(column)]
        if column == name_column or not any(map(_is_number, cells)):
            continue  # remarks
        counts_rows = column < name_column and (not heading or _counts_up(cells))
        if counts_rows or (heading and _INDEX_HEADING.fullmatch(_letters(heading))):
            continue
        if not heading:
            raise sheet.error(sheet.header, f"column {column + 1} holds numbers, and has no heading.")
        if heading in columns:
            raise sheet.error(sheet.header, f"two columns are headed {heading}.")
        columns[heading] = column
    if not columns:
        raise sheet.error(sheet.header, "the table has no column of prescales.")
    return columns


def _counts_up(cells: list[str]) -> bool:
    """As bit numbers do: always rising, and mostly by one."""
    if len(cells) < _FEWEST_COUNTED or not all(cell.isdecimal() for cell in cells):
        return False
    steps = [int(second) - int(first) for first, second in pairwise(cells)]
    return min(steps) > 0 and statistics.median(steps) == 1


def _as_number(heading: str) -> float | None:
    """The value of a heading such as 2.00E+34 or 2p0E34."""
    text = re.sub(r"(?<=\d)[p,](?=\d)", ".", heading)
    try:
        return float(text)
    except ValueError:
        return None


def _chosen(column: Text, headings: list[str], sheet: Sheet) -> str:
    """A spreadsheet shows a number otherwise than it saves it, so any spelling of the same number will do."""
    if column in headings:
        return str(column)
    number = _as_number(column)
    alike = [heading for heading in headings if number is not None and _as_number(heading) == number]
    if len(alike) != 1:
        raise error_at(column, f"{sheet.path} has no column {column}.{suggest(column, alike or headings)}")
    return alike[0]


def _prescale(sheet: Sheet, row: Row, column: int) -> float:
    value = sheet.number(row, column)
    if value != 0 and value < 1:
        raise sheet.error(row, f"a prescale is 0 (off) or at least 1, not {value:g} under {sheet.header.cell(column)}.")
    return value
