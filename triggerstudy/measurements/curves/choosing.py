"""Chooses points on a curve, and estimates how much the choice flatters the figures that are quoted there."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.measurements.curves.result import BANDS
from triggerstudy.measurements.shared.formulas import OF_SIGNAL, Constraint, figures_of, split_name
from triggerstudy.stats.intervals import quiet
from triggerstudy.stats.metrics import Metrics
from triggerstudy.stats.population import Population
from triggerstudy.stats.prescales import behind_prescale
from triggerstudy.stats.sums import Sums

NO_LEVEL = -1
_RESAMPLES = 64
# A resample chooses among the levels this far from the true choice: every near one, and ever fewer further away.
# np.unique would load numpy.ma at start-up, as an unquoted np.random.Generator below would load numpy.random.
_DISTANCES = np.array(sorted({round(1.18**power) for power in range(120)}))


class Choice(NamedTuple):
    """A level along the last axis of some metrics, and a mask of all the levels that meet its conditions."""

    level: Array  # NO_LEVEL if there is none
    is_met: Array


class Rule(Protocol):
    """A way to choose a level."""

    @property
    def needs_intervals(self) -> bool: ...

    @property
    def bias_factor(self) -> float:
        """By which the true bias exceeds the one that resamples show."""

    def choose(self, metrics: Metrics) -> Choice: ...


class BestF1:
    """The tightest level with the highest F1."""

    needs_intervals = False
    # A resample has twice the real variance around the true curve. The luck at a maximum grows as that to the power
    # 2/3, and only half of it is the resample's own.
    bias_factor = 2 ** (1 / 3)

    def choose(self, metrics: Metrics) -> Choice:
        f1 = metrics.f1.value
        has_negative_background = metrics.background_yield.value < 0  # from negative weights, and F1 then misleads
        is_known = np.isfinite(f1) & ~has_negative_background
        best = np.where(is_known, f1, -np.inf).argmax(axis=-1)
        return Choice(np.where(is_known.any(axis=-1), best, NO_LEVEL), np.ones(metrics.shape, bool))


@frozen
class Meeting:
    """The level of a working point.

    `rate <= 1 kHz` gives the loosest level that meets it. `efficiency >= 0.9` is met by loosening, and so gives the
    tightest.
    """

    constraints: Sequence[Constraint]
    bias_factor = 1.0

    @property
    def needs_intervals(self) -> bool:
        return any(constraint.margin.uses_ends for constraint in self.constraints)

    def choose(self, metrics: Metrics) -> Choice:
        figures = figures_of(metrics)
        is_met = np.logical_and.reduce([each.holds(each.margin(figures)) for each in self.constraints])
        tightest = is_met.argmax(axis=-1)
        loosest = is_met.shape[-1] - 1 - np.flip(is_met, axis=-1).argmax(axis=-1)
        names = [name for constraint in self.constraints for name in constraint.margin.names]
        is_about_signal = all(split_name(name).figure in OF_SIGNAL for name in names)
        # A condition that even the tightest level meets, such as `efficiency <= 0.5`, is not one met by loosening.
        level = np.where(is_about_signal & (tightest > 0), tightest, loosest)
        return Choice(np.where(is_met.any(axis=-1), level, NO_LEVEL), is_met)


@frozen
class Resampler:
    """Draws a curve's events again from themselves, as a bootstrap does."""

    population: Population
    cells: Sequence[Sums]  # of each stratum, from the highest score down
    passing_cells: Array  # their number, at each level
    chance: float  # of being accepted after passing

    @quiet
    def bias(self, rule: Rule, level: int) -> dict[str, float]:
        """For each figure, its value at the level that the rule chose, less what fresh events would give there.

        Each resample makes its own choice, at which the real events stand in for fresh ones.
        """
        near = np.concatenate([level - _DISTANCES, [level], level + _DISTANCES])
        levels = np.unique(np.clip(near, 0, len(self.passing_cells) - 1))
        steps = [_between(sums, self.passing_cells[levels]) for sums in self.cells]
        random = np.random.default_rng(0)
        values_only = self.population.values_only()
        real = self._metrics(values_only, steps)
        drawn = self._metrics(
            self.population if rule.needs_intervals else values_only, [_resampled(sums, random) for sums in steps]
        )

        chosen = rule.choose(drawn).level
        rows = np.flatnonzero(chosen != NO_LEVEL)
        found = {}
        for name in BANDS:
            luck = getattr(drawn, name).value - getattr(real, name).value
            # The luck at a fixed level averages to nothing, and taking it away leaves less noise.
            gains = luck[rows, chosen[rows]] - luck[rows, np.searchsorted(levels, level)]
            gains = gains[np.isfinite(gains)]
            if len(gains):
                found[name] = rule.bias_factor * float(gains.mean())
        return found

    def _metrics(self, population: Population, steps: list[Sums]) -> Metrics:
        passed = [sums.mapped(lambda values: values[..., :-1].cumsum(axis=-1)) for sums in steps]
        return Metrics(population, [behind_prescale(sums, self.chance) for sums in passed])


def _between(cells: Sums, passing_cells: Array) -> Sums:
    """What passes the first of some levels, what each further one adds, and last what passes none."""
    # `reduceat` gives an element, and not 0, for an empty range. So a 0 is put at each end, where one may be empty.
    starts = np.append(0, passing_cells + 1)
    return cells.mapped(lambda values: np.add.reduceat(np.concatenate([[0], values, [0]]), starts))


def _resampled(steps: Sums, random: "np.random.Generator") -> Sums:
    """With the shape (resample, step). Each resample has the total weight of the real events."""
    effective_events = np.fmin(steps.w**2 / steps.w2x2, steps.n) + 1e-6  # so that rounding errors decide no tie
    effective_events = np.maximum(np.rint(np.nan_to_num(effective_events)), 1)
    factors = random.poisson(effective_events, (_RESAMPLES, len(effective_events))) / effective_events
    factors *= np.nan_to_num(steps.w.sum() / (factors @ steps.w), posinf=0, neginf=0)[:, np.newaxis]
    return steps.mapped(lambda values: values * factors)
