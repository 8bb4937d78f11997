"""How good a point of the grid is, and what keeps a lucky one from being chosen."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.measurements.shared.formulas import Constraint, Formula
from triggerstudy.optimize.grid_points import WHOLE, GridPoints, paths_named
from triggerstudy.stats.intervals import Method

# A cut of the optimiser's own must gain this share of the background's relative error, 1/√events; less is luck.
_PRICE_OF_A_CUT = 0.1
_FEWEST_EVENTS_PRICED = 25  # below this the price stays at 2 %, or no cut could ever reach a tight budget

_LEAST_MARGIN_SIGMAS = 2
_PARAMETERS_AT_LEAST_MARGIN = 2
_MOST_MARGIN_SIGMAS = 8  # beyond this, a float cannot tell the confidence level from 1

_EVENT_ROUNDING = 1e-6  # ten equal weights may sum to just under ten effective events
_SIGNIFICANT_DIGITS = 11  # beyond these, two merits differ only by the order in which their sums were added
_UNDEFINED_SLACK = -1e9  # a constraint that cannot be computed is broken by far
_JUST_BELOW_ZERO = -1e-300  # the shortfall of a strict constraint whose two sides are equal
_FIRST_BATCH = 16  # the points for which intervals are worked out at first
_BATCH_GROWTH = 4


def margin_sigmas(free_parameters: int) -> float:
    """The safety margin that keeps true breaches under one in six.

    Each free parameter finds a dip of its own in the background. The dips add up in step with their number, and the
    error only with its root, so the margin grows with the root. docs/optimizing.md has the toy studies.
    """
    growth = math.sqrt(free_parameters) - math.sqrt(_PARAMETERS_AT_LEAST_MARGIN)
    return min(_LEAST_MARGIN_SIGMAS + max(growth, 0), _MOST_MARGIN_SIGMAS)


class Merit(NamedTuple):
    """How good a point is. Merits compare field by field, and the greater is the better."""

    shortfall: float  # 0 where every constraint holds, and otherwise below 0 by how far they do not
    goal: float
    minus_background: float

    @property
    def feasible(self) -> bool:
        return self.shortfall == 0


INELIGIBLE = Merit(-np.inf, -np.inf, -np.inf)


class Choice(NamedTuple):
    """The best of some `GridPoints`."""

    number: int
    merit: Merit


@frozen
class Solution:
    """A point of the grid that a search has found."""

    point: dict[str, int]
    merit: Merit


def better_of(first: Solution, second: Solution) -> Solution:
    """The first, if they are equally good."""
    return second if second.merit > first.merit else first


@frozen
class Objective:
    """A goal with its constraints."""

    goal: Formula
    constraints: Sequence[Constraint]
    min_events: int  # effective background events
    margin_sigmas: float

    @property
    def uses_margin(self) -> bool:
        """Whether any constraint names a figure without `.value`, `.low` or `.high`."""
        return any(constraint.margin.uses_bare for constraint in self.constraints)

    @property
    def margin_method(self) -> Method:
        """Makes the intervals at whose ends constraints must hold. The study's `statistics` have no say in it."""
        return Method("clopper_pearson", confidence=math.erf(self.margin_sigmas / math.sqrt(2)))

    def background_events(self, points: GridPoints) -> Array:
        """What each point rests on: the whole selection's events, or fewer if the goal names a path's rate."""
        events = points.background_events
        for path in paths_named(self.goal):
            events = np.minimum(events, points.background_events_of(points.selection_of(path)))
        return events

    def is_eligible(self, points: GridPoints) -> Array:
        """Whether each point has enough events to be judged at all."""
        return points.is_physical & (self.background_events(points) >= self.min_events - _EVENT_ROUNDING)

    def worth(self, points: GridPoints) -> Array:
        """The goal, less the price of any added cuts. It is −∞ at a point that may not be chosen."""
        goal = self.goal(points.figures_for(self.goal))
        is_usable = self.is_eligible(points) & np.isfinite(goal)
        goal = np.where(is_usable, goal, 0)
        if points.added_cuts.any():
            events = points.sums[WHOLE].n[points.population.members("background")].sum(axis=0)
            priced_events = np.maximum(events, _FEWEST_EVENTS_PRICED)
            goal -= _PRICE_OF_A_CUT * points.added_cuts * np.abs(goal) / np.sqrt(priced_events)
        return np.where(is_usable, goal, -np.inf)

    def slacks(self, points: GridPoints, with_margin: bool) -> list[Array]:
        """For each constraint, the room that is left, as a share of its limit. It is negative where that is broken."""
        at_margin = points.figures(self.margin_method) if with_margin else None
        slacks = []
        for constraint in self.constraints:
            formula = constraint.margin
            room = formula(points.figures_for(formula), cautious=with_margin, margins=at_margin)
            slacks.append(np.nan_to_num(room / constraint.scale, nan=_UNDEFINED_SLACK))
        return slacks

    def shortfall(self, points: GridPoints, with_margin: bool) -> Array:
        """The sum of the slacks of the constraints that are broken; 0 where none is."""
        total = np.zeros(len(points))
        for constraint, slack in zip(self.constraints, self.slacks(points, with_margin)):
            total += np.where(constraint.holds(slack), 0, np.minimum(slack, _JUST_BELOW_ZERO))
        return total

    def broken(self, point: GridPoints, with_margin: bool) -> list[str]:
        """The texts of the constraints that do not hold at one point."""
        slacks = self.slacks(point, with_margin)
        return [each.text for each, slack in zip(self.constraints, slacks) if not each.holds(slack[0])]

    def best(self, points: GridPoints, to_beat: Merit = INELIGIBLE, among: Array | None = None) -> Choice | None:
        """The best of the points, or of those in the mask `among`, if it beats a merit."""
        worth = self.worth(points)
        shortfall = self.shortfall(points, with_margin=False)
        background = points.values("B").value
        is_hopeful = np.isfinite(worth)
        if among is not None:
            is_hopeful &= among
        if to_beat.feasible:
            is_hopeful &= (shortfall == 0) & (worth >= to_beat.goal)
        hopeful = np.flatnonzero(is_hopeful)
        waiting = hopeful[np.lexsort((background[hopeful], -worth[hopeful], -shortfall[hopeful]))]

        # Intervals are slow, so the points are tried from the best down, until one holds with its margin too.
        choice = None
        batch_size = _FIRST_BATCH
        while len(waiting):
            batch = waiting[:batch_size]
            with_margin = self.shortfall(points.taken(batch), with_margin=True)
            first = np.lexsort((-worth[batch], -with_margin))[0]
            number = int(batch[first])
            merit = Merit(float(with_margin[first]), _rounded(worth[number]), _rounded(-background[number]))
            if merit > to_beat:
                choice = Choice(number, merit)
                to_beat = merit
            waiting = waiting[batch_size:]
            none_left_can_hold = len(waiting) > 0 and shortfall[waiting[0]] < 0
            if merit.feasible or (none_left_can_hold and np.isfinite(to_beat.shortfall)):
                break
            batch_size *= _BATCH_GROWTH
        return choice


def _rounded(value: float) -> float:
    return float(f"{value:.{_SIGNIFICANT_DIGITS}g}")
