"""What a study asks to have optimised: its free parameters, its selection, its goal and its constraints."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import Place, StudyError, Text, error_at, listed
from triggerstudy.config.settings import Settings
from triggerstudy.expressions.graph import Node
from triggerstudy.measurements.menus.full_menu import FullMenu, full_menu
from triggerstudy.measurements.menus.spec import MenuSpec
from triggerstudy.measurements.shared.formulas import Constraint, Formula, split_name
from triggerstudy.measurements.shared.goals import GoalCompiler
from triggerstudy.optimize.collect import Collector
from triggerstudy.optimize.conditions import (
    Condition,
    counting_parameters,
    cuts_condition,
    fractional_in,
    path_conditions,
)
from triggerstudy.optimize.definitions import add_cut_definitions, add_path_definitions
from triggerstudy.optimize.grid_points import paths_named
from triggerstudy.optimize.grid_prescales import GridPrescales
from triggerstudy.optimize.grids import ParameterGrid
from triggerstudy.optimize.regions import RegionBuilder
from triggerstudy.optimize.spec import OptimizeSpec
from triggerstudy.run.booking import Booking, Definition
from triggerstudy.run.measurement import Measurement
from triggerstudy.run.normalisation import Normalised


class Goal(NamedTuple):
    """What is maximised, and what tables call it."""

    formula: Formula
    text: str


class Problem(Measurement[Normalised]):
    """The measurement that collects an optimisation's events. `outcome.optimized` then does the search.

    `curve_names` are those that the study's cuts and scans have taken, which a cut that is found may not have.
    """

    name = "halves"
    keeps_events = True
    is_sliced = False

    def __init__(
        self,
        settings: Settings,
        spec: OptimizeSpec,
        cuts: Mapping[Text, Text],
        menus: Mapping[Text, MenuSpec],
        curve_names: Collection[str],
    ) -> None:
        self.settings = settings
        self.spec = spec
        self.cuts = cuts
        self.menus = menus
        self.curve_names = curve_names
        first_sample = next(iter(settings.samples))
        if not settings.with_role("signal") or not settings.with_role("background"):
            raise error_at(first_sample, "an optimisation needs signal and background samples.")
        self.place = Place("optimize", first_sample.place.file)

        self._written_menu = None if spec.menu is None else full_menu(settings, menus, spec.menu)
        self.menu = self._written_menu  # booking replaces it with the one for the files
        self._first_files: str | None = None
        self._menu_names = self.menu.own_names if self.menu else None
        self._grids = _grids(settings, start=settings.scope(self._menu_names).values())
        self._used: set[str] = set()  # the parameters that reach the selection, which booking finds
        self._in_effect: set[str] = set()  # those of them that reach a path which is not switched off
        self.definitions: dict[str, Definition] = {}  # of each cut or path, which booking finds too

        self._goals = GoalCompiler(settings, self._menu_names, self.paths, counts_data=False)
        mean_efficiency = self._mean_efficiency()
        self.goal = mean_efficiency
        if spec.maximize is not None:
            self.goal = Goal(self._goals.formula(spec.maximize), str(spec.maximize))
        self.goal_is_signal_only = all(split_name(name).figure == "efficiency" for name in self.goal.formula.names)
        # The front trades signal against background, so its goal may not hold the background too.
        self.front_goal = self.goal if self.goal_is_signal_only else mean_efficiency
        self.constraints: list[Constraint] = []
        for text in spec.subject_to:
            self.constraints += self._goals.constraints(text)

    @property
    def paths(self) -> list[str]:
        """The names of the menu's paths; none if cuts are optimised."""
        return list(self.menu.paths) if self.menu else []

    @property
    def formulas(self) -> list[Formula]:
        """Those of the goal and of every constraint."""
        return [self.goal.formula, *(constraint.margin for constraint in self.constraints)]

    def free_grids(self) -> dict[str, ParameterGrid]:
        """Those of the parameters that have a range and reach the selection. They are known once it is booked."""
        grids = {name: grid for name, grid in self._grids.items() if name in self._used}
        for name in self.held_parameters():
            grids[name] = replace(grids[name], allowed=np.array([grids[name].start]))
        return grids

    def held_parameters(self) -> list[str]:
        """Those that reach only paths which are switched off. No event could speak for another value of theirs."""
        return [name for name in self._grids if name in self._used - self._in_effect]

    def background_budget(self, efficiency: float) -> Constraint:
        """A limit on the central value of the background's efficiency."""
        (constraint,) = self._goals.constraints(Text(f"background_efficiency.value <= {efficiency:.6e}"))
        return constraint

    def _mean_efficiency(self) -> Goal:
        """The default goal, in which each signal sample counts alike, whatever its normalisation."""
        signals = self.settings.with_role("signal")
        if len(signals) == 1:
            return Goal(self._goals.formula(Text("efficiency")), "efficiency")
        total = " + ".join(f"efficiency(`{name}`)" for name in signals)
        return Goal(self._goals.formula(Text(f"({total}) / {len(signals)}")), "mean signal efficiency")

    def book(self, booking: Booking) -> Collector | None:
        for formula in self.formulas:
            self._goals.mark_used(formula, booking)
        self._refuse_free_counting(booking)
        conditions = self._conditions(booking)
        if self.menu is None:
            add_cut_definitions(self.definitions, booking, self.cuts)
        else:
            add_path_definitions(self.definitions, booking, self.menu, self.paths)
        variables = [self._variable(text, booking) for text in self.spec.variables]
        for condition, is_off in zip(conditions, GridPrescales(self.menu, self._grids).always_off, strict=True):
            reached = condition.passes.parameters & self._grids.keys()
            self._used |= reached
            if not is_off:
                self._in_effect |= reached
        if booking.sample.role == "data":
            return None
        # Samples may define a name differently, so a parameter may yet be used by a later one.
        if not self._used and not variables and booking.sample_name == self._last_counted_sample():
            raise self._nothing_free()

        values = {name: grid.values for name, grid in self._grids.items()}
        regions = []
        for condition in conditions:
            builder = RegionBuilder(booking.program, values, condition.place)
            regions.append(builder.region(condition.passes, condition.size))
        slots = [booking.add(node, text) for node, text in zip(variables, self.spec.variables)]
        return Collector(tuple(regions), tuple(slots), self.settings.statistics.seed)

    def finish(self, sums: Normalised) -> Normalised:
        return sums

    def _refuse_free_counting(self, booking: Booking) -> None:
        for name, text in counting_parameters(booking).items():
            if name in self._grids:
                message = (
                    f"{name} has a range, so it may not reach where, only, weight, is_signal, event_id or for: "
                    "it would change what is being counted. Make it a cut, or look at it with `scan`."
                )
                raise error_at(text, message)

    def _conditions(self, booking: Booking) -> list[Condition]:
        fractional = fractional_in(self._grids)
        if self._written_menu is None:
            return [cuts_condition(booking, list(self.cuts.values()), fractional)]
        self.menu = self._with_first_files_paths(self._written_menu.for_files(booking), booking)
        self._refuse_rates_of_missing_paths()
        conditions = path_conditions(booking, self.menu, self.paths, fractional)
        prescales = GridPrescales(self.menu, self._grids)
        prescales.check()
        self._used |= prescales.parameters
        self._in_effect |= prescales.parameters
        return conditions

    def _with_first_files_paths(self, menu: FullMenu, booking: Booking) -> FullMenu:
        """All files' events are pooled path by path, so patterns must give each file the same paths, in one order."""
        if self._first_files is None:
            self._first_files = booking.branches.source
            return menu
        uneven = sorted(menu.paths.keys() ^ set(self.paths))
        if uneven:
            message = (
                f"only one of {self._first_files} and {booking.branches.source} has {listed(uneven)}. To optimise the "
                "menu, set each to null under `paths`, or give it a cut and the sample a value under `defaults`."
            )
            raise StudyError(message, self.place)
        return replace(menu, paths={name: menu.paths[name] for name in self.paths})

    def _refuse_rates_of_missing_paths(self) -> None:
        for formula in self.formulas:
            for path in paths_named(formula):
                if path not in self.paths:
                    raise StudyError(f"the seed {path} is neither emulated nor stored, so it has no rate.", self.place)

    def _variable(self, text: Text, booking: Booking) -> Node:
        variable = booking.compiler().number(text, booking.rows())
        reached = variable.parameters & self._grids.keys()
        if reached:
            raise error_at(text, f"{min(reached)} has a range, so it may not stand in a variable; write a cut.")
        return variable

    def _last_counted_sample(self) -> Text:
        counted = [name for name, sample in self.settings.samples.items() if sample.role != "data"]
        return counted[-1]

    def _nothing_free(self) -> StudyError:
        message = (
            f"nothing is free to optimise: no parameter of the {'menu' if self.menu else 'cuts'} has a min and a max. "
            "Give one a range, or list `variables` under optimize."
        )
        if self.menus and not self.menu:
            message += " To optimise a menu, name it under `optimize: {menu: NAME}`."
        return StudyError(message, self.place)


def _grids(settings: Settings, start: Mapping[str, float]) -> dict[str, ParameterGrid]:
    """Those of all the parameters that have a range."""
    grids = {}
    for name, parameter in settings.parameters.items():
        in_range: Array = np.array(parameter.grid())
        if len(in_range):
            # The starting value joins the grid so that it can be quoted, but may be chosen only if it is on it.
            values = np.union1d(in_range, start[name])
            allowed = np.searchsorted(values, in_range)
            grids[str(name)] = ParameterGrid(values, allowed, start=int(np.searchsorted(values, start[name])))
    return grids
