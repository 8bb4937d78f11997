"""The conditions of curves' working points, as lines for plots."""

from collections.abc import Iterable

from triggerstudy.measurements.curves.result import Curve
from triggerstudy.measurements.shared.budgets import limits_in
from triggerstudy.measurements.shared.planes import Limit


def conditions_of(curves: Iterable[Curve]) -> list[Limit]:
    """Each comparison of a figure with a number under their `at`, once, and with the text that the study gives it."""
    conditions = dict.fromkeys(condition for curve in curves for condition in curve.working_points)
    found = []
    for condition in conditions:
        limits = limits_in(condition, parameters={})
        if len(limits) == 1:
            found.append(limits[0]._replace(text=condition))
        else:
            found += limits
    return found
