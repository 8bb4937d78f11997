"""A table, as text, HTML, CSV, LaTeX or a DataFrame. Users' text stays text in each."""

import csv
import io
import math
import re
import shutil
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from typing import Any

from triggerstudy.base.errors import StudyError
from triggerstudy.display.numbers import UNKNOWN, Quantity

Cell = str | int | float | Quantity | None
Cells = dict[str, Cell]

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
_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma sigma tau "
    "upsilon phi chi psi omega"
)
_LATEX_MATH = {
    **{chr(ord("α") + i): "\\" * (name != "o") + name for i, name in enumerate(_GREEK.split())},
    "<": "<",
    ">": ">",
    "−": "-",
    "×": r"\times",
    "→": r"\to",
    "≥": r"\geq",
    "≤": r"\leq",
    "±": r"\pm",
    "Δ": r"\Delta",
}
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: f"${command}$" for character, command in _LATEX_MATH.items()},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "`": r"\textasciigrave{}",
    "–": "--",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "§": r"\S{}",
}
_MARKS = "*†‡§"
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def _is_known(cell: Cell) -> bool:
    if isinstance(cell, Quantity):
        return cell.known
    return cell is not None and cell != "" and not (isinstance(cell, float) and math.isnan(cell))


def _plain(cell: Cell) -> str:
    if isinstance(cell, str):
        return _CONTROL.sub(" ", cell)
    if isinstance(cell, Quantity):
        return cell.text()
    if cell is None or not _is_known(cell):
        return UNKNOWN
    return f"{cell:,}" if isinstance(cell, int) else f"{cell:.7g}"


def _doubt(cell: Cell) -> str | None:
    return cell.estimate.note if isinstance(cell, Quantity) and cell.known else None


