"""Reads the baskets of a TTree's plain numeric branch straight from a local file.

A basket is a key, then its values, and then, for lists, a table of where each entry starts. This saves uproot's work
for each basket: copies, and unpacking that table, which only repeats the branch's counter.
"""

import struct
from dataclasses import replace
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array, Column
from triggerstudy.base.frozen import frozen
from triggerstudy.base.schema import Branch
from triggerstudy.files.extents import TABLE_ITEM_BYTES, covering
from triggerstudy.files.fast.compression import Blocks, decompress, is_one_zlib_block, joined, zlib_before
from triggerstudy.files.fast.storage import Fetch, NotPlain, Places
from triggerstudy.files.ttree import TTree, fixed_array_dtype, plain_dtype

_KEY_START = struct.Struct(">i2xi4xh")  # bytes on disk, bytes unpacked, bytes in the key
_KEY_END = struct.Struct(">iix")  # entries, and where the values end
_MOST_KEY_BYTES = 2**15
_CHECKED_ENTRIES = 64
_MISMATCH = "a basket does not hold what the tree says it does"


@frozen
class Baskets:
    """The storage of a TTree's branch."""

    dtype: str  # as stored
    positions: Array
    sizes: Array
    edges: Array  # the first entry of each basket, and the end of the last
    length: int | None = None  # if each entry is an array of a fixed length
    divisible = True

    @classmethod
    def from_tables(
        cls, dtype: str, count: int, positions: Array, sizes: Array, edges: Array, entries: int
    ) -> "Baskets":
        """From a TBranch's tables, which have room for more than its `count` baskets."""
        if len(edges) <= count or edges[count] != entries or not positions[:count].all():
            raise NotPlain  # as in a tree that was saved midway, and keeps its last baskets within itself
        return cls(
            dtype,
            positions[:count].astype(np.int64),
            sizes[:count].astype(np.int64),
            edges[: count + 1].astype(np.int64),
        )

    def places(self, start: int, stop: int) -> Places:
        numbers = covering(self.edges, start, stop)
        return Places(self.positions[numbers.start : numbers.stop], self.sizes[numbers.start : numbers.stop])

    def read(self, fetch: Fetch, start: int, stop: int, offsets: Array | None) -> Column:
        dtype = np.dtype(self.dtype)
        item_size = dtype.itemsize * (self.length or 1)
        numbers = covering(self.edges, start, stop)
        edges = self.edges[numbers.start : numbers.stop + 1].tolist()
        positions, sizes = self.places(start, stop)
        contents = []
        for position, size, first, end in zip(positions.tolist(), sizes.tolist(), edges, edges[1:]):
            own_start = max(start, first)
            own_stop = min(stop, end)
            own_offsets = None if offsets is None else offsets[own_start - start : own_stop - start + 1]
            if own_stop - own_start == end - first:
                basket = _Basket(fetch(position, size), size, end - first, item_size)
                contents.append(basket.all_values(own_offsets))
            else:
                basket = _Basket(fetch(position, min(size, _MOST_KEY_BYTES)), size, end - first, item_size)
                blocks = basket.blocks(fetch, position)
                contents.append(basket.some_values(blocks, own_start - first, own_stop - first, own_offsets))
        # Any byte but 0 is true, whereas numpy expects exactly 1.
        stored = np.frombuffer(joined(contents), np.uint8 if dtype.kind == "b" else dtype)
        if self.length is not None:
            offsets = np.arange(stop - start + 1) * self.length
        return Column(stored.astype(dtype.name), offsets)


def baskets_of(tree: TTree, branch: Branch) -> Baskets:
    """Raises NotPlain unless the branch holds numbers, fixed arrays of them, or lists that another branch counts."""
    stored = tree.stored[branch.path]
    dtype = fixed_array_dtype(stored)
    if dtype is not None and dtype.base.name == branch.dtype:  # an array of characters may also be read as text
        (length,) = dtype.shape
        return replace(_baskets_holding(dtype.base, stored, tree), length=length)
    dtype = plain_dtype(stored)
    if dtype is None or branch.lists == branch.name or (branch.lists and stored.interpretation.header_bytes):
        raise NotPlain
    return _baskets_holding(dtype, stored, tree)


