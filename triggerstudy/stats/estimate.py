"""Values with their intervals, as results hold and save them."""

import math
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, PlainValidator

from triggerstudy.base.columns import Array
from triggerstudy.stats.intervals import Interval

# What is undefined or infinite is NaN here, and null in JSON.
Real = Annotated[float, BeforeValidator(lambda value: math.nan if value is None else value)]
Reals = Annotated[Array, PlainValidator(lambda values: np.array(values, float))]


def finite(values: Any) -> Array:
    return np.where(np.isfinite(values), values, np.nan)


@dataclass(frozen=True)
class Estimate:
    """A value with the ends of its interval, and a note if it is doubtful."""

    value: Real = math.nan
    low: Real = math.nan
    high: Real = math.nan
    note: str | None = None

    @property
    def interval(self) -> Interval:
        return Interval(self.value, self.low, self.high)

    @property
    def known(self) -> bool:
        return not math.isnan(self.value)

    def __repr__(self) -> str:
        from triggerstudy.display.numbers import Quantity

        return Quantity(self).text() + (f" ({self.note})" if self.note else "")


def estimates(interval: Interval) -> list[Estimate]:
    return [Estimate(*ends) for ends in finite(np.broadcast_arrays(*interval)).reshape(3, -1).T.tolist()]


@dataclass(frozen=True)
class Band:
    """Arrays of values, and of the ends of their intervals."""

    value: Reals
    low: Reals
    high: Reals

    @classmethod
    def of(cls, interval: Interval) -> "Band | None":
        return cls(*map(finite, interval)) if np.isfinite(interval.value).any() else None

    def __getitem__(self, index: Any) -> Estimate:
        return Estimate(float(self.value[index]), float(self.low[index]), float(self.high[index]))
