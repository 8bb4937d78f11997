"""The collected events as two halves, and the grid that is searched."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import Text, error_at
from triggerstudy.optimize import boxes
from triggerstudy.optimize.boxes import INDEX, Boxes, Point
from triggerstudy.optimize.problem import Piece, Problem
from triggerstudy.run.normalisation import Normalised
from triggerstudy.stats.population import Population
from triggerstudy.stats.prescales import Prescales

_QUANTILES = 100


@dataclass(frozen=True)
class Axis:
    """One parameter's grid. A cut that the optimiser adds itself is off at an infinite end."""

    values: Array
    allowed: Array  # the indices that may be chosen
    start: int
    variable: Text | None = None

    @property
    def off(self) -> int | None:
        return None if self.variable is None else self.start


@dataclass(frozen=True)
class Half:
    """The events that can pass, scaled to stand for the whole."""

    population: Population
    stratum: Array
    weight: Array
    paths: list[Boxes]
    prescales: Callable[[Point], Prescales]
    prescale_parameters: frozenset[str] = frozenset()
    sure: tuple[bool, ...] = (True,)  # for each path, whether it is never prescaled
    variables: list[Array] = field(default_factory=list)

    @cached_property
    def equal_weights(self) -> Array | None:
        """Each stratum's weight, if it has only one: then counting its events is enough."""
        weights = np.zeros(len(self.population.strata))
        weights[self.stratum] = self.weight
        return weights if np.array_equal(weights[self.stratum], self.weight) else None

    def only(self, path: int) -> "Half":
        def prescales(point: Point) -> Prescales:
            return Prescales(self.prescales(point).effective[path : path + 1], np.zeros(1, int), np.ones(1))

        return replace(self, paths=[self.paths[path]], prescales=prescales, sure=(self.sure[path],))


def candidates(problem: Problem, tallied: Normalised) -> tuple[dict[str, Axis], Half, Half]:
    axes = {}
    for name in (name for name in problem.grids if name in problem.used):
        grid = problem.grids[name]
        axes[name] = Axis(
            grid, np.searchsorted(grid, problem.ranges[name]), int(np.searchsorted(grid, problem.start[name]))
        )
    halves = [_half(problem, tallied, name, dict(axes)) for name in ("train", "test")]
    for number, text in enumerate(problem.settings.variables):
        levels = _levels(halves[0], halves[0].variables[number])
        stem = re.sub(r"\W+", "_", text).strip("_")
        stem = stem if stem.isidentifier() else f"x_{stem}"
        while any(
            f"{stem}_{end}" in {*axes, *problem.study.parameters, *problem.study.define} for end in ("min", "max")
        ):
            stem += "_"
        every = np.arange(len(levels) + 1)
        axes[f"{stem}_min"] = Axis(np.insert(levels, 0, -np.inf), every, 0, text)
        axes[f"{stem}_max"] = Axis(np.append(levels, np.inf), every, len(levels), text)
        halves = [_with_window(half, half.variables[number], stem, levels) for half in halves]
    return axes, halves[0], halves[1]


def _half(problem: Problem, tallied: Normalised, name: str, axes: dict[str, Axis]) -> Half:
    strata: list[Any] = []
    pieces: list[tuple[int, Piece]] = []
    for stratum, tally in zip(tallied.population.strata, tallied.tallies(problem.name)):
        if tally is None:
            continue
        counted = tally.halves.pop(name)
        total, whole, own = counted.total, counted.whole, counted.pieces
        if not whole.w > 0:
            sample = next(key for key in problem.study.samples if key == stratum.sample)
            raise error_at(sample, "this sample has too few events to be split in two halves of positive weight.")
        # In an order of their own, so that no sum depends on the order of the files.
        pieces += [(len(strata), piece) for piece in sorted(own, key=lambda piece: piece.position)]
        strata.append(replace(stratum, total=total, whole=whole, scale=stratum.scale * stratum.whole.w / whole.w))
    sizes = [len(piece.weight) for _, piece in pieces]
    firsts, paths = np.cumsum([0, *sizes]), []
    while pieces[0][1].paths:  # taken out one by one, so that the table is never held twice
        tables = (piece.paths.pop(0) for _, piece in pieces)
        paths.append(
            boxes.concatenated([replace(table, event=table.event + first) for table, first in zip(tables, firsts)])
        )
    half = Half(
        replace(tallied.population, strata=tuple(strata)),
        np.repeat([number for number, _ in pieces], sizes).astype(INDEX),
        np.concatenate([piece.weight for _, piece in pieces]),
        paths,
        lambda point: Prescales.of([1], [-1], []),
        variables=[_joined(arrays) for arrays in zip(*(piece.variables for _, piece in pieces))],
    )
    if (menu := problem.menu) is None:
        return half
    chains = [[path, *([] if path.seed is None else [menu.seeds[path.seed]])] for path in menu.paths.values()]
    free = frozenset(str(link.prescale) for chain in chains for link in chain if link.prescale in axes)
    sure = tuple(all(link.prescale not in free and menu.prescale(link) == 1 for link in chain) for chain in chains)
    fixed = menu.prescales

    def prescales(point: Point) -> Prescales:
        return menu.prescales_with({key: axes[key].values[point[key]] for key in free}) if free else fixed

    return replace(half, prescales=prescales, prescale_parameters=free, sure=sure)


def _joined(arrays: tuple[Array, ...]) -> Array:
    """float32 stays so, since thresholds are rounded to it."""
    return np.concatenate([array for array in arrays if len(array)] or arrays)


def _levels(half: Half, values: Array) -> Array:
    """Round thresholds that are spread over the signal and over both tails of the background."""
    tail = np.geomspace(1e-4, 0.5, _QUANTILES // 2)
    wanted = {"signal": np.linspace(0, 1, _QUANTILES + 1), "background": np.concatenate([tail, 1 - tail])}
    found = [np.zeros(0)]
    for role, fractions in wanted.items():
        rows = np.flatnonzero(np.isin(half.stratum, half.population.members(role)) & np.isfinite(values))
        scales = np.array([stratum.scale for stratum in half.population.strata])
        rows = rows[values[rows].argsort()]
        running = np.cumsum(np.abs(half.weight[rows]) * scales[half.stratum[rows]])
        if len(rows):
            found.append(values[rows[np.minimum(np.searchsorted(running, fractions * running[-1]), len(rows) - 1)]])
    levels = np.unique(np.concatenate(found))
    if len(levels) < 2:
        return np.concatenate([levels - 1, levels + 1]) if len(levels) else np.zeros(1)
    # Between neighbours, so that a discrete variable is cut between its values, and with the digits that the gap needs.
    middles, gaps = (levels[1:] + levels[:-1]) / 2, np.diff(levels)
    rounded = [
        round(middle, 1 - int(np.floor(np.log10(gap * 4)))) for middle, gap in zip(middles.tolist(), gaps.tolist())
    ]
    return np.unique(rounded)


def _with_window(half: Half, values: Array, stem: str, levels: Array) -> Half:
    """With the cut `stem_min < value < stem_max`. A missing value passes only where both are off."""
    rounded, missing = levels.astype(values.dtype), np.isnan(values)
    below = np.searchsorted(rounded, values).astype(INDEX)
    not_above, tied = below.copy(), rounded.take(below, mode="clip") == values
    not_above[tied] = np.searchsorted(rounded, values[tied], "right")
    below[missing] = 0
    (table,) = half.paths
    low, high = {f"{stem}_max": not_above.take(table.event)}, {f"{stem}_min": below.take(table.event)}
    return replace(half, paths=[Boxes(table.event, table.low | low, table.high | high)])
