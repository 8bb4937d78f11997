"""The cuts of a study, each seen in four ways."""

from dataclasses import dataclass

import numpy as np

from triggerstudy.display.shown import Named, Shown
from triggerstudy.measurements.cuts.count import CUT_VIEWS
from triggerstudy.measurements.shared.definitions import definition
from triggerstudy.measurements.shared.performance import Performance, rows_of
from triggerstudy.run.normalisation import Normalised
from triggerstudy.stats.intervals import as_sums
from triggerstudy.stats.metrics import Metrics

VIEWS = ("cumulative", "alone", "relative", "n_minus_one")


@dataclass(frozen=True, repr=False)
class Cut(Shown):
    definition: dict[str, str]
    alone: Performance
    cumulative: Performance
    relative: Performance
    n_minus_one: Performance


class Cuts(Named[Cut]):
    @property
    def selection(self) -> Performance:
        """All the cuts together."""
        return list(self.values())[-1].cumulative


def cuts_of(tallied: Normalised) -> Cuts:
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
