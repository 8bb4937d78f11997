"""The table of the language's functions.

To add one, add an entry to FUNCTIONS. For a function of numbers, `numeric("cbrt", ops.from_ufunc(np.cbrt))` is all.
zip, sort, best and stored are not here, since they look at how their arguments are written: see `translation`.
"""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from triggerstudy.base.errors import suggest
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions import graph, kinematics, ops
from triggerstudy.expressions.concatenation import concat
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.nesting import as_list
from triggerstudy.expressions.operators import common_kind, condition, fitting, refuse_weighted_decision
from triggerstudy.expressions.ops import Op
from triggerstudy.expressions.program import constant_value
from triggerstudy.expressions.terms import Misuse, Term, apply, broadcast

_MANY = 20  # the most arguments of a function that takes any number
_MOST_DIGITS = 15  # that a float64 holds


@frozen
class Function:
    """A function of the language. `build` makes the term of a call from the terms of its arguments."""

    name: str
    build: Callable[..., Term]
    fewest_arguments: int = 1
    most_arguments: int = 1

    def check_arguments(self, count: int) -> None:
        if self.fewest_arguments <= count <= self.most_arguments:
            return
        if self.fewest_arguments < self.most_arguments:
            wanted = f"{self.fewest_arguments} to {self.most_arguments} arguments"
        else:
            wanted = "1 argument" if self.most_arguments == 1 else f"{self.most_arguments} arguments"
        raise Misuse(f"{self.name} takes {wanted}, not {count}.")


def on_nodes(name: str, operation: Callable[..., Node], arguments: int = 1) -> Function:
    """A function that works entry by entry, from one that builds its node."""
    return Function(name, partial(apply, operation), arguments, arguments)


def numeric(name: str, op: Op, arguments: int = 1) -> Function:
    """A function that works entry by entry and gives floats, from its operation."""

    def operation(*values: Node) -> Node:
        return graph.elementwise(op, values, Kind.DOUBLE)

    return on_nodes(name, operation, arguments)


def _where(*terms: Term) -> Term:
    result, operands = broadcast(terms)
    test, if_true, if_false = operands
    first = if_true.number_or_text
    second = if_false.number_or_text
    holds = condition(test.number)
    kind = common_kind(first, second)
    if kind is Kind.INT:
        first = _fitting_where_chosen(first, holds)
        second = _fitting_where_chosen(second, graph.negation(holds))
    return result.holding(graph.choose(holds, first, second, kind))


def _fitting_where_chosen(value: Node, is_chosen: Node) -> Node:
    """An unsigned value that is too large for a signed result does no harm in a row that takes the other one."""
    if value.kind is not Kind.UINT:
        return value
    return fitting(graph.choose(is_chosen, value, graph.ZERO, Kind.UINT), Kind.INT)


def _reduced(op: Op, term: Term, value: Node) -> Term:
    """One number for each of the term's lists, from a value for each of their entries."""
    axis = term.lists
    result = graph.reduce(op, value, axis.owner, term.rows.size)
    # Where a field is used, its lengths are checked. Objects that are only counted have no such check.
    if term.fields and axis.length_check:
        result = graph.node(ops.AFTER_CHECK, result, axis.length_check, kind=result.kind)
    return Term(term.rows, value=result)


def _any(term: Term) -> Term:
    term = as_list(term)
    return _reduced(ops.ANY, term, term.present if term.fields else condition(term.number))


def _all(term: Term) -> Term:
    fails = graph.all_of([term.present, graph.negation(condition(term.number))])
    return apply(graph.negation, _reduced(ops.ANY, term, fails))


def _count(term: Term) -> Term:
    """The number of true values, or else of entries."""
    term = as_list(term)
    if term.value is not None:
        if term.value.kind is Kind.BOOL:
            return _reduced(ops.COUNT, term, graph.truth(term.value))
        refuse_weighted_decision(term.value)
    return _reduced(ops.COUNT, term, term.present)


def _sum(term: Term) -> Term:
    if term.fields:
        return kinematics.collection_sum(as_list(term), _sum)
    return _reduced(ops.SUM, term, term.number)


def _product(term: Term) -> Term:
    return _reduced(ops.PRODUCT, term, graph.cast(term.number, Kind.DOUBLE))


def _round(term: Term, digits: Term | None = None) -> Term:
    places = graph.ZERO if digits is None else digits.number
    if not (places.constant and places.kind is Kind.INT and 0 <= constant_value(places) <= _MOST_DIGITS):
        raise Misuse(f"round(x, digits) takes a whole number of digits from 0 to {_MOST_DIGITS}.")
    return term.holding(graph.elementwise(ops.ROUND, [term.number, places], Kind.DOUBLE))


