"""Validates a study's keys, and words pydantic's complaints as errors that name the file, line and cause."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from triggerstudy.base.errors import Faults, Place, StudyError, suggest
from triggerstudy.config.document import ARRAY_NEEDS_ROLE

Model = TypeVar("Model", bound=BaseModel)

_PLAIN_MESSAGES = {
    "dict_type": "expected keys and values here, as `name: value`, with a space after each colon.",
    "model_type": "expected keys and values here, as `name: value`, with a space after each colon.",
    "tuple_type": "expected a list, as [a, b].",
    "float_parsing": "expected a number such as 24.5 or 1e3, found {input}.",
    "too_short": "this needs at least {min_length} entry.",
    "too_long": "this has more entries than the limit of {max_length}.",
}


def validated(model: type[Model], data: dict[Any, Any], origin: Place) -> Model:
    """The data as a model, or one error that lists all that is wrong with it."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems = error.errors()
    faults = Faults()
    sections_with_slips = {problem["loc"][:-1] for problem in problems if problem["type"] == "extra_forbidden"}
    for problem in problems:
        # A misspelt key is also a missing one, and is reported once.
        if problem["type"] != "missing" or problem["loc"][:-1] not in sections_with_slips:
            faults.add(StudyError(_message(problem), _place_of(data, problem["loc"], origin)))
    faults.raise_any()
    raise AssertionError("pydantic named no problem")


def _message(problem: Mapping[str, Any]) -> str:
    kind = problem["type"]
    found = problem["input"]
    key = str(problem["loc"][-1]) if problem["loc"] else ""
    if kind == "extra_forbidden":
        hint = " Put a space after the colon." if ":" in key else suggest(key, found)
        return f"unknown key {key}.{hint}"
    if kind == "missing":
        return "this list is too short." if key.isdigit() else f"{key} is missing."
    if kind == "value_error":
        return str(problem["ctx"]["error"])
    if kind == "model_type" and hasattr(found, "layout"):
        return ARRAY_NEEDS_ROLE
    if kind in _PLAIN_MESSAGES:
        return _PLAIN_MESSAGES[kind].format(input=found, **problem.get("ctx", {}))
    expected = problem["msg"].replace("Input should be", "expected")
    return f"{expected}, found {found}." if isinstance(found, str) else f"{expected}."


def _place_of(data: Any, steps: tuple[int | str, ...], place: Place) -> Place:
    """The place of the deepest key on the way to a problem."""
    for step in steps:
        if isinstance(data, dict) and step in data:
            as_written = next(key for key in data if key == step)
            place = getattr(as_written, "place", place)
            data = data[step]
        elif isinstance(data, list) and isinstance(step, int) and step < len(data):
            data = data[step]
            place = getattr(data, "place", place)
    return place
