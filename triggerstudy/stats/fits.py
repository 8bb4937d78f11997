"""Binomial-likelihood fits of turn-on curves."""

import math
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.stats.intervals import Interval, Method, quiet
from triggerstudy.stats.profile import Profile
from triggerstudy.stats.scaling import Point

_LEAST_GAIN = 4  # in deviance over a flat line, which is two standard deviations
_CERTAINTY = 1e-12  # no expected efficiency is closer than this to 0 or 1
_MOST_POSITIONS_GUESSED = 30
_NEWTON_STEPS = 12
_SLOPE_STEP = 1e-4  # of a parameter's first step
_LEAST_SCATTER = 1e-6  # of one entry, so that no bin has infinite weight


class FitFailed(Exception):
    """Says, for the user, why the data determine no curve."""


@frozen
class FitBins:
    """What is fitted. In each bin, `offset + scale × efficiency` scatters as a share of `events` does.

    That is the efficiency itself, unless a prescale was divided out or a background subtracted.
    """

    efficiency: Array
    events: Array
    offset: Array
    scale: Array
    x: Array  # of the denominator's sub-bins, with the shape (bin, sub-bin)
    weights: Array  # likewise
    # The true variance of Σ slope × efficiency over the bins, with weights and shared events.
    variance_of: Callable[[Array], float]


@frozen
class TurnOnFit:
    """A fitted curve. `points` has where it has made each share of its rise from the floor to the plateau."""

    plateau: Interval
    floor: Interval
    points: dict[float, Point]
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
    position: float  # x50, or another point in the fit that finds its interval
    width: float  # x95 - x50
    tail: float
    floor: float


_LIMITS = {"plateau": (0, 1), "position": (-10, 10), "width": (1e-4, 10), "tail": (0.02, 20), "floor": (0, 1)}


def turn_on(model: str, x: Any, plateau: float, x50: float, x95: float, tail: float = 1.0, floor: float = 0.0) -> Array:
    """The efficiency at `x`. The model is "erf", "logistic", or "tail": a Gaussian with an exponential tail."""
    from scipy.special import expit, ndtr

    u50 = _quantile(model, 0.5, tail)
    u = u50 + (x - x50) * ((_quantile(model, 0.95, tail) - u50) / (x95 - x50))
    if model == "tail":
        rise = _with_tail(u, tail)
    elif model == "erf":
        rise = ndtr(u)
    else:
        rise = expit(u)
    return floor + (plateau - floor) * rise


def _with_tail(u: Any, tail: float) -> Any:
    """The distribution function of a unit Gaussian plus an exponential of this length."""
    from scipy.special import log_ndtr, ndtr

    return ndtr(u) - np.exp(0.5 / tail**2 - u / tail + log_ndtr(u - 1 / tail))


@lru_cache(maxsize=256)
def _quantile(model: str, level: float, tail: float) -> float:
    """Where a model's standard curve reaches a level. scipy.stats is too slow to load and to call."""
    from scipy.special import logit, ndtr, ndtri

    if model != "tail":
        return float(ndtri(level) if model == "erf" else logit(level))
    # Newton's method on log(1 - curve), which is concave, converges from any start.
    u = ndtri(level) + tail
    for _ in range(_NEWTON_STEPS):
        below = _with_tail(u, tail)
        u += np.log((1 - below) / (1 - level)) * (1 - below) * tail / (ndtr(u) - below)
    return float(u)


def _widths_past_x50(model: str, level: float, tail: float) -> float:
    u50 = _quantile(model, 0.5, tail)
    return (_quantile(model, level, tail) - u50) / (_quantile(model, 0.95, tail) - u50)


