"""Gives figures the statistical errors of their shifts, or the systematic errors that follow from those."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.measurements.shared.performance import Performance, SamplePerformance
from triggerstudy.run.normalisation import Normalised
from triggerstudy.stats import intervals
from triggerstudy.stats.estimate import Estimate, Systematic
from triggerstudy.stats.metrics import FIGURES, YIELD_FIGURES, Metrics
from triggerstudy.stats.shifts import PairedShift, Products
from triggerstudy.stats.sums import Sums, total_of
from triggerstudy.stats.systematics import systematic_errors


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


class _Shifted(NamedTuple):
    """One figure of every selection under every shift."""

    values: Array
    errors: Array  # of the shifts


_Amendment = Callable[[list[Estimate], _Shifted], list[Estimate]]


def with_shift_errors(varied: Sequence[Performance], shift: PairedShift) -> list[Performance]:
    """`varied` has the figures of each of the shift's selections."""

    def amend(estimates: list[Estimate], shifted: _Shifted) -> list[Estimate]:
        return [
            Estimate(each.value, each.low, each.high, each.note, shift_error=error) if each.known else each
            for each, error in zip(estimates, shifted.errors.tolist())
        ]

    return _amended(varied, shift, amend)


def with_systematic_errors(nominal: Sequence[Performance], shift: PairedShift, sources: list[int]) -> list[Performance]:
    """As `with_systematics` gives them, with no varied results made. `sources` has that of each shift, as a number."""
    by_shift = (len(sources), len(nominal))

    def amend(estimates: list[Estimate], shifted: _Shifted) -> list[Estimate]:
        values = np.array([each.value for each in estimates])
        found = systematic_errors(values, shifted.values.reshape(by_shift), shifted.errors.reshape(by_shift), sources)
        return [
            Estimate(each.value, each.low, each.high, each.note, Systematic(down, up)) if each.known else each
            for each, down, up in zip(estimates, found.down.tolist(), found.up.tolist())
        ]

    return _amended(nominal, shift, amend)


def _amended(rows: Sequence[Performance], shift: PairedShift, amend: _Amendment) -> list[Performance]:
    """With every estimate amended. Those of one figure in all the rows are taken together."""
    figures = {}
    for name in (*FIGURES, *YIELD_FIGURES):
        shifted = _Shifted(getattr(shift.varied, name).value, shift.of_figure(name))
        figures[name] = amend([getattr(row, name) for row in rows], shifted)
    samples = {}
    for name, members in shift.population.by_sample().items():
        samples[name] = _amended_sample([row.samples[name] for row in rows], members, shift, amend)
    found = []
    for number, row in enumerate(rows):
        own_samples = {name: each[number] for name, each in samples.items()}
        own_figures = {name: each[number] for name, each in figures.items()}
        found.append(Performance(own_samples, row.confusion, **own_figures))
    return found


def _amended_sample(
    rows: list[SamplePerformance], members: list[int], shift: PairedShift, amend: _Amendment
) -> list[SamplePerformance]:
    varied = shift.varied
    passed = total_of([varied.passed[number] for number in members])
    total = total_of([varied.totals[number] for number in members])
    efficiency = intervals.efficiency(passed, total, intervals.VALUES_ONLY)
    of_yield = _Shifted(varied.yield_of([members]).value, shift.of_yield(members))
    columns: list[list[Any]] = [
        [row.passed for row in rows],
        [row.total for row in rows],
        amend([row.efficiency for row in rows], _Shifted(efficiency.value, shift.of_efficiency(members))),
        amend([row.rate for row in rows], of_yield),
        amend([row.yield_ for row in rows], of_yield),
    ]
    if len(members) > 1:
        columns.append(_amended_sample([row.signal for row in rows if row.signal], members[:1], shift, amend))
        columns.append(_amended_sample([row.background for row in rows if row.background], members[1:], shift, amend))
    return [SamplePerformance(*fields) for fields in zip(*columns)]
