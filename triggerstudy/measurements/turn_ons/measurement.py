"""A study's turn-ons, as one measurement."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from triggerstudy.base.errors import Text
from triggerstudy.expressions import graph
from triggerstudy.measurements.shared.record import Sections
from triggerstudy.measurements.turn_ons.count import BookedTurnOn, TurnOnCounter, TurnOnsTally, TurnOnTally
from triggerstudy.measurements.turn_ons.efficiencies import Part, binned, scaling_lines
from triggerstudy.measurements.turn_ons.result import Binned, Ratio, TurnOn
from triggerstudy.measurements.turn_ons.spec import TurnOnSpec
from triggerstudy.run.booking import Booking
from triggerstudy.run.measurement import Measurement
from triggerstudy.run.normalisation import Normalised
from triggerstudy.run.slices import Binning
from triggerstudy.stats import intervals
from triggerstudy.stats.estimate import estimates
from triggerstudy.stats.intervals import Interval, Method
from triggerstudy.stats.population import Stratum


class TurnOnMeasurement(Measurement[Sections]):
    name = "turn_ons"

    def __init__(self, specs: Mapping[Text, TurnOnSpec]) -> None:
        self._specs = specs

    def book(self, booking: Booking) -> TurnOnCounter:
        booked = {}
        for name, spec in self._specs.items():
            if spec.measures(booking.sample_name):
                with booking.faults.collect():
                    booked[str(name)] = _book(name, spec, booking)
        return TurnOnCounter(booked)

    def finish(self, sums: Normalised) -> Sections:
        tallies: list[TurnOnsTally] = sums.tallies(self.name)
        turn_ons = {}
        for name, spec in self._specs.items():
            measured = [
                _Measured(stratum, tally.turn_ons[name])
                for stratum, tally in zip(sums.population.strata, tallies)
                if name in tally.turn_ons
            ]
            maker = _TurnOnMaker(spec, _curves_wanted(spec, measured), sums.population.method)
            regions = {str(region): maker.family(f"{name}, {region}", region) for region in spec.regions}
            turn_ons[str(name)] = replace(maker.family(str(name), region=None), regions=regions)
        return {"turn_ons": turn_ons}


def _book(name: Text, spec: TurnOnSpec, booking: Booking) -> BookedTurnOn:
    loops = booking.compiler().loops(spec.loops, spec.where)
    event = booking.add(loops.event_numbers(), name)
    binnings = [Binning(booking.number(spec.x, loops=loops), spec.bins)]
    if spec.y is not None and spec.y_bins is not None:
        binnings.append(Binning(booking.number(spec.y, loops=loops), spec.y_bins))

    passes = []
    if spec.passes is not None:
        passes.append(booking.condition(spec.passes, loops=loops))
    if spec.score is not None:
        score = booking.compiler().number(spec.score, loops)
        for threshold in spec.thresholds:
            passes.append(booking.add(graph.compare(">", score, graph.constant(threshold)), spec.score))
    regions = {str(region): booking.condition(text, loops=loops) for region, text in spec.regions.items()}
    return BookedTurnOn(event, tuple(binnings), tuple(passes), regions, is_fitted=spec.model is not None)


class _Measured(NamedTuple):
    stratum: Stratum
    tally: TurnOnTally


class _WantedCurve(NamedTuple):
    role: str
    members: list[_Measured]


def _curves_wanted(spec: TurnOnSpec, measured: list[_Measured]) -> dict[str, _WantedCurve]:
    """One for each sample, and one for each role whose samples are combined."""
    wanted: dict[str, _WantedCurve] = {}
    for each in measured:
        sample = each.stratum.sample
        if sample in wanted:  # a labelled sample is measured as one
            (signal,) = wanted[sample].members
            wanted[sample] = _WantedCurve("labelled", [_Measured(signal.stratum, signal.tally + each.tally)])
        else:
            wanted[sample] = _WantedCurve(each.stratum.role, [each])
    for role in ("signal", "background", "data"):
        members = [each for each in measured if each.stratum.role == role]
        # Signal samples are different processes, so they are combined only on request.
        is_combined = role in (spec.ratio or ()) or (len(members) > 1 and role != "signal")
        if is_combined and role not in wanted:
            wanted[role] = _WantedCurve(role, members)
    return wanted


class _TurnOnMaker:
    def __init__(self, spec: TurnOnSpec, curves: dict[str, _WantedCurve], method: Method) -> None:
        self._spec = spec
        self._curves = curves
        self._method = method

    def family(self, name: str, region: str | None) -> TurnOn:
        """The turn-on in one region, or everywhere, with all its thresholds."""
        if not self._spec.thresholds:
            return self._at_threshold(name, region, 0)
        members = {}
        for number, threshold in enumerate(self._spec.thresholds):
            members[f"{threshold:.12g}"] = self._at_threshold(f"{name} > {threshold:.12g}", region, number)
        scaling = {}
        for curve in self._curves:
            lines = scaling_lines({float(key): member.samples[curve].fit for key, member in members.items()})
            if lines:
                scaling[curve] = lines
        return replace(self._blank(name), thresholds=members, scaling=scaling)

    def _at_threshold(self, name: str, region: str | None, threshold: int) -> TurnOn:
        samples = {}
        for key, curve in self._curves.items():
            parts = [
                Part(each.stratum, each.tally.everywhere if region is None else each.tally.regions[region])
                for each in curve.members
            ]
            samples[key] = binned(curve.role, parts, threshold, self._spec.model, self._method)
        ratio = None
        if self._spec.ratio:
            numerator, denominator = self._spec.ratio
            values = intervals.ratio(_efficiencies(samples[numerator]), _efficiencies(samples[denominator]))
            ratio = Ratio(str(numerator), str(denominator), estimates(values))
        return replace(self._blank(name), samples=samples, ratio=ratio)

    def _blank(self, name: str) -> TurnOn:
        spec = self._spec
        y_label = None if spec.y is None else spec.y_label or str(spec.y)
        y_edges = None if spec.y_bins is None else np.array(spec.y_bins)
        return TurnOn(name, spec.x_label or str(spec.x), np.array(spec.bins), y_label, y_edges)


def _efficiencies(curve: Binned) -> Interval:
    return Interval(*np.array([estimate.interval for estimate in curve.efficiency]).T)
