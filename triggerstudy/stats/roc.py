"""The area under a ROC curve."""

import numpy as np

from triggerstudy.stats.intervals import Interval, Method, Moments, proportion, quiet
from triggerstudy.stats.sums import Sums

_ROUNDING = 1e-12


@quiet
def area_moments(signal: Sums, background: Sums) -> Moments:
    """From each class's sums at each score, highest first. Ties count one half, and the variance is DeLong's."""
    all_signal = signal.w.sum()
    all_background = background.w.sum()
    if min(all_signal, all_background) <= 0:
        return Moments(np.nan, np.nan, np.nan)

    background_below = 1 - (background.w.cumsum() - background.w / 2) / all_background
    signal_above = (signal.w.cumsum() - signal.w / 2) / all_signal
    area = (signal.w * background_below).sum() / all_signal
    variance = (signal.w2 * (background_below - area) ** 2).sum() / all_signal**2
    variance += (background.w2 * (signal_above - area) ** 2).sum() / all_background**2

    # Classes that are fully apart must give exactly 0 or 1, with no variance.
    if abs(area - np.rint(area)) < _ROUNDING:
        area = np.rint(area)
    if variance <= _ROUNDING**2:
        variance = np.float64(0)
    effective_events = min(all_signal**2 / signal.w2.sum(), all_background**2 / background.w2.sum())
    return Moments(area, variance, effective_events)


def area_interval(areas: Moments, method: Method) -> Interval:
    """Of one area, or of an array of them. One that is undefined has no interval either."""
    return proportion(areas, method).where(~np.isnan(areas.value), Interval.exact(np.nan))
