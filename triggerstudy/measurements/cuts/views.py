"""The selections that a list of cuts makes: each cut alone, with those before it, and all but it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.measurements.shared.patterns import Patterns, patterns_of
from triggerstudy.run.entries import Entries


def others_pass(passes: Sequence[Array]) -> list[Array]:
    """For each cut, the rows that pass every other cut."""
    failures = np.zeros(len(passes[0]), np.uint16)
    for mask in passes:
        failures += ~mask
    # No other cut fails where the number of failures is this cut's own: 1 if it fails, and otherwise 0.
    return [failures == ~mask for mask in passes]


def selections_of(passes: Sequence[Array]) -> list[Array]:
    """The masks of the cuts alone, then the cumulative ones, and then those of N−1."""
    return [*passes, *accumulate(passes, np.logical_and), *others_pass(passes)]


@dataclass(frozen=True)
class CutPatterns:
    """Which selections each pattern of events passes, in the order of `selections_of`."""

    patterns: Patterns
    passes: Array  # (selection, pattern)

    @classmethod
    def of(cls, passes: Sequence[Array], entries: Entries) -> "CutPatterns":
        if entries.units is entries:
            patterns = patterns_of(passes, entries)
            return cls(patterns, np.array(selections_of(list(patterns.fired.T))))
        # One candidate must pass all the cuts of a selection, so the selections are formed before the events are.
        patterns = patterns_of([entries.any_passes(mask) for mask in selections_of(passes)], entries.units)
        return cls(patterns, patterns.fired.T)

    @cached_property
    def with_relative(self) -> tuple[Array, Array]:
        """With the relative view added last: the patterns that pass each selection, and those of its denominator."""
        _, cumulative, _ = np.split(self.passes, 3)
        everything = np.ones((len(self.passes) + 1, self.passes.shape[1]), bool)
        return np.vstack([self.passes, cumulative]), np.vstack([everything, cumulative[:-1]])


def summed_over(is_counted: Array, of_pattern: Array) -> Array:
    """For each selection, the sum over the patterns that a (selection, pattern) mask picks."""
    return np.einsum("sp,p->s", is_counted, of_pattern)
