"""Stores of decoded arrays, each within a budget.

A full store drops only what the current run has not used: a scan larger than the budget would otherwise evict each
entry just before its next use.
"""

import contextlib
import hashlib
import json
import os
import re
import threading
import time
import uuid
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import xxhash

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import StudyError

_LAYOUT = "1"  # of the entries; a change leaves the old ones to be evicted
_ENTRY = re.compile(r"[0-9a-f]{32}\.(arrays|partial)")


class Cache(Protocol):
    def get(self, key: str) -> list[Array] | None: ...

    def put(self, key: str, arrays: list[Array]) -> None: ...


class MemoryCache:
    def __init__(self, most_bytes: int) -> None:
        self.most_bytes, self.bytes = most_bytes, 0
        self._used: dict[str, list[Array]] = {}
        self._earlier: dict[str, list[Array]] = {}
        self._lock = threading.Lock()

    def start_run(self) -> None:
        with self._lock:
            self._earlier, self._used = self._earlier | self._used, {}

    def get(self, key: str) -> list[Array] | None:
        with self._lock:
            if key in self._earlier:
                self._used[key] = self._earlier.pop(key)
            return self._used.get(key)

    def put(self, key: str, arrays: list[Array]) -> None:
        size = sum(array.nbytes for array in arrays)
        with self._lock:
            while self.bytes + size > self.most_bytes and self._earlier:
                self.bytes -= sum(array.nbytes for array in self._earlier.pop(next(iter(self._earlier))))
            if self.bytes + size <= self.most_bytes and key not in self._used and key not in self._earlier:
                # A slice would keep all of its base alive.
                self._used[key] = [
                    array if array.base is None or _is_whole(array) else array.copy() for array in arrays
                ]
                self.bytes += size


def _is_whole(array: Array) -> bool:
    return getattr(array.base, "nbytes", 0) == array.nbytes


@dataclass
class DiskCache:
    """Entries appear by renaming and carry a checksum, so that runs can share a folder, and be killed."""

    folder: Path
    most_bytes: int
    started: float = field(default_factory=lambda: time.time() - 1)
    _room: int = 0  # what may be written before the folder is measured again
    _full: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker keeps one for the whole run, and so does not measure the folder again for each task."""
        return _shared, (self.folder, self.most_bytes, self.started)

    def prepare(self) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StudyError(f"cannot use {self.folder} as the cache: {error.strerror}.") from None
        self._make_room(0)

    def _path(self, key: str) -> Path:
        return self.folder / f"{hashlib.sha256((_LAYOUT + key).encode()).hexdigest()[:32]}.arrays"

    def get(self, key: str) -> list[Array] | None:
        try:
            with self._path(key).open("rb") as file:
                checksum, layouts = json.loads(file.readline())
                arrays = [np.empty(shape, dtype) for dtype, shape in layouts if np.dtype(dtype).kind in "biuf"]
                for array in arrays:
                    file.readinto(_bytes(array))
        except Exception:  # absent or damaged: either way it is made again
            return None
        with contextlib.suppress(OSError):
            os.utime(self._path(key))
        return arrays if _checksum(arrays) == checksum else None

    def put(self, key: str, arrays: list[Array]) -> None:
        head = json.dumps([_checksum(arrays), [(array.dtype.str, array.shape) for array in arrays]]).encode() + b"\n"
        size = len(head) + sum(array.nbytes for array in arrays)
        if size > self._room and (self._full or not self._make_room(size)):
            return
        self._room -= size
        partial = self.folder / f"{uuid.uuid4().hex}.partial"
        try:
            with partial.open("wb") as file:
                file.writelines([head, *map(_bytes, arrays)])
            partial.replace(self._path(key))
        except OSError:  # a full disk costs speed, not the run
            with contextlib.suppress(OSError):
                partial.unlink()

    def remove(self, key: str) -> None:
        with contextlib.suppress(OSError):
            self._path(key).unlink()

    def _make_room(self, size: int) -> bool:
        entries = []
        with contextlib.suppress(OSError):
            for entry in os.scandir(self.folder):
                with contextlib.suppress(OSError):
                    if _ENTRY.fullmatch(entry.name):
                        entries.append((entry.stat().st_mtime, entry.stat().st_size, Path(entry.path)))
        free = self.most_bytes - sum(entry_size for _, entry_size, _ in entries)
        # Other runs write too, so the folder is measured again after each twentieth of the budget.
        allowance = max(size, self.most_bytes // 20) if size else 0
        for used, entry_size, path in sorted(entries):
            abandoned = path.suffix == ".partial" and used < time.time() - 3600
            if abandoned or free < 0 or (free < allowance and used < self.started):
                with contextlib.suppress(OSError):
                    path.unlink()
                    free += entry_size
        self._room, self._full = min(free, allowance), free < size
        return not self._full


@lru_cache(maxsize=4)
def _shared(folder: Path, most_bytes: int, started: float) -> DiskCache:
    return DiskCache(folder, most_bytes, started)


def _bytes(array: Array) -> memoryview:
    return array.ravel().view(np.uint8).data


def _checksum(arrays: list[Array]) -> int:
    digest = xxhash.xxh3_64()
    for array in arrays:
        digest.update(f"{array.dtype.str}{array.shape}".encode())
        digest.update(_bytes(array))
    return digest.intdigest()
