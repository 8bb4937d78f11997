"""Compiles a study for one sample and one schema."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from triggerstudy.config.menus import Decision, FullMenu, full_menu
from triggerstudy.config.schema import StudyConfig, TurnOn
from triggerstudy.errors import Faults, Text, error_at
from triggerstudy.events.lumi_mask import BLOCK_NAMES, RUN_NAMES, read_lumi_mask
from triggerstudy.expressions import graph
from triggerstudy.expressions.branches import Schema
from triggerstudy.expressions.compiler import Compiler, Context
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.program import ProgramBuilder, Slot
from triggerstudy.expressions.scores import Score
from triggerstudy.expressions.stored import Stored
from triggerstudy.expressions.syntax import parse
from triggerstudy.expressions.terms import EVENT
from triggerstudy.expressions.thresholds import Threshold, single_threshold
from triggerstudy.stats.prescales import Prescales
from triggerstudy.tallies.curves import PATH_CELLS, SCAN_CELLS, CurveCounter
from triggerstudy.tallies.decisions import CutCounter, MenuCounter, MenuSlots
from triggerstudy.tallies.events import Counter, Key
from triggerstudy.tallies.sample import Plan
from triggerstudy.tallies.turn_ons import TurnOnCounter

GENERATOR_WEIGHT = "genWeight"


@dataclass(frozen=True)
class CurveLabel:
    """What a curve's scores mean: events pass where `variable`, `operator`, threshold holds."""

    variable: str
    operator: str
    chosen: float | None


@dataclass(frozen=True)
class Compiled:
    plan: Plan
    curves: dict[Key, CurveLabel]
    has_generator_factor: bool  # whether the weight is a product with one plain genWeight


def prescales_of(menu: FullMenu, parameters: Mapping[str, float] | None = None) -> Prescales:
    seeds = list(menu.seeds)
    return Prescales.of(
        [menu.prescale(path, parameters) for path in menu.paths.values()],
        [-1 if path.seed is None else seeds.index(path.seed) for path in menu.paths.values()],
        [menu.prescale(seed, parameters) for seed in menu.seeds.values()],
    )


def groups_of(menu: FullMenu) -> dict[str, Any]:
    members = defaultdict(list)
    for number, path in enumerate(menu.paths.values()):
        if path.group is not None:
            members[str(path.group)].append(number)
    return {name: np.array(numbers) for name, numbers in members.items()}


