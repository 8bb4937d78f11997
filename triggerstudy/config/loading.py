"""A study's document, with its includes, to a validated `StudyConfig`."""

from pathlib import Path
from typing import Any

from triggerstudy.base import limits
from triggerstudy.base.errors import Place, StudyError, Text, error_at, without_secrets
from triggerstudy.config import document
from triggerstudy.config.keys import SHORT_FOR
from triggerstudy.config.validation import _place_of

INCLUDED_SECTIONS = ("parameters", "define", "menus")


def resolve(path: Text) -> Path:
    """A path as written in a study: relative to the file that holds it."""
    if path.startswith("~/"):
        return Path.home() / path[2:]
    return path.place.folder / path


def with_includes(data: Any, origin: Place) -> dict[Any, Any]:
    """The study's keys with the files that it names read in. Its own entries replace included ones."""
    if not isinstance(data, dict):
        raise StudyError("a study is a YAML mapping that starts with `samples:`.", origin)
    data = dict(data)
    listed = data.pop("include", None) or []
    included: dict[Text, dict[Text, Any]] = {}
    for name in dict.fromkeys(map(_file_name, listed if isinstance(listed, list) else [listed])):
        for section, entries in _read_mapping(name).items():
            if section not in INCLUDED_SECTIONS or not isinstance(entries, dict):
                raise error_at(section, f"an included file holds only mappings named {', '.join(INCLUDED_SECTIONS)}.")
            for key in entries.keys() & included.setdefault(section, {}).keys():
                raise error_at(name, f"{key} is in two included files; keep one, or set it in the study itself.")
            included[section] |= entries
    for section, entries in included.items():
        if isinstance(own := data.get(section) or {}, dict):
            data[section] = entries | own
    if isinstance(menus := data.get("menus"), dict):
        is_file = {name for name, menu in menus.items() if isinstance(menu, Text) and menu.endswith((".yaml", ".yml"))}
        data["menus"] = {name: _read_mapping(menu) if name in is_file else menu for name, menu in menus.items()}
    return data


def _file_name(value: Any) -> Text:
    if not isinstance(value, Text):
        raise StudyError("include takes a file name, or a list of them.", _place_of(value, (), Place("include")))
    return value


def _read_mapping(name: Text) -> dict[Text, Any]:
    path = resolve(name)
    content = document.parse(document.read_text(path, limits.STUDY_BYTES, name.place), path)
    if not isinstance(content, dict):
        raise error_at(name, f"{path} does not hold keys and values.")
    return content


def updated(data: Any, changes: Any, section: str = "") -> Any:
    """The changes merged in key by key. None removes a key."""
    if not isinstance(changes, dict):
        return changes
    merged = dict(data) if isinstance(data, dict) else {}
    for key, change in changes.items():
        old = merged.get(key)
        if section in SHORT_FOR and old and change and isinstance(old, Text) != isinstance(change, Text):
            old, change = (
                {Text(SHORT_FOR[section], key.place): e} if isinstance(e, Text) else e for e in (old, change)
            )
        if change is None and key in merged:
            del merged[key]
        else:
            merged[key] = updated(old, change, key)
    return merged


def recorded(data: Any) -> Any:
    """The study as plain JSON values for its results, without tokens or arrays."""
    if isinstance(data, dict):
        return {str(key): recorded(value) for key, value in data.items()}
    if isinstance(data, list):
        return [recorded(item) for item in data]
    if isinstance(data, str):
        return without_secrets(str(data))
    return None if data is None else "(array)"
