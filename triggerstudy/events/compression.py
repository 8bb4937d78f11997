"""ROOT's compressed blocks, each through the fastest library for it, and no further than is wanted."""

import lzma
import threading
from typing import Any

import cramjam
import deflate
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
