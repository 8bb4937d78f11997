"""What a study asks to have optimised, and what is collected from its events to do so."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array, TooManyRows
from triggerstudy.base.errors import Place, StudyError, Text, error_at
from triggerstudy.expressions import graph
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.measurements.menus.spec import full_menu, prescale_value
from triggerstudy.measurements.shared.goals import GoalCompiler
from triggerstudy.optimize.boxes import Boxes
from triggerstudy.optimize.regions import Region, RegionBuilder
from triggerstudy.optimize.spec import OptimizeSpec
from triggerstudy.run.booking import PlanBuilder
from triggerstudy.run.entries import Entries, Tally


class Problem:
    def __init__(self, study: Any) -> None:
        self.study, self.settings = study, study.optimize or OptimizeSpec()
        self._anchor = next(iter(study.samples))
        if not study.with_role("signal") or not study.with_role("background"):
            raise error_at(self._anchor, "an optimisation needs signal and background samples.")
        self.menu = None if self.settings.menu is None else full_menu(study, self.settings.menu)
        self.start = self.menu.parameters if self.menu else study.values()
        self.ranges = {str(name): np.array(p.grid()) for name, p in study.parameters.items() if p.grid()}
        # The starting value joins the grid, so that it can be quoted, but may be chosen only if it is on it.
        self.grids = {name: np.union1d(values, self.start[name]) for name, values in self.ranges.items()}
        self.used: set[str] = set()
        for decision in (*self.menu.seeds.values(), *self.menu.paths.values()) if self.menu else ():
            for value in self.grids.get(decision.prescale, ()):
                prescale_value(decision.prescale, {decision.prescale: value})
                self.used.add(str(decision.prescale))

        goals = GoalCompiler(study, self.menu.paths if self.menu else ())
        signals = [f"efficiency(`{name}`)" for name in study.with_role("signal")]
        mean = goals.formula(Text(f"({' + '.join(signals)}) / {len(signals)}" if signals[1:] else "efficiency"))
        own, mean_text = self.settings.maximize, "mean signal efficiency" if signals[1:] else "efficiency"
        self.goal, self.goal_text = (mean, mean_text) if own is None else (goals.formula(own), str(own))
        # The front trades signal against background, so its goal may not hold the background too.
        is_signal_only = all(name.startswith("efficiency") for name in self.goal.names)
        self.front_goal, self.front_text = (self.goal, self.goal_text) if is_signal_only else (mean, mean_text)
        self.constraints = [each for text in self.settings.subject_to for each in goals.constraints(text)]

    def add_candidates(self, builder: PlanBuilder) -> None:
        fractional = frozenset(name for name, grid in self.grids.items() if (grid % 1).any())
        compiler, sample = builder.compiler_for(self.menu, fractional), builder.sample
        for text in (text for text in (sample.where, sample.weight, sample.is_signal) if text is not None):
            if reached := builder.compiler.single(text).parameters & self.grids.keys():
                message = f"{min(reached)} has a range, so it may not reach where, weight or is_signal: it would change"
                raise error_at(text, f"{message} what is being counted.")
        if self.menu:
            selections = [(builder.path(self.menu, path, compiler), path.cut) for path in self.menu.paths.values()]
        else:
            cuts = list(self.study.cuts.values())
            selections = [(graph.all_of(map(compiler.condition, cuts)), [*cuts, self._anchor][0])]
        variables = [compiler.number(text) for text in self.settings.variables]
        for text, variable in zip(self.settings.variables, variables):
            if reached := variable.parameters & self.grids.keys():
                raise error_at(text, f"{min(reached)} has a range, so it may not stand in a variable; write a cut.")
        self.used |= {name for node, _ in selections for name in node.parameters if name in self.grids}
        if sample.role != "data":
            regions = tuple(
                RegionBuilder(builder.program, self.grids, text.place).region(node) for node, text in selections
            )
            slots = tuple(
                builder.program.add(node, text.place) for node, text in zip(variables, self.settings.variables)
            )
            builder.counters.append(_CandidateCounter(regions, slots, self.study.statistics.seed))
            if not self.used and not variables and builder.sample_name == self._last_counted:
                raise self._nothing_free()

    @property
    def _last_counted(self) -> Text:
        return [name for name, sample in self.study.samples.items() if sample.role != "data"][-1]

    def _nothing_free(self) -> StudyError:
        hint = (
            " To optimise a menu, name it under `optimize: {menu: NAME}`." if self.study.menus and not self.menu else ""
        )
        message = (
            f"nothing is free to optimise: no parameter of the {'menu' if self.menu else 'cuts'} has a min and a max. "
            f"Give one a range, or list `variables` under optimize.{hint}"
        )
        return StudyError(message, Place("optimize", self._anchor.place.file))


def in_training(seed: int, identity: str, first_entry: int, size: int) -> Array:
    """Which half each entry is in: SplitMix64 of its number, offset by the seed and the file."""
    offset = int.from_bytes(hashlib.sha256(f"{seed} {identity}".encode()).digest()[:8])
    mixed = np.arange(first_entry, first_entry + size, dtype=np.uint64) * 0x9E3779B97F4A7C15 + offset
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9
    return (mixed ^ mixed >> 27) * 0x94D049BB133111EB >= 2**63


@dataclass(frozen=True)
class Piece:
    """The events of one half of a chunk that pass anywhere in the grid, numbered from 0."""

    position: tuple[str, int]
    weight: Array
    paths: list[Boxes]
    variables: list[Array]


@dataclass(frozen=True)
class _CandidateCounter:
    regions: tuple[Region, ...]
    variables: tuple[Slot, ...]
    seed: int

    def count(self, values: Values, events: Entries) -> Tally:
        try:
            tables = [region.boxes(values) for region in self.regions]
        except TooManyRows as error:
            message = f"the combinations of different cuts multiply to {error.rows:,} in one chunk"
            raise StudyError(f"{message}. Narrow the parameters' ranges, or lower --chunk-size.") from None
        can_pass = np.zeros(events.size, bool)
        for table in tables:
            can_pass[table.event] = True
        training = in_training(self.seed, events.identity, events.first_entry, events.size)
        tally: Tally = {}
        for half, mask in (("train", training), ("test", ~training)):
            tally[half, "total"] = events.where(mask).counts()
            tally[half, "whole"] = (events if events.whole is None else events.whole).where(mask).counts()
            kept = events.where(mask & can_pass)
            assert kept.mask is not None
            number, paths = np.cumsum(kept.mask) - 1, []
            for table in tables:
                rows = np.flatnonzero(kept.mask.take(table.event))
                paths.append(table.taken(rows, number.take(table.event.take(rows)).astype(np.int32)))
            weight = np.broadcast_to(kept.weight, len(kept))
            variables = [kept.pick(values[slot]) for slot in self.variables]
            tally[half, "pieces"] = [Piece((events.identity, events.first_entry), weight, paths, variables)]
        return tally
