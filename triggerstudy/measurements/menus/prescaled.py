"""Counts what a menu, its paths and its groups accept under one set of prescales."""

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.measurements.menus.booked import BookedMenu
from triggerstudy.measurements.menus.firing import Firing, gain
from triggerstudy.measurements.menus.named_sums import NamedSums
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.draws import Draws
from triggerstudy.stats.sums import Sums


@frozen(eq=False)
class ShareTally(Accumulator):
    """What each path or group accepts, what would be lost without it, and its proportional share of the menu."""

    own: NamedSums  # for paths, before prescales unless the chances vary between events
    pure: NamedSums
    proportional: NamedSums  # zero in a sample that is no part of the cost

    @classmethod
    def of_groups(cls, menu: BookedMenu, own: list[Sums], pure: list[Sums], proportional: list[Sums]) -> "ShareTally":
        """From the sums of each of the menu's groups."""

        def named(of_groups: list[Sums]) -> NamedSums:
            return NamedSums([list(menu.groups)], Sums.combined(np.array, of_groups))

        return cls(named(own), named(pure), named(proportional))


@frozen(eq=False)
class AcceptedTally(Accumulator):
    """A menu under one set of prescales."""

    total: Sums
    paths: ShareTally
    groups: ShareTally


def share_factor_of(menu: BookedMenu, accepted: Array, all_chances: Array) -> Array:
    """A pattern's acceptance is shared among its paths. Each gets its own chance times this factor."""
    if not menu.is_cost:
        return np.zeros(accepted.shape)
    return accepted / np.maximum(all_chances, np.finfo(float).tiny)


class Prescaled:
    """A menu's firings under one set of `chances`, which has one for each path and seed."""

    def __init__(self, menu: BookedMenu, firing: Firing, chances: Array) -> None:
        self._menu = menu
        self.firing = firing
        self.draws = firing.draws(chances)
        self.accepted, self._pure = self.draws.accept()

    def tally(self) -> AcceptedTally:
        firing = self.firing
        chance = self.draws.chance
        all_chances = np.bincount(firing.pattern, chance, len(self.accepted))
        share_factor = share_factor_of(self._menu, self.accepted, all_chances)
        names = [self._menu.paths]
        paths = ShareTally(
            own=NamedSums(names, firing.by_path(chance) if self._menu.chances_vary else firing.fired),
            pure=NamedSums(names, firing.by_path_of_few(self._pure)),
            proportional=NamedSums(names, firing.by_path(chance * share_factor.take(firing.pattern))),
        )
        return AcceptedTally(firing.total(self.accepted), paths, self._groups(share_factor))

    def _groups(self, share_factor: Array) -> ShareTally:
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
            proportional.append(self.firing.total(chances * share_factor))
        return ShareTally.of_groups(self._menu, own, pure, proportional)

    def _lost_without(self, inside: Draws, is_inside: Array) -> Array:
        """For each pattern, the chance that only these firings accept it."""
        # Nothing is lost where none of them fired, or where another firing is certain.
        is_at_stake = inside.certain == self.draws.certain
        is_at_stake &= np.bincount(inside.event, minlength=inside.events) > 0
        others = self.draws.only(is_at_stake.take(self.draws.event) & ~is_inside)
        return gain(others.accepted(), self.accepted) * is_at_stake
