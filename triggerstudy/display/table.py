"""A table of results. Its formats are in formats/."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

from triggerstudy.base.columns import Array
from triggerstudy.display.formats import flat, frames, latex, terminal, web
from triggerstudy.display.formats.content import Cell as Cell
from triggerstudy.display.formats.content import Priorities, TableContent, is_known
from triggerstudy.display.names import unused_label

Cells = dict[str, Cell]  # one row, by the headings of its columns


class Table(TableContent):
    """One table of a result, which can be had as text, HTML, CSV, LaTeX or a DataFrame.

    Attributes:
        name: What its files are named after.
        title: The line above it.
        columns: The cells of each column, by its heading.
        notes: The sentences below it.
    """

    @classmethod
    def of(cls, name: str, title: str, rows: Iterable[Mapping[str, Cell]], notes: Sequence[str] = ()) -> "Table":
        """A table of these rows. A row may lack some columns, and a column in which nothing is known is left out."""
        rows = list(rows)
        headings = dict.fromkeys(chain.from_iterable(rows))
        columns = {}
        for heading in headings:
            cells = [row.get(heading) for row in rows]
            if any(map(is_known, cells)):
                columns[heading] = cells
        return cls(name, title, columns, notes)

    def rows(self) -> list[Cells]:
        """The cells of each row, by their headings."""
        return [dict(zip(self.columns, cells)) for cells in zip(*self.columns.values())]

    def with_notes(self, notes: Iterable[str]) -> "Table":
        """The same table, with those of the notes added that it lacks."""
        return replace(self, notes=list(dict.fromkeys([*self.notes, *notes])))

    def with_priorities(
        self,
        largest: Sequence[str] = (),
        keeps_last_row: bool = False,
        is_series: bool = False,
        minor: Sequence[str | tuple[str, ...]] = (),
    ) -> "Table":
        """The same table, which knows what to print when there is no room for all. See `Priorities`."""
        return replace(self, priorities=Priorities(largest, keeps_last_row, is_series, minor))

    def with_users_names(self, headings: Collection[str]) -> "Table":
        """The same table, whose DataFrame keeps these headings as they are spelled."""
        return replace(self, users_names=headings)

    def text(self, most_rows: int = 200) -> str:
        """The first `most_rows` rows as plain text. Columns that do not fit the terminal go on in a further block."""
        return terminal.as_text(self, most_rows, terminal.width())

    def html(self, most_rows: int = 2000) -> str:
        """The first `most_rows` rows as HTML."""
        return web.as_html(self, most_rows)

    def csv(self) -> str:
        """Every row as CSV. An estimate takes three columns (value, low and high), as a fraction or in Hz."""
        return flat.as_csv(self)

    def latex(self) -> str:
        """Every row as a LaTeX tabular, which needs the booktabs package."""
        return latex.as_latex(self)

    def to_pandas(self) -> Any:
        """A pandas DataFrame, whose index is the first column. `attrs["notes"]` has the notes."""
        return frames.as_data_frame(self)

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        return web.notebook_html([self])


def edge_cells(edges: Array, low_heading: str = "From", high_heading: str = "To") -> list[Cells]:
    """The two cells that say where each bin lies."""
    return [{low_heading: low, high_heading: high} for low, high in pairwise(edges.tolist())]


def filled(*tables: Table) -> list[Table]:
    """Those of the tables that have rows."""
    return [table for table in tables if len(table)]


def stacked(tables_by_label: Mapping[str, Iterable[Table]], heading: str) -> list[Table]:
    """The tables of one name as one table, whose first column, `heading`, says where each row came from."""
    by_name: dict[str, dict[str, Table]] = {}
    for label, tables in tables_by_label.items():
        for table in tables:
            by_name.setdefault(table.name, {})[label] = table
    found = []
    for name, parts in by_name.items():
        rows = []
        for label, table in parts.items():
            rows += [joined({heading: label}, row) for row in table.rows()]
        first = next(iter(parts.values()))
        found.append(Table.of(name, first.title, rows, _notes_of(parts)).with_users_names(first.users_names))
    return found


def _notes_of(tables_by_label: Mapping[str, Table]) -> list[str]:
    """A note that only some of the tables have says whose it is."""
    first, *others = tables_by_label.values()
    shared = [note for note in first.notes if all(note in table.notes for table in others)]
    notes = list(shared)
    for label, table in tables_by_label.items():
        notes += [f"{label}: {note}" for note in table.notes if note not in shared]
    return notes


def joined(*parts: Mapping[str, Any]) -> dict[str, Any]:
    """The parts as one dict, for rows or columns that go by users' names.

    Nothing is overwritten: beside a column "From", that of a path named "From" becomes "From (2)".
    """
    whole: dict[str, Any] = {}
    for part in parts:
        for label, value in part.items():
            whole[unused_label(label, whole)] = value
    return whole
