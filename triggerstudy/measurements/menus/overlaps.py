"""Counts the events in which each two paths both fired."""

import numpy as np

from triggerstudy.base.columns import Array, members
from triggerstudy.stats.sums import Sums

# A matrix product costs the same however few paths fired. Where under one in this many did, listing pairs is cheaper.
_PRODUCT_ADVANTAGE = 25
_BLOCK_VALUES = 2_000_000


def overlap_sums(fired: Array, sums: Sums) -> Sums:
    """From a (pattern, path) mask and each pattern's sums. A path's own sums are on the diagonal."""
    paths = fired.shape[1]
    is_sparse = np.count_nonzero(fired, axis=1) * _PRODUCT_ADVANTAGE < paths
    total = Sums.zeros((paths, paths))
    for count, rows in ((_by_listing, np.flatnonzero(is_sparse)), (_by_multiplying, np.flatnonzero(~is_sparse))):
        for block in np.array_split(rows, len(rows) * paths // _BLOCK_VALUES + 1):
            total += count(fired[block], sums[block])
    np.rint(total.n, out=total.n)  # the products go through square roots
    return total


def _by_listing(fired: Array, sums: Sums) -> Sums:
    paths = fired.shape[1]
    pattern, path = np.divmod(np.flatnonzero(fired), paths)
    first, second = members(np.searchsorted(pattern, np.arange(len(fired) + 1)), pattern)
    pair = path.take(first) * paths + path.take(second)
    return sums[pattern.take(first)].grouped(pair, paths * paths).mapped(lambda values: values.reshape(paths, paths))


def _by_multiplying(fired: Array, sums: Sums) -> Sums:
    def product(weights: Array) -> Array:
        # A matrix times itself takes half the time, so the weights go in as square roots, with their signs apart.
        positive = fired[weights > 0] * np.sqrt(weights[weights > 0])[:, np.newaxis]
        negative = fired[weights < 0] * np.sqrt(-weights[weights < 0])[:, np.newaxis]
        return positive.T @ positive - negative.T @ negative

    return sums.mapped(product)
