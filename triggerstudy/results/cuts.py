"""The cuts of a study, each seen in four ways."""

from dataclasses import dataclass

import numpy as np

from triggerstudy.results.definitions import definition
from triggerstudy.results.rows import Row, rows_of
from triggerstudy.results.samples import Tallied
from triggerstudy.results.values import Named, Shown
from triggerstudy.stats.intervals import as_sums
from triggerstudy.stats.metrics import Metrics
from triggerstudy.tallies.decisions import CUT_VIEWS

VIEWS = ("cumulative", "alone", "relative", "n_minus_one")


@dataclass(frozen=True, repr=False)
class Cut(Shown):
    definition: dict[str, str]
    alone: Row
    cumulative: Row
    relative: Row
    n_minus_one: Row


class Cuts(Named[Cut]):
    @property
    def selection(self) -> Row:
        """All the cuts together."""
        return list(self.values())[-1].cumulative


def cuts_of(tallied: Tallied) -> Cuts:
    study, population = tallied.study, tallied.population
    if not study.cuts:
        return Cuts()
    sums = {view: [as_sums(counts) for counts in tallied.each("cuts", view)] for view in CUT_VIEWS}
    rows = {view: rows_of(Metrics(population, passed)) for view, passed in sums.items()}
    earlier = [
        np.vstack([s.total, counts[:-1]]) for s, counts in zip(population.strata, tallied.each("cuts", "cumulative"))
    ]
    rows["relative"] = rows_of(Metrics(population, sums["cumulative"], among=earlier))
    rows["relative"][0] = rows["cumulative"][0]  # no cut precedes it, so the samples' shares are fixed
    return Cuts(
        (
            str(name),
            Cut(definition({"cut": cut}, study.define, study.values()), **{view: rows[view][i] for view in VIEWS}),
        )
        for i, (name, cut) in enumerate(study.cuts.items())
    )
