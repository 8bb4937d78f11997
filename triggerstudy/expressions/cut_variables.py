"""Finds the variable of a window cut, such as the mass in `60 < mass < 120`, so that its distribution can be shown."""

import math
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from triggerstudy.base.errors import Text
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions import forms, graph, operators
from triggerstudy.expressions.compiler import Compiler
from triggerstudy.expressions.context import Context
from triggerstudy.expressions.forms import Syntax
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.program import constant_value
from triggerstudy.expressions.terms import Term, apply

_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


class Bound(NamedTuple):
    """Near this threshold, a cut keeps the values for which `x operator threshold` holds."""

    threshold: float
    operator: str

    @property
    def tie_lies_below(self) -> bool:
        """Whether a value that equals the threshold shares the fate of those below it."""
        return self.operator in (">", "<=")

    @property
    def between_integers(self) -> float:
        """The middle of the two integers that the cut divides: 3.5 for `n > 3`, and 2.5 for `n >= 3`."""
        if self.tie_lies_below:
            return float(np.floor(self.threshold)) + 0.5
        return float(np.ceil(self.threshold)) - 0.5


@frozen
class Window:
    """A variable that a cut bounds on both sides, to keep what lies between or what does not."""

    variable: str  # its text
    compared: str  # the text of what is compared: the same, or `abs(x - 91)`
    bounds: tuple[Bound, ...]  # the lower and the upper
    values: Term  # those that meet the rest of the cut; inside `any`, a list


class _Inequality(NamedTuple):
    compared: Syntax
    bound: Bound


class _Bounded(NamedTuple):
    variable: Syntax
    compared: Syntax
    bounds: list[Bound]
    tests: list[Syntax]  # the pieces of the cut that make the window


def window_of(compiler: Compiler, cut: Text, loops: Context | None) -> Window | None:
    """The window of a cut that has compiled, if it has exactly one."""
    tree, context = compiler.written_out(cut, loops)
    return _WindowFinder(compiler, context).window(tree)


@frozen
class _WindowFinder:
    compiler: Compiler
    context: Context

    def window(self, tree: Syntax) -> Window | None:
        if isinstance(tree, forms.Unary) and tree.operator == "not":
            inner = self.window(tree.operand)
            return None if inner is None else replace(inner, bounds=tuple(map(_negated, inner.bounds)))
        tree = _test_of_each_object(tree) or tree
        conditions = [tree.body, *tree.tests] if isinstance(tree, forms.Generator) else [tree]
        tests = [test for condition in conditions for test in condition.conjuncts()]
        windows = self._windows_among(tests)
        if len(windows) != 1:
            return None

        found = windows[0]
        other_tests = [test for test in tests if test not in found.tests]
        if isinstance(tree, forms.Generator):
            values = self._term(replace(tree, body=found.variable, tests=tuple(other_tests)))
        else:
            values = apply(_where_all_hold, self._term(found.variable), *map(self._term, other_tests))
        if found.variable is not found.compared:  # the cut subtracts the centre in double precision
            values = values.holding(graph.cast(values.number, Kind.DOUBLE))
        return Window(self._text(found.variable), self._text(found.compared), tuple(sorted(found.bounds)), values)

    def _windows_among(self, tests: list[Syntax]) -> list[_Bounded]:
        by_text: dict[str, _Bounded] = {}
        for test in tests:
            for compared, bound in self._inequalities(test):
                text = self._text(compared).replace(" ", "")
                if text not in by_text:
                    by_text[text] = _Bounded(variable=compared, compared=compared, bounds=[], tests=[])
                by_text[text].bounds.append(bound)
                by_text[text].tests.append(test)
        candidates = [self._around_centre(each) or each for each in by_text.values()]
        return [each for each in candidates if _is_window(each.bounds)]

    def _inequalities(self, test: Syntax) -> list[_Inequality]:
        """Those that make up a test, if it does nothing but compare one variable with constants."""
        if isinstance(test, forms.Logic) and test.word == "or":
            parts = [self._inequalities(operand) for operand in test.operands]
            found = [inequality for part in parts for inequality in part]
            variables = {self._text(each.compared) for each in found}
            return found if all(parts) and len(variables) == 1 else []
        if not isinstance(test, forms.Comparison) or test.is_equality:
            return []
        numbers = {operand: self._constant(operand) for operand in test.operands}
        if list(numbers.values()).count(None) != 1:
            return []
        found = []
        for operator, (left, right) in zip(test.operators, pairwise(test.operands)):
            left_number = numbers[left]
            right_number = numbers[right]
            if left_number is None and right_number is not None:
                found.append(_Inequality(left, Bound(right_number, operator)))
            elif right_number is None and left_number is not None:
                found.append(_Inequality(right, Bound(left_number, graph.MIRRORED[operator])))
        return found

    def _around_centre(self, bounded: _Bounded) -> _Bounded | None:
        """`abs(x - 91) < 15` as the two bounds on x."""
        match bounded.compared:
            case forms.Call(function="abs", arguments=[forms.Arithmetic(operators=["-" | "+"]) as difference]):
                variable, offset = difference.operands
            case _:
                return None
        if self._constant(offset) is None:
            variable, offset = offset, variable
        number = self._constant(offset)
        if number is None or len(bounded.bounds) != 1:
            return None
        centre = number if difference.operators[0] == "-" else -number
        half_width, operator = bounded.bounds[0]
        bounds = [Bound(centre - half_width, graph.MIRRORED[operator]), Bound(centre + half_width, operator)]
        return bounded._replace(variable=variable, bounds=bounds) if half_width > 0 else None

    def _constant(self, tree: Syntax) -> float | None:
        if not self.compiler.is_constant(tree, self.context):
            return None
        return float(constant_value(graph.floating(self.compiler.term(self.context.text, None, tree).number)))

    def _term(self, tree: Syntax) -> Term:
        return self.compiler.term(self.context.text, self.context, tree)

    def _text(self, tree: Syntax) -> str:
        return tree.as_written(self.context.text)


def _test_of_each_object(tree: Syntax) -> Syntax | None:
    """What stands inside `any(...)` or `count(...) >= n`."""
    match tree:
        case forms.Call(function="any", arguments=[test]):
            return test
        case forms.Comparison(operators=[">" | ">="], operands=[forms.Call(function="count", arguments=[test]), _]):
            return test
    return None


def _is_window(bounds: list[Bound]) -> bool:
    """Whether these are a lower and an upper bound, at two different finite values."""
    thresholds = {bound.threshold for bound in bounds if math.isfinite(bound.threshold)}
    directions = {bound.operator[0] for bound in bounds}  # < or >
    return len(bounds) == len(thresholds) == len(directions) == 2


def _negated(bound: Bound) -> Bound:
    return Bound(bound.threshold, _NEGATED[bound.operator])


def _where_all_hold(values: Node, *tests: Node) -> Node:
    return graph.optional(graph.floating(values), graph.all_of(map(operators.condition, tests)))
