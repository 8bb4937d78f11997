"""Where in the parameters' grid each event passes.

A box is a range of indices along each parameter. A table has rows of (event, box), and an event passes at a point of
the grid if any of its boxes holds that point. Under `met > t`, an event has one box: from the lowest t up to its met.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import field
from functools import cached_property

import numpy as np

from triggerstudy.base.columns import Array, members, offsets_from_lengths
from triggerstudy.base.frozen import frozen
from triggerstudy.optimize.grids import Indices

INDEX = np.int16
LAST = np.iinfo(INDEX).max - 1  # the end of a side that is open; one more can be added to it
_MOST_BOXES = 50_000_000  # of one chunk

Ends = dict[str, Array]  # for each parameter, an index for each row


@frozen
class Boxes:
    """A table of boxes, in the order of their events. Ends are included, and a side that is not listed is open."""

    event: Array
    low: Ends = field(default_factory=dict)
    high: Ends = field(default_factory=dict)

    @property
    def parameters(self) -> set[str]:
        """Those along which a side is closed."""
        return self.low.keys() | self.high.keys()

    @cached_property
    def one_per_event(self) -> bool:
        return bool((self.event[1:] != self.event[:-1]).all())

    def low_ends(self, name: str) -> Array:
        """Each row's first index along a parameter, also where that side is open."""
        return self.low[name] if name in self.low else np.zeros(len(self.event), INDEX)

    def high_ends(self, name: str) -> Array:
        """Each row's last index along a parameter, also where that side is open."""
        return self.high[name] if name in self.high else np.full(len(self.event), LAST, INDEX)

    def taken(self, rows: Array, event: Array | None = None) -> "Boxes":
        """These rows, with new event numbers if `event` is given."""
        low = {name: ends.take(rows) for name, ends in self.low.items()}
        high = {name: ends.take(rows) for name, ends in self.high.items()}
        return Boxes(self.event.take(rows) if event is None else event, low, high)

    def along(self, names: Collection[str]) -> "Boxes":
        """The same rows, open along all other parameters."""
        low = {name: self.low[name] for name in names if name in self.low}
        high = {name: self.high[name] for name in names if name in self.high}
        return Boxes(self.event, low, high)

    def reaching(self, first: Indices, last: Indices) -> Array:
        """The rows whose boxes reach into the part of the grid between two corners."""
        inside = np.ones(len(self.event), bool)
        # A side that excludes no row is passed over, as it is for every cut that is switched off.
        for name, ends in self.low.items():
            if last[name] < self._highest_low[name]:
                inside &= ends <= last[name]
        for name, ends in self.high.items():
            if first[name] > self._lowest_high[name]:
                inside &= ends >= first[name]
        return np.flatnonzero(inside)

    @cached_property
    def _highest_low(self) -> dict[str, int]:
        return {name: int(ends.max(initial=0)) for name, ends in self.low.items()}

    @cached_property
    def _lowest_high(self) -> dict[str, int]:
        return {name: int(ends.min(initial=LAST)) for name, ends in self.high.items()}

    def passing(self, point: Indices) -> Array:
        """The events that pass at a point, each as often as it has boxes there."""
        return self.event.take(self.reaching(point, point)) if self.parameters else self.event

    def passing_once(self, point: Indices) -> Array:
        """The events that pass at a point."""
        events = self.passing(point)
        return events if self.one_per_event else events[np.diff(events, prepend=-1) != 0]

    def repeated(self, events: Array, size: int) -> tuple[Array, "Boxes"]:
        """For each of `events`, which are below `size`, its boxes: the position in `events`, and those boxes."""
        offsets = offsets_from_lengths(np.bincount(self.event, minlength=size))
        position, rows = members(offsets, events, _MOST_BOXES)
        return position, self.taken(rows)

    def merged(self) -> "Boxes | None":
        """The same table with one box to an event, or None if that cannot be."""
        if self.one_per_event:
            return self
        if len(self.low) + len(self.high) > 1:
            return None
        # With a single side, an event's loosest box holds all its others.
        firsts = np.flatnonzero(np.diff(self.event, prepend=-1))
        low = {name: np.minimum.reduceat(ends, firsts) for name, ends in self.low.items()}
        high = {name: np.maximum.reduceat(ends, firsts) for name, ends in self.high.items()}
        return Boxes(self.event.take(firsts), low, high)


