"""The tallies of a `rate_vs` to the rate in each bin, and to its fits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.measurements.menus.cost import cost_name, cost_strata
from triggerstudy.measurements.menus.full_menu import FullMenu
from triggerstudy.measurements.menus.profile_count import ProfileTally
from triggerstudy.measurements.menus.result import RateFit, RateProfile
from triggerstudy.measurements.menus.shares import after_prescales
from triggerstudy.measurements.menus.spec import RateAxisSpec
from triggerstudy.run.slices import refuse_too_many_values, sorted_keys
from triggerstudy.stats import pileup
from triggerstudy.stats.estimate import Band, Estimate, estimates
from triggerstudy.stats.intervals import Interval, quiet
from triggerstudy.stats.metrics import FEW_EVENTS, Metrics
from triggerstudy.stats.population import Population
from triggerstudy.stats.prescales import Prescales
from triggerstudy.stats.sums import Sums, total_of

_FITTED_POINTS = 25
_FURTHEST_TRUSTED = 1.5  # times the highest x in the data, or as far below the lowest
_LEAST_P_VALUE = 1e-3


class ProfileMaker:
    """`tallies` has one for each stratum. Under a variation, the bins are those of the `nominal` profile."""

    def __init__(
        self,
        population: Population,
        menu: FullMenu,
        prescales: Prescales,
        axis: RateAxisSpec,
        tallies: Sequence[ProfileTally],
        nominal: RateProfile | None,
    ) -> None:
        self._menu = menu
        self._prescales = prescales
        self._axis = axis
        self._tallies = tallies
        self._quantity = cost_name(population)
        # All of a labelled sample that fires is rate, so its signal is added to its background.
        self._streams = population.streams() or [[number] for number in cost_strata(population)]
        # The last stratum of each stream, its background, stands for it.
        strata = tuple(population.strata[own[-1]] for own in self._streams)
        self._population = Population(strata, population.method)
        self._unit = sum(stratum.whole_yield for stratum in strata) if population.has_rates else 1.0

        of_streams = [tallies[own[-1]] for own in self._streams]
        self._contents = [tally.whole if population.has_rates else tally.counted for tally in of_streams]
        found = {name for each in self._contents for name in each.sums.names[0]}
        self._bins = nominal.values if nominal and nominal.values is not None else sorted_keys(found)
        self._events = [each.sums.of(self._bins) for each in self._contents]

    def profile(self) -> RateProfile:
        axis = self._axis
        prescales = self._prescales
        most = prescales.max_acceptance()
        highest = prescales.effective[:, np.newaxis]
        total = []
        paths = []
        for own in self._streams:
            accepted = total_of([self._tallies[number].total.of(self._bins) for number in own])
            total.append(prescales.sums(accepted, most))
            counted = total_of([self._tallies[number].paths.of(list(self._menu.paths), self._bins) for number in own])
            paths.append(after_prescales(counted, self._menu, highest, prescales.varies[:, np.newaxis]))

        of_paths = self._in_bins(paths)
        profile = RateProfile(
            x_label=axis.x_label or str(axis.x or axis.by),
            x_variable=str(axis.x or axis.by),
            edges=np.array(axis.bins or range(len(self._bins) + 1), float),
            quantity=self._quantity,
            total=Band.of(self._in_bins(total)),
            paths={name: Band.of(of_paths.at(number)) for number, name in enumerate(self._menu.paths)},
        )
        if axis.by is not None:
            refuse_too_many_values(len(self._bins), axis.by.place)
            return replace(profile, values=self._bins)
        if not axis.extrapolate:
            return profile

        start = min(profile.edges[0], *axis.extrapolate)
        stop = max(profile.edges[-1], *axis.extrapolate)
        fitted_x = np.linspace(max(start, stop / 100), stop, _FITTED_POINTS)  # not from 0, where some shapes end
        (fit,) = self._fits([sums[np.newaxis] for sums in total], np.array([[most]]), fitted_x)
        return replace(
            profile,
            extrapolated_at=list(axis.extrapolate),
            extrapolated=fit.extrapolated,
            fitted_x=fitted_x,
            fit=fit,
            path_fits=dict(zip(self._menu.paths, self._fits(paths, highest, fitted_x))),
        )

    def _in_bins(self, passed: list[Sums]) -> Interval:
        """The cost if all of the samples' events were like those in each bin."""
        metrics = Metrics(self._population, passed, among=self._events)
        return metrics.efficiency_of(range(len(passed))).scaled(self._unit)

    def _normalised(self, of_streams: list[Sums]) -> Sums:
        return total_of([stratum.normalised(sums) for stratum, sums in zip(self._population.strata, of_streams)])

    @quiet
    def _fits(self, passed: list[Sums], highest: Array, fitted_x: Array) -> list[RateFit]:
        """For sums with the shape (selection, bin). `highest` is a column of the chances that their prescales allow."""
        wanted = np.array(self._axis.extrapolate)
        events = self._normalised(self._events)
        scales = np.array([stratum.scale for stratum in self._population.strata])
        x = scales @ np.array([each.x for each in self._contents]) / events.w  # the mean in each bin
        usable = np.flatnonzero((events.w > 0) & (x > 0))
        if len(usable) < pileup.FEWEST_BINS:
            unknown = Estimate(note=f"a fit needs events in {pileup.FEWEST_BINS} bins")
            no_fit = RateFit(shape=None, p_value=np.nan, extrapolated=[unknown] * len(wanted), band=None)
            return [no_fit] * len(highest)
        events = events[usable]
        x = x[usable]
        accepted = self._normalised(passed)[:, usable]

        # Weighted events count as so many of one weight that they have the same relative error.
        accepted_weight = accepted.w.sum(axis=1, keepdims=True)
        typical_weight = accepted.w2x2.sum(axis=1, keepdims=True) / accepted_weight
        weight = np.where(accepted_weight > 0, typical_weight, highest * events.w2.sum() / events.w.sum())
        fired = np.nan_to_num(np.maximum(accepted.w, 0) / weight)
        at = np.concatenate([wanted, fitted_x])
        found = pileup.extrapolated(fired, events.w / weight, x, at, self._population.method)
        cost = found.chance.clipped(highest).scaled(self._unit)

        at_wanted = slice(None, len(wanted))
        along_line = slice(len(wanted), None)
        fits = []
        for number, shape in enumerate(found.shapes):
            own = cost.at(number)
            p_value = float(found.p_value[number])
            doubt = _doubt_about_fit(fired[number].sum(), p_value) if highest[number] > 0 else None
            points = estimates(own.at(at_wanted))
            notes = [_doubt_about_distance(value, x) or doubt for value in wanted]
            noted = [replace(point, note=note) for point, note in zip(points, notes)]
            fits.append(RateFit(shape, p_value, noted, Band.of(own.at(along_line))))
        return fits


def _doubt_about_fit(effective_events: float, p_value: float) -> str | None:
    if effective_events < FEW_EVENTS:
        return "few effective events pass"
    return "none of the fitted shapes describes the bins" if p_value < _LEAST_P_VALUE else None


def _doubt_about_distance(value: float, x: Array) -> str | None:
    is_near = x.min() / _FURTHEST_TRUSTED <= value <= x.max() * _FURTHEST_TRUSTED
    return None if is_near else "so far from the data that the band may be too narrow"
