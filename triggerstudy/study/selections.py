"""The selections that a study measures, and the figures by which categories and variations of them are compared."""

from dataclasses import replace

from triggerstudy.display.shown import context_within
from triggerstudy.display.table import Cells, joined
from triggerstudy.measurements.shared.cells import cells, yield_figures
from triggerstudy.measurements.shared.context import ALL_CUTS, Context, record_context
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.study.results import Results
from triggerstudy.study.slices import Categories, Measured

COMPARED_FIGURES = ("efficiency", "background_efficiency", "purity", "rate")


def selections_of(measured: Measured) -> dict[str, Performance]:
    """All the cuts together, and each menu."""
    cuts = {ALL_CUTS: measured.cuts.selection} if measured.cuts else {}
    return joined(cuts, {name: menu.total for name, menu in measured.menus.items()})


def compared_cells(selection: Performance) -> Cells:
    """One significance is enough to compare by."""
    of_yields = [figure for figure in yield_figures(selection) if figure != "significance"]
    return cells(selection, [*COMPARED_FIGURES, *of_yields])


@context_within.register
def _measured_context(measured: Measured, outer: Context) -> Context:
    all_cuts = measured.cuts.selection if measured.cuts else None
    return replace(outer, cut_names=tuple(measured.cuts), all_cuts=all_cuts, selections=selections_of(measured))


@context_within.register
def _categories_context(categories: Categories, outer: Context) -> Context:
    """A budget is for all the events, and a category has only its share of the rate."""
    return replace(outer, budgets=())


@context_within.register
def _results_context(results: Results, outer: None) -> Context:
    return _measured_context(results, record_context(results))
