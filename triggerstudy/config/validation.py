"""pydantic's complaints as errors that name the file, line and cause."""

from collections.abc import Mapping
from typing import Any

from triggerstudy.base.errors import Place, suggest

_PLAIN_MESSAGES = {
    "dict_type": "expected keys and values here, as `name: value`, with a space after each colon.",
    "model_type": "expected keys and values here, as `name: value`, with a space after each colon.",
    "tuple_type": "expected a list, as [a, b].",
    "float_parsing": "expected a number such as 24.5 or 1e3, found {input}.",
    "too_short": "this needs at least {min_length} entry.",
    "too_long": "this has more entries than the limit of {max_length}.",
}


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
