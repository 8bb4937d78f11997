"""Counts the events that pass each cut."""

from dataclasses import dataclass

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.expressions.program import Values
from triggerstudy.measurements.curves.count import BookedDecision, ScoreCounter
from triggerstudy.measurements.shared.patterns import patterns_of
from triggerstudy.run.booking import Definition
from triggerstudy.run.entries import Entries
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.score_table import ScoreTable
from triggerstudy.stats.sums import Sums


@dataclass(frozen=True, eq=False)
class CutTally(Accumulator):
    """The sums have an entry for each cut."""

    alone: Sums
    cumulative: Sums
    n_minus_one: Sums
    tables: dict[str, ScoreTable]  # of the cuts that have a curve


@dataclass(frozen=True)
class CutCounter:
    cuts: dict[str, BookedDecision]
    definitions: dict[str, Definition]

    def count(self, values: Values, entries: Entries) -> CutTally:
        patterns = patterns_of([values[cut.passes] for cut in self.cuts.values()], entries)

        def sums_where(is_counted: Array) -> Sums:
            """For each cut, the sums over the patterns that a (pattern, cut) mask picks."""
            return patterns.sums.mapped(lambda of_pattern: np.einsum("pc,p->c", is_counted, of_pattern))

        fails = ~patterns.fired
        # No other cut fails where the number of failures is this cut's own: 1 if it fails, and otherwise 0.
        others_pass = fails.sum(axis=1, keepdims=True) == fails
        return CutTally(
            alone=sums_where(patterns.fired),
            cumulative=sums_where(np.logical_and.accumulate(patterns.fired, axis=1)),
            n_minus_one=sums_where(others_pass),
            tables=ScoreCounter(values, entries).tables({name: cut.curve for name, cut in self.cuts.items()}),
        )
