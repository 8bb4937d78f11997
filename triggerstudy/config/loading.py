"""A study's keys as plain containers: with the files that it includes read in, changed, or made fit to save."""

from pathlib import Path
from typing import Any

from triggerstudy.base import limits
from triggerstudy.base.errors import Place, StudyError, Text, error_at, without_secrets
from triggerstudy.config import document
from triggerstudy.config.keys import SHORT_FOR
from triggerstudy.config.samples import Sample

INCLUDED_SECTIONS = ("parameters", "define", "functions", "menus")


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
    for section, entries in _included(data.pop("include", None) or []).items():
        own = data.get(section) or {}
        if isinstance(own, dict):
            data[section] = entries | own
    if isinstance(data.get("menus"), dict):
        data["menus"] = {name: _menu(menu) for name, menu in data["menus"].items()}
    return data


def _included(listed: Any) -> dict[Text, dict[Text, Any]]:
    """The sections of all the included files together."""
    names = listed if isinstance(listed, list) else [listed]
    if not all(isinstance(name, Text) for name in names):
        raise StudyError("include takes a file name, or a list of them.", Place("include"))
    sections: dict[Text, dict[Text, Any]] = {}
    for name in dict.fromkeys(names):
        for section, entries in _read_mapping(name).items():
            if section not in INCLUDED_SECTIONS or not isinstance(entries, dict):
                raise error_at(section, f"an included file holds only mappings named {', '.join(INCLUDED_SECTIONS)}.")
            so_far = sections.setdefault(section, {})
            for key in entries:
                if key in so_far:
                    raise error_at(name, f"{key} is in two included files; keep one, or set it in the study itself.")
            so_far.update(entries)
    return sections


def _menu(menu: Any) -> Any:
    is_file_name = isinstance(menu, Text) and menu.endswith((".yaml", ".yml"))
    return _read_mapping(menu) if is_file_name else menu


def _read_mapping(name: Text) -> dict[Text, Any]:
    path = resolve(name)
    content = document.parse(document.read_text(path, limits.STUDY_BYTES, name.place), path)
    if not isinstance(content, dict):
        raise error_at(name, f"{path} does not hold keys and values.")
    return content


def updated(data: Any, changes: Any, keys: tuple[str, ...] = ()) -> Any:
    """The changes merged in key by key. None removes a key. `keys` lead from the top of the study to the data."""
    if not isinstance(changes, dict):
        return changes
    merged = dict(data) if isinstance(data, dict) else {}
    section = keys[-1] if keys else ""
    is_sample = keys[:-1] == ("samples",)
    for key, change in changes.items():
        old = merged.get(key)
        # `muon_pt: 26` changes only the value of `muon_pt: {value: 24, min: 10, max: 60}`.
        only_one_is_bare = isinstance(old, Text) != isinstance(change, Text)
        if section in SHORT_FOR and old and change and only_one_is_bare:
            bare_key = Text(SHORT_FOR[section], key.place)
            if isinstance(old, Text):
                old = {bare_key: old}
            else:
                change = {bare_key: change}
        # Any other None stays: it switches off an inherited path, or is reported as a slip.
        if change is None and (key in merged or (is_sample and key in Sample.model_fields)):
            merged.pop(key, None)
        else:
            merged[key] = updated(old, change, (*keys, key))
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
