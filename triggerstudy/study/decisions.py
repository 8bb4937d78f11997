"""The names by which expressions can use a study's cuts, paths and menus."""

from collections import defaultdict
from functools import partial

from triggerstudy.base.schema import Schema
from triggerstudy.config.decisions import Ambiguous, Decision, FileDependent, MenuDecision
from triggerstudy.expressions import graph
from triggerstudy.expressions.compiler import Compiler
from triggerstudy.expressions.graph import Node
from triggerstudy.expressions.terms import Misuse
from triggerstudy.measurements.menus.full_menu import FullMenu, full_menu
from triggerstudy.measurements.menus.stored_bits import stored_bits
from triggerstudy.run.booking import Booking
from triggerstudy.study.model import StudyConfig


def decisions_of(config: StudyConfig) -> dict[str, Decision]:
    """Where they share a name, a cut comes before a menu, and a menu before a path."""
    decisions: dict[str, Decision] = {}
    full_names: dict[str, list[str]] = defaultdict(list)  # by the name of a path
    for menu_name in config.menus:
        menu = full_menu(config, config.menus, menu_name)
        for path_name in menu.paths:
            full_name = f"{menu_name}/{path_name}"
            decisions[full_name] = FileDependent(partial(_of_path, menu, path_name))
            full_names[path_name].append(full_name)
        paths_in = partial(_paths_in, menu_name, menu) if menu.layers.patterns() else None
        decisions[str(menu_name)] = FileDependent(partial(_of_menu, menu), paths_in)
    for path_name, names in full_names.items():
        if path_name not in decisions:
            decisions[path_name] = decisions[names[0]] if len(names) == 1 else Ambiguous(names)
    for name, cut in config.conditions().items():
        decisions[str(name)] = cut
    return decisions


def _paths_in(menu_name: str, menu: FullMenu, schema: Schema) -> dict[str, Decision]:
    paths = menu.layers.merged(stored_bits(schema)).paths
    return {f"{menu_name}/{name}": FileDependent(partial(_of_path, menu, name)) for name in paths}


def _of_path(menu: FullMenu, name: str, booking: Booking) -> MenuDecision:
    menu = menu.for_files(booking)
    if menu.bound is not None and name not in menu.paths:
        raise Misuse(f"{name} is not emulated: {menu.bound.not_emulated[name]}.")
    return _any_path(menu, [name])


def _of_menu(menu: FullMenu, booking: Booking) -> MenuDecision:
    menu = menu.for_files(booking)
    switched_on = [name for name, chance in zip(menu.paths, menu.prescales.effective) if chance]
    return _any_path(menu, switched_on)


def _any_path(menu: FullMenu, names: list[str]) -> MenuDecision:
    def fires(compiler: Compiler) -> Node:
        return graph.any_of(menu.fires(menu.paths[name], compiler) for name in names)

    def describe() -> str:
        texts = []
        for name in names:
            path = menu.paths[name]
            seed = menu.seed_of(path)
            texts.append(f"({path.cut})" if seed is None else f"({seed.cut}) and ({path.cut})")
        return " or ".join(texts)

    return MenuDecision(menu.own_names, fires, describe)
