"""A turn-on's tallies to its efficiencies, their fits, and the scaling lines through those."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from triggerstudy.measurements.shared.performance import doubts, noted
from triggerstudy.measurements.turn_ons.count import RegionTally, Spectrum
from triggerstudy.measurements.turn_ons.result import Binned, Fit, Line
from triggerstudy.stats import fits, intervals
from triggerstudy.stats.intervals import Method
from triggerstudy.stats.metrics import Metrics
from triggerstudy.stats.population import Population, Stratum
from triggerstudy.stats.sums import Sums, total_of

POOR_FIT = 0.01  # a p-value


class Part(NamedTuple):
    """One sample's share of a curve."""

    stratum: Stratum
    tally: RegionTally


def binned(role: str, parts: Sequence[Part], threshold: int, model: str | None, method: Method) -> Binned:
    """The efficiency of some samples together, for the threshold with this number."""
    population = Population(tuple(part.stratum for part in parts), method)
    members = range(len(parts))
    metrics = Metrics(
        population, [part.tally.passed[threshold] for part in parts], among=[part.tally.total for part in parts]
    )
    efficiency = metrics.efficiency_of(members)
    # Bins far below the threshold always have few passing events, so only a value outside [0, 1] is marked.
    all_doubts = doubts(metrics, members, efficiency)
    notes = [note if value < 0 or value > 1 else None for note, value in zip(all_doubts, efficiency.value)]

    passed = total_of([part.stratum.normalised(part.tally.passed[threshold]) for part in parts])
    total = total_of([part.stratum.normalised(part.tally.total) for part in parts])
    fit = None
    mean_x = None
    if model:
        spectra = [part.tally.spectrum.scaled(part.stratum.scale) for part in parts if part.tally.spectrum]
        spectrum = sum(spectra[1:], spectra[0])
        fit = _fit(model, passed, total, spectrum, method)
        sizes = spectrum.abs_w.sum(axis=1)
        mean_x = spectrum.abs_w_x.sum(axis=1) / np.where(sizes > 0, sizes, np.nan)
    return Binned(
        role=role,
        passed=passed.n.round().astype(int).tolist(),
        total=total.n.round().astype(int).tolist(),
        efficiency=noted(efficiency, notes),
        passed_weights=np.column_stack([passed.w, passed.w2]),
        total_weights=np.column_stack([total.w, total.w2]),
        fit=fit,
        mean_x=mean_x,
    )


def _fit(model: str, passed: Sums, total: Sums, spectrum: Spectrum, method: Method) -> Fit:
    found = intervals.moments(passed, total)
    x = spectrum.abs_w_x / np.where(spectrum.abs_w > 0, spectrum.abs_w, 1)
    try:
        fit = fits.fit_turn_on(
            model, found.value, found.effective_events, x, spectrum.w, method if method.name else Method()
        )
    except fits.FitFailed as failure:
        return Fit(model, failure=f"The fit failed: {failure}.")
    note = f"the {model} model describes these data poorly" if fit.p_value < POOR_FIT else None
    return Fit(
        model=model,
        plateau=noted(fit.plateau, [note])[0],
        x50=noted(fit.x50, [note])[0],
        x95=noted(fit.x95, [note])[0],
        tail=fit.tail if model == "tail" else np.nan,
        deviance=fit.deviance,
        degrees_of_freedom=fit.degrees_of_freedom,
        p_value=fit.p_value,
    )


def scaling_lines(by_threshold: Mapping[float, Fit | None]) -> dict[str, Line]:
    """The lines through x50 and through x95, if at least two thresholds have fits."""
    fitted = {threshold: fit for threshold, fit in by_threshold.items() if fit and not fit.failure}
    if len(fitted) < 2:
        return {}
    lines = {}
    for name in ("x50", "x95"):
        points = [getattr(fit, name) for fit in fitted.values()]
        values = np.array([point.value for point in points])
        widths = np.array([point.high - point.low for point in points])
        slope, offset = fits.straight_line(np.array(list(fitted)), values, widths)
        doubtful = [f"{threshold:.12g}" for threshold, point in zip(fitted, points) if point.note]
        note = f"the line goes through poor fits, at {', '.join(doubtful)}" if doubtful else None
        lines[name] = Line(slope, offset, note)
    return lines
