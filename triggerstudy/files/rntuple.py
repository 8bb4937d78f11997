"""An RNTuple, through uproot."""

import re
import threading
from collections import defaultdict
from functools import cached_property
from typing import Any

import numpy as np
from uproot import const

from triggerstudy.base.columns import Array, Column
from triggerstudy.base.schema import Branch
from triggerstudy.files import from_awkward as layouts
from triggerstudy.files.fast.pages import Pages


class RNTuple:
    aliases: tuple[tuple[str, str], ...] = ()

    def __init__(self, ntuple: Any) -> None:
        self._ntuple, self._lock = ntuple, threading.Lock()
        self.entries = int(ntuple.num_entries)

    @cached_property
    def _leaves(self) -> dict[str, layouts.Leaf]:
        # Field by field: uproot's own listing takes time quadratic in their number, seconds for NanoAOD.
        paths = defaultdict(list)
        for field in self._ntuple.all_fields:
            paths[(field.path or "").partition(".")[0]].append(field.path)
        found: list[layouts.Leaf] = []
        for field in (field for field in self._ntuple.fields if not field.name.startswith("_collection")):
            try:
                found += layouts.leaves(self._ntuple.field_form(field.field_id, paths[field.name]), (field.name,))
            except (NotImplementedError, RuntimeError):
                found.append(layouts.Leaf((field.name,), None, None, field.typename))
        return {".".join(leaf.path): leaf for leaf in found}

    def branches(self) -> list[Branch]:
        return layouts.branches_of(self._leaves.values())

    def starts(self) -> list[Array]:
        return [np.array([cluster.num_first_entry for cluster in self._ntuple.cluster_summaries], np.int64)]

    def storage(self, branch: Branch) -> Pages | None:
        leaf = self._leaves[".".join((branch.path, *branch.leaf))]
        pages, index = self._pages(leaf.key), self._pages(leaf.lists)
        if pages is None or pages.dtype != branch.dtype or (leaf.lists is not None and index is None):
            return None
        return pages._replace(ends=index) if branch.lists == branch.name else pages

    def _pages(self, form_key: str | None) -> Pages | None:
        """None for a column that starts late, is packed to fewer bits, or changes its type between clusters."""
        if not (found := re.fullmatch(r"column-(\d+)", form_key or "")):
            return None
        number, clusters = int(found[1]), self._ntuple.page_link_list
        column = self._ntuple.column_records[number]
        dtype = const.rntuple_col_num_to_dtype_dict[column.type].replace("bit", "bool")
        if column.first_element_index or any(number >= len(own) or own[number].suppressed for own in clusters):
            return None
        encodings = const.rntuple_split_types, const.rntuple_zigzag_types, const.rntuple_delta_types
        split, zigzag, delta = (column.type in types for types in encodings)
        pages = [
            [
                (page.locator.offset, page.locator.num_bytes, page.num_elements, page.has_checksum)
                for page in own[number].pages
            ]
            for own in clusters
        ]
        return Pages(dtype, split, zigzag, delta, np.append(self.starts()[0], self.entries), pages)

    def read(self, branch: Branch, start: int, stop: int) -> Column:
        with self._lock:
            field = self._ntuple[".".join((branch.path, *branch.leaf))]
        return layouts.column(
            field.array(entry_start=start, entry_stop=stop, array_cache=None), branch._replace(leaf=())
        )
