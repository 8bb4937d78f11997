"""Tables of a grid scan."""

from collections.abc import Iterable
from itertools import product

from triggerstudy.display.numbers import Quantity
from triggerstudy.display.shown import data_table_of, tables_of
from triggerstudy.display.table import Cell, Table, joined, stacked
from triggerstudy.grid_scan.figures import label_of, unit_for
from triggerstudy.grid_scan.result import GridScan, shown_figures


@tables_of.register
def scan_tables(scan: GridScan) -> list[Table]:
    """One for each selection, with a line for each point."""
    tables = []
    for name in scan.selections:
        own = scan.of(name)
        tables.append(_points_table(own, f"scan_{name}", shown_figures(own)))
    return tables


@data_table_of.register
def every_figure(scan: GridScan) -> Table:
    """All selections in one table."""
    tables = {}
    for name, scanned in scan.selections.items():
        tables[name] = [_points_table(scan.of(name), "scan", scanned.figures)]
    if len(tables) == 1:
        return tables[scan.selection][0]
    return stacked(tables, "Selection")[0]


def _points_table(scan: GridScan, name: str, figures: Iterable[str]) -> Table:
    points = list(product(*(values.tolist() for values in scan.parameters.values())))
    coordinates = {parameter: list(values) for parameter, values in zip(scan.parameters, zip(*points))}
    measured: dict[str, list[Cell]] = {}
    for figure in figures:
        unit = unit_for(figure, scan.samples)
        estimates = scan.selections[scan.selection].estimates(figure)
        measured[label_of(figure)] = [Quantity(estimate, unit) for estimate in estimates]
    title = f"Scan of {scan.selection} over {' and '.join(scan.parameters)}"
    return Table(name, title, joined(coordinates, measured))
