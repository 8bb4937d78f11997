"""The one array type that the package passes around."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class TooManyRows(Exception):
    """The chunk must be evaluated in smaller pieces."""

    def __init__(self, rows: int) -> None:
        self.rows = rows


def take(values: Array, index: Array) -> Array:
    return values.take(index, mode="wrap")  # indices are valid, and this mode is the fastest


def offsets_from_lengths(lengths: Array) -> Array:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    offsets[1:] = lengths
    return np.cumsum(offsets, out=offsets)


def owners(offsets: Array) -> Array:
    # Unlike np.repeat, this has no branch to mispredict on short lists.
    starts = np.bincount(offsets[1:-1], minlength=offsets[-1] + 1)[:-1]
    return np.cumsum(starts, out=starts)


def members(offsets: Array, groups: Array, most: float = np.inf) -> tuple[Array, Array]:
    """A row for each entry of `groups` and each member of that group: the entry's index, and the member's."""
    starts = take(offsets, groups)
    firsts = offsets_from_lengths(take(offsets[1:], groups) - starts)
    if firsts[-1] > most:
        raise TooManyRows(int(firsts[-1]))
    outer = owners(firsts)
    return outer, np.arange(len(outer)) + take(starts - firsts[:-1], outer)


class Column(NamedTuple):
    """A branch's values in a run of events, with where each event's list starts if it holds lists."""

    values: Array
    offsets: Array | None = None


@dataclass(frozen=True)
class Chunk:
    """The events from `start` to `stop` of some columns."""

    columns: Mapping[str, Column]
    start: int
    stop: int

    def __len__(self) -> int:
        return self.stop - self.start

    def pieces(self, count: int) -> Iterator["Chunk"]:
        for piece in range(count):
            first, last = (self.start + len(self) * end // count for end in (piece, piece + 1))
            yield Chunk(self.columns, first, last)

    def values(self, name: str) -> Array:
        values, offsets = self.columns[name]
        return values[self.start : self.stop] if offsets is None else values[offsets[self.start] : offsets[self.stop]]

    def offsets(self, name: str) -> Array:
        offsets = self.columns[name].offsets
        assert offsets is not None
        window = offsets[self.start : self.stop + 1]
        return window - window[0] if window[0] else window
