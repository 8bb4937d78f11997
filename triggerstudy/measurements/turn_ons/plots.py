"""The kinds of plot that turn-ons have."""

from dataclasses import replace
from functools import partial

from triggerstudy.display.drawing import Kinds
from triggerstudy.display.shown import context_within, plots_of
from triggerstudy.measurements.shared.context import Context
from triggerstudy.measurements.turn_ons.curve_plots import draw_efficiency, draw_regions
from triggerstudy.measurements.turn_ons.map_plots import draw_map, draw_ratio_map
from triggerstudy.measurements.turn_ons.peak_plot import draw_peak
from triggerstudy.measurements.turn_ons.result import Peak, TurnOn, TurnOns
from triggerstudy.measurements.turn_ons.scaling_plot import draw_scaling


@context_within.register
def _turn_on_context(turn_on: TurnOn, outer: Context) -> Context:
    return replace(outer, turn_on=outer.turn_on or turn_on.name)


@plots_of.register
def turn_on_plots(turn_on: TurnOn) -> Kinds:
    return {
        "efficiency": partial(draw_efficiency, turn_on),
        "map": partial(draw_map, turn_on),
        "ratio_map": partial(draw_ratio_map, turn_on),
        "regions": partial(draw_regions, turn_on),
        "scaling": partial(draw_scaling, turn_on),
    }


@plots_of.register
def peak_plots(peak: Peak) -> Kinds:
    return {"peak": partial(draw_peak, peak)}


@plots_of.register
def turn_ons_plots(turn_ons: TurnOns) -> Kinds:
    """Those of the first."""
    if not turn_ons:
        return {}
    return turn_on_plots(next(iter(turn_ons.values())))
