"""Skims the record of a TTree whose branches are all numbers or counted lists of numbers, as NanoAOD's are.

uproot builds a dozen objects for each branch, which for NanoAOD takes 0.4 s a file. Anything unexpected here leaves
the tree to uproot. The layouts are those of ROOT's TTree (versions 19 and 20), TBranch (12, 13) and TLeaf (2).
"""

import struct
import threading
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base.columns import Array, Column
from triggerstudy.base.schema import Branch
from triggerstudy.files.fast.baskets import Baskets
from triggerstudy.files.ttree import TTree, branch_name, plain_branch

_HAS_SIZE, _IS_CLASS, _NEW_CLASS, _IS_REFERENCED = 0x40000000, 0x80000000, 0xFFFFFFFF, 0x10
_LEAF_TYPES = {
    "TLeafO": "b1",
    "TLeafB": "i1",
    "TLeafS": "i2",
    "TLeafI": "i4",
    "TLeafL": "i8",
    "TLeafF": "f4",
    "TLeafD": "f8",
}
_NAMES = {code: np.dtype(code).name for signed in _LEAF_TYPES.values() for code in (signed, signed.replace("i", "u"))}

_WORD, _START, _OBJECT = struct.Struct(">I"), struct.Struct(">IH"), struct.Struct(">6xI")
_TREE = struct.Struct(">q56xI48x")  # entries, cluster ranges
_BRANCH_HEAD, _BRANCH_TAIL = struct.Struct(">12xi8x"), struct.Struct(">4xI36x")  # baskets written; room for baskets
_LEAF, _ARRAY = struct.Struct(">i9x?I"), struct.Struct(">i4x")  # length, unsigned, counter; size


class _NotPlain(Exception):
    pass


class _Entry(NamedTuple):
    path: str
    code: str
    counter: str | None
    baskets: int
    room: int
    tables: int  # the position of its baskets' sizes, first entries and seeks


class _Skimmer:
    def __init__(self, record: bytes, origin: int) -> None:
        self._record, self._at = record, 0
        self._reference_offset = 2 - origin  # from a position to the tag by which it is referred to
        self._classes: dict[int, str] = {}
        self._counters: dict[int, str] = {}

    def _take(self, layout: struct.Struct) -> tuple[Any, ...]:
        self._at += layout.size
        return layout.unpack_from(self._record, self._at - layout.size)

    def _open(self, *versions: int) -> tuple[int, int]:
        """Enters an object, and gives its end and version."""
        size, version = self._take(_START)
        if not size & _HAS_SIZE or (versions and version not in versions):
            raise _NotPlain
        return self._at - 2 + (size ^ _HAS_SIZE), version

    def _skip(self) -> None:
        self._at = self._open()[0]

    def _name(self) -> str:
        """Of the TObject that starts here."""
        is_referenced = self._take(_OBJECT)[0] & _IS_REFERENCED
        start = self._at + 2 * bool(is_referenced) + 1
        if (size := self._record[start - 1]) == 255:
            raise _NotPlain
        self._at = start + size
        return self._record[start : self._at].decode()

    def _named(self) -> str:
        end, _ = self._open()
        name, self._at = self._name(), end
        return name

    def _array_size(self) -> int:
        self._open()
        self._name()
        return self._take(_ARRAY)[0]

    def _class(self) -> str:
        """Of the object that a pointer here introduces."""
        (size,), start, (tag,) = self._take(_WORD), self._at, self._take(_WORD)
        if not size & _HAS_SIZE or not tag & _IS_CLASS:
            raise _NotPlain
        if tag != _NEW_CLASS:
            return self._classes[tag ^ _IS_CLASS]
        end = self._record.index(0, self._at)
        name = self._classes[start + self._reference_offset] = self._record[self._at : end].decode()
        self._at = end + 1
        return name

    def tree(self) -> tuple[int, list[_Entry]]:
        _, version = self._open(19, 20)
        for _ in range(4):  # its name and drawing attributes
            self._skip()
        entries, ranges = self._take(_TREE)
        self._at += 2 * (1 + 8 * ranges)
        if version == 20:
            self._skip()
        branches = [self._branch() for _ in range(self._array_size())]
        self._skip()  # the leaves again
        if self._take(_WORD)[0]:  # aliases
            raise _NotPlain
        return entries, branches

    def _branch(self) -> _Entry:
        if self._class() != "TBranch":
            raise _NotPlain
        (end, version), path = self._open(12, 13), self._named()
        self._skip()
        (baskets,) = self._take(_BRANCH_HEAD)
        if version == 13:
            self._skip()
        (room,) = self._take(_BRANCH_TAIL)
        if self._array_size() != 0 or self._array_size() != 1:  # its branches, then its leaves
            raise _NotPlain
        code, counter = self._leaf(path)
        self._skip()  # baskets that are kept in the tree
        entry, self._at = _Entry(path, code, counter, baskets, room, self._at), end
        return entry

    def _leaf(self, path: str) -> tuple[str, str | None]:
        reference, code = self._at + self._reference_offset, _LEAF_TYPES[self._class()]
        end, _ = self._open()
        self._open(2)
        title_end, _ = self._open()
        self._name()
        # A title such as x[n][1] has dimensions that its length does not show.
        dimensions, self._at = self._record.count(b"[", self._at + 1, title_end), title_end
        length, unsigned, counter = self._take(_LEAF)
        if length != 1 or dimensions != bool(counter):
            raise _NotPlain
        if code[0] == "i" and not counter:
            self._counters[reference] = branch_name(path)
        self._at = end
        return code.replace("i", "u") if unsigned else code, self._counters[counter] if counter else None


class PlainTree:
    aliases: tuple[tuple[str, str], ...] = ()

    def __init__(self, key: Any) -> None:
        chunk, cursor = key.get_uncompressed_chunk_cursor()
        self._key, self._record = key, chunk.raw_data[cursor.index - chunk.start :].tobytes()
        self.entries, found = _Skimmer(self._record, -key.fKeylen).tree()
        self._found = {entry.path: entry for entry in found}
        self._whole: TTree | None = None
        self._lock = threading.Lock()

    def branches(self) -> list[Branch]:
        return [plain_branch(path, _NAMES[entry.code], entry.counter) for path, entry in self._found.items()]

    def _edges(self, entry: _Entry) -> Array:
        return np.frombuffer(self._record, ">i8", entry.room, entry.tables + 2 + 4 * entry.room)

    def starts(self) -> list[Array]:
        return [self._edges(entry)[: entry.baskets + 1] for entry in self._found.values()]

    def storage(self, branch: Branch) -> Baskets | None:
        entry = self._found[branch.path]
        sizes, at = np.frombuffer(self._record, ">i4", entry.room, entry.tables + 1), entry.tables + 3 + 12 * entry.room
        seeks = np.frombuffer(self._record, ">i8", entry.room, at)
        return Baskets.of(np.dtype(f">{entry.code}").str, entry.baskets, seeks, sizes, self._edges(entry), self.entries)

    def read(self, branch: Branch, start: int, stop: int) -> Column:
        with self._lock:
            self._whole = self._whole or TTree(self._key.get())
        return self._whole.read(branch, start, stop)


def plain_tree(key: Any) -> PlainTree | None:
    try:
        return PlainTree(key) if key.fClassName == "TTree" else None
    except (_NotPlain, LookupError, ValueError, struct.error):
        return None
