"""`concat`: several collections, or lists of values, as one."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from triggerstudy.expressions import graph, ops
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.momenta import Momentum
from triggerstudy.expressions.operators import binary, common_kind, fitting
from triggerstudy.expressions.terms import Axis, Fields, Misuse, Term, innermost_rows

_NO_ENTRY = graph.constant(-1)


def concat(*terms: Term) -> Term:
    """In each row, the entries of the first list, then those of the second, and so on."""
    if len({term.fields is None for term in terms}) > 1:
        raise Misuse("concat joins objects with objects, or values with values.")
    rows = innermost_rows(terms)
    parts = [_as_identified_list(term.within(rows)) for term in terms]
    owners = [part.lists.owner for part in parts]
    all_offsets = [graph.offsets(owner, rows.size) for owner in owners]
    # The parts' arrays are laid end to end, and then put in the order of their rows.
    order = graph.node(ops.MERGING_ORDER, *owners, *all_offsets)

    def joined(values: Sequence[Node]) -> Node:
        arrays = [graph.spread(value, part.size) for value, part in zip(values, parts)]
        return graph.moved(_end_to_end(arrays), lambda array: graph.take(array, order))

    origins = [origin for part in parts for origin in part.entries]
    entries: dict[Hashable, Node] = {}
    for origin in origins:
        numbers = joined([graph.or_else(part.entries.get(origin, _NO_ENTRY), _NO_ENTRY) for part in parts])
        entries[origin] = graph.optional(numbers, graph.compare(">=", numbers, graph.ZERO))
    owner = graph.take(graph.node(ops.JOINED, *owners), order)
    may_repeat = len(entries) < len(origins) or any(part.lists.may_repeat for part in parts)
    if not may_repeat and all(part.present is graph.TRUE for part in parts):
        # The joined list is a collection of its own, in which one comparison tells two entries apart.
        entries[object()] = graph.positions(graph.length(owner))
    axis = Axis(owner, stored="", whole=True, steps=(owner,), may_repeat=may_repeat)
    result = Term(rows, axis, entries=entries)
    if parts[0].fields is None:
        return result.holding(joined([part.content for part in parts]))
    return result.with_fields(_common_fields([part.objects for part in parts], joined))


def _as_identified_list(term: Term) -> Term:
    """A single object, such as the missing momentum, becomes a list of one, or of none where it is missing."""
    if term.axis is None:
        owner = graph.positions(term.rows.size)
        term = replace(term, axis=Axis(owner, stored="", whole=True))
        term = term.selected(term.present)
    return term.identified(origin=object())


def _end_to_end(arrays: Sequence[Node]) -> Node:
    kind = common_kind(*arrays)
    if kind is Kind.LIST:
        return _inner_lists_end_to_end(arrays)
    parts = [graph.unwrap(graph.cast(fitting(array, kind), kind)) for array in arrays]
    values = graph.node(ops.JOINED, *(part.values for part in parts), kind=kind)
    if all(part.present is graph.TRUE for part in parts):
        return values
    presences = [graph.spread(part.present, graph.length(part.values)) for part in parts]
    return graph.optional(values, _end_to_end(presences))


def _inner_lists_end_to_end(arrays: Sequence[Node]) -> Node:
    """The inner lists of each array are numbered on from those of the one before."""
    choices = []
    owners = []
    contents = []
    lists_before = graph.ZERO
    for array in arrays:
        which, owner, count, values = array.args
        choices.append(binary("+", which, lists_before))
        owners.append(binary("+", owner, lists_before))
        contents.append(values)
        lists_before = binary("+", lists_before, count)
    name = " with ".join(array.data for array in arrays)
    args = (_end_to_end(choices), _end_to_end(owners), lists_before, _end_to_end(contents))
    return graph.node(ops.LISTS, *args, kind=Kind.LIST, data=name)


def _common_fields(parts: Sequence[Fields], joined: Callable[[Sequence[Node]], Node]) -> Fields:
    first, *others = parts
    names = [name for name in first.names if all(name in other.names for other in others)]
    fields = Fields(names, lambda name: joined([part.get(name) for part in parts]), first.recency)

    # Momenta that are held in different ways are brought to one, so that no mass is lost with its field.
    momenta = [Momentum(part, "concat") for part in parts]
    if any(momentum.holders != momenta[0].holders for momentum in momenta):
        shared = [name for name in ("pt", "eta", "phi") if all(momentum.gives(name) for momentum in momenta)]
        if "eta" in shared and any(momentum.gives("mass") for momentum in momenta):
            shared.append("mass")
        fields = fields.with_given(
            shared, lambda name: joined([momentum.get(name) for momentum in momenta]), fields.next_recency
        )
    if not fields.names:
        raise Misuse("these objects have no field in common. Give them some with zip(objects, name=...).")
    return fields
