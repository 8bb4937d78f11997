"""The parts of a report that cut across measurements: signal points, categories and variations."""

from collections.abc import Mapping
from dataclasses import replace

from triggerstudy.display.section import Figure, Section, figures_for, sections_of
from triggerstudy.display.shown import Shown, plots_of, tables_of
from triggerstudy.display.table import Table, filled, stacked
from triggerstudy.measurements.curves.tables import n_minus_one_table
from triggerstudy.measurements.cuts.tables import has_yields
from triggerstudy.measurements.cuts.yields import yields_by_sample
from triggerstudy.measurements.shared.cells import YIELDS, yield_figures
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.turn_ons.tables import bin_tables
from triggerstudy.study.category_plots import named_categories
from triggerstudy.study.category_tables import (
    MOST_MEMBERS_LISTED,
    members_of,
    of_category,
    split_table,
    summary_table,
)
from triggerstudy.study.measured import measured_tables, with_figures
from triggerstudy.study.signal_points import signal_points_plots, signal_points_table
from triggerstudy.study.slices import Categories, Measured, Variations
from triggerstudy.study.variation_tables import shifts_table, varied_tables

_MOST_CATEGORIES_DRAWN = 6  # of the named ones, with plots of their own
_MOST_FIGURES_OF_A_CATEGORY = 4


def signal_points_section(measured: Measured) -> Section:
    figures = figures_for("", measured, *signal_points_plots(measured))
    return Section("Signal points", with_figures([signal_points_table(measured)]), figures)


@sections_of.register
def _categories_sections(categories: Categories) -> list[Section]:
    """The number of files and plots does not grow with that of the bins or values."""
    section = Section("Categories", with_figures([summary_table(categories)]))
    named = named_categories(categories)
    if len(named) > 1:
        section.figures.extend(figures_for("categories", categories, *_kinds_to_draw(categories)))
    named_tables = [replace(table, name=f"categories_{table.name}") for table in _by_member(named, "Category")]
    _add_details(section, named_tables, len(named))

    for name, category in categories.items():
        if not isinstance(category, Measured):
            members = members_of(category)
            section.figures.extend(figures_for(f"category_{name}", category, *_kinds_to_draw(category)))
            section.details.extend(of_category(name, with_figures([split_table(category)])))
            _add_details(section, of_category(name, _by_member(members, category.x_label)), len(members))
    for name, measured in list(named.items())[:_MOST_CATEGORIES_DRAWN]:
        section.figures.extend(_own_figures(name, measured))
    return [section]


def _add_details(section: Section, tables: list[Table], members: int) -> None:
    """Those of many categories would swamp the page, and are only written as CSV."""
    if members <= MOST_MEMBERS_LISTED:
        section.details.extend(tables)
    else:
        section.data.extend(tables)


def _by_member(members: Mapping[str, Measured], heading: str) -> list[Table]:
    """The tables of each measurement, such as the cutflow, with the lines of all the members in each."""
    return stacked({label: _fuller_tables(measured) for label, measured in members.items()}, heading)


def _fuller_tables(measured: Measured) -> list[Table]:
    tables = [*measured_tables(measured), *filled(n_minus_one_table(measured.scans))]
    if has_yields(measured.cuts):
        tables.append(yields_by_sample(measured.cuts))
    for turn_on in measured.turn_ons.values():
        tables += bin_tables(turn_on)
    for histogram in measured.histograms.asked_for().values():
        tables += tables_of(histogram)
    return tables


def _own_figures(name: str, measured: Measured) -> list[Figure]:
    """A category's cutflow, and the first plots of its histograms and turn-ons."""
    figures = figures_for("", measured.cuts, "cutflow") if measured.cuts else []
    for part in (measured.histograms.asked_for(), measured.turn_ons):
        if part:
            for section in sections_of(part):
                figures += section.figures
    shown = figures[:_MOST_FIGURES_OF_A_CATEGORY]
    return [replace(figure, name=f"category_{name}_{figure.name}", caption=name) for figure in shown]


def _kinds_to_draw(part: Shown) -> list[str]:
    """The signal's side, the background's side as a rate if there is one, and the purity. Data comes last."""
    cost = "rate" if context_of(part).yields_are_rates else "background_efficiency"
    return ["efficiency", cost, "purity", "data_efficiency"]


@sections_of.register
def _variations_sections(variations: Variations) -> list[Section]:
    selections = list(context_of(variations).selections.values())
    figures = []
    if selections:
        # A variation of the normalisation moves no efficiency, so yields show more where there are any.
        kinds = ["efficiency", *YIELDS] if yield_figures(selections[0]) else _kinds_to_draw(variations)
        drawable = [kind for kind in kinds if kind in plots_of(variations)]
        figures = figures_for("variations", variations, *drawable)
    varied = [replace(table, name=f"variations_{table.name}") for table in varied_tables(variations)]
    return [Section("Variations", with_figures([shifts_table(variations)]), figures, data=varied)]
