"""Results to strict JSON and back."""

import dataclasses
import json
import math
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import TypeAdapter, ValidationError

from triggerstudy.base.errors import Place, StudyError

FORMAT = 1
T = TypeVar("T")


@cache
def _field_names(kind: Any) -> list[tuple[str, bool]]:
    """Each field, and whether it is left out when None."""
    return [(field.name, field.default is None) for field in dataclasses.fields(kind)]


def plain(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, np.ndarray):
        return np.where(np.isfinite(value), value, None).tolist()  # type: ignore[call-overload]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if not dataclasses.is_dataclass(value):
        return value
    kind: Any = type(value)
    items = ((name, getattr(value, name), optional) for name, optional in _field_names(kind))
    return {name: plain(item) for name, item, optional in items if item is not None or not optional}


def to_json(result: Any) -> str:
    return json.dumps({"format": FORMAT} | plain(result), allow_nan=False, separators=(",", ":")) + "\n"


def from_json(kind: type[T], path: Path) -> T:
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
        return TypeAdapter(kind).validate_python(content)
    except ValidationError as error:
        problem = error.errors()[0]
        detail = f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"
        raise StudyError(f"it does not hold triggerstudy's {kind.__name__.lower()} ({detail}).", place) from None
