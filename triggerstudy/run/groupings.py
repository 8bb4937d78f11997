"""Rows that are sorted into groups, which is the part of counting that is the same for any weights."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array, occurrences, take
from triggerstudy.base.frozen import frozen

_MOST_KEPT_ROWS = 6_000_000  # beyond these, hundreds of cuts are sorted again for the shifts, to save memory
_MOST_JOINT_GROUPS = 8192  # whose sums still lie in a fast cache
_CROWDED = 0.2  # the share of the rows in one group, from which each addition to it must often wait for the last
_LANES = 16  # among which such a group is dealt out
_FEWEST_ROWS_FOR_SPARSE = 20_000  # with fewer, loading scipy.sparse takes longer than it saves


@frozen(eq=False)
class Grouping:
    """Some of a chunk's rows, each in one of several groups, such as its pattern of decisions or its score's cell."""

    rows: Array | None  # their numbers, which may repeat; None for all the chunk's rows
    labels: Array | None  # each one's group; not needed if there is one group, or if all weights are equal
    counts: Array  # each group's number of rows
    times: Array | None = None  # a factor on both the weight and the squared weight of each

    def pick(self, values: Array) -> Array:
        """Of values for all the chunk's rows, those of its own."""
        return values if self.rows is None else take(values, self.rows)

    def add_up(self, pairs: Array) -> Array:
        """The sums in each group of what `weights_and_squares` gives for its rows."""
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


class Bundle:
    """Groupings of the same rows, prepared for being filled many times, all in one pass over the rows."""

    def __init__(self, members: Sequence[Grouping]) -> None:
        self.members = members
        self._shape = [len(member.counts) for member in members]
        joint = members[0]
        if len(members) > 1:
            labels = np.ravel_multi_index([np.asarray(member.labels) for member in members], self._shape)
            joint = Grouping(joint.rows, labels, occurrences(labels, math.prod(self._shape)).astype(float))
        self._crowded = None
        self.grouping = joint
        if _has_plain_labels(joint) and joint.counts.max() > _CROWDED * joint.counts.sum():
            self._crowded = int(joint.counts.argmax())
            self.grouping = _dealt_out(joint, self._crowded)
        self._sparse_row = None
        if joint.labels is not None and len(joint.labels) >= _FEWEST_ROWS_FOR_SPARSE and len(joint.counts) > 1:
            self._sparse_row = _as_sparse_row(self.grouping)

    def add_up(self, pairs: Array) -> Array:
        """What its own grouping's `add_up` gives."""
        if self._sparse_row is None:
            return self.grouping.add_up(pairs)
        row = copy.copy(self._sparse_row)  # or every bundle would hold on to its last weights
        row.data = pairs if self.grouping.times is None else pairs * self.grouping.times
        return row.toarray()[0]

    def of_members(self, totals: Array) -> list[Array]:
        """From the sums of its own grouping to those of each member. All have the shape (weight, group)."""
        if self._crowded is not None:
            totals[:, self._crowded] += totals[:, -_LANES:].sum(axis=1)
            totals = totals[:, :-_LANES]
        if len(self.members) == 1:
            return [totals]
        totals = totals.reshape(len(totals), *self._shape)
        axes = range(1, totals.ndim)
        return [totals.sum(axis=tuple(other for other in axes if other != axis)) for axis in axes]


def bundled(groupings: Sequence[Grouping]) -> list[Bundle]:
    """Those with few groups share a pass, in which each one's label is a digit of a joint label.

    Bundles of the same rows come one after another.
    """
    bundles: list[list[Grouping]] = []
    open_bundles: dict[int, list[Grouping]] = {}  # by the id of their rows
    for grouping in sorted(groupings, key=lambda each: len(each.counts)):
        if not _has_plain_labels(grouping):
            bundles.append([grouping])
            continue
        members = open_bundles.get(id(grouping.rows), [])
        if members and math.prod(len(each.counts) for each in (*members, grouping)) <= _MOST_JOINT_GROUPS:
            members.append(grouping)
        else:
            bundles.append([grouping])
            open_bundles[id(grouping.rows)] = bundles[-1]
    bundles.sort(key=lambda members: id(members[0].rows))
    return [Bundle(members) for members in bundles]


def _has_plain_labels(grouping: Grouping) -> bool:
    return grouping.labels is not None and grouping.times is None and len(grouping.counts) > 1


def _as_sparse_row(grouping: Grouping) -> Any:
    """A matrix of one row, with a column for each group, and an entry for each of the grouping's rows.

    Making it dense adds up each column's entries. np.add.at takes half as long again, checking the labels each time.
    """
    from scipy.sparse import csr_array

    assert grouping.labels is not None
    columns = grouping.labels.astype(np.int32, copy=False)
    ends = np.array([0, len(columns)], np.int32)
    entries = np.broadcast_to(0j, len(columns))  # which take no memory, and are replaced for each shift
    row = csr_array((entries, columns, ends), shape=(1, len(grouping.counts)))
    row.check_format()
    return row


def _dealt_out(grouping: Grouping, group: int) -> Grouping:
    """With the rows of one group dealt out to further groups at the end, which halves the time of a pass."""
    assert grouping.labels is not None
    to_first_lane = len(grouping.counts) - group
    to_lanes = np.arange(to_first_lane, to_first_lane + _LANES, dtype=np.min_scalar_type(to_first_lane + _LANES))
    steps = np.tile(to_lanes, len(grouping.labels) // _LANES + 1)[: len(grouping.labels)]
    steps *= grouping.labels == group
    labels = np.add(grouping.labels, steps, dtype=np.int32)
    # Only the sums of all its parts are used, so the group may as well keep its count.
    return Grouping(grouping.rows, labels, np.pad(grouping.counts, (0, _LANES)))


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
