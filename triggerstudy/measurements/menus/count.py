"""Counts what each menu and each of its paths accepts."""

from collections.abc import Iterator
from dataclasses import field, replace
from functools import reduce
from itertools import chain
from operator import add
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions.program import Values
from triggerstudy.measurements.curves.count import ScoreCounter
from triggerstudy.measurements.curves.table import CurveTable
from triggerstudy.measurements.menus.booked import BookedMenu
from triggerstudy.measurements.menus.deciding import deciding, has_struck_paths
from triggerstudy.measurements.menus.firing import FIRINGS_AT_ONCE, CountedPatterns, Firing, gain, is_prescale
from triggerstudy.measurements.menus.independent_paths import IndependentPaths, distinct_rows, has_independent_paths
from triggerstudy.measurements.menus.level1.agreement import AgreementTally
from triggerstudy.measurements.menus.named_sums import NamedSums
from triggerstudy.measurements.menus.prescaled import AcceptedTally, Prescaled
from triggerstudy.measurements.menus.profile_count import ProfileTally, count_profile
from triggerstudy.measurements.shared.patterns import Patterns, patterns_of, sums_of_each
from triggerstudy.run.entries import Entries
from triggerstudy.run.groupings import Grouping
from triggerstudy.run.weights import ShiftedEntries
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.sums import Sums

MOST_PATHS_WITH_OVERLAP_ERRORS = 200
# Over all columns and groups. With fewer, loading scipy.sparse takes longer than it saves.
FEWEST_FIRINGS_FOR_A_MATRIX = 500_000
_PAIRS_FOR_A_FIRING = 10  # where chances vary, overlaps list the pairs of firings that share a seed
_NO_OVERLAPS = NamedSums([[], []], Sums.zeros((0, 0)))


@frozen(eq=False)
class LowestPrescale(Accumulator):
    """Of one that is read for each event. It is infinite if that is always 0."""

    value: float

    def __add__(self, other: "LowestPrescale") -> "LowestPrescale":
        return LowestPrescale(min(self.value, other.value))


@frozen(eq=False)
class MenuTally(Accumulator):
    accepted: AcceptedTally
    columns: dict[str, AcceptedTally]
    overlaps: NamedSums  # (path, path); before prescales unless the chances vary between events
    gained_over: dict[str, Sums]  # what it accepts and each other menu does not
    rate_vs: dict[str, ProfileTally] = field(default_factory=dict)
    tables: dict[str, CurveTable] = field(default_factory=dict)  # of the paths that have a curve
    lowest_prescales: dict[str, LowestPrescale] = field(default_factory=dict)  # by their texts
    agreement: AgreementTally | None = None


@frozen(eq=False)
class MenusTally(Accumulator):
    menus: dict[str, MenuTally]

    def with_tables(self, tables: dict[str, dict[str, CurveTable]]) -> "MenusTally":
        """With the tables of the curves, by menu and path."""
        return MenusTally({name: replace(menu, tables=tables[name]) for name, menu in self.menus.items()})


@frozen(eq=False)
class ShiftedMenusTally(Accumulator):
    """Under all the shifts of the weight. The large tables have an axis for them, and the rest is kept for each."""

    by_weight: dict[str, MenusTally]  # by the shift's number
    tables: dict[str, dict[str, CurveTable]]  # by menu and path

    def for_weight(self, number: int) -> Any:
        # Paths with one score share their table, and must still do so.
        distinct = {table for of_menu in self.tables.values() for table in of_menu.values()}
        own = {table: table.for_weight(number) for table in distinct}
        tables = {menu: {path: own[table] for path, table in paths.items()} for menu, paths in self.tables.items()}
        return self.by_weight[str(number)].with_tables(tables)


