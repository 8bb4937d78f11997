"""A tree's aliases, which are formulas in ROOT's language and not in ours.

ROOT's TTreeFormula computes in doubles and never gives up: 1/0 and log(-1) are 0, and sqrt(-4) is 2. An alias is
rewritten here into a syntax tree that gives ROOT's values, with the help of ROOT_FUNCTIONS. Whatever is not known to
give them is refused.
"""

import sys
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np

from triggerstudy.base.errors import Place, StudyError, Text
from triggerstudy.base.schema import Alias
from triggerstudy.expressions import forms, graph, operators
from triggerstudy.expressions.forms import Syntax
from triggerstudy.expressions.functions import FUNCTIONS, Function, numeric, on_nodes
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.kernels import BadValues
from triggerstudy.expressions.lookup import BranchLookup
from triggerstudy.expressions.ops import Op
from triggerstudy.expressions.syntax import parse
from triggerstudy.expressions.terms import Misuse, Term, apply

_LARGEST_EXPONENT = 700  # ROOT's exp gives 0 below minus this, and rises no further above it
_INTEGER_LIMIT = 2.0**63
_BITS = 64
_ON_INTEGERS = ("%", "&", "|", "<<", ">>")


def read_alias(alias: Alias, stored: BranchLookup) -> tuple[Text, Syntax]:
    """An alias's formula, and the syntax tree that computes it as ROOT does."""
    text = Text(alias.formula, Place())
    return text, _Rewriter(alias, stored).whole(parse(text))


def _call(function: str, *arguments: Syntax) -> Syntax:
    start, _ = arguments[0].span
    _, stop = arguments[-1].span
    return forms.Call((start, stop), function, arguments)


def _is_literal(tree: Syntax) -> bool:
    unsigned = tree.operand if isinstance(tree, forms.Unary) and tree.operator == "-" else tree
    return isinstance(unsigned, forms.Number)


class _Rewriter:
    """Rewrites one formula. Unless it `follows_aliases`, it only lists those that the formula names."""

    def __init__(self, alias: Alias, stored: BranchLookup, follows_aliases: bool = True) -> None:
        self._alias = alias
        self._prefix = (alias.friend,) if alias.friend else ()
        self._follows_aliases = follows_aliases
        self._named_aliases: list[Alias] = []
        self._stored = stored
        self._needed: list[Syntax] = []  # tests that entries exist, without which ROOT gives the formula no value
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
        if inner_alias is None:
            return name
        self._named_aliases.append(inner_alias)
        needed = self._needed_through(inner_alias) if self._follows_aliases else []
        if needed:
            self._needed.append(forms.Call(tree.span, "(has value)", (name, *needed)))
        return name

    def _needed_through(self, alias: Alias) -> list[Syntax]:
        """The tests that entries exist, of this alias and of all that it leads to."""
        needed = []
        pending = [alias]
        seen = {alias}
        while pending:
            current = pending.pop()
            inner = _Rewriter(current, self._stored, follows_aliases=False)
            with suppress(Misuse, StudyError):  # it is refused where it is compiled, unless a define replaces it
                inner.whole(parse(Text(current.formula)))
                needed += inner._needed
                pending += sorted(set(inner._named_aliases) - seen)
                seen.update(inner._named_aliases)
        return needed

    def _index(self, tree: forms.Index) -> Syntax:
        if isinstance(tree.content, forms.Unary) and _is_literal(tree.content):
            raise Misuse("ROOT does not count positions from the end")
        if not _is_literal(tree.content):
            self._has_computed_index = True
        position = _call("(integer)", self._rewritten(tree.content))
        entries = self._rewritten(tree.base)
        place = replace(tree, base=_call("(places)", entries), content=position)
        self._needed.append(_call("(is present)", place))
        return replace(tree, base=entries, content=position)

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
        if tree.operators[0] in _ON_INTEGERS:
            return self._on_integers(tree)
        operands = tuple(map(self._rewritten, tree.operands))
        if tree.operators[0] in ("+", "-"):
            return replace(tree, operands=operands)
        # ROOT divides first: it reads a * b / c as a * (b / c).
        factors = [operands[0]]
        for operator, operand in zip(tree.operators, operands[1:]):
            if operator == "*":
                factors.append(operand)
            else:
                factors[-1] = _call(operator, factors[-1], operand)
        return reduce(partial(_call, "*"), factors)

    def _on_integers(self, tree: forms.Arithmetic) -> Syntax:
        result, *others = map(self._checked_integer, tree.operands)
        name = self._name_as_text(tree)
        for operator, operand in zip(tree.operators, others):
            if operator == "%":
                result = _call("%", _call("(signed)", result, name), _call("(signed)", operand, name))
            elif operator in ("<<", ">>"):
                result = _call(operator, result, _call("(shift)", operand, name))
            else:
                result = _call(operator, result, operand)
        return result

    def _checked_integer(self, tree: Syntax) -> Syntax:
        earlier = len(self._needed)
        value = self._rewritten(tree)
        return forms.Call(tree.span, "(whole part)", (value, self._name_as_text(tree), *self._needed[earlier:]))

    def _name_as_text(self, place: Syntax) -> Syntax:
        """For the errors that only the events can show."""
        return forms.Quote(place.span, self._alias.name)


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
    size = operators.binary("%", graph.absolute(dividend), graph.absolute(divisor))
    if dividend.kind is Kind.UINT:
        return size
    return graph.choose(graph.compare("<", dividend, graph.ZERO), operators.unary("-", size), size, Kind.INT)


