"""The selections that a list of cuts makes: each cut alone, with those before it, and all but it."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np

from triggerstudy.base.columns import Array, occurrences
from triggerstudy.base.frozen import frozen
from triggerstudy.measurements.shared.patterns import patterns_of
from triggerstudy.run.entries import Combinations, Entries
from triggerstudy.run.groupings import Grouping
from triggerstudy.stats.sums import Sums

_MOST_PATTERNS_OF_ALL_KINDS = 2048  # beyond these, only the patterns that some event has get a number
_MOST_CAST_AT_ONCE = 1 << 20  # entries of a mask, each of which takes eight bytes as a float


def others_pass(passes: Sequence[Array]) -> list[Array]:
    """For each cut, the rows that pass every other cut."""
    passed = np.zeros(len(passes[0]), np.min_scalar_type(len(passes)))
    for mask in passes:
        passed += mask.view(np.uint8)
    fails_at_most_one = passed >= len(passes) - 1
    fails_none = passed == len(passes)
    return [fails_none | (fails_at_most_one & ~mask) for mask in passes]


def selections_of(passes: Sequence[Array]) -> list[Array]:
    """The masks of the cuts alone, then the cumulative ones, and then those of N−1."""
    return [*passes, *accumulate(passes, np.logical_and), *others_pass(passes)]


@frozen
class CutPatterns:
    """Events grouped by their decisions and their categories, and the selections that each such pattern passes."""

    labels: Array  # each event's pattern
    grouping: Grouping
    passes: Array  # (selection, pattern), in the order of `selections_of`
    combination: Array  # of each pattern's categories

    @classmethod
    def of(cls, passes: Sequence[Array], entries: Entries) -> "CutPatterns":
        events = entries.units
        combinations = entries.combinations or Combinations(np.zeros(events.size, np.uint8), 1)
        if events is entries and combinations.size << len(passes) <= _MOST_PATTERNS_OF_ALL_KINDS:
            return cls._of_all_kinds(passes, events, combinations)
        bins = combinations.of_rows.astype(np.int64)
        if events is entries:
            patterns = patterns_of(passes, events, bins)
            selections = np.array(selections_of(list(patterns.fired.T)))
        else:
            # One candidate must pass all the cuts of a selection, so the selections are formed before the events are.
            patterns = patterns_of([entries.any_passes(mask) for mask in selections_of(passes)], events, bins)
            selections = patterns.fired.T
        grouping = events.grouping(events.rows, patterns.labels, patterns.counts)
        return cls(patterns.labels, grouping, selections, patterns.bins)

    @classmethod
    def _of_all_kinds(cls, passes: Sequence[Array], events: Entries, combinations: Combinations) -> "CutPatterns":
        """A pattern's number is that of its combination, followed by a binary digit for each cut."""
        numbers = combinations.of_rows.astype(np.uint16)
        for mask in passes:
            numbers += numbers
            numbers += mask.view(np.uint8)
        labels = events.pick(numbers).astype(np.intp)
        every_number = np.arange(combinations.size << len(passes))
        counts = occurrences(labels, len(every_number)).astype(float)
        digits = [(every_number >> place) % 2 == 1 for place in reversed(range(len(passes)))]
        grouping = events.grouping(events.rows, labels, counts)
        return cls(labels, grouping, np.array(selections_of(digits)), every_number >> len(passes))

    def sums(self, inclusive: Entries) -> Sums:
        """Those of each pattern, given the entries that the patterns were made from."""
        events = inclusive.units
        return events.remembered_for_weights(self.grouping, lambda: events.sums_of(self.grouping))

    def of_each_row(self, inclusive: Entries) -> Array:
        """The pattern of each of the chunk's events, with -1 for those that do not count."""
        events = inclusive.units
        if events.rows is None:
            return self.labels

        def spread() -> Array:
            labels = np.full(events.size, -1)
            labels[events.rows] = self.labels
            return labels

        return events.remembered(("of each row", self.grouping), spread)

    def in_category(self, entries: Entries) -> Array:
        """For each pattern, whether its events are among these, which may be one category's."""
        if entries.category is None:
            return np.ones(len(self.combination), bool)
        return entries.category.holds.take(self.combination)

    @cached_property
    def with_relative(self) -> tuple[Array, Array]:
        """With the relative view added last: the patterns that pass each selection, and those of its denominator."""
        _, cumulative, _ = np.split(self.passes, 3)
        everything = np.ones((len(self.passes) + 1, self.passes.shape[1]), bool)
        return np.vstack([self.passes, cumulative]), np.vstack([everything, cumulative[:-1]])


def summed_over(is_counted: Array, of_pattern: Array) -> Array:
    """For each selection, the sum over the patterns that a (selection, pattern) mask picks."""
    if of_pattern.ndim == 1 or is_counted.size > _MOST_CAST_AT_ONCE:
        return np.einsum("sp,p...->s...", is_counted, of_pattern)
    # einsum would cast the mask again for each shift. A matrix product may give equal selections unequal sums.
    return np.einsum("sp,wp->sw", is_counted.astype(float), np.ascontiguousarray(of_pattern.T))
