"""A range of a file's entries to flat columns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from triggerstudy.base.columns import Array, Chunk, Column, offsets_from_lengths
from triggerstudy.base.schema import LENGTHS, Branch
from triggerstudy.files.cache import Cache
from triggerstudy.files.fast.storage import Fetch, Storage, fetching
from triggerstudy.files.headers import Header, branches_behind, stamp_of
from triggerstudy.files.retries import attempted
from triggerstudy.files.sources import Source


@dataclass(frozen=True)
class EntryRange:
    """All that a worker needs to read some entries of a file. It pickles, and holds nothing open."""

    source: Source
    start: int
    stop: int
    columns: tuple[str, ...]
    branches: dict[str, Branch]
    storage: dict[str, Storage | None]
    identity: str
    version: str
    stamp: str

    def read(self, cache: Cache | None = None) -> Chunk:
        return attempted(self.source, lambda: self._read(cache))

    def _read(self, cache: Cache | None) -> Chunk:
        if self.source.array is not None or self.source.remote:
            return _Reader(self, cache if self.source.remote else None, None).chunk()
        places = (storage.places(self.start, self.stop) for storage in self.storage.values() if storage)
        with fetching(self.source.location, places) as fetch:
            chunk = _Reader(self, cache, fetch).chunk()
        if stamp_of(self.source) != self.stamp:
            raise ValueError("it changed while it was being read")
        return chunk


def portions(source: Source, header: Header, columns: tuple[str, ...], entries: int, size: int) -> Iterator[EntryRange]:
    """The first `entries` of a file, cut at its own boundaries into ranges of about `size`."""
    branches, start = branches_behind(header.schema, columns), 0
    edges = [edge for edge in header.boundaries if 0 < edge < entries] + [entries]
    for stop, following in zip(edges, [*edges[1:], None]):
        if stop > start and (following is None or following - start > size):
            own = source if source.array is None else replace(source, array=source.array[start:stop])
            yield EntryRange(
                own, start, stop, columns, branches, header.storage, header.identity, header.version, header.stamp
            )
            start = stop


class _Reader:
    def __init__(self, portion: EntryRange, cache: Cache | None, fetch: Fetch | None) -> None:
        self._portion, self._source, self._cache, self._fetch = portion, portion.source, cache, fetch
        self._known: dict[tuple[str, int, int], Column] = {}

    def chunk(self) -> Chunk:
        portion = self._portion
        columns = {name: self._column(name, portion.start, portion.stop) for name in portion.columns}
        return Chunk(columns, 0, portion.stop - portion.start)

    def _column(self, name: str, start: int, stop: int) -> Column:
        if (name, start, stop) not in self._known:
            make = self._lengths if name.startswith(LENGTHS) else self._cached
            self._known[name, start, stop] = make(self._portion.branches[name.removeprefix(LENGTHS)], start, stop)
        return self._known[name, start, stop]

    def _lengths(self, branch: Branch, start: int, stop: int) -> Column:
        values, offsets = self._column(branch.name, start, stop)
        if offsets is None and values.min(initial=0) < 0:
            raise ValueError(f"the counter {branch.name} is negative")
        return Column(np.empty(0, bool), offsets_from_lengths(values) if offsets is None else offsets)

    def _offsets(self, branch: Branch, start: int, stop: int) -> Array:
        offsets = self._column(f"{LENGTHS}{branch.lists}", start, stop).offsets
        assert offsets is not None
        return offsets

    def _cached(self, branch: Branch, start: int, stop: int) -> Column:
        key = f"column {self._portion.version} {branch.name} {start} {stop}"
        borrows = branch.lists not in (None, branch.name)
        if not (self._cache and (arrays := self._cache.get(key))):
            values, offsets = self._decoded(branch, start, stop)
            if borrows and offsets is not None and not np.array_equal(offsets, self._offsets(branch, start, stop)):
                raise ValueError(f"the lists of {branch.name} do not match their counter {branch.lists}")
            # Lists that come without offsets were read through their counter's, which are checked as a column.
            entries = len(values) if offsets is None else len(offsets) - 1
            if entries != stop - start and not (borrows and offsets is None):
                raise ValueError(f"{branch.name} does not have as many entries as its tree")
            arrays = [values] if borrows or offsets is None else [values, offsets]
            if self._cache:
                self._cache.put(key, arrays)
        return Column(arrays[0], self._offsets(branch, start, stop)) if borrows else Column(*arrays)

    def _decoded(self, branch: Branch, start: int, stop: int) -> Column:
        if self._source.array is not None:
            from triggerstudy.files.from_awkward import column

            return column(self._source.array[branch.path], branch)
        if (found := self._portion.storage.get(branch.name)) is None:
            from triggerstudy.files.event_file import event_file

            file = event_file(self._source, self._portion.stamp)
            if not self._portion.version.startswith(file.version):
                raise ValueError("it changed while it was being read")
            if (found := file.storage(branch)) is None:
                return file.read(branch, start, stop)
        assert self._fetch
        return found.read(self._fetch, start, stop, partial(self._offsets, branch) if branch.lists else None)