class _Likelihood:
    """The filled bins of a turn-on, with x scaled so that the first bin's mean is 0 and the last one's is 1.

    A bin's expected efficiency is the curve's mean over its sub-bins, so that wide bins on a falling spectrum do not
    bias the fit.
    """

    def __init__(self, model: str, bins: FitBins, filled: Array) -> None:
        self.model = model
        self._bins = bins
        self._filled = filled
        self._efficiency = bins.efficiency[filled]
        self._events = bins.events[filled]
        self._offset = bins.offset[filled]
        self._scale = bins.scale[filled]
        self._observed = np.clip(self._offset + self._scale * self._efficiency, 0, 1)
        self._passed = self._events * self._observed
        self._failed = self._events - self._passed

        weights = bins.weights[filled]
        self._bin, sub_bin = np.nonzero(weights)
        self._shares = weights[self._bin, sub_bin] / weights.sum(axis=1)[self._bin]
        sub_bin_x = bins.x[filled][self._bin, sub_bin]
        centres = np.bincount(self._bin, sub_bin_x * self._shares)
        self._origin = centres[0]
        self._span = centres[-1] - centres[0]
        self.x = (sub_bin_x - self._origin) / self._span
        self._centres = (centres - self._origin) / self._span
        self._at_best = self._minus_twice_log(self._observed)

    def _minus_twice_log(self, expected: Array) -> float:
        expected = np.minimum(np.maximum(expected, _CERTAINTY), 1 - _CERTAINTY)  # np.clip takes thrice as long
        return -2 * float(self._passed @ np.log(expected) + self._failed @ np.log1p(-expected))

    def _expected(
        self, level: float, plateau: float, position: float, width: float, tail: float, floor: float
    ) -> Array:
        """`position` is where the curve has made the share `level` of its rise."""
        x50 = position - width * _widths_past_x50(self.model, level, tail)
        curve = turn_on(self.model, self.x, plateau, x50, x50 + width, tail, floor)
        return self._offset + self._scale * np.bincount(self._bin, self._shares * curve)

    def deviance_by(self, level: float) -> Callable[..., float]:
        """The deviance as a function of the `_Parameters`, whose position is the point at this level."""

        def deviance(*parameters: float) -> float:
            return self._minus_twice_log(self._expected(level, *parameters)) - self._at_best

        return deviance

    def flat_deviance(self) -> float:
        mean = np.average(self._efficiency, weights=self._events * self._scale)
        return self._minus_twice_log(self._offset + self._scale * mean) - self._at_best

    def best_guess(self, floor: float | None) -> _Parameters:
        """The likeliest of some curves of several widths that rise between two bins."""
        upper_half = self._efficiency[len(self._efficiency) // 2 :]
        plateau = min(float(upper_half.max()), 0.99) if upper_half.max() > 0 else 0.5
        if floor is None:
            floor = float(np.clip(self._efficiency.min(), plateau / 1000, plateau / 2))
        gaps = np.diff(self._centres)  # negative weights can put a bin's mean before that of the last
        middles = self._centres[1:] - gaps / 2
        stride = len(gaps) // _MOST_POSITIONS_GUESSED + 1
        guesses = []
        for middle, gap in zip(middles[::stride], gaps[::stride]):
            for width_in_bins in (0.5, 2, 6):
                guesses.append(_Parameters(plateau, middle, abs(gap) * width_in_bins, tail=1.0, floor=floor))
        deviance = self.deviance_by(0.5)
        return min(guesses, key=lambda guess: deviance(*guess))

    def unscaled(self, position: Interval) -> Interval:
        """In the units of the user's x."""
        return position.scaled(self._span).shifted(self._origin)

    def events_above(self, position: float) -> float:
        shares = np.bincount(self._bin, self._shares * (self.x >= position))
        return float(shares @ (self._events * self._scale))

    def slopes(self, level: float, fit: Any, parameter: str) -> Array:
        """How a fitted parameter moves with the efficiency of each bin, the empty ones too."""
        best = _Parameters(*fit.values)
        expected = self._expected(level, *best)
        free = [name for name in best._fields if not fit.fixed[name]]
        steps = _first_steps(best.width)
        gradients = []
        for name in free:
            moved = best._replace(**{name: getattr(best, name) + _SLOPE_STEP * getattr(steps, name)})
            gradients.append((self._expected(level, *moved) - expected) / _SLOPE_STEP)
        precision = np.sqrt(self._events / np.maximum(expected * (1 - expected), _LEAST_SCATTER))
        in_steps = np.linalg.pinv(np.transpose(gradients * precision))[free.index(parameter)]
        slopes = np.zeros(len(self._filled))
        slopes[self._filled] = in_steps * getattr(steps, parameter) * precision * self._scale
        return slopes

    def widening(self, slopes: Array) -> float:
        """How much wider the robust error of a figure is than the binomial one. With plain counts it is 1."""
        of_bins = self._observed * (1 - self._observed) / self._events / self._scale**2
        binomial = float(slopes[self._filled] ** 2 @ of_bins)
        return math.sqrt(max(self._bins.variance_of(slopes) / binomial, 1)) if binomial > 0 else 1.0


@contextmanager
def _without_minuits_messages() -> Iterator[None]:
    """It prints an error for each poor step that it recovers from. The level is global, but set through a fit."""
    from iminuit import Minuit

    any_fit = Minuit(abs, 0, name=["x"])
    level = any_fit.print_level
    any_fit.print_level = -1
    try:
        yield
    finally:
        any_fit.print_level = level


@quiet
@_without_minuits_messages()
def fit_turn_on(model: str, bins: FitBins, levels: Collection[float], floor: float | None, method: Method) -> TurnOnFit:
    """Finds the points at these `levels` of the rise. The `floor` is fitted if it is None and the bins are enough.

    Every interval is a profile-likelihood one, which stays right for a plateau at 1 and for a poorly known width.
    """
    filled = np.isfinite(bins.efficiency) & (bins.weights.sum(axis=1) > 0)
    fewest_bins = 4 if model == "tail" else 3
    if filled.sum() < fewest_bins:
        raise FitFailed(f"it needs at least {fewest_bins} bins with events")
    if floor is None and filled.sum() == fewest_bins:
        floor = 0.0
    likelihood = _Likelihood(model, bins, filled)
    if likelihood.flat_deviance() < _LEAST_GAIN:
        raise FitFailed("the efficiency does not change within the bins")

    fixed = {"tail": model != "tail", "floor": floor is not None}
    by_x50 = _minimised(likelihood.deviance_by(0.5), likelihood.best_guess(floor), fixed)
    best = _Parameters(*by_x50.values)
    _check_rise(likelihood, best, by_x50.fval)

    def profiled(fit: Any, level: float, parameter: str) -> Point:
        slopes = likelihood.slopes(level, fit, parameter)
        if method.name is None:
            return Point(Interval.exact(fit.values[parameter]), slopes)
        profile = Profile(fit, parameter, list(_first_steps(best.width)))
        return Point(profile.interval(method.z * likelihood.widening(slopes)), slopes)

    points = {}
    for level in levels:
        start = best._replace(position=best.position + best.width * _widths_past_x50(model, level, best.tail))
        fit = by_x50 if level == 0.5 else _minimised(likelihood.deviance_by(level), start, fixed)
        point = profiled(fit, level, "position")
        interval = point.interval
        # At a step the likelihood is flat, and a second fit can end on the wrong side of x50: the curve would fall.
        if np.sign(interval.value - best.position) != np.sign(level - 0.5):
            interval = Interval(start.position, min(interval.low, start.position), max(interval.high, start.position))
        points[level] = point._replace(interval=likelihood.unscaled(interval))

    # Where hardly an entry fails, the likelihood is too sure: the lower limit allows for one that was not seen.
    plateau = profiled(by_x50, 0.5, "plateau").interval
    events_on_plateau = max(likelihood.events_above(best.position + best.width), 1)
    lowest = plateau.value * method.alpha ** (1 / events_on_plateau) if method.name else plateau.value
    return TurnOnFit(
        plateau=plateau._replace(low=min(plateau.low, lowest)),
        floor=profiled(by_x50, 0.5, "floor").interval if floor is None else Interval.exact(floor),
        points=points,
        tail=best.tail,
        deviance=max(by_x50.fval, 0),
        degrees_of_freedom=int(filled.sum()) - by_x50.nfit,
    )


def _check_rise(likelihood: _Likelihood, best: _Parameters, deviance: float) -> None:
    x95 = best.position + best.width
    if likelihood.flat_deviance() - deviance < _LEAST_GAIN or best.plateau <= best.floor:
        raise FitFailed("the efficiency does not rise within the bins")
    at_start = turn_on(likelihood.model, likelihood.x.min(), best.plateau, best.position, x95, best.tail, best.floor)
    if at_start > best.plateau / 2:
        raise FitFailed("the efficiency does not start low, but is past half its plateau before the first bin")
    if x95 > likelihood.x.max():
        raise FitFailed("the plateau is not reached within the bins")


def _minimised(deviance: Callable[..., float], start: _Parameters, fixed: dict[str, bool]) -> Any:
    from iminuit import Minuit

    fit = Minuit(deviance, *start, name=_Parameters._fields)
    fit.limits = [_LIMITS[name] for name in _Parameters._fields]
    fit.errors = list(_first_steps(start.width))
    fit.fixed = [fixed.get(name, False) for name in _Parameters._fields]
    fit.tol = 0.01
    if not fit.migrad().valid and not fit.simplex().migrad().valid:
        raise FitFailed("the minimiser did not converge")
    return fit


def _first_steps(width: float) -> _Parameters:
    return _Parameters(plateau=0.01, position=width / 10, width=width / 10, tail=0.3, floor=0.001)
