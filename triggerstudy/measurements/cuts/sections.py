"""The cuts' part of a report."""

from triggerstudy.display.section import Answer, Section, answers_of, figures_for, sections_of
from triggerstudy.measurements.cuts.result import VIEWS, Cuts
from triggerstudy.measurements.cuts.tables import (
    cutflow_by_sample,
    cutflow_tables,
    further_table,
    main_views,
    view_table,
)
from triggerstudy.measurements.shared.cells import cells


@answers_of.register
def _cuts_answers(cuts: Cuts) -> list[Answer]:
    return [Answer("All cuts together", cells(cuts.selection))]


@sections_of.register
def _cuts_sections(cuts: Cuts) -> list[Section]:
    details = [view_table(cuts, view) for view in VIEWS if view not in main_views(cuts)]
    details += [further_table(cuts, view) for view in VIEWS]
    details.append(cutflow_by_sample(cuts))
    return [Section("Cuts", cutflow_tables(cuts), figures_for("", cuts, "cutflow", "confusion"), details)]
