"""The order of the report of a run. Each measurement says in its sections.py what its own part holds."""

from dataclasses import replace
from pathlib import Path

from triggerstudy.display.outputs import write_extras
from triggerstudy.display.section import Answer, Layout, Section, answers_of, layout_of, sections_of
from triggerstudy.display.shown import Shown
from triggerstudy.display.staging import Staging
from triggerstudy.display.table import filled
from triggerstudy.measurements.shared.cells import LABELS
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.shared.point_tables import POOLED_FIGURES, pools_signal_points
from triggerstudy.measurements.shared.sections import study_layout
from triggerstudy.measurements.turn_ons.exports import export
from triggerstudy.study.category_tables import categories_by_point
from triggerstudy.study.results import Results
from triggerstudy.study.sections import signal_points_section
from triggerstudy.study.tables import measured_by_point
from triggerstudy.study.variation_tables import variations_by_point


@layout_of.register
def _results_layout(results: Results) -> Layout:
    comparison = results.compare() if len(results.menus) > 1 else None
    measurements = (results.cuts, results.histograms, results.scans, comparison, results.menus, results.turn_ons)
    sections = []
    for part in (*measurements, results.categories, results.variations):
        if part:
            sections += sections_of(part)
    if context_of(results).signal_points:
        sections.insert(0, _points_section(results, sections))
    answers = []
    for leading in _leading_parts(results):
        if leading:
            answers += answers_of(leading)
    if pools_signal_points(results):
        answers = [_without_pooled_signal(answer) for answer in answers]
    return study_layout(results, results.title or "Trigger study", answers, sections)


def _points_section(results: Results, others: list[Section]) -> Section:
    """Its details are those of the tables by signal point that the other sections lack."""
    shown: set[str] = set()
    for section in others:
        shown.update(table.name for table in section.tables + section.details)
    tables = measured_by_point(results)
    tables += filled(categories_by_point(results.categories), variations_by_point(results.variations))
    return replace(signal_points_section(results), details=[table for table in tables if table.name not in shown])


def _without_pooled_signal(answer: Answer) -> Answer:
    """Signal points are alternatives, so their sum is no answer. The first section has each one's efficiency."""
    pooled = [LABELS[figure] for figure in POOLED_FIGURES]
    return Answer(answer.title, {label: cell for label, cell in answer.cells.items() if label not in pooled})


def _leading_parts(results: Results) -> list[Shown]:
    """Curves and turn-ons lead the page only where no selection does."""
    if results.cuts:
        return [results.cuts, results.menus]
    if results.menus:
        return [results.scans, results.menus]
    return [results.scans, results.turn_ons]


@write_extras.register
def _write_exports(results: Results, staging: Staging, folder: Path) -> None:
    if results.turn_ons:
        export(results.turn_ons, results, staging)
