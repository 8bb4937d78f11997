"""The exact chances that follow from prescales, where a path may stand behind several seeds.

A seed's prescale is drawn once in an event, for all the paths behind it, so those paths are not independent. They are
once it is known how that draw came out. So both outcomes are worked out and averaged, seed after seed, and paths that
no longer share a seed are taken apart.
"""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from triggerstudy.base import limits
from triggerstudy.base.columns import Array, members, offsets_from_lengths
from triggerstudy.base.errors import StudyError
from triggerstudy.base.frozen import frozen
from triggerstudy.stats.prescales import Acceptance, any_accepts, dense_labels


class Links(NamedTuple):
    """An entry for each firing and each seed that it waits for, in the order of the firings."""

    firing: Array
    seed: Array  # its number in the menu
    chance: Array  # the seed's, in that event

    def only(self, is_kept: Array) -> "Links":
        kept = np.flatnonzero(is_kept)
        return Links(self.firing.take(kept), self.seed.take(kept), self.chance.take(kept))


class SharedSeeds(NamedTuple):
    """Pairs of firings that wait for a seed in common, and the chance that both are accepted."""

    first: Array
    second: Array
    both: Array


@frozen
class Draws:
    """The prescales to be drawn in some events. A firing is one path that fired in one event.

    It is accepted if its own draw succeeds and, if it has links, that of one of its seeds.
    """

    events: int
    event: Array  # of each firing
    own: Array  # the chance of each firing's own draw
    links: Links  # only to seeds whose chance lies between 0 and 1

    @classmethod
    def of(cls, events: int, event: Array, own: Array, links: Links) -> "Draws":
        """From links with any chances: a seed that is off is dropped, and one that is certain ends the waiting."""
        if not len(links.firing):
            return cls(events, event, own, links)
        is_free = _marked(links.firing[links.chance >= 1], len(own))
        is_hopeless = _marked(links.firing, len(own)) & ~_marked(links.firing[links.chance > 0], len(own))
        own = np.where(is_hopeless, 0, own)
        is_waiting = ~is_free & (own > 0)
        return cls(events, event, own, links.only((links.chance > 0) & is_waiting.take(links.firing)))

    @cached_property
    def _log_seeds_miss(self) -> Array:
        return np.bincount(self.links.firing, np.log1p(-self.links.chance), len(self.own))

    @cached_property
    def is_waiting(self) -> Array:
        """For each firing, whether it waits for a seed."""
        return _marked(self.links.firing, len(self.own))

    @cached_property
    def chance(self) -> Array:
        """That each firing is accepted."""
        if not len(self.links.firing):
            return self.own
        return self.own * np.where(self.is_waiting, -np.expm1(self._log_seeds_miss), 1)

    def only(self, is_kept: Array) -> "Draws":
        """With some of the firings."""
        kept = np.flatnonzero(is_kept)
        links = self.links.only(is_kept.take(self.links.firing))
        links = links._replace(firing=np.searchsorted(kept, links.firing))
        return Draws(self.events, self.event.take(kept), self.own.take(kept), links)

    @cached_property
    def certain(self) -> Array:
        """For each event, the number of its firings that are sure to be accepted."""
        return np.bincount(self.event, self.chance >= 1, self.events)

    def accepted(self) -> Array:
        """Each event's chance to be accepted."""
        is_settled = self.certain > 0
        return np.where(is_settled, 1, self.only(~is_settled.take(self.event))._accept_open().accepted)

    def accept(self) -> Acceptance:
        """The same, and each firing's chance to be the only one that is accepted."""
        # Most events of a large menu have two firings that are certain, and need no further work.
        is_settled = self.certain > 1
        is_open = ~is_settled.take(self.event)
        found = self.only(is_open)._accept_open()
        pure = np.zeros(len(self.own))
        pure[is_open] = found.pure
        return Acceptance(np.where(is_settled, 1, found.accepted), pure)

    def _accept_open(self) -> Acceptance:
        if not len(self.links.firing):
            accepted, others_miss = any_accepts(self.own, self.event, self.events)
            return Acceptance(accepted, self.own * others_miss)

        # Clusters share no seed with each other, nor with the free firings, so all of those are independent.
        waiting = self.only(self.is_waiting)
        clusters = waiting._in_clusters()
        within = clusters._accept_by_outcomes()
        cluster_event = np.zeros(clusters.events, int)
        cluster_event[clusters.event] = waiting.event

        free = np.flatnonzero(~self.is_waiting)
        chances = np.concatenate([within.accepted, self.own.take(free)])
        events = np.concatenate([cluster_event, self.event.take(free)])
        accepted, others_miss = any_accepts(chances, events, self.events)
        pure = np.empty(len(self.own))
        pure[self.is_waiting] = within.pure * others_miss.take(clusters.event)
        pure[free] = self.own.take(free) * others_miss[clusters.events :]
        return Acceptance(accepted, pure)

    @cached_property
    def _draw(self) -> Array:
        """For each link, a number that those to the same seed in the same event share."""
        seeds = self.links.seed.max(initial=0) + 1
        _, numbers = dense_labels(self.event.take(self.links.firing) * seeds + self.links.seed)
        return numbers

    def _in_clusters(self) -> "Draws":
        """With each set of firings that seeds tie together as an event of its own. Every firing must have a link."""
        firings = len(self.own)
        draws = int(self._draw.max()) + 1
        if len(self.links.firing) == firings:  # each has one seed
            return replace(self, events=draws, event=self._draw)
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        ends = (self.links.firing, firings + self._draw)
        ties = coo_array((np.ones(len(self._draw), bool), ends), shape=(firings + draws, firings + draws))
        count, cluster = connected_components(ties, directed=False)
        return replace(self, events=count, event=cluster[:firings].astype(int))

    def _accept_by_outcomes(self) -> Acceptance:
        """Draws the seed with the most firings behind it in each event, and averages over the two outcomes."""
        links = self.links
        firings = len(self.own)
        if len(links.firing) > limits.SEED_DRAWS:
            message = "too many prescaled seeds are tied together by the paths behind them to try all their outcomes"
            raise StudyError(f"{message}. Lower --chunk-size.")
        link_event = self.event.take(links.firing)
        draws = len(self._draw)
        rank = np.bincount(self._draw).take(self._draw) * draws + self._draw  # no two seeds of an event tie
        highest = np.zeros(self.events, int)
        np.maximum.at(highest, link_event, rank)
        is_drawn = rank == highest.take(link_event)
        success = np.zeros(self.events)
        success[link_event[is_drawn]] = links.chance[is_drawn]

        # Each event stands here twice: first with that draw succeeding, and then with it failing.
        twice = Links(
            firing=np.concatenate([links.firing, links.firing + firings]),
            seed=np.tile(links.seed, 2),
            chance=np.concatenate([np.where(is_drawn, 1, links.chance), np.where(is_drawn, 0, links.chance)]),
        )
        event = np.concatenate([self.event, self.event + self.events])
        outcomes = Draws.of(2 * self.events, event, np.tile(self.own, 2), twice).accept()
        return Acceptance(_averaged(outcomes.accepted, success), _averaged(outcomes.pure, success.take(self.event)))

    @cached_property
    def shared_seeds(self) -> SharedSeeds:
        """Each such pair in both orders. Any other two firings are independent."""
        firings = len(self.own)
        by_draw = np.argsort(self._draw, kind="stable")
        link, position = members(offsets_from_lengths(np.bincount(self._draw)), self._draw)
        first = self.links.firing.take(link)
        second = self.links.firing.take(by_draw.take(position))
        are_two = first != second
        keys, pair = np.unique((first * firings + second)[are_two], return_inverse=True)
        log_shared_miss = np.bincount(pair, np.log1p(-self.links.chance.take(link[are_two])), len(keys))

        first, second = np.divmod(keys, firings)
        log_first_miss = self._log_seeds_miss.take(first)
        log_second_miss = self._log_seeds_miss.take(second)
        # The covariance of the two being let through by their seeds.
        covariance = np.exp(log_first_miss + log_second_miss - log_shared_miss) * -np.expm1(log_shared_miss)
        if_independent = self.chance.take(first) * self.chance.take(second)
        return SharedSeeds(first, second, if_independent + self.own.take(first) * self.own.take(second) * covariance)


def _marked(positions: Array, size: int) -> Array:
    mask = np.zeros(size, bool)
    mask[positions] = True
    return mask


def _averaged(outcomes: Array, success: Array) -> Array:
    if_succeeds, if_fails = np.split(outcomes, 2)
    return success * if_succeeds + (1 - success) * if_fails
