"""Loops over objects, as rows of combinations.

Each loop multiplies the rows, so every test is applied as early as it can be. In
`for a in Muon for b in Jet if a.pt > 20 and b.pt > 30 and delta_r(a, b) > 0.4`, the muons and the jets are thinned
first, and only those that are left are paired.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from triggerstudy.base import limits
from triggerstudy.base.errors import Text
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions import forms, graph
from triggerstudy.expressions.context import Context, Translate, names_used
from triggerstudy.expressions.forms import Syntax
from triggerstudy.expressions.nesting import as_list
from triggerstudy.expressions.terms import Axis, Misuse, Term

_LOOP_FORMS = "write `for a in objects`, `for a, b in pairs(objects)` or `for a, b, c in combinations(objects, 3)`."


class LoopTest(NamedTuple):
    """A condition on loops, and the text that it is part of."""

    tree: Syntax
    text: Text


def generated(tree: forms.Generator, context: Context, translate: Translate) -> Term:
    """The values of a generator's body, as a list for each of the context's rows."""
    inner = entered(tree, [], context, translate)
    body = inner.single(translate(tree.body, inner), tree.body)
    owner = inner.rows.numbers_in(context.rows)
    axis = Axis(owner, stored="", whole=True, steps=(owner,), may_repeat=bool(body.fields and body.entries))
    values = replace(body, rows=context.rows, axis=axis)
    return values.identified(origin=owner) if values.fields else values


def with_body_as_test(tree: forms.Generator) -> forms.Generator:
    """`a.pt > 20 for a in X` as `true for a in X if a.pt > 20`, which is the same to any and count, and is faster."""
    body = tree.body
    if isinstance(body, forms.Comparison) or (isinstance(body, forms.Logic) and body.word == "and"):
        return replace(tree, body=forms.Number(body.span, True), tests=(*tree.tests, body))
    return tree


def entered(tree: forms.Generator, more_tests: Sequence[LoopTest], context: Context, translate: Translate) -> Context:
    """The context inside a generator's loops, whose rows are the combinations that pass its tests and `more_tests`."""
    waiting = [LoopTest(test, context.text) for test in tree.single_tests()]
    waiting += more_tests
    unbound = set(tree.variables)

    def is_ready(test: Syntax) -> bool:
        if not unbound:
            return True
        return unbound.isdisjoint(names_used(test)) and not _picks_objects(test)

    for loop in tree.loops:
        with context.blaming(loop):
            objects = looped_over(loop, context, translate)
            partners: list[Term] = []
            for name in loop.variables:
                unbound.discard(name)
                ready, waiting = _split(waiting, is_ready)
                variable = _Variable(name, translate, is_last=not unbound)
                context, postponed = variable.bound(objects, partners, ready, context)
                waiting += postponed
                partners.append(context.variables[name])
    return context


def _picks_objects(tree: Syntax) -> bool:
    """Whether it chooses objects of its own. Those leave out what loops hold, so all loops must be bound first."""
    for piece in tree.walk():
        if isinstance(piece, forms.Generator | forms.Index):
            return True
        if isinstance(piece, forms.Call) and piece.function in ("zip", "sort"):
            return True
    return False


def _split(tests: list[LoopTest], is_first: Callable[[Syntax], bool]) -> tuple[list[LoopTest], list[LoopTest]]:
    """The tests of which `is_first` holds, and the others."""
    first = [test for test in tests if is_first(test.tree)]
    others = [test for test in tests if test not in first]
    return first, others


def looped_over(loop: forms.Loop, context: Context, translate: Translate) -> Term:
    """The list from which a loop's variables take their objects."""
    source = loop.collection
    variables_wanted: float = 1
    match source:
        case forms.Call(function="pairs", arguments=[collection]):
            source = collection
            variables_wanted = 2
        case forms.Call(function="combinations", arguments=[collection, forms.Number(value=size)]):
            source = collection
            variables_wanted = size
        case forms.Call(function="pairs" | "combinations"):
            raise Misuse(_LOOP_FORMS)
    if len(loop.variables) != variables_wanted:
        raise Misuse(_LOOP_FORMS)
    if len(context.held) + len(loop.variables) > limits.LOOPS:
        raise Misuse(f"more nested loops than the limit of {limits.LOOPS}.")
    for name in loop.variables:
        if name in context.variables or name == "it" or loop.variables.count(name) > 1:
            raise Misuse(f"the name {name} is in use; choose another for this loop.")
    objects = as_list(translate(source, context))
    if objects.fields:
        objects = objects.selected(objects.present)
    return replace(objects, rank=graph.positions(graph.length(objects.lists.owner)))


@frozen
class _Variable:
    """One loop variable."""

    name: str
    translate: Translate
    is_last: bool

    def bound(
        self, objects: Term, partners: list[Term], tests: list[LoopTest], context: Context
    ) -> tuple[Context, list[LoopTest]]:
        """The context with a row for each object that passes. In a combination, it comes after its `partners`.

        A test whose function may refuse a value is applied with the last tests of all. Until then it is handed back.
        """

        def needs_no_other_loop(test: Syntax) -> bool:
            return not _picks_objects(test) and not any(map(context.binds, names_used(test) - {self.name}))

        own_tests, shared_tests = _split(tests, needs_no_other_loop)
        candidates, postponed = self._passing(objects, own_tests, context.without_objects(), is_final=False)
        candidates = candidates.after(partners[-1], context.rows) if partners else candidates.within(context.rows)
        # Their order keeps the partners apart, unless the list holds an object twice.
        kept_apart = [] if objects.lists.may_repeat else list(map(id, partners))
        candidates = candidates.without(other for other in context.held if id(other) not in kept_apart)
        candidates, postponed = self._passing(candidates, shared_tests + postponed, context, self.is_last)
        return self._holding(candidates, context), postponed

    def _holding(self, objects: Term, context: Context) -> Context:
        item = objects.item()
        return replace(context, rows=item.rows, variables={**context.variables, self.name: item})

    def _passing(
        self, objects: Term, tests: list[LoopTest], context: Context, is_final: bool
    ) -> tuple[Term, list[LoopTest]]:
        """The objects that pass the tests, and those tests that must wait because they may refuse a value."""
        inside = self._holding(objects, context)
        masks = []
        postponed = []
        for test in tests:
            in_own_text = replace(inside, text=test.text)
            mask = in_own_text.condition(self.translate(test.tree, in_own_text), test.tree)
            if mask.can_refuse and not is_final:
                postponed.append(test)
            else:
                masks.append(mask)
        return objects.selected(graph.all_of(masks)), postponed
