"""A changed study back to YAML, by editing the text that it was read from."""

import glob
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from triggerstudy.base.errors import Place, StudyError, Text
from triggerstudy.config import document, loading
from triggerstudy.config.document import Section

_PLAIN = re.compile(r"(?:[\w(./+]|-[\d.])[\w .()+*/<>=~-]*(?<! )")
_PLAIN_IN_BLOCK = re.compile(r"[\w(./+][\w .()+*/<>=~!&|%\[\],-]*(?<! )")


class _Edit(NamedTuple):
    start: int
    stop: int
    text: str


def to_yaml(data: dict[Any, Any], text: str | None, path: Path | None, folder: Path) -> str:
    """`data` is the study with its includes read in. Its paths are rewritten to hold from `folder`."""
    samples = {name: _sample_from(sample, folder) for name, sample in data["samples"].items()}
    wanted = data | {Text("samples"): samples}
    if text is not None and path is not None:
        try:
            original = document.parse(text, path)
            target = _without_unchanged_includes(wanted, original, folder)
            edited = text
            for edit in sorted(_edits(text, original, target), reverse=True):
                edited = edited[: edit.start] + edit.text + edited[edit.stop :]
            if _filled(document.parse(edited, path)) == _filled(target):
                return edited
        except StudyError:
            pass  # an alias that now means two things cannot be edited in place
    return as_text(wanted)


def as_text(data: dict[Any, Any]) -> str:
    return "".join(f"{line}\n" for line in _block(data))


def _filled(data: Any) -> Any:
    return (
        {key: _filled(value) for key, value in data.items() if value != {} and value is not None}
        if isinstance(data, dict)
        else data
    )


def _moved(path: Text, folder: Path) -> Text:
    if "://" in path or path.startswith("~/") or Path(path).is_absolute():
        return path
    # Through real paths, since `..` does not undo a symbolic link.
    prefix = os.path.relpath(path.place.folder.resolve(), folder.resolve())
    is_pattern = glob.has_magic(path) and not loading.resolve(path).exists()
    return path if prefix == "." else Text(f"{glob.escape(prefix) if is_pattern else prefix}/{path}")


def _all_moved(paths: Any, folder: Path) -> Any:
    return [_moved(path, folder) for path in paths] if isinstance(paths, list) else _moved(paths, folder)


def _sample_from(sample: dict[Any, Any], folder: Path) -> dict[Any, Any]:
    if not isinstance(sample.get("files"), str | list):
        raise StudyError("a study of arrays in memory cannot be written as a file.")
    return sample | {key: _all_moved(sample[key], folder) for key in ("files", "lumi_mask") if sample.get(key)}


def _without_unchanged_includes(wanted: dict[Any, Any], original: Section, folder: Path) -> dict[Any, Any]:
    """Refers to other files again for what they still hold."""
    target, loaded = dict(wanted), loading.with_includes(original, Place())
    if original.get(Text("include")):
        target["include"] = _all_moved(original[Text("include")], folder)
    for section in loading.INCLUDED_SECTIONS:
        own, entries = original.get(Text(section)) or {}, {}
        if (loaded.get(section) or {}).keys() - (wanted.get(section) or {}).keys() - own.keys():
            raise StudyError("an included entry was removed")
        for name, entry in (wanted.get(section) or {}).items():
            unchanged = entry == (loaded.get(section) or {}).get(name)
            if unchanged and section == "menus" and isinstance(own.get(name), str):
                entries[name] = _moved(own[name], folder)
            elif name in own or not unchanged:
                entries[name] = entry
        if section in target:
            target[section] = entries
    return {key: value for key, value in target.items() if value != {} or key in original}


def _edits(text: str, old: Any, new: Any) -> Iterator[_Edit]:
    if old == new:
        return
    if isinstance(old, Text):
        start, stop = old.place.span
        yield _Edit(start, start + len(text[start:stop].rstrip()), _flow(new))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for pair in zip(old, new):
            yield from _edits(text, *pair)
    elif isinstance(old, Section) and isinstance(new, dict):
        yield from _section_edits(text, old, new)


def _section_edits(text: str, old: Section, new: dict[Any, Any]) -> Iterator[_Edit]:
    newline = "\r\n" if "\r\n" in text else "\n"
    added = {key: value for key, value in new.items() if key not in old}
    for key, value in old.items():
        start = key.place.span[0]
        if key in new and value is None and new[key] is not None:
            colon = text.index(":", key.place.span[1]) + 1
            yield _Edit(colon, colon, " " + _flow(new[key]))
        elif key in new:
            yield from _edits(text, value, new[key])
        elif old.flow:
            stop = _end(value, key.place.span[1])
            closed = re.compile(r"\s*\]" * isinstance(value, list) + r"\s*,?\s*").match(text, stop)
            yield _Edit(start, closed.end() if closed else stop, "")
        else:
            yield _Edit(text.rfind("\n", 0, start) + 1, _next_line(text, _end(value, key.place.span[1])), "")
    if added and old.flow:
        inside = text.index("{", old.place.span[0]) + 1
        yield _Edit(inside, inside, _flow(added)[1:-1] + ", " * bool(old))
    elif added:
        first = next(iter(old)).place.span[0]
        indent = first - text.rfind("\n", 0, first) - 1
        end = _next_line(text, _end(old, first)) if old.place.key else len(text)
        lines = "".join(" " * indent + line + newline for line in _block(added))
        # Of two additions at the end of the file, the deeper sorts first.
        yield _Edit(end, end, newline * (not text[:end].endswith("\n")) + lines)


def _end(value: Any, at_least: int) -> int:
    if isinstance(value, Text):
        return max(at_least, value.place.span[1])
    items = [*value, *value.values()] if isinstance(value, dict) else value or []
    return max([at_least, *(_end(item, at_least) for item in items)])


def _next_line(text: str, position: int) -> int:
    return text.find("\n", position - 1) + 1 or len(text)


def scalar(text: str, in_block: bool = False) -> str:
    """Quoted where YAML needs it."""
    is_plain = _PLAIN.fullmatch(text) or (in_block and _PLAIN_IN_BLOCK.fullmatch(text))
    return str(text) if is_plain and text.lower() != "null" else json.dumps(text, ensure_ascii=False)


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{scalar(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    return "null" if value is None else scalar(value)


def _block(section: dict[Any, Any], depth: int = 0) -> Iterator[str]:
    for key, value in section.items():
        if isinstance(value, dict) and value and "value" not in value:
            yield f"{'  ' * depth}{scalar(key)}:"
            yield from _block(value, depth + 1)
        else:
            text = scalar(value, in_block=True) if isinstance(value, str) else _flow(value)
            yield f"{'  ' * depth}{scalar(key)}: {text}"
