"""Fills histograms from a chunk's rows."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array, take
from triggerstudy.expressions.cut_variables import Bound
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.measurements.cuts.views import others_pass
from triggerstudy.measurements.histograms.shared_events import KeptEvents
from triggerstudy.measurements.histograms.spectrum import CutVariable, Spectrum
from triggerstudy.run.entries import Detail, Entries
from triggerstudy.run.grouped_entries import CandidateEntries, ObjectEntries
from triggerstudy.run.slices import Binning
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.sums import Sums


def _shares_events(entries: Entries) -> bool:
    return isinstance(entries, ObjectEntries | CandidateEntries)


def _weights_of(owners: Entries, rows: Array | None) -> Array | float:
    """Of some rows, or with None of all."""
    weights = owners.weights
    return take(weights, rows) if isinstance(weights, np.ndarray) and rows is not None else weights


@dataclass(frozen=True)
class Filling:
    """The values that go into a histogram. They are the same for any weights."""

    x: Array
    rows: Array | None  # the row that each value belongs to; None if each of the chunk's rows has one
    events: Array | None  # each value's event, rising; None if no event has several
    memory: dict[Hashable, Any] = field(default_factory=dict)

    def as_independent(self, owners: Entries) -> Entries:
        """An entry for each value, with the weight of its row."""
        return Entries(size=len(self.x), weights=_weights_of(owners, self.rows), memory=self.memory)

    def entries(self, owners: Entries) -> Entries:
        """The same, with variances that are summed by event."""
        entries = self.as_independent(owners)
        if self.events is None:
            return entries
        return ObjectEntries(size=entries.size, weights=entries.weights, event=self.events)


@dataclass(frozen=True)
class Requirements:
    """What a row must pass to be filled in."""

    cuts: tuple[Slot, ...]
    left_out: int | None = None  # the position among `cuts` of one that is not applied
    where: Slot | None = None

    def mask(self, values: Values, entries: Entries) -> Array | None:
        """Over the chunk's rows; None if all are filled in."""
        masks = [] if entries.mask is None else [entries.mask]
        if self.where is not None:
            masks.append(values[self.where])
        passes = [values[cut] for cut in self.cuts]
        if self.left_out is None:
            masks += passes
        else:
            masks.append(entries.remembered(("all but one", self.cuts), lambda: others_pass(passes))[self.left_out])
        return np.logical_and.reduce(masks) if masks else None


@dataclass(frozen=True)
class Variable:
    """What a histogram is filled with."""

    x: Slot
    owner: Slot | None  # for a list, the row of each value
    requirements: Requirements

    def filling(self, values: Values, entries: Entries) -> Filling:
        x = values[self.x]
        owner = None if self.owner is None else values[self.owner]
        is_filled = ~np.isnan(x)
        is_selected = self.requirements.mask(values, entries)
        if is_selected is not None:
            is_filled &= is_selected if owner is None else take(is_selected, owner)

        rows = owner
        if not is_filled.all():
            positions = np.flatnonzero(is_filled)
            x = take(x, positions)
            rows = positions if owner is None else take(owner, positions)
        if _shares_events(entries):
            events = entries.event_numbers()
            return Filling(x, rows, events if rows is None else events.take(rows))
        return Filling(x, rows, None if owner is None else rows)


@dataclass(frozen=True)
class GivenBins:
    """A histogram whose edges the study gives."""

    variable: Variable
    edges: tuple[float, ...]

    def count(self, values: Values, entries: Entries) -> Sums:
        """The sums in the underflow, in each bin, and in the overflow."""
        binned = entries.remembered(self, lambda: self._binned(values, entries))
        return binned.sums(entries)

    def _binned(self, values: Values, entries: Entries) -> "_BinnedValues | _BinnedLists":
        filling = self.variable.filling(values, entries)
        size = len(self.edges) + 1
        bins = Binning(self.variable.x, self.edges).numbers({self.variable.x: filling.x})
        bins += 1  # the underflow comes first
        counts = np.bincount(bins, minlength=size).astype(float)
        binned = _BinnedValues(filling, bins, counts)
        if filling.events is None or _shares_events(entries):
            return binned
        return _BinnedLists.of(binned, filling.events)


