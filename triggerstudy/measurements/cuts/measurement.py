"""A study's cuts, as a measurement."""

from collections.abc import Mapping, Sequence

import numpy as np

from triggerstudy.base.errors import StudyError, Text, error_at
from triggerstudy.config.settings import Settings
from triggerstudy.measurements.curves.count import SCAN_CELLS, book_decision, cells_for_each, common_label
from triggerstudy.measurements.curves.measurement import (
    CurveRequest,
    book_working_points,
    finished_curves,
    working_points,
)
from triggerstudy.measurements.cuts.count import CutCounter, CutTally
from triggerstudy.measurements.cuts.result import Cut
from triggerstudy.measurements.cuts.spec import CutSpec
from triggerstudy.measurements.shared import definitions
from triggerstudy.measurements.shared.goals import GoalCompiler
from triggerstudy.measurements.shared.performance import Performance, performances
from triggerstudy.measurements.shared.record import Sections
from triggerstudy.measurements.shared.shift_errors import ShiftedSelections, paired, with_shift_errors
from triggerstudy.run.booking import Booking, on_one_line
from triggerstudy.run.measurement import Measurement
from triggerstudy.run.normalisation import Normalised
from triggerstudy.run.slices import Slice
from triggerstudy.stats.metrics import Metrics
from triggerstudy.stats.sums import Sums


class CutMeasurement(Measurement[Sections]):
    name = "cuts"

    def __init__(self, settings: Settings, cuts: Mapping[Text, CutSpec]) -> None:
        self._cuts = {str(name): spec for name, spec in cuts.items()}
        self._goals = GoalCompiler(settings)
        self._cells = cells_for_each(2 * len(cuts), settings, SCAN_CELLS)

    def book(self, booking: Booking) -> CutCounter:
        counter = CutCounter({}, {})
        for name, spec in self._cuts.items():
            with booking.defining() as names_used:
                counter.cuts[name] = book_decision(booking, spec.cut, self._cells)
            counter.definitions[name] = {"cut": on_one_line(spec.cut)} | names_used
            book_working_points(spec.at, self._goals, booking)
            if spec.at and counter.cuts[name].has_no_curve:
                booking.faults.add(_without_threshold(name, spec))
        return counter

    def finish(self, sums: Normalised) -> Sections:
        return self._sections(sums, self._figures(sums))

    def finish_shifts(self, shifts: Sequence[Normalised]) -> list[Sections]:
        first = shifts[0]
        selections = []
        for sums in shifts:
            products = [tally.products for tally in sums.tallies(self.name)]
            selections.append(ShiftedSelections(sums, self._metrics(sums), products))
        pairs = paired(self._metrics(first.in_slice(Slice(None, first.slice.category))), selections)
        if first.gives_only_shifts:
            figures = performances(pairs.varied)
        else:
            figures = [each for sums in shifts for each in self._figures(sums)]
        figures = with_shift_errors(figures, pairs)
        size = len(figures) // len(shifts)
        return [self._sections(sums, figures[i * size : (i + 1) * size]) for i, sums in enumerate(shifts)]

    def _sections(self, sums: Normalised, figures: list[Performance]) -> Sections:
        tallies: list[CutTally] = sums.tallies(self.name)
        counters: list[CutCounter] = sums.counters(self.name)
        count = len(self._cuts)
        alone, cumulative, n_minus_one, relative = (figures[view * count : (view + 1) * count] for view in range(4))

        cuts = {}
        requests = []
        for number, (name, spec) in enumerate(self._cuts.items()):
            definition = definitions.merged(counter.definitions[name] for counter in counters)
            cuts[name] = Cut(definition, alone[number], cumulative[number], relative[number], n_minus_one[number])
            label = common_label([counter.cuts[name].curve for counter in counters])
            if label is None:
                if spec.at and sums.slice.shift is None:
                    raise _without_threshold(name, spec)
                continue
            at = working_points(spec.at, self._goals)
            requests.append(CurveRequest(name, label, at, alone[number], cumulative[-1]))
        return {"cuts": cuts, "scans": finished_curves(requests, [tally.curves for tally in tallies], sums)}

    def _figures(self, sums: Normalised) -> list[Performance]:
        """Those of every selection, in the order of a tally's `passed`."""
        count = len(self._cuts)
        everything = self._metrics(sums)
        # No cut precedes the first, so its relative view is among all counted events, like the other views.
        among_all = slice(3 * count + 1)
        among_some = slice(3 * count + 1, None)
        figures = performances(Metrics(sums.population, [passed[among_all] for passed in everything.passed]))
        if count > 1:
            totals = [total[among_some] for total in everything.totals]
            figures += performances(Metrics(sums.population, [each[among_some] for each in everything.passed], totals))
        return figures

    def _metrics(self, sums: Normalised) -> Metrics:
        count = len(self._cuts)
        tallies: list[CutTally] = sums.tallies(self.name)
        denominators = []
        for stratum, tally in zip(sums.population.strata, tallies):
            counted = stratum.total.repeated(3 * count + 1)
            before_each_further_cut = tally.passed[count : 2 * count - 1].as_denominator()
            denominators.append(Sums.combined(np.concatenate, [counted, before_each_further_cut]))
        return Metrics(sums.population, [tally.passed for tally in tallies], among=denominators)


def _without_threshold(name: str, spec: CutSpec) -> StudyError:
    message = f"a working point moves one threshold, the same in every sample, and {name} has none or several."
    return error_at(spec.at[0], f"{message} Make the one that should move a parameter, and the others numbers.")
