"""Skims the record of a TTree whose branches are all numbers or counted lists of numbers, as NanoAOD's are.

uproot builds a dozen objects for each branch, which for NanoAOD takes 0.4 s a file. Anything unexpected here leaves
the tree to uproot. The layouts are those of ROOT's TTree (versions 19 and 20), TBranch (12, 13) and TLeaf (2).
"""

import struct
import threading
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.schema import Branch
from triggerstudy.files.decoded import Decoded
from triggerstudy.files.directory import Directory
from triggerstudy.files.extents import Extent
from triggerstudy.files.fast.baskets import Baskets
from triggerstudy.files.fast.compression import decompress
from triggerstudy.files.fast.storage import NotPlain
from triggerstudy.files.ttree import TTree, branch_name, plain_branch

_HAS_SIZE = 0x40000000  # marks the size in bytes with which an object starts
_IS_CLASS = 0x80000000  # marks a reference to a class that was named before
_NEW_CLASS = 0xFFFFFFFF  # comes before a class's name
_IS_REFERENCED = 0x10  # marks a TObject that has two more bytes
_LONG_NAME = 255  # in place of a name's length
_REFERENCE_SHIFT = 2  # a reference is a position, counted from the key's start, plus this

_LEAF_DTYPES = {
    "TLeafO": "bool",
    "TLeafB": "int8",
    "TLeafS": "int16",
    "TLeafI": "int32",
    "TLeafL": "int64",
    "TLeafF": "float32",
    "TLeafD": "float64",
}

_WORD = struct.Struct(">I")
_SIZE_AND_VERSION = struct.Struct(">IH")
_OBJECT = struct.Struct(">6xI")  # flags
_ARRAY = struct.Struct(">i4x")  # length
_TREE = struct.Struct(">q56xI48x")  # entries, cluster ranges
_BRANCH_HEAD = struct.Struct(">12xi8x")  # baskets written
_BRANCH_TAIL = struct.Struct(">4xI4xq8xq8x")  # room for baskets, entries, bytes unpacked
_LEAF = struct.Struct(">i9x?I")  # length, whether unsigned, reference to its counter


class _SkimmedBranch(NamedTuple):
    path: str
    dtype: str
    counter: str | None
    baskets: int
    unpacked_bytes: int
    room: int  # the length of its three tables: of its baskets' sizes, first entries and positions
    tables_position: int


class SkimmedTree:
    """Offers what a TTree does, and has uproot open the tree only for what it cannot do itself."""

    aliases: tuple[tuple[str, str], ...] = ()

    def __init__(self, directory: Directory, name: str) -> None:
        key = directory.key(name)
        if key.class_name != "TTree":
            raise NotPlain
        record = directory.stored(key)[key.key_bytes :]
        is_compressed = len(record) != key.unpacked_bytes
        self._record = bytes(decompress(record, key.unpacked_bytes) if is_compressed else record)
        self.entries, branches = _Skimmer(self._record, key.key_bytes).tree()
        self._by_path = {branch.path: branch for branch in branches}
        if len({branch_name(branch.path) for branch in branches}) < len(branches):
            raise NotPlain  # two share a name
        self._directory = directory
        self._name = name
        self._whole: TTree | None = None
        self._lock = threading.Lock()

    def branches(self) -> list[Branch]:
        return [plain_branch(branch.path, branch.dtype, branch.counter) for branch in self._by_path.values()]

    def basket_starts(self) -> list[Array]:
        return [self._first_entries(branch)[: branch.baskets + 1] for branch in self._by_path.values()]

    def baskets(self, branch: Branch) -> Baskets:
        skimmed = self._by_path[branch.path]
        dtype = np.dtype(skimmed.dtype).newbyteorder(">").str
        return Baskets.from_tables(
            dtype,
            count=skimmed.baskets,
            positions=self._positions(skimmed),
            sizes=self._sizes(skimmed),
            edges=self._first_entries(skimmed),
            entries=self.entries,
        )

    def extent(self, branch: Branch) -> Extent:
        try:
            baskets = self.baskets(branch)
        except NotPlain:
            return self._whole_tree().extent(branch)
        return Extent.of_baskets(branch, baskets.edges, baskets.sizes, self._by_path[branch.path].unpacked_bytes)

    def read(self, branch: Branch, start: int, stop: int, objects: dict[str, Any]) -> Decoded:
        return self._whole_tree().read(branch, start, stop, objects)

    def _whole_tree(self) -> TTree:
        with self._lock:
            if self._whole is None:
                self._whole = TTree(self._directory.in_uproot[self._name])
            return self._whole

    # The three tables follow one another, each after one byte that says that it is present. A basket takes four bytes
    # in the first, and eight in each of the others.

    def _sizes(self, branch: _SkimmedBranch) -> Array:
        return np.frombuffer(self._record, ">i4", branch.room, branch.tables_position + 1)

    def _first_entries(self, branch: _SkimmedBranch) -> Array:
        return np.frombuffer(self._record, ">i8", branch.room, branch.tables_position + 2 + 4 * branch.room)

    def _positions(self, branch: _SkimmedBranch) -> Array:
        return np.frombuffer(self._record, ">i8", branch.room, branch.tables_position + 3 + 12 * branch.room)


