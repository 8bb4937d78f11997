"""The numpy code behind the graph's operations.

Constants are Python numbers, so numpy compares them with float32 values in float32. Lists are flat: an `owner` array
holds, for each row, the rising number of the group (an event, or a row of an outer loop) that it belongs to, and
`size` is the number of groups. The lists [[5, 7], [], [9]] are the values [5, 7, 9] with the owners [0, 0, 2].
"""

from functools import reduce
from typing import Any

import numpy as np

from triggerstudy.base import limits
from triggerstudy.base.columns import Array, occurrences, offsets_from_lengths, ranges, take

_MOST_TO_COPY = 4  # values for each one that is looked up; copying that many is faster than np.where


class BadValues(Exception):
    """Events hold values for which an expression has no meaning."""


# Values


def first_argument(value: Any, *_: Any) -> Any:
    return value


def not_flat(*_: Any) -> None:
    raise BadValues("this has a list in each entry of a list, and numbers are needed")


def joined(*arrays: Array) -> Array:
    return np.concatenate(arrays)


def side_by_side(*arrays: Array, dtype: str) -> Array:
    """The first value of each array, then the second of each, and so on."""
    return np.array(arrays, dtype).ravel(order="F")


def parameter_value(named: tuple[str, float]) -> float:
    _, value = named
    return value


def in_dtype(ufunc: np.ufunc, *operands: Any, dtype: str) -> Any:
    """Computes in `dtype`, so that nothing wraps at the small type in which a branch is stored."""
    return ufunc(*map(np.asarray, operands), dtype=dtype, casting="unsafe")


def multiply(left: Any, right: Any, dtype: str) -> Any:
    """A product of integers that does not fit 64 bits stops the run, and does not wrap."""
    result = in_dtype(np.multiply, left, right, dtype=dtype)
    if dtype == "int64" and _size_limit(left) * _size_limit(right) >= 2**63:
        # Wrapping changes a product by a multiple of 2**64, which is far more than a float's rounding.
        error = in_dtype(np.multiply, left, right, dtype="float64") - result
        if np.any(np.abs(error) > 2.0**63):
            raise BadValues("a product of integers reaches 2**63, and does not fit. Multiply the first by 1.0")
    return result


def _size_limit(integers: Any) -> int:
    """None of them is further from zero than this. Of a small type, that is known without looking at the values."""
    values = np.asarray(integers)
    if values.itemsize < 4:
        return 2**16
    if values.dtype == np.int32:
        return 2**31
    return max(int(values.max(initial=0)), -int(values.min(initial=0)))


def cast(values: Any, dtype: str) -> Array:
    return np.asarray(values).astype(dtype)


def where(test: Any, first: Any, second: Any, dtype: str) -> Array:
    return np.where(test, np.asarray(first, dtype), np.asarray(second, dtype))


def spread(value: Any, size: int, dtype: str) -> Array:
    return np.full(size, value, dtype)


def junction(ufunc: np.ufunc, first: Any, *others: Any) -> Any:
    result = first
    for mask in others:
        result = ufunc(result, mask)
    return result


def differs(left: Any, right: Any) -> Any:
    """As !=, but false where a side is NaN."""
    return np.less(left, right) | np.greater(left, right)


def power(base: Any, exponent: Any) -> Any:
    """Missing where either is, although numpy takes NaN ** 0 for 1."""
    return np.where(np.isnan(base) | np.isnan(exponent), np.nan, np.power(base, exponent, dtype=float))


def rounded(values: Any, digits: int) -> Any:
    """Halves go away from zero, as in C. numpy's own go to the even neighbour."""
    scale = 10.0**digits
    result = np.asarray(np.abs(values, dtype=float))
    result *= scale
    result += 0.5
    np.floor(result, out=result)
    np.copysign(result, values, out=result)
    result /= scale
    return result


def certified(run: Array, block: Array, edges: bytes) -> Array:
    """Which events lie within a lumi mask. `edges` holds the rising starts and ends of ranges of run << 32 | block."""
    keys = run.astype(np.int64) << 32 | block.astype(np.int64)
    return np.searchsorted(np.frombuffer(edges, np.int64), keys, "right") % 2 == 1


