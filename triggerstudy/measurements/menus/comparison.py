"""Menus, or saved results, side by side."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from triggerstudy.base.errors import Text
from triggerstudy.display.shown import Shown
from triggerstudy.measurements.menus.spec import full_menu, prescales_of
from triggerstudy.measurements.shared import definitions
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.run.normalisation import Normalised
from triggerstudy.stats import intervals
from triggerstudy.stats.estimate import Estimate, estimates
from triggerstudy.stats.metrics import Metrics

COMPARED = ("efficiency", "background_efficiency", "rate")


@dataclass(frozen=True)
class SampleChange:
    efficiency: Estimate
    gained: int | None  # raw events that are now likelier to pass; unknown if the runs were separate
    lost: int | None


@dataclass(frozen=True)
class Change:
    """The second selection's figures less the first's."""

    paired: bool
    efficiency: Estimate
    background_efficiency: Estimate
    rate: Estimate
    samples: dict[str, SampleChange]
    gained: dict[str, Estimate] = field(default_factory=dict)  # by figure
    lost: dict[str, Estimate] = field(default_factory=dict)


@dataclass(frozen=True)
class Selection:
    """A menu and its paths, or a selection and its cuts."""

    total: Performance
    rows: dict[str, Performance]
    definitions: dict[str, dict[str, str]]


@dataclass(frozen=True)
class Difference:
    change: Change
    added: list[str]
    removed: list[str]
    changed: dict[str, list[str]]


@dataclass(frozen=True, repr=False)
class Comparison(Shown):
    """Each of the others against the first."""

    entrants: dict[str, Selection]
    differences: dict[str, Difference]

    @property
    def reference(self) -> str:
        return next(iter(self.entrants))

    def save(self, folder: str | os.PathLike[str], plots: bool = True) -> Path:
        """Writes JSON and tables into a folder and, with `plots`, the plots and report.html."""
        from triggerstudy.display.outputs import save

        return save(self, Path(folder), plots)


def compared(entrants: Mapping[str, Selection], paired: Mapping[str, Change]) -> Comparison:
    (_, first), *others = entrants.items()
    differences = {}
    for name, other in others:
        before, after = first.definitions, other.definitions
        changed = {part: definitions.changes(before[part], after[part]) for part in before if part in after}
        differences[name] = Difference(
            paired.get(name) or _unpaired(first.total, other.total),
            [part for part in after if part not in before],
            [part for part in before if part not in after],
            {part: changes for part, changes in changed.items() if changes},
        )
    return Comparison(dict(entrants), differences)


def _unpaired(first: Performance, second: Performance) -> Change:
    def less(after: Estimate, before: Estimate) -> Estimate:
        return estimates(intervals.difference(after.interval, before.interval))[0]

    shared = [name for name in first.samples if name in second.samples]
    samples = {
        name: SampleChange(less(second.samples[name].efficiency, first.samples[name].efficiency), None, None)
        for name in shared
    }
    efficiency, background, rate = (less(getattr(second, name), getattr(first, name)) for name in COMPARED)
    return Change(False, efficiency, background, rate, samples)


def paired_change(tallied: Normalised, first: Text, second: Text) -> Change:
    """Only the events on which two menus disagree carry the error of their difference."""
    population, method = tallied.population, tallied.population.method
    strata, gained, lost = (
        population.strata,
        tallied.each("gained", first, second),
        tallied.each("gained", second, first),
    )
    ceiling = 1.0 if any(prescales_of(full_menu(tallied.study, name)).in_use for name in (first, second)) else None

    def summed(members: Sequence[int], before_where: bool) -> Estimate:
        totals = {i: strata[i].whole if before_where else strata[i].total for i in members}
        yields = {i: strata[i].scale * total[1] for i, total in totals.items() if total[1] > 0}
        parts = [
            intervals.paired_difference(gained[i], lost[i], totals[i], method, ceiling).scaled(y)
            for i, y in yields.items()
        ]
        return (
            estimates(intervals.total_of(parts).scaled(1 if before_where else 1 / sum(yields.values())))[0]
            if parts
            else Estimate()
        )

    samples = {}
    for name in tallied.samples:
        own = [i for i, stratum in enumerate(strata) if stratum.sample == name]
        gain, loss, total = (
            np.sum([sums[i] for i in own], axis=0) for sums in (gained, lost, [s.total for s in strata])
        )
        (change,) = estimates(intervals.paired_difference(gain, loss, total, method, ceiling))
        samples[name] = SampleChange(change, round(gain[0]), round(loss[0]))
    signal, background = population.members("signal"), population.members("background")
    rate = summed(background, before_where=True) if population.unit("background") == "Hz" else Estimate()
    sides = [Metrics(population, sums, ceiling=ceiling) for sums in (gained, lost)]
    parts = ({name: estimates(getattr(side, name))[0] for name in COMPARED} for side in sides)
    return Change(True, summed(signal, False), summed(background, False), rate, samples, *parts)
