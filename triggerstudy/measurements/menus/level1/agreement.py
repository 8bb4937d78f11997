"""Compares an imported menu's emulation with the stored decisions."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from triggerstudy.base.frozen import frozen
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.measurements.menus.level1.imported import BoundMenu
from triggerstudy.measurements.menus.level1.result import Agreement, SeedAgreement
from triggerstudy.run.booking import Booking
from triggerstudy.run.entries import Entries
from triggerstudy.stats.accumulator import Accumulator

_EVENTS_LISTED = 5


@frozen(eq=False)
class Differences(Accumulator):
    """The events on which one seed's two decisions differ. Only the first few of them are listed."""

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


@frozen(eq=False)
class AgreementTally(Accumulator):
    """The number of events that were compared, and the differences of each seed that has any."""

    events: int
    differences: dict[str, Differences]


class _Decisions(NamedTuple):
    emulated: Slot
    stored: Slot


@frozen
class AgreementCounter:
    """Counts where the two decisions of each seed differ."""

    not_emulated: dict[str, str]
    decisions: dict[str, _Decisions]

    def count(self, values: Values, entries: Entries) -> AgreementTally:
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


def book_agreement(bound: BoundMenu, booking: Booking) -> AgreementCounter:
    """Asks for both decisions of each seed that has two."""
    decisions = {}
    for name, stored in bound.compared.items():
        emulated = booking.condition(bound.cuts[name], bound.names)
        decisions[name] = _Decisions(emulated, booking.condition(stored, bound.names))
    return AgreementCounter(bound.not_emulated, decisions)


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
