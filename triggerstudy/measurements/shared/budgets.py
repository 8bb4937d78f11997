"""The limits of a study's `optimize.subject_to` that a plot can draw as a line."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from triggerstudy.base.columns import Chunk
from triggerstudy.base.errors import StudyError, Text
from triggerstudy.base.schema import Schema
from triggerstudy.config import units
from triggerstudy.display.numbers import Quantity
from triggerstudy.expressions import forms
from triggerstudy.expressions.compiler import Compiler
from triggerstudy.expressions.lookup import BranchLookup
from triggerstudy.expressions.program import ProgramBuilder
from triggerstudy.expressions.syntax import Syntax, inequalities, parse
from triggerstudy.measurements.shared.formulas import split_name
from triggerstudy.measurements.shared.planes import Limit
from triggerstudy.stats.estimate import Estimate

_SAME_AS = {"false_alarm_rate": "background_efficiency", "S": "signal_yield", "B": "background_yield"}


class Budget(NamedTuple):
    """A limit on one figure of the selection that is optimised."""

    menu: str | None  # None if that selection is the study's cuts
    limit: Limit  # its figure may also be "rate(PATH)" or "efficiency(SAMPLE)"


def budgets_in(definition: Mapping[str, Any]) -> tuple[Budget, ...]:
    """Those of a study as results record it."""
    optimize = definition.get("optimize") or {}
    constraints = optimize.get("subject_to")
    if not constraints:
        return ()
    if isinstance(constraints, str):
        constraints = [constraints]
    menu = optimize.get("menu")
    parameters = parameters_of(definition, menu)
    return tuple(Budget(menu, limit) for text in constraints for limit in limits_in(text, parameters))


def limits_in(constraint: str, parameters: Mapping[str, float]) -> list[Limit]:
    """One for each comparison of a figure with numbers and parameters. Any other is no line in a plot."""
    try:
        tree = parse(Text(constraint), units.RATES, labelled=("efficiency", "rate"))
    except StudyError:
        return []  # only the optimiser needs it to be valid, and it says what is wrong
    limits = []
    for test in tree.conjuncts():
        for inequality in inequalities(test):
            greater, lesser = inequality.margin.children
            for figure, bound, sign in ((lesser, greater, "≤"), (greater, lesser, "≥")):
                if not isinstance(figure, forms.Name) or figure.head in parameters:
                    continue
                value = _value_of(bound, Text(constraint), parameters)
                if value is not None:
                    limits.append(_limit(_SAME_AS.get(figure.head, figure.head), sign, value))
    return limits


def _limit(figure: str, sign: str, value: float) -> Limit:
    is_rate = split_name(figure).figure == "rate"
    amount = Quantity(Estimate(value, value, value), "Hz" if is_rate else "").text()
    if is_rate and sign == "≤":
        return Limit(figure, value, f"Budget: {amount}")
    return Limit(figure, value, f"Required: {sign} {amount}")


def _value_of(side: Syntax, text: Text, parameters: Mapping[str, float]) -> float | None:
    """None if that side of a comparison names a figure."""
    try:
        node = Compiler(BranchLookup(Schema(()), {}, "a limit"), {}, parameters).number(text, tree=side)
    except StudyError:
        return None
    builder = ProgramBuilder()
    slot = builder.add(node)
    value = float(builder.build().run(Chunk({}, 0, 1))[slot][0])
    return value if math.isfinite(value) else None


def parameters_of(definition: Mapping[str, Any], menu: str | None) -> dict[str, float]:
    """The parameters' values. A menu's own go before those of the menus that it extends, and then the study's."""
    written: dict[str, Any] = {}
    menus = dict(definition.get("menus") or {})
    while menu in menus:
        keys = menus.pop(menu)  # so that a circle of `extends` ends
        written = (keys.get("parameters") or {}) | written
        menu = keys.get("extends")
    written = (definition.get("parameters") or {}) | written
    return {name: float(each["value"] if isinstance(each, dict) else each) for name, each in written.items()}
