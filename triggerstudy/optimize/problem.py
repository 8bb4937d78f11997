"""What a study asks to have optimised, and what is collected from its events to do so."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from triggerstudy.base.columns import Array, TooManyRows
from triggerstudy.base.errors import Place, StudyError, Text, error_at
from triggerstudy.config.settings import Settings
from triggerstudy.expressions import graph
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.measurements.menus.full_menu import full_menu, prescale_value
from triggerstudy.measurements.menus.measurement import mark_prescales_used, refuse_changes_to_counting
from triggerstudy.measurements.menus.spec import MenuSpec
from triggerstudy.measurements.shared.goals import GoalCompiler
from triggerstudy.optimize.boxes import Boxes
from triggerstudy.optimize.regions import Region, RegionBuilder
from triggerstudy.optimize.spec import OptimizeSpec
from triggerstudy.run.booking import Booking
from triggerstudy.run.entries import Entries
from triggerstudy.run.measurement import Measurement
from triggerstudy.run.normalisation import Normalised
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.sums import Sums


class Problem(Measurement[Normalised]):
    name = "candidates"
    keeps_events = True

    def __init__(
        self,
        study: Settings,
        spec: OptimizeSpec,
        cuts: Mapping[Text, Text],
        menus: Mapping[Text, MenuSpec],
        curve_names: Collection[str],
    ) -> None:
        self.study, self.settings = study, spec
        self.cuts, self.menus, self.curve_names = cuts, menus, curve_names
        self._anchor = next(iter(study.samples))
        if not study.with_role("signal") or not study.with_role("background"):
            raise error_at(self._anchor, "an optimisation needs signal and background samples.")
        self.menu = None if self.settings.menu is None else full_menu(study, menus, self.settings.menu)
        self.start = self.menu.parameters if self.menu else study.scope().values()
        self.ranges = {str(name): np.array(p.grid()) for name, p in study.parameters.items() if p.grid()}
        # The starting value joins the grid, so that it can be quoted, but may be chosen only if it is on it.
        self.grids = {name: np.union1d(values, self.start[name]) for name, values in self.ranges.items()}
        self.used: set[str] = set()
        for decision in (*self.menu.seeds.values(), *self.menu.paths.values()) if self.menu else ():
            for value in self.grids.get(decision.prescale, ()):
                prescale_value(decision.prescale, {decision.prescale: value})
                self.used.add(str(decision.prescale))

        self._own_names = self.menu.own_names if self.menu else None
        self.goals = goals = GoalCompiler(
            study, self._own_names, self.menu.paths if self.menu else (), counts_data=False
        )
        signals = [f"efficiency(`{name}`)" for name in study.with_role("signal")]
        mean = goals.formula(Text(f"({' + '.join(signals)}) / {len(signals)}" if signals[1:] else "efficiency"))
        own, mean_text = self.settings.maximize, "mean signal efficiency" if signals[1:] else "efficiency"
        self.goal, self.goal_text = (mean, mean_text) if own is None else (goals.formula(own), str(own))
        # The front trades signal against background, so its goal may not hold the background too.
        is_signal_only = all(name.startswith("efficiency") for name in self.goal.names)
        self.front_goal, self.front_text = (self.goal, self.goal_text) if is_signal_only else (mean, mean_text)
        self.constraints = [each for text in self.settings.subject_to for each in goals.constraints(text)]

    def finish(self, sums: Normalised) -> Normalised:
        return sums

    def book(self, builder: Booking) -> "_CandidateCounter | None":
        fractional = frozenset(name for name, grid in self.grids.items() if (grid % 1).any())
        compiler, sample = builder.compiler(self._own_names, fractional), builder.sample
        for formula in (self.goal, *(constraint.margin for constraint in self.constraints)):
            self.goals.mark_used(formula, builder)
        for text in sample.counting_texts().values():
            if reached := builder.compiler().single(text).parameters & self.grids.keys():
                message = (
                    f"{min(reached)} has a range, so it may not reach where, only, weight or is_signal: it would change"
                )
                raise error_at(text, f"{message} what is being counted.")
        if self.menu:
            refuse_changes_to_counting(self.menu, builder)
            for path in self.menu.paths.values():
                mark_prescales_used(self.menu, path, builder)
            selections = [(self.menu.fires(path, compiler), path.cut) for path in self.menu.paths.values()]
        else:
            cuts = list(self.cuts.values())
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
            if not self.used and not variables and builder.sample_name == self._last_counted:
                raise self._nothing_free()
            return _CandidateCounter(regions, slots, self.study.statistics.seed)
        return None

    @property
    def _last_counted(self) -> Text:
        return [name for name, sample in self.study.samples.items() if sample.role != "data"][-1]

    def _nothing_free(self) -> StudyError:
        hint = " To optimise a menu, name it under `optimize: {menu: NAME}`." if self.menus and not self.menu else ""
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


@dataclass(frozen=True, eq=False)
class HalfTally(Accumulator):
    total: Sums
    whole: Sums
    pieces: list[Piece]


@dataclass(frozen=True, eq=False)
class CandidateTally(Accumulator):
    halves: dict[str, HalfTally]


@dataclass(frozen=True)
class _CandidateCounter:
    regions: tuple[Region, ...]
    variables: tuple[Slot, ...]
    seed: int

    def count(self, values: Values, events: Entries) -> CandidateTally:
        try:
            tables = [region.boxes(values) for region in self.regions]
        except TooManyRows as error:
            message = f"the combinations of different cuts multiply to {error.rows:,} in one chunk"
            raise StudyError(f"{message}. Narrow the parameters' ranges, or lower --chunk-size.") from None
        can_pass = np.zeros(events.size, bool)
        for table in tables:
            can_pass[table.event] = True
        training = in_training(self.seed, events.origin.identity, events.origin.first_entry, events.size)
        halves = {}
        for half, mask in (("train", training), ("test", ~training)):
            kept = events.where(mask & can_pass)
            assert kept.mask is not None
            number, paths = np.cumsum(kept.mask) - 1, []
            for table in tables:
                rows = np.flatnonzero(kept.mask.take(table.event))
                paths.append(table.taken(rows, number.take(table.event.take(rows)).astype(np.int32)))
            weight = np.broadcast_to(kept.weight, len(kept))
            variables = [kept.pick(values[slot]) for slot in self.variables]
            piece = Piece((events.origin.identity, events.origin.first_entry), weight, paths, variables)
            halves[half] = HalfTally(events.where(mask).sums(), events.whole.where(mask).sums(), [piece])
        return CandidateTally(halves)
