"""Turns awkward's forms into branches, and its arrays into flat columns."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from triggerstudy.base.columns import Column
from triggerstudy.base.schema import Branch, leading_field


@dataclass(frozen=True)
class Leaf:
    """A field at the bottom of a form."""

    path: tuple[str, ...] = ()
    typename: str = ""
    dtype: str | None = None  # only numbers, and lists of them one deep, have one
    lists: str | None = None  # equal for the leaves of one list of records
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
    is_text = form.parameter("__array__") is not None
    if form.is_option or form.is_indexed:
        yield from _leaves(form.content, replace(so_far, indirect=True), optional or form.is_option)
    elif form.is_list and so_far.lists is None and not is_text:
        # A missing list is read as an empty one, so its values are not optional.
        yield from _leaves(form.content, replace(so_far, lists=form.form_key or so_far.name), optional=False)
    elif form.is_unknown:  # as in lists that are all empty
        yield replace(so_far, typename="float64", dtype="float64")
    else:
        typename = str(form.type) if so_far.lists is None else f"var * {form.type}"
        yield replace(so_far, typename=typename, dtype=_dtype(form, optional))


def _dtype(form: Any, optional: bool) -> str | None:
    if not form.is_numpy or np.dtype(form.primitive).kind not in "biuf":
        return None
    needs_nan = optional and form.primitive != "float32"  # which stands for a missing value
    if needs_nan or form.primitive == "float16":
        return "float64"
    return str(form.primitive)


def branches_of(leaves: Iterable[Leaf]) -> list[Branch]:
    """The branches of an RNTuple, or of an array of records."""
    by_name = {leaf.name: leaf for leaf in leaves}
    collections: dict[str, list[str]] = defaultdict(list)
    for name, leaf in by_name.items():
        if leaf.dtype and leaf.lists is not None:
            collections[leaf.lists].append(name)
    leaders = {lists: leading_field(names) for lists, names in collections.items()}
    branches = []
    for name, leaf in by_name.items():
        lists = leaders.get(leaf.lists or "")
        branches.append(Branch(name, leaf.typename, leaf.dtype, lists, path=leaf.path[0], leaf=leaf.path[1:]))
    return branches


def column_of(array: Any, branch: Branch) -> Column:
    """The branch's leaf of an awkward array, flat. Missing lists are empty, and missing numbers are NaN."""
    import awkward as ak

    for name in branch.leaf:
        array = array[name]
    layout = ak.to_layout(array)
    offsets = None
    if branch.lists is not None:
        if layout.is_option or layout.is_indexed:
            layout = ak.to_packed(ak.fill_none(layout, [], axis=0), highlevel=False)
        layout = layout.to_ListOffsetArray64(True)
        offsets = np.asarray(layout.offsets.data)
        layout = layout.content[: offsets[-1]]
    if layout.is_numpy:
        return Column(np.ascontiguousarray(layout.data, branch.dtype), offsets)
    masked = ak.to_numpy(layout).astype(branch.dtype)
    return Column(np.ascontiguousarray(np.ma.filled(masked, np.nan)), offsets)
