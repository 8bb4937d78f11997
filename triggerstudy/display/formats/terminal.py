"""A table as plain text that fits the terminal.

rich's tables will not do: they make a wide table fit by folding or cutting its cells, which tears numbers from their
errors. Here a number is never broken, and the columns that do not fit go on in a further block.
"""

import shutil
import textwrap

from triggerstudy.base.frozen import frozen
from triggerstudy.display.formats.content import TableContent, cell_text, holds_text

GAP = "  "
_RULE = "─"
_USUAL_TERMINAL = (120, 24)
_NARROWEST_TERMINAL = 60
_NARROWEST_WRAPPED_COLUMN = 40
_LONGEST_UNBROKEN_HEADING = 12


@frozen
class _Column:
    heading: list[str]  # its lines
    body: list[str]
    width: int
    is_text: bool

    def lines(self, heading_height: int) -> list[str]:
        blanks = [""] * (heading_height - len(self.heading))
        lines = [*blanks, *self.heading, _RULE * self.width, *self.body]
        return [line.ljust(self.width) if self.is_text else line.rjust(self.width) for line in lines]


def width() -> int:
    """That of the terminal, in characters."""
    return max(shutil.get_terminal_size(_USUAL_TERMINAL).columns, _NARROWEST_TERMINAL)


def headings_that_fit(table: TableContent, terminal_width: int, most_blocks: int) -> list[str]:
    """Those of the columns that matter most, in the table's own order."""
    kept: dict[str, _Column] = {}
    for group in _most_important_first(table):
        tried = dict(kept)
        for heading in group:
            tried[heading] = _column(table, heading, len(table))
        in_order = {heading: tried[heading] for heading in table.columns if heading in tried}
        if len(_blocks(list(in_order.values()), terminal_width)) > most_blocks:
            break
        kept = in_order
    return list(kept)


def _most_important_first(table: TableContent) -> list[list[str]]:
    """The table's headings, in groups that are kept or left out together."""
    minor_groups = []
    for entry in reversed(table.priorities.minor):
        group = [entry] if isinstance(entry, str) else entry
        minor_groups.append([heading for heading in group if heading in table.columns])
    minor_headings = set().union(*minor_groups)
    return [[heading] for heading in table.columns if heading not in minor_headings] + minor_groups


def as_text(table: TableContent, most_rows: int, terminal_width: int) -> str:
    """The title, the first `most_rows` rows and the footnotes."""
    columns = [_column(table, heading, most_rows) for heading in table.columns]
    lines = [cell_text(table.title)]
    for number, block in enumerate(_blocks(columns, terminal_width)):
        if number > 0:
            lines.append("")
        lines += _block_lines(block, terminal_width)
    lines += [cell_text(note) for note in table.footnotes(most_rows)]
    return "\n".join(lines)


def _column(table: TableContent, heading: str, most_rows: int) -> _Column:
    cells = table.columns[heading][:most_rows]
    marks = [table.mark(cell) for cell in cells]
    no_mark = " " if any(marks) else ""  # keeps the digits of marked and unmarked numbers in line
    body = [cell_text(cell) + (mark or no_mark) for cell, mark in zip(cells, marks)]
    longest_cell = max(map(len, body), default=0)
    column_width = max(longest_cell, _heading_width(heading))
    heading_lines = textwrap.wrap(cell_text(heading), column_width, break_on_hyphens=False)
    return _Column(heading_lines, body, column_width, holds_text(table.columns[heading]))


def _heading_width(heading: str) -> int:
    """A long heading takes about two lines, and no word of it is broken."""
    if len(heading) <= _LONGEST_UNBROKEN_HEADING:
        return max(len(heading), 1)
    longest_word = max(map(len, heading.split()), default=0)
    return max(longest_word, len(heading) // 2 + 3)


def _width_of(columns: list[_Column]) -> int:
    return sum(column.width + len(GAP) for column in columns)


def _blocks(columns: list[_Column], terminal_width: int) -> list[list[_Column]]:
    """The columns in groups that fit the terminal. Each group starts with the first column, which names the rows."""
    if not columns:
        return []
    blocks = [[columns[0]]]
    for column in columns[1:]:
        needed = column.width
        if column is columns[-1] and column.is_text:
            needed = min(needed, _NARROWEST_WRAPPED_COLUMN)
        if len(blocks[-1]) > 1 and _width_of(blocks[-1]) + needed > terminal_width:
            blocks.append([columns[0]])
        blocks[-1].append(column)
    return blocks


def _block_lines(block: list[_Column], terminal_width: int) -> list[str]:
    """The last column is wrapped if it is too wide."""
    heading_height = max(len(column.heading) for column in block)
    indent = _width_of(block[:-1])
    room = max(terminal_width - indent, _NARROWEST_WRAPPED_COLUMN)
    columns = [column.lines(heading_height) for column in block]
    lines = []
    for row, (*first_cells, last_cell) in enumerate(zip(*columns)):
        is_rule = row == heading_height
        if is_rule or len(last_cell.rstrip()) <= room:
            last_cell = last_cell[:room]
        else:
            line_break = "\n" + " " * indent
            last_cell = line_break.join(textwrap.wrap(last_cell, room))
        lines.append(GAP.join([*first_cells, last_cell]).rstrip())
    return lines
