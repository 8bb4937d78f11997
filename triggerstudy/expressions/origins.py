"""Where a node's values come from: which branches, and which rows of them."""

from collections.abc import Callable
from typing import NamedTuple

from triggerstudy.expressions import graph, ops
from triggerstudy.expressions.graph import Node

_MOST_FACTORS = 1000  # defines that square each other make a product that is too long to write out


class Repetition(NamedTuple):
    """Values, and the rows at which they are repeated for combinations, if they are."""

    values: Node
    rows: Node | None


def _repeats(index: Node) -> bool:
    return index.op.repeats


def before_repeating(value: Node, is_repeating: Callable[[Node], bool] = _repeats) -> Repetition:
    """A field of objects in combinations, as that of the objects that were selected to be combined."""
    if value.op is not ops.TAKE:
        return Repetition(value, None)
    values, index = value.args
    while not is_repeating(index):
        if index.op is not ops.TAKE:
            return Repetition(value, None)
        selection, rest = index.args
        if is_repeating(selection):
            break
        values = graph.take(values, selection)
        index = rest
    return Repetition(values, index)


def is_stored(value: Node) -> bool:
    """Whether these are a branch's own values, or some of them."""
    source = value.args[0] if value.op is ops.TAKE else value
    return source.op is ops.BRANCH


def branches_read(root: Node) -> set[str]:
    """The names of the branches whose values, or the lengths of whose lists, go into a node."""
    return {each.data for each in graph.in_order([root]) if each.op in (ops.BRANCH, ops.BRANCH_OFFSETS)}


def plain_factor(product: Node, branch: str) -> Node | None:
    """The branch's node, if it stands exactly once in a product, as a plain factor."""
    pending = [product]
    factors: list[Node] = []
    others: list[Node] = []
    while pending and len(factors) + len(others) < _MOST_FACTORS:
        factor = pending.pop()
        if factor.op is ops.MULTIPLY:
            pending += factor.args
        elif factor.op is ops.TAKE:  # an event's factor, repeated for its objects
            pending.append(factor.args[0])
        elif factor.op is ops.DIVIDE:
            numerator, denominator = factor.args
            pending.append(numerator)
            others.append(denominator)
        elif factor.op is ops.BRANCH and factor.data == branch:
            factors.append(factor)
        else:
            others.append(factor)
    if len(factors) != 1 or any(branch in branches_read(other) for other in others):
        return None
    return factors[0]
