"""The area under a ROC curve."""

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.stats.intervals import Interval, Method, proportion, quiet


@quiet
def auc(signal: Array, background: Array, method: Method) -> Interval:
    """From each class's counts at each score, highest first. Ties count one half; the variance is DeLong's."""
    totals = [counts[:, 1].sum() for counts in (signal, background)]
    if min(totals) <= 0:
        return Interval(np.nan, np.nan, np.nan)
    (s, s2), (b, b2) = ((c[:, 1] / total, c[:, 2] / total**2) for c, total in zip((signal, background), totals))
    background_below, signal_above = 1 - np.cumsum(b) + b / 2, np.cumsum(s) - s / 2
    area = (s * background_below).sum()
    variance = (s2 * (background_below - area) ** 2).sum() + (b2 * (signal_above - area) ** 2).sum()
    area = np.rint(area) if abs(area - np.rint(area)) < 1e-12 else area
    return proportion(area, variance * (variance > 1e-24), min(1 / s2.sum(), 1 / b2.sum()), method)
