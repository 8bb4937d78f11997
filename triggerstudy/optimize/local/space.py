"""What the steps of a local search share: where it stands, which values it may try, and the work that it has done."""

from dataclasses import replace

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.measurements.shared.formulas import OF_BACKGROUND, Constraint, split_name
from triggerstudy.optimize.boxes import closed_sides
from triggerstudy.optimize.effort import Effort
from triggerstudy.optimize.grid_points import GridPoints
from triggerstudy.optimize.grids import Block, size_of
from triggerstudy.optimize.objective import INELIGIBLE, Objective, Solution
from triggerstudy.optimize.scanner import Scanner


class SearchSpace:
    """The grid as one objective's search sees it."""

    def __init__(self, scanner: Scanner) -> None:
        self.scanner = scanner
        self.effort = Effort.of(scanner)
        self.is_menu = len(scanner.half.pool.paths) > 1
        self.allowed = {name: grid.allowed for name, grid in scanner.grids.items()}
        self.work = 0.0
        # For each parameter that is a plain threshold, whether fewer events pass as it rises.
        self.tightens_upwards = _directions(scanner)
        self._each_alone: dict[str, GridPoints] = {}

    def begin(self, objective: Objective) -> None:
        """Makes ready for an objective, at the nearest point that is worth trying for it."""
        self.allowed = self._within_budget(objective)
        nearest = {}
        for name, index in self.scanner.point.items():
            allowed = self.allowed[name]
            nearest[name] = int(allowed[np.abs(allowed - index).argmin()])
        self.scanner.move(nearest)
        self.work = 0

    def scan(self, block: Block) -> GridPoints:
        """As the scanner's, but the work is counted."""
        rows_of_a_path = self.effort.rows / len(self.scanner.half.pool.paths)
        self.work += self.effort.work(size_of(block), rows_of_a_path)
        return self.scanner.scan(block)

    def here(self, objective: Objective) -> Solution:
        """The current point, with its merit."""
        choice = objective.best(self.scanner.here())
        return Solution(self.scanner.point, INELIGIBLE if choice is None else choice.merit)

    def near(self, name: str, steps: int) -> Array:
        """A parameter's allowed indices within some steps of the current one."""
        allowed = self.allowed[name]
        middle = int(np.searchsorted(allowed, self.scanner.point[name]))
        return allowed[max(0, middle - steps) : middle + steps + 1]

    def at_tight_end(self, name: str, along: Array) -> int:
        """Of values that are in the order of a threshold's grid, the one where the fewest events pass."""
        return int(along[-1] if self.tightens_upwards[name] else along[0])

    def at_loose_end(self, name: str, along: Array) -> int:
        """The same, for the most events."""
        return int(along[0] if self.tightens_upwards[name] else along[-1])

    def tightest(self) -> dict[str, int]:
        """The tightest value of each threshold."""
        return {name: self.at_tight_end(name, self.scanner.grids[name].allowed) for name in self.tightens_upwards}

    def _within_budget(self, objective: Objective) -> dict[str, Array]:
        """Leaves out the values at which one path alone would break a budget. Most background lies beyond them."""
        allowed = {name: grid.allowed for name, grid in self.scanner.grids.items()}
        budgets = [constraint for constraint in objective.constraints if _is_budget(constraint)]
        all_are_thresholds = len(self.tightens_upwards) == len(allowed)
        if not self.is_menu or not budgets or not all_are_thresholds:
            return allowed
        if not self._each_alone:
            point = self.scanner.point
            self.scanner.move(self.tightest())
            self._each_alone = {name: self.scanner.scan({name: indices}) for name, indices in allowed.items()}
            self.scanner.move(point)
        for name, line in self._each_alone.items():
            fits = replace(objective, constraints=budgets).shortfall(line, with_margin=False) == 0
            if self.at_tight_end(name, fits):
                allowed[name] = allowed[name][fits]
        return allowed


def _is_budget(constraint: Constraint) -> bool:
    """Whether it limits one figure that only grows as paths open. In `rate(A) < rate(B)`, opening B makes room."""
    names = constraint.margin.names
    return len(names) == 1 and split_name(names[0]).figure in OF_BACKGROUND


def _directions(scanner: Scanner) -> dict[str, bool]:
    # Events pass up to the high ends of their boxes, so a parameter that has only those tightens as it rises.
    with_low, with_high = closed_sides(scanner.half.pool.paths)
    one_sided = (with_low ^ with_high) - scanner.half.prescales.parameters
    return {name: name in with_high for name in scanner.grids if name in one_sided}
