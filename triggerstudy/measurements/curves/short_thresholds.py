"""Thresholds with no more digits than the figures at them warrant."""

import decimal
from collections.abc import Sequence

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.stats.population import Population
from triggerstudy.stats.sums import Sums

_FEWEST_DIGITS = 3
_MOST_DIGITS = 15
_ALLOWED_SIGMAS = 0.2  # so where fewer than 25 events pass or fail, not one may change sides
_ROUNDINGS = (decimal.ROUND_HALF_EVEN, decimal.ROUND_CEILING, decimal.ROUND_FLOOR)
_FLOAT32_LIMIT = 1e38


def alike_levels(index: int, population: Population, passed: Sequence[Sums]) -> Array:
    """A mask of the levels that keep as much of each role as the level `index` does, to well within its error.

    `passed` has the sums of each stratum at every level, of which the last is the loosest.
    """
    is_alike = np.ones(len(passed[0].w), bool)
    for role in ("signal", "background", "data"):
        change = np.zeros(len(is_alike))
        variance = 0.0
        for number in population.members(role):
            own = passed[number]
            scale = population.strata[number].scale
            change += scale * (own.w - own.w[index])
            if own.w2[-1] > 0:
                # Binomial, among those that any level keeps. That is never more than the error that is quoted.
                variance += scale**2 * own.w2[index] * max(1 - own.w2[index] / own.w2[-1], 0)
        is_alike &= np.abs(change) <= _ALLOWED_SIGMAS * np.sqrt(variance)
    return is_alike


def shortest_threshold(threshold: float, index: int, levels: Array, is_allowed: Array) -> float:
    """The number with the fewest digits that lies among the allowed levels around `index`, or else `threshold`.

    The levels fall. A cut between two of them keeps no less than the one and no more than the other.
    """
    if not abs(threshold) < _FLOAT32_LIMIT:
        return threshold
    barred = np.flatnonzero(~is_allowed)
    barred_before = barred[barred < index].max(initial=-1)
    barred_after = barred[barred > index].min(initial=len(levels))
    highest = levels[barred_before + 1]
    lowest = levels[barred_after - 1]
    for digits in range(_FEWEST_DIGITS, _MOST_DIGITS + 1):
        for rounding in _ROUNDINGS:
            short = float(decimal.Context(digits, rounding).create_decimal_from_float(threshold))
            # Against a float32 branch, the number is itself taken as a float32.
            is_within = all(lowest <= number <= highest for number in (short, float(np.float32(short))))
            if short == threshold or is_within:
                return short
    return threshold
