"""Texts to nodes of the graph, for the files of one schema. This is where the rest of the package comes in."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace

from triggerstudy.base.errors import Text, error_at
from triggerstudy.expressions import forms, graph
from triggerstudy.expressions.calls import Function
from triggerstudy.expressions.context import Context, View
from triggerstudy.expressions.defines import Defines
from triggerstudy.expressions.fallbacks import Decisions
from triggerstudy.expressions.forms import Syntax
from triggerstudy.expressions.graph import Node
from triggerstudy.expressions.ledger import TOO_DEEP
from triggerstudy.expressions.lookup import BranchLookup
from triggerstudy.expressions.loops import LoopTest, entered
from triggerstudy.expressions.remembered import RememberedConditions
from triggerstudy.expressions.syntax import parse, parse_loops
from triggerstudy.expressions.terms import EVENT_ROWS, Term
from triggerstudy.expressions.translation import Translator

__all__ = ["Compiler", "Context"]


class Compiler:
    """Compiles expressions with one set of defines and parameters. Nothing is read or computed yet.

    Where a method takes `loops`, that is what `Compiler.loops` gave, and the result has a value for each of its
    combinations in place of each event. Where it takes `tree`, that is compiled in place of the whole text.
    """

    def __init__(
        self,
        stored: BranchLookup,
        defines: Mapping[Text, Text],
        parameters: Mapping[str, float],
        functions: Mapping[str, Function] | None = None,
        decisions: Decisions | None = None,
    ) -> None:
        self._stored = stored
        self._defines = Defines(defines, stored)
        functions = functions or {}
        decisions = decisions or {}
        self._translator = Translator(stored, self._defines, parameters, functions, decisions)
        self._remembered = RememberedConditions(stored, defines, parameters, functions, decisions)

    def call_only_on(self, events: Node) -> None:
        """In what is compiled from now on, the study's functions are missing outside this mask of events.

        A table then needs no row for the lumi blocks that a lumi mask drops.
        """
        self._translator.counted_events = events

    def recording(self) -> AbstractContextManager[set[str]]:
        """Collects the names, as they were given to this compiler, of the defines, parameters and decisions used.

        That covers whatever is compiled inside the `with`, through any depth of defines, and the corrections of the
        fields that it uses. Recordings may nest.
        """
        return self._translator.ledger.recording()

    def corrects(self, name: str) -> bool:
        """Whether the define of this name replaces a branch, an alias or a collection of the files."""
        return self._defines.corrects(name)

    def has_number(self, name: str) -> bool:
        """Whether this is the name of a define, an alias, or a branch with one number for each event."""
        if self._defines.spelt(name) or self._stored.key(name) in self._stored.aliases:
            return True
        branch = self._stored.schema.find(name)
        return bool(branch and branch.is_plain and not branch.lists)

    def term(self, text: Text, loops: Context | None = None, tree: Syntax | None = None) -> Term:
        """Whatever the text stands for: numbers or objects, single or in lists."""
        context = _context_for(text, loops)
        return self._term(tree or parse(text), context).within(context.rows)

    def single(
        self, text: Text, loops: Context | None = None, tree: Syntax | None = None, allow_text: bool = False
    ) -> Node:
        """An array with one value for each event. Of text, that is its codes."""
        context = _context_for(text, loops)
        tree = tree or parse(text)
        term = context.single(self._term(tree, context), tree)
        with context.blaming(tree):
            return graph.spread(term.number_or_text if allow_text else term.number, context.rows.size)

    def numbers(self, text: Text, loops: Context | None = None, tree: Syntax | None = None) -> Term:
        """As `term`, where only a number or a list of numbers will do."""
        term = self.term(text, loops, tree)
        with Context(text).blaming(tree or parse(text)):
            return term.holding(term.number)

    def number(self, text: Text, loops: Context | None = None, tree: Syntax | None = None) -> Node:
        """As `single`, as floats."""
        return graph.floating(self.single(text, loops, tree))

    def condition(self, text: Text, loops: Context | None = None, tree: Syntax | None = None) -> Node:
        """As `single`, for a truth value."""

        def compile_it() -> Node:
            return self.condition_in(tree or parse(text), _context_for(text, loops))

        ledger = self._translator.ledger
        if loops is None and tree is None and ledger.is_idle:
            return self._remembered.condition(text, ledger, compile_it)
        return compile_it()

    def decision(self, text: Text, loops: Context | None = None) -> Term:
        """As `condition`, in the form that a compiler's `decisions` give."""
        return Term(_context_for(text, loops).rows, value=self.condition(text, loops))

    def loops(self, text: Text | None, where: Text | None) -> Context:
        """The combinations, or without loops the events, that meet a condition."""
        if text is None:
            mask = graph.TRUE if where is None else self.condition(where)
            events = graph.rows_where(mask, graph.EVENTS)
            return Context(Text(""), rows=EVENT_ROWS.inner(events))
        tests = [] if where is None else [LoopTest(test, where) for test in parse(where).conjuncts()]
        return entered(parse_loops(text), tests, Context(text), self._term)

    # For `thresholds`, which looks inside defines.

    def condition_in(self, tree: Syntax, context: Context) -> Node:
        """As `condition`, for a piece of the context's text."""
        return graph.spread(context.condition(self._term(tree, context), tree), context.rows.size)

    def written_out(self, text: Text, loops: Context | None = None) -> tuple[Syntax, Context]:
        """The syntax tree of a text that has compiled. If it is only a define's name, that of the define."""
        tree = parse(text)
        context = Context(text)
        while isinstance(tree, forms.Name):
            definition = self._translator.names.written_out(tree, context.view)
            if definition is None:
                break
            tree, context = definition
        if loops is None:
            return tree, context
        if context.text is text:
            return tree, replace(loops, text=text)
        return tree, replace(context, rows=loops.rows)  # a define knows no loop variables

    def is_constant(self, tree: Syntax, context: Context) -> bool:
        """Whether it is made of numbers and parameters alone."""
        if isinstance(tree, forms.Number):
            return True
        if not all(self._may_be_constant(piece, context.view) for piece in tree.walk()):
            return False
        term = self._term(tree, context)
        return term.value is not None and term.value.constant and term.axis is None

    def _may_be_constant(self, piece: Syntax, view: View) -> bool:
        if isinstance(piece, forms.Name):
            return piece.dotted == "pi" or self._translator.names.is_given(piece.dotted, view)
        return isinstance(piece, forms.Number | forms.Unary | forms.Arithmetic)

    def _term(self, tree: Syntax, context: Context) -> Term:
        try:
            return self._translator.term(tree, context)
        except RecursionError:
            # A level that passes through corrections takes many calls, so Python's limit can come before ours.
            raise error_at(context.text, TOO_DEEP, tree.span) from None


def _context_for(text: Text, loops: Context | None) -> Context:
    return replace(loops, text=text) if loops else Context(text)
