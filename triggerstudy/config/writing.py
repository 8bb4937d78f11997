"""A changed study back to YAML, as close as can be to the file that it was read from."""

import glob
import os
from pathlib import Path
from typing import Any

from triggerstudy.base.errors import Place, StudyError, Text
from triggerstudy.config import document, loading
from triggerstudy.config.yaml_editor import edited
from triggerstudy.config.yaml_writer import block_lines

_PATH_KEYS = ("files", "lumi_mask")  # of a sample


def to_yaml(data: dict[Any, Any], text: str | None, path: Path | None, folder: Path) -> str:
    """The study as a file that runs from `folder`.

    `data` is the study with its includes read in. If it came from a file, that had this `text` and `path`.
    """
    samples = {name: _sample_seen_from(folder, sample) for name, sample in data["samples"].items()}
    wanted = data | {Text("samples"): samples}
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
    loaded = loading.with_includes(original, Place())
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


def _sample_seen_from(folder: Path, sample: dict[Any, Any]) -> dict[Any, Any]:
    if not isinstance(sample.get("files"), str | list):
        raise StudyError("a study of arrays in memory cannot be written as a file.")
    return sample | {key: seen_from(folder, sample[key]) for key in _PATH_KEYS if sample.get(key)}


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
