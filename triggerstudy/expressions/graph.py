"""Builds the typed graph, in which every node is a flat array or a constant.

A missing float is NaN. An integer or truth value that may be missing is an OPTIONAL node, a pair of values and
presence that the builders here take apart: it is never evaluated itself.
"""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from triggerstudy.expressions import ops
from triggerstudy.expressions.nodes import Kind as Kind
from triggerstudy.expressions.nodes import Node as Node
from triggerstudy.expressions.nodes import in_order as in_order
from triggerstudy.expressions.nodes import node as node
from triggerstudy.expressions.nodes import rewritten as rewritten
from triggerstudy.expressions.ops import Op, Shape

# Constants

EXACT_INTEGERS = 2**53  # a float64 holds every integer up to here


def _kind_of(value: float) -> Kind:
    if isinstance(value, bool):
        return Kind.BOOL
    if isinstance(value, int):
        return Kind.INT if value < 2**63 else Kind.UINT
    return Kind.DOUBLE


def constant(value: float) -> Node:
    return node(ops.CONSTANT, kind=_kind_of(value), data=value)


def text(words: str) -> Node:
    return node(ops.TEXT, kind=Kind.TEXT, data=words)


def parameter(name: str, value: float) -> Node:
    """A constant that keeps its name, so that curves and the optimiser can vary it."""
    return node(ops.PARAMETER, kind=_kind_of(value), data=(name, value))


TRUE = constant(True)
FALSE = constant(False)
ZERO = constant(0)
MISSING = constant(math.nan)
EVENTS = node(ops.EVENTS)  # how many the chunk holds


# Missing values and types


class Unwrapped(NamedTuple):
    """Values that can be evaluated, and where they count. Floats say that themselves, so their `present` is TRUE."""

    values: Node
    present: Node


def optional(values: Node, present: Node) -> Node:
    """The values, missing where not present."""
    if present is TRUE:
        return values
    if values.kind.floating:
        return node(ops.WHERE, present, values, MISSING, kind=values.kind)
    values, already_present = unwrap(values)
    return node(ops.OPTIONAL, values, all_of([already_present, present]), kind=values.kind)


def unwrap(value: Node) -> Unwrapped:
    return Unwrapped(*value.args) if value.op is ops.OPTIONAL else Unwrapped(value, TRUE)


def or_else(value: Node, blank: Node) -> Node:
    """An integer, with `blank` where it is missing."""
    values, present = unwrap(value)
    return values if present is TRUE else node(ops.WHERE, present, values, blank, kind=value.kind)


def is_present(value: Node) -> Node:
    if value.kind is Kind.LIST:
        value = value.args[0]
    if value.kind.floating:
        return node(ops.EQUAL, value, value, kind=Kind.BOOL)  # only NaN differs from itself
    return unwrap(value).present


def cast(value: Node, kind: Kind) -> Node:
    if value.kind is kind:
        return value
    values, present = unwrap(value)
    return optional(node(ops.CAST, values, kind=kind), present)


def floating(value: Node) -> Node:
    """As floats. Stored float32 values stay so, since thresholds are rounded to their precision."""
    return value if value.kind.floating else cast(value, Kind.DOUBLE)


# Truth values


def _junction(op: Op, parts: Iterable[Node], neutral: Node) -> Node:
    """One flat AND or OR, without repeated parts and without the `neutral` one, which changes nothing."""
    flat: list[Node] = []
    for part in parts:
        flat += part.args if part.op is op else [part]
    distinct = [part for part in dict.fromkeys(flat) if part is not neutral]
    if len(distinct) > 1:
        return node(op, *distinct, kind=Kind.BOOL)
    return distinct[0] if distinct else neutral


def all_of(parts: Iterable[Node]) -> Node:
    return _junction(ops.AND, parts, TRUE)


def any_of(parts: Iterable[Node]) -> Node:
    return _junction(ops.OR, parts, FALSE)


def conjuncts(mask: Node) -> tuple[Node, ...]:
    """The tests that must all hold."""
    return mask.args if mask.op is ops.AND else (mask,)


def negation(value: Node) -> Node:
    return value.args[0] if value.op is ops.NOT else node(ops.NOT, value, kind=Kind.BOOL)


