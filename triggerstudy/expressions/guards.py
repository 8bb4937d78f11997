"""Keeps a function that refuses some values, such as a correction with a range, from rows whose result is not used.

Arrays are computed whole, so `where(pt > 20, scale(pt), 1)` would call `scale` on every pt. Going down from the result,
we find the rows in which each node is needed, and give each such call that mask.
"""

from collections import defaultdict
from collections.abc import Iterator

from triggerstudy.expressions import graph, ops
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.ops import Shape


def guarded(root: Node) -> Node:
    """The same values, with each call that may refuse made only where they depend on it."""
    if not root.can_refuse:
        return root
    nodes = list(graph.in_order([root], skip=lambda node: not node.can_refuse))
    uses: dict[Node, list[Node]] = defaultdict(list)
    uses[root].append(graph.TRUE)
    needed = {}
    for node in reversed(nodes):
        needed[node] = graph.TRUE if graph.TRUE in uses[node] else graph.any_of(uses[node])
        for argument, mask in _needs_of_arguments(node, needed[node]):
            uses[argument].append(mask)

    new: dict[Node, Node] = {}
    for node in nodes:
        args = [new.get(arg, arg) for arg in node.args]
        if node.op.can_refuse:
            args[0] = graph.all_of([args[0], needed[node]])  # a call's first argument masks its rows
        new[node] = node.with_args(args)
    return new[root]


def _needs_of_arguments(node: Node, needed: Node) -> Iterator[tuple[Node, Node]]:
    """Each argument with the mask of its rows that are needed. No mask depends on a call that may refuse."""
    if node.op in (ops.AND, ops.OR):
        safe = [arg for arg in node.args if not arg.can_refuse]
        undecided = safe if node.op is ops.AND else list(map(graph.negation, safe))
        for arg in node.args:
            yield arg, graph.all_of([needed, *undecided])
    elif node.op is ops.WHERE and not node.args[0].can_refuse:
        test, first, second = node.args
        yield first, graph.all_of([needed, test])
        yield second, graph.all_of([needed, graph.negation(test)])
    elif node.op.shape is Shape.GATHER and not node.args[1].can_refuse:
        values, index = node.args
        size = _size_of(values)
        if size is None:
            yield values, graph.TRUE
        else:
            yield values, graph.node(ops.GATHERED, index, needed, size, kind=Kind.BOOL)
    elif node.op.shape is Shape.REDUCE and not node.args[1].can_refuse:
        values, owner, size = node.args
        yield values, graph.take(needed, owner)
        yield size, graph.TRUE
    else:
        same_rows = node.op.shape is Shape.ELEMENTWISE and node.op not in (ops.ALIGNED, ops.AFTER_CHECK)
        for arg in node.args:
            yield arg, needed if same_rows else graph.TRUE


def _size_of(values: Node) -> Node | None:
    """How many rows the values have, if that is known without any call that may refuse."""
    while values.can_refuse:
        if values.op.shape is Shape.ELEMENTWISE:
            values = next(arg for arg in values.args if not arg.constant)
        elif values.op.shape is Shape.GATHER:
            _, values = values.args
        elif values.op.shape is Shape.REDUCE:
            _, _, size = values.args
            return None if size.can_refuse else size
        else:
            return None
    return graph.length(values)
