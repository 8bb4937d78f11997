"""Counts what each menu and each of its paths accepts."""

from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import chain
from operator import add

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.expressions.program import Values
from triggerstudy.measurements.curves.count import ScoreCounter
from triggerstudy.measurements.curves.table import CurveTable
from triggerstudy.measurements.menus.booked import BookedMenu
from triggerstudy.measurements.menus.deciding import deciding, has_struck_paths
from triggerstudy.measurements.menus.firing import FIRINGS_AT_ONCE, CountedPatterns, Firing, gain, is_prescale
from triggerstudy.measurements.menus.level1.agreement import AgreementTally
from triggerstudy.measurements.menus.named_sums import NamedSums
from triggerstudy.measurements.menus.profile_count import ProfileTally, count_profile
from triggerstudy.measurements.shared.patterns import Patterns, patterns_of, sums_of_each
from triggerstudy.run.entries import Entries
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.draws import Draws
from triggerstudy.stats.sums import Sums

MOST_PATHS_WITH_OVERLAP_ERRORS = 200
_PAIRS_FOR_A_FIRING = 10  # where chances vary, overlaps list the pairs of firings that share a seed
_NO_OVERLAPS = NamedSums([[], []], Sums.zeros((0, 0)))


@dataclass(frozen=True, eq=False)
class ShareTally(Accumulator):
    """What each path or group accepts, what would be lost without it, and its proportional share of the menu."""

    own: NamedSums  # for paths, before prescales unless the chances vary between events
    pure: NamedSums
    proportional: NamedSums  # zero in a sample that is no part of the cost


@dataclass(frozen=True, eq=False)
class AcceptedTally(Accumulator):
    """A menu under one set of prescales."""

    total: Sums
    paths: ShareTally
    groups: ShareTally


@dataclass(frozen=True, eq=False)
class LowestPrescale(Accumulator):
    """Of one that is read for each event. It is infinite if that is always 0."""

    value: float

    def __add__(self, other: "LowestPrescale") -> "LowestPrescale":
        return LowestPrescale(min(self.value, other.value))


@dataclass(frozen=True, eq=False)
class MenuTally(Accumulator):
    accepted: AcceptedTally
    columns: dict[str, AcceptedTally]
    overlaps: NamedSums  # (path, path); before prescales unless the chances vary between events
    gained_over: dict[str, Sums]  # what it accepts and each other menu does not
    rate_vs: dict[str, ProfileTally] = field(default_factory=dict)
    tables: dict[str, CurveTable] = field(default_factory=dict)  # of the paths that have a curve
    lowest_prescales: dict[str, LowestPrescale] = field(default_factory=dict)  # by their texts
    agreement: AgreementTally | None = None


@dataclass(frozen=True, eq=False)
class MenusTally(Accumulator):
    menus: dict[str, MenuTally]


