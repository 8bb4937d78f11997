"""The sums over events from which every figure and its interval follow."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import add, sub
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.class_counts import ClassCounts


@frozen(eq=False)
class Sums(Accumulator):
    """Sums over events that each have a weight w, and a chance x of being accepted. Without prescales x is 1.

    The fields are arrays of one shape, with an entry for each selection, threshold or bin.
    """

    n: Any  # the number of events with x > 0
    w: Any  # Σ w x
    w2: Any  # Σ w² x
    w2x2: Any  # Σ w² x²
    # The highest x that the prescales allow. It is None, or NaN, where no prescale is involved.
    max_acceptance: Array | None = None
    # The events by the size of their weight, where they were counted so. Sums that are mapped or scaled lose it.
    by_class: ClassCounts | None = None

    weighted_fields = ("w", "w2", "w2x2")

    @classmethod
    def counted(cls, n: Any, w: Any, w2: Any) -> "Sums":
        """Of events that are all accepted."""
        return cls(n, w, w2, w2)

    @classmethod
    def of_equal_weights(cls, n: Any, weight: float) -> "Sums":
        """Of events that are all accepted, and all have one weight."""
        n = np.asarray(n, float)
        if weight == 1:
            return cls.counted(n, n, n)
        return cls.counted(n, n * weight, n * weight**2)

    @classmethod
    def zeros(cls, shape: int | tuple[int, ...] = ()) -> "Sums":
        return cls.of_equal_weights(np.zeros(shape), 1)

    @classmethod
    def combined(cls, combine: Callable[[list[Any]], Any], parts: Sequence["Sums"]) -> "Sums":
        """With each field made from that field of all the parts, as by `np.stack` or `np.concatenate`."""
        made: dict[tuple[int, ...], Any] = {}

        def field(arrays: list[Any]) -> Any:
            # Fields are often one array, as w2 and w2x2 are without prescales. The work is then done once.
            key = tuple(map(id, arrays))
            if key not in made:
                made[key] = combine(arrays)
            return made[key]

        counts = [part.by_class for part in parts if part.by_class is not None]
        return cls(
            n=field([part.n for part in parts]),
            w=field([part.w for part in parts]),
            w2=field([part.w2 for part in parts]),
            w2x2=field([part.w2x2 for part in parts]),
            by_class=ClassCounts.combined(combine, counts) if counts and len(counts) == len(parts) else None,
        )

    @property
    def shape(self) -> tuple[int, ...]:
        return np.shape(self.n)

    @property
    def highest_chance(self) -> Any:
        """`max_acceptance`, with 1 where no prescale is involved."""
        return 1.0 if self.max_acceptance is None else np.nan_to_num(self.max_acceptance, nan=1.0)

    @property
    def has_several_classes(self) -> bool:
        """Whether they were counted by class, among weights that differ enough for that to matter."""
        return self.by_class is not None and len(self.by_class.classes) > 1

    def mapped(self, change: Callable[[Any], Any]) -> "Sums":
        """With the same change made to each field, such as a running sum or a new shape."""
        n = change(self.n)
        w = n if self.w is self.n else change(self.w)
        w2 = w if self.w2 is self.w else change(self.w2)
        w2x2 = w2 if self.w2x2 is self.w2 else change(self.w2x2)
        return Sums(n, w, w2, w2x2)

    def with_classes(self, by_class: ClassCounts | None) -> "Sums":
        """The same sums, with these counts by weight class."""
        return self if by_class is self.by_class else replace(self, by_class=by_class)

    def rearranged(self, change: Callable[[Any], Any]) -> "Sums":
        """As `mapped`, for a change that also suits the counts by class, which have one more axis at the end."""
        by_class = None if self.by_class is None else self.by_class.mapped(change)
        return self.mapped(change).with_classes(by_class)

    def repeated(self, times: int) -> "Sums":
        """Of one selection, as so many equal ones."""
        return self.rearranged(lambda values: np.broadcast_to(values, (times, *np.shape(values))))

    def limited_to(self, max_acceptance: Any) -> "Sums":
        """The same sums, with this `max_acceptance`."""
        if max_acceptance is None or np.isnan(max_acceptance).all():
            return self if self.max_acceptance is None else replace(self, max_acceptance=None)
        return replace(self, max_acceptance=np.broadcast_to(max_acceptance, self.shape))

    def __getitem__(self, index: Any) -> "Sums":
        picked = self.rearranged(lambda values: values[index])
        return picked if self.max_acceptance is None else picked.limited_to(self.max_acceptance[index])

    def __add__(self, other: "Sums") -> "Sums":
        return Sums.combined(lambda both: add(*both), [self, other]).limited_to(self.max_acceptance)

    def __sub__(self, other: "Sums") -> "Sums":
        return Sums.combined(lambda both: sub(*both), [self, other]).limited_to(self.max_acceptance)

    def scaled(self, factor: Any) -> "Sums":
        """With every weight multiplied by a factor."""
        w2 = self.w2 * factor**2
        w2x2 = w2 if self.w2x2 is self.w2 else self.w2x2 * factor**2
        return replace(self, w=self.w * factor, w2=w2, w2x2=w2x2, by_class=None)

    def accepted_with(self, chance: Any) -> "Sums":
        """The same events, if each is then accepted with this chance."""
        if np.all(chance == 1):
            return self
        return Sums(self.n, self.w * chance, self.w2 * chance, self.w2x2 * chance**2, by_class=self.by_class)

    def as_denominator(self) -> "Sums":
        """What passed one selection, as the total that a further selection is taken among."""
        return Sums.counted(self.n, self.w, self.w2x2).with_classes(self.by_class)

    def grouped(self, labels: Array, size: int) -> "Sums":
        """The sums of the entries that share each of `size` labels."""
        return self.mapped(lambda values: _sums_by_label(values, labels, size))


def _sums_by_label(values: Array, labels: Array, size: int) -> Array:
    """Along the first axis. There is a second where all the shifts of the weight are counted at once."""
    if np.ndim(values) < 2:
        return np.bincount(labels, values, size).astype(float, copy=False)
    totals = np.zeros((values.shape[1], size))
    for total, of_shift in zip(totals, values.T):
        np.add.at(total, labels, of_shift)
    return totals.T


def total_of(parts: Sequence[Sums]) -> Sums:
    """The sum of at least one."""
    return sum(parts[1:], parts[0])
