"""A threshold is a score: `any(x > t)` is `max(x) > t`, and `count(x > t) >= n` is `nth(x, n) > t`.

One number for each event then gives the cut's decision at every threshold. These are rewrites of the graph, so curves
and the optimiser need no evaluator of their own. A condition is first `loosened`, and then its `score` is found.
"""

import itertools
import math
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from triggerstudy.base.frozen import frozen
from triggerstudy.expressions import graph, ops
from triggerstudy.expressions.graph import Node
from triggerstudy.expressions.guards import guarded
from triggerstudy.expressions.ops import Shape
from triggerstudy.expressions.steps import constant_value

_ALWAYS = graph.constant(math.inf)
_NEVER = graph.constant(-math.inf)
_LARGEST_COUNT = 1e9  # no list is as long; this also keeps out infinity and NaN


@frozen
class Score:
    """The condition holds where `values` is above sign × threshold, or at it unless `strict`. NaN never passes."""

    values: Node
    threshold: Node
    sign: int
    strict: bool

    def holding(self, values: Node) -> "Score":
        """The same test of other values."""
        return replace(self, values=values)


def with_value(root: Node, name: str, value: float) -> Node:
    """The graph with a parameter fixed."""

    def fixed(node: Node) -> Node:
        if node.op is ops.PARAMETER:
            return graph.constant(float(value) if node.kind.floating else int(value))
        return node

    return graph.rewritten(root, fixed, skip=lambda node: name not in node.parameters)


def loosened(root: Node, names: Collection[str]) -> Node:
    """The same condition with these parameters moved out of selections of objects and into masks on the reductions.

    `any(Jet[pt > t].btag > 0.5)` becomes `any(Jet.btag > 0.5 and Jet.pt > t)`, so that no set of rows depends on t.
    """
    root = guarded(root)
    loosener = _Loosener(names)
    try:
        return graph.rewritten(root, loosener.loosen, skip=lambda node: not loosener.depends(node))
    except _CannotMask:
        return root


class _CannotMask(Exception):
    """A selected list is used in a way that no mask can stand for, such as by position."""


