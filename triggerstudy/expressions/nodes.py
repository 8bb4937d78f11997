"""The nodes of the graph, and the walks over them. Equal subexpressions are one node."""

import enum
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any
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
