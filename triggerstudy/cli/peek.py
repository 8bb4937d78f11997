"""A look at some of a user's events, to find what a first study could cut on."""

import math
from typing import Any, NamedTuple

import awkward as ak
import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import FileError
from triggerstudy.base.frozen import frozen
from triggerstudy.base.schema import Branch
from triggerstudy.expressions.tokens import as_typed
from triggerstudy.stats.placeholders import is_placeholder
from triggerstudy.study.study import Study

_EVENTS = 20_000  # looked at in each sample
_BITS_PER_RUN = 500
_SIGNAL_KEPT = 0.8  # by a starting threshold
_TAIL = 0.005  # of the signal, left outside each end of a range
_LEAST_STEPS = 15

_BUILT_IN_VALUES = ("pi", "it")


class Grid(NamedTuple):
    """A threshold's starting value, and the range that the optimiser may try."""

    value: float
    min: float
    max: float
    step: float


@frozen
class Variable:
    """A branch to cut on. Of a list, the cut is on each event's highest value."""

    branch: Branch
    keep_above: bool
    grid: Grid
    placeholders: list[float]
    separation: float  # from 0 to 0.5: how far the area under its ROC curve is from a guess's

    @property
    def off(self) -> float | None:
        """For a branch with placeholders, the threshold that switches its cut off. It is a step beyond the range.

        No threshold among its real values could, since the events with a placeholder would still fail.
        """
        if not self.placeholders or self.branch.lists:
            return None
        return self.grid.min - self.grid.step if self.keep_above else self.grid.max + self.grid.step

    @property
    def whole_grid(self) -> Grid:
        """With the threshold that switches the cut off, if it needs one."""
        if self.off is None:
            return self.grid
        return self.grid._replace(min=self.off) if self.keep_above else self.grid._replace(max=self.off)


def spelling(branch: Branch) -> str:
    """The branch as a physicist would write it in an expression."""
    if not _needs_no_backticks(branch.name):
        return f"`{branch.name}`"
    collection, field = _collection_and_field(branch)
    if branch.lists and collection and field.isidentifier() and _needs_no_backticks(collection):
        return f"{collection}.{field}"
    return branch.name


def _needs_no_backticks(name: str) -> bool:
    return as_typed(name) == name and name not in _BUILT_IN_VALUES


def _collection_and_field(branch: Branch) -> tuple[str, str]:
    """Jet_pt and Jet.pt are the field pt of Jet. A name with no prefix has no collection."""
    name = branch.name
    if "/" in branch.path and "." not in branch.path:
        # The members of a split class need no prefix, and are not one collection.
        _, _, name = branch.path.rpartition("/")
    separator = "." if "." in name else "_"
    prefix, _, field = name.partition(separator)
    if prefix and field:
        return prefix, field
    return "", name


def is_set(flag: Branch) -> str:
    """The condition that a flag is set. A stored -1 often means "not run"."""
    return spelling(flag) if flag.dtype == "bool" else f"{spelling(flag)} > 0"


def is_float(branch: Branch) -> bool:
    return str(branch.dtype).startswith("float")


class Peek:
    """The unweighted events of a study's samples, as its signal and its background.

    If there is only one kind of event, that counts as the signal.
    """

    def __init__(self, samples: dict[str, dict[str, Any]]) -> None:
        signal = {}
        background = {}
        for name, sample in samples.items():
            unweighted = {"role": "data", "files": sample["files"]}
            if "is_signal" in sample:
                signal[f"{name}_signal"] = unweighted | {"where": sample["is_signal"]}
                background[f"{name}_background"] = unweighted | {"where": f"not ({sample['is_signal']})"}
            elif sample["role"] == "signal":
                signal[name] = unweighted
            else:
                background[name] = unweighted
        self._study = Study({"samples": signal | background})
        self._signal = list(signal or background)
        self._background = list(background) if signal else []

    def best_variables(self, branches: list[Branch]) -> list[Variable]:
        """Those that vary, starting with the one that best tells the signal from the background."""
        variables = []
        for branch in branches:
            try:
                variable = _variable(branch, self._values(branch, self._signal), self._values(branch, self._background))
            except FileError:
                continue  # it cannot be read, and another may do
            if variable is not None:
                variables.append(variable)
        return sorted(variables, key=lambda variable: variable.separation, reverse=True)

    def best_flags(self, flags: list[Branch]) -> list[Branch]:
        """Those that vary, starting with the one that is set in the most signal and the least background."""
        merits: dict[Branch, float] = {}
        for first in range(0, len(flags), _BITS_PER_RUN):
            merits |= self._merits(flags[first : first + _BITS_PER_RUN])
        return sorted(merits, key=lambda flag: merits[flag], reverse=True)

    def _merits(self, flags: list[Branch]) -> dict[Branch, float]:
        """For each flag that varies, its share of the signal less its share of the background."""
        study = self._study.replace(cuts={flag.name: is_set(flag) for flag in flags})
        try:
            cuts = study.run(max_events=_EVENTS, progress=False).cuts
        except FileError:  # one of them cannot be read: halve the list until it is alone
            if len(flags) == 1:
                return {}
            half = len(flags) // 2
            return self._merits(flags[:half]) | self._merits(flags[half:])
        merits = {}
        for flag in flags:
            counts = cuts[flag.name].alone.samples
            if 0 < _share(counts, list(counts)) < 1:
                merits[flag] = _share(counts, self._signal) - _share(counts, self._background)
        return merits

    def _values(self, branch: Branch, samples: list[str]) -> Any:
        """A list of values for each event of these samples, also where the branch has one value."""
        no_events = ak.Array([[0.0]])[:0]  # of the right type, for when there are no samples
        parts = [no_events]
        for sample in samples:
            values = self._study.evaluate(f"1.0 * `{branch.name}`", sample, max_events=_EVENTS, progress=False)
            values = ak.fill_none(values, math.nan)
            parts.append(values if branch.lists else ak.from_regular(values[:, np.newaxis]))
        return ak.concatenate(parts)


