"""The accelerator's three offers. Each is None where uproot has to do the work."""

import struct

from triggerstudy.base.schema import Branch
from triggerstudy.files.directory import Directory
from triggerstudy.files.fast.baskets import baskets_of
from triggerstudy.files.fast.pages import pages_of
from triggerstudy.files.fast.storage import NotPlain, Storage
from triggerstudy.files.fast.top_directory import SkimmedDirectory
from triggerstudy.files.fast.tree_header import SkimmedTree
from triggerstudy.files.rntuple import RNTuple
from triggerstudy.files.ttree import TTree

# What a surprise in the file raises, or a name of uproot's that has gone or changed. Damage is not hidden by
# catching these: uproot meets it next.
_SURPRISES = (NotPlain, AttributeError, ImportError, LookupError, TypeError, ValueError, struct.error)


def skimmed_directory(path: str) -> SkimmedDirectory | None:
    """A local file that is opened without uproot."""
    try:
        return SkimmedDirectory(path)
    except _SURPRISES:
        return None


def skimmed_tree(directory: Directory, name: str) -> SkimmedTree | None:
    """A TTree that is opened without uproot's objects for all its branches."""
    try:
        return SkimmedTree(directory, name)
    except _SURPRISES:
        return None


def storage_of(tree: SkimmedTree | TTree | RNTuple, branch: Branch) -> Storage | None:
    """What is needed to read a branch straight from its file."""
    try:
        if isinstance(tree, SkimmedTree):
            return tree.baskets(branch)
        if isinstance(tree, TTree):
            return baskets_of(tree, branch)
        return pages_of(tree, branch)
    except _SURPRISES:
        return None
