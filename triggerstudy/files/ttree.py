"""A TTree of any layout, read by uproot into awkward arrays."""

import re
import threading
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.schema import TEXT, Branch
from triggerstudy.files.char_arrays import char_array_branches, is_char_array, texts_of_char_arrays
from triggerstudy.files.decoded import Decoded
from triggerstudy.files.extents import Extent
from triggerstudy.files.from_awkward import Leaf, decoded_leaf, in_lists, leaves_of
from triggerstudy.files.lorentz_vectors import lorentz_vectors_of
from triggerstudy.files.packed_floats import Packing, has_range, packing_of

_BOOKKEEPING_MEMBERS = (".fBits", ".fUniqueID")  # TObject's own; fBits has no fixed size
# A map is no list, and uproot gives a TRefArray another fSize than ROOT does.
_UNUSABLE_CLASSES = ("std::map", "TRefArray")
# ROOT's codes for a class's member of these types: alone, and as a fixed array.
_DOUBLE32_CODES = (9, 29)
_FLOAT16_CODES = (19, 39)
_BYTES = Branch("bytes", "uint8[]", "uint8", lists="bytes")  # of each entry, as they are stored


class TTree:
    """Wraps uproot's tree. In this module, `stored` is one of uproot's branches."""

    def __init__(self, tree: Any) -> None:
        self.entries = int(tree.num_entries)
        self.aliases: tuple[tuple[str, str], ...] = tuple(tree.aliases.items())
        self.stored: dict[str, Any] = {}
        for path, stored in tree.iteritems():
            if not path.endswith(_BOOKKEEPING_MEMBERS):
                self.stored.setdefault(path, stored)  # of two branches with one name, ROOT reads the first
        self._file = tree.file
        self._lock = threading.Lock()

    def branches(self) -> list[Branch]:
        counters = self._counters()
        by_name: dict[str, Branch] = {}
        for path, stored in self.stored.items():
            leaf = _only_leaf(stored)
            counter = None if leaf is None else counters.get(id(leaf.member("fLeafCount")))
            for branch in self._described(path, stored, counter):
                by_name.setdefault(branch.name, branch)
        return list(by_name.values())

    def basket_starts(self) -> list[Array]:
        """For each branch, the entries at which its baskets start."""
        starts = []
        for stored in self.stored.values():
            if not stored.branches:
                starts.append(stored.member("fBasketEntry")[: stored.member("fWriteBasket") + 1])
        return starts

    def extent(self, branch: Branch) -> Extent:
        stored = self._prepared(branch)
        sizes = [stored.basket_compressed_bytes(number) for number in range(stored.num_baskets)]
        edges = np.array(stored.entry_offsets, np.int64)
        return Extent.of_baskets(branch, edges, np.array(sizes, np.int64), stored.member("fTotBytes"))

    def read(self, branch: Branch, start: int, stop: int, objects: dict[str, Any]) -> Decoded:
        """`objects` keeps what is not split, so that it is unpacked once for all its fields."""
        stored = self._prepared(branch)
        is_field_of_object = bool(branch.leaf)
        read_array = partial(_array_of, stored, start, stop, objects if is_field_of_object else None)
        vectors = lorentz_vectors_of(stored)
        if vectors is not None:
            entry_bytes = decoded_leaf(read_array(_as_bytes()), _BYTES)
            return vectors.decoded(entry_bytes, coordinate=branch.leaf[-1])
        if branch.dtype == TEXT and is_char_array(stored):
            return texts_of_char_arrays(read_array(), branch)
        packing = _packing(stored)
        if packing is None:
            return decoded_leaf(read_array(), branch)
        packed = decoded_leaf(read_array(_as_packed(stored, packing)), branch._replace(dtype="float64"))
        return replace(packed, values=packing.unpacked(packed.values))

    def _prepared(self, branch: Branch) -> Any:
        stored = self.stored[branch.path]
        with self._lock:
            len(stored.embedded_baskets)  # uproot reads these on first use, which threads must not share
        return stored

    def _counters(self) -> dict[int, str]:
        """The names of the branches that could give the lengths of lists, by the id of their leaf."""
        counters = {}
        for path, stored in self.stored.items():
            dtype = plain_dtype(stored)
            is_integer = dtype is not None and dtype.kind in "iu" and not _is_jagged(stored)
            if is_integer and stored.num_entries >= self.entries:
                counters[id(_only_leaf(stored))] = branch_name(path)
        return counters

    def _described(self, path: str, stored: Any, counter: str | None) -> list[Branch]:
        """What expressions can use of a branch; or else the branch itself, marked as unusable."""
        name = branch_name(path)
        if stored.num_entries < self.entries and not stored.branches:
            # It was added late or filled now and then, so nothing says to which events its values belong.
            fault = f"{stored.typename} with {stored.num_entries:,} entries in a tree of {self.entries:,}"
            return [Branch(name, fault, None, path=path)]
        dtype = plain_dtype(stored)
        if dtype is not None:
            lists = (counter or name) if _is_jagged(stored) else None
            return [plain_branch(path, dtype.name, lists)]
        if stored.branches:
            return []  # a split object, whose members are branches themselves
        leaves = self._usable_leaves(stored)
        if not leaves:
            return [Branch(name, stored.typename, None, path=path)]
        if is_char_array(stored):
            return char_array_branches(name, path, stored.typename, counter, depth=len(leaves[0].lists))
        packing = _packing(stored)
        leaders: dict[str, str] = {}  # by the key of a list
        branches = []
        for leaf in leaves:
            leaf_name = ".".join((name, *leaf.path))
            if counter and leaf.lists:
                leaders[leaf.lists[0]] = counter
            typename = leaf.typename if leaf.path else stored.typename
            leaf_dtype = leaf.dtype if packing is None else packing.dtype
            branch = Branch(leaf_name, typename, leaf_dtype, path=path, leaf=leaf.path)
            for key in leaf.lists:
                leaders.setdefault(key, leaf_name)  # without a counter, a list's first leaf gives its lengths
            branches.append(in_lists(branch, [leaders[key] for key in leaf.lists]))
        return branches

    def _usable_leaves(self, stored: Any) -> list[Leaf]:
        """The fields of a leaf list, a fixed array, a packed float, a text or an object that is not split."""
        if any(name in stored.typename for name in _UNUSABLE_CLASSES):
            return []
        try:
            leaves = leaves_of(stored.interpretation.awkward_form(stored.file))
        except Exception:  # uproot has many ways to say that it cannot read a class
            return []
        members = {member for leaf in leaves for member in leaf.path}
        if members and not members.isdisjoint(self._members_with_ranges):
            return []  # inside an object, uproot ignores a range, and may then lose its place
        # uproot's own fields, such as an object's size in bytes, have an @ in their names.
        return [leaf for leaf in leaves if leaf.dtype and "@" not in leaf.name]

    @cached_property
    def _members_with_ranges(self) -> set[str]:
        """Of all the classes in the file, the members that are Double32_t or Float16_t with a range."""
        names = set()
        for versions in self._file.streamers.values():
            for streamer in versions.values():
                for member in streamer.elements:
                    if member.typename.startswith(("Double32_t", "Float16_t")) and has_range(member.title):
                        names.add(member.name)
        return names


