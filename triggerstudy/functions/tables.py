"""Tables that give a value for each combination of keys, such as the pile-up of each run and lumi block."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import StudyError, Text, error_at, suggest
from triggerstudy.base.frozen import frozen
from triggerstudy.config.sheets import Row, Sheet, read_sheet
from triggerstudy.expressions.calls import FunctionError
from triggerstudy.functions.function import Input, check_against, row_as_text

_ROWS_SEARCHED_FOR_HEADER = 200
_INTEGER = re.compile(r"-?[0-9]{1,20}")  # kept exact, since a float cannot hold every event number
_TWO_NUMBERS = re.compile(r"[0-9]+:[0-9]+")
_PARTS = ":"  # brilcalc writes `run:fill` as 315257:6615, and its `ls` as 12:12


class _Key(NamedTuple):
    """One key column, such as `ls` of the keys `run` and `ls`.

    Keys are looked up one after another. Each step numbers the combinations that occur so far: first the runs, then
    the pairs of run and `ls`. The numbers thus stay below the count of rows, however many keys there are.
    """

    input: Input
    values: Array  # each once, sorted
    combinations: Array  # sorted: the number so far × len(values) + the position in `values`
    why_text: str  # the first cell that is not a number, if it holds text


@frozen(eq=False)
class Table:
    """A key that it lacks is an error."""

    file_name: str
    keys: tuple[_Key, ...]
    values: Array  # by the number that the last key gives
    can_refuse = True

    def check_inputs(self, texts: Sequence[str | None]) -> None:
        if len(texts) == len(self.keys):
            for key, text in zip(self.keys, texts):
                if key.input.is_text and text is None:
                    raise FunctionError(f"is given a number as its {key.input.name}, but {key.why_text}")
                if key.input.is_text and text is not None and text not in key.values:
                    raise FunctionError(f'has no {key.input.name} "{text}".{suggest(text, key.values.tolist())}')
        check_against([key.input for key in self.keys], texts)

    def __call__(self, *inputs: Any) -> Array:
        number = np.zeros(1, np.int64)
        is_found = np.ones(1, bool)
        for key, given in zip(self.keys, inputs):
            position, has_value = _find(key.values, np.atleast_1d(given))
            number, has_combination = _find(key.combinations, number * len(key.values) + position)
            is_found = is_found & has_value & has_combination
        if not is_found.all():
            lacking = row_as_text([key.input for key in self.keys], inputs, int(is_found.argmin()))
            raise FunctionError(f"has no value at {lacking}: {self.file_name} lacks that row.")
        return self.values[number]


def _find(known: Array, wanted: Array) -> tuple[Array, Array]:
    """Where each wanted value lies among the sorted known ones, and whether it is there."""
    if known.dtype.kind == "f" and wanted.dtype == np.float32:
        known = known.astype(np.float32)  # so that a stored 0.1 finds the table's 0.1
    # numpy would search for uint64 among int64 as floats, which cannot tell large event numbers apart.
    are_integers = known.dtype.kind in "iu" and wanted.dtype.kind in "iu"
    searched = wanted.astype(known.dtype, copy=False) if are_integers else wanted
    position = np.minimum(np.searchsorted(known, searched), len(known) - 1)
    return position, known[position] == wanted


def read_table(file: Text, key_names: Sequence[Text], value_name: Text) -> Table:
    """Rows may be repeated, but not with another value."""
    names = [*key_names, value_name]

    def find_header(rows: Sequence[Row]) -> Row | None:
        def names_held(row: Row) -> int:
            return sum(bool(_columns_named(name, row)) for name in names)

        best = max(rows[:_ROWS_SEARCHED_FOR_HEADER], key=names_held, default=None)
        return best if best is not None and names_held(best) else None

    sheet = read_sheet(file, find_header, f"the columns {', '.join(names)}")
    keys = []
    number = np.zeros(len(sheet.rows), np.int64)
    for name in key_names:
        cells, why_text = _key_cells(sheet, _column(sheet, name))
        values, position = np.unique(cells, return_inverse=True)
        combinations, number = np.unique(number * len(values) + position, return_inverse=True)
        keys.append(_Key(Input(str(name), is_text=bool(why_text)), values, combinations, why_text))

    column = _column(sheet, value_name)
    values = np.array([sheet.number(row, column.number, column.cell(row)) for row in sheet.rows])
    _, first_rows = np.unique(number, return_index=True)
    differs = values != values[first_rows][number]
    if differs.any():
        later = int(differs.argmax())
        earlier = sheet.rows[first_rows[number[later]]]
        message = f"row {earlier.number} has the same {' and '.join(key_names)}, with another {value_name}."
        raise sheet.error(sheet.rows[later], f"{message} Remove one, or add a key that tells them apart.")
    return Table(sheet.path.name, tuple(keys), values[first_rows])


class _Column(NamedTuple):
    number: int
    part: int | None = None  # under a heading such as run:fill

    def cell(self, row: Row) -> str:
        cell = row.cell(self.number)
        if self.part is None:
            return cell
        parts = cell.split(_PARTS)
        return parts[self.part] if self.part < len(parts) else ""


def _columns_named(name: str, header: Row) -> list[_Column]:
    """Those with just this heading, or else with it in another case, or else with it as a part."""
    exact = []
    in_any_case = []
    as_part = []
    for number, heading in enumerate(header.cells):
        parts = heading.lower().split(_PARTS)
        if heading == name:
            exact.append(_Column(number))
        elif heading.lower() == name.lower():
            in_any_case.append(_Column(number))
        elif name.lower() in parts:
            as_part.append(_Column(number, parts.index(name.lower())))
    return exact or in_any_case or as_part


def _column(sheet: Sheet, name: Text) -> _Column:
    columns = _columns_named(name, sheet.header)
    if not columns:
        raise error_at(name, f"{sheet.path} has no column {name}.{suggest(name, filter(None, sheet.header.cells))}")
    if len(columns) > 1:
        raise sheet.error(sheet.header, f"{len(columns)} columns are named {name}; rename all but one.")
    return columns[0]


def _key_cells(sheet: Sheet, column: _Column) -> tuple[Array, str]:
    """A column's numbers. If it holds anything else, then its texts, and the error at the first of those."""
    cells = [column.cell(row) for row in sheet.rows]
    if all(map(_TWO_NUMBERS.fullmatch, cells)):
        cells = [cell.partition(_PARTS)[0] for cell in cells]
    if all(map(_INTEGER.fullmatch, cells)):
        integers = list(map(int, cells))
        for dtype in (np.int64, np.uint64):
            if np.iinfo(dtype).min <= min(integers, default=0) and max(integers, default=0) <= np.iinfo(dtype).max:
                return np.array(integers, dtype), ""
    try:
        return np.array([sheet.number(row, column.number, cell) for row, cell in zip(sheet.rows, cells)]), ""
    except StudyError as error:
        return np.array(cells), f"that column holds text. {error}"
