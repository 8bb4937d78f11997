"""A study's menus, as one measurement."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from triggerstudy.base.errors import Text, error_at
from triggerstudy.config.settings import Settings
from triggerstudy.measurements.curves.count import (
    PATH_CELLS,
    CurveLabel,
    book_decision,
    cells_for_each,
    common_label,
)
from triggerstudy.measurements.curves.measurement import book_working_points, working_points
from triggerstudy.measurements.curves.sweep import PATH_POINTS, Sweep
from triggerstudy.measurements.menus.changes import Change, paired_change
from triggerstudy.measurements.menus.count import BookedMenu, MenuCounter, MenuTally
from triggerstudy.measurements.menus.effects import expectations_of
from triggerstudy.measurements.menus.full_menu import Decision, FullMenu, full_menu
from triggerstudy.measurements.menus.result import Menu, PathResult, Share
from triggerstudy.measurements.menus.shares import MenuFigures, fields_of
from triggerstudy.measurements.menus.spec import MenuSpec
from triggerstudy.measurements.shared import definitions
from triggerstudy.measurements.shared.goals import GoalCompiler
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.measurements.shared.record import Sections
from triggerstudy.run.booking import Booking, Definition, on_one_line
from triggerstudy.run.measurement import Expectation, Measurement
from triggerstudy.run.normalisation import Normalised
from triggerstudy.run.slices import Binning
from triggerstudy.stats.score_table import ScoreTable


class _WantedCurve(NamedTuple):
    menu: str
    path: str
    label: CurveLabel
    tables: list[ScoreTable]
    chance: float


class MenuMeasurement(Measurement[Sections]):
    name = "menus"

    def __init__(self, settings: Settings, specs: Mapping[Text, MenuSpec]) -> None:
        self._settings = settings
        self._specs = specs
        self._menus = {str(name): full_menu(settings, specs, name) for name in specs}
        self._goals = {name: GoalCompiler(settings, menu.own_names) for name, menu in self._menus.items()}
        cuts = {path.cut for menu in self._menus.values() for path in menu.paths.values()}
        self._cells = cells_for_each(len(cuts), settings, PATH_CELLS)

    def expectations(self) -> list[Expectation]:
        found: list[Expectation] = []
        for name in self._specs:
            found += expectations_of(self._settings, self._specs, name, self._menus[name])
        return found

    def book(self, booking: Booking) -> MenuCounter:
        return MenuCounter({name: self._book_menu(name, booking) for name in self._menus})

    def _book_menu(self, name: str, booking: Booking) -> BookedMenu:
        menu = self._menus[name]
        refuse_changes_to_counting(menu, booking)
        for define in menu.own_names.defines:
            if booking.shift is None and booking.compiler().corrects(define):
                booking.mark_used(define)
        for seed in menu.seeds.values():
            with booking.faults.collect():
                booking.compiler(menu.own_names).condition(seed.cut)  # so that an unused seed's errors are found too

        booked = BookedMenu({}, {}, menu.prescales, menu.groups, {})
        for (path_name, path), chance in zip(menu.paths.items(), menu.prescales.effective):
            seed_cut = None if path.seed is None else menu.seeds[path.seed].cut
            with booking.defining(menu.own_names) as names_used:
                decision = book_decision(booking, path.cut, self._cells, seed_cut, menu.own_names)
            booked.paths[path_name] = decision if chance else replace(decision, curve=None)
            booked.definitions[path_name] = _definition(menu, path, names_used)
            mark_prescales_used(menu, path, booking)
            if booked.paths[path_name].curve is not None:
                for wish in path.at:
                    booking.mark_used(wish)
        wishes = dict.fromkeys(wish for path in menu.paths.values() for wish in path.at)
        book_working_points(wishes, self._goals[name], booking)

        for axis_name, axis in menu.rate_vs.items():
            booked.rate_vs[str(axis_name)] = Binning(booking.number(axis.x, menu.own_names), axis.bins)
        return booked

    def finish(self, sums: Normalised) -> Sections:
        tallies = {name: [tally.menus[name] for tally in sums.tallies(self.name)] for name in self._menus}
        booked = {name: [counter.menus[name] for counter in sums.counters(self.name)] for name in self._menus}
        menus = {name: self._menu(name, sums, tallies[name], booked[name]) for name in self._menus}

        # Paths with one score share the slow work on its curve, in whichever menu they are.
        by_sweep: dict[object, list[_WantedCurve]] = {}
        for name in self._menus:
            for wanted in self._wanted_curves(name, sums, tallies[name], booked[name]):
                by_sweep.setdefault((*wanted.tables, wanted.chance), []).append(wanted)
        for alike in by_sweep.values():
            sweep = Sweep(sums.population, alike[0].tables, PATH_POINTS, alike[0].chance)
            for wanted in alike:
                paths = menus[wanted.menu].paths
                paths[wanted.path] = self._with_curve(paths[wanted.path], wanted, sweep, sums)

        changes = {first: self._changes_from(first, sums, tallies) for first in self._menus}
        return {"menus": menus, "changes": changes}

    def _menu(self, name: str, sums: Normalised, tallies: list[MenuTally], booked: list[BookedMenu]) -> Menu:
        menu = self._menus[name]
        figures = MenuFigures(sums.population, menu, tallies)
        paths = {}
        for path_name, share in figures.paths().items():
            definition = definitions.merged(each.definitions[path_name] for each in booked)
            prescale = menu.prescale(menu.paths[path_name])
            paths[path_name] = PathResult(**fields_of(share, Share), definition=definition, prescale=prescale)
        profiles = {str(axis_name): figures.profile(axis_name, axis) for axis_name, axis in menu.rate_vs.items()}
        return Menu(name, figures.total(), paths, figures.groups(), figures.overlaps(), profiles)

    def _wanted_curves(
        self, name: str, sums: Normalised, tallies: list[MenuTally], booked: list[BookedMenu]
    ) -> list[_WantedCurve]:
        menu = self._menus[name]
        wanted = []
        for (path_name, path), chance in zip(menu.paths.items(), menu.prescales.effective):
            curves = [each.paths[path_name].curve for each in booked]
            label = common_label(curves)
            if label is not None and path_name in tallies[0].tables:
                tables = [tally.tables[path_name] for tally in tallies]
                wanted.append(_WantedCurve(name, path_name, label, tables, float(chance)))
            elif label is None and path.at and any(curves) and sums.slice.shift is None:
                message = f"the samples' own defines give {path_name} different thresholds, so it has no working point."
                raise error_at(path.at[0], message)
        return wanted

    def _with_curve(self, path: PathResult, wanted: _WantedCurve, sweep: Sweep, sums: Normalised) -> PathResult:
        chosen = Performance(**fields_of(path))
        if sums.nominal_results is not None:
            nominal = sums.nominal_results["menus"][wanted.menu].paths[wanted.path].curve
            return replace(path, curve=nominal and sweep.varied_curve(nominal, wanted.label, chosen))
        at = working_points(self._menus[wanted.menu].paths[wanted.path].at, self._goals[wanted.menu])
        return replace(path, curve=sweep.curve(wanted.path, wanted.label, chosen, at, with_distribution=False))

    def _changes_from(self, first: str, sums: Normalised, tallies: dict[str, list[MenuTally]]) -> dict[str, Change]:
        changes = {}
        for second, menu in self._menus.items():
            if second == first:
                continue
            # Either menu's prescales can leave an event accepted in part.
            prescales = menu.prescales if menu.prescales.in_use else self._menus[first].prescales
            gained = [prescales.sums(tally.gained_over[first], 1.0) for tally in tallies[second]]
            lost = [prescales.sums(tally.gained_over[second], 1.0) for tally in tallies[first]]
            changes[second] = paired_change(sums.population, gained, lost)
        return changes


def refuse_changes_to_counting(menu: FullMenu, booking: Booking) -> None:
    """All menus are measured on the same events with the same weights, so a menu's own names cannot reach those."""
    own_names = {str(name): name for name in menu.own_names.names()}
    if not own_names:
        return
    for key, text in booking.sample.counting_texts().items():
        with booking.faults.collect():
            compiler = booking.compiler(menu.own_names)
            with compiler.recording() as used:
                in_menu = compiler.single(text)
            reached = sorted(used & own_names.keys())
            if reached and in_menu is not booking.compiler().single(text):
                message = (
                    f"{reached[0]} is also behind the `{key}` of the sample {booking.sample_name}, which all menus "
                    "share, so a menu cannot change it. Give the menu a name of its own to change."
                )
                raise error_at(own_names[reached[0]], message)


def mark_prescales_used(menu: FullMenu, path: Decision, booking: Booking) -> None:
    """Notes that the prescales of a path and of its seed, and any parameters that give them, have an effect."""
    for link in (path, menu.seed_of(path)):
        if link is not None and booking.shift is not None and link.prescale in booking.shift.parameters:
            raise error_at(
                link.prescale, f"{link.prescale} is a prescale, which is known exactly and cannot be varied."
            )
        if link is not None:
            booking.mark_used(link.prescale)
            booking.mark_parameters_used([link.prescale], menu.own_names)


def _definition(menu: FullMenu, path: Decision, names_used: Definition) -> Definition:
    definition = {"cut": on_one_line(path.cut), **names_used, "prescale": _in_full(menu.prescale(path))}
    seed = menu.seed_of(path)
    if seed is not None:
        definition["seed"] = str(path.seed)
        definition["seed cut"] = on_one_line(seed.cut)
        definition["seed prescale"] = _in_full(menu.prescale(seed))
    if path.group is not None:
        definition["group"] = str(path.group)
    return definition


def _in_full(number: float) -> str:
    return f"{number:g}" if float(f"{number:g}") == number else repr(number)
