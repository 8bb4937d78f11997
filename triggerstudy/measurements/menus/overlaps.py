"""Counts the events that each two paths both accept."""

import math

import numpy as np

from triggerstudy.base.columns import Array, offsets_from_lengths

# A dense product costs the same however few paths fired. Where under one in this many did, a sparse one is cheaper.
_DENSE_ADVANTAGE = 12
_BITS_ADVANTAGE = 30  # the same for a product of bits
_FEWEST_PATTERNS_FOR_BITS = 1000
_WORDS_AT_ONCE = 256  # of each path, so that those of all paths stay in the processor's cache
_FEWEST_PATHS_FOR_SPARSE = 250  # with fewer, loading scipy.sparse takes longer than it saves
_BLOCK_VALUES = 2_000_000


def pair_sums(pattern: Array, path: Array, chance: Array, weight: Array, paths: int) -> Array:
    """For each two paths, Σ weight × chance × chance over the patterns in which both fired.

    The first three have an entry for each path that fired in each pattern, by rising pattern. `weight` has one for
    each pattern.
    """
    fired = np.bincount(pattern, minlength=len(weight))
    may_be_sparse = paths >= _FEWEST_PATHS_FOR_SPARSE
    by_bits = _is_plain(chance, weight) & ~(may_be_sparse & (fired * _BITS_ADVANTAGE < paths))
    is_sparse = ~by_bits & may_be_sparse & (fired * _DENSE_ADVANTAGE < paths)
    is_dense = ~by_bits & ~is_sparse
    total = np.zeros((paths, paths))
    for product, is_own in ((_bit_product, by_bits), (_sparse_product, is_sparse), (_dense_product, is_dense)):
        rows = np.flatnonzero(is_own & (fired > 0))
        if len(rows):
            entries = is_own.take(pattern)
            total += product(offsets_from_lengths(fired[rows]), path[entries], chance[entries], weight[rows], paths)
    return total


def _is_plain(chance: Array, weight: Array) -> Array:
    """Which patterns need only be counted. Without weights most have the same sum, since they occur just once."""
    if len(weight) >= _FEWEST_PATTERNS_FOR_BITS and (chance == 1).all():
        is_usual = weight == np.median(weight)
        if np.count_nonzero(is_usual) >= _FEWEST_PATTERNS_FOR_BITS:
            return is_usual
    return np.zeros(len(weight), bool)


def _bit_product(offsets: Array, path: Array, _chance: Array, weight: Array, paths: int) -> Array:
    """For equal weights. Each path has a bit for each pattern, and two paths' overlap is the bits set in both."""
    counts = np.zeros((paths, paths), np.int64)
    step = 64 * _WORDS_AT_ONCE
    for start in range(0, len(weight), step):
        own_offsets = offsets[start : start + step + 1]
        patterns = len(own_offsets) - 1
        width = 64 * math.ceil(patterns / 64)
        fired = np.zeros(paths * width, bool)
        pattern = np.arange(patterns).repeat(np.diff(own_offsets))
        fired[path[own_offsets[0] : own_offsets[-1]] * width + pattern] = True
        words = np.packbits(fired).view(np.uint64).reshape(paths, -1)
        for first in np.flatnonzero(words.any(axis=1)):
            counts[first, first:] += np.bitwise_count(words[first] & words[first:]).sum(axis=1, dtype=np.uint16)
    return weight[0] * (counts + np.triu(counts, 1).T)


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