def _baskets_holding(dtype: np.dtype[Any], stored: Any, tree: TTree) -> Baskets:
    return Baskets.from_tables(
        dtype.str,
        count=stored.member("fWriteBasket"),
        positions=stored.member("fBasketSeek"),
        sizes=stored.member("fBasketBytes"),
        edges=stored.member("fBasketEntry"),
        entries=tree.entries,
    )


class _Basket:
    """One basket, whose key agrees with what the tree says of it."""

    def __init__(self, stored: memoryview, size: int, entries: int, item_size: int) -> None:
        """`stored` is all of it for `all_values`, and otherwise at least its key."""
        on_disk, self._unpacked, self._key_size = _KEY_START.unpack_from(stored)
        stored_entries, values_end = _KEY_END.unpack_from(stored, self._key_size - _KEY_END.size)
        self._value_bytes = values_end - self._key_size
        if on_disk != size or stored_entries != entries or self._value_bytes > self._unpacked:
            raise ValueError(_MISMATCH)
        self._content = stored[self._key_size :]
        self._compressed = size - self._key_size != self._unpacked
        self._entries = entries
        self._item_size = item_size

    def all_values(self, offsets: Array | None) -> Any:
        count = self._entries if offsets is None else int(offsets[-1] - offsets[0])
        if count * self._item_size != self._value_bytes:
            raise ValueError(_MISMATCH)
        if not self._compressed:
            return self._content[: self._value_bytes]
        if offsets is None or self._unpacked == self._value_bytes:
            return decompress(self._content, self._unpacked)[: self._value_bytes]
        has_whole_table = self._unpacked == self._table_position(self._entries + 1)
        if has_whole_table and is_one_zlib_block(self._content, self._unpacked):
            values = zlib_before(self._content, self._table_for(offsets))
            if values is not None:
                return values
        checked = min(self._entries, _CHECKED_ENTRIES)
        content = decompress(self._content, self._table_position(checked))
        if len(content) < self._unpacked:
            # Stopping early skips the checksum, but damage to the values would garble the table's start too.
            table = np.frombuffer(content, ">i4", checked, self._table_position(0))
            self._check_table(table - self._key_size, offsets[:checked])
        return memoryview(content)[: self._value_bytes]

    def blocks(self, fetch: Fetch, position: int) -> Blocks:
        return Blocks(fetch, position + self._key_size, self._compressed)

    def some_values(self, blocks: Blocks, start: int, stop: int, offsets: Array | None) -> Any:
        """Of the entries from `start` to `stop`, counted from the basket's first."""
        if offsets is None:
            if self._entries * self._item_size != self._value_bytes:
                raise ValueError(_MISMATCH)
            return blocks.part(start * self._item_size, stop * self._item_size)
        if self._unpacked < self._table_position(self._entries):
            raise NotPlain  # it has no table to say where these entries start
        table = blocks.part(self._table_position(start), self._table_position(min(stop + 1, self._entries)))
        starts = np.frombuffer(table, ">i4") - self._key_size
        if stop == self._entries:
            starts = np.append(starts, self._value_bytes)
        if starts[0] < 0 or starts[-1] > self._value_bytes:
            raise ValueError(_MISMATCH)
        self._check_table(starts - starts[0], offsets)
        return blocks.part(int(starts[0]), int(starts[-1]))

    def _table_position(self, entry: int) -> int:
        """The table's first item is its length."""
        return int(self._value_bytes + TABLE_ITEM_BYTES * (entry + 1))

    def _table_for(self, offsets: Array) -> Array:
        """As ROOT writes it: its length, where each entry starts counted from the key's start, and a zero."""
        table = np.zeros(self._entries + 2, np.int32)
        table[0] = self._entries + 1
        starts = table[1:-1]
        starts[:] = offsets[:-1]
        starts -= starts[0]
        starts *= self._item_size
        starts += self._key_size
        return table.astype(">i4")

    def _check_table(self, byte_offsets: Array, offsets: Array) -> None:
        if (byte_offsets != (offsets - offsets[0]) * self._item_size).any():
            raise ValueError("a basket's entries do not match their counter")
