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
from triggerstudy.measurements.curves.drafts import CurveDraft, curves_of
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
_ALONE = "alone"
_N_MINUS_ONE = "N-1"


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
    drafts = {}
    for request in requests:
        if all(request.name in tally.alone for tally in tallies):
            for view, draft in _drafts(request, tallies, sums).items():
                drafts[request.name, view] = draft
    curves = curves_of(drafts)
    names = [name for name, view in curves if view == _ALONE]
    return {name: replace(curves[name, _ALONE], n_minus_one=curves.get((name, _N_MINUS_ONE))) for name in names}


def _drafts(request: CurveRequest, tallies: Sequence[CurveTally], sums: Normalised) -> dict[str, CurveDraft]:
    """Those of a curve and its N−1 curve, as far as there are any."""
    name, label, at, alone, selection = request
    shared_out = max(_REPEATED_POINTS, _POINTS_IN_ALL_CURVES // len(tallies[0].alone))
    points = listed_points(sums, min(SCAN_POINTS, shared_out))
    sweep = Sweep(sums.population, [tally.alone[name] for tally in tallies], points)
    with_other_cuts = None
    if all(name in tally.with_other_cuts for tally in tallies):
        with_other_cuts = Sweep(sums.population, [tally.with_other_cuts[name] for tally in tallies], points)

    drafts = {}
    if sums.nominal_results is not None:
        nominal: Curve | None = sums.nominal_results["scans"].get(name)
        if nominal is not None:
            drafts[_ALONE] = sweep.varied_draft(nominal, label, alone)
            if nominal.n_minus_one is not None and with_other_cuts is not None:
                drafts[_N_MINUS_ONE] = with_other_cuts.varied_draft(nominal.n_minus_one, label, selection)
    elif alone is None or at or sweep.has_choice:
        drafts[_ALONE] = sweep.draft(name, label, alone, at)
        if with_other_cuts is not None:
            drafts[_N_MINUS_ONE] = with_other_cuts.draft(name, label, selection, at, with_distribution=False)
    return drafts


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
