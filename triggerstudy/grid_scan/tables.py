"""Tables of a grid scan."""

import math
from collections.abc import Iterable
from functools import partial
from itertools import product

import numpy as np

from triggerstudy.base.errors import listed
from triggerstudy.display.data_tables import DataTables
from triggerstudy.display.excerpts import coarse_to_fine
from triggerstudy.display.numbers import Quantity
from triggerstudy.display.shown import data_table_of, data_tables_of, summary_of, tables_of
from triggerstudy.display.summary import Summary
from triggerstudy.display.table import Cells, Table, filled, joined, stacked
from triggerstudy.grid_scan.figures import label_of, unit_for
from triggerstudy.grid_scan.result import GridScan, shown_figures
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.shared.input_tables import record_summary
from triggerstudy.measurements.shared.point_tables import points_table, pooling_notes, pools_signal_points

_MOST_POINTS_LISTED = 30
_FIRST_MAPS = ("asimov", "rate", "efficiency")
_GRID_POINTS_FOR_EACH_SIGNAL = 5
_BY_CHANCE = "The highest of many points is partly so by chance. `optimize` allows for that."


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
    points = _grid_points(scan)
    coordinates = {}
    for position, parameter in enumerate(scan.parameters):
        coordinates[parameter] = [point[position] for point in points]
    measured = {label_of(figure): _quantities(scan, figure) for figure in figures}
    title = f"Scan of {scan.selection} over {' and '.join(scan.parameters)}"
    table = Table(name, title, joined(coordinates, measured), pooling_notes(scan))
    return table.with_priorities(is_series=True).with_users_names(list(scan.parameters))


@data_tables_of.register
def _scan_data(scan: GridScan) -> DataTables:
    return {"scan": partial(every_figure, scan)}


@summary_of.register
def _scan_summary(scan: GridScan) -> Summary:
    """A large grid also says where each figure is highest and lowest. Over two parameters, each figure is a map."""
    selections = [scan.of(name) for name in scan.selections]
    if math.prod(map(len, scan.parameters.values())) <= _MOST_POINTS_LISTED:
        tables = scan_tables(scan)
    elif len(scan.parameters) == 1:
        tables = [*scan_tables(scan), _extremes_table(selections)]
    else:
        tables = [_extremes_table(selections), *_maps(selections)]
    if pools_signal_points(scan):
        answer, *others = tables
        tables = [answer, *filled(*map(_by_signal_point, selections)), *others]
    return record_summary(scan, tables)


def _maps(selections: list[GridScan]) -> list[Table]:
    """Those of one figure stand together. The figures that the user named keep their order."""
    figures = list(selections[0].shown or _FIRST_MAPS)
    for own in selections:
        figures += shown_figures(own)
    tables = []
    for figure in dict.fromkeys(figures):
        tables += [_map_table(own, figure) for own in selections if figure in shown_figures(own)]
    return tables


def _extremes_table(selections: list[GridScan]) -> Table:
    rows = []
    for own in selections:
        label = own.selection if len(selections) > 1 else None
        rows += [{"Selection": label, **_extremes(own, figure)} for figure in shown_figures(own)]
    first = selections[0]
    scanned = first.selection if len(selections) == 1 else f"{len(selections)} selections"
    title = f"Scan of {scanned} over {' and '.join(first.parameters)}: where each figure is highest and lowest"
    table = Table.of("extremes", title, rows, [_BY_CHANCE, *pooling_notes(first)])
    return table.with_priorities(minor=[("Lowest", "Lowest at")])


def _quantities(scan: GridScan, figure: str) -> list[Quantity]:
    """At each point, with the last parameter running fastest."""
    unit = unit_for(figure, scan.samples)
    return [Quantity(estimate, unit) for estimate in scan.selections[scan.selection].estimates(figure)]


def _point_labels(scan: GridScan) -> list[str]:
    labels = []
    for point in _grid_points(scan):
        labels.append(", ".join(f"{value:.15g}" for value in point))
    return labels


def _grid_points(scan: GridScan) -> list[tuple[float, ...]]:
    """The parameters' values at each point, in the order of `_quantities`."""
    axes = [values.tolist() for values in scan.parameters.values()]
    return list(product(*axes))


def _extremes(scan: GridScan, figure: str) -> Cells:
    values = scan[figure].value
    quantities = _quantities(scan, figure)
    labels = _point_labels(scan)
    lowest = int(np.nanargmin(values))
    highest = int(np.nanargmax(values))
    return {
        "Figure": label_of(figure),
        "Highest": quantities[highest],
        "Highest at": labels[highest],
        "Lowest": quantities[lowest],
        "Lowest at": labels[lowest],
    }


def _map_table(scan: GridScan, figure: str) -> Table:
    """A line for each value of the first parameter, and a column for each of the second."""
    down, across = scan.parameters
    headings = [f"{across} {value:.15g}" for value in scan.parameters[across].tolist()]
    quantities = _quantities(scan, figure)
    columns = {heading: quantities[number :: len(headings)] for number, heading in enumerate(headings)}
    title = f"{label_of(figure)} of {scan.selection}"
    table = Table("map", title, joined({down: scan.parameters[down].tolist()}, columns))
    least_telling_first = [headings[number] for number in reversed(coarse_to_fine(len(headings)))]
    return table.with_priorities(is_series=True, minor=least_telling_first)


def _by_signal_point(scan: GridScan) -> Table:
    """A line for each signal point, and a column for each of a few points of the grid."""
    all_points = context_of(scan).signal_points
    # A scan has the efficiency of a labelled sample only with its background in it.
    labelled = [sample for sample in all_points if scan.samples[sample].role == "labelled"]
    points = {sample: point for sample, point in all_points.items() if sample not in labelled}
    labels = _point_labels(scan)
    shown = sorted(coarse_to_fine(len(labels))[:_GRID_POINTS_FOR_EACH_SIGNAL])
    efficiencies: dict[str, dict[str, Quantity]] = {sample: {} for sample in points}
    for sample in points:
        if f"efficiency({sample})" in scan.figures:
            quantities = _quantities(scan, f"efficiency({sample})")
            efficiencies[sample] = {f"At {labels[number]}": quantities[number] for number in shown}
    title = f"Efficiency of {scan.selection} for each signal point, at some values of {', '.join(scan.parameters)}"
    table = points_table("scan_by_signal_point", title, efficiencies, points)
    if not labelled:
        return table
    return table.with_notes([f"Labelled samples are left out, since they hold background too: {listed(labelled)}."])
