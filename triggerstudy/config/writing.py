"""A changed study back to YAML, as close as can be to the file that it was read from."""

import glob
import os
from pathlib import Path
from typing import Any

from triggerstudy.base.errors import Place, StudyError, Text
from triggerstudy.config import document, loading
from triggerstudy.config.functions import FILE_KEYS
from triggerstudy.config.samples import names_a_file
from triggerstudy.config.yaml_editor import edited
from triggerstudy.config.yaml_writer import block_lines

_ANY = "*"
_FRIENDS = ("samples", _ANY, "friends", _ANY)
# The keys that lead to each path, or list of paths, in a study.
_PATHS = (
    ("samples", _ANY, "files"),
    ("samples", _ANY, "lumi_mask"),
    _FRIENDS,
    *(("functions", _ANY, key) for key in FILE_KEYS),
    ("menus", _ANY, "from"),
    ("menus", _ANY, "prescales"),
    ("menus", _ANY, "prescales", "file"),
)


def to_yaml(data: dict[Any, Any], text: str | None, path: Path | None, folder: Path) -> str:
    """The study as a file that runs from `folder`.

    `data` is the study with its includes read in. If it came from a file, that had this `text` and `path`.
    """
    if not all(isinstance(sample.get("files"), str | list) for sample in data["samples"].values()):
        raise StudyError("a study of arrays in memory cannot be written as a file.")
    wanted = _all_seen_from(folder, data)
    if text is None or path is None:
        return as_text(wanted)
    return _edited_in_place(text, path, wanted, folder) or as_text(wanted)


def as_text(data: dict[Any, Any]) -> str:
    """The study written anew, without comments."""
    return "".join(f"{line}\n" for line in block_lines(data))


def _edited_in_place(text: str, path: Path, wanted: dict[Any, Any], folder: Path) -> str | None:
    """None where editing cannot do it, as when an alias would have to mean two things."""
    try:
        original = document.parse(text, path)
        target = _with_includes_restored(wanted, original, folder)
        if target is None:
            return None
        new_text = edited(text, original, target)
        read_back = document.parse(new_text, path)
    except StudyError:
        return None
    return new_text if _without_empty_keys(read_back) == _without_empty_keys(target) else None


def _without_empty_keys(data: Any) -> Any:
    if not isinstance(data, dict):
        return data
    return {key: _without_empty_keys(value) for key, value in data.items() if value not in ({}, None)}


def _with_includes_restored(wanted: dict[Any, Any], original: dict[Any, Any], folder: Path) -> dict[Any, Any] | None:
    """Refers to other files again for what they still hold. None if they hold an entry that has been removed."""
    loaded = _all_seen_from(folder, loading.with_includes(original, Place()))
    target = dict(wanted)
    if original.get("include"):
        target["include"] = seen_from(folder, original["include"])
    for section in loading.INCLUDED_SECTIONS:
        own_entries = original.get(section) or {}
        loaded_entries = loaded.get(section) or {}
        wanted_entries = wanted.get(section) or {}
        included_names = loaded_entries.keys() - own_entries.keys()
        if not included_names <= wanted_entries.keys():
            return None
        entries = {}
        for name, entry in wanted_entries.items():
            is_unchanged = entry == loaded_entries.get(name)
            is_menu_file = section == "menus" and isinstance(own_entries.get(name), str)
            if is_unchanged and is_menu_file:
                entries[name] = seen_from(folder, own_entries[name])
            elif name in own_entries or not is_unchanged:
                entries[name] = entry
        if section in target:
            target[section] = entries
    return {key: value for key, value in target.items() if value != {} or key in original}


def _all_seen_from(folder: Path, value: Any, keys: tuple[str, ...] = ()) -> Any:
    """With every path in it as it must be written in `folder`. `keys` lead from the top of the study to the value."""
    if isinstance(value, dict):
        return {key: _all_seen_from(folder, item, (*keys, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_all_seen_from(folder, item, keys) for item in value]
    if not isinstance(value, Text) or not any(_lead_to(keys, pattern) for pattern in _PATHS):
        return value
    is_tree_of_same_file = _lead_to(keys, _FRIENDS) and not names_a_file(value)
    return value if is_tree_of_same_file else seen_from(folder, value)


def _lead_to(keys: tuple[str, ...], pattern: tuple[str, ...]) -> bool:
    return len(keys) == len(pattern) and all(wanted in (key, _ANY) for key, wanted in zip(keys, pattern))


def seen_from(folder: Path, path: Text | list[Text]) -> Any:
    """A relative path, or each of a list, as it must be written in a study in `folder`."""
    if isinstance(path, list):
        return [seen_from(folder, each) for each in path]
    if "://" in path or path.startswith("~/") or Path(path).is_absolute():
        return path
    # Through real paths, since `..` does not undo a symbolic link.
    prefix = os.path.relpath(path.place.folder.resolve(), folder.resolve())
    if prefix == ".":
        return path
    is_pattern = glob.has_magic(path) and not loading.resolve(path).exists()
    if is_pattern:
        prefix = glob.escape(prefix)
    return Text(f"{prefix}/{path}")
