"""Reads a piece of the graph as what it requires of an event: an object for each of some legs, which pass some tests.

`any(m.pt > 15 and j.pt > 50 and delta_r(m, j) > 0.4 for m in Muon[tightId] for j in Jet)` is compiled to selections,
combinations and gathers. Read back, it is

    leg 0: a muon with tightId and pt > 15
    leg 1: a jet with pt > 50
    between them: delta_r(eta and phi of leg 0, eta and phi of leg 1) > 0.4

A leg's own tests are masks over its whole collection. So `abs(eta) < 2.4` is the same node in every path, whatever
that path had selected before it.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from triggerstudy.base.frozen import frozen
from triggerstudy.expressions import graph, kernels, ops
from triggerstudy.expressions.graph import Node
from triggerstudy.expressions.ops import Op, Shape

# (values over a collection), with a leg's number as data: the value for that leg's object. It is never evaluated.
OF_LEG = Op("of leg", kernels.not_flat, Shape.STRUCTURE)


class Leg(NamedTuple):
    """One of the objects that are required."""

    collection: Node  # as its owner: for each object, its event
    tests: tuple[Node, ...]  # masks over the collection


class Requirement(NamedTuple):
    """An event meets it if it has an object for each leg, and these pass the tests between them."""

    legs: tuple[Leg, ...]
    between: tuple[Node, ...]  # of values that are OF_LEG


def of_leg(values: Node, leg: int) -> Node:
    return graph.node(OF_LEG, values, kind=values.kind, data=leg)


def position_of(collection: Node, leg: int) -> Node:
    """Where a leg's object lies in its collection."""
    return of_leg(graph.positions(graph.length(collection)), leg)


def are_distinct(collection: Node, first: int, second: int) -> Node:
    """The test that two legs do not have the same object."""
    positions = [position_of(collection, leg) for leg in sorted([first, second])]
    return graph.compare("!=", *positions)


def values_of_legs(test: Node) -> list[Node]:
    """The OF_LEG nodes that a test between legs is made from."""
    if test.op is OF_LEG:
        return [test]
    inner_nodes = graph.in_order([test], skip=lambda node: node.op is OF_LEG)
    return [arg for node in inner_nodes for arg in node.args if arg.op is OF_LEG]


def is_symmetric(test: Node) -> bool:
    """Whether a test between legs 0 and 1 is the same if they change places, as one of their mass is."""
    symmetry: dict[Node, int] = {}  # 1 if a value stays the same, -1 if its sign flips, and 0 if neither is known
    for node in graph.in_order([test], skip=lambda node: node.op is OF_LEG or node.constant):
        of_args = {1 if arg.constant else symmetry.get(arg, 0) for arg in node.args}
        if of_args == {1} or (of_args == {-1} and node.op is ops.ABS):
            symmetry[node] = 1
        else:
            middle = len(node.args) // 2
            is_mirrored = tuple(map(_of_other_leg, node.args[:middle])) == node.args[middle:]
            symmetry[node] = node.op.symmetry if is_mirrored else 0
    return symmetry[test] == 1


def _of_other_leg(value: Node) -> Node | None:
    if value.op is OF_LEG:
        return of_leg(value.args[0], 1 - value.data)
    return value if value.constant else None


def can_move(op: Op) -> bool:
    """Whether it may be done on other rows than those that it was compiled for."""
    return op.shape is Shape.ELEMENTWISE and not (op.is_check or op.can_refuse or op.is_costly)


def requirement_of(mask: Node, owner: Node) -> Requirement | None:
    """What `any(mask)` requires, where `owner` gives the event of each of the mask's rows. None if that is unclear."""
    taken_whole: set[Node] = set()
    while True:
        try:
            return _Reader(taken_whole).read(mask, owner)
        except RecursionError:  # a test with a very long sum
            return None
        except _Unclear as unclear:
            if not isinstance(unclear.rows, _Selected) or unclear.rows.leg_count > 1:
                return None
            # Something is done to selected objects that cannot be done to all. They count as a collection of their own.
            taken_whole.add(unclear.rows.index)


# How the rows of an array were made from the legs' collections


@frozen(eq=False)
class _Collection:
    owner: Node
    leg: int
    leg_count: int = 1


@frozen(eq=False)
class _Selected:
    index: Node  # a FILTER
    among: "_Rows"
    leg_count: int


@frozen(eq=False)
class _Combined:
    pairing: Node  # a COMBINE
    outer: "_Rows"
    inner: "_Rows"
    leg_count: int


_Rows = _Collection | _Selected | _Combined


class _Unclear(Exception):
    """Values on these rows are no plain function of the legs' objects."""

    def __init__(self, rows: _Rows | None) -> None:
        self.rows = rows


