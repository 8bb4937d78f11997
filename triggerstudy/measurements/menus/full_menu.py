"""A menu with those that it extends merged in, and with every reference checked."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import Text, error_at, suggest
from triggerstudy.base.frozen import frozen
from triggerstudy.base.schema import Schema
from triggerstudy.config.scope import Scope
from triggerstudy.config.settings import Settings
from triggerstudy.expressions import graph, origins
from triggerstudy.expressions.compiler import Compiler
from triggerstudy.expressions.graph import Node
from triggerstudy.measurements.menus.layers import Decision, Layers, seed_names
from triggerstudy.measurements.menus.level1.checks import Checks, is_from_prescaled_list
from triggerstudy.measurements.menus.level1.imported import BoundMenu, ImportedMenu, imported_menu, written_checks
from triggerstudy.measurements.menus.spec import MenuSpec, PathSpec, RateAxisSpec
from triggerstudy.measurements.menus.stored_bits import is_nanoaod, is_nanoaod_bit, stored_bits
from triggerstudy.run.booking import Booking
from triggerstudy.stats.prescales import Prescales


@frozen
class FullMenu:
    """Its paths are complete only in the menu that `for_files` gives."""

    own_names: Scope  # the parameters and defines with which it replaces the study's
    parameters: dict[str, float]  # the values of all parameters, its own and the study's
    seeds: dict[str, Decision]
    paths: dict[str, Decision]
    rate_vs: dict[Text, RateAxisSpec]
    layers: Layers
    used_keys: list[Text]  # the names and patterns under `paths` that have an effect
    imported: ImportedMenu | None
    checks: Checks | None  # of a level-1 menu; an imported one has them once the files are known
    bound: BoundMenu | None = None  # what stands for the imported seeds, once the files are known

    def for_files(self, booking: Booking) -> "FullMenu":
        """For the booking's files: with the paths that its patterns pick, and its imported seeds translated."""
        key = (booking.sample_name, booking.branches.schema)
        if key not in self._for_schemas:
            self._for_schemas[key] = self._made_for(booking)
        menu = self._for_schemas[key]
        this_booking = (menu.own_names, id(booking.shift))
        if menu.checks is not None and this_booking not in booking.checked:
            booking.checked.add(this_booking)
            menu.checks.book(booking, menu.own_names, menu.cuts)
        return menu

    @cached_property
    def _for_schemas(self) -> dict[tuple[str, Schema], "FullMenu"]:
        """A booking knows its compilers by the identity of `own_names`, so each of these is made only once."""
        return {}

    def _made_for(self, booking: Booking) -> "FullMenu":
        seeds, paths, used_keys = self.layers.merged(stored_bits(booking.branches.schema))
        menu = replace(self, seeds=seeds, paths=paths, used_keys=used_keys)
        if self.imported is not None:
            bound = self.imported.for_files(booking, self.own_names, {name: path.cut for name, path in paths.items()})
            paths = {name: replace(paths[name], cut=cut) for name, cut in bound.cuts.items()}
            menu = replace(menu, own_names=bound.names, paths=paths, checks=bound.checks, bound=bound)
        if self.layers.table is not None and self.layers.on_stored_bits is None:
            for name in menu.prescaled_already(booking):
                message = (
                    f"{name} is a bit that {booking.branches.source} stores after its prescale, as NanoAOD does, so "
                    "the table would prescale it twice. If these events were taken or simulated without prescales, "
                    "add `on_stored_bits: true`."
                )
                raise error_at(self.layers.table.file, message)
        return menu

    def prescaled_already(self, booking: Booking) -> list[str]:
        """Of the paths and seeds that the table prescales, those that the files store after their prescales."""
        found = []
        for name, decision in (*self.paths.items(), *self.seeds.items()):
            if decision.table_row is not None and self._is_stored_after_prescale(name, decision, booking):
                found.append(name)
        return found

    def _is_stored_after_prescale(self, name: str, decision: Decision, booking: Booking) -> bool:
        if self.bound is not None and name in self.bound.prescaled:
            return True
        if self.checks is not None and is_from_prescaled_list(decision.cut):
            return True
        if not is_nanoaod(booking.branches.schema):
            return False
        branches = origins.branches_read(booking.compiler(self.own_names).condition(decision.cut))
        return any(map(is_nanoaod_bit, branches))

    # Seeds and paths

    @property
    def decisions(self) -> list[Decision]:
        """The paths, and then the seeds."""
        return [*self.paths.values(), *self.seeds.values()]

    @property
    def cuts(self) -> dict[str, Text]:
        """The cut of each path and seed."""
        of_seeds = {f"{name} (under `seeds`)": seed.cut for name, seed in self.seeds.items()}
        return {name: path.cut for name, path in self.paths.items()} | of_seeds

    def seeds_of(self, path: Decision) -> list[Decision]:
        return [self.seeds[name] for name in path.seeds]

    def links(self, path: Decision) -> list[Decision]:
        """The path and its seeds."""
        return [path, *self.seeds_of(path)]

    def seed_of(self, path: Decision) -> Decision | None:
        """Several seeds come as one, whose cut is their OR. It lacks their prescales."""
        seeds = self.seeds_of(path)
        if not seeds:
            return None
        if len(seeds) == 1:
            return seeds[0]
        any_seed = " or ".join(f"({seed.cut})" for seed in seeds)
        return Decision(cut=Text(any_seed, path.seeds[0].place), prescale=Text("1"))

    def fires(self, path: Decision, compiler: Compiler) -> Node:
        """Whether a path and one of its seeds both fire."""
        links = [path, self.seed_of(path)]
        return graph.all_of(compiler.condition(link.cut) for link in links if link is not None)

    @cached_property
    def groups(self) -> dict[str, Array]:
        """The numbers of each group's paths."""
        members: dict[str, list[int]] = {}
        for number, path in enumerate(self.paths.values()):
            for group in path.groups:
                members.setdefault(str(group), []).append(number)
        return {name: np.array(numbers) for name, numbers in members.items()}

    # Prescales

    def is_read_for_each_event(self, decision: Decision) -> bool:
        """Whether its prescale is an expression."""
        return self._is_expression(decision.prescale)

    def _is_expression(self, prescale: Text) -> bool:
        return prescale not in self.parameters and not _is_number(prescale)

    def prescale(self, decision: Decision) -> float:
        """NaN if it is read for each event."""
        if self.is_read_for_each_event(decision):
            return math.nan
        return prescale_value(decision.prescale, self.parameters)

    def has_prescaled_seed(self, path: Decision) -> bool:
        """In any column."""
        for seed in self.seeds_of(path):
            prescales = [self.prescale(seed), *(seed.table_row or ())]
            if any(prescale != 1 for prescale in prescales):
                return True
        return False

    def chance_varies(self, path: Decision) -> bool:
        """Whether events in which the path fired differ in their chances to be accepted."""
        if len(path.seeds) > 1 and self.has_prescaled_seed(path):
            return True
        return any(self.is_read_for_each_event(link) for link in self.links(path))

    @cached_property
    def chances_may_vary(self) -> bool:
        """Whether `chance_varies` may hold for some path in some file.

        It goes by the study's text, and not by the paths of one file, since the sums of all files must be of one kind.
        """
        for spec in self.layers.specs:
            for written in (*spec.seeds.values(), *spec.paths.values()):
                if written is not None and self._is_expression(written.prescale):
                    return True
                if isinstance(written, PathSpec) and len(seed_names(written.seed, self.seeds)) > 1:
                    return True
        return False

    @cached_property
    def prescales(self) -> Prescales:
        return self.prescales_with({})

    def prescales_with(self, changed: Mapping[str, float]) -> Prescales:
        """With other values for some of its parameters. Chances that vary between events are at their highest.

        For that, `changed` may hold the lowest value of a prescale that is read for each event.
        """
        parameters = {**self._unknown_prescales, **self.parameters, **changed}
        return Prescales.of_several_seeds(
            paths=[prescale_value(path.prescale, parameters) for path in self.paths.values()],
            seeds_of_paths=self.seed_numbers,
            seeds=[prescale_value(seed.prescale, parameters) for seed in self.seeds.values()],
            varies=self._chances_vary,
        )

    @cached_property
    def _unknown_prescales(self) -> dict[str, float]:
        """Until the events are read, a prescale that is read for each of them stands at 1, its highest chance."""
        return {str(each.prescale): 1.0 for each in self.decisions if self.is_read_for_each_event(each)}

    @cached_property
    def _chances_vary(self) -> Array:
        return np.array([self.chance_varies(path) for path in self.paths.values()], bool)

    @cached_property
    def seed_numbers(self) -> list[list[int]]:
        """For each path, the positions of its seeds among the menu's."""
        numbers = {name: number for number, name in enumerate(self.seeds)}
        return [[numbers[name] for name in path.seeds] for path in self.paths.values()]

    @cached_property
    def columns(self) -> dict[str, "FullMenu"]:
        """The menu under each column of its table, if the study chose none."""
        table = self.layers.table
        if table is None or table.is_chosen:
            return {}
        return {
            name: replace(self, seeds=_in_column(self.seeds, number), paths=_in_column(self.paths, number))
            for number, name in enumerate(table.columns)
        }


