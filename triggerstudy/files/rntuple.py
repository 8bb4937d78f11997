"""An RNTuple, read by uproot into awkward arrays."""

import queue
import re
import threading
from collections import defaultdict
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import xxhash

from triggerstudy.base.columns import Array, offsets_from_lengths
from triggerstudy.base.schema import TEXT, Branch
from triggerstudy.files.decoded import Decoded
from triggerstudy.files.extents import Extent, covering
from triggerstudy.files.from_awkward import Leaf, branches_of, decoded_leaf, leaves_of

CHECKSUM_BYTES = 8  # after a page that has one
_OFFSET_BYTES = 8
_MAP = re.compile(r"std::\w*map<")
_COLUMN_KEY = re.compile(r"column-(\d+)")


class PageTable(NamedTuple):
    """Where the pages of one of an RNTuple's columns lie in the file."""

    positions: Array
    sizes: Array  # as stored, without the checksum
    has_checksum: Array
    first_values: Array  # of each page, and the end of the last, counted over the whole column
    first_pages: Array  # of each cluster, and the end of the last

    @property
    def cluster_edges(self) -> Array:
        """The first value of each cluster, and the end of the last."""
        return self.first_values[self.first_pages]


class RNTuple:
    """Wraps uproot's RNTuple."""

    aliases: tuple[tuple[str, str], ...] = ()

    def __init__(self, ntuple: Any) -> None:
        self.ntuple = ntuple
        self.entries = int(ntuple.num_entries)
        self._lock = threading.Lock()
        self._page_tables: dict[int, PageTable] = {}

    def branches(self) -> list[Branch]:
        return branches_of(self._leaves.values())

    def basket_starts(self) -> list[Array]:
        """Clusters play the part of baskets, and are the same for every field."""
        return [self.cluster_edges]

    def extent(self, branch: Branch) -> Extent:
        columns = self.columns_of(branch)
        edges = self.pages(columns[-1]).cluster_edges if columns else self.cluster_edges
        sizes = np.diff(edges) * (1 if branch.dtype == TEXT else np.dtype(branch.dtype).itemsize)
        if not branch.is_plain:
            for offsets_column in columns[:-1]:
                sizes += np.diff(self.pages(offsets_column).cluster_edges) * _OFFSET_BYTES
        return Extent(self.cluster_edges, sizes)

    def read(self, branch: Branch, start: int, stop: int, objects: dict[str, Any]) -> Decoded:
        """Every field is stored apart, so there are no `objects` to keep."""
        with self._lock:
            field = self.ntuple[branch_path(branch)]
        for column in self.columns_of(branch):
            self._check_pages(self.pages(column), covering(self.cluster_edges, start, stop))
        array = field.array(entry_start=start, entry_stop=stop, array_cache=None)
        return decoded_leaf(array, branch._replace(leaf=()))

    @cached_property
    def cluster_edges(self) -> Array:
        """The first entry of each cluster, and the end of the last."""
        starts = [cluster.num_first_entry for cluster in self.ntuple.cluster_summaries]
        return np.array([*starts, self.entries], np.int64)

    def leaf(self, branch: Branch) -> Leaf:
        return self._leaves[branch_path(branch)]

    def columns_of(self, branch: Branch) -> list[int]:
        """The numbers of the columns that hold a branch. That of its values comes last."""
        matches = [_COLUMN_KEY.match(key) for key in self.leaf(branch).form_keys]
        return [int(match[1]) for match in matches if match]

    def pages(self, column: int) -> PageTable:
        with self._lock:
            if column not in self._page_tables:
                self._page_tables[column] = self._page_table(column)
            return self._page_tables[column]

    def _page_table(self, column: int) -> PageTable:
        pages = []
        first_pages = [0]
        for columns in self.ntuple.page_link_list:
            if column < len(columns):  # it may have been added after the first clusters were written
                pages += columns[column].pages
            first_pages.append(len(pages))
        return PageTable(
            positions=np.array([page.locator.offset for page in pages], np.int64),
            sizes=np.array([page.locator.num_bytes for page in pages], np.int64),
            has_checksum=np.array([page.has_checksum for page in pages], bool),
            first_values=offsets_from_lengths(np.array([page.num_elements for page in pages], np.int64)),
            first_pages=np.array(first_pages),
        )

    def _check_pages(self, table: PageTable, clusters: range) -> None:
        """uproot does not look at the checksums of pages, so they are fetched once more for that."""
        spans = []
        for page in range(table.first_pages[clusters.start], table.first_pages[clusters.stop]):
            if table.has_checksum[page]:
                position = int(table.positions[page])
                spans.append((position, position + int(table.sizes[page]) + CHECKSUM_BYTES))
        if spans:
            for chunk in self.ntuple.file.source.chunks(spans, queue.Queue()):
                check_page(chunk.raw_data.data)

    @cached_property
    def _leaves(self) -> dict[str, Leaf]:
        # Field by field: uproot's own listing takes time quadratic in their number, seconds for NanoAOD.
        paths_under = defaultdict(list)
        for field in self.ntuple.all_fields:
            top = (field.path or "").partition(".")[0]
            paths_under[top].append(field.path)
        leaves = []
        for field in self.ntuple.fields:
            if field.name.startswith("_collection"):
                continue  # nameless; the fields that are projected from it show its content
            if _MAP.search(field.typename):
                leaves.append(Leaf((field.name,), field.typename))
                continue
            try:
                leaves += leaves_of(self.ntuple.field_form(field.field_id, paths_under[field.name]), (field.name,))
            except (NotImplementedError, RuntimeError):
                leaves.append(Leaf((field.name,), field.typename))
        return {leaf.name: leaf for leaf in leaves}


def branch_path(branch: Branch) -> str:
    """Its name within its own RNTuple, without a friend's prefix."""
    return ".".join((branch.path, *branch.leaf))


def check_page(page_and_checksum: memoryview) -> None:
    checksum = int.from_bytes(page_and_checksum[-CHECKSUM_BYTES:], "little")
    if xxhash.xxh3_64_intdigest(page_and_checksum[:-CHECKSUM_BYTES]) != checksum:
        raise ValueError("a page's checksum does not match")
