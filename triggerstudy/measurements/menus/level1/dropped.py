"""Whether an object that a central NanoAOD has dropped could have changed a decision.

One such object is followed through the graph of the decision, with the bounds on its values: all that is known of a
dropped jet is that its stored pT is at most 29.5 GeV. It does no harm if it certainly fails a cut before it is counted,
or if it only reaches a maximum that then certainly fails. Where that cannot be shown, it is taken to matter.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

from triggerstudy.expressions import graph, ops, origins
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.ops import Shape
from triggerstudy.expressions.steps import constant_value
from triggerstudy.measurements.menus.level1.bounds import FALSE, MISSING, UNKNOWN, Bounds, bounds_of, exactly

# The steps that lead from the object's row in the stored list to a row of some node: selections, combinations and
# reductions. A number says which part of a `concat` it came in.
Trail = tuple[Node | int, ...]

_GATHERING = (ops.TAKE, ops.LOOKUP)


class DroppedObject(NamedTuple):
    """An object that fails one of NanoAOD's cuts.

    Attributes:
        field: The one that is cut on. NanoAOD keeps it from `lowest_kept`, and drops it up to `highest`.
        branch: That of the field.
        lists: Holds the names under which the lengths of its list are read.
    """

    kind: str
    field: str
    lowest_kept: float
    highest: float
    branch: str
    lists: frozenset[str]


class Follower:
    """Follows one dropped object. `parameters` has the lowest and highest value of each."""

    def __init__(self, dropped: DroppedObject, parameters: Mapping[str, Bounds]) -> None:
        self.dropped = dropped
        self._parameters = parameters
        self._changes: dict[Node, set[Trail]] = {}
        self._known_bounds: dict[tuple[Node, Trail], Bounds] = {}

    def may_change(self, root: Node) -> bool:
        """Whether the object could change this value."""
        for node in graph.in_order([root], skip=self._changes.__contains__):
            self._changes[node] = self._changes_to(node)
        return bool(self._changes[root])

    def highest_changed(self, score: Node) -> float:
        """The highest value to which the object could raise a score. Thresholds above it count rightly."""
        if not self.may_change(score):
            return -math.inf
        is_choice = score.op is ops.WHERE and not self.may_change(score.args[0])
        if is_choice or score.op is ops.HIGHER_PRESENT:
            return max(map(self.highest_changed, score.args))
        return max(self._bounds(score, trail).high for trail in self._changes[score])

    # How the object changes the values in other rows than its own

    def _changes_to(self, node: Node) -> set[Trail]:
        trails: set[Trail] = set()
        if node.op in _GATHERING:
            values, index = node.args
            trails = self._moved(self._changes[values], _steps(index)) | self._changes[index]
        else:
            for argument in node.args:
                trails |= self._changes[argument]
        trails |= {(*trail, node) for trail in self._taken_in_by(node)}
        if node.kind is Kind.BOOL:
            return {trail for trail in trails if self._bounds(node, trail) != FALSE}
        return trails

    def _taken_in_by(self, node: Node) -> set[Trail]:
        """The trails by which the object is in a list that this node reduces or picks from, and matters there."""
        if node.op.shape is Shape.REDUCE:
            values, owner, _ = node.args
            without_effect = FALSE if node.op in (ops.ANY, ops.COUNT) else MISSING
            trails = {trail for trail in self._rows(owner) if self._bounds(values, trail) != without_effect}
        elif node.op is ops.PLACE_IN_LIST:
            trails = {trail for trail in self._rows(node.args[0]) if not self._comes_last(trail)}
        elif node.op is ops.LIST_LENGTHS or node.op.picks_by_position:
            trails = self._rows(node.args[0])
        else:
            return set()
        # A muon without an unconstrained pT is kept, and only that value is lost.
        if self.dropped.field == "upt" and self.dropped.branch not in origins.branches_read(node):
            return set()
        return trails

    def _comes_last(self, trail: Trail) -> bool:
        """The stored lists fall in pT, so an object that was dropped for its pT moves no other."""
        is_in_stored_order = all(isinstance(step, Node) and step.op is ops.FILTER for step in trail)
        return is_in_stored_order and self.dropped.field == "pt"

    # Which rows the object is in

    def _rows(self, owner: Node) -> set[Trail]:
        """The trails by which it is in the lists that have this owner."""
        first, *steps = _steps(owner)
        trails: set[Trail] = set()
        if first.op is ops.OWNER and not self.dropped.lists.isdisjoint(origins.branches_read(first)):
            trails = {()}
        elif first.op is ops.JOINED:
            for number, part in enumerate(first.args):
                trails |= {(*trail, number) for trail in self._rows(part)}
        else:
            trails = self._combined_in(first)
        for step in steps:
            trails = self._moved(trails, [step]) | self._combined_in(step)
        return trails

    def _combined_in(self, step: Node) -> set[Trail]:
        """If the step repeats rows for each member of a list, the trails by which the object is such a member."""
        if step.op is not ops.OUTER:
            return set()
        (combination,) = step.args
        members = graph.node(ops.INNER, combination)
        return self._moved(self._rows(combination.args[0]), [members])

    def _moved(self, trails: set[Trail], steps: list[Node]) -> set[Trail]:
        """After these steps, of which a selection may end a trail."""
        for step in steps:
            if step.op is ops.FILTER:
                trails = {trail for trail in trails if self._bounds(step.args[0], trail) != FALSE}
            trails = {(*trail, step) for trail in trails}
        return trails

    # What is known of the values in its rows

    def _bounds(self, node: Node, trail: Trail) -> Bounds:
        """Of a node's value in the row at the end of the trail."""
        if (node, trail) not in self._known_bounds:
            self._known_bounds[node, trail] = self._find_bounds(node, trail)
        return self._known_bounds[node, trail]

    def _find_bounds(self, node: Node, trail: Trail) -> Bounds:
        if node.op is ops.PARAMETER:
            name, value = node.data
            return self._parameters.get(name, exactly(value))
        if node.constant and not node.parameters:
            return exactly(constant_value(node)) if node.kind.is_number else UNKNOWN
        if node.op is ops.BRANCH:
            is_cut_field = node.data == self.dropped.branch and not trail
            return Bounds(0, self.dropped.highest) if is_cut_field else UNKNOWN
        if node.op is ops.SPREAD or (node.op is ops.CAST and node.kind.floating):
            return self._bounds(node.args[0], trail)
        if node.op in _GATHERING:
            return self._bounds_before_gathering(node, trail)
        if node.op in (ops.MAX, ops.NTH):
            return self._bounds_of_highest(node, trail)
        if node.op is ops.JOINED and trail and isinstance(trail[-1], int):
            return self._bounds(node.args[trail[-1]], trail[:-1])
        if node.op.shape is Shape.ELEMENTWISE:
            return bounds_of(node.op, [self._bounds(argument, trail) for argument in node.args])
        return UNKNOWN

    def _bounds_before_gathering(self, node: Node, trail: Trail) -> Bounds:
        values, index = node.args
        steps = tuple(_steps(index))
        before = trail[: -len(steps)]
        if trail != (*before, *steps):
            return UNKNOWN  # the value is that of another object
        pick = steps[0]
        if pick.op.picks_by_position and not (_counts_from_start(pick) and self._comes_last(before)):
            return UNKNOWN  # without it, another object would stand in its place
        return self._bounds(values, before)

    def _bounds_of_highest(self, node: Node, trail: Trail) -> Bounds:
        """Where the object changes a maximum, that is no higher than the object's value, with it or without it."""
        reduction = node.args[0] if node.op is ops.NTH else node
        if not trail or trail[-1] is not reduction:
            return UNKNOWN
        return Bounds(-math.inf, self._bounds(reduction.args[0], trail[:-1]).high)


def _steps(index: Node) -> list[Node]:
    """The indices that an index is composed of, from the first that is applied."""
    if index.op is not ops.TAKE:
        return [index]
    first, rest = index.args
    return [*_steps(first), *_steps(rest)]


def _counts_from_start(pick: Node) -> bool:
    position = pick.args[-1]
    return pick.op is ops.PICK and position.constant and constant_value(position) >= 0
