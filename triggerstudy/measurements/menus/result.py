"""Menus, as results hold them."""

import math
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from triggerstudy.base.equality import ComparedByContent
from triggerstudy.display.shown import Named, Shown
from triggerstudy.measurements.curves.result import Curve
from triggerstudy.measurements.menus.level1.result import Agreement
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.stats.estimate import Band, Estimate, Real, Reals

WHOLE_MENU = "(whole menu)"  # in a table of paths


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


@dataclass(frozen=True)
class OfflineThreshold(ComparedByContent):
    """A path's `online` threshold as an offline one, by the scaling line of a turn-on.

    Attributes:
        sample: The one whose line it is.
        point: "x95" or "x50": `value` is where the path reaches 95 % or 50 % of its plateau.
        note: Why the value is doubtful or missing, if it is.
        estimate: The value with its interval, from the errors of the line.
    """

    turn_on: str
    sample: str | None
    point: str
    online: Real
    value: Real = math.nan
    note: str | None = None
    estimate: Estimate = field(default_factory=Estimate)


@dataclass(frozen=True, repr=False)
class PathResult(Share):
    """The figures of one path, after its own prescale and its seed's.

    Attributes:
        definition: Its cut, seed and prescales, with the parameters and defines that they use.
        prescale: Its own; NaN if it is read for each event.
        curve: Its figures along its threshold, if it has just one.
        offline: Its offline threshold, if the study asks for it.
    """

    definition: dict[str, str]
    prescale: Real
    curve: Curve | None = None
    offline: OfflineThreshold | None = None


class Paths(Named[PathResult]):
    """A menu's paths, by name."""


class Groups(Named[Share]):
    """A menu's groups of paths, by name."""


@dataclass(frozen=True)
class BareValues(ComparedByContent):
    """An array `value` of a figure, without intervals."""

    value: Reals


@dataclass(frozen=True, repr=False)
class Overlaps(Shown):
    """The figure named by `quantity` for the events that two paths both accept. `both` is indexed as `paths`, twice.

    In a menu of over 200 paths, `both` has only its `value`, to six digits.
    """

    paths: list[str]
    quantity: str
    both: Annotated[Band | BareValues | None, Field(union_mode="left_to_right")]


@dataclass(frozen=True)
class RateFit(ComparedByContent):
    """A figure fitted against pile-up.

    Attributes:
        shape: The function of x that fits best, which gives the values; None where there is no fit.
        p_value: That of its deviance.
        extrapolated: The figure at each value that the study asks for.
        band: The figure at each of the profile's `fitted_x`.
    """

    shape: str | None
    p_value: Real
    extrapolated: list[Estimate]
    band: Band | None


@dataclass(frozen=True, repr=False)
class RateProfile(Shown):
    """The figure named by `quantity`, of the `total` and of each path, if every event were like those in each bin.

    Attributes:
        values: With `by`, the value that each bin stands for, as text. The `edges` then only number the bins.
        extrapolated: The menu's figure at each of `extrapolated_at`, from its `fit`.
        path_fits: The fit of each path.
        x_variable: The expression that `x_label` stands for.
    """

    x_label: str
    edges: Reals
    quantity: str
    total: Band | None
    paths: dict[str, Band | None]
    values: list[str] | None = None
    extrapolated_at: list[float] = field(default_factory=list)
    extrapolated: list[Estimate] = field(default_factory=list)
    fitted_x: Reals | None = None
    fit: RateFit | None = None
    path_fits: dict[str, RateFit] = field(default_factory=dict)
    x_variable: str | None = None  # a saved file may lack it


@dataclass(frozen=True)
class ColumnPath(ComparedByContent):
    """The main figures of a path under one column of prescales. They mean what those of a `PathResult` do."""

    prescale: Real
    rate: Estimate
    pure_rate: Estimate
    proportional_rate: Estimate
    efficiency: Estimate
    pure_efficiency: Estimate
    background_efficiency: Estimate


@dataclass(frozen=True)
class Column(ComparedByContent):
    """A menu under one column of its prescale table: its `total`, its `paths` and its `groups`."""

    total: Performance
    paths: dict[str, ColumnPath]
    groups: dict[str, Share]


class Columns(Named[Column]):
    """A menu under each column of its prescale table, by the columns' headings."""


@dataclass(frozen=True, repr=False)
class Menu(Shown):
    """One menu's figures.

    Attributes:
        total: Those of the whole menu.
        paths: Those of each path, by name.
        groups: Those of each group of paths.
        overlaps: What each two paths both accept.
        rate_vs: The rates in bins of each variable that the study asks for.
        columns: The figures under each column of its prescale table, if the study chose none. All the others are
            then without the table's prescales.
        notes: What a reader must know about its paths and prescales.
        agreement: For an imported menu, how the emulation compares with the stored decisions.
        not_emulated: The reason for each imported seed that cannot be emulated.
    """

    name: str
    total: Performance
    paths: dict[str, PathResult]
    groups: dict[str, Share]
    overlaps: Overlaps
    rate_vs: dict[str, RateProfile] = field(default_factory=dict)
    columns: Columns = field(default_factory=Columns)
    notes: list[str] = field(default_factory=list)
    agreement: Agreement | None = None
    not_emulated: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # As plain dicts they would print the tables of every path, one after another.
        object.__setattr__(self, "paths", Paths(self.paths))
        object.__setattr__(self, "groups", Groups(self.groups))


class Menus(Named[Menu]):
    """A study's menus, by name."""