def _share(counts: dict[str, Any], samples: list[str]) -> float:
    """The share of these samples' events that passed."""
    total = sum(counts[sample].total for sample in samples)
    return sum(counts[sample].passed for sample in samples) / total if total else 0


def _variable(branch: Branch, signal_lists: Any, background_lists: Any) -> Variable | None:
    """None if the signal has no two different values."""
    if len(signal_lists) == 0:  # as where a label is false in all the events that were looked at
        signal_lists, background_lists = background_lists, signal_lists
    placeholders = sorted({*_placeholders_in(signal_lists), *_placeholders_in(background_lists)})
    signal = _highest(signal_lists, placeholders)
    background = _highest(background_lists, placeholders)
    measured = signal[np.isfinite(signal)]
    if len(np.unique(measured)) < 2:
        return None
    if branch.lists:  # an event without objects ranks below all the others
        area = _chance_of_higher(signal, background)
    else:
        area = _chance_of_higher(measured, background[np.isfinite(background)])
    keep_above = area >= 0.5
    return Variable(branch, keep_above, _grid(measured, keep_above, is_float(branch)), placeholders, abs(area - 0.5))


def _placeholders_in(lists: Any) -> list[float]:
    values = ak.to_numpy(ak.flatten(lists))
    return np.unique(values[is_placeholder(values)]).tolist()


def _highest(lists: Any, placeholders: list[float]) -> Array:
    """Each event's highest real value, or minus infinity."""
    is_real = np.isfinite(lists)
    for placeholder in placeholders:
        is_real = is_real & (lists != placeholder)
    return ak.to_numpy(ak.max(lists[is_real], axis=1, mask_identity=False))


def _chance_of_higher(signal: Array, background: Array) -> float:
    """The chance that a signal event has a higher value than a background event; a tie counts half."""
    if len(background) == 0:
        return 0.5
    ordered = np.sort(background)
    lower = np.searchsorted(ordered, signal, "left")
    lower_or_equal = np.searchsorted(ordered, signal, "right")
    return float(np.mean(lower + lower_or_equal)) / 2 / len(background)


def _grid(signal: Array, keep_above: bool, has_fractions: bool) -> Grid:
    """Round numbers that span the signal."""
    low, high = np.quantile(signal, [_TAIL, 1 - _TAIL]).tolist()
    if low == high:
        low = float(signal.min())
        high = float(signal.max())
    step = 10.0 ** math.floor(math.log10((high - low) / _LEAST_STEPS))
    if not has_fractions:
        step = max(step, 1)
    value = _starting_threshold(signal, step, keep_above, has_fractions)
    return Grid(
        value=value,
        min=min(value, math.floor(low / step) * step),
        max=max(value, math.ceil(high / step) * step),
        step=step,
    )


def _starting_threshold(signal: Array, step: float, keep_above: bool, is_strict: bool) -> float:
    """The multiple of the step that keeps most nearly the wanted share.

    The one nearest to the quantile may keep nothing, as `isolation < 0` does where most of the signal has 0.
    """

    def miss(threshold: float) -> float:
        margin = signal - threshold if keep_above else threshold - signal
        return abs(float(np.mean(margin > 0 if is_strict else margin >= 0)) - _SIGNAL_KEPT)

    quantile = float(np.quantile(signal, 1 - _SIGNAL_KEPT if keep_above else _SIGNAL_KEPT))
    nearest = round(quantile / step)
    return min((steps * step for steps in (nearest, nearest - 1, nearest + 1)), key=miss)
