"""The search that tries every point of the grid."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, product

from triggerstudy.optimize.effort import Effort
from triggerstudy.optimize.grid_points import GridPoints
from triggerstudy.optimize.grids import Block, Indices, point_in, size_of
from triggerstudy.optimize.objective import INELIGIBLE, Objective, Solution
from triggerstudy.optimize.scanner import Scanner

_MOST_WORK = 3e8  # a few seconds
_MOST_BINS_PER_POINT = 4  # the histogram is held only briefly, so it may be this much larger than the sums


class ExhaustiveSearch:
    """Scans a block of the inner parameters at once, for each combination of the outer ones.

    `advance` is told how many objectives have been solved.
    """

    def __init__(self, scanner: Scanner, advance: Callable[[int], None]) -> None:
        self._scanner = scanner
        self._advance = advance
        self._effort = Effort.of(scanner)
        self._inner = self._largest_block()
        self._outer = {name: grid.allowed for name, grid in scanner.grids.items() if name not in self._inner}
        self._whole_grid: list[GridPoints] = []  # kept for the front, where it is small

    @property
    def is_affordable(self) -> bool:
        """Whether the whole grid takes no more than a few seconds."""
        points = size_of(self._inner)
        has_prescale = not self._scanner.half.prescales.parameters.isdisjoint(self._inner)
        passes = points if has_prescale else 1
        work_of_block = self._effort.work(points, self._effort.rows, passes)
        # The number of blocks may be too large for a float, so it is compared and not multiplied.
        return size_of(self._outer) <= _MOST_WORK / work_of_block

    def best(self, objective: Objective) -> Solution:
        return self._best_for_each([objective])[0]

    def front(self, objectives: Sequence[Objective], optimum: Indices, nearest: int) -> list[Solution]:
        """The best point for each objective. Unlike the local search, this needs no point to start from."""
        return self._best_for_each(objectives)

    def _largest_block(self) -> Block:
        """The longest parameters that can be scanned together. Prescales come last, since each value is a pass."""
        grids = self._scanner.grids
        prescales = self._scanner.half.prescales.parameters
        block: Block = {}
        for name in sorted(grids, key=lambda name: (name in prescales, -len(grids[name].allowed))):
            larger = {**block, name: grids[name].allowed}
            if not block or (self._fits_in_memory(larger) and self._scanner.scans_at_once(larger)):
                block = larger
        return block

    def _fits_in_memory(self, block: Block) -> bool:
        # A histogram has further bins along each axis, for the start and for overflow. Over many axes they multiply.
        bins = math.prod(len(self._scanner.grids[name].values) + 1 for name in block)
        most_points = self._effort.most_points
        return size_of(block) <= most_points and bins <= _MOST_BINS_PER_POINT * most_points

    def _best_for_each(self, objectives: Sequence[Objective]) -> list[Solution]:
        whole = {**self._outer, **self._inner}
        if not self._whole_grid and size_of(whole) <= self._effort.most_points:
            self._whole_grid = list(self._batches())
        batches: Iterable[GridPoints] = self._whole_grid or self._batches()

        best = [Solution(self._scanner.point, INELIGIBLE) for _ in objectives]
        points_before = 0
        for points in batches:
            for number, objective in enumerate(objectives):
                choice = objective.best(points, to_beat=best[number].merit)
                if choice is not None:
                    best[number] = Solution(point_in(whole, points_before + choice.number), choice.merit)
            points_before += len(points)
        self._advance(len(objectives))
        return best

    def _batches(self) -> Iterator[GridPoints]:
        """The whole grid, in parts that fit in memory."""
        blocks_in_batch = max(1, self._effort.most_points // size_of(self._inner))
        combinations = product(*(indices.tolist() for indices in self._outer.values()))
        while True:
            blocks = []
            for indices in islice(combinations, blocks_in_batch):
                self._scanner.move(dict(zip(self._outer, indices)))
                blocks.append(self._scanner.scan(self._inner))
            if not blocks:
                return
            yield GridPoints.joined(blocks)
