"""Sorts a tree's branches into collections and other groups, under names that work in an expression."""

import re
from collections import defaultdict
from fnmatch import fnmatchcase
from typing import NamedTuple

from triggerstudy.base.errors import StudyError, Text
from triggerstudy.base.schema import TEXT, Branch, Schema
from triggerstudy.expressions.compiler import Compiler
from triggerstudy.expressions.lookup import BranchLookup
from triggerstudy.expressions.tokens import as_typed
from triggerstudy.study.contents import BranchGroup

_TRIGGER_BIT = re.compile(r"(?i)(HLT|L1|L0|DST|AlCa)_|trig(ger)?[A-Z_]|passHlt|passL1|.*_(TIS|TOS|Dec)$")
_KINDS_OF_LISTS = ("lists", "collection", "lists of lists", "lists of text")
_KINDS_IN_ORDER = (*_KINDS_OF_LISTS, "per event", "text", "trigger bits", "aliases", "cannot be used")
_FIRST_FIELDS = ("pt", "eta", "phi", "mass", "m", "charge")
_MOMENTA = ("pt", "px", "et")  # lists that share a prefix with one of these are taken for its objects' fields
_QUANTITIES = (*_FIRST_FIELDS, *_MOMENTA, "py", "pz", "e", "n")  # as in pt_lead, where the object's name comes last
_FEWEST_FIELDS = 3  # a prefix that fewer per-event branches share is only part of their names


class _GroupKey(NamedTuple):
    name: str
    kind: str


class _Fields(NamedTuple):
    """What is known of the usable branches under one prefix."""

    single_values: int
    all_bare: bool
    has_split_members: bool
    are_one_collection: bool  # its lists, since they share a counter or have a momentum among them

    @classmethod
    def under(cls, prefix: str, schema: Schema) -> "_Fields":
        fields = {field: branch for field, branch in schema.fields(prefix).items() if branch.dtype}
        lists = {field: branch for field, branch in fields.items() if branch.lists}
        names = {branch.name for branch in lists.values()}
        counters = {branch.lists for branch in lists.values()}
        has_one_counter = len(counters) == 1 and (len(names) > 1 or counters != names)
        return cls(
            single_values=len(fields) - len(lists),
            all_bare=all(map(_is_bare, fields)),
            has_split_members=any(name.startswith(f"{prefix}.") for name in names),
            are_one_collection=has_one_counter or any(field.lower() in _MOMENTA for field in lists),
        )


def is_trigger_bit(branch: Branch) -> bool:
    """Whether the branch is one flag for each event, and is named as experiments name their trigger decisions."""
    is_flag = branch.lists is None and branch.dtype in ("bool", "int32", "uint8")
    return is_flag and _TRIGGER_BIT.match(branch.name) is not None


def branch_groups(schema: Schema, match: str | None) -> list[BranchGroup]:
    """Of the branches and aliases whose names hold this text or fit this pattern."""
    pattern = f"*{match or ''}*".lower()
    namer = _Namer(schema)
    members: dict[_GroupKey, list[str]] = defaultdict(list)
    for branch in schema.branches:
        if fnmatchcase(branch.name.lower(), pattern) and not namer.is_only_a_counter(branch):
            key, member = namer.placed(branch)
            members[key].append(member)
    for name, alias in schema.usable_aliases.items():
        if not fnmatchcase(name.lower(), pattern):
            continue
        if namer.compiles(name):
            members[_GroupKey("", "aliases")].append(f"{as_typed(name)} = {alias.formula}")
        else:
            members[_GroupKey("", "cannot be used")].append(f"{name} (an alias of {alias.formula})")

    groups = []
    for key in sorted(members, key=_listing_order):
        groups.append(BranchGroup(key.name, key.kind, sorted(members[key], key=_kinematics_first)))
    return groups


