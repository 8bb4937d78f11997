"""Puts the page together, from a layout and the files that have been written for it."""

from dataclasses import dataclass, field
from pathlib import Path

from triggerstudy.base.frozen import frozen
from triggerstudy.display.formats.content import cell_text, doubt_of, holds_text, is_known
from triggerstudy.display.formats.web import content_html, source_of
from triggerstudy.display.page import tables
from triggerstudy.display.page.packing import packed, picture_address
from triggerstudy.display.page.sliders import slider_json
from triggerstudy.display.section import Answer, Layout, Section, long_parts_of
from triggerstudy.display.table import Table


@frozen
class SavedTable:
    """A table that has been written as CSV and as LaTeX. `stem` is the files' path without a suffix."""

    table: Table
    stem: Path


@frozen
class Picture:
    """A plot that has been drawn as PNG and as PDF. `stem` is the files' path without a suffix."""

    name: str
    stem: Path
    caption: str


@dataclass
class SavedSection:
    """A section, with the files of its tables, of its folded tables and of its plots."""

    section: Section
    tables: list[SavedTable]
    details: list[SavedTable]
    pictures: list[Picture] = field(default_factory=list)


def write_page(path: Path, layout: Layout, sections: list[SavedSection]) -> None:
    """Writes the page, which holds a copy of each of the sections' files."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("triggerstudy", "display"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        cell_text=cell_text,
        content_html=content_html,
        doubt_of=doubt_of,
        holds_text=holds_text,
        long_parts_of=long_parts_of,
        most_rows=tables.MOST_ROWS,
        packed=packed,
        packed_sliders=_packed_sliders,
        picture_address=picture_address,
        rows_html=tables.rows_html,
        source_of=source_of,
    )
    answers = [_known_part(answer) for answer in layout.answers]
    page = environment.get_template("page/page.html").stream(
        layout=layout,
        answers=[answer for answer in answers if answer.cells],
        sections=[saved for saved in sections if saved.tables or saved.details or saved.pictures],
    )
    # Piece by piece, so that hundreds of pictures are never in memory together.
    page.dump(str(path), encoding="utf-8", errors="replace")


def _packed_sliders(section: Section) -> dict[str, str]:
    """By their names. The browser unpacks only the one that is chosen."""
    return {slider.name: packed(slider_json(slider).encode()) for slider in section.sliders if len(slider.stops) > 1}


def _known_part(answer: Answer) -> Answer:
    return Answer(answer.title, {label: cell for label, cell in answer.cells.items() if is_known(cell)})
