"""The kinds of plot that curves have."""

from collections.abc import Mapping
from functools import partial

from triggerstudy.display.drawing import Kinds
from triggerstudy.display.shown import plots_of
from triggerstudy.display.style import plain
from triggerstudy.measurements.curves.distribution_plot import draw_distribution
from triggerstudy.measurements.curves.result import Curve, Curves
from triggerstudy.measurements.curves.threshold_plots import draw_figures_vs_threshold, draw_rate_vs_threshold
from triggerstudy.measurements.shared.planes import Series, plane_plots


@plots_of.register(Curves)
def curves_plots(curves: Mapping[str, Curve]) -> Kinds:
    series = []
    for name, curve in curves.items():
        chosen = curve.chosen.row if curve.chosen else None
        series.append(Series(plain(name, 36), line=curve, mark=chosen, auc=curve.auc))
    return {
        **plane_plots(series),
        "rate_vs_threshold": partial(draw_rate_vs_threshold, curves),
    }


@plots_of.register
def curve_plots(curve: Curve) -> Kinds:
    return {
        **curves_plots({curve.name: curve}),
        "distribution": partial(draw_distribution, curve),
        "thresholds": partial(draw_figures_vs_threshold, curve),
    }
