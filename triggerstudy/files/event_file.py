"""An open ROOT file: which of its trees is meant, and what that holds."""

import re
import threading
from collections import OrderedDict
from functools import cached_property
from typing import Any

import numpy as np
import xxhash

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import StudyError, suggest
from triggerstudy.base.schema import Branch, Schema
from triggerstudy.config.lumi_mask import BLOCK_NAMES, EVENT_NAMES, RUN_NAMES
from triggerstudy.files.decoded import Decoded
from triggerstudy.files.directory import RNTUPLE_CLASS, Directory
from triggerstudy.files.extents import Extent
from triggerstudy.files.fast.accelerator import skimmed_directory, skimmed_tree, storage_of
from triggerstudy.files.fast.storage import Storage
from triggerstudy.files.fast.tree_header import SkimmedTree
from triggerstudy.files.retries import attempted
from triggerstudy.files.rntuple import RNTuple
from triggerstudy.files.sources import WILDCARD, Source, tree_pattern
from triggerstudy.files.stamps import CHANGED, Stamp
from triggerstudy.files.ttree import TTree

Tree = TTree | RNTuple | SkimmedTree

_MOST_OPEN_FILES = 6  # a NanoAOD tree holds 26 MB
_MOST_ENTRIES_BETWEEN_BOUNDARIES = 1_000_000
_USUAL_EVENT_TREES = ("Events", "CollectionTree", "Delphes", "events")
_BOOKKEEPING = re.compile(r"(?i).*(metadata.*|/LumiTuple)|runs|LuminosityBlocks|ParameterSets|Parentage|POOL.*|##.*")
_DIRECTORY_NUMBER = re.compile(r"\d+(?=/)")
_GENERATOR_SUMS = ("genEventSumw", "genEventCount")
_NO_PREFIX = ""  # of the tree itself, among its friends


def directory_of(source: Source) -> Directory:
    skimmed = skimmed_directory(source.location) if source.reader == "fast" and not source.remote else None
    return skimmed or Directory(source.location)


def event_trees(names: list[str]) -> list[str]:
    """The trees that could be meant where none is named."""
    usual = [name for name in _USUAL_EVENT_TREES if name in names]
    return usual or [name for name in names if not _BOOKKEEPING.fullmatch(name)]


def folded(names: list[str]) -> dict[str, list[str]]:
    """The trees by a pattern such as `DF_*/O2bc`, where their directories differ only in a number; or else by name."""
    by_pattern: dict[str, list[str]] = {}
    for name in names:
        by_pattern.setdefault(_DIRECTORY_NUMBER.sub(WILDCARD, name), []).append(name)
    groups = {}
    for pattern, own in by_pattern.items():
        # The pattern is offered to the user, so it must not match other trees as well.
        if len(own) > 1 and own == list(filter(tree_pattern(pattern).fullmatch, names)):
            groups[pattern] = own
        else:
            groups |= {name: [name] for name in own}
    return groups


