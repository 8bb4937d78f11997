"""A graph as a flat, picklable list of steps, and its evaluation on one chunk of events."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base import limits
from triggerstudy.base.columns import Chunk, Column, TooManyRows
from triggerstudy.base.errors import Place, StudyError
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions import graph, kernels, ops
from triggerstudy.expressions.graph import Node
from triggerstudy.expressions.nodes import evaluated_arguments
from triggerstudy.expressions.ops import Op, Shape

# The first two size a piece before it is evaluated. The third catches what cannot be foreseen, such as combinations.
_EVENT_VALUES_PER_PIECE = 40_000_000  # its events, times the arrays that are held at once
_OBJECTS_PER_PIECE = 2_000_000  # in any one list branch
_BYTES_PER_PIECE = 200_000_000  # in all the arrays that are held at once
_PARTS_OF_A_FULL_PIECE = 4

Slot = int  # the number of an output, by which its values are found
Values = Mapping[Slot, Any]


class Output(NamedTuple):
    """A node whose values are wanted, and where errors in its evaluation are reported."""

    node: Node
    place: Place | None


class _Step(NamedTuple):
    op: Op
    args: tuple[int, ...]  # the numbers of earlier steps
    data: Any
    dtype: str
    constant: bool
    place: Place | None  # of the expression that first asked for it
    expired: tuple[int, ...]  # results that no later step needs, so that memory is reused while it is still in cache


class _Input(NamedTuple):
    name: str
    dtype: str
    is_offsets: bool


class _PieceTooLarge(Exception):
    """The events must be evaluated in this many parts."""

    def __init__(self, parts: int) -> None:
        self.parts = parts


@frozen
class Program:
    """Steps that compute, from the columns of a chunk, everything that was asked of a `ProgramBuilder`."""

    steps: tuple[_Step, ...]
    inputs: tuple[_Input, ...]
    outputs: tuple[int, ...]  # for each slot, the number of its step
    # Where paths share their combinations, the same program without that. A crowded event may have too many
    # combinations for all the paths together, and few enough for each.
    unshared: "Spare | None" = None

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

    def only(self, slots: Sequence[Slot]) -> "Program":
        """With just the steps that these slots need. They become its slots 0, 1, 2 and so on."""
        needed = set()
        waiting = [self.outputs[slot] for slot in slots]
        while waiting:
            number = waiting.pop()
            if number not in needed:
                needed.add(number)
                waiting += self.steps[number].args
        new_number = {old: new for new, old in enumerate(sorted(needed))}
        outputs = tuple(new_number[self.outputs[slot]] for slot in slots)
        arguments = [tuple(new_number[arg] for arg in self.steps[old].args) for old in new_number]
        expired = _expired_after_each_step(arguments, set(outputs))
        steps = [self.steps[old]._replace(args=arguments[new], expired=expired[new]) for old, new in new_number.items()]
        return Program(tuple(steps), self.inputs, outputs)

    def run(self, chunk: Chunk) -> Values:
        """Evaluates the chunk at once, however much memory that takes."""
        return self.run_piece(chunk, can_split=False)

    def run_on(self, inputs: object) -> Values:
        """For a small program within a step of another, whose SOURCE operations read `inputs` in place of a chunk."""
        values: dict[int, Any] = {}
        for number, step in enumerate(self.steps):
            values[number] = _compute(step, values, inputs)
            for expired in step.expired:
                del values[expired]
        return self._by_slot(values)

    def run_in_pieces(self, chunk: Chunk, most_events: int) -> Iterator[tuple[Chunk, Values]]:
        """Evaluates the chunk in order, in pieces whose memory is bounded however large the events are."""
        arrays_held = max(accumulate(1 - len(step.expired) for step in self.steps), default=1)
        most_events = min(most_events, _EVENT_VALUES_PER_PIECE // arrays_held + 1)
        pending = list(chunk.pieces(max(1, math.ceil(len(chunk) / most_events))))
        pending.reverse()
        while pending:
            piece = pending.pop()
            try:
                yield piece, self.run_piece(piece, can_split=piece.can_split)
            except _PieceTooLarge as error:
                parts = list(piece.pieces(min(error.parts, len(piece))))
                pending += reversed(parts)

    def run_piece(self, chunk: Chunk, can_split: bool) -> Values:
        """Evaluates one piece. If it is too large and `can_split`, that is raised for `run_in_pieces` to handle."""
        if can_split and chunk.most_objects() > _OBJECTS_PER_PIECE:
            raise _PieceTooLarge(math.ceil(chunk.most_objects() / _OBJECTS_PER_PIECE))
        values: dict[int, Any] = {}
        bytes_held = 0  # in arrays: the few steps that give a pair of them are soon taken apart
        with np.errstate(all="ignore"):
            for number, step in enumerate(self.steps):
                try:
                    values[number] = _compute(step, values, chunk)
                except kernels.BadValues as error:
                    raise StudyError(f"{error}.", step.place) from None
                except TooManyRows as error:
                    if can_split:
                        # Twice as many parts as it would take if the combinations were spread evenly.
                        raise _PieceTooLarge(2 * error.rows // limits.COMBINATIONS_PER_EVENT + 1) from None
                    if self.unshared is not None:
                        return self.unshared.program().run(chunk)
                    raise _too_many_combinations(error.rows, step.place) from None
                bytes_held += getattr(values[number], "nbytes", 0)
                for expired in step.expired:
                    bytes_held -= getattr(values.pop(expired), "nbytes", 0)
                if can_split and bytes_held > _BYTES_PER_PIECE:
                    raise _PieceTooLarge(_PARTS_OF_A_FULL_PIECE)
        return self._by_slot(values)

    def _by_slot(self, values: Mapping[int, Any]) -> Values:
        return {slot: values[number] for slot, number in enumerate(self.outputs)}


class Spare:
    """A program that is seldom run. Its steps are kept field by field, which is ten times faster to send to workers."""

    def __init__(self, program: Program) -> None:
        self._without_steps = replace(program, steps=())
        self._fields_of_steps = tuple(zip(*program.steps))

    def program(self) -> Program:
        return replace(self._without_steps, steps=tuple(map(_Step, *self._fields_of_steps)))


def _compute(step: _Step, values: Mapping[int, Any], chunk: object) -> Any:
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


def program_of(outputs: Sequence[Output]) -> Program:
    """The steps of a graph just as it is. The outputs' slots count from 0."""
    numbers: dict[Node, int] = {}
    places = []
    for output in outputs:
        for node in graph.in_order([output.node], skip=numbers.__contains__, arguments_of=evaluated_arguments):
            numbers[node] = len(numbers)
            places.append(output.place)
    output_steps = tuple(numbers[output.node] for output in outputs)
    arguments = [tuple(map(numbers.__getitem__, evaluated_arguments(node))) for node in numbers]
    expired = _expired_after_each_step(arguments, set(output_steps))

    steps = []
    inputs = []
    for node, number in numbers.items():
        dtype = node.kind.value
        steps.append(
            _Step(node.op, arguments[number], node.data, dtype, node.constant, places[number], expired[number])
        )
        if node.op in (ops.BRANCH, ops.BRANCH_OFFSETS):
            inputs.append(_Input(node.data, dtype, is_offsets=node.op is ops.BRANCH_OFFSETS))
    return Program(tuple(steps), tuple(inputs), output_steps)


def _expired_after_each_step(arguments: list[tuple[int, ...]], kept: set[int]) -> list[tuple[int, ...]]:
    last_use = {}
    for number, used_steps in enumerate(arguments):
        for used in used_steps:
            last_use[used] = number
    expired: list[list[int]] = [[] for _ in arguments]
    for used, number in last_use.items():
        if used not in kept:
            expired[number].append(used)
    return list(map(tuple, expired))


def constant_value(node: Node) -> Any:
    """The Python number that a constant node stands for."""
    if node.op is ops.CONSTANT:
        return node.data
    if node.op is ops.OPTIONAL:
        values, present = graph.unwrap(node)
        return constant_value(values) if constant_value(present) else np.nan
    return program_of([Output(node, None)]).run(Chunk({}, 0, 0))[0]
