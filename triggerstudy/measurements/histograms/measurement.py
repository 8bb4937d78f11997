"""A study's histograms, and the N−1 histograms of its cuts' variables, as a measurement."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import Text
from triggerstudy.expressions import forms
from triggerstudy.expressions.cut_variables import Bound
from triggerstudy.expressions.syntax import parse
from triggerstudy.measurements.cuts.count import CutCounter, CutTally
from triggerstudy.measurements.cuts.measurement import CutMeasurement
from triggerstudy.measurements.histograms.booking import HistogramBooking
from triggerstudy.measurements.histograms.count import HistogramCounter, HistogramTally
from triggerstudy.measurements.histograms.edges import CellGrid, chosen_bins
from triggerstudy.measurements.histograms.result import DECIDING_VALUE, CutEdge, Histogram
from triggerstudy.measurements.histograms.spec import HistogramSpec
from triggerstudy.measurements.histograms.spectrum import ChosenBins, CutVariable, Spectrum
from triggerstudy.measurements.histograms.yields import contents_of
from triggerstudy.measurements.shared.record import Sections
from triggerstudy.run.booking import Booking, on_one_line
from triggerstudy.run.measurement import Measurement
from triggerstudy.run.normalisation import Normalised
from triggerstudy.run.slices import Shift, Slice
from triggerstudy.stats.sums import Sums


class _Counted(NamedTuple):
    """What one slice has counted for a histogram whose bins are still open."""

    variable: CutVariable
    spectra: list[Spectrum]  # of each stratum


_Source = Callable[[Normalised, str], _Counted | None]


class HistogramMeasurement(Measurement[Sections]):
    """It reads the tallies of the cuts' measurement, which a study with cuts always has."""

    name = "histograms"

    def __init__(self, histograms: Mapping[Text, HistogramSpec], cuts: Mapping[Text, Text]) -> None:
        self._specs = {str(name): spec for name, spec in histograms.items()}
        self._cuts = {str(name): cut for name, cut in cuts.items()}

    def book(self, booking: Booking) -> HistogramCounter:
        return HistogramBooking(booking, self._specs, self._cuts).counter()

    def finish(self, sums: Normalised) -> Sections:
        histograms = {name: self._asked(name, spec, sums) for name, spec in self._specs.items()}
        if sums.slice.category is not None:  # a category has only the histograms that the study lists
            return {"histograms": histograms}
        for name in self._cuts:
            if name in self._specs:
                continue
            unasked = self._unasked(name, sums)
            if unasked is not None:
                histograms[name] = unasked
        return {"histograms": histograms}

    def _asked(self, name: str, spec: HistogramSpec, sums: Normalised) -> Histogram:
        x = on_one_line(spec.x)
        edges = np.array(spec.bins or ())
        empty = Histogram(name, spec.x_label or x, spec.selection_in_words(name), edges, {}, x_variable=x)
        if spec.bins is None:
            histogram = self._in_chosen_bins(empty, self._asked_spectra, sums)
            assert histogram is not None
        else:
            binned: list[Sums] = [tally.asked[name] for tally in sums.tallies(self.name)]
            histogram = replace(empty, **contents_of(binned, sums.population))
        if sums.nominal_results is not None:
            return replace(histogram, cut_edges=sums.nominal_results["histograms"][name].cut_edges)
        variable = self._cut_variable(sums, name) if name in self._cuts else None
        if variable is None or variable.text != x or (variable.is_score and not self._compares_plainly(name)):
            return histogram
        return replace(histogram, cut_edges=[_cut_edge(bound, histogram.edges) for bound in variable.bounds])

    def _unasked(self, name: str, sums: Normalised) -> Histogram | None:
        variable = self._cut_variable(sums, name)
        if variable is None:
            return None
        label = variable.text
        if variable.is_score and not self._compares_plainly(name):
            label += DECIDING_VALUE
        selection = f"all cuts but {name}" if len(self._cuts) > 1 else ""
        empty = Histogram(name, label, selection, np.array(()), {}, is_unasked=True)
        return self._in_chosen_bins(empty, self._cut_spectra, sums)

    def _compares_plainly(self, name: str) -> bool:
        """Whether a cut's score is what it compares, and not such as the highest of a list."""
        tree = parse(self._cuts[name])
        calls = {piece.function for piece in tree.walk() if isinstance(piece, forms.Call)}
        inequalities = sum(isinstance(piece, forms.Comparison) for piece in tree.walk())
        return inequalities <= 1 and (isinstance(tree, forms.Comparison) or calls.isdisjoint({"any", "all", "count"}))

    def _in_chosen_bins(self, empty: Histogram, source: _Source, sums: Normalised) -> Histogram | None:
        counted = source(sums, empty.name)
        if counted is None:
            return None
        if sums.nominal_results is None:
            bins, cut_edges = _bins_for(counted, source, empty.name, sums)
        elif empty.name in sums.nominal_results["histograms"]:
            # A variation keeps the nominal bins, so that the two can be compared bin by bin.
            nominal: Histogram = sums.nominal_results["histograms"][empty.name]
            cut_edges = nominal.cut_edges if nominal.is_unasked else []
            bounds = tuple(Bound(each.threshold, each.operator) for each in cut_edges)
            bins = ChosenBins(nominal.edges, nominal.holds_upper_edges, bounds)
        else:
            return None

        binned = []
        for stratum, spectrum in zip(sums.population.strata, counted.spectra):
            has_these_bounds = counted.variable.bounds == bins.bounds or not sums.is_varied(stratum.sample)
            binned.append(bins.sums(spectrum, counted.variable, has_these_bounds))
        contents = contents_of(binned, sums.population)
        return replace(
            empty, edges=bins.edges, cut_edges=cut_edges, holds_upper_edges=bins.holds_upper_edges, **contents
        )

    def _asked_spectra(self, sums: Normalised, name: str) -> _Counted:
        return _Counted(CutVariable(), [tally.asked[name] for tally in sums.tallies(self.name)])

    def _cut_spectra(self, sums: Normalised, name: str) -> _Counted | None:
        variable = self._cut_variable(sums, name)
        if variable is None:
            return None
        own: list[HistogramTally] = sums.tallies(self.name)
        if name in own[0].unasked:
            return _Counted(variable, [tally.unasked[name] for tally in own])
        of_cuts: list[CutTally] = sums.tallies(CutMeasurement.name)
        all_cuts = 2 * len(self._cuts) - 1  # the last of the cumulative selections
        spectra = []
        for tally in of_cuts:
            # With the other cuts applied, what passes this cut's one threshold is what passes all cuts.
            spectra.append(Spectrum(tally.curves.with_other_cuts[name].cells, above={"0": tally.passed[all_cuts]}))
        return _Counted(variable, spectra)

    def _cut_variable(self, sums: Normalised, name: str) -> CutVariable | None:
        """What a cut is on; None unless that is the same in every sample. A variation's thresholds may differ."""
        own: list[HistogramCounter] = sums.counters(self.name)
        of_cuts: list[CutCounter] = sums.counters(CutMeasurement.name)
        found = []
        for counter, cut_counter in zip(own, of_cuts):
            curve = cut_counter.cuts[name].curve
            if name in counter.windows:
                found.append(counter.windows[name])
            elif curve is not None and curve.label.chosen is not None:
                bound = Bound(curve.label.chosen, curve.label.operator)
                found.append(CutVariable(curve.label.variable, (bound,), is_score=True, sign=curve.label.sign))
            else:
                return None
        if len({(each.is_score, each.sign) for each in found}) > 1:
            return None
        if len({each.bounds for each in found}) == 1:
            return found[0]
        if sums.slice.shift is None:
            return None
        return replace(found[0], bounds=())


def _bins_for(counted: _Counted, source: _Source, name: str, sums: Normalised) -> tuple[ChosenBins, list[CutEdge]]:
    """The variations keep these bins, so the edges must suit their cells too."""
    tables = [spectrum.table for spectrum in counted.spectra]
    for variation, spec in sums.settings.variations.items():
        for direction in spec.shifts():
            varied = source(sums.in_slice(Slice(Shift(variation, direction), sums.slice.category)), name)
            if varied is not None:
                tables += [spectrum.table for spectrum in varied.spectra]
    cells = [spectrum.cells(counted.variable) for spectrum in counted.spectra]
    roles = [stratum.role for stratum in sums.population.strata]
    return chosen_bins(cells, roles, counted.variable, CellGrid.of(tables, counted.variable.sign))


def _cut_edge(bound: Bound, edges: Array) -> CutEdge:
    return CutEdge(bound.operator, bound.threshold, bound.threshold if bound.threshold in edges else None)
