"""Intervals on efficiencies, and how they combine. docs/statistics.md has the formulas and their sources."""

from collections.abc import Callable, Sequence
from statistics import NormalDist
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.stats import trend_guard
from triggerstudy.stats.beta import beta_quantile
from triggerstudy.stats.sums import Sums

ONE_SIGMA = 0.682689492137
IntervalName = Literal[
    "clopper_pearson",
    "floor",
    "guarded",
    "unguarded",
    "wilson",
    "agresti_coull",
    "jeffreys",
    "uniform",
    "normal",
    "kish",
]
METHODS = get_args(IntervalName)
quiet = np.errstate(all="ignore")  # what is undefined becomes NaN

_PRIORS = {"jeffreys": 0.5, "uniform": 1.0}
_WITH_TREND_GUARD = ("clopper_pearson", "floor", "guarded")
_WITH_PRESCALE_GUARD = ("clopper_pearson", "floor", "unguarded")
_ROUNDING = 1e-12
_NO_EVENTS = 1e-9


class Interval(NamedTuple):
    """A value and the ends of its interval. They are numbers, or arrays of one shape."""

    value: Any
    low: Any
    high: Any

    @classmethod
    def exact(cls, value: Any) -> "Interval":
        return cls(value, value, value)

    @property
    def down(self) -> Any:
        return np.maximum(self.value - self.low, 0)

    @property
    def up(self) -> Any:
        return np.maximum(self.high - self.value, 0)

    def _mapped(self, change: Callable[[Any], Any]) -> "Interval":
        """With one change made to the value and to both ends. Where only values are wanted, it is made once."""
        if self.low is self.value and self.high is self.value:
            return Interval.exact(change(self.value))
        return Interval(change(self.value), change(self.low), change(self.high))

    def scaled(self, factor: Any) -> "Interval":
        return self._mapped(lambda values: values * factor)

    def shifted(self, amount: Any) -> "Interval":
        return self._mapped(lambda values: values + amount)

    def mirrored(self) -> "Interval":
        """One minus this."""
        return Interval(1 - self.value, 1 - self.high, 1 - self.low)

    def clipped(self, most: Any = 1) -> "Interval":
        return self._mapped(lambda values: np.minimum(np.maximum(values, 0), most))  # np.clip is slow on a few

    def at(self, index: Any) -> "Interval":
        return self._mapped(lambda values: values[index])

    def where(self, condition: Any, other: "Interval") -> "Interval":
        """This where the condition holds, and the other elsewhere."""
        return Interval(
            np.where(condition, self.value, other.value),
            np.where(condition, self.low, other.low),
            np.where(condition, self.high, other.high),
        )


@frozen
class Method:
    """How intervals are made. Without a name they have no width, which is fast where only values are wanted."""

    name: str | None = "clopper_pearson"
    confidence: float = ONE_SIGMA

    def __post_init__(self) -> None:
        if self.name not in (*METHODS, None):
            raise ValueError(f"unknown interval {self.name!r}; choose from {', '.join(METHODS)}")
        if not 0 < self.confidence < 1:
            raise ValueError("the confidence level lies between 0 and 1")

    @property
    def alpha(self) -> float:
        """The chance that lies beyond each end."""
        return (1 - self.confidence) / 2

    @property
    def z(self) -> float:
        """The interval's half width, in standard deviations."""
        return -NormalDist().inv_cdf(self.alpha) if self.name else 0.0


VALUES_ONLY = Method(None)


class Moments(NamedTuple):
    """An efficiency, its variance, and Kish's effective number of events in its denominator."""

    value: Any
    variance: Any
    effective_events: Any


def undefined(shape: tuple[int, ...]) -> Interval:
    return Interval.exact(np.full(shape, np.nan))


@quiet
def binomial_limits(k: Array, n: Array, method: Method) -> tuple[Array, Array]:
    """The ends of the interval for k of n, which need not be whole numbers."""
    if method.name in _PRIORS:
        a = k + _PRIORS[method.name]
        b = n - k + _PRIORS[method.name]
        return beta_quantile(a, b, method.alpha), beta_quantile(a, b, 1 - method.alpha)
    if method.name in ("wilson", "agresti_coull", "normal"):
        centre, half_width = _centre_and_half_width(k, n, method)
        return np.clip(centre - half_width, 0, 1), np.clip(centre + half_width, 0, 1)
    low = np.where(k > _NO_EVENTS, beta_quantile(k, n - k + 1, method.alpha), 0.0)
    high = np.where(n - k > _NO_EVENTS, beta_quantile(k + 1, n - k, 1 - method.alpha), 1.0)
    return low, high


def _centre_and_half_width(k: Array, n: Array, method: Method) -> tuple[Array, Array]:
    z = method.z
    if method.name == "normal":
        return k / n, z * np.sqrt(k / n * (1 - k / n) / n)
    centre = (k + z * z / 2) / (n + z * z)
    if method.name == "wilson":
        return centre, z / (n + z * z) * np.sqrt(k * (1 - k / n) + z * z / 4)
    return centre, z * np.sqrt(centre * (1 - centre) / (n + z * z))


