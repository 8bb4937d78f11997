"""All the tests on one quantity as one ranking and one look-up.

Say that paths 0, 1 and 2 ask for pt > 20, pt > 10 and pt > 20, and path 3 for nothing. A value's rank is the number of
the thresholds 10 and 20 that it passes, and a table gives the word of the paths that it satisfies:

    rank 0: 0b1000    rank 1: 0b1010    rank 2: 0b1111

A test that has no threshold, such as `tightId`, ranks its values 0 or 1. The words of all the quantities are ANDed.
That is done in the table, which has a cell for each combination of their ranks, so an object needs just one look-up.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from triggerstudy.expressions import graph, ops
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.ops import Op
from triggerstudy.expressions.sharing import words
from triggerstudy.expressions.sharing.requirements import can_move
from triggerstudy.expressions.steps import constant_value

_MOST_CELLS = 4096  # in a table of words, so that it stays in the processor's cache


class Variable(NamedTuple):
    """A quantity and how it is compared. > and >= are kept apart, since float32 may round two thresholds to one."""

    quantity: Node
    comparison: Op


class Cut(NamedTuple):
    """A test as a threshold on a variable."""

    variable: Variable
    threshold: float


def is_plain_constant(value: Node) -> bool:
    """Whether it can be worked out ahead of the events, with no function of the study's own to call."""
    return value.constant and all(can_move(node.op) for node in graph.in_order([value]))


def cut_of(test: Node) -> Cut:
    """A test that compares with no number is the cut `test > 0`."""
    if test.op in ops.ORDERINGS:
        quantity, limit = test.args
        if is_plain_constant(limit):
            threshold = constant_value(limit)
            if abs(threshold) < graph.EXACT_INTEGERS:  # beyond that, integers and floats need not keep their order
                return Cut(Variable(quantity, test.op), threshold)
    return Cut(Variable(test, ops.GREATER), False)


class Thresholds:
    """The thresholds on each variable in some sets of tests, of which each must hold as a whole."""

    def __init__(self, test_sets: Iterable[Sequence[Node]]) -> None:
        self._cuts: dict[Node, Cut] = {}
        found: dict[Variable, set[float]] = defaultdict(set)
        uses: dict[Variable, int] = defaultdict(int)
        test_sets = list(test_sets)
        for tests in test_sets:
            for test in tests:
                if test not in self._cuts:
                    self._cuts[test] = cut_of(test)
                found[self._cuts[test].variable].add(self._cuts[test].threshold)
            for variable in {self._cuts[test].variable for test in tests}:
                uses[variable] += 1
        self._loosest_first = {
            variable: sorted(thresholds, reverse=ops.ORDERINGS[variable.comparison].sign < 0)
            for variable, thresholds in found.items()
        }
        self._common = [variable for variable in found if uses[variable] == len(test_sets)]
        # A threshold that all the sets share needs no table, since `least_needed` has dealt with it.
        settled = [variable for variable in self._common if len(found[variable]) == 1]
        self._groups = self._grouped(variable for variable in found if variable not in settled)

    def least_needed(self) -> Node:
        """The mask of the rows that pass the loosest threshold on each variable that all the sets use."""
        loosest = [Cut(variable, self._loosest_first[variable][0]) for variable in self._common]
        test_of = {cut: test for test, cut in self._cuts.items()}
        return graph.all_of(test_of[cut] for cut in loosest)

    def word(self, tests_of_paths: Sequence[Sequence[Node]], on_rows: Callable[[Node], Node], size: Node) -> Node:
        """For each of `size` rows that pass `least_needed`, the word of the paths whose tests it passes.

        `on_rows` gives a quantity's values in those rows.
        """
        all_paths = (1 << len(tests_of_paths)) - 1
        dtype = np.min_scalar_type(all_paths).name
        tables = self._tables(tests_of_paths, all_paths)
        factors = []
        for variables in self._groups:
            if not any(self._rejects(variable, tables, all_paths) for variable in variables):
                continue
            ranks = [self._rank(variable, on_rows) for variable in variables]
            cell = graph.node(words.CELL, *ranks, data=tuple(map(self._rank_count, variables)))
            of_ranks = [tables.get(variable, [all_paths] * self._rank_count(variable)) for variable in variables]
            table = words.Table(tuple(map(tuple, of_ranks)), dtype)
            factors.append(graph.node(words.LOOKED_UP, cell, kind=Kind.UINT, data=table))
        if not factors:
            return graph.node(words.FILLED, size, kind=Kind.UINT, data=all_paths)
        return reduce(both, factors)

    def _rank_count(self, variable: Variable) -> int:
        """How many different ranks its values can have."""
        return len(self._loosest_first[variable]) + 1

    def _cell_count(self, variables: list[Variable]) -> int:
        return math.prod(map(self._rank_count, variables))

    def _rank(self, variable: Variable, on_rows: Callable[[Node], Node]) -> Node:
        thresholds = tuple(self._loosest_first[variable])
        return graph.node(words.RANK, on_rows(variable.quantity), data=(variable.comparison, thresholds))

    def _rejects(self, variable: Variable, tables: dict[Variable, list[int]], all_paths: int) -> bool:
        """Whether some row that passes `least_needed` may fail one of these paths on this variable."""
        lowest_rank = 1 if variable in self._common else 0
        return variable in tables and tables[variable][lowest_rank] != all_paths

    def _grouped(self, variables: Iterable[Variable]) -> list[list[Variable]]:
        """In groups whose ranks together have few enough cells for one table."""
        groups: list[list[Variable]] = []
        for variable in variables:
            with_room = [group for group in groups if self._cell_count([*group, variable]) <= _MOST_CELLS]
            if with_room:
                with_room[0].append(variable)
            else:
                groups.append([variable])
        return groups

    def _tables(self, tests_of_paths: Sequence[Sequence[Node]], all_paths: int) -> dict[Variable, list[int]]:
        """For each variable that these paths test, the word of the paths that each of its ranks satisfies."""
        tables: dict[Variable, list[int]] = {}
        for path, tests in enumerate(tests_of_paths):
            for test in tests:
                variable, threshold = self._cuts[test]
                thresholds = self._loosest_first[variable]
                table = tables.setdefault(variable, [all_paths] * (len(thresholds) + 1))
                for failing_rank in range(thresholds.index(threshold) + 1):
                    table[failing_rank] &= ~(1 << path)
        return tables


def both(first: Node, second: Node) -> Node:
    """The word of the paths that are in both words."""
    return first if first is second else graph.node(words.BOTH, first, second, kind=Kind.UINT)


def either(first: Node, second: Node) -> Node:
    """The word of the paths that are in either word."""
    return first if first is second else graph.node(words.EITHER, first, second, kind=Kind.UINT)
