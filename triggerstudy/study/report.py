"""The order of the report of a run. Each measurement says in its sections.py what its own part holds."""

from pathlib import Path

from triggerstudy.display.outputs import write_extras
from triggerstudy.display.section import Answer, Layout, answers_of, layout_of, sections_of
from triggerstudy.display.shown import Shown
from triggerstudy.display.staging import Staging
from triggerstudy.measurements.shared.cells import LABELS, SIGNIFICANCES
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.shared.sections import study_layout
from triggerstudy.measurements.turn_ons.exports import export
from triggerstudy.study.results import Results
from triggerstudy.study.sections import signal_points_section


@layout_of.register
def _results_layout(results: Results) -> Layout:
    comparison = results.compare() if len(results.menus) > 1 else None
    measurements = (results.cuts, results.histograms, results.scans, comparison, results.menus, results.turn_ons)
    sections = [signal_points_section(results)] if context_of(results).signal_points else []
    for part in (*measurements, results.categories, results.variations):
        if part:
            sections += sections_of(part)
    answers = []
    for leading in _leading_parts(results):
        if leading:
            answers += answers_of(leading)
    if len(context_of(results).signal_points) > 1:
        answers = [_without_pooled_signal(answer) for answer in answers]
    return study_layout(results, results.title or "Trigger study", answers, sections)


def _without_pooled_signal(answer: Answer) -> Answer:
    """Signal points are alternatives, so their sum is no answer. The first section has each one's efficiency."""
    pooled = [LABELS[figure] for figure in ("efficiency", "purity", "signal_yield", *SIGNIFICANCES)]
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
