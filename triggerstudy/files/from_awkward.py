"""Turns awkward's forms into branches, and its arrays into flat columns."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array, offsets_from_lengths
from triggerstudy.base.frozen import frozen
from triggerstudy.base.schema import TEXT, UNUSABLE_TYPE, Branch, leading_field
from triggerstudy.files.decoded import Decoded

_KINDS_OF_TEXT = ("string", "bytestring")


@frozen
class Leaf:
    """A field at the bottom of a form."""

    path: tuple[str, ...] = ()
    typename: str = ""
    dtype: str | None = None  # only numbers and text have one
    lists: tuple[str, ...] = ()  # a key for each list on the way down to it; the leaves of one list share it
    form_keys: tuple[str, ...] = ()  # of the forms on the way down to it; they name an RNTuple's columns
    indirect: bool = False  # whether an option or an index lies on that way

    @property
    def name(self) -> str:
        return ".".join(self.path)


def leaves_of(form: Any, path: tuple[str, ...] = ()) -> list[Leaf]:
    """Every field at the bottom of a form. Their paths start with `path`."""
    return list(_leaves(form, Leaf(path), optional=False))


def _leaves(form: Any, so_far: Leaf, optional: bool) -> Iterator[Leaf]:
    if form.is_numpy and form.inner_shape:
        form = form.to_RegularForm()
    if form.is_record:
        for name in form.fields:
            yield from _leaves(form.content(name), replace(so_far, path=(*so_far.path, name)), optional)
        return
    if form.form_key:
        so_far = replace(so_far, form_keys=(*so_far.form_keys, form.form_key))
    special_kind = form.parameter("__array__")  # such as text or a map
    lists_around = "var * " * len(so_far.lists)
    if form.is_option or form.is_indexed:
        yield from _leaves(form.content, replace(so_far, indirect=True), optional or form.is_option)
    elif form.parameter(UNUSABLE_TYPE):
        yield replace(so_far, typename=form.parameter(UNUSABLE_TYPE))
    elif special_kind in _KINDS_OF_TEXT:
        yield replace(so_far, typename=f"{lists_around}string", dtype=TEXT)
    elif form.is_list and special_kind is None:
        key = form.form_key or f"{lists_around}{so_far.name}"
        # A missing list is read as an empty one, so its values are not optional.
        yield from _leaves(form.content, replace(so_far, lists=(*so_far.lists, key)), optional=False)
    elif form.is_unknown:  # as in lists that are all empty
        yield replace(so_far, typename="float64", dtype="float64")
    else:
        yield replace(so_far, typename=f"{lists_around}{form.type}", dtype=_dtype(form, optional))


def _dtype(form: Any, optional: bool) -> str | None:
    if not form.is_numpy or np.dtype(form.primitive).kind not in "biuf":
        return None
    # A missing number becomes NaN, which needs a float. float32 can stay as it is.
    needs_nan = optional and form.primitive != "float32"
    if needs_nan or form.primitive == "float16":
        return "float64"
    return str(form.primitive)


def branches_of(leaves: Iterable[Leaf]) -> list[Branch]:
    """The branches of an RNTuple, or of an array of records."""
    by_name = {leaf.name: leaf for leaf in leaves}
    leaders = _leaders(by_name.values())
    branches = []
    for name, leaf in by_name.items():
        branch = Branch(name, leaf.typename, leaf.dtype, path=leaf.path[0], leaf=leaf.path[1:])
        branches.append(in_lists(branch, [leaders[key] for key in leaf.lists if key in leaders]))
    return branches


def in_lists(branch: Branch, leaders: list[str]) -> Branch:
    """The branch inside lists whose lengths these branches give, the outermost first."""
    if not leaders:
        return branch
    return branch._replace(lists=leaders[0], inner_lists=tuple(leaders[1:]))


def _leaders(leaves: Iterable[Leaf]) -> dict[str, str]:
    """For each list, the name of the leaf that gives its lengths: one of those that are quickest to read."""
    members: dict[str, list[Leaf]] = defaultdict(list)
    for leaf in leaves:
        if leaf.dtype:
            for key in leaf.lists:
                members[key].append(leaf)
    leaders = {}
    for key, own in members.items():
        least = min(map(_effort, own))
        leaders[key] = leading_field(leaf.name for leaf in own if _effort(leaf) == least)
    return leaders


def _effort(leaf: Leaf) -> tuple[bool, int]:
    """For sorting: numbers are quicker to read than text, and shallow lists quicker than deep ones."""
    return leaf.dtype == TEXT, len(leaf.lists)


def decoded_leaf(array: Any, branch: Branch) -> Decoded:
    """The branch's leaf of an awkward array, flat. Missing lists and texts are empty, and missing numbers are NaN."""
    import awkward as ak

    for name in branch.leaf:
        array = array[name]
    layout = ak.to_layout(array)
    all_offsets = []
    for _ in range(branch.depth):
        offsets, layout = _opened_lists(layout)
        all_offsets.append(offsets)
    if branch.dtype == TEXT:
        return Decoded.of_texts([_as_text(text) for text in layout.to_list()], tuple(all_offsets))
    if layout.is_numpy:
        return Decoded(np.ascontiguousarray(layout.data, branch.dtype), tuple(all_offsets))
    masked = ak.to_numpy(layout).astype(branch.dtype)
    return Decoded(np.ascontiguousarray(np.ma.filled(masked, np.nan)), tuple(all_offsets))


def _opened_lists(layout: Any) -> tuple[Array, Any]:
    """The offsets of the outermost lists, and the layout of what they hold."""
    present = layout.mask_as_bool(valid_when=True) if layout.is_option else None
    if layout.is_option or layout.is_indexed:
        layout = layout.project()
    if layout.is_numpy:  # of several dimensions
        layout = layout.to_RegularArray()
    layout = layout.to_ListOffsetArray64(True)
    offsets = np.asarray(layout.offsets.data)
    if present is not None:
        offsets = offsets[offsets_from_lengths(present)]  # an empty list in place of each missing one
    return offsets, layout.content[: offsets[-1]]


def _as_text(text: str | bytes | None) -> str:
    if isinstance(text, bytes):
        return text.decode(errors="surrogateescape")
    return text or ""
