"""Counts the events that each two paths both accept."""

import numpy as np

from triggerstudy.base.columns import Array, offsets_from_lengths

# A dense product costs the same however few paths fired. Where under one in this many did, a sparse one is cheaper.
_DENSE_ADVANTAGE = 12
_FEWEST_PATHS_FOR_SPARSE = 250  # with fewer, loading scipy.sparse takes longer than it saves
_BLOCK_VALUES = 2_000_000


def pair_sums(pattern: Array, path: Array, chance: Array, weight: Array, paths: int) -> Array:
    """For each two paths, Σ weight × chance × chance over the patterns in which both fired.

    The first three have an entry for each path that fired in each pattern, by rising pattern. `weight` has one for
    each pattern.
    """
    fired = np.bincount(pattern, minlength=len(weight))
    is_sparse = (fired * _DENSE_ADVANTAGE < paths) & (paths >= _FEWEST_PATHS_FOR_SPARSE)
    total = np.zeros((paths, paths))
    for product, is_own in ((_sparse_product, is_sparse), (_dense_product, ~is_sparse)):
        rows = np.flatnonzero(is_own & (fired > 0))
        if len(rows):
            entries = is_own.take(pattern)
            total += product(offsets_from_lengths(fired[rows]), path[entries], chance[entries], weight[rows], paths)
    return total


def _sparse_product(offsets: Array, path: Array, chance: Array, weight: Array, paths: int) -> Array:
    from scipy.sparse import csr_array

    shape = (len(weight), paths)
    plain = csr_array((chance, path, offsets), shape)
    weighted = csr_array((chance * weight.repeat(np.diff(offsets)), path, offsets), shape)
    return (plain.T.tocsr() @ weighted).toarray()


def _dense_product(offsets: Array, path: Array, chance: Array, weight: Array, paths: int) -> Array:
    total = np.zeros((paths, paths))
    step = max(_BLOCK_VALUES // paths, 1)
    for start in range(0, len(weight), step):
        own_weight = weight[start : start + step]
        own_offsets = offsets[start : start + step + 1]
        entries = slice(own_offsets[0], own_offsets[-1])
        row = np.arange(len(own_weight)).repeat(np.diff(own_offsets))
        # A matrix times itself takes half the time, so the weights go in as square roots, with their signs apart.
        matrix = np.zeros((len(own_weight), paths))
        matrix[row, path[entries]] = chance[entries] * np.sqrt(np.abs(own_weight)).take(row)
        negative = matrix[own_weight < 0]
        total += matrix.T @ matrix
        if len(negative):
            total -= 2 * (negative.T @ negative)
    return total
