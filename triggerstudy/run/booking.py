"""Where measurements compile their expressions for one sample and one schema, and ask for the values."""

import copy
from collections.abc import Collection, Hashable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial

from triggerstudy.base.errors import Faults, Place, Text, error_at
from triggerstudy.base.schema import Schema
from triggerstudy.config.decisions import Ambiguous, FileDependent, with_paths_of_patterns
from triggerstudy.config.scope import Scope
from triggerstudy.config.settings import Settings
from triggerstudy.config.variations import ShiftSpec
from triggerstudy.expressions import graph, scores
from triggerstudy.expressions.compiler import Compiler, Context
from triggerstudy.expressions.graph import Node
from triggerstudy.expressions.lookup import BranchLookup, default_value
from triggerstudy.expressions.program import ProgramBuilder, Slot
from triggerstudy.expressions.syntax import parse
from triggerstudy.expressions.terms import Misuse, Term
from triggerstudy.run.requirements import Requirements

NO_SLOT = -1  # stands in after an error, so that booking can go on and find the other errors

Definition = dict[str, str]  # the texts that make up a selection, by labels such as "cut" and "define mu"


@dataclass
class _Compilation:
    """A compiler with the names of one menu under one variation, and what it has used."""

    scope: Scope
    compiler: Compiler
    used: set[str]  # the names that have been used so far
    shift: ShiftSpec | None  # held so that its id, by which this is found, is not given to another
    rows: Context | None = None
    decided: dict[str, Definition] = field(default_factory=dict)  # of each cut, path and menu that was used by name