@dataclass(frozen=True)
class _BinnedValues:
    filling: Filling
    bins: Array  # of each value
    counts: Array  # of each bin

    def sums(self, owners: Entries) -> Sums:
        return self.filling.entries(owners).sums_by(self.bins, len(self.counts), self.counts)


@dataclass(frozen=True)
class _BinnedLists:
    """The values of an event's list share its weight w, so m of them in one bin have the variance (m w)².

    They are summed as if they were independent, which gives m w², and the few with m > 1 then get the rest. That is
    much faster than the sums of `ObjectEntries`, whose weights may all differ.
    """

    values: _BinnedValues
    events: Array  # of each group of several values in one event and one bin, as are the next two
    bins: Array
    multiplicities: Array

    @classmethod
    def of(cls, values: _BinnedValues, events: Array) -> "_BinnedLists":
        size = len(values.counts)
        is_small = len(events) == 0 or (int(events[-1]) + 1) * size < 2**31
        keys: Array = events.astype(np.int32 if is_small else np.int64)  # int32 sorts twice as fast
        keys *= size
        keys += values.bins.astype(keys.dtype)
        keys.sort()
        repeated_keys = take(keys, np.flatnonzero(keys[1:] == keys[:-1]))
        groups, repeats = np.unique(repeated_keys, return_counts=True)
        return cls(values, groups // size, groups % size, repeats + 1.0)

    def sums(self, owners: Entries) -> Sums:
        values = self.values
        size = len(values.counts)
        independent = values.filling.as_independent(owners).sums_by(values.bins, size, values.counts)
        rest = self.multiplicities * (self.multiplicities - 1) * np.square(_weights_of(owners, self.events))
        return Sums.counted(values.counts, independent.w, independent.w2 + np.bincount(self.bins, rest, size))


@dataclass(frozen=True)
class OpenBins:
    """A histogram whose edges are chosen once all the events are counted."""

    variable: Variable
    most_cells: int
    most_cells_in_a_category: int
    thresholds: tuple[Bound, ...] = ()
    strict: bool = False

    def count(self, values: Values, entries: Entries) -> Spectrum:
        filling = entries.remembered(self.variable, lambda: self.variable.filling(values, entries))
        filled = filling.as_independent(entries)
        cells = self.most_cells if entries.detail is Detail.FULL else self.most_cells_in_a_category
        above = {}
        for number, bound in enumerate(self.thresholds):
            is_above = filling.x > bound.threshold if bound.tie_lies_below else filling.x >= bound.threshold
            above[str(number)] = filled.where(is_above).sums()
        return Spectrum(filled.score_table(filling.x, self.strict, cells), above, _kept_events(filling, entries, cells))


def _kept_events(filling: Filling, owners: Entries, most_entries: int) -> KeptEvents | None:
    events = filling.events
    if events is None:
        return None
    rows = np.arange(len(events)) if filling.rows is None else filling.rows

    def choose() -> tuple[KeptEvents, Array]:
        starts = np.flatnonzero(np.diff(events, prepend=-1))
        numbers = owners.entry_numbers().take(rows.take(starts)) + 1
        lengths = np.diff(starts, append=len(events))
        unweighted = np.broadcast_to(1.0, len(events))
        return KeptEvents(numbers, lengths, filling.x, unweighted, 1, most_entries).thinned()

    kept, positions = owners.remembered(("kept events", id(filling)), choose)
    return replace(kept, weights=np.broadcast_to(owners.weights, owners.size)[rows.take(positions)])


@dataclass(frozen=True, eq=False)
class HistogramTally(Accumulator):
    asked: dict[str, Sums | Spectrum]
    unasked: dict[str, Spectrum]


@dataclass(frozen=True)
class HistogramCounter:
    """Each dict is by the histogram's name, which for the last two is a cut's."""

    asked: dict[str, GivenBins | OpenBins]
    unasked: dict[str, OpenBins]  # those that the cuts' own N−1 curves do not give
    windows: dict[str, CutVariable]

    def count(self, values: Values, entries: Entries) -> HistogramTally:
        asked = {name: each.count(values, entries) for name, each in self.asked.items()}
        is_category = entries.detail is not Detail.FULL
        unasked = {} if is_category else {name: each.count(values, entries) for name, each in self.unasked.items()}
        return HistogramTally(asked, unasked)
