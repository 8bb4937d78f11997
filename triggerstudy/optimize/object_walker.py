"""The sums over objects, whose errors must respect the events that they share.

With K for the weight that passes in an event, and M for all that is counted in it, w2 = Σ K M and w2x2 = Σ K², as in
`ObjectEntries`. The first is a sum over objects like any other. The second is one over the pairs of an event's objects.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from triggerstudy.base.columns import Array, offsets_from_lengths
from triggerstudy.optimize import boxes
from triggerstudy.optimize.boxes import Boxes
from triggerstudy.optimize.grid_prescales import GridPrescales
from triggerstudy.optimize.grids import Block, Indices
from triggerstudy.optimize.histograms import Contributions, Segments, block_sums
from triggerstudy.optimize.pool import Pool, SharedEvents
from triggerstudy.optimize.walker import Walker
from triggerstudy.stats.sums import Sums

# Pairs give a whole block from one histogram, but their number grows as the square. Past this, lines are scanned.
_MOST_PAIRS_PER_OBJECT = 4
_OBJECTS_IN_BATCH = 50_000  # whose pairs are held at once


def walker_for(pool: Pool, prescales: GridPrescales, point: Indices) -> Walker:
    """The kind of walker that the pool needs."""
    return Walker(pool, prescales, point) if pool.shared is None else ObjectWalker(pool, prescales, point)


class ObjectWalker(Walker):
    """A study of objects has no menus, so there is one path and no prescale."""

    @property
    def _shared(self) -> SharedEvents:
        assert self.pool.shared is not None
        return self.pool.shared

    @cached_property
    def _has_few_pairs(self) -> bool:
        in_event = np.bincount(self._shared.event)
        pairs = (in_event * (in_event - 1) // 2).sum()
        return bool(pairs <= _MOST_PAIRS_PER_OBJECT * len(self._shared.event))

    def scans_at_once(self, names: Collection[str]) -> bool:
        return super().scans_at_once(names) and self._has_few_pairs

    def _recount(self) -> Sums:
        objects = self.pool.paths[0].passing_once(self.point)
        return self._changes(objects, signs=np.ones(len(objects))).total()

    def _threshold_scan(self, block: Block, paths: list[int]) -> Sums:
        table = self._undecided(0, paths, block)
        merged = table.merged()
        if merged is not None and self._has_few_pairs:
            return self._scan_by_pairs(merged, block)
        (name,) = block
        return self._scan_by_steps(Segments.of({0: table}, name, block[name]))

    def _scan_by_pairs(self, table: Boxes, block: Block) -> Sums:
        """K² holds each object's w², and 2 w w' for each pair, in the box where both of the pair pass."""
        weight = self.pool.weight.take(table.event)
        counted = self._shared.counted_weight.take(table.event)
        alone = Sums(n=None, w=weight, w2=weight * counted, w2x2=weight * weight)
        sums = block_sums(table, Contributions(self.pool, table.event, alone), block)

        of_pairs = np.zeros(sums.shape)
        for first, second in _pairs_within(self._shared.event.take(table.event)):
            pair = np.arange(len(first))
            both = boxes.overlap(table.taken(first, pair), table.taken(second, pair))
            rows = first.take(both.event)
            products = 2 * weight.take(rows) * weight.take(second.take(both.event))
            terms = Sums(products, products, products, products)  # one array in all four fields is summed only once
            of_pairs += block_sums(both, Contributions(self.pool, table.event.take(rows), terms), block).w2x2
        return replace(sums, w2x2=sums.w2x2 + of_pairs)

    def _scan_by_steps(self, segments: Segments) -> Sums:
        """Follows each event's K along the line, as its objects begin and cease to pass."""
        passes = np.zeros(len(segments.event))
        passes[segments.fired_segment] = 1
        signs = passes - segments.before(passes)
        event = self._shared.event.take(segments.event)
        order = np.argsort(event * (segments.positions + 1) + segments.start, kind="stable")
        changes = self._changes(segments.event.take(order), signs.take(order))
        return changes.along_line(segments.start.take(order), segments.positions)

    def _changes(self, objects: Array, signs: Array) -> Contributions:
        """Of objects that begin (+1) or cease (−1) to pass, one after another and in the order of their events."""
        change = signs * self.pool.weight.take(objects)
        before = _earlier_in_event(change, self._shared.event.take(objects))
        counted = self._shared.counted_weight.take(objects)
        terms = Sums(n=signs, w=change, w2=change * counted, w2x2=change * (2 * before + change))
        return Contributions(self.pool, objects, terms)


def _pairs_within(event: Array) -> Iterator[tuple[Array, Array]]:
    """Each two positions that have the same event, once, in batches. The events rise."""
    for start in range(0, len(event), _OBJECTS_IN_BATCH):
        positions = np.arange(start, min(start + _OBJECTS_IN_BATCH, len(event)))
        later_in_event = np.searchsorted(event, event.take(positions), "right") - positions - 1
        first = np.repeat(positions, later_in_event)
        pairs_before = np.repeat(offsets_from_lengths(later_in_event)[:-1], later_in_event)
        steps_ahead = np.arange(len(first)) - pairs_before + 1
        yield first, first + steps_ahead


def _earlier_in_event(values: Array, event: Array) -> Array:
    """For each of the values, the sum of those before it in its own event. The events rise."""
    earlier = np.cumsum(values) - values
    begins_event = np.diff(event, prepend=-1) != 0
    first_of_event = np.maximum.accumulate(np.arange(len(event)) * begins_event)
    return earlier - earlier.take(first_of_event)
