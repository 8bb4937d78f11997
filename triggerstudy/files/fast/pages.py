"""Reads the pages of an RNTuple's plain numeric field straight from a local file.

Unlike uproot this checks each page's checksum, and reads a collection's offsets once for all its fields.
"""

from typing import NamedTuple

import numpy as np
import xxhash

from triggerstudy.base.columns import Array, Column
from triggerstudy.files.fast.compression import decompress
from triggerstudy.files.fast.storage import Fetch, OffsetsOf, covering

_CHECKSUM_SIZE = 8


class Pages(NamedTuple):
    dtype: str
    split: bool  # the first bytes of all values, then their second bytes, and so on
    zigzag: bool
    delta: bool
    edges: Array  # the first entry of each cluster, and the end of the last
    clusters: list[list[tuple[int, int, int, bool]]]  # each page's position, bytes, values, and if it has a checksum
    ends: "Pages | None" = None  # of the lists, for the field that stands for its collection

    def places(self, start: int, stop: int) -> tuple[Array, Array]:
        pages = [page[:2] for number in covering(self.edges, start, stop) for page in self.clusters[number]]
        positions, sizes = np.array(pages, np.int64).reshape(-1, 2).T
        return positions, sizes + _CHECKSUM_SIZE

    def read(self, fetch: Fetch, start: int, stop: int, offsets_of: OffsetsOf | None) -> Column:
        numbers = covering(self.edges, start, stop)
        first, last = int(self.edges[numbers.start]), int(self.edges[numbers.stop])
        values, offsets = self._values(fetch, numbers), None
        if self.ends:
            # Each cluster counts from its own first value.
            sizes = [sum(page[2] for page in self.clusters[number]) for number in numbers]
            ends = self.ends._values(fetch, numbers) + np.repeat(
                np.cumsum([0, *sizes[:-1]]), np.diff(self.edges)[numbers]
            )
            offsets = np.insert(ends, 0, 0)
        elif offsets_of:
            offsets = offsets_of(first, last)
        if len(values) != (last - first if offsets is None else offsets[-1]):
            raise ValueError("a column does not hold as many values as its entries need")
        if offsets is None:
            return Column(values[start - first : stop - first])
        own = offsets[start - first : stop - first + 1]
        return Column(values[own[0] : own[-1]], own - own[0] if self.ends else None)

    def _values(self, fetch: Fetch, numbers: range) -> Array:
        pages = [page for number in numbers for page in self.clusters[number]]
        values, start = np.empty(sum(page[2] for page in pages), self.dtype), 0
        for position, size, count, has_checksum in pages:
            stored = fetch(position, size + _CHECKSUM_SIZE * has_checksum)
            if has_checksum and xxhash.xxh3_64_intdigest(stored[:size]) != int.from_bytes(stored[size:], "little"):
                raise ValueError("a page's checksum does not match")
            unpacked = (count + 7) // 8 if values.dtype.kind == "b" else count * values.itemsize
            content = np.frombuffer(
                stored if size == unpacked else decompress(stored[:size], unpacked), np.uint8, unpacked
            )
            self._decode(content, values[start : (start := start + count)])
        return values

    def _decode(self, content: Array, out: Array) -> None:
        if out.dtype.kind == "b":
            out.view(np.uint8)[:] = np.unpackbits(content, count=len(out), bitorder="little")
        elif self.split:
            for byte, plane in enumerate(content.reshape(out.itemsize, -1)):
                out.view(np.uint8)[byte :: out.itemsize] = plane
        else:
            out.view(np.uint8)[:] = content
        if self.zigzag:
            out[:] = (out.view(f"u{out.itemsize}") >> 1).view(out.dtype) ^ -(out & 1)
        if self.delta:
            np.cumsum(out, out=out)
