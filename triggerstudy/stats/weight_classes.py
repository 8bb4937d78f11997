"""Sorts the rows of a chunk into weight classes, and counts any selections of them by class."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array, members, offsets_from_lengths
from triggerstudy.base.frozen import frozen
from triggerstudy.stats.class_counts import ClassCounts

_FRACTION_BITS = 52  # of a float, below its exponent
_DENSE_CELLS_FOR_A_ROW = 4  # past this many, sorting the rows is faster than counting in a table


def _class_of(sizes: Any) -> Array:
    """The exponent of each |weight|, as it is stored. A weight of 0 is in class 0."""
    return np.asarray(sizes, float).view(np.int64) >> _FRACTION_BITS


@frozen
class WeightClasses:
    """The classes that some rows have, from the lightest up."""

    classes: Array
    labels: Array | None  # each row's position among the classes; None if there is only one
    events: Array  # the number of rows in each class
    weight: Array  # their Σ |w|

    @classmethod
    def of(cls, weights: Array | float, rows: int) -> "WeightClasses":
        """`weights` has one for each of the rows, or is one number for all."""
        sizes = np.abs(weights)
        if not rows or not isinstance(weights, np.ndarray):
            size = np.full(1, 1.0 if isinstance(weights, np.ndarray) else sizes)
            return cls(_class_of(size), None, np.full(1, float(rows)), size * rows)
        lightest, heaviest = _class_of([sizes.min(), sizes.max()])
        if lightest == heaviest:
            return cls(np.full(1, lightest), None, np.full(1, float(rows)), sizes.sum(keepdims=True))

        numbers = _class_of(sizes)
        events = np.bincount(numbers)
        classes = np.flatnonzero(events)
        positions = (np.cumsum(events > 0) - 1).astype(np.min_scalar_type(len(classes)))
        weight = np.bincount(numbers, sizes)
        return cls(classes, positions.take(numbers), events[classes].astype(float), weight[classes])

    @cached_property
    def order(self) -> Array:
        """The rows, class by class."""
        assert self.labels is not None
        return self.labels.argsort(kind="stable")

    def counts(self, n: Array, certain: Array | None = None) -> ClassCounts:
        """From arrays whose last axis is that of these classes."""
        return ClassCounts(self.classes, n, certain, self.weight, self.events)

    def total(self) -> ClassCounts:
        return self.counts(self.events)

    def with_chances(self, counted: Callable[[Array], Array], chance: Array) -> ClassCounts:
        """`counted` gives the counts of what a mask over the chances picks."""
        has_chance = chance > 0
        is_certain = chance >= 1
        certain = None if np.array_equal(has_chance, is_certain) else counted(is_certain)
        return self.counts(counted(has_chance), certain)

    def by_label(self, labels: Array, size: int, terms: Array | None = None) -> Array:
        """The counts, or the sums of some terms, of the shape (label, class). Each row has a label."""
        cells = labels if self.labels is None else self._cells(labels)
        classes = len(self.classes)
        return np.bincount(cells, terms, size * classes).reshape(size, classes).astype(float)

    def _cells(self, labels: Array) -> Array:
        cells = np.multiply(labels, len(self.classes), dtype=np.intp)
        cells += self.labels
        return cells

    def of_patterns(self, labels: Array, counts: Array) -> "PatternClasses":
        """Given each row's pattern, and each pattern's number of rows."""
        if self.labels is None:
            return PatternClasses(self, len(counts), np.arange(len(counts)), np.zeros(len(counts), np.intp), counts)
        cells = self._cells(labels)
        if len(counts) * len(self.classes) <= _DENSE_CELLS_FOR_A_ROW * len(labels):
            in_every_cell = np.bincount(cells)
            cells = np.flatnonzero(in_every_cell > 0)
            events = in_every_cell.take(cells)
        else:
            cells, events = np.unique(cells, return_counts=True)
        pattern, position = np.divmod(cells, len(self.classes))
        return PatternClasses(self, len(counts), pattern, position, events.astype(float))


@frozen
class PatternClasses:
    """The events of each pattern by class. The arrays have an entry for each pattern and class that has some."""

    rows: WeightClasses
    patterns: int
    pattern: Array  # rising
    position: Array  # of the class
    events: Array

    def block(self, patterns: slice) -> "PatternClasses":
        """Of a run of patterns, which are then counted from its start."""
        own = slice(*np.searchsorted(self.pattern, [patterns.start, patterns.stop]))
        size = patterns.stop - patterns.start
        return PatternClasses(self.rows, size, self.pattern[own] - patterns.start, self.position[own], self.events[own])

    def totals(self, chances: Array) -> list[ClassCounts]:
        """Of some selections, each of which accepts each pattern with a chance. The shape is (selection, pattern)."""
        with_chance = (chances > 0).astype(float) @ self._table
        certain = (chances >= 1).astype(float) @ self._table
        are_all_certain = np.all(certain == with_chance, axis=1)
        totals = []
        for n, of_certain, is_all_certain in zip(with_chance, certain, are_all_certain):
            totals.append(self.rows.counts(n, None if is_all_certain else of_certain))
        return totals

    @cached_property
    def _table(self) -> Array:
        """The events, with the shape (pattern, class)."""
        table = np.zeros((self.patterns, len(self.rows.classes)))
        table[self.pattern, self.position] = self.events
        return table

    def by_selection(self, pattern: Array, selection: Array, size: int, chance: Array | None = None) -> ClassCounts:
        """Of `size` selections, given as pairs of a pattern and a selection that accepts it, perhaps with a chance."""
        if chance is None:
            return self.rows.counts(self._by_selection(pattern, selection, size))

        def counted(is_counted: Array) -> Array:
            pairs = np.flatnonzero(is_counted)
            return self._by_selection(pattern.take(pairs), selection.take(pairs), size)

        return self.rows.with_chances(counted, chance)

    def _by_selection(self, pattern: Array, selection: Array, size: int) -> Array:
        classes = len(self.rows.classes)
        if classes == 1:
            entry = pattern
            cells = selection
        else:
            pair, entry = members(self._offsets, pattern)
            cells = selection.take(pair) * classes + self.position.take(entry)
        n = np.bincount(cells, self.events.take(entry), size * classes).astype(float, copy=False)
        return n.reshape(size, classes)

    @cached_property
    def _offsets(self) -> Array:
        return offsets_from_lengths(np.bincount(self.pattern, minlength=self.patterns))

    def by_mask(self, passes: Array) -> ClassCounts:
        """Of the selections of a mask with the shape (selection, pattern)."""
        n = np.empty((len(passes), len(self.rows.classes)))
        for position in range(len(self.rows.classes)):
            own = np.flatnonzero(self.position == position)
            n[:, position] = np.einsum("sp,p->s", passes[:, self.pattern.take(own)], self.events.take(own))
        return self.rows.counts(n)
