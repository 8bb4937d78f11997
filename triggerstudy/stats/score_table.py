"""The distribution of a score, as a table of bounded size from which every point of a curve is exact.

A score's key is an integer made from its bits, which sorts as the score does. Past a limit on the number of cells, the
keys' lowest bits are dropped until the table fits. How many are dropped depends only on the set of scores, so the table
does not depend on how they were split into chunks.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from triggerstudy.base.columns import Array, offsets_from_lengths, owners, take
from triggerstudy.base.frozen import frozen
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.score_order import (
    as_small_numbers,
    looked_up,
    missing_as_lowest,
    sorted_with_order,
    suits_slots,
)
from triggerstudy.stats.sums import Sums

_BINADE = 1 << 52  # the keys between one power of two and the next
_KEY_OF_HALF = 1022 * _BINADE
_KEY_OF_ONE = _KEY_OF_HALF + 53 * _BINADE
_ABOVE_ONE = 52 * _BINADE  # added to the bits of scores above 1, to make room for those between 0.5 and 1
_HUGE = 2.0**900  # scores from here on count as infinite


def _keys(scores: Array) -> Array:
    """Between 0.5 and 1 the key follows 1 − |x|, because the scores of a saturating classifier crowd there."""
    size = np.abs(scores, dtype=float)
    np.minimum(size, _HUGE, out=size)
    bits = size.view(np.int64)
    keys = np.where(size > 1, bits + _ABOVE_ONE, bits)
    near_one = np.flatnonzero((size > 0.5) & (size <= 1))
    distance_from_one = np.maximum(1 - size[near_one], 2.0**-54)
    keys[near_one] = 2 * _KEY_OF_HALF - distance_from_one.view(np.int64)
    return np.negative(keys, out=keys, where=scores < 0)


_KEY_OF_MISSING = _keys(np.array([-np.inf]))[0]


def _scores(keys: Array) -> Array:
    """The inverse of `_keys`."""
    size = np.abs(keys)
    values = (size - _ABOVE_ONE).view(float)
    small = np.flatnonzero(size <= _KEY_OF_ONE)
    size = size[small]
    near_one = 1 - (2 * _KEY_OF_HALF - np.maximum(size, _KEY_OF_HALF)).view(float)
    values[small] = np.where(size <= _KEY_OF_HALF, size.view(float), near_one)
    values[values >= _HUGE] = np.inf
    return np.negative(values, out=values, where=keys < 0)


def _changes(ordered: Array) -> Array:
    """Whether each value differs from the one before it."""
    changes = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=changes[1:])
    return changes


def _starts(ordered: Array) -> Array:
    """Where each run of equal values starts."""
    return np.flatnonzero(_changes(ordered))


def _rounded(keys: Array, dropped_bits: int, strict: bool) -> Array:
    """Up for a strict threshold, and otherwise down, so that a cut at a cell's edge is exact."""
    if not dropped_bits:
        return keys
    low_bits = (1 << dropped_bits) - 1
    return (keys + low_bits if strict else keys) & ~low_bits


def _bits_to_drop(keys: Array, strict: bool, most_cells: int) -> int:
    """The fewest that leave no more than `most_cells` of these sorted keys."""
    if len(keys) <= most_cells:
        return 0
    floors = (keys - 1 if strict else keys).view(np.uint64)
    # Two neighbours stay apart until their highest differing bit is dropped.
    differences = floors[1:] ^ floors[:-1]
    if np.count_nonzero(differences) < most_cells:  # as when two tables with mostly the same cells are added
        return 0
    return int(np.partition(differences, -most_cells)[-most_cells]).bit_length()


def _fitted(keys: Array, dropped_bits: int, strict: bool, most_cells: int) -> tuple[Array, int]:
    """Sorted keys that already lack some bits, rounded until they fit; and the bits that they then lack."""
    needed = _bits_to_drop(keys, strict, most_cells)
    if needed <= dropped_bits:
        return keys, dropped_bits
    return _rounded(keys, needed, strict), needed


