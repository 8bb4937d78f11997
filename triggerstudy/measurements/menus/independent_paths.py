"""Counts a menu under all its sets of prescales at once, where each path has a fixed chance and draws it for itself.

All that matters of some paths in a pattern is then three sums over those that fired: the number that are certain, the
logarithm of the chance that all the others miss, and the sum of the chances. So one product of the matrix
(pattern, path) with a table gives them for every set. The tallies are those of `prescaled.py`.
"""

from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base.columns import Array, members, take
from triggerstudy.measurements.menus.booked import BookedMenu
from triggerstudy.measurements.menus.firing import NO_SEED, Firing, gain
from triggerstudy.measurements.menus.named_sums import NamedSums
from triggerstudy.measurements.menus.prescaled import AcceptedTally, ShareTally, share_factor_of
from triggerstudy.stats.prescales import dense_labels, log_of_missing, some_accepts
from triggerstudy.stats.sums import Sums


def has_independent_paths(menu: BookedMenu) -> bool:
    """Whether no path waits for a prescaled seed, or has a prescale that is read for each event."""
    return not menu.chances_vary and bool(np.all(menu.routes.seed == NO_SEED))


def distinct_rows(table: Array) -> tuple[Array, Array]:
    """The first of each set of equal rows; and for each row, its set. np.unique with an axis is far slower."""
    first_rows: dict[bytes, int] = {}
    first_equal = [first_rows.setdefault(row.tobytes(), number) for number, row in enumerate(table)]
    return dense_labels(np.array(first_equal, int))


class _Fired(NamedTuple):
    """Sums over some of the paths that fired. Each has the shape (set, pattern)."""

    certain: Array  # the number of those that no prescale can drop
    log_miss: Array  # of the chance that all the others are dropped
    chances: Array

    def accepted(self) -> Array:
        return some_accepts(self.certain, self.log_miss)


class IndependentPaths:
    """A menu's firings under several sets of prescales. `chances` has the shape (set, path)."""

    def __init__(self, menu: BookedMenu, firing: Firing, chances: Array) -> None:
        self._menu = menu
        self._firing = firing
        self._chances = chances
        self._offsets = np.searchsorted(firing.pattern, np.arange(len(firing.bins) + 1))
        self._matrix = _sparse_ones(firing.path, self._offsets, len(menu.paths))

        # Paths with the same chances and groups are of one kind, and need only be counted. Most are simply on or off.
        is_member = np.zeros((len(menu.groups), len(menu.paths)), bool)
        for group, paths in enumerate(menu.groups.values()):
            is_member[group, paths] = True
        examples, kind = distinct_rows(np.concatenate([chances, is_member]).T)
        kind_of_path = _sparse_ones(kind, np.arange(len(menu.paths) + 1), len(examples))
        self._fired_of_kind = (self._matrix @ kind_of_path).tocsc()
        self._chances_of_kind = chances[:, examples]
        self._kinds_in_groups = [np.flatnonzero(inside) for inside in is_member[:, examples]]

        self._all = self._fired(np.arange(len(examples)))
        self.accepted = self._all.accepted()
        self._share_factor = share_factor_of(menu, self.accepted, self._all.chances)

    def _fired(self, kinds: Array) -> _Fired:
        """Over the paths of these kinds. Sets often agree on them, so equal rows of terms are multiplied only once."""
        chances = self._chances_of_kind[:, kinds]
        terms = np.concatenate([chances >= 1, log_of_missing(chances), chances])
        examples, positions = distinct_rows(terms)
        distinct_sums = self._fired_of_kind[:, kinds] @ terms[examples].T
        certain, log_miss, chance_sums = np.split(distinct_sums.T[positions], 3)
        return _Fired(certain, log_miss, chance_sums)

    def tallies(self) -> list[AcceptedTally]:
        """One for each set."""
        totals = self._firing.totals(self.accepted)
        return [
            AcceptedTally(total, paths, groups) for total, paths, groups in zip(totals, self._paths(), self._groups())
        ]

    def _paths(self) -> list[ShareTally]:
        names = [self._menu.paths]
        own = NamedSums(names, self._firing.fired)
        tallies = []
        for number, proportional in enumerate(self._proportional_of_paths()):
            pure = self._pure_of_paths(number)
            tallies.append(ShareTally(own, NamedSums(names, pure), NamedSums(names, proportional)))
        return tallies

    def _proportional_of_paths(self) -> list[Sums]:
        each = self._firing.sums

        def summed(terms: Array) -> Array:
            by_path: Array = (self._matrix.T @ terms.T).T
            return by_path

        w = self._chances * summed(each.w * self._share_factor)
        w2 = w if each.w2 is each.w else self._chances * summed(each.w2 * self._share_factor)
        w2x2 = self._chances**2 * summed(each.w2x2 * self._share_factor**2)
        return [self._firing.in_part(*of_set) for of_set in zip(w, w2, w2x2)]

    def _pure_of_paths(self, number: int) -> Sums:
        """Under one of the sets."""
        chances = self._chances[number]
        certain = self._all.certain[number]
        open_patterns = np.flatnonzero(certain <= 1)  # with two certain paths, neither is needed
        row, firing = members(self._offsets, open_patterns)
        path = take(self._firing.path, firing)
        switched_on = np.flatnonzero(take(chances > 0, path))
        path = take(path, switched_on)
        pattern = take(open_patterns, take(row, switched_on))
        # A path accepts a pattern alone only if it is the one that is certain, or if none is.
        may_be_alone = np.flatnonzero(take(certain, pattern) == take(chances >= 1, path))
        path = take(path, may_be_alone)
        pattern = take(pattern, may_be_alone)

        others_miss = np.exp(take(self._all.log_miss[number], pattern) - take(log_of_missing(chances), path))
        return self._firing.by_selection(pattern, path, len(chances), take(chances, path) * others_miss)

    def _groups(self) -> list[ShareTally]:
        own = []
        pure = []
        proportional = []
        for kinds in self._kinds_in_groups:
            inside = self._fired(kinds)
            others_accept = some_accepts(self._all.certain - inside.certain, self._all.log_miss - inside.log_miss)
            own.append(self._firing.totals(inside.accepted()))
            pure.append(self._firing.totals(gain(others_accept, self.accepted)))
            proportional.append(self._firing.totals(inside.chances * self._share_factor))

        tallies = []
        for number in range(len(self._chances)):
            tallies.append(
                ShareTally.of_groups(
                    self._menu,
                    own=[of_group[number] for of_group in own],
                    pure=[of_group[number] for of_group in pure],
                    proportional=[of_group[number] for of_group in proportional],
                )
            )
        return tallies


def _sparse_ones(columns: Array, row_offsets: Array, width: int) -> Any:
    """A matrix with a 1 in these columns of each row."""
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(columns)), columns, row_offsets), shape=(len(row_offsets) - 1, width))
