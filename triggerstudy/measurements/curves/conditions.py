"""The conditions of curves' working points, as lines for plots."""

from collections.abc import Iterable
from dataclasses import replace

from triggerstudy.measurements.curves.result import Curve
from triggerstudy.measurements.shared.budgets import limits_in
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.shared.planes import Limit


def conditions_of(curves: Iterable[Curve]) -> list[Limit]:
    """Each comparison of a figure with a number under their `at`, once, and with the text that the study gives it."""
    found = []
    for curve in curves:
        for condition in curve.working_points:
            limits = limits_in(condition, context_of(curve).parameters)
            if len(limits) == 1:
                found.append(replace(limits[0], text=condition))
            else:
                found += limits
    return list(dict.fromkeys(found))
