"""Runs the search on the training half, and measures its answer on the other."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from triggerstudy.base.frozen import frozen
from triggerstudy.measurements.shared.formulas import Formula
from triggerstudy.measurements.shared.performance import Performance, figure, performances
from triggerstudy.measurements.shared.record import record_fields
from triggerstudy.optimize import remarks
from triggerstudy.optimize.changes import cuts_found, study_changes
from triggerstudy.optimize.exhaustive import ExhaustiveSearch
from triggerstudy.optimize.front import front_points
from triggerstudy.optimize.goal_interval import goal_estimate, goal_intervals
from triggerstudy.optimize.grid_points import GridPoints, paths_named
from triggerstudy.optimize.grids import Grids, Indices, size_of, values_at
from triggerstudy.optimize.halves import halves_of
from triggerstudy.optimize.local.search import LocalSearch
from triggerstudy.optimize.objective import Objective, margin_sigmas
from triggerstudy.optimize.problem import Problem
from triggerstudy.optimize.remarks import Measured
from triggerstudy.optimize.result import Front, FrontPoint, Optimization, Profile
from triggerstudy.optimize.scanner import Scanner
from triggerstudy.optimize.windows import Window, windows_on, with_windows
from triggerstudy.run.normalisation import Normalised
from triggerstudy.run.progress import progress_bar
from triggerstudy.stats.estimate import Band, Estimate, finite
from triggerstudy.stats.population import Population

_MOST_PROFILE_VALUES = 200  # more cannot be told apart in a plot
_MOST_GRID_POINTS = 10**300  # that are reported, since more would not fit a float


@frozen
class _Setup:
    """The grid, and a scanner on each half of the events."""

    grids: Grids
    windows: list[Window]
    train: Scanner
    test: Scanner
    population: Population  # of both halves together

    def measured(self, point: Indices) -> Measured:
        return Measured(point, self.train.reported(point), self.test.reported(point))


@frozen
class _Answer:
    """What the search found."""

    best: Indices
    front: list[Indices]
    is_exhaustive: bool


def optimized(
    problem: Problem,
    sums: Normalised,
    definition: dict[str, Any],
    changed_study: Callable[[dict[str, Any]], Any],
    progress: bool | None,
) -> Optimization:
    """Solves a problem whose events have been collected into `sums`.

    `definition` is the study as results record it. `changed_study` gives the study with some changes made.
    """
    setup = _set_up(problem, sums)
    free_parameters = sum(len(grid.allowed) > 1 for grid in setup.grids.values())
    objective = Objective(
        problem.goal.formula, problem.constraints, problem.spec.min_background_events, margin_sigmas(free_parameters)
    )
    answer = _search(problem, objective, setup.train, progress)

    start = setup.measured({name: grid.start for name, grid in setup.grids.items()})
    best = setup.measured(answer.best)
    parameters = values_at(setup.grids, best.point)
    best_on_all = _on_all_events(best, setup.population)
    goals = remarks.goal_estimates(objective, best, start)
    goals["all_events"] = goal_estimate(objective.goal, best_on_all)
    at_start = _performance(start.test)
    at_best = _performance(best.test)
    front = Front(
        goal=problem.front_goal.text,
        points=[_front_point(problem, setup, point) for point in answer.front],
        optimum=at_best,
        start=at_start,
        goal_at_optimum=goal_estimate(problem.front_goal.formula, best.test),
        goal_at_start=goal_estimate(problem.front_goal.formula, start.test),
    )
    grid_points = size_of({name: grid.allowed for name, grid in setup.grids.items()})
    record = record_fields(sums, definition)
    profiles = _profiles(problem, objective, setup, best.point)
    record["notes"] += remarks.notes(problem, objective, setup.grids, best, start, profiles)
    return Optimization(
        **record,
        goal=problem.goal.text,
        constraints=[constraint.text for constraint in problem.constraints],
        exhaustive=answer.is_exhaustive,
        grid_points=float(min(grid_points, _MOST_GRID_POINTS)),
        parameters=parameters,
        start_parameters=values_at(setup.grids, start.point),
        cuts=cuts_found(setup.windows, parameters),
        goal_values={name: estimate.value for name, estimate in goals.items()},
        train=_performance(best.train),
        test=at_best,
        start=at_start,
        all_events=_performance(best_on_all),
        path_rates=_path_rates(problem, setup, best.point),
        front=front,
        profiles=profiles,
        verdict=remarks.verdict(objective, best, start, goals),
        goal_estimates=goals,
        background_events=float(objective.background_events(best.train)[0]),
        margin_sigmas=float(objective.margin_sigmas) if objective.uses_margin else None,
        definitions=problem.definitions,
        _study=changed_study(study_changes(problem, setup.windows, parameters)),
    )


def _set_up(problem: Problem, sums: Normalised) -> _Setup:
    train, test, population = halves_of(problem, sums)
    names_in_use = [*problem.settings.parameters, *problem.settings.define]
    windows = windows_on(problem.spec.variables, train, names_in_use)
    grids = problem.free_grids()
    for window in windows:
        grids |= window.grids()
    named_paths = {}
    for formula in problem.formulas:
        for path in paths_named(formula):
            named_paths[path] = problem.paths.index(path)
    return _Setup(
        grids,
        windows,
        train=Scanner(with_windows(train, windows), grids, named_paths),
        test=Scanner(with_windows(test, windows), grids, named_paths),
        population=population,
    )


def _search(problem: Problem, objective: Objective, train: Scanner, progress: bool | None) -> _Answer:
    with progress_bar("Searching", 1 + problem.spec.front, progress) as advance:
        exhaustive = ExhaustiveSearch(train, advance)
        seed = problem.settings.statistics.seed
        search = exhaustive if exhaustive.is_affordable else LocalSearch(train, seed, advance)
        best = search.best(objective)
        if not best.merit.feasible:
            raise remarks.no_answer(problem, objective, train, best)
        front = front_points(problem, objective, search, train, best.point)
    return _Answer(best.point, front, is_exhaustive=search is exhaustive)


def _on_all_events(measured: Measured, population: Population) -> GridPoints:
    """The point as a run would give it."""
    sums = [train + test for train, test in zip(measured.train.sums, measured.test.sums)]
    return replace(measured.test, population=population, sums=sums)


def _performance(point: GridPoints) -> Performance:
    return performances(point.metrics())[0]


def _values_of(goal: Formula, points: GridPoints) -> Any:
    return finite(goal(points.figures_for(goal)))


def _front_point(problem: Problem, setup: _Setup, point: Indices) -> FrontPoint:
    measured = setup.measured(point)
    goal = goal_estimate(problem.front_goal.formula, measured.test)
    parameters = values_at(setup.grids, point)
    return FrontPoint(parameters, goal.value, _performance(measured.train), _performance(measured.test), goal)


def _path_rates(problem: Problem, setup: _Setup, best: Indices) -> dict[str, dict[str, Estimate]]:
    """Each path's rate at the start and at the best point, on the test half."""
    rates = {}
    for number, name in enumerate(problem.paths):
        path = Scanner(setup.test.half.only(number), setup.grids, paths={})
        at_start = figure(path.reported(path.point).metrics(), "rate")[0]
        can_change = path.half.pool.paths[0].parameters or path.half.prescales.parameters
        at_best = figure(path.reported(best).metrics(), "rate")[0] if can_change else at_start
        rates[name] = {"start": at_start, "test": at_best}
    return rates


