"""A study's turn-ons, as one measurement."""

from collections.abc import Mapping

from triggerstudy.base.errors import Text
from triggerstudy.expressions import graph
from triggerstudy.measurements.shared.record import Sections
from triggerstudy.measurements.turn_ons.count import BookedTurnOn, Prescale, TurnOnCounter, TurnOnsTally
from triggerstudy.measurements.turn_ons.finishing import StratumTally, finished
from triggerstudy.measurements.turn_ons.spec import TurnOnSpec
from triggerstudy.run.booking import Booking
from triggerstudy.run.measurement import Measurement
from triggerstudy.run.normalisation import Normalised
from triggerstudy.run.slices import Binning
from triggerstudy.stats.peaks import mass_edges


class TurnOnMeasurement(Measurement[Sections]):
    name = "turn_ons"

    def __init__(self, specs: Mapping[Text, TurnOnSpec]) -> None:
        self._specs = specs

    def book(self, booking: Booking) -> TurnOnCounter:
        booked = {}
        for name, spec in self._specs.items():
            if spec.measures(booking.sample_name) or booking.sample_name == spec.template:
                with booking.faults.collect():
                    booked[str(name)] = _book(name, spec, booking)
        return TurnOnCounter(booked)

    def finish(self, sums: Normalised) -> Sections:
        tallies: list[TurnOnsTally] = sums.tallies(self.name)
        turn_ons = {}
        for name, spec in self._specs.items():
            measured = [
                StratumTally(stratum, tally.turn_ons[name])
                for stratum, tally in zip(sums.population.strata, tallies)
                if name in tally.turn_ons
            ]
            turn_ons[str(name)] = finished(str(name), spec, measured, sums.population.method)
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
    tis = None
    if spec.tis_tos:
        tis = booking.condition(spec.tis_tos.tis, loops=loops)
        passes.append(booking.condition(spec.tis_tos.tos, loops=loops))

    mass = None
    if spec.peak:
        mass = Binning(booking.number(spec.peak.mass, loops=loops), tuple(mass_edges(spec.peak.window).tolist()))
    prescale = None
    if spec.prescale is not None:
        prescale = Prescale(booking.number(spec.prescale, loops=loops), spec.prescale.place)
    regions = {str(region): booking.condition(text, loops=loops) for region, text in spec.regions.items()}
    return BookedTurnOn(
        event=event,
        binnings=tuple(binnings),
        passes=tuple(passes),
        tis=tis,
        mass=mass,
        prescale=prescale,
        regions=regions,
        is_curve=spec.is_curve,
    )
