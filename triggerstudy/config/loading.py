"""A study's document, with its includes, to a validated `StudyConfig`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from triggerstudy import limits
from triggerstudy.config import document
from triggerstudy.config.rules import check_rules
from triggerstudy.config.schema import SHORT_FOR, StudyConfig
from triggerstudy.errors import Faults, Place, StudyError, Text, error_at, suggest, without_secrets

INCLUDED_SECTIONS = ("parameters", "define", "menus")
_PLAIN_MESSAGES = {
    "dict_type": "expected keys and values here, as `name: value`, with a space after each colon.",
    "model_type": "expected keys and values here, as `name: value`, with a space after each colon.",
    "tuple_type": "expected a list, as [a, b].",
    "float_parsing": "expected a number such as 24.5 or 1e3, found {input}.",
    "too_short": "this needs at least {min_length} entry.",
    "too_long": "this has more entries than the limit of {max_length}.",
}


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


def validate(data: dict[Any, Any], origin: Place) -> StudyConfig:
    faults = Faults()
    try:
        study = StudyConfig.model_validate(data)
    except ValidationError as error:
        problems = error.errors()
        misspelt = {problem["loc"][:-1] for problem in problems if problem["type"] == "extra_forbidden"}
        for problem in problems:
            if problem["type"] != "missing" or problem["loc"][:-1] not in misspelt:
                faults.add(StudyError(_message(problem), _place_of(data, problem["loc"], origin)))
    faults.raise_any()
    check_rules(study, faults)
    faults.raise_any()
    return study


def _message(problem: Mapping[str, Any]) -> str:
    kind, key = problem["type"], str(problem["loc"][-1]) if problem["loc"] else ""
    if kind == "extra_forbidden":
        hint = " Put a space after the colon." if ":" in key else suggest(key, problem["input"])
        return f"unknown key {key}.{hint}"
    if kind == "missing":
        return f"{key} is missing." if not key.isdigit() else "this list is too short."
    if kind == "value_error":
        return str(problem["ctx"]["error"])
    if kind == "model_type" and hasattr(problem["input"], "layout"):
        return 'give the array its role, as {"role": "signal", "events": array}.'
    if kind in _PLAIN_MESSAGES:
        return _PLAIN_MESSAGES[kind].format(input=problem["input"], **problem.get("ctx", {}))
    found = f", found {problem['input']}" if isinstance(problem["input"], str) else ""
    return f"{problem['msg'].replace('Input should be', 'expected')}{found}."


def _place_of(data: Any, steps: tuple[int | str, ...], place: Place) -> Place:
    """The place of the deepest key on the way to a problem."""
    for step in steps:
        if isinstance(data, dict) and step in data:
            place = getattr(next(key for key in data if key == step), "place", place)
            data = data[step]
        elif isinstance(data, list) and isinstance(step, int) and step < len(data):
            data = data[step]
            place = getattr(data, "place", place)
    return place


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
