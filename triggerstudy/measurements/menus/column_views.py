"""The tables and the plot of a menu under each column of its prescale table."""

import numpy as np

from triggerstudy.display.canvas import HEIGHT, Canvas
from triggerstudy.display.marks import draw_outer_bars, error_bars, look_of, total_intervals_of
from triggerstudy.display.shown import tables_of
from triggerstudy.display.style import plain
from triggerstudy.display.table import Table, filled, joined
from triggerstudy.measurements.menus.path_plots import clipped_intervals, cost_figure, highest
from triggerstudy.measurements.menus.result import WHOLE_MENU, Columns
from triggerstudy.measurements.shared.cells import LABELS, cost_and_gain, quantity
from triggerstudy.measurements.shared.planes import AXIS_LABELS
from triggerstudy.stats.estimate import Estimate

_MOST_GROUPS = 8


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
            groups = {f"(group {group})": share for group, share in column.groups.items()}
            parts = joined(column.paths, groups, {WHOLE_MENU: column.total})
            cells[name] = [quantity(figure, getattr(part, figure)) for part in parts.values()]
        stem = f"menu_{menu}_columns" if figure == cost else f"menu_{menu}_columns_{figure}"
        title = f"{LABELS[figure]} of each path of {menu}, by prescale column"
        tables.append(Table(stem, title, joined({"Path": list(parts)}, cells)))
    return tables


def draw_columns(columns: Columns, canvas: Canvas) -> None:
    """The menu's total and its highest groups, with a row for each column."""
    ax = canvas.ax
    first = next(iter(columns.values()))
    figure = cost_figure(first.total)
    rows = np.arange(len(columns))

    def draw(values: list[Estimate], colour: str, marker: str, label: str, size: float = 6) -> None:
        interval = clipped_intervals(values)
        ax.errorbar(interval.value, rows, xerr=error_bars(interval), fmt=marker, color=colour, ms=size, label=label)
        draw_outer_bars(ax, rows, total_intervals_of(values), colour, horizontal=True)

    # Larger, since a group may lie on top of it.
    draw([getattr(column.total, figure) for column in columns.values()], "black", "o", "Whole menu", size=9)
    groups = {name: [getattr(column.groups[name], figure) for column in columns.values()] for name in first.groups}
    names = list(groups)
    sizes = np.array([max(estimate.value for estimate in values) for values in groups.values()])
    for number, position in enumerate(highest(sizes, _MOST_GROUPS)):
        name = names[position]
        draw(groups[name], look_of(number).colour, look_of(number + 1).marker, plain(name, 30))

    ax.set_yticks(rows, [plain(name, 30) for name in columns], size=11)
    ax.tick_params(axis="y", which="both", length=0)
    ax.set(xlabel=AXIS_LABELS[figure], ylabel="Prescale column", ylim=(len(rows) - 0.4, -0.6))
    ax.set_xlim(left=0)
    ax.grid(alpha=0.25)
    canvas.resize(height=max(HEIGHT - 1, 1.3 + 0.22 * len(rows)))
    if groups:
        canvas.legend("best", most_inside=0)
