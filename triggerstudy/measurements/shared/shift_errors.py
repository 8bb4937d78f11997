"""Gives the figures under a variation the statistical errors of their shifts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.measurements.shared.performance import Performance, SamplePerformance
from triggerstudy.run.normalisation import Normalised
from triggerstudy.stats.estimate import Estimate
from triggerstudy.stats.metrics import FIGURES, YIELD_FIGURES, Metrics
from triggerstudy.stats.shifts import PairedShift, Products
from triggerstudy.stats.sums import Sums


class ShiftedSelections(NamedTuple):
    """Some selections under one shift."""

    sums: Normalised
    metrics: Metrics  # with a denominator for each selection
    products: Sequence[Products | None]  # of each stratum; None where nothing was paired


def paired(nominal: Metrics, shifts: Sequence[ShiftedSelections]) -> PairedShift:
    """The selections of all the shifts, one after another, since numpy takes no longer for many than for a few."""
    products = []
    for number, stratum in enumerate(nominal.population.strata):
        of_shifts = []
        for shift in shifts:
            if not shift.sums.is_varied(stratum.sample):
                of_shifts.append(Products.of_unvaried(nominal.passed[number], nominal.totals[number]))
            else:
                of_shifts.append(shift.products[number] or Products.zeros(*nominal.shape))
        products.append(Products.joined(of_shifts))
    before = _joined([nominal] * len(shifts))
    return PairedShift(before, _joined([shift.metrics for shift in shifts]), products)


def _joined(parts: Sequence[Metrics]) -> Metrics:
    """Without intervals. The values need nothing of a population that a variation changes."""
    population = parts[0].population.values_only()
    passed = [Sums.combined(np.concatenate, own) for own in zip(*[part.passed for part in parts])]
    totals = [Sums.combined(np.concatenate, own) for own in zip(*[part.totals for part in parts])]
    return Metrics(population, passed, totals)


def with_shift_errors(varied: Sequence[Performance], shift: PairedShift) -> list[Performance]:
    """`varied` has the figures of each of the shift's selections."""
    errors = {name: shift.of_figure(name).tolist() for name in (*FIGURES, *YIELD_FIGURES)}
    samples = {}
    for name, members in shift.population.by_sample().items():
        samples[name] = _of_sample([figures.samples[name] for figures in varied], members, shift)
    found = []
    for number, figures in enumerate(varied):
        estimates: dict[str, Any] = {
            name: _with_error(getattr(figures, name), own[number]) for name, own in errors.items()
        }
        found.append(replace(figures, samples={name: own[number] for name, own in samples.items()}, **estimates))
    return found


def _of_sample(varied: list[SamplePerformance], members: list[int], shift: PairedShift) -> list[SamplePerformance]:
    found = []
    for sample, of_efficiency, of_yield in zip(
        varied, shift.of_efficiency(members).tolist(), shift.of_yield(members).tolist()
    ):
        efficiency = _with_error(sample.efficiency, of_efficiency)
        rate = _with_error(sample.rate, of_yield)
        found.append(replace(sample, efficiency=efficiency, rate=rate, yield_=_with_error(sample.yield_, of_yield)))
    if len(members) == 1:
        return found
    signals = _of_sample([sample.signal for sample in varied if sample.signal], members[:1], shift)
    backgrounds = _of_sample([sample.background for sample in varied if sample.background], members[1:], shift)
    return [replace(both, signal=signal, background=other) for both, signal, other in zip(found, signals, backgrounds)]


def _with_error(estimate: Estimate, error: float) -> Estimate:
    if not estimate.known:
        return estimate
    return Estimate(estimate.value, estimate.low, estimate.high, estimate.note, shift_error=error)
