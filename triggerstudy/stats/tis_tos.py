"""A trigger's efficiency as a whole, from triggered events alone: the TIS and TOS method."""

from typing import NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.stats import intervals
from triggerstudy.stats.cell_sums import CellSums
from triggerstudy.stats.intervals import Interval, Method, Moments, quiet

# The outcomes of an entry, which are numbered 2 × TIS + TOS.
NEITHER, TOS_ONLY, TIS_ONLY, BOTH = range(4)
IS_TIS = np.array([False, False, True, True])
IS_BOTH = np.array([False, False, False, True])

_FEWEST_OF_BOTH = 4
_BOTH_IN_A_SLICE = 25  # on average; the slices at low x get fewer
_FEWEST_SLICES = 3
_MOST_IN_THIN_BINS = 0.1  # of the estimated events


class Integrated(NamedTuple):
    efficiency: Interval
    doubt: str | None


@quiet
def integrated(cells: CellSums, method: Method) -> Integrated:
    """The events that fired, over those and the ones that each slice of a bin is estimated to have missed."""
    slice_of = _slices(cells)

    def in_slices(values: Array) -> Array:
        """From an array of the shape (bin, sub-bin)."""
        return np.bincount(slice_of.ravel(), values.ravel())

    weights = np.column_stack([in_slices(of_outcome) for of_outcome in np.moveaxis(cells.w, 2, 0)])
    tis_only = weights[:, TIS_ONLY]
    tos_only = weights[:, TOS_ONLY]
    both = weights[:, BOTH]
    # One more entry in the divisor takes away the bias of dividing by a small count.
    one_entry = np.sqrt(in_slices(cells.w2.sum(axis=2)) / in_slices(cells.n.sum(axis=2)))
    divisor = np.maximum(both, 0) + np.where(one_entry > 0, one_entry, 1)
    missed = tis_only * tos_only / divisor
    before_trigger = tis_only + tos_only + both + missed
    whole = before_trigger.sum() if both.sum() > 0 else np.nan
    value = weights.sum() / whole

    slopes = np.ones(weights.shape)
    slopes[:, TIS_ONLY] -= value * (1 + tos_only / divisor)
    slopes[:, TOS_ONLY] -= value * (1 + tis_only / divisor)
    slopes[:, BOTH] -= value * (1 - missed / divisor)
    variance = cells.covariance([slopes[slice_of] / whole]).item()
    tis_events = cells.total(IS_TIS).sum() ** 2 / cells.products(IS_TIS, IS_TIS).sum()
    efficiency = intervals.proportion(Moments(value, variance, tis_events), method)

    is_thin = both < _FEWEST_OF_BOTH * one_entry
    doubt = None
    if weights[:, NEITHER].sum() > max(missed.sum(), 0) / 2:
        doubt = "many entries are neither TIS nor TOS, and count as triggered; drop any that were not, with where"
    elif before_trigger[is_thin].sum() > _MOST_IN_THIN_BINS * whole:
        doubt = f"some bins have fewer than {_FEWEST_OF_BOTH} entries that are both TIS and TOS; use wider bins"
    elif np.count_nonzero(both) < _FEWEST_SLICES:
        doubt = "the entries fill too few bins of x to allow for TIS and TOS rising together, so this may be too high"
    return Integrated(efficiency, doubt)


def _slices(cells: CellSums) -> Array:
    """A number for each sub-bin of each bin, which neighbours share as far as the method needs entries.

    TIS and TOS must be independent within a slice, so a bin gets as many slices as its entries allow.
    """
    squares = cells.w2[..., BOTH].sum(axis=1)
    effective_both = np.maximum(cells.w[..., BOTH].sum(axis=1), 0) ** 2 / np.where(squares > 0, squares, 1)
    in_a_slice = np.clip(effective_both.sum() / _FEWEST_SLICES, 1.5 * _FEWEST_OF_BOTH, _BOTH_IN_A_SLICE)
    slices = np.clip((effective_both + 0.5) // in_a_slice, 1, cells.n.shape[1]).astype(int)[:, np.newaxis]
    # Edges that followed the entries which are both would bias their number in each slice.
    others = cells.n[..., TIS_ONLY] + cells.n[..., TOS_ONLY]
    share_below = (others.cumsum(axis=1) - others / 2) / np.maximum(others.sum(axis=1, keepdims=True), 1)
    within_bin = np.minimum((share_below * slices).astype(int), slices - 1)
    in_earlier_bins = slices.cumsum(axis=0) - slices
    return in_earlier_bins + within_bin
