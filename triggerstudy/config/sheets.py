"""Tables in CSV files and Excel workbooks, as people and their programs save them."""

import csv
import io
import math
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from triggerstudy.base import limits
from triggerstudy.base.errors import Place, StudyError, Text, error_at, is_lack_of_memory, suggest
from triggerstudy.base.frozen import frozen
from triggerstudy.config import document
from triggerstudy.config.loading import resolve

_SEPARATORS = ("\t", ";", ",", "|")
_WORKBOOK = re.compile(r"(?P<file>.*\.xls[xm])(?::(?P<sheet>.+))?", re.IGNORECASE)
_COMMENT = re.compile(r"#(?!N/A$|[A-Z/0]+[!?]$)|\+-[-+]*$|```")  # Excel's errors, such as #N/A, are no comments
_SUMMARY = "#Summary:"  # brilcalc ends its table with another, under this line

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_FRACTION = re.compile(r"[-+]?[\d.,]*\d(?P<mark>[.,])\d+([eE][-+]?\d+)?")


class Row(NamedTuple):
    """A row that is not empty."""

    number: int  # its line in a CSV file, or its row in a sheet
    cells: tuple[str, ...]  # without the spaces around them, and without the empty ones at the end

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


# Is given all rows, and picks the one that names the columns. None says that this is not the table.
HeaderFinder = Callable[[Sequence[Row]], Row | None]


@frozen
class Sheet:
    """A header and the rows below it, less comments."""

    path: Path
    header: Row
    rows: list[Row]
    separator: str | None  # None in a workbook

    def error(self, row: Row, message: str) -> StudyError:
        """An error at a row of the file."""
        return StudyError(message, Place(file=str(self.path), line=row.number))

    def number(self, row: Row, column: int, cell: str | None = None) -> float:
        """A cell's finite number, or an error at its row. `cell` may be a part of it to read instead."""
        written = row.cell(column) if cell is None else cell
        text = self._with_decimal_point(written.replace("−", "-"))
        if text is None:
            message = f"{written} under {self.header.cell(column)} may have a mark between its thousands."
            raise self.error(row, f"{message} Save the table without such marks, and with decimal points.")
        if not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
            found = written or "an empty cell"
            raise self.error(row, f"expected a number such as 1234.5 under {self.header.cell(column)}, found {found}.")
        return float(text)

    def _with_decimal_point(self, text: str) -> str | None:
        """None where 1,234 or 1.234 might be a thousand and more."""
        if "," in text and self._decimal_marks == {","} and "." not in text:
            return text.replace(",", ".")
        # Spreadsheets separate with semicolons in the countries that write a decimal comma.
        is_doubtful = "," in text or (self.separator == ";" and self._decimal_marks != {"."})
        return None if is_doubtful and _MAY_BE_THOUSANDS.fullmatch(text) else text

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """The marks that some cell uses in a way that can only be decimal."""
        marks = set()
        for row in self.rows:
            for cell in row.cells:
                fraction = _FRACTION.fullmatch(cell)
                if fraction and cell.count(fraction["mark"]) == 1 and not _MAY_BE_THOUSANDS.fullmatch(cell):
                    marks.add(fraction["mark"])
        return marks


def file_of(name: Text) -> Path:
    """The file of `table.csv`, `book.xlsx` or `book.xlsx:Sheet`."""
    workbook = _WORKBOOK.fullmatch(name)
    return resolve(Text(workbook["file"], name.place) if workbook else name)


