"""The sums of the events that pass at a point of the grid, and along lines and blocks through it.

Sums have the shape (stratum, ..., 4).
"""

from collections.abc import Collection, Iterable, Mapping
from itertools import product
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array, members, offsets_from_lengths
from triggerstudy.optimize.boxes import LAST, Boxes, Point
from triggerstudy.optimize.candidates import Half
from triggerstudy.stats.prescales import dense_labels

Block = Mapping[str, Array]  # rising indices for each of some parameters, those of the current point among them


class Walker:
    def __init__(self, half: Half, point: Point) -> None:
        self.half, self.point = half, dict(point)
        self._size, self._strata = len(half.weight), len(half.population.strata)
        self._plain = half.sure == (True,)  # one selection, with nothing to overlap and no prescale
        self._unsure = [path for path, sure in enumerate(half.sure) if not sure]
        self._fired = [np.zeros(self._size, bool) for _ in half.paths]
        self._sure_paths: Array = np.zeros(self._size, np.uint8 if len(half.paths) < 256 else np.uint16)  # that fired
        self._fire(range(len(half.paths)))
        self.sums = self.recount()

    def _affected(self, names: Collection[str]) -> list[int]:
        return [path for path, table in enumerate(self.half.paths) if not table.parameters.isdisjoint(names)]

    def _fire(self, paths: Iterable[int]) -> None:
        for path in () if self._plain else paths:
            table, fired = self.half.paths[path], np.zeros(self._size, bool)
            fired[table.event.take(table.reaching(self.point, self.point))] = True
            if self.half.sure[path]:
                self._sure_paths -= self._fired[path].view(np.uint8)
                self._sure_paths += fired.view(np.uint8)
            self._fired[path] = fired

    def move(self, point: Point, sums: Array | None = None) -> None:
        """Goes to a point. Its sums are counted afresh unless a scan has given them."""
        changed = [name for name, index in point.items() if index != self.point[name]]
        self.point |= point
        self._fire(self._affected(changed))
        self.sums = self.recount() if sums is None else sums

    def recount(self) -> Array:
        if self._plain:
            (table,) = self.half.paths
            return self._summed(_distinct(table.event.take(table.reaching(self.point, self.point))), None)
        return self._summed(np.flatnonzero(self._sure_paths), None) + self._unsure_sums([self.point])[:, 0]

    def _terms(self, events: Array, after: Array | None, before: Array | None = None) -> list[Array | None]:
        """What each event adds to the sums when its chance to pass goes from `before` (0) to `after` (1)."""
        if after is None and self.half.equal_weights is not None:
            return [None]
        weight = self.half.weight.take(events)
        if after is None:
            return [None, weight, weight * weight]
        before = np.zeros(len(after)) if before is None else before
        change, squares = after - before, weight * weight
        return [(after > 0) * 1.0 - (before > 0), weight * change, squares * change, squares * (after**2 - before**2)]

    def _histogram(self, events: Array, cell: Array | int, cells: int, terms: list[Array | None]) -> Array:
        labels = np.multiply(self.half.stratum.take(events), cells, dtype=np.intp)
        labels += cell
        sums = [np.bincount(labels, term, self._strata * cells) for term in terms]
        if len(sums) == 1 and self.half.equal_weights is not None:
            sums += [sums[0] * self.half.equal_weights.repeat(cells) ** power for power in (1, 2)]
        return np.stack([*sums, sums[-1]][:4], axis=-1, dtype=float).reshape(self._strata, cells, 4)

    def _summed(self, events: Array, chance: Array | None) -> Array:
        return self._histogram(events, 0, 1, self._terms(events, chance))[:, 0]

    def _unsure_sums(self, points: list[dict[str, int]]) -> Array:
        """Of the events that only prescaled paths can accept, under the prescales of each point."""
        if not self._unsure:
            return np.zeros((self._strata, len(points), 4))
        events = np.flatnonzero(
            np.logical_or.reduce([self._fired[path] for path in self._unsure]) & (self._sure_paths == 0)
        )
        entries = self._entries(events, self._unsure)
        chances = (self.half.prescales(point).accept(*entries, len(events))[0] for point in points)
        return np.stack([self._summed(events, chance) for chance in chances], axis=1)

    def _entries(self, events: Array, paths: list[int]) -> tuple[Array, Array]:
        """Which of these paths fired in which of these events, as positions in `events` and path numbers."""
        fired = [np.flatnonzero(self._fired[path].take(events)) for path in paths]
        return np.concatenate([np.zeros(0, int), *fired]), np.repeat(
            np.array(paths, int), [len(rows) for rows in fired]
        )

    def at_once(self, names: Collection[str]) -> bool:
        """Whether a block of these parameters is one histogram, and not a scan for each of its lines."""
        paths = self._affected(names)
        return (
            self.half.prescale_parameters.isdisjoint(names)
            and len(paths) <= 1
            and all(self.half.paths[p].one_per_event for p in paths)
        )

    def scan(self, block: Block) -> Array:
        shape, paths = tuple(map(len, block.values())), self._affected(block)
        here: Any = (slice(None), *(int(np.searchsorted(indices, self.point[name])) for name, indices in block.items()))
        prescaled = not self.half.prescale_parameters.isdisjoint(block)
        if not paths and not prescaled:
            found = np.zeros((self._strata, *shape, 4))
        elif not paths:
            points = [self.point | dict(zip(block, cell)) for cell in product(*block.values())]
            found = self._unsure_sums(points).reshape(self._strata, *shape, 4)
        elif prescaled or (len(block) > 1 and not self.at_once(block)):
            return self._line_by_line(block)
        else:
            tables = [self._undecided(path, paths, block) for path in paths]
            table = _loosest(tables[0]) if len(paths) == 1 else None
            found = self._block(table, paths[0], block) if table else self._segments(tables, paths, block)
        if self._plain and paths:
            return found
        rest = self.sums - found[here]
        rest[rest[:, 0] < 0.5] = 0  # what is left of no events is rounding
        return found + rest.reshape(self._strata, *(1,) * len(shape), 4)

    def _line_by_line(self, block: Block) -> Array:
        (name, indices), *rest = block.items()
        start, sums, lines = {name: self.point[name]}, self.sums, []
        for index in indices:
            self.move({name: int(index)})
            lines.append(self.scan(dict(rest)) if rest else self.sums)
        self.move(start, sums)
        return np.stack(lines, axis=1)

    def _undecided(self, path: int, changing: list[int], block: Block) -> Boxes:
        """A path's boxes that reach into the block, in the events that no other path is sure to accept."""
        table = self.half.paths[path]
        first, last = (self.point | {name: int(indices[end]) for name, indices in block.items()} for end in (0, -1))
        rows = table.reaching(first, last)
        if len(self.half.paths) > 1:
            events = table.event.take(rows)
            others = self._sure_paths.take(events)
            for sure in (other for other in changing if self.half.sure[other]):
                others -= self._fired[sure].take(events).view(np.uint8)
            rows = rows.take(np.flatnonzero(others == 0))
        return table.only(rows, block)

    def _block(self, table: Boxes, path: int, block: Block) -> Array:
        """With one box to an event: a histogram of the boxes' corners, summed along each axis."""
        events, after, before = table.event, None, None
        if self._unsure:
            prescales, every = self.half.prescales(self.point), np.arange(len(events))
            position, others = self._entries(events, [other for other in self._unsure if other != path])
            before = prescales.accept(position, others, len(events))[0]
            after = prescales.accept(
                np.append(position, every), np.append(others, np.full(len(events), path)), len(events)
            )[0]
        terms, cell, copies = self._terms(events, after, before), np.zeros(len(events), np.intp), 1
        for name, indices in block.items():
            # For each index of the grid, how many of the block's lie below it.
            below = np.searchsorted(indices, np.arange(indices[-1] + 2))
            cell *= len(indices) + 1
            if name in table.low and name in table.high:
                ends = (np.tile(end, copies) for end in (table.low[name], table.high[name] + 1))
                cell = np.concatenate([cell + below.take(end, mode="clip") for end in ends])
                terms = [
                    np.concatenate([t, -t]) for t in (np.ones(len(events)) if term is None else term for term in terms)
                ]
                events, copies = np.tile(events, 2), copies * 2
            elif name in table.parameters:
                end = table.low[name] if name in table.low else table.high[name] + 1
                cell += below.take(np.tile(end, copies) if copies > 1 else end, mode="clip")
        shape = [len(indices) + 1 for indices in block.values()]
        sums = self._histogram(events, cell, int(np.prod(shape)), terms).reshape(self._strata, *shape, 4)
        for axis, name in enumerate(block, 1):
            sums = np.moveaxis(sums, axis, 0)
            downwards = name in table.high and name not in table.low
            sums = np.moveaxis(sums[:0:-1].cumsum(axis=0)[::-1] if downwards else sums[:-1].cumsum(axis=0), 0, axis)
        return sums

    def _segments(self, tables: list[Boxes], paths: list[int], block: Block) -> Array:
        """Along one parameter: each event's range is cut at the ends of its boxes, and each part is decided."""
        ((name, indices),) = block.items()
        cells = len(indices) + 1
        ends = [
            [
                t.event * cells + np.searchsorted(indices, np.minimum(end, LAST - 1) + i)
                for i, end in enumerate(t.ends(name))
            ]
            for t in tables
        ]
        starts, stops = (np.concatenate(side) for side in zip(*ends))
        keys, numbers = np.unique(np.concatenate([starts, stops]), return_inverse=True)
        events, cell = np.divmod(keys, cells)
        first, lengths = numbers[: len(starts)], numbers[len(starts) :] - numbers[: len(starts)]
        offsets = offsets_from_lengths(lengths)
        row, within = members(offsets, np.arange(len(starts)))
        segment, path = first[row] + within - offsets[row], np.repeat(paths, [len(t.event) for t in tables])[row]
        segment, path = np.divmod(dense_labels(segment * len(self.half.paths) + path)[0], len(self.half.paths))
        position, others = self._entries(events, [other for other in self._unsure if other not in paths])
        after = self.half.prescales(self.point).accept(
            np.append(segment, position), np.append(path, others), len(keys)
        )[0]
        # An event's last segment has none of its boxes, so it is also what comes before its first.
        is_first = np.diff(events, prepend=-1) != 0
        before = np.roll(after, 1)
        before[is_first] = after[np.roll(is_first, -1)]
        return self._histogram(events, cell, cells, self._terms(events, after, before)).cumsum(axis=1)[:, :-1]


def _distinct(events: Array) -> Array:
    return events[np.diff(events, prepend=-1) != 0]


def _loosest(table: Boxes) -> Boxes | None:
    """The same table with one box to an event, if there is such a one."""
    if table.one_per_event:
        return table
    if len(table.low) + len(table.high) > 1:
        return None
    starts = np.flatnonzero(np.diff(table.event, prepend=-1))
    low = {name: np.minimum.reduceat(ends, starts) for name, ends in table.low.items()}
    return Boxes(
        table.event.take(starts), low, {name: np.maximum.reduceat(ends, starts) for name, ends in table.high.items()}
    )
