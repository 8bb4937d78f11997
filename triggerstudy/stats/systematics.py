"""Systematic errors, from the same results under each variation."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, is_dataclass, replace
from operator import getitem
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

    def of_part(own: Any, key: Any, pick: Callable[[Any, Any], Any]) -> Any:
        return _with_systematics(own, [None if whole is None else pick(whole, key) for whole in varied], sources)

    if isinstance(nominal, dict):
        return type(nominal)((key, of_part(part, key, dict.get)) for key, part in nominal.items())
    if isinstance(nominal, list) and nominal and is_dataclass(nominal[0]):
        return [of_part(part, number, getitem) for number, part in enumerate(nominal)]
    if is_dataclass(nominal) and not isinstance(nominal, type):
        names = [field.name for field in fields(nominal) if _has_parts(getattr(nominal, field.name))]
        return replace(nominal, **{name: of_part(getattr(nominal, name), name, getattr) for name in names})
    return nominal


def _has_parts(value: Any) -> bool:
    return isinstance(value, dict | list) or is_dataclass(value)


def _estimate(nominal: Estimate, varied: Sequence[Estimate | None], sources: list[int]) -> Estimate:
    """On each side, every source adds its largest shift that way in quadrature, less the noise of that shift."""
    if not nominal.known:
        return nominal
    value = nominal.value
    rounding = _ROUNDING * abs(value)
    lowest: dict[int, Estimate] = {}  # by source, of those that lie below the nominal value
    highest: dict[int, Estimate] = {}
    for source, estimate in zip(sources, varied):
        if estimate is None or abs(estimate.value - value) <= rounding:
            continue
        if estimate.value < lowest.get(source, nominal).value:
            lowest[source] = estimate
        elif estimate.value > highest.get(source, nominal).value:
            highest[source] = estimate
    systematic = Systematic(_size(value, lowest.values()), _size(value, highest.values()))
    return Estimate(value, nominal.low, nominal.high, nominal.note, systematic, nominal.shift_error)


def _size(value: float, furthest: Iterable[Estimate]) -> float:
    variance = 0.0
    for estimate in furthest:
        variance += (estimate.value - value) ** 2 - (estimate.shift_error or 0) ** 2
    return math.sqrt(max(variance, 0))


def _band(nominal: Band, varied: Sequence[Band | None], sources: list[int]) -> Band:
    """The noise of these shifts is not known."""
    values = np.array([nominal.value if band is None else band.value for band in varied])
    return replace(nominal, systematic=systematic_errors(nominal.value, values, np.zeros(values.shape), sources))


def systematic_errors(nominal: Array, varied: Array, shift_errors: Array, sources: Sequence[int]) -> BandSystematic:
    """As for one estimate, for an array of values. The other arrays have a row for each shift.

    `sources` has the number of each shift's source, and rises.
    """
    first_of_source = np.flatnonzero(np.diff(sources, prepend=-1))
    last_of_source = np.append(first_of_source[1:], len(sources)) - 1  # which has one direction or two
    shifts = varied - nominal
    shifts = np.where(np.isfinite(shifts) & (np.abs(shifts) > _ROUNDING * np.abs(nominal)), shifts, 0)

    def size(towards_side: Array) -> Array:
        squares = np.where(towards_side > 0, towards_side**2 - shift_errors**2, 0)
        last_is_further = towards_side[last_of_source] > towards_side[first_of_source]
        of_sources = np.where(last_is_further, squares[last_of_source], squares[first_of_source])
        return np.sqrt(np.maximum(of_sources.sum(axis=0), 0))

    return BandSystematic(size(-shifts), size(shifts))
