"""Skims the top directory of a whole local file that has no others. Importing uproot takes longer than many a run.

The layouts are ROOT's for TFile, TDirectory and TKey. Positions take four bytes, or eight in a record
whose version says so.
"""

import re
import struct
from functools import cached_property
from typing import Any
from uuid import UUID

from triggerstudy.files.access import open_file
from triggerstudy.files.byte_ranges import ByteRange, LocalFile
from triggerstudy.files.directory import TREE_CLASSES, Directory, Key
from triggerstudy.files.fast.storage import NotPlain

_LARGE_FILE_VERSION = 1_000_000
_LARGE_RECORD_VERSION = 1000
_LONG_TEXT = 255  # in place of a text's length
_MOST_HEADER_BYTES = 100
_MOST_KEYS = 1000
_PLAIN_NAME = re.compile(r"[^/:;]+")  # uproot gives those three signs a meaning

_FILE_VERSION = struct.Struct(">4xi")
_FILE = struct.Struct(">8xii12xi15x16s")  # start and end of the data, bytes before the top directory, UUID
_LARGE_FILE = struct.Struct(">8xiq16xi19x16s")
_DIRECTORY_VERSION = struct.Struct(">h")
_DIRECTORY = struct.Struct(">10xi12xi")  # the size and the position of its list of keys
_LARGE_DIRECTORY = struct.Struct(">10xi20xq")
_KEY = struct.Struct(">ihi4xhh")  # bytes stored, version, bytes unpacked, bytes in the key, cycle
_KEY_POSITION = struct.Struct(">i4x")
_LARGE_KEY_POSITION = struct.Struct(">q8x")
_COUNT = struct.Struct(">i")


class SkimmedDirectory(Directory):
    """Has uproot open the file only for what it cannot answer itself."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._file = LocalFile(path)
        header = self._read(0, _MOST_HEADER_BYTES)
        (version,) = _FILE_VERSION.unpack_from(header)
        layout = _LARGE_FILE if version >= _LARGE_FILE_VERSION else _FILE
        start, self._size, name_bytes, self._uuid = layout.unpack_from(header)
        if not header.startswith(b"root") or self._size > self._file.size:
            raise NotPlain
        directory = self._read(start + name_bytes, _MOST_HEADER_BYTES)
        (version,) = _DIRECTORY_VERSION.unpack_from(directory)
        layout = _LARGE_DIRECTORY if version > _LARGE_RECORD_VERSION else _DIRECTORY
        list_bytes, list_position = layout.unpack_from(directory)
        if not list_position:
            raise NotPlain  # it was never closed
        self._keys = _newest_keys(self._read(list_position, list_bytes))

    @cached_property
    def in_uproot(self) -> Any:
        return open_file(self._path)

    @property
    def uuid(self) -> str:
        return str(UUID(bytes=self._uuid))

    @property
    def size(self) -> int:
        return int(self._size)

    def tree_names(self) -> list[str]:
        return [name for name, key in self._keys.items() if key.class_name in TREE_CLASSES]

    def has_tree(self, name: str) -> bool:
        if _PLAIN_NAME.fullmatch(name):
            return name in self.tree_names()
        return super().has_tree(name)

    def key(self, name: str) -> Key:
        return self._keys.get(name) or super().key(name)

    def stored(self, key: Key) -> memoryview:
        return memoryview(self._read(key.position, key.stored_bytes))

    def _read(self, position: int, size: int) -> bytes:
        if not 0 <= position < self._file.size or size <= 0:
            raise ValueError("it points outside itself")
        return self._file.read([ByteRange(position, min(position + size, self._file.size))])[0]


def _newest_keys(listed: bytes) -> dict[str, Key]:
    """Each name's key of the highest cycle, from a directory's list."""
    _, _, _, position, _ = _KEY.unpack_from(listed)  # the list starts with a key of its own, of this many bytes
    (count,) = _COUNT.unpack_from(listed, position)
    if not 0 < count <= _MOST_KEYS:
        raise NotPlain
    position += _COUNT.size
    keys: dict[str, Key] = {}
    cycles: dict[str, int] = {}
    for _ in range(count):
        stored_bytes, version, unpacked_bytes, key_bytes, cycle = _KEY.unpack_from(listed, position)
        position += _KEY.size
        layout = _LARGE_KEY_POSITION if version > _LARGE_RECORD_VERSION else _KEY_POSITION
        (place,) = layout.unpack_from(listed, position)
        class_name, position = _text_at(listed, position + layout.size)
        name, position = _text_at(listed, position)
        _, position = _text_at(listed, position)  # its title
        changes_class = name in keys and keys[name].class_name != class_name
        if class_name.startswith("TDirectory") or changes_class or cycle < 1 or not _PLAIN_NAME.fullmatch(name):
            raise NotPlain
        if cycle > cycles.get(name, 0):
            cycles[name] = cycle
            keys[name] = Key(class_name, place, stored_bytes, key_bytes, unpacked_bytes)
    return keys


def _text_at(content: bytes, position: int) -> tuple[str, int]:
    """A text, and the position after it."""
    length = content[position]
    end = position + 1 + length
    if length == _LONG_TEXT or end > len(content):
        raise NotPlain
    return content[position + 1 : end].decode(), end
