"""The one place where entries are split: into bins of variables, regions, and categories."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from triggerstudy.base import limits
from triggerstudy.base.columns import Array, in_blocks, take
from triggerstudy.base.errors import Place, StudyError
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.run.entries import Combinations, Entries
from triggerstudy.stats.prescales import dense_labels
from triggerstudy.stats.sums import Sums

_MOST_COMPARED_EDGES = 40  # comparing every value with each of so many is faster than a search
_MOST_COMBINATIONS_OF_ALL_KINDS = 64  # of categories; beyond these, only those that some row has get a number


@frozen
class Binning:
    """Bins of one variable. A bin holds its lower edge, and not its upper."""

    variable: Slot
    edges: tuple[float, ...]

    @property
    def size(self) -> int:
        return len(self.edges) - 1

    def numbers(self, values: Values) -> Array:
        """Each row's bin: -1 below the first, and `size` past the last or where the value is missing."""
        variable: Array = values[self.variable]
        # The edges are rounded as the values were, so that a stored 2.4 lies in the bin that starts at 2.4.
        with np.errstate(over="ignore"):
            edges = np.array(self.edges, variable.dtype)
        width = (self.edges[-1] - self.edges[0]) / self.size
        if not math.isfinite(width) or not _are_evenly_spaced(edges, self.edges[0], width):
            return _searched(edges, variable)

        def in_equal_bins(block: Array) -> Array:
            """A division finds the nearest edge, several times faster than a search does."""
            position = block.astype(float)
            position -= self.edges[0] - width / 2
            position /= width
            position.clip(0.0, float(self.size), out=position)
            position[np.isnan(position)] = self.size
            numbers: Array = position.astype(np.intp)
            numbers -= block < take(edges, numbers)
            return numbers

        with np.errstate(over="ignore"):
            return in_blocks(in_equal_bins, variable)


def _searched(edges: Array, variable: Array) -> Array:
    """Each value's bin, by any edges."""
    if len(edges) > _MOST_COMPARED_EDGES:
        return np.searchsorted(edges, variable, "right") - 1
    numbers = np.full(len(variable), len(edges) - 1, np.int8)
    for edge in edges:
        numbers -= (variable < edge).view(np.int8)
    return numbers.astype(np.intp)


def _are_evenly_spaced(edges: Array, first: float, width: float) -> bool:
    even_edges = first + width * np.arange(len(edges))
    return bool(np.abs(edges - even_edges).max() < width / 8)


@frozen
class Bins:
    """The bin of each row of a chunk. With several variables, bins run through the last one first."""

    numbers: Array
    is_inside: Array  # whether the row lies in any bin
    size: int

    @classmethod
    def of(cls, binnings: Sequence[Binning], values: Values, rows: int) -> "Bins":
        numbers = np.zeros(rows, int)
        is_inside = np.ones(rows, bool)
        for binning in binnings:
            own = binning.numbers(values)
            is_inside &= (own >= 0) & (own < binning.size)
            numbers = numbers * binning.size + own
        return cls(numbers, is_inside, math.prod(binning.size for binning in binnings))

    def of_units(self, entries: Entries) -> "Bins":
        """The bin of each event, where the rows are its candidates."""
        return Bins(entries.of_units(self.numbers), entries.of_units(self.is_inside), self.size)

    def inside(self, entries: Entries) -> Entries:
        """Those of the entries that lie in a bin."""
        return entries.where(self.is_inside)

    def sums(self, entries: Entries) -> Sums:
        """The entries' sums in each bin."""
        inside = self.inside(entries)
        return inside.sums_by(inside.pick(self.numbers), self.size)


def regions_of(entries: Entries, conditions: Sequence[Slot], values: Values) -> list[Entries]:
    """All the entries, and then those that meet each condition. Regions may overlap."""
    return [entries, *(entries.where(values[condition]) for condition in conditions)]


class Shift(NamedTuple):
    """One direction of one variation."""

    variation: str
    direction: str


class Member(NamedTuple):
    """One of the categories under a name: its only one, or that of a bin or a value."""

    name: str
    key: str


class Slice(NamedTuple):
    """One of the ways in which a study is measured. By default: as it is, on all events."""

    shift: Shift | None = None
    category: Member | None = None


NO_EVENTS = ""  # the key of a category that is empty, which stands in for any value that a sample lacks


class Category(Protocol):
    def masks(self, values: Values, entries: Entries) -> dict[str, Array]:
        """The rows of each of its members, by key."""


@frozen
class OneCategory:
    condition: Slot

    def masks(self, values: Values, entries: Entries) -> dict[str, Array]:
        return {"0": values[self.condition]}


@frozen
class BinnedCategories:
    binning: Binning

    def masks(self, values: Values, entries: Entries) -> dict[str, Array]:
        numbers = self.binning.numbers(values)
        return {str(number): numbers == number for number in range(self.binning.size)}


@frozen
class CategoriesByValue:
    variable: Slot
    is_present: Slot
    place: Place
    quoted_texts: dict[int, str] | None  # if the values are codes of texts, those that the expression itself holds

    def masks(self, values: Values, entries: Entries) -> dict[str, Array]:
        variable = values[self.variable]
        if not entries.size:
            return {NO_EVENTS: np.zeros(0, bool)}
        has_value = values[self.is_present] & (variable == variable)
        found = np.unique(entries.where(has_value).pick(variable))
        refuse_too_many_values(len(found), self.place)
        masks = {self._key_of(value, entries): has_value & (variable == value) for value in found}
        masks.pop(NO_EVENTS, None)  # an empty text is a missing value
        return masks

    def _key_of(self, value: np.generic, entries: Entries) -> str:
        if self.quoted_texts is None:
            return _as_key(value)
        return (self.quoted_texts | dict(entries.origin.texts)).get(value.item(), NO_EVENTS)


def combinations_of(masks: Mapping[str, Mapping[str, Array]], rows: int) -> tuple[Combinations, dict[Member, Array]]:
    """From the rows of each member, by name and key; and for each member, which of the combinations it is in."""
    of_rows = np.zeros(rows, np.uint16)
    size = 1
    holds: dict[Member, Array] = {}
    for name, members in masks.items():
        # No row is in two members of one name, so its member is one more digit of its number, with 0 for none.
        base = len(members) + 1
        of_rows = of_rows.astype(np.min_scalar_type(max(size, 1) * base)) * base
        for digit, mask in enumerate(members.values(), 1):
            of_rows += np.multiply(mask, digit, dtype=of_rows.dtype)
        numbers = np.arange(size * base)
        if size * base > _MOST_COMBINATIONS_OF_ALL_KINDS:
            numbers, of_rows = dense_labels(of_rows.astype(np.intp))
        earlier, digits = np.divmod(numbers, base)
        holds = {member: own.take(earlier) for member, own in holds.items()}
        holds |= {Member(name, key): digits == digit for digit, key in enumerate(members, 1)}
        size = len(numbers)
    return Combinations(of_rows, size), holds


def sorted_keys(keys: Collection[str]) -> list[str]:
    """Numbers by their size, and texts by the alphabet."""
    try:
        return sorted(keys, key=float)
    except ValueError:
        return sorted(keys)


def refuse_too_many_values(count: int, place: Place) -> None:
    if count > limits.CATEGORIES:
        message = f"this has more values than the limit of {limits.CATEGORIES:,} categories. Give x and bins instead."
        raise StudyError(message, place)


def _as_key(value: np.generic) -> str:
    """The shortest text that gives the value, so that 3 and 3.0 in different files are one."""
    number = value.item()
    return str(int(number)) if np.isfinite(number) and number == int(number) else str(value)
