"""ROOT's compressed blocks, each through the fastest library for it, and no further than is wanted.

A basket or a page is a series of blocks, each of which unpacks to at most 16 MB.
imagecodecs brings libdeflate, and a liblzma that is 30 % faster than the one that most Pythons link.
"""

import contextlib
import threading
from typing import Any, NamedTuple

import numpy as np
import xxhash

from triggerstudy.base.columns import Array
from triggerstudy.files.fast.storage import Fetch, NotPlain

_HEADER_BYTES = 9
_LZ4_CHECKSUM_BYTES = 8
_ZLIB = b"ZL"
_ZLIB_CHECKSUM_BYTES = 4
_LONGEST_ZLIB_MATCH = 258

_per_thread = threading.local()


class _BlockHeader(NamedTuple):
    codec: bytes
    stored: int  # bytes, after the header
    unpacked: int


def decompress(blocks: memoryview, wanted: int) -> Any:
    """At least the first `wanted` bytes. A checksum may go unchecked if they end inside a block."""
    parts = []
    while wanted > 0:
        header = _header(blocks)
        end = _HEADER_BYTES + header.stored
        parts.append(_unpacked(header, blocks[_HEADER_BYTES:end], min(wanted, header.unpacked)))
        blocks = blocks[end:]
        wanted -= header.unpacked
    return joined(parts)


def is_one_zlib_block(blocks: memoryview, unpacked: int) -> bool:
    return blocks[:2] == _ZLIB and _header(blocks).unpacked == unpacked


def zlib_before(block: memoryview, ending: Array) -> Array | None:
    """What a zlib block holds before an ending that is known, and so need not be unpacked. None if it ends otherwise.

    libdeflate stops when its room is full, and does not promise what it has written by then. The block's checksum,
    which covers the ending too, tells whether all is right.
    """
    import imagecodecs

    header = _header(block)
    stream: Any = block[_HEADER_BYTES : _HEADER_BYTES + header.stored]
    wanted = header.unpacked - ending.nbytes
    room: Any = np.empty(wanted + _LONGEST_ZLIB_MATCH, np.uint8)
    with contextlib.suppress(imagecodecs.DeflateError):
        imagecodecs.deflate_decode(stream, out=room)
    ending_bytes: Any = ending.view(np.uint8)
    checksum = imagecodecs.deflate_adler32(ending_bytes, imagecodecs.deflate_adler32(room[:wanted]))
    return room[:wanted] if checksum == int.from_bytes(stream[-_ZLIB_CHECKSUM_BYTES:]) else None


def joined(parts: list[Any]) -> Any:
    return parts[0] if len(parts) == 1 else b"".join(parts)


class Blocks:
    """Gives any part of a basket's content, fetching and unpacking only the blocks that hold it."""

    def __init__(self, fetch: Fetch, position: int, compressed: bool) -> None:
        self._fetch = fetch
        self._position = position
        self._compressed = compressed
        self._last_position = -1
        self._last_block = memoryview(b"")

    def part(self, start: int, stop: int) -> Any:
        if not self._compressed:
            return self._fetch(self._position + start, stop - start)
        parts = []
        position = self._position
        block_start = 0
        while block_start < stop:
            header = _header(self._fetch(position, _HEADER_BYTES))
            if start < block_start + header.unpacked:
                block = self._block(header, position + _HEADER_BYTES)
                parts.append(block[max(start - block_start, 0) : stop - block_start])
            position += _HEADER_BYTES + header.stored
            block_start += header.unpacked
        return joined(parts)

    def _block(self, header: _BlockHeader, position: int) -> memoryview:
        if position != self._last_position:
            self._last_block = memoryview(_unpacked(header, self._fetch(position, header.stored), header.unpacked))
            self._last_position = position
        return self._last_block


def _header(block: memoryview) -> _BlockHeader:
    """Two letters for the codec, a byte for its version, and three bytes for each size."""
    stored = bytes(block[:_HEADER_BYTES])  # which is cut faster than a view
    header = _BlockHeader(stored[:2], int.from_bytes(stored[3:6], "little"), int.from_bytes(stored[6:], "little"))
    if not header.unpacked:
        raise ValueError("a compressed block is empty")
    return header


def _unpacked(header: _BlockHeader, block: memoryview, wanted: int) -> Any:
    if header.codec not in _CODECS:
        raise NotPlain
    content = _CODECS[header.codec](block, header.unpacked, wanted)
    if not wanted <= len(content) <= header.unpacked:
        raise ValueError("a compressed block has the wrong size")
    return content


def _zstd(block: Any, size: int, wanted: int) -> Any:
    import zstandard

    if not hasattr(_per_thread, "zstd"):
        _per_thread.zstd = zstandard.ZstdDecompressor()
    if size - wanted < zstandard.BLOCKSIZE_MAX // 2:  # too little would be saved by stopping early
        return _per_thread.zstd.decompress(block, size)
    return _per_thread.zstd.stream_reader(block, read_size=len(block)).read(wanted)


def _zlib(block: Any, size: int, wanted: int) -> Any:
    import imagecodecs

    # Always whole: deflate recovers its footing after damage, so only the checksum would tell.
    return imagecodecs.deflate_decode(block, out=size)


def _lzma(block: Any, size: int, wanted: int) -> Any:
    import imagecodecs

    # Only with room to spare is a whole block decoded through to its checksum.
    room = size + 1 if wanted == size else wanted
    return imagecodecs.lzma_decode(block, out=room)


def _lz4(block: Any, size: int, wanted: int) -> Any:
    import imagecodecs

    content = block[_LZ4_CHECKSUM_BYTES:]
    if xxhash.xxh64_digest(content) != block[:_LZ4_CHECKSUM_BYTES]:
        raise ValueError("an LZ4 checksum does not match")
    return imagecodecs.lz4_decode(content, out=size)


_CODECS = {b"ZS": _zstd, _ZLIB: _zlib, b"XZ": _lzma, b"L4": _lz4}
