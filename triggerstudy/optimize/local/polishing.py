"""Improves a point under the hard constraints, by moving one, two or three parameters at once."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.optimize.grid_points import GridPoints
from triggerstudy.optimize.grids import Block, point_in
from triggerstudy.optimize.local.space import SearchSpace
from triggerstudy.optimize.objective import Objective, Solution

# A thorough polish nearly always ends by itself, when a round gains nothing. A quick one is for restarts and the front.
_THOROUGH_ROUNDS = 40
_QUICK_ROUNDS = 2
_THOROUGH_BLOCKS = 40  # in each round
_QUICK_BLOCKS = 4

# A block has up to 23 values of each of its parameters, so that one of three has about 12,000 points.
_NEAR_STEPS_IN_BLOCK = 5  # to either side
_FAR_VALUES_IN_BLOCK = 12  # over the whole range
_MOST_GROUPED_PARAMETERS = 40  # of one path; their triples are 10,000 already

_MOST_TRADED_STEPS = 6  # to either side
_TRADED_STEPS_IN_ALL = 200  # over all parameters, since the pairs grow as the square
_TRADES_TRIED = 6  # a promise can fail where two moves touch the same events


class Polishing:
    """Each method takes the best solution so far. It gives a better one, or else that same object."""

    def __init__(self, space: SearchSpace, random: np.random.Generator) -> None:
        self._space = space
        self._scanner = space.scanner
        self._random = random

    def polished(self, objective: Objective, best: Solution, thorough: bool) -> Solution:
        self._scanner.move(best.point)
        for _ in range(_THOROUGH_ROUNDS if thorough else _QUICK_ROUNDS):
            before = best
            lines = [{name: indices} for name, indices in self._space.allowed.items()]
            best = self._best_in(objective, best, lines)
            best = self._traded(objective, best)
            if best is before or not thorough:
                best = self._best_in(objective, best, self._blocks(_THOROUGH_BLOCKS if thorough else _QUICK_BLOCKS))
            if best is before:
                break
        return best

    def _best_in(self, objective: Objective, best: Solution, blocks: Iterable[Block]) -> Solution:
        """Scans one block after another, and moves whenever one has a better point."""
        for block in blocks:
            points = self._space.scan(block)
            choice = objective.best(points, to_beat=best.merit)
            if choice is not None:
                self._scanner.move(point_in(block, choice.number), known=points.taken([choice.number]))
                best = Solution(self._scanner.point, choice.merit)
        return best

    def _blocks(self, most: int) -> Iterator[Block]:
        """Blocks of groups that are picked at random. Each is fine near the point that has been reached by then."""
        groups = self._groups()
        for number in self._random.permutation(len(groups))[:most]:
            block = {}
            for name in groups[number]:
                allowed = self._space.allowed[name]
                far = allowed[np.linspace(0, len(allowed) - 1, _FAR_VALUES_IN_BLOCK).astype(int)]
                block[name] = np.union1d(self._space.near(name, _NEAR_STEPS_IN_BLOCK), far)
            yield block

    def _groups(self) -> list[tuple[str, ...]]:
        """The pairs or triples of one path's parameters that can be scanned at once."""
        half = self._scanner.half
        point = self._scanner.point
        switched_off = {name for name, grid in self._scanner.grids.items() if point[name] == grid.off}
        groups = []
        for table in half.pool.paths:
            names = sorted(table.parameters - half.prescales.parameters)
            size = 3 if table.one_per_event and len(names) >= 3 else 2
            for group in combinations(names[:_MOST_GROUPED_PARAMETERS], size):
                # Most added cuts stay off, and two of them seldom help only together.
                if len(switched_off.intersection(group)) <= 1 and self._scanner.scans_at_once(group):
                    groups.append(group)
        return groups

    def _traded(self, objective: Objective, best: Solution) -> Solution:
        """Moves two parameters at once, where adding up their separate effects promises a gain."""
        names = list(self._scanner.grids)
        steps = max(1, min(_MOST_TRADED_STEPS, _TRADED_STEPS_IN_ALL // len(names)))
        near = [self._space.near(name, steps) for name in names]
        # A move takes one parameter to one index.
        moves = GridPoints.joined([self._space.scan({name: indices}) for name, indices in zip(names, near)])
        parameter = np.repeat(np.arange(len(names)), [len(indices) for indices in near])
        index = np.concatenate(near)
        first, second = self._pairs(parameter)
        if not len(first):
            return best

        here = self._scanner.here()
        promised = _added_up(here, moves.taken(first), moves.taken(second))
        is_untried = np.ones(len(first), bool)
        for _ in range(_TRADES_TRIED):
            choice = objective.best(promised, to_beat=best.merit, among=is_untried)
            if choice is None:
                break
            # The first move is made, and the second parameter is then scanned for what truly is its best value.
            move = first[choice.number]
            partner = parameter[second[choice.number]]
            self._scanner.move({names[parameter[move]]: int(index[move])}, known=moves.taken([move]))
            line = {names[partner]: self._space.allowed[names[partner]]}
            traded = self._best_in(objective, best, [line])
            if traded is not best:
                return traded
            self._scanner.move(best.point, known=here)
            is_untried[(first == move) & (parameter[second] == partner)] = False
        return best

    def _pairs(self, parameter: Array) -> tuple[Array, Array]:
        """The pairs of moves that are of different parameters, or as many of them as memory allows."""
        first, second = np.nonzero(parameter[:, np.newaxis] < parameter)
        most = self._space.effort.most_points
        if len(first) <= most:
            return first, second
        kept = self._random.choice(len(first), most, replace=False)
        return first[kept], second[kept]


def _added_up(here: GridPoints, first: GridPoints, second: GridPoints) -> GridPoints:
    """What making two moves from here would give, if they touched different events."""
    sums = [one + other - before for one, other, before in zip(first.sums, second.sums, here.sums)]
    max_acceptance = None if here.max_acceptance is None else here.max_acceptance.repeat(len(first), axis=1)
    added_cuts = first.added_cuts + second.added_cuts - here.added_cuts
    return replace(here, sums=sums, max_acceptance=max_acceptance, added_cuts=added_cuts)
