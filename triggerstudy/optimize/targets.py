"""How good a point of the grid is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.measurements.shared.formulas import Constraint, Figures, Formula, figures_of, split_name
from triggerstudy.optimize.boxes import Point
from triggerstudy.optimize.candidates import Axis, Half
from triggerstudy.optimize.walker import Block, Walker
from triggerstudy.stats.intervals import Interval, Method, quiet
from triggerstudy.stats.metrics import Metrics
from triggerstudy.stats.population import Population
from triggerstudy.stats.prescales import Prescales
from triggerstudy.stats.sums import Sums

_PRICE_OF_A_CUT = 0.1


def margin_method(sigmas: float) -> Method:
    return Method("clopper_pearson", math.erf(sigmas / math.sqrt(2)))


def safety_margin(parameters: int) -> float:
    return 2 + max(0, math.log(max(parameters, 1) / 2))


@dataclass(frozen=True)
class Cells:
    """Some points of the grid. Arrays start with the selection, followed by each path that a goal names."""

    population: Population
    paths: Sequence[str]
    sums: Array  # (selection, stratum, cell, 4)
    ceilings: Array | None  # (selection, cell)
    added_cuts: Array  # (cell)

    def __getitem__(self, cells: Any) -> "Cells":
        ceilings = None if self.ceilings is None else self.ceilings[:, cells]
        return Cells(self.population, self.paths, self.sums[:, :, cells], ceilings, self.added_cuts[cells])

    @staticmethod
    def joined(parts: Sequence["Cells"]) -> "Cells":
        ceilings = [part.ceilings for part in parts if part.ceilings is not None]
        return replace(
            parts[0],
            sums=np.concatenate([part.sums for part in parts], axis=2),
            ceilings=np.concatenate(ceilings, axis=1) if ceilings else None,
            added_cuts=np.concatenate([part.added_cuts for part in parts]),
        )

    def metrics(self, selection: int = 0, intervals: bool = True) -> Metrics:
        population = self.population if intervals else self.population.values_only()
        most = None if self.ceilings is None else self.ceilings[selection]
        return Metrics(population, [Sums(*np.moveaxis(sums, -1, 0)).limited_to(most) for sums in self.sums[selection]])

    def figures(self, intervals: bool) -> Figures:
        # The function holds a copy and not these cells, which keep it: a cycle would wait for the collector.
        own, cells = figures_of(self.metrics(0, intervals)), replace(self)

        def figure(name: str) -> Interval:
            kind, path = split_name(name)
            return cells.metrics(1 + cells.paths.index(path), intervals).rate if kind == "rate" and path else own(name)

        return figure

    @cached_property
    def values(self) -> Figures:
        return self.figures(intervals=False)

    @quiet
    def background_events(self, selection: int = 0) -> Array:
        members = self.population.members("background")
        scales = np.array([self.population.strata[i].scale for i in members])
        sums = self.sums[selection, members]
        effective = np.maximum(scales @ sums[..., 1], 0) ** 2 / (scales**2 @ sums[..., 3])
        return np.minimum(np.nan_to_num(effective), sums[..., 0].sum(axis=0))

    @cached_property
    def sound(self) -> Array:
        """Both roles have events, and no sample's yield is negative."""
        n, weights = self.sums[0, ..., 0], self.sums[0, ..., 1]
        sound: Any = ((weights >= 0) | (n < 0.5)).all(axis=0)
        for role in ("signal", "background"):
            sound &= ((n > 0.5) & (weights > 0))[self.population.members(role)].any(axis=0)
        return sound


class Merit(NamedTuple):
    """Ordered from worse to better."""

    shortfall: float  # 0 where every constraint holds, and below it by how far they do not
    goal: float
    less_background: float

    @property
    def feasible(self) -> bool:
        return self.shortfall == 0


UNSOUND = Merit(-np.inf, -np.inf, -np.inf)


