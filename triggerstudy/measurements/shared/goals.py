"""Expressions over the figures of a selection: what to maximise, constraints, and working points."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array, Chunk, Column
from triggerstudy.base.errors import Text, error_at, suggest
from triggerstudy.base.schema import Branch, Schema
from triggerstudy.config import units
from triggerstudy.expressions.compiler import Compiler
from triggerstudy.expressions.lookup import BranchLookup
from triggerstudy.expressions.program import Program, ProgramBuilder, Slot
from triggerstudy.expressions.syntax import Syntax, parse
from triggerstudy.stats.intervals import Interval
from triggerstudy.stats.metrics import FIGURES, Metrics

Figures = Callable[[str], Interval]  # by name, as `purity` or `efficiency(ttbar)`

_ENDS = ("value", "low", "high")
_DERIVED = {
    Text("significance"): Text("S / sqrt(S + B)"),
    Text("asimov"): Text("sqrt(2 * ((S + B) * log(1 + S / B) - S))"),
}
_OF_SIGNAL = ("efficiency", "miss_rate", "S")
OF_BACKGROUND = ("background_efficiency", "false_alarm_rate", "rejection", "rejection_factor", "rate", "B")


def split_name(name: str) -> tuple[str, str]:
    """`rate(SingleMu)` as its figure and its argument."""
    figure, _, argument = name.partition("(")
    return figure, argument[:-1]


def figures_of(metrics: Metrics) -> Figures:
    def figure(name: str) -> Interval:
        name, sample = split_name(name)
        if not sample:
            return getattr(metrics, {"S": "signal_yield", "B": "background_yield"}.get(name, name))
        own = [i for i, stratum in enumerate(metrics.population.strata) if stratum.sample == sample]
        return metrics.efficiencies[own[0]]  # of a labelled sample, its signal

    return figure


@dataclass(frozen=True)
class Formula:
    """One number for each selection."""

    program: Program
    slot: Slot

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(_figure_and_end(column)[0] for column in self.program.branches))

    @property
    def uses_ends(self) -> bool:
        return any(_figure_and_end(column)[1] in ("low", "high") for column in self.program.branches)

    @property
    def uses_bare(self) -> bool:
        return any(not _figure_and_end(column)[1] for column in self.program.branches)

    def __call__(self, figures: Figures, cautious: bool = False) -> Array:
        """With `cautious`, each figure is taken at the end of its interval that makes the result lowest."""
        known = {name: figures(name) for name in self.names}
        named = {column: _figure_and_end(column) for column in self.program.branches}
        values = {column: getattr(known[name], end or "value") for column, (name, end) in named.items()}
        if cautious:
            worst = {}
            for column in (column for column, (_, end) in named.items() if not end):
                _, low, high = known[column]
                at_low, at_high = (self._evaluate(values | {column: end}) for end in (low, high))
                worst[column] = np.where((at_high < at_low) | np.isnan(at_high), high, low)
            values |= worst
        return self._evaluate(values)

    def _evaluate(self, values: Mapping[str, Array]) -> Array:
        arrays = np.broadcast_arrays(*values.values())
        columns = {name: Column(np.ravel(array).astype(float, copy=False)) for name, array in zip(values, arrays)}
        return self.program.run(Chunk(columns, 0, arrays[0].size))[self.slot].reshape(arrays[0].shape)


def _figure_and_end(column: str) -> tuple[str, str]:
    name, _, end = column.rpartition(".")
    return (name, end) if end in _ENDS else (column, "")


@dataclass(frozen=True)
class Constraint:
    """One comparison. Its margin is positive where it holds with room to spare."""

    text: str
    margin: Formula
    strict: bool
    scale: float  # the size of its limit

    def holds(self, margin: Array) -> Array:
        return margin > 0 if self.strict else margin >= -1e-13


class GoalCompiler:
    def __init__(self, study: Any, paths: Collection[str] = ()) -> None:
        self._study, self._paths = study, paths

    def formula(self, text: Text) -> Formula:
        return self._formula(self._parsed(text), text)

    def constraints(self, text: Text) -> list[Constraint]:
        found = []
        for test in self._parsed(text).conjuncts():
            if test.form != "compare" or {"==", "!="} & set(test.value):
                raise error_at(text, "expected a comparison with <, <=, > or >=, as `rate <= 10 kHz`.", test.span)
            for op, sides in zip(test.value, pairwise(test.children)):
                margin = Syntax("chain", test.span, sides if ">" in op else sides[::-1], ("-",))
                scale = next((abs(side.value) for side in sides if side.form == "number" and side.value), 1)
                written = text[sides[0].span[0] : sides[1].span[1]]
                found.append(Constraint(written, self._formula(margin, text), "=" not in op, scale))
        return found

    def _parsed(self, text: Text) -> Syntax:
        tree = parse(text, units.RATES)
        for piece in tree.walk():
            if piece.form == "call" and piece.value in ("efficiency", "rate"):
                choices = self._study.samples if piece.value == "efficiency" else self._paths
                start, stop = piece.span
                name = text[text.index("(", text.index(piece.value, start)) + 1 : stop].rstrip(") ").strip(" `")
                name = piece.children[0].value if [child.form for child in piece.children] == ["name"] else name
                if name not in choices:
                    what = "sample" if piece.value == "efficiency" else "path of the optimised menu named"
                    raise error_at(text, f"there is no {what} {name}.{suggest(name, choices)}", piece.span)
                piece.form, piece.value, piece.children = "name", f"{piece.value}({name})", ()
            elif piece.form == "name":
                known = [*FIGURES, "S", "B", *_DERIVED, *self._study.parameters, "pi"]
                if piece.value not in known:
                    raise error_at(text, f"there is no figure {piece.value}.{suggest(piece.value, known)}", piece.span)
        return tree

    def _formula(self, tree: Syntax, text: Text) -> Formula:
        names = {
            *FIGURES,
            "S",
            "B",
            *(piece.value for piece in tree.walk() if piece.form == "name" and "(" in piece.value),
        }
        columns = [column for name in names for column in (name, *(f"{name}.{end}" for end in _ENDS))]
        stored = BranchLookup(
            Schema(tuple(Branch(column, "double", "float64") for column in columns)), {}, "the figures"
        )
        fixed = {str(name): p.value for name, p in self._study.parameters.items() if name not in names}
        node = Compiler(stored, _DERIVED, fixed).number(text, tree=tree)
        if ranged := [name for name in node.parameters if self._study.parameters[Text(name)].min is not None]:
            raise error_at(text, f"{ranged[0]} has a range, and only fixed parameters can stand here.", tree.span)
        builder = ProgramBuilder()
        slot = builder.add(node)
        formula = Formula(builder.build(), slot)
        if not formula.names:
            raise error_at(text, "this uses no figure of the selection, such as efficiency or rate.", tree.span)
        for name in formula.names:
            if reason := self._lacking(name):
                raise error_at(text, f"{name} needs {reason}.", tree.span)
        return formula

    def _lacking(self, name: str) -> str | None:
        study, (figure, argument) = self._study, split_name(name)
        if figure == "efficiency" and argument:
            return None
        roles = ["signal"] * (figure not in OF_BACKGROUND) + ["background"] * (figure not in _OF_SIGNAL)
        if missing := [role for role in roles if not study.with_role(role)]:
            return f"a {missing[0]} sample"
        found = {study.unit(study.samples[study.with_role(role)[0]]) for role in roles}
        if figure == "rate" and found != {"Hz"}:
            return "a background with a rate, or with cross-sections and an instantaneous luminosity"
        return "signal and background to be normalised alike" if len(found) > 1 else None


def check_working_points(study: Any) -> None:
    texts = [text for scan in study.scans.values() for text in scan.at]
    for menu in study.menus.values():
        texts += [*menu.at, *(text for path in menu.paths.values() if path for text in path.at)]
    for text in texts:
        GoalCompiler(study).constraints(text)
