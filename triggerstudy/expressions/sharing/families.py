"""Evaluates a family of requirements, whose legs come from the same collections, as the bits of one word.

For the paths `mu 15, jet 50, delta_r > 0.4` (bit 0) and `mu 5, jet 90, delta_r < 0.8` (bit 1):

1. The candidates are the objects that pass the loosest cuts of all legs: muons above 5 and jets above 50.
2. Each gets a word for each leg. A muon of 20 has 0b11, one of 8 has 0b10, and a jet of 60 has 0b01.
3. The legs are combined, and their words ANDed. The softer muon with that jet has 0b00, and is dropped.
4. delta_r is computed once for the pairs that are left, and its word is ANDed too.
5. An OR over each event's pairs gives the paths that fired.

Two cases take less work. Legs that only have to be different objects skip steps 3 to 5: see `words.MATCHED`. And two
legs of one collection, whose tests do not care which is which, need each pair of objects only once.
"""

import enum
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from triggerstudy.base.frozen import frozen
from triggerstudy.expressions import graph, ops
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.sharing import words
from triggerstudy.expressions.sharing.requirements import (
    OF_LEG,
    Requirement,
    are_distinct,
    is_symmetric,
    values_of_legs,
)
from triggerstudy.expressions.sharing.thresholds import Thresholds, both, either

_MOST_MATCHED_LEGS = 6  # matching keeps a word for each subset of the legs


class Method(enum.Enum):
    """How objects are found for the legs."""

    MATCHING = enum.auto()
    UNORDERED_PAIRS = enum.auto()
    COMBINATIONS = enum.auto()


class Family(NamedTuple):
    """What the requirements that share a word have in common."""

    collections: tuple[Node, ...]  # of each leg
    method: Method

    @property
    def needs_combinations(self) -> bool:
        return self.method is not Method.MATCHING


def family_of(requirement: Requirement) -> Family:
    collections = tuple(leg.collection for leg in requirement.legs)
    if len(set(collections)) > 1 or len(collections) > _MOST_MATCHED_LEGS:
        return Family(collections, Method.COMBINATIONS)
    all_distinct = {are_distinct(collections[0], *pair) for pair in combinations(range(len(collections)), 2)}
    tests = set(requirement.between)
    if tests == all_distinct:
        return Family(collections, Method.MATCHING)
    if len(collections) == 2 and all_distinct <= tests and all(map(is_symmetric, tests)):
        return Family(collections, Method.UNORDERED_PAIRS)
    return Family(collections, Method.COMBINATIONS)


def bits_of(families: dict[Family, list[Requirement]]) -> dict[Requirement, Node]:
    """For each requirement, the mask of the events that meet it."""
    tests_of_legs = defaultdict(list)
    for requirements in families.values():
        for requirement in requirements:
            for leg in requirement.legs:
                tests_of_legs[leg.collection].append(leg.tests)
    candidates = {collection: _Candidates(collection, tests) for collection, tests in tests_of_legs.items()}

    bits = {}
    for family, requirements in families.items():
        for start in range(0, len(requirements), words.BITS_IN_A_WORD):
            paths = requirements[start : start + words.BITS_IN_A_WORD]
            fired = _fired(family, paths, [candidates[collection] for collection in family.collections])
            for number, path in enumerate(paths):
                byte_number, bit_number = divmod(number, words.BITS_IN_A_BYTE)
                byte = graph.node(words.BYTE, fired, kind=Kind.UINT, data=byte_number)
                bits[path] = graph.node(words.BIT, byte, kind=Kind.BOOL, data=bit_number)
    return bits


def _at(values: Node, rows: Node) -> Node:
    """As `graph.take`, without composing indices. A second gather is cheaper for a few objects than for many pairs."""
    return graph.node(ops.TAKE, values, rows, kind=values.kind)


class _Candidates:
    """The objects of a collection that may serve for some leg. All families share their ranks."""

    def __init__(self, collection: Node, tests_of_legs: list[tuple[Node, ...]]) -> None:
        self._thresholds = Thresholds(tests_of_legs)
        needed = self._thresholds.least_needed()
        self._rows = None if needed is graph.TRUE else graph.rows_where(needed, graph.length(collection))
        self.events = self.values(collection)

    def values(self, of_collection: Node) -> Node:
        if self._rows is None:
            return of_collection
        return graph.take(of_collection, self._rows)

    def word(self, tests_of_paths: list[tuple[Node, ...]]) -> Node:
        return self._thresholds.word(tests_of_paths, self.values, graph.length(self.events))


def _fired(family: Family, paths: Sequence[Requirement], candidates: list[_Candidates]) -> Node:
    """For each event, the word of the paths that it meets."""
    leg_words = [each.word([path.legs[leg].tests for path in paths]) for leg, each in enumerate(candidates)]
    if family.needs_combinations:
        combine = _unordered_pairs if family.method is Method.UNORDERED_PAIRS else _combinations
        rows = combine(paths, candidates, leg_words)
        return graph.node(words.ANY_IN_EVENT, rows.word, rows.events, graph.EVENTS, kind=Kind.UINT)
    events = candidates[0].events
    if len(leg_words) == 1:
        return graph.node(words.ANY_IN_EVENT, leg_words[0], events, graph.EVENTS, kind=Kind.UINT)
    return graph.node(words.MATCHED, events, graph.EVENTS, *leg_words, kind=Kind.UINT)


