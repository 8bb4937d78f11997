"""What is evaluated and tallied for one sample's events."""

from dataclasses import field, replace

import numpy as np

from triggerstudy.base.columns import Chunk
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions.program import Program, Slot, Values
from triggerstudy.run.entries import Entries, Origin
from triggerstudy.run.event_ids import EventIds
from triggerstudy.run.grouped_entries import CandidateEntries
from triggerstudy.run.requirements import Requirements
from triggerstudy.run.slices import Shift
from triggerstudy.run.variants import Counter, Variant, VariantTally
from triggerstudy.run.weights import Weight
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.sums import Sums


@frozen(eq=False)
class Tally(Accumulator):
    """What some of a sample's events add up to."""

    read: int  # the number of entries, before any selection
    whole: Sums  # of the events after the lumi mask and `only`, and before `where`
    generated: float  # the same events' sum of generator weights, or without those of their weights
    generated_before_only: float
    nominal: VariantTally
    varied: dict[str, dict[str, VariantTally]]  # by variation and direction
    # Under all the shifts of the weight at once, from the counters that can do so. `varied` has the other counters'.
    reweighted: VariantTally | None = None
    nans: dict[str, int] = field(default_factory=dict)  # by branch
    repeats: dict[str, "Tally"] = field(default_factory=dict)
    requirements_met: dict[str, int] = field(default_factory=dict)


def added(total: Tally | None, tally: Tally) -> Tally:
    """`total` is None before the first tally."""
    return tally if total is None else total + tally


@frozen
class EventSlots:
    """The values that decide which events a sample holds, and what they are normalised by. Each may be absent."""

    certified: Slot | None = None
    only: Slot | None = None
    weight: Weight | None = None
    generator_weight: Slot | None = None


@frozen
class Plan:
    """What to evaluate on those of a sample's files that have one schema, and what to count. It pickles."""

    program: Program
    roles: tuple[str, ...]
    slots: EventSlots
    event_ids: EventIds | None
    nominal: Variant
    variations: dict[Shift, Variant | Weight]
    repeats: dict[str, "Plan"] = field(default_factory=dict)  # with other parameters, and the same program
    requirements: Requirements = field(default_factory=Requirements)

    def tally(self, chunk: Chunk, most_events: int, origin: Origin) -> Tally:
        """The chunk's tally, with at most `most_events` evaluated at a time. It must hold whole events."""
        if self.event_ids is not None:
            chunk = replace(chunk, event_starts=chunk.start + self.event_ids.first_rows(chunk))
        origin = replace(origin, texts=chunk.texts())
        nans = _nans(chunk)  # now, while the columns are still in the processor's cache
        total = None
        for piece, values in self.program.run_in_pieces(chunk, most_events):
            own_origin = replace(origin, first_entry=origin.first_entry + piece.start)
            total = added(total, self._tally(values, _entries_of(piece, own_origin)))
        assert total is not None
        return replace(total, nans=nans)

    def empty_tally(self) -> Tally:
        return self.tally(self.program.empty_chunk(), 1, Origin())

    def variant(self, shift: Shift | None) -> Variant:
        """The one whose counters count under a shift."""
        varied = None if shift is None else self.variations.get(shift)
        return varied if isinstance(varied, Variant) else self.nominal

    @property
    def weight_shifts(self) -> dict[Shift, Weight]:
        """The shifts that change nothing but the weight."""
        return {shift: change for shift, change in self.variations.items() if isinstance(change, Weight)}

    def tally_under(self, shift: Shift | None, tally: Tally) -> VariantTally:
        """The part of one of its tallies that was counted under a shift; the nominal one if that does not apply."""
        if shift is None or shift not in self.variations:
            return tally.nominal
        if tally.reweighted is None or shift not in self.weight_shifts:
            return tally.varied[shift.variation][shift.direction]
        own = tally.reweighted.for_weight(list(self.weight_shifts).index(shift))
        if shift.variation in tally.varied and shift.direction in tally.varied[shift.variation]:
            return own.with_measurements_of(tally.varied[shift.variation][shift.direction])
        return own

    def _tally(self, values: Values, entries: Entries) -> Tally:
        slots = self.slots
        certified = entries if slots.certified is None else entries.where(values[slots.certified])
        events = certified if slots.only is None else certified.where(values[slots.only])
        events = replace(events, before_where=None, is_varied=bool(self.variations))  # as if there were no others

        weight_shifts = list(self.weight_shifts.values())
        nominal_rows = self.nominal.split(values, events, self.roles, weight_shifts)
        self.requirements.check_rows(values, nominal_rows.parts.values())
        nominal = self.nominal.count(values, nominal_rows)

        are_independent = nominal_rows.whole.are_independent
        together = self.nominal.only(lambda counter: are_independent and _counts_shifts_together(counter))
        one_by_one = self.nominal.only(lambda counter: not (are_independent and _counts_shifts_together(counter)))
        reweighted = None
        if weight_shifts and together.counters:
            reweighted = together.count(values, nominal_rows.under_all(weight_shifts, values))

        varied: dict[str, dict[str, VariantTally]] = {}
        for shift, change in self.variations.items():
            if isinstance(change, Variant):
                rows = nominal_rows if change.splits_like(self.nominal) else change.split(values, events, self.roles)
                tally = change.count(values, rows.paired_with(nominal_rows))
            elif reweighted is None or one_by_one.counters:
                tally = one_by_one.count(values, nominal_rows.reweighted(change.shifted(values, nominal_rows.whole)))
            else:
                continue
            varied.setdefault(shift.variation, {})[shift.direction] = tally

        whole = nominal.whole
        if self.nominal.rows.event is not None:  # the rows are objects
            whole = events.reweighted(1.0 if slots.weight is None else slots.weight.of(values, events)).sums()
        generated = self._generated(values, events)
        before_only = generated if slots.only is None else self._generated(values, certified)
        repeats = {key: plan._tally(values, entries) for key, plan in self.repeats.items()}
        met = self.requirements.times_met(values)
        return Tally(
            entries.size,
            whole,
            generated,
            before_only,
            nominal,
            varied,
            reweighted,
            repeats=repeats,
            requirements_met=met,
        )

    def _generated(self, values: Values, entries: Entries) -> float:
        slot = self.slots.generator_weight
        if slot is None and self.slots.weight is not None:
            (slot,) = self.slots.weight.factors
        if slot is None:
            return float(len(entries.units))
        weights = entries.units.pick(entries.of_units(values[slot]))
        # Only the weights of the events that `only` keeps have to be finite.
        return float(weights.sum(dtype=float, where=True if self.slots.only is None else np.isfinite(weights)))


def _counts_shifts_together(counter: Counter) -> bool:
    return getattr(counter, "counts_shifts_together", False)


def _entries_of(piece: Chunk, origin: Origin) -> Entries:
    if piece.event_starts is None:
        return Entries(size=len(piece), origin=origin)
    return CandidateEntries(size=len(piece), origin=origin, first_rows=piece.event_starts - piece.start)


def _nans(chunk: Chunk) -> dict[str, int]:
    found = {}
    for name in chunk.columns:
        values = chunk.values(name)
        # The minimum is NaN if any value is, and is much quicker to find than the count.
        if values.dtype.kind == "f" and np.isnan(values.min(initial=0)):
            found[name] = int(np.isnan(values).sum())
    return found
