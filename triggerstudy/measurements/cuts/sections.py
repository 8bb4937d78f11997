"""The cuts' part of a report."""

from triggerstudy.display.section import Answer, Section, answers_of, figures_for, sections_of
from triggerstudy.measurements.cuts.result import VIEWS, Cuts
from triggerstudy.measurements.cuts.tables import (
    cutflow_by_sample,
    cuts_tables,
    further_table,
    has_yields,
    main_views,
    view_table,
)
from triggerstudy.measurements.cuts.yields import yields_by_sample, yields_table
from triggerstudy.measurements.shared.cells import MAIN, cells, yield_figures
from triggerstudy.measurements.shared.sections import expressions_of


@answers_of.register
def _cuts_answers(cuts: Cuts) -> list[Answer]:
    return [Answer("All cuts together", cells(cuts.selection, MAIN + yield_figures(cuts.selection)))]


@sections_of.register
def _cuts_sections(cuts: Cuts) -> list[Section]:
    details = [view_table(cuts, view) for view in VIEWS if view not in main_views(cuts)]
    details += [further_table(cuts, view) for view in VIEWS]
    details.append(cutflow_by_sample(cuts))
    if not has_yields(cuts):
        details += [yields_table(cuts), yields_by_sample(cuts)]
    tables = cuts_tables(cuts)
    figures = figures_for("", cuts, "cutflow", "confusion")
    expressions = expressions_of({name: cut.definition for name, cut in cuts.items()})
    return [Section("Cuts", tables, figures, details, expressions={tables[0].name: expressions})]
