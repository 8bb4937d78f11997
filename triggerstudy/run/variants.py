"""A study as it is, or under one variation: which rows it counts, in which categories, and with which counters."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from triggerstudy.base import limits
from triggerstudy.base.columns import Array
from triggerstudy.base.errors import Place, StudyError
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.run.class_counting import sums_with_classes
from triggerstudy.run.entries import Detail, Entries
from triggerstudy.run.grouped_entries import CandidateEntries, ObjectEntries
from triggerstudy.run.slices import Category, Member
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.sums import Sums


class Counter(Protocol):
    """Counts one measurement's share of a chunk. It holds the slots of the values that it needs, and pickles."""

    def count(self, values: Values, entries: Entries) -> Accumulator: ...


@dataclass(frozen=True, eq=False)
class RoleTally(Accumulator):
    """What a sample's rows of one role add up to, after `where`."""

    total: Sums
    measurements: dict[str, Accumulator]


@dataclass(frozen=True, eq=False)
class VariantTally(Accumulator):
    whole: Sums  # before `where`
    inclusive: dict[str, RoleTally]  # by role
    categories: dict[str, dict[str, dict[str, RoleTally]]]  # by name, key and role


@dataclass(frozen=True)
class Weight:
    """The product of some values."""

    factors: tuple[Slot, ...]
    place: Place

    def of(self, values: Values, rows: Entries) -> Array | float:
        """The weight of each of the chunk's rows, or one number if they are all equal."""
        if not rows.size:
            return 1.0
        weights = values[self.factors[0]]
        with np.errstate(all="ignore"):
            for factor in self.factors[1:]:
                weights = np.multiply(weights, values[factor], dtype=float)
        if rows.mask is not None:
            weights = np.where(rows.mask, weights, 0)
        lowest = float(weights.min())
        highest = float(weights.max())
        largest = np.maximum(-lowest, highest)
        # The squares of weights, and of their sums, must fit a float.
        if not (largest == 0 or 1 / limits.WEIGHT < largest < limits.WEIGHT):
            raise self._error(weights, rows)
        return lowest if lowest == highest else weights.astype(float, copy=False)

    def _error(self, weights: Array, rows: Entries) -> StudyError:
        row = int(np.abs(weights).argmax())
        problem = f"it must lie within {1 / limits.WEIGHT:g} and {limits.WEIGHT:g}"
        if not np.isfinite(weights[row]):
            problem = "it must be finite"
        entry = rows.entry_numbers()[row]
        return StudyError(
            f"the weight is {weights[row]} in entry {entry} of {rows.origin.file}; {problem}.", self.place
        )


@dataclass(frozen=True)
class RowSlots:
    """The values that decide which rows count, and for how much. Each may be absent."""

    event: Slot | None  # under `for`, each row's event
    where: Slot | None
    is_signal: Slot | None
    weight: Weight | None


class _Part(NamedTuple):
    category: Member | None
    role: str


@dataclass(frozen=True)
class SplitRows:
    """A chunk's rows, split by category and role."""

    whole: Entries
    parts: dict[_Part, Entries]

    def reweighted(self, weights: Array | float) -> "SplitRows":
        parts = {part: entries.reweighted(weights) for part, entries in self.parts.items()}
        return SplitRows(self.whole.reweighted(weights), parts)

    def for_other_counters(self) -> "SplitRows":
        """The same rows, without what the counters of another variant have remembered."""
        return SplitRows(self.whole, {part: replace(entries, memory={}) for part, entries in self.parts.items()})

    def paired_with(self, nominal: "SplitRows") -> "SplitRows":
        """These rows as those of a variation."""
        parts = {}
        for part, entries in self.parts.items():
            detail = Detail.FULL if part.category is None else Detail.NO_CURVES
            parts[part] = replace(entries, detail=detail, nominal=nominal.parts.get(part))
        return SplitRows(self.whole, parts)


@dataclass(frozen=True)
class Variant:
    rows: RowSlots
    categories: dict[str, Category]
    counters: dict[str, Counter]  # by the measurement's name

    def splits_like(self, other: "Variant") -> bool:
        """Whether both count the same rows, with the same weights and in the same categories."""
        return self.rows == other.rows and self.categories == other.categories

    def split(self, values: Values, events: Entries, roles: tuple[str, ...]) -> SplitRows:
        """`events` are those that the sample holds, after its lumi mask and `only`."""
        slots = self.rows
        whole = events if slots.event is None else ObjectEntries.within(events, values[slots.event])
        whole = whole.reweighted(1.0 if slots.weight is None else slots.weight.of(values, whole))
        counted = whole if slots.where is None else whole.where(values[slots.where])
        by_role = {roles[0]: counted}
        if slots.is_signal is not None:
            is_signal = values[slots.is_signal]
            if isinstance(counted, CandidateEntries):  # an event is signal if one of its candidates is
                is_signal = counted.any_passes(is_signal).take(counted.event_numbers())
            by_role = {"signal": counted.where(is_signal), "background": counted.where(~is_signal)}

        # Each gets a memory of its own, since `events` serves every variant.
        parts = {_Part(None, role): replace(entries, memory={}) for role, entries in by_role.items()}
        for name, category in self.categories.items():
            for key, mask in category.masks(values, counted).items():
                for role, entries in by_role.items():
                    parts[_Part(Member(name, key), role)] = replace(entries.where(mask), detail=Detail.COARSE)
        return SplitRows(whole, parts)

    def count(self, values: Values, rows: SplitRows) -> VariantTally:
        is_variation = any(entries.nominal is not None for entries in rows.parts.values())
        whole = rows.whole.sums() if is_variation else sums_with_classes(rows.whole)
        tally = VariantTally(whole, {}, {name: {} for name in self.categories})
        for (member, role), entries in rows.parts.items():
            by_role = tally.inclusive if member is None else tally.categories[member.name].setdefault(member.key, {})
            measurements = {name: counter.count(values, entries) for name, counter in self.counters.items()}
            by_role[role] = RoleTally(sums_with_classes(entries), measurements)
        return tally
