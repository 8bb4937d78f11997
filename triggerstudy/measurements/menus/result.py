"""Menus: each path's and group's share of the rate, and their overlaps."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import Text
from triggerstudy.display.shown import Named, Shown
from triggerstudy.measurements.curves.result import Curve
from triggerstudy.measurements.menus.spec import Decision, FullMenu, full_menu, groups_of, prescales_of
from triggerstudy.measurements.shared.definitions import definition
from triggerstudy.measurements.shared.performance import Performance, figure, rows_of
from triggerstudy.run.normalisation import Normalised
from triggerstudy.stats.estimate import Band, Estimate, Real, Reals
from triggerstudy.stats.intervals import Interval, as_sums
from triggerstudy.stats.metrics import Metrics, Population


@dataclass(frozen=True, repr=False)
class Share(Performance):
    """A row for a part of a menu. What is pure would be lost without it; proportional shares sum to the total."""

    pure_rate: Estimate
    proportional_rate: Estimate
    pure_efficiency: Estimate
    pure_background_efficiency: Estimate
    pure_efficiencies: dict[str, Estimate]  # by signal sample


@dataclass(frozen=True, repr=False)
class PathResult(Share):
    definition: dict[str, str]
    prescale: Real
    curve: Curve | None = None


@dataclass(frozen=True, repr=False)
class Overlaps(Shown):
    """The figure named by `quantity`, for the events that both of two paths accept."""

    paths: list[str]
    quantity: str
    both: Band | None


@dataclass(frozen=True, repr=False)
class RateProfile(Shown):
    """The figure named by `quantity`, if every event were like those in each bin."""

    x_label: str
    edges: Reals
    quantity: str
    total: Band | None
    paths: dict[str, Band | None]


@dataclass(frozen=True, repr=False)
class Menu(Shown):
    name: str
    total: Performance
    paths: dict[str, PathResult]
    groups: dict[str, Share]
    overlaps: Overlaps
    rate_vs: dict[str, RateProfile] = field(default_factory=dict)


class Menus(Named[Menu]):
    pass


def _cost(metrics: Metrics) -> tuple[str, Interval]:
    """The figure that stands for what a selection lets through: its rate, or the nearest that the study has."""
    population = metrics.population
    if population.unit("background") == "Hz":
        return "rate", metrics.rate
    role = next(role for role in ("background", "data", "signal") if population.members(role))
    return {"signal": "efficiency"}.get(role, f"{role}_efficiency"), metrics.efficiency_of(population.members(role))


def _shares(population: Population, sums: list[list[Array]], ceiling: Any, pure_ceiling: Any) -> list[dict[str, Any]]:
    """The fields of each share, from its total, pure and proportional sums."""
    total, pure, proportional = (
        Metrics(population, s, ceiling=c) for s, c in zip(sums, (ceiling, pure_ceiling, pure_ceiling))
    )
    signals = [population.strata[i].sample for i in population.members("signal")]
    return [
        {
            **vars(row),
            "pure_rate": alone.rate,
            "proportional_rate": rate,
            "pure_efficiency": alone.efficiency,
            "pure_background_efficiency": alone.background_efficiency,
            "pure_efficiencies": {
                name: (alone.samples[name].signal or alone.samples[name]).efficiency for name in signals
            },
        }
        for row, alone, rate in zip(rows_of(total), rows_of(pure), figure(proportional, "rate"))
    ]


def _definition(tallied: Normalised, menu: FullMenu, path: Decision) -> dict[str, str]:
    seed = None if path.seed is None else menu.seeds[path.seed]
    texts = {"cut": path.cut} | ({"seed cut": seed.cut} if seed else {})
    found = definition(texts, tallied.study.define | menu.define, menu.parameters) | {
        "prescale": f"{menu.prescale(path):g}"
    }
    if seed:
        found |= {"seed": str(path.seed), "seed prescale": f"{menu.prescale(seed):g}"}
    return found | ({} if path.group is None else {"group": str(path.group)})


def menu_of(
    tallied: Normalised, name: Text, curve_of: Callable[[str, Decision, Performance, float | None], Curve | None]
) -> Menu:
    population, menu = tallied.population, full_menu(tallied.study, name)
    prescales, members = prescales_of(menu), groups_of(menu)
    effective, scaled = prescales.effective, prescales.in_use

    def each(*key: str) -> list[Array]:
        return tallied.each("menu", name, *key)

    def ceiling(chances: Any) -> Any:
        """Without prescales a path has the interval of the same cut; one that is off has no width."""
        return chances if np.any(np.less(chances, 1)) else None

    own = [as_sums(np.diagonal(counts).T, effective) for counts in each("overlaps")]
    sums = [own, each("pure"), each("proportional")]
    shares = _shares(population, sums, ceiling(effective), ceiling(effective))
    if ceiling(effective) is not None:  # the rows of paths that no prescale touches
        plain = _shares(population, sums, None, effective if scaled else None)
        shares = [unscaled if chance == 1 else share for share, unscaled, chance in zip(shares, plain, effective)]
    paths = {}
    for (path_name, path), share, chance in zip(menu.paths.items(), shares, effective):
        row = Performance(**{key: share[key] for key in Performance.__dataclass_fields__})
        curve = curve_of(str(path_name), path, row, ceiling(float(chance))) if chance else None
        paths[str(path_name)] = PathResult(
            **share, definition=_definition(tallied, menu, path), prescale=menu.prescale(path), curve=curve
        )

    groups = {}
    if members:
        most = np.array([prescales.ceiling(numbers) for numbers in members.values()])
        most = most if scaled else ceiling(most)
        found = _shares(population, [[sums[i] for sums in each("groups")] for i in range(3)], most, most)
        groups = {group: Share(**share) for group, share in zip(members, found)}

    highest = prescales.ceiling() if scaled or not effective.any() else None
    (total,) = rows_of(Metrics(population, each("total"), ceiling=highest))
    both = prescales.both()
    quantity, overlap = _cost(
        Metrics(population, [as_sums(counts, both) for counts in each("overlaps")], ceiling=ceiling(both))
    )
    profiles = {}
    for key, axis in menu.rate_vs.items():
        chances = np.append(prescales.ceiling(), effective)[:, None]
        metrics = Metrics(population, each("rate_vs", key), each("bins", key), chances if scaled else ceiling(chances))
        profiles[str(key)] = _profile(metrics, axis.x_label or str(axis.x), axis.bins, list(paths))
    return Menu(str(name), total, paths, groups, Overlaps(list(paths), quantity, Band.of(overlap)), profiles)


def _profile(metrics: Metrics, label: str, edges: tuple[float, ...], paths: list[str]) -> RateProfile:
    quantity, values = _cost(metrics)
    if quantity == "rate":
        strata = [metrics.population.strata[i] for i in metrics.population.members("background")]
        values = metrics.background_efficiency.scaled(sum(stratum.scale * stratum.whole[1] for stratum in strata))
    total, *bands = (Band.of(values.at(i)) for i in range(len(paths) + 1))
    return RateProfile(label, np.array(edges), quantity, total, dict(zip(paths, bands)))
