"""Sums of weights in the cells of a turn-on, with all that is needed to sum variances by event."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.prescales import dense_labels
from triggerstudy.stats.sums import Sums

WITHIN_BIN = (1, 2)  # the axes of the mass and the outcome
_MOST_PARTS = 4  # of pairs, that are held before they are added up


@frozen(eq=False)
class CellPairs(Accumulator):
    """Σ W W' over events, for the pairs of cells that an event has shared. scipy.sparse is too slow to load."""

    keys: Array  # first cell × the number of cells + second cell
    products: Array

    @classmethod
    def none(cls) -> "CellPairs":
        return cls(np.zeros(0, int), np.zeros(0))

    @classmethod
    def total_of(cls, parts: Sequence["CellPairs"]) -> "CellPairs":
        """With each key once."""
        keys, position = dense_labels(np.concatenate([part.keys for part in parts]))
        products = np.bincount(position, np.concatenate([part.products for part in parts]), len(keys))
        return cls(keys, products.astype(float, copy=False))

    def __add__(self, other: "CellPairs") -> "CellPairs":
        return CellPairs.total_of([self, other])


@frozen(eq=False)
class CellSums(Accumulator):
    """W is the weight that one event has in one cell. The arrays' shape is (bin, mass, outcome).

    Without a peak there is one cell of mass; for TIS and TOS, that axis has sub-bins instead. The methods take factors,
    which broadcast to that shape and say how much each cell counts towards some figure.
    """

    n: Array  # the number of entries
    w: Array  # Σ W
    w2: Array  # Σ W²
    pairs: CellPairs
    merged_entries: int  # that were added to another of their event in their cell

    @classmethod
    def of(cls, n: Array, cell: Array, weight: Array, event: Array, across_bins: bool) -> "CellSums":
        """From each entry's flat cell, weight and event. Pairs of cells in different bins are kept if `across_bins`."""
        entries = len(event)
        pairs = CellPairs.none()
        has_one_entry_each = np.all(event[1:] > event[:-1])
        if not has_one_entry_each:
            event, cell, weight = _merged_within_events(event, cell, weight, n.size)
            group = event if across_bins else event * len(n) + cell // math.prod(n.shape[1:])
            pairs = _pairs_within(group, cell, weight, n.size)

        def summed(terms: Array) -> Array:
            return np.bincount(cell, terms, n.size).astype(float, copy=False).reshape(n.shape)

        return cls(n, summed(weight), summed(weight**2), pairs, entries - len(cell))

    @property
    def has_shared_events(self) -> bool:
        return self.merged_entries > 0 or len(self.pairs.keys) > 0

    def scaled(self, factor: float) -> "CellSums":
        pairs = CellPairs(self.pairs.keys, self.pairs.products * factor**2)
        return CellSums(self.n, self.w * factor, self.w2 * factor**2, pairs, self.merged_entries)

    def as_one_bin(self) -> "CellSums":
        """All bins together. The pairs must have been kept across bins."""
        cells = math.prod(self.w.shape[1:])
        first, second = np.divmod(self.pairs.keys, self.w.size)
        first = first % cells
        second = second % cells
        is_one_cell = first == second
        cross_terms = 2 * np.bincount(first[is_one_cell], self.pairs.products[is_one_cell], cells)
        w2 = self.w2.sum(axis=0, keepdims=True) + cross_terms.reshape(self.w.shape[1:])
        pairs = CellPairs((first * cells + second)[~is_one_cell], self.pairs.products[~is_one_cell])
        n = self.n.sum(axis=0, keepdims=True)
        return CellSums(n, self.w.sum(axis=0, keepdims=True), w2, pairs, self.merged_entries + int(is_one_cell.sum()))

    def entries(self, factors: Any) -> Array:
        """In each bin, the number of entries whose factor is not zero."""
        return (self.n * (factors != 0)).sum(axis=WITHIN_BIN)

    def total(self, factors: Any) -> Array:
        """In each bin, Σ factor × W."""
        return (self.w * factors).sum(axis=WITHIN_BIN)

    def products(self, left: Any, right: Any) -> Array:
        """In each bin, the sum over events of their total by the `left` factors times that by the `right` ones."""
        return (left * self._paired_with(right, across_bins=False)).sum(axis=WITHIN_BIN)

    def sums(self, factors: Any, among: Any) -> Sums:
        """In each bin, as the share that passes of a denominator with the factors `among`."""
        entries = self.entries(factors)
        return Sums(entries, self.total(factors), self.products(factors, among), self.products(factors, factors))

    def covariance(self, slopes: Sequence[Array]) -> Array:
        """Of figures that draw on all bins, each given by its slopes against the cells' weights."""
        paired = [self._paired_with(each, across_bins=True).ravel() for each in slopes]
        return np.array([np.broadcast_to(each, self.w.shape).ravel() for each in slopes]) @ np.transpose(paired)

    def _paired_with(self, factors: Any, across_bins: bool) -> Array:
        """For each cell, Σ W W' × the factor of W', over events and over all cells W'."""
        size = self.w.size
        flat = np.broadcast_to(factors, self.w.shape).ravel()
        first, second = np.divmod(self.pairs.keys, size)
        products = self.pairs.products
        if not across_bins:
            cells_in_bin = size // len(self.w)
            products = np.where(first // cells_in_bin == second // cells_in_bin, products, 0)
        of_others = np.bincount(first, products * flat[second], size)
        of_others = of_others + np.bincount(second, products * flat[first], size)
        return self.w2 * factors + of_others.reshape(self.w.shape)


def _merged_within_events(event: Array, cell: Array, weight: Array, cells: int) -> tuple[Array, Array, Array]:
    """The same three, with one row for each cell of each event, in order."""
    keys = event * cells + cell
    order = keys.argsort(kind="stable")  # the keys are nearly in order, which makes this far faster than np.unique
    keys = keys.take(order)
    is_first = np.append(True, keys[1:] != keys[:-1])
    first_rows = order.compress(is_first)
    return event.take(first_rows), cell.take(first_rows), np.bincount(is_first.cumsum() - 1, weight.take(order))


def _pairs_within(group: Array, cell: Array, weight: Array, cells: int) -> CellPairs:
    """Pairs each row with the later rows of its group. The rows of a group are neighbours."""
    parts = [CellPairs.none()]
    padded = np.append(group, -1)  # so that the last group ends too
    rows = np.flatnonzero(group[1:] == group[:-1])
    partners = rows + 1
    while len(rows):
        keys = cell.take(rows) * cells + cell.take(partners)
        parts.append(CellPairs(keys, weight.take(rows) * weight.take(partners)))
        if len(parts) > _MOST_PARTS:
            parts = [CellPairs.total_of(parts)]
        has_another = padded.take(partners + 1) == padded.take(rows)
        rows = rows.compress(has_another)
        partners = partners.compress(has_another) + 1
    return CellPairs.total_of(parts)
