"""Finds each list's combination with the lowest key, without making a row for each combination.

All lists of one length have the same combinations. So the key is worked out for a block of such lists at a time, small
enough to stay in the processor's cache, and fetching an object's field copies a whole row of the block.

The key is first compiled on stand-ins for the combinations' indices. If it needs them only to fetch fields, it is cut
out of the graph as a small program of its own.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from operator import getitem
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base import limits
from triggerstudy.base.columns import Array, TooManyRows, take
from triggerstudy.expressions import graph, ops
from triggerstudy.expressions.graph import Node
from triggerstudy.expressions.ops import Op, Shape
from triggerstudy.expressions.program import Program, ProgramBuilder, Slot

_COMBINATIONS_PER_BLOCK = 36_000  # fewer are slowed by Python, and more by memory


class StandIns(NamedTuple):
    """Indices with one entry for each combination, which are never evaluated."""

    owner: Node  # its list
    members: tuple[Node, ...]  # its first object, its second, and so on


def stand_ins(owner: Node, size: int) -> StandIns:
    """For the combinations of `size` objects from the lists that `owner` describes."""
    members = tuple(graph.node(ops.STAND_IN, owner, data=member) for member in range(size))
    return StandIns(graph.node(ops.STAND_IN, owner, data="owner"), members)


@dataclass(frozen=True)
class _Search:
    """The data of a search's node."""

    size: int  # how many objects make a combination
    program: Program
    key: Slot


class _Input(NamedTuple):
    """What the key's own program reads."""

    source: int  # which of the search's arguments
    member: int | None  # whose field it is; None for a constant, or for a value that the whole list shares


def lowest_combination(key: Node, combination: StandIns, owner: Node, lists: Node) -> list[Node] | None:
    """For each member, its index in each list's best combination, or -1. None if the key needs more than fields."""
    cutter = _Cutter(key, combination)
    own_key = cutter.cut_out(key) if key in cutter.varying else None
    if own_key is None:
        return None
    builder = ProgramBuilder()
    slot = builder.add(own_key)
    data = _Search(len(combination.members), builder.build(), slot)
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
        return graph.node(_INPUT, kind=node.kind, data=_Input(number, member))


# Kernels


class _Block:
    """Some lists of one length. Its arrays are flat, and run through the lists for each combination in turn."""

    def __init__(self, sources: Sequence[Any], lists: Array, objects: Array, choices: Array) -> None:
        self._sources = sources
        self._lists = lists
        self._objects = objects  # a row for each position in the lists
        self._choices = choices
        self._by_position: dict[int, Array] = {}

    def values(self, wanted: _Input) -> Any:
        """Each input is fetched only when its turn comes, so that few arrays are in the cache at once."""
        source = self._sources[wanted.source]
        if wanted.member is None:
            return np.tile(take(source, self._lists), self._choices.shape[1]) if np.ndim(source) else source
        if wanted.source not in self._by_position:
            self._by_position[wanted.source] = take(source, self._objects)
        return self._by_position[wanted.source].take(self._choices[wanted.member], axis=0).ravel()


_INPUT = Op("input", _Block.values, Shape.SOURCE)


def _search(_owner: Array, offsets: Array, *arguments: Any) -> Array:
    """A row for each member and a column for each list, from the inputs' sources and the `_Search`."""
    *sources, search = arguments
    lengths = np.diff(offsets)
    result = np.full((search.size, len(lengths)), -1)
    for length in map(int, np.flatnonzero(np.bincount(lengths))):
        if length < search.size:
            continue
        choices = _choices(length, search.size)
        lists = np.flatnonzero(lengths == length)
        lists_per_block = math.ceil(_COMBINATIONS_PER_BLOCK / choices.shape[1])
        for start in range(0, len(lists), lists_per_block):
            block = lists[start : start + lists_per_block]
            firsts = take(offsets, block)
            objects = firsts + np.arange(length)[:, np.newaxis]
            keys = search.program.run_on(_Block(sources, block, objects, choices))[search.key].reshape(-1, len(block))
            lowest = np.fmin.reduce(keys, axis=0)
            winners = (keys == lowest).argmax(axis=0)
            result[:, block] = np.where(np.isnan(lowest), -1, firsts + choices[:, winners])
    return result


def _choices(length: int, size: int) -> Array:
    """The positions in a list that each combination takes: a row for each member, and a column for each combination."""
    count = math.comb(length, size)
    if count > limits.COMBINATIONS_PER_EVENT:
        raise TooManyRows(count)
    flat = np.fromiter(itertools.chain.from_iterable(itertools.combinations(range(length), size)), np.intp)
    return flat.reshape(count, size).T.copy()


_SEARCH = Op("search", _search, Shape.STRUCTURE, picks_by_position=True)
_SEARCH_RESULT = Op("search result", getitem, Shape.STRUCTURE, repeats=True)
