"""The numpy code behind `search`: it works out the keys of all combinations, and finds each list's lowest.

All lists of one length have the same combinations. So they are taken a block at a time, in which a field is a table
with a row for each position in the lists and a column for each list.

The combinations are cut into tiles by the position of their last member but one, the pivot. In a tile, any choice of
members before the pivot goes with any last member after it. The fields are therefore slices of the tables, which numpy
broadcasts: nothing is copied for each combination, and in `a + b + c` each `a + b` is worked out once.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base import limits
from triggerstudy.base.columns import Array, TooManyRows, take
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions.nearest_mass import MassInputs, contenders
from triggerstudy.expressions.program import Program, Slot, Values

_COMBINATIONS_PER_TILE = 80_000  # fewer are slowed by Python, and more by memory
_FEWEST_TO_CUT_INTO_TILES = 4_000  # combinations, for each tile
_BUFFER_SIZE = 256  # with its usual, larger buffer, numpy copies what it broadcasts


@frozen
class Search:
    """The data of a search's node."""

    size: int  # how many objects make a combination
    inputs: tuple["BlockInput", ...]
    of_objects: Program  # reads the values of its `inputs` in a block, by their numbers
    of_combinations: Program  # reads a `Tile`
    key: Slot  # of the latter
    nearest_mass: MassInputs | None  # a `BlockInput` for each, if the key is the distance of the mass from a target


class BlockInput(NamedTuple):
    """One of the search's arguments."""

    source: int
    is_field: bool  # or else a constant, or a value that the whole list shares


class TileInput(NamedTuple):
    """One of the results of the program of objects."""

    slot: Slot
    member: int | None  # whose value it is; None if the whole list shares it


class _TileLayout(NamedTuple):
    """Combinations whose keys are worked out together."""

    positions: list[Any]  # for each member, the index that picks its rows from a field's table
    numbers: Array  # of the combinations, in the shape to which those indices broadcast


class _Layout(NamedTuple):
    """The combinations of lists of one length, numbered in the order in which loops would meet them."""

    choices: Array  # the positions that they take: a row for each member, and a column for each combination
    tiles: list[_TileLayout]
    single_tile: _TileLayout  # of all of them, whose fields are copied: faster where there are few lists


def _layout(length: int, size: int) -> _Layout:
    count = math.comb(length, size)
    if count > limits.COMBINATIONS_PER_EVENT:
        raise TooManyRows(count)
    # Short lists come up in every chunk. The layouts of long ones are too large to keep.
    return _kept_layout(length, size) if count <= _COMBINATIONS_PER_TILE else _new_layout(length, size)


def _new_layout(length: int, size: int) -> _Layout:
    flat = np.fromiter(itertools.chain.from_iterable(itertools.combinations(range(length), size)), np.intp)
    choices = flat.reshape(-1, size).T.copy()
    *earlier_members, pivots, _last_members = choices
    tiles = []
    for pivot in range(size - 2, length - 1):
        # A row for each choice of the earlier members, and a column for each last member.
        numbers = np.flatnonzero(pivots == pivot).reshape(-1, length - 1 - pivot)
        earlier: list[Any] = [member[numbers[:, :1]] for member in earlier_members]
        if len(earlier) == 1:
            earlier = [np.s_[:pivot, np.newaxis]]  # the same rows, without a copy
        tiles.append(_TileLayout([*earlier, pivot, slice(pivot + 1, None)], numbers))
    return _Layout(choices, tiles, _TileLayout(list(choices), np.arange(len(pivots))))


_kept_layout = lru_cache(maxsize=128)(_new_layout)


class _Group(NamedTuple):
    """The lists of one length, by their numbers."""

    length: int
    lists: Array


class _Block(NamedTuple):
    """Some lists of one length."""

    lists: Array
    objects: Array  # their indices, with a row for each position and a column for each list
    layout: _Layout

    def values(self, source: Any, is_field: bool) -> Any:
        if is_field:
            return take(source, self.objects)
        return take(source, self.lists) if np.ndim(source) else source

    def note_winners(self, winners: Array, result: Array) -> None:
        """Writes the members' indices into the search's result, from the number of each list's best combination."""
        for indices, positions in zip(result, self.layout.choices):
            indices[self.lists] = self.objects[0] + take(positions, winners)


class Tile(NamedTuple):
    """Some of the combinations in a block."""

    of_objects: Values
    layout: _TileLayout

    def values(self, wanted: TileInput) -> Any:
        values = self.of_objects[wanted.slot]
        return values if wanted.member is None else values[self.layout.positions[wanted.member]]


