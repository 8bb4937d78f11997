"""The tables and plots of all that a study measures: on the whole, in one category, or under one variation."""

from triggerstudy.display.drawing import Kinds
from triggerstudy.display.shown import plots_of, tables_of
from triggerstudy.display.table import Table, filled
from triggerstudy.measurements.curves.tables import alone_table, working_points
from triggerstudy.measurements.cuts.tables import cutflow_tables
from triggerstudy.study.signal_points import signal_points_plots, signal_points_table
from triggerstudy.study.slices import Measured


def selection_tables(measured: Measured) -> list[Table]:
    """The main tables of the signal points, the cuts, the histograms that were asked for, the curves and the menus."""
    tables = [signal_points_table(measured), *cutflow_tables(measured.cuts)]
    tables += tables_of(measured.histograms.asked_for())
    tables += [alone_table(measured.scans), working_points(measured.scans)]
    for part in (measured.menus, *measured.menus.values()):
        tables += tables_of(part)
    return with_figures(tables)


def with_figures(tables: list[Table]) -> list[Table]:
    """A table of one column has names, and no figure."""
    return [table for table in filled(*tables) if len(table.columns) > 1]


@tables_of.register
def measured_tables(measured: Measured) -> list[Table]:
    """The main tables of each measurement."""
    return [*selection_tables(measured), *with_figures(tables_of(measured.turn_ons))]


@plots_of.register
def measured_plots(measured: Measured) -> Kinds:
    """Those of its signal points, its cuts, its first menu, its scans, its first turn-on and its histograms."""
    parts = [signal_points_plots(measured), plots_of(measured.cuts)]
    if measured.menus:
        parts.append(plots_of(next(iter(measured.menus.values()))))
    parts += [plots_of(part) for part in (measured.scans, measured.turn_ons, measured.histograms) if part]

    kinds: Kinds = {}
    for part in parts:
        for kind, drawing in part.items():
            kinds.setdefault(kind, drawing)  # of two parts with the same kind, the earlier is drawn
    return kinds
