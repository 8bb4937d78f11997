"""The sums at every point of a block at once: a histogram of where events begin and cease to pass, then summed up."""

import math

import numpy as np

from triggerstudy.base.columns import Array, members, offsets_from_lengths
from triggerstudy.base.frozen import frozen
from triggerstudy.optimize.boxes import LAST, Boxes
from triggerstudy.optimize.grids import Block
from triggerstudy.optimize.pool import Pool
from triggerstudy.stats.prescales import dense_labels
from triggerstudy.stats.sums import Sums


@frozen
class Contributions:
    """What each of some events adds to the sums."""

    pool: Pool
    events: Array
    terms: Sums  # with an entry for each event; a field that is None is 1 for all, as `np.bincount` takes it
    is_weighted: bool = True  # if not, only `n` counts, and each stratum's one weight is put in afterwards

    @classmethod
    def accepted(cls, pool: Pool, events: Array) -> "Contributions":
        """Of events that are sure to be accepted."""
        if pool.equal_weights is not None:
            return cls(pool, events, Sums.counted(None, None, None), is_weighted=False)
        weight = pool.weight.take(events)
        return cls(pool, events, Sums.counted(None, weight, weight * weight))

    @classmethod
    def changed(cls, pool: Pool, events: Array, before: Array, after: Array) -> "Contributions":
        """Of events whose chance of being accepted goes from `before` to `after`."""
        weight = pool.weight.take(events)
        squares = weight * weight
        change = after - before
        newly_counted = (after > 0).astype(float) - (before > 0)
        terms = Sums(n=newly_counted, w=weight * change, w2=squares * change, w2x2=squares * (after**2 - before**2))
        return cls(pool, events, terms)

    def added_and_removed(self) -> "Contributions":
        """Every event twice: first as it is, and then with the opposite sign."""

        def both_signs(term: Array | None) -> Array:
            term = np.ones(len(self.events)) if term is None else term
            return np.concatenate([term, -term])

        return Contributions(self.pool, np.tile(self.events, 2), self.terms.mapped(both_signs), self.is_weighted)

    def histogram(self, bin_numbers: Array | int, bins: int) -> Sums:
        """Sums of the shape (stratum, bin), given each event's bin."""
        strata = self.pool.strata
        labels = np.multiply(self.pool.stratum.take(self.events), bins, dtype=np.intp)
        labels += bin_numbers

        def binned(term: Array | None) -> Array:
            return np.bincount(labels, term, strata * bins).astype(float, copy=False).reshape(strata, bins)

        sums = self.terms.mapped(binned)
        if self.is_weighted or self.pool.equal_weights is None:
            return sums
        weight = self.pool.equal_weights[:, np.newaxis]
        return Sums.counted(sums.n, sums.n * weight, sums.n * weight**2)

    def along_line(self, starts: Array, positions: int) -> Sums:
        """Sums of the shape (stratum, point), where each event counts from a position on a line onwards."""
        steps = self.histogram(starts, positions + 1)
        return steps.mapped(lambda values: values.cumsum(axis=1)[:, :-1])

    def total(self) -> Sums:
        """With an entry for each stratum."""
        return self.histogram(0, 1)[:, 0]


def block_sums(table: Boxes, contributions: Contributions, block: Block) -> Sums:
    """The sums at each point of a block, of the shape (stratum, *block), for a table with one box to an event."""
    corner = np.zeros(len(table.event), np.intp)  # the bin of each box's corner
    copies = 1  # of each event in `corner` and in the contributions
    for name, indices in block.items():
        corner *= len(indices) + 1
        if name in table.low and name in table.high:
            # A window is added where it opens, and taken away again where it has closed.
            opens = corner + _bins_of(table.low[name], indices, copies)
            closes = corner + _bins_of(table.high[name] + 1, indices, copies)
            corner = np.concatenate([opens, closes])
            contributions = contributions.added_and_removed()
            copies *= 2
        elif name in table.low:
            corner += _bins_of(table.low[name], indices, copies)
        elif name in table.high:
            corner += _bins_of(table.high[name] + 1, indices, copies)
    shape = [len(indices) + 1 for indices in block.values()]
    histogram = contributions.histogram(corner, math.prod(shape))
    return histogram.mapped(lambda bins: _summed_up(bins.reshape(-1, *shape), table, block))