def read_sheet(name: Text, find_header: HeaderFinder, wanted: str) -> Sheet:
    """The table in a CSV file, in the one sheet of a workbook that has it, or in `book.xlsx:Sheet`.

    Titles may stand above the header, which may start with #. `wanted` ends the error "... has no header with".
    """
    path = file_of(name)
    workbook = _WORKBOOK.fullmatch(name)
    if workbook:
        sheet = _from_workbook(name, path, workbook["sheet"], find_header)
    else:
        sheet = _from_text(name, path, find_header)
    if sheet is None:
        raise error_at(name, f"{path} has no header with {wanted}.")
    if not sheet.rows:
        raise sheet.error(sheet.header, "the table has no rows below its header.")
    for row in sheet.rows:
        # In a workbook, such a cell is a remark. In text, it shows that the cells before it have slipped.
        if sheet.separator is not None and len(row.cells) > len(sheet.header.cells):
            raise sheet.error(row, f"this row has {len(row.cells)} cells, and the header {len(sheet.header.cells)}.")
    return sheet


def _from_text(name: Text, path: Path, find_header: HeaderFinder) -> Sheet | None:
    """The separator is the one that splits a header into several columns."""
    text = document.read_text(path, limits.TABLE_BYTES, name.place)
    for separator in _SEPARATORS:
        if separator in text:
            sheet = _sheet(path, list(_text_rows(text, separator, path)), find_header, separator)
            if sheet is not None and len(sheet.header.cells) > 1:
                return sheet
    return None


def _text_rows(text: str, separator: str, path: Path) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            yield _row(reader.line_num, cells)
    except csv.Error as error:
        raise StudyError(f"this is not CSV: {error}.", Place(file=str(path), line=reader.line_num)) from None


def _from_workbook(name: Text, path: Path, title: str | None, find_header: HeaderFinder) -> Sheet | None:
    rows_by_title = _workbook_rows(name, path)
    if title is not None and title not in rows_by_title:
        raise error_at(name, f"{path} has no sheet {title}.{suggest(title, rows_by_title)}")
    found = {}
    for each_title, rows in rows_by_title.items():
        sheet = _sheet(path, rows, find_header, separator=None)
        if sheet is not None and title in (None, each_title):
            found[each_title] = sheet
    if len(found) > 1:
        first = next(iter(found))
        raise error_at(name, f"the sheets {', '.join(found)} all hold such a table. Name one, as {name}:{first}.")
    return next(iter(found.values()), None)


def _workbook_rows(name: Text, path: Path) -> dict[str, list[Row]]:
    """Each sheet's rows, by its title. A formula gives the value that was saved with it."""
    import openpyxl

    rows_by_title: dict[str, list[Row]] = {}
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # of styles, which do not matter
            for worksheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                worksheet.reset_dimensions()  # some programs write them wrongly
                rows = rows_by_title.setdefault(worksheet.title, [])
                for number, values in enumerate(worksheet.iter_rows(values_only=True), start=1):
                    rows.append(_row(number, ["" if value is None else str(value) for value in values]))
    except Exception as error:  # a damaged workbook raises errors of zip, of XML and of Python itself
        if is_lack_of_memory(error):
            raise
        reason = error.strerror if isinstance(error, OSError) and error.strerror else "it is not an Excel workbook"
        raise error_at(name, f"cannot read {path}: {reason}.") from None
    return rows_by_title


def _row(number: int, cells: list[str]) -> Row:
    stripped = [cell.strip() for cell in cells]
    while stripped and not stripped[-1]:
        stripped.pop()
    return Row(number, tuple(stripped))


def _sheet(path: Path, all_rows: list[Row], find_header: HeaderFinder, separator: str | None) -> Sheet | None:
    rows = [row for row in all_rows if row.cells]
    uncommented = [_without_comment_mark(row) for row in rows]
    header = find_header(uncommented)
    if header is None:
        return None
    below = []
    is_in_table = False
    for row, plain in zip(rows, uncommented):
        if plain.cells == header.cells:  # files that were joined with `cat` repeat it
            is_in_table = True
        elif row.cells[0] == _SUMMARY:
            is_in_table = False
        elif is_in_table and not _COMMENT.match(row.cells[0]):
            below.append(row)
    return Sheet(path, header, below, separator)


def _without_comment_mark(row: Row) -> Row:
    if not row.cells[0].startswith("#"):
        return row
    return Row(row.number, (row.cells[0].lstrip("# "), *row.cells[1:]))
