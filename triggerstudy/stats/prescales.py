"""Prescales as chances of being accepted, so that no event is thrown away."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.stats.sums import Sums

_MOST_COUNTED_KEY = 1 << 16


class Acceptance(NamedTuple):
    """The chances that follow from the paths that fired."""

    accepted: Array  # for each event, that the menu accepts it
    pure: Array  # for each path that fired in it, that no other path does


def dense_labels(keys: Array) -> tuple[Array, Array]:
    """The distinct keys in order, and each key's position among them. Keys are not negative."""
    if keys.max(initial=0) > max(_MOST_COUNTED_KEY, 2 * len(keys)):
        return np.unique(keys, return_inverse=True)
    # Small keys are counted, which is faster than sorting them.
    seen = np.bincount(keys) > 0
    return np.flatnonzero(seen), (np.cumsum(seen) - 1).take(keys)


def log_of_missing(chance: Array) -> Array:
    """Chances to miss are multiplied as a sum of logarithms. What is certain gets 0, and must be counted apart."""
    logarithm: Array = np.log1p(-np.where(chance >= 1, 0, chance))
    return logarithm


def some_accepts(certain: Array, log_miss: Array) -> Array:
    """The chance that one of some draws succeeds, from how many are certain and the sum of their `log_of_missing`."""
    return np.where(certain > 0, 1, -np.expm1(-np.abs(log_miss)))


def any_accepts(chance: Array, group: Array, groups: int) -> tuple[Array, Array]:
    """The chance that some member of each group accepts; and for each member, that none of the others does."""
    is_certain = chance >= 1
    log_miss = log_of_missing(chance)
    certain_members = np.bincount(group, is_certain, groups)
    log_all_miss = np.bincount(group, log_miss, groups)

    another_is_certain = certain_members.take(group) > is_certain
    others_miss = np.where(another_is_certain, 0, np.exp(log_all_miss.take(group) - log_miss))
    return some_accepts(certain_members, log_all_miss), others_miss


def chances_of(prescales: Any) -> Array:
    """The chance to pass each prescale. One of 0 is off."""
    factors = np.asarray(prescales, float)
    return np.divide(1, factors, out=np.zeros(len(factors)), where=factors != 0)


@frozen
class Prescales:
    """A menu's prescales. The paths that fired are given to its methods as two arrays, `event` and `path`.

    Where a path's chance varies between events, this holds its highest, and `draws.py` works out the exact ones.
    """

    own: Array  # each path's chance
    seed: Array  # the number of each path's seed; paths without one share a last seed that always accepts
    seeds: Array  # each seed's chance
    varies: Any = False  # for each path, whether its chance varies between events

    @classmethod
    def of(cls, paths: list[float], seed: list[int], seeds: list[float]) -> "Prescales":
        """From the prescale factors of the paths and of the seeds. A `seed` of -1 is none."""
        always = len(seeds)
        numbers = [always if number < 0 else number for number in seed]
        return cls(chances_of(paths), np.array(numbers, int), chances_of([*seeds, 1]))

    @classmethod
    def of_several_seeds(
        cls, paths: list[float], seeds_of_paths: list[list[int]], seeds: list[float], varies: Array
    ) -> "Prescales":
        """A path behind several seeds is taken to draw them for itself, which can only raise the menu's chance."""
        single = cls.of(paths, [own[0] if len(own) == 1 else -1 for own in seeds_of_paths], seeds)
        own_chances = single.own
        for path, own in enumerate(seeds_of_paths):
            if len(own) > 1:
                own_chances[path] *= 1 - np.prod(1 - single.seeds[own])
        return cls(own_chances, single.seed, single.seeds, varies)

    @cached_property
    def effective(self) -> Array:
        """Each path's chance together with its seed's."""
        return self.own * self.seeds[self.seed]

    @cached_property
    def in_use(self) -> bool:
        """Whether any path is neither always on nor off."""
        is_partly_on = (self.effective > 0) & (self.effective < 1)
        return bool(np.any(is_partly_on | self.varies))

    def both(self) -> Array:
        """The chance that two paths both accept an event in which both fired."""
        share_a_seed = self.seed[:, np.newaxis] == self.seed
        second_seed = np.where(share_a_seed, 1, self.seeds[self.seed])
        chance = np.outer(self.effective, self.own) * second_seed
        np.fill_diagonal(chance, self.effective)
        return chance

    def max_acceptance(self, paths: Array | None = None) -> float:
        """The chance of accepting an event in which all these paths fired; by default, all the menu's."""
        if paths is None:
            paths = np.arange(len(self.own))
        return float(self.accept(np.zeros(len(paths), int), paths, 1).accepted[0])

    def sums(self, accepted: Sums, max_acceptance: Any) -> Sums:
        """Sums whose events had chances that depend on this menu, marked with the highest that these can be.

        Without prescales they are left unmarked, and so have the interval of the same cut.
        """
        is_prescaled = self.in_use | np.less(max_acceptance, 1)
        return accepted.limited_to(np.where(is_prescaled, max_acceptance, np.nan))

    def accept(self, event: Array, path: Array, events: int) -> Acceptance:
        """The chances in each of `events` events."""
        effective = self.effective.take(path)
        if not self.in_use:
            paths_on = np.bincount(event, effective, events)
            return Acceptance(np.minimum(paths_on, 1), effective * (paths_on.take(event) == 1))
        # A seed's prescale is drawn once, so the paths behind one seed in one event are taken as a group.
        keys, group = dense_labels(event * len(self.seeds) + self.seed.take(path))
        group_event, group_seed = np.divmod(keys, len(self.seeds))
        behind_seed, siblings_miss = any_accepts(self.own.take(path), group, len(keys))
        accepted, other_seeds_miss = any_accepts(behind_seed * self.seeds.take(group_seed), group_event, events)
        return Acceptance(accepted, effective * siblings_miss * other_seeds_miss.take(group))


def behind_prescale(fired: Sums, chance: Any) -> Sums:
    """The sums of events that fired, and are then all accepted with one chance."""
    return fired.accepted_with(chance).limited_to(np.where(np.less(chance, 1), chance, np.nan))
