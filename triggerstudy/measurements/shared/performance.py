"""A row holds every figure of one selection."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from triggerstudy.display.shown import Shown
from triggerstudy.stats import intervals
from triggerstudy.stats.estimate import Estimate, Real, estimates
from triggerstudy.stats.intervals import Interval
from triggerstudy.stats.metrics import FEW_EVENTS, FIGURES, Metrics


@dataclass(frozen=True)
class SamplePerformance:
    passed: int
    total: int
    efficiency: Estimate
    rate: Estimate
    signal: "SamplePerformance | None" = None  # the two parts of a labelled sample
    background: "SamplePerformance | None" = None


@dataclass(frozen=True)
class Confusion:
    tp: Real
    fp: Real
    tn: Real
    fn: Real


@dataclass(frozen=True, repr=False)
class Performance(Shown):
    samples: dict[str, SamplePerformance]
    confusion: Confusion
    efficiency: Estimate
    background_efficiency: Estimate
    purity: Estimate
    rejection: Estimate
    rejection_factor: Estimate
    miss_rate: Estimate
    false_alarm_rate: Estimate
    accuracy: Estimate
    f1: Estimate
    f_beta: Estimate
    rate: Estimate


_RESTS_ON = {
    **dict.fromkeys(FIGURES, ("background",)),
    **dict.fromkeys(("efficiency", "miss_rate"), ("signal",)),
    **dict.fromkeys(("purity", "f1", "f_beta"), ("background", "signal")),
    "accuracy": (),
}


def doubts(metrics: Metrics, members: Sequence[int], fraction: Interval | None = None) -> list[str | None]:
    """For each selection, why its estimate from these strata is doubtful, if it is."""
    size = int(np.prod(metrics.shape))
    notes: list[str | None] = [None] * size
    if not members:
        return notes
    dominant, effective = map(np.ravel, metrics.support(members))
    is_off = np.broadcast_to(np.equal(metrics.ceiling, 0), metrics.shape).ravel()
    for i in np.flatnonzero((effective < FEW_EVENTS - 1e-9) & ~is_off):
        sample = metrics.population.strata[dominant[i]].sample
        notes[i] = f"few effective events of {sample} pass" + ", and it dominates the error" * (len(members) > 1)
    value = np.ravel((fraction or metrics.efficiency_of(members)).value)
    for i in np.flatnonzero((value < -1e-12) | (value > 1)):
        notes[i] = "negative weights put the efficiency outside [0, 1]; tables show it clipped"
    return notes


def noted(interval: Interval, *notes: list[str | None]) -> list[Estimate]:
    found = estimates(interval)
    for own in notes[::-1]:
        found = [
            replace(each, note=note) if note and not np.isnan(each.low) else each for each, note in zip(found, own)
        ]
    return found


def figure(metrics: Metrics, name: str) -> list[Estimate]:
    return noted(
        getattr(metrics, name), *(doubts(metrics, metrics.population.members(role)) for role in _RESTS_ON[name])
    )


def rows_of(metrics: Metrics) -> list[Performance]:
    """One row for each selection that the metrics hold."""
    population = metrics.population
    notes = {role: doubts(metrics, population.members(role)) for role in ("signal", "background")}
    figures = {name: noted(getattr(metrics, name), *(notes[role] for role in _RESTS_ON[name])) for name in FIGURES}
    names = dict.fromkeys(stratum.sample for stratum in population.strata)
    samples = {
        name: _sample_rows(metrics, [i for i, s in enumerate(population.strata) if s.sample == name]) for name in names
    }
    cells = []
    for role, other in (("signal", "background"), ("background", "signal")):
        members = population.members(role)
        passed = sum(population.strata[i].scale * metrics.passed[i][..., 1] for i in members)
        # Beside a normalised role, bare weights are not yields.
        known = members and (population.unit(role) or not population.unit(other))
        cells += [
            np.broadcast_to(cell if known else np.nan, metrics.shape).ravel()
            for cell in (passed, metrics.total_yield(role) - passed)
        ]
    return [
        Performance(
            {name: rows[i] for name, rows in samples.items()},
            Confusion(tp, fp, tn, fn),
            **{k: v[i] for k, v in figures.items()},
        )
        for i, (tp, fn, fp, tn) in enumerate(np.array(cells, float).T.tolist())
    ]


def _sample_rows(metrics: Metrics, members: list[int]) -> list[SamplePerformance]:
    passed, total = (sum(sums[i] for i in members) for sums in (metrics.passed, metrics.totals))
    assert isinstance(passed, np.ndarray) and isinstance(total, np.ndarray)
    if len(members) == 1:
        efficiency, parts = metrics.efficiencies[members[0]], []
    else:
        efficiency = intervals.efficiency(passed, total, metrics.population.method, metrics.ceiling)
        parts = [_sample_rows(metrics, [i]) for i in members]
    in_hertz = metrics.population.strata[members[0]].unit == "Hz"
    rate = metrics.yield_of(members) if in_hertz else intervals.undefined(metrics.shape)
    notes = doubts(metrics, members, efficiency) if len(members) == 1 else []
    counts = (
        np.broadcast_to(sums[..., 0], metrics.shape).ravel().round().astype(int).tolist() for sums in (passed, total)
    )
    figures = (noted(interval, notes) if notes else estimates(interval) for interval in (efficiency, rate))
    return [SamplePerformance(*fields) for fields in zip(*counts, *figures, *parts)]
