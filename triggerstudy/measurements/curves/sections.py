"""The curves' part of a report."""

from collections.abc import Collection, Mapping, Sequence

from triggerstudy.display.numbers import Quantity
from triggerstudy.display.section import Answer, Expression, Figure, Section, answers_of, figures_for, sections_of
from triggerstudy.display.shown import Shown, excerpt_of, plots_of
from triggerstudy.display.table import Table, filled
from triggerstudy.measurements.curves.n_minus_one import N_MINUS_ONE, with_other_cuts
from triggerstudy.measurements.curves.result import Curve, Curves
from triggerstudy.measurements.curves.sliders import curve_sliders
from triggerstudy.measurements.curves.tables import (
    alone_table,
    curve_points,
    curves_tables,
    n_minus_one_table,
    working_points,
)
from triggerstudy.measurements.shared.planes import PLANES

_CURVES_IN_ONE_PLOT = 10
_MOST_ANSWERS = 6


@answers_of.register
def _curves_answers(curves: Curves) -> list[Answer]:
    names = list(curves)[:_MOST_ANSWERS]
    return [Answer("Area under the ROC curve", {name: Quantity(curves[name].auc) for name in names})]


@sections_of.register
def _curves_sections(curves: Curves) -> list[Section]:
    """N−1 leads where there are other cuts, since that is how cuts are tuned."""
    points = []
    own_figures = []
    for name, curve in curves.items():
        points.append(curve_points(curve, f"curve_{name}"))
        n_minus_one = with_other_cuts(curve)
        if n_minus_one:
            points.append(curve_points(n_minus_one, f"curve_{name}_{N_MINUS_ONE}"))
        thresholds = f"{N_MINUS_ONE}_thresholds" if n_minus_one else "thresholds"
        own_figures += figures_for(name, curve, "distribution", thresholds)
    variables = Section("Variables", figures=own_figures)

    table = n_minus_one_table(curves)
    if not len(table):
        return [_leading_section("Curves", curves, curves_tables(curves), PLANES, points), variables]
    planes = [f"{N_MINUS_ONE}_{plane}" for plane in PLANES]
    return [
        _leading_section("N−1 curves", curves, filled(table, working_points(curves)), planes, []),
        Section("Curves alone", [alone_table(curves)], _overlays(curves, PLANES), data=points),
        variables,
    ]


def _leading_section(
    title: str, curves: Curves, tables: list[Table], planes: Collection[str], data: list[Table]
) -> Section:
    """The first section of the curves has their expressions and their sliders."""
    expressions = {name: Expression(f"{curve.variable} {curve.operator} threshold") for name, curve in curves.items()}
    return Section(
        title,
        tables,
        _overlays(curves, planes),
        data=data,
        expressions={tables[0].name: expressions},
        sliders=curve_sliders(curves),
    )


def _overlays(curves: Curves, kinds: Collection[str]) -> list[Figure]:
    """The curves over one another, a few at a time: roc, then curves_2_roc and so on."""
    names = list(curves)
    figures = []
    for number, start in enumerate(range(0, len(names), _CURVES_IN_ONE_PLOT), start=1):
        group = some_curves(curves, curves, names[start : start + _CURVES_IN_ONE_PLOT])
        prefix = f"curves_{number}" if number > 1 else ""
        figures += figures_for(prefix, group, *(kind for kind in kinds if kind in plots_of(group)))
    return figures


def some_curves(owner: Shown, curves: Mapping[str, Curve], names: Sequence[str]) -> Curves:
    """The named curves, to be drawn together in the style of the result that owns them."""
    return excerpt_of(owner, Curves({name: curves[name] for name in names}))
