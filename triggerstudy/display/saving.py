"""Results to strict JSON and back."""

import dataclasses
import json
import math
import os
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import TypeAdapter, ValidationError

from triggerstudy.base.errors import Place, StudyError

FORMAT = 1
T = TypeVar("T")


def kind_of(result_type: type) -> str:
    """The word that a result's files are named after: "results", "optimization" or "comparison"."""
    return result_type.__name__.lower()


def to_json(result: Any) -> str:
    """The result as one line of JSON, with null for what is undefined or infinite."""
    content = {"format": FORMAT} | plain(result)
    return json.dumps(content, allow_nan=False, separators=(",", ":")) + "\n"


def plain(value: Any) -> Any:
    """The value as the dicts, lists and numbers that JSON has."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, np.ndarray):
        return np.where(np.isfinite(value), value, None).tolist()  # type: ignore[call-overload]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if dataclasses.is_dataclass(value):
        return _plain_fields(value)
    return value


def _plain_fields(value: Any) -> dict[str, Any]:
    content = {}
    for field in _saved_fields(value.__class__):
        item = getattr(value, field.name)
        is_unset = item is None and field.default is None
        if not is_unset:
            content[field.name.removesuffix("_")] = plain(item)  # `yield` cannot be a name in Python
    return content


@cache
def _saved_fields(result_type: Any) -> list[dataclasses.Field[Any]]:
    """A field with `compare=False` is no part of what was measured, and is not saved."""
    return [field for field in dataclasses.fields(result_type) if field.compare]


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
