"""The events of a chunk that one tally counts, and the merging of tallies."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.expressions.program import Values

Key = tuple[str, ...]
Tally = dict[Key, Any]  # its values merge with +


def merged(first: Tally, second: Tally) -> Tally:
    """The sum of two tallies. A value that stands under several keys is added once, and stays shared."""
    sums: dict[tuple[int, int], Any] = {}
    result = first | second
    for key in first.keys() & second.keys():
        pair = id(first[key]), id(second[key])
        if pair not in sums:
            sums[pair] = first[key] + second[key]
        result[key] = sums[pair]
    return result


@dataclass(frozen=True)
class Entries:
    """Some rows of a chunk, with their weights."""

    size: int
    weights: Array | float  # of every row of the chunk; one number if they are all equal
    mask: Array | None = None
    whole: "Entries | None" = None  # the sample's events before `where`
    first_entry: int = 0
    identity: str = ""  # of the file

    @cached_property
    def rows(self) -> Array | None:
        return None if self.mask is None else np.flatnonzero(self.mask)

    def __len__(self) -> int:
        return self.size if self.rows is None else len(self.rows)

    def pick(self, values: Array) -> Array:
        return values if self.rows is None else values.take(self.rows)

    @cached_property
    def weight(self) -> Array | float:
        return self.pick(self.weights) if isinstance(self.weights, np.ndarray) else self.weights

    def where(self, mask: Array) -> "Entries":
        mask = mask if self.mask is None else mask & self.mask
        return Entries(
            self.size, self.weights, mask, self if self.whole is None else self.whole, self.first_entry, self.identity
        )

    def repeated(self, event: Array) -> "Entries":
        """A row for each of these event numbers."""
        weights = self.weights.take(event) if isinstance(self.weights, np.ndarray) else self.weights
        return Entries(len(event), weights, None if self.mask is None else self.mask.take(event))

    def counts(self) -> Array:
        if isinstance(self.weight, np.ndarray):
            return np.array([len(self), self.weight.sum(), np.square(self.weight).sum()])
        return len(self) * self.weight ** np.arange(3.0)

    def counts_by(self, labels: Array, size: int) -> Array:
        """(n, Σw, Σw²) for each label, given one label for each of the picked rows."""
        n = np.bincount(labels, minlength=size)
        if isinstance(self.weight, np.ndarray):
            return np.stack([n, *(np.bincount(labels, w, size) for w in (self.weight, np.square(self.weight)))], axis=1)
        return n[:, None] * self.weight ** np.arange(3.0)


class Counter(Protocol):
    """One kind of tally. It holds the slots of the values that it needs."""

    def count(self, values: Values, events: Entries) -> Tally: ...


def bin_numbers(values: Array, edges: tuple[float, ...]) -> Array:
    """Each value's bin, or the number of bins if it has none. Edges are rounded as the values were."""
    with np.errstate(over="ignore"):
        numbers = np.searchsorted(np.array(edges, values.dtype), values, "right") - 1
    numbers[numbers < 0] = len(edges) - 1
    return numbers
