"""The plots of a whole run: those of its cuts, its first menu, its scans and its first turn-on."""

from triggerstudy.display.drawing import Kinds
from triggerstudy.display.shown import plots_of
from triggerstudy.measurements.curves.plots import curves_plots
from triggerstudy.measurements.cuts.plots import cuts_plots
from triggerstudy.measurements.menus.plots import menu_plots
from triggerstudy.measurements.turn_ons.plots import turn_ons_plots
from triggerstudy.study.results import Results


@plots_of.register
def results_plots(results: Results) -> Kinds:
    parts = [cuts_plots(results.cuts)]
    if results.menus:
        parts.append(menu_plots(next(iter(results.menus.values()))))
    if results.scans:
        parts.append(curves_plots(results.scans))
    parts.append(turn_ons_plots(results.turn_ons))

    kinds: Kinds = {}
    for part in parts:
        for kind, drawing in part.items():
            kinds.setdefault(kind, drawing)  # of two parts with the same kind, the earlier is drawn
    return kinds