def _summed_up(histogram: Array, table: Boxes, block: Block) -> Array:
    """From the bins of the boxes' corners to the sums at the points. The first axis is that of the strata."""
    sums = histogram
    for axis, name in enumerate(block, 1):
        bins = sums.swapaxes(0, axis)
        if name in table.high and name not in table.low:
            from_the_top = bins[::-1].cumsum(axis=0)[::-1]
            running = from_the_top[1:]  # an event passes at the points below its bin
        else:
            running = bins[:-1].cumsum(axis=0)  # it passes from its bin onwards
        sums = running.swapaxes(0, axis)
    return sums


def _bins_of(ends: Array, indices: Array, copies: int) -> Array:
    """For each end, how many of a block's indices lie below it. The whole array is given `copies` times over."""
    below_each_index = np.searchsorted(indices, np.arange(indices[-1] + 2))  # looking up is faster than searching
    bins = below_each_index.take(ends, mode="clip")
    return np.tile(bins, copies) if copies > 1 else bins


@frozen
class Segments:
    """Along one parameter, each event's range is cut at the ends of all its boxes. Nothing changes within a segment."""

    event: Array  # of each segment
    start: Array  # its first position along the line
    positions: int  # the number of points on the line
    # The paths that fire in the segments, as pairs of a segment and a path.
    fired_segment: Array
    fired_path: Array

    @classmethod
    def of(cls, tables: dict[int, Boxes], name: str, indices: Array) -> "Segments":
        """`tables` has the boxes of each path, by its number. The line runs over `indices` of the parameter `name`."""
        # An event and a position make one key, so that one sort puts all the ends in order.
        stride = len(indices) + 1
        opens = []
        closes = []
        for table in tables.values():
            opens.append(table.event * stride + np.searchsorted(indices, table.low_ends(name)))
            after_end = np.minimum(table.high_ends(name), LAST - 1) + 1
            closes.append(table.event * stride + np.searchsorted(indices, after_end))
        keys, segment_of_end = np.unique(np.concatenate(opens + closes), return_inverse=True)
        event, start = np.divmod(keys, stride)

        # A box covers the segments from the one that it opens to just before the one that it closes.
        first, stop = np.split(segment_of_end, 2)
        offsets = offsets_from_lengths(stop - first)
        box, entry = members(offsets, np.arange(len(first)))
        steps_into_box = entry - offsets[box]
        segment = first[box] + steps_into_box
        path_of_box = np.repeat(list(tables), [len(table.event) for table in tables.values()])
        path = path_of_box[box]

        # A path fires once in a segment, however many of its boxes cover it.
        paths = max(tables) + 1
        distinct, _ = dense_labels(segment * paths + path)
        fired_segment, fired_path = np.divmod(distinct, paths)
        return cls(event, start, len(indices), fired_segment, fired_path)

    def before(self, values: Array) -> Array:
        """Given a value for each segment, that of the segment before it."""
        before = np.roll(values, 1)
        # An event's last segment has none of its boxes, so it is also what comes before its first.
        is_first = np.diff(self.event, prepend=-1) != 0
        is_last = np.roll(is_first, -1)
        before[is_first] = values[is_last]
        return before

    def sums(self, pool: Pool, chance: Array) -> Sums:
        """What the boxes add along the line, of the shape (stratum, point), given each segment's chance to pass."""
        changes = Contributions.changed(pool, self.event, self.before(chance), chance)
        return changes.along_line(self.start, self.positions)
