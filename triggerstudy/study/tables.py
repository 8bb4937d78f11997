"""The tables of a whole run."""

from triggerstudy.display.shown import tables_of
from triggerstudy.display.table import Table
from triggerstudy.measurements.shared.input_tables import inputs_table
from triggerstudy.study.results import Results


def _summary(results: Results) -> list[Table]:
    tables = [table for part in (results.cuts, results.scans, results.menus) if part for table in tables_of(part)]
    tables += [table for menu in results.menus.values() for table in tables_of(menu)]
    tables += tables_of(results.compare())[1:2] if len(results.menus) > 1 else []
    return [
        *(table for table in tables if len(table.columns) > 1),
        *tables_of(results.turn_ons),
        inputs_table(results),
    ]


tables_of.register(Results, _summary)
