"""What the report of a grid scan holds."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from triggerstudy.display.numbers import Quantity
from triggerstudy.display.section import Answer, Layout, Section, figures_for, layout_of
from triggerstudy.display.shown import data_table_of, tables_of
from triggerstudy.display.slider import Slider, Stop
from triggerstudy.display.table import Table, filled
from triggerstudy.grid_scan.figures import label_of, unit_for
from triggerstudy.grid_scan.request import CUTS
from triggerstudy.grid_scan.result import GridScan, shown_figures
from triggerstudy.measurements.shared.context import ALL_CUTS
from triggerstudy.measurements.shared.sections import expressions_of, expressions_table, study_layout

_MOST_POINTS_UNFOLDED = 30  # a longer table would push the plots out of sight
_MOST_SELECTIONS_IN_ANSWER = 3
_BEST = "Best"
# These weigh signal against background, so they have a best point. Of several, the first is taken.
_FIGURES_OF_MERIT = ("asimov", "significance", "efficiency_purity", "f_beta", "f1")


@layout_of.register
def _scan_layout(scan: GridScan) -> Layout:
    over = f"over {' and '.join(scan.parameters)}"
    title = f"{scan.title}: scan {over}" if scan.title else f"Scan {over}"
    answers = []
    for name in list(scan.selections)[:_MOST_SELECTIONS_IN_ANSWER]:
        answers += _answers(scan.of(name))
    sections = [_section(scan.of(name), table) for name, table in zip(scan.selections, tables_of(scan))]
    sections[0].data.append(data_table_of(scan))
    return study_layout(scan, title, answers, sections)


def _answers(scan: GridScan) -> list[Answer]:
    """The best point, if a figure of merit is shown. Otherwise the two ends of the grid give the range."""
    selection = ALL_CUTS if scan.selection == CUTS else scan.selection
    stops = _stops(scan)
    best = next((stop for stop in stops if stop.name == _BEST), None)
    if best is None:
        ends = {stop.text: stop for stop in (stops[0], stops[-1])}
        return [Answer(f"{selection} at {text}", dict(stop.figures)) for text, stop in ends.items()]
    return [Answer(f"{selection} at {best.text}, {best.remark}", dict(best.figures))]


def _section(scan: GridScan, points: Table) -> Section:
    name = scan.selection
    expressions = expressions_of(scan.definitions.get(name, {}), moved=scan.parameters)
    heading = "Cut" if name == CUTS else "Path"
    tables = filled(expressions_table(f"scan_{name}_expressions", "What is scanned", heading, expressions))
    details = []
    if len(points) <= _MOST_POINTS_UNFOLDED:
        tables.insert(0, points)
    else:
        details.append(points)
    figures = figures_for(f"scan_{name}", scan, *shown_figures(scan))
    return Section(points.title, tables, figures, details, sliders=_sliders(scan))


def _stops(scan: GridScan) -> list[Stop]:
    """One for each point, with the last parameter running fastest. Their positions are along the first."""
    estimates = {figure: scan.selections[scan.selection].estimates(figure) for figure in shown_figures(scan)}
    stops = []
    for number, values in enumerate(product(*scan.parameters.values())):
        text = ", ".join(f"{name} = {value:.7g}" for name, value in zip(scan.parameters, values))
        figures = {}
        for figure, at_points in estimates.items():
            figures[label_of(figure)] = Quantity(at_points[number], unit_for(figure, scan.samples))
        stops.append(Stop(values[0], text, figures))
    merits = [figure for figure in _FIGURES_OF_MERIT if figure in estimates]
    if merits:
        # The highest value itself is often a fluke of a few events.
        best = int(np.argmax(np.nan_to_num(scan[merits[0]].low, nan=-np.inf)))
        stops[best] = replace(stops[best], name=_BEST, remark=f"where {label_of(merits[0])} less its error is highest")
    return stops


def _sliders(scan: GridScan) -> Iterator[Slider]:
    """Along the first parameter: one for each value of the second, if there is one."""
    first, *others = scan.parameters
    stops = _stops(scan)
    if not others:
        yield Slider(scan.selection, first, stops)
        return
    (second,) = others
    values = scan.parameters[second]
    for number, value in enumerate(values):
        yield Slider(f"{second} = {value:.7g}", first, stops[number :: len(values)])
