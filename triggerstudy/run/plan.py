"""What is evaluated and tallied for one sample's events."""

from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from triggerstudy.base import limits
from triggerstudy.base.columns import Array, Chunk
from triggerstudy.base.errors import Place, StudyError
from triggerstudy.expressions.program import Program, Slot, Values
from triggerstudy.run.entries import Entries, Origin
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.sums import Sums


class Counter(Protocol):
    """Counts one measurement's share of a chunk. It holds the slots of the values that it needs, and pickles."""

    def count(self, values: Values, entries: Entries) -> Accumulator: ...


@dataclass(frozen=True, eq=False)
class RoleTally(Accumulator):
    """What a sample's events of one role add up to, after `where`."""

    total: Sums
    measurements: dict[str, Accumulator]


@dataclass(frozen=True, eq=False)
class Tally(Accumulator):
    """What some of a sample's events add up to."""

    read: int  # the number of entries, before any selection
    whole: Sums  # after the lumi mask and `only`, and before `where`
    generated: float  # the same events' sum of generator weights, or without those of their weights
    generated_before_only: float
    roles: dict[str, RoleTally]
    nans: dict[str, int] = field(default_factory=dict)  # by branch


@dataclass(frozen=True)
class SampleSlots:
    """The values that decide which of a sample's events count, and for how much. Each may be absent."""

    certified: Slot | None = None
    only: Slot | None = None
    where: Slot | None = None
    is_signal: Slot | None = None
    weight: Slot | None = None
    generator_weight: Slot | None = None
    weight_place: Place | None = None


@dataclass(frozen=True)
class Plan:
    """What to evaluate on those of a sample's files that have one schema, and what to count. It pickles."""

    program: Program
    roles: tuple[str, ...]
    slots: SampleSlots
    counters: dict[str, Counter]  # by the measurement's name

    def tally(self, chunk: Chunk, most_events: int, origin: Origin) -> Tally:
        """The chunk's tally, with at most `most_events` evaluated at a time."""
        total = None
        for piece, values in self.program.run_in_pieces(chunk, most_events):
            own_origin = replace(origin, first_entry=origin.first_entry + piece.start)
            tally = self._tally(values, len(piece), own_origin)
            total = tally if total is None else total + tally
        assert total is not None
        return replace(total, nans=_nans(chunk))

    def empty_tally(self) -> Tally:
        return self.tally(self.program.empty_chunk(), 1, Origin())

    def _tally(self, values: Values, size: int, origin: Origin) -> Tally:
        slots = self.slots
        certified = Entries(size, 1.0, _optional(values, slots.certified), origin)
        present = certified if slots.only is None else certified.where(values[slots.only])
        whole = Entries(size, self._weights(values, present), present.mask, origin)

        counted = whole if slots.where is None else whole.where(values[slots.where])
        if slots.is_signal is None:
            parts = [counted]
        else:
            parts = [counted.where(values[slots.is_signal]), counted.where(~values[slots.is_signal])]
        roles = {}
        for role, entries in zip(self.roles, parts):
            measurements = {name: counter.count(values, entries) for name, counter in self.counters.items()}
            roles[role] = RoleTally(entries.sums(), measurements)

        generated = self._generated(values, whole)
        before_only = generated if slots.only is None else self._generated(values, certified)
        return Tally(size, whole.sums(), generated, before_only, roles)

    def _generated(self, values: Values, entries: Entries) -> float:
        slot = self.slots.weight if self.slots.generator_weight is None else self.slots.generator_weight
        if slot is None:
            return float(len(entries))
        weights = entries.pick(values[slot])
        # Only the weights of the events that `only` keeps have to be finite.
        return float(weights.sum(dtype=float, where=True if self.slots.only is None else np.isfinite(weights)))

    def _weights(self, values: Values, present: Entries) -> Array | float:
        """The weight of each row, or one number if they are all equal."""
        if self.slots.weight is None or not present.size:
            return 1.0
        weights = values[self.slots.weight]
        if present.mask is not None:
            weights = np.where(present.mask, weights, 0)
        lowest = float(weights.min())
        highest = float(weights.max())
        largest = np.maximum(-lowest, highest)
        # The squares of weights, and of their sums, must fit a float.
        if not (largest == 0 or 1 / limits.WEIGHT < largest < limits.WEIGHT):
            raise self._weight_error(weights, present.origin)
        return lowest if lowest == highest else weights.astype(float, copy=False)

    def _weight_error(self, weights: Array, origin: Origin) -> StudyError:
        row = int(np.abs(weights).argmax())
        problem = f"it must lie within {1 / limits.WEIGHT:g} and {limits.WEIGHT:g}"
        if not np.isfinite(weights[row]):
            problem = "it must be finite"
        message = f"the weight is {weights[row]} in entry {origin.first_entry + row} of {origin.file}; {problem}."
        return StudyError(message, self.slots.weight_place)


def _optional(values: Values, slot: Slot | None) -> Array | None:
    return None if slot is None else values[slot]


def _nans(chunk: Chunk) -> dict[str, int]:
    found = {}
    for name, column in chunk.columns.items():
        # The minimum is NaN if any value is, and is much quicker to find than the count.
        if column.values.dtype.kind == "f" and np.isnan(column.values.min(initial=0)):
            found[name] = int(np.isnan(column.values).sum())
    return found