# Checks, which hand their values on


def signed(values: Any) -> Any:
    if np.any(np.asarray(values) >= 2**63):
        raise BadValues("a value of 2**63 or more does not fit integer arithmetic. Multiply it by 1.0 first")
    return np.asarray(values).astype(np.int64)


def flag(values: Array, name: str) -> Array:
    negative = values < 0
    if negative.any():
        raise BadValues(
            f"{name} is used as a truth value and holds {values[negative][0]}, which often means 'not run'. "
            f"Write {name} > 0 or {name} != 0"
        )
    return values


def aligned(values: Array, own_owner: Array, other_owner: Array, names: tuple[str, str]) -> Array:
    if not np.array_equal(own_owner, other_owner):
        raise BadValues(f"{' and '.join(names)} have different lengths in some events. Loop over each with `for`")
    return values


def same_offsets(offsets: Array, other_offsets: Array, complaint: str) -> Array:
    if not np.array_equal(offsets, other_offsets):
        raise BadValues(complaint)
    return offsets


# Finding and fetching rows


def rows_where(mask: Array, _size: int, _tag: int | None = None) -> Array:
    return np.flatnonzero(mask)


def gathered(index: Array, needed: Any, size: int) -> Array:
    """Which of `size` rows the needed entries of `index` point at."""
    result = np.zeros(size, bool)
    result[index[needed & (index >= 0)]] = True
    return result


def lookup(values: Array, index: Array) -> Array:
    """The values at the rows in `index`, with NaN or 0 where it is -1."""
    blank = np.array([np.nan if values.dtype.kind == "f" else 0], values.dtype)
    if len(values) > _MOST_TO_COPY * len(index):
        return np.where(index >= 0, values.take(index), blank)
    return take(np.concatenate([blank, values]), index + 1)


def pick(offsets: Array, groups: Array, position: Any) -> Array:
    """The row at a position in each of `groups`, or -1. Only a constant position counts from the end."""
    starts = take(offsets, groups)
    stops = take(offsets[1:], groups)
    if np.ndim(position) == 0 and position < 0:
        return _or_no_row(stops + position, stops - starts >= -position)
    inside = (position >= 0) & (position < stops - starts)
    return _or_no_row(starts + np.asarray(position).astype(np.int64), inside)


def _or_no_row(rows: Array, is_found: Array) -> Array:
    """Sets the rows that were not found to -1. np.where is several times slower, on a mask that is hard to predict."""
    rows |= is_found.view(np.int8) - 1
    return rows


def place_in_list(owner: Array, offsets: Array) -> Array:
    return np.arange(len(owner)) - take(offsets, owner)


def descending(values: Array, owner: Array) -> Array:
    """The stable order that sorts each group highest first, with missing values last."""
    keys = np.empty(len(values), complex)  # complex numbers sort by real part, then by imaginary
    keys.real = owner
    keys.imag = np.fmin(np.negative(values, dtype=float), np.inf)
    return keys.argsort(kind="stable")


def offsets_of(owner: Array, size: int) -> Array:
    return offsets_from_lengths(occurrences(owner, size))


def combine(offsets: Array, groups: Array, after: Array | None = None) -> tuple[Array, Array]:
    starts = take(offsets, groups) if after is None else after + 1
    return ranges(starts, take(offsets[1:], groups), limits.COMBINATIONS_PER_EVENT)


def only_row(owner: Array, size: int) -> Array:
    """The row of each group, or -1, where none has more than one."""
    rows = np.full(size, -1)
    rows[owner] = np.arange(len(owner))
    return rows


def merging_order(*owners_then_offsets: Array) -> Array:
    """The order that brings each group's rows together, among the rows of several lists that lie end to end."""
    parts = len(owners_then_offsets) // 2
    owners = owners_then_offsets[:parts]
    all_offsets = owners_then_offsets[parts:]
    order = np.empty(sum(map(len, owners)), np.int64)
    # A row's new place is its old one, plus the rows of the other lists that come before it. Those are the earlier
    # lists' rows up to the end of its group, and the later lists' rows up to the start.
    rows_of_others = reduce(np.add, all_offsets)[:-1].copy()
    first_row = 0
    for owner, offsets in zip(owners, all_offsets):
        rows_of_others -= offsets[:-1]
        rows = np.arange(len(owner))
        order[rows + take(rows_of_others, owner)] = rows + first_row
        rows_of_others += offsets[1:]
        first_row += len(owner)
    return order


