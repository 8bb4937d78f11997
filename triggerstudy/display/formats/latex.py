"""A table as a LaTeX tabular, for the booktabs package."""

import re

from triggerstudy.display.formats.content import Cell, TableContent, cell_text, holds_text
from triggerstudy.display.numbers import Quantity

_GREEK_LETTERS = "αβγδεζηθικλμνξπρςστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
_GREEK_COMMANDS = (
    r"\alpha \beta \gamma \delta \varepsilon \zeta \eta \theta \iota \kappa \lambda \mu \nu \xi \pi \rho \varsigma "
    r"\sigma \tau \upsilon \phi \chi \psi \omega \Gamma \Delta \Theta \Lambda \Xi \Pi \Sigma \Upsilon \Phi \Psi \Omega"
)
_MATHEMATICS = {
    **dict(zip(_GREEK_LETTERS, _GREEK_COMMANDS.split(), strict=True)),
    "\N{GREEK SMALL LETTER OMICRON}": "o",
    "<": "<",
    ">": ">",
    "−": "-",
    "×": r"\times",
    "→": r"\to",
    "≥": r"\geq",
    "≤": r"\leq",
    "±": r"\pm",
    "≈": r"\approx",
    "≠": r"\neq",
    "∞": r"\infty",
    "\N{SCRIPT SMALL L}": r"\ell",
    "⁺": "^{+}",
    "⁻": "^{-}",
    # pdflatex knows only the raised 1, 2 and 3.
    **{raised: f"^{{{digit}}}" for raised, digit in zip("⁰⁴⁵⁶⁷⁸⁹", "0456789")},
    "√": r"\surd",
}
_REPLACEMENTS = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: f"${command}$" for character, command in _MATHEMATICS.items()},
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
_ESCAPES = str.maketrans(_REPLACEMENTS)
_EXPONENT = re.compile(r"e([+-]\d+)")
_ROWS_ON_A_PAGE = 45
_HOW_TO_BREAK = "This is longer than a page. With the longtable package, write longtable in place of tabular."


def as_latex(table: TableContent) -> str:
    """The tabular, under comments that hold the title and the footnotes."""
    alignment = "".join("l" if holds_text(cells) else "r" for cells in table.columns.values())
    lines = [f"% {cell_text(comment)}" for comment in (table.title, *table.footnotes())]
    if len(table) > _ROWS_ON_A_PAGE:
        lines.append(f"% {_HOW_TO_BREAK}")
    lines += [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", _row(table, tuple(table.columns)), r"\midrule"]
    lines += [_row(table, cells) for cells in zip(*table.columns.values())]
    lines += [r"\bottomrule", r"\end{tabular}"]
    return "\n".join(lines) + "\n"


def _row(table: TableContent, cells: tuple[Cell, ...]) -> str:
    return " & ".join(_cell(cell) + _escaped(table.mark(cell)) for cell in cells) + r" \\"


def _cell(cell: Cell) -> str:
    if not isinstance(cell, Quantity) or not cell.known:
        return _escaped(cell_text(cell))
    digits = cell.digits()
    number = digits.value
    for error in digits.errors:
        number += f"{{}}^{{+{error.up}}}_{{-{error.down}}}" if error.down else rf" \pm {error.up}"
    number = _EXPONENT.sub(r"{\\times}10^{\1}", number.replace("−", "-"))
    unit = cell.shown_unit
    return rf"${number}$\,{_escaped(unit)}" if unit else f"${number}$"


def _escaped(text: str) -> str:
    return text.translate(_ESCAPES)
