"""A study's scans, as a measurement."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from triggerstudy.base.errors import Text
from triggerstudy.config.settings import Settings
from triggerstudy.expressions import graph
from triggerstudy.measurements.curves.count import (
    SCAN_CELLS,
    BookedCurve,
    CurveLabel,
    CurveTally,
    ScanCounter,
    cells_for_each,
)
from triggerstudy.measurements.curves.result import Curve
from triggerstudy.measurements.curves.spec import ScanSpec
from triggerstudy.measurements.curves.sweep import SCAN_POINTS, Sweep, WorkingPoints
from triggerstudy.measurements.curves.varied import varied_curves
from triggerstudy.measurements.shared.goals import GoalCompiler
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.measurements.shared.record import Sections
from triggerstudy.run.booking import Booking, on_one_line
from triggerstudy.run.measurement import Measurement
from triggerstudy.run.normalisation import Normalised
from triggerstudy.stats.population import Population

_REPEATED_POINTS = 100
_POINTS_IN_ALL_MEMBERS = 2000  # of one curve, over all the bins or values of a category
_POINTS_IN_ALL_CURVES = 20_000  # so that the results of hundreds of cuts stay small
_FEWEST_POINTS = 16


def working_points(texts: Iterable[Text], goals: GoalCompiler) -> WorkingPoints:
    return {str(text): goals.constraints(text) for text in texts}


def book_working_points(texts: Iterable[Text], goals: GoalCompiler, booking: Booking) -> None:
    """They need no values, but their errors are found before any event is read."""
    for text in texts:
        with booking.faults.collect():
            for constraint in goals.constraints(text):
                goals.mark_used(constraint.margin, booking)


def listed_points(sums: Normalised, most: int) -> int:
    """A study's curves are repeated in each category and under each variation, and are then listed more thinly."""
    category = sums.slice.category
    if category is not None:
        shared_out = _POINTS_IN_ALL_MEMBERS // len(sums.keys_of(category.name) | {category.key})
        return min(most, _REPEATED_POINTS, max(_FEWEST_POINTS, shared_out))
    return min(most, _REPEATED_POINTS) if sums.settings.variations else most


class CurveRequest(NamedTuple):
    """A curve of a cut or a scan, and the figures at the study's own threshold, if it has one."""

    name: str
    label: CurveLabel
    at: WorkingPoints
    alone: Performance | None = None
    selection: Performance | None = None


def finished_curves(
    requests: Sequence[CurveRequest], tallies: Sequence[CurveTally], sums: Normalised
) -> dict[str, Curve]:
    """Each curve with its N−1 curve. There is none in a slice without curves, or for a cut with nothing to scan."""
    counted = [request for request in requests if all(request.name in tally.alone for tally in tallies)]
    if sums.nominal_results is not None:
        return _varied_curves(counted, tallies, sums.population, sums.nominal_results["scans"])
    curves = {request.name: _nominal_curve(request, tallies, sums) for request in counted}
    return {name: curve for name, curve in curves.items() if curve is not None}


def _nominal_curve(request: CurveRequest, tallies: Sequence[CurveTally], sums: Normalised) -> Curve | None:
    name, label, at, alone, selection = request
    shared_out = max(_REPEATED_POINTS, _POINTS_IN_ALL_CURVES // len(tallies[0].alone))
    points = listed_points(sums, min(SCAN_POINTS, shared_out))
    sweep = Sweep(sums.population, [tally.alone[name] for tally in tallies], points)
    if alone is not None and not at and not sweep.has_choice:
        return None
    curve = sweep.curve(name, label, alone, at)
    if any(name not in tally.with_other_cuts for tally in tallies):
        return curve
    sweep = Sweep(sums.population, [tally.with_other_cuts[name] for tally in tallies], points)
    return replace(curve, n_minus_one=sweep.curve(name, label, selection, at, with_distribution=False))


def _varied_curves(
    requests: Sequence[CurveRequest],
    tallies: Sequence[CurveTally],
    population: Population,
    nominal: Mapping[str, Curve],
) -> dict[str, Curve]:
    alone = {}
    with_other_cuts = {}
    for request in requests:
        name = request.name
        if name not in nominal:
            continue
        sweep = Sweep(population, [tally.alone[name] for tally in tallies], None)
        alone[name] = sweep.varied(nominal[name], request.label, request.alone)
        n_minus_one = nominal[name].n_minus_one
        if n_minus_one is not None and all(name in tally.with_other_cuts for tally in tallies):
            sweep = Sweep(population, [tally.with_other_cuts[name] for tally in tallies], None)
            with_other_cuts[name] = sweep.varied(n_minus_one, request.label, request.selection)

    finished = varied_curves([*alone.values(), *with_other_cuts.values()])
    n_minus_ones = dict(zip(with_other_cuts, finished[len(alone) :]))
    return {name: replace(curve, n_minus_one=n_minus_ones.get(name)) for name, curve in zip(alone, finished)}


class ScanMeasurement(Measurement[Sections]):
    """`cuts` are the study's, which each scan's N−1 curve applies."""

    name = "scans"

    def __init__(self, settings: Settings, scans: Mapping[Text, ScanSpec], cuts: Sequence[Text]) -> None:
        self._scans = scans
        self._cuts = cuts
        self._goals = GoalCompiler(settings)
        self._cells = cells_for_each(2 * len(scans), settings, SCAN_CELLS)

    def book(self, booking: Booking) -> ScanCounter:
        curves = {}
        for name, scan in self._scans.items():
            book_working_points(scan.at, self._goals, booking)
            with booking.faults.collect():
                score = booking.compiler().number(scan.score, booking.rows())
                if scan.keep == "below":
                    score = graph.negative(score)
                curves[str(name)] = BookedCurve(booking.add(score, scan.score), _label(scan), self._cells)
        if not self._cuts:
            return ScanCounter(curves, None)
        all_cuts = graph.all_of(booking.compiler().condition(cut, booking.rows()) for cut in self._cuts)
        return ScanCounter(curves, booking.add(all_cuts, self._cuts[0]))

    def finish(self, sums: Normalised) -> Sections:
        requests = [
            CurveRequest(str(name), _label(scan), working_points(scan.at, self._goals))
            for name, scan in self._scans.items()
        ]
        return {"scans": finished_curves(requests, sums.tallies(self.name), sums)}


def _label(scan: ScanSpec) -> CurveLabel:
    return CurveLabel(on_one_line(scan.score), ">" if scan.keep == "above" else "<", None)
