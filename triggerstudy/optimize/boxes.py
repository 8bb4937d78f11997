"""Where in the parameters' grid each event passes.

A table has rows of (event, box), and an event passes at a point of the grid if any of its boxes holds that point.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from triggerstudy.base.columns import Array, members, offsets_from_lengths

INDEX = np.int16
LAST = np.iinfo(INDEX).max - 1
_MOST_BOXES = 50_000_000  # of one chunk
Point = Mapping[str, int]


@dataclass(frozen=True)
class Boxes:
    """Ends are included, and a side that is not listed is open. Events rise."""

    event: Array
    low: dict[str, Array] = field(default_factory=dict)
    high: dict[str, Array] = field(default_factory=dict)

    @property
    def parameters(self) -> set[str]:
        return self.low.keys() | self.high.keys()

    @cached_property
    def one_per_event(self) -> bool:
        return bool((self.event[1:] != self.event[:-1]).all())

    @cached_property
    def _extremes(self) -> tuple[dict[str, int], dict[str, int]]:
        lows = {name: int(ends.max(initial=0)) for name, ends in self.low.items()}
        return lows, {name: int(ends.min(initial=LAST)) for name, ends in self.high.items()}

    def taken(self, rows: Array, event: Array | None = None) -> "Boxes":
        low, high = ({name: ends.take(rows) for name, ends in side.items()} for side in (self.low, self.high))
        return Boxes(self.event.take(rows) if event is None else event, low, high)

    def ends(self, name: str) -> tuple[Array, Array]:
        size = len(self.event)
        low = self.low[name] if name in self.low else np.zeros(size, INDEX)
        return low, self.high[name] if name in self.high else np.full(size, LAST, INDEX)

    def reaching(self, first: Point, last: Point) -> Array:
        """The rows whose boxes reach into a range of the grid."""
        inside = np.ones(len(self.event), bool)
        highest_low, lowest_high = self._extremes
        for name in (name for name in self.low if last[name] < highest_low[name]):
            inside &= self.low[name] <= last[name]
        for name in (name for name in self.high if first[name] > lowest_high[name]):
            inside &= self.high[name] >= first[name]
        return np.flatnonzero(inside)

    def only(self, rows: Array, names: Collection[str]) -> "Boxes":
        low, high = ({name: side[name] for name in names if name in side} for side in (self.low, self.high))
        return Boxes(self.event, low, high).taken(rows)

    def repeated(self, events: Array, size: int) -> tuple[Array, "Boxes"]:
        """For each of `events`, which are below `size`, its boxes: the position in `events`, and those boxes."""
        position, rows = members(offsets_from_lengths(np.bincount(self.event, minlength=size)), events, _MOST_BOXES)
        return position, self.taken(rows)


def concatenated(tables: Sequence[Boxes]) -> Boxes:
    lows, highs = ({name for table in tables for name in getattr(table, side)} for side in ("low", "high"))
    return Boxes(
        np.concatenate([table.event for table in tables]),
        {name: np.concatenate([table.ends(name)[0] for table in tables]) for name in sorted(lows)},
        {name: np.concatenate([table.ends(name)[1] for table in tables]) for name in sorted(highs)},
    )


def union(tables: Sequence[Boxes]) -> Boxes:
    joined = concatenated(tables)
    return joined.taken(joined.event.argsort(kind="stable"))


def intersection(first: Boxes, second: Boxes, size: int) -> Boxes:
    rows, second = second.repeated(first.event, size)
    first = first.taken(rows)
    low = first.low | {name: np.maximum(first.low.get(name, ends), ends) for name, ends in second.low.items()}
    high = first.high | {name: np.minimum(first.high.get(name, ends), ends) for name, ends in second.high.items()}
    both = Boxes(first.event, low, high)
    filled = [low[name] <= high[name] for name in low.keys() & high.keys()]
    return both.taken(np.flatnonzero(np.logical_and.reduce(filled))) if filled else both


def fused(table: Boxes, name: str) -> Boxes:
    """With neighbouring rows made one, where they differ only in continuing along one parameter."""
    low, high = table.ends(name)
    continues = (table.event[1:] == table.event[:-1]) & (low[1:] == high[:-1] + 1)
    for ends in (ends for side in (table.low, table.high) for other, ends in side.items() if other != name):
        continues &= ends[1:] == ends[:-1]
    starts, stops = (np.flatnonzero(~np.insert(continues, at, False)[: len(low)]) for at in (0, len(continues)))
    result = table.taken(starts)
    return Boxes(result.event, result.low, result.high | {name: high.take(stops)})


def bounded(scores: Array, name: str, levels: Array, strict: bool) -> Boxes:
    """The events whose score is above a parameter's level. The levels rise or fall along its grid."""
    falling = levels[0] > levels[-1]
    with np.errstate(over="ignore"):
        rising = (levels[::-1] if falling else levels).astype(scores.dtype)
    event = np.flatnonzero(scores > rising[0] if strict else scores >= rising[0])
    passed = np.searchsorted(rising, scores.take(event), "left" if strict else "right").astype(INDEX)
    return Boxes(event, low={name: len(levels) - passed}) if falling else Boxes(event, high={name: passed - 1})
