"""The collected events as two halves, each of which stands for the whole."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import error_at
from triggerstudy.measurements.menus.full_menu import Decision, FullMenu
from triggerstudy.optimize import boxes
from triggerstudy.optimize.boxes import INDEX, Boxes
from triggerstudy.optimize.collect import Candidates, HalfTally
from triggerstudy.optimize.grids import Grids, Indices
from triggerstudy.optimize.problem import Problem
from triggerstudy.run.normalisation import Normalised
from triggerstudy.stats.population import Population, Stratum
from triggerstudy.stats.prescales import Prescales

_OF_CUTS = Prescales.of(paths=[1], seed=[-1], seeds=[])  # one path, which is never prescaled


@dataclass(frozen=True)
class GridPrescales:
    """The prescales at each point of the grid. They are the menu's, or with `only_path` those of one of its paths."""

    menu: FullMenu | None
    grids: Grids
    only_path: int | None = None

    @cached_property
    def parameters(self) -> frozenset[str]:
        """The free parameters that are prescales."""
        prescales = {str(link.prescale) for chain in self._chains() for link in chain}
        return frozenset(prescales & self.grids.keys())

    @cached_property
    def never_prescaled(self) -> list[bool]:
        """For each path, whether it accepts every event in which it fires, anywhere in the grid."""
        if self.menu is None:
            return [True]
        found = []
        for chain in self._chains():
            is_fixed = all(link.prescale not in self.grids for link in chain)
            found.append(is_fixed and all(self.menu.prescale(link) == 1 for link in chain))
        return found if self.only_path is None else [found[self.only_path]]

    def _chains(self) -> list[list[Decision]]:
        """Each path, with its seed if it has one."""
        if self.menu is None:
            return []
        chains = []
        for path in self.menu.paths.values():
            seed = self.menu.seed_of(path)
            chains.append([path] if seed is None else [path, seed])
        return chains

    def at(self, point: Indices) -> Prescales:
        if self.menu is None:
            return _OF_CUTS
        values = {name: self.grids[name].values[point[name]] for name in self.parameters}
        prescales = self.menu.prescales_with(values) if values else self.menu.prescales
        if self.only_path is None:
            return prescales
        return Prescales(own=prescales.effective[[self.only_path]], seed=np.zeros(1, int), seeds=np.ones(1))

    def max_acceptance(self, point: Indices) -> float:
        """As `Sums.max_acceptance`: the highest chance of being accepted, or NaN if nothing is prescaled."""
        prescales = self.at(point)
        highest = prescales.max_acceptance()
        return highest if prescales.in_use or highest < 1 else np.nan


@dataclass(frozen=True)
class Half:
    """The events of one half that can pass. Its population is scaled to stand for the whole."""

    population: Population
    stratum: Array  # of each event
    weight: Array
    paths: list[Boxes]  # the cuts are one path
    prescales: GridPrescales
    variables: list[Array] = field(default_factory=list)

    @cached_property
    def equal_weights(self) -> Array | None:
        """Each stratum's weight, if each has only one: then counting its events is enough."""
        weights = np.zeros(len(self.population.strata))
        weights[self.stratum] = self.weight
        return weights if np.array_equal(weights[self.stratum], self.weight) else None

    def only(self, path: int) -> "Half":
        """As if the menu had no other path."""
        return replace(self, paths=[self.paths[path]], prescales=replace(self.prescales, only_path=path))


def halves_of(problem: Problem, sums: Normalised) -> tuple[Half, Half]:
    """The training half and the test half. The events are taken out of `sums`, so that they are not held twice."""
    strata = []
    tallies = []
    for stratum, tally in zip(sums.population.strata, sums.tallies(problem.name)):
        if tally is not None:  # data takes no part
            strata.append(stratum)
            tallies.append(tally)
    population = replace(sums.population, strata=tuple(strata))
    train = _half(problem, population, [tally.train for tally in tallies])
    test = _half(problem, population, [tally.test for tally in tallies])
    return train, test


def _half(problem: Problem, population: Population, tallies: list[HalfTally]) -> Half:
    strata = []
    chunks: list[Candidates] = []
    sizes = []
    for stratum, tally in zip(population.strata, tallies):
        strata.append(_scaled_to_whole(problem, stratum, tally))
        # In an order of their own, so that no sum depends on the order of the files.
        chunks += sorted(tally.chunks, key=lambda chunk: (chunk.origin.identity, chunk.origin.first_entry))
        sizes.append(sum(len(chunk.weight) for chunk in tally.chunks))
        tally.chunks.clear()

    variables = []
    for number in range(len(problem.spec.variables)):
        variables.append(_joined_values([chunk.variables[number] for chunk in chunks]))
    return Half(
        population=replace(population, strata=tuple(strata)),
        stratum=np.repeat(np.arange(len(strata), dtype=INDEX), sizes),
        weight=np.concatenate([chunk.weight for chunk in chunks]),
        paths=_joined_paths(chunks),
        prescales=GridPrescales(problem.menu, problem.free_grids()),
        variables=variables,
    )


def _scaled_to_whole(problem: Problem, stratum: Stratum, half: HalfTally) -> Stratum:
    if not half.whole.w > 0:
        sample = next(name for name in problem.settings.samples if name == stratum.sample)
        raise error_at(sample, "this sample has too few events to be split in two halves of positive weight.")
    return replace(stratum, total=half.total, whole=half.whole, scale=stratum.whole_yield / half.whole.w)


def _joined_paths(chunks: list[Candidates]) -> list[Boxes]:
    """One table for each path, with the events numbered through."""
    first_events = np.cumsum([0] + [len(chunk.weight) for chunk in chunks])
    paths = []
    while chunks[0].paths:
        tables = []
        for chunk, first_event in zip(chunks, first_events):
            table = chunk.paths.pop(0)  # which frees its memory path by path
            tables.append(replace(table, event=table.event + first_event))
        paths.append(boxes.concatenated(tables))
    return paths


def _joined_values(arrays: list[Array]) -> Array:
    """An empty array of another type must not turn float32 into float64, since thresholds are rounded to the type."""
    filled = [array for array in arrays if len(array)]
    return np.concatenate(filled or arrays)
