"""Counts the entries of turn-ons in cells: by bin, by mass where there is a peak, and by outcome."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import Place, StudyError
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.run.entries import Entries
from triggerstudy.run.grouped_entries import ObjectEntries
from triggerstudy.run.slices import Binning, Bins, regions_of
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.cell_sums import CellSums
from triggerstudy.stats.class_counts import ClassCounts
from triggerstudy.stats.peaks import IN_WINDOW
from triggerstudy.stats.sums import Sums
from triggerstudy.stats.weight_classes import WeightClasses

SUB_BINS = 48  # in each bin of x


@frozen(eq=False)
class Spectrum(Accumulator):
    """The denominator within each bin, over which a fit averages its model. The arrays' shape is (bin, sub-bin)."""

    w: Array
    abs_w: Array
    abs_w_x: Array  # Σ |w| x, which gives each sub-bin's mean

    def scaled(self, factor: float) -> "Spectrum":
        return Spectrum(self.w * factor, self.abs_w * factor, self.abs_w_x * factor)

    @property
    def x(self) -> Array:
        """The mean in each sub-bin; 0 where it is empty."""
        return self.abs_w_x / np.where(self.abs_w > 0, self.abs_w, 1)

    def mean_of(self, values: Array) -> Array:
        """In each bin, from a value for each sub-bin."""
        sizes = self.abs_w.sum(axis=1)
        return (self.abs_w * values).sum(axis=1) / np.where(sizes > 0, sizes, np.nan)


@frozen(eq=False)
class BinsTally(Accumulator):
    cells: CellSums
    prescales: Array | None  # the sum of the prescales of each bin's entries; None without a prescale
    by_class: ClassCounts | None  # of the shape (bin, outcome, class), and with each bin's own mean weights

    def scaled(self, factor: float) -> "BinsTally":
        by_class = self.by_class
        if by_class is not None:
            by_class = replace(by_class, weight=by_class.weight * factor)
        return BinsTally(self.cells.scaled(factor), self.prescales, by_class)

    def as_one_bin(self) -> "BinsTally":
        def summed(values: Array) -> Array:
            return values.sum(axis=0, keepdims=True)

        counts = self.by_class
        if counts is not None:
            counts = replace(counts.mapped(summed), weight=summed(counts.weight), events=summed(counts.events))
        return BinsTally(self.cells.as_one_bin(), None if self.prescales is None else summed(self.prescales), counts)

    def sums(self, outcomes: Array, among: Array) -> Sums:
        """In each bin, of the entries with some outcomes, as a share of those with the outcomes `among`."""
        by_class = self.by_class
        if by_class is not None:
            by_class = by_class.mapped(lambda counts: counts[:, outcomes].sum(axis=1))
        return self.cells.sums(outcomes, among).with_classes(by_class)

    def mean_prescale(self) -> Array:
        entries = self.cells.entries(factors=1)
        if self.prescales is None:
            return np.ones(len(entries))
        return np.maximum(self.prescales / np.maximum(entries, 1), 1)


@frozen(eq=False)
class RegionTally(Accumulator):
    by_bin: BinsTally
    overall: BinsTally | None  # all bins as one, if that does not follow from `by_bin`
    spectrum: Spectrum | None  # only where the bins make a curve

    def in_all_bins(self) -> BinsTally:
        return self.overall or self.by_bin.as_one_bin()


@frozen(eq=False)
class TurnOnTally(Accumulator):
    everywhere: RegionTally
    regions: dict[str, RegionTally]


@frozen(eq=False)
class TurnOnsTally(Accumulator):
    turn_ons: dict[str, TurnOnTally]


class Prescale(NamedTuple):
    slot: Slot
    place: Place

    def of(self, values: Values, entries: Entries) -> Array:
        """For each entry that counts."""
        prescale = entries.pick(values[self.slot]).astype(float)
        is_valid = np.isfinite(prescale) & (prescale >= 1)
        if not is_valid.all():
            found = f"the prescale is {prescale[is_valid.argmin()]:g} in an event of {entries.origin.file}"
            advice = "it must be at least 1. Leave out the events in which the path was off, with where."
            raise StudyError(f"{found}; {advice}", self.place)
        return prescale


class _Rows(NamedTuple):
    """The entries that count in one region."""

    event: Array
    weight: Array | float  # one number if they are equal
    part: Array | int  # of its bin: the cell of mass, or for TIS and TOS the sub-bin
    outcome: Array
    prescale: Array | None
    classes: WeightClasses | None


