"""Tables of rows and cuts."""

from triggerstudy.display.shown import tables_of
from triggerstudy.display.table import Table
from triggerstudy.measurements.cuts.result import VIEWS, Cut, Cuts
from triggerstudy.measurements.shared.cells import FURTHER, cells, confusion_cells

VIEW_TITLES = {
    "cumulative": "Cutflow: each cut with those before it",
    "alone": "Each cut alone",
    "relative": "Each cut among the events that passed those before it",
    "n_minus_one": "N−1: every cut but this one",
}


def cut_tables(cut: Cut) -> list[Table]:
    return [Table.of("cut", cut.definition["cut"], [{"View": view, **cells(getattr(cut, view))} for view in VIEWS])]


def cut_table(cuts: Cuts, view: str, further: bool = False) -> Table:
    rows = {name: getattr(cut, view) for name, cut in cuts.items()}
    if further:
        found = ({"Cut": name, **cells(row, FURTHER), **confusion_cells(row)} for name, row in rows.items())
        return Table.of(f"cuts_{view}_further", f"{VIEW_TITLES[view]} (further figures)", found)
    return Table.of(f"cuts_{view}", VIEW_TITLES[view], ({"Cut": name, **cells(row)} for name, row in rows.items()))


def cutflow_tables(cuts: Cuts) -> list[Table]:
    return [cut_table(cuts, "cumulative"), *([cut_table(cuts, "alone")] if len(cuts) > 1 else [])]


tables_of.register(Cut, cut_tables)
tables_of.register(Cuts, cutflow_tables)
