"""The tables that a whole run prints."""

from triggerstudy.display.shown import tables_of
from triggerstudy.display.table import Table
from triggerstudy.measurements.menus.comparison_tables import change_tables
from triggerstudy.measurements.shared.input_tables import inputs_table
from triggerstudy.study.results import Results


@tables_of.register
def results_tables(results: Results) -> list[Table]:
    """The main tables of each measurement, and last that of the samples."""
    tables = []
    for part in (results.cuts, results.scans, results.menus, *results.menus.values()):
        tables += tables_of(part)
    if len(results.menus) > 1:
        tables += change_tables(results.compare())[:1]
    tables += tables_of(results.turn_ons)
    # A table of one column has names, and no figure.
    with_figures = [table for table in tables if len(table.columns) > 1]
    return [*with_figures, inputs_table(results)]
