"""What a ROOT file holds, grouped as a study would use it."""

import os
import re
from collections import defaultdict
from fnmatch import fnmatchcase

from triggerstudy.base.errors import StudyError
from triggerstudy.base.schema import Branch, Schema
from triggerstudy.files.access import open_file
from triggerstudy.files.event_file import tree_names
from triggerstudy.files.headers import read_header, stamp_of
from triggerstudy.files.retries import attempted
from triggerstudy.files.sources import Source, split_tree
from triggerstudy.study.contents import BranchGroup, Contents, TreeContents

_TRIGGER_BIT = re.compile(r"(?i)(HLT|L1|L0|DST|AlCa)_|trig(ger)?[A-Z_]|passHlt|passL1|.*_(TIS|TOS|Dec)$")


def inspect(file: str | os.PathLike[str], match: str | None = None, everything: bool = False) -> Contents:
    """The trees of a file, or of `file.root:tree`, with their collections, fields and trigger bits.

    `match` keeps the branches whose names hold a text or fit a pattern, in any letter case.
    """
    location, tree = split_tree(os.fspath(file))
    source = Source(location)

    def names() -> list[str]:
        if not source.remote:
            stamp_of(source)
        return tree_names(open_file(location))

    trees = []
    for name in [tree] if tree else attempted(source, names):
        header = read_header(Source(location, name))
        trees.append(TreeContents(name, header.entries, len(header.schema.branches), _groups(header.schema, match)))
    if not trees:
        raise StudyError(f"{source.name} holds no TTree or RNTuple.")
    return Contents(source.name, trees, everything or match is not None)


def is_trigger_bit(branch: Branch) -> bool:
    return branch.lists is None and branch.dtype in ("bool", "int32", "uint8") and bool(_TRIGGER_BIT.match(branch.name))


def collection_and_field(branch: Branch) -> tuple[str, str]:
    """Jet_pt and Jet.pt are the field pt of Jet. A name with no prefix has no collection."""
    # The members of a split class need no prefix, and are not one collection.
    name = branch.path.rpartition("/")[2] if "/" in branch.path and "." not in branch.path else branch.name
    prefix, _, field = name.partition("." if "." in name else "_")
    return (prefix, field) if prefix and field else ("", name)


def _groups(schema: Schema, match: str | None) -> list[BranchGroup]:
    branches = [b for b in schema.branches if match is None or fnmatchcase(b.name.lower(), f"*{match.lower()}*")]
    members = defaultdict(list)
    for branch in branches:
        prefix, field = collection_and_field(branch)
        if branch.dtype is None:
            members["", "cannot be used"].append(f"{branch.name} ({branch.typename})")
        elif is_trigger_bit(branch):
            members[prefix if prefix.isupper() else "", "trigger bits"].append(branch.name)
        else:
            members[prefix, "collection" if branch.lists else "per event"].append(field)
    # A prefix that few branches share is only part of their names.
    for prefix, kind in [
        key for key, fields in members.items() if key[0] and key[1] == "per event" and len(fields) < 3
    ]:
        members["", kind] += [
            b.name
            for b in branches
            if collection_and_field(b)[0] == prefix and b.dtype and not b.lists and not is_trigger_bit(b)
        ]
        del members[prefix, kind]
    order = ["collection", "per event", "trigger bits", "cannot be used"]
    groups = [
        BranchGroup(
            prefix, "lists" if kind == "collection" and not prefix else kind, sorted(fields, key=_kinematics_first)
        )
        for (prefix, kind), fields in sorted(
            members.items(), key=lambda item: (order.index(item[0][1]), item[0][0].lower())
        )
    ]
    aliases = [f"{name} = {text}" for name, text in schema.aliases]
    return groups + [BranchGroup("", "aliases", aliases)] * bool(aliases)


def _kinematics_first(field: str) -> int:
    usual = ("pt", "eta", "phi", "mass", "m", "charge")
    return usual.index(field.lower()) if field.lower() in usual else len(usual)
