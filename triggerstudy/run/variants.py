"""A study as it is, or under one variation: which rows it counts, in which categories, and with which counters."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.run.class_counting import sums_with_classes
from triggerstudy.run.entries import Detail, Entries, InCategory
from triggerstudy.run.grouped_entries import CandidateEntries, ObjectEntries
from triggerstudy.run.groupings import KeptGroupings
from triggerstudy.run.slices import Category, Member, combinations_of
from triggerstudy.run.weights import ShiftedEntries, ShiftedWeights, Weight, are_all_equal, totals_of
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.sums import Sums


class Counter(Protocol):
    """Counts one measurement's share of a chunk. It holds the slots of the values that it needs, and pickles.

    One that takes all its sums from groupings may also count `ShiftedEntries`, and says so with the attribute
    `counts_shifts_together = True`. Any other is called once for each shift of the weight.
    """

    def count(self, values: Values, entries: Entries) -> Accumulator: ...


@frozen(eq=False)
class RoleTally(Accumulator):
    """What a sample's rows of one role add up to, after `where`."""

    total: Sums
    measurements: dict[str, Accumulator]


@frozen(eq=False)
class VariantTally(Accumulator):
    whole: Sums  # before `where`
    inclusive: dict[str, RoleTally]  # by role
    categories: dict[str, dict[str, dict[str, RoleTally]]]  # by name, key and role

    def with_measurements_of(self, other: "VariantTally") -> "VariantTally":
        """With what other counters made of the same rows and weights."""

        def joined(own: dict[str, RoleTally], others: dict[str, RoleTally]) -> dict[str, RoleTally]:
            return {
                role: RoleTally(own[role].total, own[role].measurements | others[role].measurements) for role in own
            }

        categories = {}
        for name, members in self.categories.items():
            categories[name] = {key: joined(roles, other.categories[name][key]) for key, roles in members.items()}
        return VariantTally(self.whole, joined(self.inclusive, other.inclusive), categories)


@frozen
class RowSlots:
    """The values that decide which rows count, and for how much. Each may be absent."""

    event: Slot | None  # under `for`, each row's event
    where: Slot | None
    is_signal: Slot | None
    weight: Weight | None


class _Part(NamedTuple):
    category: Member | None
    role: str


@frozen
class SplitRows:
    """A chunk's rows, split by category and role."""

    whole: Entries
    parts: dict[_Part, Entries]  # those of all categories come first

    def reweighted(self, weights: Array | float) -> "SplitRows":
        """Under one shift of the weight."""
        return self._as_variation(self, lambda entries: entries.reweighted(weights))

    def under_all(self, shifts: Sequence[Weight], values: Values) -> "SplitRows":
        """Under all these shifts of the weight at once."""
        for entries in (*self.parts.values(), self.whole):
            totals_of(entries.inclusive)  # now, so that they are filled with all the other groupings
        shifted = ShiftedWeights(shifts, values, self.whole)
        return self._as_variation(self, lambda entries: ShiftedEntries.of(entries, shifted))

    def paired_with(self, nominal: "SplitRows") -> "SplitRows":
        """These rows as those of a variation that changes values. They may be the nominal ones."""
        return self._as_variation(nominal, lambda entries: replace(entries, kept_groupings=None))

    def _as_variation(self, nominal: "SplitRows", change: Callable[[Entries], Entries]) -> "SplitRows":
        parts: dict[_Part, Entries] = {}
        for part, entries in self.parts.items():
            category = entries.category and InCategory(parts[_Part(None, part.role)], entries.category.holds)
            detail = Detail.FULL if part.category is None else Detail.NO_CURVES
            changed = change(entries).with_own_memory()
            parts[part] = replace(changed, detail=detail, nominal=nominal.parts.get(part), category=category)
        return SplitRows(change(self.whole).with_own_memory(), parts)


@frozen
class Variant:
    rows: RowSlots
    categories: dict[str, Category]
    counters: dict[str, Counter]  # by the measurement's name

    def splits_like(self, other: "Variant") -> bool:
        """Whether both count the same rows, with the same weights and in the same categories."""
        return self.rows == other.rows and self.categories == other.categories

    def only(self, is_wanted: Callable[[Counter], bool]) -> "Variant":
        """With some of its counters."""
        return replace(self, counters={name: each for name, each in self.counters.items() if is_wanted(each)})

    def split(
        self, values: Values, events: Entries, roles: tuple[str, ...], shifts: Sequence[Weight] = ()
    ) -> SplitRows:
        """`events` are those that the sample holds, after its lumi mask and `only`. `shifts` will count them again."""
        slots = self.rows
        whole = events if slots.event is None else ObjectEntries.within(events, values[slots.event])
        whole = whole.reweighted(1.0 if slots.weight is None else slots.weight.of(values, whole))
        needs_groupings = bool(shifts) and not are_all_equal(shifts, values, whole)
        # It gets a memory of its own, since `events` serves every variant.
        whole = replace(whole, kept_groupings=KeptGroupings() if needs_groupings else None, memory={})
        counted = whole if slots.where is None else whole.where(values[slots.where])

        masks = {name: each.masks(values, counted) for name, each in self.categories.items()}
        holds: dict[Member, Array] = {}
        if masks and counted.are_independent:
            combinations, holds = combinations_of(masks, counted.size)
            counted = replace(counted, combinations=combinations)

        by_role = {roles[0]: counted}
        if slots.is_signal is not None:
            is_signal = values[slots.is_signal]
            if isinstance(counted, CandidateEntries):  # an event is signal if one of its candidates is
                is_signal = counted.any_passes(is_signal).take(counted.event_numbers())
            by_role = {"signal": counted.where(is_signal), "background": counted.where(~is_signal)}

        parts = {_Part(None, role): entries for role, entries in by_role.items()}
        for name, members in masks.items():
            for key, mask in members.items():
                member = Member(name, key)
                for role, entries in by_role.items():
                    category = InCategory(entries, holds[member]) if holds else None
                    parts[_Part(member, role)] = replace(entries.where(mask), detail=Detail.COARSE, category=category)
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
