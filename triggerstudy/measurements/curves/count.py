"""Books the scores that curves are drawn from, and counts events by them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from triggerstudy.base.errors import Text
from triggerstudy.config.scope import Scope
from triggerstudy.config.settings import Settings
from triggerstudy.expressions import graph
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.expressions.thresholds import single_threshold
from triggerstudy.run.booking import NO_SLOT, Booking
from triggerstudy.run.entries import Entries
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.score_table import ScoreTable

SCAN_CELLS = 1 << 16
PATH_CELLS = 1 << 13
# With many curves or samples each table gets fewer cells, so that memory stays bounded. A cell takes up to 32 bytes.
_CELLS_IN_A_STRATUM = 1 << 20
_CELLS_IN_ALL = 4 << 20
_FEWEST_CELLS = 256

# By whether high values are kept, and whether the threshold itself is rejected.
_OPERATORS = {(True, True): ">", (True, False): ">=", (False, True): "<", (False, False): "<="}


def cells_for_each(curves: int, settings: Settings, most: int) -> int:
    """How many cells each score table of a measurement may have."""
    strata = sum(len(sample.roles) for sample in settings.samples.values())
    shared = min(_CELLS_IN_A_STRATUM, _CELLS_IN_ALL // strata)
    return max(_FEWEST_CELLS, min(most, shared // curves))


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class BookedCurve:
    score: Slot
    label: CurveLabel
    most_cells: int


@dataclass(frozen=True)
class BookedDecision:
    """A cut or a path, and its curve if it has one threshold."""

    passes: Slot
    curve: BookedCurve | None


def book_decision(
    booking: Booking, cut: Text, most_cells: int, seed: Text | None = None, menu: Scope | None = None
) -> BookedDecision:
    """Books a cut, together with the cut of the seed that it stands behind."""
    with booking.faults.collect():
        compiler = booking.compiler(menu)
        seed_passes = graph.TRUE if seed is None else compiler.condition(seed)
        passes = graph.all_of([compiler.condition(cut), seed_passes])
        threshold = single_threshold(compiler, cut, booking.settings.parameters, seed_passes)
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
        self._tables: dict[tuple[Slot, bool], ScoreTable] = {}

    def tables(self, curves: Mapping[str, BookedCurve | None]) -> dict[str, ScoreTable]:
        return {name: self._table(curve) for name, curve in curves.items() if curve is not None}

    def _table(self, curve: BookedCurve) -> ScoreTable:
        key = (curve.score, curve.label.strict)
        if key not in self._tables:
            scores = self._entries.pick(self._values[curve.score])
            self._tables[key] = ScoreTable.of(scores, self._entries.weight, curve.label.strict, curve.most_cells)
        return self._tables[key]


@dataclass(frozen=True, eq=False)
class ScanTally(Accumulator):
    tables: dict[str, ScoreTable]


@dataclass(frozen=True)
class ScanCounter:
    curves: dict[str, BookedCurve]

    def count(self, values: Values, entries: Entries) -> ScanTally:
        return ScanTally(ScoreCounter(values, entries).tables(self.curves))
