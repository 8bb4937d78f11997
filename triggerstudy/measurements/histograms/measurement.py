"""A study's histograms, as a measurement."""

from collections.abc import Mapping

import numpy as np

from triggerstudy.base.errors import Text
from triggerstudy.expressions import graph
from triggerstudy.measurements.curves.count import SCAN_CELLS, book_decision
from triggerstudy.measurements.histograms.count import FixedBins, HistogramCounter, Variable
from triggerstudy.measurements.histograms.result import Histogram
from triggerstudy.measurements.histograms.spec import HistogramSpec
from triggerstudy.measurements.histograms.yields import contents_of
from triggerstudy.measurements.shared.record import Sections
from triggerstudy.run.booking import Booking, on_one_line
from triggerstudy.run.measurement import Measurement
from triggerstudy.run.normalisation import Normalised


class HistogramMeasurement(Measurement[Sections]):
    name = "histograms"

    def __init__(self, histograms: Mapping[Text, HistogramSpec], cuts: Mapping[Text, Text]) -> None:
        self._specs = {str(name): spec for name, spec in histograms.items()}
        self._cuts = {str(name): cut for name, cut in cuts.items()}

    def book(self, booking: Booking) -> HistogramCounter:
        counter = HistogramCounter({})
        for name, spec in self._specs.items():
            applied = spec.cuts_applied(name, list(self._cuts))
            conditions = [book_decision(booking, self._cuts[cut], SCAN_CELLS).passes for cut in applied]
            if spec.where is not None:
                conditions.append(booking.condition(spec.where))
            with booking.faults.collect():
                x, owner = booking_of(booking, spec.x)
                counter.histograms[name] = FixedBins(Variable(x, owner, tuple(conditions)), spec.bins)
        return counter

    def finish(self, sums: Normalised) -> Sections:
        histograms = {}
        for name, spec in self._specs.items():
            binned = [tally.histograms[name] for tally in sums.tallies(self.name)]
            label = spec.x_label or on_one_line(spec.x)
            histograms[name] = Histogram(name, label, "", np.array(spec.bins), **contents_of(binned, sums.population))
        return {"histograms": histograms}


def booking_of(booking: Booking, x: Text) -> tuple[int, int | None]:
    compiler = booking.compiler()
    term = compiler.term(x, booking.rows())
    if term.axis is None or term.value is None:
        return booking.add(compiler.number(x, booking.rows()), x), None
    return booking.add(graph.floating(graph.spread(term.value, term.size)), x), booking.add(term.axis.owner, x)
