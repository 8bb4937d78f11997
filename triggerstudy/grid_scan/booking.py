"""Compiles one selection for a block of the grid."""

from collections.abc import Mapping, Sequence

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import Text
from triggerstudy.expressions import scores
from triggerstudy.expressions.program import ProgramBuilder
from triggerstudy.grid_scan.count import BookedSelection, Strip
from triggerstudy.grid_scan.request import Selection
from triggerstudy.optimize.conditions import Condition, cuts_condition, fractional_in, path_conditions
from triggerstudy.optimize.grids import Block, Grids
from triggerstudy.optimize.regions import Region, RegionBuilder
from triggerstudy.run.booking import Booking


class CompiledSelection:
    """A selection's conditions and prescales, for one sample."""

    def __init__(self, booking: Booking, selection: Selection, cuts: Sequence[Text], grids: Grids) -> None:
        self._booking = booking
        self._prescales = selection.prescales(grids)
        self._grids = self._prescales.grids
        fractional = fractional_in(self._grids)
        menu = selection.menu
        if menu is None:
            self._conditions = [cuts_condition(booking, cuts, fractional)]
        else:
            if menu.checks is not None:
                scanned = {name: grid.values.tolist() for name, grid in self._grids.items()}
                menu.checks.refuse_low_thresholds(booking, menu.own_names, menu.cuts, scanned)
            self._conditions = path_conditions(booking, menu, selection.paths, fractional)
        self._prescales.check()

    @property
    def parameters(self) -> set[str]:
        """The scanned parameters that stand in its conditions or prescales."""
        in_conditions: set[str] = set()
        for condition in self._conditions:
            in_conditions |= condition.passes.parameters
        return (in_conditions & self._grids.keys()) | self._prescales.parameters

    def booked(self, block: Block) -> BookedSelection:
        """Asks for the values that counting needs. Where the booking has fixed a parameter, the block has one index."""
        fixed = self._booking.shift.parameters if self._booking.shift else {}
        free = {name: grid.values for name, grid in self._grids.items() if name not in fixed}
        split = self._parameter_without_score(free)
        if split is None:
            strips = [Strip(block, self._regions(self._conditions, free))]
            return BookedSelection(strips, axis=0, prescales=self._prescales)

        # Such a parameter would give each event a box for each of its values. A strip for each value is far cheaper.
        strips = []
        for index, value in enumerate(free.pop(split)):
            conditions = [_with_value(condition, split, value) for condition in self._conditions]
            strips.append(Strip({**block, split: np.array([index])}, self._regions(conditions, free)))
        return BookedSelection(strips, axis=list(block).index(split), prescales=self._prescales)

    def _regions(self, conditions: list[Condition], free: Mapping[str, Array]) -> tuple[Region, ...]:
        program = self._booking.program
        return tuple(RegionBuilder(program, free, each.place).region(each.passes, each.size) for each in conditions)

    def _parameter_without_score(self, free: Mapping[str, Array]) -> str | None:
        """One that is no plain threshold, such as a scale factor, if there is any."""
        for condition in self._conditions:
            trial = RegionBuilder(ProgramBuilder(), free, condition.place)
            trial.region(condition.passes, condition.size)
            if trial.without_score:
                return min(trial.without_score)
        return None


def _with_value(condition: Condition, parameter: str, value: float) -> Condition:
    return condition._replace(passes=scores.with_value(condition.passes, parameter, value))
