"""Finds the one threshold that a cut's own text holds, which gives the cut a curve."""

from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from triggerstudy.base.errors import Text
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions import forms, graph, scores
from triggerstudy.expressions.compiler import Compiler
from triggerstudy.expressions.context import Context
from triggerstudy.expressions.forms import Syntax
from triggerstudy.expressions.graph import Node
from triggerstudy.expressions.steps import constant_value
from triggerstudy.expressions.translation import THRESHOLD


@frozen
class Threshold:
    """A cut as a score and the value that it is cut at."""

    score: scores.Score
    variable: str  # the text of what is compared
    value: float | None
    decision: Node | None = None  # the cut itself, from the score that is computed anyway


class _Comparison(NamedTuple):
    variable: Syntax
    threshold: Syntax


def single_threshold(
    compiler: Compiler, text: Text, parameters: Collection[str], also: Node, loops: Context | None = None
) -> Threshold | None:
    """The threshold of a cut that has compiled, taken together with the condition `also`."""
    tree, context = compiler.written_out(text, loops)
    found = _comparisons(compiler, tree, context)
    if len(found) > 1:
        found = _with_the_one_parameter(found, parameters)
    if not found:
        return None
    context = replace(context, thresholds=[each.threshold for each in found])
    cut = graph.all_of([compiler.condition_in(tree, context), also])
    loose = scores.loosened(cut, [THRESHOLD])
    score = scores.score(loose, THRESHOLD)
    if score is None:
        return None

    value = constant_value(score.threshold)
    decision = None
    # Loosening drops the checks on stored flags, so then the cut must be evaluated as it was written.
    if loose is cut and abs(value) < graph.EXACT_INTEGERS:
        decision = graph.compare(">" if score.strict else ">=", score.values, graph.constant(score.sign * value))
    return Threshold(score, found[0].variable.as_written(context.text), value, decision)


def _comparisons(compiler: Compiler, tree: Syntax, context: Context) -> list[_Comparison]:
    """Each inequality between something that varies and a constant."""
    found = []
    for piece in tree.walk():
        if not isinstance(piece, forms.Comparison) or piece.is_equality:
            continue
        for left, right in pairwise(piece.operands):
            left_is_constant = compiler.is_constant(left, context)
            if left_is_constant != compiler.is_constant(right, context):
                found.append(_Comparison(right, left) if left_is_constant else _Comparison(left, right))
    thresholds = {each.threshold for each in found}

    def is_multiplicity(variable: Syntax) -> bool:
        """In `count(x > t) >= n`, the threshold is t."""
        is_count = isinstance(variable, forms.Call) and variable.function == "count"
        return is_count and not thresholds.isdisjoint(variable.walk())

    return [each for each in found if not is_multiplicity(each.variable)]


def _with_the_one_parameter(comparisons: list[_Comparison], parameters: Collection[str]) -> list[_Comparison]:
    """Those whose threshold is a parameter, if there is just one such. Beside it, numbers are fixed requirements."""
    chosen = []
    names = set()
    for each in comparisons:
        if isinstance(each.threshold, forms.Name) and each.threshold.dotted in parameters:
            chosen.append(each)
            names.add(each.threshold.dotted)
    return chosen if len(names) == 1 else []