def branch_name(path: str) -> str:
    """The name that expressions use: Jet/Jet.PT is Jet.PT, and Event/run is Event.run."""
    if path.isidentifier():
        return path
    name = ""
    without_dimensions = re.sub(r"\[\w*\]", "", path)
    for part in without_dimensions.split("/"):
        part = part.rstrip(".")
        repeats_its_parent = not name or part.startswith(name + ".")
        name = part if repeats_its_parent else f"{name}.{part}"
    return name


def plain_branch(path: str, dtype: str, lists: str | None) -> Branch:
    """A branch with a number, or a list of numbers, in each entry."""
    typename = f"{dtype}[]" if lists else dtype
    return Branch(branch_name(path), typename, dtype, lists, path)


def plain_dtype(stored: Any) -> np.dtype[Any] | None:
    """The dtype in the file, if each entry is a number or a list of numbers that are stored as they are."""
    import uproot

    content = _content(stored)
    if type(content) is not uproot.AsDtype or content.from_dtype.kind not in "biuf":
        return None
    if _packing(stored) is not None:
        return None
    dtype: np.dtype[Any] = content.from_dtype
    return dtype


def fixed_array_dtype(stored: Any) -> np.dtype[Any] | None:
    """The dtype of a whole entry in the file, if that is a leaf such as bits[512]/O."""
    import uproot

    leaf = _only_leaf(stored)
    is_simple_leaf = leaf is not None and leaf.classname != "TLeafElement" and _packing(stored) is None
    if not is_simple_leaf or type(stored.interpretation) is not uproot.AsDtype:
        return None
    dtype: np.dtype[Any] = stored.interpretation.from_dtype
    return dtype if dtype.ndim == 1 and dtype.base.kind in "biuf" else None


def _is_jagged(stored: Any) -> bool:
    import uproot

    return isinstance(stored.interpretation, uproot.AsJagged)


def _content(stored: Any) -> Any:
    """The interpretation of a branch's values, whether or not they are in lists."""
    return stored.interpretation.content if _is_jagged(stored) else stored.interpretation


def _only_leaf(stored: Any) -> Any:
    """None for a list of several leaves."""
    leaves = stored.member("fLeaves")
    return leaves[0] if len(leaves) == 1 else None


def _packing(stored: Any) -> Packing | None:
    """None unless the branch holds Double32_t or Float16_t."""
    leaf = _only_leaf(stored)
    if leaf is None:
        return None
    if leaf.classname in ("TLeafD32", "TLeafF16"):
        return packing_of(leaf.member("fTitle"), is_float16=leaf.classname == "TLeafF16")
    if leaf.classname == "TLeafElement" and leaf.member("fType") in (*_DOUBLE32_CODES, *_FLOAT16_CODES):
        comment = "" if stored.streamer is None else stored.streamer.title
        return packing_of(comment, is_float16=leaf.member("fType") in _FLOAT16_CODES)
    return None


def _array_of(stored: Any, start: int, stop: int, kept: dict[str, Any] | None, interpretation: Any = None) -> Any:
    import uproot

    end = stop
    if isinstance(stored.interpretation, uproot.AsStridedObjects):
        # uproot fails on a range of these objects that ends where another basket starts.
        while end in stored.entry_offsets[:-1]:
            end += 1
    array = stored.array(interpretation, entry_start=start, entry_stop=end, array_cache=kept)
    return array[: stop - start]


def _as_bytes() -> Any:
    import uproot

    return uproot.AsJagged(uproot.AsDtype("u1"))


def _as_packed(stored: Any, packing: Packing) -> Any:
    """An interpretation that gives a packed branch's floats, or its numbers of steps."""
    import uproot

    shape = _content(stored).to_dtype.shape
    if packing.mantissa_bits:
        content = uproot.AsDouble32(0, 0, packing.mantissa_bits, shape)
    else:
        content = uproot.AsDtype(np.dtype((">u4" if packing.steps_per_unit else ">f4", shape)))
    return uproot.AsJagged(content) if _is_jagged(stored) else content