@frozen(eq=False)
class ScoreTable(Accumulator):
    """A cell holds the scores from its edge up; for a `strict` threshold, those up to its edge."""

    keys: Array  # of the cells' edges, rising
    sums: Sums
    dropped_bits: int
    strict: bool
    most_cells: int

    def filled_up_to(self, total: Sums) -> "ScoreTable":
        """With the entries that it lacks of a total, as entries without a score."""
        rest = total - self.sums.mapped(lambda values: values.sum(axis=0))
        if not rest.n:
            return self
        rest = rest[np.newaxis]
        if len(self.keys) and self.keys[0] == _KEY_OF_MISSING:
            return replace(self, sums=Sums.combined(np.concatenate, [self.sums[:1] + rest, self.sums[1:]]))
        keys = np.concatenate([[_KEY_OF_MISSING], self.keys])
        return replace(self, keys=keys, sums=Sums.combined(np.concatenate, [rest, self.sums]))

    def coarsened(self, most_cells: int) -> "ScoreTable | None":
        """Without its empty cells, and fitted to a lower limit. None if the scores might fit that in finer cells."""
        filled = np.flatnonzero(self.sums.n)
        keys, dropped_bits = _fitted(self.keys.take(filled), self.dropped_bits, self.strict, most_cells)
        if dropped_bits == self.dropped_bits > 0:
            return None
        starts_a_cell = _changes(keys)
        keys = keys.compress(starts_a_cell)
        sums = self.sums[filled].grouped(starts_a_cell.cumsum() - 1, len(keys))
        return ScoreTable(keys, sums, dropped_bits, self.strict, most_cells)

    def __add__(self, other: "ScoreTable") -> "ScoreTable":
        dropped_bits = max(self.dropped_bits, other.dropped_bits)
        keys = _rounded(np.concatenate([self.keys, other.keys]), dropped_bits, self.strict)
        order = keys.argsort(kind="stable")
        keys, dropped_bits = _fitted(keys.take(order), dropped_bits, self.strict, self.most_cells)
        starts_a_cell = _changes(keys)
        cells = np.empty(len(keys), np.intp)
        cells[order] = starts_a_cell.cumsum() - 1
        keys = keys.compress(starts_a_cell)
        sums = Sums.combined(np.concatenate, [self.sums, other.sums]).grouped(cells, len(keys))
        return ScoreTable(keys, sums, dropped_bits, self.strict, self.most_cells)


@frozen
class ScoreCells:
    """Some scores, sorted into cells. This slow part is the same for any weights."""

    keys: Array
    counts: Array
    dropped_bits: int
    strict: bool
    most_cells: int

    @classmethod
    def of(cls, scores: Array, strict: bool, most_cells: int) -> "ScoreCells":
        """Enough for equal weights, for which it does not matter which score lies in which cell."""
        # The missing scores, which may be most, are sorted last and only counted. One −inf stands in for them all.
        ordered = np.concatenate([[-np.inf], scores], dtype=np.result_type(scores, -np.inf))
        ordered.sort()
        first_missing = int(ordered.searchsorted(ordered.dtype.type(np.nan)))
        if first_missing == len(ordered):
            return cls.of_ordered(ordered[1:], strict, most_cells)
        cells = cls.of_ordered(ordered[:first_missing], strict, most_cells)
        cells.counts[0] += len(scores) - first_missing
        return cells

    @classmethod
    def labelled(cls, scores: Array, strict: bool, most_cells: int) -> tuple["ScoreCells", Array]:
        """The cells, and the cell of each score."""
        numbers = as_small_numbers(scores, most_cells)
        if numbers is not None:
            counts = np.bincount(numbers)
            found = np.flatnonzero(counts)
            cells = cls(_keys(found), counts.take(found).astype(float), 0, strict, most_cells)
            return cells, take(np.cumsum(counts > 0) - 1, numbers)
        if not suits_slots(scores):
            ordered, order = sorted_with_order(scores)
            cells = cls.of_ordered(ordered, strict, most_cells)
            labels = np.empty(len(order), np.intp)
            labels[order] = owners(offsets_from_lengths(cells.counts))
            return cells, labels
        scores = missing_as_lowest(scores)
        ordered = np.sort(scores)
        cells = cls.of_ordered(ordered, strict, most_cells)
        return cells, looked_up(scores, ordered, offsets_from_lengths(cells.counts), strict)

    @classmethod
    def of_ordered(cls, scores: Array, strict: bool, most_cells: int) -> "ScoreCells":
        """Of rising scores, of which none is NaN."""
        first_of_score = _starts(scores)
        keys, dropped_bits = _fitted(_keys(take(scores, first_of_score)), 0, strict, most_cells)
        cells = _starts(keys)
        counts = np.diff(first_of_score.take(cells), append=len(scores)).astype(float)
        return cls(keys.take(cells), counts, dropped_bits, strict, most_cells)

    def table_of(self, sums: Sums) -> ScoreTable:
        """From the sums in each cell."""
        return ScoreTable(self.keys, sums, self.dropped_bits, self.strict, self.most_cells)


@frozen
class AlignedTables:
    """Several tables in common cells, from the highest score to the lowest."""

    edges: Array
    sums: list[Sums]  # each table's
    is_exact: bool  # whether each cell holds one score alone


def aligned(tables: Sequence[ScoreTable], most_cells: int) -> AlignedTables:
    strict = tables[0].strict
    dropped_bits = max(table.dropped_bits for table in tables)
    keys = np.concatenate([_rounded(table.keys, dropped_bits, strict) for table in tables])
    keys.sort(kind="stable")  # which merges what is already in order
    keys, dropped_bits = _fitted(keys.take(_starts(keys)), dropped_bits, strict, most_cells)
    keys = keys.take(_starts(keys))
    sums = []
    for table in tables:
        cells = np.searchsorted(keys, _rounded(table.keys, dropped_bits, strict))
        sums.append(table.sums.grouped(cells, len(keys))[::-1])
    return AlignedTables(_scores(keys)[::-1], sums, is_exact=not dropped_bits)
