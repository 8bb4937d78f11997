"""Tallies of cuts and menus. Events are grouped by which decisions fired, so the rest is done once per pattern."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from triggerstudy.base.columns import Array, members
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.measurements.shared.patterns import patterns
from triggerstudy.run.entries import Entries, Tally, bin_numbers
from triggerstudy.stats.prescales import Prescales

_PRODUCT_ADVANTAGE = 25
_BLOCK_VALUES = 2_000_000


def sums_by(labels: Array, size: int, counts: Array, probability: Array) -> Array:
    """(n, Σwx, Σw²x, Σw²x²) for each label, from rows of counts that each pass with a probability x."""
    n, weights, squares = counts.T
    terms = n * (probability > 0), weights * probability, squares * probability, squares * probability**2
    return np.stack([np.bincount(labels, term, size) for term in terms], axis=1).astype(float)


def _sums(counts: Array, probability: Array) -> Array:
    return sums_by(np.zeros(len(counts), int), 1, counts, probability)[0]


@dataclass(frozen=True)
class MenuSlots:
    paths: tuple[Slot, ...]
    prescales: Prescales
    groups: tuple[Array, ...]  # the numbers of each group's paths
    axes: dict[str, tuple[Slot, tuple[float, ...]]]


@dataclass(frozen=True)
class MenuCounter:
    menus: dict[str, MenuSlots]

    def count(self, values: Values, events: Entries) -> Tally:
        column = {slot: i for i, slot in enumerate({slot for menu in self.menus.values() for slot in menu.paths})}
        fired, counts, _ = patterns([values[slot] for slot in column], events)
        tally: Tally = {}
        accepted = {}
        for name, menu in self.menus.items():
            accepted[name], sums = _menu_sums(menu, fired[:, [column[slot] for slot in menu.paths]], counts)
            tally |= {("menu", name, key): value for key, value in sums.items()}
            for axis, (slot, edges) in menu.axes.items():
                tally["menu", name, "rate_vs", axis], tally["menu", name, "bins", axis] = _binned(
                    menu, values, events, bin_numbers(values[slot], edges), len(edges)
                )
        for first, second in permutations(self.menus, 2):
            tally["gained", first, second] = _sums(counts, _gain(accepted[first], accepted[second]))
        return tally


def _menu_sums(menu: MenuSlots, fired: Array, counts: Array) -> tuple[Array, dict[str, Array]]:
    prescales, paths = menu.prescales, len(menu.paths)
    event, path = np.divmod(np.flatnonzero(fired), paths)
    accepted, pure = prescales.accept(event, path, len(fired))
    each = counts.T.take(event, axis=1).T
    proportional = prescales.proportional(event, path, accepted)
    groups = np.zeros((3, len(menu.groups), 4))
    for number, group in enumerate(menu.groups):
        inside = np.isin(path, group)
        own, others = (prescales.accept(event[part], path[part], len(fired))[0] for part in (inside, ~inside))
        shares = own, _gain(others, accepted), np.bincount(event[inside], proportional[inside], len(fired))
        groups[:, number] = [_sums(counts, share) for share in shares]
    return accepted, {
        "total": _sums(counts, accepted),
        "pure": sums_by(path, paths, each, pure),
        "proportional": sums_by(path, paths, each, proportional),
        "groups": groups,  # total, pure and proportional
        "overlaps": _overlaps(fired, counts),
    }


def _gain(before: Array, after: Array) -> Array:
    return np.where(after - before > 1e-14, after - before, 0)


def _overlaps(fired: Array, counts: Array) -> Array:
    """The counts of events in which both of two paths fired; each path's own are on the diagonal."""
    paths, firing = fired.shape[1], np.count_nonzero(fired, axis=1)
    # A matrix product costs the same however few paths fired, so below this it is cheaper to list the pairs.
    is_sparse = firing * _PRODUCT_ADVANTAGE < paths
    sums = np.zeros((3, paths, paths))
    for kernel, rows in ((_listed_pairs, np.flatnonzero(is_sparse)), (_multiplied_pairs, np.flatnonzero(~is_sparse))):
        for block in np.array_split(rows, len(rows) * paths // _BLOCK_VALUES + 1):
            for total, found in zip(sums, kernel(fired[block], counts[block].T)):
                total += found
    sums[0] = np.rint(sums[0])
    return np.moveaxis(sums, 0, -1)


def _listed_pairs(fired: Array, counts: Array) -> Iterator[Array]:
    paths = fired.shape[1]
    event, path = np.divmod(np.flatnonzero(fired), paths)
    first, second = members(np.searchsorted(event, np.arange(len(fired) + 1)), event)
    pair, event = path.take(first) * paths + path.take(second), event.take(first)
    return (np.bincount(pair, weights.take(event), paths * paths).reshape(paths, paths) for weights in counts)


def _multiplied_pairs(fired: Array, counts: Array) -> Iterator[Array]:
    for weights in counts:
        # As products of a matrix with itself, which take half the time.
        positive, negative = (
            fired[rows] * np.sqrt(np.abs(weights[rows]))[:, None] for rows in (weights > 0, weights < 0)
        )
        yield positive.T @ positive - negative.T @ negative


def _binned(menu: MenuSlots, values: Values, events: Entries, bins: Array, size: int) -> tuple[Array, Array]:
    """In each bin: the sums of the menu and then each path; and the counts of all the sample's events."""
    fired, counts, label = patterns([values[slot] for slot in menu.paths], events, events.pick(bins))
    event, path = np.nonzero(fired)
    total = sums_by(label, size, counts, menu.prescales.accept(event, path, len(fired))[0])
    paths = sums_by(path * size + label[event], len(menu.paths) * size, counts[event], menu.prescales.effective[path])
    whole = events if events.whole is None else events.whole
    return np.concatenate([total, paths]).reshape(-1, size, 4)[:, :-1], whole.counts_by(whole.pick(bins), size)[:-1]
