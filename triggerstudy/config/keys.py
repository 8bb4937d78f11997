"""The kinds of value that a study's keys hold. The JSON Schema for editors is made from classes built of these."""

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

# In these sections an entry may be one bare value, which stands for this key.
SHORT_FOR = {
    "parameters": "value",
    "cuts": "cut",
    "scans": "score",
    "paths": "cut",
    "seeds": "cut",
    "categories": "where",
    "labels": "label",
}


def _text(value: Any) -> Text:
    if isinstance(value, Text):
        return value
    if isinstance(value, str):
        return Text(value)
    if value is None:
        raise ValueError("expected text, found nothing.")
    found = "a list" if isinstance(value, list) else "keys and values"
    raise ValueError(f"expected text, found {found}. Text that starts with [ or {{, or holds ': ', needs quotes.")


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _lower_case(value: Any) -> Any:
    return value.lower().replace("-", "_") if isinstance(value, str) else value


ANY_CASE = BeforeValidator(_lower_case)


def quantity(read: Callable[[str], Any]) -> PlainValidator:
    """For a number with a unit, which `read` converts."""
    return PlainValidator(lambda value: read(_text(value)), json_schema_input_type=str)


def short_form(section: str, written_as: Any, may_be_empty: bool = False) -> BeforeValidator:
    """For an entry that may be one bare value. `written_as` is the type that editors are told of."""

    def in_full(value: Any) -> Any:
        if value is None and may_be_empty:
            return None
        return value if isinstance(value, dict) else {SHORT_FOR[section]: _text(value)}

    return BeforeValidator(in_full, json_schema_input_type=written_as)


def steps(start: float, stop: float, step: float, most: int) -> tuple[float, ...]:
    """start + k·step up to `stop`, and `stop` itself."""
    if stop < start:
        raise ValueError("max is below min.")
    if not (stop - start) / step <= most:  # which NaN fails too
        raise ValueError(f"this range has more steps than the limit of {most:,}; use a larger step.")
    # In decimal, so that three steps of 0.1 are 0.3.
    first = Decimal(repr(start))
    width = Decimal(repr(step))
    count = int((Decimal(repr(stop)) - first) / width + Decimal("1e-9"))
    values = tuple(float(first + k * width) for k in range(count + 1))
    return values if math.isclose(values[-1], stop, abs_tol=step * 1e-6) else (*values, stop)


Name = Annotated[Text, PlainValidator(_text, json_schema_input_type=str)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_as_list, json_schema_input_type=str | list[str])]
Expression = Annotated[Text, PlainValidator(_text, json_schema_input_type=str | float | bool)]
Number = Annotated[float, Field(allow_inf_nan=False)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Label = Annotated[str, WithJsonSchema({"type": ["string", "number"]})]


class Keys(BaseModel):
    """A section of a study. Unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _prepare(cls, data: Any) -> Any:
        """Drops the keys that were left empty."""
        if not isinstance(data, dict):
            return data
        known = [field.alias or name for name, field in cls.model_fields.items()]
        prepared = {}
        for key, value in data.items():
            if key not in known:
                prepared[key] = known  # pydantic hands this to the error, which offers the nearest
            elif value is not None or key in cls.never_empty():
                prepared[key] = value
        return prepared

    @classmethod
    def never_empty(cls) -> tuple[str, ...]:
        """Keys that would silently change the numbers if an empty value meant "absent"."""
        return ()

    def refuse_empty_keys(self) -> None:
        """Raises an error for one of `never_empty` that was written without a value."""
        for name, field in type(self).model_fields.items():
            key = field.alias or name
            if key in self.never_empty() and name in self.model_fields_set and getattr(self, name) is None:
                raise ValueError(f"{key} has no value; give it one, or remove the key.")


class BinRange(Keys):
    """Bins of equal width."""

    min: Number
    max: Number
    step: Positive


def _edges(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    bins = BinRange.model_validate(value)
    return steps(bins.min, bins.max, bins.step, limits.BINS)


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
