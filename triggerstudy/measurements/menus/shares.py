"""A menu's tallies under one set of prescales to its figures: the total, and each path's and group's share."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from triggerstudy.measurements.menus.full_menu import FullMenu
from triggerstudy.measurements.menus.named_sums import NamedSums
from triggerstudy.measurements.menus.prescaled import AcceptedTally
from triggerstudy.measurements.menus.result import Column, ColumnPath, Share
from triggerstudy.measurements.shared.performance import Performance, figure, performances
from triggerstudy.stats.metrics import Metrics
from triggerstudy.stats.population import Population
from triggerstudy.stats.prescales import Prescales, behind_prescale
from triggerstudy.stats.sums import Sums


def fields_of(result: Performance, kind: type[Performance] = Performance) -> dict[str, Any]:
    """The values of those of a result's fields that the class `kind` has."""
    return {field.name: getattr(result, field.name) for field in fields(kind)}


def after_prescales(counted: Sums, menu: FullMenu, highest: Any, varies: Any) -> Sums:
    """What paths accept, from their sums as they were counted.

    Fixed prescales are applied here. In a menu whose chances may vary between events they are in the sums already,
    which then only need to know each path's `highest` chance, and whether that `varies`.
    """
    if not menu.chances_may_vary:
        return behind_prescale(counted, highest)
    return counted.limited_to(np.where((highest < 1) | varies, highest, np.nan))


class MenuFigures:
    """`tallies` has one for each stratum of the population."""

    def __init__(
        self, population: Population, menu: FullMenu, prescales: Prescales, tallies: Sequence[AcceptedTally]
    ) -> None:
        self._population = population
        self._menu = menu
        self._prescales = prescales
        self._tallies = tallies

    def total(self) -> Performance:
        most = self._prescales.max_acceptance()
        passed = [self._prescales.sums(tally.total, most) for tally in self._tallies]
        return performances(Metrics(self._population, passed))[0]

    def paths(self) -> dict[str, Share]:
        return dict(zip(self._menu.paths, self._shares(*self._sums_of_paths())))

    def _sums_of_paths(self) -> tuple[list[Sums], list[Sums], list[Sums]]:
        """Their own, the pure and the proportional ones."""
        names = list(self._menu.paths)
        chance = self._prescales.effective
        shares = [tally.paths for tally in self._tallies]
        return (
            [after_prescales(each.own.of(names), self._menu, chance, self._prescales.varies) for each in shares],
            [self._prescales.sums(each.pure.of(names), chance) for each in shares],
            [self._prescales.sums(each.proportional.of(names), chance) for each in shares],
        )

    def groups(self) -> dict[str, Share]:
        names = list(self._menu.groups)
        if not names:
            return {}
        most = np.array([self._prescales.max_acceptance(paths) for paths in self._menu.groups.values()])

        def in_order(sums: NamedSums) -> Sums:
            return self._prescales.sums(sums.of(names), most)

        shares = self._shares(
            own=[in_order(tally.groups.own) for tally in self._tallies],
            pure=[in_order(tally.groups.pure) for tally in self._tallies],
            proportional=[in_order(tally.groups.proportional) for tally in self._tallies],
        )
        return dict(zip(names, shares))

    def _shares(self, own: list[Sums], pure: list[Sums], proportional: list[Sums]) -> list[Share]:
        population = self._population
        signals = [population.strata[number].sample for number in population.members("signal")]
        all_own = performances(Metrics(population, own))
        all_pure = performances(Metrics(population, pure))
        proportional_rates = figure(Metrics(population, proportional), "rate")
        shares = []
        for own_figures, alone, proportional_rate in zip(all_own, all_pure, proportional_rates):
            by_signal = {name: (alone.samples[name].signal or alone.samples[name]).efficiency for name in signals}
            shares.append(
                Share(
                    **fields_of(own_figures),
                    pure_rate=alone.rate,
                    proportional_rate=proportional_rate,
                    pure_efficiency=alone.efficiency,
                    pure_background_efficiency=alone.background_efficiency,
                    pure_efficiencies=by_signal,
                )
            )
        return shares

    def column(self) -> Column:
        """With only the main figures of each path, since a table may have many thousands of cells."""
        own, pure, proportional = [Metrics(self._population, sums) for sums in self._sums_of_paths()]
        figures = {
            "rate": figure(own, "rate"),
            "pure_rate": figure(pure, "rate"),
            "proportional_rate": figure(proportional, "rate"),
            "efficiency": figure(own, "efficiency"),
            "pure_efficiency": figure(pure, "efficiency"),
            "background_efficiency": figure(own, "background_efficiency"),
        }
        paths = {}
        for number, (name, path) in enumerate(self._menu.paths.items()):
            own_figures = {key: estimates[number] for key, estimates in figures.items()}
            paths[name] = ColumnPath(self._menu.prescale(path), **own_figures)
        return Column(self.total(), paths, self.groups())
