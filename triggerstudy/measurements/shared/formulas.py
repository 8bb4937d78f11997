"""Expressions over the figures of a selection, once they are compiled."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from triggerstudy.base.columns import Array, Chunk, Column
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions.program import Program, Slot
from triggerstudy.stats.intervals import Interval
from triggerstudy.stats.metrics import Metrics

Figures = Callable[[str], Interval]  # by name, as `purity` or `efficiency(ttbar)`

ENDS = ("value", "low", "high")
OF_SIGNAL = ("efficiency", "miss_rate", "S", "signal_yield")
OF_BACKGROUND = (
    "background_efficiency",
    "false_alarm_rate",
    "rejection",
    "rejection_factor",
    "rate",
    "B",
    "background_yield",
)
_YIELDS = {"S": "signal_yield", "B": "background_yield"}
_ROUNDING = 1e-13


class FigureName(NamedTuple):
    """`rate(SingleMu)` is the figure `rate` with the argument `SingleMu`."""

    figure: str
    argument: str


def split_name(name: str) -> FigureName:
    figure, _, rest = name.partition("(")
    return FigureName(figure, rest.removesuffix(")"))


def figures_of(metrics: Metrics) -> Figures:
    """A function that gives each of the metrics' figures by the name that a formula has for it."""

    def look_up(name: str) -> Interval:
        figure, sample = split_name(name)
        if not sample:
            return getattr(metrics, _YIELDS.get(figure, figure))
        first_stratum = metrics.population.by_sample()[sample][0]  # of a labelled sample, its signal
        return metrics.efficiencies[first_stratum]

    return look_up


class _Input(NamedTuple):
    """What a formula reads: `rate`, or with an end `rate.high`."""

    name: str
    end: str


@frozen
class Formula:
    """Gives one number for each selection."""

    program: Program
    slot: Slot
    parameters: frozenset[str]  # those that it uses

    @cached_property
    def _inputs(self) -> dict[str, _Input]:
        inputs = {}
        for column in self.program.branches:
            name, _, end = column.rpartition(".")
            inputs[column] = _Input(name, end) if end in ENDS else _Input(column, "")
        return inputs

    @property
    def names(self) -> list[str]:
        """Those of the figures that it uses."""
        return list(dict.fromkeys(each.name for each in self._inputs.values()))

    @property
    def uses_ends(self) -> bool:
        """Whether it asks for `.low` or `.high`."""
        return any(each.end in ("low", "high") for each in self._inputs.values())

    @property
    def uses_bare(self) -> bool:
        """Whether it names a figure without saying which end."""
        return any(not each.end for each in self._inputs.values())

    def __call__(self, figures: Figures, cautious: bool = False, margins: Figures | None = None) -> Array:
        """With `cautious`, each bare figure is taken at the end of its interval that makes the result lowest.

        Those intervals come from `margins`, if it is given.
        """
        known = {name: figures(name) for name in self.names}
        central = {column: getattr(known[each.name], each.end or "value") for column, each in self._inputs.items()}
        values = dict(central)
        for column, each in self._inputs.items():
            if cautious and not each.end:
                interval = margins(each.name) if margins else known[each.name]
                at_low = self._evaluate(central | {column: interval.low})
                at_high = self._evaluate(central | {column: interval.high})
                values[column] = np.where((at_high < at_low) | np.isnan(at_high), interval.high, interval.low)
        return self._evaluate(values)

    def _evaluate(self, values: Mapping[str, Array]) -> Array:
        arrays = np.broadcast_arrays(*values.values())
        columns = {name: Column(np.ravel(array).astype(float, copy=False)) for name, array in zip(values, arrays)}
        results = self.program.run(Chunk(columns, 0, arrays[0].size))
        return results[self.slot].reshape(arrays[0].shape)


@frozen
class Constraint:
    """One comparison. Its margin is positive where it holds with room to spare."""

    text: str
    margin: Formula
    strict: bool
    scale: float  # the size of its limit

    def holds(self, margin: Array) -> Array:
        return margin > 0 if self.strict else margin >= -_ROUNDING
