"""Puts one menu's result together, but for its paths' curves."""

import math
from functools import cached_property

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import listed
from triggerstudy.base.frozen import frozen
from triggerstudy.measurements.menus.booked import BookedMenu
from triggerstudy.measurements.menus.cost import cost_name, cost_strata
from triggerstudy.measurements.menus.count import MOST_PATHS_WITH_OVERLAP_ERRORS, MenuTally
from triggerstudy.measurements.menus.full_menu import FullMenu
from triggerstudy.measurements.menus.level1.agreement import agreement_of, not_emulated_of
from triggerstudy.measurements.menus.level1.tables import left_out_note
from triggerstudy.measurements.menus.profiles import ProfileMaker
from triggerstudy.measurements.menus.result import (
    BareValues,
    Columns,
    Menu,
    OfflineThreshold,
    Overlaps,
    PathResult,
    Share,
)
from triggerstudy.measurements.menus.shares import MenuFigures, after_prescales, fields_of
from triggerstudy.measurements.menus.stored_bits import without_version
from triggerstudy.measurements.shared import definitions
from triggerstudy.run.normalisation import Normalised
from triggerstudy.stats.estimate import Band
from triggerstudy.stats.metrics import Metrics
from triggerstudy.stats.population import Population
from triggerstudy.stats.prescales import Prescales

_OVERLAP_DIGITS = 6


@frozen
class CountedMenu:
    """A menu with the paths of all files, as booked for each schema, and its tally for each stratum."""

    name: str
    menu: FullMenu
    booked: list[BookedMenu]
    tallies: list[MenuTally]

    @cached_property
    def lowest_prescales(self) -> dict[str, float]:
        """Of those that are read for each event, by their texts. One that was off in every event has 0."""
        lowest: dict[str, float] = {}
        for tally in self.tallies:
            for text, prescale in tally.lowest_prescales.items():
                lowest[text] = min(prescale.value, lowest.get(text, math.inf))
        return {text: 0 if value == math.inf else value for text, value in lowest.items()}

    @cached_property
    def prescales(self) -> Prescales:
        return self.menu.prescales_with(self.lowest_prescales)


def menu_result(counted: CountedMenu, sums: Normalised) -> Menu:
    menu = counted.menu
    population = sums.population
    figures = MenuFigures(population, menu, counted.prescales, [tally.accepted for tally in counted.tallies])
    paths = {name: _path(name, share, counted) for name, share in figures.paths().items()}

    columns = Columns()
    for name, in_column in menu.columns.items():
        prescales = in_column.prescales_with(counted.lowest_prescales)
        tallies = [tally.columns[name] for tally in counted.tallies]
        columns[name] = MenuFigures(population, in_column, prescales, tallies).column()

    profiles = {}
    for axis_name, axis in menu.rate_vs.items():
        nominal = sums.nominal_results["menus"][counted.name].rate_vs[axis_name] if sums.nominal_results else None
        of_axis = [tally.rate_vs[axis_name] for tally in counted.tallies]
        profiles[str(axis_name)] = ProfileMaker(population, menu, counted.prescales, axis, of_axis, nominal).profile()

    agreement_counters = [each.agreement for each in counted.booked if each.agreement]
    agreement_tallies = [tally.agreement for tally in counted.tallies if tally.agreement]
    not_emulated = not_emulated_of(agreement_counters)
    left_out = left_out_note(not_emulated, paths)
    return Menu(
        name=counted.name,
        total=figures.total(),
        paths=paths,
        groups=figures.groups(),
        overlaps=_overlaps(counted, population),
        rate_vs=profiles,
        columns=columns,
        notes=[left_out, *_notes(counted)] if left_out else _notes(counted),
        agreement=agreement_of(agreement_counters, agreement_tallies),
        not_emulated=not_emulated,
    )


def _path(name: str, share: Share, counted: CountedMenu) -> PathResult:
    path = counted.menu.paths[name]
    booked = [each for each in counted.booked if name in each.definitions]
    offline = None
    if path.offline is not None:
        thresholds = {each.thresholds.get(name, math.nan) for each in booked}
        # Samples may define the threshold differently, and then the path has none.
        of_cut = thresholds.pop() if len(thresholds) == 1 else math.nan
        online = of_cut if path.offline.threshold is None else path.offline.threshold
        sample = None if path.offline.sample is None else str(path.offline.sample)
        offline = OfflineThreshold(str(path.offline.turn_on), sample, path.offline.point, online)
    return PathResult(
        **fields_of(share, Share),
        definition=definitions.merged(each.definitions[name] for each in booked),
        prescale=counted.menu.prescale(path),
        offline=offline,
    )


def _overlaps(counted: CountedMenu, population: Population) -> Overlaps:
    names = list(counted.menu.paths)
    has_errors = len(names) <= MOST_PATHS_WITH_OVERLAP_ERRORS
    prescales = counted.prescales
    highest = prescales.both()
    if counted.menu.chances_may_vary:  # two paths may then share seeds that `both` does not know of
        highest = np.minimum.outer(prescales.effective, prescales.effective)
    varies = np.logical_or.outer(prescales.varies, prescales.varies)
    passed = [
        after_prescales(tally.overlaps.of(names, names), counted.menu, highest, varies) for tally in counted.tallies
    ]
    metrics = Metrics(population if has_errors else population.values_only(), passed)
    both = metrics.rate if population.has_rates else metrics.efficiency_of(cost_strata(population))
    if has_errors or not np.isfinite(both.value).any():
        return Overlaps(names, cost_name(population), Band.of(both))
    return Overlaps(names, cost_name(population), BareValues(_rounded(both.value)))


def _rounded(values: Array) -> Array:
    """To a few significant digits, which take a third of the room as text."""
    sizes = np.where(values == 0, 1, np.abs(values))
    factor = 10 ** np.clip(_OVERLAP_DIGITS - 1 - np.floor(np.log10(sizes)), 0, None)
    return np.rint(values * factor) / factor


def _notes(counted: CountedMenu) -> list[str]:
    menu = counted.menu
    notes = []
    incomplete = [each for each in counted.booked if len(each.definitions) < len(menu.paths)]
    if incomplete:
        absent = [name for name in menu.paths if any(name not in each.definitions for each in incomplete)]
        notes.append(
            f"Some files, such as {incomplete[0].source}, lack {listed(absent)}. There they count as not firing."
        )
    if any(math.isfinite(score) for each in counted.booked for score in each.lost_scores.values()):
        notes.append("Curves and working points go no lower than NanoAOD's own cuts on the level-1 objects.")
    table = menu.layers.table
    if table is None:
        return notes

    if not table.is_chosen:
        notes.append("No prescale column is chosen, so only the figures by column have the table's prescales.")
    named = {**menu.seeds, **menu.paths}
    known = {without_version(name) for name in (*named, *menu.layers.imported)}
    unused = [name for name in table.rows if name not in known]
    if unused:
        notes.append(f"The prescale table has rows that the menu lacks: {listed(unused)}.")
    without_row = [name for name in named if without_version(name) not in table.rows]
    if without_row:
        notes.append(f"The prescale table has no row for {listed(without_row)}. They have the menu's own prescales.")
    return notes