@frozen
class BookedTurnOn:
    """One turn-on, compiled for one sample.

    Each entry gets an outcome, which is the number of `passes` that hold: 0 or 1, or for a family the number of
    thresholds that it passes. With `tis_tos`, `passes` has the TOS decision, and a TIS entry gets 2 more.
    """

    event: Slot  # the number of each entry's event
    binnings: tuple[Binning, ...]
    passes: tuple[Slot, ...]
    tis: Slot | None
    mass: Binning | None
    prescale: Prescale | None
    regions: dict[str, Slot]
    is_curve: bool  # whether it is fitted, or has points read off it

    @property
    def _pairs_bins(self) -> bool:
        """Whether some figure needs to know which events any two bins share. A large map has too many such pairs."""
        return self.is_curve or self.tis is not None

    def count(self, values: Values, events: Entries) -> TurnOnTally:
        entries: Entries = ObjectEntries.within(events, values[self.event])
        bins = Bins.of(self.binnings, values, entries.size)
        masses = None
        if self.mass:
            masses = Bins.of([self.mass], values, entries.size)
            entries = masses.inside(entries)
        with_classes = events.nominal is None and not self.mass  # a peak's errors do not come from counting
        everywhere, *regions = [
            self._count_region(values, region, bins, masses, with_classes)
            for region in regions_of(bins.inside(entries), list(self.regions.values()), values)
        ]
        return TurnOnTally(everywhere, dict(zip(self.regions, regions)))

    def _count_region(
        self, values: Values, entries: Entries, bins: Bins, masses: Bins | None, with_classes: bool
    ) -> RegionTally:
        outcome = np.zeros(len(entries), int)
        for slot in self.passes:
            outcome += entries.pick(values[slot])
        part: Array | int = 0 if masses is None else entries.pick(masses.numbers)
        if self.tis is not None:
            outcome += 2 * entries.pick(values[self.tis])
            part = _sub_bins(values, self.binnings, bins, entries)
        rows = _Rows(
            event=entries.pick(entries.event_numbers()),
            weight=entries.weight,
            part=part,
            outcome=outcome,
            prescale=self.prescale.of(values, entries) if self.prescale else None,
            classes=WeightClasses.of(entries.weight, len(entries)) if with_classes else None,
        )

        spectrum = None
        if self.is_curve:
            denominator = entries if self.tis is None else entries.where(values[self.tis])
            if masses is not None:
                denominator = denominator.where(IN_WINDOW.take(masses.numbers, mode="clip"))
            spectrum = _spectrum(values, self.binnings, bins, denominator)
        by_bin = self._tally(rows, entries.pick(bins.numbers), bins.size)
        overall = None if self._pairs_bins else self._tally(rows, np.zeros(len(entries), int), 1)
        return RegionTally(by_bin, overall, spectrum)

    def _tally(self, rows: _Rows, bin_number: Array, bins: int) -> BinsTally:
        parts = self.mass.size if self.mass else 1
        outcomes = len(self.passes) + 1
        if self.tis is not None:
            parts = SUB_BINS
            outcomes = 4
        failing_cell = (bin_number * parts + rows.part) * outcomes
        cell = failing_cell + rows.outcome
        n = np.bincount(cell, minlength=bins * parts * outcomes).reshape(bins, parts, outcomes)
        by_class = _by_class(rows.classes, rows.weight, bin_number, cell, n) if rows.classes else None
        weight = np.broadcast_to(np.asarray(rows.weight, float), len(cell))
        if rows.prescale is None:
            return BinsTally(CellSums.of(n, cell, weight, rows.event, self._pairs_bins), None, by_class)

        # An entry that passes stands for others that the prescale dropped, so these are moved out of the failing cell.
        dropped = np.where(rows.outcome > 0, weight * (rows.prescale - 1), 0)
        cells = CellSums.of(
            n,
            cell=np.concatenate([cell, failing_cell]),
            weight=np.concatenate([weight + dropped, -dropped]),
            event=np.tile(rows.event, 2),
            across_bins=self._pairs_bins,
        )
        return BinsTally(cells, np.bincount(bin_number, rows.prescale, bins).astype(float), by_class)


@frozen
class TurnOnCounter:
    turn_ons: dict[str, BookedTurnOn]

    def count(self, values: Values, entries: Entries) -> TurnOnsTally:
        return TurnOnsTally({name: turn_on.count(values, entries) for name, turn_on in self.turn_ons.items()})


def _by_class(classes: WeightClasses, weight: Array | float, bin_number: Array, cell: Array, n: Array) -> ClassCounts:
    """The entries of each bin and outcome by the size of their weights. `n` has the number of entries in each cell."""
    bins = len(n)
    counts = n if classes.labels is None else classes.by_label(cell, n.size)
    counts = counts.reshape(*n.shape, -1).sum(axis=1, dtype=float)
    events = counts.sum(axis=1)
    if isinstance(weight, np.ndarray):
        abs_weights = classes.by_label(bin_number, bins, np.abs(weight))
    else:
        abs_weights = events * np.abs(weight)
    return ClassCounts(classes.classes, counts, None, abs_weights, events)


def _sub_bins(values: Values, binnings: tuple[Binning, ...], bins: Bins, entries: Entries) -> Array:
    """For each entry that counts, the part of its bin in x that it lies in."""
    along_x = binnings[0]
    x = entries.pick(values[along_x.variable])
    numbers = entries.pick(bins.numbers)
    if len(binnings) > 1:
        numbers = numbers // binnings[1].size  # bins run through y within x
    through_bin = (x - np.take(along_x.edges, numbers)) / np.diff(along_x.edges).take(numbers)
    # The square root crowds the sub-bins at each bin's lower edge, where a falling spectrum crowds too.
    return np.minimum(np.sqrt(np.maximum(through_bin, 0)) * SUB_BINS, SUB_BINS - 1).astype(int)


def _spectrum(values: Values, binnings: tuple[Binning, ...], bins: Bins, entries: Entries) -> Spectrum:
    x = entries.pick(values[binnings[0].variable]).astype(float)
    cells = entries.pick(bins.numbers) * SUB_BINS + _sub_bins(values, binnings, bins, entries)

    def summed(terms: Array) -> Array:
        return np.bincount(cells, terms, bins.size * SUB_BINS).astype(float).reshape(bins.size, SUB_BINS)

    weight = np.broadcast_to(entries.weight, x.shape)
    size = np.abs(weight)
    abs_w = summed(size)
    has_negative_weights = np.any(entries.weight < 0)
    return Spectrum(w=summed(weight) if has_negative_weights else abs_w, abs_w=abs_w, abs_w_x=summed(size * x))
