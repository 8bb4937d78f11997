"""The tables that `to_pandas` gives by name. They are long and complete, and each is made only when it is asked for."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from triggerstudy.display.table import Cell, Table, joined

Labels = Mapping[str, Cell]  # what says which part some rows are of, such as {"Cut": "muon"}
TableMaker = Callable[[], Table]
DataTables = dict[str, TableMaker]


def ready_made(tables: Iterable[Table]) -> DataTables:
    """Tables that have been made already, under their own names."""
    return {table.name: partial(_unchanged, table) for table in tables}


def gathered(parts: Iterable[tuple[Labels, DataTables]]) -> DataTables:
    """The parts' tables of one name as one table. Each part has labels, which go before its rows."""
    by_name: dict[str, list[tuple[Labels, TableMaker]]] = {}
    for labels, tables in parts:
        for name, make in tables.items():
            by_name.setdefault(name, []).append((labels, make))
    return {name: partial(_one_table, name, makers) for name, makers in by_name.items()}


def noted(tables: DataTables, notes: Sequence[str]) -> DataTables:
    """The same tables, each with these notes too."""
    return {name: partial(_with_notes, make, notes) for name, make in tables.items()}


def _unchanged(table: Table) -> Table:
    return table


def _with_notes(make: TableMaker, notes: Sequence[str]) -> Table:
    return make().with_notes(notes)


def _one_table(name: str, makers: list[tuple[Labels, TableMaker]]) -> Table:
    # Every row gets every label, so that the labels' columns come first.
    no_labels: dict[str, Cell] = {}
    for labels, _ in makers:
        no_labels |= dict.fromkeys(labels)
    rows = []
    notes: list[str] = []
    users_names: set[str] = set()
    for labels, make in makers:
        table = make()
        rows += [joined({**no_labels, **labels}, row) for row in table.rows()]
        notes += table.notes
        users_names.update(table.users_names)
    return Table.of(name, name, rows).with_notes(notes).with_users_names(users_names)
