"""What a piece of an expression stands for while it is compiled: numbers or objects, and the rows that hold them."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace

from triggerstudy.expressions import graph
from triggerstudy.expressions.graph import Kind, Node


class Misuse(Exception):
    """A type error. The compiler adds where it is."""


@dataclass(frozen=True, eq=False)
class Scope:
    """The rows that loop variables range over: events, or combinations of objects within an outer scope."""

    size: Node
    outer: "Scope | None" = None
    up: Node | None = None  # each row's row in the outer scope
    depth: int = 0

    def rows_in(self, ancestor: "Scope") -> Node:
        assert self.outer is not None and self.up is not None
        return self.up if self.outer is ancestor else graph.take(self.outer.rows_in(ancestor), self.up)


EVENT = Scope(graph.EVENTS)


@dataclass(frozen=True)
class Axis:
    """A list of entries for each row of a scope."""

    owner: Node
    stored: str  # the branch that gives the stored lengths
    whole: bool  # whether those are known to be one collection's alone
    steps: tuple[Node, ...] = ()  # the selections and sorts since


@dataclass(frozen=True)
class Fields:
    names: Collection[str]
    get: Callable[[str], Node]


@dataclass(frozen=True)
class Term:
    """Numbers (`value`) or objects (`fields`): one for each row of `scope`, or with an `axis` a list for each."""

    scope: Scope = EVENT
    axis: Axis | None = None
    value: Node | None = None
    fields: Fields | None = None
    origin: str = ""  # the stored collection, and the entry in it, which tell when two objects are the same
    entry: Node | None = None
    rank: Node | None = None  # its order, inside `pairs`

    @property
    def number(self) -> Node:
        if self.value is None:
            example = next((name for name in self.objects.names if name.lower() == "pt"), min(self.objects.names))
            raise Misuse(f"these are objects, and a number is needed: name a field, such as .{example}, or count them.")
        return self.value

    @property
    def objects(self) -> Fields:
        if self.fields is None:
            raise Misuse("these are numbers, and objects are needed. Objects come from a collection, or from zip.")
        return self.fields

    @property
    def lists(self) -> Axis:
        if self.axis is None:
            raise Misuse("this is a single value, and a collection or a list of values is needed.")
        return self.axis

    @property
    def size(self) -> Node:
        return graph.length(self.axis.owner) if self.axis else self.scope.size

    @property
    def present(self) -> Node:
        known = self.entry if self.value is None else self.value
        return graph.TRUE if known is None else graph.is_present(known)

    def holding(self, value: Node) -> "Term":
        return replace(self, value=value, fields=None)

    def field(self, name: str) -> "Term":
        return self.holding(self.objects.get(name))

    def mapped(self, change: Callable[[Node], Node], scope: Scope, axis: Axis | None) -> "Term":
        """The same things on other rows. Fields are moved only when they are used."""
        value, entry, rank = (node and change(node) for node in (self.value, self.entry, self.rank))
        old = self.fields
        fields = Fields(old.names, lambda name: change(old.get(name))) if old else None
        return Term(scope, axis, value, fields, self.origin, entry, rank)

    def taken(self, rows: Node, scope: Scope, axis: Axis | None) -> "Term":
        return self.mapped(lambda node: graph.take(node, rows), scope, axis)

    def reordered(self, rows: Node, step: Node) -> "Term":
        axis = self.lists
        return self.taken(
            rows, self.scope, replace(axis, owner=graph.take(axis.owner, rows), steps=(*axis.steps, step))
        )

    def selected(self, mask: Node, step: Node | None = None) -> "Term":
        return self if mask is graph.TRUE else self.reordered(graph.rows_where(mask, self.size), step or mask)

    def within(self, scope: Scope) -> "Term":
        """Repeated for each row of a scope inside its own."""
        if scope is self.scope:
            return self
        groups = scope.rows_in(self.scope)
        if self.axis is None:
            return self.taken(groups, scope, None)
        outer, inner = graph.combine(self.axis.owner, self.scope.size, groups)
        return self.taken(inner, scope, replace(self.axis, owner=outer))

    def along(self, axis: Axis) -> "Term":
        """With one entry for each of the axis's, in the same scope."""
        own = self.axis
        if own is None:
            return self.taken(axis.owner, self.scope, axis)
        names = (own.stored, axis.stored)
        if own.steps != axis.steps or (own.stored != axis.stored and own.whole and axis.whole):
            raise Misuse(
                "these lists belong to different collections or selections, so their entries do not pair up. "
                "Reduce each with any, count or max, or loop over both: any(... for a in A for b in B)."
            )
        if own.stored == axis.stored:
            return replace(self, axis=axis)

        def checked(node: Node) -> Node:
            values, present = graph.unwrap(node)
            aligned = graph.node(
                "aligned", graph.spread(values, self.size), own.owner, axis.owner, kind=node.kind, data=names
            )
            return graph.optional(aligned, present if present is graph.TRUE else checked(present))

        return self.mapped(checked, self.scope, axis)

    def item(self) -> "Term":
        """One entry of its lists, in a new scope that ranges over them."""
        scope = Scope(self.size, self.scope, self.lists.owner, self.scope.depth + 1)
        return replace(self, scope=scope, axis=None)

    def distinct_from(self, others: Iterable["Term"]) -> Node:
        """Which entries of its lists are none of the objects that loop variables already hold."""
        same = [other.within(self.scope).along(self.lists) for other in others if other.origin == self.origin]
        tests = [graph.compare("==", self.entry, other.entry) for other in same if self.entry and other.entry]
        return graph.all_of(map(graph.negation, tests))

    def without(self, others: Iterable["Term"]) -> "Term":
        return self.selected(self.distinct_from(others))

    def at(self, position: "Term") -> "Term":
        """The entry at a position of each list: missing past the end."""
        position = position.within(max(position.scope, self.scope, key=lambda scope: scope.depth))
        if position.scope is self.scope:
            groups = graph.positions(self.scope.size)
        else:
            groups = position.scope.rows_in(self.scope)
        groups = graph.take(groups, position.axis.owner) if position.axis else groups
        wanted, present = graph.unwrap(position.number)
        owner = self.lists.owner
        rows = graph.node("pick", owner, graph.offsets(owner, self.scope.size), groups, wanted)
        if present is not graph.TRUE:
            rows = graph.choose(present, rows, graph.constant(-1), Kind.INT)
        return self.mapped(lambda node: graph.lookup(node, rows), position.scope, position.axis)


def broadcast(terms: Iterable[Term]) -> tuple[Term, list[Term]]:
    """The terms on common rows, and the one whose rows those are."""
    terms = list(terms)
    scope = max((term.scope for term in terms), key=lambda scope: scope.depth)
    terms = [term.within(scope) for term in terms]
    first = next((term for term in terms if term.axis), None)
    if first is None:
        return Term(scope), terms
    return first, [term.along(first.lists) for term in terms]
