"""A short cut for the commonest search, for the objects whose mass is nearest to a target.

The masses are first estimated in float32, which is about three times faster. Where one combination wins by more than
rounding could explain, that settles the list. The few others are searched as usual, so the choice is always the same.
"""

import itertools
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base.columns import Array

# The most by which rounding changes a product of four-vectors, in units of the last place of its largest terms.
_ROUNDING = 32
_LARGEST_ANGLE = 100  # in radians; a larger phi is no real angle, and is left to the usual search
_SINGLE = np.finfo(np.float32)
_DOUBLE = np.finfo(np.float64)


class MassInputs(NamedTuple):
    """What the estimate reads: as nodes, as the numbers of a search's arguments, or as their values in a block."""

    pt: Any
    eta: Any
    phi: Any
    mass: Any
    target: Any


class _Vectors(NamedTuple):
    """Four-vectors in float32. Each array ends in the axes (position, list)."""

    components: Array  # E + pz, E - pz, px and py: in this form, the products of forward objects do not cancel
    squared_mass: Array


def contenders(inputs: MassInputs, choices: Array) -> Array:
    """Which combinations (rows) may be the nearest in each list (columns). None is marked if the estimate fails.

    The fields have a row for each position in the lists. `choices` has the positions that each member takes.
    """
    vectors = _four_vectors(inputs)
    target = np.asarray(inputs.target, np.float32)
    distances = _squared_masses(vectors, choices)
    np.sqrt(distances, out=distances)
    distances -= target
    np.abs(distances, out=distances)
    nearest = distances.min(axis=0)  # NaN if a field is missing, or if rounding left a square negative

    # The estimate's terms are no larger than the mass and the pt allow. Those of the usual search go with the energy.
    scale = np.abs(target) + nearest + inputs.pt.sum(axis=0)
    energy = vectors.components[:2].sum(axis=(0, 1)) / 2  # of the whole list, from E + pz and E - pz
    error_of_square = _ROUNDING * (_SINGLE.eps * scale**2 + float(_DOUBLE.eps) * energy**2 + _SINGLE.tiny)
    # An error in m² is at most 1/m times as large in m. It counts once for the winner, and twice for a lighter rival.
    lightest_winner = np.abs(np.abs(target) - nearest)
    limit = nearest + 3 * error_of_square / lightest_winner
    is_sound = np.isfinite(limit)
    if len(choices) == 2:  # the usual formula for a pair differs from this one for values that no real object has
        is_sound &= ((inputs.pt >= 0) & (np.abs(inputs.phi) < _LARGEST_ANGLE)).all(axis=0)
    contends: Array = distances <= np.where(is_sound, limit, np.nan).astype(np.float32)
    return contends


def _four_vectors(inputs: MassInputs) -> _Vectors:
    """Angles keep their own precision until their functions are taken."""
    components = np.empty((4, *inputs.pt.shape), np.float32)
    plus, minus, px, py = components
    np.multiply(inputs.pt, np.cos(inputs.phi), out=px)
    np.multiply(inputs.pt, np.sin(inputs.phi), out=py)
    pz = inputs.pt * np.sinh(inputs.eta)
    squared_mass = np.square(inputs.mass, out=np.empty_like(px))
    squared_transverse_mass = np.square(inputs.pt) + squared_mass
    size_of_pz = np.abs(pz)
    # E - |pz|, without taking the difference of two large numbers.
    excess = squared_transverse_mass / (np.sqrt(squared_transverse_mass + pz * pz) + size_of_pz)
    np.add(size_of_pz + pz, excess, out=plus)
    np.add(size_of_pz - pz, excess, out=minus)
    return _Vectors(components, squared_mass)


def _squared_masses(vectors: _Vectors, choices: Array) -> Array:
    """Of each combination, as the sum of a term for each pair in it. Each pair's term is worked out once."""
    length, lists = vectors.squared_mass.shape
    # Twice the product of a and b is a₊b₋ + a₋b₊ - 2 ax bx - 2 ay by.
    partners = vectors.components[[1, 0, 2, 3]]  # a copy, with plus and minus swapped
    partners[2:] *= -2  # px and py
    # An object's own squared mass is shared among the pairs that it makes with the other members.
    shares = vectors.squared_mass / (len(choices) - 1)
    terms = np.empty((length, length, lists), np.float32)
    for first in range(length - 1):
        later = slice(first + 1, None)
        row = terms[first, later]
        np.einsum("cl,cpl->pl", partners[:, first], vectors.components[:, later], out=row)
        row += shares[first]
        row += shares[later]
    by_pair = terms.reshape(-1, lists)
    first_pair, *other_pairs = [first * length + second for first, second in itertools.combinations(choices, 2)]
    squared: Array = by_pair.take(first_pair, axis=0)
    for pair in other_pairs:
        squared += by_pair.take(pair, axis=0)
    return squared