@dataclass
class _Reader:
    """Follows an array's rows back to collections, and gathers the tests that it meets on the way."""

    taken_whole: set[Node]  # selections that are not looked into
    collections: list[Node] = field(default_factory=list)  # of each leg
    tests: list[Node] = field(default_factory=list)
    known: dict[tuple[Node, _Rows], Node] = field(default_factory=dict)

    def read(self, mask: Node, owner: Node) -> Requirement:
        self._add_tests(mask, self._rows_in_events(owner))
        own_tests: list[list[Node]] = [[] for _ in self.collections]
        between = []
        for test in self.tests:
            if test.op is OF_LEG:
                own_tests[test.data] += graph.conjuncts(test.args[0])
            elif test.constant:
                own_tests[0].append(graph.spread(test, graph.length(self.collections[0])))
            else:
                between.append(self._in_standard_form(test))
        legs = [Leg(collection, tuple(tests)) for collection, tests in zip(self.collections, own_tests)]
        return Requirement(tuple(legs), tuple(between))

    def _add_tests(self, mask: Node, rows: _Rows) -> None:
        for part in graph.conjuncts(mask):
            test = self._by_legs(part, rows)
            if test is not graph.TRUE:
                self.tests += graph.conjuncts(test)

    def _in_standard_form(self, test: Node) -> Node:
        """Loops write `not a == b` to keep two objects apart."""
        if test.op is ops.NOT and test.args[0].op is ops.EQUAL:
            sides = test.args[0].args
            legs = [side.data for side in sides if side.op is OF_LEG]
            if legs and list(sides) == [position_of(self.collections[legs[0]], leg) for leg in legs]:
                return are_distinct(self.collections[legs[0]], *legs)
        return test

    def _rows_in_events(self, events: Node) -> _Rows:
        """The rows of an array, which must hold each row's event. In a loop inside another, it would not."""
        first_leg = len(self.collections)
        rows = self._rows_of(events)
        if self._by_legs(events, rows) is not of_leg(self.collections[first_leg], first_leg):
            raise _Unclear(None)
        return rows

    def _rows_of(self, owner: Node) -> _Rows:
        index = owner
        while index.op is ops.TAKE:
            _, index = index.args
        if index.op is ops.FILTER and index not in self.taken_whole:
            mask, size = index.args
            if size.op is not ops.LENGTH:
                raise _Unclear(None)
            among = self._rows_of(size.args[0])
            self._add_tests(mask, among)
            return _Selected(index, among, among.leg_count)
        if index.op in (ops.OUTER, ops.INNER):
            (pairing,) = index.args
            inner_events, _, outer_events, *bounds = pairing.args
            outer = self._rows_in_events(outer_events)
            inner = self._rows_in_events(inner_events)
            combined = _Combined(pairing, outer, inner, outer.leg_count + inner.leg_count)
            for bound in bounds:
                earlier = graph.take(bound, graph.node(ops.OUTER, pairing))
                self._add_tests(graph.compare(">", graph.node(ops.INNER, pairing), earlier), combined)
            return combined
        self.collections.append(owner)
        return _Collection(owner, len(self.collections) - 1)

    def _by_legs(self, values: Node, rows: _Rows) -> Node:
        """Values on some rows, as a function of the legs' objects."""
        if values.constant:
            return values
        if values.op is ops.SPREAD:
            return values.args[0]
        if isinstance(rows, _Collection):
            return of_leg(values, rows.leg)
        if (values, rows) not in self.known:
            self.known[values, rows] = self._worked_out(values, rows)
        return self.known[values, rows]

    def _worked_out(self, values: Node, rows: _Selected | _Combined) -> Node:
        if values.op is ops.TAKE:
            source, index = values.args
            return self._gathered(source, index, rows)
        if can_move(values.op):
            positions = self._compared_positions(values, rows)
            return _applied(values, positions or [self._by_legs(arg, rows) for arg in values.args])
        target = _pointed_at(values, rows)
        if isinstance(target, _Collection):
            return position_of(target.owner, target.leg)
        raise _Unclear(target or rows)

    def _gathered(self, values: Node, index: Node, rows: _Rows) -> Node:
        """`values` at the rows in `index`."""
        if isinstance(rows, _Collection):
            return of_leg(graph.take(values, index), rows.leg)
        if index.op is ops.TAKE:
            first_index, second_index = index.args
            return self._gathered(graph.take(values, first_index), second_index, rows)
        target = _pointed_at(index, rows)
        if target is None:
            raise _Unclear(rows)
        return self._by_legs(values, target)

    def _compared_positions(self, test: Node, rows: _Rows) -> list[Node] | None:
        """`pairs` compares positions among selected objects. Those in their collection are in the same order."""
        if test.op not in ops.ORDERINGS:
            return None
        first, second = [_pointed_at(arg, rows) for arg in test.args]
        if not (isinstance(first, _Selected) and isinstance(second, _Selected) and first.index is second.index):
            return None
        positions = []
        for side in (first, second):
            source: _Rows = side
            while isinstance(source, _Selected):
                source = source.among
            if not isinstance(source, _Collection):
                return None
            positions.append(position_of(source.owner, source.leg))
        return positions


def _pointed_at(index: Node, rows: _Rows | None) -> _Rows | None:
    """The rows whose numbers an array on `rows` holds, if it is one of the indices that they were made with."""
    if index.op is ops.TAKE:
        earlier_index, later_index = index.args
        return _pointed_at(earlier_index, _pointed_at(later_index, rows))
    if index.op is ops.POSITIONS:
        return rows
    if isinstance(rows, _Selected) and index is rows.index:
        return rows.among
    if isinstance(rows, _Combined) and index.args == (rows.pairing,):
        return rows.outer if index.op is ops.OUTER else rows.inner
    return None


def _applied(operation: Node, args: list[Node]) -> Node:
    """A node's operation on other arguments. If they are all of one leg, it is done on that leg's collection."""
    varying = [arg for arg in args if not arg.constant]
    legs = {arg.data if arg.op is OF_LEG else None for arg in varying}
    leg = legs.pop() if len(legs) == 1 else None
    if leg is None:
        return operation.with_args(args)
    over_collection = [arg if arg.constant else arg.args[0] for arg in args]
    return of_leg(operation.with_args(over_collection), leg)
