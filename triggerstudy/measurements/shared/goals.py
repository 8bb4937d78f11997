"""Compiles expressions over the figures of a selection: goals, constraints, and working points."""

from collections.abc import Collection

from triggerstudy.base.errors import Span, Text, error_at, suggest
from triggerstudy.base.schema import Branch, Schema
from triggerstudy.config import units
from triggerstudy.config.scope import Scope
from triggerstudy.config.settings import Settings
from triggerstudy.expressions.compiler import Compiler
from triggerstudy.expressions.lookup import BranchLookup
from triggerstudy.expressions.program import ProgramBuilder
from triggerstudy.expressions.syntax import Syntax, inequalities, names_in, parse
from triggerstudy.measurements.shared.formulas import ENDS, OF_BACKGROUND, OF_SIGNAL, Constraint, Formula, split_name
from triggerstudy.run.booking import Booking
from triggerstudy.stats.metrics import FIGURES, YIELD_FIGURES

_FIGURES = (*FIGURES, *YIELD_FIGURES, "S", "B")


class GoalCompiler:
    """Compiles goals with a study's parameters, or with those of a `menu` where it has its own.

    `rate(PATH)` may name the `paths`. `efficiency(SAMPLE)` may name a data sample only if `counts_data`.
    """

    def __init__(
        self, settings: Settings, menu: Scope | None = None, paths: Collection[str] = (), counts_data: bool = True
    ) -> None:
        self._settings = settings
        self._menu = menu
        self._scope = settings.scope(menu)
        self._paths = paths
        self._counts_data = counts_data

    def formula(self, text: Text) -> Formula:
        return self._formula(self._parsed(text), text)

    def constraints(self, text: Text) -> list[Constraint]:
        """One for each comparison in the text."""
        found = []
        for test in self._parsed(text).conjuncts():
            comparisons = inequalities(test)
            if not comparisons:
                raise error_at(text, "expected a comparison with <, <=, > or >=, as `rate <= 10 kHz`.", test.span)
            for each in comparisons:
                start, stop = each.span
                scale = abs(each.limit or 1)
                found.append(Constraint(text[start:stop], self._formula(each.margin, text), each.strict, scale))
        return found

    def mark_used(self, formula: Formula, booking: Booking) -> None:
        """Notes that the formula's parameters have an effect."""
        booking.mark_parameters_used(formula.parameters, self._menu)

    def _parsed(self, text: Text) -> Syntax:
        tree = parse(text, units.RATES, labelled=("efficiency", "rate"))
        known = [*_FIGURES, *self._scope.parameters, "pi"]
        for name, span in names_in(tree):
            if "(" in name:
                self._check_argument(name, text, span)
            elif name not in known:
                raise error_at(text, f"there is no figure {name}.{suggest(name, known)}", span)
        return tree

    def _check_argument(self, name: str, text: Text, span: Span) -> None:
        figure, argument = split_name(name)
        samples = self._settings.samples
        if figure != "efficiency":
            if argument not in self._paths:
                message = f"there is no path of the optimised menu named {argument}."
                raise error_at(text, message + suggest(argument, self._paths), span)
        elif argument not in samples:
            raise error_at(text, f"there is no sample {argument}.{suggest(argument, samples)}", span)
        elif samples[Text(argument)].role == "data" and not self._counts_data:
            message = f"{argument} is data, which takes no part in an optimisation. Make it signal or background."
            raise error_at(text, message, span)

    def _formula(self, tree: Syntax, text: Text) -> Formula:
        # The figures are offered to the compiler as the branches of a file, so that goals are ordinary expressions.
        names = {*_FIGURES, *(use.name for use in names_in(tree) if "(" in use.name)}
        columns = [*names, *(f"{name}.{end}" for name in names for end in ENDS)]
        schema = Schema(tuple(Branch(column, "double", "float64") for column in columns))
        parameters = {name: value for name, value in self._scope.values().items() if name not in names}
        node = Compiler(BranchLookup(schema, {}, "the figures"), {}, parameters).number(text, tree=tree)

        for name in sorted(node.parameters):
            if self._settings.parameters[Text(name)].min is not None:
                raise error_at(text, f"{name} has a range, and only fixed parameters can stand here.", tree.span)
        builder = ProgramBuilder()
        slot = builder.add(node)
        formula = Formula(builder.build(), slot, node.parameters)
        problem = self._problem_with(formula.names)
        if problem:
            raise error_at(text, problem, tree.span)
        return formula

    def _problem_with(self, names: list[str]) -> str | None:
        """Why the study cannot give these figures together, if it cannot."""
        if not names:
            return "this uses no figure of the selection, such as efficiency or rate."
        for name in names:
            lacking = self._lacking(name)
            if lacking:
                return f"{name} needs {lacking}."
        figures = {split_name(name).figure for name in names}
        uses_signal_yield = bool(figures & {"S", "signal_yield"})
        uses_background_yield = bool(figures & {"B", "background_yield", "rate"})
        if uses_signal_yield and uses_background_yield and self._unit("signal") != self._unit("background"):
            return (
                "this sets the signal's yield beside the background's, which needs the two to be normalised alike. "
                "Give each sample a cross_section or a rate, or write efficiency in place of S."
            )
        return None

    def _lacking(self, name: str) -> str | None:
        """What the study would need to give this figure, in words; None if it has all that."""
        figure, argument = split_name(name)
        if figure == "efficiency" and argument:
            return None
        roles = ["signal", "background"]
        if figure in OF_SIGNAL:
            roles = ["signal"]
        elif figure in OF_BACKGROUND:
            roles = ["background"]
        for role in roles:
            if not self._settings.with_role(role):
                return f"a {role} sample"
        if figure == "rate" and self._unit("background") != "Hz":
            return "a background with a rate, or with cross-sections and an instantaneous luminosity"
        if len({self._unit(role) for role in roles}) > 1:
            return "signal and background to be normalised alike"
        return None

    def _unit(self, role: str) -> str:
        first = self._settings.with_role(role)[0]
        return self._settings.unit(self._settings.samples[first])
