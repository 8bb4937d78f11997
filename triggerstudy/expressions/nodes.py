"""The nodes of the graph, and the walks over them. Equal subexpressions are one node."""

import enum
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from operator import attrgetter
from typing import Any
from weakref import WeakValueDictionary

from triggerstudy.expressions import ops
from triggerstudy.expressions.ops import Op, Shape

_NO_PARAMETERS: frozenset[str] = frozenset()


class Kind(enum.Enum):
    """A node's type. The value is the dtype that arithmetic on it gives; stored integers may be narrower."""

    BOOL = "bool"
    INT = "int64"
    UINT = "uint64"
    SINGLE = "float32"
    DOUBLE = "float64"
    TEXT = "i8"  # each text is held as its code; this is int64 again, by a name of its own
    LIST = "list"  # inside another list; never evaluated

    __hash__ = object.__hash__  # Enum's own is slow, and every node is looked up by its kind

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
        # Whether it is the same for all events.
        self.constant: bool = op.shape is not Shape.SOURCE
        # Whether it depends on a function to which some values are an error.
        self.can_refuse: bool = op.can_refuse
        # The names of the parameters that it depends on.
        self.parameters: frozenset[str] = _NO_PARAMETERS
        for arg in args:
            self.constant &= arg.constant
            self.can_refuse |= arg.can_refuse
            if arg.parameters:
                self.parameters |= arg.parameters
        self.can_refuse &= not self.constant
        if op is ops.PARAMETER:
            name, _ = data
            self.parameters = frozenset([name])

    def with_args(self, args: Iterable["Node"]) -> "Node":
        """The same operation on other arguments."""
        return node(self.op, *args, kind=self.kind, data=self.data)

    def with_replaced_args(self, replacements: Mapping["Node", "Node"]) -> "Node":
        """The same operation, with a replacement in place of each argument that has one."""
        return self.with_args([replacements.get(arg, arg) for arg in self.args])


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


def evaluated_arguments(of: Node) -> tuple[Node, ...]:
    """Those that its kernel is given."""
    return of.args[1:] if of.op.names_lists else of.args


def in_order(
    roots: Iterable[Node],
    skip: Callable[[Node], bool] = lambda _: False,
    arguments_of: Callable[[Node], Iterable[Node]] = attrgetter("args"),
) -> Iterator[Node]:
    """Each node once, after its arguments. It uses no recursion, since a long sum is a deep graph."""
    seen: set[Node] = set()
    # The nodes that are being visited, each with those of its arguments that are still to come.
    path: list[tuple[Node | None, Iterator[Node]]] = [(None, iter(list(roots)))]
    while path:
        current, arguments = path[-1]
        for argument in arguments:
            if argument not in seen and not skip(argument):
                seen.add(argument)
                path.append((argument, iter(arguments_of(argument))))
                break
        else:
            path.pop()
            if current is not None:
                yield current


def rewritten(root: Node, change: Callable[[Node], Node], skip: Callable[[Node], bool] = lambda _: False) -> Node:
    """The graph with `change` applied to each node, from the leaves up."""
    new: dict[Node, Node] = {}
    for old in in_order([root], skip):
        new[old] = change(old.with_replaced_args(new))
    return new.get(root, root)
