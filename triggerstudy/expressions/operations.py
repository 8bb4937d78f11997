"""The types of operators and functions: terms in, a term out."""

from collections.abc import Callable, Sequence
from functools import partial, reduce

from triggerstudy.base.errors import suggest
from triggerstudy.expressions import graph, kernels
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.program import constant_value
from triggerstudy.expressions.terms import Misuse, Term, broadcast


def apply(operation: Callable[..., Node], *terms: Term) -> Term:
    rows, operands = broadcast(terms)
    return rows.holding(operation(*(operand.number for operand in operands)))


def condition(value: Node) -> Node:
    if graph.unwrap(value)[0].op == "~":
        raise Misuse("~ flips every bit of an integer, so this is nearly always true. Write `not x`, or `x == 0`.")
    return graph.truth(value)


def _signed(value: Node) -> Node:
    return graph.elementwise("signed", [value], Kind.INT) if value.kind is Kind.UINT else value


def unary(op: str, value: Node) -> Node:
    if op == "not" or (op == "~" and value.kind is Kind.BOOL):
        return graph.negation(condition(value))
    if op == "~":
        return _bitwise(op, value)
    if op == "-":
        return graph.elementwise("negative", [_signed(value)], value.kind if value.kind.floating else Kind.INT)
    return value


def binary(op: str, left: Node, right: Node) -> Node:
    if op in ("&", "|", "<<", ">>"):
        return _bitwise(op, left, right)
    if op in ("/", "**") or left.kind.floating or right.kind.floating:
        return graph.elementwise(op, [left, right], Kind.DOUBLE)
    if op != "%":
        return graph.elementwise(op, [_signed(left), _signed(right)], Kind.INT)
    if left.kind is Kind.UINT and right.constant and constant_value(right) > 0:
        return graph.elementwise(op, [left, right], Kind.UINT)
    remainder = graph.elementwise(op, [_signed(left), _signed(right)], Kind.INT)
    return graph.optional(remainder, graph.compare("!=", right, graph.constant(0)))


def _bitwise(op: str, *operands: Node) -> Node:
    kinds = {operand.kind for operand in operands}
    if any(kind.floating for kind in kinds):
        raise Misuse(f"{op} works on integers, and this is a floating-point number. Join conditions with and, or, not.")
    if op in ("&", "|") and Kind.BOOL in kinds:
        word = "and" if op == "&" else "or"
        raise Misuse(f"{op} between a truth value and an integer looks only at the lowest bit. Write `{word}`.")
    unsigned = op == "<<" and operands[0].constant and constant_value(operands[0]) >= 0  # so that 1 << 63 is positive
    if op in ("<<", ">>"):
        kinds = {operands[0].kind}
    return graph.elementwise(op, operands, Kind.UINT if unsigned or Kind.UINT in kinds else Kind.INT)


def _common_kind(*values: Node) -> Kind:
    """float32 is kept where nothing wider is mixed in, so that thresholds are still rounded to it."""
    kinds = {value.kind for value in values}
    if len(kinds) == 1:
        return kinds.pop()
    if {value.kind for value in values if not value.constant} == {Kind.SINGLE}:
        return Kind.SINGLE
    if any(kind.floating for kind in kinds):
        return Kind.DOUBLE
    is_unsigned = all(value.kind is Kind.UINT or (value.constant and constant_value(value) >= 0) for value in values)
    return Kind.UINT if is_unsigned and Kind.UINT in kinds else Kind.INT


def _where(test: Node, first: Node, second: Node) -> Node:
    return graph.choose(condition(test), first, second, _common_kind(first, second))


def _abs(value: Node) -> Node:
    return graph.elementwise("abs", [value], value.kind)


def _math(name: str, *values: Node) -> Node:
    return graph.elementwise(name, values, Kind.DOUBLE)


def _reduced(op: str, term: Term, value: Node) -> Term:
    return Term(term.scope, value=graph.reduce(op, value, term.lists.owner, term.scope.size))