class EventFile:
    """A source's tree, with its friends. A file that holds no tree of events has no entries."""

    def __init__(self, source: Source, directory: Directory | None = None) -> None:
        """`directory` is the file's top one, if it is open already."""
        self._source = source
        self._directory = directory or directory_of(source)
        self._trees: dict[str, Tree] = {}  # by prefix
        self._friends: list[EventFile] = []
        self.uuid = self._directory.uuid
        self.size = self._directory.size
        self.tree_name = self._chosen_tree()
        self.entries = 0
        if self.tree_name:
            self._trees[_NO_PREFIX] = self._open_tree(self.tree_name)
            self.entries = self._trees[_NO_PREFIX].entries
        if self.entries:
            for prefix, friend in source.friends:
                self._add_friend(prefix, friend)

    @cached_property
    def record(self) -> str:
        """A hash of the tree's record, which holds the date of its writing and the places of its baskets."""
        if not self.tree_name:
            return ""
        return xxhash.xxh3_64_hexdigest(self._directory.stored(self._directory.key(self.tree_name)))

    @cached_property
    def fingerprint(self) -> str:
        """The same wherever the file is copied. It changes when the tree or a friend is written again."""
        return f"{self.uuid} {self.size} {self.record} {[friend.fingerprint for friend in self._friends]}"

    @cached_property
    def schema(self) -> Schema:
        branches: list[Branch] = []
        aliases: list[tuple[str, str]] = []
        for prefix, own in self._own_schemas.items():
            branches += [_with_prefix(prefix, branch) for branch in own.branches] if prefix else own.branches
            aliases += [(_prefixed(prefix, name), text) for name, text in own.aliases]
        return Schema(tuple(branches), tuple(aliases))

    def event_number_pairs(self) -> list[tuple[str, str]]:
        """The branches that must be equal if the friends hold the tree's events, in its order."""
        if len(self._trees) < 2:
            return []
        namesakes: dict[str, dict[str, str]] = {}  # by the name in lower case, then by prefix
        for name in (*RUN_NAMES, *BLOCK_NAMES, *EVENT_NAMES):
            kinds = "iu" if name in BLOCK_NAMES else "iuf"  # a float called lumi is a luminosity
            for prefix, own in self._own_schemas.items():
                branch = own.find(name)
                if branch and branch.is_plain and branch.lists is None and np.dtype(branch.dtype).kind in kinds:
                    namesakes.setdefault(name.lower(), {}).setdefault(prefix, _prefixed(prefix, branch.name))
        pairs = []
        for by_prefix in namesakes.values():
            first, *others = by_prefix.values()
            pairs += [(first, other) for other in others]
        return pairs

    def boundaries(self) -> Array:
        """The entries at which reading can start without decompressing anything twice, or as little as can be."""
        ends = np.unique([0, self.entries])
        if not self.entries:
            return ends
        distinct = {starts.tobytes(): starts for starts in self._trees[_NO_PREFIX].basket_starts()}
        if not distinct:
            return ends
        edges = [np.union1d(starts[starts < self.entries], ends) for starts in distinct.values()]
        entries, uses = np.unique(np.concatenate(edges), return_counts=True)
        common: Array = entries[uses == len(edges)]  # where every branch starts a basket
        # If those lie too far apart, the baskets of a branch with a middling number of them have to do.
        typical = sorted(edges, key=len)[len(edges) // 2]
        if np.diff(common).max() <= max(_MOST_ENTRIES_BETWEEN_BOUNDARIES, np.diff(typical).max()):
            return common
        return typical

    def generator_sums(self) -> dict[str, float]:
        """The sums in NanoAOD's Runs tree. Some versions put an underscore after their names."""
        if not self._directory.has_tree("Runs"):
            return {}
        runs = self._directory.in_uproot["Runs"]
        sums = {}
        for name in runs.keys():  # noqa: SIM118  (a tree iterates over its branches)
            if name.rstrip("_") in _GENERATOR_SUMS:
                sums[name.rstrip("_")] = float(np.sum(np.asarray(runs[name].array(), float)))
        return sums

    def extent(self, branch: Branch) -> Extent:
        return self._trees[branch.friend].extent(branch)

    def storage(self, branch: Branch) -> Storage | None:
        """Where the branch lies in the file, if the accelerator can read it from there."""
        if self._source.reader != "fast" or self._source.holder_of(branch.friend).remote:
            return None
        return storage_of(self._trees[branch.friend], branch)

    def read(self, branch: Branch, start: int, stop: int, objects: dict[str, Any]) -> Decoded:
        """Through uproot, which keeps in `objects` what other branches of these entries may need again."""
        return self._trees[branch.friend].read(branch, start, stop, objects)

    @cached_property
    def _own_schemas(self) -> dict[str, Schema]:
        """Of each tree, without its prefix."""
        return {prefix: Schema(tuple(tree.branches()), tree.aliases) for prefix, tree in self._trees.items()}

    def _chosen_tree(self) -> str:
        named = (self._source.tree or "").strip("/")
        if named and self._directory.has_tree(named):
            return named  # without listing a file that may have thousands
        names = self._directory.tree_names()
        candidates = event_trees(names)
        if named and candidates:
            names_a_directory = "/" in named and WILDCARD not in named
            choices = names if names_a_directory else folded(names)
            raise StudyError(f"{self._source.name} has no tree {named}.{suggest(named, choices)}", self._source.place)
        if len(candidates) > 1:
            message = (
                f"{self._source.name} has several trees: {', '.join(folded(candidates))}. Choose one, as FILE:TREE."
            )
            raise StudyError(message, self._source.place)
        return candidates[0] if candidates else ""

    def _open_tree(self, name: str) -> Tree:
        if self._directory.key(name).class_name == RNTUPLE_CLASS:
            return RNTuple(self._directory.in_uproot[name])
        skimmed = skimmed_tree(self._directory, name) if self._source.reader == "fast" else None
        return skimmed or TTree(self._directory.in_uproot[name])

    def _add_friend(self, prefix: str, source: Source) -> None:
        directory = self._directory if source.location == self._source.location else None
        friend = attempted(source, lambda: EventFile(source, directory))
        if friend.entries != self.entries:
            raise StudyError(
                f"the friend {source.name}:{friend.tree_name or source.tree or ''} has {friend.entries} entries and "
                f"{self._source.name}:{self.tree_name} has {self.entries}.",
                source.place,
            )
        self._friends.append(friend)
        self._trees[prefix] = friend._trees[_NO_PREFIX]


def without_cycle(tree_name: str) -> str:
    """The name without ROOT's cycle number: `Events` for `Events;2`."""
    return tree_name.partition(";")[0]


def _prefixed(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


def _with_prefix(prefix: str, branch: Branch) -> Branch:
    lists = None if branch.lists is None else _prefixed(prefix, branch.lists)
    inner_lists = tuple(_prefixed(prefix, name) for name in branch.inner_lists)
    return branch._replace(name=_prefixed(prefix, branch.name), lists=lists, friend=prefix, inner_lists=inner_lists)


_open_files: OrderedDict[tuple[Source, Stamp], EventFile] = OrderedDict()  # the last used comes last
_open_files_lock = threading.RLock()


def event_file(source: Source, stamp: Stamp) -> EventFile:
    """The open file, from the few that this process keeps."""
    if source.needs_network:
        return _kept_or_opened(source, stamp)
    # Opening a local file is pure Python, so threads gain nothing by doing it at once, and might do it twice.
    with _open_files_lock:
        return _kept_or_opened(source, stamp)


def same_event_file(source: Source, stamp: Stamp, fingerprint: str) -> EventFile:
    """As `event_file`, for a file whose header was read before, perhaps by another process."""
    file = event_file(source, stamp)
    if file.fingerprint != fingerprint:
        raise ValueError(CHANGED)
    return file


def _kept_or_opened(source: Source, stamp: Stamp) -> EventFile:
    file = _open_files.get((source, stamp)) or EventFile(source)
    with _open_files_lock:
        _open_files[source, stamp] = file
        _open_files.move_to_end((source, stamp))
        while len(_open_files) > _MOST_OPEN_FILES:
            _open_files.popitem(last=False)
    return file
