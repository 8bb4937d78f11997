"""The lowest and highest value that an operation can give, from those of its arguments. Truth is 1 and 0."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from triggerstudy.expressions import ops
from triggerstudy.expressions.ops import Op


class Bounds(NamedTuple):
    """A value lies between these, or is missing."""

    low: float
    high: float


UNKNOWN = Bounds(-math.inf, math.inf)
MISSING = Bounds(math.inf, -math.inf)  # no number lies between these
FALSE = Bounds(0, 0)


def exactly(value: float) -> Bounds:
    return MISSING if math.isnan(value) else Bounds(value, value)


def bounds_of(op: Op, arguments: Sequence[Bounds]) -> Bounds:
    """Of an operation on single rows. A test is never known to be true, since a value may be missing."""
    if op is ops.AND:
        return FALSE if FALSE in arguments else UNKNOWN
    if op is ops.OR:
        return FALSE if set(arguments) == {FALSE} else UNKNOWN
    if op in ops.ORDERINGS or op is ops.EQUAL:
        return UNKNOWN if _may_hold(op, *arguments) else FALSE
    if op is ops.WHERE:
        condition, if_true, if_false = arguments
        return if_false if condition == FALSE else _any_of([if_true, if_false])
    if op in (ops.HIGHER, ops.HIGHER_PRESENT):
        return _any_of(arguments)
    if op in (ops.SIGNED, ops.FLAG, ops.ALIGNED, ops.AFTER_CHECK):  # they hand on what they check
        return arguments[0]
    return _arithmetic(op, arguments)


def _may_hold(comparison: Op, left: Bounds, right: Bounds) -> bool:
    if comparison is ops.EQUAL:
        return left.low <= right.high and right.low <= left.high
    ordering = ops.ORDERINGS[comparison]
    if ordering.sign < 0:
        left, right = right, left
    return left.high > right.low if ordering.strict else left.high >= right.low


def _any_of(choices: Sequence[Bounds]) -> Bounds:
    return Bounds(min(each.low for each in choices), max(each.high for each in choices))


def _arithmetic(op: Op, arguments: Sequence[Bounds]) -> Bounds:
    if MISSING in arguments:
        return UNKNOWN
    first = arguments[0]
    last = arguments[-1]
    if op is ops.LOWER:
        return Bounds(min(first.low, last.low), min(first.high, last.high))
    if op is ops.NEGATIVE:
        return Bounds(-first.high, -first.low)
    if op is ops.ROUND and last == exactly(0):  # to whole numbers
        return Bounds(_rounded(first.low), _rounded(first.high))
    if op is ops.ADD:
        return _spanning([first.low + last.low, first.high + last.high])
    if op is ops.SUBTRACT:
        return _spanning([first.low - last.high, first.high - last.low])
    if op is ops.MULTIPLY:
        return _spanning([left * right for left in first for right in last])
    if op is ops.DIVIDE and last.low > 0:
        return _spanning([left / right for left in first for right in last])
    return UNKNOWN


def _rounded(value: float) -> float:
    return math.floor(value + 0.5) if math.isfinite(value) else value


def _spanning(values: list[float]) -> Bounds:
    """From the lowest to the highest. A NaN, as from zero times infinity, leaves everything open."""
    return UNKNOWN if any(map(math.isnan, values)) else Bounds(min(values), max(values))
