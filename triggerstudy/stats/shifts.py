"""The statistical error of the shift that a variation makes. It is small, because both are seen on the same events.

Each event moves a figure by a w x + b w, where a and b are the figure's slopes against the yield that passes and the
yield that is counted. The variance of a shift is the sum, over events, of the squared difference between that with
and without the variation. For an efficiency it is Σ (d' − d)², with d = w (x − ε) / Σw.
Where objects are counted, w x and w stand for the sums over an event's objects.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.intervals import quiet
from triggerstudy.stats.metrics import Metrics
from triggerstudy.stats.sums import Sums

_ROLES = ("signal", "background")
_STEP = 1e-6  # relative, for slopes
_ROUNDING = 1e-11  # the share of a variance that may be left where its terms cancel
# A variation that scales all weights alike shifts these with no noise, so their shift is taken as a ratio.
_PROPORTIONAL = ("signal_yield", "background_yield", "rate", "significance", "asimov", "rejection_factor")


@frozen(eq=False)
class Products(Accumulator):
    """Sums of an event's nominal weight times its varied weight, with an entry for each selection."""

    both_pass: Array
    nominal_passes: Array  # and it is counted under the variation
    varied_passes: Array  # and it is counted without
    both_count: Array

    weighted_fields = ("both_pass", "nominal_passes", "varied_passes", "both_count")

    @classmethod
    def of_unvaried(cls, passed: Sums, total: Sums) -> "Products":
        """Of a stratum that the variation leaves as it is."""
        return cls(passed.w2x2, passed.w2, passed.w2, total.w2)

    @classmethod
    def zeros(cls, selections: int) -> "Products":
        """Of a stratum that has no event both with and without the variation."""
        none = np.zeros(selections)
        return cls(none, none, none, none)

    @classmethod
    def joined(cls, parts: Sequence["Products"]) -> "Products":
        """With the selections of all the parts, one after another."""
        return cls(
            both_pass=np.concatenate([part.both_pass for part in parts]),
            nominal_passes=np.concatenate([part.nominal_passes for part in parts]),
            varied_passes=np.concatenate([part.varied_passes for part in parts]),
            both_count=np.concatenate([part.both_count for part in parts]),
        )


class _Slopes(NamedTuple):
    passed: Any
    total: Any

    def scaled(self, factor: Any) -> "_Slopes":
        return _Slopes(self.passed * factor, self.total * factor)


class PairedShift:
    """`nominal` and `varied` hold the same selections, each with its own denominator. `products` are by stratum."""

    def __init__(self, nominal: Metrics, varied: Metrics, products: Sequence[Products]) -> None:
        self.population = nominal.population
        self._nominal = nominal
        self.varied = varied
        self._products = products

    @cached_property
    def _nudged(self) -> tuple["_Nudged", "_Nudged"]:
        return _Nudged(self._nominal), _Nudged(self.varied)

    @quiet
    def of_figure(self, name: str) -> Array:
        """The error of the shift in one of the figures of `Metrics`."""
        before, after = self._nudged
        factor = _ratio(after.value(name), before.value(name)) if name in _PROPORTIONAL else 1
        variance = np.zeros(self._nominal.shape)
        for role in _ROLES:
            members = self.population.members(role)
            if members:
                old = before.slopes(name, role).scaled(factor)
                new = after.slopes(name, role)
                for number in members:
                    scale = self.population.strata[number].scale
                    variance += self._variance(number, old.scaled(scale), new.scaled(scale))
        return _root(variance)

    @quiet
    def of_efficiency(self, members: Sequence[int]) -> Array:
        """The error of the shift in the efficiency of some strata of one sample."""

        def slopes(metrics: Metrics) -> _Slopes:
            passed = sum(metrics.passed[number].w for number in members)
            total = sum(metrics.totals[number].w for number in members)
            return _Slopes(1 / total, -passed / total**2)

        old = slopes(self._nominal)
        new = slopes(self.varied)
        return _root(sum(self._variance(number, old, new) for number in members))

    @quiet
    def of_yield(self, members: Sequence[int]) -> Array:
        """The same for their yield."""
        before = sum(self._nominal.passed[number].w for number in members)
        after = sum(self.varied.passed[number].w for number in members)
        new = _Slopes(self.population.strata[members[0]].scale, 0)
        old = new.scaled(_ratio(after, before))
        return _root(sum(self._variance(number, old, new) for number in members))

    def _variance(self, number: int, old: _Slopes, new: _Slopes) -> Array:
        def own(metrics: Metrics, slopes: _Slopes) -> Array:
            passed = metrics.passed[number]
            of_passed = slopes.passed**2 * passed.w2x2 + 2 * slopes.passed * slopes.total * passed.w2
            return of_passed + slopes.total**2 * metrics.totals[number].w2

        products = self._products[number]
        shared = old.passed * (new.passed * products.both_pass + new.total * products.nominal_passes)
        shared = shared + old.total * (new.passed * products.varied_passes + new.total * products.both_count)
        if_unpaired = own(self._nominal, old) + own(self.varied, new)
        variance = if_unpaired - 2 * shared
        return np.where(variance > _ROUNDING * if_unpaired, variance, 0)


class _Nudged:
    """The figures as they are, and with each role's passing and counted yield raised a little in turn."""

    def __init__(self, metrics: Metrics) -> None:
        population = metrics.population
        rows = 1 + 2 * len(_ROLES)
        passed = [sums.mapped(lambda values: np.tile(values, (rows, 1))) for sums in metrics.passed]
        totals = [sums.mapped(lambda values: np.tile(values, (rows, 1))) for sums in metrics.totals]
        self._steps: dict[str, _Slopes] = {}
        for role in _ROLES:
            members = population.members(role)
            if not members:
                continue
            counted = np.abs(metrics.total_yield(role))
            kept = np.abs(sum(population.strata[number].scale * metrics.passed[number].w for number in members))
            # The passing yield is lowered and the counted one raised, since an efficiency cannot pass 1.
            steps = _Slopes(np.where(kept > 0, -kept, counted * _STEP) * _STEP, counted * _STEP)
            self._steps[role] = steps
            first = members[0]
            scale = population.strata[first].scale
            passed[first] = _raised(passed[first], self._row(role), steps.passed / scale)
            totals[first] = _raised(totals[first], self._row(role) + 1, steps.total / scale)
        self._metrics = Metrics(population.values_only(), passed, totals)

    @staticmethod
    def _row(role: str) -> int:
        return 1 + 2 * _ROLES.index(role)

    def value(self, name: str) -> Array:
        return getattr(self._metrics, name).value[0]

    def slopes(self, name: str, role: str) -> _Slopes:
        values = getattr(self._metrics, name).value
        row = self._row(role)
        steps = self._steps[role]
        return _Slopes(
            np.nan_to_num((values[row] - values[0]) / steps.passed),
            np.nan_to_num((values[row + 1] - values[0]) / steps.total),
        )


def _raised(sums: Sums, row: int, amount: Array) -> Sums:
    w = sums.w.copy()
    w[row] += amount
    return replace(sums, w=w)


def _ratio(after: Any, before: Any) -> Array:
    ratio = np.divide(after, before)
    return np.where(np.isfinite(ratio) & (ratio > 0), ratio, 1)


def _root(variance: Any) -> Array:
    return np.sqrt(np.maximum(np.nan_to_num(variance, posinf=0), 0))
