"""The typed graph. Every node is a flat array or a constant, and equal subexpressions are one node.

A missing float is NaN. An integer or truth value that may be missing is an `optional` node, a pair of values and
presence that the builders here take apart: it is never evaluated itself.
"""

import enum
import math
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from weakref import WeakValueDictionary


class Kind(enum.Enum):
    """A node's type. The value is the dtype that arithmetic on it gives; stored integers may be narrower."""

    BOOL = "bool"
    INT = "int64"
    UINT = "uint64"
    SINGLE = "float32"
    DOUBLE = "float64"

    @property
    def floating(self) -> bool:
        return self in (Kind.SINGLE, Kind.DOUBLE)


class Node:
    """Made only by `node`, so that identity is equality."""

    __slots__ = ("__weakref__", "args", "constant", "data", "kind", "op", "parameters")

    def __init__(self, op: str, args: tuple["Node", ...], kind: Kind, data: Any) -> None:
        self.op, self.args, self.kind, self.data = op, args, kind, data
        self.constant: bool = all(arg.constant for arg in args) if args else op in ("constant", "parameter")
        own = [data[0]] if op == "parameter" else []
        self.parameters: frozenset[str] = frozenset(own).union(*(arg.parameters for arg in args))


_nodes: WeakValueDictionary[Any, Node] = WeakValueDictionary()
_nodes_lock = threading.Lock()


def node(op: str, *args: Node, kind: Kind = Kind.INT, data: Any = None) -> Node:
    key = (op, tuple(map(id, args)), kind, data)
    with _nodes_lock:
        if (found := _nodes.get(key)) is None:
            found = _nodes[key] = Node(op, args, kind, data)
        return found


def in_order(roots: Iterable[Node], skip: Callable[[Node], bool] = lambda _: False) -> Iterator[Node]:
    """Each node once, after its arguments. It uses no recursion, since a long sum is a deep graph."""
    seen: set[Node] = set()
    pending = [(root, False) for root in reversed(list(roots))]
    while pending:
        current, ready = pending.pop()
        if ready:
            yield current
        elif current not in seen and not skip(current):
            seen.add(current)
            pending.append((current, True))
            pending.extend((arg, False) for arg in reversed(current.args))


def rewritten(root: Node, change: Callable[[Node], Node], skip: Callable[[Node], bool] = lambda _: False) -> Node:
    """The graph with `change` applied to each node, from the leaves up."""
    new: dict[Node, Node] = {}
    for old in in_order([root], skip):
        new[old] = change(node(old.op, *(new.get(arg, arg) for arg in old.args), kind=old.kind, data=old.data))
    return new.get(root, root)


def _kind_of(value: float) -> Kind:
    if isinstance(value, bool):
        return Kind.BOOL
    if isinstance(value, int):
        return Kind.INT if value < 2**63 else Kind.UINT
    return Kind.DOUBLE


def constant(value: float) -> Node:
    return node("constant", kind=_kind_of(value), data=value)


def parameter(name: str, value: float) -> Node:
    return node("parameter", kind=_kind_of(value), data=(name, value))


TRUE, FALSE, MISSING = constant(True), constant(False), constant(math.nan)
EVENTS = node("events")  # how many the chunk holds


def optional(values: Node, present: Node) -> Node:
    """The values, missing where not present."""
    if present is TRUE:
        return values
    if values.kind.floating:
        return node("where", present, values, MISSING, kind=values.kind)
    values, already = unwrap(values)
    return node("optional", values, all_of([already, present]), kind=values.kind)


def unwrap(value: Node) -> tuple[Node, Node]:
    return (value.args[0], value.args[1]) if value.op == "optional" else (value, TRUE)


def is_present(value: Node) -> Node:
    return node("==", value, value, kind=Kind.BOOL) if value.kind.floating else unwrap(value)[1]


def cast(value: Node, kind: Kind) -> Node:
    if value.kind is kind:
        return value
    values, present = unwrap(value)
    return optional(node("cast", values, kind=kind), present)


def floating(value: Node) -> Node:
    return value if value.kind.floating else cast(value, Kind.DOUBLE)


def _junction(op: str, parts: Iterable[Node], neutral: Node) -> Node:
    flat = dict.fromkeys(arg for part in parts for arg in (part.args if part.op == op else [part]))
    flat.pop(neutral, None)
    return node(op, *flat, kind=Kind.BOOL) if len(flat) > 1 else next(iter(flat), neutral)


def all_of(parts: Iterable[Node]) -> Node:
    return _junction("and", parts, TRUE)


def any_of(parts: Iterable[Node]) -> Node:
    return _junction("or", parts, FALSE)


def negation(value: Node) -> Node:
    return value.args[0] if value.op == "not" else node("not", value, kind=Kind.BOOL)


def compare(op: str, left: Node, right: Node) -> Node:
    """False where either side is missing."""
    (left, has_left), (right, has_right) = unwrap(left), unwrap(right)
    if left.constant and not right.constant:
        left, right, op = right, left, op.translate(str.maketrans("<>", "><"))
    if op == "!=" and (left.kind.floating or right.kind.floating):
        op = "differs"
    return all_of([node(op, left, right, kind=Kind.BOOL), has_left, has_right])


