"""Brackets, zip and sort: the forms in which a bare name may be a field of the objects, and `it` the object."""

from collections.abc import Sequence
from dataclasses import replace

from triggerstudy.base.errors import error_at
from triggerstudy.expressions import forms, graph, operators, ops
from triggerstudy.expressions.context import Context, Translate, names_used
from triggerstudy.expressions.forms import Syntax
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.members import has_bare_name
from triggerstudy.expressions.nesting import as_list
from triggerstudy.expressions.program import constant_value
from triggerstudy.expressions.terms import BY_ZIP, Fields, Misuse, Term, apply, broadcast


def indexed(tree: forms.Index, context: Context, translate: Translate) -> Term:
    """`Jet[pt > 30]`, or if the brackets hold an integer, `Jet[0]`."""
    collection = as_list(translate(tree.base, context))
    objects, context = _readied(collection, [tree.content], context)
    tests = tree.content.conjuncts()
    # Loops are costly, so they see only the objects that pass the plain tests.
    later_tests = [test for test in tests if _has_loops(test)] if len(tests) > 1 else []
    inside = _inside(objects, context)
    terms = [translate(test, inside) for test in tests if test not in later_tests]
    if len(tests) == 1 and terms[0].number.kind is not Kind.BOOL:
        position = terms[0]
        operators.refuse_weighted_decision(position.number)
        if position.rows is inside.rows:
            raise error_at(context.text, "this is a number, not a test. Compare it, as in `!= 0`.", tree.content.span)
        if position.number.kind.floating:
            raise error_at(context.text, "a position in a list must be an integer.", tree.content.span)
        return collection.at(position)
    objects = _passing(objects, terms, inside, also=objects.distinct_from(context.held))
    inside = _inside(objects, context)
    return _passing(objects, [translate(test, inside) for test in later_tests], inside, also=graph.TRUE)


def sliced(tree: forms.Slice, context: Context, translate: Translate) -> Term:
    """`Jet[:4]`, as in Python: a negative bound counts from the end."""
    objects = as_list(translate(tree.base, context))
    owner = objects.lists.owner
    place = graph.node(ops.PLACE_IN_LIST, owner, graph.offsets(owner, objects.rows.size))
    tests = []
    for symbol, bound in ((">=", tree.start), ("<", tree.stop)):
        if bound is None:
            continue
        limit = translate(bound, context).number
        if not limit.constant or limit.kind is not Kind.INT:
            raise error_at(
                context.text, "the bounds of a slice are whole numbers, the same in every event.", bound.span
            )
        if constant_value(limit) < 0:
            lengths = graph.reduce(ops.COUNT, graph.TRUE, owner, objects.rows.size)
            limit = operators.binary("+", graph.take(lengths, owner), limit)
        tests.append(graph.compare(symbol, place, limit))
    return objects.selected(graph.all_of(tests))


def zipped(call: forms.Call, context: Context, translate: Translate) -> Term:
    """`zip(pt=..., eta=...)` makes objects, and `zip(Jet, et=...)` adds or replaces fields."""
    base = None
    keywords = call.arguments
    if keywords and not isinstance(keywords[0], forms.Keyword):
        base = keywords[0]
        keywords = keywords[1:]
    named = {keyword.name: keyword.value for keyword in keywords if isinstance(keyword, forms.Keyword)}
    if not named or len(named) != len(keywords):
        raise Misuse("write zip(pt=..., eta=...) to make objects, or zip(objects, name=...), with each name once.")
    if base is None:
        return _new_objects(named, context, translate)
    objects, context = _readied(as_list(translate(base, context)), list(named.values()), context)
    objects = objects.without(context.held)
    old_fields = objects.objects
    inside = _inside(objects, context)
    values = {name: _per_object(translate(tree, inside), objects, inside) for name, tree in named.items()}
    fields = old_fields.with_given(values.keys(), values.__getitem__, old_fields.next_recency)
    return replace(objects, fields=fields)


def sorted_by(call: forms.Call, context: Context, translate: Translate) -> Term:
    """`sort(Jet, pt)` or `sort(Jet.pt)`, highest first."""
    if len(call.arguments) not in (1, 2):
        raise Misuse("write sort(objects, key), or sort(values).")
    base, *keys = call.arguments
    objects, context = _readied(as_list(translate(base, context)), keys, context)
    objects = objects.without(context.held)
    inside = _inside(objects, context)
    key = objects.holding(_per_object(translate(keys[0], inside), objects, inside)) if keys else objects
    order = graph.node(ops.DESCENDING, graph.spread(graph.floating(key.number), objects.size), objects.lists.owner)
    return objects.reordered(order, step=order)


def _new_objects(named: dict[str, Syntax], context: Context, translate: Translate) -> Term:
    # The first list tells when two objects are the same. With pt first, that agrees with the stored collection.
    names = sorted(named, key=lambda name: name.lower() != "pt")
    places, terms = broadcast(translate(named[name], context) for name in names)
    values = {name: term.content for name, term in zip(names, terms)}
    return places.with_fields(Fields(values.keys(), values.__getitem__, dict.fromkeys(names, BY_ZIP)))


def _has_loops(tree: Syntax) -> bool:
    return any(isinstance(piece, forms.Generator) for piece in tree.walk())


def _readied(objects: Term, contents: Sequence[Syntax], context: Context) -> tuple[Term, Context]:
    """Readies objects for brackets. If those use an enclosing loop, they are repeated for each of its rows."""

    def is_own(name: str) -> bool:
        return name not in context.variables and (name == "it" or has_bare_name(objects, name))

    def uses_loop(tree: Syntax) -> bool:
        return _has_loops(tree) or any(context.binds(name) and not is_own(name) for name in names_used(tree))

    if context.held and any(map(uses_loop, contents)):
        return objects.within(context.rows), context
    return objects, context.without_objects()


def _inside(objects: Term, context: Context) -> Context:
    item = objects.item()
    return replace(context, rows=item.rows, brackets=(item, *context.brackets))


def _per_object(term: Term, objects: Term, inside: Context) -> Node:
    """A term from inside brackets, as one value for each of the objects."""
    if term.axis is None:
        return term.within(inside.rows).content
    if term.rows is inside.rows:
        raise Misuse("this has a list for each object. Wrap it in any(...) or all(...), or use bare field names.")
    return term.within(objects.rows).along(objects.lists).content


def _passing(objects: Term, tests: list[Term], inside: Context, also: Node) -> Term:
    conditions = [apply(operators.condition, test) for test in tests]
    mask = graph.all_of([also, *(_per_object(term, objects, inside) for term in conditions)])
    return objects.selected(mask, step=graph.all_of(term.number for term in conditions))
