"""Events as flat arrays, which is how readers hand them over and how expressions work on them.

The lists [[5, 7], [], [9]] are held as the values [5, 7, 9], with either their offsets [0, 2, 2, 3], which say where
each list starts, or their owners [0, 0, 2], which say to which list each value belongs.

Lists inside lists take a further column for each level. The events [[5, 7], [9]] and [[]] are held as the lists
[5, 7, 9] and [], with a column of the inner lengths, [2, 1] and [0]. So every column is cut by events in the same way.

Text is held as whole numbers, its codes, which are equal where the texts are.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

from triggerstudy.base.frozen import frozen

Array = NDArray[Any]

_ROWS_PER_BLOCK = 16_384
_BITS_FOR_AN_OBJECT = 10
_CODE_BITS = 53  # which a float64 holds exactly


class TooManyRows(Exception):
    """An array would have more rows than were allowed."""

    def __init__(self, rows: int) -> None:
        self.rows = rows


def in_blocks(function: Callable[..., Array], *operands: Any) -> Array:
    """Applies a function of each row a block of rows at a time, so that its temporary arrays stay in the cache."""
    arrays = [operand for operand in operands if _is_array(operand)]
    is_long = arrays and all(array.ndim == 1 and len(array) > 2 * _ROWS_PER_BLOCK for array in arrays)
    if not is_long:
        return function(*operands)
    rows = len(arrays[0])

    def on_rows(block: slice) -> Array:
        return function(*[operand[block] if _is_array(operand) else operand for operand in operands])

    result = np.empty(rows, on_rows(slice(0)).dtype)
    for start in range(0, rows, _ROWS_PER_BLOCK):
        block = slice(start, start + _ROWS_PER_BLOCK)
        result[block] = on_rows(block)
    return result


def _is_array(operand: Any) -> bool:
    return isinstance(operand, np.ndarray) and operand.ndim > 0


def take(values: Array, index: Array) -> Array:
    """The values at the rows in `index`."""
    return values.take(index, mode="wrap")  # indices are valid, and this mode is the fastest


def offsets_from_lengths(lengths: Array) -> Array:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    offsets[1:] = lengths
    return np.cumsum(offsets, out=offsets)


def occurrences(labels: Array, size: int) -> Array:
    """How often each number below `size` occurs. np.bincount is slower, since it first looks for the highest."""
    counts = np.zeros(size, np.int64)
    np.add.at(counts, labels, 1)
    return counts


def owners(offsets: Array) -> Array:
    """For each value, the number of its list."""
    # Unlike np.repeat, this has no branch to mispredict on short lists.
    starts = occurrences(offsets[1:-1], offsets[-1] + 1)[:-1]
    return np.cumsum(starts, out=starts)


def members(offsets: Array, groups: Array, most: float = np.inf) -> tuple[Array, Array]:
    """A row for each entry of `groups` and each member of that group: the entry's index, and the member's."""
    return ranges(take(offsets, groups), take(offsets[1:], groups), most)


def ranges(starts: Array, stops: Array, most: float = np.inf) -> tuple[Array, Array]:
    """A row for each number from each start up to its stop: the index of the range, and the number."""
    firsts = offsets_from_lengths(stops - starts)
    if firsts[-1] > most:
        raise TooManyRows(int(firsts[-1]))
    outer = owners(firsts)
    return outer, np.arange(len(outer)) + take(starts - firsts[:-1], outer)


def text_code(text: str) -> int:
    """The number that stands for a text, in every file and on every machine."""
    return xxhash.xxh3_64_intdigest(text.encode(errors="surrogateescape")) >> (64 - _CODE_BITS)


class Column(NamedTuple):
    """A branch's values in a run of events, with where each event's list starts if it holds lists."""

    values: Array
    offsets: Array | None = None
    texts: Mapping[int, str] | None = None  # by their codes, if the values are codes


@frozen
class Chunk:
    """The events from `start` to `stop` of some columns."""

    columns: Mapping[str, Column]
    start: int
    stop: int
    event_starts: Array | None = None  # if an event has several entries, the first of each
    entries_before: int = 0  # in the tree, before the first row of the columns

    def __len__(self) -> int:
        return self.stop - self.start

    @property
    def can_split(self) -> bool:
        return len(self if self.event_starts is None else self.event_starts) > 1

    def pieces(self, count: int) -> Iterator["Chunk"]:
        """The same events in at most `count` chunks of nearly equal length. Nothing is copied."""
        if self.event_starts is None:
            edges = [self.start + len(self) * piece // count for piece in range(count + 1)]
            for start, stop in pairwise(edges):
                yield replace(self, start=start, stop=stop)
            return
        parts = np.array_split(self.event_starts, max(1, min(count, len(self.event_starts))))
        edges = [self.start, *(int(part[0]) for part in parts[1:]), self.stop]
        for (start, stop), event_starts in zip(pairwise(edges), parts):
            yield replace(self, start=start, stop=stop, event_starts=event_starts)

    def entry_numbers(self) -> Array:
        """Where each of these events lies in its tree, counting from 0."""
        return np.arange(self.entries_before + self.start, self.entries_before + self.stop)

    def texts(self) -> dict[int, str]:
        """The text of each code in its columns."""
        texts: dict[int, str] = {}
        for column in self.columns.values():
            texts.update(column.texts or {})
        return texts

    def most_objects(self) -> int:
        """How many entries the lists of its fullest column hold together.

        Truth values count for less. An event has hundreds as trigger bits, which are picked and seldom computed with.
        """
        most = 0
        for values, offsets, _ in self.columns.values():
            if offsets is not None:
                entries = int(offsets[self.stop] - offsets[self.start])
                most = max(most, entries // _BITS_FOR_AN_OBJECT if values.dtype == bool else entries)
        return most

    def values(self, name: str) -> Array:
        """A column's values in these events, flat."""
        values, offsets, _ = self.columns[name]
        if offsets is None:
            return values[self.start : self.stop]
        return values[offsets[self.start] : offsets[self.stop]]

    def offsets(self, name: str) -> Array:
        """Where each event's list starts in what `values` gives, and where the last one ends."""
        offsets = self.columns[name].offsets
        assert offsets is not None
        window = offsets[self.start : self.stop + 1]
        return window - window[0] if window[0] else window
