"""The cuts that the optimiser finds itself: a window on each of the `variables`, either end of which may be off."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import Text
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions.syntax import is_operand, parse
from triggerstudy.optimize.boxes import INDEX, Boxes
from triggerstudy.optimize.grids import ParameterGrid
from triggerstudy.optimize.halves import Half
from triggerstudy.run.booking import on_one_line

# Thresholds lie at each per cent of the signal, and far out into both tails of the background, where budgets bite.
_SIGNAL_QUANTILES = np.linspace(0, 1, 101)
_TAIL = np.geomspace(1e-4, 0.5, 50)
_BACKGROUND_QUANTILES = np.concatenate([_TAIL, 1 - _TAIL])


@frozen
class Window:
    """The cut `lower < variable < upper`, where the two ends are new parameters."""

    variable: Text
    lower: str
    upper: str
    thresholds: Array  # the values that either end may take

    def grids(self) -> dict[str, ParameterGrid]:
        """Each end has a further, infinite value, at which it is off. It starts there."""
        last = len(self.thresholds)
        every = np.arange(last + 1)
        return {
            self.lower: ParameterGrid(np.insert(self.thresholds, 0, -np.inf), every, start=0, off=0),
            self.upper: ParameterGrid(np.append(self.thresholds, np.inf), every, start=last, off=last),
        }

    def cut(self, in_use: Collection[str]) -> str | None:
        """As a study writes it, with those of its ends that are among the parameters `in_use`."""
        operand = on_one_line(self.variable)
        if not is_operand(parse(self.variable)):
            operand = f"({operand})"
        if self.lower in in_use and self.upper in in_use:
            return f"{self.lower} < {operand} < {self.upper}"
        if self.lower in in_use:
            return f"{operand} > {self.lower}"
        if self.upper in in_use:
            return f"{operand} < {self.upper}"
        return None


def windows_on(variables: Sequence[Text], train: Half, names_in_use: Collection[str]) -> list[Window]:
    """A window for each variable, with thresholds from the training half and parameters whose names are free."""
    taken = set(names_in_use)
    windows = []
    for variable, values in zip(variables, train.pool.variables):
        stem = re.sub(r"\W+", "_", variable).strip("_")
        if not stem.isidentifier():
            stem = f"x_{stem}"
        while f"{stem}_min" in taken or f"{stem}_max" in taken:
            stem += "_"
        window = Window(variable, f"{stem}_min", f"{stem}_max", _thresholds(train, values))
        taken |= {window.lower, window.upper}
        windows.append(window)
    return windows


def with_windows(half: Half, windows: Sequence[Window]) -> Half:
    """With the windows added to its cuts. A missing value passes only where both ends are off."""
    for window, values in zip(windows, half.pool.variables):
        thresholds = window.thresholds.astype(values.dtype)
        below = np.searchsorted(thresholds, values).astype(INDEX)  # how many of the thresholds are below each value
        not_above = below.copy()
        is_tied = thresholds.take(below, mode="clip") == values
        not_above[is_tied] = np.searchsorted(thresholds, values[is_tied], "right")
        below[np.isnan(values)] = 0

        # An event passes from some index of the upper end onwards, and up to some index of the lower end.
        (cuts,) = half.pool.paths
        low = cuts.low | {window.upper: not_above}
        high = cuts.high | {window.lower: below}
        half = replace(half, pool=replace(half.pool, paths=[Boxes(cuts.event, low, high)]))
    return half


def _thresholds(half: Half, values: Array) -> Array:
    """Round numbers between the quantiles, so that a discrete variable is cut between its values."""
    of_signal = _quantiles(half, values, "signal", _SIGNAL_QUANTILES)
    of_background = _quantiles(half, values, "background", _BACKGROUND_QUANTILES)
    levels = np.union1d(of_signal, of_background).astype(float)
    if len(levels) == 0:
        return np.zeros(1)
    if len(levels) == 1:
        return np.concatenate([levels - 1, levels + 1])
    middles = (levels[1:] + levels[:-1]) / 2
    rounded = []
    for middle, gap in zip(middles.tolist(), np.diff(levels).tolist()):
        # The last digit is worth at most 0.4 of the gap, which keeps the number well inside it.
        decimals = 1 - int(np.floor(np.log10(4 * gap)))
        rounded.append(round(middle, decimals))
    return np.unique(rounded)


def _quantiles(half: Half, values: Array, role: str, fractions: Array) -> Array:
    """Of the finite values of a role's events, each of which counts by the size of its normalised weight."""
    (cuts,) = half.pool.paths
    stratum = half.pool.stratum.take(cuts.event)
    weight = half.pool.weight.take(cuts.event)
    rows = np.flatnonzero(np.isin(stratum, half.population.members(role)) & np.isfinite(values))
    if not len(rows):
        return np.zeros(0)
    rows = rows[values[rows].argsort()]
    scales = np.array([each.scale for each in half.population.strata])
    running = np.cumsum(np.abs(weight[rows]) * scales[stratum[rows]])
    positions = np.searchsorted(running, fractions * running[-1])
    return values[rows.take(positions, mode="clip")]
