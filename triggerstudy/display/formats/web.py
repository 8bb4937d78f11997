"""A table as HTML, for the report and for notebooks."""

from collections.abc import Iterable
from html import escape

from triggerstudy.display.formats.content import Cell, TableContent, cell_text, doubt_of, holds_text
from triggerstudy.display.numbers import Quantity
from triggerstudy.stats.digits import WrittenError

# No colour is fixed, so that it reads in light and dark themes alike.
CSS = """
table.triggerstudy { border-collapse: collapse; margin: .8em 0 .3em; color: inherit;
  font-variant-numeric: tabular-nums; }
table.triggerstudy caption { caption-side: top; text-align: left; font-weight: 600; padding: .3em 0; color: inherit; }
table.triggerstudy th, table.triggerstudy td {
  padding: .3em .7em; text-align: right; white-space: nowrap; border-bottom: 1px solid rgba(128, 128, 128, .3); }
table.triggerstudy th { vertical-align: bottom; white-space: normal; }
table.triggerstudy .text { text-align: left; white-space: normal; }
table.triggerstudy .doubt { background: rgba(248, 156, 32, .22); }
.triggerstudy-errors { display: inline-block; font-size: .72em; line-height: 1.05;
  text-align: left; vertical-align: middle; }
.triggerstudy-note { margin: .15em 0; font-size: .85em; opacity: .8; }
"""

_MOST_ROWS_IN_NOTEBOOKS = 200


def quantity_html(quantity: Quantity) -> str:
    """The number and its unit, with unlike errors one above the other."""
    digits = quantity.digits()
    return " ".join([escape(digits.value), *map(_error_html, digits.errors), escape(quantity.shown_unit)]).rstrip()


def _error_html(error: WrittenError) -> str:
    return f'<span class="triggerstudy-errors">+{error.up}<br>−{error.down}</span>' if error.down else str(error)


def as_html(table: TableContent, most_rows: int) -> str:
    """The first `most_rows` rows and the footnotes. `CSS` styles them."""
    headings = []
    columns = []
    for heading, cells in table.columns.items():
        attributes = ' class="text"' if holds_text(cells) else ""
        headings.append(f"<th{attributes}>{escape(cell_text(heading))}</th>")
        columns.append([_cell_html(table, cell, attributes) for cell in cells[:most_rows]])
    head = f"<thead><tr>{''.join(headings)}</tr></thead>"
    rows = "".join(f"<tr>{''.join(row)}</tr>" for row in zip(*columns))
    caption = f"<caption>{escape(table.title)}</caption>"
    notes = _notes_html(table.footnotes(most_rows))
    return _box(f'<table class="triggerstudy">{caption}{head}<tbody>{rows}</tbody></table>{notes}')


def notebook_html(tables: Iterable[TableContent], notes: Iterable[str] = ()) -> str:
    """Tables with their style, and notes on all of them."""
    shown = "".join(as_html(table, _MOST_ROWS_IN_NOTEBOOKS) for table in tables)
    return f"<style>{CSS}</style>{shown}{_box(_notes_html(notes))}"


def _cell_html(table: TableContent, cell: Cell, attributes: str) -> str:
    content = quantity_html(cell) if isinstance(cell, Quantity) else escape(cell_text(cell))
    doubt = doubt_of(cell)
    if doubt:
        return f'<td class="doubt" title="{escape(doubt)}">{content}{table.mark(cell)}</td>'
    return f"<td{attributes}>{content}</td>"


def _notes_html(notes: Iterable[str]) -> str:
    return "".join(f'<p class="triggerstudy-note">{escape(note)}</p>' for note in notes)


def _box(content: str) -> str:
    # The two classes keep notebooks from setting $...$ as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto">{content}</div>'
