"""Values that are counted in fine cells, so that they can be put into bins which are chosen afterwards."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions.cut_variables import Bound
from triggerstudy.measurements.histograms.shared_events import KeptEvents
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.intervals import quiet
from triggerstudy.stats.score_table import ScoreTable, aligned
from triggerstudy.stats.sums import Sums


@frozen
class CutVariable:
    """What a spectrum's values mean. By default they are those of an expression that nothing cuts on."""

    text: str = ""
    bounds: tuple[Bound, ...] = ()  # rising
    # A cut's score is its variable times `sign`. It is infinite where there is no value, and the threshold has no say.
    is_score: bool = False
    sign: int = 1


class Cells(NamedTuple):
    """A spectrum in terms of the variable itself."""

    x: Array  # an edge of each cell, which the cell holds
    sums: Sums
    above: list[Sums]  # what lies above each of the cut's thresholds


@frozen(eq=False)
class Spectrum(Accumulator):
    """One stratum's values."""

    table: ScoreTable
    above: dict[str, Sums]  # what lies above each threshold, by its number, since a threshold may divide a cell
    kept_events: KeptEvents | None = None

    def cells(self, variable: CutVariable) -> Cells:
        found = aligned([self.table], self.table.most_cells)
        (sums,) = found.sums
        above = [self.above[str(number)] for number in range(len(self.above))]
        if not variable.is_score:
            return Cells(found.edges, sums, above)

        (passed,) = above
        passed -= sums[found.edges == np.inf].mapped(np.sum)  # these pass any threshold, and have no value to bin
        has_value = np.isfinite(found.edges)
        sums = sums[has_value]
        if variable.sign < 0:
            return Cells(-found.edges[has_value], sums, [sums.mapped(np.sum) - passed])
        return Cells(found.edges[has_value], sums, [passed])


@frozen
class ChosenBins:
    """Bins for the spectra of one histogram. Each edge is a cell's edge, or one of the cut's thresholds."""

    edges: Array
    holds_upper_edges: bool
    bounds: tuple[Bound, ...]

    def sums(self, spectrum: Spectrum, variable: CutVariable, has_these_bounds: bool) -> Sums:
        """The sums in the underflow, in each bin, and in the overflow.

        `has_these_bounds` is false where a variation has moved the thresholds at which the spectrum was counted.
        """
        cells = spectrum.cells(variable)
        size = len(self.edges) + 1
        sums = cells.sums.grouped(self._bins_of(cells.x), size)
        if has_these_bounds:
            for bound, above in zip(self.bounds, cells.above):
                if bound.threshold in self.edges:
                    first_above = int(np.searchsorted(self.edges, bound.threshold)) + 1  # the underflow comes first
                    sums = _divided_at(first_above, sums, above)

        kept = spectrum.kept_events
        if kept is None:
            return sums
        variances = sums.w2 * kept.variance_factors(self._bins_of(variable.sign * kept.x), size)
        return replace(sums, w2=variances, w2x2=variances)

    def _bins_of(self, x: Array) -> Array:
        """The bin of each value, with 0 for the underflow."""
        belongs_below = np.full(len(self.edges), self.holds_upper_edges)
        for bound in self.bounds:
            belongs_below[self.edges == bound.threshold] = bound.tie_lies_below
        edges = self.edges
        if np.array_equal(x, _in_single_precision(x)):
            # As in given bins, a stored 0.7 lies on the edge 0.7. Whole numbers may only look like float32 values.
            as_stored = np.where(edges % 0.5 == 0, edges, _in_single_precision(edges))
            if np.all(np.diff(as_stored) > 0):
                edges = as_stored
        return np.searchsorted(np.where(belongs_below, np.nextafter(edges, np.inf), edges), x, "right")


@quiet
def _in_single_precision(values: Array) -> Array:
    return values.astype(np.float32).astype(float)


def _divided_at(first_above: int, sums: Sums, above: Sums) -> Sums:
    """Shares out the cell that a threshold divides, so that the bins from `first_above` on add up to `above`."""
    misplaced = above - sums[first_above:].mapped(np.sum)
    if not misplaced.n:
        return sums
    direction = np.zeros(sums.shape)
    direction[first_above - 1] = -1
    direction[first_above] = 1
    moved = sums + misplaced.mapped(lambda amount: amount * direction)
    # Where no entry is left, the weights that remain are rounding errors.
    return moved.mapped(lambda values: np.where(moved.n > 0, values, 0.0))
