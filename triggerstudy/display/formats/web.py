"""A table as HTML, for the report and for notebooks."""

from collections.abc import Iterable
from html import escape
from importlib import resources

from triggerstudy.display.formats.content import Cell, TableContent, cell_text, doubt_of, holds_text
from triggerstudy.display.numbers import Quantity
from triggerstudy.stats.digits import WrittenError

_MOST_ROWS_IN_NOTEBOOKS = 200


def source_of(name: str) -> str:
    """The text of a style sheet or a script that is shipped in display/, such as "formats/table.css"."""
    return resources.files("triggerstudy.display").joinpath(name).read_text(encoding="utf-8")


def content_html(cell: Cell) -> str:
    """The cell's text, or its number and unit with unlike errors one above the other."""
    if not isinstance(cell, Quantity):
        return escape(cell_text(cell))
    digits = cell.digits()
    return " ".join([escape(digits.value), *map(_error_html, digits.errors), escape(cell.shown_unit)]).rstrip()


def _error_html(error: WrittenError) -> str:
    return f'<span class="triggerstudy-errors">+{error.up}<br>−{error.down}</span>' if error.down else str(error)


def as_html(table: TableContent, most_rows: int) -> str:
    """The first `most_rows` rows and the footnotes. table.css styles them."""
    headings = []
    columns = []
    for heading, cells in table.columns.items():
        is_text = holds_text(cells)
        attributes = ' class="text"' if is_text else ""
        headings.append(f"<th{attributes}>{escape(cell_text(heading))}</th>")
        columns.append([cell_html(table, cell, is_text) for cell in cells[:most_rows]])
    head = f"<thead><tr>{''.join(headings)}</tr></thead>"
    rows = "".join(f"<tr>{''.join(row)}</tr>" for row in zip(*columns))
    caption = f"<caption>{escape(table.title)}</caption>"
    notes = _notes_html(table.footnotes(most_rows))
    return _box(f'<table class="triggerstudy">{caption}{head}<tbody>{rows}</tbody></table>{notes}')


def notebook_html(tables: Iterable[TableContent], notes: Iterable[str] = ()) -> str:
    """Tables with their style, and notes on all of them."""
    shown = "".join(as_html(table, _MOST_ROWS_IN_NOTEBOOKS) for table in tables)
    return f"<style>{source_of('formats/table.css')}</style>{shown}{_box(_notes_html(notes))}"


def cell_html(table: TableContent, cell: Cell, is_among_text: bool, attributes: str = "") -> str:
    """One <td>, which is marked if its number is doubtful."""
    doubt = doubt_of(cell)
    if doubt:
        attributes += f' class="doubt" title="{escape(doubt)}"'
    elif is_among_text:
        attributes += ' class="text"'
    return f"<td{attributes}>{content_html(cell)}{table.mark(cell)}</td>"


def _notes_html(notes: Iterable[str]) -> str:
    return "".join(f'<p class="triggerstudy-note">{escape(note)}</p>' for note in notes)


def _box(content: str) -> str:
    # The two classes keep notebooks from setting $...$ as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto">{content}</div>'
