"""What a table holds, and what all of its formats need to know of that."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from triggerstudy.base.frozen import frozen
from triggerstudy.display.numbers import Marked, Quantity
from triggerstudy.stats.digits import UNKNOWN

Cell = str | int | float | Quantity | Marked | None

_TWO_ERRORS = "The first error is statistical, and the second systematic."
_MARKS = "*†‡§"
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def is_known(cell: Cell) -> bool:
    """Whether the cell has anything to show."""
    if isinstance(cell, Quantity):
        return cell.known
    if isinstance(cell, Marked):
        return is_known(cell.value)
    if isinstance(cell, float):
        return not math.isnan(cell)
    return cell is not None and cell != ""


def cell_text(cell: Cell) -> str:
    """The cell on one line, with nothing that a terminal would take as a command."""
    if isinstance(cell, str):
        return _CONTROL_CHARACTER.sub(" ", cell)
    if isinstance(cell, Quantity | Marked):
        return cell.text()
    if cell is None or math.isnan(cell):
        return UNKNOWN
    if isinstance(cell, int):
        return f"{cell:,}"
    is_whole = float(cell).is_integer()  # a count, or an edge such as a time, of which every digit matters
    return f"{cell:.15g}" if is_whole else f"{cell:.7g}"


def doubt_of(cell: Cell) -> str | None:
    """Why the cell's number is doubtful, if it is."""
    if isinstance(cell, Quantity) and cell.known:
        return cell.estimate.note
    if isinstance(cell, Marked) and is_known(cell):
        return cell.note
    return None


def has_systematic(cell: Cell) -> bool:
    return isinstance(cell, Quantity) and cell.estimate.systematic is not None


def holds_text(cells: Sequence[Cell]) -> bool:
    """Whether a column is one of text, which is aligned to the left."""
    return any(isinstance(cell, str) for cell in cells)


@frozen
class Priorities:
    """What to print of a table when there is no room for all. By default, its first rows and its first columns.

    Attributes:
        largest: The rows with the largest numbers are kept, in the first of these columns that the table has.
        keeps_last_row: Whether that is a total, or the end of a cutflow.
        is_series: Whether the rows are bins or points, so that those kept are spread over them all.
        minor: The columns that go first, in this order. Those in a tuple mislead alone, and go together.
    """

    largest: Sequence[str] = ()
    keeps_last_row: bool = False
    is_series: bool = False
    minor: Sequence[str | tuple[str, ...]] = ()


@dataclass(frozen=True, repr=False)
class TableContent:
    """The fields of a `Table`, and the marks that tie its doubtful cells to their footnotes."""

    name: str
    title: str
    columns: dict[str, list[Cell]]
    notes: Sequence[str] = ()
    explains_errors: bool = True  # whether a footnote says which error is the systematic one
    priorities: Priorities = field(default_factory=Priorities)
    users_names: Collection[str] = ()  # headings that a DataFrame keeps as they are spelled, such as parameters

    def __len__(self) -> int:
        return max(map(len, self.columns.values()), default=0)

    def every_cell(self) -> Iterator[Cell]:
        """Column by column."""
        return chain.from_iterable(self.columns.values())

    @property
    def has_systematics(self) -> bool:
        return any(map(has_systematic, self.every_cell()))

    @cached_property
    def _mark_of_doubt(self) -> dict[str, str]:
        marks: dict[str, str] = {}
        for doubt in map(doubt_of, self.every_cell()):
            if doubt and doubt not in marks:
                # After § come **, †† and so on.
                rounds, position = divmod(len(marks), len(_MARKS))
                marks[doubt] = _MARKS[position] * (rounds + 1)
        return marks

    def mark(self, cell: Cell) -> str:
        """The sign of the cell's footnote, or "" if it has none."""
        doubt = doubt_of(cell)
        return self._mark_of_doubt[doubt] if doubt else ""

    def footnotes(self, most_rows: int | None = None) -> list[str]:
        """The lines under the table: how many rows lie beyond `most_rows`, what each mark means, and the notes."""
        lines = []
        if most_rows is not None and len(self) > most_rows:
            lines.append(f"... and {len(self) - most_rows:,} more rows.")
        for doubt, mark in self._mark_of_doubt.items():
            lines.append(f"{mark} {doubt[0].upper()}{doubt[1:]}.")
        if self.explains_errors and self.has_systematics:
            lines.append(_TWO_ERRORS)
        return [*lines, *self.notes]