_COMPARISONS = {op.name: op for op in (*ops.ORDERINGS, ops.EQUAL, ops.NOT_EQUAL)}
# The symbol that says the same once the two sides have changed places.
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


def compare(symbol: str, left: Node, right: Node) -> Node:
    """A comparison by its symbol, false where either side is missing. A constant side is put on the right."""
    left, has_left = unwrap(left)
    right, has_right = unwrap(right)
    operation = _COMPARISONS[symbol]
    sides = [left, right]
    if left.constant and not right.constant:
        operation = _COMPARISONS[MIRRORED[symbol]]
        sides.reverse()
    if operation is ops.NOT_EQUAL and (left.kind.floating or right.kind.floating):
        operation = ops.DIFFERS
    return all_of([node(operation, *sides, kind=Kind.BOOL), has_left, has_right])


def truth(value: Node) -> Node:
    """Non-zero and present. A stored value is checked not to be negative."""
    values, present = unwrap(value)
    if value.kind is Kind.BOOL:
        return all_of([values, present])
    if value.op is ops.SIDE_BY_SIDE:
        return side_by_side([truth(part) for part in value.args], Kind.BOOL)
    source = before_gathering(value)
    if source.op is ops.BRANCH and value.kind is not Kind.UINT:
        value = optional(node(ops.FLAG, values, kind=value.kind, data=source.data), present)
    return compare("!=", value, ZERO)


# Row by row


def elementwise(op: Op, operands: Iterable[Node], kind: Kind) -> Node:
    """An operation that is missing where any operand is."""
    parts = []
    for operand in operands:
        needs_nan = kind.floating and operand.op is ops.OPTIONAL
        if needs_nan or _is_worth_casting(operand, op, kind):
            parts.append(unwrap(floating(operand)))
        else:
            parts.append(unwrap(operand))
    result = node(op, *(part.values for part in parts), kind=kind)
    return optional(result, all_of(part.present for part in parts))


def _is_worth_casting(operand: Node, op: Op, kind: Kind) -> bool:
    """An integer that was worked out may go into many floats, such as weights. As a node, its cast is done once."""
    is_worked_out = operand.kind is Kind.INT and operand.op.shape is Shape.ELEMENTWISE and not operand.constant
    return is_worked_out and kind is Kind.DOUBLE and op in (ops.ADD, ops.SUBTRACT, ops.MULTIPLY, ops.DIVIDE)


def choose(condition: Node, first: Node, second: Node, kind: Kind) -> Node:
    """`first` where the condition holds, and `second` elsewhere."""
    first, has_first = unwrap(cast(first, kind))
    second, has_second = unwrap(cast(second, kind))
    present = has_first
    if has_first is not has_second:
        present = node(ops.WHERE, condition, has_first, has_second, kind=Kind.BOOL)
    return optional(node(ops.WHERE, condition, first, second, kind=kind), present)


def absolute(value: Node) -> Node:
    return elementwise(ops.ABS, [value], value.kind)


def negative(value: Node) -> Node:
    """Minus a floating-point value, at the same precision."""
    return elementwise(ops.NEGATIVE, [value], value.kind)


def certified(run: Node, block: Node, edges: bytes) -> Node:
    """Whether each event's run and lumi block lie within a lumi mask."""
    return node(ops.CERTIFIED, run, block, kind=Kind.BOOL, data=edges)


# From one set of rows to another


def take(value: Node, index: Node) -> Node:
    """The values at the given rows. Indices compose, so that a field is gathered once however it was selected."""
    if value.constant:
        return value
    if value.op is ops.OPTIONAL:
        values, present = unwrap(value)
        return optional(take(values, index), take(present, index))
    if value.op is ops.TAKE:
        values, earlier_index = value.args
        return node(ops.TAKE, values, take(earlier_index, index), kind=value.kind)
    if value.op is ops.POSITIONS:
        return index
    return node(ops.TAKE, value, index, kind=value.kind)


def moved(value: Node, move: Callable[[Node], Node]) -> Node:
    """The values in other rows. Inner lists stay where they are, and what moves is which of them each row has."""
    if value.kind is not Kind.LIST:
        return move(value)
    which, *contents = value.args
    return node(ops.LISTS, move(which), *contents, kind=Kind.LIST, data=value.data)


