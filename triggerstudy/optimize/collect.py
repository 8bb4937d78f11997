"""Collects the events that pass anywhere in the grid, split into a training half and a test half."""

import hashlib
from dataclasses import dataclass

import numpy as np

from triggerstudy.base.columns import Array, TooManyRows
from triggerstudy.base.errors import StudyError
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.optimize.boxes import Boxes
from triggerstudy.optimize.regions import Region
from triggerstudy.run.entries import Entries, Origin
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.sums import Sums


def in_training(seed: int, identity: str, first_entry: int, size: int) -> Array:
    """Whether each of a file's entries is in the training half. It does not depend on how they are read."""
    offset = int.from_bytes(hashlib.sha256(f"{seed} {identity}".encode()).digest()[:8])
    entries = np.arange(first_entry, first_entry + size, dtype=np.uint64)
    # The top bit of SplitMix64, with that generator's own constants.
    mixed = entries * 0x9E3779B97F4A7C15 + offset
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB
    return mixed >= 2**63


@dataclass(frozen=True)
class Candidates:
    """The events of one half of a chunk that pass anywhere in the grid, numbered from 0."""

    origin: Origin
    weight: Array
    paths: list[Boxes]  # the cuts are one path
    variables: list[Array]


@dataclass(frozen=True, eq=False)
class HalfTally(Accumulator):
    """What is collected from one half of a stratum."""

    total: Sums  # its events after `where`
    whole: Sums  # the sample's events before `where`
    chunks: list[Candidates]


@dataclass(frozen=True, eq=False)
class CandidateTally(Accumulator):
    """What is collected from a stratum."""

    train: HalfTally
    test: HalfTally


@dataclass(frozen=True)
class CandidateCounter:
    """Finds each event's boxes in each path, and its values of the variables."""

    regions: tuple[Region, ...]
    variables: tuple[Slot, ...]
    seed: int

    def count(self, values: Values, entries: Entries) -> CandidateTally:
        try:
            tables = [region.boxes(values) for region in self.regions]
        except TooManyRows as error:
            message = f"the combinations of different cuts multiply to {error.rows:,} in one chunk"
            raise StudyError(f"{message}. Narrow the parameters' ranges, or lower --chunk-size.") from None
        can_pass = np.zeros(entries.size, bool)
        for table in tables:
            can_pass[table.event] = True

        def tally(in_half: Array) -> HalfTally:
            candidates = self._candidates(values, tables, entries.where(in_half & can_pass))
            return HalfTally(entries.where(in_half).sums(), entries.whole.where(in_half).sums(), [candidates])

        training = in_training(self.seed, entries.origin.identity, entries.origin.first_entry, entries.size)
        return CandidateTally(train=tally(training), test=tally(~training))

    def _candidates(self, values: Values, tables: list[Boxes], kept: Entries) -> Candidates:
        assert kept.mask is not None
        new_number = np.cumsum(kept.mask) - 1
        paths = []
        for table in tables:
            rows = np.flatnonzero(kept.mask.take(table.event))
            events = new_number.take(table.event.take(rows)).astype(np.int32)
            paths.append(table.taken(rows, events))
        variables = [kept.pick(values[slot]) for slot in self.variables]
        return Candidates(kept.origin, np.broadcast_to(kept.weight, len(kept)), paths, variables)
