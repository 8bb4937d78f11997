"""Prescales as pass probabilities.

The paths that fired are given as two arrays of one length: `event` and `path`.
"""

from dataclasses import dataclass

import numpy as np

from triggerstudy.base.columns import Array


def dense_labels(keys: Array) -> tuple[Array, Array]:
    """The distinct keys in order, and each key's position among them. Keys are not negative."""
    if keys.max(initial=0) > max(1 << 16, 2 * len(keys)):
        return np.unique(keys, return_inverse=True)
    seen = np.bincount(keys) > 0
    return np.flatnonzero(seen), (np.cumsum(seen) - 1).take(keys)


def _any_accepts(probability: Array, group: Array, size: int) -> tuple[Array, Array]:
    """The chance that some member of each group accepts; and for each member, that none of the others does."""
    certain = probability >= 1
    log_miss = np.log1p(-np.where(certain, 0, probability))
    certains, logs = np.bincount(group, certain, size), np.bincount(group, log_miss, size)
    others_miss = np.where(certains.take(group) > certain, 0, np.exp(logs.take(group) - log_miss))
    return np.where(certains > 0, 1, -np.expm1(-np.abs(logs))), others_miss


@dataclass(frozen=True)
class Prescales:
    own: Array  # each path's probability
    seed: Array  # the number of each path's seed; paths without one share a seed that always accepts
    seeds: Array  # each seed's probability

    @classmethod
    def of(cls, paths: list[float], seed: list[int], seeds: list[float]) -> "Prescales":
        """From prescale factors. A `seed` of -1 is none."""
        own, shared = (np.array([1 / factor if factor else 0.0 for factor in part]) for part in (paths, [*seeds, 1]))
        return cls(own, np.array(seed, int) % len(shared), shared)

    @property
    def effective(self) -> Array:
        return self.own * self.seeds[self.seed]

    @property
    def in_use(self) -> bool:
        return bool(np.any((self.effective > 0) & (self.effective < 1)))

    def both(self) -> Array:
        """The chance that two paths both accept an event in which both fired."""
        chance = np.outer(self.effective, self.own) * np.where(
            self.seed[:, None] == self.seed, 1, self.seeds[self.seed]
        )
        np.fill_diagonal(chance, self.effective)
        return chance

    def ceiling(self, paths: Array | None = None) -> float:
        """The chance of accepting an event in which all these paths fired."""
        paths = np.arange(len(self.own)) if paths is None else paths
        return float(self.accept(np.zeros(len(paths), int), paths, 1)[0][0])

    def accept(self, event: Array, path: Array, events: int) -> tuple[Array, Array]:
        """The chance that the menu accepts each event; and for each path that fired, that it alone does."""
        if not self.in_use:
            on = self.effective.take(path)
            firing = np.bincount(event, on, events)
            return np.minimum(firing, 1), on * (firing.take(event) == 1)
        keys, group = dense_labels(event * len(self.seeds) + self.seed.take(path))
        group_event, group_seed = np.divmod(keys, len(self.seeds))
        behind_seed, siblings_miss = _any_accepts(self.own.take(path), group, len(keys))
        accepted, other_seeds_miss = _any_accepts(behind_seed * self.seeds.take(group_seed), group_event, events)
        return accepted, self.effective.take(path) * siblings_miss * other_seeds_miss.take(group)

    def proportional(self, event: Array, path: Array, accepted: Array) -> Array:
        """Each event's acceptance, shared among its paths by their own probabilities."""
        own = self.effective.take(path)
        return own * (accepted / np.maximum(np.bincount(event, own, len(accepted)), 1e-300)).take(event)