@dataclass(frozen=True)
class Target:
    goal: Formula
    constraints: Sequence[Constraint]
    min_events: int
    margin_sigmas: float

    def background_events(self, cells: Cells) -> Array:
        events = cells.background_events()
        for kind, path in map(split_name, self.goal.names):
            if kind == "rate" and path:
                events = np.minimum(events, cells.background_events(1 + cells.paths.index(path)))
        return events

    def eligible(self, cells: Cells) -> Array:
        return cells.sound & (self.background_events(cells) >= self.min_events - 1e-6)

    def goal_of(self, cells: Cells) -> Array:
        goal = self.goal(cells.figures(intervals=True) if self.goal.uses_ends else cells.values)
        usable = self.eligible(cells) & np.isfinite(goal)
        goal = np.where(usable, goal, 0)
        if cells.added_cuts.any():
            # A cut of the optimiser's own must gain more than luck would among this many background events.
            events = cells.sums[0, cells.population.members("background"), :, 0].sum(axis=0)
            goal -= _PRICE_OF_A_CUT * cells.added_cuts * np.abs(goal) / np.sqrt(np.maximum(events, 25))
        return np.where(usable, goal, -np.inf)

    def margins(self, cells: Cells, cautious: bool) -> list[Array]:
        needs_intervals = any(c.margin.uses_ends for c in self.constraints)
        own = cells.figures(intervals=True) if needs_intervals else cells.values
        safe = own
        if cautious:
            population = replace(cells.population, method=margin_method(self.margin_sigmas))
            safe = replace(cells, population=population).figures(intervals=True)

        return [np.nan_to_num(c.margin(own, cautious, margins=safe) / c.scale, nan=-1e9) for c in self.constraints]

    def shortfall(self, cells: Cells, cautious: bool) -> Array:
        pairs = zip(self.constraints, self.margins(cells, cautious))
        return sum((np.where(c.holds(m), 0, np.minimum(m, -1e-300)) for c, m in pairs), np.zeros(len(cells.added_cuts)))

    def best(self, cells: Cells, to_beat: Merit = UNSOUND) -> tuple[int, Merit] | None:
        """The best cell, if it beats a merit. Intervals are slow, so cells are tried in order until one holds."""
        goal, shortfall = self.goal_of(cells), self.shortfall(cells, cautious=False)
        background = cells.values("B").value
        hopeful = np.isfinite(goal) & ((shortfall == 0) & (goal >= to_beat.goal) if to_beat.feasible else True)
        order = np.flatnonzero(hopeful)
        order = order[np.lexsort((background[order], -goal[order], -shortfall[order]))]
        found, start, size = None, 0, 16
        while start < len(order) and (shortfall[order[start]] == 0 or not start or not np.isfinite(to_beat.shortfall)):
            batch = order[start : start + size]
            cautious = self.shortfall(cells[batch], cautious=True)
            cell = batch[first := int(np.lexsort((-goal[batch], -cautious))[0])]
            merit = Merit(float(cautious[first]), *(float(f"{x:.11g}") for x in (goal[cell], -background[cell])))
            if merit > to_beat:
                found, to_beat = (int(cell), merit), merit
            if merit.feasible:
                break
            start, size = start + size, size * 4
        return found


class Position:
    """A point of the grid, for the whole selection and for each path that a goal names."""

    def __init__(self, half: Half, axes: dict[str, Axis], paths: dict[str, int]) -> None:
        self.half, self.axes, self._paths = half, axes, paths
        start = {name: axis.start for name, axis in axes.items()}
        self._walkers = [Walker(part, start) for part in (half, *map(half.only, paths.values()))]

    @property
    def point(self) -> dict[str, int]:
        return dict(self._walkers[0].point)

    def at_once(self, names: Sequence[str]) -> bool:
        return self._walkers[0].at_once(names)

    def move(self, point: Point, known: Cells | None = None) -> None:
        for number, walker in enumerate(self._walkers):
            walker.move(point, None if known is None else known.sums[number, :, 0])

    def here(self) -> Cells:
        return self._cells(np.array([walker.sums[:, None] for walker in self._walkers]), {})

    def scan(self, block: Block) -> Cells:
        """The block's cells, with its last parameter running fastest."""
        point = self.point
        wider = {name: np.union1d(indices, point[name]) for name, indices in block.items()}
        sums = np.array([walker.scan(wider) for walker in self._walkers])
        for axis, (name, indices) in enumerate(block.items(), 2):
            if len(indices) < len(wider[name]):
                sums = sums.take(np.searchsorted(wider[name], indices), axis=axis)
        return self._cells(sums.reshape(*sums.shape[:2], -1, 4), block)

    def _cells(self, sums: Array, block: Block) -> Cells:
        point, size = self.point, sums.shape[2]
        indices = point | dict(zip(block, np.meshgrid(*block.values(), indexing="ij", sparse=True)))
        shape = tuple(map(len, block.values()))
        added = sum(
            (indices[name] != axis.off for name, axis in self.axes.items() if axis.off is not None), np.zeros(shape)
        )
        ceilings = None
        if not all(self.half.sure):
            varied = not self.half.prescale_parameters.isdisjoint(block)
            points = [point | point_in(block, cell) for cell in range(size)] if varied else [point]
            found = [[_max_acceptance(walker.half.prescales(each)) for each in points] for walker in self._walkers]
            ceilings = np.broadcast_to(found, (len(found), size))
        return Cells(self.half.population, list(self._paths), sums, ceilings, np.ravel(added))


def _max_acceptance(prescales: Prescales) -> float:
    most = prescales.max_acceptance()
    return most if prescales.in_use or most < 1 else np.nan


def point_in(block: Block, cell: int) -> dict[str, int]:
    positions = np.unravel_index(cell, tuple(map(len, block.values())))
    return {name: int(indices[position]) for (name, indices), position in zip(block.items(), positions)}
