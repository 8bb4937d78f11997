"""ROOT's compressed blocks, each through the fastest library for it, and no further than is wanted.

imagecodecs brings libdeflate, and a liblzma that is 30 % faster than the one that most Pythons link.
"""

import threading
from typing import Any

import imagecodecs
import xxhash
import zstandard

_per_thread = threading.local()


def decompress(blocks: memoryview, wanted: int) -> Any:
    """At least the first `wanted` bytes of a series of ROOT's compressed blocks."""
    parts = []
    while wanted > 0:
        codec, packed, unpacked = bytes(blocks[:2]), *(int.from_bytes(blocks[i : i + 3], "little") for i in (3, 6))
        parts.append(_block(codec, blocks[9 : 9 + packed], unpacked, min(wanted, unpacked)))
        if not min(wanted, unpacked) <= len(parts[-1]) <= unpacked or not unpacked:
            raise ValueError("a compressed block has the wrong size")
        blocks, wanted = blocks[9 + packed :], wanted - unpacked
    return parts[0] if len(parts) == 1 else b"".join(parts)


def _block(codec: bytes, block: Any, size: int, wanted: int) -> Any:
    if codec == b"ZS":
        if not hasattr(_per_thread, "zstd"):
            _per_thread.zstd = zstandard.ZstdDecompressor()
        if size - wanted < zstandard.BLOCKSIZE_MAX // 2:
            return _per_thread.zstd.decompress(block, size)
        return _per_thread.zstd.stream_reader(block, read_size=len(block)).read(wanted)
    if codec == b"ZL":
        # Always whole: deflate recovers its footing after damage, so only the checksum would tell.
        return imagecodecs.deflate_decode(block, out=size)
    if codec == b"XZ":
        # With room to spare, a whole block is decoded through to its checksum.
        return imagecodecs.lzma_decode(block, out=wanted + (wanted == size))
    if codec == b"L4":
        if xxhash.xxh64_digest(block[8:]) != block[:8]:
            raise ValueError("an LZ4 checksum does not match")
        return imagecodecs.lz4_decode(block[8:], out=size)
    raise ValueError(f"unknown compression {codec!r}")
