"""Ties each selection under a variation to the nominal one, by the events that both keep."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from triggerstudy.base.columns import Array, take
from triggerstudy.measurements.cuts.views import CutPatterns, summed_over
from triggerstudy.run.entries import Entries
from triggerstudy.run.grouped_entries import ObjectEntries
from triggerstudy.run.groupings import Grouping
from triggerstudy.stats.prescales import dense_labels
from triggerstudy.stats.shifts import Products

_NOMINAL = "nominal patterns"  # a key in the memory of the nominal entries


class _Nominal(NamedTuple):
    patterns: CutPatterns
    times_weight: Grouping | None  # the patterns with the nominal weight as a factor; None if that is one number


class _Moves(NamedTuple):
    """The pairs of a nominal and a varied pattern that events have, with the sums of their two weights' products."""

    old: Array
    new: Array
    products: Array


class _ByEvent(NamedTuple):
    """The weight of each event's objects in one selection."""

    passed: Array
    counted: Array


def keep_as_nominal(patterns: CutPatterns, inclusive: Entries) -> None:
    """For the variations, which are counted afterwards."""
    events = inclusive.units

    def nominal() -> _Nominal:
        if not isinstance(events.weight, np.ndarray):
            return _Nominal(patterns, None)
        return _Nominal(
            patterns, events.grouping(events.rows, patterns.labels, patterns.grouping.counts, events.weight)
        )

    inclusive.remembered(_NOMINAL, nominal)


def products_of(after: CutPatterns, varied: Entries) -> Products:
    """`after` are the patterns under the variation."""
    nominal: Entries = varied.nominal
    kept: _Nominal = nominal.inclusive.memory[_NOMINAL]
    before = kept.patterns
    moves = varied.inclusive.remembered("moves", lambda: _moves(kept, nominal.inclusive, after, varied.inclusive))

    own = np.flatnonzero(before.in_category(nominal).take(moves.old) & after.in_category(varied).take(moves.new))
    old_passes, old_counts = (mask[:, moves.old.take(own)] for mask in before.with_relative)
    new_passes, new_counts = (mask[:, moves.new.take(own)] for mask in after.with_relative)
    products = moves.products[own]
    return Products(
        both_pass=summed_over(old_passes & new_passes, products),
        nominal_passes=summed_over(old_passes & new_counts, products),
        varied_passes=summed_over(old_counts & new_passes, products),
        both_count=summed_over(old_counts & new_counts, products),
    )


def products_of_objects(
    passed: Sequence[ObjectEntries], counted: Sequence[ObjectEntries], objects: ObjectEntries
) -> Products | None:
    """From the objects that pass each selection, and those of its denominator. The nominal ones are only kept.

    Only events are independent, so what is multiplied is the weight of all of an event's objects.
    """
    after = [_ByEvent(each.weight_by_event, among.weight_by_event) for each, among in zip(passed, counted)]
    if objects.nominal is None:
        objects.memory[_NOMINAL] = after
        return None
    before: list[_ByEvent] = objects.nominal.memory[_NOMINAL]
    pairs = list(zip(before, after))
    return Products(
        both_pass=np.array([_dot(old.passed, new.passed) for old, new in pairs]),
        nominal_passes=np.array([_dot(old.passed, new.counted) for old, new in pairs]),
        varied_passes=np.array([_dot(old.counted, new.passed) for old, new in pairs]),
        both_count=np.array([_dot(old.counted, new.counted) for old, new in pairs]),
    )


def _dot(first: Array, second: Array) -> float:
    """Each array ends with the last event that has an object, which a variation may change."""
    events = min(len(first), len(second))
    return float(first[:events] @ second[:events])


def _moves(kept: _Nominal, nominal: Entries, after: CutPatterns, varied: Entries) -> _Moves:
    before = kept.patterns
    if before is after:  # at most the weights differ
        if kept.times_weight is None:
            products = nominal.units.weights * after.sums(varied).w
        else:
            products = varied.units.sums_of(kept.times_weight).w
        found = np.flatnonzero(after.grouping.counts)
        return _Moves(found, found, products[found])

    if nominal.units.mask is varied.units.mask:  # the same events count
        return _moves_of(before.labels, after.labels, nominal.units.weight * varied.units.weight, after.grouping.counts)
    old = before.of_each_row(nominal)
    new = after.of_each_row(varied)
    in_both = np.flatnonzero((old >= 0) & (new >= 0))
    products = nominal.units.weights_at(in_both) * varied.units.weights_at(in_both)
    new = take(new, in_both)
    return _moves_of(take(old, in_both), new, products, np.bincount(new, minlength=len(after.combination)))


def _moves_of(old: Array, new: Array, products: Array | float, counts: Array) -> _Moves:
    """From each event's two patterns and its product. `counts` has the number of events in each new pattern."""
    patterns = len(counts)
    # Most events keep their pattern's number. Only the others are sorted into pairs, which is slow.
    moved = np.flatnonzero(old != new)
    moved_to = take(new, moved)
    pairs, labels = dense_labels(take(old, moved) * patterns + moved_to)
    of_moved = np.broadcast_to(products, len(new))[moved]
    of_all = np.bincount(new, products, patterns) if isinstance(products, np.ndarray) else counts * products
    stayed = np.flatnonzero(counts > np.bincount(moved_to, minlength=patterns))
    of_stayed = (of_all - np.bincount(moved_to, of_moved, patterns)).take(stayed)
    return _Moves(
        old=np.concatenate([stayed, pairs // max(patterns, 1)]),
        new=np.concatenate([stayed, pairs % max(patterns, 1)]),
        products=np.concatenate([of_stayed, np.bincount(labels, of_moved, len(pairs))]),
    )
