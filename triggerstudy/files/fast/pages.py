"""Reads the pages of an RNTuple's plain numeric field straight from a local file.

Unlike uproot, this unpacks only the pages that are wanted, and a collection's offsets once for all its fields.
"""

import numpy as np

from triggerstudy.base.columns import Array, Column
from triggerstudy.base.frozen import frozen
from triggerstudy.base.schema import Branch
from triggerstudy.files.extents import covering
from triggerstudy.files.fast.compression import decompress
from triggerstudy.files.fast.storage import Fetch, NotPlain, Places
from triggerstudy.files.rntuple import CHECKSUM_BYTES, PageTable, RNTuple, check_page

_MOST_VALUES_IN_SMALL_PAGE = 4_000_000  # ROOT's pages hold up to 1 MB, but uproot writes one for a whole cluster


@frozen
class _PagedColumn:
    """One of an RNTuple's columns, and how its values are encoded within each page."""

    table: PageTable
    dtype: str
    split: bool  # the first bytes of all values, then their second bytes, and so on
    zigzag: bool  # 0, -1, 1, -2 are stored as 0, 1, 2, 3
    delta: bool  # each is stored as its difference from the one before

    def values(self, fetch: Fetch, start: int, stop: int) -> Array:
        if start == stop:
            return np.empty(0, self.dtype)
        if not 0 <= start < stop <= self.table.first_values[-1]:
            raise ValueError("a column does not hold as many values as its entries need")
        pages = covering(self.table.first_values, start, stop)
        first = self.table.first_values[pages.start]
        edges = self.table.first_values[pages.start : pages.stop + 1] - first
        values = np.empty(edges[-1], self.dtype)
        for page, page_start, page_stop in zip(pages, edges, edges[1:]):
            out = values[page_start:page_stop]
            self._decode(self._content(fetch, page, out), out)
        return values[start - first : stop - first]

    def _content(self, fetch: Fetch, page: int, out: Array) -> Array:
        """A page's bytes, checked and unpacked."""
        position = int(self.table.positions[page])
        size = int(self.table.sizes[page])
        stored = fetch(position, size + CHECKSUM_BYTES)
        if self.table.has_checksum[page]:
            check_page(stored)
        unpacked = (len(out) + 7) // 8 if self.dtype == "bool" else out.nbytes  # a bool is stored as one bit
        content = stored if size == unpacked else decompress(stored[:size], unpacked)
        return np.frombuffer(content, np.uint8, unpacked)

    def _decode(self, content: Array, out: Array) -> None:
        out_bytes = out.view(np.uint8)
        if self.dtype == "bool":
            out_bytes[:] = np.unpackbits(content, count=len(out), bitorder="little")
        elif self.split:
            for byte, plane in enumerate(content.reshape(out.itemsize, -1)):
                out_bytes[byte :: out.itemsize] = plane
        else:
            out_bytes[:] = content
        if self.zigzag:
            halves = (out.view(f"u{out.itemsize}") >> 1).view(out.dtype)
            out[:] = halves ^ -(out & 1)
        if self.delta:
            np.cumsum(out, out=out)


@frozen
class Pages:
    """The storage of an RNTuple's field."""

    cluster_edges: Array  # the first entry of each cluster, and the end of the last
    column: _PagedColumn
    list_ends: _PagedColumn | None  # if it holds lists: where each ends, counted from its cluster's first value

    @property
    def divisible(self) -> bool:
        return bool(np.diff(self.column.table.first_values).max(initial=0) <= _MOST_VALUES_IN_SMALL_PAGE)

    def places(self, start: int, stop: int) -> Places:
        clusters = covering(self.cluster_edges, start, stop)
        table = self.column.table
        pages = slice(table.first_pages[clusters.start], table.first_pages[clusters.stop])
        return Places(table.positions[pages], table.sizes[pages] + CHECKSUM_BYTES)

    def read(self, fetch: Fetch, start: int, stop: int, offsets: Array | None) -> Column:
        if self.list_ends is None:
            return Column(self.column.values(fetch, start, stop))
        first = self._first_value(fetch, start)
        end = self._first_value(fetch, stop)
        values = self.column.values(fetch, first, end)
        if offsets is None:
            offsets = np.insert(self._ends(fetch, start, stop) - first, 0, 0)
        if len(values) != offsets[-1]:
            raise ValueError("a column does not hold as many values as its entries need")
        return Column(values, offsets)

    def _first_value(self, fetch: Fetch, entry: int) -> int:
        """Where an entry's list starts, counted over the whole column."""
        cluster = np.searchsorted(self.cluster_edges, entry)
        if self.cluster_edges[cluster] == entry:
            return int(self.column.table.cluster_edges[cluster])
        return int(self._ends(fetch, entry - 1, entry)[0])

    def _ends(self, fetch: Fetch, start: int, stop: int) -> Array:
        """Where the lists of these entries end, counted over the whole column."""
        assert self.list_ends is not None
        entries_by_cluster = np.diff(self.cluster_edges.clip(start, stop))
        cluster_starts = np.repeat(self.column.table.cluster_edges[:-1], entries_by_cluster)
        ends: Array = self.list_ends.values(fetch, start, stop).astype(np.int64) + cluster_starts
        return ends


def pages_of(tree: RNTuple, branch: Branch) -> Pages:
    """Raises NotPlain unless the field holds numbers, or lists of them, that are never missing."""
    leaf = tree.leaf(branch)
    numbers = tree.columns_of(branch)
    # Other keys mark a field that is computed from its column, as a collection's size is.
    stored_as_it_is = leaf.form_keys == tuple(f"column-{number}" for number in numbers)
    if not branch.is_plain or leaf.indirect or not stored_as_it_is or len(numbers) != 1 + branch.depth:
        raise NotPlain
    columns = [_paged_column(tree, number) for number in numbers]
    has_a_value_for_each_entry = np.array_equal(columns[0].table.cluster_edges, tree.cluster_edges)
    if columns[-1].dtype != branch.dtype or not has_a_value_for_each_entry:
        raise NotPlain
    return Pages(tree.cluster_edges, column=columns[-1], list_ends=columns[0] if leaf.lists else None)


def _paged_column(tree: RNTuple, number: int) -> _PagedColumn:
    from uproot import const

    record = tree.ntuple.column_records[number]
    starts_late = record.first_element_index != 0
    changes_type = any(columns[number].suppressed for columns in tree.ntuple.page_link_list)
    if starts_late or changes_type:
        raise NotPlain
    return _PagedColumn(
        table=tree.pages(number),
        dtype=const.rntuple_col_num_to_dtype_dict[record.type].replace("bit", "bool"),
        split=record.type in const.rntuple_split_types,
        zigzag=record.type in const.rntuple_zigzag_types,
        delta=record.type in const.rntuple_delta_types,
    )
