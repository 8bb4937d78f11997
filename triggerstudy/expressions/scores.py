"""A threshold is a score: `any(x > t)` is `max(x) > t`, and `count(x > t) >= n` is `nth(x, n) > t`.

These are rewrites of the graph, so curves and the optimiser need no evaluator of their own.
"""

import itertools
import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import reduce

from triggerstudy.expressions import graph
from triggerstudy.expressions.graph import Node
from triggerstudy.expressions.program import constant_value

_ALWAYS, _NEVER = graph.constant(math.inf), graph.constant(-math.inf)


@dataclass(frozen=True)
class Score:
    """The condition holds where `values` is above sign × threshold, or at it unless `strict`. NaN never passes."""

    values: Node
    threshold: Node
    sign: int
    strict: bool

    def holding(self, values: Node) -> "Score":
        return replace(self, values=values)


def with_value(root: Node, name: str, value: float) -> Node:
    """The graph with a parameter fixed."""

    def fixed(node: Node) -> Node:
        if node.op == "parameter":
            return graph.constant(float(value) if node.kind.floating else int(value))
        return node

    return graph.rewritten(root, fixed, skip=lambda node: name not in node.parameters)


class _Positional(Exception):
    """A position in a selected list is used, which no mask can stand for."""


def loosened(root: Node, names: Collection[str]) -> Node:
    """The same condition with these parameters moved out of selections of objects and into masks on the reductions.

    `any(Jet[pt > t].btag > 0.5)` becomes `any(Jet.btag > 0.5 and Jet.pt > t)`, so that no set of rows depends on t.
    """
    # For an array of row numbers: which of its entries the original selections would have kept.
    kept: dict[Node, Node] = {}
    tags = itertools.count()  # keep apart selections that differ only in what was moved out

    def depends(node: Node) -> bool:
        return not node.parameters.isdisjoint(names)

    def loosen(node: Node) -> Node:
        args = node.args
        if node.op == "filter" and depends(args[0]):
            tests = args[0].args if args[0].op == "and" else args[:1]
            fixed = graph.spread(graph.all_of(test for test in tests if not depends(test)), args[1])
            rows = graph.node("filter", fixed, args[1], data=next(tags))
            kept[rows] = graph.take(graph.all_of(filter(depends, tests)), rows)
            return rows
        if node.op == "take" and not kept.keys().isdisjoint(args):
            outer = graph.take(kept.get(args[0], graph.TRUE), args[1])
            kept[node] = graph.all_of([outer, kept.get(args[1], graph.TRUE)])
        elif node.op == "outer" and args[0].args[0] in kept:
            kept[node] = graph.take(kept[args[0].args[0]], graph.node("inner", args[0]))
        elif node.op == "pick" and args[0] in kept:
            raise _Positional
        elif node.op == "entries" and args[0] in kept:
            return graph.reduce("count", kept[args[0]], args[0], args[2])
        elif node.op in ("any", "count", "sum", "min", "max", "ranked") and args[1] in kept:
            return graph.node(node.op, _masked(node, kept[args[1]]), *args[1:], kind=node.kind)
        elif node.op == "flag":
            return args[0]  # the check is on the objects that the cut selects, and these are more
        return node

    try:
        return graph.rewritten(root, loosen, skip=lambda node: not depends(node))
    except _Positional:
        return root


def _masked(reduction: Node, kept: Node) -> Node:
    values = reduction.args[0]
    if reduction.op in ("any", "count"):
        return graph.all_of([values, kept])
    if values.kind.floating:
        return graph.optional(values, kept)
    if reduction.op == "sum":
        return graph.choose(kept, values, graph.constant(0), values.kind)
    raise _Positional


def score(condition: Node, name: str) -> Score | None:
    """The score of a loosened condition for one parameter, if it has one."""
    known: dict[Node, Score | None] = {}

    def of(node: Node) -> Score | None:
        if node not in known:
            known[node] = _score(node, name, of) if name in node.parameters else None
        return known[node]

    return of(condition)


def _score(node: Node, name: str, of: Callable[[Node], Score | None]) -> Score | None:
    args = node.args
    if node.op in ("and", "or"):
        return _junction(node, name, of)
    if node.op in ("<", "<=", ">", ">=") and args[1].constant and name not in args[0].parameters:
        values, sign = graph.floating(args[0]), 1 if ">" in node.op else -1
        if values.constant:
            return None
        return Score(values if sign > 0 else _negative(values), args[1], sign, "=" not in node.op)
    if (needed := at_least(node)) is not None:
        (mask, owner, size), rank, negated = needed
        inner = of(mask) if name not in node.args[1].parameters | owner.parameters else None
        found = inner and inner.holding(graph.nth(inner.values, owner, size, graph.constant(rank)))
        return _negated(found) if found and negated else found
    if node.op not in ("not", "take", "any") or any(name in arg.parameters for arg in args[1:]):
        return None
    if (inner := of(args[0])) is None:
        return None
    if node.op == "not":
        return _negated(inner)
    return inner.holding(
        graph.take(inner.values, args[1]) if node.op == "take" else graph.reduce("max", inner.values, *args[1:])
    )


def at_least(node: Node) -> tuple[tuple[Node, ...], int, bool] | None:
    """A test of a count as `count >= n`: the count's arguments, n, and whether the test is the negation of that."""
    if node.op not in ("<", "<=", ">", ">=", "==", "!=") or node.args[0].op != "count" or not node.args[1].constant:
        return None
    limit = constant_value(node.args[1])
    if not abs(limit) < 1e9 or (node.op in ("==", "!=") and limit != 0):
        return None
    rank = math.ceil(limit) if node.op in (">=", "<") else math.floor(limit) + 1
    return (node.args[0].args, rank, node.op in ("<", "<=", "==")) if rank >= 1 else None


def _negative(values: Node) -> Node:
    return graph.elementwise("negative", [values], values.kind)


def _negated(inner: Score) -> Score:
    values = graph.elementwise("higher_present", [inner.values, _NEVER], inner.values.kind)
    return Score(_negative(values), inner.threshold, -inner.sign, not inner.strict)


def _junction(node: Node, name: str, of: Callable[[Node], Score | None]) -> Score | None:
    found = [of(arg) for arg in node.args if name in arg.parameters]
    parts = [part for part in found if part]
    if len(parts) < len(found) or len({(p.threshold, p.sign, p.strict, p.values.kind) for p in parts}) > 1:
        return None
    kind, both = parts[0].values.kind, node.op == "and"
    op = "lower" if both else "higher_present"
    values = reduce(lambda a, b: graph.elementwise(op, [a, b], kind), (part.values for part in parts))
    fixed = [arg for arg in node.args if name not in arg.parameters]
    if both:
        return parts[0].holding(graph.optional(values, graph.all_of(fixed)))
    return parts[0].holding(graph.node("where", graph.any_of(fixed), _ALWAYS, values, kind=kind) if fixed else values)
