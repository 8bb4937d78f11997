"""Binomial-likelihood fits of turn-on curves."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.stats.intervals import Interval, Method, quiet

_WIDTHS = (1e-4, 10.0)  # the limits of x95 - x50, in units of the range of the data
_TAILS = (0.02, 20.0)


class FitFailed(Exception):
    """Says, for the user, why the data determine no curve."""


@dataclass(frozen=True)
class TurnOnFit:
    plateau: Interval
    x50: Interval
    x95: Interval
    tail: float
    deviance: float
    degrees_of_freedom: int
    p_value: float = field(init=False)

    def __post_init__(self) -> None:
        from scipy.special import chdtrc

        object.__setattr__(self, "p_value", float(chdtrc(self.degrees_of_freedom, self.deviance)))


def _with_tail(u: Any, tail: float) -> Any:
    """The distribution function of a unit Gaussian plus an exponential of this length."""
    from scipy.special import log_ndtr, ndtr

    return ndtr(u) - np.exp(0.5 / tail**2 - u / tail + log_ndtr(u - 1 / tail))


@lru_cache(maxsize=64)
def _tail_quantiles(tail: float) -> Array:
    from scipy.special import ndtr

    levels = np.array([0.5, 0.95])
    u = np.array([0, 1.6]) + tail * np.array([0.7, 1.0])
    for _ in range(12):  # Newton's method
        below = _with_tail(u, tail)
        u = u - (below - levels) * tail / (ndtr(u) - below)
    return u


def turn_on(model: str, x: Any, plateau: float, x50: float, x95: float, tail: float = 1.0) -> Array:
    from scipy.special import expit, ndtr, ndtri

    steps = (x - x50) / (x95 - x50)
    if model == "erf":
        return plateau * ndtr(steps * ndtri(0.95))
    if model == "logistic":
        return plateau * expit(steps * math.log(19))
    half, most = _tail_quantiles(tail)
    return plateau * _with_tail(half + steps * (most - half), tail)


@quiet
def fit_turn_on(model: str, efficiency: Array, events: Array, x: Array, weights: Array, method: Method) -> TurnOnFit:
    """Each bin has an efficiency, an effective number of events, and sub-bins of its denominator at `x`.

    Every interval is a profile-likelihood one, which stays right for a plateau at 1 and for a poorly known width.
    """
    from scipy.special import xlog1py, xlogy

    filled = np.isfinite(efficiency)
    efficiency, events, x, weights = np.clip(efficiency[filled], 0, 1), events[filled], x[filled], weights[filled]
    parameters = 3 + (model == "tail")
    if len(efficiency) < parameters:
        raise FitFailed(f"it needs at least {parameters} bins with events")
    bins, sub_bins = np.nonzero(weights)
    x, shares = x[bins, sub_bins], weights[bins, sub_bins] / weights.sum(axis=1)[bins]
    centres = np.bincount(bins, x * shares)
    origin, span = centres[0], centres[-1] - centres[0]
    x, centres = (x - origin) / span, (centres - origin) / span

    def deviance_of(expected: Array) -> float:
        return -2 * float((events * (xlogy(efficiency, expected) + xlog1py(1 - efficiency, -expected))).sum())

    def deviance(plateau: float, x50: float, width: float, tail: float) -> float:
        expected = np.bincount(bins, shares * turn_on(model, x, plateau, x50, x50 + width, tail))
        return deviance_of(np.clip(expected, 1e-12, 1 - 1e-12)) - saturated

    saturated = deviance_of(efficiency)
    flat = deviance_of(np.full(len(events), np.average(efficiency, weights=events))) - saturated
    if flat < 4:
        raise FitFailed("the efficiency does not change within the bins")
    gaps, top = np.diff(centres), min(float(efficiency[len(efficiency) // 2 :].max()), 0.99) or 0.5
    guesses = [
        (top, middle, gap * k, 1.0)
        for middle, gap in list(zip(centres[1:] - gaps / 2, gaps))[:: len(gaps) // 30 + 1]
        for k in (0.5, 2, 6)
    ]
    guess = min(guesses, key=lambda start: deviance(*start))
    by_x50 = _minimised(deviance, guess, model)
    plateau, x50, width, tail = by_x50.values
    if flat - by_x50.fval < 4:
        raise FitFailed("the efficiency does not rise within the bins")
    if x50 < x.min():
        raise FitFailed("the efficiency is past half its plateau before the first bin")
    if x50 + width > x.max():
        raise FitFailed("the plateau is not reached within the bins")
    by_x95 = _minimised(lambda p, end, w, t: deviance(p, end - w, w, t), (plateau, x50 + width, width, tail), model)
    points = [Interval(*(origin + span * end for end in _profiled(fit, 1, method))) for fit in (by_x50, by_x95)]
    return TurnOnFit(_profiled(by_x50, 0, method), *points, tail, max(by_x50.fval, 0), len(efficiency) - parameters)  # type: ignore[call-arg, arg-type]


def _minimised(cost: Callable[..., float], start: tuple[float, ...], model: str) -> Any:
    from iminuit import Minuit

    fit = Minuit(cost, *start, name=("plateau", "position", "width", "tail"))
    fit.limits = [(0, 1), (-10, 10), _WIDTHS, _TAILS]
    fit.errors = [0.01, start[2] / 10, start[2] / 10, 0.3]
    fit.fixed["tail"] = model != "tail"
    fit.tol = 0.01
    if not fit.migrad().valid and not fit.simplex().migrad().valid:
        raise FitFailed("the minimiser did not converge")
    return fit


def _profiled(fit: Any, index: int, method: Method) -> Interval:
    """Where the deviance, minimised over the other parameters, has risen by z²; or the parameter's limit."""
    from iminuit import Minuit

    best = np.array(fit.values)
    profile = Minuit(fit.fcn, best, name=fit.parameters)
    profile.limits, profile.fixed, profile.strategy = list(fit.limits), list(fit.fixed), 0
    profile.fixed[index] = True

    def sigmas(value: float) -> float:
        profile.values, profile.errors = best, [0.01, best[2] / 10, best[2] / 10, 0.3]
        profile.values[index] = value
        return math.sqrt(max(profile.migrad(iterate=1).fval - fit.fval, 0))

    ends = []
    for limit in fit.limits[index]:
        reach = abs(limit - best[index])
        near, far = (0.0, 0.0), None
        step = min(max(fit.errors[index] * method.z, 1e-6), reach)
        for _ in range(40):
            found = sigmas(best[index] + math.copysign(step, limit - best[index]))
            if abs(found - method.z) < 0.01 or (found < method.z and step >= reach):
                break
            near, far = ((step, found), far) if found < method.z else (near, (step, found))
            if far is None:
                step = min(step * min(4, method.z / max(found, 1e-9)), reach)
            else:
                step = near[0] + (far[0] - near[0]) * min(max((method.z - near[1]) / (far[1] - near[1]), 0.1), 0.9)
        ends.append(best[index] + math.copysign(step, limit - best[index]))
    return Interval(best[index], *ends)


def straight_line(x: Array, y: Array, errors: Array) -> tuple[float, float]:
    """The slope and offset of the weighted least-squares line."""
    slope, offset = np.polyfit(x, y, 1, w=1 / errors)
    return float(slope), float(offset)
