"""A syntax tree to a term. Each form has its case in `Translator.term`."""

from collections.abc import Mapping
from functools import partial

from triggerstudy.base.schema import flattened
from triggerstudy.expressions import calls, comparisons, forms, graph, kinematics, loops, nesting, operators, selections
from triggerstudy.expressions.aliases import ROOT_FUNCTIONS
from triggerstudy.expressions.best import best
from triggerstudy.expressions.context import Context
from triggerstudy.expressions.defines import Defines
from triggerstudy.expressions.fallbacks import Decisions
from triggerstudy.expressions.forms import Syntax
from triggerstudy.expressions.functions import function_named
from triggerstudy.expressions.graph import Kind
from triggerstudy.expressions.ledger import Ledger
from triggerstudy.expressions.lookup import BranchLookup
from triggerstudy.expressions.names import Names
from triggerstudy.expressions.program import constant_value
from triggerstudy.expressions.terms import Misuse, Term, apply

THRESHOLD = "(threshold)"  # the parameter that stands for a cut's own threshold


class Translator:
    """Walks syntax trees for one `Compiler`."""

    def __init__(
        self,
        stored: BranchLookup,
        defines: Defines,
        parameters: Mapping[str, float],
        functions: Mapping[str, calls.Function],
        decisions: Decisions,
    ) -> None:
        self.ledger = Ledger(self.term)
        self.names = Names(stored, defines, parameters, decisions, self.ledger)
        self._functions = functions
        self.counted_events = graph.TRUE

    def term(self, tree: Syntax, context: Context) -> Term:
        with context.blaming(tree), self.ledger.one_level_deeper():
            match tree:
                case forms.Number():
                    term = Term(value=graph.constant(tree.value))
                case forms.Quote():
                    term = Term(value=graph.text(tree.words))
                case forms.Name():
                    term = self._name(tree, context)
                case forms.Member():
                    term = self.names.field(self.term(tree.base, context), tree.path)
                case forms.Unary():
                    term = apply(partial(operators.unary, tree.operator), self.term(tree.operand, context))
                case forms.Arithmetic():
                    term = _arithmetic(tree.operators, self._children(tree, context))
                case forms.Comparison():
                    term = comparisons.compared(tree.operators, self._children(tree, context))
                case forms.Among():
                    term = comparisons.among(self._children(tree, context), tree.negated)
                case forms.Contained():
                    value, container = self._children(tree, context)
                    term = comparisons.contained(value, container, tree.negated)
                case forms.Logic():
                    term = _joined(tree.word, self._children(tree, context))
                case forms.Index():
                    term = selections.indexed(tree, context, self.term)
                case forms.Slice():
                    term = selections.sliced(tree, context, self.term)
                case forms.Call():
                    term = self._call(tree, context)
                case forms.Generator():
                    term = loops.generated(tree, context, self.term)
                case _:
                    raise Misuse("only zip and best take named arguments; write == to compare.")
            if tree in context.thresholds and term.number.constant:
                return Term(value=graph.parameter(THRESHOLD, float(constant_value(term.number))))
            return nesting.opened(term)

    def _children(self, tree: Syntax, context: Context) -> list[Term]:
        return [self.term(child, context) for child in tree.children]

    def _name(self, name: forms.Name, context: Context) -> Term:
        """Loop variables come first, then the fields of objects in brackets, then everything else."""
        if context.view.in_alias:
            return self.names.resolve(name, context)
        if name.head in context.variables:
            return self.names.field(context.variables[name.head], name.parts[1:])
        if name.head == "it" and context.brackets:
            return self.names.field(context.brackets[0], name.parts[1:])
        field = flattened(name.dotted)
        item = context.with_field(field)
        if item is None:
            return self.names.resolve(name, context)
        if not item.has_field(field):
            return self.names.worked_out(item, name, context)
        if self.names.rivals_field(name.head, context.view):
            raise Misuse(
                f"{name.head} is both a field and a define or parameter. Write it.{name.head}, or rename the other."
            )
        return item.field(field)

    def _call(self, call: forms.Call, context: Context) -> Term:
        match call:
            case forms.Call(function="zip"):
                return selections.zipped(call, context, self.term)
            case forms.Call(function="best"):
                return best(call, context, self.term)
            case forms.Call(function="sort"):
                return selections.sorted_by(call, context, self.term)
            case forms.Call(function="stored", arguments=[forms.Name() as name]):
                return self.names.as_stored(name, context)
            case forms.Call(function="stored"):
                raise Misuse("stored takes the name of one branch or collection, as in stored(Jet_pt).")
        if context.view.in_alias:
            function = ROOT_FUNCTIONS[call.function]
        elif call.function in self._functions:
            self.ledger.note_use(f"{call.function}()")
            return calls.called(self._functions[call.function], self._children(call, context), self.counted_events)
        else:
            function = function_named(call.function, self._functions)
        function.check_arguments(len(call.arguments))
        match call:
            case forms.Call(function="any" | "count", arguments=[forms.Generator() as generator]):
                return function.build(self.term(loops.with_body_as_test(generator), context))
        return function.build(*self._children(call, context))


def _joined(word: str, terms: list[Term]) -> Term:
    join = graph.all_of if word == "and" else graph.any_of
    return apply(lambda *values: join(map(operators.condition, values)), *terms)


def _arithmetic(symbols: tuple[str, ...], terms: list[Term]) -> Term:
    if any(term.fields for term in terms):
        return kinematics.vector_sum(symbols, terms)
    if symbols[0] in ("&", "|") and all(term.number.kind is Kind.BOOL for term in terms):
        return _joined("and" if symbols[0] == "&" else "or", terms)
    result, *operands = terms
    for symbol, operand in zip(symbols, operands):
        result = apply(partial(operators.binary, symbol), result, operand)
    return result
