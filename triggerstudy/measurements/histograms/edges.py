"""Chooses a histogram's bins from its counted values: round, with the cut on an edge, and never dividing a cell."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.measurements.curves.distribution import round_edges
from triggerstudy.measurements.histograms.result import CutEdge
from triggerstudy.measurements.histograms.spectrum import Cells, ChosenBins, CutVariable
from triggerstudy.stats.placeholders import is_placeholder
from triggerstudy.stats.score_table import ScoreCells, ScoreTable, aligned
from triggerstudy.stats.sums import Sums

_MOST_SHIFT = 0.02  # of a bin's width: an edge that must move further makes the bins visibly unequal
_FEWEST_BINS = 8
_BINS_ALWAYS_ALLOWED = 10
_COUNTS_ALWAYS_APART = 20  # so many integers get a bin each, however few the entries
_ROUND_WIDTHS = (1, 2, 2.5, 4, 5, 10)
_MOST_INTEGERS = 80  # that still get a bin each
_FINEST_WIDTH = 1e-13  # relative to the values, whose precision ends soon after
_REACH = 1.0  # bins are extended to a threshold that lies within this many times their range


@frozen
class CellGrid:
    """Where cells can end, in the coarsest of a histogram's tables."""

    dropped_bits: int
    strict: bool
    sign: int

    @classmethod
    def of(cls, tables: Sequence[ScoreTable], sign: int) -> "CellGrid":
        return cls(max(table.dropped_bits for table in tables), tables[0].strict, sign)

    @property
    def holds_upper_edges(self) -> bool:
        """Whether a cell holds its upper edge. Unrounded cells have one value each, and count as holding the lower."""
        return self.dropped_bits > 0 and self.strict == (self.sign > 0)

    def snapped(self, edges: Array) -> Array:
        """The edges of the cells that these lie in, rising and each once."""
        cells = ScoreCells.of(self.sign * edges, self.strict, len(edges))
        exact = cells.table_of(Sums.of_equal_weights(cells.counts, 1))
        coarse = aligned([replace(exact, dropped_bits=self.dropped_bits)], len(edges))
        return np.sort(self.sign * coarse.edges) + 0.0  # which turns −0 into 0

    def suits(self, edges: Array) -> bool:
        """Whether equal bins still look equal once their edges are moved to those of cells."""
        snapped = self.snapped(edges)
        return len(snapped) == len(edges) and np.abs(snapped - edges).max() <= _MOST_SHIFT * (edges[1] - edges[0])


def chosen_bins(
    cells: Sequence[Cells], roles: Sequence[str], variable: CutVariable, grid: CellGrid
) -> tuple[ChosenBins, list[CutEdge]]:
    """The bins, and where the cut divides them, from each stratum's cells and role.

    Entries are counted without weights, since the rounding of their sums depends on the chunks.
    """
    values, counts_of_roles = _real_values(cells, roles)
    thresholds = [bound.threshold for bound in variable.bounds if math.isfinite(bound.threshold)]
    if not len(values):
        values = np.array(thresholds or [0.0])
        counts_of_roles = [np.ones(len(values))]
    edges = round_edges(values, counts_of_roles, None)
    finest_width = _FINEST_WIDTH * np.abs(edges).max()
    if edges[1] - edges[0] < finest_width:
        edges = _round_edges_between(edges[0] - 20 * finest_width, edges[-1] + 20 * finest_width)
    are_integers = bool(np.all(values % 1 == 0))
    edges = _coarsened(edges, _most_bins(cells, roles, values), are_integers)
    has_one_integer_each = are_integers and edges[1] - edges[0] == 1

    reach = _REACH * (edges[-1] - edges[0])
    cut_edges = []
    for bound in variable.bounds:
        is_near = min(edges[0], values.min()) - reach <= bound.threshold <= max(edges[-1], values.max()) + reach
        if not is_near:
            edge = None
        elif has_one_integer_each:
            edge = bound.between_integers
        else:
            edge = bound.threshold
        cut_edges.append(CutEdge(bound.operator, bound.threshold, edge))
    fixed = sorted({each.edge for each in cut_edges if each.edge is not None})

    edges = _through(fixed, edges, are_integers)
    edges = _on_cell_edges(edges, fixed, grid)
    if len(edges) < 2:  # the bulk lies within one cell
        edges = np.union1d(edges, grid.snapped(edges[0] + np.array([-1, 1]) * max(abs(edges[0]), 1)))
    return ChosenBins(edges, grid.holds_upper_edges, variable.bounds), cut_edges


