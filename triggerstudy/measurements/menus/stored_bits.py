"""Trigger decisions that files hold as branches, and the patterns that pick them."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase

from triggerstudy.base.errors import Text
from triggerstudy.base.schema import Schema

StoredBits = Mapping[str, list[str]]  # the branches of each decision, which may have several versions

_VERSION = re.compile(r"_v\d+$")
_HOLDS_PRESCALE = re.compile(r".*_(presc(a?le?)?|ps)", re.IGNORECASE)  # as HLT_Jet_Prescl, beside HLT_Jet
_NANOAOD_BIT = re.compile(r"(L1|HLT|DST)_\w+")


def without_version(name: str) -> str:
    """HLT_Mu for HLT_Mu_v7."""
    return _VERSION.sub("", name)


def has_wildcard(name: str) -> bool:
    return "*" in name or "?" in name


def stored_bits(schema: Schema) -> StoredBits:
    """The branches that may be decisions: those with one truth value or whole number for each event."""
    bits: dict[str, list[str]] = {}
    counters = {branch.lists for branch in schema.branches}
    for branch in schema.branches:
        if branch.lists is not None or branch.dtype is None or branch.name in counters:
            continue
        is_flag = "int" in branch.dtype and not _HOLDS_PRESCALE.fullmatch(branch.name)
        if branch.dtype == "bool" or is_flag:
            bits.setdefault(without_version(branch.name), []).append(branch.name)
    return bits


def matches(pattern: str, name: str, bits: StoredBits) -> bool:
    """Whether a pattern picks the path of this name, with or without its version."""
    return any(fnmatchcase(spelling, pattern) for spelling in (name, *bits.get(name, ())))


def cut_of(name: Text, bits: StoredBits) -> Text:
    """The expression for the branch of this name, in any of its versions."""
    branches = bits.get(name, [name])
    return Text(" or ".join(f"`{branch}`" for branch in branches), name.place)


def is_nanoaod(schema: Schema) -> bool:
    return "luminosityBlock" in schema.by_name


def is_nanoaod_bit(branch: str) -> bool:
    return _NANOAOD_BIT.fullmatch(branch) is not None
