"""Counts the entries of turn-ons in their bins."""

from dataclasses import dataclass

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.run.entries import Entries
from triggerstudy.run.slices import Binning, Bins, regions_of
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.sums import Sums

SUB_BINS = 48


@dataclass(frozen=True, eq=False)
class Spectrum(Accumulator):
    """The denominator within each bin, over which a fit averages its model. The arrays' shape is (bin, sub-bin)."""

    w: Array
    abs_w: Array
    abs_w_x: Array  # Σ |w| x, which gives each sub-bin's mean

    def scaled(self, factor: float) -> "Spectrum":
        return Spectrum(self.w * factor, self.abs_w * factor, self.abs_w_x * factor)


@dataclass(frozen=True, eq=False)
class RegionTally(Accumulator):
    total: Sums  # in each bin
    passed: Sums  # with the shape (threshold, bin); a plain `pass` counts as one threshold
    spectrum: Spectrum | None  # only where there is a fit


@dataclass(frozen=True, eq=False)
class TurnOnTally(Accumulator):
    everywhere: RegionTally
    regions: dict[str, RegionTally]


@dataclass(frozen=True, eq=False)
class TurnOnsTally(Accumulator):
    turn_ons: dict[str, TurnOnTally]


@dataclass(frozen=True)
class BookedTurnOn:
    event: Slot  # the number of each entry's event
    binnings: tuple[Binning, ...]
    passes: tuple[Slot, ...]
    regions: dict[str, Slot]
    is_fitted: bool

    def count(self, values: Values, events: Entries) -> TurnOnTally:
        entries = events.repeated(values[self.event])
        bins = Bins.of(self.binnings, values, entries.size)
        everywhere, *regions = regions_of(bins.inside(entries), list(self.regions.values()), values)
        return TurnOnTally(
            everywhere=self._count_region(values, everywhere, bins),
            regions={name: self._count_region(values, region, bins) for name, region in zip(self.regions, regions)},
        )

    def _count_region(self, values: Values, entries: Entries, bins: Bins) -> RegionTally:
        passed = [bins.sums(entries.where(values[slot])) for slot in self.passes]
        spectrum = _spectrum(values, self.binnings[0], bins, entries) if self.is_fitted else None
        return RegionTally(bins.sums(entries), Sums.combined(np.stack, passed), spectrum)


@dataclass(frozen=True)
class TurnOnCounter:
    turn_ons: dict[str, BookedTurnOn]

    def count(self, values: Values, entries: Entries) -> TurnOnsTally:
        return TurnOnsTally({name: turn_on.count(values, entries) for name, turn_on in self.turn_ons.items()})


def _spectrum(values: Values, binning: Binning, bins: Bins, entries: Entries) -> Spectrum:
    x = entries.pick(values[binning.variable]).astype(float)
    numbers = entries.pick(bins.numbers)
    through_bin = (x - np.take(binning.edges, numbers)) / np.diff(binning.edges).take(numbers)
    # The square root crowds the sub-bins at each bin's lower edge, where a falling spectrum crowds too.
    sub_bins = np.minimum(np.sqrt(np.maximum(through_bin, 0)) * SUB_BINS, SUB_BINS - 1).astype(int)
    cells = numbers * SUB_BINS + sub_bins

    def summed(terms: Array) -> Array:
        return np.bincount(cells, terms, bins.size * SUB_BINS).astype(float).reshape(bins.size, SUB_BINS)

    weight = np.broadcast_to(entries.weight, x.shape)
    return Spectrum(w=summed(weight), abs_w=summed(np.abs(weight)), abs_w_x=summed(np.abs(weight) * x))
