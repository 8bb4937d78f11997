"""Reads the baskets of a TTree's plain numeric branch straight from a local file.

This saves uproot's work per basket: copies, and the decompression of each basket's table of entry offsets, which
only repeats the branch's counter.
"""

import struct
from typing import NamedTuple

import numpy as np

from triggerstudy.base.columns import Array, Column
from triggerstudy.files.fast.compression import decompress
from triggerstudy.files.fast.storage import Fetch, OffsetsOf, covering

_KEY = struct.Struct(">ihiIh")  # bytes on disk, version, bytes unpacked, date, bytes in the key
_ENTRIES_AND_END = struct.Struct(">iix")  # ends the key
_CHECKED_OFFSETS = 64


class Baskets(NamedTuple):
    dtype: str  # as stored
    seeks: Array
    sizes: Array
    edges: Array  # the first entry of each, and the end of the last

    @classmethod
    def of(cls, dtype: str, count: int, seeks: Array, sizes: Array, edges: Array, entries: int) -> "Baskets | None":
        """None unless every entry is in a basket of its own record: a tree that was saved midway holds its last."""
        if len(edges) <= count or edges[count] != entries or not seeks[:count].all():
            return None
        return cls(
            dtype, seeks[:count].astype(np.int64), sizes[:count].astype(np.int64), edges[: count + 1].astype(np.int64)
        )

    def places(self, start: int, stop: int) -> tuple[Array, Array]:
        numbers = covering(self.edges, start, stop)
        return self.seeks[numbers.start : numbers.stop], self.sizes[numbers.start : numbers.stop]

    def read(self, fetch: Fetch, start: int, stop: int, offsets_of: OffsetsOf | None) -> Column:
        numbers, dtype = covering(self.edges, start, stop), np.dtype(self.dtype)
        edges = self.edges[numbers.start : numbers.stop + 1].tolist()
        offsets = offsets_of(edges[0], edges[-1]) if offsets_of else None
        entries = [entry - edges[0] for entry in (*edges, start, stop)]
        *bounds, begin, end = entries if offsets is None else offsets[entries].tolist()
        contents = []
        for i, place in enumerate(zip(*(part.tolist() for part in self.places(start, stop)))):
            own = None if offsets is None else offsets[entries[i] : entries[i + 1]]
            size = (bounds[i + 1] - bounds[i]) * dtype.itemsize
            contents.append(_content(fetch(*place), entries[i + 1] - entries[i], size, own, dtype.itemsize))
        joined = contents[0] if len(contents) == 1 else b"".join(contents)
        return Column(np.frombuffer(joined, np.uint8 if dtype.kind == "b" else dtype)[begin:end].astype(dtype.name))


def _content(stored: memoryview, entries: int, size: int, offsets: Array | None, item_size: int) -> memoryview:
    on_disk, _, unpacked, _, key_size = _KEY.unpack_from(stored)
    found_entries, end = _ENTRIES_AND_END.unpack_from(stored, key_size - _ENTRIES_AND_END.size)
    if (on_disk, found_entries, end - key_size) != (len(stored), entries, size):
        raise ValueError("a basket does not hold what the tree says it does")
    checked = 0 if offsets is None or unpacked == size else min(entries, _CHECKED_OFFSETS)
    wanted = size + 4 * (checked + 1) if checked else size
    content = stored[key_size:] if on_disk - key_size == unpacked else decompress(stored[key_size:], wanted)
    if offsets is not None and checked and len(content) < unpacked:
        # Stopping early skips the stream's checksum, but damage before this point would garble these too.
        table = np.frombuffer(content, ">i4", checked, size + 4)
        if ((table - key_size) != (offsets[:checked] - offsets[0]) * item_size).any():
            raise ValueError("a basket's entries do not match their counter")
    return memoryview(content)[:size]
