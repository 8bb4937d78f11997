"""The samples of a study as the statistics see them: what each holds, and what its events count for."""

from dataclasses import replace

from triggerstudy.base.frozen import frozen
from triggerstudy.stats.intervals import VALUES_ONLY, Method
from triggerstudy.stats.sums import Sums


@frozen
class Stratum:
    """A sample, or the signal or background part of a labelled one."""

    sample: str
    role: str
    total: Sums  # its events after `where`
    whole: Sums  # the whole sample's events before `where`
    scale: float = 1.0  # what a weight of 1 stands for
    unit: str = ""  # "Hz", "events", or nothing if it is not normalised
    labelled: bool = False

    def normalised(self, sums: Sums) -> Sums:
        return sums.scaled(self.scale)

    @property
    def whole_yield(self) -> float:
        """What all the sample's events stand for, such as its input rate."""
        return self.scale * self.whole.w


@frozen
class Population:
    """All the strata. Lists of sums elsewhere have one entry for each, in this order."""

    strata: tuple[Stratum, ...]
    method: Method
    beta: float = 1.0
    background_uncertainty: float = 0.0  # relative
    counts_objects: bool = False  # of which, unlike of events, a sample holds no fixed number

    def members(self, role: str) -> list[int]:
        """The numbers of the strata that have a role."""
        return [number for number, stratum in enumerate(self.strata) if stratum.role == role]

    def by_sample(self) -> dict[str, list[int]]:
        """The numbers of each sample's strata: one, or for a labelled sample its signal and its background."""
        found: dict[str, list[int]] = {}
        for number, stratum in enumerate(self.strata):
            found.setdefault(stratum.sample, []).append(number)
        return found

    def streams(self) -> list[list[int]]:
        """The strata of each sample that makes up the rate. A labelled sample's signal fires the trigger too."""
        if not self.has_rates:
            return []
        backgrounds = set(self.members("background"))
        return [own for own in self.by_sample().values() if backgrounds.intersection(own)]

    def unit(self, role: str) -> str | None:
        """That of the strata of a role, or None if there are none."""
        return next((stratum.unit for stratum in self.strata if stratum.role == role), None)

    @property
    def has_rates(self) -> bool:
        return self.unit("background") == "Hz"

    @property
    def comparable(self) -> bool:
        """Whether signal and background yields are in one unit, as purity needs."""
        return self.unit("signal") is not None and self.unit("signal") == self.unit("background")

    def values_only(self) -> "Population":
        """The same, for figures without intervals."""
        return replace(self, method=VALUES_ONLY)
