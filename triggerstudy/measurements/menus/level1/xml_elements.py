"""Untrusted XML to elements that know their line.

ElementTree will not do: it keeps no line numbers, and it expands entities.
"""

import math
from dataclasses import dataclass, field
from xml.parsers import expat

from triggerstudy.base import limits
from triggerstudy.base.errors import Place, StudyError, Text

_SKIPPED = "bin"  # the bins of the scales are nine tenths of a menu, and follow from the steps


@dataclass
class Element:
    """An element with its text and its children. Its tag has no namespace."""

    tag: str
    file: str
    line: int
    pieces_of_text: list[str] = field(default_factory=list)
    children: list["Element"] = field(default_factory=list)

    def error(self, message: str) -> StudyError:
        return StudyError(message, Place(file=self.file, line=self.line))

    def all(self, tag: str) -> list["Element"]:
        return [child for child in self.children if child.tag == tag]

    def text(self, tag: str, key: str = "") -> Text:
        """The text of the one child with this tag, on one line. `key` is what errors at that text are put under."""
        found = self.all(tag)
        if len(found) != 1:
            raise self.error(f"<{self.tag}> needs one <{tag}>, and has {len(found)}.")
        words = "".join(found[0].pieces_of_text).split()
        text = " ".join(words)
        if not text.isprintable():
            raise found[0].error(f"<{tag}> holds a character that cannot be printed.")
        return Text(text, Place(key, self.file, found[0].line))

    def number(self, tag: str) -> float:
        text = self.text(tag)
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not abs(value) < limits.MENU_XML_NUMBER:
            raise StudyError(f"<{tag}> must be a number below {limits.MENU_XML_NUMBER:g}, not {text!r}.", text.place)
        return value

    def whole_number(self, tag: str) -> int:
        value = self.number(tag)
        if not value.is_integer():
            raise StudyError(f"<{tag}> must be a whole number, not {value:g}.", self.text(tag).place)
        return int(value)


def root_element(text: str, file: str) -> Element:
    """The outermost element of a file's text."""
    return _Reader(file).read(text)


class _Reader:
    """Builds the elements from expat's calls, and keeps them within the limits."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._open = [Element("", file, line=0)]  # the document, and the elements that have not ended yet
        self._skipped_depth = 0
        self._kept = 0
        self._parser = expat.ParserCreate()
        self._parser.buffer_text = True
        self._parser.StartDoctypeDeclHandler = self._refuse_doctype
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.CharacterDataHandler = self._add_text

    def read(self, text: str) -> Element:
        try:
            self._parser.Parse(text, True)
        except expat.ExpatError as error:
            raise self._error(f"this is not valid XML: {expat.ErrorString(error.code)}.") from None
        return self._open[0].children[0]

    def _error(self, message: str) -> StudyError:
        return StudyError(message, Place(file=self._file, line=self._parser.CurrentLineNumber))

    def _refuse_doctype(self, *_: object) -> None:
        raise self._error("a menu has no DOCTYPE. It is refused, since its entities could fill the memory.")

    def _start(self, tag: str, _attributes: object) -> None:
        if len(self._open) + self._skipped_depth > limits.MENU_XML_NESTING:
            raise self._error(f"elements are nested deeper than the limit of {limits.MENU_XML_NESTING}.")
        is_root = len(self._open) == 1
        if self._skipped_depth or (tag == _SKIPPED and not is_root):
            self._skipped_depth += 1
            return
        self._kept += 1
        if self._kept > limits.MENU_XML_ELEMENTS:
            raise self._error(f"more elements than the limit of {limits.MENU_XML_ELEMENTS:,}.")
        element = Element(tag.rpartition(":")[2], self._file, self._parser.CurrentLineNumber)
        self._open[-1].children.append(element)
        self._open.append(element)

    def _end(self, _tag: str) -> None:
        if self._skipped_depth:
            self._skipped_depth -= 1
        else:
            self._open.pop()

    def _add_text(self, text: str) -> None:
        if not self._skipped_depth and not self._open[-1].children:
            self._open[-1].pieces_of_text.append(text)
