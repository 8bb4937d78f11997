"""Rows of which one event has several: a study's objects under `for`, and a sample's candidates under `event_id`."""

from functools import cached_property

import numpy as np

from triggerstudy.base.columns import Array, offsets_from_lengths, owners
from triggerstudy.base.frozen import frozen
from triggerstudy.run.entries import Entries
from triggerstudy.stats.prescales import dense_labels
from triggerstudy.stats.score_order import sorted_with_order
from triggerstudy.stats.score_table import ScoreCells, ScoreTable
from triggerstudy.stats.sums import Sums


@frozen(kw_only=True)
class ObjectEntries(Entries):
    """Each object passes or fails by itself, but only the events are independent, so variances are summed by event.

    With K for the weight that passes in an event, and M for all that is counted in it, the sums of what passes have
    w2 = Σ K M and w2x2 = Σ K². For one object to an event, those are the usual ones.
    """

    event: Array  # of each of the chunk's rows, rising

    @classmethod
    def within(cls, parents: Entries, owner: Array) -> "ObjectEntries":
        """A row for each entry of `owner`, which holds rising row numbers of `parents`. It has its owner's weight."""
        rows = parents.repeated(owner)
        event = parents.event_numbers().take(owner)
        return cls(
            size=rows.size,
            weights=rows.weights,
            mask=rows.mask,
            origin=parents.origin,
            detail=parents.detail,
            is_varied=parents.is_varied,
            event=event,
        )

    @property
    def are_independent(self) -> bool:
        return False

    def event_numbers(self) -> Array:
        return self.event

    def entry_numbers(self) -> Array:
        return self.origin.first_entry + self.event

    @property
    def _each_weight(self) -> Array:
        return np.broadcast_to(self.weight, len(self))

    @cached_property
    def weight_by_event(self) -> Array:
        """The weight that counts in each event."""
        events = int(self.event[-1]) + 1 if self.size else 0
        return np.bincount(self.pick(self.event), self._each_weight, events).astype(float, copy=False)

    def sums(self) -> Sums:
        return Sums.counted(np.float64(len(self)), self.weight_by_event.sum(), np.square(self.weight_by_event).sum())

    def sums_among(self, denominator: "ObjectEntries") -> Sums:
        """The sums of these objects, as those of the denominator's that pass."""
        own = self.sums()
        return Sums(n=own.n, w=own.w, w2=np.dot(self.weight_by_event, denominator.weight_by_event), w2x2=own.w2)

    def sums_by(self, labels: Array, size: int, n: Array | None = None) -> Sums:
        # Objects of one event with one label are added up first, since they count as one term of the variance.
        keys, group = dense_labels(self.pick(self.event) * size + labels)
        in_event = np.bincount(group, self._each_weight, len(keys))
        counts = np.bincount(group, minlength=len(keys))
        return Sums.counted(counts, in_event, in_event**2).grouped(keys % size, size)

    def score_table(self, scores: Array, strict: bool, most_cells: int, needs: Array | None = None) -> ScoreTable:
        scored = self if needs is None else self.where(needs)
        ordered, order = sorted_with_order(scored.pick(scores))
        cells = ScoreCells.of_ordered(ordered, strict, most_cells)
        event = scored.pick(self.event).take(order)
        weight = scored._each_weight.take(order)
        # As the threshold falls past an object, its event's K grows by its weight w, and so K² by w (2 K + w).
        passed_before = _later_in_event(weight, event)
        terms = Sums(
            n=np.ones(len(event)),
            w=weight,
            w2=weight * self.weight_by_event[event],
            w2x2=weight * (2 * passed_before + weight),
        )
        in_cells = terms.grouped(owners(offsets_from_lengths(cells.counts)), len(cells.counts))
        return cells.table_of(in_cells).filled_up_to(self.sums())


def _later_in_event(weight: Array, event: Array) -> Array:
    """For each row, the weight of the later rows of its own event."""
    by_event = event.argsort(kind="stable")
    running = np.cumsum(weight[by_event])
    last_of_event = np.searchsorted(event[by_event], event[by_event], "right") - 1
    later = np.empty(len(event))
    later[by_event] = running[last_of_event] - running
    return later


@frozen(kw_only=True)
class CandidateEntries(Entries):
    """Neighbouring rows are one event, which passes if one of them does. It has the weight of the first."""

    first_rows: Array  # of each event

    @cached_property
    def units(self) -> Entries:
        def make() -> Entries:
            mask = None if self.mask is None else self._in_any_row(self.mask)
            return Entries(size=len(self.first_rows), mask=mask, origin=self.origin, detail=self.detail)

        weights = self.weights.take(self._first_held_rows()) if isinstance(self.weights, np.ndarray) else self.weights
        return self.remembered("events", make).reweighted(weights).with_own_memory()

    def _first_held_rows(self) -> Array:
        """Of each event. A candidate that `only` drops is as if it were not in the file, and has no weight."""
        is_held = self.whole.mask
        if is_held is None:
            return self.first_rows
        row_or_last = np.where(is_held, np.arange(self.size), self.size - 1)
        return np.minimum.reduceat(row_or_last, self.first_rows)

    def _in_any_row(self, mask: Array) -> Array:
        return np.logical_or.reduceat(mask, self.first_rows)

    def any_passes(self, passes: Array) -> Array:
        return self._in_any_row(passes if self.mask is None else passes & self.mask)

    def of_units(self, values: Array) -> Array:
        return values.take(self.first_rows)

    @property
    def are_independent(self) -> bool:
        return False

    def event_numbers(self) -> Array:
        return np.repeat(np.arange(len(self.first_rows)), np.diff(self.first_rows, append=self.size))

    def sums(self) -> Sums:
        return self.units.sums()

    def score_table(self, scores: Array, strict: bool, most_cells: int, needs: Array | None = None) -> ScoreTable:
        can_pass = self.mask if needs is None else self.where(needs).mask
        if can_pass is not None:
            scores = np.where(can_pass, scores, np.nan)
        return self.units.score_table(np.fmax.reduceat(scores, self.first_rows), strict, most_cells)
