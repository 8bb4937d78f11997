"""Books the scores that curves are drawn from, and counts events by them."""

from collections.abc import Mapping, Sequence

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import Text
from triggerstudy.base.frozen import frozen
from triggerstudy.config.scope import Scope
from triggerstudy.config.settings import Settings
from triggerstudy.expressions import graph
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.expressions.thresholds import single_threshold
from triggerstudy.measurements.curves.table import CurveTable
from triggerstudy.run.booking import NO_SLOT, Booking
from triggerstudy.run.entries import Detail, Entries
from triggerstudy.stats.accumulator import Accumulator

SCAN_CELLS = 1 << 16
PATH_CELLS = 1 << 13
# With many curves or samples each table gets fewer cells, so that memory stays bounded. A cell takes up to 32 bytes.
_CELLS_IN_A_STRATUM = 1 << 20
_CELLS_IN_ALL = 4 << 20
_FEWEST_CELLS = 256
_CELLS_IN_A_CATEGORY = 1024

# By whether high values are kept, and whether the threshold itself is rejected.
_OPERATORS = {(True, True): ">", (True, False): ">=", (False, True): "<", (False, False): "<="}


def cells_for_each(curves: int, settings: Settings, most: int) -> int:
    """How many cells each score table of a measurement may have."""
    strata = sum(len(sample.roles) for sample in settings.samples.values())
    shared = min(_CELLS_IN_A_STRATUM, _CELLS_IN_ALL // strata)
    return max(_FEWEST_CELLS, min(most, shared // curves // (1 + settings.shift_count())))


@frozen
class CurveLabel:
    """What a curve's scores mean: events pass where `variable` `operator` threshold holds."""

    variable: str
    operator: str
    chosen: float | None  # the study's own threshold

    @property
    def sign(self) -> int:
        """The score is the variable times this, so that high scores always pass."""
        return 1 if self.operator.startswith(">") else -1

    @property
    def strict(self) -> bool:
        return not self.operator.endswith("=")


@frozen
class BookedCurve:
    score: Slot
    label: CurveLabel
    most_cells: int


@frozen
class BookedDecision:
    """A cut or a path, and its curve if it has one threshold."""

    passes: Slot
    curve: BookedCurve | None

    @property
    def has_no_curve(self) -> bool:
        """For a reason other than an error, which is reported already."""
        return self.curve is None and self.passes != NO_SLOT


def book_decision(
    booking: Booking, cut: Text, most_cells: int, seed: Text | None = None, menu: Scope | None = None
) -> BookedDecision:
    """Books a cut, together with the cut of the seed that it stands behind."""
    with booking.faults.collect():
        compiler = booking.compiler(menu)
        seed_passes = graph.TRUE if seed is None else compiler.condition(seed)
        passes = graph.all_of([compiler.condition(cut, booking.rows()), seed_passes])
        threshold = single_threshold(compiler, cut, booking.settings.parameters, seed_passes, booking.rows())
        if threshold is None:
            return BookedDecision(booking.add(passes, cut), None)
        score = threshold.score
        label = CurveLabel(threshold.variable, _OPERATORS[score.sign > 0, score.strict], threshold.value)
        curve = BookedCurve(booking.add(score.values, cut), label, most_cells)
        return BookedDecision(booking.add(threshold.decision or passes, cut), curve)
    return BookedDecision(NO_SLOT, None)


def common_label(booked: Sequence[BookedCurve | None]) -> CurveLabel | None:
    """None unless every sample has the same threshold: a sample's own defines may take it away."""
    labels = [curve.label for curve in booked if curve is not None]
    if len(labels) < len(booked) or len({(label.operator, label.chosen) for label in labels}) != 1:
        return None
    return labels[0]


class ScoreCounter:
    """Counts some entries by their scores. Thresholds on one score, such as several paths', share one table."""

    def __init__(self, values: Values, entries: Entries) -> None:
        self._values = values
        self._entries = entries
        self._tables: dict[tuple[Slot, bool], CurveTable] = {}

    @property
    def is_wanted(self) -> bool:
        return self._entries.detail is not Detail.NO_CURVES

    def tables(self, curves: Mapping[str, BookedCurve | None]) -> dict[str, CurveTable]:
        """Of each curve taken alone."""
        tables = {}
        for name, curve in curves.items():
            if curve is not None and self.is_wanted:
                key = (curve.score, curve.label.strict)
                if key not in self._tables:
                    self._tables[key] = self.table(curve)
                tables[name] = self._tables[key]
        return tables

    def table(self, curve: BookedCurve, needs: Array | None = None) -> CurveTable:
        """An entry that fails `needs` passes no threshold."""
        cells = curve.most_cells
        if self._entries.detail is Detail.COARSE:
            cells = min(cells, _CELLS_IN_A_CATEGORY)
        scores = self._values[curve.score]
        table = self._entries.score_table(scores, curve.label.strict, cells, needs)
        return CurveTable.of(table, self._entries, scores, needs)


@frozen(eq=False)
class CurveTally(Accumulator):
    """The tables of some curves, by name."""

    alone: dict[str, CurveTable]
    with_other_cuts: dict[str, CurveTable]


@frozen
class ScanCounter:
    curves: dict[str, BookedCurve]
    all_cuts: Slot | None

    counts_shifts_together = True

    def count(self, values: Values, entries: Entries) -> CurveTally:
        scores = ScoreCounter(values, entries)
        after_cuts = {}
        if self.all_cuts is not None and scores.is_wanted:
            after_cuts = {name: scores.table(curve, values[self.all_cuts]) for name, curve in self.curves.items()}
        return CurveTally(scores.tables(self.curves), after_cuts)
