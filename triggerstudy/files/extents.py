"""How the bytes of a branch are spread over its entries."""

from collections.abc import Sequence

import numpy as np

from triggerstudy.base.columns import Array, offsets_from_lengths
from triggerstudy.base.frozen import frozen
from triggerstudy.base.schema import Branch

TABLE_ITEM_BYTES = 4  # a basket of lists ends with a table of where each entry starts


@frozen
class Extent:
    """The baskets of a TTree's branch or the clusters of an RNTuple's field, and what each takes in memory."""

    edges: Array  # the first entry of each, and the end of the last
    sizes: Array  # bytes once decoded, roughly

    @classmethod
    def of_baskets(cls, branch: Branch, edges: Array, stored_sizes: Array, unpacked_total: int) -> "Extent":
        """A tree's header gives only the sum of its baskets' unpacked sizes, so each is estimated.

        A basket holds its share by stored size, or, in case it compresses unusually well, its share by entries.
        """
        entries = max(int(edges[-1]), 1)
        if branch.lists is not None:
            unpacked_total = max(unpacked_total - TABLE_ITEM_BYTES * entries, 0)
        shares = np.maximum(stored_sizes / max(stored_sizes.sum(), 1), np.diff(edges) / entries)
        return cls(edges, (shares * unpacked_total).astype(np.int64))

    @property
    def total_bytes(self) -> int:
        return int(self.sizes.sum())

    def bytes_between(self, entries: Array | Sequence[int]) -> Array:
        """The bytes from each of these entries to the next."""
        return np.diff(np.interp(entries, self.edges, offsets_from_lengths(self.sizes)))


def covering(edges: Array, start: int, stop: int) -> range:
    """The numbers of the parts, between these edges, that hold the range from `start` to `stop`."""
    return range(np.searchsorted(edges, start, "right") - 1, np.searchsorted(edges, stop))
