"""Puts off a constant scale, as in the variation `Jet_pt: 1.03 * Jet_pt`, until few values are left to multiply.

The product is a float64 for every stored object. A cut on it is a cut on the stored float32 at another threshold, and
the highest of the products is the product of the highest. Both hold exactly, since rounding keeps the order.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from triggerstudy.expressions import graph, ops
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.sharing.thresholds import is_plain_constant
from triggerstudy.expressions.steps import constant_value


class _Scaled(NamedTuple):
    """float32 values, times a positive constant."""

    values: Node
    scale: Node

    def applied_to(self, values: Node) -> Node:
        return graph.node(ops.MULTIPLY, self.scale, values, kind=Kind.DOUBLE)


def with_late_scales(roots: Sequence[Node]) -> list[Node]:
    """Nodes with the same values as these."""
    nodes = list(graph.in_order(roots))
    if not any(node.op is ops.MULTIPLY and _as_scaled(node) for node in nodes):
        return list(roots)
    # How often each node's values are needed. Cuts do not count, since they will use the unscaled values.
    uses = Counter(roots)
    for node in nodes:
        if not _is_cut(node):
            uses.update(node.args)

    new: dict[Node, Node] = {}
    for old in nodes:
        node = old
        if not new.keys().isdisjoint(old.args):
            node = old.with_replaced_args(new)
        scaled = _as_scaled(node.args[0]) if node.args else None
        if scaled:
            node = _scaled_later(node, scaled, is_only_use=uses[old.args[0]] == 1)
        if node is not old:
            new[old] = node
    return [new.get(root, root) for root in roots]


def _as_scaled(node: Node) -> _Scaled | None:
    if node.op is not ops.MULTIPLY or node.kind is not Kind.DOUBLE:
        return None
    values, scale = node.args
    if values.constant:
        scale, values = node.args
    if values.kind is not Kind.SINGLE or values.constant or not is_plain_constant(scale):
        return None
    return _Scaled(values, scale) if 0 < constant_value(scale) < math.inf else None


def _is_cut(node: Node) -> bool:
    return node.op in ops.ORDERINGS and is_plain_constant(node.args[1])


def _scaled_later(node: Node, scaled: _Scaled, is_only_use: bool) -> Node:
    """A node whose first argument is scaled, as one of the plain values where that is less work."""
    if _is_cut(node):
        return _cut_on_plain_values(node, scaled)
    _, *others = node.args
    is_selection = node.op is ops.TAKE and others[0].op is ops.FILTER
    if node.op in (ops.MIN, ops.MAX) or (is_selection and is_only_use):
        return scaled.applied_to(graph.node(node.op, scaled.values, *others, kind=Kind.SINGLE))
    return node


def _cut_on_plain_values(cut: Node, scaled: _Scaled) -> Node:
    """Its threshold is found by trying the cut on the float32 numbers around threshold / scale."""
    threshold = constant_value(cut.args[1])
    scale = constant_value(scaled.scale)
    with np.errstate(all="ignore"):
        guess = np.float32(np.divide(threshold, scale))
        neighbours = np.nextafter(guess, np.array([-np.inf, guess, np.inf], np.float32))
        passes = cut.op.kernel(neighbours.astype(float) * scale, threshold)
    # From the first neighbour that fares otherwise than the lowest, all higher values do.
    changed = neighbours[passes != passes[0]]
    if not len(changed):  # the threshold is missing, or out of range
        return cut
    return graph.compare("<" if passes[0] else ">=", scaled.values, graph.constant(float(changed[0])))
