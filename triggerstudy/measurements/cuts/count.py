"""Counts the events that pass each cut."""

from dataclasses import dataclass

import numpy as np

from triggerstudy.expressions.program import Slot, Values
from triggerstudy.measurements.shared.patterns import patterns
from triggerstudy.run.entries import Entries, Tally

CUT_VIEWS = ("alone", "cumulative", "n_minus_one")


@dataclass(frozen=True)
class CutCounter:
    cuts: tuple[Slot, ...]

    def count(self, values: Values, events: Entries) -> Tally:
        passes, counts, _ = patterns([values[slot] for slot in self.cuts], events)
        others_pass = (~passes).sum(axis=1, keepdims=True) == ~passes
        views = passes, np.logical_and.accumulate(passes, axis=1), others_pass
        return {("cuts", name): np.einsum("pc,pk->ck", view, counts) for name, view in zip(CUT_VIEWS, views)}
