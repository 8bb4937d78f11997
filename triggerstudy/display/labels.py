"""Turns users' names into the texts of a plot: their labels where they have any, and otherwise plain text."""

import re
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from triggerstudy.config.labels import PlotOptions, typesetting_fault
from triggerstudy.display.style import PlotStyle, plain

_WORD = re.compile(r"(?:\\\$|\$(?:\\\$|[^$])*\$|\[[\w ]{1,20}\]|\S)+")  # mathematics and units are never divided
_MARKUP = re.compile(r"\\(?:math|text)[a-z]*|\\[a-zA-Z]+(?=[a-zA-Z])|[${}^_]")
_KEEPS_UNIT = re.compile(r"(?:(?:abs|max|min|sum)\(|[-+,\s()])*")  # what may stand around variables of one unit
_LONGEST_EXPRESSION = 60


def variable_pattern(name: str) -> re.Pattern[str]:
    """Finds a variable within an expression. Spaces do not matter, and dots and underscores are alike."""
    pieces = []
    for token in re.findall(r"[^\W_]+|\S", name):
        pieces.append("[._]" if token in "._" else re.escape(token))
    return re.compile(r"(?<![\w.])" + r"\s*".join(pieces) + r"(?![\w.\[(])")


def wrapped(text: str, width: int) -> str:
    """A text that is ready for matplotlib, in lines of about `width` visible characters."""
    lines = []
    for paragraph in text.split("\n"):
        line = ""
        for word in _WORD.findall(paragraph):
            if line and _visible_length(f"{line} {word}") > width:
                lines.append(line)
                line = ""
            line = f"{line} {word}" if line else word
        lines.append(line)
    joined = "\n".join(lines)
    return " " + joined if joined.startswith("_") else joined  # a legend leaves such labels out


def _visible_length(text: str) -> int:
    return len(_MARKUP.sub("", text)) if "$" in text else len(text)


class Labels:
    """The study's labels for one plot, with those of `.plot()` over them. It notes what the plot asks for."""

    def __init__(self, style: PlotStyle, options: PlotOptions | None = None) -> None:
        self._math = style.math
        self._series_names = style.looks
        self._given: dict[str, dict[str, Any]] = {name: asdict(each) for name, each in style.labels.items()}
        if options:
            for name, spec in options.labels.items():
                self._given.setdefault(name, {}).update(spec.model_dump(exclude_unset=True))
        self.asked: dict[str, set[str]] = {}  # the keys that were looked up, for each name

    def get(self, name: str, key: str) -> Any:
        """What was given for this name under a key of `LabelSpec`, or None."""
        self.asked.setdefault(name, set()).add(key)
        return self._given.get(name, {}).get(key)

    def spelling_of(self, variable: str) -> str:
        """The name under which a variable has its label, which may be spelt a little differently."""
        if variable not in self._given:
            for name in self._given:
                if variable_pattern(name).fullmatch(variable):
                    return name
        return variable

    def of_variable(self, variable: str, axis_label: str | None = None) -> tuple[str, str | None]:
        """The text and the unit of an expression. Without a label of its own, it has those of its parts.

        An `axis_label` that differs from it is the study's `x_label` or `y_label`, and is shown as it is written.
        """
        if axis_label is not None and axis_label != variable:
            return self._as_written(axis_label), None
        name = self.spelling_of(variable)
        label = self.get(name, "label")
        unit = self.get(name, "unit")
        if label:
            return label, unit
        parts = self._parts_of(variable)
        if not parts or len(variable) > _LONGEST_EXPRESSION:
            return self._as_written(variable), unit
        text = ""
        around = ""  # the expression without its labelled parts
        position = 0
        for (start, stop), part in sorted(parts.items()):
            between = variable[position:start]
            around += between
            text += _escaped(between) + (self.get(part, "label") or _escaped(variable[start:stop]))
            position = stop
        if unit is None and _KEEPS_UNIT.fullmatch(around + variable[position:]):
            unit = _only({self.get(part, "unit") for part in parts.values()})
        return text + _escaped(variable[position:]), unit

    def _as_written(self, text: str) -> str:
        if self._math and "$" in text and not typesetting_fault(text):
            return text
        return plain(text, _LONGEST_EXPRESSION)

    def colour_of_variable(self, variable: str | None) -> str | None:
        """That of an expression, or of its only coloured part. A cut or path of the same name keeps its own."""
        if variable is None:
            return None
        as_a_whole = [self.spelling_of(variable)]
        parts = list(self._parts_of(variable).values())
        for names in (as_a_whole, parts):
            colours = {self.get(name, "colour") for name in names if name not in self._series_names} - {None}
            if colours:
                return _only(colours)
        return None

    def _parts_of(self, expression: str) -> Mapping[tuple[int, int], str]:
        """The labelled names within an expression, by where they stand. Of two that overlap, the longer counts."""
        parts: dict[tuple[int, int], str] = {}
        for name in sorted(self._given, key=len, reverse=True):
            for found in variable_pattern(name).finditer(expression):
                if all(found.end() <= start or stop <= found.start() for start, stop in parts):
                    parts[found.span()] = name
        return parts


def _only(texts: set[str | None]) -> str | None:
    return texts.pop() if len(texts) == 1 else None


def _escaped(text: str) -> str:
    return text.replace("$", r"\$")
