"""Tallies of binned efficiencies."""

from dataclasses import dataclass

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.run.entries import Entries, Tally, bin_numbers

SUB_BINS = 48


@dataclass(frozen=True)
class TurnOnCounter:
    name: str
    event: Slot  # of each entry
    axes: tuple[tuple[Slot, tuple[float, ...]], ...]
    passes: tuple[Slot, ...]
    regions: tuple[Slot, ...]
    fitted: bool

    def count(self, values: Values, events: Entries) -> Tally:
        """The counts by (region, total or pass, bin), where the first region is everything."""
        entries = events.repeated(values[self.event])
        cell, size = np.zeros(entries.size, int), 1
        for slot, edges in self.axes:
            bins = bin_numbers(values[slot], edges)
            entries = entries.where(bins < len(edges) - 1)
            cell, size = cell * (len(edges) - 1) + bins, size * (len(edges) - 1)
        regions = [entries, *(entries.where(values[slot]) for slot in self.regions)]
        selections = [[region, *(region.where(values[slot]) for slot in self.passes)] for region in regions]
        tally: Tally = {
            ("turn_on", self.name): np.array([[s.counts_by(s.pick(cell), size) for s in row] for row in selections])
        }
        if self.fitted:
            slot, edges = self.axes[0]
            tally["spectrum", self.name] = np.array(
                [_spectrum(values[slot], cell, edges, region) for region in regions]
            )
        return tally


def _spectrum(x: Array, bins: Array, edges: tuple[float, ...], entries: Entries) -> Array:
    """Σw, Σ|w| and Σ|w|x in sub-bins, over which a fit averages its model. They crowd where a falling spectrum does."""
    x, bins = entries.pick(x).astype(float), entries.pick(bins)
    fraction = (x - np.take(edges, bins)) / np.diff(edges).take(bins)
    cells = bins * SUB_BINS + np.minimum(np.sqrt(np.maximum(fraction, 0)) * SUB_BINS, SUB_BINS - 1).astype(int)
    weight = np.broadcast_to(entries.weight, x.shape)
    sums = [np.bincount(cells, w, (len(edges) - 1) * SUB_BINS) for w in (weight, np.abs(weight), np.abs(weight) * x)]
    return np.array(sums, float).reshape(3, -1, SUB_BINS)
