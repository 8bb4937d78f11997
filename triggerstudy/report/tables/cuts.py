"""Tables of rows and cuts."""

from collections.abc import Mapping

from triggerstudy.report.numbers import Quantity
from triggerstudy.report.rows import FURTHER, MAIN, cells, confusion_cells, sample_rows
from triggerstudy.report.table import Table
from triggerstudy.results.cuts import VIEWS, Cut, Cuts
from triggerstudy.results.rows import Row

VIEW_TITLES = {
    "cumulative": "Cutflow: each cut with those before it",
    "alone": "Each cut alone",
    "relative": "Each cut among the events that passed those before it",
    "n_minus_one": "N−1: every cut but this one",
}


def _figures(row: Row, name: str, title: str) -> Table:
    return Table.of(
        name,
        title,
        [
            {"Figure": label, "Value": cell}
            for label, cell in cells(row, MAIN + FURTHER).items()
            if isinstance(cell, Quantity) and cell.known
        ],
    )


def row_tables(row: Row) -> list[Table]:
    return [_figures(row, "figures", "Figures"), Table.of("samples", "By sample", sample_rows(row))]


def cut_tables(cut: Cut) -> list[Table]:
    return [Table.of("cut", cut.definition["cut"], [{"View": view, **cells(getattr(cut, view))} for view in VIEWS])]


def cut_table(cuts: Cuts, view: str, further: bool = False) -> Table:
    rows = {name: getattr(cut, view) for name, cut in cuts.items()}
    if further:
        found = ({"Cut": name, **cells(row, FURTHER), **confusion_cells(row)} for name, row in rows.items())
        return Table.of(f"cuts_{view}_further", f"{VIEW_TITLES[view]} (further figures)", found)
    return Table.of(f"cuts_{view}", VIEW_TITLES[view], ({"Cut": name, **cells(row)} for name, row in rows.items()))


def by_sample(name: str, title: str, label: str, rows: Mapping[str, Row]) -> Table:
    return Table.of(name, title, ({label: key, **each} for key, row in rows.items() for each in sample_rows(row)))


def cutflow_tables(cuts: Cuts) -> list[Table]:
    return [cut_table(cuts, "cumulative"), *([cut_table(cuts, "alone")] if len(cuts) > 1 else [])]