def _entry() -> Term:
    return Term(value=graph.node(ops.ENTRY))


def _extreme(of_list: Op, of_two: Op, *terms: Term) -> Term:
    """min or max: of one argument's lists, or among several arguments."""
    if len(terms) == 1:
        (term,) = terms
        return _reduced(of_list, term, term.number)
    kind = common_kind(*(term.number for term in terms))

    def among(result: Node, *others: Node) -> Node:
        for other in others:
            result = graph.elementwise(of_two, [fitting(result, kind), fitting(other, kind)], kind)
        return result

    return apply(among, *terms)


def _nth(term: Term, rank: Term) -> Term:
    if not (rank.number.constant and rank.number.kind is Kind.INT and constant_value(rank.number) >= 1):
        raise Misuse("nth(x, n) takes a whole number n: 1 for the highest, 2 for the second highest.")
    value = graph.nth(term.number, term.lists.owner, term.rows.size, graph.unwrap(rank.number).values)
    return Term(term.rows, value=value)


FUNCTIONS = {
    function.name: function
    for function in (
        numeric("sqrt", ops.from_ufunc(np.sqrt)),
        numeric("exp", ops.from_ufunc(np.exp)),
        numeric("log", ops.from_ufunc(np.log)),
        numeric("log10", ops.from_ufunc(np.log10)),
        numeric("hypot", ops.from_ufunc(np.hypot), arguments=2),
        numeric("atan2", ops.from_ufunc(np.arctan2), arguments=2),
        numeric("sin", ops.from_ufunc(np.sin)),
        numeric("cos", ops.from_ufunc(np.cos)),
        numeric("tan", ops.from_ufunc(np.tan)),
        numeric("sinh", ops.from_ufunc(np.sinh)),
        numeric("cosh", ops.from_ufunc(np.cosh)),
        numeric("tanh", ops.from_ufunc(np.tanh)),
        numeric("asinh", ops.from_ufunc(np.arcsinh)),
        numeric("asin", ops.from_ufunc(np.arcsin)),
        numeric("acos", ops.from_ufunc(np.arccos)),
        numeric("atan", ops.from_ufunc(np.arctan)),
        numeric("floor", ops.from_ufunc(np.floor)),
        numeric("sign", ops.from_ufunc(np.sign)),
        Function("round", _round, most_arguments=2),
        on_nodes("abs", graph.absolute),
        Function("where", _where, fewest_arguments=3, most_arguments=3),
        Function("any", _any),
        Function("all", _all),
        Function("count", _count),
        Function("sum", _sum),
        Function("prod", _product),
        Function("min", partial(_extreme, ops.MIN, ops.LOWER), most_arguments=_MANY),
        Function("max", partial(_extreme, ops.MAX, ops.HIGHER), most_arguments=_MANY),
        Function("nth", _nth, fewest_arguments=2, most_arguments=2),
        Function("entry", _entry, fewest_arguments=0, most_arguments=0),
        Function("delta_phi", kinematics.delta_phi, fewest_arguments=2, most_arguments=2),
        Function("delta_r", kinematics.delta_r, fewest_arguments=2, most_arguments=2),
        Function("mass", kinematics.mass, fewest_arguments=2, most_arguments=_MANY),
        Function("transverse_mass", kinematics.transverse_mass, fewest_arguments=2, most_arguments=2),
        Function("concat", concat, fewest_arguments=2, most_arguments=_MANY),
    )
}
_WRITTEN_OTHERWISE = {
    **dict.fromkeys(("len", "num", "size"), "count(x)"),
    "pow": "x ** y",
    "mt": "transverse_mass(a, b)",
    "pairs": "`for a, b in pairs(objects)`",
    "combinations": "`for a, b, c in combinations(objects, 3)`",
}
BUILT_IN_NAMES = frozenset([*FUNCTIONS, "zip", "sort", "stored", "best", "pairs", "combinations"])


def function_named(name: str, own_functions: Iterable[str] = ()) -> Function:
    if name in FUNCTIONS:
        return FUNCTIONS[name]
    if name in _WRITTEN_OTHERWISE:
        hint = f" Write {_WRITTEN_OTHERWISE[name]}."
    else:
        hint = suggest(name, [*sorted(BUILT_IN_NAMES), *own_functions])
    raise Misuse(f"there is no function {name} here.{hint}")