def closed_sides(tables: Sequence[Boxes]) -> tuple[set[str], set[str]]:
    """The parameters along which any of the tables has low ends, and those along which any has high ends."""
    with_low: set[str] = set()
    with_high: set[str] = set()
    for table in tables:
        with_low.update(table.low)
        with_high.update(table.high)
    return with_low, with_high


def concatenated(tables: Sequence[Boxes]) -> Boxes:
    """The rows of one table after those of another."""
    with_low, with_high = closed_sides(tables)
    low = {name: np.concatenate([table.low_ends(name) for table in tables]) for name in sorted(with_low)}
    high = {name: np.concatenate([table.high_ends(name) for table in tables]) for name in sorted(with_high)}
    return Boxes(np.concatenate([table.event for table in tables]), low, high)


def union(tables: Sequence[Boxes]) -> Boxes:
    """Where any of the tables passes."""
    joined = concatenated(tables)
    return joined.taken(joined.event.argsort(kind="stable"))


def intersection(first: Boxes, second: Boxes, size: int) -> Boxes:
    """Where both tables pass. Their events are below `size`."""
    rows, second = second.repeated(first.event, size)
    return overlap(first.taken(rows), second)


def overlap(first: Boxes, second: Boxes) -> Boxes:
    """What each row's box shares with the same row's in another table. Rows that share nothing are dropped."""
    low = _tighter(first.low, second.low, np.maximum)
    high = _tighter(first.high, second.high, np.minimum)
    both = Boxes(first.event, low, high)
    two_sided = low.keys() & high.keys()
    if not two_sided:
        return both
    is_filled = np.logical_and.reduce([low[name] <= high[name] for name in two_sided])
    return both.taken(np.flatnonzero(is_filled))


def _tighter(first: Ends, second: Ends, choose: Callable[[Array, Array], Array]) -> Ends:
    found = dict(first)
    for name, ends in second.items():
        found[name] = choose(first[name], ends) if name in first else ends
    return found


def fused(table: Boxes, name: str) -> Boxes:
    """With neighbouring rows made one, where they differ only in continuing along one parameter."""
    low = table.low_ends(name)
    high = table.high_ends(name)
    continues = (table.event[1:] == table.event[:-1]) & (low[1:] == high[:-1] + 1)
    for other, ends in [*table.low.items(), *table.high.items()]:
        if other != name:
            continues &= ends[1:] == ends[:-1]

    is_first = np.ones(len(table.event), bool)
    is_first[1:] = ~continues
    is_last = np.ones(len(table.event), bool)
    is_last[:-1] = ~continues
    firsts = table.taken(np.flatnonzero(is_first))
    return Boxes(firsts.event, firsts.low, firsts.high | {name: high[is_last]})


def bounded(scores: Array, name: str, levels: Array, strict: bool) -> Boxes:
    """The events whose score is above a parameter's level. The levels rise or fall along its grid."""
    is_falling = levels[0] > levels[-1]
    rising = levels[::-1] if is_falling else levels
    with np.errstate(over="ignore"):
        rising = rising.astype(scores.dtype)
    passes_loosest = scores > rising[0] if strict else scores >= rising[0]
    event = np.flatnonzero(passes_loosest)
    levels_passed = np.searchsorted(rising, scores.take(event), "left" if strict else "right").astype(INDEX)
    if is_falling:
        return Boxes(event, low={name: len(levels) - levels_passed})
    return Boxes(event, high={name: levels_passed - 1})
