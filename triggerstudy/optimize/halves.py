"""The collected events as two halves, each of which stands for the whole."""

from dataclasses import replace
from typing import NamedTuple

from triggerstudy.base.errors import error_at
from triggerstudy.base.frozen import frozen
from triggerstudy.optimize.collect import HalfTally
from triggerstudy.optimize.grid_prescales import GridPrescales
from triggerstudy.optimize.pool import Pool, joined_pool
from triggerstudy.optimize.problem import Problem
from triggerstudy.run.normalisation import Normalised
from triggerstudy.stats.population import Population, Stratum
from triggerstudy.stats.weight_classes import WeightClasses


@frozen
class Half:
    """The events of one half that can pass. Its population is scaled to stand for the whole."""

    population: Population
    pool: Pool
    prescales: GridPrescales
    classes: WeightClasses | None = None  # of the pool's events, unless each sample's weights are alike

    def only(self, path: int) -> "Half":
        """As if the menu had no other path."""
        pool = replace(self.pool, paths=[self.pool.paths[path]])
        return replace(self, pool=pool, prescales=replace(self.prescales, only_path=path))


class Halves(NamedTuple):
    """The two halves, and the population of both together."""

    train: Half
    test: Half
    population: Population


def halves_of(problem: Problem, sums: Normalised) -> Halves:
    """The events are taken out of `sums`, so that they are not held twice."""
    strata = []
    tallies = []
    for stratum, tally in zip(sums.population.strata, sums.tallies(problem.name)):
        if tally is not None:  # data takes no part
            strata.append(stratum)
            tallies.append(tally)
    population = replace(sums.population, strata=tuple(strata))
    train = _half(problem, population, [tally.train for tally in tallies])
    test = _half(problem, population, [tally.test for tally in tallies])
    return Halves(train, test, population)


def _half(problem: Problem, population: Population, tallies: list[HalfTally]) -> Half:
    strata = []
    pools = []
    for stratum, tally in zip(population.strata, tallies):
        strata.append(_scaled_to_whole(problem, stratum, tally))
        # In an order of their own, so that no sum depends on the order of the files.
        tally.chunks.sort(key=lambda chunk: (chunk.origin.identity, chunk.origin.first_entry))
        pools.append([chunk.pool for chunk in tally.chunks])
        tally.chunks.clear()
    prescales = GridPrescales(problem.menu, problem.free_grids())
    pool = joined_pool(pools)
    weights_differ = any(stratum.whole.has_several_classes for stratum in population.strata)
    classes = WeightClasses.of(pool.weight, len(pool.weight)) if weights_differ else None
    return Half(replace(population, strata=tuple(strata)), pool, prescales, classes)


def _scaled_to_whole(problem: Problem, stratum: Stratum, half: HalfTally) -> Stratum:
    if not half.whole.w > 0:
        sample = next(name for name in problem.settings.samples if name == stratum.sample)
        raise error_at(sample, "this sample has too few events to be split in two halves of positive weight.")
    return replace(stratum, total=half.total, whole=half.whole, scale=stratum.whole_yield / half.whole.w)
