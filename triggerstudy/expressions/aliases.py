"""A tree's aliases, which are formulas in ROOT's language and not in ours.

ROOT's TTreeFormula computes in doubles and never gives up: 1/0 and log(-1) are 0, and sqrt(-4) is 2. An alias is
rewritten here into a syntax tree that gives ROOT's values, with the help of ROOT_FUNCTIONS. Whatever is not known to
give them is refused.
"""

import sys
from dataclasses import replace
from typing import Any

import numpy as np

from triggerstudy.base.errors import Place, Text
from triggerstudy.base.schema import Alias
from triggerstudy.expressions import forms, graph, operators, ops
from triggerstudy.expressions.forms import Syntax
from triggerstudy.expressions.functions import FUNCTIONS, Function, numeric, on_nodes
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.lookup import BranchLookup
from triggerstudy.expressions.ops import Op
from triggerstudy.expressions.syntax import parse
from triggerstudy.expressions.terms import Misuse, Term, apply

_LARGEST_EXPONENT = 700  # ROOT's exp gives 0 below minus this, and rises no further above it


def read_alias(alias: Alias, stored: BranchLookup) -> tuple[Text, Syntax]:
    """An alias's formula, and the syntax tree that computes it as ROOT does."""
    text = Text(alias.formula, Place())
    return text, _Rewriter(alias.friend, stored).whole(parse(text))


def _call(function: str, *arguments: Syntax) -> Syntax:
    start, _ = arguments[0].span
    _, stop = arguments[-1].span
    return forms.Call((start, stop), function, arguments)


def _is_literal(tree: Syntax) -> bool:
    unsigned = tree.operand if isinstance(tree, forms.Unary) and tree.operator == "-" else tree
    return isinstance(unsigned, forms.Number)


class _Rewriter:
    """Rewrites one formula."""

    def __init__(self, friend: str, stored: BranchLookup) -> None:
        self._prefix = (friend,) if friend else ()
        self._stored = stored
        self._needed: list[Syntax] = []  # where one of these is missing, ROOT gives no value for the whole formula
        self._has_computed_index = False

    def whole(self, tree: Syntax) -> Syntax:
        result = self._rewritten(tree)
        if isinstance(tree, forms.Name | forms.Member | forms.Index):
            return result  # this is missing by itself where its index is out of range
        if self._has_computed_index:
            raise Misuse("ROOT's value follows no one rule where a computed index is out of range")
        return forms.Call(tree.span, "(provided)", (result, *self._needed)) if self._needed else result

    def _rewritten(self, tree: Syntax) -> Syntax:
        match tree:
            case forms.Number():
                return tree
            case forms.Name():
                return self._name(tree)
            case forms.Member():
                return replace(tree, base=self._rewritten(tree.base))
            case forms.Index():
                return self._index(tree)
            case forms.Unary(operator="not"):
                return replace(tree, operand=self._truth(tree.operand))
            case forms.Unary(operator="-"):
                return replace(tree, operand=self._rewritten(tree.operand))
            case forms.Logic():
                return replace(tree, operands=tuple(map(self._truth, tree.operands)))
            case forms.Comparison(operators=[operator]):
                return self._comparison(tree, operator)
            case forms.Comparison():
                raise Misuse("ROOT does not read a < x < b as a window")
            case forms.Arithmetic():
                return self._arithmetic(tree)
            case forms.Call(function=function) if function in ROOT_FUNCTIONS:
                arguments = [_call("(double)", self._rewritten(argument)) for argument in tree.arguments]
                return replace(tree, arguments=tuple(arguments))
        raise Misuse("it is not known what ROOT makes of it")

    def _name(self, tree: forms.Name) -> Syntax:
        name = replace(tree, parts=(*self._prefix, *tree.parts))
        inner_alias = self._stored.aliases.get(name.dotted)
        if inner_alias and "[" in inner_alias.formula:
            self._needed.append(name)
        return name

    def _index(self, tree: forms.Index) -> Syntax:
        if isinstance(tree.content, forms.Unary) and _is_literal(tree.content):
            raise Misuse("ROOT does not count positions from the end")
        if not _is_literal(tree.content):
            self._has_computed_index = True
        position = _call("(integer)", self._rewritten(tree.content))
        entry = replace(tree, base=self._rewritten(tree.base), content=position)
        self._needed.append(entry)
        return entry

    def _truth(self, tree: Syntax) -> Syntax:
        rewritten = self._rewritten(tree)
        return rewritten if isinstance(tree, forms.Comparison | forms.Logic) else _call("(truth)", rewritten)

    def _comparison(self, tree: forms.Comparison, operator: str) -> Syntax:
        # A plain number is left as it is, so that it can be a cut's threshold.
        sides = tuple(
            side if _is_literal(side) else _call("(widened)", self._rewritten(side)) for side in tree.operands
        )
        if operator == "!=":
            # In ROOT this is true of NaN.
            return forms.Unary(tree.span, "not", replace(tree, operators=("==",), operands=sides))
        return replace(tree, operands=sides)

    def _arithmetic(self, tree: forms.Arithmetic) -> Syntax:
        _refuse_other_grouping(tree)
        operands = tuple(map(self._rewritten, tree.operands))
        if tree.operators[0] in ("+", "-"):
            return replace(tree, operands=operands)
        result, *others = operands
        for operator, operand in zip(tree.operators, others):
            result = _call(operator, result, operand)
        return result


