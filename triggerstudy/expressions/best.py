"""`best(VALUE for LOOPS if CONDITION, lowest=KEY)`. Every combination gives a key, and only one a value."""

import itertools
from dataclasses import replace
from typing import NamedTuple

from triggerstudy.base.errors import StudyError
from triggerstudy.expressions import forms, graph, kinematics, loops, ops, search
from triggerstudy.expressions.context import Context, Translate, names_used
from triggerstudy.expressions.graph import Node
from triggerstudy.expressions.momenta import Momentum
from triggerstudy.expressions.nearest_mass import MassInputs
from triggerstudy.expressions.terms import Axis, Misuse, Term


class _Winner(NamedTuple):
    """One loop variable's best object."""

    candidates: Term
    place: Node  # for each of the rows outside the loops, its place among the candidates, or -1


def best(call: forms.Call, context: Context, translate: Translate) -> Term:
    match call.arguments:
        case [forms.Generator() as generator, forms.Keyword(name="lowest" | "highest") as key]:
            pass
        case _:
            raise Misuse("write best(VALUE for a in objects, lowest=KEY), or with highest=KEY.")
    winners = _by_search(generator, key, context, translate) or _by_listing(generator, key, context, translate)

    # All the variables have a winner in the same rows, and the value is worked out only in those.
    any_winner = next(iter(winners.values()))
    owner = graph.rows_where(graph.compare(">=", any_winner.place, graph.ZERO), context.rows.size)
    rows = context.rows.inner(owner)
    chosen = {name: each.candidates.taken(graph.take(each.place, owner), rows) for name, each in winners.items()}
    inside = replace(context, rows=rows, variables={**context.variables, **chosen})
    value = inside.single(translate(generator.body, inside), generator.body)
    none_or_one = replace(value, rows=context.rows, axis=Axis(owner, stored="", whole=True))
    return none_or_one.identified(origin=owner).only_entry()


def _key_to_minimise(key: forms.Keyword, inside: Context, translate: Translate) -> Node:
    with inside.blaming(key.value):
        values = graph.floating(inside.single(translate(key.value, inside), key.value).number)
    return values if key.name == "lowest" else graph.negative(values)


def _by_listing(
    generator: forms.Generator, key: forms.Keyword, context: Context, translate: Translate
) -> dict[str, _Winner]:
    """With a row for each combination, which serves for any loops."""
    inside = loops.entered(generator, [], context, translate)
    values = graph.spread(_key_to_minimise(key, inside, translate), inside.rows.size)
    index = graph.node(ops.LOWEST_ROW, inside.rows.numbers_in(context.rows), values, context.rows.size)
    return {name: _Winner(inside.variables[name].within(inside.rows), index) for name in generator.variables}


def _by_search(
    generator: forms.Generator, key: forms.Keyword, context: Context, translate: Translate
) -> dict[str, _Winner] | None:
    """Without listing the combinations, which is several times faster. None if `search` cannot do this one."""
    loop, *other_loops = generator.loops
    tests = generator.single_tests()
    # A test of one object is better applied before the objects are combined.
    thins_objects = any(len(names_used(test) & set(loop.variables)) < 2 for test in tests)
    # A test of charges or flavours rejects most pairs. They are quick to list, and only the rest then need a key.
    thins_pairs = len(loop.variables) == 2 and any(map(_is_equality, tests))
    if other_loops or len(loop.variables) < 2 or thins_objects or thins_pairs:
        return None
    with context.blaming(loop):
        objects = loops.looped_over(loop, context, translate)
    if objects.lists.may_repeat:
        return None
    objects = objects.within(context.rows).without(context.held)

    stand_ins = search.stand_ins(objects.lists.owner, len(loop.variables))
    rows = context.rows.inner(stand_ins.owner)
    variables = {name: objects.taken(index, rows) for name, index in zip(loop.variables, stand_ins.members)}
    inside = replace(context, rows=rows, variables={**context.variables, **variables})
    passes = graph.all_of(inside.condition(translate(test, inside), test) for test in tests)
    values = graph.optional(_key_to_minimise(key, inside, translate), passes)
    nearest_mass = _as_nearest_mass(values, list(variables.values()))
    indices = search.lowest_combination(values, stand_ins, objects.lists.owner, context.rows.size, nearest_mass)
    if indices is None:
        return None
    return {name: _Winner(objects, index) for name, index in zip(loop.variables, indices)}


def _as_nearest_mass(key: Node, members: list[Term]) -> MassInputs | None:
    """What the short cut needs, if the key is `abs(mass(a, b, ...) - target)`, of objects with pt, eta and phi."""
    if key.op is not ops.ABS or members[0].fields is None:
        return None
    (difference,) = key.args
    if difference.op is not ops.SUBTRACT:
        return None
    momentum = Momentum(members[0].objects, "mass")
    if not momentum.holds("pt", "eta", "phi") or momentum.holds("energy"):
        return None
    try:
        total = kinematics.vector_sum(["+"] * (len(members) - 1), members)
        masses = [kinematics.mass(*members).number, Momentum(total.objects, "mass").mass()]
    except (Misuse, StudyError):  # these fields give no mass, so the key is something else
        return None
    pt = momentum.pt()
    eta = momentum.eta()
    phi = momentum.phi()
    own_mass = momentum.mass()
    if not all(field.kind.floating for field in (pt, eta, phi, own_mass)):
        return None
    for mass, target in itertools.permutations(difference.args):
        if mass in masses:
            return MassInputs(pt, eta, phi, own_mass, target)
    return None


def _is_equality(test: forms.Syntax) -> bool:
    return isinstance(test, forms.Comparison) and test.is_equality
