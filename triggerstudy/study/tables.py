"""The tables that a whole run prints."""

from triggerstudy.display.shown import tables_of
from triggerstudy.display.table import Table
from triggerstudy.measurements.menus.comparison_tables import change_tables
from triggerstudy.measurements.shared.input_tables import inputs_table
from triggerstudy.study.category_tables import summary_table
from triggerstudy.study.measured import selection_tables, with_figures
from triggerstudy.study.results import Results
from triggerstudy.study.variation_tables import shifts_table


@tables_of.register
def results_tables(results: Results) -> list[Table]:
    """The main tables of each measurement, one each for the categories and the variations, and that of the samples."""
    tables = selection_tables(results)
    if len(results.menus) > 1:
        tables += change_tables(results.compare())[:1]
    tables += tables_of(results.turn_ons)
    tables += [summary_table(results.categories), shifts_table(results.variations)]
    return [*with_figures(tables), inputs_table(results)]
