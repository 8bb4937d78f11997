"""Intervals on efficiencies, and how they combine. docs/statistics.md has the formulas and their sources.

Events are summed up in the last axis of an array. *Counts* are (n, Σw, Σw²). With a pass probability x for each
event, *sums* are (n, Σwx, Σw²x, Σw²x²), where n counts the events with x > 0.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from triggerstudy.base.columns import Array

ONE_SIGMA = 0.682689492137
IntervalName = Literal["clopper_pearson", "wilson", "agresti_coull", "jeffreys", "uniform", "normal", "kish", "guarded"]
METHODS = get_args(IntervalName)
quiet = np.errstate(all="ignore")  # what is undefined becomes NaN


class Interval(NamedTuple):
    value: Any
    low: Any
    high: Any

    @property
    def down(self) -> Any:
        return np.maximum(self.value - self.low, 0)

    @property
    def up(self) -> Any:
        return np.maximum(self.high - self.value, 0)

    def scaled(self, factor: Any) -> "Interval":
        return Interval(self.value * factor, self.low * factor, self.high * factor)

    def mirrored(self) -> "Interval":
        return Interval(1 - self.value, 1 - self.high, 1 - self.low)

    def clipped(self, most: float = 1) -> "Interval":
        return Interval(*(np.clip(part, 0, most) for part in self))

    def at(self, index: Any) -> "Interval":
        return Interval(self.value[index], self.low[index], self.high[index])


@dataclass(frozen=True)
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
        return (1 - self.confidence) / 2

    @property
    def z(self) -> float:
        return -NormalDist().inv_cdf(self.alpha) if self.name else 0.0


VALUES_ONLY = Method(None)


def undefined(shape: tuple[int, ...]) -> Interval:
    return Interval(*np.full((3, *shape), np.nan))


def as_sums(counts: Array, probability: Any = 1.0) -> Array:
    """The sums of events that all pass with one probability."""
    n, weights, squares = np.moveaxis(counts, -1, 0)
    return np.stack([n, weights * probability, squares * probability, squares * probability**2], axis=-1)


def _beta_quantile(a: Array, b: Array, level: float) -> Array:
    from scipy.special import betaincinv

    # Curves and matrices repeat their counts, and the quantile is slow.
    pairs, index = np.unique(np.nan_to_num(a + 1j * b), return_inverse=True)
    return betaincinv(pairs.real, pairs.imag, level)[index].reshape(np.shape(a))


@quiet
def binomial_limits(k: Array, n: Array, method: Method) -> tuple[Array, Array]:
    """The ends of the interval for k of n, which need not be whole numbers."""
    z, alpha = method.z, method.alpha
    if method.name in ("jeffreys", "uniform"):
        prior = 0.5 if method.name == "jeffreys" else 1
        return _beta_quantile(k + prior, n - k + prior, alpha), _beta_quantile(k + prior, n - k + prior, 1 - alpha)
    if method.name in ("wilson", "agresti_coull", "normal"):
        centre = k / n if method.name == "normal" else (k + z * z / 2) / (n + z * z)
        if method.name == "wilson":
            half = z / (n + z * z) * np.sqrt(k * (1 - k / n) + z * z / 4)
        else:
            half = z * np.sqrt(centre * (1 - centre) / (n if method.name == "normal" else n + z * z))
        return np.clip(centre - half, 0, 1), np.clip(centre + half, 0, 1)
    low = np.where(k > 1e-9, _beta_quantile(k, n - k + 1, alpha), 0.0)
    return low, np.where(n - k > 1e-9, _beta_quantile(k + 1, n - k, 1 - alpha), 1.0)


@quiet
def proportion(value: Array, variance: Array, kish: Array, method: Method, guard: bool = False) -> Interval:
    """A binomial interval on the number of events that would give this variance (Korn and Graubard)."""
    if method.name is None:
        return Interval(value, value, value)
    clipped, sigma = np.clip(value, 0, 1), np.sqrt(variance)
    n = np.maximum(clipped, sigma) * np.maximum(1 - clipped, sigma) / variance
    n = np.where((variance > 1e-12 * clipped**2 / kish) & (method.name != "kish"), n, kish)
    n = np.where((value <= 0) | (value >= 1), np.minimum(n, kish), n)
    low, high = binomial_limits(clipped * n, n, method)
    if method.name == "normal":
        low, high = np.clip(clipped - method.z * sigma, 0, 1), np.clip(clipped + method.z * sigma, 0, 1)
    if method.name == "guarded" or (guard and method.name == "clopper_pearson"):
        unseen = -np.expm1(np.log(method.alpha) / kish)
        low, high = np.minimum(low, clipped * (1 - unseen)), np.maximum(high, clipped + (1 - clipped) * unseen)
    known = np.isfinite(value)
    return Interval(value, np.where(known, low, 0.0), np.where(known, high, 1.0))


@quiet
def moments(passed: Array, total: Array) -> tuple[Array, Array, Array]:
    """The efficiency, its variance, and Kish's effective number of events in the total."""
    weights, squares = np.where(total[..., 1] > 0, total[..., 1], np.nan), total[..., 2]
    value = passed[..., 1] / weights
    value = np.where(np.abs(value - 1) < 1e-12, 1.0, value)  # the two sums were added in different orders
    variance = np.maximum(passed[..., 3] - 2 * value * passed[..., 2] + value**2 * squares, 0) / weights**2
    return value, variance, weights**2 / squares


