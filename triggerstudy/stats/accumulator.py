"""Tallies that merge with `+`, so that chunks, files and workers can be counted apart."""

import json
from typing import Any, ClassVar, Self

import numpy as np

from triggerstudy.base.columns import Array

_CLASSES: dict[str, Any] = {}


class Accumulator:
    """The base of a dataclass whose fields add up one by one.

    A field may hold a number, an array, a list, another accumulator, or a dict of those. An object that stands in
    several places, such as the score table of several paths, is added once and stays shared.
    """

    # The fields that get one more axis, at the end, where all the shifts of the weight are counted at once.
    weighted_fields: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        _CLASSES[cls.__name__] = cls

    def __add__(self, other: Self) -> Self:
        return _Adder().add(self, other)

    def for_weight(self, number: int) -> Self:
        """Of a tally of all the shifts of the weight, that of one of them."""
        parts = {}
        for name, part in _parts_of(self).items():
            if name in self.weighted_fields:
                parts[name] = part.T[number].T.copy()  # np.take would first copy all the shifts
            else:
                parts[name] = _for_weight(part, number)
        return type(self)(**parts)

    def to_arrays(self) -> list[Array]:
        """Its content as plain arrays. A cache may be shared, and a pickle from there could run code."""
        writer = _Writer()
        writer.write(self)
        index = json.dumps(writer.records).encode()
        return [np.frombuffer(index, np.uint8), *writer.arrays]

    @classmethod
    def from_arrays(cls, stored: list[Array]) -> Self:
        """The accumulator that `to_arrays` gave these arrays for."""
        index, *arrays = stored
        made: list[Any] = []
        for record in json.loads(index.tobytes()):
            if "array" in record:
                made.append(arrays[record["array"]])
            elif "value" in record:
                made.append(record["value"])
            else:
                parts = {name: made[number] for name, number in record["parts"].items()}
                made.append(_CLASSES[record["class"]](**parts) if "class" in record else parts)
        return made[-1]


def _parts_of(accumulator: Any) -> dict[str, Any]:
    return {name: getattr(accumulator, name) for name in accumulator.__dataclass_fields__}


def _for_weight(part: Any, number: int) -> Any:
    if isinstance(part, dict):
        return {key: _for_weight(each, number) for key, each in part.items()}
    return part.for_weight(number) if isinstance(part, Accumulator) else part


class _Adder:
    def __init__(self) -> None:
        self._sums: dict[tuple[int, int], Any] = {}

    def add(self, first: Any, second: Any) -> Any:
        if first is None or second is None:
            return second if first is None else first
        pair = (id(first), id(second))
        if pair not in self._sums:
            self._sums[pair] = self._sum(first, second)
        return self._sums[pair]

    def _sum(self, first: Any, second: Any) -> Any:
        if isinstance(first, dict):
            return {key: self.add(first.get(key), second.get(key)) for key in first | second}
        adds_by_field = type(first).__add__ is Accumulator.__add__
        if adds_by_field:
            return type(first)(**self._sum(_parts_of(first), _parts_of(second)))
        return first + second


class _Writer:
    """Lists each object once, after its parts, which it refers to by their positions in the list."""

    def __init__(self) -> None:
        self.records: list[dict[str, Any]] = []
        self.arrays: list[Array] = []
        self._positions: dict[int, int] = {}

    def write(self, value: Any) -> int:
        if id(value) not in self._positions:
            self.records.append(self._record(value))
            self._positions[id(value)] = len(self.records) - 1
        return self._positions[id(value)]

    def _record(self, value: Any) -> dict[str, Any]:
        if isinstance(value, Accumulator):
            return {"class": type(value).__name__} | self._record(_parts_of(value))
        if isinstance(value, dict):
            return {"parts": {name: self.write(part) for name, part in value.items()}}
        if isinstance(value, np.ndarray | np.generic):
            self.arrays.append(np.asarray(value))
            return {"array": len(self.arrays) - 1}
        return {"value": value}