def _refuse_other_grouping(tree: forms.Arithmetic) -> None:
    """ROOT reads `a % b * c` as `a % (b * c)`, `a << b + c` as `(a << b) + c`, and `a ** b ** c` from the left."""
    first = tree.operators[0]
    inner = [part.operators[0] for part in tree.operands if isinstance(part, forms.Arithmetic) and not part.bracketed]
    if "%" in tree.operators or first in ("<<", ">>"):
        left = tree.operands[0]
        is_clear = len(tree.operators) == 1 and not inner and (left.bracketed or not isinstance(left, forms.Unary))
    elif first == "**":
        exponent = tree.operands[-1]
        is_clear = not inner and (exponent.bracketed or not isinstance(exponent, forms.Unary) or _is_literal(exponent))
    elif first in ("&", "|"):
        is_clear = not inner
    else:
        is_clear = True
    if not is_clear:
        raise Misuse("without more brackets, ROOT may group its operators differently")


# What ROOT's operators and functions compute


def _double(value: Node) -> Node:
    return graph.cast(value, Kind.DOUBLE)


def _widened(value: Node) -> Node:
    """ROOT does not round a threshold to float32."""
    return _double(value) if value.kind.floating else value


def _integer(value: Node) -> Node:
    if value.kind is Kind.UINT:
        return value
    return graph.optional(graph.cast(value, Kind.INT), graph.is_present(value))


def _truth(value: Node) -> Node:
    """Negative numbers and NaN are true."""
    return value if value.kind is Kind.BOOL else graph.negation(graph.compare("==", value, graph.ZERO))


def _product(left: Node, right: Node) -> Node:
    if left.kind is Kind.BOOL and right.kind is Kind.BOOL:
        return operators.binary("*", left, right)
    return operators.binary("*", _double(left), right)


def _ratio(left: Node, right: Node) -> Node:
    is_by_zero = graph.compare("==", right, graph.ZERO)
    return graph.choose(is_by_zero, graph.ZERO, operators.binary("/", left, right), Kind.DOUBLE)


def _remainder(left: Node, right: Node) -> Node:
    """Of the operands' whole parts, with the sign of the left one."""
    dividend = _integer(left)
    divisor = _integer(right)
    size = operators.binary("%", _magnitude(dividend), _magnitude(divisor))
    if dividend.kind is Kind.UINT:
        return size
    return graph.choose(graph.compare("<", dividend, graph.ZERO), operators.unary("-", size), size, Kind.INT)


def _magnitude(value: Node) -> Node:
    return graph.elementwise(ops.ABS, [value], value.kind)


def _bitwise(symbol: str) -> Function:
    def operation(left: Node, right: Node) -> Node:
        if symbol in ("&", "|") and left.kind is Kind.BOOL and right.kind is Kind.BOOL:
            join = graph.all_of if symbol == "&" else graph.any_of
            return join([graph.truth(left), graph.truth(right)])
        return operators.binary(symbol, graph.cast(_integer(left), Kind.UINT), graph.cast(_integer(right), Kind.UINT))

    return on_nodes(symbol, operation, arguments=2)


def _provided(result: Term, *needed: Term) -> Term:
    """The result, missing wherever something that it needs is."""
    presences = [term.holding(term.present) for term in needed]
    return apply(lambda value, *present: graph.optional(value, graph.all_of(present)), result, *presences)


def _sqrt(value: Any) -> Any:
    return np.sqrt(np.abs(value))


def _log(value: Any) -> Any:
    return np.where(value > 0, np.log(value), 0.0)


def _log10(value: Any) -> Any:
    return np.where(value > 0, np.log10(value), 0.0)


def _exp(value: Any) -> Any:
    return np.where(value < -_LARGEST_EXPONENT, 0.0, np.exp(np.minimum(value, _LARGEST_EXPONENT)))


def _pow(base: Any, exponent: Any) -> Any:
    return np.power(base, exponent, dtype=float)


def _min(first: Any, second: Any) -> Any:
    return np.where(second < first, second, first)


def _max(first: Any, second: Any) -> Any:
    return np.where(first < second, second, first)


_AS_OURS = ("abs", "floor", "hypot", "sin", "cos", "tan", "sinh", "cosh", "tanh", "asinh", "atan", "atan2")

# The names in brackets and the symbols cannot be written in a formula: only the rewriter calls them.
ROOT_FUNCTIONS = {
    function.name: function
    for function in (
        *(FUNCTIONS[name] for name in _AS_OURS),
        numeric("sqrt", Op("ROOT's sqrt", _sqrt)),
        numeric("log", Op("ROOT's log", _log)),
        numeric("log10", Op("ROOT's log10", _log10)),
        numeric("exp", Op("ROOT's exp", _exp)),
        numeric("min", Op("ROOT's min", _min), arguments=2),
        numeric("max", Op("ROOT's max", _max), arguments=2),
        numeric("**", Op("ROOT's power", _pow), arguments=2),
        on_nodes("*", _product, arguments=2),
        on_nodes("/", _ratio, arguments=2),
        on_nodes("%", _remainder, arguments=2),
        *map(_bitwise, ("&", "|", "<<", ">>")),
        on_nodes("(double)", _double),
        on_nodes("(widened)", _widened),
        on_nodes("(integer)", _integer),
        on_nodes("(truth)", _truth),
        Function("(provided)", _provided, most_arguments=sys.maxsize),
    )
}
