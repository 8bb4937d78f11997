"""Efficiencies, purity and rate across categories."""

import math
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from triggerstudy.display.canvas import RATE_LABEL, Canvas, NothingToDraw
from triggerstudy.display.drawing import Kinds
from triggerstudy.display.marks import draw_estimates, look_of, middles
from triggerstudy.display.shown import plots_of
from triggerstudy.display.style import plain
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.shared.planes import AXIS_LABELS
from triggerstudy.stats.estimate import Estimate
from triggerstudy.study.category_tables import Split, members_of
from triggerstudy.study.selections import COMPARED_FIGURES, selections_of
from triggerstudy.study.slices import BinnedCategory, Categories, CategoryByValue, Measured

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FIGURES = (*COMPARED_FIGURES, "data_efficiency")
_Y_LABELS = {**AXIS_LABELS, "rate": f"{RATE_LABEL} from each category"}
_MOST_SERIES = 10
_MOST_TICKS = 16
_LEVEL_CHARACTERS = 44  # of tick labels, side by side
_SPREAD = 0.4  # of the space between two categories, over which their series stand


@plots_of.register(BinnedCategory)
@plots_of.register(CategoryByValue)
def split_plots(split: Split) -> Kinds:
    return {figure: partial(_draw_split, split, figure) for figure in FIGURES}


@plots_of.register
def categories_plots(categories: Categories) -> Kinds:
    """The named categories side by side or, if there are none, the plots of the first."""
    named = named_categories(categories)
    if categories and not named:
        return plots_of(next(iter(categories.values())))
    return {figure: partial(_draw_side_by_side, named, figure) for figure in FIGURES}


def named_categories(categories: Categories) -> dict[str, Measured]:
    """Those that are one condition."""
    return {name: category for name, category in categories.items() if isinstance(category, Measured)}


def _draw_split(split: Split, figure: str, canvas: Canvas) -> None:
    if isinstance(split, CategoryByValue):
        _draw_side_by_side(split.values, figure, canvas)
    else:
        series = _series(members_of(split), figure)
        x = middles(split.edges)
        half_widths = np.diff(split.edges) / 2
        for number, (label, estimates) in enumerate(list(series.items())[:_MOST_SERIES]):
            draw_estimates(canvas.ax, x, estimates, look_of(number), _highest(figure), xerr=half_widths, label=label)
        canvas.ax.set_xlim(split.edges[0], split.edges[-1])
        _finish(canvas, figure, len(series))
    canvas.ax.set_xlabel(canvas.axis_label(split.x_label))


def _draw_side_by_side(members: Mapping[str, Measured], figure: str, canvas: Canvas) -> None:
    """Evenly spaced, since run numbers come in clumps with long gaps between them."""
    series = _series(members, figure)
    shown = list(series.items())[:_MOST_SERIES]
    for number, (label, estimates) in enumerate(shown):
        x = np.arange(len(members)) + _SPREAD * ((number + 0.5) / len(shown) - 0.5)
        draw_estimates(canvas.ax, x, estimates, look_of(number), _highest(figure), label=label)
    _name_ticks(canvas.ax, [plain(label, 24) for label in members])
    _finish(canvas, figure, len(series))


def _series(members: Mapping[str, Measured], figure: str) -> dict[str, list[Estimate]]:
    """The figure in each member, for each selection that has it anywhere."""
    series: dict[str, list[Estimate]] = {}
    for measured in members.values():
        for label, estimate in _estimates(measured, figure).items():
            series.setdefault(label, []).append(estimate)
    known = {plain(label): own for label, own in series.items() if any(estimate.known for estimate in own)}
    if not known:
        raise NothingToDraw(f"this plot needs cuts or a menu, and their {figure.replace('_', ' ')} in a category.")
    return known


def _estimates(measured: Measured, figure: str) -> dict[str, Estimate]:
    selections = selections_of(measured)
    if figure != "data_efficiency":
        return {name: getattr(selection, figure) for name, selection in selections.items()}
    estimates = {}
    for name, selection in selections.items():
        for sample in context_of(measured).with_role("data"):
            estimates[f"{name}, {sample}"] = selection.samples[sample].efficiency
    return estimates


def _highest(figure: str) -> float:
    return np.inf if figure == "rate" else 1


def _name_ticks(ax: "Axes", labels: list[str]) -> None:
    places = range(0, len(labels), math.ceil(len(labels) / _MOST_TICKS))
    shown = [labels[place] for place in places]
    ax.set_xticks(places, shown)
    if len(shown) * max(map(len, shown)) > _LEVEL_CHARACTERS:
        ax.set_xticks(places, shown, rotation=45, ha="right", rotation_mode="anchor", size=10)
    ax.tick_params(axis="x", which="minor", length=0)
    margin = max(0.5, 0.02 * len(labels))
    ax.set_xlim(-margin, len(labels) - 1 + margin)


def _finish(canvas: Canvas, figure: str, series: int) -> None:
    _, top = canvas.ax.get_ylim()
    canvas.ax.set(ylabel=_Y_LABELS[figure], ylim=(0, 1.2 * top))  # with room for the legend
    canvas.legend("best", f"The first {_MOST_SERIES} of {series}" if series > _MOST_SERIES else None)
