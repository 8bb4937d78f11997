"""Finds the one threshold that a cut's own text holds, which gives the cut a curve."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from triggerstudy.errors import Text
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
    cut = compiler.condition(text, tree=tree, thresholds=[each.threshold for each in found])
    score = scores.score(scores.loosened(graph.all_of([cut, also]), [THRESHOLD]), THRESHOLD)
    if score is None:
        return None
    start, stop = found[0].variable.span
    return Threshold(score, " ".join(text[start:stop].split()), constant_value(score.threshold))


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
