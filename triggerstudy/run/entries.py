"""The rows of a chunk that one tally counts, with their weights."""

import enum
from collections import ChainMap
from collections.abc import Callable, Hashable, Mapping, MutableMapping, Sequence
from dataclasses import field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from triggerstudy.base.columns import Array, occurrences, take
from triggerstudy.base.frozen import frozen
from triggerstudy.run.groupings import Grouping, KeptGroupings, weights_and_squares
from triggerstudy.stats.score_table import ScoreCells, ScoreTable
from triggerstudy.stats.sums import Sums

T = TypeVar("T")

TOTALS = "totals"  # the key under which `share_totals` is remembered
_FEW_GROUPS = 8192  # whose sums take little time and room, however few the rows are


@frozen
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


class Scored(NamedTuple):
    """Some of a chunk's rows, with a score for each."""

    rows: Array | None  # their numbers, which may repeat; None for all
    scores: Array


class InCategory(NamedTuple):
    """How the rows of a category lie among those of all categories."""

    inclusive: "Entries"
    holds: Array  # for each combination of categories, whether this category is in it


class Combinations(NamedTuple):
    """Numbers that tell which categories a row is in. Rows with the same number are in the same categories."""

    of_rows: Array  # for all the chunk's rows
    size: int


@frozen(kw_only=True)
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
    combinations: Combinations | None = None  # where the study has categories
    category: InCategory | None = None  # in a category
    kept_groupings: KeptGroupings | None = None  # where shifts of the weight will need the groupings of these rows
    memory: MutableMapping[Hashable, Any] = field(default_factory=dict)

    # Doing things once

    def remembered(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` gives, made once for these rows, and shared with each variation that counts the same rows.

        The key must name the values that it is made from, as their slots do. It must not depend on weights.
        """
        if key not in self.memory:
            self.memory[key] = make()
        return self.memory[key]

    def remembered_for_weights(self, key: Hashable, make: Callable[[], T]) -> T:
        """The same for what depends on the weights too."""
        return self._remembered_for([self._weighing], key, make)

    def _remembered_for(self, inputs: list[Any], key: Hashable, make: Callable[[], T]) -> T:
        """The same for what depends on these very objects. While they are kept, no other can take one's id."""
        found, _ = self.remembered((key, *map(id, inputs)), lambda: (make(), inputs))
        return found

    @property
    def _weighing(self) -> object:
        """What the sums of these rows are weighted with."""
        return self.weights

    def with_own_memory(self) -> Self:
        """The same rows. They know all that these remember, and what they add to it goes when they do."""
        return replace(self, memory=ChainMap({}, self.memory))

    # Choosing rows

    @property
    def whole(self) -> Self:
        """The sample's rows before `where`, of any role and category."""
        return self if self.before_where is None else self.before_where

    @property
    def inclusive(self) -> "Entries":
        """The rows of all categories. What is counted for those by their combinations serves every category."""
        return self if self.category is None else self.category.inclusive

    @property
    def rows(self) -> Array | None:
        """The numbers of the rows that count, or None if all do."""
        mask = self.mask
        return None if mask is None else self.remembered("rows", lambda: np.flatnonzero(mask))

    def __len__(self) -> int:
        return self.size if self.rows is None else len(self.rows)

    def pick(self, values: Array) -> Array:
        """Of values for all the chunk's rows, those of the rows that count."""
        return values if self.rows is None else take(values, self.rows)

    @cached_property
    def weight(self) -> Array | float:
        """The weights of the rows that count."""
        return self.pick(self.weights) if isinstance(self.weights, np.ndarray) else self.weights

    def weights_at(self, rows: Array) -> Array:
        """Those of any of the chunk's rows, by their numbers."""
        return np.broadcast_to(self.weights, self.size)[rows]

    def where(self, mask: Array) -> Self:
        """Those of these rows for which a mask over the whole chunk holds."""
        both = mask if self.mask is None else mask & self.mask
        return replace(self, mask=both, before_where=self.whole, category=None, memory={})

    def reweighted(self, weights: Array | float) -> Self:
        """The same rows with other weights."""
        before_where = None if self.before_where is None else self.before_where.reweighted(weights)
        return replace(self, weights=weights, before_where=before_where, category=None)

    def repeated(self, row: Array) -> "Entries":
        """An independent row for each of these row numbers, such as one for each of an event's objects."""
        weights = self.weights.take(row) if isinstance(self.weights, np.ndarray) else self.weights
        return Entries(size=len(row), weights=weights, mask=None if self.mask is None else self.mask.take(row))

    # From rows to what passes or fails as one. These are the same, except for candidates.

    @property
    def are_independent(self) -> bool:
        """Whether no event has several rows."""
        return True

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
        def add_up() -> Sums:
            if not isinstance(self.weight, np.ndarray):
                return Sums.of_equal_weights(len(self), self.weight)
            total = self._weights_and_squares.sum()
            return Sums.counted(np.float64(len(self)), total.real, total.imag)

        return self.remembered_for_weights("sums", add_up)

    @cached_property
    def _weights_and_squares(self) -> Array:
        return weights_and_squares(np.asarray(self.weight))

    def sums_by(self, labels: Array, size: int, n: Array | None = None) -> Sums:
        """The sums for each of `size` labels, given a label for each row that counts. `n` may be known already."""
        if n is None:
            n = np.bincount(labels, minlength=size).astype(float)
        return self.sums_of(Grouping(self.rows, labels, n))

    def grouping(self, rows: Array | None, labels: Array | None, counts: Array, times: Array | None = None) -> Grouping:
        """One that the caller remembers, so that the shifts of the weight will ask for its sums too."""
        grouping = Grouping(rows, labels, counts, times)
        if self.kept_groupings is not None and self.nominal is None:
            self.kept_groupings.add(grouping)
        return grouping

    def share_totals(self, grouping: Grouping, combination: Array) -> None:
        """Tells of a grouping of these rows in which each group has one combination of categories.

        The shifts of the weight then take every category's total from it, which spares each of them a pass.
        """
        self.memory.setdefault(TOTALS, (grouping, combination))

    def sums_of(self, grouping: Grouping) -> Sums:
        """The sums in each group, with its rows taken as independent."""
        if not isinstance(self.weights, np.ndarray):
            sums = Sums.of_equal_weights(grouping.of_ones(), self.weights)
            return sums if grouping.times is None else replace(sums, n=grouping.counts)
        are_own_rows = grouping.rows is self.rows
        pairs = self._weights_and_squares if are_own_rows else weights_and_squares(grouping.pick(self.weights))
        totals = grouping.add_up(pairs)
        return Sums.counted(grouping.counts, totals.real.copy(), totals.imag.copy())

    def sums_of_all(self, groupings: Sequence[Grouping]) -> list[Sums]:
        """The same for several that are not remembered. Shifts of the weight fill them faster together."""
        return [self.sums_of(grouping) for grouping in groupings]

    def score_table(self, scores: Array, strict: bool, most_cells: int, needs: Array | None = None) -> ScoreTable:
        """These rows by their scores. Those that fail `needs` are in the table too, but pass no threshold."""

        def chosen() -> Scored:
            if needs is None:
                return Scored(self.rows, self.pick(scores))
            rows = np.flatnonzero(needs if self.mask is None else needs & self.mask)
            return Scored(rows, take(scores, rows))

        def count() -> ScoreTable:
            table = self._table_from_inclusive([scores, needs], strict, most_cells)
            if table is None:
                table = self.table_of([scores, needs], chosen, strict, most_cells, self.detail is Detail.FULL)
            return table if needs is None else table.filled_up_to(self.sums())

        if not self.is_varied:
            return count()
        return self._remembered_for([scores, needs, self._weighing], ("table", strict, most_cells), count)

    def table_of(
        self, inputs: list[Any], chosen: Callable[[], Scored], strict: bool, most_cells: int, is_shifted: bool
    ) -> ScoreTable:
        """Of any rows, which `chosen` makes from `inputs`. `is_shifted` is whether the shifts have this table too."""
        kept = self.kept_groupings if is_shifted else None
        needs_labels = kept is not None or isinstance(self.weights, np.ndarray)
        key = _key_of_cells(inputs, strict)
        known: _Sorted | None = self.memory.get(key)
        if known and known.cells.most_cells == most_cells and (known.grouping.labels is not None or not needs_labels):
            return known.cells.table_of(self.sums_of(known.grouping))

        rows, scores = chosen()
        if needs_labels:
            cells, labels = ScoreCells.labelled(scores, strict, most_cells)
            grouping = Grouping(rows, labels, cells.counts)
        else:
            cells = ScoreCells.of(scores, strict, most_cells)
            grouping = Grouping(None, None, cells.counts)
        if kept is not None and kept.has_room and self.nominal is None and known is None:
            kept.add(grouping)
            self.memory[key] = _Sorted(cells, grouping, inputs)
        elif self.is_varied and not needs_labels:  # which takes little room
            self.memory[key] = _Sorted(cells, grouping, inputs)
        return cells.table_of(self.sums_of(grouping))

    def _table_from_inclusive(self, inputs: list[Any], strict: bool, most_cells: int) -> ScoreTable | None:
        """A category needs no sort of its own where each row's cell was kept, and those cells are fine enough."""
        if self.category is None:
            return None
        inclusive = self.inclusive
        known: _Sorted | None = inclusive.memory.get(_key_of_cells(inputs, strict))
        if known is None or len(known.cells.counts) > len(self):
            return None
        key = ("by combination", known.grouping)
        by_combination = inclusive.remembered_for_weights(key, lambda: inclusive._sums_by_combination(known.grouping))
        if by_combination is None:
            return None
        holds = self.category.holds
        return known.cells.table_of(by_combination.mapped(lambda sums: sums[holds].sum(axis=0))).coarsened(most_cells)

    def _sums_by_combination(self, grouping: Grouping) -> Sums | None:
        """With the shape (combination of categories, group). None if there would be few rows to each of those."""
        if grouping.labels is None or self.combinations is None:
            return None
        groups = len(grouping.counts)
        size = self.combinations.size * groups
        if size > max(len(grouping.labels) // 2, _FEW_GROUPS):
            return None
        labels = np.multiply(grouping.pick(self.combinations.of_rows), groups, dtype=np.intp)
        labels += grouping.labels
        sums = self.sums_of(Grouping(grouping.rows, labels, occurrences(labels, size).astype(float)))
        shape = (self.combinations.size, groups)
        return sums.mapped(lambda values: values.reshape(shape))


class _Sorted(NamedTuple):
    """Scores that were sorted into cells."""

    cells: ScoreCells
    grouping: Grouping
    inputs: list[Any]  # what they were made from. While these are kept, nothing else can take their ids.


def _key_of_cells(inputs: list[Any], strict: bool) -> Hashable:
    return ("cells", strict, *map(id, inputs))
