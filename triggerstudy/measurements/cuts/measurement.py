"""A study's cuts, as a measurement."""

from collections.abc import Mapping

import numpy as np

from triggerstudy.base.errors import Text
from triggerstudy.config.settings import Settings
from triggerstudy.measurements.curves.count import SCAN_CELLS, book_decision, cells_for_each, common_label
from triggerstudy.measurements.curves.sweep import SCAN_POINTS, Sweep
from triggerstudy.measurements.cuts.count import CutCounter, CutTally
from triggerstudy.measurements.cuts.result import Cut
from triggerstudy.measurements.shared import definitions
from triggerstudy.measurements.shared.performance import Performance, performances
from triggerstudy.measurements.shared.record import Sections
from triggerstudy.run.booking import Booking, on_one_line
from triggerstudy.run.measurement import Measurement
from triggerstudy.run.normalisation import Normalised
from triggerstudy.stats.metrics import Metrics
from triggerstudy.stats.population import Population
from triggerstudy.stats.sums import Sums


class CutMeasurement(Measurement[Sections]):
    name = "cuts"

    def __init__(self, settings: Settings, cuts: Mapping[Text, Text]) -> None:
        self._cuts = {str(name): text for name, text in cuts.items()}
        self._cells = cells_for_each(len(cuts), settings, SCAN_CELLS)

    def book(self, booking: Booking) -> CutCounter:
        counter = CutCounter({}, {})
        for name, text in self._cuts.items():
            with booking.defining() as names_used:
                counter.cuts[name] = book_decision(booking, text, self._cells)
            counter.definitions[name] = {"cut": on_one_line(text)} | names_used
        return counter

    def finish(self, sums: Normalised) -> Sections:
        population = sums.population
        tallies: list[CutTally] = sums.tallies(self.name)
        counters: list[CutCounter] = sums.counters(self.name)
        alone = performances(Metrics(population, [tally.alone for tally in tallies]))
        cumulative = performances(Metrics(population, [tally.cumulative for tally in tallies]))
        n_minus_one = performances(Metrics(population, [tally.n_minus_one for tally in tallies]))
        # No cut precedes the first, so the samples' shares in its denominator are fixed.
        relative = [cumulative[0], *_relative(population, tallies)[1:]]

        cuts = {}
        curves = {}
        for number, name in enumerate(self._cuts):
            definition = definitions.merged(counter.definitions[name] for counter in counters)
            cuts[name] = Cut(definition, alone[number], cumulative[number], relative[number], n_minus_one[number])
            label = common_label([counter.cuts[name].curve for counter in counters])
            if label is not None:
                sweep = Sweep(population, [tally.tables[name] for tally in tallies], SCAN_POINTS)
                curves[name] = sweep.curve(name, label, chosen=alone[number])
        return {"cuts": cuts, "scans": curves}


def _relative(population: Population, tallies: list[CutTally]) -> list[Performance]:
    before_each_cut = [
        Sums.combined(np.hstack, [stratum.total, tally.cumulative[:-1]])
        for stratum, tally in zip(population.strata, tallies)
    ]
    return performances(Metrics(population, [tally.cumulative for tally in tallies], among=before_each_cut))
