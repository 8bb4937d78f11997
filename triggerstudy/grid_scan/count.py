"""Counts what each selection accepts all over the grid, one chunk at a time."""

from dataclasses import replace

import numpy as np

from triggerstudy.base.frozen import frozen
from triggerstudy.expressions.program import Values
from triggerstudy.optimize.by_class import split_by_class
from triggerstudy.optimize.grid_prescales import GridPrescales
from triggerstudy.optimize.grids import Block, shape_of
from triggerstudy.optimize.object_walker import walker_for
from triggerstudy.optimize.pool import Pool, pool_of
from triggerstudy.optimize.regions import Region, boxes_of
from triggerstudy.run.entries import Entries
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.sums import Sums


@frozen
class Strip:
    """A part of the grid, with each path's region in it."""

    block: Block
    regions: tuple[Region, ...]

    def sums(self, values: Values, entries: Entries, prescales: GridPrescales, is_weighted: bool) -> Sums:
        """In the shape of the block."""
        pool = pool_of(entries, boxes_of(self.regions, values))
        if not is_weighted:
            return self._scanned(pool, prescales)[..., 0]  # the pool has only one stratum

        # The intervals need the number of events in each class of weight, so each class is counted as a stratum.
        pool, classes = split_by_class(pool)
        of_classes = self._scanned(pool, prescales)
        certain = None
        if not all(prescales.never_prescaled):
            unweighted = replace(pool, weight=np.ones(len(pool.weight)))
            certain = self._scanned(unweighted, replace(prescales, only_certain=True)).n
        of_all_classes = of_classes.mapped(lambda array: array.sum(axis=-1))
        return of_all_classes.with_classes(classes.counts(of_classes.n, certain))

    def _scanned(self, pool: Pool, prescales: GridPrescales) -> Sums:
        """In the shape of the block, with a last axis for the pool's strata."""
        walker = walker_for(pool, prescales, {name: int(indices[0]) for name, indices in self.block.items()})
        moving = [name for name, indices in self.block.items() if len(indices) > 1]
        # A walker steps through the first parameter and scans the second at once, which it cannot do with a prescale.
        in_order = sorted(moving, key=lambda name: name not in prescales.parameters)
        sums = walker.scan({name: self.block[name] for name in in_order}) if moving else walker.sums
        # The walker's axes are the strata and then `in_order`. They are put back in the order of the block.
        strata_axis = 0
        axes = [1 + in_order.index(name) for name in moving]
        sums = sums.mapped(lambda array: array.transpose(*axes, strata_axis).reshape(*shape_of(self.block), -1))
        has_events = sums.n > 0.5  # where no event passes, the sums hold only rounding errors
        return sums.mapped(lambda array: np.where(has_events, array, 0))


@frozen
class BookedSelection:
    """The strips lie side by side along an axis of the grid. Most selections need only one."""

    strips: list[Strip]
    axis: int
    prescales: GridPrescales

    def sums(self, values: Values, entries: Entries, is_weighted: bool) -> Sums:
        """With an axis for each parameter."""
        parts = [strip.sums(values, entries, self.prescales, is_weighted) for strip in self.strips]
        return Sums.combined(lambda arrays: np.concatenate(arrays, self.axis), parts)


@frozen(eq=False)
class GridTally(Accumulator):
    """What each selection accepts, by its name."""

    accepted: dict[str, Sums]


@frozen
class GridCounter:
    """Counts every selection of a scan."""

    selections: dict[str, BookedSelection]
    is_weighted: bool  # whether the sample has a weight; if so, its events are also counted by weight class

    def count(self, values: Values, entries: Entries) -> GridTally:
        return GridTally({name: each.sums(values, entries, self.is_weighted) for name, each in self.selections.items()})