def _profiles(problem: Problem, objective: Objective, setup: _Setup, best: Indices) -> dict[str, Profile]:
    """The goal along each parameter that is in use, with the others at the best point."""
    setup.train.move(best)
    setup.test.move(best)
    variables = {end: str(window.variable) for window in setup.windows for end in (window.lower, window.upper)}
    held = problem.held_parameters()
    profiles = {}
    for name, best_value in values_at(setup.grids, best).items():
        grid = setup.grids[name]
        in_range = np.arange(len(grid.values)) if name in held else grid.allowed
        finite_indices = in_range[np.isfinite(grid.values[in_range])]
        stride = len(finite_indices) // _MOST_PROFILE_VALUES + 1
        indices = np.union1d(finite_indices[::stride], best[name])
        train = setup.train.scan({name: indices})
        test = setup.test.scan({name: indices})
        is_feasible = objective.is_eligible(train) & (objective.shortfall(train, with_margin=True) == 0)
        profiles[name] = Profile(
            parameter=name,
            goal=problem.goal.text,
            best=best_value,
            values=grid.values[indices],
            train=_values_of(objective.goal, train),
            test=_values_of(objective.goal, test),
            feasible=is_feasible.tolist(),
            variable=variables.get(name),
            test_band=Band.of(goal_intervals(objective.goal, test)),
        )
    return profiles
