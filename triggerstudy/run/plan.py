"""Everything that is tallied for one sample's events."""

from dataclasses import dataclass

import numpy as np

from triggerstudy.base import limits
from triggerstudy.base.columns import Array, Chunk
from triggerstudy.base.errors import Place, StudyError
from triggerstudy.expressions.program import Program, Slot, Values
from triggerstudy.run.entries import Counter, Entries, Tally, merged

SAMPLE = "sample"  # starts the keys that belong to no role


@dataclass(frozen=True)
class Plan:
    """What to evaluate on a sample's files of one schema, and what to tally. It pickles."""

    program: Program
    roles: tuple[str, ...]
    counters: tuple[Counter, ...]
    certified: Slot | None = None
    weight: Slot | None = None
    generator_weight: Slot | None = None
    where: Slot | None = None
    is_signal: Slot | None = None
    weight_place: Place | None = None

    def tally(self, chunk: Chunk, most_events: int, file: str, identity: str, first_entry: int) -> Tally:
        total: Tally = {(SAMPLE, "read"): np.array(float(len(chunk)))}
        for name, (values, _) in chunk.columns.items():
            if values.dtype.kind == "f" and np.isnan(values.min(initial=0)):
                total[SAMPLE, "nan", name] = np.array(float(np.isnan(values).sum()))
        for piece, evaluated in self.program.run_in_pieces(chunk, most_events):
            total = merged(total, self._tally(evaluated, len(piece), file, identity, first_entry + piece.start))
        return total

    def empty_tally(self) -> Tally:
        return self.tally(self.program.empty_chunk(), 1, "", "", 0)

    def _tally(self, values: Values, size: int, file: str, identity: str, first_entry: int) -> Tally:
        certified = None if self.certified is None else values[self.certified]
        weights = 1.0 if self.weight is None else self._checked(values[self.weight], certified, file, first_entry)
        events = Entries(size, weights, certified, None, first_entry, identity)
        tally: Tally = {(SAMPLE, "whole"): events.counts()}
        if self.generator_weight is not None:
            tally[SAMPLE, "generator_weight"] = np.array(events.pick(values[self.generator_weight]).sum(dtype=float))
        if self.where is not None:
            events = events.where(values[self.where])
        parts = [events]
        if self.is_signal is not None:
            parts = [events.where(values[self.is_signal]), events.where(~values[self.is_signal])]
        for role, part in zip(self.roles, parts):
            tally[role, "total"] = part.counts()
            for counter in self.counters:
                tally |= {(role, *key): value for key, value in counter.count(values, part).items()}
        return tally

    def _checked(self, weights: Array, certified: Array | None, file: str, first_entry: int) -> Array | float:
        counted = weights if certified is None else np.where(certified, weights, 0)
        lowest, highest = (float(extreme(counted)) if len(counted) else 1.0 for extreme in (np.min, np.max))
        largest = np.maximum(-lowest, highest)
        # Squares of weights, and of their sums, must fit a float.
        if not (largest == 0 or 1 / limits.WEIGHT < largest < limits.WEIGHT):
            row = int(np.abs(counted).argmax())
            problem = (
                f"it must lie within {1 / limits.WEIGHT:g} and {limits.WEIGHT:g}"
                if np.isfinite(largest)
                else "it must be finite"
            )
            raise StudyError(
                f"the weight is {counted[row]} in entry {first_entry + row} of {file}; {problem}.", self.weight_place
            )
        return lowest if lowest == highest else counted.astype(float, copy=False)
