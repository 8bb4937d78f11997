"""Loops over objects, as rows of combinations.

Each loop multiplies the rows, so every test is applied as early as it can be. In
`for a in Muon for b in Jet if a.pt > 20 and b.pt > 30 and delta_r(a, b) > 0.4`, the muons and the jets are thinned
first, and only those that are left are paired.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from triggerstudy.base import limits
from triggerstudy.base.errors import Text
from triggerstudy.expressions import forms, graph
from triggerstudy.expressions.context import Context, Translate, names_used
from triggerstudy.expressions.forms import Syntax
from triggerstudy.expressions.terms import Axis, Misuse, Term


class LoopTest(NamedTuple):
    """A condition on loops, and the text that it is part of."""

    tree: Syntax
    text: Text


def generated(tree: forms.Generator, context: Context, translate: Translate) -> Term:
    """The values of a generator's body, as a list for each of the context's rows."""
    inner = entered(tree, [], context, translate)
    body = inner.single(translate(tree.body, inner), tree.body)
    owner = inner.rows.numbers_in(context.rows)
    return replace(body, rows=context.rows, axis=Axis(owner, stored="", whole=True, steps=(owner,)))


def with_body_as_test(tree: forms.Generator) -> forms.Generator:
    """`a.pt > 20 for a in X` as `true for a in X if a.pt > 20`, which is the same to any and count, and is faster."""
    body = tree.body
    if isinstance(body, forms.Comparison) or (isinstance(body, forms.Logic) and body.word == "and"):
        return replace(tree, body=forms.Number(body.span, True), tests=(*tree.tests, body))
    return tree


def entered(tree: forms.Generator, more_tests: Sequence[LoopTest], context: Context, translate: Translate) -> Context:
    """The context inside a generator's loops, whose rows are the combinations that pass its tests and `more_tests`."""
    waiting = [LoopTest(test, context.text) for condition in tree.tests for test in condition.conjuncts()]
    waiting += more_tests
    unbound = {name for loop in tree.loops for name in loop.variables}

    def is_ready(test: Syntax) -> bool:
        return not unbound or not (names_used(test) & unbound or _picks_objects(test))

    for loop in tree.loops:
        with context.blaming(loop):
            objects = _looped_over(loop, context, translate)
            partner = None
            for name in loop.variables:
                if name in context.variables or name == "it":
                    raise Misuse(f"the name {name} is in use; choose another for this loop.")
                unbound.discard(name)
                ready, waiting = _split(waiting, is_ready)
                variable = _Variable(name, translate, is_last=not unbound)
                context, postponed = variable.bound(objects, partner, ready, context)
                waiting += postponed
                partner = context.variables[name]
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
    first = [test for test in tests if is_first(test.tree)]
    return first, [test for test in tests if test not in first]


def _looped_over(loop: forms.Loop, context: Context, translate: Translate) -> Term:
    sources: tuple[Syntax, ...] = (loop.collection,)
    variables_wanted = 1
    if isinstance(loop.collection, forms.Call) and loop.collection.function == "pairs":
        sources = loop.collection.arguments
        variables_wanted = 2
    if len(loop.variables) != variables_wanted or len(sources) != 1:
        raise Misuse("write `for a in objects`, or `for a, b in pairs(objects)`.")
    if len(context.held) + len(loop.variables) > limits.LOOPS:
        raise Misuse(f"more nested loops than the limit of {limits.LOOPS}.")
    objects = translate(sources[0], context)
    if objects.fields:
        objects = objects.selected(objects.present)
    return replace(objects, rank=graph.positions(graph.length(objects.lists.owner)))


@dataclass(frozen=True)
class _Variable:
    """One loop variable."""

    name: str
    translate: Translate
    is_last: bool

    def bound(
        self, objects: Term, partner: Term | None, tests: list[LoopTest], context: Context
    ) -> tuple[Context, list[LoopTest]]:
        """The context with a row for each object that passes. In `pairs`, those are the objects after `partner`.

        A test whose function may refuse a value is applied with the last tests of all. Until then it is handed back.
        """

        def needs_no_other_loop(test: Syntax) -> bool:
            return not _picks_objects(test) and not any(map(context.binds, names_used(test) - {self.name}))

        own_tests, shared_tests = _split(tests, needs_no_other_loop)
        candidates, postponed = self._passing(objects, own_tests, context.without_objects(), is_final=False)
        candidates = candidates.within(context.rows)
        candidates = candidates.without(other for other in context.held if other is not partner)
        if partner:
            first = partner.along(candidates.lists)
            assert candidates.rank and first.rank
            candidates = candidates.selected(graph.compare(">", candidates.rank, first.rank))
        candidates, postponed = self._passing(candidates, shared_tests + postponed, context, self.is_last)
        return self._holding(candidates, context), postponed

    def _holding(self, objects: Term, context: Context) -> Context:
        item = objects.item()
        return replace(context, rows=item.rows, variables={**context.variables, self.name: item})

    def _passing(
        self, objects: Term, tests: list[LoopTest], context: Context, is_final: bool
    ) -> tuple[Term, list[LoopTest]]:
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
