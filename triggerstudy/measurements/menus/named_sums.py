"""Sums for paths, groups or runs that not every file has."""

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.sums import Sums


@frozen(eq=False)
class NamedSums(Accumulator):
    """Sums with a name for each position along each axis. They add up by name."""

    names: list[list[str]]
    sums: Sums

    def __add__(self, other: "NamedSums") -> "NamedSums":
        if self.names == other.names:
            return NamedSums(self.names, self.sums + other.sums)
        names = [list(dict.fromkeys(own + others)) for own, others in zip(self.names, other.names)]
        return NamedSums(names, self.of(*names) + other.of(*names))

    def of(self, *names: list[str]) -> Sums:
        """The sums of these names along each axis. One that it lacks has no events."""
        if list(names) == self.names:
            return self.sums
        positions = []
        for own, wanted in zip(self.names, names):
            known = {name: position for position, name in enumerate(own)}
            positions.append(np.array([known.get(name, len(own)) for name in wanted], int))

        def picked(values: Array) -> Array:
            further_axes = values.ndim - len(positions)
            with_zeros = np.pad(values, [(0, 1)] * len(positions) + [(0, 0)] * further_axes)
            return with_zeros[np.ix_(*positions)]

        return self.sums.rearranged(picked)
