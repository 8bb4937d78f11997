"""The stored names that an expression can use, and the ways to spell them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

LENGTHS = "#"  # before a branch's name: only the lengths of its lists, or those that it counts


class Branch(NamedTuple):
    name: str
    typename: str
    dtype: str | None  # None if expressions cannot use it
    lists: str | None = None  # if it holds a list per event: the branch that gives their lengths
    path: str = ""  # its key in its tree
    leaf: tuple[str, ...] = ()  # the fields to follow inside it
    friend: str = ""


def flattened(name: str) -> str:
    return name.replace(".", "_")


def leading_field(names: Iterable[str]) -> str:
    """The field that stands for its collection: pt is nearly always read anyway."""
    return min(names, key=lambda name: (flattened(name).rsplit("_")[-1].lower() != "pt", flattened(name).count("_")))


@dataclass(frozen=True)
class Schema:
    branches: tuple[Branch, ...]
    aliases: tuple[tuple[str, str], ...] = ()

    @cached_property
    def by_name(self) -> dict[str, Branch]:
        return {branch.name: branch for branch in self.branches}

    @cached_property
    def spellings(self) -> dict[str, Branch]:
        """Dots and underscores are alike, and a split object's member needs no prefix where it is unique."""
        members = {branch: branch.path.rpartition("/")[2] for branch in self.branches if "/" in branch.path}
        short = {branch: f"{branch.friend}.{name}" if branch.friend else name for branch, name in members.items()}
        uses = Counter(short.values())
        unique = {flattened(name): branch for branch, name in short.items() if uses[name] == 1 and not branch.leaf}
        return unique | {flattened(name): branch for name, branch in self.by_name.items()} | self.by_name

    @cached_property
    def shared_lists(self) -> frozenset[str]:
        """The lengths that several branches share: those are known to be whole collections."""
        return frozenset(lists for lists, n in Counter(b.lists for b in self.branches).items() if lists and n > 1)

    def find(self, name: str) -> Branch | None:
        return self.spellings.get(name) or self.spellings.get(flattened(name))

    def fields(self, collection: str) -> dict[str, Branch]:
        prefix = flattened(collection) + "_"
        return {name[len(prefix) :]: branch for name, branch in self.spellings.items() if name.startswith(prefix)}
