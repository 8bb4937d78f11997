"""Awkward's forms and arrays to branches and flat columns."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import awkward as ak
import numpy as np

from triggerstudy.base.columns import Column
from triggerstudy.base.schema import Branch, leading_field


class Leaf(NamedTuple):
    path: tuple[str, ...]
    dtype: str | None
    lists: str | None  # equal for the leaves of one list of records
    typename: str
    key: str | None = None  # of its form, if its values are stored as they are


def leaves(form: Any, path: tuple[str, ...] = (), lists: str | None = None, optional: bool = False) -> Iterator[Leaf]:
    """Every field at the bottom of a form. Only numbers, and lists of them one deep, have a dtype."""
    if form.is_numpy and form.inner_shape:
        form = form.to_RegularForm()
    if form.is_record:
        for name in form.fields:
            yield from leaves(form.content(name), (*path, name), lists, optional)
    elif form.is_option or form.is_indexed:
        yield from leaves(form.content, path, lists, optional or form.is_option)
    elif form.is_list and lists is None and form.parameter("__array__") is None:
        yield from leaves(form.content, path, form.form_key or ".".join(path))
    elif form.is_unknown:
        yield Leaf(path, "float64", lists, "float64")
    else:
        dtype = form.primitive if form.is_numpy and np.dtype(form.primitive).kind in "biuf" else None
        if dtype == "float16" or (dtype and optional and dtype != "float32"):
            dtype = "float64"
        yield Leaf(
            path,
            dtype,
            lists,
            str(form.type) if lists is None else f"var * {form.type}",
            None if optional else form.form_key,
        )


def branches_of(leaves: Iterable[Leaf]) -> list[Branch]:
    """The branches of an RNTuple, or of an array of records."""
    found = {".".join(leaf.path): leaf for leaf in leaves}
    sharing = defaultdict(list)
    for name, leaf in found.items():
        if leaf.dtype and leaf.lists is not None:
            sharing[leaf.lists].append(name)
    leaders = {key: leading_field(names) for key, names in sharing.items()}
    return [
        Branch(name, leaf.typename, leaf.dtype, leaders.get(leaf.lists or ""), leaf.path[0], leaf.path[1:])
        for name, leaf in found.items()
    ]


def column(array: Any, branch: Branch) -> Column:
    """One leaf of an array, flat."""
    for name in branch.leaf:
        array = array[name]
    layout, offsets = ak.to_layout(array), None
    if branch.lists is not None:
        if layout.is_option or layout.is_indexed:
            layout = ak.to_packed(ak.fill_none(layout, [], axis=0), highlevel=False)
        layout = layout.to_ListOffsetArray64(True)
        offsets = np.asarray(layout.offsets.data)
        layout = layout.content[: offsets[-1]]
    values = layout.data if layout.is_numpy else np.ma.filled(ak.to_numpy(layout).astype(branch.dtype), np.nan)
    return Column(np.ascontiguousarray(values, branch.dtype), offsets)
