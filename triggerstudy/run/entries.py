"""The rows of a chunk that one tally counts, with their weights."""

import enum
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.stats.score_table import ScoreCells, ScoreTable
from triggerstudy.stats.sums import Sums

T = TypeVar("T")

_MOST_DERIVED_ROWS = 6_000_000  # beyond these, hundreds of cuts are sorted again for each variation, to save memory


@dataclass(frozen=True)
class Origin:
    """Where a chunk's events were read."""

    file: str = ""  # its name, for messages and lists
    identity: str = ""  # the same wherever the file is moved or copied
    first_entry: int = 0
    texts: Mapping[int, str] = field(default_factory=dict)  # what the codes in its branches of text stand for


class Detail(enum.Enum):
    """How finely scores are counted. Categories and variations multiply, so not every slice can have curves."""

    FULL = enum.auto()
    COARSE = enum.auto()  # in a category
    NO_CURVES = enum.auto()  # in a category under a variation


@dataclass(frozen=True, kw_only=True)
class Entries:
    """Some of a chunk's rows, which are independent of each other: events, as a rule.

    `ObjectEntries` and `CandidateEntries` are for rows of which one event has several.
    """

    size: int  # the number of rows in the chunk
    weights: Array | float = 1.0  # of all those rows; one number if they are equal
    mask: Array | None = None  # the rows that count; all of them if None
    origin: Origin = field(default_factory=Origin)
    before_where: Any = None
    detail: Detail = Detail.FULL
    nominal: Any = None  # under a variation, the same slice without it
    is_varied: bool = False  # whether variations will count these rows again
    memory: dict[Hashable, Any] = field(default_factory=dict)
    derived: dict[Hashable, Any] = field(default_factory=dict)

    def remembered(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` gives, made once for these rows and all their reweightings. It must not depend on weights."""
        if key not in self.memory:
            self.memory[key] = make()
        return self.memory[key]

    # Choosing rows

    @property
    def whole(self) -> Self:
        """The sample's rows before `where`, of any role and category."""
        return self if self.before_where is None else self.before_where

    @property
    def rows(self) -> Array | None:
        """The numbers of the rows that count, or None if all do."""
        mask = self.mask
        return None if mask is None else self.remembered("rows", lambda: np.flatnonzero(mask))

    def __len__(self) -> int:
        return self.size if self.rows is None else len(self.rows)

    def pick(self, values: Array) -> Array:
        """Of values for all the chunk's rows, those of the rows that count."""
        return values if self.rows is None else values.take(self.rows)

    @cached_property
    def weight(self) -> Array | float:
        """The weights of the rows that count."""
        return self.pick(self.weights) if isinstance(self.weights, np.ndarray) else self.weights

    def where(self, mask: Array) -> Self:
        """Those of these rows for which a mask over the whole chunk holds."""
        both = mask if self.mask is None else mask & self.mask
        return replace(self, mask=both, before_where=self.whole, memory={}, derived={})

    def reweighted(self, weights: Array | float) -> Self:
        """The same rows with other weights."""
        before_where = None if self.before_where is None else self.before_where.reweighted(weights)
        return replace(self, weights=weights, before_where=before_where)

    def repeated(self, row: Array) -> "Entries":
        """An independent row for each of these row numbers, such as one for each of an event's objects."""
        weights = self.weights.take(row) if isinstance(self.weights, np.ndarray) else self.weights
        return Entries(size=len(row), weights=weights, mask=None if self.mask is None else self.mask.take(row))

    # From rows to what passes or fails as one. These are the same, except for candidates.

    @property
    def units(self) -> "Entries":
        return self

    def any_passes(self, passes: Array) -> Array:
        """For each of the chunk's units, whether one of its rows that count passes."""
        return passes

    def of_units(self, values: Array) -> Array:
        """For each of the chunk's units, the value of its first row."""
        return values

    def event_numbers(self) -> Array:
        """For each of the chunk's rows, a number that the rows of one event share."""
        return np.arange(self.size)

    def entry_numbers(self) -> Array:
        """For each of the chunk's rows, the entry of the file that it comes from."""
        return self.origin.first_entry + np.arange(self.size)

    # Counting

    def sums(self) -> Sums:
        return self._sums

    @cached_property
    def _sums(self) -> Sums:
        if not isinstance(self.weight, np.ndarray):
            return Sums.of_equal_weights(len(self), self.weight)
        total = self._weight_and_square.sum()
        return Sums.counted(np.float64(len(self)), total.real, total.imag)

    @cached_property
    def _weight_and_square(self) -> Array:
        """As the two parts of a complex number, since numpy then adds up both in the time that one takes."""
        pairs = np.empty(len(self), complex)
        pairs.real = self.weight
        np.square(self.weight, out=pairs.imag)
        return pairs

    def sums_by(self, labels: Array, size: int, n: Array | None = None) -> Sums:
        """The sums for each of `size` labels, given a label for each row that counts. `n` may be known already."""
        if n is None:
            n = np.bincount(labels, minlength=size).astype(float)
        if not isinstance(self.weight, np.ndarray):
            return Sums.of_equal_weights(n, self.weight)
        totals = np.zeros(size, complex)
        np.add.at(totals, labels, self._weight_and_square)
        return Sums.counted(n, totals.real.copy(), totals.imag.copy())

    def score_table(self, scores: Array, strict: bool, most_cells: int, needs: Array | None = None) -> ScoreTable:
        """These rows by their scores. Those that fail `needs` are in the table too, but pass no threshold."""
        if needs is not None:
            able_to_pass = self._derived_from(needs, "where", lambda: self._apart(needs))
            table = able_to_pass.reweighted(self.weights).score_table(scores, strict, most_cells)
            return table.filled_up_to(self.sums())

        is_weighted = isinstance(self.weights, np.ndarray)

        def sort() -> tuple[ScoreCells, Array | None]:
            cells = ScoreCells.of(self.pick(scores), strict, most_cells, with_order=is_weighted)
            return replace(cells, order=None), cells.labels() if is_weighted else None

        cells, labels = self._derived_from(scores, (strict, most_cells, is_weighted), sort)
        if labels is None:
            return cells.table_of(Sums.of_equal_weights(cells.counts, float(self.weights)))
        return cells.table_of(self.sums_by(labels, len(cells.counts), cells.counts))

    def _apart(self, mask: Array) -> Self:
        """As `where`, without links to other rows. Those would form a circle, which keeps a chunk in memory."""
        return replace(self.where(mask), before_where=None, nominal=None)

    def _derived_from(self, values: Array, how: Hashable, make: Callable[[], T]) -> T:
        """Like `remembered`, but shared with every variation that leaves these rows and values as they are."""
        key = (id(values), how)
        if key in self.derived:
            found, _ = self.derived[key]
            return found
        found = make()
        if self.is_varied and len(self.derived) * self.size < _MOST_DERIVED_ROWS:
            self.derived[key] = (found, values)  # while the values are kept, no other array can take their id
        return found
