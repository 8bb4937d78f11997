"""Counts events by their score."""

from dataclasses import dataclass

from triggerstudy.expressions.program import Slot, Values
from triggerstudy.run.entries import Entries, Key, Tally
from triggerstudy.stats.score_table import ScoreTable


@dataclass(frozen=True)
class CurveLabel:
    """What a curve's scores mean: events pass where `variable`, `operator`, threshold holds."""

    variable: str
    operator: str
    chosen: float | None


SCAN_CELLS = 1 << 16
PATH_CELLS = 1 << 13


@dataclass(frozen=True)
class CurveCounter:
    """Thresholds on one score, such as those of several paths, share one table."""

    score: Slot
    strict: bool
    most_cells: int
    names: tuple[Key, ...]

    def count(self, values: Values, events: Entries) -> Tally:
        table = ScoreTable.of(events.pick(values[self.score]), events.weight, self.strict, self.most_cells)
        return dict.fromkeys(self.names, table)
