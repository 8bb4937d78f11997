"""The keys of a study file. The JSON Schema for editors is made from these classes."""

import math
from collections.abc import Callable
from decimal import Decimal
from itertools import pairwise
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    WithJsonSchema,
    model_validator,
)

from triggerstudy.base import limits
from triggerstudy.base.errors import Text

SHORT_FOR = {"parameters": "value", "scans": "score", "paths": "cut", "seeds": "cut"}  # what a bare entry stands for


def _text(value: Any) -> Text:
    if not isinstance(value, str):
        found = {type(None): "nothing", list: "a list"}.get(type(value), "keys and values")
        raise ValueError(f"expected text, found {found}. Text that starts with [ or {{, or holds ': ', needs quotes.")
    return value if isinstance(value, Text) else Text(value)


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _lower(value: Any) -> Any:
    return value.lower().replace("-", "_") if isinstance(value, str) else value


def _quantity(read: Callable[[str], Any]) -> PlainValidator:
    return PlainValidator(lambda value: read(_text(value)), json_schema_input_type=str)


def _short_for(section: str) -> Callable[[Any], Any]:
    return lambda value: {SHORT_FOR[section]: value} if isinstance(value, str) else value


def steps(start: float, stop: float, step: float, most: int) -> tuple[float, ...]:
    """start + k·step up to `stop`, in decimal so that three steps of 0.1 are 0.3."""
    if stop < start:
        raise ValueError("max is below min.")
    if not (stop - start) / step <= most:
        raise ValueError(f"this range has more steps than the limit of {most:,}; use a larger step.")
    first, width = Decimal(repr(start)), Decimal(repr(step))
    count = int((Decimal(repr(stop)) - first) / width + Decimal("1e-9"))
    return tuple(float(first + k * width) for k in range(count + 1))


Name = Annotated[Text, PlainValidator(_text, json_schema_input_type=str)]
Expression = Annotated[Text, PlainValidator(_text, json_schema_input_type=str | float | bool)]
Number = Annotated[float, Field(allow_inf_nan=False)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_as_list, json_schema_input_type=str | list[str])]
Label = Annotated[str, WithJsonSchema({"type": ["string", "number"]})]


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _prepare(cls, data: Any) -> Any:
        """Drops keys left empty. An unknown key's value becomes the known keys, for its error to offer."""
        if not isinstance(data, dict):
            return data
        known = {field.alias or name: field for name, field in cls.model_fields.items()}
        return {
            key: value if key in known else list(known)
            for key, value in data.items()
            if value is not None or key not in known or key in cls.never_empty()
        }

    @classmethod
    def never_empty(cls) -> tuple[str, ...]:
        """Keys that would silently change the numbers if an empty value meant "absent"."""
        return ()


class BinRange(Keys):
    min: Number
    max: Number
    step: Positive


def _edges(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    bins = BinRange.model_validate(value)
    edges = steps(bins.min, bins.max, bins.step, limits.BINS)
    return edges if math.isclose(edges[-1], bins.max, abs_tol=bins.step * 1e-6) else (*edges, bins.max)


def _rising(edges: tuple[float, ...]) -> tuple[float, ...]:
    if len(edges) < 2 or any(low >= high for low, high in pairwise(edges)):
        raise ValueError("bins need at least two edges, in rising order.")
    if len(edges) > limits.BINS + 1:
        raise ValueError(f"more bins than the limit of {limits.BINS:,}.")
    return edges


Bins = Annotated[
    tuple[Number, ...],
    BeforeValidator(_edges, json_schema_input_type=list[float] | BinRange),
    AfterValidator(_rising),
]
