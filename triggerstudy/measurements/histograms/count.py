"""Fills histograms from a chunk's rows."""

from dataclasses import dataclass

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.run.entries import Entries
from triggerstudy.run.grouped_entries import CandidateEntries, ObjectEntries
from triggerstudy.run.slices import Binning
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.sums import Sums


@dataclass(frozen=True)
class Filling:
    """The values that go into a histogram, with what they have in common whatever the weights."""

    x: Array
    rows: Array | None  # the row that each value belongs to; None if each of the chunk's rows has one
    events: Array | None  # each value's event, rising; None if no event has several

    def entries(self, owners: Entries) -> Entries:
        """An entry for each value, with the weight of its row."""
        weights = owners.weights
        if isinstance(weights, np.ndarray) and self.rows is not None:
            weights = weights.take(self.rows)
        if self.events is None:
            return Entries(size=len(self.x), weights=weights)
        return ObjectEntries(size=len(self.x), weights=weights, event=self.events)


@dataclass(frozen=True)
class Variable:
    """What a histogram is filled with."""

    x: Slot
    owner: Slot | None  # for a list, the row of each value
    conditions: tuple[Slot, ...]  # that a row must meet

    def filling(self, values: Values, entries: Entries) -> Filling:
        x = values[self.x]
        owner = None if self.owner is None else values[self.owner]
        masks = [values[condition] for condition in self.conditions]
        if entries.mask is not None:
            masks.append(entries.mask)
        is_filled = ~np.isnan(x)
        if masks:
            is_selected = np.logical_and.reduce(masks)
            is_filled &= is_selected if owner is None else is_selected.take(owner)

        rows = owner
        if not is_filled.all():
            positions = np.flatnonzero(is_filled)
            x = x.take(positions)
            rows = positions if owner is None else owner.take(positions)
        if isinstance(entries, ObjectEntries | CandidateEntries):
            events = entries.event_numbers()
            return Filling(x, rows, events if rows is None else events.take(rows))
        return Filling(x, rows, None if owner is None else rows)


@dataclass(frozen=True)
class FixedBins:
    """A histogram whose edges the study gives."""

    variable: Variable
    edges: tuple[float, ...]

    def count(self, values: Values, entries: Entries) -> Sums:
        """The sums in the underflow, in each bin, and in the overflow."""
        size = len(self.edges) + 1

        def binned() -> tuple[Filling, Array, Array]:
            filling = self.variable.filling(values, entries)
            bins = Binning(self.variable.x, self.edges).numbers({self.variable.x: filling.x}) + 1
            return filling, bins, np.bincount(bins, minlength=size).astype(float)

        filling, bins, counts = entries.remembered(self, binned)
        return filling.entries(entries).sums_by(bins, size, counts)


@dataclass(frozen=True, eq=False)
class HistogramTally(Accumulator):
    histograms: dict[str, Sums]


@dataclass(frozen=True)
class HistogramCounter:
    histograms: dict[str, FixedBins]

    def count(self, values: Values, entries: Entries) -> HistogramTally:
        return HistogramTally({name: each.count(values, entries) for name, each in self.histograms.items()})
