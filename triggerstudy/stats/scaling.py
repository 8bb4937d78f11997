"""Where a turn-on crosses a level, and the straight line through such points of several thresholds."""

from typing import NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.stats.intervals import Interval, quiet

_SMALLEST_ERROR = 1e-12  # the normal interval has no width where all pass or none
_DOUBT_OF_CORRECTION = 0.3  # relative; a bin's entries are not spread as a Gaussian
_MOST_SMEARING = 0.25  # of the squared width that is seen, which flat bins twice as wide as the resolution make


class Point(NamedTuple):
    """A figure of one curve, with its slope against the efficiency of each bin."""

    interval: Interval
    slopes: Array
    doubt: str | None = None


class StraightLine(NamedTuple):
    slope: Interval
    offset: Interval
    correlation: float


class _Crossing(NamedTuple):
    """Where some values of the filled bins rise through a level."""

    place: float  # counted in those bins
    rise: float = 0.0  # from the bin before it to the bin after, in standard deviations of an error function


def read_off(level: float, x: Array, x_variance: Array, efficiency: Interval, events: Array) -> Point | None:
    """Where the bins, joined by pieces of error functions, rise through an efficiency; None if they do not.

    The interval reaches from where their upper limits do so to where their lower limits do, or else to the last bin.
    `x` and `x_variance` are the mean and the variance of each bin's entries.
    """
    from scipy.special import ndtri

    filled = np.flatnonzero(np.isfinite(efficiency.value) & np.isfinite(x))
    if len(filled) < 2:
        return None
    central = _crossing(level, efficiency.value[filled], events[filled])
    if not 0 < central.place < len(filled) - 1:
        return None
    earliest = _crossing(level, efficiency.high[filled], events[filled])
    latest = _crossing(level, efficiency.low[filled], events[filled])
    numbers = np.arange(len(filled))
    interval = Interval(*np.interp([central.place, earliest.place, latest.place], numbers, x[filled]))
    slopes = np.zeros(len(x))
    slopes[filled] = -np.maximum(1 - np.abs(numbers - central.place), 0)  # but for a factor, which is not needed

    # A bin averages the curve over its entries, which adds their variance in x to the curve's squared width.
    first = int(central.place)
    width = (x[filled[first + 1]] - x[filled[first]]) / central.rise
    smearing = np.interp(central.place, numbers, x_variance[filled]) / width**2
    correction = ndtri(level) * width * (np.sqrt(1 - min(smearing, 1)) - 1)
    moved = interval.shifted(correction)
    error = _DOUBT_OF_CORRECTION * abs(correction)
    interval = Interval(moved.value, moved.value - np.hypot(moved.down, error), moved.value + np.hypot(moved.up, error))
    doubt = "the bins are too wide to resolve the rise; use narrower ones, or a fit"
    return Point(interval, slopes, doubt if smearing > _MOST_SMEARING else None)


def _crossing(level: float, values: Array, events: Array) -> _Crossing:
    """Of several crossings, the one that best parts the bins below from those above."""
    from scipy.special import ndtri

    running = np.cumsum(np.append(0, (values - level) * events))
    bins_below = int(np.argmin(running))
    if bins_below in (0, len(values)):
        return _Crossing(max(bins_below - 1, 0))
    # A straight line would cut the curve's corners. No bin is taken as nearer to 0 or 1 than half an event.
    both = slice(bins_below - 1, bins_below + 1)
    margin = np.minimum(0.5 / events[both], min(level, 1 - level) / 2)
    before, after = ndtri(np.clip(values[both], margin, 1 - margin)) - ndtri(level)
    return _Crossing(float(bins_below - 1 + before / (before - after)), float(after - before))


@quiet
def straight_line(x: Array, y: Interval, covariance: Array) -> StraightLine:
    """The weighted least-squares line. The points' errors are those of their intervals, correlated as `covariance`."""
    errors = np.maximum((y.high - y.low) / 2, _SMALLEST_ERROR)
    spreads = np.sqrt(np.diag(covariance))
    correlations = np.nan_to_num(covariance / np.outer(spreads, spreads), posinf=0, neginf=0)
    np.fill_diagonal(correlations, 1)

    # How far the slope and the offset move when a point moves by its error.
    moves = np.linalg.pinv(np.column_stack([x, np.ones(len(x))]) / errors[:, np.newaxis])
    slope, offset = moves @ (y.value / errors)
    of_line = moves @ correlations @ moves.T
    slope_error, offset_error = np.sqrt(np.diag(of_line))
    return StraightLine(
        slope=Interval(slope, slope - slope_error, slope + slope_error),
        offset=Interval(offset, offset - offset_error, offset + offset_error),
        correlation=float(of_line[0, 1] / (slope_error * offset_error)),
    )