class _Namer:
    """Knows what expressions call each branch of one tree, and which prefixes stand for objects."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._stored = BranchLookup(schema, {}, "the tree")
        self._compiler = Compiler(self._stored, {}, {})
        self._fields_found: dict[str, _Fields] = {}
        self._needing_prefixes = set()  # the split objects of which a member's own name is not unique
        for branch in schema.branches:
            if not branch.leaf and schema.find(branch.short_name) != branch:
                self._needing_prefixes.add(_parent(branch))

    def placed(self, branch: Branch) -> tuple[_GroupKey, str]:
        """Its group, and how it is listed there."""
        name = self._name(branch)
        if branch.dtype is None:
            return _GroupKey("", "cannot be used"), f"{name} ({branch.typename})"
        if is_trigger_bit(branch):
            prefix = name.partition("_")[0]
            is_level = prefix.isupper() and prefix != name  # as HLT and L1 are
            return _GroupKey(prefix if is_level else "", "trigger bits"), as_typed(name)
        prefix = self._prefix(branch, name)
        member = name[len(prefix) + 1 :] if prefix else as_typed(name)
        in_collection = bool(prefix) and not self._is_one_object_with_lists(prefix)
        return _GroupKey(prefix, _kind(branch, in_collection)), member

    def is_only_a_counter(self, branch: Branch) -> bool:
        """Whether its name stands for the objects that it counts, as Delphes's `Jet` does."""
        return branch.dtype is not None and self._stored.key(branch.name) is None

    def compiles(self, name: str) -> bool:
        try:
            self._compiler.term(Text(as_typed(name)))
        except StudyError:
            return False
        return True

    def _name(self, branch: Branch) -> str:
        is_short = _parent(branch) and not branch.leaf and _parent(branch) not in self._needing_prefixes
        return branch.short_name if is_short else branch.name

    def _prefix(self, branch: Branch, name: str) -> str:
        """The name of the objects that it is a field of, if there are any."""
        in_lists = branch.lists is not None
        for prefix in _possible_prefixes(branch, name):
            field = name[len(prefix) + 1 :]
            if not (_is_bare(prefix) and _is_bare(field)) or self._stored.key(prefix) is not None:
                continue
            if name[len(prefix)] == "." or self._is_objects(prefix, in_lists):
                return prefix
        return ""

    def _is_objects(self, prefix: str, in_lists: bool) -> bool:
        """Whether the names that start with this and an underscore look like the fields of objects."""
        fields = self._fields(prefix)
        if not in_lists:
            is_quantity = prefix.lower() in _QUANTITIES
            return fields.single_values >= _FEWEST_FIELDS and fields.all_bare and not is_quantity
        return fields.are_one_collection or fields.has_split_members

    def _is_one_object_with_lists(self, prefix: str) -> bool:
        """As ATLAS's EventInfo is, whose lists of weights and of tags have nothing in common."""
        fields = self._fields(prefix)
        return fields.single_values > 0 and not fields.are_one_collection

    def _fields(self, prefix: str) -> _Fields:
        if prefix not in self._fields_found:
            self._fields_found[prefix] = _Fields.under(prefix, self._schema)
        return self._fields_found[prefix]


def _possible_prefixes(branch: Branch, name: str) -> list[str]:
    """The likeliest comes first."""
    if _parent(branch) and name != branch.short_name and not branch.leaf:
        # In Event.tracks.tracks.pt the objects are Event.tracks.tracks. The lists of a class are no collection.
        _, dot, field = branch.short_name.partition(".")
        if dot:
            return [name.removesuffix(f".{field}")]
        return [] if branch.lists else [name.rpartition(".")[0]]
    if "." in name:
        return [name.partition(".")[0]]
    prefixes = [name[:position] for position, letter in enumerate(name) if letter == "_"]
    return prefixes if branch.lists else prefixes[:1]


def _parent(branch: Branch) -> str:
    """The path of the split object that it is a member of, if any."""
    return branch.path.rpartition("/")[0]


def _kind(branch: Branch, in_collection: bool) -> str:
    if branch.inner_lists:
        return "lists of lists"
    if branch.dtype == TEXT:
        return "lists of text" if branch.lists else "text"
    if branch.lists is None:
        return "per event"
    return "collection" if in_collection else "lists"


def _is_bare(name: str) -> bool:
    """Whether it can be written without backticks."""
    return as_typed(name) == name


def _listing_order(key: _GroupKey) -> tuple[int, str, int]:
    """All the lists of one collection stand together."""
    position = _KINDS_IN_ORDER.index(key.kind)
    block = 0 if key.kind in _KINDS_OF_LISTS else position
    return block, key.name.lower(), position


def _kinematics_first(field: str) -> int:
    name = field.lower()
    return _FIRST_FIELDS.index(name) if name in _FIRST_FIELDS else len(_FIRST_FIELDS)
