"""Puts a price on each constraint, and climbs the goal less those prices (the method of Lagrange multipliers)."""

from collections.abc import Collection

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.optimize.grid_points import WHOLE, GridPoints
from triggerstudy.optimize.local.space import SearchSpace
from triggerstudy.optimize.objective import INELIGIBLE, Objective, Solution, better_of

# A price is the relative gain in the goal that is worth a whole budget. It is changed by a factor at each step.
_FIRST_PRICE = 0.01  # low, so that the search comes from the loose side
_NEGLIGIBLE_PRICE = 1e-5  # a constraint that holds at this price does not bind
_COLD_FACTOR = 4.0  # prices that are unknown may be orders of magnitude off
_WARM_FACTOR = 1.3  # those of an earlier search are nearly right
_WARM_GROWTH = 1.2  # but the factor grows while they prove not to be
_SETTLED_FACTOR = 1.06  # finer steps than this hardly move a threshold
_COLD_SWEEPS = 3  # over all parameters, for each set of prices
_WARM_SWEEPS = 1

_SMALLEST_GOAL = 1e-9  # above this size, arcsinh is a logarithm; unlike one, it takes goals of 0 and below
_TIE = 1e-11  # profits this close differ only by rounding


class Pricing:
    """Keeps its `prices` from one search to the next, which then starts warm."""

    def __init__(self, space: SearchSpace) -> None:
        self._space = space
        self._scanner = space.scanner
        self.prices: Array | None = None

    def best(self, objective: Objective, steps: int, frozen: Collection[str] = ()) -> Solution:
        """The best point that is met while each price is brought to where its constraint just holds.

        The parameters that are `frozen` stay where they are.
        """
        is_warm = self.prices is not None
        prices = np.full(len(objective.constraints), _FIRST_PRICE) if self.prices is None else self.prices
        factors = np.full(len(prices), _WARM_FACTOR if is_warm else _COLD_FACTOR)
        names = [name for name in self._scanner.grids if name not in frozen]
        best = self._space.here(objective)
        too_loose = best
        was_broken = None
        for step in range(steps):
            self._climb(objective, prices, names, sweeps=_WARM_SWEEPS if is_warm else _COLD_SWEEPS)
            here = self._space.here(objective)
            # After a jolt, the point where it began does not count.
            best = here if frozen and step == 0 else better_of(best, here)

            slacks = objective.slacks(self._scanner.here(), with_margin=True)
            is_broken = np.array([slack[0] < 0 for slack in slacks], bool)
            if was_broken is not None:
                has_overshot = is_broken != was_broken
                factors = np.where(has_overshot, np.sqrt(factors), factors * (_WARM_GROWTH if is_warm else 1))
            is_unsettled = (factors > _SETTLED_FACTOR) & (is_broken | (prices > _NEGLIGIBLE_PRICE))
            if not is_unsettled.any():
                break
            prices = np.where(is_broken, prices * factors, prices / factors)
            was_broken = is_broken

            # Cuts that are too tight leave few events to steer by, so each step starts from the loose side.
            if is_broken.any():
                too_loose = here
            elif not self._space.is_menu and not too_loose.merit.feasible and too_loose.merit > INELIGIBLE:
                self._scanner.move(too_loose.point)
        self.prices = prices
        return best

    def _climb(self, objective: Objective, prices: Array, names: list[str], sweeps: int) -> None:
        """Moves one parameter at a time to where the profit is highest."""
        for _ in range(sweeps):
            has_moved = False
            for name in names:
                indices = self._space.allowed[name]
                line = self._space.scan({name: indices})
                profit = _profit(objective, prices, line)
                number = self._preferred(name, ties=np.flatnonzero(profit >= profit.max() - _TIE))
                if indices[number] != self._scanner.point[name]:
                    self._scanner.move({name: int(indices[number])}, known=line.taken([number]))
                    has_moved = True
            if not has_moved:
                return

    def _preferred(self, name: str, ties: Array) -> int:
        """Of equally good values, the one that gets out of the others' way: a path's tightest, and a cut's loosest.

        Two paths that accept the same events would otherwise each see no gain in tightening.
        """
        space = self._space
        if name not in space.tightens_upwards:
            distances = np.abs(space.allowed[name][ties] - self._scanner.point[name])
            return int(ties[distances.argmin()])
        return space.at_tight_end(name, ties) if space.is_menu else space.at_loose_end(name, ties)


def _profit(objective: Objective, prices: Array, points: GridPoints) -> Array:
    """The goal, plus what the room under each constraint is worth."""
    slacks = objective.slacks(points, with_margin=False)
    value_of_room = sum(price * slack for price, slack in zip(prices, slacks))
    # On a logarithmic scale, so that prices mean the same for any goal.
    profit = np.arcsinh(objective.worth(points) / _SMALLEST_GOAL) + value_of_room
    if np.isfinite(profit).any():
        return profit
    return points.sums[WHOLE].n.sum(axis=0)  # no point here may be chosen, so head for more events
