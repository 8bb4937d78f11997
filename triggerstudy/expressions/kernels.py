"""What each node of the graph computes, on flat arrays.

Constants are Python numbers, so numpy compares them with float32 values in float32. An `owner` array holds, for each
row, the rising number of the event or outer row that it belongs to.
"""

from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np

from triggerstudy.base import limits
from triggerstudy.base.columns import Array, members, offsets_from_lengths, owners, take


class BadValues(Exception):
    """Events hold values for which an expression has no meaning."""


def _lookup(values: Array, index: Array) -> Array:
    blank = np.array([np.nan if values.dtype.kind == "f" else 0], values.dtype)
    return np.where(index >= 0, values.take(index), blank) if len(values) else blank.repeat(len(index))


def _pick(offsets: Array, groups: Array, position: Any) -> Array:
    """The row at a position in each group, or -1. Only a constant position counts from the end."""
    starts, stops = take(offsets, groups), take(offsets[1:], groups)
    if np.ndim(position) == 0 and position < 0:
        return np.where(stops - starts >= -position, stops + position, -1)
    inside = (position >= 0) & (position < stops - starts)
    return np.where(inside, starts + np.asarray(position).astype(np.int64), -1)


def _descending(values: Array, owner: Array) -> Array:
    """The stable order that sorts each group highest first, with missing values last."""
    keys = np.empty(len(values), complex)  # complex numbers sort by real part, then by imaginary
    keys.real = owner
    keys.imag = np.fmin(np.negative(values, dtype=float), np.inf)
    return keys.argsort(kind="stable")


def _present(values: Array, owner: Array) -> tuple[Array, Array]:
    if values.dtype.kind != "f" or not np.isnan(values.min(initial=0)):
        return values, owner
    rows = np.flatnonzero(values == values)
    return take(values, rows), take(owner, rows)


def _ranked(values: Array, owner: Array, size: int) -> tuple[Array, Array]:
    """Each group's values, highest first, with their owners."""
    values, owner = _present(values, owner)
    if ((values[1:] > values[:-1]) & (owner[1:] == owner[:-1])).any():
        values = take(values, _descending(values, owner))
    return values, owner


def _nth(ranked: tuple[Array, Array], size: int, rank: int) -> Array:
    values, owner = ranked
    result = np.full(size, np.nan, values.dtype)
    if 1 <= rank <= len(values):
        # The rows that have rank - 1 of their own group before them, and no more.
        here = owner[rank - 1 :] == owner[: len(owner) - rank + 1]
        here[1:] &= owner[rank:] != owner[:-rank]
        rows = np.flatnonzero(here)
        result[take(owner, rows)] = take(values[rank - 1 :], rows)
    return result


def _any(mask: Array, owner: Array, size: int) -> Array:
    result = np.zeros(size, bool)
    result[take(owner, np.flatnonzero(mask))] = True
    return result


def _sum(values: Array, owner: Array, size: int, dtype: str) -> Array:
    if values.dtype.kind == "f":
        values, owner = _present(values, owner)
        return np.bincount(owner, values, size).astype(float, copy=False)
    result = np.zeros(size, dtype)
    np.add.at(result, owner, values.astype(dtype))
    return result


def _extreme(ufunc: np.ufunc, values: Array, owner: Array, size: int) -> Array:
    values, owner = _present(values, owner)
    result = np.full(size, np.nan if values.dtype.kind == "f" else 0, values.dtype)
    result[owner] = values
    ufunc.at(result, owner, values)
    return result


def _junction(ufunc: np.ufunc, *masks: Any) -> Any:
    result = ufunc(masks[0], masks[1])
    for mask in masks[2:]:
        result = ufunc(result, mask)
    return result


def _signed(values: Any) -> Any:
    if np.any(np.asarray(values) >= 2**63):
        raise BadValues("a value of 2**63 or more does not fit integer arithmetic. Multiply it by 1.0 first")
    return np.asarray(values).astype(np.int64)


def _flag(values: Array, name: str) -> Array:
    if (negative := values < 0).any():
        raise BadValues(
            f"{name} is used as a truth value and holds {values[negative][0]}, which often means 'not run'. "
            f"Write {name} > 0 or {name} != 0"
        )
    return values


def _aligned(values: Array, own: Array, other: Array, names: tuple[str, str]) -> Array:
    if not np.array_equal(own, other):
        raise BadValues(f"{' and '.join(names)} have different lengths in some events. Loop over each with `for`")
    return values


def _power(base: Any, exponent: Any) -> Any:
    return np.where(np.isnan(base) | np.isnan(exponent), np.nan, np.power(base, exponent, dtype=float))


