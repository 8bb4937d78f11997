"""The curves' part of a report."""

from collections.abc import Mapping, Sequence

from triggerstudy.display.numbers import Quantity
from triggerstudy.display.section import Answer, Figure, Section, answers_of, figures_for, sections_of
from triggerstudy.display.shown import Shown, excerpt_of
from triggerstudy.measurements.curves.result import Curve, Curves
from triggerstudy.measurements.curves.tables import curve_points, curves_tables

_CURVES_IN_ONE_PLOT = 10
_MOST_ANSWERS = 6


@answers_of.register
def _curves_answers(curves: Curves) -> list[Answer]:
    names = list(curves)[:_MOST_ANSWERS]
    return [Answer("Area under the ROC curve", {name: Quantity(curves[name].auc) for name in names})]


@sections_of.register
def _curves_sections(curves: Curves) -> list[Section]:
    points = [curve_points(curve, f"curve_{name}") for name, curve in curves.items()]
    own_figures = []
    for name, curve in curves.items():
        own_figures += figures_for(name, curve, "distribution", "thresholds")
    return [
        Section("Curves", curves_tables(curves), _overlays(curves), data=points),
        Section("Variables", figures=own_figures),
    ]


def _overlays(curves: Curves) -> list[Figure]:
    """The curves over one another, a few at a time: roc, then curves_2_roc and so on."""
    names = list(curves)
    figures = []
    for number, start in enumerate(range(0, len(names), _CURVES_IN_ONE_PLOT), start=1):
        group = some_curves(curves, curves, names[start : start + _CURVES_IN_ONE_PLOT])
        prefix = f"curves_{number}" if number > 1 else ""
        figures += figures_for(prefix, group, "roc", "rejection", "purity", "rate")
    return figures


def some_curves(owner: Shown, curves: Mapping[str, Curve], names: Sequence[str]) -> Curves:
    """The named curves, to be drawn together in the style of the result that owns them."""
    return excerpt_of(owner, Curves({name: curves[name] for name in names}))
