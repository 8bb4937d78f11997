"""Fits of a rate against pile-up, and the band of its extrapolation.

Nobody knows a trigger's true dependence on pile-up, and one shape's own band misses it by far once it is extrapolated.
So several shapes are fitted, each by Poisson likelihood, and the band is the union of those that describe the bins.
"""

from typing import NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.stats.intervals import Interval, Method, quiet

FEWEST_BINS = 3
_PARAMETERS = 2  # of every shape
_ROUNDS = 15
_ALWAYS_KEPT = 3  # so many of the best shapes are in the band
_DEVIANCE_MARGIN = 4  # and so is any other that comes this near to the best
_LEAST_SHARE = 0.02  # of the mean chance: a sum of powers may go below zero, where it could weigh no bin


@frozen
class _Shape:
    """a·x^first + b·x^second; or, if `is_exponential`, x^first · exp(a + b·x^second), where x⁰ stands for ln x."""

    name: str
    first: int
    second: int
    is_exponential: bool = False

    def terms(self, x: Array) -> Array:
        """What a and b multiply, with the shape (point, parameter)."""
        if not self.is_exponential:
            return np.column_stack([x**self.first, x**self.second])
        return np.column_stack([np.ones(len(x)), x**self.second if self.second else np.log(x)])

    def chance(self, linear_part: Array, x: Array) -> Array:
        return np.exp(linear_part) * x**self.first if self.is_exponential else np.maximum(linear_part, 0)


_SHAPES = (
    _Shape("a + b x", 0, 1),
    _Shape("a x + b x²", 1, 2),
    _Shape("a x + b x³", 1, 3),
    _Shape("a x + b x⁵", 1, 5),
    _Shape("a x^b", 0, 0, is_exponential=True),
    _Shape("a x exp(b x)", 1, 1, is_exponential=True),
    _Shape("a exp(b x)", 0, 1, is_exponential=True),
)
_STEEPEST_POWER = 5


class Extrapolation(NamedTuple):
    """The fits of several selections."""

    chance: Interval  # that an event is accepted, with the shape (selection, point)
    shapes: list[str | None]  # the one that fits each selection best; None where nothing fired
    p_value: Array  # of that shape


class _Fitted(NamedTuple):
    chance: Interval
    deviance: Array


@quiet
def extrapolated(fired: Array, events: Array, x: Array, at: Array, method: Method) -> Extrapolation:
    """The chance to fire `at` some pile-ups, from counts with the shape (selection, bin), in bins with the means `x`.

    With weights, `fired` and `events` are effective counts. Every bin has events, and every pile-up is positive.
    """
    from scipy.special import chdtrc

    unit = x.mean()  # so that the powers of x are near 1
    fits = [_fit(shape, fired, events, x / unit, at / unit, method.z) for shape in _SHAPES]
    deviance = np.array([fit.deviance for fit in fits])
    ranked = np.sort(deviance, axis=0)
    furthest = np.maximum(ranked[0] + _DEVIANCE_MARGIN, ranked[_ALWAYS_KEPT - 1])
    is_kept = (deviance <= furthest)[:, :, np.newaxis]

    best = deviance.argmin(axis=0)
    value = np.array([fit.chance.value for fit in fits])[best, np.arange(len(fired))]
    low = np.min([fit.chance.low for fit in fits], axis=0, where=is_kept, initial=np.inf)
    high = np.max([fit.chance.high for fit in fits], axis=0, where=is_kept, initial=0)

    has_fired = fired.sum(axis=1) > 0
    limit = _if_none_fired(events, x / unit, at / unit, method)
    chance = Interval(value, low, high).where(has_fired[:, np.newaxis], limit)
    shapes = [_SHAPES[number].name if is_fitted else None for number, is_fitted in zip(best, has_fired)]
    p_value = np.where(has_fired, chdtrc(len(x) - _PARAMETERS, ranked[0]), np.nan)
    return Extrapolation(chance, shapes, p_value)


def _fit(shape: _Shape, fired: Array, events: Array, x: Array, at: Array, z: float) -> _Fitted:
    """By reweighted least squares, which fits a thousand paths at once and needs no starting values."""
    from scipy.special import xlogy

    terms = shape.terms(x)
    mean_chance = fired.sum(axis=1, keepdims=True) / events.sum(axis=1, keepdims=True)
    chance = mean_chance * x
    for _ in range(_ROUNDS):
        if shape.is_exponential:
            weight = events * chance
            target = np.log(chance / x**shape.first) + fired / weight - 1
        else:
            weight = events / chance
            target = fired / events
        covariance = _inverse(np.einsum("sb,bi,bj->sij", weight, terms, terms))
        parameters = np.einsum("sij,sj->si", covariance, (weight * target) @ terms)
        chance = shape.chance(parameters @ terms.T, x)
        if not shape.is_exponential:
            chance = np.maximum(chance, _LEAST_SHARE * mean_chance)

    expected = events * chance
    deviance = 2 * np.sum(xlogy(fired, fired / expected) - fired + expected, axis=1)
    wanted = shape.terms(at)
    centre = parameters @ wanted.T
    error = z * np.sqrt(np.einsum("pi,sij,pj->sp", wanted, covariance, wanted))
    # A fit runs away if all that fired lies in the first or the last bin. It then allows anything.
    low = np.nan_to_num(shape.chance(centre - error, at), nan=0)
    high = np.nan_to_num(shape.chance(centre + error, at), nan=np.inf)
    return _Fitted(Interval(shape.chance(centre, at), low, high), np.nan_to_num(deviance, nan=np.inf))


def _inverse(matrices: Array) -> Array:
    """Of symmetric 2 × 2 matrices. numpy's would refuse them all if one is singular."""
    a = matrices[:, 0, 0]
    b = matrices[:, 0, 1]
    d = matrices[:, 1, 1]
    inverses = np.array([[d, -b], [-b, a]]) / (a * d - b * b)
    return np.moveaxis(inverses, -1, 0)


def _if_none_fired(events: Array, x: Array, at: Array, method: Method) -> Interval:
    """Zero, with the higher of the limits on a flat rate and on a steep one."""
    most_expected = -np.log(method.alpha) if method.name else 0.0

    def limit(power: int) -> Array:
        return np.outer(most_expected / (events @ x**power), at**power)

    return Interval(0.0, 0.0, np.maximum(limit(0), limit(_STEEPEST_POWER)))
