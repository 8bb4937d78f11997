"""Menus with `extends` merged in, and every reference checked."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import (
    BeforeValidator,
    Field,
)

from triggerstudy.base import limits
from triggerstudy.base.errors import Text, error_at, suggest
from triggerstudy.config.keys import Bins, Expression, Keys, Label, Name, Names, Number, _short_for
from triggerstudy.stats.prescales import Prescales


class Seed(Keys):
    cut: Expression | None = None
    prescale: Expression = Field(
        default_factory=lambda: Text("1"), description="A number or a parameter: 0 is off, otherwise at least 1"
    )


class TriggerPath(Seed):
    seed: Name | None = None
    group: Name | None = None
    at: Names = Field(default=(), description="Thresholds to report, such as rate <= 10 kHz")


class RateAxis(Keys):
    x: Expression
    bins: Bins
    x_label: Label | None = None


SeedOrCut = Annotated[Seed | None, BeforeValidator(_short_for("paths"), json_schema_input_type=Seed | str | None)]
PathOrCut = Annotated[
    TriggerPath | None, BeforeValidator(_short_for("paths"), json_schema_input_type=TriggerPath | str | None)
]


class MenuSpec(Keys):
    extends: Name | None = Field(default=None, description="A menu to start from; a path set to null is removed")
    parameters: dict[Name, Number] = {}
    define: dict[Name, Expression] = {}
    seeds: dict[Name, SeedOrCut] = {}
    paths: dict[Name, PathOrCut] = Field(default={}, max_length=limits.MENU_PATHS)
    at: Names = Field(default=(), description="Thresholds to report for every path that has one")
    rate_vs: dict[Name, RateAxis] = Field(default={}, description="Event variables to give the rate against")


MenuOrFile = Annotated[MenuSpec, BeforeValidator(lambda menu: menu, json_schema_input_type=MenuSpec | str)]


@dataclass(frozen=True)
class Decision:
    """A path or a seed."""

    cut: Text
    prescale: Text
    seed: Text | None = None
    group: Text | None = None
    at: tuple[Text, ...] = ()


@dataclass(frozen=True)
class FullMenu:
    parameters: dict[str, float]
    define: dict[Text, Text]
    seeds: dict[str, Decision]
    paths: dict[str, Decision]
    rate_vs: dict[Text, RateAxis]

    def seed_cut(self, path: Decision) -> Text | None:
        return None if path.seed is None else self.seeds[path.seed].cut

    def prescale(self, decision: Decision, parameters: Mapping[str, float] | None = None) -> float:
        return prescale_value(decision.prescale, parameters or self.parameters)


def prescale_value(text: Text, parameters: Mapping[str, float]) -> float:
    try:
        value = parameters[text] if text in parameters else float(text)
    except ValueError:
        raise error_at(text, f"a prescale is a number or a parameter, not {text}.{suggest(text, parameters)}") from None
    if value != 0 and not 1 <= value < math.inf:
        raise error_at(text, f"a prescale is 0 (off) or at least 1, not {value:g}.")
    return value


def lineage(study: Any, name: Text) -> list[Text]:
    """The menu and those that it extends, nearest first."""
    names = {name: None}
    while (parent := study.menus[name].extends) is not None:
        if parent not in study.menus:
            raise error_at(parent, f"there is no menu {parent}.{suggest(parent, study.menus)}")
        if parent in names:
            raise error_at(parent, f"these menus extend each other: {', '.join(names)}.")
        names[name := parent] = None
    return list(names)


def full_menu(study: Any, name: Text) -> FullMenu:
    layers = [study.menus[ancestor] for ancestor in reversed(lineage(study, name))]
    parameters = study.values()
    for layer in layers:
        for key in layer.parameters:
            if key not in parameters:
                raise error_at(key, f"the study has no parameter {key}.{suggest(key, parameters)}")
        parameters.update(layer.parameters.items())
    working_points = next((layer.at for layer in reversed(layers) if layer.at), ())
    menu = FullMenu(
        parameters,
        {key: text for layer in layers for key, text in layer.define.items()},
        _merged(layers, "seeds", ()),
        _merged(layers, "paths", working_points),
        {key: axis for layer in layers for key, axis in layer.rate_vs.items()},
    )
    if not menu.paths:
        raise error_at(name, "a menu needs paths.")
    for decision in (*menu.seeds.values(), *menu.paths.values()):
        menu.prescale(decision)
        if (seed := decision.seed) is not None and seed not in menu.seeds:
            raise error_at(seed, f"the menu has no seed {seed}.{suggest(seed, menu.seeds)}")
    return menu


def _merged(layers: list[MenuSpec], section: str, working_points: tuple[Text, ...]) -> dict[str, Decision]:
    merged: dict[Text, dict[str, Any]] = {}
    for layer in layers:
        for name, entry in getattr(layer, section).items():
            if entry is not None:
                merged[name] = merged.get(name, {}) | {key: getattr(entry, key) for key in entry.model_fields_set}
            elif merged.pop(name, None) is None:
                raise error_at(name, f"{name} needs a cut.")
    for name, keys in merged.items():
        if "cut" not in keys:
            raise error_at(name, f"{name} needs a cut.{suggest(name, set(merged) - {name})}")
    defaults: dict[str, Any] = {"prescale": Text("1"), "at": working_points}
    return {name: Decision(**(defaults | keys)) for name, keys in merged.items()}


def prescales_of(menu: FullMenu, parameters: Mapping[str, float] | None = None) -> Prescales:
    seeds = list(menu.seeds)
    return Prescales.of(
        [menu.prescale(path, parameters) for path in menu.paths.values()],
        [-1 if path.seed is None else seeds.index(path.seed) for path in menu.paths.values()],
        [menu.prescale(seed, parameters) for seed in menu.seeds.values()],
    )


def groups_of(menu: FullMenu) -> dict[str, Any]:
    members = defaultdict(list)
    for number, path in enumerate(menu.paths.values()):
        if path.group is not None:
            members[str(path.group)].append(number)
    return {name: np.array(numbers) for name, numbers in members.items()}
