"""YAML text, or a dict, to plain containers whose strings know their place.

Scalars stay text, so that a cut named `on` or a title `2024` is never taken for something else: the schema decides
what each one means.
"""

import numbers
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError

from triggerstudy.base import limits
from triggerstudy.base.errors import Place, StudyError, Text, excerpt, redact

_NULLS = {"", "~", "null", "Null", "NULL"}
_QUOTE_HINT = "If this is an expression or a pattern, put it in quotes."


class Section(dict[Text, Any]):
    """A YAML mapping, with what is needed to add a key to its text."""

    place: Place
    flow: bool


def read_text(path: Path, most_bytes: int, named_at: Place | None = None) -> str:
    """The text of a small input file."""
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
        if len(content) > most_bytes:
            raise StudyError(f"{path} is larger than the limit of {most_bytes:,} bytes.", named_at)
        return content.decode("utf-8-sig")
    except OSError as error:
        raise StudyError(f"cannot read {path}: {error.strerror}.", named_at) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise StudyError("this is not UTF-8 text; save the file as UTF-8.", Place("", str(path), line)) from None
    except ValueError:
        raise StudyError(f"{str(path)!r} is not a file name.", named_at) from None


def parse(text: str, path: Path) -> Any:
    """The one document in a YAML text."""
    return _Builder(text, path).document()


