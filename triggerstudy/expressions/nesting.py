"""Lists inside lists.

A term has one level of lists. Where its entries are lists themselves, its value is a node of the kind LIST, which says
which of the stored inner lists each entry is. Once a loop or an index has left one such entry in each row, it is opened
into an ordinary list.
"""

from dataclasses import replace

from triggerstudy.base.schema import leading_field
from triggerstudy.expressions import graph, ops
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.terms import Axis, Fields, Misuse, Term


def in_lists(values: Node, lengths_column: str) -> Node:
    """A branch's values, or its lists of a deeper level, as the lists whose lengths a column holds."""
    lengths = graph.node(ops.BRANCH, data=lengths_column)
    owner = graph.node(ops.OWNER, graph.node(ops.OFFSETS_FROM_LENGTHS, lengths))
    count = graph.length(lengths)
    return graph.node(ops.LISTS, graph.positions(count), owner, count, values, kind=Kind.LIST, data=lengths_column)


def opened(term: Term) -> Term:
    """A term with one inner list in each row, as that list, which is empty if missing. Others stay as they are."""
    if term.axis or term.value is None or term.value.kind is not Kind.LIST:
        return term
    which, owner, count, values = term.value.args
    stored = term.value.data
    axis = Axis(owner, stored, whole=False, is_inner=True)
    contents = Term(term.rows, axis, values, entries={stored: graph.positions(graph.length(owner))})
    if which.op is ops.POSITIONS:
        return contents
    which, present = graph.unwrap(which)
    rows = graph.positions(term.size)
    if present is not graph.TRUE:
        rows = graph.rows_where(present, term.size)
        which = graph.take(which, rows)
    outer, inner = graph.combine(owner, count, which)
    return contents.taken(inner, term.rows, replace(axis, owner=graph.take(rows, outer)))


def as_list(term: Term) -> Term:
    """Where a list is wanted: one object whose fields are all lists, such as a track's hits, as a list of objects."""
    if term.axis or term.fields is None:
        return term
    lists = {}
    for name in sorted(term.fields.names):
        try:
            lists[name] = opened(term.field(name))
        except Misuse:
            continue  # a field of a type that expressions cannot use
        if lists[name].axis is None:
            return term
    if not lists:
        return term
    leader = lists[leading_field(lists)]
    return leader.with_fields(Fields(lists.keys(), lambda name: lists[name].along(leader.lists).content))
