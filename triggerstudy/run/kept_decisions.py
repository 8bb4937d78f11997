"""Keeps a large study's decisions between its runs, so that after an edit only those that changed are evaluated.

A decision is found by a digest of all the steps that lead to it, and of the very bytes of the events. It cannot
be stale, as long as the steps call no function of the user's.
"""

import pickle
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import xxhash

from triggerstudy.base.columns import Chunk
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions.steps import Program, Slot, Values
from triggerstudy.files.cache import MemoryCache
from triggerstudy.run.plan import Plan

# With fewer of either, looking up costs about as much as evaluating.
_FEWEST_DECISIONS = 32
_FEWEST_EVENTS = 10_000
_MOST_EVALUATED_APART = 10  # more decisions than this are faster if they share their work


class KeptDecisions:
    """Makes one run's plans use the memory of their study, if its `events` leave room beside their branches."""

    def __init__(self, memory: MemoryCache, spare_bytes: int, events: int) -> None:
        self._memory = memory
        self._most_decisions = 8 * spare_bytes // max(events, 1)  # each takes one bit for each event
        self._plans: dict[int, Plan] = {}  # by the id of the original, which many files share

    def used_by(self, plan: Plan) -> Plan:
        """A plan that gives the same tallies."""
        if id(plan) not in self._plans:
            self._plans[id(plan)] = replace(plan, program=_keeping(plan.program, self._memory, self._most_decisions))
        return self._plans[id(plan)]


@frozen(kw_only=True)
class _KeepingProgram(Program):
    """A program that takes from the memory the decisions that are there, and evaluates only its other slots."""

    memory: MemoryCache
    as_written: Program  # in which each path has steps of its own
    digests: Mapping[Slot, str]  # of the decisions

    def run_piece(self, chunk: Chunk, can_split: bool) -> Values:
        if len(chunk) < _FEWEST_EVENTS or not can_split:  # one crowded event may need the `unshared` program
            return super().run_piece(chunk, can_split)
        events = _digest_of_events(chunk)
        keys = {slot: f"decision {digest} {events}" for slot, digest in self.digests.items()}
        values = {}
        for slot, key in keys.items():
            kept = self.memory.get(key)
            if kept is not None:
                bits, size = kept
                values[slot] = np.unpackbits(bits, count=size.item()).view(bool)

        slots = [slot for slot in range(len(self.outputs)) if slot not in values]
        decisions_lacking = len(keys) - len(values)
        program = self if decisions_lacking > _MOST_EVALUATED_APART else self.as_written
        evaluated = program.only(slots).run_piece(chunk, can_split)
        for position, slot in enumerate(slots):
            values[slot] = evaluated[position]
            if slot in keys and _is_mask(values[slot]):
                self.memory.put(keys[slot], [np.packbits(values[slot]), np.array(len(values[slot]))])
        return values


def _keeping(program: Program, memory: MemoryCache, most_decisions: int) -> Program:
    steps = program.steps
    decisions = []
    for slot, last_step in enumerate(program.outputs):
        step = steps[last_step]
        if step.dtype == "bool" and step.args:  # stored bits and constants have no arguments, and take no evaluating
            decisions.append(slot)
    if not _FEWEST_DECISIONS <= len(decisions) <= most_decisions:
        return program
    # Where paths share their steps, a new threshold in one would change the digests of all.
    as_written = program if program.unshared is None else program.unshared.program()
    of_steps = _digests_of_steps(as_written)
    digests = {slot: of_steps[as_written.outputs[slot]] for slot in decisions}
    return _KeepingProgram(
        steps, program.inputs, program.outputs, program.unshared, memory=memory, as_written=as_written, digests=digests
    )


def _digests_of_steps(program: Program) -> list[str]:
    """Steps with equal digests compute the same from the same events, in whichever program they are."""
    pickled_ops = {op: pickle.dumps(op) for op in {step.op for step in program.steps}}
    digests: list[str] = []
    for step in program.steps:
        arguments = [digests[number] for number in step.args]
        description = pickle.dumps((pickled_ops[step.op], arguments, step.data, step.dtype))
        digests.append(xxhash.xxh3_128_hexdigest(description))
    return digests


def _digest_of_events(chunk: Chunk) -> str:
    """Of everything that a step can read of them."""
    digest = xxhash.xxh3_128(repr((chunk.entries_before + chunk.start, len(chunk))).encode())
    for name, column in sorted(chunk.columns.items()):
        arrays = [chunk.values(name)] if column.offsets is None else [chunk.values(name), chunk.offsets(name)]
        for array in arrays:
            digest.update(repr((name, array.dtype.str, array.shape)).encode())
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _is_mask(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == bool and value.ndim == 1
