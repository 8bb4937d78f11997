"""The figures at every threshold of one score."""

import decimal
import math
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.measurements.curves.choosing import NO_LEVEL, BestF1, Choice, Meeting, Resampler, Rule
from triggerstudy.measurements.curves.count import CurveLabel
from triggerstudy.measurements.curves.distribution import Distribution, Weights, distribution_of
from triggerstudy.measurements.curves.drafts import CurveDraft, PointDraft
from triggerstudy.measurements.curves.result import Curve, Point
from triggerstudy.measurements.curves.short_thresholds import alike_levels, shortest_threshold
from triggerstudy.measurements.curves.table import CurveTable
from triggerstudy.measurements.shared.formulas import Constraint
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.stats import roc
from triggerstudy.stats.intervals import Moments
from triggerstudy.stats.metrics import Metrics
from triggerstudy.stats.placeholders import is_placeholder
from triggerstudy.stats.population import Population
from triggerstudy.stats.prescales import behind_prescale
from triggerstudy.stats.score_table import aligned
from triggerstudy.stats.sums import Sums, total_of

SCAN_POINTS = 400  # about how many of a curve's points are kept
PATH_POINTS = 100

_CELLS_IN_ALL = 1 << 20  # over all the strata, each of which has sums in every common cell
_VISIBLE_STEP = 1e-3  # of an efficiency
_FLOAT32_LIMIT = 1e38
_REMEMBERED_CURVES = 1024

WorkingPoints = Mapping[str, Sequence[Constraint]]  # by the text that asks for each


