"""A study's cuts, as a measurement."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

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
from triggerstudy.measurements.curves.result import Curve
from triggerstudy.measurements.cuts.count import CutCounter, CutTally
from triggerstudy.measurements.cuts.result import Cut
from triggerstudy.measurements.cuts.spec import CutSpec
from triggerstudy.measurements.shared import definitions
from triggerstudy.measurements.shared.goals import GoalCompiler
from triggerstudy.measurements.shared.performance import Performance, performances
from triggerstudy.measurements.shared.record import Sections
from triggerstudy.measurements.shared.shift_errors import (
    ShiftedSelections,
    paired,
    with_shift_errors,
    with_systematic_errors,
)
from triggerstudy.run.booking import Booking, on_one_line
from triggerstudy.run.measurement import Measurement
from triggerstudy.run.normalisation import Normalised
from triggerstudy.run.slices import Shift, Slice
from triggerstudy.stats.metrics import Metrics
from triggerstudy.stats.shifts import PairedShift
from triggerstudy.stats.sums import Sums


class _Views(NamedTuple):
    """The figures of each cut, in the order of a tally's `passed`."""

    alone: list[Performance]
    cumulative: list[Performance]
    n_minus_one: list[Performance]
    relative: list[Performance]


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
        figures = performances(self._metrics(sums))
        curves = self._curves(sums, figures)
        if sums.slice.category is not None and sums.settings.variations:
            figures = self._with_systematic_errors(sums, figures)
        return {"cuts": self._results(sums, figures), "scans": curves}

    def finish_shifts(self, shifts: Sequence[Normalised]) -> list[Sections]:
        if shifts[0].gives_only_shifts:  # `finish` has already allowed for them
            return [{} for _ in shifts]
        figures = [row for sums in shifts for row in performances(self._metrics(sums))]
        figures = with_shift_errors(figures, self._paired(shifts))
        size = len(figures) // len(shifts)
        sections: list[Sections] = []
        for number, sums in enumerate(shifts):
            own = figures[number * size : (number + 1) * size]
            sections.append({"cuts": self._results(sums, own), "scans": self._curves(sums, own)})
        return sections

    def _with_systematic_errors(self, sums: Normalised, figures: list[Performance]) -> list[Performance]:
        """A category's varied results are not kept, and making them would take most of its time."""
        shifts = []
        sources = []
        for number, (variation, spec) in enumerate(sums.settings.variations.items()):
            for direction in spec.shifts():
                shifts.append(sums.in_slice(Slice(Shift(variation, direction), sums.slice.category)))
                sources.append(number)
        return with_systematic_errors(figures, self._paired(shifts), sources)

    def _paired(self, shifts: Sequence[Normalised]) -> PairedShift:
        selections = []
        for sums in shifts:
            products = [tally.products for tally in sums.tallies(self.name)]
            selections.append(ShiftedSelections(sums, self._metrics(sums), products))
        nominal = shifts[0].in_slice(Slice(None, shifts[0].slice.category))
        return paired(self._metrics(nominal), selections)

    def _views(self, figures: list[Performance]) -> _Views:
        count = len(self._cuts)
        return _Views(*[figures[start : start + count] for start in range(0, len(figures), count)])

    def _results(self, sums: Normalised, figures: list[Performance]) -> dict[str, Cut]:
        counters: list[CutCounter] = sums.counters(self.name)
        alone, cumulative, n_minus_one, relative = self._views(figures)
        cuts = {}
        for number, name in enumerate(self._cuts):
            definition = definitions.merged(counter.definitions[name] for counter in counters)
            cuts[name] = Cut(definition, alone[number], cumulative[number], relative[number], n_minus_one[number])
        return cuts

    def _curves(self, sums: Normalised, figures: list[Performance]) -> dict[str, Curve]:
        tallies: list[CutTally] = sums.tallies(self.name)
        counters: list[CutCounter] = sums.counters(self.name)
        views = self._views(figures)
        requests = []
        for (name, spec), alone in zip(self._cuts.items(), views.alone):
            label = common_label([counter.cuts[name].curve for counter in counters])
            if label is not None:
                at = working_points(spec.at, self._goals)
                requests.append(CurveRequest(name, label, at, alone, views.cumulative[-1]))
            elif spec.at and sums.slice.shift is None:
                raise _without_threshold(name, spec)
        return finished_curves(requests, [tally.curves for tally in tallies], sums)

    def _metrics(self, sums: Normalised) -> Metrics:
        """Of every selection, in the order of a tally's `passed`."""
        count = len(self._cuts)
        # No cut precedes the first, so its relative view is among all counted events, like the other views.
        among_all = 3 * count + 1
        tallies: list[CutTally] = sums.tallies(self.name)
        denominators = []
        for stratum, tally in zip(sums.population.strata, tallies):
            counted = stratum.total.repeated(among_all)
            before_each_further_cut = tally.passed[count : 2 * count - 1].as_denominator()
            denominators.append(Sums.combined(np.concatenate, [counted, before_each_further_cut]))
        is_among_subset = np.arange(4 * count) >= among_all
        return Metrics(sums.population, [tally.passed for tally in tallies], denominators, is_among_subset)


def _without_threshold(name: str, spec: CutSpec) -> StudyError:
    message = f"a working point moves one threshold, the same in every sample, and {name} has none or several."
    return error_at(spec.at[0], f"{message} Make the one that should move a parameter, and the others numbers.")
