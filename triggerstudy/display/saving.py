"""Results to strict JSON and back."""

import dataclasses
import json
import math
import os
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pydantic_core
from pydantic import TypeAdapter, ValidationError

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import Place, StudyError

FORMAT = 1
T = TypeVar("T")


def kind_of(result_type: type) -> str:
    """The word that a result's files are named after: "results", "optimization" or "comparison"."""
    return result_type.__name__.lower()


def to_json(result: Any) -> str:
    """The result as one line of JSON, with null for what is undefined or infinite."""
    return as_bytes(result).decode()


def as_bytes(result: Any) -> bytes:
    """The same in UTF-8, as it is saved."""
    content = {"format": FORMAT} | _plain(result)
    try:
        # Five times faster than `json` at writing floats.
        return pydantic_core.to_json(content, fallback=_as_list) + b"\n"
    except pydantic_core.PydanticSerializationError:  # a file's name, or a text in it, may not be valid UTF-8
        return json.dumps(content, allow_nan=False, separators=(",", ":"), default=_as_list).encode() + b"\n"


def _as_list(values: Array) -> Any:
    """Each array is listed only while it is written, since all the lists together would take much fresh memory."""
    is_finite = np.isfinite(values)
    if is_finite.all():
        return values.tolist()
    return np.where(is_finite, values, None).tolist()  # type: ignore[call-overload]


def _plain(value: Any) -> Any:
    """The value as the dicts, lists and numbers that JSON has, and arrays."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if hasattr(value, "__dataclass_fields__"):
        return _plain_fields(value)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value


def _plain_fields(value: Any) -> dict[str, Any]:
    content = {}
    for name, key, is_optional in _saved_fields(value.__class__):
        item = getattr(value, name)
        if item is not None or not is_optional:
            content[key] = _plain(item)
    return content


class _SavedField(NamedTuple):
    name: str
    key: str  # in JSON
    is_optional: bool  # whether it is left out where it is None


@cache
def _saved_fields(result_type: Any) -> list[_SavedField]:
    """A field with `compare=False` is no part of what was measured, and is not saved."""
    saved = []
    for field in dataclasses.fields(result_type):
        if field.compare:
            key = field.name.removesuffix("_")  # `yield` cannot be a name in Python
            saved.append(_SavedField(field.name, key, is_optional=field.default is None))
    return saved


def from_json(result_type: type[T], path: str | os.PathLike[str]) -> T:
    """Loads a result from its JSON file, or from the folder that it was saved to."""
    kind = kind_of(result_type)
    path = Path(path)
    if path.is_dir():
        path = path / f"{kind}.json"
    place = Place(file=str(path))
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise StudyError(f"cannot read it: {error.strerror}.", place) from None
    except (ValueError, RecursionError) as error:
        raise StudyError(f"not valid JSON: {error}", place) from None
    found = content.get("format") if isinstance(content, dict) else None
    if isinstance(found, int) and found > FORMAT:
        raise StudyError(f"it has format {found}, and this version reads up to {FORMAT}. Upgrade triggerstudy.", place)
    try:
        return TypeAdapter(result_type).validate_python(content)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        raise StudyError(f"it does not hold triggerstudy's {kind} ({key}: {problem['msg']}).", place) from None