def _any(term: Term) -> Term:
    return _reduced("any", term, term.present if term.fields else condition(term.number))


def _all(term: Term) -> Term:
    fails = graph.all_of([term.present, graph.negation(condition(term.number))])
    return apply(graph.negation, _reduced("any", term, fails))


def _count(term: Term) -> Term:
    is_truth = term.value is not None and term.value.kind is Kind.BOOL
    return _reduced("count", term, graph.truth(term.number) if is_truth else term.present)


def _sum(term: Term) -> Term:
    return _reduced("sum", term, term.number)


def _extreme(op: str, *terms: Term) -> Term:
    if len(terms) == 1:
        return _reduced(op, terms[0], terms[0].number)
    kind = _common_kind(*(term.number for term in terms))
    pairwise = "lower" if op == "min" else "higher"
    return apply(lambda *values: reduce(lambda a, b: graph.elementwise(pairwise, [a, b], kind), values), *terms)


def _nth(term: Term, rank: Term) -> Term:
    if not rank.number.constant or rank.number.kind is not Kind.INT or constant_value(rank.number) < 1:
        raise Misuse("nth(x, n) takes a whole number n: 1 for the highest, 2 for the second highest.")
    return Term(
        term.scope, value=graph.nth(term.number, term.lists.owner, term.scope.size, graph.unwrap(rank.number)[0])
    )


def _kinematics(op: str, wanted: Sequence[str], *terms: Term) -> Term:
    rows, objects = broadcast(terms)
    values = []
    for term in objects:
        if op == "delta_phi" and term.value is not None:
            values.append(term.value)
            continue
        names = {name.lower(): name for name in sorted(term.objects.names)}
        for field in wanted:
            if name := names.get(field) or (field == "mass" and names.get("m")):
                values.append(term.objects.get(name))
            elif field == "mass":
                values.append(graph.constant(0.0))
            else:
                raise Misuse(f"{op} needs the field {field}. Add it with zip(objects, {field}=...).")
    return rows.holding(graph.elementwise(op, values, Kind.DOUBLE))


_MANY = 20
# The function, and the fewest and most arguments that it takes.
_FUNCTIONS: dict[str, tuple[Callable[..., Term], int, int]] = {
    **{name: (partial(apply, partial(_math, name)), ufunc.nin, ufunc.nin) for name, ufunc in kernels.MATH.items()},
    "abs": (partial(apply, _abs), 1, 1),
    "where": (partial(apply, _where), 3, 3),
    "any": (_any, 1, 1),
    "all": (_all, 1, 1),
    "count": (_count, 1, 1),
    "sum": (_sum, 1, 1),
    "min": (partial(_extreme, "min"), 1, _MANY),
    "max": (partial(_extreme, "max"), 1, _MANY),
    "nth": (_nth, 2, 2),
    "delta_phi": (partial(_kinematics, "delta_phi", ["phi"]), 2, 2),
    "delta_r": (partial(_kinematics, "delta_r", ["eta", "phi"]), 2, 2),
    "mass": (partial(_kinematics, "mass", ["pt", "eta", "phi", "mass"]), 2, _MANY),
}
_OTHER_NAMES = {"len": "count(x)", "num": "count(x)", "pow": "x ** y", "pairs": "`for a, b in pairs(objects)`"}


def function(name: str, arguments: int) -> Callable[..., Term]:
    if name not in _FUNCTIONS:
        hint = f" Write {_OTHER_NAMES[name]}." if name in _OTHER_NAMES else suggest(name, [*_FUNCTIONS, "zip", "sort"])
        raise Misuse(f"there is no function {name} here.{hint}")
    call, fewest, most = _FUNCTIONS[name]
    if not fewest <= arguments <= most:
        wanted = f"{fewest} to {most}" if most > fewest else fewest
        raise Misuse(f"{name} takes {wanted} argument{'s' * (most > 1)}, not {arguments}.")
    return call
