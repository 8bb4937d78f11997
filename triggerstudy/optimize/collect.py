"""Collects the events that pass anywhere in the grid, split into a training half and a test half."""

import hashlib

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.optimize.pool import Pool, pool_of
from triggerstudy.optimize.regions import Region, boxes_of
from triggerstudy.run.class_counting import sums_with_classes
from triggerstudy.run.entries import Entries, Origin
from triggerstudy.run.grouped_entries import CandidateEntries
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.sums import Sums


def in_training(seed: int, identity: str, entries: Array) -> Array:
    """Whether each of these entries of a file is in the training half. It does not depend on how they are read."""
    offset = int.from_bytes(hashlib.sha256(f"{seed} {identity}".encode()).digest()[:8])
    # The top bit of SplitMix64, with that generator's own constants.
    mixed = entries.astype(np.uint64) * 0x9E3779B97F4A7C15 + offset
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB
    return mixed >= 2**63


@frozen
class Collected:
    """What can pass in one half of one chunk."""

    origin: Origin
    pool: Pool


@frozen(eq=False)
class HalfTally(Accumulator):
    """What is collected from one half of a stratum."""

    total: Sums  # its events after `where`
    whole: Sums  # the sample's events before `where`
    chunks: list[Collected]


@frozen(eq=False)
class HalvesTally(Accumulator):
    """What is collected from a stratum."""

    train: HalfTally
    test: HalfTally


@frozen
class Collector:
    """Finds each event's boxes in each path, and its values of the variables."""

    regions: tuple[Region, ...]
    variables: tuple[Slot, ...]
    seed: int

    def count(self, values: Values, entries: Entries) -> HalvesTally:
        tables = boxes_of(self.regions, values)
        variables = [values[slot] for slot in self.variables]

        def tally(in_half: Array) -> HalfTally:
            half = entries.where(in_half)
            collected = Collected(entries.origin, pool_of(half, tables, variables))
            return HalfTally(sums_with_classes(half), sums_with_classes(entries.whole.where(in_half)), [collected])

        training = in_training(self.seed, entries.origin.identity, _first_entries(entries))
        return HalvesTally(train=tally(training), test=tally(~training))


def _first_entries(entries: Entries) -> Array:
    """For each row, the entry at which its event begins, so that no event is shared between the halves."""
    if isinstance(entries, CandidateEntries):
        return entries.of_units(entries.entry_numbers()).take(entries.event_numbers())
    return entries.entry_numbers()
