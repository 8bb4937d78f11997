"""The events that pass anywhere in a grid, with all that is needed to count them at any point of it.

Under `for`, read "object" for "event", here and wherever a pool is used. Only `SharedEvents` knows the true events.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.optimize import boxes
from triggerstudy.optimize.boxes import INDEX, Boxes
from triggerstudy.run.entries import Entries
from triggerstudy.run.grouped_entries import CandidateEntries, ObjectEntries


@frozen
class SharedEvents:
    """The events of a pool's objects. Each field has a value for each object."""

    event: Array  # rising
    counted_weight: Array  # of all that is counted in that event, whether it can pass or not


@frozen
class Pool:
    """Its events are numbered from 0."""

    strata: int  # how many there are
    stratum: Array  # of each event
    weight: Array
    paths: list[Boxes]  # the cuts are one path
    variables: list[Array]  # for each box of the cuts, since each of an event's candidates has values of its own
    shared: SharedEvents | None = None

    @cached_property
    def equal_weights(self) -> Array | None:
        """Each stratum's weight, if each has only one: then counting its events is enough."""
        if ((self.weight[1:] != self.weight[:-1]) & (self.stratum[1:] == self.stratum[:-1])).any():
            return None  # which is much quicker to see
        weights = np.zeros(self.strata)
        weights[self.stratum] = self.weight
        return weights if np.array_equal(weights[self.stratum], self.weight) else None


def pool_of(entries: Entries, tables: Sequence[Boxes], variables: Sequence[Array] = ()) -> Pool:
    """Of one chunk and one stratum. The tables and the variables are those of all the chunk's rows."""
    if entries.mask is not None:
        tables = [table.taken(np.flatnonzero(entries.mask.take(table.event))) for table in tables]
    variables = [values.take(tables[0].event) for values in variables]
    if isinstance(entries, CandidateEntries):  # an event has the boxes of all its candidates
        event_of_row = entries.event_numbers()
        tables = [replace(table, event=event_of_row.take(table.event)) for table in tables]

    can_pass = np.zeros(entries.units.size, bool)
    for table in tables:
        can_pass[table.event] = True
    kept = entries.units.where(can_pass)
    new_number = np.cumsum(can_pass, dtype=np.int32) - 1
    return Pool(
        strata=1,
        stratum=np.zeros(len(kept), INDEX),
        weight=np.broadcast_to(kept.weight, len(kept)),
        paths=[replace(table, event=new_number.take(table.event)) for table in tables],
        variables=variables,
        shared=_shared_events(entries, kept) if isinstance(entries, ObjectEntries) else None,
    )


def _shared_events(counted: ObjectEntries, kept: Entries) -> SharedEvents:
    in_event = np.bincount(counted.pick(counted.event), np.broadcast_to(counted.weight, len(counted)))
    event = kept.pick(counted.event)
    return SharedEvents(event, in_event.take(event).astype(float, copy=False))


def joined_pool(by_stratum: Sequence[Sequence[Pool]]) -> Pool:
    """One pool from those of each stratum's chunks. It takes their paths away, so that none is held twice."""
    parts = [part for own in by_stratum for part in own]
    sizes = [sum(len(part.weight) for part in own) for own in by_stratum]
    return Pool(
        strata=len(sizes),
        stratum=np.repeat(np.arange(len(sizes), dtype=INDEX), sizes),
        weight=np.concatenate([part.weight for part in parts]),
        paths=_joined_paths(parts),
        variables=[_joined_values(arrays) for arrays in zip(*(part.variables for part in parts))],
        shared=_joined_events([part.shared for part in parts if part.shared is not None]),
    )


def _joined_paths(parts: list[Pool]) -> list[Boxes]:
    """One table for each path, with the events numbered through."""
    first_events = np.cumsum([0] + [len(part.weight) for part in parts])
    paths = []
    while parts[0].paths:
        tables = []
        for part, first_event in zip(parts, first_events):
            table = part.paths.pop(0)  # which frees its memory path by path
            tables.append(replace(table, event=table.event + first_event))
        paths.append(boxes.concatenated(tables))
    return paths


def _joined_values(arrays: Sequence[Array]) -> Array:
    """An empty array of another type must not turn float32 into float64, since thresholds are rounded to the type."""
    filled = [array for array in arrays if len(array)]
    return np.concatenate(filled or arrays)


def _joined_events(parts: list[SharedEvents]) -> SharedEvents | None:
    if not parts:
        return None
    events = []
    first_event = 0
    for part in parts:
        events.append(part.event.astype(np.int64) + first_event)
        first_event += int(part.event.max(initial=0)) + 1
    return SharedEvents(np.concatenate(events), np.concatenate([part.counted_weight for part in parts]))
