"""The changes that turn a study into the optimised one."""

from collections.abc import Sequence
from typing import Any

from triggerstudy.measurements.menus.full_menu import lineage
from triggerstudy.optimize.problem import Problem
from triggerstudy.optimize.windows import Window
from triggerstudy.run.booking import on_one_line


def cuts_found(windows: Sequence[Window], parameters: dict[str, float]) -> dict[str, str]:
    """The cut on each variable that has one. `parameters` has the ends that are in use."""
    cuts = {}
    for window in windows:
        cut = window.cut(in_use=parameters)
        if cut is not None:
            cuts[on_one_line(window.variable)] = cut
    return cuts


def study_changes(problem: Problem, windows: Sequence[Window], parameters: dict[str, float]) -> dict[str, Any]:
    """As `Study.replace` takes them."""
    # A value that the menu sets for itself is changed there, since the study's own would not reach it.
    set_by_menu = _set_by_menu(problem)
    in_menu = {name: _text(value) for name, value in parameters.items() if name in set_by_menu}
    in_study: dict[str, Any] = {name: _text(value) for name, value in parameters.items() if name not in set_by_menu}
    for window in windows:
        # The new parameters get ranges, so that they can be scanned and optimised again.
        whole_range = {"min": _text(window.thresholds[0]), "max": _text(window.thresholds[-1])}
        for name in (window.lower, window.upper):
            if name in in_study:
                in_study[name] = {"value": in_study[name], **whole_range}
    cuts = {}
    for variable, cut in cuts_found(windows, parameters).items():
        name = f"{variable} (optimised)" if variable in problem.curve_names else variable
        cuts[name] = cut

    changes: dict[str, Any] = {}
    if in_study:
        changes["parameters"] = in_study
    if in_menu:
        changes["menus"] = {problem.spec.menu: {"parameters": in_menu}}
    if cuts:
        changes["cuts"] = cuts
    if windows:
        changes["optimize"] = {"variables": None}
    return changes


def _set_by_menu(problem: Problem) -> set[str]:
    names: set[str] = set()
    if problem.spec.menu is not None:
        for layer in lineage(problem.menus, problem.spec.menu):
            names.update(problem.menus[layer].parameters)
    return names


def _text(value: float) -> str:
    return f"{value:.15g}"
