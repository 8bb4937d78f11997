"""The interval of a goal, which may be any expression over a selection's figures."""

from dataclasses import replace

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.measurements.shared.formulas import Formula, split_name
from triggerstudy.optimize.grid_points import GridPoints
from triggerstudy.stats.estimate import Estimate, estimates
from triggerstudy.stats.intervals import Interval, quiet

# Figures that are shares of the events after `where`. The others are yields, or are made of them.
_SHARES = ("efficiency", "miss_rate", "background_efficiency", "false_alarm_rate", "rejection", "rejection_factor")


@quiet
def goal_estimate(goal: Formula, point: GridPoints) -> Estimate:
    """The goal at one point. Each independent input goes to the ends of its interval, and the shifts add in squares."""
    value = goal(point.figures_for(goal))[0]
    shifted = _with_figure_shifted(goal, point) if len(goal.names) == 1 else _with_strata_shifted(goal, point)
    down = np.maximum(value - shifted.min(axis=1), 0)
    up = np.maximum(shifted.max(axis=1) - value, 0)
    return estimates(Interval(value, value - np.linalg.norm(down), value + np.linalg.norm(up)))[0]


def _with_figure_shifted(goal: Formula, point: GridPoints) -> Array:
    """One row, with the goal at the two ends of its only figure."""
    figure = point.figures()(goal.names[0])
    ends = np.concatenate([figure.low, figure.high])
    # The ends move along with the value, since the goal may name one of them.
    shifted = Interval(ends, ends - figure.down, ends + figure.up)
    return goal(lambda name: shifted).reshape(1, 2)


def _with_strata_shifted(goal: Formula, point: GridPoints) -> Array:
    """A row for each stratum of each selection. Figures can rest on the same events, but strata do not."""
    is_of_shares = all(split_name(name).figure in _SHARES for name in goal.names)
    strata = point.population.strata
    copies = point.taken(np.zeros(2 * len(strata), int))  # one for each end of each stratum
    rows = []
    for selection, sums in enumerate(copies.sums):
        metrics = point.metrics(selection)
        weights = sums.w.copy()
        for number, stratum in enumerate(strata):
            if is_of_shares:
                passed = metrics.efficiencies[number].scaled(stratum.total.w)
            else:
                passed = metrics.yields[number].scaled(1 / stratum.scale)
            if np.isfinite(passed.value[0]):
                weights[number, 2 * number] = passed.low[0]
                weights[number, 2 * number + 1] = passed.high[0]
        shifted = list(copies.sums)
        shifted[selection] = replace(sums, w=weights)
        rows.append(goal(replace(copies, sums=shifted).figures_for(goal)).reshape(-1, 2))
    return np.concatenate(rows)
