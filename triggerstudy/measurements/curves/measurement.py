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
from triggerstudy.measurements.shared.goals import GoalCompiler
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.measurements.shared.record import Sections
from triggerstudy.run.booking import Booking, on_one_line
from triggerstudy.run.measurement import Measurement
from triggerstudy.run.normalisation import Normalised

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


def finished_curve(request: CurveRequest, tallies: Sequence[CurveTally], sums: Normalised) -> Curve | None:
    """The curve with its N−1 curve. There is none in a slice without curves, or for a cut with nothing to scan."""
    name, label, at, alone, selection = request
    if any(name not in tally.alone for tally in tallies):
        return None
    shared_out = max(_REPEATED_POINTS, _POINTS_IN_ALL_CURVES // len(tallies[0].alone))
    points = listed_points(sums, min(SCAN_POINTS, shared_out))

    def curve_from(sweep: Sweep, nominal: Curve | None, chosen: Performance | None, is_alone: bool) -> Curve:
        if nominal is not None:
            return sweep.varied_curve(nominal, label, chosen)
        return sweep.curve(name, label, chosen, at, with_distribution=is_alone)

    nominal = None
    if sums.nominal_results is not None:
        nominal = sums.nominal_results["scans"].get(name)
        if nominal is None:
            return None
    sweep = Sweep(sums.population, [tally.alone[name] for tally in tallies], points)
    if alone is not None and nominal is None and not at and not sweep.has_choice:
        return None
    curve = curve_from(sweep, nominal, alone, is_alone=True)
    if any(name not in tally.with_other_cuts for tally in tallies):
        return curve
    sweep = Sweep(sums.population, [tally.with_other_cuts[name] for tally in tallies], points)
    n_minus_one = curve_from(sweep, nominal and nominal.n_minus_one, selection, is_alone=False)
    return replace(curve, n_minus_one=n_minus_one)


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
        curves = {}
        for name, scan in self._scans.items():
            request = CurveRequest(str(name), _label(scan), working_points(scan.at, self._goals))
            curve = finished_curve(request, sums.tallies(self.name), sums)
            if curve is not None:
                curves[str(name)] = curve
        return {"scans": curves}


def _label(scan: ScanSpec) -> CurveLabel:
    return CurveLabel(on_one_line(scan.score), ">" if scan.keep == "above" else "<", None)