def _in_column(decisions: dict[str, Decision], column: int) -> dict[str, Decision]:
    changed = dict(decisions)
    for name, decision in decisions.items():
        if decision.table_row is not None:
            changed[name] = replace(decision, prescale=Text(repr(decision.table_row[column]), decision.prescale.place))
    return changed


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def prescale_value(text: Text, parameters: Mapping[str, float]) -> float:
    """Of a number, or of a parameter."""
    value = parameters[text] if text in parameters else float(text)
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
    specs = [menus[ancestor] for ancestor in reversed(lineage(menus, name))]
    own_names = Scope()
    rate_vs: dict[Text, RateAxisSpec] = {}
    for spec in specs:
        for key in spec.parameters:
            if key not in settings.parameters:
                raise error_at(key, f"the study has no parameter {key}.{suggest(key, settings.parameters)}")
        own_names = own_names.overridden_by(Scope(spec.parameters, spec.define))
        rate_vs |= spec.rate_vs

    imported = imported_menu(specs)
    layers = Layers.of(specs, imported.cuts if imported else {})
    seeds, paths, used_keys = layers.merged(bits={})
    if not paths and not layers.patterns():
        raise error_at(name, "a menu needs paths.")
    menu = FullMenu(
        own_names=own_names,
        parameters=settings.scope(own_names).values(),
        seeds=seeds,
        paths=paths,
        rate_vs=rate_vs,
        layers=layers,
        used_keys=used_keys,
        imported=imported,
        checks=written_checks(specs),
    )
    for decision in menu.decisions:
        menu.prescale(decision)  # refuses an impossible one before any file is opened
    return menu
