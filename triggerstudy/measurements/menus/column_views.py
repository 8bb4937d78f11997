"""The tables of a menu under each column of its prescale table."""

from triggerstudy.display.shown import tables_of
from triggerstudy.display.table import Table, filled, joined
from triggerstudy.measurements.menus.result import WHOLE_MENU, Column, ColumnPath, Columns
from triggerstudy.measurements.shared.cells import LABELS, cost_and_gain, quantity
from triggerstudy.measurements.shared.performance import Performance


@tables_of.register
def columns_tables(columns: Columns) -> list[Table]:
    """The paths by columns, and the totals."""
    return filled(*paths_by_column(columns), column_totals(columns))


def column_totals(columns: Columns, menu: str = "the menu") -> Table:
    """A line for each column."""
    rows = [{"Column": name, **cost_and_gain(column.total)} for name, column in columns.items()]
    return Table.of(f"menu_{menu}_column_totals", f"Totals of {menu} by prescale column", rows)


def paths_by_column(columns: Columns, menu: str = "the menu") -> list[Table]:
    """For the rate, and for the efficiency: a line for each path and group, and a column for each of prescales."""
    if not columns:
        return []
    first = next(iter(columns.values()))
    cost = "rate" if first.total.rate.known else "background_efficiency"
    tables = []
    for figure in (cost, "efficiency"):
        if not getattr(first.total, figure).known:
            continue
        cells = {}
        for name, column in columns.items():
            cells[name] = [quantity(figure, getattr(part, figure)) for part in _parts_of(column).values()]
        stem = f"menu_{menu}_columns" if figure == cost else f"menu_{menu}_columns_{figure}"
        title = f"{LABELS[figure]} of each path of {menu}, by prescale column"
        tables.append(Table(stem, title, joined({"Path": list(_parts_of(first))}, cells)))
    return tables


def _parts_of(column: Column) -> dict[str, ColumnPath | Performance]:
    """Its paths, its groups and the whole menu, by the names of their lines."""
    groups = {f"(group {name})": group for name, group in column.groups.items()}
    return joined(column.paths, groups, {WHOLE_MENU: column.total})
