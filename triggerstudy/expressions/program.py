"""A graph as a flat, picklable list of steps, and its evaluation on one chunk of events."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base import limits
from triggerstudy.base.columns import Chunk, Column, TooManyRows
from triggerstudy.base.errors import Place, StudyError
from triggerstudy.expressions import kernels
from triggerstudy.expressions.graph import Node, in_order

_VALUES_HELD = 40_000_000  # at once, over all the arrays of one piece

Slot = int
Values = Mapping[Slot, Any]


class _Step(NamedTuple):
    op: str
    args: tuple[Slot, ...]
    data: Any
    dtype: str
    constant: bool


@dataclass(frozen=True)
class Program:
    steps: tuple[_Step, ...]
    expired: tuple[tuple[Slot, ...], ...]  # after each step, so that memory is reused while it is still in cache
    places: tuple[Place | None, ...]
    branches: tuple[str, ...]

    def empty_chunk(self) -> Chunk:
        reads = (step for step in self.steps if step.op in ("branch", "branch_offsets"))
        offsets = {"branch": None, "branch_offsets": np.zeros(1, np.int64)}
        return Chunk({step.data: Column(np.empty(0, step.dtype), offsets[step.op]) for step in reads}, 0, 0)

    def run(self, chunk: Chunk) -> Values:
        values: dict[Slot, Any] = {}
        with np.errstate(all="ignore"):
            for slot, step in enumerate(self.steps):
                try:
                    values[slot] = _compute(step, [values[arg] for arg in step.args], chunk)
                except kernels.BadValues as error:
                    raise StudyError(f"{error}.", self.places[slot]) from None
                except TooManyRows as error:
                    if len(chunk) > 1:
                        raise
                    message = (
                        f"one event has {error.rows:,} combinations, and the limit is "
                        f"{limits.COMBINATIONS_PER_EVENT:,}. Select fewer objects before the loops."
                    )
                    raise StudyError(message, self.places[slot]) from None
                for expired in self.expired[slot]:
                    del values[expired]
        return values

    def run_in_pieces(self, chunk: Chunk, most_events: int) -> Iterator[tuple[Chunk, Values]]:
        """Evaluates the chunk in order, in pieces small enough to bound the memory that combinations take."""
        most_alive = max(accumulate(1 - len(expired) for expired in self.expired), default=1)
        most_events = min(most_events, _VALUES_HELD // most_alive + 1)
        pending = list(chunk.pieces(max(1, -(-len(chunk) // most_events))))[::-1]
        while pending:
            piece = pending.pop()
            try:
                yield piece, self.run(piece)
            except TooManyRows as error:
                count = min(len(piece), 2 * error.rows // limits.COMBINATIONS_PER_EVENT + 1)
                pending += reversed(list(piece.pieces(count)))


def _compute(step: _Step, args: list[Any], chunk: Chunk) -> Any:
    if step.op == "branch":
        return chunk.values(step.data)
    if step.op == "branch_offsets":
        return chunk.offsets(step.data)
    if step.op == "events":
        return len(chunk)
    if step.op in kernels.TYPED:
        result = kernels.TYPED[step.op](*args, dtype=step.dtype)
    else:
        result = kernels.PLAIN[step.op](*args, *([] if step.data is None else [step.data]))
    return np.asarray(result).item() if step.constant else result


class ProgramBuilder:
    def __init__(self) -> None:
        self._slots: dict[Node, Slot] = {}
        self._places: list[Place | None] = []
        self._outputs: set[Slot] = set()

    def add(self, root: Node, place: Place | None = None) -> Slot:
        """Asks for a node's values. Errors in its evaluation are reported at `place`."""
        for node in in_order([root], skip=self._slots.__contains__):
            self._slots[node] = len(self._slots)
            self._places.append(place)
        self._outputs.add(self._slots[root])
        return self._slots[root]

    def build(self) -> Program:
        steps = [
            _Step(node.op, tuple(self._slots[arg] for arg in node.args), node.data, node.kind.value, node.constant)
            for node in self._slots
        ]
        last_use = {arg: slot for slot, step in enumerate(steps) for arg in step.args}
        expired: list[list[Slot]] = [[] for _ in steps]
        for arg, slot in last_use.items():
            if arg not in self._outputs:
                expired[slot].append(arg)
        branches = tuple(step.data for step in steps if step.op in ("branch", "branch_offsets"))
        return Program(tuple(steps), tuple(map(tuple, expired)), tuple(self._places), branches)


def constant_value(node: Node) -> Any:
    if node.op == "optional":
        return constant_value(node.args[0]) if constant_value(node.args[1]) else np.nan
    builder = ProgramBuilder()
    slot = builder.add(node)
    return builder.build().run(Chunk({}, 0, 0))[slot]