@dataclass(frozen=True)
class MenuCounter:
    """All the menus are counted together, so that their differences are paired."""

    menus: dict[str, BookedMenu]

    def count(self, values: Values, entries: Entries) -> MenusTally:
        def find_patterns() -> Patterns:
            menus = self.menus.values()
            decisions = chain.from_iterable(deciding(menu, menu.routes.decisions(values, entries)) for menu in menus)
            prescales = [each for menu in menus for each in menu.routes.prescale_values(values, entries)]
            return patterns_of(decisions, entries.units, numbers=prescales)

        patterns = entries.remembered(("menus", id(self)), find_patterns)
        counted = CountedPatterns.of(patterns, entries.units)
        lists_pairs = any(menu.chances_vary for menu in self.menus.values())
        blocks = patterns.blocks(FIRINGS_AT_ONCE // _PAIRS_FOR_A_FIRING if lists_pairs else FIRINGS_AT_ONCE)
        of_patterns = reduce(add, (self._count_block(counted, block, values, entries) for block in blocks))

        scores = ScoreCounter(values, entries)
        tallies = {}
        for name, menu in self.menus.items():
            tallies[name] = replace(
                _with_struck_paths(of_patterns.menus[name], menu, values, entries),
                rate_vs={axis: count_profile(menu, axis, values, entries) for axis in menu.rate_vs},
                tables=scores.tables(menu.curves),
                lowest_prescales=_lowest_prescales(menu, values, entries),
                agreement=menu.agreement.count(values, entries) if menu.agreement else None,
            )
        return MenusTally(tallies)

    def _count_block(self, counted: CountedPatterns, block: slice, values: Values, entries: Entries) -> MenusTally:
        prescaled = {}
        first = 0
        for name, menu in self.menus.items():
            decisions = range(first, first + len(menu.routes.path))
            firing = Firing(menu.routes, counted, block, decisions)
            firing.read_prescales(values, entries)
            prescaled[name] = _Prescaled(menu, firing, menu.chances)
            first = decisions.stop

        tallies = {}
        for name, own in prescaled.items():
            menu = self.menus[name]
            gains = {other: gain(each.accepted, own.accepted) for other, each in prescaled.items() if other != name}
            with_errors = len(menu.paths) <= MOST_PATHS_WITH_OVERLAP_ERRORS
            overlaps = _NO_OVERLAPS
            if menu.is_cost:
                of_pairs = own.firing.overlaps(own.draws if menu.chances_vary else None, with_errors)
                overlaps = NamedSums([menu.paths, menu.paths], of_pairs)
            tallies[name] = MenuTally(
                accepted=own.tally(),
                columns={column: _Prescaled(menu, own.firing, each).tally() for column, each in menu.columns.items()},
                overlaps=overlaps,
                gained_over={other: own.firing.total(chance) for other, chance in gains.items()},
            )
        return MenusTally(tallies)


class _Prescaled:
    """A menu's firings under one set of `chances`, which has one for each path and seed."""

    def __init__(self, menu: BookedMenu, firing: Firing, chances: Array) -> None:
        self._menu = menu
        self.firing = firing
        self.draws = firing.draws(chances)
        self.accepted, self._pure = self.draws.accept()

    def tally(self) -> AcceptedTally:
        firing = self.firing
        chance = self.draws.chance
        # Each event's acceptance is shared among its paths in proportion to their own chances.
        all_paths = np.maximum(np.bincount(firing.pattern, chance, len(self.accepted)), np.finfo(float).tiny)
        for_each_chance = self.accepted / all_paths if self._menu.is_cost else np.zeros(len(all_paths))
        names = [self._menu.paths]
        paths = ShareTally(
            own=NamedSums(names, firing.by_path(chance) if self._menu.chances_vary else firing.fired),
            pure=NamedSums(names, firing.by_path_of_few(self._pure)),
            proportional=NamedSums(names, firing.by_path(chance * for_each_chance.take(firing.pattern))),
        )
        return AcceptedTally(firing.total(self.accepted), paths, self._groups(for_each_chance))

    def _groups(self, for_each_chance: Array) -> ShareTally:
        own = []
        pure = []
        proportional = []
        for paths in self._menu.groups.values():
            is_member = np.zeros(len(self._menu.paths), bool)
            is_member[paths] = True
            is_inside = is_member.take(self.firing.path)
            inside = self.draws.only(is_inside)
            own.append(self.firing.total(inside.accepted()))
            pure.append(self.firing.total(self._lost_without(inside, is_inside)))
            chances = np.bincount(inside.event, inside.chance, inside.events)
            proportional.append(self.firing.total(chances * for_each_chance))

        def named(of_groups: list[Sums]) -> NamedSums:
            return NamedSums([list(self._menu.groups)], Sums.combined(np.array, of_groups))

        return ShareTally(named(own), named(pure), named(proportional))

    def _lost_without(self, inside: Draws, is_inside: Array) -> Array:
        """For each pattern, the chance that only these firings accept it."""
        # Nothing is lost where none of them fired, or where another firing is certain.
        is_at_stake = inside.certain == self.draws.certain
        is_at_stake &= np.bincount(inside.event, minlength=inside.events) > 0
        others = self.draws.only(is_at_stake.take(self.draws.event) & ~is_inside)
        return gain(others.accepted(), self.accepted) * is_at_stake


def _with_struck_paths(tally: MenuTally, menu: BookedMenu, values: Values, entries: Entries) -> MenuTally:
    """With each path's own sums from all its decisions, also those that the patterns lack."""
    if not has_struck_paths(menu):
        return tally
    own = NamedSums([menu.paths], sums_of_each(menu.routes.decisions(values, entries), entries.units))

    def completed(accepted: AcceptedTally) -> AcceptedTally:
        return replace(accepted, paths=replace(accepted.paths, own=own))

    columns = {name: completed(accepted) for name, accepted in tally.columns.items()}
    return replace(tally, accepted=completed(tally.accepted), columns=columns)


def _lowest_prescales(menu: BookedMenu, values: Values, entries: Entries) -> dict[str, LowestPrescale]:
    lowest = {}
    for text, of_events in zip(menu.routes.event_prescales, menu.routes.prescale_values(values, entries)):
        counted = entries.units.pick(of_events)
        if is_prescale(counted).any():
            lowest[text] = LowestPrescale(float(counted.min(where=counted >= 1, initial=np.inf)))
    return lowest
