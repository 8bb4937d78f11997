"""A run's results in each category and under each variation."""

from dataclasses import dataclass, field

from triggerstudy.display.shown import Named, Shown
from triggerstudy.measurements.curves.result import Curves
from triggerstudy.measurements.cuts.result import Cuts
from triggerstudy.measurements.histograms.result import Histograms
from triggerstudy.measurements.menus.changes import Change
from triggerstudy.measurements.menus.result import Menus
from triggerstudy.measurements.turn_ons.result import TurnOns
from triggerstudy.stats.estimate import Reals


@dataclass(frozen=True, repr=False)
class Measured(Shown):
    """All that a study measures, in one category or under one variation. Its parts are those of `Results`.

    In a category, efficiencies are among its own events, and yields and rates are its share of the whole.
    """

    cuts: Cuts
    scans: Curves
    menus: Menus
    turn_ons: TurnOns
    changes: dict[str, dict[str, Change]] = field(default_factory=dict)
    histograms: Histograms = field(default_factory=Histograms)


@dataclass(frozen=True, repr=False)
class BinnedCategory(Shown):
    """A category for each bin of a variable. `bins` has the results between each two `edges`."""

    x_label: str
    edges: Reals
    bins: list[Measured]
    x_variable: str | None = None  # the expression that `x_label` stands for; a saved file may lack it


@dataclass(frozen=True, repr=False)
class CategoryByValue(Shown):
    """A category for each value of a variable. `values` has the results by that value as text, in rising order."""

    x_label: str
    values: dict[str, Measured]
    x_variable: str | None = None  # as for bins


Category = Measured | BinnedCategory | CategoryByValue


class Categories(Named[Category]):
    """A study's categories, by name."""


@dataclass(frozen=True, repr=False)
class Variation(Shown):
    """The results with one source of systematic error shifted `up` and `down`; None for a direction that it lacks.

    Curves, working points and histograms keep the nominal thresholds and bins.
    """

    up: Measured | None = None
    down: Measured | None = None


class Variations(Named[Variation]):
    """A study's variations, by name."""
