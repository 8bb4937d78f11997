"""A study's scans, as a measurement."""

from collections.abc import Iterable, Mapping

from triggerstudy.base.errors import Text
from triggerstudy.config.settings import Settings
from triggerstudy.expressions import graph
from triggerstudy.measurements.curves.count import SCAN_CELLS, BookedCurve, CurveLabel, ScanCounter, cells_for_each
from triggerstudy.measurements.curves.spec import ScanSpec
from triggerstudy.measurements.curves.sweep import SCAN_POINTS, Sweep, WorkingPoints
from triggerstudy.measurements.shared.goals import GoalCompiler
from triggerstudy.measurements.shared.record import Sections
from triggerstudy.run.booking import Booking, on_one_line
from triggerstudy.run.measurement import Measurement
from triggerstudy.run.normalisation import Normalised


def working_points(texts: Iterable[Text], goals: GoalCompiler) -> WorkingPoints:
    return {str(text): goals.constraints(text) for text in texts}


def book_working_points(texts: Iterable[Text], goals: GoalCompiler, booking: Booking) -> None:
    """They need no values, but their errors are found before any event is read."""
    for text in texts:
        with booking.faults.collect():
            for constraint in goals.constraints(text):
                goals.mark_used(constraint.margin, booking)


class ScanMeasurement(Measurement[Sections]):
    name = "scans"

    def __init__(self, settings: Settings, scans: Mapping[Text, ScanSpec]) -> None:
        self._scans = scans
        self._goals = GoalCompiler(settings)
        self._cells = cells_for_each(len(scans), settings, SCAN_CELLS)

    def book(self, booking: Booking) -> ScanCounter:
        curves = {}
        for name, scan in self._scans.items():
            book_working_points(scan.at, self._goals, booking)
            with booking.faults.collect():
                score = booking.compiler().number(scan.score)
                if scan.keep == "below":
                    score = graph.negative(score)
                curves[str(name)] = BookedCurve(booking.add(score, scan.score), _label(scan), self._cells)
        return ScanCounter(curves)

    def finish(self, sums: Normalised) -> Sections:
        curves = {}
        for name, scan in self._scans.items():
            tables = [tally.tables[name] for tally in sums.tallies(self.name)]
            sweep = Sweep(sums.population, tables, SCAN_POINTS)
            curves[str(name)] = sweep.curve(str(name), _label(scan), at=working_points(scan.at, self._goals))
        return {"scans": curves}


def _label(scan: ScanSpec) -> CurveLabel:
    return CurveLabel(on_one_line(scan.score), ">" if scan.keep == "above" else "<", None)
