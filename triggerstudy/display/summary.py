"""What a result prints: its answer first, then as much else as fits two screens, and always its caveats."""

import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from html import escape

from triggerstudy.base.frozen import frozen
from triggerstudy.display.excerpts import excerpt
from triggerstudy.display.formats import terminal, web
from triggerstudy.display.formats.content import cell_text, doubt_of
from triggerstudy.display.table import Table

_MOST_LINES = 56  # a command adds a few of its own, and stays within 60
_LINES_ABOUT_THE_REST = 3
_NOTEBOOK_WIDTH = 200  # in characters; a notebook's tables scroll sideways
# The rows that the first table, the second, and each of the others get before any of them gets more.
_FIRST_SHARES = (12, 18, 6)
_FEWEST_ROWS = 3
_FEWEST_ROWS_LEFT_OUT = 3  # a table that is only a row or two over its share is shown whole

_NOTHING_TO_SHOW = "The study has nothing of this kind."
_REST_IN_PYTHON = "print(result.text()) prints everything."

# Caveats of which each sample or file may have its own: words that all of a kind have, and what the others are called.
_REPEATED_CAVEATS = {
    "events were read": "samples were read only in part",
    "skipped, and left out": "files were skipped",
    "NaN in": "branches of samples have NaN",
    "stands in for it": "defaults stand in for branches",
}
_MOST_CAVEATS_OF_A_KIND = 4
_WORDS_OF_A_KIND = 5  # other caveats are of one kind if they start with so many of the same words


@frozen
class Summary:
    """All that a result has to say.

    Attributes:
        tables: The answer, and then the others in falling order of importance.
        caveats: What a reader must know whichever tables are shown. Each is said once, under them all.
        verdict: A sentence that goes before the tables.
        is_short_already: Whether the result has kept its own tables short, so that they are printed whole.
    """

    tables: Sequence[Table]
    caveats: Sequence[str] = ()
    verdict: str = ""
    is_short_already: bool = False

    def with_caveats(self, caveats: Iterable[str]) -> "Summary":
        return replace(self, caveats=list(dict.fromkeys([*caveats, *self.caveats])))

    def text(self) -> str:
        """Every row and column, and every caveat."""
        return self._as_text(self._tidy_tables(), self.caveats)

    def short_text(self, where_the_rest_is: str = _REST_IN_PYTHON) -> str:
        """What fits two screens of the terminal."""
        tables, notes = self._shortened(terminal.width(), where_the_rest_is)
        return self._as_text(tables, notes)

    def html(self) -> str:
        """The same for a notebook."""
        tables, notes = self._shortened(_NOTEBOOK_WIDTH, _REST_IN_PYTHON)
        verdict = f"<p><strong>{escape(self.verdict)}</strong></p>" if self.verdict else ""
        if not tables:
            notes = [_NOTHING_TO_SHOW, *notes]
        return verdict + web.notebook_html(tables, notes)

    def _as_text(self, tables: Sequence[Table], notes: Sequence[str]) -> str:
        paragraphs = [cell_text(self.verdict)]
        paragraphs += [table.text(sys.maxsize) for table in tables]
        if not tables:
            paragraphs.append(_NOTHING_TO_SHOW)
        paragraphs.append("\n".join(map(cell_text, notes)))
        return "\n\n".join(filter(None, paragraphs))

    def _tidy_tables(self) -> list[Table]:
        """No table repeats a caveat, and only the first with systematic errors explains them."""
        said = {*self.caveats, *map(_without_subject, self.caveats)}
        tables = []
        is_explained = False
        for table in self.tables:
            if table.columns:
                notes = [note for note in table.notes if note not in said]
                tables.append(replace(table, notes=notes, explains_errors=not is_explained))
                is_explained = is_explained or table.has_systematics
        return tables

    def _shortened(self, width: int, where_the_rest_is: str) -> tuple[list[Table], Sequence[str]]:
        """The tables to show, and the sentences under them."""
        tables = self._tidy_tables()
        room = _MOST_LINES
        if self.verdict:
            room -= _lines_of(self.verdict, width) + 1
        lines_of_all_caveats = _lines_of("\n".join(self.caveats), width)
        if self.is_short_already or _fit_whole(tables, room - lines_of_all_caveats, width):
            return tables, self.caveats

        caveats = _condensed(self.caveats)
        room -= sum(_lines_of(caveat, width) for caveat in caveats) + _LINES_ABOUT_THE_REST
        excerpts = _excerpts(tables, room, width)
        shown = [each.shown for each in excerpts.values()]
        left_out = [table for number, table in enumerate(tables) if number not in excerpts]
        about_the_rest = [_names_of(left_out, width), _marks_left_out(tables, shown), where_the_rest_is]
        return shown, [*caveats, *filter(None, about_the_rest)]