def from_python(value: Any, key: str = "", depth: int = 0) -> Any:
    """A dict as if it had been read from YAML. Arrays of events pass through."""
    if depth > limits.STUDY_NESTING:
        raise StudyError(f"nested deeper than the limit of {limits.STUDY_NESTING} levels.", Place(key))
    if isinstance(value, Mapping) and re.fullmatch(r"samples\.[^.]*\.events", key):
        import awkward

        return awkward.Array(dict(value))
    if re.fullmatch(r"samples\.(signal|background|data)", key) and hasattr(value, "layout"):
        value = {"role": key.partition(".")[2], "events": value}
    if isinstance(value, Mapping):
        keys = {name: _join(key, str(name)) for name in value}
        return {_text(name, keys[name]): from_python(item, keys[name], depth + 1) for name, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [from_python(item, key, depth + 1) for item in value]
    if type(value).__module__ == "numpy" and value.dtype.names is None:
        return from_python(value.tolist(), key, depth + 1)
    if isinstance(value, bool):
        return _text(str(value).lower(), key)
    if isinstance(value, str | numbers.Real | os.PathLike):
        return _text(value, key)
    return value


def _text(value: Any, key: str) -> Text:
    return value if isinstance(value, Text) else Text(str(value), Place(key))


def _join(parent: str, name: str) -> str:
    return f"{parent}.{name}" if parent else name


class _Builder:
    """Builds from the parser's events, since its own loaders drop tags and expand aliases without limit."""

    def __init__(self, text: str, path: Path) -> None:
        # Text copied from a web page or a PDF has no-break spaces, which YAML would take as part of a key.
        self._text = text = text.replace("\u00a0", " ")
        self._language = "JSON" if "json" in path.name.lower() else "YAML"
        self._origin = Place(file=str(path), folder=path.absolute().parent)
        self._events: Iterator[Any] = YAML(typ="safe", pure=True).parse(text)
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0

    def document(self) -> Any:
        documents: list[Any] = []
        try:
            self._refuse_deep_brackets()
            for event in self._events:
                if isinstance(event, events.NodeEvent) and (content := self._value(event, "", 0)) is not None:
                    if documents:
                        raise self._error(event.start_mark, "a second YAML document starts here; remove the ---.")
                    documents.append(content)
        except MarkedYAMLError as error:
            raise self._syntax_error(error) from None
        except ReaderError as error:
            place = replace(self._origin, line=self._text.count("\n", 0, error.position) + 1)
            raise StudyError("this line holds a control character; save the file as UTF-8 text.", place) from None
        except (YAMLError, AssertionError, ValueError, OverflowError) as error:
            raise StudyError(f"not valid {self._language}: {error}", self._origin) from None
        return documents[0] if documents else None

    def _refuse_deep_brackets(self) -> None:
        # The scanner looks ahead through open brackets in quadratic time, before it yields an event to count.
        if found := re.search(r"(?:[\[{]\s{0,9}){200}", self._text):
            place = replace(self._origin, line=self._text.count("\n", 0, found.start()) + 1)
            raise StudyError(f"nested deeper than the limit of {limits.STUDY_NESTING} levels.", place)

    def _syntax_error(self, error: MarkedYAMLError) -> StudyError:
        unclosed = error.context_mark and re.search("simple key|quoted scalar|flow", error.context or "")
        mark = error.context_mark if unclosed else error.problem_mark
        hint = _QUOTE_HINT
        if "'\\t'" in error.problem:
            hint = "Use spaces, not tabs."
        elif "mapping values" in error.problem or "<block" in error.problem or "':'" in error.problem:
            hint = f"Check the indentation, and that a space follows each key's colon. {_QUOTE_HINT}"
        return self._error(
            mark, f"not valid {self._language}: {error.problem}." + f" {hint}" * (self._language == "YAML")
        )

    def _error(self, mark: Any, message: str) -> StudyError:
        start = self._text.rfind("\n", 0, mark.index) + 1
        # Redacted first: an excerpt could cut the start off a URL and keep its token.
        line = redact(self._text[start:].split("\n", 1)[0].rstrip())
        column = min(mark.index - start, len(line))
        return StudyError(message + excerpt(line, (column, column + 1)), replace(self._origin, line=mark.line + 1))

    def _place(self, event: Any, key: str) -> Place:
        span = (event.start_mark.index, event.end_mark.index)
        return Place(key, self._origin.file, event.start_mark.line + 1, span, self._origin.folder)

    def _count(self, event: Any, values: int) -> None:
        self._values += values
        if self._values > limits.STUDY_VALUES:
            message = f"with its aliases expanded, the file passes the limit of {limits.STUDY_VALUES:,} values."
            raise self._error(event.start_mark, message)

    def _value(self, event: Any, key: str, depth: int) -> Any:
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(event.start_mark, f"YAML reads * as an alias, and has no such anchor. {_QUOTE_HINT}")
            value, size = self._anchors[event.anchor]
            self._count(event, size)
            return value
        if event.tag is not None:
            message = "YAML reads a leading ! as a tag, and drops it. Write `not`, or put the value in quotes."
            raise self._error(event.start_mark, message)
        if depth > limits.STUDY_NESTING:
            raise self._error(event.start_mark, f"nested deeper than the limit of {limits.STUDY_NESTING} levels.")
        before = self._values
        if isinstance(event, events.ScalarEvent):
            self._count(event, 1 + len(event.value) // 20)
            value = (
                None if event.style is None and event.value in _NULLS else Text(event.value, self._place(event, key))
            )
        elif isinstance(event, events.SequenceStartEvent):
            self._count(event, 1)
            value = [self._value(item, key, depth + 1) for item in self._until_end()]
        else:
            self._count(event, 1)
            value = self._section(event, key, depth)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._values - before)
        return value

    def _until_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), events.CollectionEndEvent):
            yield event

    def _section(self, start: Any, key: str, depth: int) -> Section:
        section = Section()
        section.place, section.flow = self._place(start, key), bool(start.flow_style)
        inherited: list[Any] = []
        for event in self._until_end():
            if not isinstance(event, events.ScalarEvent):
                raise self._error(event.start_mark, f"a key must be plain text. {_QUOTE_HINT}")
            self._value(event, key, depth)
            name = Text(event.value, self._place(event, _join(key, event.value)))
            value = self._value(next(self._events), name.place.key, depth + 1)
            if name == "<<":
                inherited += value if isinstance(value, list) else [value]
            elif name in section:
                first = next(other for other in section if other == name).place.line
                raise self._error(event.start_mark, f"{name} is already a key on line {first}; rename or remove one.")
            elif value is None and section.flow and name.count(")") > name.count("("):
                raise self._error(event.start_mark, "inside { }, YAML splits an expression at its commas: quote it.")
            else:
                section[name] = value
        for parent in inherited:
            if not isinstance(parent, dict):
                raise self._error(start.start_mark, "<< merges only mappings.")
            section.update({name: value for name, value in parent.items() if name not in section})
        return section
