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
from typing import Any, NamedTuple, Protocol

import numpy as np
import xxhash

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import StudyError

_FORMAT = "3"  # of the entries, and of how files are decoded; a change leaves the old entries to be evicted
_ENTRY_NAME = re.compile(r"[0-9a-f]{32}\.(arrays|partial)")
_ABANDONED_SECONDS = 3600  # after which nobody is still writing a partial entry
_MEASUREMENTS_PER_BUDGET = 20  # other runs write too, so the folder is measured again and again as it fills


class Cache(Protocol):
    """Keeps lists of arrays by key, for as long as it has room."""

    def get(self, key: str) -> list[Array] | None: ...

    def put(self, key: str, arrays: list[Array]) -> None: ...


def array_of_json(content: Any) -> Array:
    """Lets a cache hold plain data. `json.loads(array.tobytes())` gives it back."""
    return np.frombuffer(json.dumps(content).encode(), np.uint8)


class MemoryCache:
    """What a Study keeps between its runs."""

    def __init__(self, most_bytes: int) -> None:
        self.most_bytes = most_bytes
        self.bytes = 0
        self._used: dict[str, list[Array]] = {}  # what the current run has used
        self._earlier: dict[str, list[Array]] = {}  # the oldest comes first
        self._lock = threading.Lock()

    def start_run(self) -> None:
        with self._lock:
            self._earlier.update(self._used)
            self._used = {}

    def get(self, key: str) -> list[Array] | None:
        with self._lock:
            if key in self._earlier:
                self._used[key] = self._earlier.pop(key)
            return self._used.get(key)

    def put(self, key: str, arrays: list[Array]) -> None:
        size = _size_of(arrays)
        with self._lock:
            if key in self._used or key in self._earlier:
                return
            while self.bytes + size > self.most_bytes and self._earlier:
                oldest = next(iter(self._earlier))
                self.bytes -= _size_of(self._earlier.pop(oldest))
            if self.bytes + size <= self.most_bytes:
                self._used[key] = [_detached(array) for array in arrays]
                self.bytes += size


def _detached(array: Array) -> Array:
    """A slice is copied, since it would keep all of its base alive."""
    is_whole = array.base is None or getattr(array.base, "nbytes", 0) == array.nbytes
    return array if is_whole else array.copy()


class _Entry(NamedTuple):
    last_used: float
    size: int
    path: Path


@dataclass
class DiskCache:
    """A folder of entries. They appear by renaming and carry a checksum, so that runs can share it, and be killed.

    An entry is one line of JSON, with the checksum and each array's dtype and shape, and then the arrays' bytes.
    """

    folder: Path
    most_bytes: int
    started: float = field(default_factory=lambda: time.time() - 1)  # files' clocks can be coarse
    _room: int = 0  # what may be written before the folder is measured again
    _unwritten: int = 0  # what threads have reserved, and a measurement may not show yet
    _full: bool = False
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker keeps one for the whole run, and so does not measure the folder again for each task."""
        return _shared_disk_cache, (self.folder, self.most_bytes, self.started)

    def prepare(self) -> None:
        """Makes the folder, and brings it within the budget."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StudyError(f"cannot use {self.folder} as the cache: {error.strerror}.") from None
        self._make_room(0)

    def get(self, key: str) -> list[Array] | None:
        path = self._path(key)
        try:
            with path.open("rb") as file:
                checksum, shapes = json.loads(file.readline())
                arrays = [np.empty(shape, dtype) for dtype, shape in shapes if np.dtype(dtype).kind in "biuf"]
                for array in arrays:
                    file.readinto(_bytes_of(array))
        except Exception:  # absent or damaged: either way it is made again
            return None
        with contextlib.suppress(OSError):
            os.utime(path)  # marks it as used
        return arrays if _checksum(arrays) == checksum else None

    def put(self, key: str, arrays: list[Array]) -> None:
        shapes = [(array.dtype.str, array.shape) for array in arrays]
        first_line = json.dumps([_checksum(arrays), shapes]).encode() + b"\n"
        size = len(first_line) + _size_of(arrays)
        if not self._reserve(size):
            return
        partial = self.folder / f"{uuid.uuid4().hex}.partial"
        try:
            with partial.open("wb") as file:
                file.write(first_line)
                file.writelines(_bytes_of(array) for array in arrays)
            partial.replace(self._path(key))
        except OSError:  # a full disk costs speed, not the run
            _removed(partial)
        with self._lock:
            self._unwritten -= size

    def remove(self, key: str) -> None:
        _removed(self._path(key))

    def _path(self, key: str) -> Path:
        digest = hashlib.sha256((_FORMAT + key).encode()).hexdigest()
        return self.folder / f"{digest[:32]}.arrays"

    def _reserve(self, size: int) -> bool:
        """Whether there is room. It is taken at once, so that no other thread can count on it too."""
        with self._lock:
            if size > self._room and not self._full:
                self._make_room(size)
            if size > self._room:
                return False
            self._room -= size
            self._unwritten += size
            return True

    def _make_room(self, size: int) -> None:
        """Measures the folder, and drops what was used longest ago until `size` bytes fit, with some to spare."""
        entries = self._entries()
        free = self.most_bytes - self._unwritten - sum(entry.size for entry in entries)
        wanted = 0  # when the folder is only to be brought within its budget
        if size:
            wanted = max(size, self.most_bytes // _MEASUREMENTS_PER_BUDGET)
        for entry in sorted(entries):
            is_abandoned = entry.path.suffix == ".partial" and entry.last_used < time.time() - _ABANDONED_SECONDS
            is_in_the_way = free < wanted and entry.last_used < self.started
            if (is_abandoned or is_in_the_way or free < 0) and _removed(entry.path):
                free += entry.size
        self._room = min(free, wanted)
        self._full = free < size

    def _entries(self) -> list[_Entry]:
        entries = []
        # Another run may remove any of them meanwhile.
        with contextlib.suppress(OSError):
            for item in os.scandir(self.folder):
                if _ENTRY_NAME.fullmatch(item.name):
                    with contextlib.suppress(OSError):
                        entries.append(_Entry(item.stat().st_mtime, item.stat().st_size, Path(item.path)))
        return entries


@lru_cache(maxsize=4)
def _shared_disk_cache(folder: Path, most_bytes: int, started: float) -> DiskCache:
    return DiskCache(folder, most_bytes, started)


def _removed(path: Path) -> bool:
    try:
        path.unlink()
    except OSError:
        return False
    return True


def _size_of(arrays: list[Array]) -> int:
    return sum(array.nbytes for array in arrays)


def _bytes_of(array: Array) -> memoryview:
    return array.ravel().view(np.uint8).data


def _checksum(arrays: list[Array]) -> int:
    digest = xxhash.xxh3_64()
    for array in arrays:
        digest.update(f"{array.dtype.str}{array.shape}".encode())
        digest.update(_bytes_of(array))
    return digest.intdigest()
