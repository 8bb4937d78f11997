"""Values with their intervals, as results hold and save them."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, PlainValidator

from triggerstudy.base.columns import Array
from triggerstudy.base.equality import ComparedByContent
from triggerstudy.stats.digits import Systematic as Systematic
from triggerstudy.stats.digits import digits_of
from triggerstudy.stats.intervals import Interval


def _as_reals(values: Any) -> Array:
    try:
        return np.array(values, float)
    except TypeError:  # of which pydantic would not say where it arose
        raise ValueError("a list of numbers belongs here") from None


# What is undefined or infinite is NaN here, and null in JSON.
Real = Annotated[float, BeforeValidator(lambda value: math.nan if value is None else value)]
Reals = Annotated[Array, PlainValidator(_as_reals)]

_ONLY_ALIGNS = re.compile(r"(.?[<>^])?\d*")  # a format spec such as ">20", or none


def finite(values: Any) -> Array:
    """The values, with NaN for each that is infinite."""
    return np.where(np.isfinite(values), values, np.nan)


@dataclass(frozen=True)
class BandSystematic(ComparedByContent):
    """Arrays of the sizes of a systematic error, `down` and `up` from the value at each point."""

    down: Reals
    up: Reals


def _widened(interval: Interval, systematic: Systematic | BandSystematic | None) -> Interval:
    if systematic is None:
        return interval
    down = np.hypot(interval.down, systematic.down)
    up = np.hypot(interval.up, systematic.up)
    return Interval(interval.value, interval.value - down, interval.value + up)


@dataclass(frozen=True)
class Estimate(ComparedByContent):
    """A measured value with its interval. Efficiencies are fractions, and rates are in Hz.

    It prints with its errors. `float(estimate)` is its value, and so is what a number's format gives:
    `f"{estimate:.2%}"`.

    Attributes:
        value: The best estimate, or NaN if the figure is undefined.
        low: The lower end of the interval. It is not the size of the error.
        high: The upper end of the interval, or NaN if there is none.
        note: Why the estimate is doubtful, or None if it is not.
        systematic: The systematic error, where the study has variations. The interval is the statistical one alone.
        shift_error: Under a variation, the statistical error of its shift from the nominal value, where that is known.
    """

    value: Real = math.nan
    low: Real = math.nan
    high: Real = math.nan
    note: str | None = None
    systematic: Systematic | None = None
    shift_error: float | None = None

    @property
    def interval(self) -> Interval:
        """The tuple (value, low, high)."""
        return Interval(self.value, self.low, self.high)

    @property
    def total_interval(self) -> Interval:
        """The same, with the statistical and the systematic error added in quadrature."""
        return _widened(self.interval, self.systematic)

    @property
    def known(self) -> bool:
        """Whether there is a value."""
        return not math.isnan(self.value)

    def __hash__(self) -> int:
        # Each NaN has a hash of its own, yet unknown estimates are equal.
        return hash(self.value) if self.known else 0

    def __float__(self) -> float:
        return float(self.value)

    def __format__(self, spec: str) -> str:
        if _ONLY_ALIGNS.fullmatch(spec):
            return format(repr(self), spec)
        return format(self.value, spec)

    def __repr__(self) -> str:
        text = digits_of(self.value, self.low, self.high, systematic=self.systematic).labelled()
        return f"{text} ({self.note})" if self.note else text


def estimates(interval: Interval) -> list[Estimate]:
    """One estimate for each element of an interval of arrays."""
    values, lows, highs = finite(np.broadcast_arrays(*interval)).reshape(3, -1).tolist()
    return [Estimate(value, low, high) for value, low, high in zip(values, lows, highs)]


@dataclass(frozen=True)
class Band(ComparedByContent):
    """One figure at many points, such as the thresholds of a curve. `band[i]` is the `Estimate` at point i.

    Attributes:
        value: An array of the best estimates, with NaN where the figure is undefined.
        low: An array of the lower ends of their intervals.
        high: An array of the upper ends.
        systematic: The systematic errors, where the study has variations.
    """

    value: Reals
    low: Reals
    high: Reals
    systematic: BandSystematic | None = None

    @classmethod
    def of(cls, interval: Interval) -> "Band | None":
        """The band of an interval of arrays, or None if the figure is undefined at every point."""
        return bands(interval, [slice(None)])[0]

    @property
    def total_interval(self) -> Interval:
        """The arrays (value, low, high), with the statistical and the systematic errors added in quadrature."""
        return _widened(Interval(self.value, self.low, self.high), self.systematic)

    def __getitem__(self, index: Any) -> Estimate:
        systematic = None
        if self.systematic is not None:
            systematic = Systematic(float(self.systematic.down[index]), float(self.systematic.up[index]))
        return Estimate(float(self.value[index]), float(self.low[index]), float(self.high[index]), None, systematic)


def bands(interval: Interval, parts: Sequence[slice]) -> list[Band | None]:
    """The band of each part of an interval of arrays, or None for a part that is undefined at every point."""
    value, low, high = map(finite, interval)
    is_known = np.isfinite(value)
    return [Band(value[part], low[part], high[part]) if is_known[part].any() else None for part in parts]
