"""What a piece of an expression stands for while it is compiled: numbers or objects, and the rows that hold them.

`met` is a number for each event. `Jet.pt` is a list of numbers for each event, and `Jet` a list of objects. Inside
`for j in Jet` the rows are no longer events but jets: `j.pt` is one number for each row, and `Muon` a list for each.
Terms must be brought to the same rows before they are combined, which is what most methods here do.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import field, replace

from triggerstudy.base.errors import StudyError
from triggerstudy.base.frozen import frozen
from triggerstudy.base.schema import leading_field
from triggerstudy.expressions import graph, ops
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.tokens import as_typed


class Misuse(Exception):
    """An expression that has no meaning. The compiler adds where it is."""


@frozen(eq=False)
class Rows:
    """What loops range over: events, or combinations of objects within each of some outer rows."""

    size: Node
    outer: "Rows | None" = None
    outer_row: Node | None = None  # for each row, the one of `outer` that it belongs to
    depth: int = 0

    def inner(self, owner: Node) -> "Rows":
        """Rows inside these, from the row of these that each belongs to."""
        return Rows(graph.length(owner), self, owner, self.depth + 1)

    def lies_in(self, other: "Rows") -> bool:
        return other is self or (self.outer is not None and self.outer.lies_in(other))

    def numbers_in(self, ancestor: "Rows") -> Node:
        """For each row, the one of `ancestor` that it belongs to."""
        if ancestor is self:
            return graph.positions(self.size)
        assert self.outer is not None and self.outer_row is not None
        if self.outer is ancestor:
            return self.outer_row
        return graph.take(self.outer.numbers_in(ancestor), self.outer_row)


EVENT_ROWS = Rows(graph.EVENTS)


@frozen
class Axis:
    """A list of entries for each row. Entries of two axes pair up if their `stored` and `steps` are the same."""

    owner: Node  # for each entry, its row
    stored: str  # the branch that gives the stored lengths
    whole: bool  # whether those are known to be one collection's alone
    steps: tuple[Node, ...] = ()  # the selections and sorts since
    length_check: Node | None = None  # stops the run if lists that share a prefix are not one collection after all
    renumbered_by: str = ""  # the correction since which stored indices no longer point at the right entries
    is_inner: bool = False  # whether the lists lie in another's entries, so that `stored` does not say which they are
    may_repeat: bool = False  # whether a list may hold one object twice


BY_DEFINE = 1
BY_ZIP = 2


@frozen
class Fields:
    """The fields of objects. A field is compiled, and its branch read, only if `get` is asked for it."""

    names: Collection[str]
    get: Callable[[str], Node]
    # How late each field was given: stored ones are absent, then come BY_DEFINE, BY_ZIP, and one more for each zip.
    recency: Mapping[str, int] = field(default_factory=dict)
    default_of: Callable[[str], Node | None] = lambda _: None  # the constant for a name that is not among `names`

    @property
    def next_recency(self) -> int:
        return max([BY_DEFINE, *self.recency.values()]) + 1

    def with_given(self, names: Collection[str], get: Callable[[str], Node], recency: int) -> "Fields":
        """With fields added or replaced."""

        def get_either(name: str) -> Node:
            return get(name) if name in names else self.get(name)

        recencies = {**self.recency, **dict.fromkeys(names, recency)}
        return Fields({*self.names, *names}, get_either, recencies, self.default_of)

    def usable(self) -> dict[str, Node]:
        """Every field that expressions can use. This compiles them all, so it is for messages."""
        found = {}
        for name in sorted(self.names):
            with suppress(Misuse, StudyError):
                found[name] = self.get(name)
        return found

    def under(self, prefix: str) -> "Fields":
        """Those of an object within each object: `x` for the field `vertex_x`."""
        start = f"{prefix}_"
        names = [name.removeprefix(start) for name in self.names if name.startswith(start)]
        recency = {name: self.recency.get(start + name, 0) for name in names}
        return Fields(names, lambda name: self.get(start + name), recency)


@frozen
class Term:
    """Numbers (`value`) or objects (`fields`): one for each of `rows`, or with an `axis` a list for each."""

    rows: Rows = EVENT_ROWS
    axis: Axis | None = None
    value: Node | None = None
    fields: Fields | None = None
    # Which entry it is of each collection that it may come from. That tells when two objects are the same.
    entries: Mapping[Hashable, Node] = field(default_factory=dict)
    rank: Node | None = None  # its order, inside `pairs` and `combinations`

    @property
    def number(self) -> Node:
        """The value, where objects and text will not do."""
        if self.number_or_text.kind is Kind.TEXT:
            raise Misuse('this is text, and a number is needed. Compare it with == or `in`, as in name == "Signal".')
        return self.content

    @property
    def number_or_text(self) -> Node:
        if self.content.kind is Kind.LIST:
            raise Misuse(
                "this has a list in each entry of a list. Take one of them with [0], or loop over them: "
                "any(any(x > 0 for x in inner) for inner in ...)."
            )
        return self.content

    @property
    def content(self) -> Node:
        """The numbers, the text or the inner lists, where objects will not do."""
        if self.value is None:
            numbers = [name for name, value in self.objects.usable().items() if value.kind.is_number]
            example = as_typed(leading_field(numbers or self.objects.names))
            raise Misuse(f"these are objects, and a number is needed: name a field, such as .{example}, or count them.")
        return self.value

    @property
    def objects(self) -> Fields:
        """The fields, where numbers will not do."""
        if self.fields is None:
            raise Misuse("these are numbers, and objects are needed. Objects come from a collection, or from zip.")
        return self.fields

    @property
    def lists(self) -> Axis:
        """The axis, where a single value will not do."""
        if self.axis is None:
            raise Misuse("this is a single value, and a collection or a list of values is needed.")
        return self.axis

    @property
    def size(self) -> Node:
        """The length of its flat arrays."""
        return graph.length(self.axis.owner) if self.axis else self.rows.size

    @property
    def present(self) -> Node:
        if self.value is not None:
            return graph.is_present(self.value)
        presences = [graph.is_present(entry) for entry in self.entries.values()]
        if not presences or graph.TRUE in presences:
            return graph.TRUE
        return graph.any_of(presences)

    def has_field(self, name: str) -> bool:
        return self.fields is not None and name in self.fields.names

    def holding(self, value: Node) -> "Term":
        """Other numbers in the same places."""
        return replace(self, value=value, fields=None)

    def with_fields(self, fields: Fields) -> "Term":
        """Other objects in the same places."""
        return replace(self, value=None, fields=fields)

    def identified(self, origin: Hashable) -> "Term":
        """Entries that come from no stored collection, such as sums, are told apart by their places in these lists."""
        return self if self.entries else replace(self, entries={origin: graph.positions(self.size)})

    def field(self, name: str) -> "Term":
        return self.holding(self.objects.get(name))

    def _moved(self, move: Callable[[Node], Node], rows: Rows, axis: Axis | None) -> "Term":
        """The same things in other places. Fields are moved only when they are used."""
        fields = self.fields
        if fields is not None:
            get_unmoved = fields.get
            fields = replace(fields, get=lambda name: graph.moved(get_unmoved(name), move))
        value = graph.moved(self.value, move) if self.value else None
        entries = {origin: move(entry) for origin, entry in self.entries.items()}
        rank = move(self.rank) if self.rank else None
        return Term(rows, axis, value, fields, entries, rank)

    def taken(self, index: Node, rows: Rows, axis: Axis | None = None) -> "Term":
        """The entries in `index`, in other places."""
        return self._moved(lambda node: graph.take(node, index), rows, axis)

    def reordered(self, index: Node, step: Node) -> "Term":
        """With the entries in `index`. Lists that have been through the same `step` still pair up."""
        axis = self.lists
        new_axis = replace(axis, owner=graph.take(axis.owner, index), steps=(*axis.steps, step), length_check=None)
        return self.taken(index, self.rows, new_axis)

    def selected(self, mask: Node, step: Node | None = None) -> "Term":
        if mask is graph.TRUE:
            return self
        return self.reordered(graph.rows_where(mask, self.size), step or mask)

    def within(self, rows: Rows) -> "Term":
        """Repeated for each of some rows that lie inside its own."""
        if rows is self.rows:
            return self
        groups = rows.numbers_in(self.rows)
        if self.axis is None:
            return self.taken(groups, rows)
        outer, inner = graph.combine(self.axis.owner, self.rows.size, groups)
        return self.taken(inner, rows, replace(self.axis, owner=outer))

    def after(self, previous: "Term", rows: Rows) -> "Term":
        """For each of some rows, the entries of its list whose rank is above that of the one that `previous` holds."""
        assert self.rank and previous.rank
        if self.rank.op is ops.POSITIONS:  # ranks are rows, so the earlier entries need not even be listed
            groups = rows.numbers_in(self.rows)
            outer, inner = graph.combine(self.lists.owner, self.rows.size, groups, after=previous.rank)
            return self.taken(inner, rows, replace(self.lists, owner=outer))
        entries = self.within(rows)
        assert entries.rank
        return entries.selected(graph.compare(">", entries.rank, graph.take(previous.rank, entries.lists.owner)))

    def along(self, axis: Axis) -> "Term":
        """With one entry for each of the axis's, on the same rows."""
        own = self.axis
        if own is None:
            return self.taken(axis.owner, self.rows, axis)
        if own.steps != axis.steps or (own.stored != axis.stored and own.whole and axis.whole):
            raise Misuse(
                "these lists belong to different collections or selections, so their entries do not pair up. "
                "Reduce each with any, count or max, or loop over both: any(... for a in A for b in B)."
            )
        if own.stored == axis.stored and (own.owner is axis.owner or not own.is_inner):
            return replace(self, axis=axis)

        # The file does not say whether the two belong together, so their lengths are compared as events are read.
        def checked(node: Node) -> Node:
            values, present = graph.unwrap(node)
            values = graph.spread(values, self.size)
            names = (own.stored, axis.stored)
            aligned = graph.node(ops.ALIGNED, values, own.owner, axis.owner, kind=node.kind, data=names)
            return graph.optional(aligned, present if present is graph.TRUE else checked(present))

        return self._moved(checked, self.rows, axis)

    def item(self) -> "Term":
        """One entry of its lists, on new rows that range over them."""
        return replace(self, rows=self.rows.inner(self.lists.owner), axis=None)

    def distinct_from(self, others: Iterable["Term"]) -> Node:
        """Which entries of its lists are none of the objects that loop variables already hold."""
        tests = []
        for other in others:
            for origin in self._origins_to_compare(other):
                other_entry = other.within(self.rows).along(self.lists).entries[origin]
                tests.append(graph.negation(graph.compare("==", self.entries[origin], other_entry)))
        return graph.all_of(tests)

    def _origins_to_compare(self, other: "Term") -> list[Hashable]:
        """The collections that both may come from. One that both surely come from is enough."""
        shared = [origin for origin in self.entries if origin in other.entries]
        for origin in shared:
            if all(graph.is_present(term.entries[origin]) is graph.TRUE for term in (self, other)):
                return [origin]
        return shared

    def without(self, others: Iterable["Term"]) -> "Term":
        return self.selected(self.distinct_from(others))

    def at(self, position: "Term") -> "Term":
        """The entry at a position of each list: missing past the end."""
        axis = self.lists
        if axis.renumbered_by and graph.before_gathering(position.number).op is ops.BRANCH:
            name = axis.renumbered_by
            raise Misuse(
                f"a stored index counts the objects as they are stored, and the define {name} selects or sorts them. "
                f"Write stored({name})[...], or give the define another name."
            )
        position = position.within(innermost_rows([position, self]))
        groups = position.rows.numbers_in(self.rows)
        if position.axis:
            groups = graph.take(groups, position.axis.owner)
        wanted, present = graph.unwrap(position.number)
        index = graph.node(ops.PICK, axis.owner, graph.offsets(axis.owner, self.rows.size), groups, wanted)
        if present is not graph.TRUE:
            index = graph.choose(present, index, graph.constant(-1), Kind.INT)
        return self._moved(lambda node: graph.lookup(node, index), position.rows, position.axis)

    def only_entry(self) -> "Term":
        """The entry of each list, where none has more than one: missing if it has none."""
        index = graph.node(ops.ONLY_ROW, self.lists.owner, self.rows.size)
        return self._moved(lambda node: graph.lookup(node, index), self.rows, None)


def innermost_rows(terms: Iterable[Term]) -> Rows:
    return max((term.rows for term in terms), key=lambda rows: rows.depth)


def broadcast(terms: Iterable[Term]) -> tuple[Term, list[Term]]:
    """A term that has the places of the result, and the terms brought to those places."""
    terms = list(terms)
    rows = innermost_rows(terms)
    terms = [term.within(rows) for term in terms]
    first_list = next((term for term in terms if term.axis), None)
    if first_list is None:
        return Term(rows), terms
    return first_list, [term.along(first_list.lists) for term in terms]


def apply(operation: Callable[..., Node], *terms: Term) -> Term:
    """An operation on numbers, applied entry by entry."""
    result, operands = broadcast(terms)
    return result.holding(operation(*(operand.number for operand in operands)))
