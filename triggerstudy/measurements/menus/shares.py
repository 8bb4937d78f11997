"""One menu's tallies to its figures: the total, each path's and group's share, the overlaps, and the profiles."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from triggerstudy.measurements.menus.count import MenuTally, ProfileTally
from triggerstudy.measurements.menus.full_menu import FullMenu
from triggerstudy.measurements.menus.result import Overlaps, RateProfile, Share
from triggerstudy.measurements.menus.spec import RateAxisSpec
from triggerstudy.measurements.shared.performance import Performance, figure, performances
from triggerstudy.stats.estimate import Band
from triggerstudy.stats.intervals import Interval
from triggerstudy.stats.metrics import Metrics
from triggerstudy.stats.population import Population
from triggerstudy.stats.prescales import behind_prescale
from triggerstudy.stats.sums import Sums, total_of


def fields_of(result: Performance, kind: type[Performance] = Performance) -> dict[str, Any]:
    """The values of those of a result's fields that the class `kind` has."""
    return {field.name: getattr(result, field.name) for field in fields(kind)}


class MenuFigures:
    """`tallies` has one for each stratum of the population."""

    def __init__(self, population: Population, menu: FullMenu, tallies: Sequence[MenuTally]) -> None:
        self._population = population
        self._menu = menu
        self._prescales = menu.prescales
        self._tallies = tallies

    def total(self) -> Performance:
        most = self._prescales.max_acceptance()
        passed = [self._prescales.sums(tally.total, most) for tally in self._tallies]
        return performances(Metrics(self._population, passed))[0]

    def paths(self) -> dict[str, Share]:
        chance = self._prescales.effective
        shares = self._shares(
            own=[behind_prescale(tally.overlaps.mapped(np.diagonal), chance) for tally in self._tallies],
            pure=[self._prescales.sums(tally.pure, chance) for tally in self._tallies],
            proportional=[self._prescales.sums(tally.proportional, chance) for tally in self._tallies],
        )
        return dict(zip(self._menu.paths, shares))

    def groups(self) -> dict[str, Share]:
        names = list(self._menu.groups)
        if not names:
            return {}
        most = np.array([self._prescales.max_acceptance(paths) for paths in self._menu.groups.values()])

        def of_all_groups(sums: list[Sums]) -> Sums:
            return self._prescales.sums(Sums.combined(np.stack, sums), most)

        by_stratum = [[tally.groups[name] for name in names] for tally in self._tallies]
        shares = self._shares(
            own=[of_all_groups([group.own for group in groups]) for groups in by_stratum],
            pure=[of_all_groups([group.pure for group in groups]) for groups in by_stratum],
            proportional=[of_all_groups([group.proportional for group in groups]) for groups in by_stratum],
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

    def overlaps(self) -> Overlaps:
        chance = self._prescales.both()
        metrics = Metrics(self._population, [behind_prescale(tally.overlaps, chance) for tally in self._tallies])
        both = metrics.rate if self._population.has_rates else metrics.efficiency_of(self._cost_strata())
        return Overlaps(list(self._menu.paths), self._cost_name(), Band.of(both))

    def profile(self, name: str, axis: RateAxisSpec) -> RateProfile:
        tallies: list[ProfileTally] = [tally.rate_vs[name] for tally in self._tallies]
        events = [tally.whole if self._population.has_rates else tally.counted for tally in tallies]
        most = self._prescales.max_acceptance()
        chance = self._prescales.effective[:, np.newaxis]
        total = self._cost_in_bins([self._prescales.sums(tally.total, most) for tally in tallies], events)
        paths = self._cost_in_bins([behind_prescale(tally.paths, chance) for tally in tallies], events)
        bands = {path: Band.of(paths.at(number)) for number, path in enumerate(self._menu.paths)}
        return RateProfile(axis.x_label or str(axis.x), np.array(axis.bins), self._cost_name(), Band.of(total), bands)

    def _cost_in_bins(self, passed: list[Sums], events: list[Sums]) -> Interval:
        """The cost if all of the samples' events were like those in each bin."""
        population = self._population
        if not population.has_rates:
            return Metrics(population, passed, among=events).efficiency_of(self._cost_strata())
        # All of a labelled sample that fires is rate, so its signal is added to its background.
        fired = [total_of([passed[number] for number in own]) for own in population.streams()]
        backgrounds = population.members("background")
        streams = Population(tuple(population.strata[number] for number in backgrounds), population.method)
        share = Metrics(streams, fired, among=[events[number] for number in backgrounds]).background_efficiency
        return share.scaled(sum(stratum.whole_yield for stratum in streams.strata))

    def _cost_role(self) -> str:
        """The role that stands for what a selection lets through: the background, or the nearest that there is."""
        return next(role for role in ("background", "data", "signal") if self._population.members(role))

    def _cost_strata(self) -> list[int]:
        return self._population.members(self._cost_role())

    def _cost_name(self) -> str:
        if self._population.has_rates:
            return "rate"
        return "efficiency" if self._cost_role() == "signal" else f"{self._cost_role()}_efficiency"