class Sweep:
    """The sums at every level of one score. Intervals are slow, so they are made only where they are shown.

    `tables` has one for each stratum. About `points` points are listed, or with None all. `chance` is that of
    being accepted after passing, which is below 1 behind a prescale. If the files lack scores up to
    `lost_score`, the curve ends before those would pass.
    """

    def __init__(
        self,
        population: Population,
        tables: Sequence[CurveTable],
        points: int | None,
        chance: float = 1,
        lost_score: float = -math.inf,
    ) -> None:
        self._population = population
        self._points = points
        self._strict = tables[0].cells.strict
        self._max_acceptance = chance if chance < 1 else None
        most_cells = max(_CELLS_IN_ALL // len(tables), tables[0].cells.most_cells)
        self._cells = aligned([table.cells for table in tables], most_cells)
        self._tables = tables
        self._lost_score = lost_score
        self._levels = self._above_lost_scores(self._finite_levels())
        always_passing_cells = int(np.sum(self._cells.edges == np.inf))
        at_levels = slice(always_passing_cells, always_passing_cells + len(self._levels))
        self._passing_cells = np.arange(at_levels.start, at_levels.stop)  # their number, at each level
        self._passed = []
        for sums in self._cells.sums:
            in_cells_before = sums.mapped(lambda values: np.concatenate([[0], values.cumsum()]))
            self._passed.append(behind_prescale(in_cells_before[at_levels], chance))
        self._chance = chance

    def _finite_levels(self) -> Array:
        """The thresholds on the score, from one that no finite score passes to one that all do."""
        edges = self._cells.edges[np.isfinite(self._cells.edges)]
        if not len(edges):
            return np.zeros(1)
        if self._strict:
            return np.append(edges, edges[-1] - max(1, abs(edges[-1])))
        return np.insert(edges, 0, edges[0] + max(1, abs(edges[0])))

    def _above_lost_scores(self, levels: Array) -> Array:
        """The levels that none of the scores which the files lack would pass."""
        kept = levels[levels > self._lost_score]
        if self._strict and len(kept) < len(levels) and (self._cells.is_exact or not len(kept)):
            return np.append(kept, self._lost_score)  # it makes the same cut as the next level
        return kept if len(kept) else np.array([self._lost_score + 1])  # which no event passes

    @property
    def has_choice(self) -> bool:
        """Whether the threshold could make more than one cut that keeps something."""
        return len(self._levels) > 2

    def draft(
        self,
        name: str,
        label: CurveLabel,
        chosen: Performance | None = None,
        at: WorkingPoints | None = None,
        with_distribution: bool = True,
    ) -> CurveDraft:
        """For `curves_of`. `chosen` holds the figures at the study's own threshold."""
        wishes = at or {}
        rules: list[Rule] = [BestF1(), *(Meeting(wish) for wish in wishes.values())]
        choices = [rule.choose(self._everywhere if rule.needs_intervals else self._values) for rule in rules]
        best_f1, *met = [self._point(rule, choice, label) for rule, choice in zip(rules, choices)]
        return CurveDraft(
            name,
            label,
            chosen,
            area=self._area,
            area_note=self._area_note,
            thresholds=_without_minus_zero(label.sign * self._levels[self._shown]),
            at_thresholds=self._metrics(self._shown),
            best_f1=best_f1,
            working_points=dict(zip(wishes, met)),
            at_points=self._metrics([int(choice.level) for choice in choices if choice.level != NO_LEVEL]),
            distribution=self._distribution(label) if with_distribution else None,
        )

    def varied_draft(self, nominal: Curve, label: CurveLabel, chosen: Performance | None = None) -> CurveDraft:
        """Under a variation: at the thresholds of the nominal curve, and at the points that were chosen on it."""
        points = [nominal.best_f1, *nominal.working_points.values()]
        of_points = np.array([point.threshold for point in points if point is not None])
        return CurveDraft(
            nominal.name,
            CurveLabel(nominal.variable, nominal.operator, label.chosen),
            chosen,
            area=self._area,
            area_note=self._area_note,
            thresholds=nominal.thresholds,
            at_thresholds=self._metrics_at(_clear_of_placeholders(nominal.thresholds, label)),
            best_f1=_without_figures(nominal.best_f1),
            working_points={wish: _without_figures(point) for wish, point in nominal.working_points.items()},
            at_points=self._metrics_at(label.sign * of_points),
            is_varied=True,
        )

    def _metrics_at(self, levels: Array) -> Metrics:
        """At any levels of the score, which need not be this sweep's own."""
        if self._cells.is_exact:
            # The levels fall, and each stands for all those that let the same scores pass.
            if self._strict:
                found = np.searchsorted(-self._levels, -levels, "left")
            else:
                found = np.searchsorted(-self._levels, -levels, "right") - 1
            return self._metrics(np.clip(found, 0, len(self._levels) - 1))

        wanted = -levels  # np.interp needs them to rise
        own = -self._levels

        def between_edges(values: Array) -> Array:
            return np.interp(wanted, own, values)

        passed = [sums.mapped(between_edges).limited_to(self._max_acceptance) for sums in self._passed]
        return Metrics(self._population, passed)

    def _point(self, rule: Rule, choice: Choice, label: CurveLabel) -> PointDraft | None:
        level = int(choice.level)
        if level == NO_LEVEL:
            return None
        threshold = self._round_threshold(level)
        is_alike = alike_levels(level, self._population, self._passed)
        short = shortest_threshold(threshold, level, self._levels, choice.is_met & is_alike)
        resampler = Resampler(self._population, self._cells.sums, self._passing_cells, self._chance)
        return PointDraft(
            threshold=_without_minus_zero(label.sign * threshold),
            short_threshold=_without_minus_zero(label.sign * short),
            bias=resampler.bias(rule, level),
        )

    @cached_property
    def _values(self) -> Metrics:
        """Without intervals, at every level."""
        return Metrics(self._population.values_only(), self._passed)

    @cached_property
    def _everywhere(self) -> Metrics:
        """With intervals at every level."""
        return self._metrics(slice(None))

    def _metrics(self, levels: Any) -> Metrics:
        passed = []
        for sums, table, stratum in zip(self._passed, self._tables, self._population.strata):
            by_class = None
            if table.extremes is not None and stratum.whole.has_several_classes:
                extremes = table.extreme_scores()
                by_class = extremes.in_highest_cells(self._passing_cells[levels], self._cells.edges, self._strict)
            passed.append(sums[levels].with_classes(by_class))
        return Metrics(self._population, passed)

    def _role_sums(self, role: str) -> Sums:
        """The normalised sums of a role in each cell."""
        strata = self._population.strata
        parts = [strata[number].normalised(self._cells.sums[number]) for number in self._population.members(role)]
        return total_of(parts) if parts else Sums.zeros(len(self._cells.edges))

    @cached_property
    def _signal(self) -> Sums:
        return self._role_sums("signal")

    @cached_property
    def _background(self) -> Sums:
        return self._role_sums("background")

    @cached_property
    def _area(self) -> Moments:
        return roc.area_moments(self._signal, self._background)

    @cached_property
    def _area_note(self) -> str | None:
        if self._lost_score > -math.inf:
            return "the files lack the lowest scores"
        if _steps_back(self._signal) or _steps_back(self._background):
            return "negative weights make the curve step back in places"
        return None

    @cached_property
    def _shown(self) -> Array:
        """Levels that are spread evenly on each axis that a curve is drawn on, linear or logarithmic."""
        last = len(self._levels) - 1
        if self._points is None or last < self._points:
            return np.arange(last + 1)
        even = np.linspace(0, 1, self._points // 4)
        picks = [np.array([0, 1, last - 1, last]), np.rint(even[::2] * last)]
        for efficiency in (self._values.efficiency, self._values.background_efficiency):
            rising = np.fmax.accumulate(np.nan_to_num(efficiency.value))
            if rising[-1] > 0:
                smallest = rising[np.searchsorted(rising, 0, "right")]
                picks.append(np.searchsorted(rising, even * rising[-1]))
                picks.append(np.searchsorted(rising, np.geomspace(smallest, rising[-1], len(even))))
        return np.unique(np.minimum(np.concatenate(picks), last)).astype(int)

    def _round_threshold(self, index: int) -> float:
        """A number with few digits that makes the same cut as a level, in float32 too."""
        level = float(self._levels[index])
        if not self._cells.is_exact:
            return level  # the edge of a cell, with unknown scores on either side
        # A strict threshold may rise until the next higher score, and the other kind fall until the next lower.
        direction = 1 if self._strict else -1
        rounding = decimal.ROUND_CEILING if self._strict else decimal.ROUND_FLOOR
        neighbour = index - direction
        gap = abs(self._levels[neighbour] - level) if 0 <= neighbour < len(self._levels) else math.inf
        if not self._strict:
            gap = min(gap, level - self._lost_score)
        for digits in range(3, 16):
            short = float(decimal.Context(digits, rounding).create_decimal_from_float(level))
            if abs(short) >= _FLOAT32_LIMIT:
                break
            moves = [direction * (number - level) for number in (short, float(np.float32(short)))]
            if all(0 <= move < gap for move in moves):
                return short
        return level

    def _distribution(self, label: CurveLabel) -> Distribution | None:
        weights = {}
        for role in ("signal", "background", "data"):
            sums = self._role_sums(role)
            weights[role] = Weights(sums.w, sums.w2)
        return distribution_of(self._cells.edges, weights, label.sign, self._strict, label.chosen)


def _without_figures(point: Point | None) -> PointDraft | None:
    return None if point is None else PointDraft(point.threshold, point.short_threshold, point.bias)


def _clear_of_placeholders(thresholds: Array, label: CurveLabel) -> Array:
    """The levels of a curve's thresholds, with any that lies on a placeholder moved into the gap beside it.

    A variation that scales a variable also turns its -999 into -949, which must not look like a gain in efficiency.
    """
    levels = label.sign * thresholds
    on_placeholder = _are_placeholders(thresholds.tobytes())
    if not on_placeholder.any():
        return levels
    gaps = -np.diff(levels, prepend=np.inf, append=-np.inf)
    # A strict level makes the same cut up to the next higher one, and the other kind down to the next lower.
    room = gaps[:-1] if label.strict else -gaps[1:]
    moves = np.clip(room, -np.abs(levels), np.abs(levels)) / 2
    return np.where(on_placeholder, levels + moves, levels)


@lru_cache(_REMEMBERED_CURVES)
def _are_placeholders(thresholds: bytes) -> Array:
    """Every variation asks this of the same thresholds. An array cannot be the key of a cache, but its bytes can."""
    return is_placeholder(np.frombuffer(thresholds))


def _steps_back(cells: Sums) -> bool:
    """Whether negative weights make the efficiency fall visibly as the threshold is loosened."""
    if cells.w.min(initial=0) == 0:
        return False
    running = cells.w.cumsum()
    return bool((np.maximum.accumulate(running) - running).max() > _VISIBLE_STEP * running[-1])


def _without_minus_zero(values: Any) -> Any:
    return values + 0.0
