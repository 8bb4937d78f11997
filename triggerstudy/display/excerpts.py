"""The part of a table that is printed when there is no room for all of it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from triggerstudy.display.formats import terminal
from triggerstudy.display.formats.content import Cell, is_known
from triggerstudy.display.numbers import Marked, Quantity
from triggerstudy.display.table import Table


def excerpt(table: Table, most_rows: int, width: int, most_blocks: int) -> Table:
    """Its most telling rows, and the columns that fit `most_blocks` blocks. The title says what is left out."""
    rows = _rows_to_show(table, most_rows)
    columns = {}
    last_heading = list(table.columns)[-1]
    for heading, cells in table.columns.items():
        # The last column is wrapped, and the others leave it half the width.
        longest = width if heading == last_heading else width // 2 - len(terminal.GAP)
        columns[heading] = [_clipped(cells[row], longest) for row in rows]
    with_all_columns = replace(table, columns=columns)

    headings = terminal.headings_that_fit(with_all_columns, width, most_blocks)
    loses_every_figure = _has_figures(with_all_columns, list(columns)) and not _has_figures(with_all_columns, headings)
    if loses_every_figure:
        headings = terminal.headings_that_fit(with_all_columns, width, most_blocks + 1)
    title = _title(table, len(rows), len(headings))
    return replace(table, title=title, columns={heading: columns[heading] for heading in headings})


def coarse_to_fine(count: int) -> list[int]:
    """The positions below `count`, in an order in which the first few are spread over all: ends, middle, quarters."""
    order = dict.fromkeys([0, count - 1])
    parts = 2
    while len(order) < count:
        order |= dict.fromkeys(round(part * (count - 1) / parts) for part in range(1, parts, 2))
        parts *= 2
    return list(order)


def _rows_to_show(table: Table, most_rows: int) -> list[int]:
    count = len(table)
    priorities = table.priorities
    if count <= most_rows:
        return list(range(count))
    if priorities.is_series:
        return sorted(coarse_to_fine(count)[:most_rows])

    rows = list(range(count))
    last_rows = [rows.pop()] if priorities.keeps_last_row else []
    heading = _ranking_heading(table)
    if heading:
        rows.sort(key=lambda row: _size(table.columns[heading][row]), reverse=True)
    return rows[: most_rows - len(last_rows)] + last_rows


def _ranking_heading(table: Table) -> str | None:
    return next((heading for heading in table.priorities.largest if heading in table.columns), None)


def _size(cell: Cell) -> float:
    """What rows are ranked by. A cell without a number comes last."""
    if cell is None or isinstance(cell, str) or not is_known(cell):
        return -1
    if isinstance(cell, Quantity):
        return abs(cell.estimate.value)
    return abs(cell.value if isinstance(cell, Marked) else cell)


def _clipped(cell: Cell, longest: int) -> Cell:
    """Text loses its middle, since names often differ at their ends, and a cut ends in its threshold."""
    if not isinstance(cell, str) or len(cell) <= longest:
        return cell
    end = longest // 2
    return f"{cell[: longest - end - 1]}…{cell[-end:]}"


def _has_figures(table: Table, headings: Sequence[str]) -> bool:
    cells = chain.from_iterable(table.columns[heading] for heading in headings)
    return any(isinstance(cell, Quantity) for cell in cells)


def _title(table: Table, rows: int, columns: int) -> str:
    parts = []
    if rows < len(table):
        heading = _ranking_heading(table)
        order = f", largest {heading} first" if heading else ""
        parts.append(f"{rows} of {len(table):,} rows{order}")
    if columns < len(table.columns):
        parts.append(f"{columns} of {len(table.columns):,} columns")
    return f"{table.title} [{'; '.join(parts)}]" if parts else table.title
