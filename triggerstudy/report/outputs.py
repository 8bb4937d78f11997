"""Writes a result's JSON, tables, exports, plots and page."""

from pathlib import Path
from typing import Any

from triggerstudy.errors import StudyError
from triggerstudy.report.files import Staging, staged
from triggerstudy.report.layout import Layout, layout_of
from triggerstudy.results import saving
from triggerstudy.results.optimization import Optimization
from triggerstudy.results.results import Results


def save(result: Any, folder: Path, plots: bool) -> Path:
    """Returns the page, or without plots the JSON."""
    kind, layout = type(result).__name__.lower(), layout_of(result)
    with staged(folder, kind) as staging:
        _write(staging.folder / f"{kind}.json", saving.to_json(result))
        for section in layout.sections:
            for table in (*section.tables, *section.details, *section.data):
                stem = staging.stem("tables", table.name)
                _write(stem.with_suffix(".csv"), table.csv())
                if not any(table is data for data in section.data):
                    _write(stem.with_suffix(".tex"), table.latex())
        if isinstance(result, Results) and result.turn_ons:
            from triggerstudy.report.exports import export

            export(result, staging)
        if isinstance(result, Optimization) and (study := _study_text(result, folder)):
            _write(staging.folder / result.study_path(folder).name, study)
        if plots:
            _write_page(result, layout, staging)
    return folder / ("report.html" if plots else f"{kind}.json")


def _write(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", errors="replace", newline="")


def _study_text(result: Optimization, folder: Path) -> str | None:
    try:
        return result.study.to_yaml(folder)
    except StudyError:
        return None  # loaded from JSON, or made of arrays


def _write_page(result: Any, layout: Layout, staging: Staging) -> None:
    from triggerstudy.plots.rendering import render_all
    from triggerstudy.report.page import page

    figures = [figure for section in layout.sections for figure in section.figures]
    stems = [staging.stem("plots", figure.name) for figure in figures]
    drawn = render_all([(figure.result, figure.kind, stem) for figure, stem in zip(figures, stems)])
    images = {id(figure): stem.with_suffix(".png") for figure, stem, done in zip(figures, stems, drawn) if done}
    _write(staging.folder / "report.html", page(result, layout, images))
