"""The stored names that an expression can use, and the ways to spell them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from triggerstudy.base.frozen import frozen

LENGTHS = "#"  # before a branch's name: only the lengths of its lists, or those that it counts
TEXT = "text"  # the dtype of a branch of strings, whose column holds their codes
UNUSABLE_TYPE = "unusable type"  # a parameter of an awkward array that only stands in for a column of that type


class Branch(NamedTuple):
    """One stored column."""

    name: str
    typename: str
    dtype: str | None  # None if expressions cannot use it
    lists: str | None = None  # if it holds a list per event: the branch that gives their lengths
    path: str = ""  # its key in its tree
    leaf: tuple[str, ...] = ()  # the fields to follow inside it
    friend: str = ""  # the prefix of the friend tree that holds it
    inner_lists: tuple[str, ...] = ()  # for each level of lists inside its lists: the branch that gives their lengths

    @property
    def short_name(self) -> str:
        """`fVtx` for the branch at `Event/fVtx[3]`."""
        name = self.path.rpartition("/")[2].partition("[")[0]
        return f"{self.friend}.{name}" if self.friend else name

    @property
    def depth(self) -> int:
        """Inside how many lists its values lie."""
        return 0 if self.lists is None else 1 + len(self.inner_lists)

    @property
    def is_plain(self) -> bool:
        """Whether it holds a number, or one list of numbers, in each event."""
        return self.dtype not in (None, TEXT) and not self.inner_lists

    @property
    def inner_length_columns(self) -> tuple[str, ...]:
        """For each level of inner lists, the column whose values are their lengths."""
        return tuple(inner_lengths(name, level) for level, name in enumerate(self.inner_lists, 1))


class Alias(NamedTuple):
    """A formula that a tree stores under a name."""

    name: str
    formula: str
    friend: str  # the prefix of the friend tree that holds it, whose branches its formula means


def inner_lengths(branch_name: str, level: int) -> str:
    """The name of the column that holds the lengths of a branch's lists inside lists. The first of those is level 1."""
    return f"{LENGTHS}{level}{LENGTHS}{branch_name}"


def branch_and_level(column: str) -> tuple[str, int | None]:
    """The branch behind a column, and the level of the lists whose lengths it gives: 0 for the outer ones."""
    found = re.fullmatch(rf"{LENGTHS}(?:(\d+){LENGTHS})?(.*)", column)
    if found is None:
        return column, None
    return found[2], int(found[1] or 0)


def flattened(name: str) -> str:
    """One spelling for all those that differ only in dots and underscores."""
    return name.replace(".", "_")


def leading_field(names: Iterable[str]) -> str:
    """The field that stands for its collection: pt, which is nearly always read anyway, or the least nested."""

    def preference(name: str) -> tuple[bool, int]:
        words = flattened(name).split("_")
        return words[-1].lower() != "pt", len(words)

    return min(names, key=preference)


@frozen
class Schema:
    """The branches and aliases of a tree and its friends. A friend's names start with its prefix and a dot."""

    branches: tuple[Branch, ...]
    aliases: tuple[tuple[str, str], ...] = ()  # each one's name and formula

    @cached_property
    def by_name(self) -> dict[str, Branch]:
        return {branch.name: branch for branch in self.branches}

    @cached_property
    def spellings(self) -> dict[str, Branch]:
        """Dots and underscores are alike, and a split object's member needs no prefix where it is unique."""
        members = {branch: branch.short_name for branch in self.branches if "/" in branch.path}
        uses = Counter(members.values())
        short = {flattened(name): branch for branch, name in members.items() if uses[name] == 1 and not branch.leaf}
        flat = {flattened(name): branch for name, branch in self.by_name.items()}
        return short | flat | self.by_name

    @cached_property
    def shared_lists(self) -> frozenset[str]:
        """The lengths that several branches share: those are known to be whole collections."""
        uses = Counter(branch.lists for branch in self.branches)
        return frozenset(lists for lists, count in uses.items() if lists and count > 1)

    @cached_property
    def usable_aliases(self) -> dict[str, Alias]:
        """By name. Where a branch has the same name, ROOT reads the branch."""
        friends = {branch.friend for branch in self.branches}
        found = {}
        for name, formula in self.aliases:
            branch = self.find(name)
            if branch and name in (branch.name, branch.short_name):
                continue
            prefix, dot, _ = name.partition(".")
            found[name] = Alias(name, formula, prefix if dot and prefix in friends else "")
        return found

    def find(self, name: str) -> Branch | None:
        """The branch with this spelling."""
        return self.spellings.get(name) or self.spellings.get(flattened(name))

    def fields(self, collection: str) -> Mapping[str, Branch]:
        """The branches whose names start with this one, by the rest of their names: `pt` for `Jet_pt`."""
        prefix = flattened(collection) + "_"
        if prefix not in self._fields_found:
            self._fields_found[prefix] = {
                name.removeprefix(prefix): branch
                for name, branch in self.spellings.items()
                if name.startswith(prefix) and "." not in name  # each is here without dots too
            }
        return self._fields_found[prefix]

    @cached_property
    def _fields_found(self) -> dict[str, dict[str, Branch]]:
        return {}
