"""Groups entries by which decisions fired, so that all further work is done once for each pattern."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from triggerstudy.base.columns import Array, take
from triggerstudy.base.frozen import frozen
from triggerstudy.run.class_counting import sums_by_with_classes
from triggerstudy.run.entries import Entries
from triggerstudy.run.groupings import Grouping
from triggerstudy.stats.sums import Sums

_BYTES_IN_A_NUMBER = 4  # of a pattern, which together with its bin must fit 64 bits
_BYTE_VALUES = 256
_BYTES_AT_ONCE = 8  # each takes eight times its room as a label
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # any large odd number


@frozen
class Patterns:
    """The distinct patterns of decisions among some entries. They are the same for any weights."""

    packed: Array  # (pattern, byte), with eight decisions to a byte
    decisions: int
    bins: Array  # each pattern's bin; the same decisions in different bins are different patterns
    examples: Array  # for each pattern in which something fired, the position of one of its entries
    labels: Array  # each entry's pattern
    counts: Array  # each pattern's number of entries

    @cached_property
    def fired(self) -> Array:
        """A mask with the shape (pattern, decision)."""
        return np.unpackbits(self.packed, axis=1, count=self.decisions).view(bool)

    def sums(self, entries: Entries) -> Sums:
        """Those of each pattern's entries."""
        return entries.sums_by(self.labels, len(self.packed), self.counts)

    def blocks(self, most_fired: int) -> list[slice]:
        """Runs of patterns in which about this many decisions fired, so that listing those takes little memory."""
        if self.packed.size * 8 <= most_fired:
            return [slice(0, len(self.packed))]
        fired_so_far = np.bitwise_count(self.packed).sum(axis=1, dtype=np.uint32).cumsum()
        cuts = np.searchsorted(fired_so_far, np.arange(most_fired, int(fired_so_far[-1]), most_fired))
        return [slice(start, stop) for start, stop in pairwise([0, *cuts, len(self.packed)])]

    def listed(self, block: slice, decisions: range) -> tuple[Array, Array]:
        """The pattern and the decision of all that fired, counted from the starts of the block and the range."""
        first_byte, skipped = divmod(decisions.start, 8)
        packed = np.ascontiguousarray(self.packed[block, first_byte : (decisions.stop + 7) // 8])
        places = np.flatnonzero(packed != 0)
        bits = np.flatnonzero(np.unpackbits(take(packed.ravel(), places)).view(bool))
        # From the bit's place among the bytes that are not zero, to its place among all.
        bits += take(8 * (places - np.arange(len(places))), bits >> 3)
        width = 8 * max(packed.shape[1], 1)
        pattern = bits // width
        decision = bits - pattern * width
        decision -= skipped
        if len(decisions) == self.decisions:
            return pattern, decision
        is_wanted = (decision >= 0) & (decision < len(decisions))
        return pattern[is_wanted], decision[is_wanted]


def patterns_of(
    decisions: Iterable[Array], entries: Entries, bins: Array | None = None, numbers: Sequence[Array] = ()
) -> Patterns:
    """Each array has a value for each row of the chunk. Entries in which something fired must share `numbers` too."""
    packed, count = _packed(decisions, entries)
    labels = np.zeros(len(entries), np.int64) if bins is None else entries.pick(bins).copy()

    # The entries in which nothing fired are usually most. They keep their bin as their label, and come first.
    quiet_patterns = int(labels.max(initial=0)) + 1
    busy = np.flatnonzero(packed.any(axis=0))
    busy_bytes = packed.take(busy, axis=1)
    if len(packed) <= _BYTES_IN_A_NUMBER and not numbers:
        kinds = _numbered(busy_bytes, labels.take(busy))
    else:
        values = [entries.pick(each).take(busy).astype(float).view(np.uint64) for each in numbers]
        kinds = _numbered_by_hash([labels.take(busy).view(np.uint64), *_words(busy_bytes), *values])
    examples = busy.take(_examples(kinds))

    of_patterns = np.zeros((quiet_patterns + len(examples), len(packed)), np.uint8)
    of_patterns[quiet_patterns:] = packed.take(examples, axis=1).T
    pattern_bins = np.concatenate([np.arange(quiet_patterns), labels.take(examples)])
    labels[busy] = quiet_patterns + kinds
    if bins is None:  # the quiet entries need no counting, which is slow where most labels are equal
        counts = np.append(len(labels) - len(busy), np.bincount(kinds)).astype(float)
    else:
        counts = np.bincount(labels, minlength=len(of_patterns)).astype(float)
    return Patterns(of_patterns, count, pattern_bins, np.pad(examples, (quiet_patterns, 0)), labels, counts)


def sums_of_each(decisions: Iterable[Array], entries: Entries) -> Sums:
    """The sums of the entries that each decision passes. Eight are counted at once, by the value of their byte."""
    packed, count = _packed(decisions, entries)
    bits_of_values = np.unpackbits(np.arange(_BYTE_VALUES, dtype=np.uint8)[:, np.newaxis], axis=1).astype(float)
    by_value = []
    for first in range(0, len(packed), _BYTES_AT_ONCE):
        by_value += _by_value(packed[first : first + _BYTES_AT_ONCE].astype(np.intp), entries)
    if not by_value:
        return Sums.zeros(0)
    by_byte = [sums.rearranged(lambda values: bits_of_values.T @ values) for sums in by_value]
    return Sums.combined(np.concatenate, by_byte)[:count]


def _by_value(packed: Array, entries: Entries) -> list[Sums]:
    """For each of some bytes, the sums of the entries that have each value in it."""
    if entries.nominal is None:
        return [sums_by_with_classes(entries, byte, _BYTE_VALUES) for byte in packed]
    counts = [np.bincount(byte, minlength=_BYTE_VALUES).astype(float) for byte in packed]
    return entries.sums_of_all([Grouping(entries.rows, byte, own) for byte, own in zip(packed, counts)])


def _packed(decisions: Iterable[Array], entries: Entries) -> tuple[Array, int]:
    """Eight decisions to a byte, with the shape (byte, entry); and the number of decisions."""
    rows: list[Array] = []
    count = 0
    for decision in decisions:
        if count % 8 == 0:
            rows.append(np.zeros(entries.size, np.uint8))
        byte = rows[-1]
        byte += byte  # a shift by one bit, which numpy does faster as a sum
        byte += decision.view(np.uint8)
        count += 1
    if count % 8:
        rows[-1] *= 1 << (8 - count % 8)
    return np.array([entries.pick(byte) for byte in rows], np.uint8).reshape(len(rows), len(entries)), count


def _examples(kinds: Array) -> Array:
    """The position of one entry of each kind."""
    examples = np.zeros(int(kinds.max(initial=-1)) + 1, np.int64)
    examples[kinds] = np.arange(len(kinds))
    return examples


def _numbered(packed: Array, bins: Array) -> Array:
    """A number for each entry, from 0 up, which is equal where the few bytes and the bin are."""
    keys = bins
    for byte in packed:
        keys = (keys << 8) | byte
    return _numbered_by_hash([keys.view(np.uint64)])


def _words(packed: Array) -> list[Array]:
    """The bytes of each entry, eight to a number."""
    words = []
    for first in range(0, len(packed), 8):
        word = np.zeros((packed.shape[1], 8), np.uint8)
        for position, byte in enumerate(packed[first : first + 8]):
            word[:, position] = byte
        words.append(word.view(np.uint64).ravel())
    return words


def _numbered_by_hash(words: list[Array]) -> Array:
    """As `_numbered`, for any number of words.

    Each entry writes itself into a table, at the place of its hash. The one that stays there stands for all that equal
    it, and the others try again with a new hash. That is several times faster than sorting.
    """
    entries = np.arange(len(words[0]))
    stand_in = entries.copy()
    waiting = entries
    hashes = np.zeros(len(entries), np.uint64)
    while len(waiting):
        for word in words:
            hashes ^= word
            hashes *= _MIXER
            hashes ^= hashes >> np.uint64(32)
        table_bits = len(waiting).bit_length() + 1
        places = (hashes >> np.uint64(64 - table_bits)).view(np.int64)
        table = np.empty(1 << table_bits, np.intp)
        table[places] = np.arange(len(waiting))
        found = take(table, places)
        stand_in[waiting] = take(waiting, found)
        differs = np.flatnonzero(np.logical_or.reduce([word != take(word, found) for word in words]))
        waiting = take(waiting, differs)
        hashes = take(hashes, differs)
        words = [take(word, differs) for word in words]
    return take(np.cumsum(stand_in == entries) - 1, stand_in)
