"""The report as one self-contained HTML page."""

import base64
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from triggerstudy.config.writing import as_text
from triggerstudy.display.numbers import Quantity
from triggerstudy.display.section import Layout
from triggerstudy.display.table import CSS, quantity_html
from triggerstudy.measurements.shared.input_tables import method_note
from triggerstudy.measurements.shared.record import Record


def page(result: Any, layout: Layout, images: Mapping[int, Path]) -> str:
    """`images` holds the PNG of each figure that could be drawn, by the figure's id."""
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters["table"] = lambda table: Markup(table.html())
    environment.filters["quantity"] = lambda quantity: Markup(quantity_html(quantity))
    record = result if isinstance(result, Record) else None
    answers = {
        title: known
        for title, cells in layout.answers.items()
        if (known := {label: cell for label, cell in cells.items() if isinstance(cell, Quantity) and cell.known})
    }
    pictures = [
        [
            (figure.name, base64.b64encode(images[id(figure)].read_bytes()).decode())
            for figure in section.figures
            if id(figure) in images
        ]
        for section in layout.sections
    ]
    template = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        title=layout.title,
        answers=answers,
        sections=[(section, shown) for section, shown in zip(layout.sections, pictures) if section.tables or shown],
        record=record,
        method=record and method_note(record),
        study=record and as_text(record.definition),
        table_css=Markup(CSS),
    )
