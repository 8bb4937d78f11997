"""Counts the events that each two paths both accept.

That is the product of a matrix (pattern, path) with itself. Each pattern goes into whichever of three ways to multiply
is the cheapest for it: as bits, as a sparse matrix or as a dense one.
"""

from typing import NamedTuple

import numpy as np

from triggerstudy.base.columns import Array, members, offsets_from_lengths, take

# A dense product costs the same however few paths fired. Where under one in this many did, a sparse one is cheaper.
_DENSE_ADVANTAGE = 12
_BITS_ADVANTAGE = 100  # the same for a product of bits
_FEWEST_PATHS_FOR_SPARSE = 250  # with fewer, loading scipy.sparse takes longer than it saves
_FEWEST_PATTERNS_FOR_BITS = 1000
_FEWEST_OF_ONE_WEIGHT = 8  # for them to be given a word
_BITS_IN_A_WORD = 64
_BLOCK_VALUES = 2_000_000


class _Matrix(NamedTuple):
    """The paths that fired in some patterns."""

    offsets: Array  # where each pattern's firings start
    pattern: Array  # of each firing, as are the next two
    path: Array
    chance: Array
    weight: Array  # of each pattern
    paths: int

    def only(self, patterns: Array) -> "_Matrix":
        pattern, firings = members(self.offsets, patterns)
        offsets = offsets_from_lengths(take(self.offsets[1:], patterns) - take(self.offsets, patterns))
        weight = take(self.weight, patterns)
        return _Matrix(offsets, pattern, take(self.path, firings), take(self.chance, firings), weight, self.paths)


def pair_sums(pattern: Array, path: Array, chance: Array, weight: Array, paths: int) -> Array:
    """For each two paths, Σ weight × chance × chance over the patterns in which both fired.

    The first three have an entry for each path that fired in each pattern, by rising pattern. `weight` has one for
    each pattern.
    """
    offsets = np.searchsorted(pattern, np.arange(len(weight) + 1))
    matrix = _Matrix(offsets, pattern, path, chance, weight, paths)
    fired = np.diff(offsets)
    may_be_sparse = paths >= _FEWEST_PATHS_FOR_SPARSE
    too_few_for_bits = may_be_sparse & (fired * _BITS_ADVANTAGE < paths)
    by_bits = _is_plain(chance, weight) & (fired > 0) & ~too_few_for_bits
    is_left = ~by_bits & (fired > 0)
    is_sparse = is_left & may_be_sparse & (fired * _DENSE_ADVANTAGE < paths)
    if np.count_nonzero(is_sparse) * paths < _BLOCK_VALUES:
        is_sparse[:] = False  # so few are not worth loading scipy.sparse for

    total = _dense_product(matrix, np.flatnonzero(is_left & ~is_sparse))
    if is_sparse.any():
        total += _sparse_product(matrix.only(np.flatnonzero(is_sparse)))
    if by_bits.any():
        total += _bit_product(matrix, np.flatnonzero(by_bits))
    return total


def _is_plain(chance: Array, weight: Array) -> Array:
    """Which patterns need only be counted. Without weights many have the same sum, since they occur equally often."""
    if len(weight) < _FEWEST_PATTERNS_FOR_BITS or not (chance == 1).all():
        return np.zeros(len(weight), bool)
    # Once they are sorted, a weight that occurs often enough equals the one `reach` places before it.
    ordered = np.sort(weight)
    reach = _FEWEST_OF_ONE_WEIGHT - 1
    is_usual = ordered[reach:] == ordered[:-reach]
    return np.isin(weight, np.unique(ordered[reach:][is_usual]))


def _bit_product(matrix: _Matrix, patterns: Array) -> Array:
    """Each path has a bit for each pattern, and two paths' overlap is the bits that are set in both.

    The paths are ranked from the commonest to the rarest, and the patterns are sorted by their rarest path. So a rare
    path has its bits in few words, and only those are compared with the words of the commoner paths.
    """
    paths = matrix.paths
    commonest_first = np.bincount(matrix.path, minlength=paths).argsort()[::-1]
    rank_of_path = commonest_first.argsort()
    rank = take(rank_of_path, matrix.path)
    rarest = np.zeros(len(matrix.weight), np.intp)
    np.maximum.at(rarest, matrix.pattern, rank)
    sort_keys = take(rarest, patterns).astype(np.min_scalar_type(paths))  # numpy sorts short integers far faster
    patterns = take(patterns, sort_keys.argsort(kind="stable"))
    places, weight_of_word = _places_in_words(take(matrix.weight, patterns))

    # The patterns that are left out set no bit.
    bit = np.zeros(len(matrix.weight), np.uint64)
    word = np.zeros(len(matrix.weight), np.intp)
    bit[patterns] = np.uint64(1) << (places % _BITS_IN_A_WORD).astype(np.uint64)
    word[patterns] = places // _BITS_IN_A_WORD
    words = np.zeros((len(weight_of_word), paths), np.uint64)
    # No bit is set twice, so adding does the work of an OR, and numpy adds faster.
    np.add.at(words.ravel(), take(word * paths, matrix.pattern) + rank, take(bit, matrix.pattern))

    by_rank = np.zeros((paths, paths))
    for own, is_used in enumerate(words.T != 0):
        used = np.flatnonzero(is_used)
        both = words[used, : own + 1]
        both &= both[:, own:].copy()  # the last column is the path's own
        by_rank[own, : own + 1] = take(weight_of_word, used) @ np.bitwise_count(both).astype(float)
    by_rank += np.tril(by_rank, -1).T
    return by_rank[np.ix_(rank_of_path, rank_of_path)]


def _places_in_words(weight: Array) -> tuple[Array, Array]:
    """The number of each pattern's bit, and the weight of each word. Patterns of one weight keep their order."""
    order = weight.argsort(kind="stable")
    weights, counts = np.unique(weight, return_counts=True)
    words = (counts + _BITS_IN_A_WORD - 1) // _BITS_IN_A_WORD
    unused_before = offsets_from_lengths(words * _BITS_IN_A_WORD - counts)[:-1]
    places = np.empty(len(weight), np.intp)
    places[order] = np.arange(len(weight)) + unused_before.repeat(counts)
    return places, weights.repeat(words)


def _sparse_product(matrix: _Matrix) -> Array:
    from scipy.sparse import csr_array

    shape = (len(matrix.weight), matrix.paths)
    plain = csr_array((matrix.chance, matrix.path, matrix.offsets), shape)
    weighted = csr_array((matrix.chance * take(matrix.weight, matrix.pattern), matrix.path, matrix.offsets), shape)
    return (plain.T.tocsr() @ weighted).toarray()


def _dense_product(matrix: _Matrix, patterns: Array) -> Array:
    total = np.zeros((matrix.paths, matrix.paths))
    step = _BLOCK_VALUES // (matrix.paths + 1) + 1
    for start in range(0, len(patterns), step):
        block = matrix.only(patterns[start : start + step])
        # A matrix times itself takes half the time, so the weights go in as square roots, with their signs apart.
        dense = np.zeros((len(block.weight), matrix.paths))
        dense[block.pattern, block.path] = block.chance * take(np.sqrt(np.abs(block.weight)), block.pattern)
        negative = dense[block.weight < 0]
        total += dense.T @ dense
        if len(negative):
            total -= 2 * (negative.T @ negative)  # they have just been added with the wrong sign
    return total