def _delta_phi(first: Any, second: Any) -> Any:
    difference = np.subtract(first, second, dtype=float)
    return difference - 2 * np.pi * np.rint(difference / (2 * np.pi))


def _delta_r(eta1: Any, phi1: Any, eta2: Any, phi2: Any) -> Any:
    return np.sqrt(np.subtract(eta1, eta2, dtype=float) ** 2 + _delta_phi(phi1, phi2) ** 2)


def _mass(*fields: Any) -> Any:
    """From (pt, eta, phi, mass) of each object. Summing over pairs avoids the cancellation in E² - p²."""
    objects = [[np.asarray(field, float) for field in fields[i : i + 4]] for i in range(0, len(fields), 4)]
    squared: Any = sum(m * m for *_, m in objects)
    for (pt1, eta1, phi1, m1), (pt2, eta2, phi2, m2) in combinations(objects, 2):
        squared = squared + 2 * pt1 * pt2 * (np.cosh(eta1 - eta2) - np.cos(phi1 - phi2))
        if m1.any() or m2.any():
            p1, p2 = pt1 * np.cosh(eta1), pt2 * np.cosh(eta2)
            squared = squared + 2 * (np.sqrt((p1 * p1 + m1 * m1) * (p2 * p2 + m2 * m2)) - p1 * p2)
    return np.sqrt(np.maximum(squared, 0))


def _certified(run: Array, block: Array, edges: bytes) -> Array:
    """`edges` holds the rising starts and ends of ranges of run << 32 | block."""
    keys = run.astype(np.int64) << 32 | block.astype(np.int64)
    return np.searchsorted(np.frombuffer(edges, np.int64), keys, "right") % 2 == 1


def _typed(ufunc: Any) -> Callable[..., Any]:
    return lambda *operands, dtype: ufunc(*map(np.asarray, operands), dtype=dtype, casting="unsafe")


MATH: dict[str, Any] = {
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "log10": np.log10,
    "hypot": np.hypot,
    "atan2": np.arctan2,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "tanh": np.tanh,
    "asinh": np.arcsinh,
    "atan": np.arctan,
    "floor": np.floor,
}
_TYPED_UFUNCS: dict[str, Any] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "%": np.mod,
    "negative": np.negative,
    "&": np.bitwise_and,
    "|": np.bitwise_or,
    "~": np.invert,
    "<<": np.left_shift,
    ">>": np.right_shift,
    "abs": np.abs,
    "lower": np.minimum,
    "higher": np.maximum,
    "higher_present": np.fmax,
    **MATH,
}

# These take the node's dtype as a keyword.
TYPED: dict[str, Callable[..., Any]] = {
    **{op: _typed(ufunc) for op, ufunc in _TYPED_UFUNCS.items()},
    "cast": lambda values, dtype: np.asarray(values).astype(dtype),
    "where": lambda test, first, second, dtype: np.where(test, np.asarray(first, dtype), np.asarray(second, dtype)),
    "spread": lambda value, size, dtype: np.full(size, value, dtype),
    "sum": _sum,
}

# These take the node's data, if it has any, after its arguments.
PLAIN: dict[str, Callable[..., Any]] = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
    "differs": lambda left, right: np.less(left, right) | np.greater(left, right),
    "constant": lambda value: value,
    "parameter": lambda named: named[1],
    "and": lambda *masks: _junction(np.logical_and, *masks),
    "or": lambda *masks: _junction(np.logical_or, *masks),
    "not": np.logical_not,
    "signed": _signed,
    "flag": _flag,
    "**": _power,
    "delta_phi": _delta_phi,
    "delta_r": _delta_r,
    "mass": _mass,
    "certified": _certified,
    "take": take,
    "lookup": _lookup,
    "pick": lambda owner, offsets, groups, position: _pick(offsets, groups, position),
    "length": len,
    "positions": np.arange,
    "filter": lambda mask, size, tag=None: np.flatnonzero(mask),
    "descending": _descending,
    "aligned": _aligned,
    "owner": owners,
    "offsets": lambda owner, size: offsets_from_lengths(np.bincount(owner, minlength=size)),
    "combine": lambda owner, offsets, groups: members(offsets, groups, limits.COMBINATIONS_PER_EVENT),
    "outer": lambda both: both[0],
    "inner": lambda both: both[1],
    "entries": lambda owner, offsets, size: np.diff(offsets),
    "any": _any,
    "count": lambda mask, owner, size: np.bincount(take(owner, np.flatnonzero(mask)), minlength=size),
    "max": lambda *args: _extreme(np.maximum, *args),
    "min": lambda *args: _extreme(np.minimum, *args),
    "ranked": _ranked,
    "nth": _nth,
}
