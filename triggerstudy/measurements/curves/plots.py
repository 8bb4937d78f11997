"""The kinds of plot that curves have."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from triggerstudy.display.drawing import Kinds
from triggerstudy.display.shown import plots_of
from triggerstudy.measurements.curves.conditions import conditions_of
from triggerstudy.measurements.curves.distribution_plot import draw_distribution
from triggerstudy.measurements.curves.n_minus_one import N_MINUS_ONE, with_other_cuts
from triggerstudy.measurements.curves.result import Curve, Curves
from triggerstudy.measurements.curves.threshold_plots import draw_figures_vs_threshold, draw_rate_vs_threshold
from triggerstudy.measurements.shared.context import ALL_CUTS, context_of
from triggerstudy.measurements.shared.planes import ALL_CUTS_LOOK, PLANES, Series, draw_plane, plane_plots

_N_MINUS_ONE_TITLE = "N−1: with the other cuts applied"


@plots_of.register(Curves)
def curves_plots(curves: Mapping[str, Curve]) -> Kinds:
    series = []
    for name, curve in curves.items():
        chosen = curve.chosen.row if curve.chosen else None
        series.append(Series(name, line=curve, mark=chosen, auc=curve.auc, variable=curve.variable))
    return {
        **plane_plots(series + _all_cuts_point(curves), limits=conditions_of(curves.values())),
        "rate_vs_threshold": partial(draw_rate_vs_threshold, curves),
        **_n_minus_one_planes(curves),
    }


@plots_of.register
def curve_plots(curve: Curve) -> Kinds:
    kinds: Kinds = {
        **curves_plots({curve.name: curve}),
        "distribution": partial(draw_distribution, curve),
        "thresholds": partial(draw_figures_vs_threshold, curve),
    }
    n_minus_one = with_other_cuts(curve)
    if n_minus_one:
        # The distribution gives both plots the same range of thresholds.
        n_minus_one = replace(n_minus_one, distribution=curve.distribution)
        template = "{}, with the other cuts applied"
        kinds[f"{N_MINUS_ONE}_thresholds"] = partial(draw_figures_vs_threshold, n_minus_one, y_template=template)
    return kinds


def _n_minus_one_planes(curves: Mapping[str, Curve]) -> Kinds:
    """The cuts' curves all go through the whole selection, which is what a budget is for."""
    series = []
    for name, curve in curves.items():
        n_minus_one = with_other_cuts(curve)
        if n_minus_one:
            series.append(Series(name, line=n_minus_one, variable=curve.variable))
    if not series:
        return {}
    series += _all_cuts_point(curves)
    budgets = context_of(next(iter(curves.values()))).of_menu(None).limits
    limits = conditions_of(curves.values()) + budgets
    return {
        f"{N_MINUS_ONE}_{kind}": partial(draw_plane, kind, series, True, title=_N_MINUS_ONE_TITLE, limits=limits)
        for kind in PLANES
    }


def _all_cuts_point(curves: Mapping[str, Curve]) -> list[Series]:
    """The whole selection, if these curves have other cuts beside them."""
    for curve in curves.values():
        if with_other_cuts(curve):
            return [Series(ALL_CUTS, mark=context_of(curve).all_cuts, look=ALL_CUTS_LOOK)]
    return []
