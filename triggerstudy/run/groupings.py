"""Rows that are sorted into groups, which is the part of counting that is the same for any weights."""

from dataclasses import dataclass, field

import numpy as np

from triggerstudy.base.columns import Array, take

_MOST_KEPT_ROWS = 6_000_000  # beyond these, hundreds of cuts are sorted again for the shifts, to save memory


@dataclass(frozen=True, eq=False)
class Grouping:
    """Some of a chunk's rows, each in one of several groups, such as its pattern of decisions or its score's cell."""

    rows: Array | None  # their numbers, which may repeat; None for all the chunk's rows
    labels: Array | None  # each one's group; not needed if there is one group, or if all weights are equal
    counts: Array  # each group's number of rows
    times: Array | None = None  # a factor on both the weight and the squared weight of each

    def add_up(self, pairs: Array) -> Array:
        """The sums in each group of what `weights_and_squares` gives for all the chunk's rows."""
        if self.rows is not None:
            pairs = take(pairs, self.rows)
        if self.times is not None:
            pairs = pairs * self.times
        if len(self.counts) == 1:
            return pairs.sum(keepdims=True)
        totals = np.zeros(len(self.counts), complex)
        if len(pairs):
            assert self.labels is not None
            np.add.at(totals, self.labels, pairs)
        return totals

    def of_ones(self) -> Array:
        """The sums in each group if every weight is 1."""
        if self.times is None:
            return self.counts
        assert self.labels is not None
        return np.bincount(self.labels, self.times, len(self.counts))


def weights_and_squares(weights: Array) -> Array:
    """As the two parts of complex numbers, since numpy then adds up both in the time that one takes."""
    pairs = np.empty(len(weights), complex)
    pairs.real = weights
    np.square(weights, out=pairs.imag)
    return pairs


@dataclass
class KeptGroupings:
    """The groupings of the nominal count, kept for the shifts of the weight, which then fill them all in one go."""

    _waiting: list[Grouping] = field(default_factory=list)
    _rows: int = 0

    @property
    def has_room(self) -> bool:
        return self._rows < _MOST_KEPT_ROWS

    def add(self, grouping: Grouping) -> None:
        self._waiting.append(grouping)
        self._rows += 0 if grouping.labels is None else len(grouping.labels)

    def take_waiting(self) -> list[Grouping]:
        """Those that were added since this was last asked."""
        waiting = self._waiting
        self._waiting = []
        return waiting
