"""Writes a result's JSON, tables, exports, plots and page."""

from functools import singledispatch
from pathlib import Path
from typing import Any

from triggerstudy.display import saving
from triggerstudy.display.section import Layout, layout_of
from triggerstudy.display.staging import Staging, staged


def save(result: Any, folder: Path, plots: bool) -> Path:
    """Returns the page, or without plots the JSON."""
    kind, layout = type(result).__name__.lower(), layout_of(result)
    with staged(folder, kind) as staging:
        write_text(staging.folder / f"{kind}.json", saving.to_json(result))
        for section in layout.sections:
            for table in (*section.tables, *section.details, *section.data):
                stem = staging.stem("tables", table.name)
                write_text(stem.with_suffix(".csv"), table.csv())
                if not any(table is data for data in section.data):
                    write_text(stem.with_suffix(".tex"), table.latex())
        write_extras(result, staging, folder)
        if plots:
            _write_page(result, layout, staging)
    return folder / ("report.html" if plots else f"{kind}.json")


def write_text(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", errors="replace", newline="")


@singledispatch
def write_extras(result: Any, staging: Staging, folder: Path) -> None:
    """Writes the further files that one kind of result has. `folder` is where they will end up."""


def _write_page(result: Any, layout: Layout, staging: Staging) -> None:
    from triggerstudy.display.page import page
    from triggerstudy.display.rendering import render_all

    figures = [figure for section in layout.sections for figure in section.figures]
    stems = [staging.stem("plots", figure.name) for figure in figures]
    drawn = render_all([(figure.result, figure.kind, stem) for figure, stem in zip(figures, stems)])
    images = {id(figure): stem.with_suffix(".png") for figure, stem, done in zip(figures, stems, drawn) if done}
    write_text(staging.folder / "report.html", page(result, layout, images))
