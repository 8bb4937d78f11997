"""Lists, mappings and strings as YAML text.

ruamel's dumper would quote every number, since a study holds its numbers as text.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

_SAFE_ANYWHERE = re.compile(r"(?:[\w(./+]|-[\d.])[\w .()+*/<>=~-]*(?<! )")
_SAFE_OUTSIDE_BRACKETS = re.compile(r"[\w(./+][\w .()+*/<>=~!&|%\[\],-]*(?<! )")


def scalar(text: str, in_block: bool = False) -> str:
    """The text, quoted where YAML needs it. Less needs it `in_block`, which is outside { } and [ ]."""
    is_safe = _SAFE_ANYWHERE.fullmatch(text) or (in_block and _SAFE_OUTSIDE_BRACKETS.fullmatch(text))
    if is_safe and text.lower() != "null":
        return str(text)
    return json.dumps(text, ensure_ascii=False)


def on_one_line(value: Any) -> str:
    """In YAML's flow style, as `{a: [1, 2]}`."""
    if isinstance(value, dict):
        return "{" + entries_on_one_line(value) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(on_one_line(item) for item in value) + "]"
    return "null" if value is None else scalar(value)


def entries_on_one_line(mapping: dict[Any, Any]) -> str:
    """What stands between a mapping's braces."""
    return ", ".join(f"{scalar(key)}: {on_one_line(value)}" for key, value in mapping.items())


def block_lines(mapping: dict[Any, Any], indent: str = "") -> Iterator[str]:
    """A line for each key, with nested mappings indented. A parameter and its range stay on one line."""
    for key, value in mapping.items():
        start = f"{indent}{scalar(key)}:"
        if isinstance(value, dict) and value and "value" not in value:
            yield start
            yield from block_lines(value, indent + "  ")
        elif isinstance(value, str):
            yield f"{start} {scalar(value, in_block=True)}"
        else:
            yield f"{start} {on_one_line(value)}"
