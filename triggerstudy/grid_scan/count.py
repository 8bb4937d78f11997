"""Counts what each selection accepts all over the grid, one chunk at a time."""

from dataclasses import dataclass

import numpy as np

from triggerstudy.expressions.program import Values
from triggerstudy.optimize.grid_prescales import GridPrescales
from triggerstudy.optimize.grids import Block, shape_of
from triggerstudy.optimize.object_walker import walker_for
from triggerstudy.optimize.pool import pool_of
from triggerstudy.optimize.regions import Region, boxes_of
from triggerstudy.run.entries import Entries
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.sums import Sums


@dataclass(frozen=True)
class Strip:
    """A part of the grid, with each path's region in it."""

    block: Block
    regions: tuple[Region, ...]

    def sums(self, values: Values, entries: Entries, prescales: GridPrescales) -> Sums:
        """In the shape of the block."""
        pool = pool_of(entries, boxes_of(self.regions, values))
        walker = walker_for(pool, prescales, {name: int(indices[0]) for name, indices in self.block.items()})
        moving = [name for name, indices in self.block.items() if len(indices) > 1]
        # A walker steps through the first parameter and scans the second at once, which it cannot do with a prescale.
        in_order = sorted(moving, key=lambda name: name not in prescales.parameters)
        sums = walker.scan({name: self.block[name] for name in in_order}) if moving else walker.sums
        if in_order != moving:
            sums = sums.mapped(np.transpose)
        sums = sums.mapped(lambda array: array.reshape(shape_of(self.block)))
        has_events = sums.n > 0.5  # what is left of no events is rounding
        return sums.mapped(lambda array: np.where(has_events, array, 0))


@dataclass(frozen=True)
class BookedSelection:
    """The strips lie side by side along an axis of the grid. Most selections need only one."""

    strips: list[Strip]
    axis: int
    prescales: GridPrescales

    def sums(self, values: Values, entries: Entries) -> Sums:
        """With an axis for each parameter."""
        parts = [strip.sums(values, entries, self.prescales) for strip in self.strips]
        return Sums.combined(lambda arrays: np.concatenate(arrays, self.axis), parts)


@dataclass(frozen=True, eq=False)
class GridTally(Accumulator):
    """What each selection accepts, by its name."""

    accepted: dict[str, Sums]


@dataclass(frozen=True)
class GridCounter:
    """Counts every selection of a scan."""

    selections: dict[str, BookedSelection]

    def count(self, values: Values, entries: Entries) -> GridTally:
        return GridTally({name: selection.sums(values, entries) for name, selection in self.selections.items()})
