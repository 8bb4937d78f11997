"""The grid that is searched: the values of each parameter, and how its points are named."""

import math
from collections.abc import Mapping

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen

Indices = Mapping[str, int]  # one point of the grid: for each parameter, the index of its value
Block = Mapping[str, Array]  # rising indices for each of some parameters; its points are all their combinations


@frozen
class ParameterGrid:
    """The values of one parameter."""

    values: Array
    allowed: Array  # the indices that may be chosen
    start: int  # the index of the study's own value
    off: int | None = None  # for a cut that the optimiser adds itself, the index at which it cuts nothing


Grids = Mapping[str, ParameterGrid]


def values_at(grids: Grids, point: Indices) -> dict[str, float]:
    """The parameters' values, without those of added cuts that are off."""
    return {name: float(grid.values[point[name]]) for name, grid in grids.items() if point[name] != grid.off}


def shape_of(block: Block) -> tuple[int, ...]:
    """The number of its indices along each parameter."""
    return tuple(len(indices) for indices in block.values())


def size_of(block: Block) -> int:
    """The number of its points."""
    return math.prod(shape_of(block))


def point_in(block: Block, number: int) -> dict[str, int]:
    """One of a block's points. They are numbered with the last parameter running fastest."""
    positions = np.unravel_index(number, shape_of(block))
    return {name: int(block[name][position]) for name, position in zip(block, positions)}
