"""The weights of a chunk's rows, and all the variations that shift nothing else, which are counted together."""

from collections.abc import Sequence
from dataclasses import fields
from itertools import groupby

import numpy as np

from triggerstudy.base import limits
from triggerstudy.base.columns import Array, take
from triggerstudy.base.errors import Place, StudyError
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.run.entries import TOTALS, Entries
from triggerstudy.run.groupings import Bundle, Grouping, bundled, weights_and_squares
from triggerstudy.stats.sums import Sums


@frozen
class Weight:
    """The product of some values."""

    factors: tuple[Slot, ...]
    place: Place

    def of(self, values: Values, rows: Entries) -> Array | float:
        """The weight of each of the chunk's rows, or one number if they are all equal."""
        if not rows.size:
            return 1.0
        weights = values[self.factors[0]]
        with np.errstate(all="ignore"):
            for factor in self.factors[1:]:
                weights = np.multiply(weights, values[factor], dtype=float)
        return self._checked(weights, rows)

    def shifted(self, values: Values, rows: Entries) -> Array | float:
        """The same for a shift, whose last factor multiplies the nominal weights that the rows have."""
        if not rows.size:
            return 1.0
        weights = values[self.factors[-1]]
        if isinstance(rows.weights, np.ndarray) or rows.weights != 1:
            with np.errstate(all="ignore"):
                weights = np.multiply(rows.weights, weights, dtype=float)
        return self._checked(weights, rows)

    def _checked(self, weights: Array, rows: Entries) -> Array | float:
        if rows.mask is not None:
            weights = np.where(rows.mask, weights, 0)
        lowest = float(weights.min())
        highest = float(weights.max())
        largest = np.maximum(-lowest, highest)
        # The squares of weights, and of their sums, must fit a float.
        if not (largest == 0 or 1 / limits.WEIGHT < largest < limits.WEIGHT):
            raise self._error(weights, rows)
        return lowest if lowest == highest else weights.astype(float, copy=False)

    def _error(self, weights: Array, rows: Entries) -> StudyError:
        row = int(np.abs(weights).argmax())
        problem = f"it must lie within {1 / limits.WEIGHT:g} and {limits.WEIGHT:g}"
        if not np.isfinite(weights[row]):
            problem = "it must be finite"
        entry = rows.entry_numbers()[row]
        return StudyError(
            f"the weight is {weights[row]} in entry {entry} of {rows.origin.file}; {problem}.", self.place
        )


def are_all_equal(shifts: Sequence[Weight], values: Values, rows: Entries) -> bool:
    """Whether each shift gives all the rows one weight, so that their counts are enough."""
    if isinstance(rows.weights, np.ndarray) or rows.mask is not None:
        return False
    factors = (values[shift.factors[-1]] for shift in shifts)
    return not rows.size or all(factor.min() == factor.max() for factor in factors)


class ShiftedWeights:
    """The weights of a chunk under each shift. `whole` has the nominal ones."""

    def __init__(self, shifts: Sequence[Weight], values: Values, whole: Entries) -> None:
        self._shifts = shifts
        self._values = values
        self._whole = whole
        self._sums: dict[Grouping, Sums] = {}

    def __len__(self) -> int:
        return len(self._shifts)

    def at(self, rows: Array) -> Array:
        """With the shape (row, shift)."""
        factors = [take(self._values[shift.factors[-1]], rows) for shift in self._shifts]
        return self._whole.weights_at(rows)[:, np.newaxis] * np.column_stack(factors)

    def sums_of(self, grouping: Grouping) -> Sums:
        """With the shape (group, shift). A shift's weights take time to make, so they fill all that waits for them."""
        if grouping in self._sums:
            return self._sums[grouping]
        kept = self._whole.kept_groupings
        waiting = [] if kept is None else kept.take_waiting()
        found = self.filled(waiting if grouping in waiting else [*waiting, grouping])
        self._sums.update((each, found[each]) for each in waiting)
        return found[grouping]

    def filled(self, groupings: Sequence[Grouping]) -> dict[Grouping, Sums]:
        """The sums of each, which are not kept."""
        bundles = bundled(groupings)
        totals = [np.empty((len(self._shifts), len(bundle.grouping.counts)), complex) for bundle in bundles]
        for number, shift in enumerate(self._shifts):
            sums = _add_up(bundles, shift.shifted(self._values, self._whole))
            for of_bundle, own in zip(totals, sums):
                of_bundle[number] = own

        found = {}
        for bundle, of_bundle in zip(bundles, totals):
            for grouping, own in zip(bundle.members, bundle.of_members(of_bundle)):
                # Each shift's sums stay together in memory, since they are merged and finished shift by shift.
                found[grouping] = Sums.counted(grouping.counts, own.real.copy().T, own.imag.copy().T)
        return found


def _add_up(bundles: Sequence[Bundle], weights: Array | float) -> list[Array]:
    """The sums of each bundle under one shift. Neighbours that have the same rows share their weights."""
    if not isinstance(weights, np.ndarray):
        return [bundle.grouping.of_ones() * complex(weights, weights**2) for bundle in bundles]
    pairs = weights_and_squares(weights)
    sums = []
    for _, neighbours in groupby(bundles, key=lambda bundle: id(bundle.grouping.rows)):
        first, *others = neighbours
        of_rows = first.grouping.pick(pairs)
        sums += [bundle.add_up(of_rows) for bundle in (first, *others)]
    return sums


@frozen(kw_only=True)
class ShiftedEntries(Entries):
    """Independent rows under all the shifts of the weight at once. `weights` are still the nominal ones.

    Their sums of weights have one more axis, at the end, with an entry for each shift. `n` has none.
    """

    shifted: ShiftedWeights

    @classmethod
    def of(cls, entries: Entries, shifted: ShiftedWeights) -> "ShiftedEntries":
        """The same rows."""
        return cls(**{field.name: getattr(entries, field.name) for field in fields(Entries)}, shifted=shifted)

    @property
    def _weighing(self) -> object:
        return self.shifted

    def weights_at(self, rows: Array) -> Array:
        return self.shifted.at(rows)

    def sums_of(self, grouping: Grouping) -> Sums:
        return self.shifted.sums_of(grouping)

    def sums_of_all(self, groupings: Sequence[Grouping]) -> list[Sums]:
        found = self.shifted.filled(groupings)
        return [found[grouping] for grouping in groupings]

    def sums(self) -> Sums:
        def add_up() -> Sums:
            grouping, combination = totals_of(self.inclusive)
            sums = self.sums_of(grouping)
            if self.category is not None:
                sums = sums[self.category.holds.take(combination)]
            return sums.mapped(lambda values: values.sum(axis=0))

        return self.remembered_for_weights("sums", add_up)


def totals_of(inclusive: Entries) -> tuple[Grouping, Array]:
    """A grouping from which the total of each category follows, and the combination of each of its groups."""

    def by_combination() -> tuple[Grouping, Array]:
        if inclusive.combinations is None:
            return inclusive.grouping(inclusive.rows, None, np.full(1, float(len(inclusive)))), np.zeros(1, np.intp)
        labels = inclusive.pick(inclusive.combinations.of_rows).astype(np.intp)
        counts = np.bincount(labels, minlength=inclusive.combinations.size).astype(float)
        return inclusive.grouping(inclusive.rows, labels, counts), np.arange(len(counts))

    return inclusive.remembered(TOTALS, by_combination)
