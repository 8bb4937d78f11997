"""The distribution of a score, as a table of bounded size from which every point of a curve is exact.

Scores are keyed by their order-preserving bits. Past a limit on cells, low bits are dropped until the table fits.
How many depends only on the set of scores, so the table does not depend on how they were split into chunks.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from triggerstudy.base.columns import Array

_BINADE = 1 << 52
_HALF = 1022 * _BINADE
_ONE = _HALF + 53 * _BINADE
_HUGE = 2.0**900  # and beyond: infinite


def _keys(scores: Array) -> Array:
    """Between 0.5 and 1 the key follows 1 - |x|, where the scores of a saturating classifier crowd."""
    size = np.minimum(np.abs(scores, dtype=float), _HUGE)
    bits = size.view(np.int64)
    keys = bits + 52 * _BINADE
    small = np.flatnonzero(size <= 1)
    folded = 2 * _HALF - np.maximum(1 - size[small], 2.0**-54).view(np.int64)
    keys[small] = np.where(size[small] <= 0.5, bits[small], folded)
    return np.where(scores < 0, -keys, keys)


def _scores(keys: Array) -> Array:
    size = np.abs(keys)
    folded = 1 - (2 * _HALF - np.clip(size, _HALF, _ONE)).view(float)
    value = np.where(size <= _HALF, size.view(float), np.where(size <= _ONE, folded, (size - 52 * _BINADE).view(float)))
    return np.sign(keys) * np.where(value >= _HUGE, np.inf, value)


def _starts(ordered: Array) -> Array:
    """Where each run of equal values starts."""
    changes = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=changes[1:])
    return np.flatnonzero(changes)


def _sorted_with_order(scores: Array) -> tuple[Array, Array]:
    if scores.dtype != np.float32:
        order = scores.argsort()
    else:
        # Sorting keys packed with their index is several times faster than argsort.
        bits = scores.view(np.int32)
        packed = (bits ^ (bits >> 31 & 0x7FFFFFFF)).astype(np.int64) << 32 | np.arange(len(scores))
        packed.sort()
        order = packed & 0xFFFFFFFF
    return scores.take(order), order


@dataclass(frozen=True)
class ScoreTable:
    """A cell holds the scores from its edge up; for a `strict` threshold, those up to its edge."""

    keys: Array
    counts: Array
    shift: int
    strict: bool
    most_cells: int

    @classmethod
    def of(cls, scores: Array, weight: Array | float, strict: bool, most_cells: int) -> "ScoreTable":
        scores = np.fmax(scores, -np.inf)  # missing scores tie last
        if isinstance(weight, np.ndarray):
            scores, order = _sorted_with_order(scores)
        else:
            scores.sort()
        runs = _starts(scores)
        keys, shift = _coarse(_keys(scores.take(runs)), 0, strict, most_cells)
        cells = _starts(keys)
        starts = runs.take(cells)
        n = np.diff(starts, append=len(scores))
        if isinstance(weight, np.ndarray):
            weight = weight.take(order)
            counts = np.stack([n, np.add.reduceat(weight, starts), np.add.reduceat(weight * weight, starts)])
        else:
            counts = (weight ** np.arange(3.0))[:, None] * n
        return cls(keys.take(cells), counts, shift, strict, most_cells)

    def __add__(self, other: "ScoreTable") -> "ScoreTable":
        shift = max(self.shift, other.shift)
        keys = _rounded(np.concatenate([self.keys, other.keys]), shift, self.strict)
        order = keys.argsort(kind="stable")
        keys, shift = _coarse(keys.take(order), shift, self.strict, self.most_cells)
        cells = _starts(keys)
        counts = np.add.reduceat(np.concatenate([self.counts, other.counts], axis=1).take(order, axis=1), cells, axis=1)
        return ScoreTable(keys.take(cells), counts, shift, self.strict, self.most_cells)


def _rounded(keys: Array, shift: int, strict: bool) -> Array:
    low_bits = (1 << shift) - 1
    return (keys + low_bits * strict) & ~low_bits if shift else keys


def _coarse(keys: Array, shift: int, strict: bool, most_cells: int) -> tuple[Array, int]:
    """Sorted keys with the fewest bits dropped, and at least `shift`, that leave no more than `most_cells`."""
    if len(keys) <= most_cells:
        return keys, shift
    floors = (keys - strict).view(np.uint64)
    # Two neighbours stay apart until their highest differing bit is dropped.
    differences = floors[1:] ^ floors[:-1]
    needed = int(np.partition(differences, -most_cells)[-most_cells]).bit_length()
    return (_rounded(keys, needed, strict), needed) if needed > shift else (keys, shift)


def aligned(tables: Sequence[ScoreTable]) -> tuple[Array, list[Array]]:
    """The edges of common cells, highest first, and each table's counts in them."""
    shift = max(table.shift for table in tables)
    rounded = [_rounded(table.keys, shift, table.strict) for table in tables]
    keys = np.sort(np.concatenate(rounded))
    keys = keys.take(_starts(keys))
    counts = [
        np.stack([np.bincount(cells, row, len(keys)) for row in table.counts], axis=1)[::-1].astype(float)
        for table, cells in zip(tables, (np.searchsorted(keys, own) for own in rounded))
    ]
    return _scores(keys)[::-1], counts
