"""Every figure of a selection, from the sums of the events that pass it in each sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.stats import intervals
from triggerstudy.stats.intervals import VALUES_ONLY, Interval, Method, quiet

FEW_EVENTS = 10
FIGURES = (
    "efficiency",
    "background_efficiency",
    "purity",
    "rejection",
    "rejection_factor",
    "miss_rate",
    "false_alarm_rate",
    "accuracy",
    "f1",
    "f_beta",
    "rate",
)


@dataclass(frozen=True)
class Stratum:
    """A sample, or the signal or background part of a labelled one."""

    sample: str
    role: str
    total: Array  # counts after `where`
    whole: Array  # counts of the whole sample before it
    scale: float = 1.0  # what a weight of 1 stands for
    unit: str = ""  # "Hz", "events", or nothing if it is not normalised
    labelled: bool = False

    def normalised(self, sums: Array) -> Array:
        return sums * self.scale ** np.array([0, 1, 2, 2])[: sums.shape[-1]]


@dataclass(frozen=True)
class Population:
    strata: tuple[Stratum, ...]
    method: Method
    beta: float = 1.0

    def members(self, role: str) -> list[int]:
        return [i for i, stratum in enumerate(self.strata) if stratum.role == role]

    def unit(self, role: str) -> str | None:
        return next((stratum.unit for stratum in self.strata if stratum.role == role), None)

    @property
    def comparable(self) -> bool:
        """Whether signal and background yields are in one unit, as purity needs."""
        return self.unit("signal") is not None and self.unit("signal") == self.unit("background")

    def values_only(self) -> "Population":
        return replace(self, method=VALUES_ONLY)


class Metrics:
    """Figures are computed when first used, for any array of selections at once."""

    def __init__(
        self, population: Population, passed: Sequence[Array], among: Sequence[Array] | None = None, ceiling: Any = None
    ) -> None:
        """`passed` has each stratum's sums; `among` its counts, if these are not all its events after `where`."""
        self.population, self.passed, self.ceiling = population, passed, ceiling
        self._strata, self._method, self._subset = population.strata, population.method, among is not None
        self.totals = among if among is not None else [stratum.total for stratum in self._strata]
        self.shape: tuple[int, ...] = passed[0].shape[:-1]

    @cached_property
    def efficiencies(self) -> list[Interval]:
        return [intervals.efficiency(*pair, self._method, self.ceiling) for pair in zip(self.passed, self.totals)]

    @cached_property
    def yields(self) -> list[Interval]:
        """Each stratum's, as a fraction of all its sample's events."""
        found = []
        for i, (stratum, passed) in enumerate(zip(self._strata, self.passed)):
            same = not self._subset and np.array_equal(stratum.total, stratum.whole)
            part = (
                self.efficiencies[i]
                if same
                else intervals.efficiency(passed, stratum.whole, self._method, self.ceiling)
            )
            if stratum.whole[1] > 0:
                found.append(part.scaled(stratum.scale * stratum.whole[1]))
            else:
                value, error = stratum.scale * passed[..., 1], self._method.z * stratum.scale * np.sqrt(passed[..., 3])
                found.append(Interval(value, value - error, value + error))
        return found

    def efficiency_of(self, members: Sequence[int]) -> Interval:
        if not members:
            return intervals.undefined(self.shape)
        passed, totals = ([self._strata[i].normalised(sums[i]) for i in members] for sums in (self.passed, self.totals))
        subset = self._subset or any(self._strata[i].labelled for i in members)
        return intervals.stratified([self.efficiencies[i] for i in members], passed, totals, self._method, subset)

    def yield_of(self, members: Sequence[int]) -> Interval:
        if not members:
            return intervals.undefined(self.shape)
        value, low, high = intervals.total_of([self.yields[i] for i in members])
        return Interval(value, np.maximum(low, 0), np.maximum(high, 0))

    def total_yield(self, role: str) -> Any:
        return sum(self._strata[i].scale * self.totals[i][..., 1] for i in self.population.members(role))

    @cached_property
    def efficiency(self) -> Interval:
        return self.efficiency_of(self.population.members("signal"))

    @cached_property
    def background_efficiency(self) -> Interval:
        return self.efficiency_of(self.population.members("background"))

    @cached_property
    def signal_yield(self) -> Interval:
        return self.yield_of(self.population.members("signal"))

    @cached_property
    def background_yield(self) -> Interval:
        return self.yield_of(self.population.members("background"))

    @property
    def false_alarm_rate(self) -> Interval:
        return self.background_efficiency

    @property
    def miss_rate(self) -> Interval:
        return self.efficiency.mirrored()

    @property
    def rejection(self) -> Interval:
        return self.background_efficiency.mirrored()

    @property
    @quiet
    def rejection_factor(self) -> Interval:
        value, low, high = self.background_efficiency.clipped()
        return Interval(1 / value, 1 / high, 1 / low)

    @property
    def rate(self) -> Interval:
        return self.background_yield if self.population.unit("background") == "Hz" else intervals.undefined(self.shape)

    @cached_property
    def purity(self) -> Interval:
        return self._f_score(0)

    @cached_property
    def f1(self) -> Interval:
        return self._f_score(1)

    @cached_property
    def f_beta(self) -> Interval:
        return self.f1 if self.population.beta == 1 else self._f_score(self.population.beta)

    @cached_property
    @quiet
    def accuracy(self) -> Interval:
        if not self.population.comparable:
            return intervals.undefined(self.shape)
        if self._all_labelled:
            return self._among_labelled((1, 1, 1, 1), (1, 0, 0, 1))
        signal, background = self.total_yield("signal"), self.total_yield("background")
        parts = [self.efficiency.clipped().scaled(signal), self.rejection.clipped().scaled(background)]
        return intervals.total_of(parts).scaled(np.divide(1, signal + background)).clipped()

    @property
    def _all_labelled(self) -> bool:
        return self.ceiling is None and all(s.labelled for s in self._strata if s.role != "data")

    @quiet
    def _f_score(self, beta: float) -> Interval:
        if not self.population.comparable:
            return intervals.undefined(self.shape)
        top = 1 + beta**2
        if self._all_labelled:
            return self._among_labelled((top, beta**2, 1, 0), (1, 0, 0, 0))
        signal = self.total_yield("signal")
        kept = self.signal_yield.clipped(np.maximum(signal, self.signal_yield.high))
        rest = Interval(*(end + beta**2 * signal for end in self.background_yield.clipped(np.inf)))
        value = np.minimum(top * kept.value / (kept.value + rest.value), 1)
        if self._method.name is None:
            return Interval(value, value, value)
        low = intervals.ratio_low(kept, rest)
        low = np.where(np.isinf(low), 1, np.minimum(top * low / (1 + low), value))
        high = np.minimum(top / (1 + intervals.ratio_low(rest, kept)), 1)
        return Interval(value, np.where(np.isnan(value), 0, low), high)

    def _among_labelled(self, factors: Sequence[float], passes: Sequence[int]) -> Interval:
        """An efficiency among the events of labelled samples, with the weights of TP, FN, FP and TN scaled."""
        passed, totals = [], []
        for pair in zip(self.population.members("signal"), self.population.members("background")):
            kept = [self.passed[i][..., :3] for i in pair]
            cells = [cell for i, counts in zip(pair, kept) for cell in (counts, self.totals[i] - counts)]
            # An empty cell's weights are rounding errors.
            cells = [
                self._strata[pair[0]].normalised(cell * (cell[..., :1] > 0) * np.array([1, factor, factor**2]))
                for cell, factor in zip(cells, factors)
            ]
            passed.append(intervals.as_sums(np.sum([cell for cell, ok in zip(cells, passes) if ok], axis=0)))
            totals.append(np.sum(cells, axis=0))
        parts = [intervals.efficiency(*pair, self._method) for pair in zip(passed, totals)]
        return intervals.stratified(parts, passed, totals, self._method, subset=True)

    @quiet
    def support(self, members: Sequence[int]) -> tuple[Array, Array]:
        """The stratum that dominates the upper error, and how many effective events the estimate rests on."""
        dominant = np.argmax([np.nan_to_num(self.yields[i].up) for i in members], axis=0)
        sums = np.array([self._strata[i].normalised(self.passed[i]) for i in members])
        each, together = (np.nan_to_num(np.maximum(s[..., 1], 0) ** 2 / s[..., 3]) for s in (sums, sums.sum(axis=0)))
        return np.array(members)[dominant], np.minimum(np.take_along_axis(each, dominant[None], 0)[0], together)
