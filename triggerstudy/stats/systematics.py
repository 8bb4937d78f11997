"""Systematic errors, from the same results under each variation."""

import math
from collections.abc import Callable, Sequence
from dataclasses import fields, is_dataclass, replace
from operator import attrgetter, itemgetter, methodcaller
from typing import Any, TypeVar

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.stats.estimate import Band, BandSystematic, Estimate, Systematic

Result = TypeVar("Result")

_ROUNDING = 1e-12  # a relative shift below this comes from the order of a sum, and lies on neither side


def with_systematics(nominal: Result, sources: Sequence[Sequence[Any]]) -> Result:
    """The result with a systematic error on each estimate and band in it, however deep.

    Each source of error gives the same result under its directions: up, down, or both.
    """
    varied = [result for source in sources for result in source]
    source_numbers = [number for number, source in enumerate(sources) for _ in source]
    return _with_systematics(nominal, varied, source_numbers)


def _with_systematics(nominal: Any, varied: list[Any], sources: list[int]) -> Any:
    """`varied` has the same part of each varied result, or None where that lacks it. `sources` has their numbers."""
    if all(part is None for part in varied):
        return nominal
    if isinstance(nominal, Estimate):
        return _estimate(nominal, varied, sources)
    if isinstance(nominal, Band):
        return _band(nominal, varied, sources)

    def of_part(own: Any, pick: Callable[[Any], Any]) -> Any:
        return _with_systematics(own, [None if whole is None else pick(whole) for whole in varied], sources)

    if isinstance(nominal, dict):
        return type(nominal)((key, of_part(part, methodcaller("get", key))) for key, part in nominal.items())
    if isinstance(nominal, list) and nominal and is_dataclass(nominal[0]):
        return [of_part(part, itemgetter(number)) for number, part in enumerate(nominal)]
    if is_dataclass(nominal) and not isinstance(nominal, type):
        names = [field.name for field in fields(nominal) if _has_parts(getattr(nominal, field.name))]
        return replace(nominal, **{name: of_part(getattr(nominal, name), attrgetter(name)) for name in names})
    return nominal


def _has_parts(value: Any) -> bool:
    return isinstance(value, dict | list) or is_dataclass(value)


def _estimate(nominal: Estimate, varied: Sequence[Estimate | None], sources: list[int]) -> Estimate:
    """On each side, every source adds its largest shift that way in quadrature, less the noise of that shift."""
    if not nominal.known:
        return nominal
    lowest: dict[int, Estimate] = {}  # by source, of those that lie below the nominal value
    highest: dict[int, Estimate] = {}
    for source, estimate in zip(sources, varied):
        if estimate is None or abs(estimate.value - nominal.value) <= _ROUNDING * abs(nominal.value):
            continue
        if estimate.value < lowest.get(source, nominal).value:
            lowest[source] = estimate
        elif estimate.value > highest.get(source, nominal).value:
            highest[source] = estimate

    def size(furthest: dict[int, Estimate]) -> float:
        squares = [(each.value - nominal.value) ** 2 - (each.shift_error or 0) ** 2 for each in furthest.values()]
        return math.sqrt(max(sum(squares), 0))

    return replace(nominal, systematic=Systematic(size(lowest), size(highest)))


def _band(nominal: Band, varied: Sequence[Band | None], sources: list[int]) -> Band:
    """As for an estimate, at each point. The noise of these shifts is not known."""
    values = np.array([nominal.value if band is None else band.value for band in varied])
    shifts = np.nan_to_num(values - nominal.value)
    first_of_each_source = np.flatnonzero(np.diff(sources, prepend=-1))

    def size(towards_side: Array) -> Array:
        largest = np.maximum.reduceat(np.maximum(towards_side, 0), first_of_each_source)
        return np.sqrt(np.square(largest).sum(axis=0))

    return replace(nominal, systematic=BandSystematic(size(-shifts), size(shifts)))
