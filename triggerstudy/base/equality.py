"""Equality for results, which hold arrays and NaN."""

import dataclasses
import math
from typing import Any

import numpy as np


def same_content(first: Any, second: Any) -> bool:
    """Whether two values hold the same numbers. Arrays are compared whole, and NaN equals NaN."""
    if isinstance(first, float) and isinstance(second, float):
        return first == second or (math.isnan(first) and math.isnan(second))
    if isinstance(first, np.ndarray) or isinstance(second, np.ndarray):
        both_are_arrays = isinstance(first, np.ndarray) and isinstance(second, np.ndarray)
        return both_are_arrays and np.array_equal(first, second, equal_nan=True)
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(same_content(first[key], second[key]) for key in first)
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(same_content, first, second))
    if dataclasses.is_dataclass(first) and type(first) is type(second):
        names = [field.name for field in dataclasses.fields(first) if field.compare]
        return all(same_content(getattr(first, name), getattr(second, name)) for name in names)
    if isinstance(first, ComparedByContent) or isinstance(second, ComparedByContent):
        return False  # their own == would come back here
    return bool(first == second)


class ComparedByContent:
    """A base for dataclasses that hold arrays or NaN, on which the == that `dataclass` writes raises or is false."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        # `dataclass` overrides an inherited __eq__, but keeps one that the class itself holds.
        cls.__eq__ = ComparedByContent.__eq__  # type: ignore[method-assign]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ComparedByContent | dict):
            return NotImplemented
        return same_content(self, other)