@frozen
class _Combinations:
    """A row for each choice of objects for the legs so far."""

    candidates: list[_Candidates]  # of each leg
    members: tuple[Node, ...]  # for each leg so far, each row's candidate
    events: Node
    word: Node

    def values(self, quantity: Node) -> Node:
        """A quantity that is made from values OF_LEG, for each row."""
        new = {}
        for value in values_of_legs(quantity):
            leg = value.data
            if value.args[0].op is ops.POSITIONS and self._compares_positions(quantity):
                new[value] = self.members[leg]
            else:
                new[value] = _at(self.candidates[leg].values(value.args[0]), self.members[leg])
        for node in graph.in_order([quantity], skip=lambda node: node.op is OF_LEG or node.constant):
            new[node] = node.with_replaced_args(new)
        return new[quantity]

    def _compares_positions(self, test: Node) -> bool:
        """Whether a test only compares the places of two legs' objects in one collection.

        The candidates keep the collection's order, so their own row numbers then give the same answer.
        """
        if test.op not in (ops.NOT_EQUAL, *ops.ORDERINGS) or not _is_cheap(test):
            return False
        first, second = test.args
        same_candidates = self.candidates[first.data] is self.candidates[second.data]
        return same_candidates and first.args == second.args

    def where(self, mask: Node) -> "_Combinations":
        """The rows that pass, and that still satisfy some path."""
        rows = _alive(self.word, mask)
        members = tuple(_at(member, rows) for member in self.members)
        return _Combinations(self.candidates, members, _at(self.events, rows), _at(self.word, rows))

    def with_leg(self, leg: "_Combinations") -> "_Combinations":
        outer, inner = graph.combine(leg.events, graph.EVENTS, self.events)
        members = (*(_at(member, outer) for member in self.members), _at(leg.members[0], inner))
        word = both(_at(self.word, outer), _at(leg.word, inner))
        return _Combinations(self.candidates, members, _at(self.events, outer), word)

    def tested(self, tests_of_paths: list[list[Node]]) -> "_Combinations":
        """After each path's tests between legs. Cheap tests that all paths make come first, and thin the rows."""
        common = [test for test in tests_of_paths[0] if all(test in tests for tests in tests_of_paths)]
        first_tests = [test for test in common if _is_cheap(test)]
        rows = self.where(graph.all_of(map(self.values, first_tests)))
        later_tests = [[test for test in tests if test not in first_tests] for tests in tests_of_paths]
        if not any(later_tests):
            return rows
        # These rows were not thinned by `least_needed`. With an empty set of tests among the others, it asks nothing.
        thresholds = Thresholds([*later_tests, []])
        word = thresholds.word(later_tests, rows.values, graph.length(rows.word))
        return replace(rows, word=both(rows.word, word))


def _is_cheap(test: Node) -> bool:
    """As `a.charge != b.charge` is, or that two legs are different objects."""
    return all(arg.op is OF_LEG for arg in test.args)


def _unordered_pairs(
    paths: Sequence[Requirement], candidates: list[_Candidates], leg_words: list[Node]
) -> _Combinations:
    """Each two objects once. They satisfy a path if they do so either way round."""
    members = graph.node(words.BY_LEGS_SERVED, candidates[0].events, *leg_words)
    events = _at(candidates[0].events, members)
    as_leg_0, as_leg_1 = [_at(word, members) for word in leg_words]
    pairs = graph.node(words.LATER_PAIRS, events, as_leg_0, as_leg_1)
    first = graph.node(ops.OUTER, pairs)
    second = graph.node(ops.INNER, pairs)
    in_order = both(_at(as_leg_0, first), _at(as_leg_1, second))
    swapped = both(_at(as_leg_0, second), _at(as_leg_1, first))
    word = either(in_order, swapped)
    rows = _Combinations(candidates, (_at(members, first), _at(members, second)), _at(events, first), word)
    distinct = are_distinct(paths[0].legs[0].collection, 0, 1)
    return rows.tested([[test for test in path.between if test is not distinct] for path in paths])


def _objects(candidates: list[_Candidates], leg: int, word: Node) -> _Combinations:
    """A row for each of a leg's candidates whose word is not zero."""
    rows = _alive(word, graph.TRUE)
    return _Combinations(candidates, (rows,), _at(candidates[leg].events, rows), _at(word, rows))


def _alive(word: Node, mask: Node) -> Node:
    """The rows that are in a mask, and that still satisfy some path."""
    return graph.rows_where(graph.all_of([graph.compare("!=", word, graph.ZERO), mask]), graph.length(word))


def _combinations(paths: Sequence[Requirement], candidates: list[_Candidates], leg_words: list[Node]) -> _Combinations:
    """Adds one leg at a time, and makes each test as soon as all its legs are there."""
    legs = [_objects(candidates, leg, word) for leg, word in enumerate(leg_words)]
    last_leg = {}  # of those that each test uses
    for path in paths:
        for test in path.between:
            last_leg[test] = max(value.data for value in values_of_legs(test))
    rows = legs[0]
    for number in range(1, len(legs)):
        if number > 1:
            rows = rows.where(graph.TRUE)  # drops those that the last tests left with no path
        tests_of_paths = [[test for test in path.between if last_leg[test] == number] for path in paths]
        rows = rows.with_leg(legs[number]).tested(tests_of_paths)
    return rows
