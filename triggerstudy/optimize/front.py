"""Finds the trade-off: the most signal for each of a range of background efficiencies."""

from dataclasses import replace

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.measurements.shared.formulas import Constraint
from triggerstudy.optimize.exhaustive import ExhaustiveSearch
from triggerstudy.optimize.grid_points import GridPoints, paths_named
from triggerstudy.optimize.grids import Indices
from triggerstudy.optimize.local.search import LocalSearch
from triggerstudy.optimize.objective import Objective, Solution
from triggerstudy.optimize.problem import Problem
from triggerstudy.optimize.scanner import Scanner

_MENU_SPAN = 10  # a menu's front runs this factor to each side of the optimum; further off, it is another menu
_HEADROOM = 1.5  # the tightest budget holds this many times the fewest events allowed, so that some point fits it
_FEWEST_EVENTS = 2  # even if the study allows fewer


def front_points(
    problem: Problem, objective: Objective, search: ExhaustiveSearch | LocalSearch, train: Scanner, optimum: Indices
) -> list[Indices]:
    """Tightest first. Of the constraints, only the limits on single paths stay in force."""
    at_optimum = train.at(optimum)
    efficiency = float(at_optimum.values("background_efficiency").value[0])
    budgets = _budgets(problem, at_optimum, efficiency)
    if not len(budgets):
        return []
    on_paths = [each for each in problem.constraints if _limits_only_paths(each)]
    objectives = []
    for budget in budgets:
        constraints = [problem.background_budget(budget), *on_paths]
        objectives.append(replace(objective, goal=problem.front_goal.formula, constraints=constraints))
    nearest_to_optimum = int(np.searchsorted(budgets, efficiency))
    return _unbeaten(search.front(objectives, optimum, nearest_to_optimum))


def _limits_only_paths(constraint: Constraint) -> bool:
    """Whether each of its figures is a `rate(PATH)`."""
    return len(paths_named(constraint.margin)) == len(constraint.margin.names)


def _budgets(problem: Problem, optimum: GridPoints, efficiency: float) -> Array:
    """Background efficiencies, evenly spaced in their logarithm. `efficiency` is the optimum's."""
    events_in_tightest = _HEADROOM * max(problem.spec.min_background_events, _FEWEST_EVENTS)
    tightest = efficiency * min(1, events_in_tightest / float(optimum.background_events[0]))
    loosest = 1.0
    if problem.menu:
        tightest = max(tightest, efficiency / _MENU_SPAN)
        loosest = min(loosest, efficiency * _MENU_SPAN)
    return np.geomspace(tightest, loosest, problem.spec.front)


def _unbeaten(solutions: list[Solution]) -> list[Indices]:
    """The feasible points that keep more signal than every point with less background."""
    feasible = [solution for solution in solutions if solution.merit.feasible]
    feasible.sort(key=lambda solution: (-solution.merit.minus_background, -solution.merit.goal))
    points: list[Indices] = []
    highest_goal = -np.inf
    for solution in feasible:
        if solution.merit.goal > highest_goal:
            points.append(solution.point)
            highest_goal = solution.merit.goal
    return points
