"""Reads the baskets of plain numeric branches straight from a local file.

uproot finds them, and reads every other kind of branch. What is saved here is work per basket: copies, and the
decompression of each basket's table of entry offsets, which only repeats the branch's counter.
"""

import lzma
import struct
import threading
from collections.abc import Callable
from typing import Any, BinaryIO, NamedTuple

import cramjam
import deflate
import numpy as np
import xxhash
import zstandard

from triggerstudy.arrays import Array

_KEY = struct.Struct(">ihiIh")  # bytes on disk, version, bytes unpacked, date, bytes in the key
_ENTRIES_AND_END = struct.Struct(">iix")  # ends the key
_CHECKED_OFFSETS = 64
_per_thread = threading.local()


class Baskets(NamedTuple):
    dtype: str  # as stored
    seeks: Array
    sizes: Array
    edges: Array  # the first entry of each, and the end of the last

    def covering(self, start: int, stop: int) -> range:
        return range(np.searchsorted(self.edges, start, "right") - 1, np.searchsorted(self.edges, stop))


def read(
    file: BinaryIO, baskets: Baskets, start: int, stop: int, offsets_of: Callable[[int, int], Array] | None
) -> Array:
    """The values of a range of entries. For a branch of lists, `offsets_of` gives the offsets of any such range."""
    numbers, dtype = baskets.covering(start, stop), np.dtype(baskets.dtype)
    first, last = int(baskets.edges[numbers.start]), int(baskets.edges[numbers.stop])
    offsets = offsets_of(first, last) if offsets_of else None
    entries = np.concatenate([baskets.edges[numbers.start : numbers.stop + 1], [start, stop]]) - first
    *bounds, begin, end = (entries if offsets is None else offsets[entries]).tolist()
    values = np.empty(bounds[-1], dtype.newbyteorder("="))
    for position, number in enumerate(numbers):
        file.seek(baskets.seeks[number])
        stored = memoryview(file.read(baskets.sizes[number]))
        count = bounds[position + 1] - bounds[position]
        own = None if offsets is None else offsets[entries[position] : entries[position + 1]]
        content = _content(stored, int(entries[position + 1] - entries[position]), count * dtype.itemsize, own, dtype)
        values[bounds[position] : bounds[position + 1]] = np.frombuffer(
            content, np.uint8 if dtype.kind == "b" else dtype, count
        )
    return values[begin:end]


def _content(stored: memoryview, entries: int, size: int, offsets: Array | None, dtype: np.dtype[Any]) -> Any:
    on_disk, _, unpacked, _, key_size = _KEY.unpack_from(stored)
    found_entries, end = _ENTRIES_AND_END.unpack_from(stored, key_size - _ENTRIES_AND_END.size)
    if (on_disk, found_entries, end - key_size) != (len(stored), entries, size):
        raise ValueError("a basket does not hold what the tree says it does")
    checked = 0 if offsets is None or unpacked == size else min(entries, _CHECKED_OFFSETS)
    wanted = size + 4 * (checked + 1) if checked else size
    content = stored[key_size:] if on_disk - key_size == unpacked else _decompress(stored[key_size:], wanted)
    if offsets is not None and checked:
        # Stopping early skips the stream's checksum, but damage before this point would garble these too.
        table = np.frombuffer(content, ">i4", checked, size + 4)
        if ((table - key_size) != (offsets[:checked] - offsets[0]) * dtype.itemsize).any():
            raise ValueError("a basket's entries do not match their counter")
    return content


def _decompress(blocks: memoryview, wanted: int) -> Any:
    """At least the first `wanted` bytes of a series of ROOT's compressed blocks."""
    parts = []
    while wanted > 0:
        codec, packed, unpacked = bytes(blocks[:2]), *(int.from_bytes(blocks[i : i + 3], "little") for i in (3, 6))
        parts.append(_block(codec, blocks[9 : 9 + packed], unpacked, min(wanted, unpacked)))
        if not min(wanted, unpacked) <= len(parts[-1]) <= unpacked or not unpacked:
            raise ValueError("a compressed block has the wrong size")
        blocks, wanted = blocks[9 + packed :], wanted - unpacked
    return parts[0] if len(parts) == 1 else b"".join(parts)


def _block(codec: bytes, block: memoryview, size: int, wanted: int) -> Any:
    if codec == b"ZS":
        if not hasattr(_per_thread, "zstd"):
            _per_thread.zstd = zstandard.ZstdDecompressor()
        if size - wanted < zstandard.BLOCKSIZE_MAX // 2:
            return _per_thread.zstd.decompress(block, size)
        return _per_thread.zstd.stream_reader(block, read_size=len(block)).read(wanted)
    if codec == b"ZL":
        # Always whole: deflate recovers its footing after damage, so only the checksum would tell.
        return deflate.zlib_decompress(block, size)
    if codec == b"XZ":
        return lzma.decompress(block) if wanted == size else lzma.LZMADecompressor().decompress(block, wanted)
    if codec == b"L4":
        if xxhash.xxh64_digest(block[8:]) != block[:8]:
            raise ValueError("an LZ4 checksum does not match")
        return memoryview(cramjam.lz4.decompress_block(block[8:], output_len=size))
    raise ValueError(f"unknown compression {codec!r}")
