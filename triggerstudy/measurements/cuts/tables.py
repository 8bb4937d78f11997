"""Tables of cuts."""

from triggerstudy.display.shown import tables_of
from triggerstudy.display.table import Table
from triggerstudy.measurements.cuts.result import VIEWS, Cut, Cuts
from triggerstudy.measurements.cuts.yields import yields_by_sample, yields_table
from triggerstudy.measurements.shared.cells import FURTHER, cells, confusion_cells, yield_figures
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.shared.tables import by_sample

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
    """The main tables, and with them the yields of each sample."""
    return [*cutflow_tables(cuts), yields_by_sample(cuts)] if has_yields(cuts) else cutflow_tables(cuts)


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
    points = len(context_of(cuts).signal_points)
    notes = [f"The efficiency and the purity here pool the {points} signal points."] if points > 1 else []
    return Table.of(f"cuts_{view}", _title(cuts, view), rows, notes)


def further_table(cuts: Cuts, view: str) -> Table:
    """The other figures of each cut, and its confusion matrix, in one view."""
    rows = []
    for name, cut in cuts.items():
        performance = getattr(cut, view)
        rows.append({"Cut": name, **cells(performance, FURTHER), **confusion_cells(performance)})
    return Table.of(f"cuts_{view}_further", f"{_title(cuts, view)} (further figures)", rows)


def cutflow_by_sample(cuts: Cuts) -> Table:
    """The cutflow of each sample."""
    rows = {name: cut.cumulative for name, cut in cuts.items()}
    return by_sample("cuts_by_sample", "Cutflow by sample", "Cut", rows)
