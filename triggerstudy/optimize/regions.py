"""A condition's graph to a recipe for its boxes.

Thresholds become bounds through their scores, a combination keeps a box of its own, and a parameter that has no
score is evaluated at each value of its grid.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Protocol

import numpy as np

from triggerstudy.base import limits
from triggerstudy.base.columns import Array
from triggerstudy.base.errors import Place, StudyError
from triggerstudy.expressions import graph, scores
from triggerstudy.expressions.graph import Node
from triggerstudy.expressions.program import ProgramBuilder, Slot, Values, constant_value
from triggerstudy.optimize import boxes
from triggerstudy.optimize.boxes import INDEX, Boxes

_MOST_REGIONS = 10 * limits.GRID_EVALUATIONS


class Region(Protocol):
    def boxes(self, values: Values) -> Boxes: ...


@dataclass(frozen=True)
class _Fixed:
    mask: Slot

    def boxes(self, values: Values) -> Boxes:
        return Boxes(np.flatnonzero(values[self.mask]))


@dataclass(frozen=True)
class _Bound:
    score: Slot
    name: str
    levels: Array
    strict: bool

    def boxes(self, values: Values) -> Boxes:
        return boxes.bounded(values[self.score], self.name, self.levels, self.strict)


@dataclass(frozen=True)
class _Junction:
    parts: tuple[Region, ...]
    size: Slot | None  # only for `and`

    def boxes(self, values: Values) -> Boxes:
        tables, size = [part.boxes(values) for part in self.parts], self.size
        return (
            boxes.union(tables) if size is None else reduce(lambda a, b: boxes.intersection(a, b, values[size]), tables)
        )


@dataclass(frozen=True)
class _Any:
    inner: Region
    owner: Slot

    def boxes(self, values: Values) -> Boxes:
        table = self.inner.boxes(values)
        return Boxes(values[self.owner].take(table.event), table.low, table.high)


@dataclass(frozen=True)
class _Taken:
    inner: Region
    index: Slot

    def boxes(self, values: Values) -> Boxes:
        index = values[self.index]
        position, table = self.inner.boxes(values).repeated(index, int(index.max(initial=0)) + 1)
        return Boxes(position, table.low, table.high)


@dataclass(frozen=True)
class _Grid:
    name: str
    parts: tuple[Region, ...]  # one for each value

    def boxes(self, values: Values) -> Boxes:
        tables = []
        for index, part in enumerate(self.parts):
            table = part.boxes(values)
            at = {self.name: np.full(len(table.event), index, INDEX)}
            tables.append(Boxes(table.event, table.low | at, table.high | at))
        return boxes.fused(boxes.union(tables), self.name)


class RegionBuilder:
    def __init__(self, program: ProgramBuilder, grids: Mapping[str, Array], place: Place) -> None:
        self._program, self._grids, self._place = program, grids, place
        self._evaluations = self._regions = 0

    def _slot(self, node: Node) -> Slot:
        return self._program.add(node, self._place)

    def _free(self, node: Node) -> list[str]:
        return sorted(node.parameters & self._grids.keys())

    def region(self, node: Node, size: Node = graph.EVENTS) -> Region:
        self._regions += 1
        if self._regions > _MOST_REGIONS:
            raise StudyError("with its defines written out, this has too many thresholds to optimise.", self._place)
        if not self._free(node):
            return _Fixed(self._slot(graph.spread(node, size)))
        # Each part is loosened by itself, so that one that cannot be does not hold back the others.
        node = node if node.op in ("and", "or") else scores.loosened(node, self._grids)
        free = self._free(node)
        if len(free) == 1 and node.op not in ("and", "or") and (bound := self._bound(node, free[0])):
            return bound
        if node.op == "not" and node.args[0].op in ("and", "or"):
            join = graph.any_of if node.args[0].op == "and" else graph.all_of
            return self.region(join(map(graph.negation, node.args[0].args)), size)
        if node.op in ("and", "or"):
            return self._junction(node, size)
        if (needed := scores.at_least(node)) and needed[1:] == (1, False) and not self._free(node.args[1]):
            node = graph.node("any", *needed[0], kind=node.kind)
        if node.op == "any" and not self._free(node.args[1]):
            return _Any(self.region(node.args[0], graph.length(node.args[1])), self._slot(node.args[1]))
        if node.op == "take" and not self._free(node.args[1]):
            return _Taken(self.region(node.args[0], graph.length(node.args[0])), self._slot(node.args[1]))
        return self._grid(node, size)

    def _junction(self, node: Node, size: Node) -> Region:
        fixed = [arg for arg in node.args if not self._free(arg)]
        parts = [(graph.all_of if node.op == "and" else graph.any_of)(fixed)] if fixed else []
        regions = tuple(self.region(part, size) for part in (*parts, *filter(self._free, node.args)))
        return _Junction(regions, self._slot(size) if node.op == "and" else None)

    def _bound(self, node: Node, name: str) -> _Bound | None:
        if (score := scores.score(node, name)) is None:
            return None
        grid = self._grids[name]
        if score.threshold.op != "parameter":
            grid = np.array([constant_value(scores.with_value(score.threshold, name, value)) for value in grid], float)
        steps = np.diff(levels := score.sign * grid)
        is_monotonic = np.isfinite(levels).all() and ((steps >= 0).all() or (steps <= 0).all())
        return _Bound(self._slot(score.values), name, levels, score.strict) if is_monotonic else None

    def _grid(self, node: Node, size: Node) -> Region:
        free = self._free(node)
        if not free:
            return self.region(node, size)
        name = min(free, key=lambda name: (scores.score(node, name) is not None, len(self._grids[name])))
        self._evaluations += len(self._grids[name])
        if self._evaluations > limits.GRID_EVALUATIONS:
            message = (
                f"{name} is not a plain threshold here, so this is evaluated at each of its values, and that passes "
                f"the limit of {limits.GRID_EVALUATIONS:,} evaluations. Use larger steps."
            )
            raise StudyError(message, self._place)
        return _Grid(
            name, tuple(self.region(scores.with_value(node, name, value), size) for value in self._grids[name])
        )