def equivalent_events(found: Moments, method: Method) -> Array:
    """The number of unweighted events that would give this variance (Korn and Graubard)."""
    if method.name == "kish":
        return found.effective_events
    clipped = np.clip(found.value, 0, 1)
    sigma = np.sqrt(found.variance)
    n = np.maximum(clipped, sigma) * np.maximum(1 - clipped, sigma) / found.variance
    has_variance = found.variance > _ROUNDING * clipped**2 / found.effective_events
    n = np.where(has_variance, n, found.effective_events)
    at_an_end = (found.value <= 0) | (found.value >= 1)
    return np.where(at_an_end, np.minimum(n, found.effective_events), n)


@quiet
def proportion(found: Moments, method: Method) -> Interval:
    """The binomial interval around a weighted efficiency."""
    if method.name is None:
        return Interval.exact(found.value)
    clipped = np.clip(found.value, 0, 1)
    if method.name == "normal":
        half_width = method.z * np.sqrt(found.variance)
        low = np.clip(clipped - half_width, 0, 1)
        high = np.clip(clipped + half_width, 0, 1)
    else:
        n = equivalent_events(found, method)
        low, high = binomial_limits(clipped * n, n, method)
    interval = _or_anything(found.value, low, high)
    return _guarded(interval, found.effective_events, method) if method.name == "guarded" else interval


def _guarded(interval: Interval, events: Array, method: Method) -> Interval:
    """With each error at least what one unseen event among so many allows."""
    clipped = np.clip(interval.value, 0, 1)
    unseen = -np.expm1(np.log(method.alpha) / events)
    low = np.minimum(interval.low, clipped * (1 - unseen))
    high = np.maximum(interval.high, clipped + (1 - clipped) * unseen)
    return _or_anything(interval.value, low, high)


def _or_anything(value: Array, low: Array, high: Array) -> Interval:
    """An efficiency that has no value may lie anywhere from 0 to 1."""
    known = np.isfinite(value)
    return Interval(value, np.where(known, low, 0.0), np.where(known, high, 1.0))


def _fraction(passed: Array, total: Array) -> Array:
    value = passed / np.where(total > 0, total, np.nan)
    # The two sums were added in different orders, so "all of them" may miss 1 by rounding.
    return np.where(np.abs(value - 1) < _ROUNDING, 1.0, value)


def _scatter(passed: Sums, total: Sums, value: Array) -> Array:
    """Σ w² (x − value)² over the events of the total."""
    return np.maximum(passed.w2x2 - 2 * value * passed.w2 + value**2 * total.w2, 0)


@quiet
def moments(passed: Sums, total: Sums) -> Moments:
    value = _fraction(passed.w, total.w)
    weight = np.where(total.w > 0, total.w, np.nan)
    return Moments(value, _scatter(passed, total, value) / weight**2, weight**2 / total.w2)


@quiet
def efficiency(passed: Sums, total: Sums, method: Method) -> Interval:
    """One sample's efficiency."""
    if method.name is None:
        return Interval.exact(passed.w / np.where(total.w > 0, total.w, np.nan))
    interval = _from_seen_events(passed, total, method)
    unseen = unseen_weight(passed, total, method)
    if unseen is None:
        return interval
    most = passed.highest_chance
    clipped = np.clip(interval.value, 0, most)
    low = np.fmin(interval.low, np.maximum(clipped - unseen.down / total.w, 0))
    high = np.fmax(interval.high, np.minimum(clipped + unseen.up / total.w, most))
    return Interval(interval.value, low, high)


def unseen_weight(passed: Sums, total: Sums, method: Method) -> trend_guard.Unseen | None:
    """What the method allows for rare heavy events. It is None if it has no such guard, or the weights are alike."""
    if method.name not in _WITH_TREND_GUARD:
        return None

    def allowed(side: trend_guard.Classes) -> Array:
        weight = trend_guard.by_trend(side, method.z)
        return np.maximum(weight, trend_guard.by_floor(side, method.alpha)) if method.name == "floor" else weight

    return trend_guard.unseen(passed, total, allowed)


def unguarded_weight(passed: Sums, total: Sums, method: Method) -> trend_guard.Unseen | None:
    """What the default interval leaves out: that of classes so heavy that none of their events passes, or fails."""
    if method.name != "clopper_pearson":
        return None
    return trend_guard.unseen(passed, total, lambda side: trend_guard.by_floor(side, method.alpha))


def _from_seen_events(passed: Sums, total: Sums, method: Method) -> Interval:
    if passed.max_acceptance is None:
        return proportion(moments(passed, total), method)
    # With prescales, the binomial quantity is the share of the most that they allow.
    is_prescaled = ~np.isnan(passed.max_acceptance)
    most = passed.highest_chance
    relative = passed.accepted_with(1 / np.where(most > 0, most, 1))
    found = moments(relative, total)
    interval = proportion(found, method)
    if method.name in _WITH_PRESCALE_GUARD:
        # A rare path without a prescale may have had no event. That event would weigh what the passing ones do.
        has_weight = (passed.w > 0) & (passed.w2 > 0)
        uncancelled = np.maximum(passed.w, np.sqrt(passed.w2x2))  # negative weights must not make it heavier
        events = np.where(has_weight, total.w * uncancelled / passed.w2, found.effective_events)
        interval = _guarded(interval, events, method).where(is_prescaled, interval)
    return interval.scaled(most)


