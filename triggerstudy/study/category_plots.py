"""Efficiencies, purity and rate across categories."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.canvas import Canvas, NothingToDraw
from triggerstudy.display.drawing import Kinds
from triggerstudy.display.legend import MOST_INSIDE
from triggerstudy.display.marks import BLACK_LOOK, draw_estimates, look_of, middles
from triggerstudy.display.named_axes import name_columns, shifts_within
from triggerstudy.display.shown import plots_of
from triggerstudy.display.views import RATE_LABEL
from triggerstudy.measurements.shared.context import ALL_CUTS
from triggerstudy.measurements.shared.planes import AXIS_LABELS
from triggerstudy.stats.estimate import Estimate
from triggerstudy.study.category_tables import members_of
from triggerstudy.study.selections import COMPARED_FIGURES, selections_of
from triggerstudy.study.signal_points import unpooled
from triggerstudy.study.slices import BinnedCategory, Categories, CategoryByValue, Measured

FIGURES = (*COMPARED_FIGURES, "data_efficiency")
_Y_LABELS = {**AXIS_LABELS, "rate": f"{RATE_LABEL} from each category"}
_MOST_SERIES = 20
_SPREAD_IN_A_BIN = 0.3


@plots_of.register
def binned_category_plots(category: BinnedCategory) -> Kinds:
    return {figure: partial(_draw_bins, category, figure) for figure in FIGURES}


@plots_of.register
def category_by_value_plots(category: CategoryByValue) -> Kinds:
    return {figure: partial(_draw_values, category, figure) for figure in FIGURES}


@plots_of.register
def categories_plots(categories: Categories) -> Kinds:
    """The named categories side by side or, if there are none, the plots of the first."""
    named = named_categories(categories)
    if categories and not named:
        return plots_of(next(iter(categories.values())))
    return {figure: partial(_draw_side_by_side, named, figure) for figure in FIGURES}


def named_categories(categories: Categories) -> dict[str, Measured]:
    """The categories that are one condition each, and not bins or values of a variable."""
    return {name: category for name, category in categories.items() if isinstance(category, Measured)}


class _Name(NamedTuple):
    """The name of a series: a selection, in one sample or in all."""

    selection: str
    sample: str  # empty for all


def _draw_bins(category: BinnedCategory, figure: str, canvas: Canvas) -> None:
    """The points of several series stand a little apart within each bin, and their bars span it."""
    series = _series(members_of(category), figure)
    edges = category.edges
    shifts = shifts_within(min(len(series), _MOST_SERIES), _SPREAD_IN_A_BIN)
    places = [middles(edges) + shift * np.diff(edges) for shift in shifts]
    _draw_series(canvas, series, figure, places, edges)
    canvas.x_shows(category.x_label, variable=category.x_variable)
    canvas.ax.set_xlim(edges[0], edges[-1])


def _draw_values(category: CategoryByValue, figure: str, canvas: Canvas) -> None:
    axis_label = canvas.axis_label(category.x_label, variable=category.x_variable)
    _draw_side_by_side(category.values, figure, canvas, axis_label)


def _draw_side_by_side(
    members: Mapping[str, Measured], figure: str, canvas: Canvas, axis_label: str | None = None
) -> None:
    """Evenly spaced, since run numbers come in clumps with long gaps between them."""
    series = _series(members, figure)
    places = [np.arange(len(members)) + shift for shift in shifts_within(min(len(series), _MOST_SERIES))]
    _draw_series(canvas, series, figure, places)
    name_columns(canvas, [canvas.label(name, 24) for name in members], axis_label)


def _series(members: Mapping[str, Measured], figure: str) -> dict[_Name, list[Estimate]]:
    """The figure in each member, for each selection that has it anywhere."""
    series: dict[_Name, list[Estimate]] = {}
    for measured in members.values():
        for selection, performance in selections_of(measured).items():
            for sample, estimate in unpooled(performance, figure).items():
                series.setdefault(_Name(selection, sample), []).append(estimate)
    known = {name: own for name, own in series.items() if any(estimate.known for estimate in own)}
    if not known:
        raise NothingToDraw(f"this plot needs cuts or a menu, and their {figure.replace('_', ' ')} in a category.")
    return known


def _draw_series(
    canvas: Canvas, series: dict[_Name, list[Estimate]], figure: str, places: list[Array], edges: Array | None = None
) -> None:
    """Of several samples, the colour tells the sample and the marker the selection."""
    ax = canvas.ax
    shown = list(series)[:_MOST_SERIES]
    selections = list(dict.fromkeys(name.selection for name in shown))
    samples = list(dict.fromkeys(name.sample for name in shown))
    highest = np.inf if figure == "rate" else 1
    for name, x in zip(shown, places):
        number = selections.index(name.selection)
        label = ", ".join(canvas.label(part) for part in name if part)
        if name.sample and len(samples) > 1:
            look = canvas.look(name.sample, samples.index(name.sample))._replace(marker=look_of(number).marker)
        elif name.selection == ALL_CUTS:
            look = look_of(BLACK_LOOK)
        else:
            look = canvas.look(name.selection, number)
        to_edges = None if edges is None else [x - edges[:-1], edges[1:] - x]
        draw_estimates(ax, x, series[name], look, highest, label=label, xerr=to_edges)

    canvas.y_shows(figure, _Y_LABELS[figure], pooled=not any(samples))
    _, top = ax.get_ylim()
    ax.set_ylim(0, 1.05 * min(top, highest))
    title = f"The first {len(shown)} of {len(series)}" if len(shown) < len(series) else None
    # Among points without bars of their bins, a legend's markers would be taken for more of them.
    canvas.legend("upper right", title, most_inside=0 if edges is None else MOST_INSIDE)
