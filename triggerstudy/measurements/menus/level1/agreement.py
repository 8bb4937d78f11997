"""Compares an imported menu's emulation with the stored decisions, and checks that the events hold what it needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from triggerstudy.base.errors import Text, error_at
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.measurements.menus.level1.imported import BoundMenu
from triggerstudy.measurements.menus.level1.result import Agreement, SeedAgreement
from triggerstudy.measurements.menus.level1.storage import SUM, all_crossings
from triggerstudy.run.booking import Booking
from triggerstudy.run.entries import Entries
from triggerstudy.stats.accumulator import Accumulator

_EVENTS_LISTED = 5


@dataclass(frozen=True, eq=False)
class Differences(Accumulator):
    """Of one seed."""

    only_emulated: int
    only_stored: int
    first_entries: dict[str, list[int]]  # by file

    def __add__(self, other: Self) -> Self:
        listed = []
        for first_entries in (self.first_entries, other.first_entries):
            for file, entries in first_entries.items():
                listed += [(file, entry) for entry in entries]
        kept: dict[str, list[int]] = {}
        for file, entry in sorted(listed)[:_EVENTS_LISTED]:
            kept.setdefault(file, []).append(entry)
        return type(self)(self.only_emulated + other.only_emulated, self.only_stored + other.only_stored, kept)


@dataclass(frozen=True, eq=False)
class AgreementTally(Accumulator):
    """`differences` has only the seeds that differ."""

    events: int
    differences: dict[str, Differences]


class _Decisions(NamedTuple):
    emulated: Slot
    stored: Slot


class _NeededSum(NamedTuple):
    name: str
    is_present: Slot
    seeds: list[str]


@dataclass(frozen=True)
class AgreementCounter:
    """Counts where the two decisions of each seed differ."""

    source: Text
    not_emulated: dict[str, str]
    decisions: dict[str, _Decisions]
    last_bit: Text | None
    has_last_bit: Slot | None
    has_sums: Slot | None
    sums: list[_NeededSum]

    def count(self, values: Values, entries: Entries) -> AgreementTally:
        self._require_bits(values, entries)
        self._require_sums(values, entries)
        differences = {}
        for name, slots in self.decisions.items():
            emulated = entries.pick(values[slots.emulated])
            differing = np.flatnonzero(emulated != entries.pick(values[slots.stored]))
            if len(differing):
                only_emulated = int(np.count_nonzero(emulated[differing]))
                first = entries.pick(entries.entry_numbers())[differing[:_EVENTS_LISTED]]
                first_entries = {entries.origin.file: first.tolist()}
                differences[name] = Differences(only_emulated, len(differing) - only_emulated, first_entries)
        return AgreementTally(len(entries) if self.decisions else 0, differences)

    def _require_bits(self, values: Values, entries: Entries) -> None:
        """An index past the end of a list would pass for a seed that did not fire."""
        if self.last_bit is None or self.has_last_bit is None:
            return
        lacking = np.flatnonzero(~entries.pick(values[self.has_last_bit]))
        if len(lacking):
            entry = entries.pick(entries.entry_numbers())[lacking[0]]
            message = f"{self.last_bit} is absent, or is not 0 or 1, in entry {entry} of {entries.origin.file}."
            raise error_at(self.last_bit, f"{message} `stored` must list a decision for each index of the menu.")

    def _require_sums(self, values: Values, entries: Entries) -> None:
        """All sums share their branches, so only the events can tell which of them a file holds."""
        if self.has_sums is None or not values[self.has_sums].any():
            return
        for needed in self.sums:
            if not values[needed.is_present].any():
                message = (
                    f"{entries.origin.file} holds sums, but not {needed.name}. Set the seeds that need it to null "
                    f"under `paths`, or give them their stored decisions as cuts: {', '.join(needed.seeds)}."
                )
                raise error_at(self.source, message)


def book_agreement(bound: BoundMenu, booking: Booking) -> AgreementCounter:
    """Asks for both decisions of each seed that has two."""

    def condition(text: str, near: Text) -> Slot:
        return booking.condition(Text(text, near.place), bound.names)

    has_last_bit = None
    if bound.last_bit is not None:
        has_last_bit = condition(f"{bound.last_bit} in [0, 1]", bound.last_bit)
    decisions = {}
    for name, stored in bound.compared.items():
        decisions[name] = _Decisions(booking.condition(bound.cuts[name], bound.names), condition(stored, stored))
    sums = [_NeededSum(name, condition(f"{name}.pt >= 0", bound.source), seeds) for name, seeds in bound.sums.items()]
    has_sums = condition(f"count({all_crossings(SUM)}) > 0", bound.source) if sums else None
    return AgreementCounter(bound.source, bound.not_emulated, decisions, bound.last_bit, has_last_bit, has_sums, sums)


def agreement_of(counters: Sequence[AgreementCounter], tallies: Sequence[AgreementTally]) -> Agreement | None:
    """Over all samples. There is none if no seed is both emulated and stored."""
    names = dict.fromkeys(name for counter in counters for name in counter.decisions)
    if not names:
        return None
    total = sum(tallies, start=AgreementTally(0, {}))
    paths = {}
    for name in names:
        differences = total.differences.get(name, Differences(0, 0, {}))
        first_events = []
        for file, entries in differences.first_entries.items():
            first_events += [f"{file} entry {entry}" for entry in entries]
        paths[name] = SeedAgreement(differences.only_emulated, differences.only_stored, first_events)
    return Agreement(len(paths), len(paths) - len(total.differences), total.events, paths)


def not_emulated_of(counters: Sequence[AgreementCounter]) -> dict[str, str]:
    """The reason for each seed that is not emulated, in all files or in some."""
    return {name: reason for counter in counters for name, reason in counter.not_emulated.items()}
