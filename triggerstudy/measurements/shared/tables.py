"""Tables of one selection's figures."""

from collections.abc import Mapping

from triggerstudy.display.numbers import Quantity
from triggerstudy.display.shown import tables_of
from triggerstudy.display.table import Table
from triggerstudy.measurements.shared.cells import FURTHER, MAIN, cells, sample_rows
from triggerstudy.measurements.shared.performance import Performance


def _figures_table(row: Performance, name: str, title: str) -> Table:
    return Table.of(
        name,
        title,
        [
            {"Figure": label, "Value": cell}
            for label, cell in cells(row, MAIN + FURTHER).items()
            if isinstance(cell, Quantity) and cell.known
        ],
    )


def row_tables(row: Performance) -> list[Table]:
    return [_figures_table(row, "figures", "Figures"), Table.of("samples", "By sample", sample_rows(row))]


def by_sample(name: str, title: str, label: str, rows: Mapping[str, Performance]) -> Table:
    return Table.of(name, title, ({label: key, **each} for key, row in rows.items() for each in sample_rows(row)))


tables_of.register(Performance, row_tables)