class Booking:
    """Compiles texts into the one program of a sample's files, and hands back a slot for each value.

    Errors are collected in `faults`, so that one run reports them all. Where a method takes `menu`, that is the
    menu's own layer of names.
    """

    def __init__(self, settings: Settings, sample_name: Text, schema: Schema, source: str) -> None:
        self.settings = settings
        self.sample_name = sample_name
        self.sample = settings.samples[sample_name]
        self.shift: ShiftSpec | None = None  # the variation that is being booked
        self.faults = Faults()
        self.program = ProgramBuilder()
        self.requirements = Requirements()
        self.checked: set[Hashable] = set()  # lets a check that is asked for many times be made only once
        defaults = {str(name): default_value(text) for name, text in self.sample.defaults.items()}
        self.branches = BranchLookup(schema, defaults, source)
        self.decisions = with_paths_of_patterns(settings.decisions, schema)
        self._compilations: dict[Hashable, _Compilation] = {}
        self._recordings = ExitStack()
        self._marked: set[Place] = set()
        self._counted_events = graph.TRUE

    def varied(self, shift: ShiftSpec) -> "Booking":
        """A booking with a variation's names. It adds to the same program, which computes only what has changed."""
        other = copy.copy(self)
        other.shift = shift
        return other

    def rows(self, fractional: Collection[str] = ()) -> Context | None:
        """The objects or combinations that the study's `for` counts, or None if it counts events."""
        compilation = self._compilation(None, frozenset(fractional))
        if compilation.rows is None and self.settings.loops is not None:
            compilation.rows = compilation.compiler.loops(self.settings.loops, None)
        return compilation.rows

    def compiler(self, menu: Scope | None = None, fractional: Collection[str] = ()) -> Compiler:
        """Parameters are integers where they can be, except those named as `fractional`."""
        return self._compilation(menu, frozenset(fractional)).compiler

    def _compilation(self, menu: Scope | None, fractional: frozenset[str] = frozenset()) -> _Compilation:
        key = (menu, fractional, id(self.shift))
        if key not in self._compilations:
            scope = self.settings.scope(menu, self.sample, self.shift)
            parameters = scope.values()
            for name, value in parameters.items():
                if value % 1 == 0 and abs(value) < graph.EXACT_INTEGERS and name not in fractional:
                    parameters[name] = int(value)
            for text in scope.defines.values():
                with self.faults.collect():
                    parse(text)  # a slip is reported even in a define that nothing uses
            decisions = {name: partial(self._decision, name, menu, fractional) for name in self.decisions}
            compiler = Compiler(self.branches, scope.defines, parameters, self.settings.loaded_functions, decisions)
            compiler.call_only_on(self._counted_events)
            used = self._recordings.enter_context(compiler.recording())
            self._compilations[key] = _Compilation(scope, compiler, used, self.shift)
        return self._compilations[key]

    def decision(self, name: Text) -> Node:
        """Whether the cut, path or menu of this name passes each row, even where a branch has the same name."""
        try:
            return self._decision(name, None, frozenset()).number
        except Misuse as error:
            raise error_at(name, str(error)) from None

    def _decision(self, name: str, menu: Scope | None, fractional: frozenset[str]) -> Term:
        """A cut is read where it is named, as a define is. A path or a menu keeps the names of its own menu."""
        decision = self.decisions[name]
        if isinstance(decision, Ambiguous):
            choices = " or ".join(f"`{full_name}`" for full_name in decision.full_names)
            raise Misuse(f"several menus have a path {name}. Write {choices}.")
        user = self._compilation(menu, fractional)
        if not isinstance(decision, FileDependent):
            user.decided[name] = {f"decision {name}": on_one_line(decision)}
            # A menu starts from events, so its compiler never meets the study's `for`.
            return user.compiler.decision(decision, self.rows(fractional) if menu is None else None)

        in_files = decision.for_files(self)
        own = self._compilation(in_files.names, fractional)
        with own.compiler.recording() as used:
            fires = graph.spread(in_files.fires(own.compiler), graph.EVENTS)
        # A value that only one of the two menus sets must stay put when a curve or the optimiser moves the user's.
        shared = {parameter.place for parameter in user.scope.parameters}
        for parameter, value in own.scope.parameters.items():
            if parameter.place not in shared:
                fires = scores.with_value(fires, parameter, value)
        # Labelled apart, since the user's own parameters of the same names may have other values.
        parts = {f"{label} of {name}": text for label, text in self._definition(own, used).items()}
        user.decided[name] = {f"decision {name}": on_one_line(in_files.describe()), **parts}
        return Term(value=fires)

    def call_functions_only_on(self, events: Node) -> None:
        """From now on, no function is called for other events than these, whose values it may well refuse."""
        self._counted_events = graph.all_of([self._counted_events, events])
        for compilation in self._compilations.values():
            compilation.compiler.call_only_on(self._counted_events)

    def add(self, node: Node, text: Text) -> Slot:
        """Asks for a node's values. An error in evaluating it is reported at the text's place."""
        return self.program.add(node, text.place)

    def condition(self, text: Text, menu: Scope | None = None, loops: Context | None = None) -> Slot:
        """Asks for a truth value for each of the study's rows, or for each combination of `loops`."""
        with self.faults.collect():
            return self.add(self.compiler(menu).condition(text, loops or self.rows()), text)
        return NO_SLOT

    def number(self, text: Text, menu: Scope | None = None, loops: Context | None = None) -> Slot:
        """Asks for a number for each of the study's rows, or for each combination of `loops`."""
        with self.faults.collect():
            return self.add(self.compiler(menu).number(text, loops or self.rows()), text)
        return NO_SLOT

    def stored_number(self, usual_names: tuple[str, ...]) -> Node | None:
        """An event's run, lumi block or event number: the first of its usual names that the tree or a friend has."""
        compiler = self.compiler()
        prefixes = ["", *(f"{friend}." for friend in self.sample.friends)]
        for name in usual_names:
            for prefix in prefixes:
                if not compiler.has_number(prefix + name):
                    continue
                number = compiler.single(Text(f"`{prefix}{name}`", self.sample_name.place))
                # As a floating-point number, `lumi` is a luminosity.
                if name != "lumi" or not number.kind.floating:
                    return number
        return None

    @contextmanager
    def defining(self, menu: Scope | None = None) -> Iterator[Definition]:
        """Gives a dict, which afterwards holds every parameter, define, function and decision used meanwhile."""
        compilation = self._compilation(menu)
        definition: Definition = {}
        with compilation.compiler.recording() as used:
            yield definition
        definition.update(self._definition(compilation, used))

    def _definition(self, compilation: _Compilation, used: set[str]) -> Definition:
        definition = {}
        for name, value in compilation.scope.parameters.items():
            if name in used:
                definition[f"parameter {name}"] = f"{value:.12g}"
        for name, text in compilation.scope.defines.items():
            if name in used:
                kind = "correction" if compilation.compiler.corrects(name) else "define"
                owner = f" in {self.sample_name}" if name in self.sample.define else ""
                definition[f"{kind} {name}{owner}"] = on_one_line(text)
        for function in self.settings.loaded_functions.values():
            if f"{function.name}()" in used:
                definition[f"function {function.name}"] = function.description
        for decision, parts in compilation.decided.items():
            if decision in used:
                definition.update(parts)
        return definition

    def mark_used(self, key: Text) -> None:
        """Notes that something in the study has an effect. Defines and parameters are noted as they are compiled."""
        self._marked.add(key.place)

    def mark_parameters_used(self, names: Collection[str], menu: Scope | None = None) -> None:
        """Notes that parameters have an effect outside the events' expressions, as in a goal or a prescale."""
        if self.shift is not None:
            return  # those are taken at their nominal values
        for name in self._compilation(menu).scope.parameters:
            if name in names:
                self.mark_used(name)

    def used_places(self) -> set[Place]:
        """The places in the study of all that has had an effect so far. A define that replaces a branch counts."""
        places = set(self._marked)
        for each in self._compilations.values():
            places.update(name.place for name in each.scope.names() if name in each.used)
            if each.shift is None:
                places.update(name.place for name in each.scope.defines if each.compiler.corrects(name))
        return places


def on_one_line(text: str) -> str:
    return " ".join(text.split())
