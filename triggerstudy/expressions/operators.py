"""What the operators do to each type of number."""

from triggerstudy.expressions import graph, ops
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.ops import Op
from triggerstudy.expressions.program import constant_value
from triggerstudy.expressions.terms import Misuse

_ARITHMETIC = {"+": ops.ADD, "-": ops.SUBTRACT, "*": ops.MULTIPLY, "/": ops.DIVIDE, "%": ops.REMAINDER, "**": ops.POWER}
_BITWISE = {"&": ops.BIT_AND, "|": ops.BIT_OR, "<<": ops.SHIFT_LEFT, ">>": ops.SHIFT_RIGHT}
_NOT_A_WEIGHT = (
    "this multiplies or divides by a number, which ROOT would take for a weight, and here it can only be true or "
    "false. Join conditions with `and`, and put factors in the sample's `weight`, or compare it: `!= 0`."
)


def condition(value: Node) -> Node:
    """A value where a truth value is wanted. Numbers that were hardly meant as one are refused."""
    if value.kind is Kind.BOOL:
        return graph.truth(value)
    if graph.unwrap(value).values.op is ops.INVERT:
        raise Misuse("~ flips every bit of an integer, so this is nearly always true. Write `not x`, or `x == 0`.")
    if _is_weighted(value):
        raise Misuse(_NOT_A_WEIGHT)
    return graph.truth(value)


def refuse_weighted_decision(value: Node) -> None:
    """Where a truth value and a number mean different things, as in count, a product of the two is unclear."""
    product = graph.before_gathering(value)
    if product.op is ops.MULTIPLY and any(factor.kind is Kind.BOOL for factor in product.args):
        raise Misuse(_NOT_A_WEIGHT)


def _is_weighted(value: Node) -> bool:
    """Whether it is a product or a ratio of numbers, or a sum of which one is a term."""
    pending = [value]
    seen = set()
    while pending:
        part = graph.before_gathering(pending.pop())
        if part in seen:
            continue
        seen.add(part)
        if part.op in (ops.MULTIPLY, ops.DIVIDE):
            return True
        if part.op in (ops.ADD, ops.NEGATIVE, ops.CAST):
            pending += part.args
        elif part.op is ops.WHERE:
            _test, *choices = part.args
            pending += choices
    return False


def unary(symbol: str, value: Node) -> Node:
    if symbol == "not" or (symbol == "~" and value.kind is Kind.BOOL):
        return graph.negation(condition(value))
    if symbol == "~":
        _require_integers(symbol, value)
        return graph.elementwise(ops.INVERT, [value], value.kind)
    if symbol == "-":
        return graph.elementwise(ops.NEGATIVE, [_signed(value)], value.kind if value.kind.floating else Kind.INT)
    return value


def binary(symbol: str, left: Node, right: Node) -> Node:
    if symbol in _BITWISE:
        return _bitwise(symbol, left, right)
    op = _ARITHMETIC[symbol]
    if op is ops.MULTIPLY and left.kind is Kind.BOOL and right.kind is Kind.BOOL:
        return _product_of_truths(left, right)
    if op in (ops.DIVIDE, ops.POWER) or left.kind.floating or right.kind.floating:
        return graph.elementwise(op, [left, right], Kind.DOUBLE)
    if op is ops.REMAINDER:
        return _integer_remainder(left, right)
    return _in_integers(op, left, right)


def common_kind(*values: Node) -> Kind:
    """The type that holds them all. float32 is kept if nothing wider is mixed in, as thresholds are rounded to it."""
    kinds = {value.kind for value in values}
    if len(kinds) == 1:
        return kinds.pop()
    if not all(kind.is_number for kind in kinds):
        raise Misuse("numbers cannot be mixed with text, or with lists of lists.")
    if {value.kind for value in values if not value.constant} == {Kind.SINGLE}:
        return Kind.SINGLE
    if any(kind.floating for kind in kinds):
        return Kind.DOUBLE
    none_is_negative = all(value.kind is Kind.UINT or _is_constant_at_least(value, 0) for value in values)
    return Kind.UINT if none_is_negative and Kind.UINT in kinds else Kind.INT


def _is_constant_at_least(value: Node, least: int) -> bool:
    return value.constant and constant_value(value) >= least


def fitting(value: Node, kind: Kind) -> Node:
    """A value that is about to become this type. An unsigned one that is too large stops the run, and does not wrap."""
    return _signed(value) if kind is Kind.INT else value


def _signed(value: Node) -> Node:
    return graph.elementwise(ops.SIGNED, [value], Kind.INT) if value.kind is Kind.UINT else value


def _in_integers(op: Op, left: Node, right: Node) -> Node:
    return graph.elementwise(op, [_signed(left), _signed(right)], Kind.INT)


def _product_of_truths(left: Node, right: Node) -> Node:
    """ROOT's users write `(a > 1) * (b > 2)` for `and`, so it stays a truth value."""
    factors = [graph.unwrap(left), graph.unwrap(right)]
    both = graph.all_of(factor.values for factor in factors)
    return graph.optional(both, graph.all_of(factor.present for factor in factors))


def _integer_remainder(left: Node, right: Node) -> Node:
    if left.kind is Kind.UINT and _is_constant_at_least(right, 1):
        return graph.elementwise(ops.REMAINDER, [left, right], Kind.UINT)
    return graph.optional(_in_integers(ops.REMAINDER, left, right), graph.compare("!=", right, graph.ZERO))


def _require_integers(symbol: str, *operands: Node) -> None:
    if any(operand.kind.floating for operand in operands):
        raise Misuse(
            f"{symbol} works on integers, and this is a floating-point number. Join conditions with and, or, not."
        )


def _bitwise(symbol: str, left: Node, right: Node) -> Node:
    _require_integers(symbol, left, right)
    if symbol in ("&", "|"):
        if Kind.BOOL in (left.kind, right.kind):
            word = "and" if symbol == "&" else "or"
            raise Misuse(f"{symbol} between a truth value and an integer looks only at the lowest bit. Write `{word}`.")
        is_unsigned = Kind.UINT in (left.kind, right.kind)
    else:
        # A constant is shifted as unsigned, so that 1 << 63 is positive.
        is_unsigned = left.kind is Kind.UINT or (symbol == "<<" and _is_constant_at_least(left, 0))
    return graph.elementwise(_BITWISE[symbol], [left, right], Kind.UINT if is_unsigned else Kind.INT)
