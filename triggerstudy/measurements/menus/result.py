"""Menus, as results hold them."""

from dataclasses import dataclass, field

from triggerstudy.display.shown import Named, Shown
from triggerstudy.measurements.curves.result import Curve
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.stats.estimate import Band, Estimate, Real, Reals


@dataclass(frozen=True, repr=False)
class Share(Performance):
    """The figures of a part of a menu: a path, or a group of paths.

    Attributes:
        pure_rate: The rate that the menu would lose without it.
        proportional_rate: Its share of the menu's rate. These add up to the total.
        pure_efficiency: The signal efficiency that the menu would lose without it; `pure_efficiencies` has it for
            each signal sample.
        pure_background_efficiency: The same for the background.
    """

    pure_rate: Estimate
    proportional_rate: Estimate
    pure_efficiency: Estimate
    pure_background_efficiency: Estimate
    pure_efficiencies: dict[str, Estimate]


@dataclass(frozen=True, repr=False)
class PathResult(Share):
    """The figures of one path, after its own prescale and its seed's.

    Attributes:
        definition: Its cut, seed and prescales, with the parameters and defines that they use.
        prescale: Its own.
        curve: Its figures along its threshold, if it has just one.
    """

    definition: dict[str, str]
    prescale: Real
    curve: Curve | None = None


@dataclass(frozen=True, repr=False)
class Overlaps(Shown):
    """The figure named by `quantity` for the events that two paths both accept. `both` is indexed as `paths`, twice."""

    paths: list[str]
    quantity: str
    both: Band | None


@dataclass(frozen=True, repr=False)
class RateProfile(Shown):
    """The figure named by `quantity`, of the `total` and of each path, if every event were like those in each bin."""

    x_label: str
    edges: Reals
    quantity: str
    total: Band | None
    paths: dict[str, Band | None]


@dataclass(frozen=True, repr=False)
class Menu(Shown):
    """One menu's figures.

    Attributes:
        total: Those of the whole menu.
        paths: Those of each path, by name.
        groups: Those of each group of paths.
        overlaps: What each two paths both accept.
        rate_vs: The rates in bins of each variable that the study asks for.
    """

    name: str
    total: Performance
    paths: dict[str, PathResult]
    groups: dict[str, Share]
    overlaps: Overlaps
    rate_vs: dict[str, RateProfile] = field(default_factory=dict)


class Menus(Named[Menu]):
    """A study's menus, by name."""
