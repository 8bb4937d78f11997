"""The order of the report of a run. Each measurement says in its sections.py what its own part holds."""

from pathlib import Path

from triggerstudy.display.outputs import write_extras
from triggerstudy.display.section import Layout, answers_of, layout_of, sections_of
from triggerstudy.display.shown import Shown
from triggerstudy.display.staging import Staging
from triggerstudy.measurements.shared.sections import study_layout
from triggerstudy.measurements.turn_ons.exports import export
from triggerstudy.study.results import Results


@layout_of.register
def _results_layout(results: Results) -> Layout:
    comparison = results.compare() if len(results.menus) > 1 else None
    sections = []
    for part in (results.cuts, results.scans, comparison, results.menus, results.turn_ons):
        if part:
            sections += sections_of(part)
    answers = []
    for leading in _leading_parts(results):
        if leading:
            answers += answers_of(leading)
    return study_layout(results, results.title or "Trigger study", answers, sections)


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
