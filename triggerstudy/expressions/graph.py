"""The typed graph. Every node is a flat array or a constant, and equal subexpressions are one node.

A missing float is NaN. An integer or truth value that may be missing is an OPTIONAL node, a pair of values and
presence that the builders here take apart: it is never evaluated itself.
"""

import enum
import math
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from triggerstudy.expressions import ops
from triggerstudy.expressions.ops import Op, Shape


class Kind(enum.Enum):
    """A node's type. The value is the dtype that arithmetic on it gives; stored integers may be narrower."""

    BOOL = "bool"
    INT = "int64"
    UINT = "uint64"
    SINGLE = "float32"
    DOUBLE = "float64"
    TEXT = "i8"  # each text is held as its code; this is int64 again, by a name of its own
    LIST = "list"  # inside another list; never evaluated

    @property
    def floating(self) -> bool:
        return self in (Kind.SINGLE, Kind.DOUBLE)

    @property
    def is_number(self) -> bool:
        return self not in (Kind.TEXT, Kind.LIST)


class Node:
    """An operation on other nodes. Made only by `node`, so that identity is equality."""

    __slots__ = ("__weakref__", "args", "can_refuse", "constant", "data", "kind", "op", "parameters")

    def __init__(self, op: Op, args: tuple["Node", ...], kind: Kind, data: Any) -> None:
        self.op = op
        self.args = args
        self.kind = kind
        self.data = data  # a branch's name, a constant's value, or whatever else the kernel needs
        self.constant: bool = op.shape is not Shape.SOURCE and all(arg.constant for arg in args)
        # Whether it depends on a function to which some values are an error.
        self.can_refuse: bool = not self.constant and (op.can_refuse or any(arg.can_refuse for arg in args))
        # The names of the parameters that it depends on.
        self.parameters: frozenset[str] = frozenset().union(*(arg.parameters for arg in args))
        if op is ops.PARAMETER:
            name, _ = data
            self.parameters = frozenset([name])


_nodes: WeakValueDictionary[Any, Node] = WeakValueDictionary()
_nodes_lock = threading.Lock()


def node(op: Op, *args: Node, kind: Kind = Kind.INT, data: Any = None) -> Node:
    """The one node with this operation, arguments, type and data."""
    key = (op, tuple(map(id, args)), kind, data)
    with _nodes_lock:
        found = _nodes.get(key)
        if found is None:
            found = Node(op, args, kind, data)
            _nodes[key] = found
        return found


def in_order(roots: Iterable[Node], skip: Callable[[Node], bool] = lambda _: False) -> Iterator[Node]:
    """Each node once, after its arguments. It uses no recursion, since a long sum is a deep graph."""
    seen: set[Node] = set()
    pending = [(root, False) for root in reversed(list(roots))]
    while pending:
        current, arguments_are_done = pending.pop()
        if arguments_are_done:
            yield current
        elif current not in seen and not skip(current):
            seen.add(current)
            pending.append((current, True))
            pending.extend((arg, False) for arg in reversed(current.args))


def rewritten(root: Node, change: Callable[[Node], Node], skip: Callable[[Node], bool] = lambda _: False) -> Node:
    """The graph with `change` applied to each node, from the leaves up."""
    new: dict[Node, Node] = {}
    for old in in_order([root], skip):
        args = [new.get(arg, arg) for arg in old.args]
        new[old] = change(node(old.op, *args, kind=old.kind, data=old.data))
    return new.get(root, root)


# Constants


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


def negation(value: Node) -> Node:
    return value.args[0] if value.op is ops.NOT else node(ops.NOT, value, kind=Kind.BOOL)


_COMPARISONS = {op.name: op for op in (*ops.ORDERINGS, ops.EQUAL, ops.NOT_EQUAL)}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


def compare(op: str, left: Node, right: Node) -> Node:
    """A comparison by its symbol, false where either side is missing. A constant side is put on the right."""
    left, has_left = unwrap(left)
    right, has_right = unwrap(right)
    operation = _COMPARISONS[op]
    sides = [left, right]
    if left.constant and not right.constant:
        operation = _COMPARISONS[_MIRRORED[op]]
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
        parts.append(unwrap(floating(operand) if needs_nan else operand))
    result = node(op, *(part.values for part in parts), kind=kind)
    return optional(result, all_of(part.present for part in parts))


