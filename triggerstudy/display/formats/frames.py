"""A table as a pandas DataFrame, whose columns hold numbers and have names that can be typed."""

import keyword
import math
import re
import unicodedata
from collections.abc import Collection
from typing import Any

from triggerstudy.base.errors import StudyError
from triggerstudy.display.formats.content import TableContent, holds_text
from triggerstudy.display.formats.flat import PlainColumns, as_plain_columns
from triggerstudy.display.numbers import NumberInWords

# Headings whose names do not follow from their words. A figure has the name of its field in a result.
_NAMES = {
    "Rejection 1−εB": "rejection",
    "Rejection 1/εB": "rejection_factor",
    "Efficiency only it brings": "pure_efficiency",
    "Asimov significance": "asimov",
    "S/√(S+B)": "significance",
    "Fβ": "f_beta",
    "From": "x_from",
    "To": "x_to",
    "AUC": "auc",
    "TP": "tp",
    "FP": "fp",
    "TN": "tn",
    "FN": "fn",
}
# The parts of a column's heading, as in "Δ Rate [Hz] syst up".
_HEADING = re.compile(
    r"(?P<change>Δ )?(?P<figure>.*?)( \[Hz\])?(?P<end> (low|high|syst down|syst up|note|unit))?", re.S
)
_SIGNS = str.maketrans({"<": " lt ", ">": " gt ", "%": " percent "})


def as_data_frame(table: TableContent) -> Any:
    """The first column is its index."""
    try:
        import pandas
    except ImportError:
        raise StudyError("to_pandas needs triggerstudy's `pandas` extra.") from None
    frame = pandas.DataFrame(_typed_columns(as_plain_columns(table), table.users_names))
    if len(frame.columns) > 1:
        frame = frame.set_index(frame.columns[0])
    frame.attrs["notes"] = list(table.notes)
    return frame


def _typed_columns(columns: PlainColumns, users_names: Collection[str]) -> PlainColumns:
    typed: PlainColumns = {}
    for heading, cells in columns.items():
        for ending, values in _numbers_and_text(cells).items():
            name = _typed_name(heading, users_names) + ending
            while name in typed or keyword.iskeyword(name):
                name += "_"
            typed[name] = values
    return typed


def _typed_name(heading: str, users_names: Collection[str]) -> str:
    """Only a heading's first capital is lowered, so that "Efficiency in DY low" gives efficiency_in_DY_low."""
    parts = _HEADING.fullmatch(heading)
    assert parts is not None
    figure = parts["figure"]
    if figure not in users_names:
        figure = _NAMES.get(figure) or _without_first_capital(figure)
    words = figure + (parts["end"] or "")
    if parts["change"]:
        words = f"delta {words}"
    # Python reads a typed name in this form, in which µ is μ.
    words = unicodedata.normalize("NFKC", words).translate(_SIGNS)
    name = "_".join(re.findall(r"\w+", words))
    return name if name.isidentifier() else f"x_{name}"


def _without_first_capital(heading: str) -> str:
    """A first word such as DY keeps its capitals."""
    first_word = re.split(r"\W", heading)[0]
    return heading[0].lower() + heading[1:] if first_word.istitle() else heading


def _numbers_and_text(cells: list[Any]) -> PlainColumns:
    """By the endings of their names. Text among numbers, such as "none meets it", gets a column of its own."""
    if not holds_text(cells):
        return {"": cells}
    numbers = [_number_in(cell) for cell in cells]
    if all(map(math.isnan, numbers)):
        return {"": cells}
    texts = [_text_in(cell) for cell in cells]
    return {"": numbers, "_text": texts} if any(texts) else {"": numbers}


def _text_in(cell: Any) -> str | None:
    if isinstance(cell, NumberInWords):
        return None if cell.is_bare else cell.in_full
    return cell if isinstance(cell, str) else None


def _number_in(cell: Any) -> float:
    if isinstance(cell, NumberInWords):
        return cell.value
    return math.nan if cell is None or isinstance(cell, str) else cell
