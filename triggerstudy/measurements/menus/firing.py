"""Which of a menu's paths fired in some patterns of events, and the sums that follow under a set of prescales."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from triggerstudy.base.columns import Array, offsets_from_lengths
from triggerstudy.base.errors import Place, StudyError
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.measurements.menus.overlaps import pair_sums
from triggerstudy.measurements.shared.patterns import Patterns
from triggerstudy.run.class_counting import classes_of
from triggerstudy.run.entries import Entries
from triggerstudy.stats.draws import Draws, Links
from triggerstudy.stats.prescales import chances_of
from triggerstudy.stats.sums import Sums
from triggerstudy.stats.weight_classes import PatternClasses

NO_SEED = -1
FIRINGS_AT_ONCE = 1_000_000
_ROUNDING = 1e-14


class EventPrescale(NamedTuple):
    """A prescale that is read for each event."""

    values: Slot
    place: Place


@frozen
class Routes:
    """The ways in which a menu accepts events: one for each path or, behind an OR of prescaled seeds, for each seed.

    Paths and seeds are numbered together, the paths first, as in `FullMenu.decisions`.
    """

    paths: int
    path: Array  # of each route, rising
    seed: Array  # of each route; NO_SEED where no prescaled seed is in its way
    needs: list[tuple[Slot, ...]]  # the conditions of each route
    event_prescales: dict[str, EventPrescale]  # by their texts
    read_from: Array  # for each path and seed, the position of its prescale among those, or -1

    def decisions(self, values: Values, entries: Entries) -> Iterator[Array]:
        """Whether each route fired in each event."""
        for first, *others in self.needs:
            fired = values[first]
            for slot in others:
                fired = fired & values[slot]
            yield entries.any_passes(fired)

    def prescale_values(self, values: Values, entries: Entries) -> list[Array]:
        """Those of each event, for each of the `event_prescales`."""
        return [entries.of_units(values[prescale.values]) for prescale in self.event_prescales.values()]


class CountedPatterns(NamedTuple):
    """Patterns, with the sums of each and its events by weight class."""

    patterns: Patterns
    sums: Sums
    classes: PatternClasses | None

    @classmethod
    def of(cls, patterns: Patterns, events: Entries, sums: Sums | None = None) -> "CountedPatterns":
        """`events` are those that the patterns were found among. Their `sums` may be known already."""
        classes = classes_of(events)
        by_class = None if classes is None else classes.of_patterns(patterns.labels, patterns.counts)
        return cls(patterns, patterns.sums(events) if sums is None else sums, by_class)


class Firing:
    """A firing is one path that fired in one pattern of a block. `decisions` are the routes' among the patterns'."""

    def __init__(self, routes: Routes, counted: CountedPatterns, block: slice, decisions: range) -> None:
        patterns = counted.patterns
        self._routes = routes
        self.classes = None if counted.classes is None else counted.classes.block(block)
        self._examples = patterns.examples[block]
        self.sums = counted.sums[block]
        self.bins = patterns.bins[block]
        pattern, route = patterns.listed(block, decisions)
        if len(routes.path) == routes.paths:
            self.pattern = pattern
            self.path = route
            firing = np.arange(len(route))
        else:
            path = routes.path.take(route)
            is_first = np.diff(pattern * routes.paths + path, prepend=-1) != 0
            self.pattern = pattern[is_first]
            self.path = path[is_first]
            firing = np.cumsum(is_first) - 1
        seeded = np.flatnonzero((routes.seed != NO_SEED).take(route))
        self._link_firing = firing.take(seeded)
        self._link_seed = routes.seed.take(route.take(seeded))
        self._read_for_paths: Array | None = None
        self._read_for_links: Array | None = None

    def read_prescales(self, values: Values, entries: Entries) -> None:
        """Takes in the prescales that are read for each event, if there are any."""
        if self._routes.event_prescales:
            link_pattern = self.pattern.take(self._link_firing)
            self._read_for_paths = self._chances_read(self.path, self.pattern, values, entries)
            self._read_for_links = self._chances_read(self._link_seed, link_pattern, values, entries)

    def _chances_read(self, decision: Array, pattern: Array, values: Values, entries: Entries) -> Array:
        """For some paths or seeds in some patterns; NaN for those with a fixed prescale."""
        prescales = self._routes.event_prescales.values()
        source = self._routes.read_from.take(decision)
        by_source = np.argsort(source, kind="stable")
        ends = offsets_from_lengths(np.bincount(source + 1, minlength=len(prescales) + 1))
        rows = entries.units.pick(entries.of_units(np.arange(entries.size))).take(self._examples.take(pattern))
        chances = np.full(len(decision), np.nan)
        for prescale, start, stop in zip(prescales, ends[1:], ends[2:]):
            own = by_source[start:stop]
            chances[own] = chances_of(_checked(prescale, rows.take(own), values, entries))
        return chances

    def draws(self, chances: Array) -> Draws:
        """From the fixed chance of each path and seed."""
        own = _unless_read(chances.take(self.path), self._read_for_paths)
        of_links = _unless_read(chances.take(self._link_seed), self._read_for_links)
        return Draws.of(len(self.bins), self.pattern, own, Links(self._link_firing, self._link_seed, of_links))

    # Sums

    @cached_property
    def of_firings(self) -> Sums:
        """The sums of each firing's pattern."""
        return self.sums[self.pattern]

    def total(self, chance: Array) -> Sums:
        """The sums if each pattern is accepted with a chance."""
        return self.totals(chance[np.newaxis])[0]

    def totals(self, chances: Array) -> list[Sums]:
        """The same for each row of `chances`."""
        each = self.sums
        n = (chances > 0).astype(float) @ each.n
        w = np.sum(chances * each.w, axis=1)  # which rounds less than a product of matrices
        w2 = w if each.w2 is each.w else chances @ each.w2
        w2x2 = np.square(chances) @ each.w2x2
        totals = [Sums(*of_row) for of_row in zip(n, w, w2, w2x2)]
        if self.classes is None:
            return totals
        return [sums.with_classes(by_class) for sums, by_class in zip(totals, self.classes.totals(chances))]

    @cached_property
    def fired(self) -> Sums:
        """Each path's sums before prescales."""
        by_class = self.classes.by_selection(self.pattern, self.path, self._routes.paths) if self.classes else None
        return self.of_firings.grouped(self.path, self._routes.paths).with_classes(by_class)

    def by_path(self, chance: Array) -> Sums:
        """Each path's sums, from a chance for each firing. They count the events in which it fired."""
        each = self.of_firings

        def summed(terms: Array) -> Array:
            return np.bincount(self.path, terms, self._routes.paths).astype(float, copy=False)

        w = summed(each.w * chance)
        w2 = w if each.w2 is each.w else summed(each.w2 * chance)
        return self.in_part(w, w2, summed(each.w2x2 * np.square(chance)))

    def in_part(self, w: Array, w2: Array, w2x2: Array) -> Sums:
        """Each path's sums, where all the events in which it fired count with some chance or share."""
        return Sums(self.fired.n, w, w2, w2x2, by_class=self.fired.by_class and self.fired.by_class.in_part())

    def by_path_of_few(self, chance: Array) -> Sums:
        """The same where most chances are 0. They count the events that have one."""
        some = np.flatnonzero(chance > 0)
        return self.by_selection(self.pattern.take(some), self.path.take(some), self._routes.paths, chance.take(some))

    def by_selection(self, pattern: Array, selection: Array, size: int, chance: Array | None) -> Sums:
        """Those of `size` selections, given as pairs of a pattern and a selection that accepts it with a chance."""
        each = self.sums[pattern] if chance is None else accepted(self.sums[pattern], chance)
        by_class = self.classes.by_selection(pattern, selection, size, chance) if self.classes else None
        return each.grouped(selection, size).with_classes(by_class)

    def overlaps(self, draws: Draws | None, with_errors: bool) -> Sums:
        """The sums of each two paths: of the events in which both fired or, given the draws, that both accept."""
        paths = self._routes.paths
        chance = np.ones(len(self.path)) if draws is None else draws.chance

        def product(weight: Array, power: int = 1) -> Array:
            total = pair_sums(self.pattern, self.path, chance**power, weight, paths)
            if draws is not None:
                shared = draws.shared_seeds
                if_independent = chance.take(shared.first) * chance.take(shared.second)
                excess = weight.take(self.pattern.take(shared.first)) * (shared.both**power - if_independent**power)
                np.add.at(total, (self.path.take(shared.first), self.path.take(shared.second)), excess)
                np.fill_diagonal(total, np.bincount(self.path, weight.take(self.pattern) * chance**power, paths))
            return total

        if not with_errors:
            w = product(self.sums.w)
            return Sums.counted(w, w, w)
        if draws is None:
            return self.sums.mapped(product)
        return Sums(product(self.sums.n), product(self.sums.w), product(self.sums.w2), product(self.sums.w2x2, 2))


def accepted(sums: Sums, chance: Array) -> Sums:
    """Each entry's events, accepted with its own chance. Those with no chance are not counted."""
    return Sums(sums.n * (chance > 0), sums.w * chance, sums.w2 * chance, sums.w2x2 * chance**2)


def gain(before: Array, after: Array) -> Array:
    """By how much each chance has risen, if it has."""
    return np.where(after - before > _ROUNDING, after - before, 0)


def is_prescale(values: Array) -> Array:
    return (values == 0) | ((values >= 1) & (values < np.inf))


def _unless_read(fixed: Array, read: Array | None) -> Array:
    return fixed if read is None else np.where(np.isnan(read), fixed, read)


def _checked(prescale: EventPrescale, rows: Array, values: Values, entries: Entries) -> Array:
    """Its values in some rows. Where its path did not fire, files hold anything."""
    found = values[prescale.values].take(rows)
    wrong = np.flatnonzero(~is_prescale(found))
    if len(wrong):
        place = f"entry {entries.entry_numbers()[rows[wrong[0]]]} of {entries.origin.file}"
        raise StudyError(
            f"a prescale is 0 (off) or at least 1, and this is {found[wrong[0]]:g} in {place}.", prescale.place
        )
    return found
