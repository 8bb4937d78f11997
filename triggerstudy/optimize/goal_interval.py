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


def goal_estimate(goal: Formula, point: GridPoints) -> Estimate:
    """The goal at one point."""
    return estimates(goal_intervals(goal, point))[0]


@quiet
def goal_intervals(goal: Formula, points: GridPoints) -> Interval:
    """Each independent input goes to the ends of its interval, and the shifts add in squares."""
    value = goal(points.figures_for(goal))
    shifted = _with_figure_shifted(goal, points) if len(goal.names) == 1 else _with_strata_shifted(goal, points)
    down = np.maximum(value - shifted.min(axis=1), 0)
    up = np.maximum(shifted.max(axis=1) - value, 0)
    return Interval(value, value - np.linalg.norm(down, axis=0), value + np.linalg.norm(up, axis=0))


def _with_figure_shifted(goal: Formula, points: GridPoints) -> Array:
    """Of the shape (1, end, point): the goal at the two ends of its only figure."""
    figure = points.figures()(goal.names[0])
    ends = np.stack([figure.low, figure.high])
    # The ends move along with the value, since the goal may name one of them.
    shifted = Interval(ends, ends - figure.down, ends + figure.up)
    return goal(lambda name: shifted)[np.newaxis]


def _with_strata_shifted(goal: Formula, points: GridPoints) -> Array:
    """Of the shape (stratum of each selection, end, point). Figures can rest on the same events, but strata do not."""
    is_of_shares = all(split_name(name).figure in _SHARES for name in goal.names)
    strata = points.population.strata
    shape = (len(strata), 2, len(points))  # a copy of the points for each end of each stratum
    copies = points.taken(np.tile(np.arange(len(points)), 2 * len(strata)))
    rows = []
    for selection, sums in enumerate(copies.sums):
        metrics = points.metrics(selection)
        weights = sums.w.reshape(len(strata), *shape).copy()
        for number, stratum in enumerate(strata):
            if is_of_shares:
                passed = metrics.efficiencies[number].scaled(stratum.total.w)
            else:
                passed = metrics.yields[number].scaled(1 / stratum.scale)
            own_copies = weights[number, number]
            np.copyto(own_copies, [passed.low, passed.high], where=np.isfinite(passed.value))
        shifted = list(copies.sums)
        shifted[selection] = replace(sums, w=weights.reshape(sums.w.shape))
        rows.append(goal(replace(copies, sums=shifted).figures_for(goal)).reshape(shape))
    return np.concatenate(rows)
