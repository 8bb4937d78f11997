"""Where the columns that a study needs lie in one file, and how much memory they take."""

from collections.abc import Collection
from dataclasses import field

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.base.schema import Branch, Schema, branch_and_level
from triggerstudy.files.cache import Cache
from triggerstudy.files.event_file import same_event_file
from triggerstudy.files.extents import Extent
from triggerstudy.files.fast.storage import Storage
from triggerstudy.files.headers import Header, version_of
from triggerstudy.files.retries import attempted
from triggerstudy.files.sources import Source
from triggerstudy.files.stamps import stamp_here

_OFFSET_BYTES = 8  # for each entry of each collection


@frozen
class Layout:
    """Of some columns in one file."""

    columns: tuple[str, ...]
    branches: dict[str, Branch]  # that are read for them
    extent: Extent  # of all those together, between the basket edges of the largest
    divisible: bool  # whether a part of one of those baskets can be read in less memory than all of it
    storage: dict[str, Storage | None] = field(default_factory=dict)  # absent if the layout was cached


def read_layout(source: Source, header: Header, columns: tuple[str, ...], cache: Cache | None = None) -> Layout:
    """Columns that the file lacks are passed over. Raises FileError if it cannot be read."""
    event_numbers = [name for pair in header.event_number_pairs for name in pair]
    branches = _branches_behind(header.schema, [*columns, *event_numbers])
    boundaries = np.array(header.boundaries)
    no_bytes = Extent(boundaries, sizes=np.zeros(len(boundaries) - 1, np.int64))
    if source.array is not None or not header.entries or not branches:
        return Layout(columns, branches, no_bytes, divisible=True)
    key = f"layout {version_of(source, header.fingerprint, header.stamp)} {sorted(branches)}"
    cached = None if cache is None else cache.get(key)
    if cached is not None:
        edges, sizes, divisible = cached
        return Layout(columns, branches, Extent(edges, sizes), divisible=bool(divisible.item()))
    layout = attempted(source, lambda: _measured(source, header, columns, branches))
    if cache is not None:
        cache.put(key, [layout.extent.edges, layout.extent.sizes, np.array([layout.divisible])])
    return layout


def _branches_behind(schema: Schema, columns: Collection[str]) -> dict[str, Branch]:
    """The columns' own branches, and those that give the lengths of their lists."""
    branches = {}
    for column in columns:
        name, _ = branch_and_level(column)
        branch = schema.by_name.get(name)
        if branch is not None and branch.dtype is not None:
            branches[branch.name] = branch
            if branch.lists is not None:
                branches[branch.lists] = schema.by_name[branch.lists]
    return branches


def _measured(source: Source, header: Header, columns: tuple[str, ...], branches: dict[str, Branch]) -> Layout:
    file = same_event_file(source, stamp_here(source, header.stamp), header.fingerprint)
    extents = {name: file.extent(branch) for name, branch in branches.items()}
    storage = {name: file.storage(branch) for name, branch in branches.items()}
    largest = max(extents, key=lambda name: extents[name].total_bytes)
    edges = np.unique(extents[largest].edges.clip(max=header.entries))
    collections = {branch.lists for branch in branches.values() if branch.lists}
    sizes: Array = np.diff(edges) * float(_OFFSET_BYTES * len(collections))
    for extent in extents.values():
        sizes += extent.bytes_between(edges)
    largest_storage = storage[largest]
    divisible = largest_storage is not None and largest_storage.divisible
    return Layout(columns, branches, Extent(edges, sizes.astype(np.int64)), divisible, storage)
