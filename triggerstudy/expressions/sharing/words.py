"""The numpy code for words: unsigned integers in which bit n says whether path n is still satisfied.

The word 0b101 on a muon means that it passes the tests of paths 0 and 2, and not those of path 1. One `&` of two
muons' words then pairs them for all the paths at once.
"""

import math
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base import limits
from triggerstudy.base.columns import Array, offsets_from_lengths, ranges, take
from triggerstudy.expressions.ops import Op, Shape

BITS_IN_A_WORD = 64
BITS_IN_A_BYTE = 8


class Table(NamedTuple):
    """For each of some quantities, a word for each of its ranks."""

    words: tuple[tuple[int, ...], ...]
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
    return passed


def _cell(*arguments: Any) -> Array:
    """The cell of a flattened table, from some quantities' ranks. The last argument has how many ranks each has."""
    first, *others, sizes = arguments
    cell: Array = first.astype(np.min_scalar_type(math.prod(sizes)))
    for rank, size in zip(others, sizes[1:]):
        cell *= size
        cell += rank
    return cell.astype(np.intp)


def _looked_up(cell: Array, table: Table) -> Array:
    """The word of the paths that each cell satisfies in all of the table's quantities."""
    factors = [np.array(words, table.dtype) for words in table.words]
    return take(reduce(np.bitwise_and.outer, factors).ravel(), cell)


def _filled(size: int, word: int) -> Array:
    return np.full(size, word, np.min_scalar_type(word))


def _byte(words: Array, number: int) -> Array:
    return (words >> (number * BITS_IN_A_BYTE)).astype(np.uint8)


def _bit(byte: Array, number: int) -> Array:
    return (byte & (1 << number)) != 0


def _rows_of_full_events(events: Array, least: int) -> tuple[Array, Array]:
    """The start and the stop of each event that has at least `least` rows, from the rows' rising event numbers."""
    is_edge = np.ones(len(events) + 1, bool)
    np.not_equal(events[1:], events[:-1], out=is_edge[1:-1])
    # Whether the `least` rows that begin at each row all lie in one event.
    is_whole = np.ones(max(len(events) - least + 1, 0), bool)
    for step in range(1, least):
        is_whole &= ~is_edge[step : step + len(is_whole)]
    starts = np.flatnonzero(is_whole & is_edge[: len(is_whole)])
    stops = np.flatnonzero(is_whole & is_edge[least:]) + least
    return starts, stops


def _by_legs_served(events: Array, first_leg: Array, second_leg: Array) -> Array:
    """The objects that serve either of two legs, unless they are alone in their event.

    In each event come those for the first leg alone, then those for both, and then those for the second.
    """
    has_next = np.zeros(len(events) + 1, bool)
    np.equal(events[1:], events[:-1], out=has_next[1:-1])
    serves_first = first_leg != 0
    serves_second = second_leg != 0
    rows = np.flatnonzero((serves_first | serves_second) & (has_next[1:] | has_next[:-1]))
    # 0 for the first leg alone, 1 for both, and 2 for the second alone.
    legs_served = take((~serves_first).view(np.uint8) + serves_second, rows)
    key = 3 * take(events, rows) + legs_served
    return take(rows, key.argsort(kind="stable"))


def _later_pairs(events: Array, first_leg: Array, second_leg: Array) -> tuple[Array, Array]:
    """Pairs each object that serves the first leg with each later one of its event that serves the second.

    The objects are in the order of `_by_legs_served`, so those partners are the last rows of the event. The result is
    the row of each pair's first object, and that of its second.
    """
    is_last = np.ones(len(events), bool)
    np.not_equal(events[1:], events[:-1], out=is_last[:-1])
    events_before = offsets_from_lengths(is_last)[:-1]
    stops = take(np.flatnonzero(is_last) + 1, events_before)
    # Among a thousand soft tracks and one hard one, two soft ones must not be paired.
    for_second_before = offsets_from_lengths(second_leg != 0)
    partners = take(for_second_before, stops) - for_second_before[1:]
    partners *= first_leg != 0
    return ranges(stops - partners, stops, limits.COMBINATIONS_PER_EVENT)


def _any_in_event(words: Array, events: Array, size: int) -> Array:
    """For each of `size` events, the paths that any of its rows satisfies.

    Each row takes in the word before it in its event, then the one two rows before, then four, and so on. An event's
    last row then holds them all. That is faster than np.bitwise_or.reduceat, which is slow for short lists.
    """
    rows = np.flatnonzero(words != 0)
    events = take(events, rows)
    words = take(words, rows)
    distance = 1
    is_same_event = events[1:] == events[:-1]  # for each row and the one at that distance
    while is_same_event.any():
        words[distance:] |= words[:-distance] * is_same_event
        is_same_event = is_same_event[distance:] & is_same_event[:-distance]
        distance *= 2
    result = np.zeros(size, words.dtype)
    result[events] = words  # of several values for one place, numpy keeps the last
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
    useful = np.flatnonzero(reduce(np.bitwise_or, legs) != 0)
    events = take(events, useful)
    firsts, stops = _rows_of_full_events(events, least=len(legs))
    # With the fullest events first, those that have one more object are always the first so many.
    lengths = stops - firsts
    fullest_first = lengths.astype(np.min_scalar_type(lengths.max(initial=0))).argsort(kind="stable")[::-1]
    firsts = take(firsts, fullest_first)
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
CELL = Op("cell", _cell)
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
