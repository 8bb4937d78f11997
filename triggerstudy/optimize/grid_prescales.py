"""A menu's prescales at each point of a grid, since a parameter may be a prescale."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from triggerstudy.base.errors import error_at, suggest
from triggerstudy.base.frozen import frozen
from triggerstudy.measurements.menus.full_menu import FullMenu, prescale_value
from triggerstudy.measurements.menus.layers import Decision
from triggerstudy.optimize.grids import Grids, Indices
from triggerstudy.stats.prescales import Prescales

_OF_CUTS = Prescales.of(paths=[1], seed=[-1], seeds=[])  # one path, which is never prescaled


def refuse_varying_chances(menu: FullMenu) -> None:
    """Over a grid, a path must have one chance of accepting an event, whichever event that is."""
    if menu.columns and menu.layers.table is not None:
        raise error_at(menu.layers.table.file, "to optimise or scan the menu, name the `column` of its prescales.")
    for path in menu.paths.values():
        for link in menu.links(path):
            if menu.is_read_for_each_event(link):
                problem = f"{link.prescale} is no number or parameter.{suggest(link.prescale, menu.parameters)}"
                reason = "A menu with a prescale that is read for each event cannot be optimised or scanned."
                raise error_at(link.prescale, f"{problem} {reason}")
        may_be_prescaled = any(menu.seeds[name].prescale in menu.parameters for name in path.seeds)
        if len(path.seeds) > 1 and (menu.has_prescaled_seed(path) or may_be_prescaled):
            message = "a menu with a path behind an OR of prescaled seeds cannot be optimised or scanned."
            raise error_at(path.seeds[0], message)


@frozen
class GridPrescales:
    """The prescales at each point of the grid. They are the menu's, or with `only_path` those of one of its paths."""

    menu: FullMenu | None
    grids: Grids
    only_path: int | None = None
    only_certain: bool = False  # whether each prescale above 1 is taken as off

    @cached_property
    def parameters(self) -> frozenset[str]:
        """The free parameters that are prescales."""
        prescales: set[str] = set()
        for chain in self._chains():
            prescales.update(str(link.prescale) for link in chain)
        return frozenset(prescales & self.grids.keys())

    @cached_property
    def never_prescaled(self) -> list[bool]:
        """For each path, whether it accepts every event in which it fires, anywhere in the grid."""
        if self.menu is None:
            return [True]
        found = []
        for chain in self._chains():
            is_fixed = all(link.prescale not in self.grids for link in chain)
            found.append(is_fixed and all(self.menu.prescale(link) == 1 for link in chain))
        return found

    @cached_property
    def always_off(self) -> list[bool]:
        """For each path, whether a prescale of 0 switches it off, everywhere in the grid."""
        menu = self.menu
        if menu is None:
            return [False]
        found = []
        for chain in self._chains():
            own, *seeds = [link.prescale not in self.grids and menu.prescale(link) == 0 for link in chain]
            found.append(own or (bool(seeds) and all(seeds)))
        return found

    def check(self) -> None:
        """Raises an error if a parameter has a value that a prescale cannot have."""
        for chain in self._chains():
            for link in chain:
                if link.prescale in self.grids:
                    for value in self.grids[link.prescale].values:
                        prescale_value(link.prescale, {link.prescale: value})

    def _chains(self) -> list[list[Decision]]:
        """Each path, with its seeds."""
        if self.menu is None:
            return []
        chains = [self.menu.links(path) for path in self.menu.paths.values()]
        return chains if self.only_path is None else [chains[self.only_path]]

    def at(self, point: Indices) -> Prescales:
        """The prescales at one point."""
        if self.menu is None:
            return _OF_CUTS
        values = {name: self.grids[name].values[point[name]] for name in self.parameters}
        prescales = self.menu.prescales_with(values) if values else self.menu.prescales
        if self.only_certain:
            prescales = replace(prescales, own=np.floor(prescales.own), seeds=np.floor(prescales.seeds))
        if self.only_path is None:
            return prescales
        # The path alone, with its seed's chance folded into its own.
        return Prescales(own=prescales.effective[[self.only_path]], seed=np.zeros(1, int), seeds=np.ones(1))

    def max_acceptance(self, point: Indices) -> float:
        """As `Sums.max_acceptance`: the highest chance of being accepted, or NaN if nothing is prescaled."""
        prescales = self.at(point)
        highest = prescales.max_acceptance()
        return highest if prescales.in_use or highest < 1 else np.nan
