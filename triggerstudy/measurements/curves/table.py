"""What is counted for one curve: its score table, and enough of its events to count them by weight class.

The guard against rare heavy events needs a class's exact count only where at most ten of it pass, or at most ten fail.
So the eleven lowest and highest scores of each class are all that is kept.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from triggerstudy.base.columns import Array, offsets_from_lengths, take
from triggerstudy.base.frozen import frozen
from triggerstudy.run.class_counting import classes_of
from triggerstudy.run.entries import Entries
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.class_counts import ClassCounts
from triggerstudy.stats.score_table import ScoreTable, aligned
from triggerstudy.stats.trend_guard import FEW_IN_A_TAIL

_AT_EACH_END = FEW_IN_A_TAIL + 1
_AT_BOTH_ENDS = 2 * _AT_EACH_END
_SAMPLED_ONE_IN = 64


@frozen(eq=False)
class ExtremeScores(Accumulator):
    """The lowest and the highest scores of each weight class; of a small class, all."""

    counts: ClassCounts  # of all the events that they were taken from
    scores: Array  # class by class

    @classmethod
    def of(cls, counts: ClassCounts, scores: Array, lengths: Array) -> "ExtremeScores":
        """From scores that come class by class, in runs of these lengths. Their order is changed."""
        offsets = offsets_from_lengths(lengths).tolist()
        kept = []
        for start, stop in pairwise(offsets):
            own = scores[start:stop]
            if len(own) <= _AT_BOTH_ENDS:
                kept.append(own)
                continue
            own = _without_middle(own)
            own.sort()  # np.partition is no faster, and thirty times slower where many scores tie
            kept += [own[:_AT_EACH_END], own[-_AT_EACH_END:]]
        return cls(counts, np.concatenate(kept))

    def __add__(self, other: "ExtremeScores") -> "ExtremeScores":
        counts = self.counts + other.counts
        both = np.concatenate([self._in_rows(counts.classes), other._in_rows(counts.classes)], axis=1)
        both.sort()  # the padding goes last
        lengths = np.count_nonzero(~np.isnan(both), axis=1)[:, np.newaxis]
        place = np.arange(both.shape[1])
        is_extreme = (place < lengths) & ((place < _AT_EACH_END) | (place >= lengths - _AT_EACH_END))
        return ExtremeScores(counts, both[is_extreme])

    def _in_rows(self, classes: Array) -> Array:
        """A row of scores for each of these classes, among which are all its own, padded with NaN."""
        lengths = np.zeros(len(classes))
        lengths[classes.searchsorted(self.counts.classes)] = self.counts.n
        rows = np.full((len(classes), _AT_BOTH_ENDS), np.nan, self.scores.dtype)
        rows[np.arange(_AT_BOTH_ENDS) < lengths[:, np.newaxis]] = self.scores
        return rows

    def in_highest_cells(self, cells: Array, edges: Array, strict: bool) -> ClassCounts:
        """The events in the highest so many of the cells with these falling edges, for each number in `cells`.

        A count is exact where few of its class pass or few fail. Elsewhere it says only that many do both.
        """
        if strict:
            cell = np.maximum(np.searchsorted(-edges, -self.scores, "right") - 1, 0)
        else:
            cell = np.searchsorted(-edges, -self.scores, "left")
        # One search serves all classes, since each has a range of keys of its own.
        lengths = np.minimum(self.counts.n, _AT_BOTH_ENDS).astype(np.intp)
        first_keys = np.arange(len(lengths)) * (len(edges) + 1)
        keys = np.sort(np.repeat(first_keys, lengths) + cell)
        passing = np.searchsorted(keys, np.add.outer(cells, first_keys)) - offsets_from_lengths(lengths)[:-1]
        failing = lengths - passing
        return replace(self.counts, n=np.where(passing <= _AT_EACH_END, passing, self.counts.n - failing))


@frozen(eq=False)
class CurveTable(Accumulator):
    """One stratum's events by their scores."""

    cells: ScoreTable
    # While all events are of one class the cells tell their scores, so only that class's counts are kept.
    extremes: ExtremeScores | ClassCounts | None = None

    @classmethod
    def of(cls, cells: ScoreTable, entries: Entries, scores: Array, needs: Array | None = None) -> "CurveTable":
        """`cells` is the entries' table of these scores. An entry that fails `needs` passes no threshold."""
        classes = classes_of(entries)
        if classes is None:
            return cls(cells)
        if classes.labels is None:
            return cls(cells, classes.total())

        units = entries.units
        if units is not entries:  # an event has the highest score of its candidates
            scores = _best_of_each_event(scores, entries if needs is None else entries.where(needs))
            needs = None
        rows = units.remembered_for_weights("rows by class", lambda: _rows_by_class(units, classes.order))
        lengths = classes.events
        if needs is not None:
            able_to_pass = np.flatnonzero(take(needs, rows))
            rows = take(rows, able_to_pass)
            lengths = np.diff(np.searchsorted(able_to_pass, offsets_from_lengths(lengths))).astype(float)
        by_class = take(scores, rows)
        np.fmax(by_class, -np.inf, out=by_class)  # missing scores tie last
        return cls(cells, ExtremeScores.of(classes.counts(lengths), by_class, lengths))

    def __add__(self, other: "CurveTable") -> "CurveTable":
        cells = self.cells + other.cells
        first = self.extremes
        second = other.extremes
        if first is None or second is None:
            return CurveTable(cells)
        if isinstance(first, ClassCounts) and isinstance(second, ClassCounts) and first.classes == second.classes:
            return CurveTable(cells, first + second)
        return CurveTable(cells, self.extreme_scores() + other.extreme_scores())

    def extreme_scores(self) -> ExtremeScores:
        """Its own or, for one class, those that the cells give. A cell's edge stands for the scores in it."""
        if isinstance(self.extremes, ExtremeScores):
            return self.extremes
        assert self.extremes is not None
        found = aligned([self.cells], self.cells.most_cells)
        (sums,) = found.sums
        counts = np.where(found.edges > -np.inf, sums.n, 0)
        scores = np.repeat(found.edges, np.minimum(counts, _AT_BOTH_ENDS).astype(np.intp))
        scored = replace(self.extremes, n=counts.sum(keepdims=True))
        return ExtremeScores.of(scored, scores, np.array([len(scores)]))


def _without_middle(scores: Array) -> Array:
    """Far fewer scores, with the same lowest and highest. Only those beyond a sample's extremes can displace them."""
    sample = np.sort(scores[::_SAMPLED_ONE_IN])
    if len(sample) < _AT_BOTH_ENDS:
        return scores
    low = sample[_AT_EACH_END - 1]
    high = sample[-_AT_EACH_END]
    beyond = scores[(scores < low) | (scores > high)]
    return np.concatenate([beyond, np.repeat([low, high], _AT_EACH_END)])


def _rows_by_class(units: Entries, order: Array) -> Array:
    """The chunk's row numbers of the units that count, in this order."""
    return order if units.rows is None else take(units.rows, order)


def _best_of_each_event(scores: Array, candidates: Entries) -> Array:
    """NaN for an event without a candidate that counts."""
    best = np.full(candidates.units.size, np.nan)
    np.fmax.at(best, candidates.pick(candidates.event_numbers()), candidates.pick(scores))
    return best
