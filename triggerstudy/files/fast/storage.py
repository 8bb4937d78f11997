"""Where a branch's values lie in a local file, and the fetching of those bytes."""

from collections.abc import Callable, Iterable
from typing import BinaryIO, NamedTuple, Protocol

from triggerstudy.base.columns import Array, Column

Fetch = Callable[[int, int], memoryview]  # from a position and a size

_BYTES_PER_READ = 30_000  # that could be copied in the time that one more read takes
_MOST_AT_ONCE = 100_000_000


class NotPlain(Exception):
    """The accelerator is not sure of what it sees, and leaves it to uproot."""


class Places(NamedTuple):
    """Some baskets or pages in a file."""

    positions: Array
    sizes: Array


class Storage(Protocol):
    """One branch in one file. It pickles, so that a worker need not open the tree."""

    @property
    def divisible(self) -> bool:
        """Whether a part of a basket or cluster can be read in less memory than all of it."""

    def places(self, start: int, stop: int) -> Places:
        """What `read` may fetch for these entries."""

    def read(self, fetch: Fetch, start: int, stop: int, offsets: Array | None) -> Column:
        """The values in these entries. `offsets` are those of its lists, if another branch gives their lengths."""


class Fetcher:
    """Reads from an open file. Where the expected places are small and close, the first read takes them all."""

    def __init__(self, file: BinaryIO, expected: Iterable[Places]) -> None:
        self._file = file
        self._start = 0
        self._stop = 0
        self._held: memoryview | None = None
        expected = [places for places in expected if len(places.sizes)]
        if not expected:
            return
        start = min(int(places.positions.min()) for places in expected)
        stop = max(int((places.positions + places.sizes).max()) for places in expected)
        reads = sum(len(places.sizes) for places in expected)
        if stop - start < min(reads * _BYTES_PER_READ, _MOST_AT_ONCE):
            self._start = start
            self._stop = stop

    def fetch(self, position: int, size: int) -> memoryview:
        if not self._start <= position <= self._stop - size:
            return self._read(position, size)
        if self._held is None:
            self._held = self._read(self._start, self._stop - self._start)
        position -= self._start
        return self._held[position : position + size]

    def _read(self, position: int, size: int) -> memoryview:
        self._file.seek(position)
        return memoryview(self._file.read(size))
