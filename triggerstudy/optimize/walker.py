"""The sums of the events that one selection accepts at a point of the grid, and in blocks through that point.

A path that is never prescaled is called sure. An event in which a sure path fires is accepted whatever the others do,
so a scan needs to look only at the remaining events.
"""

from collections.abc import Collection, Iterable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.optimize.boxes import Boxes
from triggerstudy.optimize.grid_prescales import GridPrescales
from triggerstudy.optimize.grids import Block, Indices, shape_of
from triggerstudy.optimize.histograms import Contributions, Segments, block_sums
from triggerstudy.optimize.pool import Pool
from triggerstudy.stats.sums import Sums


class _Fired(NamedTuple):
    """Which paths fired in which of some events, as pairs."""

    position: Array  # among those events
    path: Array

    def together_with(self, position: Array, path: Array) -> "_Fired":
        return _Fired(np.append(self.position, position), np.append(self.path, path))


class Walker:
    """Stands at a `point`, and knows which paths fire there. Its `sums` have an entry for each stratum."""

    def __init__(self, pool: Pool, prescales: GridPrescales, point: Indices) -> None:
        self.pool = pool
        self.prescales = prescales
        self.point = dict(point)
        self._parameters_of_paths = {
            path: table.parameters for path, table in enumerate(pool.paths) if table.parameters
        }
        self._is_sure = prescales.never_prescaled
        self._prescaled_paths = [path for path, is_sure in enumerate(self._is_sure) if not is_sure]
        # With nothing to overlap and no prescale, as for cuts, there is no need to keep track of what fired.
        self._is_one_sure_path = self._is_sure == [True]
        self._fired: dict[int, Array] = {}  # of the paths that have a parameter or a prescale
        self._sure_paths_fired: Array = np.zeros(len(pool.weight), np.min_scalar_type(len(pool.paths)))
        self._refire(range(len(pool.paths)))
        self.sums = self._recount()

    def move(self, point: Indices, sums: Sums | None = None) -> None:
        """Changes these parameters. The sums are counted afresh, unless a scan has given them."""
        changed = [name for name, index in point.items() if index != self.point[name]]
        self.point |= point
        self._refire(self._paths_with(changed))
        self.sums = self._recount() if sums is None else sums

    def scans_at_once(self, names: Collection[str]) -> bool:
        """Whether a block of these parameters is one histogram, and not a scan for each of its lines."""
        paths = self._paths_with(names)
        if self._sets_a_prescale(names) or len(paths) > 1:
            return False
        return all(self.pool.paths[path].one_per_event for path in paths)

    def scan(self, block: Block) -> Sums:
        """The sums at each point of a block that holds the current point, of the shape (stratum, *block)."""
        paths = self._paths_with(block)
        if not paths:
            changing = self._prescale_scan(block)
        elif self._sets_a_prescale(block) or (len(block) > 1 and not self.scans_at_once(block)):
            return self._line_by_line(block)
        else:
            changing = self._threshold_scan(block, paths)
            if self._is_one_sure_path:
                return changing
        return changing + self._unchanging(block, changing)

    def _paths_with(self, names: Collection[str]) -> list[int]:
        return [path for path, own in self._parameters_of_paths.items() if not own.isdisjoint(names)]

    def _sets_a_prescale(self, names: Collection[str]) -> bool:
        return not self.prescales.parameters.isdisjoint(names)

    def _refire(self, paths: Iterable[int]) -> None:
        """Finds again the events in which these paths fire, at the current point."""
        if self._is_one_sure_path:
            return
        for path in paths:
            fired = np.zeros(len(self.pool.weight), bool)
            fired[self.pool.paths[path].passing(self.point)] = True
            if self._is_sure[path]:
                if path in self._fired:
                    self._sure_paths_fired -= self._fired[path].view(np.uint8)
                self._sure_paths_fired += fired.view(np.uint8)
            if path in self._parameters_of_paths or not self._is_sure[path]:
                self._fired[path] = fired

    def _recount(self) -> Sums:
        """The sums at the current point."""
        if self._is_one_sure_path:
            return Contributions.accepted(self.pool, self.pool.paths[0].passing_once(self.point)).total()
        sure = Contributions.accepted(self.pool, np.flatnonzero(self._sure_paths_fired)).total()
        if not self._prescaled_paths:
            return sure
        return sure + self._prescaled_sums([self.point])[0]

    def _prescaled_sums(self, points: Sequence[Indices]) -> list[Sums]:
        """Of the events that only prescaled paths can accept, under the prescales of each point."""
        any_fired = np.logical_or.reduce([self._fired[path] for path in self._prescaled_paths])
        events = np.flatnonzero(any_fired & (self._sure_paths_fired == 0))
        fired = self._fired_in(events, self._prescaled_paths)
        found = []
        for point in points:
            chance = self._chance(point, fired, len(events))
            found.append(Contributions.changed(self.pool, events, np.zeros(len(events)), chance).total())
        return found

    def _fired_in(self, events: Array, paths: list[int]) -> _Fired:
        if not paths:
            return _Fired(np.zeros(0, int), np.zeros(0, int))
        positions = [np.flatnonzero(self._fired[path].take(events)) for path in paths]
        return _Fired(np.concatenate(positions), np.repeat(paths, [len(each) for each in positions]))

    def _chance(self, point: Indices, fired: _Fired, events: int) -> Array:
        """For each of some events, the chance that the paths which fired accept it."""
        return self.prescales.at(point).accept(fired.position, fired.path, events).accepted

    def _prescale_scan(self, block: Block) -> Sums:
        """The part of the sums that changes in a block of parameters that stand in no cut."""
        shape = (self.pool.strata, *shape_of(block))
        if not self._sets_a_prescale(block) or not self._prescaled_paths:
            return Sums.zeros(shape)
        points = [self.point | dict(zip(block, indices)) for indices in product(*block.values())]
        return _side_by_side(self._prescaled_sums(points)).mapped(lambda values: values.reshape(shape))

    def _threshold_scan(self, block: Block, paths: list[int]) -> Sums:
        """The part of the sums that these paths add, in a block of their parameters."""
        tables = {path: self._undecided(path, paths, block) for path in paths}
        others = [path for path in self._prescaled_paths if path not in paths]
        merged = tables[paths[0]].merged() if len(paths) == 1 else None
        if merged is not None:
            return block_sums(merged, self._added_by(paths[0], merged.event, others), block)

        (name,) = block
        segments = Segments.of(tables, name, block[name])
        fired = self._fired_in(segments.event, others).together_with(segments.fired_segment, segments.fired_path)
        return segments.sums(self.pool, self._chance(self.point, fired, len(segments.event)))

    def _undecided(self, path: int, changing: list[int], block: Block) -> Boxes:
        """A path's boxes that reach into the block, in the events that no unchanging path is sure to accept."""
        table = self.pool.paths[path]
        first = self.point | {name: int(indices[0]) for name, indices in block.items()}
        last = self.point | {name: int(indices[-1]) for name, indices in block.items()}
        rows = table.reaching(first, last)
        if len(self.pool.paths) > 1:
            events = table.event.take(rows)
            others_fired = self._sure_paths_fired.take(events)
            for each in changing:
                if self._is_sure[each]:
                    others_fired -= self._fired[each].take(events).view(np.uint8)
            rows = rows.take(np.flatnonzero(others_fired == 0))
        return table.along(block).taken(rows)

    def _added_by(self, path: int, events: Array, prescaled_others: list[int]) -> Contributions:
        """What a path adds by firing in these events, in which no other sure path does."""
        if not self._prescaled_paths:
            return Contributions.accepted(self.pool, events)
        without = self._fired_in(events, prescaled_others)
        with_path = without.together_with(np.arange(len(events)), np.full(len(events), path))
        before = self._chance(self.point, without, len(events))
        after = self._chance(self.point, with_path, len(events))
        return Contributions.changed(self.pool, events, before, after)

    def _unchanging(self, block: Block, changing: Sums) -> Sums:
        """The rest of the sums, which is the same all over the block. It follows from those at the current point."""
        here = [int(np.searchsorted(indices, self.point[name])) for name, indices in block.items()]
        changing_here = changing[:, *here]
        rest = self.sums - changing_here
        has_events = rest.n >= 0.5  # what is left of no events is rounding
        shape = [self.pool.strata] + [1] * len(block)
        return rest.mapped(lambda values: np.where(has_events, values, 0).reshape(shape))

    def _line_by_line(self, block: Block) -> Sums:
        """Steps through the block's first parameter, scans the others at each step, and goes back."""
        first_name = next(iter(block))
        rest = {name: indices for name, indices in block.items() if name != first_name}
        start = {first_name: self.point[first_name]}
        sums_at_start = self.sums
        lines = []
        for index in block[first_name]:
            self.move({first_name: int(index)})
            lines.append(self.scan(rest) if rest else self.sums)
        self.move(start, sums_at_start)
        return _side_by_side(lines)


def _side_by_side(parts: list[Sums]) -> Sums:
    """With a new axis after that of the strata."""
    return Sums.combined(lambda arrays: np.stack(arrays, axis=1), parts)
