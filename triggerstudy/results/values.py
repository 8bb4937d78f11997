"""The numbers that results are made of, and what every result can do."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, get_args

import numpy as np
from pydantic import BeforeValidator, PlainValidator
from pydantic_core import core_schema

from triggerstudy.arrays import Array
from triggerstudy.stats.intervals import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from triggerstudy.report.table import Table

T = TypeVar("T")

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
        from triggerstudy.report.numbers import Quantity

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


@dataclass(frozen=True)
class PlotStyle:
    experiment: str | None = None
    label: str = ""
    energy: str = ""
    simulation: bool = False
    math: bool = False


class Shown:
    """A result that shows as tables, and draws itself."""

    style: PlotStyle = PlotStyle()

    def tables(self) -> list["Table"]:
        from triggerstudy.report.tables.catalogue import tables_of

        return tables_of(self)

    def to_pandas(self) -> Any:
        """Its first table, with three columns for each estimate."""
        return self.tables()[0].to_pandas()

    def plot(self, kind: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draws on `ax`, or on a new figure. An unknown `kind` lists those that this result has."""
        from triggerstudy.plots.catalogue import draw

        return draw(self, kind, ax)

    def __repr__(self) -> str:
        return "\n\n".join(table.text() for table in self.tables())

    def _repr_html_(self) -> str:
        from triggerstudy.report.table import notebook_html

        return notebook_html(self.tables())


class Named(Shown, dict[str, T]):
    """Results by name, which show as one table."""

    def __missing__(self, name: str) -> T:
        from triggerstudy.errors import suggest

        raise KeyError(f"there is no {name}.{suggest(str(name), self)}")

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Callable[[Any], Any]) -> Any:
        (member,) = get_args(cls.__orig_bases__[0])  # type: ignore[attr-defined]
        return core_schema.no_info_after_validator_function(cls, handler(dict[str, member]))  # type: ignore[valid-type]
