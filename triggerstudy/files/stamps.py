"""Tells whether a local file is still the one whose header was read."""

import os
import socket
import uuid
from functools import partial
from pathlib import Path
from typing import NamedTuple

import xxhash

from triggerstudy.files.retries import attempted
from triggerstudy.files.sources import Source

CHANGED = "it changed while it was being read"

_SAMPLED_BLOCKS = 8
_BLOCK_BYTES = 4096


class Stamp(NamedTuple):
    """A local file as one machine sees it at one moment."""

    host: str
    inode: int
    times: str
    # Its size, and a hash of blocks from all over it. The first has its UUID and the date of its last writing.
    content: str
    others: tuple["Stamp", ...] = ()  # of the other files that hold its friends

    def shows_change_since(self, earlier: "Stamp") -> bool:
        """Times count only for one file on one machine: a cluster's workers may each have their own copy."""
        if (self.host, self.inode) == (earlier.host, earlier.inode):
            return (self.times, self.content) != (earlier.times, earlier.content)
        return self.content != earlier.content

    @property
    def each(self) -> tuple["Stamp", ...]:
        """One for each of its source's files."""
        return (self, *self.others)

    @property
    def cache_key(self) -> str:
        """Without the host, since machines that share a file system can share a cache."""
        return f"{self.inode} {self.times} {self.content}"


def stamp_of(path: str) -> Stamp:
    """The file's present stamp. Raises ValueError unless it is a ROOT file."""
    with Path(path).open("rb", buffering=0) as file:
        status = os.fstat(file.fileno())
        blocks = []
        for position in spread_blocks(status.st_size, _SAMPLED_BLOCKS, _BLOCK_BYTES):
            file.seek(position)
            blocks.append(file.read(_BLOCK_BYTES))
    if not blocks:
        raise ValueError("it is empty")
    if not blocks[0].startswith(b"root"):
        raise ValueError("it is not a ROOT file")
    return Stamp(
        host=socket.gethostname(),
        inode=status.st_ino,
        times=f"{status.st_mtime_ns} {status.st_ctime_ns}",
        content=f"{status.st_size} {xxhash.xxh3_64_hexdigest(b''.join(blocks))}",
    )


def unique_stamp() -> Stamp:
    """For what is never taken to be the same as before."""
    return Stamp(host="", inode=0, times="", content=uuid.uuid4().hex)


def first_stamp(source: Source) -> Stamp:
    """Of a source and its friends. Only its header tells whether a remote file has changed, so it is opened afresh."""
    stamps = []
    for file in source.files:
        stamps.append(unique_stamp() if file.remote else attempted(file, partial(stamp_of, file.location)))
    return _together(stamps)


def stamp_here(source: Source, earlier: Stamp) -> Stamp:
    """The source's present stamp on this machine. Raises FileError if a file has changed since the earlier one."""
    stamps = []
    for file, own_earlier in zip(source.files, earlier.each):
        stamps.append(attempted(file, partial(_unchanged_stamp, file, own_earlier)))
    return _together(stamps)


def _unchanged_stamp(file: Source, earlier: Stamp) -> Stamp:
    if file.remote:
        return earlier  # its fingerprint is compared when it is opened
    stamp = stamp_of(file.location)
    if stamp.shows_change_since(earlier):
        raise ValueError(CHANGED)
    return stamp


def _together(stamps: list[Stamp]) -> Stamp:
    own, *others = stamps
    return own._replace(others=tuple(others))


def spread_blocks(file_size: int, count: int, block_size: int) -> list[int]:
    """The positions of `count` blocks from a file's start to its end, or of fewer that cover all of it."""
    if file_size <= count * block_size:
        return list(range(0, file_size, block_size))
    last = file_size - block_size
    return [last * number // (count - 1) for number in range(count)]
