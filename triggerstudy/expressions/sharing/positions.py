"""Fetches together the many positions that are picked from one list, as with trigger bits: bits[0], bits[1], ...

Picking each by itself jumps through the whole of the list's memory every time.
"""

from collections import defaultdict
from collections.abc import Sequence
from operator import getitem
from typing import NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.expressions import graph, ops
from triggerstudy.expressions.graph import Kind, Node

_FEWEST_POSITIONS = 16
_VALUES_PER_BLOCK = 65_536  # so that a block's lists and indices stay in the cache


class _Lists(NamedTuple):
    """A list in each event."""

    values: Node
    offsets: Node


def _at_positions(values: Array, offsets: Array, positions: tuple[int, ...]) -> Array:
    """A table with the shape (position, event). It has NaN or 0 past the end of a list, as `kernels.lookup` gives."""
    wanted = np.array(positions)[:, np.newaxis]
    starts = offsets[:-1]
    table = np.empty((len(wanted), len(starts)), values.dtype)
    events_per_block = _VALUES_PER_BLOCK // len(wanted) + 1
    if len(values):  # numpy cannot take from an empty array, and every cell is then blanked below
        for first in range(0, len(starts), events_per_block):
            block = slice(first, first + events_per_block)
            table[:, block] = values.take(starts[block] + wanted, mode="clip")
    lengths = np.diff(offsets)
    if np.any(lengths <= wanted.max()):
        table[lengths <= wanted] = np.nan if values.dtype.kind == "f" else 0
    return table


_AT_POSITIONS = ops.Op("at positions", _at_positions, ops.Shape.STRUCTURE)
_ROW = ops.Op("row", getitem, ops.Shape.STRUCTURE)
_LENGTHS = ops.Op("lengths", np.diff, ops.Shape.STRUCTURE)


def with_shared_positions(roots: Sequence[Node]) -> list[Node]:
    """Nodes with the same values as these."""
    nodes = list(graph.in_order(roots))
    lookups: dict[_Lists, list[Node]] = defaultdict(list)
    for node in nodes:
        if node.op is ops.LOOKUP and _picks_a_fixed_position(node.args[1]):
            values, pick = node.args
            _owner, offsets, _groups, _position = pick.args
            if values.op is ops.BRANCH and offsets.op is ops.BRANCH_OFFSETS:
                lookups[_Lists(values, offsets)].append(node)

    new: dict[Node, Node] = {}
    for lists, of_lists in lookups.items():
        if len(of_lists) >= _FEWEST_POSITIONS:
            new |= _from_one_table(lists, of_lists)
    if not new:
        return list(roots)
    for node in nodes:
        if node not in new and not new.keys().isdisjoint(node.args):
            new[node] = node.with_replaced_args(new)
    return [new.get(root, root) for root in roots]


def _picks_a_fixed_position(index: Node) -> bool:
    """In each event's list, and counted from its start."""
    if index.op is not ops.PICK:
        return False
    _owner, _offsets, groups, position = index.args
    is_fixed = position.op is ops.CONSTANT and position.kind is Kind.INT
    return is_fixed and position.data >= 0 and groups is graph.positions(graph.EVENTS)


def _from_one_table(lists: _Lists, lookups: list[Node]) -> dict[Node, Node]:
    """What replaces each look-up, and each test of whether its list is long enough."""
    picks = [lookup.args[1] for lookup in lookups]
    positions = [pick.args[-1] for pick in picks]
    numbers = tuple(position.data for position in positions)
    table = graph.node(_AT_POSITIONS, lists.values, lists.offsets, kind=lists.values.kind, data=numbers)
    lengths = graph.node(_LENGTHS, lists.offsets)
    new = {}
    for row, (lookup, pick, position) in enumerate(zip(lookups, picks, positions)):
        new[lookup] = graph.node(_ROW, table, kind=lookup.kind, data=row)
        new[graph.compare(">=", pick, graph.ZERO)] = graph.compare(">", lengths, position)
    return new
