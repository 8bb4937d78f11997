"""Reads a range of a file's entries into flat columns."""

import contextlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array, Chunk, Column, offsets_from_lengths
from triggerstudy.base.errors import StudyError
from triggerstudy.base.frozen import frozen
from triggerstudy.base.schema import TEXT, Branch, branch_and_level
from triggerstudy.files.cache import Cache
from triggerstudy.files.decoded import Decoded
from triggerstudy.files.event_file import EventFile, same_event_file
from triggerstudy.files.fast.storage import Fetch, Fetcher, NotPlain, Places
from triggerstudy.files.from_awkward import decoded_leaf
from triggerstudy.files.headers import version_of
from triggerstudy.files.layouts import Layout
from triggerstudy.files.retries import attempted
from triggerstudy.files.sources import Source
from triggerstudy.files.stamps import Stamp, stamp_here


@frozen
class EntryRange:
    """All that a worker needs to read some entries of a file. It pickles, and holds nothing open."""

    source: Source  # an array in memory is already cut to this range
    layout: Layout
    start: int
    stop: int
    # From the header, whose schema is too large to send with each task:
    identity: str
    fingerprint: str
    stamp: Stamp
    event_number_pairs: list[tuple[str, str]]

    def read(self, cache: Cache | None = None) -> Chunk:
        """Raises FileError if the file is damaged, or has changed since its header was read."""
        return attempted(self.source, lambda: self._read(cache))

    def _read(self, cache: Cache | None) -> Chunk:
        if self.source.array is not None:
            return _ColumnReader(self, self.stamp, cache=None, fetches={}).chunk()
        stamp = stamp_here(self.source, self.stamp)
        with contextlib.ExitStack() as open_files:
            fetches: dict[str, Fetch] = {}
            for file in self.source.files:
                if not file.remote:
                    opened = open_files.enter_context(Path(file.location).open("rb"))
                    fetches[file.location] = Fetcher(opened, self._places_in(file)).fetch
            chunk = _ColumnReader(self, stamp, cache, fetches).chunk()
        stamp_here(self.source, stamp)
        return chunk

    def _places_in(self, file: Source) -> list[Places]:
        """What the accelerator will fetch from one of the source's files."""
        places = []
        for name, storage in self.layout.storage.items():
            if storage and self.source.holder_of(self.layout.branches[name].friend).location == file.location:
                places.append(storage.places(self.start, self.stop))
        return places


class _ColumnReader:
    """Takes each column once: from the cache, or else from the accelerator, or else from uproot."""

    def __init__(self, entries: EntryRange, stamp: Stamp, cache: Cache | None, fetches: dict[str, Fetch]) -> None:
        self._range = entries
        self._source = entries.source
        self._stamp = stamp
        self._cache = cache
        self._fetches = fetches  # by the location of each local file
        self._version = version_of(entries.source, entries.fingerprint, stamp)
        self._branches = entries.layout.branches
        self._decoded: dict[str, Decoded] = {}  # by branch
        self._offsets: dict[str, Array] = {}  # by the branch that gives them
        self._objects: dict[str, Any] = {}  # that uproot keeps

    def chunk(self) -> Chunk:
        for first, second in self._range.event_number_pairs:
            self._check_same_events(first, second)
        columns = {name: self._column(name) for name in self._range.layout.columns}
        return Chunk(columns, 0, self._range.stop - self._range.start, entries_before=self._range.start)

    def _column(self, name: str) -> Column:
        branch_name, level = branch_and_level(name)
        if level is None:
            return self._branch(branch_name).column()
        if level == 0:
            return Column(np.empty(0, bool), self._outer_offsets(branch_name))
        return self._branch(branch_name).inner_lengths(level)

    def _outer_offsets(self, name: str) -> Array:
        """Of the branch's lists, or of those that it counts."""
        decoded = self._branch(name)
        if decoded.offsets:
            return decoded.offsets[0]
        if name not in self._offsets:
            if decoded.values.min(initial=0) < 0:
                raise ValueError(f"the counter {name} is negative")
            self._offsets[name] = offsets_from_lengths(decoded.values)
        return self._offsets[name]

    def _branch(self, name: str) -> Decoded:
        if name not in self._decoded:
            self._decoded[name] = self._cached_or_read(self._branches[name])
        return self._decoded[name]

    def _cached_or_read(self, branch: Branch) -> Decoded:
        """Offsets that another branch gives are cached once, with that branch."""
        given_offsets = None
        if branch.lists is not None and branch.lists != branch.name:
            given_offsets = self._outer_offsets(branch.lists)
        key = f"column {self._version} {branch.name} {self._range.start} {self._range.stop}"
        arrays = None if self._cache is None else self._cache.get(key)
        if arrays is not None:
            own = Decoded.from_arrays(arrays, is_text=branch.dtype == TEXT)
        else:
            own = attempted(self._source.holder_of(branch.friend), lambda: self._checked(branch, given_offsets))
            if given_offsets is not None:
                own = replace(own, offsets=own.offsets[1:])
            if self._cache is not None:
                self._cache.put(key, own.to_arrays())
        return own if given_offsets is None else replace(own, offsets=(given_offsets, *own.offsets))

    def _read(self, branch: Branch, given_offsets: Array | None) -> Decoded:
        if self._source.array is not None:
            return decoded_leaf(self._source.array[branch.path], branch)
        known = self._range.layout.storage
        storage = known[branch.name] if branch.name in known else self._file().storage(branch)
        if storage is not None:
            fetch = self._fetches[self._source.holder_of(branch.friend).location]
            with contextlib.suppress(NotPlain):
                column = storage.read(fetch, self._range.start, self._range.stop, given_offsets)
                return Decoded(column.values, () if column.offsets is None else (column.offsets,))
        return self._file().read(branch, self._range.start, self._range.stop, self._objects)

    def _file(self) -> EventFile:
        return same_event_file(self._source, self._stamp, self._range.fingerprint)

    def _checked(self, branch: Branch, given_offsets: Array | None) -> Decoded:
        decoded = self._read(branch, given_offsets)
        if decoded.entries != self._range.stop - self._range.start:
            raise ValueError(f"{branch.name} does not have as many entries as its tree")
        if given_offsets is None:
            return decoded
        offsets = decoded.offsets[0]
        if offsets is not given_offsets and not np.array_equal(offsets, given_offsets):
            raise ValueError(f"the lists of {branch.name} do not match their counter {branch.lists}")
        return decoded

    def _check_same_events(self, first: str, second: str) -> None:
        first_numbers = self._column(first).values
        second_numbers = self._column(second).values
        differing = np.flatnonzero(_differ(first_numbers, second_numbers))
        if len(differing):
            row = differing[0]
            files = " and ".join(file.name for file in self._source.files)
            raise StudyError(
                f"in entry {self._range.start + row} of {files}, {first} is {first_numbers[row]} but "
                f"{second} is {second_numbers[row]}. A friend must hold its tree's events, in the same order.",
                self._source.place,
            )


def _differ(first: Array, second: Array) -> Array:
    """Compares in the type that holds less, since one tree may keep in 32 bits what another keeps in 64."""
    dtypes = [first.dtype, second.dtype]
    floats = [dtype for dtype in dtypes if dtype.kind == "f"]
    narrower = min(floats or dtypes, key=lambda dtype: dtype.itemsize)
    first = first.astype(narrower, copy=False)
    second = second.astype(narrower, copy=False)
    both_missing = np.isnan(first) & np.isnan(second)
    differ: Array = (first != second) & ~both_missing
    return differ
