"""What a ROOT file holds, grouped as a study would use it."""

import os
import re
from collections import defaultdict
from fnmatch import fnmatchcase
from typing import NamedTuple

from triggerstudy.base.errors import StudyError
from triggerstudy.base.schema import Branch, Schema
from triggerstudy.files.headers import read_header, trees_in
from triggerstudy.files.sources import Source, split_tree
from triggerstudy.study.contents import BranchGroup, Contents, TreeContents

_TRIGGER_BIT = re.compile(r"(?i)(HLT|L1|L0|DST|AlCa)_|trig(ger)?[A-Z_]|passHlt|passL1|.*_(TIS|TOS|Dec)$")
_KINDS_IN_ORDER = ("lists", "collection", "per event", "trigger bits", "cannot be used")
_FIRST_FIELDS = ("pt", "eta", "phi", "mass", "m", "charge")
_FEWEST_FIELDS = 3  # a prefix that fewer per-event branches share is only part of their names


def inspect(file: str | os.PathLike[str], match: str | None = None, everything: bool = False) -> Contents:
    """Lists the trees of a ROOT file, with their collections, fields and trigger bits. It reads no events.

    Args:
        file: A path or URL. With `:tree` after it, only that tree is listed.
        match: Keeps the branches whose names hold this text or fit this pattern, in any letter case, such as "muon"
            or "HLT_*Mu*".
        everything: Cuts no list of branches short. With `match`, none is cut short anyway.
    """
    location, tree = split_tree(os.fspath(file))
    source = Source(location)
    names = [tree] if tree else trees_in(source)
    if not names:
        raise StudyError(f"{source.name} holds no TTree or RNTuple.")
    trees = []
    for name in names:
        header = read_header(Source(location, name))
        trees.append(TreeContents(name, header.entries, len(header.schema.branches), _groups(header.schema, match)))
    return Contents(source.name, trees, everything or match is not None)


def is_trigger_bit(branch: Branch) -> bool:
    """Whether the branch is one flag for each event, and is named as experiments name their trigger decisions."""
    is_flag = branch.lists is None and branch.dtype in ("bool", "int32", "uint8")
    return is_flag and _TRIGGER_BIT.match(branch.name) is not None


def collection_and_field(branch: Branch) -> tuple[str, str]:
    """Jet_pt and Jet.pt are the field pt of Jet. A name with no prefix has no collection."""
    name = branch.name
    if "/" in branch.path and "." not in branch.path:
        # The members of a split class need no prefix, and are not one collection.
        name = branch.path.rpartition("/")[2]
    separator = "." if "." in name else "_"
    prefix, _, field = name.partition(separator)
    if prefix and field:
        return prefix, field
    return "", name


class _GroupKey(NamedTuple):
    name: str
    kind: str


def _groups(schema: Schema, match: str | None) -> list[BranchGroup]:
    pattern = f"*{match or ''}*".lower()
    branches: dict[_GroupKey, list[Branch]] = defaultdict(list)
    for branch in schema.branches:
        if fnmatchcase(branch.name.lower(), pattern):
            branches[_group_key(branch)].append(branch)

    members: dict[_GroupKey, list[str]] = defaultdict(list)
    for key in branches:
        if key.name and key.kind == "per event" and len(branches[key]) < _FEWEST_FIELDS:
            members[_GroupKey("", key.kind)] += [branch.name for branch in branches[key]]
        else:
            members[key] += [_member_name(branch, key.kind) for branch in branches[key]]

    groups = []
    for key in sorted(members, key=_listing_order):
        groups.append(BranchGroup(key.name, key.kind, sorted(members[key], key=_kinematics_first)))
    if schema.aliases:
        groups.append(BranchGroup("", "aliases", [f"{name} = {text}" for name, text in schema.aliases]))
    return groups


def _group_key(branch: Branch) -> _GroupKey:
    prefix, _ = collection_and_field(branch)
    if branch.dtype is None:
        return _GroupKey("", "cannot be used")
    if is_trigger_bit(branch):
        return _GroupKey(prefix if prefix.isupper() else "", "trigger bits")
    if not branch.lists:
        return _GroupKey(prefix, "per event")
    return _GroupKey(prefix, "collection" if prefix else "lists")


def _member_name(branch: Branch, kind: str) -> str:
    if kind == "cannot be used":
        return f"{branch.name} ({branch.typename})"
    if kind == "trigger bits":
        return branch.name
    _, field = collection_and_field(branch)
    return field


def _listing_order(key: _GroupKey) -> tuple[int, str]:
    return _KINDS_IN_ORDER.index(key.kind), key.name.lower()


def _kinematics_first(field: str) -> int:
    name = field.lower()
    return _FIRST_FIELDS.index(name) if name in _FIRST_FIELDS else len(_FIRST_FIELDS)
