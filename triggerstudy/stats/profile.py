"""Profile-likelihood intervals of a fit's parameters.

iminuit's MINOS will not do. It agrees on smooth turn-ons, but where a turn-on is sharper than its bins the deviance
has a flat floor, and MINOS then fails to find a third of the intervals.
"""

import math
from typing import Any, NamedTuple

from triggerstudy.stats.intervals import Interval

_MOST_STEPS = 40
_TOLERANCE = 0.01  # standard deviations
_SMALLEST_STEP = 1e-6
_MOST_GROWTH = 4  # of the distance, in one step


class _Probe(NamedTuple):
    """How many standard deviations worse the fit is at some distance from its best value."""

    distance: float
    sigmas: float


class Profile:
    """A fit's deviance along one parameter, minimised over the others.

    `fit` is a Minuit at its minimum, and `steps` are the first steps in each parameter.
    """

    def __init__(self, fit: Any, parameter: str, steps: list[float]) -> None:
        from iminuit import Minuit

        self._fit = fit
        self._parameter = parameter
        self._steps = steps
        self._best: float = fit.values[parameter]
        self._others = Minuit(fit.fcn, list(fit.values), name=fit.parameters)
        self._others.limits = list(fit.limits)
        self._others.fixed = list(fit.fixed)
        self._others.fixed[parameter] = True
        self._others.strategy = 0

    def interval(self, z: float) -> Interval:
        """Each end is where the deviance has risen by z², or else the parameter's limit."""
        lowest, highest = self._fit.limits[self._parameter]
        return Interval(self._best, self._end_towards(lowest, z), self._end_towards(highest, z))

    def _end_towards(self, limit: float, z: float) -> float:
        direction = math.copysign(1, limit - self._best)
        reach = abs(limit - self._best)
        inside = _Probe(0.0, 0.0)
        outside = None
        distance = min(max(self._fit.errors[self._parameter] * z, _SMALLEST_STEP), reach)
        for _ in range(_MOST_STEPS):
            probe = _Probe(distance, self._sigmas_at(self._best + direction * distance))
            is_at_limit = probe.sigmas < z and distance >= reach
            if is_at_limit or abs(probe.sigmas - z) < _TOLERANCE:
                break
            if probe.sigmas < z:
                inside = probe
            else:
                outside = probe
            distance = min(_further_than(inside, z), reach) if outside is None else _between(inside, outside, z)
        return self._best + direction * distance

    def _sigmas_at(self, value: float) -> float:
        self._others.values = list(self._fit.values)
        self._others.errors = self._steps
        self._others.values[self._parameter] = value
        rise = self._others.migrad(iterate=1).fval - self._fit.fval
        return math.sqrt(max(rise, 0))


def _further_than(inside: _Probe, z: float) -> float:
    """Where a parabolic deviance would reach z."""
    growth = z / inside.sigmas if inside.sigmas > 0 else math.inf
    return inside.distance * min(growth, _MOST_GROWTH)


def _between(inside: _Probe, outside: _Probe, z: float) -> float:
    """Interpolates, and keeps clear of both ends so that the bracket always shrinks."""
    share = (z - inside.sigmas) / (outside.sigmas - inside.sigmas)
    return inside.distance + (outside.distance - inside.distance) * min(max(share, 0.1), 0.9)
