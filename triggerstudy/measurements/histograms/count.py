"""Fills histograms from a chunk's rows."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array, occurrences, take
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions.cut_variables import Bound
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.measurements.cuts.views import others_pass
from triggerstudy.measurements.histograms.shared_events import KeptEvents
from triggerstudy.measurements.histograms.spectrum import CutVariable, Spectrum
from triggerstudy.run.entries import Detail, Entries, Scored
from triggerstudy.run.grouped_entries import ObjectEntries
from triggerstudy.run.groupings import Grouping
from triggerstudy.run.slices import Binning
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.sums import Sums


@frozen
class Filling:
    """The values that go into a histogram. They are the same for any weights."""

    x: Array
    rows: Array | None  # the row that each value belongs to; None if each of the chunk's rows has one
    events: Array | None  # each value's event, rising; None if no event has several

    def rows_at(self, positions: Array) -> Array:
        """The rows of some of the values."""
        return positions if self.rows is None else take(self.rows, positions)


@frozen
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
            others = entries.inclusive.remembered(("all but one", self.cuts), lambda: others_pass(passes))
            masks.append(others[self.left_out])
        return np.logical_and.reduce(masks) if masks else None


@frozen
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
        if not entries.are_independent:
            events = entries.event_numbers()
            return Filling(x, rows, events if rows is None else events.take(rows))
        return Filling(x, rows, None if owner is None else rows)


@frozen
class GivenBins:
    """A histogram whose edges the study gives."""

    variable: Variable
    edges: tuple[float, ...]

    def count(self, values: Values, entries: Entries) -> Sums:
        """The sums in the underflow, in each bin, and in the overflow."""
        binned = entries.remembered(self, lambda: self._binned(values, entries))
        return binned.sums(entries)

    def _binned(self, values: Values, entries: Entries) -> "_BinnedValues | _BinnedObjects":
        filling = self.variable.filling(values, entries)
        size = len(self.edges) + 1
        bins = Binning(self.variable.x, self.edges).numbers({self.variable.x: filling.x})
        bins += 1  # the underflow comes first
        if not entries.are_independent:
            return _BinnedObjects(filling, bins, size)
        grouping = entries.grouping(filling.rows, bins, occurrences(bins, size).astype(float))
        repeats = None if filling.events is None else _repeats(bins, size, filling.events, entries)
        return _BinnedValues(grouping, repeats)


@frozen
class _BinnedObjects:
    """The values of objects or candidates, whose weights may differ within an event."""

    filling: Filling
    bins: Array  # of each value
    size: int

    def sums(self, owners: Entries) -> Sums:
        rows = self.filling.rows
        weights = owners.weights
        if isinstance(weights, np.ndarray) and rows is not None:
            weights = take(weights, rows)
        assert self.filling.events is not None
        objects = ObjectEntries(size=len(self.bins), weights=weights, event=self.filling.events)
        return objects.sums_by(self.bins, self.size)


@frozen
class _BinnedValues:
    """The values of events. Those of an event's list share its weight w, so m in one bin have the variance (m w)².

    They are summed as if they were independent, which gives m w², and the few with m > 1 then get the rest. That is
    much faster than the sums of `ObjectEntries`.
    """

    values: Grouping
    repeats: Grouping | None  # for a list: each event with m > 1 in a bin, with the factor m (m − 1)

    def sums(self, events: Entries) -> Sums:
        independent = events.sums_of(self.values)
        if self.repeats is None:
            return independent
        return Sums.counted(independent.n, independent.w, independent.w2 + events.sums_of(self.repeats).w2)


def _repeats(bins: Array, size: int, events: Array, entries: Entries) -> Grouping:
    """The events with m > 1 values in one bin. `bins` and `events` have an entry for each value.

    Each pair of event and bin becomes one integer key, so that after a sort the repeats are neighbours.
    """
    is_small = len(events) == 0 or (int(events[-1]) + 1) * size < 2**31
    keys: Array = events.astype(np.int32 if is_small else np.int64)  # int32 sorts twice as fast
    keys *= size
    keys += (size - 1) - bins.astype(keys.dtype)  # from the last bin down, since lists are often sorted so already
    if (keys[1:] < keys[:-1]).any():
        keys.sort()
    repeated_keys = take(keys, np.flatnonzero(keys[1:] == keys[:-1]))
    groups, further_values = np.unique(repeated_keys, return_counts=True)  # m − 1 of each
    rows, bins_from_last = np.divmod(groups.astype(np.intp), size)
    labels = (size - 1) - bins_from_last
    counts = np.bincount(labels, minlength=size).astype(float)
    return entries.grouping(rows, labels, counts, times=further_values * (further_values + 1.0))


@frozen
class OpenBins:
    """A histogram whose edges are chosen once all the events are counted."""

    variable: Variable
    most_cells: int
    most_cells_in_a_category: int
    thresholds: tuple[Bound, ...] = ()
    strict: bool = False

    def count(self, values: Values, entries: Entries) -> Spectrum:
        filling = entries.remembered(self.variable, lambda: self.variable.filling(values, entries))
        cells = self.most_cells if entries.detail is Detail.FULL else self.most_cells_in_a_category
        table = entries.table_of(
            [filling], lambda: Scored(filling.rows, filling.x), self.strict, cells, is_shifted=True
        )
        above = {}
        for number, bound in enumerate(self.thresholds):
            grouping = entries.remembered((self.variable, bound), partial(_above, bound, filling, entries))
            above[str(number)] = entries.sums_of(grouping)[0]
        return Spectrum(table, above, _kept_events(filling, entries, cells))


def _above(bound: Bound, filling: Filling, entries: Entries) -> Grouping:
    """The values above a threshold, as one group."""
    is_above = filling.x > bound.threshold if bound.tie_lies_below else filling.x >= bound.threshold
    rows = filling.rows_at(np.flatnonzero(is_above))
    return entries.grouping(rows, None, np.full(1, float(len(rows))))


def _kept_events(filling: Filling, owners: Entries, most_entries: int) -> KeptEvents | None:
    """A sample of the events, with their values; None if no event has several."""
    events = filling.events
    if events is None:
        return None

    def choose() -> tuple[KeptEvents, Array]:
        starts = np.flatnonzero(np.diff(events, prepend=-1))
        numbers = owners.entry_numbers().take(filling.rows_at(starts)) + 1
        lengths = np.diff(starts, append=len(events))
        unweighted = np.broadcast_to(1.0, len(events))
        return KeptEvents(numbers, lengths, filling.x, unweighted, stride=1, most_entries=most_entries).thinned()

    # The choice does not depend on the weights, so shifts of the weight share it.
    kept, positions = owners.remembered(("kept events", id(filling), most_entries), choose)
    return replace(kept, weights=owners.weights_at(filling.rows_at(positions)))


@frozen(eq=False)
class HistogramTally(Accumulator):
    asked: dict[str, Sums | Spectrum]
    unasked: dict[str, Spectrum]


@frozen
class HistogramCounter:
    """Each dict is by the histogram's name, which for the last two is a cut's."""

    asked: dict[str, GivenBins | OpenBins]
    unasked: dict[str, OpenBins]  # those that the cuts' own N−1 curves do not give
    windows: dict[str, CutVariable]

    counts_shifts_together = True

    def count(self, values: Values, entries: Entries) -> HistogramTally:
        def counted(histogram: GivenBins | OpenBins) -> Any:
            """A variation that leaves a histogram's values alone gets the nominal tally."""
            return entries.remembered_for_weights(histogram, lambda: histogram.count(values, entries))

        asked = {name: counted(each) for name, each in self.asked.items()}
        is_category = entries.detail is not Detail.FULL
        unasked = {} if is_category else {name: counted(each) for name, each in self.unasked.items()}
        return HistogramTally(asked, unasked)
