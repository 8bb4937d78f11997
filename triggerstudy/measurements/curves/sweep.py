"""The figures at every threshold of one score."""

import decimal
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.measurements.curves.choosing import NO_LEVEL, BestF1, Choice, Meeting, Resampler, Rule
from triggerstudy.measurements.curves.count import CurveLabel
from triggerstudy.measurements.curves.distribution import Distribution, Weights, distribution_of
from triggerstudy.measurements.curves.result import BANDS, Curve, Point
from triggerstudy.measurements.curves.short_thresholds import alike_levels, shortest_threshold
from triggerstudy.measurements.curves.table import CurveTable
from triggerstudy.measurements.curves.varied import VariedSums
from triggerstudy.measurements.shared.formulas import Constraint
from triggerstudy.measurements.shared.performance import Performance, performances
from triggerstudy.stats import roc
from triggerstudy.stats.estimate import Band, Estimate, estimates
from triggerstudy.stats.metrics import Metrics
from triggerstudy.stats.placeholders import is_placeholder
from triggerstudy.stats.population import Population
from triggerstudy.stats.prescales import behind_prescale
from triggerstudy.stats.score_table import aligned
from triggerstudy.stats.sums import Sums

SCAN_POINTS = 400  # about how many of a curve's points are kept
PATH_POINTS = 100

_CELLS_IN_ALL = 1 << 20  # over all the strata, each of which has sums in every common cell
_VISIBLE_STEP = 1e-3  # of an efficiency
_FLOAT32_LIMIT = 1e38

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
        self._values = Metrics(population.values_only(), self._passed)
        self._resampler = Resampler(population, self._cells.sums, self._passing_cells, chance)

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

    def curve(
        self,
        name: str,
        label: CurveLabel,
        chosen: Performance | None = None,
        at: WorkingPoints | None = None,
        with_distribution: bool = True,
    ) -> Curve:
        """`chosen` holds the figures at the study's own threshold."""
        wishes = at or {}
        best_f1, *met = self._points_by([BestF1(), *(Meeting(wish) for wish in wishes.values())], label)
        best_f1 = best_f1 and _allowing_for_bias(best_f1)
        return Curve(
            name,
            label.variable,
            label.operator,
            self._auc,
            _without_minus_zero(label.sign * self._levels[self._shown]),
            **self._bands,
            chosen=Point(label.chosen, chosen) if chosen and label.chosen is not None else None,
            best_f1=best_f1,
            working_points=dict(zip(wishes, met)),
            distribution=self._distribution(label) if with_distribution else None,
        )

    def varied(self, nominal: Curve, label: CurveLabel, chosen: Performance | None = None) -> VariedSums:
        """Under a variation: the sums at the thresholds of the nominal curve, and at those that were chosen on it."""
        points = [nominal.best_f1, *nominal.working_points.values()]
        of_points = np.array([point.threshold for point in points if point is not None])
        own_point = Point(label.chosen, chosen) if chosen and label.chosen is not None else None
        return VariedSums(
            curve=replace(nominal, auc=self._auc, chosen=own_point, distribution=None, n_minus_one=None),
            at_thresholds=self._metrics_at(_clear_of_placeholders(nominal.thresholds, label)),
            at_points=self._metrics_at(label.sign * of_points),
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

        def between_edges(values: Array) -> Array:
            return np.interp(-levels, -self._levels, values)

        passed = [sums.mapped(between_edges).limited_to(self._max_acceptance) for sums in self._passed]
        return Metrics(self._population, passed)

    def _points_by(self, rules: list[Rule], label: CurveLabel) -> list[Point | None]:
        choices = [rule.choose(self._everywhere if rule.needs_intervals else self._values) for rule in rules]
        found = [int(choice.level) for choice in choices if choice.level != NO_LEVEL]
        rows = iter(performances(self._metrics(found)) if found else [])
        points = []
        for rule, choice in zip(rules, choices):
            points.append(None if choice.level == NO_LEVEL else self._point(rule, choice, next(rows), label))
        return points

    def _point(self, rule: Rule, choice: Choice, row: Performance, label: CurveLabel) -> Point:
        level = int(choice.level)
        threshold = self._round_threshold(level)
        is_alike = alike_levels(level, self._population, self._passed)
        short = shortest_threshold(threshold, level, self._levels, choice.is_met & is_alike)
        return Point(
            threshold=_without_minus_zero(label.sign * threshold),
            row=row,
            short_threshold=_without_minus_zero(label.sign * short),
            bias=self._resampler.bias(rule, level),
        )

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
        total = Sums.zeros(len(self._cells.edges))
        for number in self._population.members(role):
            total += self._population.strata[number].normalised(self._cells.sums[number])
        return total

    @cached_property
    def _auc(self) -> Estimate:
        signal = self._role_sums("signal")
        background = self._role_sums("background")
        (area,) = estimates(roc.auc(signal, background, self._population.method))
        if area.known and self._lost_score > -math.inf:
            return replace(area, note="the files lack the lowest scores")
        if area.known and (_steps_back(signal) or _steps_back(background)):
            return replace(area, note="negative weights make the curve step back in places")
        return area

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

    @cached_property
    def _bands(self) -> dict[str, Any]:
        metrics = self._metrics(self._shown)
        return {name: Band.of(getattr(metrics, name)) for name in BANDS}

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


def _allowing_for_bias(best: Point) -> Point:
    """The highest F1 is also a lucky one, so its lower limit is lowered by its bias."""
    f1 = best.row.f1
    bias = max((best.bias or {}).get("f1", 0.0), 0.0)
    return replace(best, row=replace(best.row, f1=replace(f1, low=max(f1.low - bias, 0.0))))


def _clear_of_placeholders(thresholds: Array, label: CurveLabel) -> Array:
    """The levels of a curve's thresholds, with any that lies on a placeholder moved into the gap beside it.

    A variation that scales a variable also turns its -999 into -949, which must not look like a gain in efficiency.
    """
    levels = label.sign * thresholds
    gaps = -np.diff(levels, prepend=np.inf, append=-np.inf)
    # A strict level makes the same cut up to the next higher one, and the other kind down to the next lower.
    room = gaps[:-1] if label.strict else -gaps[1:]
    moves = np.clip(room, -np.abs(levels), np.abs(levels)) / 2
    return np.where(is_placeholder(thresholds), levels + moves, levels)


def _steps_back(cells: Sums) -> bool:
    """Whether negative weights make the efficiency fall visibly as the threshold is loosened."""
    running = cells.w.cumsum()
    return bool((np.maximum.accumulate(running) - running).max() > _VISIBLE_STEP * running[-1])


def _without_minus_zero(values: Any) -> Any:
    return values + 0.0