def _real_values(cells: Sequence[Cells], roles: Sequence[str]) -> tuple[Array, list[Array]]:
    """The values that the bins are for, and how often each role that has any has each."""
    values, position = np.unique(np.concatenate([each.x for each in cells]), return_inverse=True)
    counts = np.concatenate([each.sums.n for each in cells])
    role_of_cell = np.repeat(roles, [len(each.x) for each in cells])
    is_real = np.isfinite(values) & ~is_placeholder(values, np.bincount(position, counts, len(values)))
    of_roles = [np.bincount(position, counts * (role_of_cell == role), len(values))[is_real] for role in set(roles)]
    return values[is_real], [own for own in of_roles if own.any()]


def _most_bins(cells: Sequence[Cells], roles: Sequence[str], values: Array) -> float:
    """The square root of the entries, of the background or the data if there are any: theirs are the errors drawn."""
    entries = dict.fromkeys(roles, 0.0)
    for each, role in zip(cells, roles):
        entries[role] += each.sums.n[(values.min() <= each.x) & (each.x <= values.max())].sum()
    others = max((number for role, number in entries.items() if role != "signal"), default=0)
    return max(math.sqrt(others or sum(entries.values())), _BINS_ALWAYS_ALLOWED)


def _coarsened(edges: Array, most: float, are_integers: bool) -> Array:
    """Round bins over the same range, if these are more than `most`, since bins of a few entries show only noise."""
    bins = len(edges) - 1
    has_one_integer_each = are_integers and edges[1] - edges[0] == 1
    if bins <= most or (has_one_integer_each and bins <= _COUNTS_ALWAYS_APART):
        return edges
    least_width = (edges[-1] - edges[0]) / most
    power_of_ten = 10.0 ** math.floor(math.log10(least_width))
    width = next(step * power_of_ten for step in _ROUND_WIDTHS if step * power_of_ten >= least_width)
    return _equal_bins(edges[0], edges[-1], width, origin=edges[0] if has_one_integer_each else 0)


def _round_edges_between(low: float, high: float) -> Array:
    return round_edges(np.array([low, high]), [np.ones(2)], None)


def _through(fixed: list[float], edges: Array, are_integers: bool) -> Array:
    """Equal bins like these, which have the fixed edges among theirs and a bin beyond each."""
    width = edges[1] - edges[0]
    low = min([edges[0], *fixed])
    high = max([edges[-1], *fixed])
    is_much_wider = high - low > (1 + _REACH) * (edges[-1] - edges[0])
    has_few_integers = are_integers and high - low < _MOST_INTEGERS
    if is_much_wider and not has_few_integers:
        width = np.diff(_round_edges_between(low, high))[0]
    if are_integers:
        width = np.ceil(width)  # or some bins would hold more integers than others
    elif len(fixed) == 2 and fixed[1] - fixed[0] > width / 2:
        window = fixed[1] - fixed[0]
        width = window / round(window / width)  # a whole number of bins fills it
    if not fixed:
        return _equal_bins(low, high, width, origin=edges[0])
    return _equal_bins(min(low, fixed[0] - width), max(high, fixed[-1] + width), width, origin=fixed[0])


def _equal_bins(low: float, high: float, width: float, origin: float) -> Array:
    """Edges at whole steps from `origin` that cover the range. Rounding errors must not add a bin at either end."""
    first = math.floor(round((low - origin) / width, 6))
    last = math.ceil(round((high - origin) / width, 6))
    edges = origin + width * np.arange(first, max(last, first + 1) + 1)
    return np.round(edges, 9 - math.floor(math.log10(width))) + 0.0  # so that three steps of 0.1 are 0.3


def _on_cell_edges(edges: Array, fixed: list[float], grid: CellGrid) -> Array:
    """Cells end at binary fractions. Where they are too coarse for decimal bins, a power of two is the width."""
    width = edges[1] - edges[0]
    if grid.dropped_bits:
        power_of_two = 2.0 ** math.ceil(math.log2(width))
        while not grid.suits(edges) and (edges[-1] - edges[0]) / power_of_two >= _FEWEST_BINS:
            width = power_of_two
            edges = width * np.arange(math.floor(edges[0] / width), math.ceil(edges[-1] / width) + 1)
            power_of_two *= 2
        edges = grid.snapped(edges)
    for edge in fixed:
        edges = edges[np.abs(edges - edge) >= width / 2]
    return np.union1d(edges[np.isfinite(edges)], fixed)
