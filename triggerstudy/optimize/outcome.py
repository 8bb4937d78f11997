"""Runs the search on the training half, and measures its answer on the other."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from triggerstudy.base.errors import Place, StudyError, Text
from triggerstudy.expressions.syntax import is_operand, parse
from triggerstudy.measurements.menus.full_menu import lineage
from triggerstudy.measurements.shared.formulas import split_name
from triggerstudy.measurements.shared.performance import figure, performances
from triggerstudy.measurements.shared.record import record_fields
from triggerstudy.optimize.boxes import Point
from triggerstudy.optimize.candidates import Axis, Half, candidates
from triggerstudy.optimize.goal_interval import goal_estimate
from triggerstudy.optimize.problem import Problem
from triggerstudy.optimize.result import Front, FrontPoint, Optimization, Profile
from triggerstudy.optimize.search import Found, Search
from triggerstudy.optimize.targets import UNSOUND, Cells, Position, Target, safety_margin
from triggerstudy.optimize.walker import Walker
from triggerstudy.run.normalisation import Normalised
from triggerstudy.run.progress import progress_bar
from triggerstudy.stats.estimate import Estimate, finite
from triggerstudy.stats.metrics import Metrics
from triggerstudy.stats.sums import Sums

_WELL_MEASURED = 100


def optimized(
    problem: Problem,
    tallied: Normalised,
    recorded: dict[str, Any],
    replaced: Callable[..., Any],
    progress: bool | None,
) -> Optimization:
    axes, *halves = candidates(problem, tallied)
    path_names = list(problem.menu.paths) if problem.menu else []
    names = [
        split_name(name)
        for formula in (problem.goal, *(c.margin for c in problem.constraints))
        for name in formula.names
    ]
    watched = {path: path_names.index(path) for kind, path in names if kind == "rate" and path}
    train, test = (Position(half, axes, watched) for half in halves)
    start, target = (
        test.point,
        Target(
            problem.goal,
            problem.constraints,
            problem.settings.min_background_events,
            safety_margin(sum(len(a.allowed) > 1 for a in axes.values())),
        ),
    )

    with progress_bar("Searching", 1 + problem.settings.front, progress) as advance:
        search = Search(train, problem.study.statistics.seed, advance)
        best = search.best(target)
        if not best.merit.feasible:
            raise _infeasible(problem, target, train, best)
        front = _front(problem, target, search, train, best)

    cells = {"train": _at(train, best.point), "start": _at(test, start), "test": _at(test, best.point)}
    rows = {name: performances(each.metrics())[0] for name, each in cells.items()}
    points = [_front_point(problem, point, train, test) for point in front]
    parameters, cuts = _values(axes, best.point), _added_cuts(axes, best.point)
    fields = record_fields(tallied, recorded)
    fields["notes"] += _remarks(problem, axes, best.point, target, cells)
    events = float(target.background_events(cells["train"])[0])
    goals = {name: goal_estimate(problem.goal, each) for name, each in cells.items()}
    if events < _WELL_MEASURED:
        note = f"the choice rests on only {events:.0f} effective background events"
        goals |= {name: replace(goals[name], note=note) for name in ("train", "test")}
    return Optimization(
        **fields,
        goal=problem.goal_text,
        constraints=[constraint.text for constraint in problem.constraints],
        exhaustive=search.exhaustive,
        grid_points=float(min(search.points, 10**300)),
        parameters=parameters,
        start_parameters=_values(axes, start),
        cuts=cuts,
        goal_values={
            name: float(finite(problem.goal(each.figures(intervals=True)))[0]) for name, each in cells.items()
        },
        train=rows["train"],
        test=rows["test"],
        start=rows["start"],
        path_rates={
            str(name): {
                key: _rate(halves[1].only(number), point) for key, point in (("start", start), ("test", best.point))
            }
            for number, name in enumerate(path_names)
        },
        front=Front(problem.front_text, points, rows["test"], rows["start"]),
        profiles={name: _profile(problem, name, best.point, target, train, test) for name in parameters},
        verdict=_verdict(target, goals, best.point == start, cells["start"], _at(train, start)),
        goal_estimates=goals,
        background_events=events,
        margin_sigmas=target.margin_sigmas if any(c.margin.uses_bare for c in target.constraints) else None,
        _study=replaced(_changes(problem, axes, parameters, cuts)),
    )


def _broken(target: Target, point: Cells, cautious: bool) -> list[str]:
    return [c.text for c, m in zip(target.constraints, target.margins(point, cautious)) if not c.holds(m)[0]]


def _verdict(target: Target, goals: dict[str, Estimate], is_start: bool, on_test: Cells, on_train: Cells) -> str:
    opening = "The result does not beat the start on the test half"
    if is_start:
        return f"{opening}: the start is the best point that was found."
    if _broken(target, on_test, cautious=False) or not goals["start"].known:
        return ""
    if goals["test"].value > goals["start"].value:
        return ""
    verdict = f"{opening}: the goal is {goals['test'].value:.4g}, against {goals['start'].value:.4g} at the start."
    if not target.eligible(on_train)[0]:
        return f"{verdict} But the start keeps too few background events to be chosen."
    unsafe = _broken(target, on_train, cautious=True)
    if unsafe:
        return f"{verdict} But the start does not meet {' and '.join(unsafe)} with the safety margin."
    return verdict


def _at(position: Position, point: Point) -> Cells:
    position.move(point)
    return position.here()


def _front_point(problem: Problem, point: Point, train: Position, test: Position) -> FrontPoint:
    halves = _at(train, point), _at(test, point)
    goal = float(finite(problem.front_goal(halves[1].figures(intervals=True)))[0])
    return FrontPoint(_values(train.axes, point), goal, *(performances(cells.metrics())[0] for cells in halves))


def _rate(path: Half, point: Point) -> Estimate:
    chance = path.prescales(point).max_acceptance()
    metrics = Metrics(
        path.population, [Sums(*sums).limited_to(chance if chance < 1 else None) for sums in Walker(path, point).sums]
    )
    return figure(metrics, "rate")[0]


def _values(axes: dict[str, Axis], point: Point) -> dict[str, float]:
    return {name: float(axis.values[point[name]]) for name, axis in axes.items() if point[name] != axis.off}


def _added_cuts(axes: dict[str, Axis], point: Point) -> dict[str, str]:
    cuts = {}
    for name, axis in axes.items():
        if axis.variable is not None and name.endswith("_min"):
            low, high = (
                end if point[end] != axes[end].off else None for end in (name, name.removesuffix("min") + "max")
            )
            variable = " ".join(axis.variable.split())
            operand = variable if is_operand(parse(axis.variable)) else f"({variable})"
            if low or high:
                cuts[variable] = (
                    f"{low} < {operand} < {high}" if low and high else f"{operand} {'>' if low else '<'} {low or high}"
                )
    return cuts


def _changes(
    problem: Problem, axes: dict[str, Axis], parameters: dict[str, float], cuts: dict[str, str]
) -> dict[str, Any]:
    """What turns the study into the optimised one."""
    menu = problem.settings.menu
    written = {name: f"{value:.15g}" for name, value in parameters.items()}
    # A value that the menu sets for itself is changed there, since the study's own would not reach it.
    overridden = (
        {name for layer in lineage(problem.menus, menu) for name in problem.menus[layer].parameters} if menu else set()
    )
    changes: dict[str, Any] = {"parameters": {name: value for name, value in written.items() if name not in overridden}}
    if in_menu := {name: value for name, value in written.items() if name in overridden}:
        changes["menus"] = {menu: {"parameters": in_menu}}
    if problem.settings.variables:
        for name in (name for name in parameters if axes[name].variable is not None):
            levels = axes[name].values[np.isfinite(axes[name].values)]
            changes["parameters"][name] = {
                "value": written[name],
                "min": f"{levels[0]:.15g}",
                "max": f"{levels[-1]:.15g}",
            }
        taken = problem.curve_names
        changes["cuts"] = {f"{name} (optimised)" if name in taken else name: cut for name, cut in cuts.items()}
        changes["optimize"] = {"variables": None}
    return {key: value for key, value in changes.items() if value}


def _front(problem: Problem, target: Target, search: Search, train: Position, best: Found) -> list[dict[str, int]]:
    """The most signal at each of a range of background efficiencies. Limits on single paths stay in force."""
    optimum = float(_at(train, best.point).values("background_efficiency").value[0])
    events = float(train.here().background_events()[0])
    tightest = optimum * min(1, 1.5 * max(target.min_events, 2) / events)
    low, high = (max(optimum / 10, tightest), optimum * 10) if problem.menu else (tightest, 1)
    budgets = np.geomspace(low, min(high, 1), problem.settings.front)
    if not len(budgets):
        return []
    per_path = [c for c in problem.constraints if all(name.startswith("rate(") for name in c.margin.names)]
    compiler = problem.goals
    targets = [
        replace(
            target,
            goal=problem.front_goal,
            constraints=[*compiler.constraints(Text(f"background_efficiency.value <= {b:.6e}")), *per_path],
        )
        for b in budgets
    ]
    found = search.front(targets, best.point, int(np.searchsorted(budgets, optimum)))
    # Only what no tighter point already beats.
    points, most = [], -np.inf
    for each in sorted(
        (each for each in found if each.merit.feasible),
        key=lambda each: (-each.merit.less_background, -each.merit.goal),
    ):
        if each.merit.goal > most:
            points.append(each.point)
            most = each.merit.goal
    return points


def _profile(problem: Problem, name: str, best: Point, target: Target, train: Position, test: Position) -> Profile:
    axis, lines = train.axes[name], []
    indices = axis.allowed[np.isfinite(axis.values[axis.allowed])]
    indices = np.union1d(indices[:: len(indices) // 200 + 1], best[name])
    for position in (train, test):
        if position.point != best:
            position.move(best)
        lines.append(position.scan({name: indices}))
    goals = (finite(problem.goal(line.figures(problem.goal.uses_ends))) for line in lines)
    feasible = (target.shortfall(lines[0], cautious=True) == 0) & target.eligible(lines[0])
    return Profile(
        name,
        problem.goal_text,
        float(axis.values[best[name]]),
        axis.values[indices],
        next(goals),
        next(goals),
        feasible.tolist(),
    )


def _remarks(
    problem: Problem, axes: dict[str, Axis], best: Point, target: Target, cells: dict[str, Cells]
) -> list[str]:
    notes = [
        f"The test half misses {constraint.text}. The halves differ by chance; see whether its interval reaches the limit."
        for constraint, margin in zip(target.constraints, target.margins(cells["test"], cautious=False))
        if margin[0] < 0
    ]
    if broken := _broken(target, cells["start"], cautious=False):
        notes.append(f"The start breaks {' and '.join(broken)}, so its goal is no fair comparison.")
    own = {name: axis for name, axis in axes.items() if axis.variable is None and len(axis.allowed) > 2}
    if at_ends := [name for name, axis in own.items() if best[name] in axis.allowed[[0, -1]]]:
        notes.append(f"At an end of its range, so a wider one may do better: {', '.join(at_ends)}.")
    if not problem.constraints and problem.goal is problem.front_goal:
        notes.append(
            "Nothing limits the background, so the loosest cuts win. Add `subject_to`, or choose from the front."
        )
    return notes


def _infeasible(problem: Problem, target: Target, train: Position, closest: Found) -> StudyError:
    texts = problem.settings.subject_to
    place = texts[0].place if texts else Place("optimize", next(iter(problem.study.samples)).place.file)
    if closest.merit == UNSOUND:
        return StudyError(
            f"no point that was tried keeps signal and {target.min_events} effective background events; lower min_background_events",
            place,
        )
    figures = _at(train, closest.point).figures(intervals=True)
    names = dict.fromkeys(name for constraint in problem.constraints for name in constraint.margin.names)
    values = ", ".join(f"{name} = {value:g}" for name, value in _values(train.axes, closest.point).items()) or "no cuts"
    lines = [
        "    {} = {:.4g}, from {:.4g} to {:.4g}".format(name, *(end[0] for end in figures(name))) for name in names
    ]
    wanted = " and ".join(constraint.text for constraint in problem.constraints)
    hint = "A constraint must hold at the cautious end of its interval; add .value to a figure for its central value. Or lower min_background_events."
    message = "\n".join([f"no feasible point: none meets {wanted}. The closest is {values}, with", *lines, hint])
    return StudyError(message, place)
