"""The tables of a whole run: those that it shows, the order in which it prints them, and those for pandas."""

from fnmatch import fnmatchcase
from functools import partial

from triggerstudy.display.data_tables import DataTables, ready_made
from triggerstudy.display.shown import data_table_of, data_tables_of, first_table_of, summary_of, tables_of
from triggerstudy.display.summary import Summary
from triggerstudy.display.table import Table, filled
from triggerstudy.measurements.curves.tables import working_points_by_point
from triggerstudy.measurements.cuts.tables import cutflow_by_point, every_view, view_table
from triggerstudy.measurements.menus.comparison_tables import change_tables, changes_data
from triggerstudy.measurements.menus.tables import menu_by_point, menus_notes, title_of
from triggerstudy.measurements.shared.cells import LABELS, cells, yield_figures
from triggerstudy.measurements.shared.context import ALL_CUTS, context_of
from triggerstudy.measurements.shared.input_tables import inputs_table, record_summary
from triggerstudy.measurements.shared.point_tables import POOLED_FIGURES, Points, by_signal, pools_signal_points
from triggerstudy.measurements.turn_ons.tables import failed_fits
from triggerstudy.study.category_tables import categories_by_point, summary_table
from triggerstudy.study.measured import measured_tables, selection_tables, with_figures
from triggerstudy.study.results import Results
from triggerstudy.study.selections import selections_of
from triggerstudy.study.signal_points import signal_points_table
from triggerstudy.study.slices import Measured
from triggerstudy.study.variation_tables import shifts_table, variations_by_point

_FIRST_MENU = "(first menu)"
# The names of tables, in the order in which they get the terminal's room. The longest pattern that fits a name counts.
_PRINTING_ORDER = (
    "signal_points",
    "comparison_changes",
    "menu_*_column_totals",
    "cuts_cumulative",
    "yields",
    _FIRST_MENU,
    "menu_*_agreement",
    "working_points",
    "turn_ons",
    "categories",
    "variations",
    "menu_*_thresholds",
    "menu_*_extrapolated",
    "signals",
    "menu_*",
    "cuts_n_minus_one",
    "cuts_alone",
    "*",
    "menu_*_groups",
    "menu_*_differences",
    "menu_*_not_emulated",
    "menu_*_by_signal_point",
)


@tables_of.register
def results_tables(results: Results) -> list[Table]:
    """The main tables of each measurement, one each for the categories and the variations, and that of the samples."""
    tables = selection_tables(results)
    if len(results.menus) > 1:
        tables += change_tables(results.compare())[:1]
    tables += tables_of(results.turn_ons)
    tables += [summary_table(results.categories), shifts_table(results.variations)]
    return [*with_figures(tables), inputs_table(results)]


@summary_of.register
def _results_summary(results: Results) -> Summary:
    tables = [table for table in results_tables(results) if table.name != "samples"]
    tables += [categories_by_point(results.categories), variations_by_point(results.variations)]
    return record_summary(results, _answer_first(results, tables), _caveats(results))


@summary_of.register
def _measured_summary(measured: Measured) -> Summary:
    return Summary(_answer_first(measured, measured_tables(measured)), _caveats(measured))


def _caveats(measured: Measured) -> list[str]:
    return [*menus_notes(measured.menus), *failed_fits(measured.turn_ons)]


def _answer_first(measured: Measured, tables: list[Table]) -> list[Table]:
    """The answer, which takes the place of the table of menus, and then these and some further tables."""
    tables = [table for table in tables if table.name != "menus"]
    tables += [_each_signal(measured), *measured_by_point(measured)]
    if len(measured.cuts) > 1:
        tables.append(view_table(measured.cuts, "n_minus_one"))
    tables.sort(key=lambda table: _printing_rank(table, measured))
    return with_figures([_answer(measured), *tables])


def _printing_rank(table: Table, measured: Measured) -> int:
    first_menu = next(iter(measured.menus), "")
    if table.name == f"menu_{first_menu}":
        return _PRINTING_ORDER.index(_FIRST_MENU)
    patterns = [pattern for pattern in _PRINTING_ORDER if fnmatchcase(table.name, pattern)]
    return _PRINTING_ORDER.index(max(patterns, key=len))


def _answer(measured: Measured) -> Table:
    """A line for all the cuts together, and for each menu. Signal points are alternatives, so their sum is left out."""
    selections = {ALL_CUTS: measured.cuts.selection} if measured.cuts else {}
    selections |= {title_of(menu): menu.total for menu in measured.menus.values()}
    rows = []
    for name, selection in selections.items():
        figures = ["rate", "efficiency", "purity", *yield_figures(selection)]
        if pools_signal_points(measured):
            figures = [figure for figure in figures if figure not in POOLED_FIGURES]
        if pools_signal_points(measured) or not yield_figures(selection):
            figures.append("rejection_factor")
        rows.append({"Selection": name, **cells(selection, figures)})
    return Table.of("answer", "Result", rows).with_priorities(minor=[LABELS["significance"]])


def _each_signal(measured: Measured) -> Table:
    """For several signals that have no `point`, and so are not in the table of signal points."""
    context = context_of(measured)
    signals = [name for name in context.with_role("signal", "labelled") if name not in context.signal_points]
    no_numbers: Points = {name: {} for name in signals} if len(signals) > 1 else {}
    return by_signal("signals", "Efficiency for each signal", selections_of(measured), no_numbers)


def measured_by_point(measured: Measured) -> list[Table]:
    """The efficiency for each signal point along the cutflow, at the working points, and in each menu."""
    if not pools_signal_points(measured):
        return []
    tables = filled(cutflow_by_point(measured.cuts), working_points_by_point(measured.scans))
    for menu in measured.menus.values():
        tables += menu_by_point(menu)
    return tables


@data_table_of.register
def _main_table(measured: Measured) -> Table:
    """Its first table. If that is the cutflow, it comes with every view and sample."""
    if measured.cuts and not context_of(measured).signal_points:
        return every_view(measured.cuts)
    return first_table_of(measured)


@data_tables_of.register
def _measured_data(measured: Measured) -> DataTables:
    tables = ready_made(filled(signal_points_table(measured)))
    for part in (measured.cuts, measured.scans, measured.histograms, measured.menus, measured.turn_ons):
        tables |= data_tables_of(part)
    return tables


@data_tables_of.register
def _results_data(results: Results) -> DataTables:
    tables = _measured_data(results) | data_tables_of(results.samples)
    if len(results.menus) > 1:
        tables |= changes_data(results.compare())
    if results.categories:
        tables["categories"] = partial(data_table_of, results.categories)
    if results.variations:
        tables["variations"] = partial(data_table_of, results.variations)
    return tables