def side_by_side(columns: list[Node], kind: Kind) -> Node:
    """For each row, an entry from each of the columns."""
    parts = [unwrap(column) for column in columns]
    values = node(ops.SIDE_BY_SIDE, *(part.values for part in parts), kind=kind)
    if all(part.present is TRUE for part in parts):
        return values
    presences = [spread(part.present, length(part.values)) for part in parts]
    return optional(values, side_by_side(presences, Kind.BOOL))


def lookup(value: Node, index: Node) -> Node:
    """As `take`, but missing where the index is -1."""
    found = compare(">=", index, ZERO)
    if value.constant:
        return optional(spread(value, length(index)), found)
    values, present = unwrap(value)
    picked = node(ops.LOOKUP, values, index, kind=value.kind)
    if value.kind.floating:
        return picked
    return optional(picked, found if present is TRUE else truth(lookup(present, index)))


def length(array: Node) -> Node:
    return node(ops.LENGTH, array)


def positions(size: Node) -> Node:
    """0, 1, 2 and so on, for `size` rows."""
    return node(ops.POSITIONS, size)


def spread(value: Node, size: Node) -> Node:
    """An array even if the value is a constant."""
    if value.op is ops.OPTIONAL:
        values, present = unwrap(value)
        return optional(spread(values, size), spread(present, size))
    return node(ops.SPREAD, value, size, kind=value.kind) if value.constant else value


def rows_where(mask: Node, size: Node) -> Node:
    return node(ops.FILTER, spread(mask, size), size)


def offsets(owner: Node, size: Node) -> Node:
    """Where each of `size` groups starts, from the rising group numbers of their members."""
    return owner.args[0] if owner.op is ops.OWNER else node(ops.OFFSETS, owner, size)


def combine(owner: Node, size: Node, groups: Node, after: Node | None = None) -> tuple[Node, Node]:
    """A row for each entry of `groups` and each member of that group: the entry's index, and the member's.

    `after` has a member of each entry's group. With it, only the later members are taken.
    """
    bounds = [] if after is None else [after]
    both = node(ops.COMBINE, owner, offsets(owner, size), groups, *bounds)
    return node(ops.OUTER, both), node(ops.INNER, both)


def reduce(op: Op, value: Node, owner: Node, size: Node) -> Node:
    """ANY, COUNT, SUM, PRODUCT, MIN or MAX over the members of each group, skipping missing values."""
    if op is ops.COUNT and value is TRUE:
        return node(ops.LIST_LENGTHS, owner, offsets(owner, size), size)
    if op is ops.ANY and value.op is ops.SIDE_BY_SIDE and owner.op is ops.REPEATED:
        return spread(any_of(value.args), size)  # hundreds of trigger bits need no list
    values, present = unwrap(spread(value, length(owner)))
    if present is not TRUE:
        rows = rows_where(present, length(owner))
        values = take(values, rows)
        owner = take(owner, rows)
    if op is ops.SUM and value.kind is Kind.BOOL:
        op = ops.COUNT
    result = node(op, values, owner, size, kind=_kind_of_reduction(op, value.kind))
    if op in (ops.MIN, ops.MAX) and not value.kind.floating:
        return optional(result, compare(">", reduce(ops.COUNT, TRUE, owner, size), ZERO))
    return result


def _kind_of_reduction(op: Op, of_values: Kind) -> Kind:
    if op is ops.ANY:
        return Kind.BOOL
    if op is ops.COUNT:
        return Kind.INT
    if op is ops.SUM and of_values.floating:
        return Kind.DOUBLE
    return of_values


def nth(value: Node, owner: Node, size: Node, rank: Node) -> Node:
    """The rank-th highest of each group."""
    value = spread(floating(value), length(owner))
    if rank is constant(1):
        return reduce(ops.MAX, value, owner, size)
    ranking = node(ops.RANKED, value, owner, size, kind=value.kind)
    return node(ops.NTH, ranking, size, rank, kind=value.kind)


def before_gathering(value: Node) -> Node:
    """The node that these values were picked from, or else their own."""
    source = unwrap(value).values
    while source.op.shape is Shape.GATHER:
        source = source.args[0]
    return source