class PlanBuilder:
    """Adds the parts of a study one by one, and collects their errors."""

    def __init__(self, study: StudyConfig, sample: Text, schema: Schema, source: str) -> None:
        self.study, self.sample_name, self.sample = study, sample, study.samples[sample]
        self.faults, self.program = Faults(), ProgramBuilder()
        self.counters: list[Counter] = []
        self.stored = Stored(schema, {name: _default(text) for name, text in self.sample.defaults.items()}, source)
        self.compiler = self.compiler_for(None)
        self._curves: dict[Key, CurveLabel] = {}
        self._scores: dict[tuple[Slot, bool, int], list[Key]] = defaultdict(list)

    def compiler_for(self, menu: FullMenu | None, fractional: frozenset[str] = frozenset()) -> Compiler:
        """Parameters are integers where they can be, except those named as `fractional`."""
        values = menu.parameters if menu else self.study.values()
        typed = {
            name: int(v) if v % 1 == 0 and abs(v) < 2**53 and name not in fractional else v
            for name, v in values.items()
        }
        return Compiler(self.stored, self.study.define | (menu.define if menu else {}) | self.sample.define, typed)

    def condition(self, text: Text, compiler: Compiler | None = None, loops: Context | None = None) -> Slot:
        with self.faults.collect():
            return self.program.add((compiler or self.compiler).condition(text, loops), text.place)
        return -1

    def number(self, text: Text, compiler: Compiler | None = None, loops: Context | None = None) -> Slot:
        with self.faults.collect():
            return self.program.add((compiler or self.compiler).number(text, loops), text.place)
        return -1

    def path(self, menu: FullMenu, path: Decision, compiler: Compiler) -> Node:
        return graph.all_of(compiler.condition(text) for text in (path.cut, menu.seed_cut(path)) if text is not None)

    def add_study(self) -> None:
        study = self.study
        defines = [study.define, self.sample.define, *(menu.define for menu in study.menus.values())]
        for text in (text for part in defines for text in part.values()):
            with self.faults.collect():
                parse(text)
        if cuts := [self._decision(("scan", name), self.compiler, cut, None) for name, cut in study.cuts.items()]:
            self.counters.append(CutCounter(tuple(cuts)))
        for name, scan in study.scans.items():
            with self.faults.collect():
                score, sign = self.compiler.number(scan.score), 1 if scan.keep == "above" else -1
                score = score if sign > 0 else graph.elementwise("negative", [score], score.kind)
                found = Threshold(Score(score, graph.MISSING, sign, True), " ".join(scan.score.split()), None)
                self._add_curve(("scan", name), found, scan.score)
        if study.menus:
            self.counters.append(MenuCounter({str(name): self._menu(name) for name in study.menus}))
        for name, turn_on in study.turn_ons.items():
            if not turn_on.samples or self.sample_name in turn_on.samples:
                with self.faults.collect():
                    self.counters.append(self._turn_on(name, turn_on))

    def _decision(self, key: Key, compiler: Compiler, cut: Text, seed: Text | None) -> Slot:
        """A cut or a path, and its curve if it has one."""
        with self.faults.collect():
            also = graph.TRUE if seed is None else compiler.condition(seed)
            decision = graph.all_of([compiler.condition(cut), also])
            if found := single_threshold(compiler, cut, self.study.parameters, also):
                self._add_curve(key, found, cut)
                decision = found.decision or decision
            return self.program.add(decision, cut.place)
        return -1

    def _add_curve(self, key: Key, found: Threshold, text: Text) -> None:
        score, key = found.score, tuple(map(str, key))
        cells = SCAN_CELLS if key[0] == "scan" else PATH_CELLS
        self._curves[key] = CurveLabel(found.variable, "<>"[score.sign > 0] + "=" * (not score.strict), found.value)
        self._scores[self.program.add(score.values, text.place), score.strict, cells].append(key)

    def _menu(self, name: Text) -> MenuSlots:
        menu = full_menu(self.study, name)
        compiler, slots = self.compiler_for(menu), []
        for seed in menu.seeds.values():
            self.condition(seed.cut, compiler)
        for path_name, path in menu.paths.items():
            slots.append(self._decision(("path", name, path_name), compiler, path.cut, menu.seed_cut(path)))
        axes = {str(key): (self.number(axis.x, compiler), axis.bins) for key, axis in menu.rate_vs.items()}
        return MenuSlots(tuple(slots), prescales_of(menu), tuple(groups_of(menu).values()), axes)

    def _turn_on(self, name: Text, turn_on: TurnOn) -> TurnOnCounter:
        loops = self.compiler.loops(turn_on.loops, turn_on.where)
        event = self.program.add(loops.scope.rows_in(EVENT), name.place)
        variables = (turn_on.x, turn_on.bins), (turn_on.y, turn_on.y_bins)
        axes = tuple((self.number(text, loops=loops), bins) for text, bins in variables if text is not None and bins)
        passes = [] if turn_on.passes is None else [self.condition(turn_on.passes, loops=loops)]
        if turn_on.score is not None:
            score = self.compiler.number(turn_on.score, loops)
            above = (graph.compare(">", score, graph.constant(threshold)) for threshold in turn_on.thresholds)
            passes = [self.program.add(node, turn_on.score.place) for node in above]
        regions = tuple(self.condition(text, loops=loops) for text in turn_on.regions.values())
        return TurnOnCounter(str(name), event, axes, tuple(passes), regions, turn_on.model is not None)

    def stored_number(self, names: tuple[str, ...]) -> Node | None:
        """The first of these that is a define, or a branch with one number per event."""
        for name in names:
            branch = self.stored.schema.find(name)
            if name in self.compiler.defines or (branch and branch.dtype and not branch.lists):
                return self.compiler.single(Text(f"`{name}`", self.sample_name.place))
        return None

    def _certified(self, mask: Text) -> Slot:
        numbers = []
        for names in (RUN_NAMES, BLOCK_NAMES):
            if (number := self.stored_number(names)) is None:
                message = f"a lumi mask needs the branch {names[0]}, and {self.stored.source} has none."
                raise error_at(mask, f"{message} If it has another name, add `{names[0]}: NAME` under define.")
            numbers.append(graph.unwrap(number)[0])
        return self.program.add(graph.node("certified", *numbers, kind=Kind.BOOL, data=read_lumi_mask(mask)))

    def _generator_factor(self) -> Node | None:
        """genWeight, if the weight is a product in which it stands once, as a plain factor."""
        if self.sample.weight is None or not self.sample.cross_section:
            return None
        pending = [self.compiler.single(self.sample.weight)]
        factors: list[Node] = []
        others: list[Node] = []
        while pending and len(factors) + len(others) < 1000:
            factor = pending.pop()
            if factor.op in ("*", "/"):
                pending.append(factor.args[0])
                (pending if factor.op == "*" else others).append(factor.args[1])
            else:
                (factors if _is_generator_weight(factor) else others).append(factor)
        return factors[0] if len(factors) == 1 and not any(map(_is_generator_weight, graph.in_order(others))) else None

    def build(self) -> Compiled:
        sample, certified, factor = self.sample, None, None
        weight = None if sample.weight is None else self.number(sample.weight)
        where, is_signal = (None if text is None else self.condition(text) for text in (sample.where, sample.is_signal))
        with self.faults.collect():
            certified = None if sample.lumi_mask is None else self._certified(sample.lumi_mask)
            factor = self._generator_factor()
        self.faults.raise_any()
        curves = [CurveCounter(*score, tuple(names)) for score, names in self._scores.items()]
        generator_weight = None if factor is None else self.program.add(factor)
        place = None if sample.weight is None else sample.weight.place
        counters = (*self.counters, *curves)
        plan = Plan(
            self.program.build(), sample.roles, counters, certified, weight, generator_weight, where, is_signal, place
        )
        return Compiled(plan, self._curves, factor is not None)


def _is_generator_weight(node: Node) -> bool:
    return node.op == "branch" and node.data == GENERATOR_WEIGHT


def _default(text: Text) -> Node:
    tree = parse(Text(text.replace(".nan", "nan"), text.place))
    negative = tree.form == "unary" and tree.value == "-"
    number = tree.children[0] if negative else tree
    if number.form == "name" and number.value.lower() == "nan":
        return graph.MISSING
    if number.form != "number":
        raise error_at(text, "a default is true, false, a number or nan.")
    return graph.constant(-number.value if negative else number.value)
