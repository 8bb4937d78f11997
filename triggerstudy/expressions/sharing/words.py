"""The numpy code for words: unsigned integers in which bit n says whether path n is still satisfied.

The word 0b101 on a muon means that it passes the tests of paths 0 and 2, and not those of path 1. One `&` of two
muons' words then pairs them for all the paths at once.
"""

from typing import NamedTuple

import numpy as np

from triggerstudy.base import limits
from triggerstudy.base.columns import Array, ranges, take
from triggerstudy.expressions.ops import Op, Shape

BITS_IN_A_WORD = 64
BITS_IN_A_BYTE = 8


class Table(NamedTuple):
    """A word for each rank."""

    words: tuple[int, ...]
    dtype: str  # the narrowest that has a bit for each path, which is also the fastest


def _rank(values: Array, comparison: tuple[Op, tuple[float, ...]]) -> Array:
    """How many of the thresholds each value passes.

    These are the very comparisons that the paths would make, so NaN and float32 come out the same. They are also
    faster than np.searchsorted, up to a few hundred thresholds.
    """
    op, thresholds = comparison
    passed = np.zeros(len(values), np.min_scalar_type(len(thresholds)))
    for threshold in thresholds:
        passed += op.kernel(values, threshold).view(np.uint8)
    return passed.astype(np.intp)


def _looked_up(ranks: Array, table: Table) -> Array:
    return take(np.array(table.words, table.dtype), ranks)


def _filled(size: int, table: Table) -> Array:
    return np.full(size, table.words[0], table.dtype)


def _byte(words: Array, number: int) -> Array:
    return (words >> (number * BITS_IN_A_BYTE)).astype(np.uint8)


def _bit(byte: Array, number: int) -> Array:
    return (byte & (1 << number)) != 0


def _first_rows(events: Array) -> Array:
    """Where each event's rows start, among rising event numbers."""
    is_first = np.ones(len(events), bool)
    np.not_equal(events[1:], events[:-1], out=is_first[1:])
    return np.flatnonzero(is_first)


def _by_legs_served(events: Array, first_leg: Array, second_leg: Array) -> Array:
    """The objects that serve either of two legs. In each event: those for the first alone, for both, for the second."""
    rows = np.flatnonzero((first_leg | second_leg) != 0)
    kind = (take(first_leg, rows) == 0).view(np.uint8) + (take(second_leg, rows) != 0)
    return take(rows, (3 * take(events, rows) + kind).argsort(kind="stable"))


def _later_pairs(events: Array, first_leg: Array, second_leg: Array) -> tuple[Array, Array]:
    """Of objects in that order, each for the first leg with each later one for the second: the rows of the two."""
    firsts = _first_rows(events)
    lengths = np.diff(firsts, append=len(events))
    stops = np.repeat(firsts + lengths, lengths)
    # Among a thousand soft tracks and one hard one, two soft ones must not be paired.
    for_second = np.where(second_leg != 0, np.arange(len(events)), stops)
    next_for_second = np.minimum.accumulate(for_second[::-1])[::-1]
    starts = np.maximum(next_for_second, np.arange(1, len(events) + 1))
    return ranges(np.where(first_leg != 0, starts, stops), stops, limits.COMBINATIONS_PER_EVENT)


def _any_in_event(words: Array, events: Array, size: int) -> Array:
    """For each of `size` events, the paths that any of its rows satisfies."""
    rows = np.flatnonzero(words != 0)
    events = take(events, rows)
    firsts = _first_rows(events)
    result = np.zeros(size, words.dtype)
    result[take(events, firsts)] = np.bitwise_or.reduceat(take(words, rows), firsts)
    return result


def _matched(events: Array, size: int, *legs: Array) -> Array:
    """For each of `size` events, the paths whose legs can each be given an object of their own.

    `legs` has each leg's word for each object. No combinations are formed. For each set of legs we keep the word of the
    paths for which the objects so far can fill that set. The next object fills one more leg, so with two legs a and b:

        filled[a and b] |= filled[a] & its word for b  |  filled[b] & its word for a
        filled[a] |= its word for a
        filled[b] |= its word for b

    All events take their first object together, then their second, and so on.
    """
    useful = np.flatnonzero(np.bitwise_or.reduce(legs) != 0)
    events = take(events, useful)
    firsts = _first_rows(events)
    lengths = np.diff(firsts, append=len(events))
    # With the fullest events first, those that have one more object are always the first so many.
    enough = np.flatnonzero(lengths >= len(legs))
    lengths = take(lengths, enough)
    fullest_first = lengths.astype(np.min_scalar_type(lengths.max(initial=0))).argsort(kind="stable")[::-1]
    firsts = take(firsts, take(enough, fullest_first))
    events_with_more = len(lengths) - np.cumsum(np.bincount(lengths))[:-1]

    # A set of legs is a number, with a bit for each leg.
    all_legs = (1 << len(legs)) - 1
    filled = np.zeros((all_legs + 1, len(firsts)), legs[0].dtype)
    filled[0] = np.iinfo(filled.dtype).max
    for position, count in enumerate(events_with_more):
        objects = take(useful[position:], firsts[:count])
        words = [take(leg, objects) for leg in legs]
        for leg_set in range(all_legs, 0, -1):  # larger sets first, so that no object fills two legs
            if leg_set.bit_count() <= position + 1:
                _fill(filled[:, :count], leg_set, words)
    result = np.zeros(size, filled.dtype)
    result[take(events, firsts)] = filled[all_legs]
    return result


def _fill(filled: Array, leg_set: int, words: list[Array]) -> None:
    for leg, word in enumerate(words):
        if leg_set & (1 << leg):
            filled[leg_set] |= filled[leg_set - (1 << leg)] & word


RANK = Op("rank", _rank)
LOOKED_UP = Op("looked up", _looked_up)
FILLED = Op("filled", _filled, Shape.STRUCTURE)
BOTH = Op("both", np.bitwise_and)
EITHER = Op("either", np.bitwise_or)
BY_LEGS_SERVED = Op("by legs served", _by_legs_served, Shape.STRUCTURE)
LATER_PAIRS = Op("later pairs", _later_pairs, Shape.STRUCTURE)
BYTE = Op("byte", _byte)
BIT = Op("bit", _bit)
ANY_IN_EVENT = Op("any in event", _any_in_event, Shape.REDUCE)
MATCHED = Op("matched", _matched, Shape.STRUCTURE)