@quiet
def efficiency(passed: Array, total: Array, method: Method, ceiling: Any = None) -> Interval:
    """One sample's efficiency. With prescales, `ceiling` is the largest pass probability that they allow."""
    if method.name is None:
        value = passed[..., 1] / np.where(total[..., 1] > 0, total[..., 1], np.nan)
        return Interval(value, value, value)
    if ceiling is None:
        return proportion(*moments(passed, total), method)
    ceiling = np.asarray(ceiling, float)
    rescaled = passed / np.where(ceiling > 0, ceiling, 1)[..., None] ** np.array([0, 1, 1, 2])
    return proportion(*moments(rescaled, total), method, guard=True).scaled(ceiling)


def total_of(parts: Sequence[Interval], also: Any = 0) -> Interval:
    """The sum of independent estimates, with their errors, and the variance `also`, in quadrature (MOVER)."""
    value = sum(part.value for part in parts)
    down, up = (np.sqrt(sum(getattr(part, side) ** 2 for part in parts) + also) for side in ("down", "up"))
    return Interval(value, value - down, value + up)


@quiet
def stratified(
    parts: Sequence[Interval], passed: Sequence[Array], totals: Sequence[Array], method: Method, subset: bool
) -> Interval:
    """The efficiency of several samples, from their own and their normalised sums.

    With `subset`, the totals are themselves the outcome of a selection, so the samples' shares fluctuate.
    """
    if len(parts) == 1:
        return parts[0]
    whole = sum(total[..., 1] for total in totals)
    whole = np.where(whole > 0, whole, np.nan)
    value = sum(sums[..., 1] for sums in passed) / whole
    value = np.where(np.abs(value - 1) < 1e-12, 1.0, value)
    if method.name is None:
        return Interval(value, value, value)
    shares, also = [], np.zeros(())
    for part, sums, total in zip(parts, passed, totals):
        usable = np.isfinite(part.value)
        shares.append(Interval(*(np.where(usable, end, 0) for end in part.scaled(total[..., 1] / whole))))
        # A sample whose weights cancel has no efficiency of its own, yet its events scatter.
        scatter = sums[..., 3] - 2 * value * sums[..., 2] + value**2 * total[..., 2]
        also = also + np.where(usable, subset * total[..., 2] * (part.value - value) ** 2, np.maximum(scatter, 0))
    errors = total_of(shares, also * (method.z / whole) ** 2)
    low, high = np.clip(value - errors.down, 0, 1), np.clip(value + errors.up, 0, 1)
    return Interval(value, np.where(np.isfinite(value), low, 0.0), np.where(np.isfinite(value), high, 1.0))


@quiet
def ratio_low(a: Interval, b: Interval) -> Array:
    """The lower limit of a/b for independent estimates that are not negative (MOVER-R)."""
    p, q, product = a.low * (2 * a.value - a.low), b.high * (2 * b.value - b.high), a.value * b.value
    return np.where(p > 0, p / (product + np.sqrt(np.maximum(product**2 - p * q, 0))), 0.0)


@quiet
def ratio(a: Interval, b: Interval) -> Interval:
    a, b = a.clipped(np.inf), b.clipped(np.inf)
    known = np.isfinite(a.value + b.value)
    ends = np.divide(a.value, b.value), ratio_low(a, b), 1 / ratio_low(b, a)
    return Interval(*(np.where(known, end, np.nan) for end in ends))


@quiet
def difference(gained: Interval, lost: Interval, correlation: Any = 0) -> Interval:
    """gained − lost. `correlation` is that of gained with −lost."""

    def combined(a: Array, b: Array) -> Array:
        return np.sqrt(np.maximum(a * a + b * b + 2 * correlation * a * b, 0))

    value = gained.value - lost.value
    return Interval(value, value - combined(gained.down, lost.up), value + combined(gained.up, lost.down))


@quiet
def paired_difference(gained: Array, lost: Array, total: Array, method: Method, ceiling: Any = None) -> Interval:
    """The change in one sample's efficiency, from the sums of the events that are gained and those that are lost."""
    (gain, gain_variance, _), (loss, loss_variance, _) = moments(gained, total), moments(lost, total)
    covariance = (gain * loss * total[..., 2] - loss * gained[..., 2] - gain * lost[..., 2]) / total[..., 1] ** 2
    spread = np.sqrt(gain_variance * loss_variance)
    correlation = np.where(spread > 0, np.clip(-covariance / spread, -1, 1), 0)
    return difference(efficiency(gained, total, method, ceiling), efficiency(lost, total, method, ceiling), correlation)
