"""YAML text to lists, sections and strings that know their place."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError

from triggerstudy.base import limits
from triggerstudy.base.errors import Place, StudyError, Text, excerpt, redact

TOO_DEEP = f"nested deeper than the limit of {limits.STUDY_NESTING} levels."

_NULLS = {"", "~", "null", "Null", "NULL"}
_MERGE_KEY = "<<"
_CHARACTERS_PER_VALUE = 20  # a long text counts as several values, since aliases can repeat it
_MANY_OPEN_BRACKETS = re.compile(r"(?:[\[{]\s{0,9}){200}")
_QUOTE_HINT = "If this is an expression or a pattern, put it in quotes."


class Section(dict[Text, Any]):
    """A YAML mapping, with what is needed to add a key to its text."""

    place: Place
    flow: bool  # whether it is written in { }


class _Anchored(NamedTuple):
    """What an alias stands for, and how many values that holds."""

    value: Any
    size: int


class YamlReader:
    """Builds a document from ruamel's parser's events, since its loaders drop tags and expand aliases without limit."""

    def __init__(self, text: str, path: Path) -> None:
        # Text copied from a web page or a PDF has no-break spaces, which YAML would take as part of a key.
        self._text = text.replace("\u00a0", " ")
        self._language = "JSON" if "json" in path.name.lower() else "YAML"
        self._origin = Place(file=str(path), folder=path.absolute().parent)
        self._events: Iterator[Any] = YAML(typ="safe", pure=True).parse(self._text)
        self._anchors: dict[str, _Anchored] = {}
        self._values = 0

    def document(self) -> Any:
        """The text's one document, or None if it is empty."""
        # The scanner looks ahead through open brackets in quadratic time, before it yields an event to count.
        brackets = _MANY_OPEN_BRACKETS.search(self._text)
        if brackets:
            raise StudyError(TOO_DEEP, self._line_at(brackets.start()))
        try:
            return self._only_document()
        except MarkedYAMLError as error:
            raise self._syntax_error(error) from None
        except ReaderError as error:
            message = "this line holds a control character; save the file as UTF-8 text."
            raise StudyError(message, self._line_at(error.position)) from None
        except (YAMLError, AssertionError, ValueError, OverflowError) as error:
            raise StudyError(f"not valid {self._language}: {error}", self._origin) from None

    def _only_document(self) -> Any:
        document = None
        for event in self._events:
            if not isinstance(event, events.NodeEvent):
                continue
            content = self._value(event, key="", depth=0)
            if content is None:
                continue
            if document is not None:
                raise self._error(event.start_mark, "a second YAML document starts here; remove the ---.")
            document = content
        return document

    def _value(self, event: Any, key: str, depth: int) -> Any:
        """The value that starts with this event."""
        if isinstance(event, events.AliasEvent):
            return self._aliased(event)
        if event.tag is not None:
            message = "YAML reads a leading ! as a tag, and drops it. Write `not`, or put the value in quotes."
            raise self._error(event.start_mark, message)
        if depth > limits.STUDY_NESTING:
            raise self._error(event.start_mark, TOO_DEEP)
        values_before = self._values
        self._count(event, 1)
        value: Any
        if isinstance(event, events.ScalarEvent):
            value = self._scalar(event, key)
        elif isinstance(event, events.SequenceStartEvent):
            value = [self._value(item, key, depth + 1) for item in self._until_end()]
        else:
            value = self._section(event, key, depth)
        if event.anchor:
            self._anchors[event.anchor] = _Anchored(value, self._values - values_before)
        return value

    def _aliased(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(event.start_mark, f"YAML reads * as an alias, and has no such anchor. {_QUOTE_HINT}")
        anchored = self._anchors[event.anchor]
        self._count(event, anchored.size)
        return anchored.value

    def _scalar(self, event: Any, key: str) -> Text | None:
        self._count(event, len(event.value) // _CHARACTERS_PER_VALUE)
        is_quoted = event.style is not None
        if event.value in _NULLS and not is_quoted:
            return None
        return Text(event.value, self._place(event, key))

    def _section(self, start: Any, key: str, depth: int) -> Section:
        section = Section()
        section.place = self._place(start, key)
        section.flow = bool(start.flow_style)
        merged: list[Any] = []
        for event in self._until_end():
            name = self._key(event, key, depth)
            value = self._value(next(self._events), name.place.key, depth + 1)
            if name == _MERGE_KEY:
                merged += value if isinstance(value, list) else [value]
            elif name in section:
                first = next(other for other in section if other == name)
                message = f"{name} is already a key on line {first.place.line}; rename or remove one."
                raise self._error(event.start_mark, message)
            elif value is None and section.flow and name.count(")") > name.count("("):
                raise self._error(event.start_mark, "inside { }, YAML splits an expression at its commas: quote it.")
            else:
                section[name] = value
        for parent in merged:
            if not isinstance(parent, dict):
                raise self._error(start.start_mark, "<< merges only mappings.")
            for name, value in parent.items():
                section.setdefault(name, value)
        return section

    def _key(self, event: Any, parent_key: str, depth: int) -> Text:
        if not isinstance(event, events.ScalarEvent):
            raise self._error(event.start_mark, f"a key must be plain text. {_QUOTE_HINT}")
        self._value(event, parent_key, depth)  # for its checks, its count and its anchor
        key = f"{parent_key}.{event.value}" if parent_key else event.value
        return Text(event.value, self._place(event, key))

    def _until_end(self) -> Iterator[Any]:
        """The first event of each item in the list or mapping that has just started."""
        for event in self._events:
            if isinstance(event, events.CollectionEndEvent):
                return
            yield event

    def _count(self, event: Any, values: int) -> None:
        self._values += values
        if self._values > limits.STUDY_VALUES:
            message = f"with its aliases expanded, the file passes the limit of {limits.STUDY_VALUES:,} values."
            raise self._error(event.start_mark, message)

    def _place(self, event: Any, key: str) -> Place:
        span = (event.start_mark.index, event.end_mark.index)
        return Place(key, self._origin.file, event.start_mark.line + 1, span, self._origin.folder)

    def _line_at(self, position: int) -> Place:
        return replace(self._origin, line=self._text.count("\n", 0, position) + 1)

    def _syntax_error(self, error: MarkedYAMLError) -> StudyError:
        # A quote or bracket that is never closed is noticed late; the useful place is where it was opened.
        is_unclosed = error.context_mark and re.search("simple key|quoted scalar|flow", error.context or "")
        mark = error.context_mark if is_unclosed else error.problem_mark
        message = f"not valid {self._language}: {error.problem}."
        if self._language == "YAML":
            message += " " + _hint_for(error.problem)
        return self._error(mark, message)

    def _error(self, mark: Any, message: str) -> StudyError:
        line_start = self._text.rfind("\n", 0, mark.index) + 1
        # Redacted first: an excerpt could cut the start off a URL and keep its token.
        line = redact(self._text[line_start:].partition("\n")[0].rstrip())
        column = min(mark.index - line_start, len(line))
        return StudyError(message + excerpt(line, (column, column + 1)), replace(self._origin, line=mark.line + 1))


def _hint_for(problem: str) -> str:
    if "'\\t'" in problem:
        return "Use spaces, not tabs."
    if "mapping values" in problem or "<block" in problem or "':'" in problem:
        return f"Check the indentation, and that a space follows each key's colon. {_QUOTE_HINT}"
    return _QUOTE_HINT
