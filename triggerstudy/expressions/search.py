"""Finds each list's combination with the lowest key, without making a row for each combination.

The key is first compiled on stand-ins for the combinations' indices. If it needs them only to fetch fields, it is cut
out of the graph as two small programs, which `blocks` runs: one for what each object gives by itself, such as its px,
and one for the rest.
"""

from operator import getitem
from typing import NamedTuple

from triggerstudy.expressions import graph, ops, origins
from triggerstudy.expressions.blocks import BlockInput, Search, Tile, TileInput, lowest_in_each_list
from triggerstudy.expressions.graph import Node
from triggerstudy.expressions.nearest_mass import MassInputs
from triggerstudy.expressions.ops import Op, Shape
from triggerstudy.expressions.program import ProgramBuilder

_BLOCK_INPUT = Op("block input", getitem, Shape.SOURCE)
_TILE_INPUT = Op("tile input", Tile.values, Shape.SOURCE)
_SEARCH = Op("search", lowest_in_each_list, Shape.STRUCTURE, picks_by_position=True, names_lists=True)
_SEARCH_RESULT = Op("search result", getitem, Shape.STRUCTURE)


class StandIns(NamedTuple):
    """Indices with one entry for each combination, which are never evaluated."""

    owner: Node  # its list
    members: tuple[Node, ...]  # its first object, its second, and so on


def stand_ins(owner: Node, size: int) -> StandIns:
    """For the combinations of `size` objects from the lists that `owner` describes."""
    members = tuple(graph.node(ops.STAND_IN, owner, data=member) for member in range(size))
    return StandIns(graph.node(ops.STAND_IN, owner, data="owner"), members)


def lowest_combination(
    key: Node, combination: StandIns, owner: Node, lists: Node, nearest_mass: MassInputs | None
) -> list[Node] | None:
    """For each member, its index in each list's best combination, or -1. None if the key needs more than fields.

    If the key is the distance of the members' mass from a target, `nearest_mass` has that and one member's fields.
    """
    splitter = _KeySplitter(combination)
    search = splitter.search_for(key, nearest_mass)
    if search is None:
        return None
    found = graph.node(_SEARCH, owner, graph.offsets(owner, lists), *splitter.sources, data=search)
    return [graph.node(_SEARCH_RESULT, found, data=member) for member in range(search.size)]


class _Part(NamedTuple):
    """A node of the key, as a node of one of the search's two programs."""

    node: Node
    members: frozenset[int]  # those whose fields it depends on

    @property
    def is_of_one_object(self) -> bool:
        return len(self.members) <= 1


class _Source(NamedTuple):
    """Where a node's values are found among the search's arguments."""

    wanted: BlockInput
    member: int | None  # whose field it is


class _KeySplitter:
    """Rewrites a key as a search's programs, and notes the nodes that those read."""

    def __init__(self, combination: StandIns) -> None:
        self._size = len(combination.members)
        self._member_at: dict[Node, int | None] = {index: member for member, index in enumerate(combination.members)}
        self._member_at[combination.owner] = None
        self._varying = set(self._member_at)  # the nodes that have a value for each combination
        self._of_objects = ProgramBuilder()
        self.sources: dict[Node, int] = {}  # the search's arguments, each with its number
        self._inputs: dict[BlockInput, int] = {}  # what the program of objects reads, each with its number

    def search_for(self, key: Node, nearest_mass: MassInputs | None) -> Search | None:
        for node in graph.in_order([key]):
            if not self._varying.isdisjoint(node.args):
                self._varying.add(node)
        whole = self._cut_out(key) if key in self._varying else None
        if whole is None:
            return None
        of_combinations = ProgramBuilder()
        slot = of_combinations.add(self._for_each_combination(whole))
        inputs = tuple(self._inputs)
        mass_inputs = self._mass_inputs(nearest_mass) if nearest_mass else None
        return Search(self._size, inputs, self._of_objects.build(), of_combinations.build(), slot, mass_inputs)

    def _mass_inputs(self, nodes: MassInputs) -> MassInputs | None:
        """None unless the fields are the objects' own, and the target is the same for a whole list."""
        found = [self._source_of(node) for node in nodes]
        inputs = MassInputs(*(each.wanted if each else None for each in found))
        if None in inputs or inputs.target.is_field or not inputs.pt.is_field:
            return None
        return inputs

    def _is_input(self, node: Node) -> bool:
        return node not in self._varying or node.op.shape is not Shape.ELEMENTWISE or node.op.is_check

    def _cut_out(self, key: Node) -> _Part | None:
        parts: dict[Node, _Part] = {}

        def part_of(node: Node) -> _Part | None:
            return self._input(node) if self._is_input(node) else parts[node]

        for node in graph.in_order([key], skip=self._is_input):
            operands = [part for part in map(part_of, node.args) if part is not None]
            if len(operands) < len(node.args) or node.can_refuse:
                return None
            members = frozenset[int]().union(*(operand.members for operand in operands))
            if len(members) <= 1:
                args = [operand.node for operand in operands]
            else:
                args = [self._for_each_combination(operand) for operand in operands]
            parts[node] = _Part(node.with_args(args), members)
        return part_of(key)

    def _source_of(self, node: Node) -> _Source | None:
        """Even a constant is an argument, so that curves and the optimiser still find the parameters in it."""
        source, index = origins.before_repeating(node, is_repeating=lambda rows: rows in self._member_at)
        if source in self._varying or not (node.constant or index in self._member_at):
            return None
        member = None if index is None else self._member_at[index]
        number = self.sources.setdefault(source, len(self.sources))
        return _Source(BlockInput(number, is_field=member is not None), member)

    def _input(self, node: Node) -> _Part | None:
        source = self._source_of(node)
        if source is None:
            return None
        number = self._inputs.setdefault(source.wanted, len(self._inputs))
        read = graph.node(_BLOCK_INPUT, kind=node.kind, data=number)
        return _Part(read, frozenset() if source.member is None else frozenset([source.member]))

    def _for_each_combination(self, part: _Part) -> Node:
        """What depends on one member alone is worked out for each object, and then only fetched."""
        if not part.is_of_one_object:
            return part.node
        wanted = TileInput(self._of_objects.add(part.node), member=min(part.members, default=None))
        return graph.node(_TILE_INPUT, kind=part.node.kind, data=wanted)
