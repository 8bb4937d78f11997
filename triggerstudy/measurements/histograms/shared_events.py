"""The variances of bins that are chosen after the pass, where one event gives several entries.

An event's entries in one bin fluctuate together, and which of them share a bin is not known while counting. So the
entries of some events are kept: all of them if they are few, and otherwise those of every 2nd, 4th, 8th... event.
"""

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.run.grouped_entries import ObjectEntries
from triggerstudy.stats.accumulator import Accumulator

_FEWEST_ENTRIES = 30  # that must be kept in a bin, for it to get a factor of its own


@frozen(eq=False)
class KeptEvents(Accumulator):
    """The events whose numbers are multiples of `stride`, a power of two that does not depend on the chunks."""

    numbers: Array  # of each event's entry in its file, from 1
    lengths: Array  # how many entries each event has
    x: Array  # of each entry
    weights: Array
    stride: int
    most_entries: int

    weighted_fields = ("weights",)

    def thinned(self) -> tuple["KeptEvents", Array]:
        """With the least stride, from its own up, at which the entries fit; and the positions of those entries."""
        stride = self.stride
        # For a power of two, `& (stride - 1)` is the remainder, and much faster than `% stride`.
        events = np.flatnonzero((self.numbers & (stride - 1)) == 0)
        while self.lengths.take(events).sum() > self.most_entries:
            stride *= 2
            events = events[(self.numbers.take(events) & (stride - 1)) == 0]
        is_kept = np.zeros(len(self.numbers), bool)
        is_kept[events] = True
        entries = np.flatnonzero(np.repeat(is_kept, self.lengths))
        x = self.x[entries]
        weights = self.weights[entries]
        return KeptEvents(self.numbers[events], self.lengths[events], x, weights, stride, self.most_entries), entries

    def __add__(self, other: "KeptEvents") -> "KeptEvents":
        both = KeptEvents(
            numbers=np.concatenate([self.numbers, other.numbers]),
            lengths=np.concatenate([self.lengths, other.lengths]),
            x=np.concatenate([self.x, other.x]),
            weights=np.concatenate([self.weights, other.weights]),
            stride=max(self.stride, other.stride),
            most_entries=self.most_entries,
        )
        kept, _ = both.thinned()
        return kept

    def variance_factors(self, bins: Array, size: int) -> Array:
        """For each bin, its variance over that of as many independent entries. `bins` has each kept entry's."""
        events = np.repeat(np.arange(len(self.lengths)), self.lengths)
        shared = ObjectEntries(size=len(bins), weights=self.weights, event=events).sums_by(bins, size)
        independent = np.bincount(bins, self.weights**2, size)
        overall = shared.w2.sum() / independent.sum() if independent.any() else 1.0
        is_known = independent > 0
        if self.stride > 1:
            is_known &= shared.n >= _FEWEST_ENTRIES
        return np.divide(shared.w2, independent, out=np.full(size, overall), where=is_known)
