"""The sums at some points of the grid, and the figures that follow from them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.measurements.shared.formulas import Figures, Formula, figures_of, split_name
from triggerstudy.stats.intervals import VALUES_ONLY, Interval, Method, quiet
from triggerstudy.stats.metrics import Metrics
from triggerstudy.stats.population import Population
from triggerstudy.stats.sums import Sums

WHOLE = 0  # the number of the whole selection. Each path that a goal or a constraint names follows it.


def paths_named(formula: Formula) -> list[str]:
    """The paths whose `rate(PATH)` it uses."""
    names = [split_name(name) for name in formula.names]
    return [name.argument for name in names if name.figure == "rate" and name.argument]


@frozen
class GridPoints:
    """What is accepted at each of some points, by the whole selection and by each of `paths` alone."""

    population: Population
    paths: Sequence[str]
    sums: list[Sums]  # for each selection, of the shape (stratum, point)
    max_acceptance: Array | None  # (selection, point); None if nothing can be prescaled
    added_cuts: Array  # at each point, how many of the optimiser's own cuts are on

    def __len__(self) -> int:
        return len(self.added_cuts)

    def taken(self, points: Any) -> "GridPoints":
        """The points with these numbers."""
        sums = [each.mapped(lambda values: values.take(points, axis=1)) for each in self.sums]
        max_acceptance = None if self.max_acceptance is None else self.max_acceptance[:, points]
        return GridPoints(self.population, self.paths, sums, max_acceptance, self.added_cuts[points])

    @staticmethod
    def joined(parts: Sequence["GridPoints"]) -> "GridPoints":
        """The points of one part after those of another."""
        if len(parts) == 1:
            return parts[0]
        by_selection = zip(*[part.sums for part in parts])
        sums = [Sums.combined(np.hstack, of_selection) for of_selection in by_selection]
        acceptances = [part.max_acceptance for part in parts if part.max_acceptance is not None]
        max_acceptance = np.hstack(acceptances) if acceptances else None
        added_cuts = np.concatenate([part.added_cuts for part in parts])
        return replace(parts[0], sums=sums, max_acceptance=max_acceptance, added_cuts=added_cuts)

    def selection_of(self, path: str) -> int:
        """The number of a path's entry in `sums`."""
        return 1 + self.paths.index(path)

    def metrics(self, selection: int = WHOLE, method: Method | None = None) -> Metrics:
        """With the study's intervals, unless another method is given."""
        population = self.population if method is None else replace(self.population, method=method)
        passed = [self.sums[selection][stratum] for stratum in range(len(population.strata))]
        if self.max_acceptance is not None:
            passed = [sums.limited_to(self.max_acceptance[selection]) for sums in passed]
        return Metrics(population, passed)

    def figures(self, method: Method | None = None) -> Figures:
        """What formulas read. The intervals are the study's, unless another method is given."""
        # The function holds a copy, since `values` keeps the function, and a cycle would delay freeing the sums.
        return _Figures(replace(self), method)

    @cached_property
    def values(self) -> Figures:
        """The figures without intervals, which are far quicker."""
        return self.figures(VALUES_ONLY)

    def figures_for(self, formula: Formula) -> Figures:
        """With intervals only if the formula names `.low` or `.high`."""
        return self.figures() if formula.uses_ends else self.values

    @cached_property
    def is_physical(self) -> Array:
        """Whether both roles have events, and no sample's yield is negative."""
        sums = self.sums[WHOLE]
        has_events = sums.n > 0.5  # counts are floats that have been added and subtracted
        physical: Any = ((sums.w >= 0) | ~has_events).all(axis=0)
        has_yield = has_events & (sums.w > 0)
        for role in ("signal", "background"):
            physical &= has_yield[self.population.members(role)].any(axis=0)
        return physical

    @cached_property
    def background_events(self) -> Array:
        """The effective number of background events that the whole selection accepts."""
        return self.background_events_of(WHOLE)

    @quiet
    def background_events_of(self, selection: int) -> Array:
        """(Σ w x)² / Σ w² x² over all the normalised backgrounds, where x is an event's chance of being accepted."""
        members = self.population.members("background")
        scales = np.array([self.population.strata[number].scale for number in members])
        sums = self.sums[selection]
        effective = np.maximum(scales @ sums.w[members], 0) ** 2 / (scales**2 @ sums.w2x2[members])
        # It cannot exceed the count, but the quotient of two rounding errors could.
        return np.fmin(effective, sums.n[members].sum(axis=0))


class _Figures:
    """Gives each figure by its name. Nothing is worked out until it is asked for."""

    def __init__(self, points: GridPoints, method: Method | None) -> None:
        self._points = points
        self._method = method

    @cached_property
    def _of_whole(self) -> Figures:
        return figures_of(self._points.metrics(WHOLE, self._method))

    def __call__(self, name: str) -> Interval:
        figure, path = split_name(name)
        if figure == "rate" and path:
            return self._points.metrics(self._points.selection_of(path), self._method).rate
        return self._of_whole(name)
