"""Tallies of cuts and menus. Events are grouped by which decisions fired, so the rest is done once per pattern."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from triggerstudy.arrays import Array
from triggerstudy.expressions.kernels import members
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.stats.prescales import Prescales, dense_labels
from triggerstudy.tallies.events import Events, Tally, bin_numbers

CUT_VIEWS = ("alone", "cumulative", "n_minus_one")
_PRODUCT_ADVANTAGE = 25
_BLOCK_VALUES = 2_000_000


def patterns(masks: Sequence[Array], events: Events, labels: Array | None = None) -> tuple[Array, Array, Array]:
    """For each distinct (label, pattern): which masks hold, its counts, and its label."""
    packed = np.zeros(((len(masks) + 7) // 8, events.size), np.uint8)
    for position in reversed(range(len(masks))):
        byte = packed[position // 8]
        byte += byte
        byte += masks[position].view(np.uint8)
    if events.rows is not None:
        packed = packed.take(events.rows, axis=1)
    groups = np.zeros(len(events), np.int64) if labels is None else labels.copy()
    # Events in which nothing fired, usually most, stay grouped by their label alone.
    busy = np.flatnonzero(packed.any(axis=0))
    fired, numbers = packed.take(busy, axis=1), groups.take(busy)
    for first in range(0, len(fired), 4):
        for byte in fired[first : first + 4]:
            numbers = numbers << 8 | byte
        numbers = dense_labels(numbers)[1]
    quiet = int(groups.max(initial=0)) + 1
    size = quiet + int(numbers.max(initial=-1)) + 1
    example = np.zeros(size - quiet, np.int64)
    example[numbers] = busy
    bits = np.zeros((size, len(masks)), bool)
    bits[quiet:] = np.unpackbits(packed.take(example, axis=1).T, axis=1, count=len(masks), bitorder="little")
    label = np.concatenate([np.arange(quiet), groups.take(example)])
    groups[busy] = numbers + quiet
    return bits, events.counts_by(groups, size), label


def sums_by(labels: Array, size: int, counts: Array, probability: Array) -> Array:
    """(n, Σwx, Σw²x, Σw²x²) for each label, from rows of counts that each pass with a probability x."""
    n, weights, squares = counts.T
    terms = n * (probability > 0), weights * probability, squares * probability, squares * probability**2
    return np.stack([np.bincount(labels, term, size) for term in terms], axis=1).astype(float)


def _sums(counts: Array, probability: Array) -> Array:
    return sums_by(np.zeros(len(counts), int), 1, counts, probability)[0]


@dataclass(frozen=True)
class CutCounter:
    cuts: tuple[Slot, ...]

    def count(self, values: Values, events: Events) -> Tally:
        passes, counts, _ = patterns([values[slot] for slot in self.cuts], events)
        others_pass = (~passes).sum(axis=1, keepdims=True) == ~passes
        views = passes, np.logical_and.accumulate(passes, axis=1), others_pass
        return {("cuts", name): np.einsum("pc,pk->ck", view, counts) for name, view in zip(CUT_VIEWS, views)}


@dataclass(frozen=True)
class MenuSlots:
    paths: tuple[Slot, ...]
    prescales: Prescales
    groups: tuple[Array, ...]  # the numbers of each group's paths
    axes: dict[str, tuple[Slot, tuple[float, ...]]]


@dataclass(frozen=True)
class MenuCounter:
    menus: dict[str, MenuSlots]

    def count(self, values: Values, events: Events) -> Tally:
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


def _binned(menu: MenuSlots, values: Values, events: Events, bins: Array, size: int) -> tuple[Array, Array]:
    """In each bin: the sums of the menu and then each path; and the counts of all the sample's events."""
    fired, counts, label = patterns([values[slot] for slot in menu.paths], events, events.pick(bins))
    event, path = np.nonzero(fired)
    total = sums_by(label, size, counts, menu.prescales.accept(event, path, len(fired))[0])
    paths = sums_by(path * size + label[event], len(menu.paths) * size, counts[event], menu.prescales.effective[path])
    whole = events if events.whole is None else events.whole
    return np.concatenate([total, paths]).reshape(-1, size, 4)[:, :-1], whole.counts_by(whole.pick(bins), size)[:-1]
