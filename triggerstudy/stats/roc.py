"""The area under a ROC curve."""

import numpy as np

from triggerstudy.stats.intervals import Interval, Method, Moments, proportion, quiet
from triggerstudy.stats.sums import Sums

_ROUNDING = 1e-12


@quiet
def auc(signal: Sums, background: Sums, method: Method) -> Interval:
    """From each class's sums at each score, highest first. Ties count one half, and the variance is DeLong's."""
    if min(signal.w.sum(), background.w.sum()) <= 0:
        return Interval.exact(np.nan)
    signal = signal.scaled(1 / signal.w.sum())
    background = background.scaled(1 / background.w.sum())

    background_below = 1 - np.cumsum(background.w) + background.w / 2
    signal_above = np.cumsum(signal.w) - signal.w / 2
    area = (signal.w * background_below).sum()
    variance = (signal.w2 * (background_below - area) ** 2).sum() + (background.w2 * (signal_above - area) ** 2).sum()

    # Classes that are fully apart must give exactly 0 or 1, with no variance.
    if abs(area - np.rint(area)) < _ROUNDING:
        area = np.rint(area)
    if variance <= _ROUNDING**2:
        variance = np.float64(0)
    effective_events = min(1 / signal.w2.sum(), 1 / background.w2.sum())
    return proportion(Moments(area, variance, effective_events), method)
