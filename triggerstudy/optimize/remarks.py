"""What an optimisation says in words: its verdict, its notes, and why it has no answer."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from triggerstudy.base.errors import StudyError
from triggerstudy.base.frozen import frozen
from triggerstudy.optimize.conditions import notes_on
from triggerstudy.optimize.goal_interval import goal_estimate
from triggerstudy.optimize.grid_points import GridPoints
from triggerstudy.optimize.grids import Grids, Indices, values_at
from triggerstudy.optimize.objective import INELIGIBLE, Objective, Solution
from triggerstudy.optimize.problem import Problem
from triggerstudy.optimize.result import Profile
from triggerstudy.optimize.scanner import Scanner
from triggerstudy.stats.estimate import Estimate

_WELL_MEASURED_EVENTS = 100  # effective background events; on fewer, the choice is visibly luckier than its truth
_OVERTRAINED_SIGMAS = 2
_NO_BETTER = "The result does not beat the start on the test half"


@frozen
class Measured:
    """One point of the grid, on both halves."""

    point: Indices
    train: GridPoints
    test: GridPoints


def goal_estimates(objective: Objective, best: Measured, start: Measured) -> dict[str, Estimate]:
    """The goal for "train", "test" and "start". The first two are marked if the choice rests on few events."""
    events = objective.background_events(best.train)[0]
    note = None
    if round(events) < _WELL_MEASURED_EVENTS:
        note = f"the choice rests on only {events:.0f} effective background events"
    return {
        "train": replace(goal_estimate(objective.goal, best.train), note=note),
        "start": goal_estimate(objective.goal, start.test),
        "test": replace(goal_estimate(objective.goal, best.test), note=note),
    }


def verdict(objective: Objective, best: Measured, start: Measured, goals: dict[str, Estimate]) -> str:
    """Says so if the result is no better than the start. A start that breaks the constraints is no rival."""
    if best.point == start.point:
        return f"{_NO_BETTER}: the start is the best point that was found."
    if objective.broken(start.test, with_margin=False):
        return ""
    if not goals["test"].known:
        return f"{_NO_BETTER}: its goal cannot be computed there."
    if not goals["start"].known or goals["test"].value > goals["start"].value:
        return ""

    at_best = replace(goals["test"], note=None)  # the table gives the note
    sentence = f"{_NO_BETTER}: the goal is {at_best}, against {goals['start']} at the start."
    if not objective.is_eligible(start.train)[0]:
        return f"{sentence} But the start keeps too few background events to be chosen."
    unsafe = objective.broken(start.train, with_margin=True)
    if unsafe:
        return f"{sentence} But the start does not meet {' and '.join(unsafe)} with the safety margin."
    return sentence


def notes(
    problem: Problem,
    objective: Objective,
    grids: Grids,
    best: Measured,
    start: Measured,
    profiles: Mapping[str, Profile],
) -> list[str]:
    """What a reader should know before using the result."""
    found = notes_on(problem.menu)
    for constraint in objective.broken(best.test, with_margin=False):
        found.append(f"The test half misses {constraint}. The halves differ by chance, so look at its interval.")
    broken_at_start = objective.broken(start.test, with_margin=False)
    if broken_at_start:
        found.append(f"The start breaks {' and '.join(broken_at_start)}, so its goal is no fair comparison.")
    if _is_overtrained(objective, best):
        found.append(
            "The goal is far higher on the training half than on the test half, so the choice follows a fluctuation. "
            "Raise `min_background_events` under optimize, or free fewer parameters."
        )
    held = problem.held_parameters()
    if held:
        found.append(f"Left as they are, since their paths are switched off: {', '.join(held)}.")
    at_ends = [name for name in _at_ends_of_ranges(grids, best.point) if not _is_flat(profiles[name])]
    if at_ends:
        found.append(f"At an end of its range, so a wider one may do better: {', '.join(at_ends)}.")
    if not problem.constraints and problem.goal_is_signal_only:
        advice = "Add `subject_to`, or choose from the front."
        found.append(f"Nothing limits the background, so the loosest cuts win. {advice}")
    return found


def _is_overtrained(objective: Objective, best: Measured) -> bool:
    train = goal_estimate(objective.goal, best.train).interval
    test = goal_estimate(objective.goal, best.test).interval
    sigma = math.hypot(train.down, test.up) / best.test.population.method.z
    return bool(train.value - test.value > _OVERTRAINED_SIGMAS * sigma)


def _is_flat(profile: Profile) -> bool:
    """Whether the goal is the same all along the range, as for a path that adds nothing."""
    return len(np.unique(profile.train)) == 1


def _at_ends_of_ranges(grids: Grids, point: Indices) -> list[str]:
    names = []
    for name, grid in grids.items():
        is_users_own = grid.off is None
        has_inner_values = len(grid.allowed) > 2
        if is_users_own and has_inner_values and point[name] in (grid.allowed[0], grid.allowed[-1]):
            names.append(name)
    return names


def no_answer(problem: Problem, objective: Objective, train: Scanner, closest: Solution) -> StudyError:
    """The error for a search that found no feasible point."""
    place = problem.spec.subject_to[0].place if problem.spec.subject_to else problem.place
    enough = f"at least {objective.min_events} effective background events of the training half"
    lower_it = "lower `min_background_events` under optimize"
    if closest.merit == INELIGIBLE:
        message = (
            f"no point that was tried keeps signal events and {enough}, with a goal that can be computed. "
            f"Loosen the cuts or their ranges, add background events, or {lower_it}."
        )
        return StudyError(message, place)

    wanted = " and ".join(constraint.text for constraint in problem.constraints)
    values = [f"{name} = {value:g}" for name, value in values_at(train.grids, closest.point).items()]
    lines = [f"no feasible point: none meets {wanted}. The closest is {', '.join(values) or 'no cuts'}, with"]

    point = train.at(closest.point)
    figures = point.figures(objective.margin_method if objective.uses_margin else None)
    names = []
    for constraint in problem.constraints:
        names += constraint.margin.names
    for name in dict.fromkeys(names):
        figure = figures(name).at(0)
        lines.append(f"    {name} = {figure.value:.4g}, from {figure.low:.4g} to {figure.high:.4g}")
    if objective.uses_margin:
        lines.append(
            f"A constraint must hold at the cautious end of this {objective.margin_sigmas:.2g}σ interval. "
            "Add .value to a figure for its central value."
        )
    lines.append(
        f"A point must also keep {enough}, and this one keeps {objective.background_events(point)[0]:,.0f}. "
        f"If the constraints leave too few, add background events or {lower_it}."
    )
    return StudyError("\n".join(lines), place)
