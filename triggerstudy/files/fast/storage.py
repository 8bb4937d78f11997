"""Where a branch's values lie in a local file, and the fetching of those bytes."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

import numpy as np

from triggerstudy.base.columns import Array, Column

Fetch = Callable[[int, int], memoryview]  # from a position and a size
OffsetsOf = Callable[[int, int], Array]  # of a branch's lists, in any range of entries

_BYTES_PER_READ = 30_000  # that could be copied in the time that one more read takes
_MOST_AT_ONCE = 200_000_000


class Storage(Protocol):
    """It pickles, so that a worker need not open the tree."""

    def places(self, start: int, stop: int) -> tuple[Array, Array]:
        """The positions and sizes of what `read` will fetch for these entries."""

    def read(self, fetch: Fetch, start: int, stop: int, offsets_of: OffsetsOf | None) -> Column: ...


def covering(edges: Array, start: int, stop: int) -> range:
    """The numbers of the parts, between these edges, that hold a range of entries."""
    return range(np.searchsorted(edges, start, "right") - 1, np.searchsorted(edges, stop))


@contextmanager
def fetching(path: str, places: Iterable[tuple[Array, Array]]) -> Iterator[Fetch]:
    """Where the places are small and close together, the first fetch reads across them all."""
    positions, sizes = np.concatenate([np.zeros((2, 0), np.int64), *map(np.array, places)], axis=1)
    first, last = (int(positions.min()), int((positions + sizes).max())) if len(sizes) else (0, 0)
    together = last - first < min(_BYTES_PER_READ * len(sizes), _MOST_AT_ONCE)
    span: memoryview | None = None

    def fetch(position: int, size: int) -> memoryview:
        nonlocal span
        if together and first <= position <= last - size:
            span = span or read(first, last - first)
            return span[position - first : position - first + size]
        return read(position, size)

    def read(position: int, size: int) -> memoryview:
        file.seek(position)
        return memoryview(file.read(size))

    with Path(path).open("rb") as file:
        yield fetch
