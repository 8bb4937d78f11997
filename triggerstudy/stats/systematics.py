"""Systematic errors, from the same results under each variation."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.stats.estimate import Band, BandSystematic, Estimate, Systematic

Result = TypeVar("Result")


def with_systematics(nominal: Result, sources: Sequence[Sequence[Any]]) -> Result:
    """The result with a systematic error on each estimate and band in it, however deep.

    Each source of error gives the same result under its directions: up, down, or both.
    """
    found: Any = nominal
    if isinstance(nominal, Estimate):
        found = _estimate(nominal, sources)
    elif isinstance(nominal, Band):
        found = _band(nominal, sources)
    elif isinstance(nominal, dict):
        found = type(nominal)((key, with_systematics(part, _parts(sources, key))) for key, part in nominal.items())
    elif isinstance(nominal, list) and nominal and is_dataclass(nominal[0]):
        found = [with_systematics(part, _parts(sources, number)) for number, part in enumerate(nominal)]
    elif is_dataclass(nominal) and not isinstance(nominal, type):
        names = [field.name for field in fields(nominal) if _has_parts(getattr(nominal, field.name))]
        parts = {name: with_systematics(getattr(nominal, name), _parts(sources, name)) for name in names}
        found = replace(nominal, **parts)
    return found


def _has_parts(value: Any) -> bool:
    return isinstance(value, dict | list) or is_dataclass(value)


def _parts(sources: Sequence[Sequence[Any]], key: Any) -> list[list[Any]]:
    """The same part of each varied result that has it."""

    def part_of(result: Any) -> Any:
        if isinstance(result, dict):
            return result.get(key)
        return result[key] if isinstance(result, list) else getattr(result, key)

    all_parts = [[part_of(result) for result in source] for source in sources]
    return [[part for part in parts if part is not None] for parts in all_parts]


def _estimate(nominal: Estimate, sources: Sequence[Sequence[Estimate]]) -> Estimate:
    """On each side, every source adds its largest shift that way in quadrature, less the noise of that shift."""
    if not nominal.known or not any(sources):
        return nominal
    sizes = []
    for side in (-1, 1):
        squares = 0.0
        for source in sources:
            towards = [varied for varied in source if side * (varied.value - nominal.value) > 0]
            if towards:
                furthest = max(towards, key=lambda varied: abs(varied.value - nominal.value))
                squares += (furthest.value - nominal.value) ** 2 - (furthest.shift_error or 0) ** 2
        sizes.append(max(squares, 0) ** 0.5)
    down, up = sizes
    return replace(nominal, systematic=Systematic(down, up))


def _band(nominal: Band, sources: Sequence[Sequence[Band]]) -> Band:
    """As for an estimate, at each point. The noise of these shifts is not known."""
    shifts = [np.nan_to_num([varied.value - nominal.value for varied in source]) for source in sources if source]
    if not shifts:
        return nominal

    def size(side: int) -> Array:
        return np.sqrt(sum(np.max(side * source, axis=0, initial=0) ** 2 for source in shifts))

    return replace(nominal, systematic=BandSystematic(size(-1), size(1)))
