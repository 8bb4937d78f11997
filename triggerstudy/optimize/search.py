"""Finds the best point of the grid: by trying every one where that is affordable, and otherwise by local search.

Moving one threshold at a time under a hard budget stalls, since none can loosen until another tightens. So the
search first puts a price on each constraint and adjusts the prices until the constraints just hold; then it trades
thresholds against each other in pairs and blocks. Effort is counted in work, never in time, so the answer repeats.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, count, islice, product

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.measurements.shared.formulas import OF_BACKGROUND, split_name
from triggerstudy.optimize.boxes import Point
from triggerstudy.optimize.targets import UNSOUND, Cells, Merit, Position, Target, point_in
from triggerstudy.optimize.walker import Block

_BLOCK_CELLS = 300_000
_USUAL_STRATA = 4
_SCAN_WORK = 60_000  # the fixed cost of a scan, in rows
_EXHAUSTIVE_WORK = 3e8
_RESTART_WORK = 2e8
_NEAR = 6  # steps to either side that a trade looks at


@dataclass(frozen=True)
class Found:
    point: dict[str, int]
    merit: Merit


class Search:
    def __init__(self, position: Position, seed: int, advance: Callable[[int], None] = lambda _: None) -> None:
        self._position, self._axes, self._advance = position, position.axes, advance
        self._random = np.random.default_rng(seed)
        self._rows = sum(len(table.event) for table in position.half.paths)
        self._allowed = {name: axis.allowed for name, axis in self._axes.items()}
        self._prices: Array | None = None
        self._alone: dict[str, Cells] = {}
        self._whole_grid: list[tuple[int, Cells]] = []  # kept for the front, where it is small
        self._work = 0.0
        self._is_menu = len(position.half.paths) > 1
        lows, highs = ({name for t in position.half.paths for name in getattr(t, side)} for side in ("low", "high"))
        one_sided = (lows ^ highs) - position.half.prescale_parameters
        self._tight_end = {name: 0 if name in lows else -1 for name in self._axes if name in one_sided}
        self._breadth = max(1, len(position.half.population.strata) * len(position.here().sums) / _USUAL_STRATA)
        self._most_cells = int(_BLOCK_CELLS / self._breadth)
        self._block = self._largest_block()
        self.points = math.prod(len(axis.allowed) for axis in self._axes.values())
        cells = math.prod(len(self._allowed[name]) for name in self._block)
        passes = cells if position.half.prescale_parameters & set(self._block) else 1
        self.exhaustive = (
            self.points // cells * (passes * (self._rows + _SCAN_WORK) + 20 * self._breadth * cells) <= _EXHAUSTIVE_WORK
        )

    def _largest_block(self) -> list[str]:
        prescales = self._position.half.prescale_parameters
        block: list[str] = []
        for name in sorted(self._axes, key=lambda name: (name in prescales, -len(self._allowed[name]))):
            cells = math.prod(len(self._allowed[each]) for each in (*block, name))
            if not block or (cells <= self._most_cells and self._position.at_once([*block, name])):
                block.append(name)
        return block

    def best(self, target: Target) -> Found:
        return self._exhaust([target])[0] if self.exhaustive else self._search(target, thorough=True)

    def front(self, targets: Sequence[Target], start: Point, nearest: int) -> list[Found]:
        """The best point for each of a series of budgets, outwards from the one `nearest` to a known optimum."""
        if self.exhaustive:
            return self._exhaust(targets)
        found, prices = (
            {},
            self._prices if self._prices is not None and len(self._prices) == len(targets[0].constraints) else None,
        )
        for numbers in (range(nearest, len(targets)), range(nearest - 1, -1, -1)):
            self._position.move(start)
            self._prices = prices
            for number in numbers:
                found[number] = self._search(targets[number], thorough=False)
        return [found[number] for number in range(len(targets))]

    def _every_point(self) -> Iterator[tuple[int, Cells]]:
        """The whole grid in batches, each with the number of its first cell."""
        block = {name: self._axes[name].allowed for name in self._block}
        outer = {name: axis.allowed.tolist() for name, axis in self._axes.items() if name not in block}
        size, corners = math.prod(map(len, block.values())), product(*outer.values())
        for first in count(0, (blocks := max(1, self._most_cells // size)) * size):
            scans = []
            for corner in islice(corners, blocks):
                self._position.move(dict(zip(outer, corner)))
                scans.append(self._position.scan(block))
            if not scans:
                return
            yield first, Cells.joined(scans)

    def _exhaust(self, targets: Sequence[Target]) -> list[Found]:
        if not self._whole_grid and self.points <= self._most_cells:
            self._whole_grid = list(self._every_point())
        order = [*(name for name in self._axes if name not in self._block), *self._block]
        grid = {name: self._axes[name].allowed for name in order}
        best = [Found(self._position.point, UNSOUND) for _ in targets]
        for first, cells in self._whole_grid or self._every_point():
            for number, target in enumerate(targets):
                if better := target.best(cells, best[number].merit):
                    best[number] = Found(point_in(grid, first + better[0]), better[1])
        self._advance(len(targets))
        return best

    def _scan(self, block: Block) -> Cells:
        self._work += (
            _SCAN_WORK
            + self._rows / len(self._position.half.paths)
            + 20 * self._breadth * math.prod(map(len, block.values()))
        )
        return self._position.scan(block)

    def _here(self, target: Target) -> Found:
        found = target.best(self._position.here())
        return Found(self._position.point, found[1] if found else UNSOUND)

    def _search(self, target: Target, thorough: bool) -> Found:
        self._allowed = self._within_budget(target)
        point = self._position.point
        self._position.move(
            {name: int(allowed[np.abs(allowed - point[name]).argmin()]) for name, allowed in self._allowed.items()}
        )
        self._work = 0
        best = self._polished(target, self._priced(target, steps=24 if thorough else 4), thorough)
        if thorough and self._is_menu:
            # From the other side too, where paths open only as far as they pay.
            self._position.move(self._tightest())
            other = self._polished(target, self._priced(target, steps=8), thorough)
            best = max(best, other, key=lambda found: found.merit)
        prices, before_jolts = self._prices, best
        for _ in range(30 if thorough else 0):
            if self._work > _RESTART_WORK:
                break
            # A jolt to a few parameters leads out of an optimum that is only local.
            jolted = self._random.permutation(list(self._axes))[: self._random.integers(2, 5)].tolist()
            self._position.move(best.point | {name: int(self._random.choice(self._allowed[name])) for name in jolted})
            start = self._priced(target, steps=4, frozen=jolted[:1])
            best = max(best, self._polished(target, start, thorough=False), key=lambda found: found.merit)
            self._prices = prices
        if best is not before_jolts:
            best = self._polished(target, best, thorough)
        self._advance(1)
        return best

    def _within_budget(self, target: Target) -> dict[str, Array]:
        """Leaves out the values at which one path alone would break a budget. Most background lies beyond them."""
        allowed = {name: axis.allowed for name, axis in self._axes.items()}
        budgets = [
            c
            for c in target.constraints
            if len(c.margin.names) == 1 and split_name(c.margin.names[0]).figure in OF_BACKGROUND
        ]
        if not self._is_menu or not budgets or len(self._tight_end) < len(allowed):
            return allowed
        if not self._alone:
            point = self._position.point
            self._position.move(self._tightest())
            self._alone = {name: self._position.scan({name: indices}) for name, indices in allowed.items()}
            self._position.move(point)
        for name, cells in self._alone.items():
            fits = replace(target, constraints=budgets).shortfall(cells, cautious=False) == 0
            if fits[self._tight_end[name]]:
                allowed[name] = allowed[name][fits]
        return allowed

    def _tightest(self) -> dict[str, int]:
        return {name: int(self._axes[name].allowed[end]) for name, end in self._tight_end.items()}

    def _priced(self, target: Target, steps: int, frozen: Sequence[str] = ()) -> Found:
        """The best point met while the price of each constraint is brought to where it just holds."""
        limits, warm = len(target.constraints), self._prices is not None
        prices = self._prices.copy() if self._prices is not None else np.full(limits, 0.01)
        factors, was_broken = np.full(limits, 1.3 if warm else 4.0), None
        best = loose = self._here(target)
        for step in range(steps):
            self._climb(target, prices, [name for name in self._axes if name not in frozen], 1 if warm else 3)
            here = self._here(target)
            best = max(best, here, key=lambda found: found.merit) if step or not frozen else here
            broken = np.array([margin[0] < 0 for margin in target.margins(self._position.here(), cautious=True)], bool)
            if was_broken is not None:
                factors = np.where(broken != was_broken, np.sqrt(factors), factors * (1.2 if warm else 1))
            if not ((factors > 1.06) & (broken | (prices > 1e-5))).any():
                break
            prices, was_broken = np.where(broken, prices * factors, prices / factors), broken
            # Cuts that are too tight leave few events to steer by, so each step starts from the loose side.
            if broken.any():
                loose = here
            elif not self._is_menu and not loose.merit.feasible and loose.merit > UNSOUND:
                self._position.move(loose.point)
        self._prices = prices
        return best

    def _climb(self, target: Target, prices: Array, names: Sequence[str], sweeps: int) -> None:
        for _ in range(sweeps):
            moved = False
            for name in names:
                indices = self._allowed[name]
                cells = self._scan({name: indices})
                goal = target.goal_of(cells)
                # On a logarithmic scale, so that prices mean the same for any goal.
                worth = np.arcsinh(goal * 1e9) + sum(
                    p * m for p, m in zip(prices, target.margins(cells, cautious=False))
                )
                if not np.isfinite(worth).any():  # nothing here is sound: head for more events
                    worth = cells.sums[0, :, :, 0].sum(axis=0)
                cell = self._preferred(name, indices, np.flatnonzero(worth >= worth.max() - 1e-11))
                if indices[cell] != self._position.point[name]:
                    self._position.move({name: int(indices[cell])}, cells[[cell]])
                    moved = True
            if not moved:
                return

    def _preferred(self, name: str, indices: Array, ties: Array) -> int:
        """Of equal values, the one that gets out of the others' way: a path's tightest, and a cut's loosest.

        Two paths that accept the same events would otherwise each see no gain in tightening.
        """
        if name not in self._tight_end:
            return int(ties[np.abs(indices[ties] - self._position.point[name]).argmin()])
        return int(ties[self._tight_end[name] if self._is_menu else -1 - self._tight_end[name]])

    def _polished(self, target: Target, best: Found, thorough: bool) -> Found:
        self._position.move(best.point)
        for _ in range(40 if thorough else 2):
            before = best
            best = self._improved(target, best, ({name: indices} for name, indices in self._allowed.items()))
            best = self._traded(target, best)
            if best is before or not thorough:
                best = self._improved(target, best, self._blocks(40 if thorough else 4))
            if best is before:
                break
        return best

    def _improved(self, target: Target, best: Found, blocks: Iterable[Block]) -> Found:
        for block in blocks:
            cells = self._scan(block)
            if better := target.best(cells, best.merit):
                self._position.move(point_in(block, better[0]), cells[[better[0]]])
                best = Found(self._position.point, better[1])
        return best

    def _near(self, name: str, steps: int) -> Array:
        allowed = self._allowed[name]
        middle = int(np.searchsorted(allowed, self._position.point[name]))
        return allowed[max(0, middle - steps) : middle + steps + 1]

    def _blocks(self, most: int) -> Iterable[Block]:
        """Up to three parameters of one path at a time, near the current point and coarsely far from it."""
        point, half = self._position.point, self._position.half
        groups = []
        for table in half.paths:
            names = sorted(table.parameters - half.prescale_parameters)
            size = 3 if table.one_per_event and len(names) > 2 else 2
            # At most one parameter of a block is a cut that is switched off.
            groups += [
                g
                for g in combinations(names[:40], size)
                if sum(point[n] == self._axes[n].off for n in g) <= 1 and self._position.at_once(g)
            ]
        for number in self._random.permutation(len(groups))[:most]:
            far = {name: self._allowed[name] for name in groups[number]}
            picks = {name: indices[np.linspace(0, len(indices) - 1, 12).astype(int)] for name, indices in far.items()}
            yield {name: np.union1d(self._near(name, _NEAR - 1), indices) for name, indices in picks.items()}

    def _traded(self, target: Target, best: Found) -> Found:
        """Moves two parameters at once, where adding up their separate effects promises a gain."""
        steps = max(1, min(_NEAR, 200 // len(self._axes)))
        moves = [(name, int(index)) for name in self._axes for index in self._near(name, steps)]
        lines = [self._scan({name: self._near(name, steps)}) for name in self._axes]
        owner = np.repeat(np.arange(len(lines)), [len(line.added_cuts) for line in lines])
        first, second = np.nonzero(owner[:, None] < owner)
        if not len(first):
            return best
        if len(first) > self._most_cells:
            kept = self._random.choice(len(first), self._most_cells, replace=False)
            first, second = first[kept], second[kept]
        here, joined = self._position.here(), Cells.joined(lines)
        sums, added = joined.sums, joined.added_cuts
        ceilings = None if here.ceilings is None else here.ceilings.repeat(len(first), axis=1)
        pairs = replace(
            here,
            sums=sums.take(first, axis=2) + sums.take(second, axis=2) - here.sums,
            ceilings=ceilings,
            added_cuts=added[first] + added[second] - here.added_cuts,
        )
        for _ in range(6):
            if not (promise := target.best(pairs, best.merit)):
                break
            (name, index), (other, _) = moves[first[promise[0]]], moves[second[promise[0]]]
            line = lines[owner[first[promise[0]]]]
            self._position.move({name: index}, line[[int(np.searchsorted(self._near(name, steps), index))]])
            if (trial := self._improved(target, best, [{other: self._allowed[other]}])) is not best:
                return trial
            self._position.move(best.point, here)
            pairs.sound[(first == first[promise[0]]) & (owner[second] == owner[second[promise[0]]])] = False
        return best
