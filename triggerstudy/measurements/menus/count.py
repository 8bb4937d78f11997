"""Counts what each menu and each of its paths accepts."""

from dataclasses import dataclass

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.expressions.program import Values
from triggerstudy.measurements.curves.count import BookedDecision, ScoreCounter
from triggerstudy.measurements.menus.overlaps import overlap_sums
from triggerstudy.measurements.shared.patterns import Patterns, patterns_of
from triggerstudy.run.booking import Definition
from triggerstudy.run.entries import Entries
from triggerstudy.run.slices import Binning, Bins
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.prescales import Prescales
from triggerstudy.stats.score_table import ScoreTable
from triggerstudy.stats.sums import Sums

_ROUNDING = 1e-14


@dataclass(frozen=True, eq=False)
class ShareTally(Accumulator):
    """What a group of paths accepts, what would be lost without it, and its proportional share of the menu."""

    own: Sums
    pure: Sums
    proportional: Sums


@dataclass(frozen=True, eq=False)
class ProfileTally(Accumulator):
    """In each bin of a `rate_vs`."""

    total: Sums  # what the menu accepts
    paths: Sums  # the events in which each path fired, with the shape (path, bin)
    counted: Sums  # the events after `where`, which efficiencies are taken among
    whole: Sums  # all the sample's events, which share its input rate


@dataclass(frozen=True, eq=False)
class MenuTally(Accumulator):
    total: Sums
    overlaps: Sums  # the events in which two paths both fired, with the shape (path, path)
    pure: Sums  # for each path
    proportional: Sums
    groups: dict[str, ShareTally]
    rate_vs: dict[str, ProfileTally]
    tables: dict[str, ScoreTable]  # of the paths that have a curve
    gained_over: dict[str, Sums]  # what it accepts and each other menu does not


@dataclass(frozen=True, eq=False)
class MenusTally(Accumulator):
    menus: dict[str, MenuTally]


@dataclass(frozen=True)
class BookedMenu:
    paths: dict[str, BookedDecision]
    definitions: dict[str, Definition]
    prescales: Prescales
    groups: dict[str, Array]  # the numbers of each group's paths
    rate_vs: dict[str, Binning]


class _Firing:
    """Which of a menu's paths fired in each pattern of events, and the chances that follow."""

    def __init__(self, fired: Array, sums: Sums, prescales: Prescales) -> None:
        self.fired = fired  # (pattern, path)
        self.sums = sums
        self._prescales = prescales
        # One entry for each path that fired in each pattern.
        self.pattern, self.path = np.divmod(np.flatnonzero(fired), fired.shape[1])
        self.accepted, self.pure = prescales.accept(self.pattern, self.path, len(fired))
        self.proportional = prescales.proportional(self.pattern, self.path, self.accepted)

    def total(self, chance: Array) -> Sums:
        """The sums if each pattern is accepted with a chance."""
        return _accepted(self.sums, chance).mapped(np.sum)

    def by_path(self, chance: Array) -> Sums:
        """Each path's sums, from a chance for each path that fired."""
        return _accepted(self.sums[self.pattern], chance).grouped(self.path, self.fired.shape[1])

    def group(self, paths: Array) -> ShareTally:
        inside = np.isin(self.path, paths)
        proportional = np.bincount(self.pattern[inside], self.proportional[inside], len(self.fired))
        pure = _gain(self._accepted_by(~inside), self.accepted)
        return ShareTally(self.total(self._accepted_by(inside)), self.total(pure), self.total(proportional))

    def _accepted_by(self, is_used: Array) -> Array:
        return self._prescales.accept(self.pattern[is_used], self.path[is_used], len(self.fired)).accepted


def _accepted(sums: Sums, chance: Array) -> Sums:
    """Each entry's events, accepted with its own chance. Those with no chance are not counted."""
    return Sums(sums.n * (chance > 0), sums.w * chance, sums.w2 * chance, sums.w2x2 * chance**2)


def _gain(before: Array, after: Array) -> Array:
    return np.where(after - before > _ROUNDING, after - before, 0)


@dataclass(frozen=True)
class MenuCounter:
    """All the menus are counted together, so that their differences are paired."""

    menus: dict[str, BookedMenu]

    def count(self, values: Values, entries: Entries) -> MenusTally:
        slots = dict.fromkeys(path.passes for menu in self.menus.values() for path in menu.paths.values())
        column = {slot: number for number, slot in enumerate(slots)}

        def find_patterns() -> Patterns:
            return patterns_of([entries.any_passes(values[slot]) for slot in slots], entries.units)

        patterns = entries.remembered("menus", find_patterns)
        sums = patterns.sums(entries.units)
        firings = {}
        for name, menu in self.menus.items():
            fired = patterns.fired[:, [column[path.passes] for path in menu.paths.values()]]
            firings[name] = _Firing(fired, sums, menu.prescales)

        scores = ScoreCounter(values, entries)
        tallies = {}
        for name, menu in self.menus.items():
            firing = firings[name]
            gains = {other: _gain(firings[other].accepted, firing.accepted) for other in self.menus if other != name}
            tallies[name] = MenuTally(
                total=firing.total(firing.accepted),
                overlaps=overlap_sums(firing.fired, firing.sums),
                pure=firing.by_path(firing.pure),
                proportional=firing.by_path(firing.proportional),
                groups={group: firing.group(paths) for group, paths in menu.groups.items()},
                rate_vs={axis: _profile(menu, binning, values, entries) for axis, binning in menu.rate_vs.items()},
                tables=scores.tables({path_name: path.curve for path_name, path in menu.paths.items()}),
                gained_over={other: firing.total(gain) for other, gain in gains.items()},
            )
        return MenusTally(tallies)


def _profile(menu: BookedMenu, binning: Binning, values: Values, entries: Entries) -> ProfileTally:
    bins = Bins.of([binning], values, entries.size).of_units(entries)
    inside = bins.inside(entries.units)
    decisions = [entries.any_passes(values[path.passes]) for path in menu.paths.values()]
    patterns = patterns_of(decisions, inside, bins.numbers)
    firing = _Firing(patterns.fired, patterns.sums(inside), menu.prescales)
    path_and_bin = firing.path * bins.size + patterns.bins[firing.pattern]
    paths = firing.sums[firing.pattern].grouped(path_and_bin, len(decisions) * bins.size)
    return ProfileTally(
        total=_accepted(firing.sums, firing.accepted).grouped(patterns.bins, bins.size),
        paths=paths.mapped(lambda sums: sums.reshape(len(decisions), bins.size)),
        counted=bins.sums(entries.units),
        whole=bins.sums(entries.whole.units),
    )