def quantity_html(quantity: Quantity) -> str:
    value, up, down, unit = map(escape, quantity.parts())
    error = f' <span class="triggerstudy-errors">+{up}<br>−{down}</span>' if down else f" ± {up}" * bool(up)
    return f"{value}{error} {unit}".rstrip()


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    columns: dict[str, list[Cell]]
    notes: Sequence[str] = field(default=())

    @classmethod
    def of(cls, name: str, title: str, rows: Iterable[Mapping[str, Cell]], notes: Sequence[str] = ()) -> "Table":
        """Columns in which nothing is known are left out."""
        rows = list(rows)
        columns = {key: [row.get(key) for row in rows] for key in {key: None for row in rows for key in row}}
        return cls(name, title, {key: cells for key, cells in columns.items() if any(map(_is_known, cells))}, notes)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    @cached_property
    def _marks(self) -> dict[str, str]:
        doubts = dict.fromkeys(filter(None, (_doubt(cell) for cells in self.columns.values() for cell in cells)))
        return {
            doubt: _MARKS[number % len(_MARKS)] * (1 + number // len(_MARKS)) for number, doubt in enumerate(doubts)
        }

    def _mark(self, cell: Cell) -> str:
        return self._marks.get(_doubt(cell) or "", "")

    def _footnotes(self) -> list[str]:
        return [*(f"{mark} {doubt[0].upper()}{doubt[1:]}." for doubt, mark in self._marks.items()), *self.notes]

    def _is_text(self, key: str) -> bool:
        return any(isinstance(cell, str) for cell in self.columns[key])

    def text(self, most_rows: int = 200) -> str:
        """Columns that do not fit the terminal go on in a further block. A last column of text is wrapped."""
        width = max(shutil.get_terminal_size((120, 24)).columns, 60)
        blocks: list[list[list[str]]] = []
        for number, key in enumerate(self.columns, 1):
            column = self._text_column(key, most_rows)
            used = sum(len(each[0]) + 2 for each in blocks[-1]) if blocks else 0
            needed = min(len(column[0]), 40) if number == len(self.columns) and self._is_text(key) else len(column[0])
            if not blocks or (len(blocks[-1]) > 1 and used + needed > width):
                blocks.append(blocks[0][:1] if blocks else [])
            blocks[-1].append(column)
        lines = [_plain(self.title)]
        for block in blocks:
            height, indent = max(map(len, block)), sum(len(column[0]) + 2 for column in block[:-1])
            lines += [""] * (block is not blocks[0])
            for *cells, last in zip(*([" " * len(column[0])] * (height - len(column)) + column for column in block)):
                room = max(width - indent, 40)
                wrapped = (
                    [last[:room]] if last.startswith("─") or len(last.rstrip()) <= room else textwrap.wrap(last, room)
                )
                lines.append("  ".join([*cells, ("\n" + " " * indent).join(wrapped)]).rstrip())
        more = [f"... and {len(self) - most_rows:,} more rows."] if len(self) > most_rows else []
        return "\n".join([*lines, *more, *map(_plain, self._footnotes())])

    def _text_column(self, key: str, most_rows: int) -> list[str]:
        cells = self.columns[key][:most_rows]
        marked = any(map(_doubt, cells))
        body = [_plain(cell) + (self._mark(cell) or " " * marked) for cell in cells]
        size = max([*map(len, body), *map(len, key.split()), len(key) // 2 + 3 if len(key) > 12 else len(key), 1])
        head = textwrap.wrap(_plain(key), size, break_on_hyphens=False)
        align = str.ljust if self._is_text(key) else str.rjust
        return [align(line, size) for line in (*head, "─" * size, *body)]

    def html(self, most_rows: int = 2000) -> str:
        def cell_html(tag: str, key: str, cell: Cell) -> str:
            content = quantity_html(cell) if isinstance(cell, Quantity) else escape(_plain(cell))
            if doubt := _doubt(cell):
                return f'<td class="doubt" title="{escape(doubt)}">{content}{self._mark(cell)}</td>'
            return f'<{tag} class="text">{content}</{tag}>' if key in texts else f"<{tag}>{content}</{tag}>"

        texts = set(filter(self._is_text, self.columns))
        head = "".join(cell_html("th", key, key) for key in self.columns)
        rows = zip(*([cell_html("td", key, cell) for cell in cells[:most_rows]] for key, cells in self.columns.items()))
        body = "".join(f"<tr>{''.join(row)}</tr>" for row in rows)
        more = [f"... and {len(self) - most_rows:,} more rows."] if len(self) > most_rows else []
        notes = "".join(f'<p class="triggerstudy-note">{escape(note)}</p>' for note in (*more, *self._footnotes()))
        # The two classes keep notebooks from setting $...$ as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto"><table class="triggerstudy"><caption>'
            f"{escape(self.title)}</caption><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{notes}</div>"
        )

    def flat(self) -> dict[str, list[Any]]:
        """Plain columns, with each estimate as its value, low and high: fractions, or Hz."""
        flat: dict[str, list[Any]] = {}
        for key, cells in self.columns.items():
            quantities = [cell if isinstance(cell, Quantity) else None for cell in cells]
            if not any(quantities):
                flat[key] = list(cells)
                continue
            name = key + " [Hz]" * any(each and each.unit == "Hz" for each in quantities)
            for end in ("value", "low", "high"):
                flat[name if end == "value" else f"{name} {end}"] = [
                    getattr(q.estimate, end) if q else math.nan for q in quantities
                ]
            if any(map(_doubt, cells)):
                flat[f"{name} note"] = list(map(_doubt, cells))
        return flat

    def csv(self) -> str:
        def safe(value: Any) -> Any:
            if isinstance(value, str):  # a spreadsheet would run these as formulas
                return (
                    "'" + value
                    if value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))
                    else value
                )
            return value if _is_known(value) else ""

        flat, text = self.flat(), io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([map(safe, row) for row in (flat, *zip(*flat.values()))])
        return text.getvalue()

    def latex(self) -> str:
        """A tabular for the booktabs package."""

        def cell_latex(cell: Cell) -> str:
            if not isinstance(cell, Quantity) or not cell.known:
                return "".join(_LATEX.get(character, character) for character in _plain(cell))
            value, up, down, unit = (
                re.sub(r"e([+-]\d+)", r"{\\times}10^{\1}", part.replace("−", "-")) for part in cell.parts()
            )
            error = f"{{}}^{{+{up}}}_{{-{down}}}" if down else rf" \pm {up}" * bool(up)
            return f"${value}{error}$" + (rf"\,{cell_latex(unit)}" if unit else "") + cell_latex(self._mark(cell))

        head, *rows = (
            " & ".join(map(cell_latex, row)) + r" \\" for row in (self.columns, *zip(*self.columns.values()))
        )
        alignment = "".join("l" if self._is_text(key) else "r" for key in self.columns)
        lines = [
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            head,
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}",
        ]
        return "\n".join([*(f"% {_plain(line)}" for line in (self.title, *self._footnotes())), *lines, ""])

    def to_pandas(self) -> Any:
        try:
            import pandas
        except ImportError:
            raise StudyError("to_pandas needs triggerstudy's `pandas` extra.") from None
        frame = pandas.DataFrame(self.flat())
        return frame.set_index(frame.columns[0]) if len(frame.columns) > 1 else frame

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        return notebook_html([self])


def filled(*tables: Table) -> list[Table]:
    return [table for table in tables if len(table)]


def notebook_html(tables: Sequence[Table]) -> str:
    return f"<style>{CSS}</style>" + "".join(table.html(most_rows=200) for table in tables)
