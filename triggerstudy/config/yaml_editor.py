"""Changes values in a YAML text, and leaves every other character as it is.

ruamel's round trip will not do. It keeps comments, but writes the whole file anew: with one indentation throughout,
its own spacing, `{ }` and `[ ]` of several lines joined into one, and its own line ends. A user who compares
optimized.yaml with their study should see only the values that changed.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from triggerstudy.base.errors import Text
from triggerstudy.config.yaml_reader import Section
from triggerstudy.config.yaml_writer import block_lines, entries_on_one_line, on_one_line

_COMMA = re.compile(r"\s*,?\s*")
_BRACKET_AND_COMMA = re.compile(r"\s*\]\s*,?\s*")


class _Edit(NamedTuple):
    """Puts `text` in place of the characters from `start` to `stop`."""

    start: int
    stop: int
    text: str


def edited(text: str, old: Section, new: dict[Any, Any]) -> str:
    """The text that `old` was read from, changed to hold `new`.

    Not every change can be made in place, as to one use of an alias, so the caller must read the result to check it.
    """
    # From the end, so that earlier positions stay valid.
    for edit in sorted(_edits(text, old, new), reverse=True):
        text = text[: edit.start] + edit.text + text[edit.stop :]
    return text


def _edits(text: str, old: Any, new: Any) -> Iterator[_Edit]:
    if old == new:
        return
    if isinstance(old, Text):
        start, stop = old.place.span
        written = text[start:stop].rstrip()  # a block scalar's span takes in the line ends after it
        yield _Edit(start, start + len(written), on_one_line(new))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for old_item, new_item in zip(old, new):
            yield from _edits(text, old_item, new_item)
    elif isinstance(old, Section) and isinstance(new, dict):
        yield from _section_edits(text, old, new)


def _section_edits(text: str, old: Section, new: dict[Any, Any]) -> Iterator[_Edit]:
    for key, value in old.items():
        if key not in new:
            yield _removal(text, old, key)
        elif value is None and new[key] is not None:
            after_colon = text.index(":", _end(key)) + 1
            yield _Edit(after_colon, after_colon, " " + on_one_line(new[key]))
        else:
            yield from _edits(text, value, new[key])
    added = {key: value for key, value in new.items() if key not in old}
    if added and old.flow:
        yield _flow_addition(text, old, added)
    elif added:
        yield _block_addition(text, old, added)


def _removal(text: str, section: Section, key: Text) -> _Edit:
    value = section[key]
    stop = max(_end(key), _end(value))
    if not section.flow:
        return _Edit(_line_start(text, _start(key)), _next_line_start(text, stop), "")
    ending = _BRACKET_AND_COMMA if isinstance(value, list) else _COMMA
    found = ending.match(text, stop)
    return _Edit(_start(key), found.end() if found else stop, "")


def _flow_addition(text: str, section: Section, added: dict[Any, Any]) -> _Edit:
    section_start, _ = section.place.span
    after_brace = text.index("{", section_start) + 1
    entries = entries_on_one_line(added)
    return _Edit(after_brace, after_brace, f"{entries}, " if section else entries)


def _block_addition(text: str, section: Section, added: dict[Any, Any]) -> _Edit:
    newline = "\r\n" if "\r\n" in text else "\n"
    first_key = next(iter(section))
    indent = " " * (_start(first_key) - _line_start(text, _start(first_key)))
    is_whole_document = not section.place.key
    position = len(text) if is_whole_document else _next_line_start(text, _end(section))
    # Of two additions at one position, the more indented sorts first, which is the right order.
    lines = "".join(line + newline for line in block_lines(added, indent))
    if not text[:position].endswith("\n"):
        lines = newline + lines
    return _Edit(position, position, lines)


def _start(value: Text) -> int:
    start, _ = value.place.span
    return start


def _end(value: Any) -> int:
    """The position after the last key or scalar in the value, or 0 if it has none."""
    if isinstance(value, Text):
        _, stop = value.place.span
        return stop
    if value is None:
        return 0
    parts = [*value, *value.values()] if isinstance(value, dict) else value
    return max((_end(part) for part in parts), default=0)


def _line_start(text: str, position: int) -> int:
    return text.rfind("\n", 0, position) + 1


def _next_line_start(text: str, position: int) -> int:
    line_end = text.find("\n", position - 1)
    return len(text) if line_end < 0 else line_end + 1
