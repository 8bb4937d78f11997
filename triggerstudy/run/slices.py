"""The one place where entries are split: into bins of variables, or into regions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.run.entries import Entries
from triggerstudy.stats.sums import Sums


@dataclass(frozen=True)
class Binning:
    """Bins of one variable. A bin holds its lower edge, and not its upper."""

    variable: Slot
    edges: tuple[float, ...]

    @property
    def size(self) -> int:
        return len(self.edges) - 1

    def numbers(self, values: Values) -> Array:
        """Each row's bin: -1 below the first, and `size` past the last or where the value is missing."""
        variable: Array = values[self.variable]
        # The edges are rounded as the values were, so that a stored 2.4 lies in the bin that starts at 2.4.
        with np.errstate(over="ignore"):
            edges = np.array(self.edges, variable.dtype)
        return np.searchsorted(edges, variable, "right") - 1


@dataclass(frozen=True)
class Bins:
    """The bin of each row of a chunk. With several variables, bins run through the last one first."""

    numbers: Array
    is_inside: Array  # whether the row lies in any bin
    size: int

    @classmethod
    def of(cls, binnings: Sequence[Binning], values: Values, rows: int) -> "Bins":
        numbers = np.zeros(rows, int)
        is_inside = np.ones(rows, bool)
        for binning in binnings:
            own = binning.numbers(values)
            is_inside &= (own >= 0) & (own < binning.size)
            numbers = numbers * binning.size + own
        return cls(numbers, is_inside, math.prod(binning.size for binning in binnings))

    def inside(self, entries: Entries) -> Entries:
        """Those of the entries that lie in a bin."""
        return entries.where(self.is_inside)

    def sums(self, entries: Entries) -> Sums:
        """The entries' sums in each bin."""
        inside = self.inside(entries)
        return inside.sums_by(inside.pick(self.numbers), self.size)


def regions_of(entries: Entries, conditions: Sequence[Slot], values: Values) -> list[Entries]:
    """All the entries, and then those that meet each condition. Regions may overlap."""
    return [entries, *(entries.where(values[condition]) for condition in conditions)]
