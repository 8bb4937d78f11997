"""Every figure of one selection, as results hold it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from triggerstudy.base.columns import Array
from triggerstudy.base.equality import ComparedByContent
from triggerstudy.display.shown import Shown
from triggerstudy.stats import intervals
from triggerstudy.stats.estimate import Estimate, Real, estimates
from triggerstudy.stats.intervals import Interval
from triggerstudy.stats.metrics import FEW_EVENTS, FIGURES, YIELD_FIGURES, Metrics
from triggerstudy.stats.population import Population
from triggerstudy.stats.sums import total_of
from triggerstudy.stats.trend_guard import SIDES, Side

Doubts = list[str | None]  # for each selection, why its estimate is doubtful, if it is

# The roles whose events each figure rests on. A doubt about the first is the one that is shown.
_RESTS_ON = {
    "efficiency": ("signal",),
    "miss_rate": ("signal",),
    "background_efficiency": ("background",),
    "false_alarm_rate": ("background",),
    "rejection": ("background",),
    "rejection_factor": ("background",),
    "rate": ("rate",),
    "purity": ("background", "signal"),
    "f1": ("background", "signal"),
    "f_beta": ("background", "signal"),
    "accuracy": (),
    "signal_yield": ("signal",),
    "background_yield": ("background",),
    "efficiency_purity": ("background", "signal"),
    "significance": ("background", "signal"),
    "asimov": ("background", "signal"),
}


@dataclass(frozen=True)
class SamplePerformance:
    """What a selection does to one sample.

    Attributes:
        passed: The number of its events that pass, unweighted and before prescales.
        total: The number that were counted.
        efficiency: With weights and prescales.
        rate: In Hz, where the sample is normalised so.
        yield_: The normalised yield that passes. In JSON it is `yield`.
        signal: The same for the signal events of a labelled sample.
        background: The same for its other events.
    """

    passed: int
    total: int
    efficiency: Estimate
    rate: Estimate
    yield_: Annotated[Estimate, Field(alias="yield")] = field(default_factory=Estimate)
    signal: "SamplePerformance | None" = None
    background: "SamplePerformance | None" = None


@dataclass(frozen=True)
class Confusion(ComparedByContent):
    """Normalised yields: the signal that is kept (tp) and lost (fn), and the background kept (fp) and rejected (tn)."""

    tp: Real
    fp: Real
    tn: Real
    fn: Real


@dataclass(frozen=True, repr=False)
class Performance(Shown):
    """Every figure of one selection. Each is an estimate with `value`, `low` and `high`.

    Attributes:
        samples: The counts, efficiency and rate in each sample.
        confusion: The yields that are kept and lost.
        efficiency: The share of the signal that is kept; `miss_rate` is the rest.
        background_efficiency: The share of the background that is kept, also called `false_alarm_rate`.
        rejection: 1 − background_efficiency.
        rejection_factor: 1 / background_efficiency.
        purity: The share of signal in what is kept.
        accuracy: The share of all events that are decided rightly.
        f1: The harmonic mean of efficiency and purity. `f_beta` weighs them by the study's beta.
        rate: The rate that is kept, in Hz.
        signal_yield: The normalised signal S that is kept; `background_yield` is B.
        efficiency_purity: Their product.
        significance: S / √(S + B).
        asimov: The expected significance of a discovery, given how uncertain the background is.
    """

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
    signal_yield: Estimate = field(default_factory=Estimate, kw_only=True)
    background_yield: Estimate = field(default_factory=Estimate, kw_only=True)
    efficiency_purity: Estimate = field(default_factory=Estimate, kw_only=True)
    significance: Estimate = field(default_factory=Estimate, kw_only=True)
    asimov: Estimate = field(default_factory=Estimate, kw_only=True)


def performances(metrics: Metrics) -> list[Performance]:
    """One for each selection that the metrics hold."""
    by_role = _doubts_by_role(metrics)
    figures = {name: _figure(metrics, name, by_role) for name in (*FIGURES, *YIELD_FIGURES)}
    samples = {name: _sample_performances(metrics, own) for name, own in metrics.population.by_sample().items()}
    found = []
    for number, confusion in enumerate(_confusions(metrics)):
        own_samples = {name: each[number] for name, each in samples.items()}
        own_figures = {name: each[number] for name, each in figures.items()}
        found.append(Performance(own_samples, confusion, **own_figures))
    return found


def figure(metrics: Metrics, name: str) -> list[Estimate]:
    """One figure of each selection that the metrics hold."""
    return _figure(metrics, name, _doubts_by_role(metrics))


def _figure(metrics: Metrics, name: str, by_role: dict[str, Doubts]) -> list[Estimate]:
    is_yield = name in ("signal_yield", "background_yield")
    if is_yield and not _has_yields(metrics.population, name.removesuffix("_yield")):
        return estimates(intervals.undefined(metrics.shape))
    return noted(getattr(metrics, name), *(by_role[role] for role in _RESTS_ON[name]))


def _doubts_by_role(metrics: Metrics) -> dict[str, Doubts]:
    population = metrics.population
    found = {role: doubts(metrics, population.members(role)) for role in ("signal", "background")}
    found["rate"] = found["background"]
    in_rate = [number for own in population.streams() for number in own]
    if len(in_rate) > len(population.members("background")):  # a labelled sample's signal is part of its rate
        found["rate"] = doubts(metrics, in_rate)
    return found


def doubts(metrics: Metrics, members: Sequence[int], efficiency: Interval | None = None) -> Doubts:
    """The doubts about an estimate from these strata. `efficiency` saves computing theirs again."""
    notes: Doubts = [None] * int(np.prod(metrics.shape))
    if not members or metrics.population.method.name is None:  # a doubt is about an interval
        return notes
    _note_blind_spots(notes, metrics, members)
    support = metrics.support(members)
    is_switched_off = metrics.max_acceptance == 0
    has_few = (support.effective_events < FEW_EVENTS - 1e-9) & ~is_switched_off
    among_several = ", and it dominates the error" if len(members) > 1 else ""
    for number in np.flatnonzero(has_few):
        sample = metrics.population.strata[np.ravel(support.dominant)[number]].sample
        notes[number] = f"few effective events of {sample} pass{among_several}"

    value = (efficiency or metrics.efficiency_of(members)).value
    for number in np.flatnonzero((value < -1e-12) | (value > 1)):
        notes[number] = "negative weights put the efficiency outside [0, 1]; tables show it clipped"
    return notes


def _note_blind_spots(notes: Doubts, metrics: Metrics, members: Sequence[int]) -> None:
    for side in SIDES:
        spot = metrics.blind_spot(members, side)
        if spot is not None:
            for number in np.flatnonzero(spot.matters):
                sample = metrics.population.strata[members[np.ravel(spot.part)[number]]].sample
                notes[number] = blind_spot_note(side, f" of {sample}")


def blind_spot_note(side: Side, of_sample: str = "") -> str:
    """The doubt where heavy events that were not seen could move an estimate towards a side."""
    outcome = "passes" if side == "up" else "fails"
    return f"none of the heaviest events{of_sample} {outcome}, and the interval does not allow for one that might"


def noted(interval: Interval, *all_doubts: Doubts) -> list[Estimate]:
    """The estimates, each with the first of the doubts about it."""
    found = estimates(interval)
    for own_doubts in reversed(all_doubts):
        for number, note in enumerate(own_doubts):
            if note and not np.isnan(found[number].low):
                found[number] = replace(found[number], note=note)
    return found


def _confusions(metrics: Metrics) -> list[Confusion]:
    tp, fn = _kept_and_dropped(metrics, "signal")
    fp, tn = _kept_and_dropped(metrics, "background")
    return [Confusion(*cells) for cells in zip(tp, fp, tn, fn)]


def _has_yields(population: Population, role: str) -> bool:
    """Beside a normalised role, bare weights are not yields. Data always counts as it is."""
    if role == "data" or population.unit(role):
        return True
    return bool(population.members(role)) and not (population.unit("signal") or population.unit("background"))


def _kept_and_dropped(metrics: Metrics, role: str) -> tuple[list[float], list[float]]:
    population = metrics.population
    kept: Any = np.nan
    if _has_yields(population, role):
        kept = sum(population.strata[i].scale * metrics.passed[i].w for i in population.members(role))
    return _for_each(kept, metrics).tolist(), _for_each(metrics.total_yield(role) - kept, metrics).tolist()


def _for_each(values: Array | float, metrics: Metrics) -> Array:
    """A flat array with a value for each selection."""
    return np.broadcast_to(values, metrics.shape).ravel()


def _sample_performances(metrics: Metrics, members: list[int]) -> list[SamplePerformance]:
    """Of one sample, or of one part of a labelled sample."""
    passed = total_of([metrics.passed[i] for i in members])
    total = total_of([metrics.totals[i] for i in members])
    if len(members) == 1:
        efficiency = metrics.efficiencies[members[0]]
        own_doubts = doubts(metrics, members, efficiency)
        parts = []
    else:
        efficiency = intervals.efficiency(passed, total, metrics.population.method)
        own_doubts = []
        parts = [_sample_performances(metrics, [i]) for i in members]
    stratum = metrics.population.strata[members[0]]
    no_yields = [Estimate()] * int(np.prod(metrics.shape))
    yields = (
        noted(metrics.yield_of([members]), own_doubts) if _has_yields(metrics.population, stratum.role) else no_yields
    )

    columns = [
        _for_each(passed.n, metrics).round().astype(int).tolist(),
        _for_each(total.n, metrics).round().astype(int).tolist(),
        noted(efficiency, own_doubts),
        yields if stratum.unit == "Hz" else no_yields,
        yields,
        *parts,
    ]
    return [SamplePerformance(*fields) for fields in zip(*columns)]
