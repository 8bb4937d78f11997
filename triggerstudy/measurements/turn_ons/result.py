"""Binned efficiencies, their fits, their ratios, and the scaling line of a family of thresholds."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import Text
from triggerstudy.display.shown import Named, Shown
from triggerstudy.measurements.shared.performance import doubts, noted
from triggerstudy.measurements.turn_ons.spec import TurnOnSpec
from triggerstudy.run.normalisation import Normalised
from triggerstudy.stats import fits, intervals
from triggerstudy.stats.estimate import Estimate, Real, Reals, estimates
from triggerstudy.stats.intervals import Interval, Method
from triggerstudy.stats.metrics import Metrics, Population, Stratum

POOR_FIT = 0.01  # a p-value


@dataclass(frozen=True)
class Fit:
    """x50 and x95 are where the curve reaches those percentages of its plateau."""

    model: str
    plateau: Estimate = field(default_factory=Estimate)
    x50: Estimate = field(default_factory=Estimate)
    x95: Estimate = field(default_factory=Estimate)
    tail: Real = np.nan
    deviance: Real = np.nan
    degrees_of_freedom: int = 0
    p_value: Real = np.nan
    failure: str | None = None

    def __call__(self, x: Any) -> Array:
        return fits.turn_on(self.model, x, self.plateau.value, self.x50.value, self.x95.value, self.tail)


@dataclass(frozen=True)
class Binned:
    """With two variables, bins run through y within x."""

    role: str
    passed: list[int]
    total: list[int]
    efficiency: list[Estimate]
    passed_weights: Reals  # normalised Σw and Σw² in each bin
    total_weights: Reals
    fit: Fit | None
    mean_x: Reals | None = None  # of each bin's entries, where there is a fit


@dataclass(frozen=True)
class Ratio:
    numerator: str
    denominator: str
    values: list[Estimate]


@dataclass(frozen=True)
class Line:
    """offline = slope × threshold + offset"""

    slope: Real
    offset: Real


@dataclass(frozen=True, repr=False)
class TurnOn(Shown):
    name: str
    x_label: str
    edges: Reals
    y_label: str | None
    y_edges: Reals | None
    samples: dict[str, Binned] = field(default_factory=dict)  # and each role that has several, or is in the ratio
    ratio: Ratio | None = None
    thresholds: dict[str, "TurnOn"] = field(default_factory=dict)
    scaling: dict[str, dict[str, Line]] = field(default_factory=dict)  # by sample, then x50 or x95
    regions: dict[str, "TurnOn"] = field(default_factory=dict)

    def variants(self) -> dict[tuple[str, str], "TurnOn"]:
        """Those that hold efficiencies, by (region, threshold); either may be empty."""
        regions = {"": self, **self.regions}
        return {
            (r, t): each for r, region in regions.items() for t, each in (region.thresholds or {"": region}).items()
        }

    def to_hist(self, sample: str | None = None) -> tuple[Any, Any]:
        """The weighted `hist.Hist`s of passing and of all entries, for a sample or the only one."""
        from triggerstudy.measurements.turn_ons.exports import to_hists

        return to_hists(self, sample)


class TurnOns(Named[TurnOn]):
    pass


def turn_on_of(tallied: Normalised, name: Text, config: TurnOnSpec) -> TurnOn:
    blank = TurnOn(str(name), config.x_label or str(config.x), np.array(config.bins), None, None)
    if config.y_bins:
        blank = replace(blank, y_label=config.y_label or str(config.y), y_edges=np.array(config.y_bins))
    sources = _sources(tallied, name, config)

    def variant(region: int, selection: int, label: str) -> TurnOn:
        method = tallied.population.method
        samples = {
            key: _binned(role, parts, region, selection, config.model, method) for key, (role, parts) in sources.items()
        }
        ratio = None
        if config.ratio:
            sides = (Interval(*np.array([e.interval for e in samples[key].efficiency]).T) for key in config.ratio)
            ratio = Ratio(str(config.ratio[0]), str(config.ratio[1]), estimates(intervals.ratio(*sides)))
        return replace(blank, name=label, samples=samples, ratio=ratio)

    def family(region: int, label: str) -> TurnOn:
        if not config.thresholds:
            return variant(region, 1, label)
        members = {f"{t:.12g}": variant(region, i, f"{label} > {t:.12g}") for i, t in enumerate(config.thresholds, 1)}
        lines = {
            sample: _scaling({float(t): each.samples[sample].fit for t, each in members.items()}) for sample in sources
        }
        return replace(
            blank, name=label, thresholds=members, scaling={key: found for key, found in lines.items() if found}
        )

    regions = {str(region): family(number, f"{name}, {region}") for number, region in enumerate(config.regions, 1)}
    return replace(family(0, str(name)), regions=regions)


@dataclass(frozen=True)
class _Part:
    stratum: Stratum
    counts: Array
    spectrum: Array | None


def _sources(tallied: Normalised, name: Text, config: TurnOnSpec) -> dict[str, tuple[str, list[_Part]]]:
    parts = []
    for stratum in tallied.population.strata:
        tally = tallied.tallies[stratum.sample]
        if (counts := tally.get((stratum.role, "turn_on", name))) is not None:
            parts.append(_Part(stratum, counts, tally.get((stratum.role, "spectrum", name))))
    sources = {}
    for sample in dict.fromkeys(part.stratum.sample for part in parts):
        whole, *rest = (part for part in parts if part.stratum.sample == sample)
        for other in rest:  # a labelled sample is measured as one
            spectrum = None if other.spectrum is None else whole.spectrum + other.spectrum
            whole = _Part(whole.stratum, whole.counts + other.counts, spectrum)
        sources[sample] = tallied.samples[sample].role, [whole]
    for role in ("signal", "background", "data"):
        members = [part for part in parts if part.stratum.role == role]
        # Signal samples are different processes, so they are combined only on request.
        if role not in sources and (role in (config.ratio or ()) or (len(members) > 1 and role != "signal")):
            sources[role] = role, members
    return sources


def _binned(role: str, parts: list[_Part], region: int, selection: int, model: str | None, method: Method) -> Binned:
    population = Population(tuple(part.stratum for part in parts), method)
    passed, total = ([part.counts[region, k] for part in parts] for k in (selection, 0))
    metrics, members = Metrics(population, [intervals.as_sums(counts) for counts in passed], total), range(len(parts))
    efficiency = metrics.efficiency_of(members)
    passed_sum, total_sum = (
        np.sum([p.stratum.normalised(c) for p, c in zip(parts, counts)], axis=0) for counts in (passed, total)
    )
    fit = mean_x = None
    if model:
        spectrum = np.sum(
            [part.stratum.scale * part.spectrum[region] for part in parts if part.spectrum is not None], axis=0
        )
        fit = _fit(model, passed_sum, total_sum, spectrum, method)
        sizes, moments = spectrum[1:].sum(axis=2)
        mean_x = moments / np.where(sizes > 0, sizes, np.nan)
    notes = [
        note if value > 1 or value < 0 else None
        for note, value in zip(doubts(metrics, members, efficiency), efficiency.value)
    ]
    counts = (sums[:, 0].round().astype(int).tolist() for sums in (passed_sum, total_sum))
    return Binned(
        role, next(counts), next(counts), noted(efficiency, notes), passed_sum[:, 1:], total_sum[:, 1:], fit, mean_x
    )


def _fit(model: str, passed: Array, total: Array, spectrum: Array, method: Method) -> Fit:
    efficiency, _, events = intervals.moments(intervals.as_sums(passed), total)
    weights, sizes, moments = spectrum
    try:
        fit = fits.fit_turn_on(model, efficiency, events, moments / np.where(sizes > 0, sizes, 1), weights, method)
    except fits.FitFailed as failure:
        return Fit(model, failure=f"The fit failed: {failure}.")
    note = f"the {model} model describes these data poorly" if fit.p_value < POOR_FIT else None
    plateau, x50, x95 = (noted(interval, [note])[0] for interval in (fit.plateau, fit.x50, fit.x95))
    return Fit(
        model,
        plateau,
        x50,
        x95,
        fit.tail if model == "tail" else np.nan,
        fit.deviance,
        fit.degrees_of_freedom,
        fit.p_value,
    )


def _scaling(family: dict[float, Fit | None]) -> dict[str, Line]:
    fitted = {threshold: fit for threshold, fit in family.items() if fit and not fit.failure}
    lines = {}
    for name in ("x50", "x95") if len(fitted) > 1 else ():
        value, low, high = np.array([getattr(fit, name).interval for fit in fitted.values()]).T
        lines[name] = Line(*fits.straight_line(np.array(list(fitted)), value, high - low))
    return lines