def truth(value: Node) -> Node:
    """Non-zero and present. A stored value is checked not to be negative."""
    values, present = unwrap(value)
    if value.kind is Kind.BOOL:
        return all_of([values, present])
    source = values
    while source.op in ("take", "lookup"):
        source = source.args[0]
    if source.op == "branch" and value.kind is not Kind.UINT:
        value = optional(node("flag", values, kind=value.kind, data=source.data), present)
    return compare("!=", value, constant(0))


def elementwise(op: str, operands: Iterable[Node], kind: Kind) -> Node:
    """An operation that is missing where any operand is."""
    pairs = [
        unwrap(floating(operand) if kind.floating and operand.op == "optional" else operand) for operand in operands
    ]
    return optional(node(op, *(values for values, _ in pairs), kind=kind), all_of(present for _, present in pairs))


def choose(condition: Node, first: Node, second: Node, kind: Kind) -> Node:
    (first, has_first), (second, has_second) = (unwrap(cast(value, kind)) for value in (first, second))
    present = has_first if has_first is has_second else node("where", condition, has_first, has_second, kind=Kind.BOOL)
    return optional(node("where", condition, first, second, kind=kind), present)


def take(value: Node, index: Node) -> Node:
    """The values at the given rows. Indices compose, so that a field is gathered once however it was selected."""
    if value.constant:
        return value
    if value.op == "optional":
        return optional(take(value.args[0], index), take(value.args[1], index))
    if value.op == "take":
        return node("take", value.args[0], take(value.args[1], index), kind=value.kind)
    if value.op == "positions":
        return index
    return node("take", value, index, kind=value.kind)


def lookup(value: Node, index: Node) -> Node:
    """As `take`, but missing where the index is -1."""
    found = compare(">=", index, constant(0))
    if value.constant:
        return optional(spread(value, length(index)), found)
    values, present = unwrap(value)
    picked = node("lookup", values, index, kind=value.kind)
    if value.kind.floating:
        return picked
    return optional(picked, found if present is TRUE else truth(lookup(present, index)))


def length(array: Node) -> Node:
    return node("length", array)


def positions(size: Node) -> Node:
    return node("positions", size)


def spread(value: Node, size: Node) -> Node:
    """An array even if the value is a constant."""
    if value.op == "optional":
        return optional(spread(value.args[0], size), spread(value.args[1], size))
    return node("spread", value, size, kind=value.kind) if value.constant else value


def rows_where(mask: Node, size: Node) -> Node:
    return node("filter", spread(mask, size), size)


def offsets(owner: Node, size: Node) -> Node:
    """Where each of `size` groups starts, from the rising group numbers of their members."""
    return owner.args[0] if owner.op == "owner" else node("offsets", owner, size)


def combine(owner: Node, size: Node, groups: Node) -> tuple[Node, Node]:
    """A row for each entry of `groups` and each member of that group: the entry's index, and the member's."""
    both = node("combine", owner, offsets(owner, size), groups)
    return node("outer", both), node("inner", both)


def reduce(op: str, value: Node, owner: Node, size: Node) -> Node:
    """`any`, `count`, `sum`, `min` or `max` over the members of each group, skipping missing values."""
    values, present = unwrap(spread(value, length(owner)))
    if op == "count" and value is TRUE:
        return node("entries", owner, offsets(owner, size), size)
    if present is not TRUE:
        rows = rows_where(present, length(owner))
        values, owner = take(values, rows), take(owner, rows)
    if op == "sum" and value.kind is Kind.BOOL:
        op = "count"
    kinds = {"any": Kind.BOOL, "count": Kind.INT, "sum": Kind.DOUBLE if value.kind.floating else value.kind}
    result = node(op, values, owner, size, kind=kinds.get(op, value.kind))
    if op in ("min", "max") and not value.kind.floating:
        return optional(result, compare(">", reduce("count", TRUE, owner, size), constant(0)))
    return result


def nth(value: Node, owner: Node, size: Node, rank: Node) -> Node:
    """The rank-th highest of each group."""
    value = spread(floating(value), length(owner))
    if rank is constant(1):
        return reduce("max", value, owner, size)
    return node("nth", node("ranked", value, owner, size, kind=value.kind), size, rank, kind=value.kind)


def negative(value: Node) -> Node:
    """Minus a floating-point value, at the same precision."""
    return elementwise("negative", [value], value.kind)


def certified(run: Node, block: Node, edges: bytes) -> Node:
    """Whether each event's run and lumi block lie within a lumi mask."""
    return node("certified", run, block, kind=Kind.BOOL, data=edges)


def is_stored(value: Node) -> bool:
    """Whether these are a branch's own values, or some of them."""
    return value.op == "branch" or (value.op == "take" and value.args[0].op == "branch")


def branches_read(root: Node) -> set[str]:
    """The names of the branches whose values, or the lengths of whose lists, go into a node."""
    return {each.data for each in in_order([root]) if each.op in ("branch", "branch_offsets")}


def plain_factor(product: Node, branch: str) -> Node | None:
    """The branch's node, if it stands exactly once in a product, as a plain factor."""
    pending = [product]
    factors: list[Node] = []
    others: list[Node] = []
    while pending and len(factors) + len(others) < 1000:
        factor = pending.pop()
        if factor.op == "*":
            pending += factor.args
        elif factor.op == "/":
            pending.append(factor.args[0])
            others.append(factor.args[1])
        elif factor.op == "branch" and factor.data == branch:
            factors.append(factor)
        else:
            others.append(factor)
    if len(factors) != 1 or any(branch in branches_read(other) for other in others):
        return None
    return factors[0]
