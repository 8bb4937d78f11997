"""A table's cells as the page holds them: with the values to sort by, and each cut's or path's expression."""

import math
from collections.abc import Mapping
from html import escape

from triggerstudy.display.formats.content import Cell, cell_text, holds_text, is_known
from triggerstudy.display.formats.web import cell_html
from triggerstudy.display.numbers import Marked, NumberInWords, Quantity
from triggerstudy.display.section import Expression
from triggerstudy.display.table import Table

MOST_ROWS = 10_000  # a browser gets slow beyond; the table's files have them all
_LONGEST_UNFOLDED = 150  # characters of an expression


def rows_html(table: Table, expressions: Mapping[str, Expression]) -> str:
    """The body of the table. A name in the first column has its expression under it, if there is one."""
    columns = []
    for number, cells in enumerate(table.columns.values()):
        own_expressions = expressions if number == 0 else {}
        is_text = holds_text(cells)
        columns.append([_cell_html(table, cell, is_text, own_expressions) for cell in cells[:MOST_ROWS]])
    return "".join(f"<tr>{''.join(row)}</tr>\n" for row in zip(*columns))


def _cell_html(table: Table, cell: Cell, is_among_text: bool, expressions: Mapping[str, Expression]) -> str:
    value = _value_to_sort_by(cell)
    # JavaScript reads "Infinity", but not "inf".
    sort_attribute = "" if math.isnan(value) else f' data-value="{value:.15g}"'.replace("inf", "Infinity")
    if isinstance(cell, str) and cell:
        expression = _expression_html(expressions[cell]) if cell in expressions else ""
        return f'<td{sort_attribute} class="text"><div class="words">{escape(cell_text(cell))}</div>{expression}</td>'
    return cell_html(table, cell, is_among_text, sort_attribute)


def _value_to_sort_by(cell: Cell) -> float:
    """Fractions and rates are in their base units. What is only known to lie above a limit is the largest."""
    if isinstance(cell, NumberInWords):
        return cell.value
    if cell is None or isinstance(cell, str) or not is_known(cell):
        return math.nan
    if isinstance(cell, Quantity):
        return math.inf if cell.is_limit else cell.estimate.value
    return cell.value if isinstance(cell, Marked) else cell


def _expression_html(expression: Expression) -> str:
    """A long one is folded to a few lines, until it is clicked or has the keyboard's focus."""
    parts = "; ".join(expression.parts)
    is_long = len(expression.text) + len(parts) > _LONGEST_UNFOLDED
    attributes = 'class="expression long" tabindex="0"' if is_long else 'class="expression"'
    small_print = f" <small>{escape(cell_text(parts))}</small>" if parts else ""
    return f"<div {attributes}><code>{escape(cell_text(expression.text))}</code>{small_print}</div>"
