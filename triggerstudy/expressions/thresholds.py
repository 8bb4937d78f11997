"""Finds the one threshold that a cut's own text holds, which gives the cut a curve."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from triggerstudy.base.errors import Text
from triggerstudy.expressions import graph, scores
from triggerstudy.expressions.compiler import THRESHOLD, Compiler
from triggerstudy.expressions.graph import Node
from triggerstudy.expressions.program import constant_value
from triggerstudy.expressions.syntax import Syntax, parse


@dataclass(frozen=True)
class Threshold:
    score: scores.Score
    variable: str
    value: float | None
    decision: Node | None = None  # the cut itself, from the score that is computed anyway


class _Comparison(NamedTuple):
    variable: Syntax
    threshold: Syntax


def single_threshold(compiler: Compiler, text: Text, parameters: Collection[str], also: Node) -> Threshold | None:
    """The threshold of a cut that has compiled, taken together with the condition `also`."""
    tree, followed = parse(text), set()
    while tree.form == "name" and tree.value in compiler.defines and tree.value not in followed:
        followed.add(tree.value)
        tree = parse(text := compiler.defines[tree.value])
    found = _comparisons(compiler, tree, text)
    if len(found) > 1:
        # Beside a parameter, plain numbers are fixed requirements.
        found = [each for each in found if each.threshold.form == "name" and each.threshold.value in parameters]
        if len({each.threshold.value for each in found}) > 1:
            return None
    if not found or followed & {piece.value for piece in tree.walk() if piece.form == "name"}:
        return None
    cut = graph.all_of([compiler.condition(text, tree=tree, thresholds=[each.threshold for each in found]), also])
    loose = scores.loosened(cut, [THRESHOLD])
    if (score := scores.score(loose, THRESHOLD)) is None:
        return None
    value, (start, stop) = constant_value(score.threshold), found[0].variable.span
    # Loosening drops the checks on stored flags, and a score holds integers exactly only up to 2**53.
    is_same = loose is cut and abs(value) < 2**53
    decision = graph.compare(">" if score.strict else ">=", score.values, graph.constant(score.sign * value))
    return Threshold(score, " ".join(text[start:stop].split()), value, decision if is_same else None)


def _comparisons(compiler: Compiler, tree: Syntax, text: Text) -> list[_Comparison]:
    found = []
    for piece in (piece for piece in tree.walk() if piece.form == "compare"):
        for op, (left, right) in zip(piece.value, pairwise(piece.children)):
            constant = [compiler.is_constant(side, text) for side in (left, right)]
            if op not in ("==", "!=") and sum(constant) == 1:
                found.append(_Comparison(left, right) if constant[1] else _Comparison(right, left))
    thresholds = {each.threshold for each in found}

    def is_multiplicity(variable: Syntax) -> bool:
        """In `count(x > t) >= n`, the threshold is t."""
        return variable.form == "call" and variable.value == "count" and not thresholds.isdisjoint(variable.walk())

    return [each for each in found if not is_multiplicity(each.variable)]
