"""A study's menus, as one measurement."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import numpy as np

from triggerstudy.base.errors import Text, error_at
from triggerstudy.config.settings import Settings
from triggerstudy.measurements.curves.count import PATH_CELLS, CurveLabel, cells_for_each, common_label
from triggerstudy.measurements.curves.drafts import CurveDraft, curves_of
from triggerstudy.measurements.curves.measurement import book_working_points, working_points
from triggerstudy.measurements.curves.sweep import PATH_POINTS, Sweep
from triggerstudy.measurements.curves.table import CurveTable
from triggerstudy.measurements.menus.assembly import CountedMenu, menu_result
from triggerstudy.measurements.menus.booked import BookedMenu, book_menu
from triggerstudy.measurements.menus.changes import Change, paired_changes
from triggerstudy.measurements.menus.count import MenuCounter
from triggerstudy.measurements.menus.effects import expectations_of
from triggerstudy.measurements.menus.full_menu import FullMenu, full_menu
from triggerstudy.measurements.menus.result import Menu
from triggerstudy.measurements.menus.shares import fields_of
from triggerstudy.measurements.menus.spec import MenuSpec
from triggerstudy.measurements.shared.goals import GoalCompiler
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.measurements.shared.record import Sections
from triggerstudy.run.booking import Booking
from triggerstudy.run.measurement import Expectation, Measurement
from triggerstudy.run.normalisation import Normalised
from triggerstudy.stats.sums import Sums

# The curves of a menu with very many are listed more thinly, so that its results stay small.
_POINTS_IN_A_MENU = 30_000
_FEWEST_POINTS = 20


class _WantedCurve(NamedTuple):
    menu: str
    path: str
    label: CurveLabel
    tables: list[CurveTable]
    chance: float
    points: int
    lost_score: float
    at: tuple[Text, ...]


class MenuMeasurement(Measurement[Sections]):
    name = "menus"

    def __init__(self, settings: Settings, specs: Mapping[Text, MenuSpec]) -> None:
        self._settings = settings
        self._specs = specs
        self._menus = {str(name): full_menu(settings, specs, name) for name in specs}
        self._in_all_files: dict[str, FullMenu] = {}  # with the paths of all the files that were booked so far
        self._goals = {name: GoalCompiler(settings, menu.own_names) for name, menu in self._menus.items()}
        cuts = {path.cut for menu in self._menus.values() for path in menu.paths.values()}
        imported = {seed for menu in self._menus.values() for seed in menu.layers.imported}  # whose cuts come later
        self._cells = cells_for_each(max(len(cuts) + len(imported), 1), settings, PATH_CELLS)

    def expectations(self) -> list[Expectation]:
        found: list[Expectation] = []
        for name in self._specs:
            found += expectations_of(self._settings, self._specs, name, self._menus[name])
        return found

    def book(self, booking: Booking) -> MenuCounter:
        return MenuCounter({name: self._book_menu(name, booking) for name in self._menus})

    def _book_menu(self, name: str, booking: Booking) -> BookedMenu:
        menu = self._menus[name].for_files(booking)
        so_far = self._in_all_files.get(name, menu)
        self._in_all_files[name] = replace(menu, paths=so_far.paths | menu.paths)
        wishes = dict.fromkeys(wish for path in menu.paths.values() for wish in path.at)
        book_working_points(wishes, self._goals[name], booking)
        return book_menu(menu, booking, self._cells)

    def finish(self, sums: Normalised) -> Sections:
        counted = {}
        for name, menu in self._in_all_files.items():
            tallies = [tally.menus[name] for tally in sums.tallies(self.name)]
            booked = [counter.menus[name] for counter in sums.counters(self.name)]
            counted[name] = CountedMenu(name, menu, booked, tallies)
        menus = {name: menu_result(each, sums) for name, each in counted.items()}
        counted_menus = list(counted.values())
        drafts = self._curve_drafts(counted_menus, menus, sums)
        for (name, path), curve in curves_of(drafts).items():
            menus[name].paths[path] = replace(menus[name].paths[path], curve=curve)
        return {"menus": menus, "changes": _changes(counted_menus, sums)}

    def _curve_drafts(
        self, counted: list[CountedMenu], menus: Mapping[str, Menu], sums: Normalised
    ) -> dict[tuple[str, str], CurveDraft]:
        """By menu and path. Paths with one score share the slow work on its curve, in whichever menu they are."""
        by_sweep: dict[object, list[_WantedCurve]] = {}
        for each in counted:
            for wanted in _wanted_curves(each, sums):
                sweep_inputs = (*wanted.tables, wanted.chance, wanted.points, wanted.lost_score)
                by_sweep.setdefault(sweep_inputs, []).append(wanted)

        drafts = {}
        for alike in by_sweep.values():
            first = alike[0]
            sweep = Sweep(sums.population, first.tables, first.points, first.chance, first.lost_score)
            for wanted in alike:
                key = (wanted.menu, wanted.path)
                chosen = Performance(**fields_of(menus[wanted.menu].paths[wanted.path]))
                if sums.nominal_results is None:
                    at = working_points(wanted.at, self._goals[wanted.menu])
                    drafts[key] = sweep.draft(wanted.path, wanted.label, chosen, at, with_distribution=False)
                    continue
                nominal = sums.nominal_results["menus"][wanted.menu].paths[wanted.path].curve
                if nominal is not None:
                    drafts[key] = sweep.varied_draft(nominal, wanted.label, chosen)
        return drafts


def _wanted_curves(counted: CountedMenu, sums: Normalised) -> list[_WantedCurve]:
    share_of_points = _POINTS_IN_A_MENU // max(len(counted.booked[0].curves), 1)
    points = max(min(PATH_POINTS, share_of_points), _FEWEST_POINTS)
    wanted = []
    for (name, path), chance in zip(counted.menu.paths.items(), counted.prescales.effective):
        curves = [each.curves.get(name) for each in counted.booked]
        label = common_label(curves)
        # In a category, only the samples that a variation leaves alone have tables.
        if label is not None and all(name in tally.tables for tally in counted.tallies):
            tables = [tally.tables[name] for tally in counted.tallies]
            lost_score = max(each.lost_scores[name] for each in counted.booked)
            wanted.append(_WantedCurve(counted.name, name, label, tables, float(chance), points, lost_score, path.at))
        elif label is None and path.at and any(curves) and sums.slice.shift is None:
            message = f"the samples' own defines give {name} different thresholds, so it has no working point."
            raise error_at(path.at[0], message)
    return wanted


def _changes(menus: list[CountedMenu], sums: Normalised) -> dict[str, dict[str, Change]]:
    """From each menu to each other one. All pairs are taken at once, since there may be hundreds in every slice."""
    changes: dict[str, dict[str, Change]] = {menu.name: {} for menu in menus}
    pairs = list(permutations(menus, 2))
    if not pairs:
        return changes
    # Either menu's prescales can leave an event accepted in part.
    in_use = [first.prescales.in_use or second.prescales.in_use for first, second in pairs]
    max_acceptance = np.where(in_use, 1.0, np.nan)
    gained = []
    lost = []
    for stratum in range(len(sums.population.strata)):
        only_second = [second.tallies[stratum].gained_over[first.name] for first, second in pairs]
        only_first = [first.tallies[stratum].gained_over[second.name] for first, second in pairs]
        gained.append(Sums.combined(np.array, only_second).limited_to(max_acceptance))
        lost.append(Sums.combined(np.array, only_first).limited_to(max_acceptance))
    for (first, second), change in zip(pairs, paired_changes(sums.population, gained, lost)):
        changes[first.name][second.name] = change
    return changes
