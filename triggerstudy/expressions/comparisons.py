"""Comparisons and `in`, of numbers and of text."""

from collections.abc import Sequence
from itertools import pairwise

from triggerstudy.expressions import graph, ops
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.terms import Misuse, Term, broadcast, innermost_rows


def compared(symbols: Sequence[str], terms: Sequence[Term]) -> Term:
    """`x > 1`, or a window such as `60 < m < 120`."""
    result, operands = broadcast(terms)
    tests = [_test(symbol, left, right) for symbol, (left, right) in zip(symbols, pairwise(operands))]
    return result.holding(graph.all_of(tests))


def among(terms: Sequence[Term], negated: bool) -> Term:
    """Whether the first is one of the others. As every comparison, `not in` is false for a missing value."""
    result, operands = broadcast(terms)
    value, *choices = operands
    if negated:
        return result.holding(graph.all_of(_test("!=", value, choice) for choice in choices))
    return result.holding(graph.any_of(_test("==", value, choice) for choice in choices))


def contained(value: Term, container: Term, negated: bool) -> Term:
    """Whether a value, or each of a list of values, is in a list that the events hold."""
    if container.axis is None:
        raise Misuse("`in` needs a list after it, such as [11, 13] or a branch of lists. For one value, write ==.")
    value = value.within(innermost_rows([value, container]))
    one_value = value.item() if value.axis else value
    equal = compared(["=="], [one_value, container])
    found = graph.reduce(ops.ANY, equal.number, equal.lists.owner, equal.rows.size)
    return value.holding(graph.all_of([graph.negation(found), value.present]) if negated else found)


def _test(symbol: str, left: Term, right: Term) -> Node:
    sides = (left.number_or_text, right.number_or_text)
    texts = [side for side in sides if side.kind is Kind.TEXT]
    if len(texts) == 1:
        raise Misuse('this compares text with a number. Text is written in quotes, as in name == "Signal".')
    if texts and symbol not in ("==", "!="):
        raise Misuse("text has no order. Compare it with ==, != or `in`.")
    return graph.compare(symbol, *sides)
