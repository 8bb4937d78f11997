"""The change from one menu to another, with paired errors."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from triggerstudy.stats import intervals
from triggerstudy.stats.estimate import Estimate, estimates
from triggerstudy.stats.intervals import Interval
from triggerstudy.stats.metrics import Metrics
from triggerstudy.stats.population import Population
from triggerstudy.stats.sums import Sums, total_of

COMPARED = ("efficiency", "background_efficiency", "rate")


@dataclass(frozen=True)
class SampleChange:
    """The change in one sample's `efficiency`, and the numbers of its events that are now more or less likely to pass.

    `gained` and `lost` are None where the runs were separate.
    """

    efficiency: Estimate
    gained: int | None
    lost: int | None


@dataclass(frozen=True)
class Change:
    """The second selection's figures less the first's.

    Attributes:
        paired: Whether both saw the same events, so that only those on which they disagree give an error.
        samples: The change in each sample.
        gained: For each figure, the part that only the second accepts; `lost` has what only the first does.
    """

    paired: bool
    efficiency: Estimate
    background_efficiency: Estimate
    rate: Estimate
    samples: dict[str, SampleChange]
    gained: dict[str, Estimate] = field(default_factory=dict)
    lost: dict[str, Estimate] = field(default_factory=dict)


class _Disagreement:
    """The events of each stratum that only the second menu of a pair accepts, and those that only the first does."""

    def __init__(self, population: Population, gained: Sequence[Sums], lost: Sequence[Sums]) -> None:
        self._population = population
        self._gained = gained
        self._lost = lost
        self._shape = gained[0].shape

    def _share(self, members: Sequence[int], among: Sums) -> Interval:
        """The change in these strata of one sample, as a share of some of its events."""
        gained = total_of([self._gained[number] for number in members])
        lost = total_of([self._lost[number] for number in members])
        return intervals.paired_difference(gained, lost, among, self._population.method)

    def in_sample(self, members: Sequence[int]) -> list[SampleChange]:
        counted = total_of([self._population.strata[number].total for number in members])
        efficiencies = estimates(self._share(members, counted))
        gained = np.rint(sum(self._gained[number].n for number in members)).astype(int).tolist()
        lost = np.rint(sum(self._lost[number].n for number in members)).astype(int).tolist()
        return list(map(SampleChange, efficiencies, gained, lost))

    def in_efficiency(self, role: str) -> Interval:
        changes = []
        role_yield = 0.0
        for number in self._population.members(role):
            stratum = self._population.strata[number]
            if stratum.total.w > 0:
                own_yield = stratum.scale * stratum.total.w
                changes.append(self._share([number], stratum.total).scaled(own_yield))
                role_yield += own_yield
        return intervals.total_of(changes).scaled(1 / role_yield) if changes else intervals.undefined(self._shape)

    def in_rate(self) -> Interval:
        changes = []
        for members in self._population.streams():
            stratum = self._population.strata[members[0]]
            if stratum.whole.w > 0:
                changes.append(self._share(members, stratum.whole).scaled(stratum.whole_yield))
        return intervals.total_of(changes) if changes else intervals.undefined(self._shape)


def paired_changes(population: Population, gained: Sequence[Sums], lost: Sequence[Sums]) -> list[Change]:
    """From each stratum's sums of what only the second menu accepts, and of what only the first does.

    The sums have an entry for each pair of menus.
    """
    disagreement = _Disagreement(population, gained, lost)
    efficiency = estimates(disagreement.in_efficiency("signal"))
    background_efficiency = estimates(disagreement.in_efficiency("background"))
    rate = estimates(disagreement.in_rate())
    samples = {name: disagreement.in_sample(members) for name, members in population.by_sample().items()}
    of_gained = _figures(Metrics(population, gained))
    of_lost = _figures(Metrics(population, lost))
    changes = []
    for pair in range(len(rate)):
        change = Change(
            paired=True,
            efficiency=efficiency[pair],
            background_efficiency=background_efficiency[pair],
            rate=rate[pair],
            samples={name: each[pair] for name, each in samples.items()},
            gained={name: each[pair] for name, each in of_gained.items()},
            lost={name: each[pair] for name, each in of_lost.items()},
        )
        changes.append(change)
    return changes


def _figures(metrics: Metrics) -> dict[str, list[Estimate]]:
    return {name: estimates(getattr(metrics, name)) for name in COMPARED}
