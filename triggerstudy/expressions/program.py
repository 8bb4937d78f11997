"""A graph as a flat, picklable list of steps, and its evaluation on one chunk of events."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base import limits
from triggerstudy.base.columns import Chunk, Column, TooManyRows
from triggerstudy.base.errors import Place, StudyError
from triggerstudy.expressions import graph, kernels, ops
from triggerstudy.expressions.graph import Node
from triggerstudy.expressions.guards import guarded
from triggerstudy.expressions.ops import Op, Shape

# The first two size a piece before it is evaluated. The third catches what cannot be foreseen, such as combinations.
_EVENT_VALUES_PER_PIECE = 40_000_000  # its events, times the arrays that are held at once
_OBJECTS_PER_PIECE = 2_000_000  # in any one list branch
_BYTES_PER_PIECE = 200_000_000  # in all the arrays that are held at once
_PARTS_OF_A_FULL_PIECE = 4

Slot = int  # the number of a step, by which its result is found
Values = Mapping[Slot, Any]


class _Step(NamedTuple):
    op: Op
    args: tuple[Slot, ...]
    data: Any
    dtype: str
    constant: bool
    place: Place | None  # of the expression that first asked for it
    expired: tuple[Slot, ...]  # results that no later step needs, so that memory is reused while it is still in cache


class _Input(NamedTuple):
    name: str
    dtype: str
    is_offsets: bool


class _PieceTooLarge(Exception):
    """The events must be evaluated in this many parts."""

    def __init__(self, parts: int) -> None:
        self.parts = parts


@dataclass(frozen=True)
class Program:
    """Steps that compute, from the columns of a chunk, everything that was asked of a `ProgramBuilder`."""

    steps: tuple[_Step, ...]
    inputs: tuple[_Input, ...]

    @property
    def branches(self) -> tuple[str, ...]:
        """The columns that a chunk must hold."""
        return tuple(column.name for column in self.inputs)

    def empty_chunk(self) -> Chunk:
        """A chunk with the right columns and no events."""
        columns = {}
        for column in self.inputs:
            offsets = np.zeros(1, np.int64) if column.is_offsets else None
            columns[column.name] = Column(np.empty(0, column.dtype), offsets)
        return Chunk(columns, 0, 0)

    def run(self, chunk: Chunk) -> Values:
        """Evaluates the chunk at once, however much memory that takes."""
        return self._run(chunk, can_split=False)

    def run_on(self, inputs: object) -> Values:
        """For a small program within a step of another, whose SOURCE operations read `inputs` in place of a chunk."""
        values: dict[Slot, Any] = {}
        for slot, step in enumerate(self.steps):
            values[slot] = _compute(step, values, inputs)
            for expired in step.expired:
                del values[expired]
        return values

    def run_in_pieces(self, chunk: Chunk, most_events: int) -> Iterator[tuple[Chunk, Values]]:
        """Evaluates the chunk in order, in pieces whose memory is bounded however large the events are."""
        arrays_held = max(accumulate(1 - len(step.expired) for step in self.steps), default=1)
        most_events = min(most_events, _EVENT_VALUES_PER_PIECE // arrays_held + 1)
        pending = list(chunk.pieces(max(1, math.ceil(len(chunk) / most_events))))
        pending.reverse()
        while pending:
            piece = pending.pop()
            try:
                yield piece, self._run(piece, can_split=piece.can_split)
            except _PieceTooLarge as error:
                parts = list(piece.pieces(min(error.parts, len(piece))))
                pending += reversed(parts)

    def _run(self, chunk: Chunk, can_split: bool) -> Values:
        if can_split and chunk.most_objects() > _OBJECTS_PER_PIECE:
            raise _PieceTooLarge(math.ceil(chunk.most_objects() / _OBJECTS_PER_PIECE))
        values: dict[Slot, Any] = {}
        bytes_held = 0  # in arrays: the few steps that give a pair of them are soon taken apart
        with np.errstate(all="ignore"):
            for slot, step in enumerate(self.steps):
                try:
                    values[slot] = _compute(step, values, chunk)
                except kernels.BadValues as error:
                    raise StudyError(f"{error}.", step.place) from None
                except TooManyRows as error:
                    if can_split:
                        # Twice as many parts as it would take if the combinations were spread evenly.
                        raise _PieceTooLarge(2 * error.rows // limits.COMBINATIONS_PER_EVENT + 1) from None
                    raise _too_many_combinations(error.rows, step.place) from None
                bytes_held += getattr(values[slot], "nbytes", 0)
                for expired in step.expired:
                    bytes_held -= getattr(values.pop(expired), "nbytes", 0)
                if can_split and bytes_held > _BYTES_PER_PIECE:
                    raise _PieceTooLarge(_PARTS_OF_A_FULL_PIECE)
        return values


def _compute(step: _Step, values: Values, chunk: object) -> Any:
    op = step.op
    args = [chunk] if op.shape is Shape.SOURCE else [values[arg] for arg in step.args]
    if step.data is not None:
        args.append(step.data)
    result = op.kernel(*args, dtype=step.dtype) if op.takes_dtype else op.kernel(*args)
    return np.asarray(result).item() if step.constant else result


def _too_many_combinations(rows: int, place: Place | None) -> StudyError:
    message = (
        f"one event has {rows:,} combinations, and the limit is {limits.COMBINATIONS_PER_EVENT:,}. "
        "Select fewer objects before the loops."
    )
    return StudyError(message, place)


class ProgramBuilder:
    """Collects the nodes whose values are wanted. What they share is computed once."""

    def __init__(self) -> None:
        self._slots: dict[Node, Slot] = {}
        self._places: list[Place | None] = []
        self._outputs: set[Slot] = set()

    def add(self, root: Node, place: Place | None = None) -> Slot:
        """Asks for a node's values. Errors in its evaluation are reported at `place`."""
        root = guarded(root)
        for node in graph.in_order([root], skip=self._slots.__contains__):
            self._slots[node] = len(self._slots)
            self._places.append(place)
        self._outputs.add(self._slots[root])
        return self._slots[root]

    def build(self) -> Program:
        expired = self._expired_after_each_step()
        steps = []
        inputs = []
        for node, slot in self._slots.items():
            args = tuple(self._slots[arg] for arg in node.args)
            dtype = node.kind.value
            place = self._places[slot]
            steps.append(_Step(node.op, args, node.data, dtype, node.constant, place, tuple(expired[slot])))
            if node.op in (ops.BRANCH, ops.BRANCH_OFFSETS):
                inputs.append(_Input(node.data, dtype, is_offsets=node.op is ops.BRANCH_OFFSETS))
        return Program(tuple(steps), tuple(inputs))

    def _expired_after_each_step(self) -> list[list[Slot]]:
        last_use = {}
        for node, slot in self._slots.items():
            for arg in node.args:
                last_use[self._slots[arg]] = slot
        expired: list[list[Slot]] = [[] for _ in self._slots]
        for used, slot in last_use.items():
            if used not in self._outputs:
                expired[slot].append(used)
        return expired


def constant_value(node: Node) -> Any:
    """The Python number that a constant node stands for."""
    if node.op is ops.OPTIONAL:
        values, present = graph.unwrap(node)
        return constant_value(values) if constant_value(present) else np.nan
    builder = ProgramBuilder()
    slot = builder.add(node)
    return builder.build().run(Chunk({}, 0, 0))[slot]