@frozen
class MenuCounter:
    """All the menus are counted together, so that their differences are paired."""

    menus: dict[str, BookedMenu]

    @property
    def counts_shifts_together(self) -> bool:
        return not any(menu.rate_vs for menu in self.menus.values())

    def count(self, values: Values, entries: Entries) -> MenusTally | ShiftedMenusTally:
        patterns, grouping = entries.remembered(("menus", id(self)), lambda: self._patterns(values, entries))
        counted = CountedPatterns.of(patterns, entries.units, entries.units.sums_of(grouping))
        scores = ScoreCounter(values, entries)
        own_sums = {}  # of the menus in which the patterns lack some decisions
        others: dict[str, dict[str, Any]] = {}  # the fields of each menu's tally that the patterns have no part in
        for name, menu in self.menus.items():
            if has_struck_paths(menu):
                own_sums[name] = sums_of_each(menu.routes.decisions(values, entries), entries.units)
            others[name] = {
                "rate_vs": {axis: count_profile(menu, axis, values, entries) for axis in menu.rate_vs},
                "lowest_prescales": _lowest_prescales(menu, values, entries),
                "agreement": menu.agreement.count(values, entries) if menu.agreement else None,
            }
        tables = {name: scores.tables(menu.curves) for name, menu in self.menus.items()}

        def tally(counted: CountedPatterns, own_sums: dict[str, Sums]) -> MenusTally:
            menus = self._count_patterns(counted, values, entries).menus
            for name, own in own_sums.items():
                menus[name] = _with_own_sums(menus[name], NamedSums([self.menus[name].paths], own))
            return MenusTally({name: replace(menu, **others[name]) for name, menu in menus.items()})

        if not isinstance(entries, ShiftedEntries):
            return tally(counted, own_sums).with_tables(tables)
        by_weight = {}
        for number in range(len(entries.shifted)):
            of_weight = {name: sums.for_weight(number) for name, sums in own_sums.items()}
            by_weight[str(number)] = tally(counted._replace(sums=counted.sums.for_weight(number)), of_weight)
        return ShiftedMenusTally(by_weight, tables)

    def _patterns(self, values: Values, entries: Entries) -> tuple[Patterns, Grouping]:
        menus = self.menus.values()
        decisions = chain.from_iterable(deciding(menu, menu.routes.decisions(values, entries)) for menu in menus)
        prescales = [each for menu in menus for each in menu.routes.prescale_values(values, entries)]
        events = entries.units
        patterns = patterns_of(decisions, events, numbers=prescales)
        make_grouping = events.grouping if self.counts_shifts_together else Grouping
        return patterns, make_grouping(events.rows, patterns.labels, patterns.counts)

    def _count_patterns(self, counted: CountedPatterns, values: Values, entries: Entries) -> MenusTally:
        blocks = self._blocks(counted.patterns)
        return reduce(add, (self._count_block(counted, block, values, entries) for block in blocks))

    def _blocks(self, patterns: Patterns) -> Iterator[slice]:
        """Runs of patterns for which neither the firings nor a table (column, pattern) take much memory."""
        menus = self.menus.values()
        lists_pairs = any(menu.chances_vary for menu in menus)
        most_patterns = FIRINGS_AT_ONCE // max((1 + len(menu.columns) for menu in menus), default=1)
        for block in patterns.blocks(FIRINGS_AT_ONCE // _PAIRS_FOR_A_FIRING if lists_pairs else FIRINGS_AT_ONCE):
            for start in range(block.start, block.stop, most_patterns):
                yield slice(start, min(start + most_patterns, block.stop))

    def _count_block(self, counted: CountedPatterns, block: slice, values: Values, entries: Entries) -> MenusTally:
        firings = {}
        first = 0
        for name, menu in self.menus.items():
            decisions = range(first, first + len(menu.routes.path))
            firings[name] = Firing(menu.routes, counted, block, decisions)
            firings[name].read_prescales(values, entries)
            first = decisions.stop
        accepted = {name: _count_accepted(menu, firings[name]) for name, menu in self.menus.items()}

        tallies = {}
        for name, own in accepted.items():
            firing = firings[name]
            gains = {other: gain(each.chance, own.chance) for other, each in accepted.items() if other != name}
            tallies[name] = MenuTally(
                accepted=own.tally,
                columns=own.columns,
                overlaps=_overlaps(self.menus[name], firing),
                gained_over={other: firing.total(chance) for other, chance in gains.items()},
            )
        return MenusTally(tallies)


class _Accepted(NamedTuple):
    """What a menu accepts of a block of patterns."""

    chance: Array  # of each pattern, under the menu's own prescales
    tally: AcceptedTally
    columns: dict[str, AcceptedTally]


def _count_accepted(menu: BookedMenu, firing: Firing) -> _Accepted:
    """Columns with equal prescales are counted once."""
    all_sets = np.array([menu.chances, *menu.columns.values()])
    examples, positions = distinct_rows(all_sets)
    sets = all_sets[examples]
    further_passes = len(sets) * (1 + len(menu.groups)) - 1
    if has_independent_paths(menu) and further_passes * len(firing.path) > FEWEST_FIRINGS_FOR_A_MATRIX:
        together = IndependentPaths(menu, firing, sets[:, : len(menu.paths)])
        chance = together.accepted[0]
        tallies = together.tallies()
    else:
        own = Prescaled(menu, firing, menu.chances)
        chance = own.accepted
        tallies = [own.tally()] + [Prescaled(menu, firing, chances).tally() for chances in sets[1:]]
    columns = {name: tallies[position] for name, position in zip(menu.columns, positions[1:])}
    return _Accepted(chance, tallies[0], columns)


def _overlaps(menu: BookedMenu, firing: Firing) -> NamedSums:
    if not menu.is_cost:
        return _NO_OVERLAPS
    draws = firing.draws(menu.chances) if menu.chances_vary else None
    with_errors = len(menu.paths) <= MOST_PATHS_WITH_OVERLAP_ERRORS
    return NamedSums([menu.paths, menu.paths], firing.overlaps(draws, with_errors))


def _with_own_sums(tally: MenuTally, own: NamedSums) -> MenuTally:
    """With each path's own sums from all its decisions, also those that the patterns lack."""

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
