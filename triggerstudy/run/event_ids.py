"""Finds where events begin, in a tree that has an entry for each candidate."""

import numpy as np

from triggerstudy.base.columns import Array, Chunk
from triggerstudy.base.frozen import frozen
from triggerstudy.base.schema import Schema
from triggerstudy.expressions.program import Program, Slot

# By a branch that only trees of candidates have: the branches that tell their events apart.
_USUAL_IDS = {
    "__candidate__": ("__experiment__", "__run__", "__event__", "__production__"),  # Belle II
    "nCandidate": ("runNumber", "eventNumber"),  # LHCb
    "totCandidates": ("runNumber", "eventNumber"),
}


def usual_event_id(schema: Schema) -> list[str]:
    """What `event_id` should be, if this is known to be a tree of candidates."""
    for telltale, names in _USUAL_IDS.items():
        if telltale in schema.by_name:
            return [name for name in names if name in schema.by_name]
    return []


@frozen
class EventIds:
    """The values that the entries of one event share."""

    program: Program
    slots: tuple[Slot, ...]

    def first_rows(self, chunk: Chunk) -> Array:
        """The rows of the chunk at which an event begins. Its first row always does."""
        values = self.program.run(chunk)
        begins = np.zeros(len(chunk), bool)
        begins[:1] = True
        for slot in self.slots:
            begins[1:] |= values[slot][1:] != values[slot][:-1]
        return np.flatnonzero(begins)