@quiet
def poisson(passed: Sums, typical_weight: Any, method: Method) -> Interval:
    """A sum of weights that is no share of a fixed total. Equal weights give Garwood's interval.

    It is applied to the number of events that would give the same variance. Where none passed, the upper limit is in
    events of the typical weight.
    """
    if method.name is None:
        return Interval.exact(passed.w)
    from scipy.special import gammaincinv

    amount = np.maximum(passed.w, 0)
    weight = np.where(passed.w2x2 > 0, passed.w2x2 / np.maximum(amount, np.sqrt(passed.w2x2)), typical_weight)
    n = np.nan_to_num(amount / weight)
    low = np.where(n > _NO_EVENTS, gammaincinv(n, method.alpha), 0.0)
    return Interval(passed.w, weight * low, weight * gammaincinv(n + 1, 1 - method.alpha))


def total_of(parts: Sequence[Interval], further_variance: Any = 0) -> Interval:
    """The sum of independent estimates, with the errors on each side added in quadrature (MOVER)."""
    value = sum(part.value for part in parts)
    down = np.sqrt(sum(part.down**2 for part in parts) + further_variance)
    up = np.sqrt(sum(part.up**2 for part in parts) + further_variance)
    return Interval(value, value - down, value + up)


@quiet
def stratified(
    parts: Sequence[Interval], passed: Sequence[Sums], totals: Sequence[Sums], method: Method, shares_fluctuate: Any
) -> Interval:
    """The efficiency of several samples together, from each one's own efficiency and its normalised sums.

    The samples' shares fluctuate where the totals are themselves the outcome of a selection. That may be a mask.
    """
    if len(parts) == 1:
        return parts[0]
    whole = sum(total.w for total in totals)
    whole = np.where(whole > 0, whole, np.nan)
    value = _fraction(np.asarray(sum(sums.w for sums in passed)), whole)
    if method.name is None:
        return Interval.exact(value)

    contributions = []
    further_scatter = np.zeros(())
    for part, sums, total in zip(parts, passed, totals):
        has_efficiency = np.isfinite(part.value)
        contributions.append(part.scaled(total.w / whole).where(has_efficiency, Interval.exact(0)))
        of_share = np.where(shares_fluctuate, total.w2 * (part.value - value) ** 2, 0)
        # A sample whose weights cancel has no efficiency of its own, yet its events scatter.
        further_scatter = further_scatter + np.where(has_efficiency, of_share, _scatter(sums, total, value))
    errors = total_of(contributions, further_scatter * (method.z / whole) ** 2)
    return _or_anything(value, np.clip(value - errors.down, 0, 1), np.clip(value + errors.up, 0, 1))


@quiet
def ratio_low(a: Interval, b: Interval) -> Array:
    """The lower limit of a/b for independent estimates that are not negative (MOVER-R)."""
    p = a.low * (2 * a.value - a.low)
    q = b.high * (2 * b.value - b.high)
    product = a.value * b.value
    return np.where(p > 0, p / (product + np.sqrt(np.maximum(product**2 - p * q, 0))), 0.0)


@quiet
def ratio(a: Interval, b: Interval) -> Interval:
    """a/b for independent estimates."""
    a = a.clipped(np.inf)
    b = b.clipped(np.inf)
    found = Interval(np.divide(a.value, b.value), ratio_low(a, b), 1 / ratio_low(b, a))
    return found.where(np.isfinite(a.value + b.value), Interval.exact(np.nan))


@quiet
def difference(gained: Interval, lost: Interval, correlation: Any = 0) -> Interval:
    """gained − lost. `correlation` is that of gained with −lost."""

    def combined(a: Array, b: Array) -> Array:
        return np.sqrt(np.maximum(a * a + b * b + 2 * correlation * a * b, 0))

    value = gained.value - lost.value
    return Interval(value, value - combined(gained.down, lost.up), value + combined(gained.up, lost.down))


@quiet
def paired_difference(gained: Sums, lost: Sums, total: Sums, method: Method) -> Interval:
    """The change in one sample's efficiency, from the sums of the events that are gained and those that are lost."""
    gain = moments(gained, total)
    loss = moments(lost, total)
    covariance = (gain.value * loss.value * total.w2 - loss.value * gained.w2 - gain.value * lost.w2) / total.w**2
    spread = np.sqrt(gain.variance * loss.variance)
    correlation = np.where(spread > 0, np.clip(-covariance / spread, -1, 1), 0)
    return difference(efficiency(gained, total, method), efficiency(lost, total, method), correlation)
