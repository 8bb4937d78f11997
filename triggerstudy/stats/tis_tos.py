"""A trigger's efficiency as a whole, from triggered events alone: the TIS and TOS method."""

from typing import NamedTuple

import numpy as np

from triggerstudy.stats import intervals
from triggerstudy.stats.cell_sums import CellSums
from triggerstudy.stats.intervals import Interval, Method, Moments, quiet

# The outcomes of an entry, which are numbered 2 × TIS + TOS.
NEITHER, TOS_ONLY, TIS_ONLY, BOTH = range(4)
IS_TIS = np.array([False, False, True, True])
IS_BOTH = np.array([False, False, False, True])

_FEWEST_OF_BOTH = 4
_MOST_IN_THIN_BINS = 0.1  # of the estimated events


class Integrated(NamedTuple):
    efficiency: Interval
    doubt: str | None


@quiet
def integrated(cells: CellSums, method: Method) -> Integrated:
    """The events that fired, over those and the ones that each bin is estimated to have missed."""
    weights = cells.w.sum(axis=1)
    tis_only = weights[:, TIS_ONLY]
    tos_only = weights[:, TOS_ONLY]
    both = weights[:, BOTH]
    # One more entry in the divisor takes away the bias of dividing by a small count.
    one_entry = np.sqrt(cells.w2.sum(axis=(1, 2)) / cells.entries(1))
    divisor = np.maximum(both, 0) + np.where(one_entry > 0, one_entry, 1)
    missed = tis_only * tos_only / divisor
    before_trigger = tis_only + tos_only + both + missed
    whole = before_trigger.sum() if both.sum() > 0 else np.nan
    value = weights.sum() / whole

    slopes = np.ones(weights.shape)
    slopes[:, TIS_ONLY] -= value * (1 + tos_only / divisor)
    slopes[:, TOS_ONLY] -= value * (1 + tis_only / divisor)
    slopes[:, BOTH] -= value * (1 - missed / divisor)
    variance = cells.covariance([slopes[:, np.newaxis] / whole]).item()
    tis_events = cells.total(IS_TIS).sum() ** 2 / cells.products(IS_TIS, IS_TIS).sum()
    efficiency = intervals.proportion(Moments(value, variance, tis_events), method)

    is_thin = both < _FEWEST_OF_BOTH * one_entry
    doubt = None
    if weights[:, NEITHER].sum() > max(missed.sum(), 0) / 2:
        doubt = "many entries are neither TIS nor TOS, and count as triggered; drop any that were not, with where"
    elif before_trigger[is_thin].sum() > _MOST_IN_THIN_BINS * whole:
        doubt = f"some bins have fewer than {_FEWEST_OF_BOTH} entries that are both TIS and TOS; use wider bins"
    return Integrated(efficiency, doubt)