class _Skimmer:
    """Walks through a tree's record once. Each method moves past what it reads."""

    def __init__(self, record: bytes, key_size: int) -> None:
        self._record = record
        self._position = 0
        self._reference_shift = key_size + _REFERENCE_SHIFT
        self._classes: dict[int, str] = {}  # by reference
        self._counters: dict[int, str] = {}  # by reference to their leaves

    def tree(self) -> tuple[int, list[_SkimmedBranch]]:
        """The number of entries, and the branches."""
        _, version = self._enter(19, 20)
        for _ in range(4):  # its name, and its line, fill and marker styles
            self._skip_object()
        entries, cluster_ranges = self._take(_TREE)
        self._position += 2 * (1 + 8 * cluster_ranges)  # two tables of int64, each after a byte that marks it
        if version == 20:
            self._skip_object()  # features of the format
        branches = [self._branch(entries) for _ in range(self._array_length())]
        self._skip_object()  # the leaves again
        has_aliases = self._word() != 0
        if has_aliases:
            raise NotPlain
        return entries, branches

    def _branch(self, tree_entries: int) -> _SkimmedBranch:
        if self._class_name() != "TBranch":
            raise NotPlain
        end, version = self._enter(12, 13)
        path, _ = self._name_and_title()
        self._skip_object()  # its fill style
        baskets = self._take(_BRANCH_HEAD)[0]
        if version == 13:
            self._skip_object()  # features of the format
        room, entries, unpacked_bytes = self._take(_BRANCH_TAIL)
        if entries != tree_entries:
            raise NotPlain
        if self._array_length() != 0:  # of its own branches
            raise NotPlain
        if self._array_length() != 1:  # of its leaves
            raise NotPlain
        dtype, counter = self._leaf(path)
        self._skip_object()  # baskets that are kept in the tree
        branch = _SkimmedBranch(path, dtype, counter, baskets, unpacked_bytes, room, self._position)
        self._position = end
        return branch

    def _leaf(self, path: str) -> tuple[str, str | None]:
        """Its dtype, and the name of its counter if it holds lists."""
        reference = self._position + self._reference_shift
        dtype = _LEAF_DTYPES[self._class_name()]
        end, _ = self._enter()
        self._enter(2)  # the TLeaf that it derives from
        _, title = self._name_and_title()
        length, unsigned, counter_reference = self._take(_LEAF)
        self._position = end
        counter = self._counters[counter_reference] if counter_reference else None
        # A title such as x[n][1] has dimensions that the length does not show.
        if length != 1 or title.count(b"[") != (1 if counter else 0):
            raise NotPlain
        if dtype.startswith("int"):
            if counter is None:
                self._counters[reference] = branch_name(path)
            if unsigned:
                dtype = "u" + dtype
        return dtype, counter

    def _take(self, layout: struct.Struct) -> tuple[Any, ...]:
        values = layout.unpack_from(self._record, self._position)
        self._position += layout.size
        return values

    def _word(self) -> int:
        return int(self._take(_WORD)[0])

    def _enter(self, *known_versions: int) -> tuple[int, int]:
        """Enters an object, and gives its end and its version."""
        start = self._position
        size, version = self._take(_SIZE_AND_VERSION)
        if not size & _HAS_SIZE or (known_versions and version not in known_versions):
            raise NotPlain
        return start + _WORD.size + (size ^ _HAS_SIZE), version

    def _skip_object(self) -> None:
        self._position, _ = self._enter()

    def _object_name(self) -> str:
        """A TObject, and the name that follows it."""
        if self._take(_OBJECT)[0] & _IS_REFERENCED:
            self._position += 2
        length = self._record[self._position]
        if length == _LONG_NAME:
            raise NotPlain
        start = self._position + 1
        self._position = start + length
        return self._record[start : self._position].decode()

    def _name_and_title(self) -> tuple[str, bytes]:
        end, _ = self._enter()
        name = self._object_name()
        title = self._record[self._position + 1 : end]  # after its length
        self._position = end
        return name, title

    def _array_length(self) -> int:
        """Enters a TObjArray."""
        self._enter()
        self._object_name()
        return int(self._take(_ARRAY)[0])

    def _class_name(self) -> str:
        """Of the object that a pointer here introduces."""
        size = self._word()
        reference = self._position + self._reference_shift
        tag = self._word()
        if not size & _HAS_SIZE or not tag & _IS_CLASS:
            raise NotPlain
        if tag != _NEW_CLASS:
            return self._classes[tag ^ _IS_CLASS]
        end = self._record.index(0, self._position)
        self._classes[reference] = self._record[self._position : end].decode()
        self._position = end + 1
        return self._classes[reference]
