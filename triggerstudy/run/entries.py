"""The rows of a chunk that one tally counts, with their weights."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.stats.sums import Sums


@dataclass(frozen=True)
class Origin:
    """Where a chunk's events were read."""

    file: str = ""  # its name, for messages and lists
    identity: str = ""  # the same wherever the file is moved or copied
    first_entry: int = 0


@dataclass(frozen=True)
class Entries:
    """Some of a chunk's rows. A row is an event, or an object or a combination within one."""

    size: int  # the number of rows in the chunk
    weights: Array | float  # of all those rows; one number if they are equal
    mask: Array | None = None  # the rows that count; all of them if None
    origin: Origin = field(default_factory=Origin)
    before_where: "Entries | None" = None

    @property
    def whole(self) -> "Entries":
        """The sample's events before `where`, of any role."""
        return self if self.before_where is None else self.before_where

    @cached_property
    def rows(self) -> Array | None:
        """The numbers of the rows that count, or None if all do."""
        return None if self.mask is None else np.flatnonzero(self.mask)

    def __len__(self) -> int:
        return self.size if self.rows is None else len(self.rows)

    def pick(self, values: Array) -> Array:
        """Of values for all the chunk's rows, those of the rows that count."""
        return values if self.rows is None else values.take(self.rows)

    @cached_property
    def weight(self) -> Array | float:
        """The weights of the rows that count."""
        return self.pick(self.weights) if isinstance(self.weights, np.ndarray) else self.weights

    def where(self, mask: Array) -> "Entries":
        """Those of these rows for which a mask over the whole chunk holds."""
        both = mask if self.mask is None else mask & self.mask
        return replace(self, mask=both, before_where=self.whole)

    def repeated(self, event: Array) -> "Entries":
        """A row for each of these event numbers, such as one for each of an event's objects."""
        weights = self.weights.take(event) if isinstance(self.weights, np.ndarray) else self.weights
        mask = None if self.mask is None else self.mask.take(event)
        return Entries(len(event), weights, mask)

    def sums(self) -> Sums:
        if not isinstance(self.weight, np.ndarray):
            return Sums.of_equal_weights(len(self), self.weight)
        return Sums.counted(np.float64(len(self)), self.weight.sum(), np.square(self.weight).sum())

    def sums_by(self, labels: Array, size: int) -> Sums:
        """The sums for each of `size` labels, given a label for each row that counts."""
        n = np.bincount(labels, minlength=size).astype(float)
        if not isinstance(self.weight, np.ndarray):
            return Sums.of_equal_weights(n, self.weight)
        w = np.bincount(labels, self.weight, size).astype(float, copy=False)
        w2 = np.bincount(labels, np.square(self.weight), size).astype(float, copy=False)
        return Sums.counted(n, w, w2)
