"""ROOT files through uproot: which tree is meant, and what it holds."""

import re
import threading
from collections import OrderedDict
from functools import cached_property
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array, Column
from triggerstudy.base.errors import StudyError, suggest
from triggerstudy.base.schema import Branch, Schema
from triggerstudy.files.access import open_file
from triggerstudy.files.fast.storage import Storage
from triggerstudy.files.fast.tree_header import PlainTree, plain_tree
from triggerstudy.files.rntuple import RNTuple
from triggerstudy.files.sources import Source
from triggerstudy.files.ttree import TTree

_OPEN_FILES = 6  # a NanoAOD tree holds 26 MB
_TREE_CLASSES = ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple")
_EVENT_TREES = ("Events", "CollectionTree", "Delphes", "events")
_BOOKKEEPING = re.compile(r"(?i).*(metadata.*|/LumiTuple)|runs|LuminosityBlocks|ParameterSets|Parentage|POOL.*|##.*")


def tree_names(directory: Any) -> list[str]:
    return [name for name, kind in directory.classnames(cycle=False).items() if kind in _TREE_CLASSES]


def event_trees(names: list[str]) -> list[str]:
    """The trees that could be meant where none is named."""
    usual = [name for name in _EVENT_TREES if name in names]
    return usual or [name for name in names if not _BOOKKEEPING.fullmatch(name)]


class EventFile:
    """A source's tree, with its friends. A file that holds no tree of events has no entries."""

    def __init__(self, source: Source) -> None:
        self._source, self._directory = source, open_file(source.location)
        self._names = tree_names(self._directory)
        self.tree_name = self._chosen()
        self._trees = {"": self._tree(self.tree_name)} if self.tree_name else {}
        self.entries = self._trees[""].entries if self._trees else 0
        for prefix, name in source.friends if self.entries else ():
            friend = self._trees[prefix] = self._tree(self._existing(name))
            if friend.entries != self.entries:
                message = f"the friend {name} has {friend.entries} entries and {self.tree_name} has {self.entries}"
                raise StudyError(f"in {source.name}, {message}.", source.place)

    def _tree(self, name: str) -> PlainTree | TTree | RNTuple:
        key = self._directory.key(name)
        if key.fClassName == "ROOT::RNTuple":
            return RNTuple(key.get())
        return plain_tree(key) or TTree(key.get())

    def _existing(self, name: str) -> str:
        name = name.strip("/")
        if name.partition(";")[0] not in self._names or name not in self._directory:
            raise StudyError(f"{self._source.name} has no tree {name}.{suggest(name, self._names)}", self._source.place)
        return name

    def _chosen(self) -> str:
        named, candidates = self._source.tree, event_trees(self._names)
        if named and (candidates or named in self._names):
            return self._existing(named)
        if len(candidates) > 1:
            message = f"{self._source.name} has several trees: {', '.join(candidates)}. Choose one, as FILE:TREE."
            raise StudyError(message, self._source.place)
        return candidates[0] if candidates else ""

    @property
    def uuid(self) -> str:
        return str(self._directory.file.uuid)

    @property
    def size(self) -> int:
        return int(self._directory.file.fEND)

    @property
    def version(self) -> str:
        """Changes whenever the tree is written again."""
        key = self._directory.key(self.tree_name) if self.tree_name else None
        return f"{self.uuid} {self.size} {key and (key.fSeekKey, key.fDatime)}"

    @cached_property
    def schema(self) -> Schema:
        branches = [
            b._replace(name=f"{prefix}.{b.name}", lists=b.lists and f"{prefix}.{b.lists}", friend=prefix)
            if prefix
            else b
            for prefix, tree in self._trees.items()
            for b in tree.branches()
        ]
        return Schema(tuple(branches), self._trees[""].aliases if self._trees else ())

    def boundaries(self) -> Array:
        """The entries at which reading can start without decompressing anything twice, or as little as can be."""
        if not self.entries:
            return np.zeros(1, np.int64)
        distinct = {starts.tobytes(): starts for starts in self._trees[""].starts()}.values()
        edges = [np.union1d(each[each < self.entries], [0, self.entries]) for each in distinct or [np.zeros(1, int)]]
        entry, uses = np.unique(np.concatenate(edges), return_counts=True)
        common, typical = entry[uses == len(edges)], sorted(edges, key=len)[len(edges) // 2]
        return common if np.diff(common).max() <= max(1_000_000, np.diff(typical).max()) else typical

    def generator_sums(self) -> dict[str, float]:
        if "Runs" not in self._names:
            return {}
        runs = self._directory["Runs"]
        stored = runs.keys()
        names = {name.rstrip("_"): name for name in stored if name.rstrip("_") in ("genEventSumw", "genEventCount")}
        return {key: float(np.sum(np.asarray(runs[name].array(), float))) for key, name in names.items()}

    def storage(self, branch: Branch) -> Storage | None:
        """Where the branch lies in the file, if it is plain enough to be read from there directly."""
        return None if self._source.remote else self._trees[branch.friend].storage(branch)

    def read(self, branch: Branch, start: int, stop: int) -> Column:
        return self._trees[branch.friend].read(branch, start, stop)


_open: OrderedDict[tuple[Source, str], EventFile] = OrderedDict()
_open_lock = threading.Lock()


def event_file(source: Source, stamp: str) -> EventFile:
    """The open file, from the few that this process keeps. `stamp` changes when the file does."""
    # Opening a local file is pure Python, so threads gain nothing by doing it at once, and might do it twice.
    with _open_lock:
        found = _open.pop((source, stamp), None) or (None if source.remote else EventFile(source))
        if found:
            _keep(source, stamp, found)
    if found is None:
        found = EventFile(source)
        with _open_lock:
            _keep(source, stamp, found)
    return found


def _keep(source: Source, stamp: str, file: EventFile) -> None:
    _open[source, stamp] = file
    while len(_open) > _OPEN_FILES:
        _open.popitem(last=False)


def forget(source: Source) -> None:
    with _open_lock:
        for key in [key for key in _open if key[0] == source]:
            del _open[key]