# One value for each group


def lengths(offsets: Array, _size: int) -> Array:
    return np.diff(offsets)


def any_true(mask: Array, owner: Array, size: int) -> Array:
    result = np.zeros(size, bool)
    result[take(owner, np.flatnonzero(mask))] = True
    return result


def count_true(mask: Array, owner: Array, size: int) -> Array:
    return occurrences(take(owner, np.flatnonzero(mask)), size)


def total(values: Array, owner: Array, size: int, dtype: str) -> Array:
    values, owner = _without_nan(values, owner)
    result = np.zeros(size, dtype)
    np.add.at(result, owner, values.astype(dtype))
    return result


def product(values: Array, owner: Array, size: int) -> Array:
    values, owner = _without_nan(values, owner)
    result = np.ones(size)
    np.multiply.at(result, owner, values.astype(float))
    return result


def extreme(ufunc: np.ufunc, values: Array, owner: Array, size: int) -> Array:
    """The lowest or the highest of each group, with NaN or 0 for an empty one."""
    values, owner = _without_nan(values, owner)
    if values.dtype in (np.float32, np.float64):
        bits = values.view(f"i{values.itemsize}")
        if bits.min(initial=0) >= 0:
            return _extreme_by_bits(ufunc, bits, owner, size)
    result = np.full(size, np.nan if values.dtype.kind == "f" else 0, values.dtype)
    result[owner] = values
    ufunc.at(result, owner, values)
    return result


def _extreme_by_bits(ufunc: np.ufunc, bits: Array, owner: Array, size: int) -> Array:
    """Of floats without a minus sign. Read as integers they keep their order, and compare twice as fast."""
    # Read so, NaN lies above all of them, and with a minus sign below.
    loser = np.copysign(np.nan, 1 if ufunc is np.minimum else -1)
    result = np.full(size, loser, f"f{bits.itemsize}")
    ufunc.at(result.view(bits.dtype), owner, bits)
    return np.abs(result, out=result)


def _is_descending(values: Array, owner: Array) -> bool:
    """Within each group. Objects are usually stored so by their pt."""
    return bool(((values[1:] <= values[:-1]) | (owner[1:] != owner[:-1])).all())


def lowest_row(owner: Array, values: Array, size: int) -> Array:
    """The first row of each group that has its lowest value, or -1."""
    rows = np.flatnonzero(values == take(extreme(np.minimum, values, owner, size), owner))
    groups = take(owner, rows)
    firsts = np.flatnonzero(np.diff(groups, prepend=-1))
    result = np.full(size, -1)
    result[take(groups, firsts)] = take(rows, firsts)
    return result


def ranked(values: Array, owner: Array, _size: int) -> tuple[Array, Array]:
    """Each group's values, highest first, with their owners."""
    values, owner = _without_nan(values, owner)
    if not _is_descending(values, owner):
        values = take(values, descending(values, owner))
    return values, owner


def nth(ranking: tuple[Array, Array], size: int, rank: int) -> Array:
    """The value at a rank, counted from 1, in each group of what `ranked` gave."""
    values, owner = ranking
    result = np.full(size, np.nan, values.dtype)
    if 1 <= rank <= len(values):
        # The rows that have rank - 1 of their own group before them, and no more.
        is_wanted = owner[rank - 1 :] == owner[: len(owner) - rank + 1]
        is_wanted[1:] &= owner[rank:] != owner[:-rank]
        rows = np.flatnonzero(is_wanted)
        result[take(owner, rows)] = take(values[rank - 1 :], rows)
    return result


def _without_nan(values: Array, owner: Array) -> tuple[Array, Array]:
    if values.dtype.kind != "f" or not np.isnan(values.min(initial=0)):
        return values, owner
    rows = np.flatnonzero(values == values)
    return take(values, rows), take(owner, rows)