class _Loosener:
    """Rewrites one graph node by node, from the leaves up."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = names
        # For an array of row numbers: which of its entries the original selections would have kept.
        self._kept: dict[Node, Node] = {}
        self._tags = itertools.count()  # keep apart selections that differ only in what was moved out

    def depends(self, node: Node) -> bool:
        return not node.parameters.isdisjoint(self._names)

    def loosen(self, node: Node) -> Node:
        if node.op.can_refuse:
            raise _CannotMask  # it would be called on objects that the cut drops
        if node.op is ops.FILTER:
            return self._filter(node)
        if node.op is ops.FLAG:
            return node.args[0]  # the check is on the objects that the cut selects, and these are more
        if node.op.shape is Shape.REDUCE:
            return self._reduction(node)
        if node.op is ops.LIST_LENGTHS:
            owner, _, size = node.args
            return graph.reduce(ops.COUNT, self._kept[owner], owner, size) if owner in self._kept else node
        if node.op.picks_by_position and node.args[0] in self._kept:
            raise _CannotMask
        self._hand_on_mask(node)
        return node

    def _filter(self, node: Node) -> Node:
        mask, size = node.args
        if not self.depends(mask):
            return node
        tests = graph.conjuncts(mask)
        fixed = graph.all_of(test for test in tests if not self.depends(test))
        rows = graph.node(ops.FILTER, graph.spread(fixed, size), size, data=next(self._tags))
        self._kept[rows] = graph.take(graph.all_of(filter(self.depends, tests)), rows)
        return rows

    def _hand_on_mask(self, node: Node) -> None:
        """Rows that are taken from, or combined with, loosened rows are loosened too."""
        kept = self._kept
        if node.op is ops.TAKE and not kept.keys().isdisjoint(node.args):
            values, index = node.args
            kept_before = graph.take(kept.get(values, graph.TRUE), index)
            kept[node] = graph.all_of([kept_before, kept.get(index, graph.TRUE)])
        elif node.op is ops.JOINED and not kept.keys().isdisjoint(node.args):
            masks = [graph.spread(kept.get(part, graph.TRUE), graph.length(part)) for part in node.args]
            kept[node] = graph.node(ops.JOINED, *masks, kind=graph.Kind.BOOL)
        elif node.op is ops.OUTER:
            (combination,) = node.args
            owner = combination.args[0]
            if owner in kept:
                kept[node] = graph.take(kept[owner], graph.node(ops.INNER, combination))

    def _reduction(self, node: Node) -> Node:
        values, owner, size = node.args
        if owner not in self._kept:
            return node
        kept = self._kept[owner]
        if node.op in (ops.ANY, ops.COUNT):
            masked = graph.all_of([values, kept])
        elif values.kind.floating:
            masked = graph.optional(values, kept)
        elif node.op is ops.SUM:
            masked = graph.choose(kept, values, graph.ZERO, values.kind)
        else:
            raise _CannotMask
        return node.with_args([masked, owner, size])


class CountTest(NamedTuple):
    """A test of a count, written as `count(mask) >= least` or as the negation of that."""

    mask: Node
    owner: Node
    size: Node
    least: int
    negated: bool
    limit: Node  # what the count was compared with


def count_test(node: Node) -> CountTest | None:
    """The node as a test that there are at least so many, if it is one."""
    is_equality = node.op in (ops.EQUAL, ops.NOT_EQUAL)
    if node.op not in ops.ORDERINGS and not is_equality:
        return None
    count, limit = node.args
    if count.op is not ops.COUNT or not limit.constant:
        return None
    value = constant_value(limit)
    if not abs(value) < _LARGEST_COUNT or (is_equality and value != 0):
        return None
    # `>= 2.5` and `> 2` both ask for at least 3, and `< 2.5` and `<= 2` for the opposite.
    least = math.ceil(value) if node.op in (ops.GREATER_EQUAL, ops.LESS) else math.floor(value) + 1
    if least < 1:
        return None
    mask, owner, size = count.args
    negated = node.op in (ops.LESS, ops.LESS_EQUAL, ops.EQUAL)
    return CountTest(mask, owner, size, least, negated, limit)


def score(condition: Node, name: str) -> Score | None:
    """The score of a loosened condition for one parameter, if it has one."""
    return _Scorer(name).of(condition)


class _Scorer:
    """Finds scores for one parameter, from the top of a condition down to its comparisons."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._known: dict[Node, Score | None] = {}

    def of(self, node: Node) -> Score | None:
        if node not in self._known:
            self._known[node] = self._find(node) if self._varies(node) else None
        return self._known[node]

    def _varies(self, *nodes: Node) -> bool:
        return any(self._name in node.parameters for node in nodes)

    def _find(self, node: Node) -> Score | None:
        if node.op in (ops.AND, ops.OR):
            return self._junction(node)
        if node.op is ops.JOINED:
            return self._joined(node)
        if node.op in ops.ORDERINGS:
            variable, threshold = node.args
            if threshold.constant and not self._varies(variable):
                return _comparison(variable, threshold, ops.ORDERINGS[node.op])
        test = count_test(node)
        if test is not None:
            return self._count(test)
        if node.op not in (ops.NOT, ops.TAKE, ops.ANY):
            return None
        condition, *rows = node.args
        inner = None if self._varies(*rows) else self.of(condition)
        if inner is None:
            return None
        if node.op is ops.NOT:
            return _negated(inner)
        if node.op is ops.TAKE:
            return inner.holding(graph.take(inner.values, *rows))
        return inner.holding(graph.reduce(ops.MAX, inner.values, *rows))

    def _count(self, test: CountTest) -> Score | None:
        inner = None if self._varies(test.limit, test.owner) else self.of(test.mask)
        if inner is None:
            return None
        found = inner.holding(graph.nth(inner.values, test.owner, test.size, graph.constant(test.least)))
        return _negated(found) if test.negated else found

    def _alike(self, node: Node) -> dict[Node, Score]:
        """The score of each argument that varies, if all have one for the same test, and otherwise none."""
        found = {arg: self.of(arg) for arg in node.args if self._varies(arg)}
        parts = {arg: part for arg, part in found.items() if part is not None}
        tests = {(part.threshold, part.sign, part.strict, part.values.kind) for part in parts.values()}
        return parts if len(parts) == len(found) and len(tests) == 1 else {}

    def _joined(self, node: Node) -> Score | None:
        """Conditions on the parts of a `concat`."""
        parts = self._alike(node)
        if not parts:
            return None
        first = next(iter(parts.values()))
        kind = first.values.kind
        values = [
            parts[arg].values if arg in parts else graph.node(ops.WHERE, arg, _ALWAYS, graph.MISSING, kind=kind)
            for arg in node.args
        ]
        return first.holding(graph.node(ops.JOINED, *values, kind=kind))

    def _junction(self, node: Node) -> Score | None:
        """`and` passes up to the lowest of its parts' scores, and `or` up to the highest."""
        parts = self._alike(node)
        if not parts:
            return None
        first, *others = parts.values()
        values = first.values
        op = ops.LOWER if node.op is ops.AND else ops.HIGHER_PRESENT
        for other in others:
            values = graph.elementwise(op, [values, other.values], values.kind)
        fixed = [arg for arg in node.args if not self._varies(arg)]
        if node.op is ops.AND:
            values = graph.optional(values, graph.all_of(fixed))
        elif fixed:
            values = graph.node(ops.WHERE, graph.any_of(fixed), _ALWAYS, values, kind=values.kind)
        return first.holding(values)


def _comparison(variable: Node, threshold: Node, ordering: ops.Ordering) -> Score | None:
    values = graph.floating(variable)
    if values.constant:
        return None
    if ordering.sign < 0:
        values = graph.negative(values)
    return Score(values, threshold, ordering.sign, ordering.strict)


def _negated(inner: Score) -> Score:
    """What never passed, being missing, now always does."""
    values = graph.elementwise(ops.HIGHER_PRESENT, [inner.values, _NEVER], inner.values.kind)
    return Score(graph.negative(values), inner.threshold, -inner.sign, not inner.strict)
