"""Syntax to the graph: names, selections of objects, and loops."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise

from triggerstudy.base import limits
from triggerstudy.base.errors import Place, Text, error_at, suggest
from triggerstudy.base.schema import flattened
from triggerstudy.expressions import graph, operations
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.lookup import BranchLookup
from triggerstudy.expressions.operations import apply
from triggerstudy.expressions.program import constant_value
from triggerstudy.expressions.syntax import Syntax, parse, parse_loops
from triggerstudy.expressions.terms import EVENT, Axis, Fields, Misuse, Scope, Term, broadcast

THRESHOLD = "(threshold)"  # the parameter that stands for a cut's own threshold
_Test = tuple[Syntax, Text]  # a condition on a loop, and the text that it is part of


@dataclass(frozen=True)
class Context:
    """What is in scope at one point of an expression."""

    text: Text
    scope: Scope = EVENT
    variables: Mapping[str, Term] = field(default_factory=dict)
    brackets: tuple[Term, ...] = ()  # the object of each enclosing selection, innermost first
    defining: tuple[str, ...] = ()
    thresholds: Collection[Syntax] = ()

    def event_numbers(self) -> Node:
        """For each row, the number within its chunk of the event that it belongs to."""
        return self.scope.rows_in(EVENT)

    @property
    def held(self) -> list[Term]:
        return [*self.variables.values(), *self.brackets]

    def with_field(self, name: str) -> Term | None:
        return next((item for item in self.brackets if _has_field(item, name)), None)

    def binds(self, name: str) -> bool:
        return name in self.variables or (name == "it" and bool(self.brackets)) or self.with_field(name) is not None


def _has_field(term: Term, name: str) -> bool:
    return term.fields is not None and name in term.fields.names


def _names(tree: Syntax) -> set[str]:
    """The names that it uses, also as they would be spelt for a nested field."""
    bare = {piece.value for piece in tree.walk() if piece.form == "name"}
    members = [piece for piece in tree.walk() if piece.form == "member" and piece.children[0].form == "name"]
    return bare | {"_".join([piece.children[0].value, *piece.value]) for piece in members}


def _has_loops(tree: Syntax) -> bool:
    return any(piece.form == "generator" for piece in tree.walk())


def _binds_objects(tree: Syntax) -> bool:
    return any(
        p.form in ("generator", "index") or (p.form == "call" and p.value in ("zip", "sort")) for p in tree.walk()
    )


def _split(tests: list[_Test], is_first: Callable[[Syntax], bool]) -> tuple[list[_Test], list[_Test]]:
    return [test for test in tests if is_first(test[0])], [test for test in tests if not is_first(test[0])]


def _joined(word: str, terms: list[Term]) -> Term:
    join = graph.all_of if word == "and" else graph.any_of
    return apply(lambda *values: join(map(operations.condition, values)), *terms)


class Compiler:
    def __init__(self, stored: BranchLookup, defines: Mapping[Text, Text], parameters: Mapping[str, float]) -> None:
        self._stored, self._parameters = stored, parameters
        aliases = {name: Text(text, Place(f"alias {name}", stored.source)) for name, text in stored.schema.aliases}
        self.defines: dict[str, Text] = {**aliases, **{str(name): text for name, text in defines.items()}}
        self._own_names = {*defines, *parameters}
        self._defined: dict[str, tuple[Term, int, set[str]]] = {}
        self._used: set[str] = set()
        self._depth = self._deepest = 0

    @contextmanager
    def recording(self) -> Iterator[set[str]]:
        """Collects the names, as they were given to this compiler, of the defines and parameters that are used.

        That covers whatever is compiled inside the `with`, through any depth of defines. Recordings may nest.
        """
        outer = self._used
        self._used = used = set[str]()
        try:
            yield used
        finally:
            outer |= used
            self._used = outer

    def corrects(self, name: str) -> bool:
        """Whether a define of this name replaces a branch, an alias or a collection of the files."""
        schema = self._stored.schema
        aliases = {flattened(alias) for alias, _ in schema.aliases}
        return bool(schema.find(name) or schema.fields(name)) or flattened(name) in aliases

    def has_number(self, name: str) -> bool:
        """Whether this is the name of a define, an alias, or a branch with one number for each event."""
        branch = self._stored.schema.find(name)
        return name in self.defines or bool(branch and branch.dtype and not branch.lists)

    def term(self, text: Text) -> Term:
        return self._term(parse(text), Context(text))

    def single(self, text: Text, loops: Context | None = None, tree: Syntax | None = None) -> Node:
        """An array with one value per event, or per combination of `loops`."""
        context, tree = replace(loops, text=text) if loops else Context(text), tree or parse(text)
        with self._at(tree, context):
            return graph.spread(self._single(tree, context).number, context.scope.size)

    def number(self, text: Text, loops: Context | None = None, tree: Syntax | None = None) -> Node:
        return graph.floating(self.single(text, loops, tree))

    def condition(
        self, text: Text, loops: Context | None = None, tree: Syntax | None = None, thresholds: Collection[Syntax] = ()
    ) -> Node:
        """As `single`, for a truth value. The pieces in `thresholds` become the parameter THRESHOLD."""
        context = replace(loops, text=text) if loops else Context(text, thresholds=thresholds)
        return graph.spread(self._test(tree or parse(text), context), context.scope.size)

    def loops(self, text: Text | None, where: Text | None) -> Context:
        """The combinations, or without loops the events, that meet a condition."""
        tests = [(test, where) for test in parse(where).conjuncts()] if where is not None else []
        if text is not None:
            return self._loops(parse_loops(text), tests, Context(text))
        mask = graph.TRUE if where is None else self.condition(where)
        rows = graph.rows_where(mask, graph.EVENTS)
        return Context(Text(""), Scope(graph.length(rows), EVENT, rows, 1))

    def is_constant(self, tree: Syntax, text: Text) -> bool:
        """Whether it is made of numbers and parameters alone."""
        if any(piece.form not in ("number", "name", "unary", "chain") for piece in tree.walk()):
            return False
        if not all(name in self._parameters or name in self.defines or name == "pi" for name in _names(tree)):
            return False
        value = self._term(tree, Context(text)).value
        return value is not None and value.constant

    @contextmanager
    def _at(self, tree: Syntax, context: Context) -> Iterator[None]:
        try:
            yield
        except Misuse as error:
            raise error_at(context.text, str(error), tree.span) from None

    def _single(self, tree: Syntax, context: Context) -> Term:
        term = self._term(tree, context)
        with self._at(tree, context):
            if term.axis:
                unit = "object or combination" if context.held else "event"
                raise Misuse(
                    f"this has a value for each entry of a list, and one per {unit} is needed. "
                    "Wrap it in any(...), all(...), count(...) >= 2, max(...) or sum(...)."
                )
            return term.within(context.scope)

    def _test(self, tree: Syntax, context: Context) -> Node:
        with self._at(tree, context):
            return operations.condition(self._single(tree, context).number)

    def _reach(self, depth: int) -> None:
        self._deepest = max(self._deepest, depth)
        if depth > limits.EXPRESSION_NESTING:
            raise Misuse(
                f"with its defines, this is nested deeper than the limit of {limits.EXPRESSION_NESTING} levels."
            )

    def _term(self, tree: Syntax, context: Context) -> Term:
        self._depth += 1
        try:
            with self._at(tree, context):
                self._reach(self._depth)
                term: Term = getattr(self, f"_{tree.form}")(tree, context)
                if tree in context.thresholds and term.number.constant:
                    return Term(value=graph.parameter(THRESHOLD, float(constant_value(term.number))))
                return term
        finally:
            self._depth -= 1

    def _children(self, tree: Syntax, context: Context) -> list[Term]:
        return [self._term(child, context) for child in tree.children]

    def _number(self, tree: Syntax, context: Context) -> Term:
        return Term(value=graph.constant(tree.value))

    def _unary(self, tree: Syntax, context: Context) -> Term:
        return apply(partial(operations.unary, tree.value), *self._children(tree, context))

    def _chain(self, tree: Syntax, context: Context) -> Term:
        result, *operands = terms = self._children(tree, context)
        if tree.value[0] in "&|" and all(term.number.kind is Kind.BOOL for term in terms):
            return _joined("and" if tree.value[0] == "&" else "or", terms)
        for op, operand in zip(tree.value, operands):
            result = apply(partial(operations.binary, op), result, operand)
        return result

    def _compare(self, tree: Syntax, context: Context) -> Term:
        def chained(*values: Node) -> Node:
            return graph.all_of(graph.compare(op, *pair) for op, pair in zip(tree.value, pairwise(values)))

        return apply(chained, *self._children(tree, context))

    def _in(self, tree: Syntax, context: Context) -> Term:
        def among(value: Node, *choices: Node) -> Node:
            if tree.value:
                return graph.all_of(graph.compare("!=", value, choice) for choice in choices)
            return graph.any_of(graph.compare("==", value, choice) for choice in choices)

        return apply(among, *self._children(tree, context))

    def _and(self, tree: Syntax, context: Context) -> Term:
        return _joined(tree.form, self._children(tree, context))

    _or = _and

    def _keyword(self, tree: Syntax, context: Context) -> Term:
        raise Misuse("only zip takes named arguments; write == to compare.")

    def _name(self, tree: Syntax, context: Context, members: tuple[str, ...] = ()) -> Term:
        name = tree.value
        if name in context.variables:
            return self._field(context.variables[name], members)
        if name == "it" and context.brackets:
            return self._field(context.brackets[0], members)
        hides = context.defining[-1:] != (name,)
        path = flattened("_".join((name, *members)))
        if item := context.with_field(path):
            if hides and name in self._own_names:
                raise Misuse(f"{name} is both a field and a define or parameter. Write it.{name}, or rename the other.")
            return item.field(path)
        if hides and name in self._parameters:
            self._used.add(name)
            return self._field(Term(value=graph.parameter(name, self._parameters[name])), members)
        if hides and name in self.defines:
            return self._field(self._define(name, context), members)
        dotted = ".".join((name, *members))
        if term := self._stored.find(dotted):
            return term
        if dotted == "pi":
            return Term(value=graph.constant(math.pi))
        fields = [name for item in context.brackets if item.fields for name in item.fields.names]
        raise self._stored.unknown(dotted, [*self.defines, *self._parameters, *context.variables, *fields])

    def _define(self, name: str, context: Context) -> Term:
        if name in context.defining:
            raise Misuse(f"these defines depend on each other: {' -> '.join((*context.defining, name))}.")
        if name not in self._defined:
            text, deepest = self.defines[name], self._deepest
            self._deepest = self._depth
            with self.recording() as used:
                term = self._term(parse(text), Context(text, defining=(*context.defining, name)))
            self._defined[name] = term, self._deepest - self._depth, used | ({name} & self._own_names)
            self._deepest = deepest
        term, depth, used = self._defined[name]
        self._used |= used
        self._reach(self._depth + depth)
        return term

    def _member(self, tree: Syntax, context: Context) -> Term:
        (base,) = tree.children
        if base.form == "name":
            return self._name(base, context, tree.value)
        return self._field(self._term(base, context), tree.value)

    def _field(self, term: Term, members: tuple[str, ...]) -> Term:
        name = flattened("_".join(members))
        if name and name not in term.objects.names:
            raise Misuse(
                f"these objects have no field {name} in {self._stored.source}.{suggest(name, term.objects.names)}"
            )
        return term.field(name) if name else term

    def _open(self, objects: Term, inside: list[Syntax], context: Context) -> tuple[Term, Context]:
        """Readies objects for brackets. If those use an enclosing loop, they are repeated for each of its rows."""
        own = {"it", *(objects.fields.names if objects.fields else ())} - set(context.variables)
        uses_loop = any(_has_loops(tree) or any(map(context.binds, _names(tree) - own)) for tree in inside)
        if context.held and uses_loop:
            return objects.within(context.scope), context
        return objects, replace(context, variables={}, brackets=())

    def _inside(self, objects: Term, context: Context) -> Context:
        item = objects.item()
        return replace(context, scope=item.scope, brackets=(item, *context.brackets))

    def _per_entry(self, term: Term, objects: Term, inside: Context) -> Node:
        """A term from inside brackets, as one number for each of the objects."""
        if term.axis is None:
            return term.within(inside.scope).number
        if term.scope is inside.scope:
            raise Misuse("this has a list for each object. Wrap it in any(...) or all(...), or use bare field names.")
        return term.within(objects.scope).along(objects.lists).number

    def _index(self, tree: Syntax, context: Context) -> Term:
        base, content = tree.children
        collection = self._term(base, context)
        objects, context = self._open(collection, [content], context)
        tests = content.conjuncts()
        # Loops are costly, so they see only the objects that pass the plain tests.
        looping = [test for test in tests if _has_loops(test) and len(tests) > 1]
        inside = self._inside(objects, context)
        terms = [self._term(test, inside) for test in tests if len(tests) == 1 or not _has_loops(test)]
        if len(tests) == 1 and terms[0].number.kind is not Kind.BOOL:
            if terms[0].scope is inside.scope:
                raise error_at(context.text, "this is a number, not a test. Compare it, as in `!= 0`.", content.span)
            if terms[0].number.kind.floating:
                raise error_at(context.text, "a position in a list must be an integer.", content.span)
            return collection.at(terms[0])
        objects = self._passing(objects, terms, inside, objects.distinct_from(context.held))
        inside = self._inside(objects, context)
        return self._passing(objects, [self._term(test, inside) for test in looping], inside, graph.TRUE)

    def _passing(self, objects: Term, tests: list[Term], inside: Context, also: Node) -> Term:
        conditions = [apply(operations.condition, test) for test in tests]
        mask = graph.all_of([also, *(self._per_entry(term, objects, inside) for term in conditions)])
        return objects.selected(mask, graph.all_of(term.number for term in conditions))

    def _call(self, tree: Syntax, context: Context) -> Term:
        if tree.value == "zip":
            return self._zip(tree, context)
        if tree.value == "sort":
            return self._sort(tree, context)
        function = operations.function(tree.value, len(tree.children))
        argument = tree.children[0]
        if (
            tree.value in ("any", "count")
            and argument.form == "generator"
            and argument.children[0].form in ("and", "compare")
        ):
            # As conditions, the body's tests can thin each leg before combinations are formed.
            body, *clauses = argument.children
            always = Syntax("number", body.span, value=True)
            return function(
                self._term(replace(argument, children=(always, *clauses, Syntax("if", body.span, (body,)))), context)
            )
        return function(*self._children(tree, context))

    def _zip(self, tree: Syntax, context: Context) -> Term:
        named = {child.value: child.children[0] for child in tree.children if child.form == "keyword"}
        base = tree.children[0] if tree.children and tree.children[0].form != "keyword" else None
        if not named or len(named) + bool(base) != len(tree.children):
            raise Misuse("write zip(pt=..., eta=...) to make objects, or zip(objects, name=...), with each name once.")
        if base is None:
            order = sorted(named, key=lambda name: name.lower() != "pt")
            rows, terms = broadcast(self._term(named[name], context) for name in order)
            values = {name: term.number for name, term in zip(order, terms)}
            return replace(rows, value=None, fields=Fields(values.keys(), values.__getitem__))
        objects, context = self._open(self._term(base, context), list(named.values()), context)
        objects = objects.without(context.held)
        old, inside = objects.objects, self._inside(objects, context)
        new = {name: self._per_entry(self._term(value, inside), objects, inside) for name, value in named.items()}
        return replace(objects, fields=Fields({*old.names, *new}, lambda name: new.get(name) or old.get(name)))

    def _sort(self, tree: Syntax, context: Context) -> Term:
        if len(tree.children) not in (1, 2):
            raise Misuse("write sort(objects, key), or sort(values).")
        base, *keys = tree.children
        objects, context = self._open(self._term(base, context), keys, context)
        objects = objects.without(context.held)
        inside = self._inside(objects, context)
        key = self._per_entry(self._term(keys[0], inside), objects, inside) if keys else objects.number
        order = graph.node("descending", graph.spread(graph.floating(key), objects.size), objects.lists.owner)
        return objects.reordered(order, order)

    def _generator(self, tree: Syntax, context: Context) -> Term:
        body, *clauses = tree.children
        inner = self._loops(clauses, [], context)
        term = self._single(body, inner)
        owner = inner.scope.rows_in(context.scope)
        return replace(term, scope=context.scope, axis=Axis(owner, "", True, (owner,)))

    def _loops(self, clauses: list[Syntax], tests: list[_Test], context: Context) -> Context:
        """Binds each loop in turn, and applies each test as soon as the variables that it uses are bound."""
        loops = [clause for clause in clauses if clause.form == "for"]
        own = [test for clause in clauses if clause.form == "if" for test in clause.children[0].conjuncts()]
        tests = [(test, context.text) for test in own] + tests
        unbound = {name for loop in loops for name in loop.value}
        for loop in loops:
            with self._at(loop, context):
                objects = self._looped(loop, context)
                for position, name in enumerate(loop.value):
                    if name in context.variables or name == "it":
                        raise Misuse(f"the name {name} is in use; choose another for this loop.")
                    unbound.discard(name)
                    ready, tests = _split(tests, lambda t: not (unbound and (_names(t) & unbound or _binds_objects(t))))
                    partner = context.variables[loop.value[0]] if position else None
                    context = self._bind(name, objects, partner, ready, context)
        return context

    def _looped(self, loop: Syntax, context: Context) -> Term:
        (source,) = loop.children
        in_pairs = source.form == "call" and source.value == "pairs"
        if len(loop.value) != 1 + in_pairs or (in_pairs and len(source.children) != 1):
            raise Misuse("write `for a in objects`, or `for a, b in pairs(objects)`.")
        if len(context.held) + len(loop.value) > limits.LOOPS:
            raise Misuse(f"more nested loops than the limit of {limits.LOOPS}.")
        objects = self._term(source.children[0] if in_pairs else source, context)
        if objects.fields:
            objects = objects.selected(objects.present)
        return replace(objects, rank=graph.positions(graph.length(objects.lists.owner)))

    def _bind(self, name: str, objects: Term, partner: Term | None, tests: list[_Test], context: Context) -> Context:
        def bound(objects: Term, context: Context) -> Context:
            item = objects.item()
            return replace(context, scope=item.scope, variables={**context.variables, name: item})

        def passing(objects: Term, tests: list[_Test], context: Context) -> Term:
            inside = bound(objects, context)
            return objects.selected(graph.all_of(self._test(test, replace(inside, text=text)) for test, text in tests))

        alone, rest = _split(tests, lambda t: not _binds_objects(t) and not any(map(context.binds, _names(t) - {name})))
        rows = passing(objects, alone, replace(context, variables={}, brackets=()))
        rows = rows.within(context.scope).without(other for other in context.held if other is not partner)
        if partner:
            first = partner.along(rows.lists)
            assert rows.rank and first.rank
            rows = rows.selected(graph.compare(">", rows.rank, first.rank))
        return bound(passing(rows, rest, context), context)
