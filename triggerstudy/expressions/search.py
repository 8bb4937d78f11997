"""Finds each list's combination with the lowest key, without making a row for each combination.

The key is first compiled on stand-ins for the combinations' indices. If it needs them only to fetch fields, it is cut
out of the graph as a small program of its own, which `blocks` runs.
"""

from operator import getitem
from typing import NamedTuple

from triggerstudy.expressions import graph, ops
from triggerstudy.expressions.blocks import Input, Search, Tile, lowest_in_each_list
from triggerstudy.expressions.graph import Node
from triggerstudy.expressions.ops import Op, Shape
from triggerstudy.expressions.program import ProgramBuilder

_INPUT = Op("input", Tile.values, Shape.SOURCE)
_SEARCH = Op("search", lowest_in_each_list, Shape.STRUCTURE, picks_by_position=True)
_SEARCH_RESULT = Op("search result", getitem, Shape.STRUCTURE, repeats=True)


class StandIns(NamedTuple):
    """Indices with one entry for each combination, which are never evaluated."""

    owner: Node  # its list
    members: tuple[Node, ...]  # its first object, its second, and so on


def stand_ins(owner: Node, size: int) -> StandIns:
    """For the combinations of `size` objects from the lists that `owner` describes."""
    members = tuple(graph.node(ops.STAND_IN, owner, data=member) for member in range(size))
    return StandIns(graph.node(ops.STAND_IN, owner, data="owner"), members)


def lowest_combination(key: Node, combination: StandIns, owner: Node, lists: Node) -> list[Node] | None:
    """For each member, its index in each list's best combination, or -1. None if the key needs more than fields."""
    cutter = _Cutter(key, combination)
    own_key = cutter.cut_out(key) if key in cutter.varying else None
    if own_key is None:
        return None
    builder = ProgramBuilder()
    slot = builder.add(own_key)
    data = Search(len(combination.members), builder.build(), slot)
    found = graph.node(_SEARCH, owner, graph.offsets(owner, lists), *cutter.sources, data=data)
    return [graph.node(_SEARCH_RESULT, found, data=member) for member in range(data.size)]


class _Cutter:
    """Rewrites a key so that it reads numbered inputs, and notes the node behind each."""

    def __init__(self, key: Node, combination: StandIns) -> None:
        self._member_at: dict[Node, int | None] = {index: member for member, index in enumerate(combination.members)}
        self._member_at[combination.owner] = None
        self.sources: dict[Node, int] = {}
        self.varying = set(self._member_at)  # the nodes that have a value for each combination
        for node in graph.in_order([key]):
            if not self.varying.isdisjoint(node.args):
                self.varying.add(node)

    def cut_out(self, key: Node) -> Node | None:
        new: dict[Node, Node] = {}

        def is_input(node: Node) -> bool:
            return node not in self.varying or node.op.shape is not Shape.ELEMENTWISE or node.op.is_check

        for node in graph.in_order([key], skip=is_input):
            args = [self._input(arg) if is_input(arg) else new[arg] for arg in node.args]
            if None in args or node.can_refuse:
                return None
            new[node] = graph.node(node.op, *filter(None, args), kind=node.kind, data=node.data)
        return self._input(key) if is_input(key) else new[key]

    def _input(self, node: Node) -> Node | None:
        """A constant is an input too, so that curves and the optimiser still find the parameters in it."""
        source, index = graph.before_repeating(node, is_repeating=self._member_at.__contains__)
        if source in self.varying or not (node.constant or index in self._member_at):
            return None
        member = None if index is None else self._member_at[index]
        number = self.sources.setdefault(source, len(self.sources))
        return graph.node(_INPUT, kind=node.kind, data=Input(number, member))
