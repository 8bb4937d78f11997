"""Puts a turn-on's result together, from the tallies of its samples."""

from dataclasses import replace
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.measurements.shared.performance import noted
from triggerstudy.measurements.turn_ons.count import BinsTally, RegionTally, TurnOnTally
from triggerstudy.measurements.turn_ons.curves import Curve, curve_through, scaling_lines
from triggerstudy.measurements.turn_ons.efficiencies import Efficiencies, Outcomes, by_counting, by_subtracting
from triggerstudy.measurements.turn_ons.result import Binned, MassHistogram, Peak, Ratio, TurnOn
from triggerstudy.measurements.turn_ons.spec import PeakSpec, TurnOnSpec
from triggerstudy.stats import intervals, peaks, tis_tos
from triggerstudy.stats.cell_sums import CellSums
from triggerstudy.stats.estimate import Estimate, estimates
from triggerstudy.stats.intervals import Interval, Method
from triggerstudy.stats.population import Stratum


class StratumTally(NamedTuple):
    """What one sample, or one class of a labelled sample, gave."""

    stratum: Stratum
    tally: TurnOnTally

    def normalised(self, region: str | None) -> RegionTally:
        tally = self.tally.everywhere if region is None else self.tally.regions[region]
        scale = self.stratum.scale
        spectrum = tally.spectrum.scaled(scale) if tally.spectrum else None
        return RegionTally(tally.by_bin.scaled(scale), tally.in_all_bins().scaled(scale), spectrum)


def finished(name: str, spec: TurnOnSpec, measured: list[StratumTally], method: Method) -> TurnOn:
    """The whole turn-on, with its regions. `measured` has the turn-on's samples, and its template."""
    regions = {}
    for region in spec.regions:
        regions[str(region)] = _RegionMaker(spec, measured, region, method).family(f"{name}, {region}")
    return replace(_RegionMaker(spec, measured, None, method).family(name), regions=regions)


class _WantedCurve(NamedTuple):
    role: str
    members: list[StratumTally]


def _curves_wanted(spec: TurnOnSpec, measured: list[StratumTally]) -> dict[str, _WantedCurve]:
    """One for each sample, and one for each role whose samples are combined."""
    wanted: dict[str, _WantedCurve] = {}
    for each in measured:
        sample = each.stratum.sample
        if sample in wanted:  # a labelled sample is measured as one
            (signal,) = wanted[sample].members
            wanted[sample] = _WantedCurve("labelled", [StratumTally(signal.stratum, signal.tally + each.tally)])
        else:
            wanted[sample] = _WantedCurve(each.stratum.role, [each])
    for role in ("signal", "background", "data"):
        members = [each for each in measured if each.stratum.role == role]
        # Signal samples are different processes, so they are combined only on request.
        is_combined = role in (spec.ratio or ()) or (len(members) > 1 and role != "signal")
        if is_combined and role not in wanted:
            wanted[role] = _WantedCurve(role, members)
    return wanted


