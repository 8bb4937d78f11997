"""Groups entries by which decisions fired, so that all further work is done once for each pattern."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.run.entries import Entries
from triggerstudy.stats.prescales import dense_labels
from triggerstudy.stats.sums import Sums

_BYTES_AT_ONCE = 4  # of a pattern, which together with a number for its earlier bytes must fit 64 bits


@dataclass(frozen=True)
class Patterns:
    """The distinct patterns of decisions among some entries. They are the same for any weights."""

    fired: Array  # (pattern, decision)
    bins: Array  # each pattern's bin; the same decisions in different bins are different patterns
    labels: Array  # each entry's pattern
    counts: Array  # each pattern's number of entries

    def sums(self, entries: Entries) -> Sums:
        """Those of each pattern's entries."""
        return entries.sums_by(self.labels, len(self.fired), self.counts)


def patterns_of(decisions: Sequence[Array], entries: Entries, bins: Array | None = None) -> Patterns:
    """`decisions` and `bins` have a value for each row of the chunk."""
    packed = _packed(decisions, entries)
    labels = np.zeros(len(entries), np.int64) if bins is None else entries.pick(bins).copy()

    # The entries in which nothing fired are usually most. They keep their bin as their label, and come first.
    quiet_patterns = int(labels.max(initial=0)) + 1
    busy = np.flatnonzero(packed.any(axis=0))
    numbers = _numbered(packed.take(busy, axis=1), labels.take(busy))
    examples = np.zeros(int(numbers.max(initial=-1)) + 1, np.int64)
    examples[numbers] = busy

    fired = np.zeros((quiet_patterns + len(examples), len(decisions)), bool)
    example_bytes = packed.take(examples, axis=1).T
    fired[quiet_patterns:] = np.unpackbits(example_bytes, axis=1, count=len(decisions), bitorder="little")
    pattern_bins = np.concatenate([np.arange(quiet_patterns), labels.take(examples)])
    labels[busy] = quiet_patterns + numbers
    return Patterns(fired, pattern_bins, labels, np.bincount(labels, minlength=len(fired)).astype(float))


def _packed(decisions: Sequence[Array], entries: Entries) -> Array:
    """Eight decisions to a byte, with the shape (byte, entry)."""
    packed = np.zeros(((len(decisions) + 7) // 8, entries.size), np.uint8)
    for position in reversed(range(len(decisions))):
        byte = packed[position // 8]
        byte += byte  # a shift by one bit, which numpy does faster as a sum
        byte += decisions[position].view(np.uint8)
    return packed if entries.rows is None else packed.take(entries.rows, axis=1)


def _numbered(packed: Array, bins: Array) -> Array:
    """A number for each entry, from 0 up, which is equal where the bytes and the bin are."""
    numbers = bins
    for first in range(0, len(packed), _BYTES_AT_ONCE):
        for byte in packed[first : first + _BYTES_AT_ONCE]:
            numbers = (numbers << 8) | byte
        _, numbers = dense_labels(numbers)
    return numbers
