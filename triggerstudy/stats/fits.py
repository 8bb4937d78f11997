"""Binomial-likelihood fits of turn-on curves."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.stats.intervals import Interval, Method, quiet
from triggerstudy.stats.profile import Profile

_LEAST_GAIN = 4  # in deviance over a flat line, which is two standard deviations
_CERTAINTY = 1e-12  # no expected efficiency is closer than this to 0 or 1
_MOST_POSITIONS_GUESSED = 30
_NEWTON_STEPS = 12


class FitFailed(Exception):
    """Says, for the user, why the data determine no curve."""


@dataclass(frozen=True)
class TurnOnFit:
    """A fitted curve. It reaches half its plateau at `x50`, and 95 % of it at `x95`."""

    plateau: Interval
    x50: Interval
    x95: Interval
    tail: float
    deviance: float
    degrees_of_freedom: int

    @property
    def p_value(self) -> float:
        """The chance of so large a deviance, if the model is right."""
        from scipy.special import chdtrc

        return float(chdtrc(self.degrees_of_freedom, self.deviance))


class _Parameters(NamedTuple):
    """What the minimiser varies. Lengths are in units of the range of the data."""

    plateau: float
    position: float  # x50, or x95 in the fit that finds its interval
    width: float  # x95 - x50
    tail: float


_LIMITS = {"plateau": (0, 1), "position": (-10, 10), "width": (1e-4, 10), "tail": (0.02, 20)}


def turn_on(model: str, x: Any, plateau: float, x50: float, x95: float, tail: float = 1.0) -> Array:
    """The efficiency at `x`. The model is "erf", "logistic", or "tail": a Gaussian with an exponential tail."""
    from scipy.special import expit, ndtr, ndtri

    progress = (x - x50) / (x95 - x50)
    if model == "erf":
        return plateau * ndtr(progress * ndtri(0.95))
    if model == "logistic":
        return plateau * expit(progress * math.log(19))  # the odds at 95 % are 19
    u50, u95 = _tail_quantiles(tail)
    return plateau * _with_tail(u50 + progress * (u95 - u50), tail)


def _with_tail(u: Any, tail: float) -> Any:
    """The distribution function of a unit Gaussian plus an exponential of this length."""
    from scipy.special import log_ndtr, ndtr

    return ndtr(u) - np.exp(0.5 / tail**2 - u / tail + log_ndtr(u - 1 / tail))


@lru_cache(maxsize=64)
def _tail_quantiles(tail: float) -> Array:
    """Where `_with_tail` reaches 50 % and 95 %, by Newton's method. scipy.stats is too slow to load and to call."""
    from scipy.special import ndtr

    levels = np.array([0.5, 0.95])
    u = np.array([0, 1.6]) + tail * np.array([0.7, 1.0])
    for _ in range(_NEWTON_STEPS):
        below = _with_tail(u, tail)
        u = u - (below - levels) * tail / (ndtr(u) - below)
    return u


