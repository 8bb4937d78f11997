"""A TTree of any layout, through uproot."""

import re
import threading
from typing import Any

import numpy as np
import uproot

from triggerstudy.base.columns import Array, Column
from triggerstudy.base.schema import Branch
from triggerstudy.files import from_awkward as layouts
from triggerstudy.files.fast.baskets import Baskets


class TTree:
    def __init__(self, tree: Any) -> None:
        self.entries, self.aliases = int(tree.num_entries), tuple(tree.aliases.items())
        # TObject's own members are bookkeeping, and fBits has no fixed size.
        self._stored = {path: b for path, b in tree.iteritems() if not path.endswith((".fBits", ".fUniqueID"))}
        self._lock = threading.Lock()

    def branches(self) -> list[Branch]:
        counters = {
            id(branch.member("fLeaves")[0]): branch_name(path)
            for path, branch in self._stored.items()
            if len(branch.member("fLeaves")) == 1
            and type(branch.interpretation) is uproot.AsDtype
            and branch.interpretation.from_dtype.kind in "iu"
        }
        found = []
        for path, branch in self._stored.items():
            name, interpretation, leaves = branch_name(path), branch.interpretation, branch.member("fLeaves")
            counter = counters.get(id(leaves[0].member("fLeafCount"))) if len(leaves) == 1 else None
            if (dtype := _plain_dtype(interpretation)) is not None:
                lists = (counter or name) if isinstance(interpretation, uproot.AsJagged) else None
                found.append(plain_branch(path, dtype.name, lists))
            elif not branch.branches:
                found += _composite(branch, name, path, counter)
        return found

    def starts(self) -> list[Array]:
        return [
            b.member("fBasketEntry")[: b.member("fWriteBasket") + 1] for b in self._stored.values() if not b.branches
        ]

    def storage(self, branch: Branch) -> Baskets | None:
        stored = self._stored[branch.path]
        dtype = _plain_dtype(stored.interpretation)
        if dtype is None or branch.lists == branch.name or getattr(stored.interpretation, "header_bytes", False):
            return None
        count, seeks, sizes, edges = map(stored.member, ("fWriteBasket", "fBasketSeek", "fBasketBytes", "fBasketEntry"))
        return Baskets.of(dtype.str, count, seeks, sizes, edges, self.entries)

    def read(self, branch: Branch, start: int, stop: int) -> Column:
        stored = self._stored[branch.path]
        with self._lock:
            len(stored.embedded_baskets)  # read on first use, which threads must not share
        return layouts.column(stored.array(entry_start=start, entry_stop=stop, array_cache=None), branch)


def plain_branch(path: str, dtype: str, lists: str | None) -> Branch:
    return Branch(branch_name(path), dtype + "[]" * bool(lists), dtype, lists, path)


def _plain_dtype(interpretation: Any) -> np.dtype[Any] | None:
    content = interpretation.content if isinstance(interpretation, uproot.AsJagged) else interpretation
    return content.from_dtype if type(content) is uproot.AsDtype and content.from_dtype.kind in "biuf" else None


def _composite(branch: Any, name: str, path: str, counter: str | None) -> list[Branch]:
    """The usable fields of a leaf list, a fixed array or an unsplit object; or else the branch, as unusable."""
    try:
        form = branch.interpretation.awkward_form(branch.file)
        leaves = [leaf for leaf in layouts.leaves(form) if leaf.dtype and not any("@" in part for part in leaf.path)]
    except Exception:  # uproot has many ways to say that it cannot read a class
        leaves = []
    if not leaves or branch.typename.startswith("std::map"):
        return [Branch(name, branch.typename, None, None, path)]
    found = []
    leaders: dict[str, str] = {}
    for leaf in leaves:
        own = ".".join((name, *leaf.path))
        lists = None if leaf.lists is None else leaders.setdefault(leaf.lists, counter or own)
        found.append(Branch(own, leaf.typename if leaf.path else branch.typename, leaf.dtype, lists, path, leaf.path))
    return found


def branch_name(path: str) -> str:
    """Jet/Jet.PT is Jet.PT, and Event/run is Event.run."""
    if path.isidentifier():
        return path
    name = ""
    for part in re.sub(r"\[\w*\]", "", path).split("/"):
        part = part.rstrip(".")
        name = part if not name or part.startswith(name + ".") else f"{name}.{part}"
    return name