def lowest_in_each_list(offsets: Array, *arguments: Any) -> Array:
    """The index of each member (rows) in each list (columns), or -1, from the inputs' sources and the `Search`."""
    *sources, search = arguments
    result = np.full((search.size, len(offsets) - 1), -1)
    groups = list(_lists_by_length(offsets, shortest=search.size))
    if search.nearest_mass:
        blocks = list(_blocks(offsets, groups, search.size))
        groups = _settle_clear_winners(blocks, _inputs_of(blocks, search.nearest_mass, sources), result)
    blocks = list(_blocks(offsets, groups, search.size))
    for block, inputs in zip(blocks, _inputs_of(blocks, search.inputs, sources)):
        keys = _keys(search, inputs, block)
        lowest = np.fmin.reduce(keys, axis=0)
        block.note_winners(_first_marked(keys == lowest), result)
        result[:, block.lists[np.isnan(lowest)]] = -1
    return result


def _inputs_of(blocks: Sequence[_Block], inputs: Sequence[BlockInput], sources: Sequence[Any]) -> list[Sequence[Any]]:
    """For each block, the values of the inputs."""
    # One input at a time, so that its source stays in the processor's cache while all the blocks pick from it.
    by_input = [[block.values(sources[each.source], each.is_field) for block in blocks] for each in inputs]
    return list(zip(*by_input))


def _settle_clear_winners(blocks: Sequence[_Block], inputs: Sequence[Sequence[Any]], result: Array) -> list[_Group]:
    """Notes the winners by the estimated masses, and returns the lists in which those leave a doubt."""
    doubtful = defaultdict(list)
    for block, own_inputs in zip(blocks, inputs):
        contends = contenders(MassInputs(*own_inputs), block.layout.choices)
        block.note_winners(_first_marked(contends), result)
        # Counted in the narrowest integers, which numpy adds fastest.
        counts = contends.view(np.uint8).sum(axis=0, dtype=np.min_scalar_type(len(contends)))
        doubtful[len(block.objects)].append(block.lists[counts != 1])
    groups = [_Group(length, np.concatenate(parts)) for length, parts in doubtful.items()]
    return [group for group in groups if len(group.lists)]


def _blocks(offsets: Array, groups: Sequence[_Group], size: int) -> Iterator[_Block]:
    for length, lists in groups:
        layout = _layout(length, size)
        largest_tile = max(tile.numbers.size for tile in layout.tiles)
        lists_per_block = math.ceil(_COMBINATIONS_PER_TILE / max(largest_tile, length))
        for own_lists in np.array_split(lists, math.ceil(len(lists) / lists_per_block)):
            yield _Block(own_lists, take(offsets, own_lists) + np.arange(length)[:, np.newaxis], layout)


def _lists_by_length(offsets: Array, shortest: int) -> Iterator[_Group]:
    """A group for each length that occurs."""
    lengths = np.diff(offsets)
    longest = int(lengths.max(initial=0))
    lengths = lengths.astype(np.min_scalar_type(longest))  # small integers sort in one pass
    order = np.argsort(lengths, kind="stable")
    starts = np.searchsorted(take(lengths, order), np.arange(longest + 1, dtype=lengths.dtype))
    for length, (start, stop) in enumerate(itertools.pairwise([*starts.tolist(), len(order)])):
        if length >= shortest and stop > start:
            yield _Group(length, order[start:stop])


def _keys(search: Search, inputs: Sequence[Any], block: _Block) -> Array:
    """A row for each combination, and a column for each list."""
    layout = block.layout
    of_objects = search.of_objects.run_on(inputs)
    keys = np.empty((layout.choices.shape[1], len(block.lists)))
    is_small = keys.size < _FEWEST_TO_CUT_INTO_TILES * len(layout.tiles)
    with np.errstate():  # which also restores the buffer's size
        np.setbufsize(_BUFFER_SIZE)
        for tile in [layout.single_tile] if is_small else layout.tiles:
            keys[tile.numbers] = search.of_combinations.run_on(Tile(of_objects, tile))[search.key]
    return keys


def _first_marked(marks: Array) -> Array:
    """For each column, the first row that is true, or else the last."""
    # Several times faster than argmax, which works through one short column at a time.
    last = len(marks) - 1
    rows_from_end = np.arange(last, -1, -1, dtype=np.min_scalar_type(last))[:, np.newaxis]
    rows: Array = last - (marks.view(np.uint8) * rows_from_end).max(axis=0)
    return rows.astype(np.intp)
