"""Where a turn-on crosses a level, and the straight line through such points of several thresholds."""

from typing import NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.stats.intervals import Interval, quiet

_SMALLEST_ERROR = 1e-12  # the normal interval has no width where all pass or none


class Point(NamedTuple):
    """A figure of one curve, with its slope against the efficiency of each bin."""

    interval: Interval
    slopes: Array


class StraightLine(NamedTuple):
    slope: Interval
    offset: Interval
    correlation: float


def read_off(level: float, x: Array, efficiency: Interval, events: Array) -> Point | None:
    """Where the bins, joined by pieces of error functions, rise through an efficiency; None if they do not.

    The interval reaches from where their upper limits do so to where their lower limits do, or else to the last bin.
    """
    from scipy.special import ndtri

    filled = np.flatnonzero(np.isfinite(efficiency.value) & np.isfinite(x))
    if len(filled) < 2:
        return None

    def crossing(values: Array) -> float:
        """Counted in filled bins. Of several crossings, the one that best parts the bins below from those above."""
        excess = values[filled] - level
        running = np.cumsum(np.append(0, excess * events[filled]))
        bins_below = int(np.argmin(running))
        if bins_below in (0, len(filled)):
            return max(bins_below - 1, 0)
        # A straight line would cut the curve's corners. No bin is taken as nearer to 0 or 1 than half an event.
        both = filled[bins_below - 1 : bins_below + 1]
        margin = np.minimum(0.5 / events[both], min(level, 1 - level) / 2)
        before, after = ndtri(np.clip(values[both], margin, 1 - margin)) - ndtri(level)
        return float(bins_below - 1 + before / (before - after))

    place = crossing(efficiency.value)
    if not 0 < place < len(filled) - 1:
        return None
    numbers = np.arange(len(filled))
    places = [place, crossing(efficiency.high), crossing(efficiency.low)]
    slopes = np.zeros(len(x))
    slopes[filled] = -np.maximum(1 - np.abs(numbers - place), 0)  # but for a factor, which correlations do not need
    return Point(Interval(*np.interp(places, numbers, x[filled])), slopes)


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
