"""The menus' part of a report, and that of their comparison."""

from dataclasses import replace

from triggerstudy.display.section import (
    Answer,
    Expression,
    Figure,
    Section,
    answers_of,
    figures_for,
    sections_of,
)
from triggerstudy.display.shown import data_table_of
from triggerstudy.display.table import Cells, filled
from triggerstudy.measurements.curves.result import same_score
from triggerstudy.measurements.curves.sections import some_curves
from triggerstudy.measurements.curves.sliders import curve_sliders
from triggerstudy.measurements.menus.column_views import paths_by_column
from triggerstudy.measurements.menus.comparison import Comparison
from triggerstudy.measurements.menus.comparison_tables import comparison_tables
from triggerstudy.measurements.menus.result import Menu, Menus
from triggerstudy.measurements.menus.tables import (
    menu_by_sample,
    menu_tables,
    path_curves,
    rejection_table,
    signal_table,
    title_of,
)
from triggerstudy.measurements.shared.cells import cost_and_gain, quantity
from triggerstudy.measurements.shared.sections import expressions_of

_MOST_RATE_CURVES = 24
_MOST_COLUMNS_IN_ANSWER = 30


@answers_of.register
def _menus_answers(menus: Menus) -> list[Answer]:
    answers = []
    for menu in menus.values():
        answers.append(Answer(title_of(menu), cost_and_gain(menu.total)))
        if 0 < len(menu.columns) <= _MOST_COLUMNS_IN_ANSWER:
            rates: Cells = {name: quantity("rate", column.total.rate) for name, column in menu.columns.items()}
            answers.append(Answer(f"Rate of {menu.name}, by prescale column", rates))
    return answers


@sections_of.register
def _menus_sections(menus: Menus) -> list[Section]:
    return [_menu_section(menu) for menu in menus.values()]


def _menu_section(menu: Menu) -> Section:
    prefix = f"menu_{menu.name}"
    figures = figures_for(prefix, menu, "rates", "overlaps")
    curves = path_curves(menu)
    for names in same_score(curves)[:_MOST_RATE_CURVES]:
        figures += figures_for(f"{prefix}_{names[0]}", some_curves(menu, curves, names), "rate_vs_threshold")
    details = [rejection_table(menu), signal_table(menu), menu_by_sample(menu)]
    if menu.columns:
        figures += figures_for(prefix, menu, "columns")
        details += paths_by_column(menu.columns, menu.name)
    for name, profile in menu.rate_vs.items():
        stem = f"{prefix}_rate_vs_{name}"
        figures.append(Figure(stem, profile, "profile"))
        if profile.path_fits:
            figures += figures_for(stem, profile, "path_fits")
        details.append(replace(data_table_of(profile), name=stem))
    overlaps = replace(data_table_of(menu.overlaps), name=f"{prefix}_overlaps")
    return Section(
        f"Menu {menu.name}",
        menu_tables(menu),
        figures,
        filled(*details),
        data=[overlaps],
        expressions={prefix: _path_expressions(menu)},
        sliders=curve_sliders(curves),
    )


def _path_expressions(menu: Menu) -> dict[str, Expression]:
    """Without their own prescales, which the table has a column for."""
    definitions = {name: path.definition for name, path in menu.paths.items()}
    return expressions_of(definitions, with_prescales=False)


@sections_of.register
def _comparison_sections(comparison: Comparison) -> list[Section]:
    profiles = [f"rate_vs_{axis}" for axis in comparison.profiles()]
    figures = figures_for("comparison", comparison, "rate", "roc", "purity", "paths", *profiles)
    return [Section("Comparison", comparison_tables(comparison), figures)]
