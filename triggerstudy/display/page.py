"""The report as one self-contained HTML page."""

import base64
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from triggerstudy.display.formats.web import CSS, quantity_html
from triggerstudy.display.numbers import Quantity
from triggerstudy.display.section import Answer, Layout


@dataclass(frozen=True)
class Picture:
    """A plot that has been drawn into a PNG file."""

    name: str
    file: Path
    caption: str

    def encoded(self) -> str:
        """The file in base64, as the page holds it."""
        return base64.b64encode(self.file.read_bytes()).decode()


def write_page(path: Path, layout: Layout, pictures: list[list[Picture]]) -> None:
    """Writes the page. `pictures` has a list for each of the layout's sections."""
    import jinja2

    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string(resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8"))
    answers = [_known_part(answer) for answer in layout.answers]
    sections = [
        (section, drawn)
        for section, drawn in zip(layout.sections, pictures)
        if section.tables or section.details or drawn
    ]
    page = template.stream(
        layout=layout,
        answers=[answer for answer in answers if answer.cells],
        sections=sections,
        quantity_html=quantity_html,
        table_css=CSS,
    )
    # Piece by piece, so that hundreds of pictures are never in memory together.
    page.dump(str(path), encoding="utf-8", errors="replace")


def _known_part(answer: Answer) -> Answer:
    cells = answer.cells.items()
    return Answer(answer.title, {label: cell for label, cell in cells if isinstance(cell, Quantity) and cell.known})
