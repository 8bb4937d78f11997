"""A condition's graph to a recipe for its boxes.

A box is a range of parameter values, as positions in their grids, over which an event or an object passes.
Thresholds become bounds through their scores, a combination keeps a box of its own, and a parameter that has no
score is evaluated at each value of its grid.
"""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from triggerstudy.base import limits
from triggerstudy.base.columns import Array, TooManyRows
from triggerstudy.base.errors import Place, StudyError
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions import graph, ops, scores
from triggerstudy.expressions.graph import Node
from triggerstudy.expressions.program import ProgramBuilder, Slot, Values, constant_value
from triggerstudy.optimize import boxes
from triggerstudy.optimize.boxes import INDEX, Boxes

_MOST_REGIONS = 10 * limits.GRID_EVALUATIONS


class Region(Protocol):
    """Where in the space of parameters each row passes a condition."""

    def boxes(self, values: Values) -> Boxes: ...


def boxes_of(regions: Sequence[Region], values: Values) -> list[Boxes]:
    """Each region's boxes in one chunk."""
    try:
        return [region.boxes(values) for region in regions]
    except TooManyRows as error:
        message = f"the combinations of different cuts multiply to {error.rows:,} in one chunk"
        raise StudyError(f"{message}. Narrow the parameters' ranges, or lower --chunk-size.") from None


@frozen
class _Fixed:
    """A condition that no parameter changes."""

    mask: Slot

    def boxes(self, values: Values) -> Boxes:
        return Boxes(np.flatnonzero(values[self.mask]))


@frozen
class _Bound:
    """A condition with a score, which passes on one side of it."""

    score: Slot
    name: str
    levels: Array  # what the score must exceed at each value of the parameter
    strict: bool

    def boxes(self, values: Values) -> Boxes:
        return boxes.bounded(values[self.score], self.name, self.levels, self.strict)


@frozen
class _And:
    """Where all the parts pass."""

    parts: tuple[Region, ...]
    size: Slot

    def boxes(self, values: Values) -> Boxes:
        table = self.parts[0].boxes(values)
        for part in self.parts[1:]:
            table = boxes.intersection(table, part.boxes(values), values[self.size])
        return table


@frozen
class _Or:
    """Where any of the parts passes."""

    parts: tuple[Region, ...]

    def boxes(self, values: Values) -> Boxes:
        return boxes.union([part.boxes(values) for part in self.parts])


@frozen
class _Any:
    """An event has the boxes of all its objects."""

    inner: Region
    owner: Slot

    def boxes(self, values: Values) -> Boxes:
        table = self.inner.boxes(values)
        return Boxes(values[self.owner].take(table.event), table.low, table.high)


@frozen
class _Taken:
    """A row has the boxes of the row that it was taken from."""

    inner: Region
    index: Slot

    def boxes(self, values: Values) -> Boxes:
        index = values[self.index]
        position, table = self.inner.boxes(values).repeated(index, int(index.max(initial=0)) + 1)
        return Boxes(position, table.low, table.high)


@frozen
class _Grid:
    """A condition that is evaluated at each value of a parameter."""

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
    """Makes regions over the parameters in `grids`, and adds the arrays that they need to a program."""

    def __init__(self, program: ProgramBuilder, grids: Mapping[str, Array], place: Place) -> None:
        self._program = program
        self._grids = grids
        self._place = place
        self._evaluations = 0
        self._regions = 0
        self.without_score: set[str] = set()  # the parameters that have had to be evaluated at each of their values

    def region(self, node: Node, size: Node = graph.EVENTS) -> Region:
        """The region of a condition on `size` rows."""
        self._regions += 1
        if self._regions > _MOST_REGIONS:
            raise StudyError("with its defines written out, this has too many thresholds to vary.", self._place)
        if not self._free(node):
            return _Fixed(self._slot(graph.spread(node, size)))
        # Each part is loosened by itself, so that one that cannot be does not hold back the others.
        if node.op not in (ops.AND, ops.OR):
            node = scores.loosened(node, self._grids)
        if node.op in (ops.AND, ops.OR):
            return self._junction(node, size)
        return self._bound(node) or self._from_inner_condition(node, size) or self._grid(node, size)

    def _slot(self, node: Node) -> Slot:
        return self._program.add(node, self._place)

    def _free(self, node: Node) -> list[str]:
        """The parameters in it that are being optimised."""
        return sorted(node.parameters & self._grids.keys())

    def _junction(self, node: Node, size: Node) -> Region:
        """The region of `and` or `or`. Its parts without a free parameter become one."""
        parts = [arg for arg in node.args if self._free(arg)]
        fixed = [arg for arg in node.args if not self._free(arg)]
        if fixed:
            parts.insert(0, graph.all_of(fixed) if node.op is ops.AND else graph.any_of(fixed))
        regions = tuple(self.region(part, size) for part in parts)
        return _And(regions, self._slot(size)) if node.op is ops.AND else _Or(regions)

    def _bound(self, node: Node) -> Region | None:
        """The region of a threshold, if the node has a score and its level only rises or only falls along the grid."""
        free = self._free(node)
        score = scores.score(node, free[0]) if len(free) == 1 else None
        if score is None:
            return None
        name = free[0]
        thresholds = self._grids[name]
        if score.threshold.op is not ops.PARAMETER:
            at_each_value = [scores.with_value(score.threshold, name, value) for value in thresholds]
            thresholds = np.array([constant_value(threshold) for threshold in at_each_value], float)
        levels = score.sign * thresholds
        steps = np.diff(levels)
        is_monotonic = np.isfinite(levels).all() and ((steps >= 0).all() or (steps <= 0).all())
        return _Bound(self._slot(score.values), name, levels, score.strict) if is_monotonic else None

    def _from_inner_condition(self, node: Node, size: Node) -> Region | None:
        """The region of `not`, `any` or a gather, from that of the condition within."""
        if node.op is ops.NOT and node.args[0].op in (ops.AND, ops.OR):
            (junction,) = node.args
            opposite = graph.any_of if junction.op is ops.AND else graph.all_of
            return self.region(opposite(map(graph.negation, junction.args)), size)
        test = scores.count_test(node)
        if test and test.least == 1 and not test.negated and not self._free(test.limit):  # count(...) >= 1
            node = graph.node(ops.ANY, test.mask, test.owner, test.size, kind=node.kind)
        if node.op is ops.ANY:
            mask, owner, _ = node.args
            if not self._free(owner):
                return _Any(self.region(mask, graph.length(owner)), self._slot(owner))
        if node.op is ops.TAKE:
            mask, index = node.args
            if not self._free(index):
                return _Taken(self.region(mask, graph.length(mask)), self._slot(index))
        return None

    def _grid(self, node: Node, size: Node) -> Region:
        """The last resort: fixes one parameter at each of its values in turn."""
        free = self._free(node)
        if not free:
            return self.region(node, size)

        def cost(name: str) -> tuple[bool, int]:
            """A parameter with a score is kept for last, since it may then need no grid."""
            return scores.score(node, name) is not None, len(self._grids[name])

        name = min(free, key=cost)
        self.without_score.add(name)
        self._evaluations += len(self._grids[name])
        if self._evaluations > limits.GRID_EVALUATIONS:
            message = (
                f"{name} is not a plain threshold here, so this is evaluated at each of its values, and that passes "
                f"the limit of {limits.GRID_EVALUATIONS:,} evaluations. Use larger steps."
            )
            raise StudyError(message, self._place)
        parts = [self.region(scores.with_value(node, name, value), size) for value in self._grids[name]]
        return _Grid(name, tuple(parts))
