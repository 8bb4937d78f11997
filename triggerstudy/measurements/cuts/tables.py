"""Tables of cuts."""

from triggerstudy.display.data_tables import DataTables, gathered
from triggerstudy.display.numbers import Marked, Quantity
from triggerstudy.display.shown import data_table_of, data_tables_of, tables_of
from triggerstudy.display.table import Cell, Cells, Table, filled, joined
from triggerstudy.measurements.cuts.result import VIEWS, Cut, Cuts
from triggerstudy.measurements.cuts.yields import yields_by_sample, yields_table
from triggerstudy.measurements.shared.cells import (
    FURTHER,
    LABELS,
    MAIN,
    cells,
    confusion_cells,
    quantity,
    yield_figures,
)
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.shared.point_tables import by_signal_point, pooling_notes
from triggerstudy.measurements.shared.tables import by_sample, every_figure, performance_data, sample_parts

_VIEW_TITLES = {
    "cumulative": "Cutflow: each cut with those before it",
    "alone": "Each cut alone",
    "relative": "Each cut among the {counted} that passed those before it",
    "n_minus_one": "N−1: every cut but this one",
}


@tables_of.register
def cut_tables(cut: Cut) -> list[Table]:
    """A line for each view of one cut."""
    rows = [{"View": view, **cells(getattr(cut, view))} for view in VIEWS]
    return [Table.of("cut", cut.definition["cut"], rows)]


@tables_of.register
def cuts_tables(cuts: Cuts) -> list[Table]:
    """The main tables, and with them the yields of each sample and the efficiency for each signal point."""
    tables = cutflow_tables(cuts)
    if has_yields(cuts):
        tables.append(yields_by_sample(cuts))
    return tables + filled(cutflow_by_point(cuts))


def cutflow_by_point(cuts: Cuts) -> Table:
    """A line for each signal point, and a column for each cut."""
    steps = {name: cut.cumulative for name, cut in cuts.items()}
    table = by_signal_point("cuts_by_signal_point", "Cutflow of each signal point", steps)
    all_but_the_last = list(cuts)[:-1]
    return table.with_priorities(is_series=True, minor=all_but_the_last)


@data_table_of.register
def every_view(cuts: Cuts) -> Table:
    """A line for each cut: every figure of the cutflow, the main ones of the other views, and each sample's own."""
    rows = []
    for name, cut in cuts.items():
        row = {"Cut": name, **every_figure(cut.cumulative)}
        for view in VIEWS:
            if view != "cumulative":
                performance = getattr(cut, view)
                row |= {f"{view} {figure}": quantity(figure, getattr(performance, figure)) for figure in MAIN}
        samples: Cells = {}
        for sample, part in sample_parts(cut.cumulative).items():
            samples[f"Passed in {sample}"] = part.passed
            samples[f"Efficiency in {sample}"] = Quantity(part.efficiency, "%")
            samples[f"Yield in {sample}"] = Quantity(part.yield_)
        rows.append(joined(row, samples))
    return Table.of("cuts", "Cuts", rows, pooling_notes(cuts))


@data_tables_of.register
def _cut_data(cut: Cut) -> DataTables:
    return gathered(({"View": view}, performance_data("cuts", getattr(cut, view))) for view in VIEWS)


@data_tables_of.register
def _cuts_data(cuts: Cuts) -> DataTables:
    """All the views in one table, and each in a table of its own."""
    tables = gathered(({"Cut": name}, _cut_data(cut)) for name, cut in cuts.items())
    for view in VIEWS:
        tables |= gathered(({"Cut": name}, performance_data(view, getattr(cut, view))) for name, cut in cuts.items())
    return tables


def cutflow_tables(cuts: Cuts) -> list[Table]:
    """A table for each of the main views, and the yields."""
    tables = [view_table(cuts, view) for view in main_views(cuts)]
    return [*tables, yields_table(cuts)] if has_yields(cuts) else tables


def has_yields(cuts: Cuts) -> bool:
    """Whether the yields say more than the cutflow's rates or the samples' counts do."""
    return bool(cuts and yield_figures(cuts.selection))


def _title(cuts: Cuts, view: str) -> str:
    return _VIEW_TITLES[view].format(counted=context_of(cuts).counted)


def main_views(cuts: Cuts) -> list[str]:
    """The views that are always shown. A single cut alone is the same as its cutflow."""
    return ["cumulative", "alone"] if len(cuts) > 1 else ["cumulative"]


def view_table(cuts: Cuts, view: str) -> Table:
    """The main figures of each cut, in one view."""
    rows = [{"Cut": name, **cells(getattr(cut, view))} for name, cut in cuts.items()]
    table = Table.of(f"cuts_{view}", _title(cuts, view), rows, pooling_notes(cuts))
    minor = [LABELS["rejection"], LABELS["rejection_factor"]]
    return table.with_priorities(keeps_last_row=view == "cumulative", minor=minor)


def further_table(cuts: Cuts, view: str) -> Table:
    """The other figures of each cut, and its confusion matrix, in one view."""
    rows = []
    for name, cut in cuts.items():
        performance = getattr(cut, view)
        confusion = {heading: _without_error(cell) for heading, cell in confusion_cells(performance).items()}
        rows.append({"Cut": name, **cells(performance, FURTHER), **confusion})
    return Table.of(f"cuts_{view}_further", f"{_title(cuts, view)} (further figures)", rows)


def _without_error(cell: Cell) -> Cell:
    """A count is exact. A yield gets the few digits that it usually bears."""
    return Marked(cell, None) if isinstance(cell, float) and not cell.is_integer() else cell


def cutflow_by_sample(cuts: Cuts) -> Table:
    """The cutflow of each sample."""
    rows = {name: cut.cumulative for name, cut in cuts.items()}
    return by_sample("cuts_by_sample", "Cutflow by sample", "Cut", rows)
