"""Moves through the grid on one half of the events, and scans the points around it."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.optimize.by_class import counts_at
from triggerstudy.optimize.grid_points import WHOLE, GridPoints
from triggerstudy.optimize.grids import Block, Grids, Indices, point_in, shape_of, size_of
from triggerstudy.optimize.halves import Half
from triggerstudy.optimize.object_walker import walker_for
from triggerstudy.stats.sums import Sums


class Scanner:
    """Stands at one point, which is at first the study's start.

    It follows the whole selection, and each of `paths` alone. These map names to the paths' numbers.
    """

    def __init__(self, half: Half, grids: Grids, paths: dict[str, int]) -> None:
        self.half = half
        self.grids = grids
        self.paths = list(paths)
        start = {name: grid.start for name, grid in grids.items()}
        selections = [half] + [half.only(number) for number in paths.values()]
        self._walkers = [walker_for(selection.pool, selection.prescales, start) for selection in selections]

    @property
    def point(self) -> dict[str, int]:
        return dict(self._walkers[WHOLE].point)

    def scans_at_once(self, names: Collection[str]) -> bool:
        """Whether a block of these parameters costs no more passes over the events than one line does."""
        return self._walkers[WHOLE].scans_at_once(names)

    def move(self, point: Indices, known: GridPoints | None = None) -> None:
        """Changes these parameters. `known` saves counting again, if a scan has given that one point."""
        for selection, walker in enumerate(self._walkers):
            walker.move(point, None if known is None else known.sums[selection][:, 0])

    def here(self) -> GridPoints:
        """The current point alone."""
        return self._grid_points([walker.sums for walker in self._walkers], {})

    def at(self, point: Indices) -> GridPoints:
        """Moves to a point, and gives it."""
        self.move(point)
        return self.here()

    def reported(self, point: Indices) -> GridPoints:
        """As `at`, with the counts that guard its intervals against rare heavy events. A search does without them."""
        found = self.at(point)
        if self.half.classes is None:
            return found
        sums = []
        for own, walker in zip(found.sums, self._walkers):
            sums.append(own.with_classes(counts_at(walker.pool, self.half.classes, walker.prescales, walker.point)))
        return replace(found, sums=sums)

    def scan(self, block: Block) -> GridPoints:
        """The block's points, with all other parameters as they are."""
        point = self.point
        # A walker's block must hold its current point, which is dropped again afterwards.
        wider = {name: np.union1d(indices, point[name]) for name, indices in block.items()}

        def narrowed(values: Array) -> Array:
            for axis, (name, indices) in enumerate(block.items(), 1):
                if len(indices) < len(wider[name]):
                    values = values.take(np.searchsorted(wider[name], indices), axis=axis)
            return values

        return self._grid_points([walker.scan(wider).mapped(narrowed) for walker in self._walkers], block)

    def _grid_points(self, sums: list[Sums], block: Block) -> GridPoints:
        flat = [each.mapped(lambda values: values.reshape(len(values), -1)) for each in sums]
        return GridPoints(self.half.population, self.paths, flat, self._max_acceptance(block), self._added_cuts(block))

    def _max_acceptance(self, block: Block) -> Array | None:
        """With the shape (selection, point); None if nothing can be prescaled."""
        if all(self.half.prescales.never_prescaled):
            return None
        points = [self.point]
        if not self.half.prescales.parameters.isdisjoint(block):
            points = [self.point | point_in(block, number) for number in range(size_of(block))]
        found = []
        for walker in self._walkers:
            found.append([walker.prescales.max_acceptance(point) for point in points])
        return np.broadcast_to(found, (len(found), size_of(block)))

    def _added_cuts(self, block: Block) -> Array:
        """At each of the block's points, how many of the optimiser's own cuts are on."""
        point = self.point
        along_block = dict(zip(block, np.ix_(*block.values())))
        added = np.zeros(shape_of(block))
        for name, grid in self.grids.items():
            if grid.off is not None:
                index = along_block.get(name, point[name])
                added += index != grid.off
        return added.ravel()
