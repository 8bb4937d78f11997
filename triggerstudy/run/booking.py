"""Compiles a study for one sample and one schema."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from triggerstudy.base.errors import Faults, Text, error_at
from triggerstudy.base.schema import Schema
from triggerstudy.config.lumi_mask import BLOCK_NAMES, RUN_NAMES, read_lumi_mask
from triggerstudy.expressions import graph
from triggerstudy.expressions.compiler import Compiler, Context
from triggerstudy.expressions.graph import Node
from triggerstudy.expressions.lookup import BranchLookup, default_value
from triggerstudy.expressions.program import ProgramBuilder, Slot
from triggerstudy.expressions.scores import Score
from triggerstudy.expressions.syntax import parse
from triggerstudy.expressions.terms import EVENT
from triggerstudy.expressions.thresholds import Threshold, single_threshold
from triggerstudy.measurements.curves.count import PATH_CELLS, SCAN_CELLS, CurveCounter, CurveLabel
from triggerstudy.measurements.cuts.count import CutCounter
from triggerstudy.measurements.menus.count import MenuCounter, MenuSlots
from triggerstudy.measurements.menus.spec import Decision, FullMenu, full_menu, groups_of, prescales_of
from triggerstudy.measurements.turn_ons.count import TurnOnCounter
from triggerstudy.measurements.turn_ons.spec import TurnOnSpec
from triggerstudy.run.entries import Counter, Key
from triggerstudy.run.plan import Plan

GENERATOR_WEIGHT = "genWeight"


@dataclass(frozen=True)
class Compiled:
    plan: Plan
    curves: dict[Key, CurveLabel]
    has_generator_factor: bool  # whether the weight is a product with one plain genWeight


class PlanBuilder:
    """Adds the parts of a study one by one, and collects their errors."""

    def __init__(self, study: Any, sample: Text, schema: Schema, source: str) -> None:
        self.study, self.sample_name, self.sample = study, sample, study.samples[sample]
        self.faults, self.program = Faults(), ProgramBuilder()
        self.counters: list[Counter] = []
        self.stored = BranchLookup(
            schema, {name: default_value(text) for name, text in self.sample.defaults.items()}, source
        )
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
                score = score if sign > 0 else graph.negative(score)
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

    def _turn_on(self, name: Text, turn_on: TurnOnSpec) -> TurnOnCounter:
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
        return self.program.add(graph.certified(numbers[0], numbers[1], read_lumi_mask(mask)))

    def _generator_factor(self) -> Node | None:
        """genWeight, if the weight is a product in which it stands once, as a plain factor."""
        if self.sample.weight is None or not self.sample.cross_section:
            return None
        return graph.plain_factor(self.compiler.single(self.sample.weight), GENERATOR_WEIGHT)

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
