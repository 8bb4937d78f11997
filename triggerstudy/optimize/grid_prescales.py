"""A menu's prescales at each point of a grid, since a parameter may be a prescale."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from triggerstudy.measurements.menus.full_menu import Decision, FullMenu
from triggerstudy.optimize.grids import Grids, Indices
from triggerstudy.stats.prescales import Prescales

_OF_CUTS = Prescales.of(paths=[1], seed=[-1], seeds=[])  # one path, which is never prescaled


@dataclass(frozen=True)
class GridPrescales:
    """The prescales at each point of the grid. They are the menu's, or with `only_path` those of one of its paths."""

    menu: FullMenu | None
    grids: Grids
    only_path: int | None = None

    @cached_property
    def parameters(self) -> frozenset[str]:
        """The free parameters that are prescales."""
        prescales = {str(link.prescale) for chain in self._chains() for link in chain}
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

    def _chains(self) -> list[list[Decision]]:
        """Each path, with its seed if it has one."""
        if self.menu is None:
            return []
        chains = []
        for path in self.menu.paths.values():
            seed = self.menu.seed_of(path)
            chains.append([path] if seed is None else [path, seed])
        return chains if self.only_path is None else [chains[self.only_path]]

    def at(self, point: Indices) -> Prescales:
        """The prescales at one point."""
        if self.menu is None:
            return _OF_CUTS
        values = {name: self.grids[name].values[point[name]] for name in self.parameters}
        prescales = self.menu.prescales_with(values) if values else self.menu.prescales
        if self.only_path is None:
            return prescales
        return Prescales(own=prescales.effective[[self.only_path]], seed=np.zeros(1, int), seeds=np.ones(1))

    def max_acceptance(self, point: Indices) -> float:
        """As `Sums.max_acceptance`: the highest chance of being accepted, or NaN if nothing is prescaled."""
        prescales = self.at(point)
        highest = prescales.max_acceptance()
        return highest if prescales.in_use or highest < 1 else np.nan