def _bitwise(symbol: str) -> Function:
    def operation(left: Node, right: Node) -> Node:
        if symbol in ("&", "|") and left.kind is Kind.BOOL and right.kind is Kind.BOOL:
            join = graph.all_of if symbol == "&" else graph.any_of
            return join([graph.truth(left), graph.truth(right)])
        return operators.binary(symbol, graph.cast(_integer(left), Kind.UINT), graph.cast(_integer(right), Kind.UINT))

    return on_nodes(symbol, operation, arguments=2)


def _provided(result: Term, *needed: Term) -> Term:
    """The result, missing wherever an entry that it needs is."""
    return apply(lambda value, *exist: graph.optional(value, graph.all_of(exist)), result, *needed)


def _places(entries: Term) -> Term:
    """Something for each entry that is never missing. A stored NaN is an entry to ROOT."""
    if entries.value is None or not entries.value.kind.floating:
        return entries
    return entries.holding(graph.is_present(entries.value))


def _is_present(term: Term) -> Term:
    return term.holding(term.present)


def _has_value(alias: Term, *needed: Term) -> Term:
    """Whether another alias has a value, which may be NaN if all its entries exist."""
    return apply(lambda present, *exist: graph.any_of([present, graph.all_of(exist)]), _is_present(alias), *needed)


def _whole_part(operand: Term, alias: Term, *needed: Term) -> Term:
    def whole(value: Node, *exist: Node) -> Node:
        if not value.kind.floating:
            return value
        filled = graph.choose(graph.all_of(exist), value, graph.ZERO, Kind.DOUBLE) if exist else value
        return _integer(_checked(_FITS_INTEGER, filled, alias))

    return apply(whole, operand, *needed)


def _signed(operand: Term, alias: Term) -> Term:
    value = operand.number
    return operand.holding(_checked(_FITS_INTEGER, value, alias)) if value.kind is Kind.UINT else operand


def _shift(places: Term, alias: Term) -> Term:
    return places.holding(_checked(_FITS_SHIFT, _integer(places.number), alias))


def _checked(check: Op, value: Node, alias: Term) -> Node:
    """The same values, once those that are present have passed a check. `alias` is its name as text."""
    passed = graph.node(check, graph.or_else(value, graph.ZERO), kind=value.kind, data=alias.content.data)
    return graph.optional(passed, graph.unwrap(value).present)


def _fitting_integer(values: Any, alias: str) -> Any:
    _refuse_unless(np.abs(values) < _INTEGER_LIMIT, values, alias, "takes the whole part of")
    return values


def _fitting_shift(values: Any, alias: str) -> Any:
    _refuse_unless((values >= 0) & (values < _BITS), values, alias, "shifts bits by")
    return values


def _refuse_unless(is_defined: Any, values: Any, alias: str, action: str) -> None:
    """C++ leaves these cases undefined, so ROOT's values depend on the machine."""
    if not np.all(is_defined):
        value = np.extract(np.logical_not(is_defined), values)[0]
        raise BadValues(
            f"the alias {alias} {action} {value:g}, for which ROOT has no defined value. "
            f"Define {alias} in the study to replace it"
        )


_FITS_INTEGER = Op("fits an integer", _fitting_integer, is_check=True)
_FITS_SHIFT = Op("fits a shift", _fitting_shift, is_check=True)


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


def _atan2(y: Any, x: Any) -> Any:
    on_the_axis = np.select([y == 0, y > 0], [0, np.pi / 2], -np.pi / 2)
    return np.where(x == 0, on_the_axis, np.arctan2(y, x))


def _min(first: Any, second: Any) -> Any:
    return np.where(second < first, second, first)


def _max(first: Any, second: Any) -> Any:
    return np.where(first < second, second, first)


_AS_OURS = ("abs", "floor", "hypot", "sin", "cos", "tan", "sinh", "cosh", "tanh", "asinh", "atan")

# The names in brackets and the symbols cannot be written in a formula: only the rewriter calls them.
ROOT_FUNCTIONS = {
    function.name: function
    for function in (
        *(FUNCTIONS[name] for name in _AS_OURS),
        numeric("sqrt", Op("ROOT's sqrt", _sqrt)),
        numeric("log", Op("ROOT's log", _log)),
        numeric("log10", Op("ROOT's log10", _log10)),
        numeric("exp", Op("ROOT's exp", _exp)),
        numeric("atan2", Op("ROOT's atan2", _atan2), arguments=2),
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
        Function("(places)", _places),
        Function("(is present)", _is_present),
        Function("(has value)", _has_value, most_arguments=sys.maxsize),
        Function("(whole part)", _whole_part, most_arguments=sys.maxsize),
        Function("(signed)", _signed, most_arguments=2),
        Function("(shift)", _shift, most_arguments=2),
        Function("(provided)", _provided, most_arguments=sys.maxsize),
    )
}