class _Likelihood:
    """The bins of a turn-on, with x scaled so that the first bin's mean is 0 and the last one's is 1.

    A bin's expected efficiency is the curve's mean over its sub-bins, so that wide bins on a falling spectrum do not
    bias the fit.
    """

    def __init__(self, model: str, efficiency: Array, events: Array, x: Array, weights: Array) -> None:
        self._model = model
        self._efficiency = np.clip(efficiency, 0, 1)
        self._events = events
        self._bin, sub_bin = np.nonzero(weights)
        self._shares = weights[self._bin, sub_bin] / weights.sum(axis=1)[self._bin]

        sub_bin_x = x[self._bin, sub_bin]
        centres = np.bincount(self._bin, sub_bin_x * self._shares)
        self._origin = centres[0]
        self._span = centres[-1] - centres[0]
        self.x = (sub_bin_x - self._origin) / self._span
        self._centres = (centres - self._origin) / self._span
        self._at_best = self._minus_twice_log(self._efficiency)

    def _minus_twice_log(self, expected: Array) -> float:
        from scipy.special import xlog1py, xlogy

        per_event = xlogy(self._efficiency, expected) + xlog1py(1 - self._efficiency, -expected)
        return -2 * float((self._events * per_event).sum())

    def deviance(self, plateau: float, x50: float, width: float, tail: float) -> float:
        curve = turn_on(self._model, self.x, plateau, x50, x50 + width, tail)
        expected = np.bincount(self._bin, self._shares * curve)
        return self._minus_twice_log(np.clip(expected, _CERTAINTY, 1 - _CERTAINTY)) - self._at_best

    def deviance_by_x95(self, plateau: float, x95: float, width: float, tail: float) -> float:
        return self.deviance(plateau, x95 - width, width, tail)

    def flat_deviance(self) -> float:
        mean = np.average(self._efficiency, weights=self._events)
        return self._minus_twice_log(np.full(len(self._events), mean)) - self._at_best

    def best_guess(self) -> _Parameters:
        """The likeliest of some curves of several widths that rise between two bins."""
        upper_half = self._efficiency[len(self._efficiency) // 2 :]
        plateau = min(float(upper_half.max()), 0.99) or 0.5
        gaps = np.diff(self._centres)
        middles = self._centres[1:] - gaps / 2
        stride = len(gaps) // _MOST_POSITIONS_GUESSED + 1
        guesses = []
        for middle, gap in zip(middles[::stride], gaps[::stride]):
            for width_in_bins in (0.5, 2, 6):
                guesses.append(_Parameters(plateau, middle, gap * width_in_bins, tail=1.0))
        return min(guesses, key=lambda guess: self.deviance(*guess))

    def unscaled(self, position: Interval) -> Interval:
        """In the units of the user's x."""
        return Interval(
            self._origin + self._span * position.value,
            self._origin + self._span * position.low,
            self._origin + self._span * position.high,
        )


@quiet
def fit_turn_on(model: str, efficiency: Array, events: Array, x: Array, weights: Array, method: Method) -> TurnOnFit:
    """Each bin has an efficiency, an effective number of events, and sub-bins of its denominator at `x`.

    Every interval is a profile-likelihood one, which stays right for a plateau at 1 and for a poorly known width.
    """
    filled = np.isfinite(efficiency)
    free_parameters = 4 if model == "tail" else 3
    degrees_of_freedom = int(filled.sum()) - free_parameters
    if degrees_of_freedom < 0:
        raise FitFailed(f"it needs at least {free_parameters} bins with events")
    likelihood = _Likelihood(model, efficiency[filled], events[filled], x[filled], weights[filled])
    if likelihood.flat_deviance() < _LEAST_GAIN:
        raise FitFailed("the efficiency does not change within the bins")

    by_x50 = _minimised(likelihood.deviance, likelihood.best_guess(), model)
    best = _Parameters(*by_x50.values)
    x95 = best.position + best.width
    if likelihood.flat_deviance() - by_x50.fval < _LEAST_GAIN:
        raise FitFailed("the efficiency does not rise within the bins")
    if best.position < likelihood.x.min():
        raise FitFailed("the efficiency is past half its plateau before the first bin")
    if x95 > likelihood.x.max():
        raise FitFailed("the plateau is not reached within the bins")

    by_x95 = _minimised(likelihood.deviance_by_x95, best._replace(position=x95), model)
    return TurnOnFit(
        plateau=_interval(by_x50, "plateau", method),
        x50=likelihood.unscaled(_interval(by_x50, "position", method)),
        x95=likelihood.unscaled(_interval(by_x95, "position", method)),
        tail=best.tail,
        deviance=max(by_x50.fval, 0),
        degrees_of_freedom=degrees_of_freedom,
    )


def _minimised(deviance: Callable[..., float], start: _Parameters, model: str) -> Any:
    from iminuit import Minuit

    fit = Minuit(deviance, *start, name=_Parameters._fields)
    fit.limits = [_LIMITS[name] for name in _Parameters._fields]
    fit.errors = _first_steps(start.width)
    fit.fixed["tail"] = model != "tail"
    fit.tol = 0.01
    if not fit.migrad().valid and not fit.simplex().migrad().valid:
        raise FitFailed("the minimiser did not converge")
    return fit


def _first_steps(width: float) -> list[float]:
    return list(_Parameters(plateau=0.01, position=width / 10, width=width / 10, tail=0.3))


def _interval(fit: Any, parameter: str, method: Method) -> Interval:
    return Profile(fit, parameter, _first_steps(fit.values["width"])).interval(method.z)


def straight_line(x: Array, y: Array, errors: Array) -> tuple[float, float]:
    """The slope and offset of the weighted least-squares line."""
    slope, offset = np.polyfit(x, y, 1, w=1 / errors)
    return float(slope), float(offset)
