"""The figures at every threshold of one score."""

import decimal
import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.measurements.curves.count import CurveLabel
from triggerstudy.measurements.curves.distribution import _histogram_edges, _placeholder
from triggerstudy.measurements.curves.result import BANDS, Curve, Distribution, Point
from triggerstudy.measurements.shared.goals import Constraint, figures_of
from triggerstudy.measurements.shared.performance import Performance, rows_of
from triggerstudy.stats import roc
from triggerstudy.stats.estimate import Band, Estimate, estimates
from triggerstudy.stats.intervals import as_sums
from triggerstudy.stats.metrics import Metrics, Population
from triggerstudy.stats.score_table import ScoreTable, aligned

_VISIBLE_STEP = 1e-3  # of an efficiency


class Sweep:
    """The sums at every threshold of one score. Intervals are slow, so they are made only where they are shown."""

    def __init__(
        self, population: Population, tables: Sequence[ScoreTable], points: int | None, ceiling: float | None = None
    ) -> None:
        self._population, self._points, self._ceiling = population, points, ceiling
        self._edges, self._counts = aligned(tables)
        self._strict, self._exact = tables[0].strict, not any(table.shift for table in tables)
        always, finite = int(np.sum(self._edges == np.inf)), self._edges[np.isfinite(self._edges)]
        if not len(finite):
            self._levels = np.zeros(1)
        elif self._strict:
            self._levels = np.append(finite, finite[-1] - max(1, abs(finite[-1])))
        else:
            self._levels = np.insert(finite, 0, finite[0] + max(1, abs(finite[0])))
        running = (
            np.vstack([np.zeros(3), counts.cumsum(axis=0)])[always : always + len(self._levels)]
            for counts in self._counts
        )
        self._passed = [as_sums(counts, 1 if ceiling is None else ceiling) for counts in running]
        self._values = Metrics(population.values_only(), self._passed)

    def _metrics(self, index: Any) -> Metrics:
        return Metrics(self._population, [sums[index] for sums in self._passed], ceiling=self._ceiling)

    def _role_counts(self, role: str) -> Array:
        strata = self._population.strata
        return sum(
            (strata[i].normalised(self._counts[i]) for i in self._population.members(role)),
            np.zeros((len(self._edges), 3)),
        )

    @cached_property
    def _auc(self) -> Estimate:
        signal, background = self._role_counts("signal"), self._role_counts("background")
        (area,) = estimates(roc.auc(signal, background, self._population.method))
        running = [counts[:, 1].cumsum() for counts in (signal, background)]
        if area.known and any((np.maximum.accumulate(r) - r).max() > _VISIBLE_STEP * r[-1] for r in running):
            return Estimate(area.value, area.low, area.high, "negative weights make the curve step back in places")
        return area

    @cached_property
    def _shown(self) -> Array:
        """Points that are spread evenly on each axis that a curve is drawn on."""
        last = len(self._levels) - 1
        if self._points is None or last < self._points:
            return np.arange(last + 1)
        even = np.linspace(0, 1, self._points // 4)
        picks = [np.array([0, 1, last - 1, last]), np.rint(even[::2] * last)]
        for fraction in (self._values.efficiency.value, self._values.background_efficiency.value):
            rising = np.fmax.accumulate(np.nan_to_num(fraction))
            if rising[-1] > 0:
                smallest = rising[np.searchsorted(rising, 0, "right")]
                picks.append(
                    np.searchsorted(rising, [*(even * rising[-1]), *np.geomspace(smallest, rising[-1], len(even))])
                )
        return np.unique(np.minimum(np.concatenate(picks), last)).astype(int)

    @cached_property
    def _bands(self) -> dict[str, Any]:
        metrics = self._metrics(self._shown)
        return {name: Band.of(getattr(metrics, name)) for name in BANDS}

    @cached_property
    def _best_f1(self) -> int | None:
        f1 = np.where(self._values.background_yield.value < 0, np.nan, self._values.f1.value)
        return int(np.nanargmax(f1)) if np.isfinite(f1).any() else None

    def _meeting(self, constraints: Sequence[Constraint]) -> int | None:
        """The loosest threshold that meets them; or the tightest, where it is loosening that meets them."""
        at_ends = any(constraint.margin.uses_ends for constraint in constraints)
        figures = figures_of(self._metrics(slice(None)) if at_ends else self._values)
        met = np.logical_and.reduce([constraint.holds(constraint.margin(figures)) for constraint in constraints])
        if not met.any():
            return None
        about_signal = all(
            name.startswith(("efficiency", "miss_rate", "S")) for c in constraints for name in c.margin.names
        )
        return int(np.flatnonzero(met)[0 if about_signal and not met[0] else -1])

    def _round_level(self, index: int) -> float:
        """A number with few digits that makes the same cut, in float32 too."""
        level, neighbour = float(self._levels[index]), index + (-1 if self._strict else 1)
        if not self._exact:
            return level  # the edge of a cell, with unknown scores on either side
        side = 1 if self._strict else -1
        gap = abs(self._levels[neighbour] - level) if 0 <= neighbour < len(self._levels) else math.inf
        for digits in range(3, 16):
            rounding = decimal.Context(digits, decimal.ROUND_CEILING if self._strict else decimal.ROUND_FLOOR)
            short = float(rounding.create_decimal_from_float(level))
            if abs(short) < 1e38 and all(0 <= side * (float(x) - level) < gap for x in (short, np.float32(short))):
                return short
        return level

    def curve(
        self,
        name: str,
        label: CurveLabel,
        chosen: Performance | None,
        at: Mapping[str, Sequence[Constraint]],
        histogram: bool,
    ) -> Curve:
        sign = 1 if ">" in label.operator else -1
        wanted = [self._best_f1, *map(self._meeting, at.values())]
        found = [index for index in wanted if index is not None]
        rows = dict(zip(found, rows_of(self._metrics(found)))) if found else {}
        best, *points = (None if i is None else Point(sign * self._round_level(i) + 0.0, rows[i]) for i in wanted)
        return Curve(
            name,
            label.variable,
            label.operator,
            self._auc,
            sign * self._levels[self._shown] + 0.0,
            **self._bands,
            chosen=Point(label.chosen, chosen) if chosen and label.chosen is not None else None,
            best_f1=best,
            working_points=dict(zip(at, points)),
            distribution=self._distribution(sign, label.chosen) if histogram else None,
        )

    def _distribution(self, sign: int, chosen: float | None) -> Distribution | None:
        finite = np.isfinite(self._edges)
        roles = {role: self._role_counts(role) for role in ("signal", "background", "data")}
        roles = {
            role: counts / [1, total, total**2] for role, counts in roles.items() if (total := counts[:, 1].sum()) > 0
        }
        if not roles or not finite.any():
            return None
        if (
            placeholder := _placeholder(self._edges, sum(np.abs(counts[:, 1]) for counts in roles.values()))
        ) is not None:
            finite &= self._edges != placeholder
        values = sign * self._edges[finite]
        edges = _histogram_edges(values, [counts[finite, 1] for counts in roles.values()], chosen)
        # A cell lies on one side of its edge, and so does a value that is exactly at the cut.
        bins = np.clip(
            np.searchsorted(edges, values, "left" if self._strict == (sign > 0) else "right") - 1, 0, len(edges) - 2
        )
        sums = {
            role: [np.bincount(bins, counts[finite, k], len(edges) - 1) for k in (1, 2)]
            for role, counts in roles.items()
        }
        return Distribution(
            edges,
            {role: weights for role, (weights, _) in sums.items()},
            {role: np.sqrt(squares) for role, (_, squares) in sums.items()},
            {role: float(counts[~finite, 1].sum()) for role, counts in roles.items()},
            None if placeholder is None else sign * placeholder,
        )
