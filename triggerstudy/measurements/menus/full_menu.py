"""A menu with those that it extends merged in, and with every reference checked."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import Text, error_at, suggest
from triggerstudy.config.scope import Scope
from triggerstudy.config.settings import Settings
from triggerstudy.expressions import graph
from triggerstudy.expressions.compiler import Compiler
from triggerstudy.expressions.graph import Node
from triggerstudy.measurements.menus.spec import MenuSpec, RateAxisSpec, SeedSpec
from triggerstudy.stats.prescales import Prescales


@dataclass(frozen=True)
class Decision:
    """A path or a seed."""

    cut: Text
    prescale: Text  # a number, or a parameter's name
    seed: Text | None = None
    group: Text | None = None
    at: tuple[Text, ...] = ()


@dataclass(frozen=True)
class FullMenu:
    own_names: Scope  # the parameters and defines with which it replaces the study's
    parameters: dict[str, float]  # the values of all parameters, its own and the study's
    seeds: dict[str, Decision]
    paths: dict[str, Decision]
    rate_vs: dict[Text, RateAxisSpec]

    def seed_of(self, path: Decision) -> Decision | None:
        return None if path.seed is None else self.seeds[path.seed]

    def fires(self, path: Decision, compiler: Compiler) -> Node:
        """Whether a path and its seed both fire."""
        links = [path, self.seed_of(path)]
        return graph.all_of(compiler.condition(link.cut) for link in links if link is not None)

    def prescale(self, decision: Decision) -> float:
        return prescale_value(decision.prescale, self.parameters)

    @cached_property
    def prescales(self) -> Prescales:
        return self.prescales_with({})

    def prescales_with(self, changed: Mapping[str, float]) -> Prescales:
        """With other values for some of its parameters."""
        parameters = {**self.parameters, **changed}
        seed_numbers = {name: number for number, name in enumerate(self.seeds)}
        return Prescales.of(
            paths=[prescale_value(path.prescale, parameters) for path in self.paths.values()],
            seed=[-1 if path.seed is None else seed_numbers[path.seed] for path in self.paths.values()],
            seeds=[prescale_value(seed.prescale, parameters) for seed in self.seeds.values()],
        )

    @cached_property
    def groups(self) -> dict[str, Array]:
        """The numbers of each group's paths."""
        members: dict[str, list[int]] = {}
        for number, path in enumerate(self.paths.values()):
            if path.group is not None:
                members.setdefault(str(path.group), []).append(number)
        return {name: np.array(numbers) for name, numbers in members.items()}


def prescale_value(text: Text, parameters: Mapping[str, float]) -> float:
    try:
        value = parameters[text] if text in parameters else float(text)
    except ValueError:
        raise error_at(text, f"a prescale is a number or a parameter, not {text}.{suggest(text, parameters)}") from None
    if value != 0 and not 1 <= value < math.inf:
        raise error_at(text, f"a prescale is 0 (off) or at least 1, not {value:g}.")
    return value


def lineage(menus: Mapping[Text, MenuSpec], name: Text) -> list[Text]:
    """The menu and those that it extends, nearest first."""
    names = [name]
    parent = menus[name].extends
    while parent is not None:
        if parent not in menus:
            raise error_at(parent, f"there is no menu {parent}.{suggest(parent, menus)}")
        if parent in names:
            raise error_at(parent, f"these menus extend each other: {', '.join(names)}.")
        names.append(parent)
        parent = menus[parent].extends
    return names


def full_menu(settings: Settings, menus: Mapping[Text, MenuSpec], name: Text) -> FullMenu:
    own_names = Scope()
    seeds: dict[Text, dict[str, Any]] = {}
    paths: dict[Text, dict[str, Any]] = {}
    rate_vs: dict[Text, RateAxisSpec] = {}
    at: tuple[Text, ...] = ()
    for ancestor in reversed(lineage(menus, name)):
        layer = menus[ancestor]
        for key in layer.parameters:
            if key not in settings.parameters:
                raise error_at(key, f"the study has no parameter {key}.{suggest(key, settings.parameters)}")
        own_names = own_names.overridden_by(Scope(layer.parameters, layer.define))
        _merge(seeds, layer.seeds)
        _merge(paths, layer.paths)
        rate_vs |= layer.rate_vs
        at = layer.at or at
    if not paths:
        raise error_at(name, "a menu needs paths.")

    parameters = settings.scope(own_names).values()
    menu = FullMenu(own_names, parameters, _decisions(seeds, at=()), _decisions(paths, at), rate_vs)
    for decision in (*menu.seeds.values(), *menu.paths.values()):
        menu.prescale(decision)
        if decision.seed is not None and decision.seed not in menu.seeds:
            raise error_at(decision.seed, f"the menu has no seed {decision.seed}.{suggest(decision.seed, menu.seeds)}")
    return menu


def _merge(so_far: dict[Text, dict[str, Any]], layer: Mapping[Text, SeedSpec | None]) -> None:
    """Merges one menu's seeds or paths in, key by key. One that is set to null is removed."""
    for name, entry in layer.items():
        if entry is not None:
            so_far.setdefault(name, {}).update({key: getattr(entry, key) for key in entry.model_fields_set})
        elif name in so_far:
            del so_far[name]
        else:
            raise error_at(name, f"{name} needs a cut.")


def _decisions(merged: dict[Text, dict[str, Any]], at: tuple[Text, ...]) -> dict[str, Decision]:
    defaults: dict[str, Any] = {"prescale": Text("1"), "at": at}
    decisions = {}
    for name, keys in merged.items():
        if "cut" not in keys:
            raise error_at(name, f"{name} needs a cut.{suggest(name, set(merged) - {name})}")
        decisions[str(name)] = Decision(**(defaults | keys))
    return decisions