class _RegionMaker:
    """Makes the turn-on in one region, or everywhere."""

    def __init__(self, spec: TurnOnSpec, measured: list[StratumTally], region: str | None, method: Method) -> None:
        self._spec = spec
        # A method without a name gives no intervals. But fits need the bins' errors, and scaling lines the fits'.
        self._method = method if method.name else Method()
        self._method_of_fits = self._method if spec.thresholds else method
        self._wanted = _curves_wanted(spec, [each for each in measured if spec.measures(each.stratum.sample)])
        self._parts = {}
        for key, wanted in self._wanted.items():
            self._parts[key] = [each.normalised(region) for each in wanted.members]
        templates = [each for each in measured if each.stratum.sample == spec.template]
        self._template = templates[0].normalised(region) if templates else None

    def family(self, name: str) -> TurnOn:
        """The turn-on with all its thresholds, if it has any, and their scaling lines."""
        if not self._spec.thresholds:
            turn_on, _ = self._at_threshold(name, self._outcomes(thresholds_below=0))
            return turn_on
        members = {}
        curves = {}
        for threshold in self._spec.thresholds:
            key = f"{threshold:.12g}"
            outcomes = self._outcomes(thresholds_below=sorted(self._spec.thresholds).index(threshold))
            members[key], curves[key] = self._at_threshold(f"{name} > {key}", outcomes)
        scaling = {}
        for sample in self._wanted:
            lines = scaling_lines({key: own[sample] for key, own in curves.items()}, self._spec.scaling.points)
            if lines:
                scaling[sample] = lines
        return replace(self._blank(name), thresholds=members, scaling=scaling)

    def _outcomes(self, thresholds_below: int) -> Outcomes:
        if self._spec.tis_tos:
            return Outcomes(passing=tis_tos.IS_BOTH, counted=tis_tos.IS_TIS)
        thresholds_passed = np.arange(max(len(self._spec.thresholds), 1) + 1)
        return Outcomes(passing=thresholds_passed > thresholds_below, counted=thresholds_passed >= 0)

    def _at_threshold(self, name: str, outcomes: Outcomes) -> tuple[TurnOn, dict[str, Curve]]:
        curves = {sample: self._curve(sample, outcomes) for sample in self._wanted}
        samples = {sample: self._binned(name, sample, curve, outcomes) for sample, curve in curves.items()}
        ratio = None
        if self._spec.ratio:
            numerator, denominator = self._spec.ratio
            values = intervals.ratio(_efficiencies(samples[numerator]), _efficiencies(samples[denominator]))
            ratio = Ratio(str(numerator), str(denominator), estimates(values))
        return replace(self._blank(name), samples=samples, ratio=ratio), curves

    def _curve(self, sample: str, outcomes: Outcomes) -> Curve:
        parts = self._parts[sample]
        template = self._template.by_bin.cells if self._template else None
        efficiencies = self._measure(sample, [part.by_bin for part in parts], template, outcomes)
        spectra = [part.spectrum for part in parts if part.spectrum]
        if not spectra:
            return Curve(efficiencies)
        return curve_through(efficiencies, sum(spectra[1:], spectra[0]), self._spec, self._method_of_fits)

    def _measure(
        self, sample: str, parts: list[BinsTally], template: CellSums | None, outcomes: Outcomes
    ) -> Efficiencies:
        if not self._spec.peak:
            return by_counting(parts, outcomes, self._method)
        is_template = [each.stratum.sample for each in self._wanted[sample].members] == [self._spec.template]
        cells = template if template and is_template else sum(parts[1:], parts[0]).cells
        return by_subtracting(cells, template, outcomes.passing, self._method)

    def _integrated(self, sample: str, curve: Curve, outcomes: Outcomes) -> Estimate:
        if self._spec.tis_tos:
            found = tis_tos.integrated(curve.efficiencies.cells, self._method)
            (estimate,) = noted(found.efficiency, [found.doubt])
            return estimate
        template = self._template.in_all_bins().cells if self._template else None
        parts = [part.in_all_bins() for part in self._parts[sample]]
        (estimate,) = self._measure(sample, parts, template, outcomes).estimates()
        return estimate

    def _binned(self, name: str, sample: str, curve: Curve, outcomes: Outcomes) -> Binned:
        found = curve.efficiencies
        return Binned(
            role=self._wanted[sample].role,
            passed=found.passed.n.tolist(),
            total=found.total.n.tolist(),
            efficiency=found.estimates(),
            passed_weights=np.column_stack([found.passed.w, found.passed.w2x2]),
            total_weights=np.column_stack([found.total.w, found.total.w2x2]),
            fit=curve.fit,
            mean_x=curve.mean_x,
            integrated=self._integrated(sample, curve, outcomes),
            peaks=self._peaks([name, str(sample)], self._spec.peak, found, outcomes) if self._spec.peak else [],
            equivalent_entries=found.equivalent_entries,
        )

    def _peaks(self, labels: list[str], spec: PeakSpec, found: Efficiencies, outcomes: Outcomes) -> list[Peak]:
        subtraction = found.subtraction
        assert subtraction
        passing = _mass_histograms(found.cells, outcomes.passing, subtraction.passing)
        failing = _mass_histograms(found.cells, ~outcomes.passing, subtraction.failing)
        efficiencies = found.estimates()
        return [
            Peak(
                labels=[*labels, *bin_labels],
                mass_label=str(spec.mass),
                edges=peaks.mass_edges(spec.window),
                window=list(spec.window),
                passing=passing[number],
                failing=failing[number],
                efficiency=efficiencies[number],
                shape_error=float(np.sqrt(subtraction.shape_variance[number])),
            )
            for number, bin_labels in enumerate(_bin_labels(self._spec))
        ]

    def _blank(self, name: str) -> TurnOn:
        spec = self._spec
        x = str(spec.x)
        y = None if spec.y is None else str(spec.y)
        y_edges = None if spec.y_bins is None else np.array(spec.y_bins)
        return TurnOn(
            name=name,
            x_label=spec.x_label or x,
            edges=np.array(spec.bins),
            y_label=spec.y_label or y,
            y_edges=y_edges,
            x_variable=x,
            y_variable=y,
        )


def _efficiencies(curve: Binned) -> Interval:
    return Interval(*np.array([estimate.interval for estimate in curve.efficiency]).T)


def _bin_labels(spec: TurnOnSpec) -> list[tuple[str, ...]]:
    """For each bin, its range in each variable."""
    ranges = [[f"{low:g} ≤ {spec.x} < {high:g}" for low, high in pairwise(spec.bins)]]
    if spec.y_bins:
        ranges.append([f"{low:g} ≤ {spec.y} < {high:g}" for low, high in pairwise(spec.y_bins)])
    return list(product(*ranges))


def _mass_histograms(cells: CellSums, outcomes: Array, found: peaks.PeakYield) -> list[MassHistogram]:
    """One for each bin."""
    values = cells.w @ outcomes
    variances = cells.w2 @ outcomes
    return [
        MassHistogram(values[number], variances[number], background=found.background[number], fit=found.model[number])
        for number in range(len(values))
    ]