def choose(condition: Node, first: Node, second: Node, kind: Kind) -> Node:
    """`first` where the condition holds, and `second` elsewhere."""
    first, has_first = unwrap(cast(first, kind))
    second, has_second = unwrap(cast(second, kind))
    present = has_first
    if has_first is not has_second:
        present = node(ops.WHERE, condition, has_first, has_second, kind=Kind.BOOL)
    return optional(node(ops.WHERE, condition, first, second, kind=kind), present)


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


def combine(owner: Node, size: Node, groups: Node) -> tuple[Node, Node]:
    """A row for each entry of `groups` and each member of that group: the entry's index, and the member's."""
    both = node(ops.COMBINE, owner, offsets(owner, size), groups)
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
    kinds = {ops.ANY: Kind.BOOL, ops.COUNT: Kind.INT, ops.SUM: Kind.DOUBLE if value.kind.floating else value.kind}
    result = node(op, values, owner, size, kind=kinds.get(op, value.kind))
    if op in (ops.MIN, ops.MAX) and not value.kind.floating:
        return optional(result, compare(">", reduce(ops.COUNT, TRUE, owner, size), ZERO))
    return result


def nth(value: Node, owner: Node, size: Node, rank: Node) -> Node:
    """The rank-th highest of each group."""
    value = spread(floating(value), length(owner))
    if rank is constant(1):
        return reduce(ops.MAX, value, owner, size)
    ranking = node(ops.RANKED, value, owner, size, kind=value.kind)
    return node(ops.NTH, ranking, size, rank, kind=value.kind)


# Questions about a graph


def before_gathering(value: Node) -> Node:
    """The node that these values were picked from, or else their own."""
    source = unwrap(value).values
    while source.op.shape is Shape.GATHER:
        source = source.args[0]
    return source


class Repetition(NamedTuple):
    """Values, and the rows at which they are repeated for combinations, if they are."""

    values: Node
    rows: Node | None


def before_repeating(value: Node, is_repeating: Callable[[Node], bool] = lambda index: index.op.repeats) -> Repetition:
    """A field of objects in combinations, as that of the objects that were selected to be combined."""
    if value.op is not ops.TAKE:
        return Repetition(value, None)
    values, index = value.args
    while not is_repeating(index):
        if index.op is not ops.TAKE:
            return Repetition(value, None)
        selection, rest = index.args
        if is_repeating(selection):
            break
        values = take(values, selection)
        index = rest
    return Repetition(values, index)


def is_stored(value: Node) -> bool:
    """Whether these are a branch's own values, or some of them."""
    source = value.args[0] if value.op is ops.TAKE else value
    return source.op is ops.BRANCH


def branches_read(root: Node) -> set[str]:
    """The names of the branches whose values, or the lengths of whose lists, go into a node."""
    return {each.data for each in in_order([root]) if each.op in (ops.BRANCH, ops.BRANCH_OFFSETS)}


_MOST_FACTORS = 1000  # defines that square each other make a product that is too long to write out


def plain_factor(product: Node, branch: str) -> Node | None:
    """The branch's node, if it stands exactly once in a product, as a plain factor."""
    pending = [product]
    factors: list[Node] = []
    others: list[Node] = []
    while pending and len(factors) + len(others) < _MOST_FACTORS:
        factor = pending.pop()
        if factor.op is ops.MULTIPLY:
            pending += factor.args
        elif factor.op is ops.TAKE:  # an event's factor, repeated for its objects
            pending.append(factor.args[0])
        elif factor.op is ops.DIVIDE:
            numerator, denominator = factor.args
            pending.append(numerator)
            others.append(denominator)
        elif factor.op is ops.BRANCH and factor.data == branch:
            factors.append(factor)
        else:
            others.append(factor)
    if len(factors) != 1 or any(branch in branches_read(other) for other in others):
        return None
    return factors[0]
