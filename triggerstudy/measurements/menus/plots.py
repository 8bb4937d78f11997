"""The kinds of plot that menus, their parts and their comparisons have."""

from dataclasses import replace
from functools import partial

from triggerstudy.display.drawing import Kinds
from triggerstudy.display.shown import context_within, plots_of
from triggerstudy.measurements.curves.plots import curve_plots
from triggerstudy.measurements.curves.threshold_plots import draw_rate_vs_threshold
from triggerstudy.measurements.menus.comparison import Comparison
from triggerstudy.measurements.menus.overlap_plot import draw_overlaps
from triggerstudy.measurements.menus.path_plots import draw_columns, draw_path_changes, draw_rates
from triggerstudy.measurements.menus.profile_plots import draw_compared_profiles, draw_path_fits, draw_rate_profile
from triggerstudy.measurements.menus.result import Columns, Menu, Menus, Overlaps, PathResult, RateProfile
from triggerstudy.measurements.menus.tables import path_curves
from triggerstudy.measurements.shared.context import Context, limits_on_any
from triggerstudy.measurements.shared.planes import selection_plots
from triggerstudy.measurements.shared.plots import performance_plots


@context_within.register
def _menu_context(menu: Menu, outer: Context) -> Context:
    variables = {name: curve.variable for name, curve in path_curves(menu).items()}
    return replace(outer.of_menu(menu.name), path_variables=variables)


@plots_of.register
def menu_plots(menu: Menu) -> Kinds:
    return {
        "rates": partial(draw_rates, menu),
        "overlaps": partial(draw_overlaps, menu.overlaps),
        "rate_vs_threshold": partial(draw_rate_vs_threshold, path_curves(menu)),
        **(columns_plots(menu.columns) if menu.columns else {}),
    }


@plots_of.register
def columns_plots(columns: Columns) -> Kinds:
    return {"columns": partial(draw_columns, columns)}


@plots_of.register
def menus_plots(menus: Menus) -> Kinds:
    """The menus side by side, and the plots of the first."""
    if not menus:
        return {}
    totals = {name: menu.total for name, menu in menus.items()}
    first = next(iter(menus.values()))
    return {**selection_plots(totals, limits_on_any(totals.values())), **menu_plots(first)}


@plots_of.register
def path_plots(path: PathResult) -> Kinds:
    if path.curve is None:
        return performance_plots(path)
    of_curve = curve_plots(path.curve)
    return {
        "rate_vs_threshold": of_curve["rate_vs_threshold"],  # first, so that it is the default
        **of_curve,
        **performance_plots(path),
    }


@plots_of.register
def overlaps_plots(overlaps: Overlaps) -> Kinds:
    return {"overlaps": partial(draw_overlaps, overlaps)}


@plots_of.register
def rate_profile_plots(profile: RateProfile) -> Kinds:
    return {"profile": partial(draw_rate_profile, profile), "path_fits": partial(draw_path_fits, profile)}


@plots_of.register
def comparison_plots(comparison: Comparison) -> Kinds:
    totals = {name: selection.total for name, selection in comparison.entrants.items()}
    kinds = selection_plots(totals, comparison.limits)
    kinds["paths"] = partial(draw_path_changes, comparison)
    for axis, profiles in comparison.profiles().items():
        kinds[f"rate_vs_{axis}"] = partial(draw_compared_profiles, profiles, comparison.limits)
    return kinds