@frozen
class _Excerpt:
    shown: Table
    lines: int  # with the blank one after it


def _excerpts(tables: list[Table], room: int, width: int) -> dict[int, _Excerpt]:
    """By the tables' positions. Each gets a few rows while there is room, and then they share the lines left over."""
    excerpts = {}
    for number, table in enumerate(tables):
        is_answer = number == 0
        if is_answer or room > _FEWEST_ROWS:
            found = _excerpt_within(table, _first_share(table, number), room, width, is_answer)
            if is_answer or found.lines <= room:
                excerpts[number] = found
                room -= found.lines

    cut_short = [number for number, found in excerpts.items() if len(found.shown) < len(tables[number])]
    for done, number in enumerate(cut_short):
        extra = math.ceil(room / (len(cut_short) - done))
        if extra <= 0:
            break
        before = excerpts[number]
        most_lines = before.lines + extra
        longer = _excerpt_within(tables[number], len(before.shown) + extra, most_lines, width, is_answer=number == 0)
        if longer.lines <= most_lines and len(longer.shown) > len(before.shown):
            excerpts[number] = longer
            room -= longer.lines - before.lines
    return excerpts


def _first_share(table: Table, position: int) -> int:
    """The rows that a table gets before any gets more."""
    rows = _FIRST_SHARES[min(position, len(_FIRST_SHARES) - 1)]
    return len(table) if len(table) < rows + _FEWEST_ROWS_LEFT_OUT else rows


def _excerpt_within(table: Table, rows: int, room: int, width: int, is_answer: bool) -> _Excerpt:
    """Up to `rows` rows. It takes more lines than `room` only if the fewest rows do."""
    while True:
        shown = excerpt(table, rows, width, most_blocks=2 if is_answer else 1)
        lines = _height(shown, width)
        if lines <= room or rows <= _FEWEST_ROWS:
            return _Excerpt(shown, lines)
        # A row may take two lines, with its footnote or in a second block.
        rows = max(len(shown) - math.ceil((lines - room) / 2), _FEWEST_ROWS)


def _fit_whole(tables: list[Table], room: int, width: int) -> bool:
    if sum(len(table) for table in tables) > room:  # which saves writing out long tables
        return False
    return sum(_height(table, width) for table in tables) <= room


def _height(table: Table, width: int) -> int:
    return _lines_of(terminal.as_text(table, sys.maxsize, width), width) + 1


def _lines_of(text: str, width: int) -> int:
    """The terminal folds a long sentence over several."""
    return sum(max(math.ceil(len(line) / width), 1) for line in text.splitlines())


def _condensed(caveats: Sequence[str]) -> list[str]:
    """Every kind of caveat is said. Where there are many of one kind, the first few are, with the number of others."""
    by_kind: dict[str, list[str]] = {}
    for caveat in caveats:
        by_kind.setdefault(_kind_of(caveat), []).append(caveat)
    condensed = []
    for kind, alike in by_kind.items():
        if len(alike) <= _MOST_CAVEATS_OF_A_KIND:
            condensed += alike
        else:
            first = alike[: _MOST_CAVEATS_OF_A_KIND // 2]
            others = _REPEATED_CAVEATS.get(kind, "notes like these")
            condensed += [*first, f"... and {len(alike) - len(first):,} more {others}."]
    return condensed


def _kind_of(caveat: str) -> str:
    """Unless it is of a known kind, its first words."""
    for words in _REPEATED_CAVEATS:
        if words in caveat:
            return words
    return " ".join(_without_subject(caveat).split()[:_WORDS_OF_A_KIND])


def _without_subject(caveat: str) -> str:
    """Without the name of the sample or menu that it is about, if it starts with one."""
    _, _, sentence = caveat.partition(": ")
    return sentence or caveat


def _names_of(left_out: list[Table], width: int) -> str:
    """One line that names as many of the tables as it can."""
    if not left_out:
        return ""
    titles = [table.title.partition(":")[0] for table in left_out]
    line = f"Not shown: {len(titles):,} more tables."
    for count in range(1, len(titles) + 1):
        others = f"; and {len(titles) - count:,} more tables" if count < len(titles) else ""
        longer = f"Not shown: {'; '.join(titles[:count])}{others}."
        if len(longer) > width:
            break
        line = longer
    return line


def _marks_left_out(tables: list[Table], shown: list[Table]) -> str:
    count = _marks_in(tables) - _marks_in(shown)
    return f"Figures that are marked as doubtful, among those not shown: {count:,}." if count else ""


def _marks_in(tables: list[Table]) -> int:
    count = 0
    for table in tables:
        count += sum(1 for cell in table.every_cell() if doubt_of(cell))
    return count
