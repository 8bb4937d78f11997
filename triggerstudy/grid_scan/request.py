"""Checks what a scan is asked for: its parameters' values, its selections, and the figures to show."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from triggerstudy.base import limits
from triggerstudy.base.columns import Array
from triggerstudy.base.errors import StudyError, Text, error_at, suggest
from triggerstudy.base.frozen import frozen
from triggerstudy.config.settings import Settings
from triggerstudy.grid_scan.figures import figure_name, figure_names
from triggerstudy.measurements.menus.full_menu import FullMenu, full_menu
from triggerstudy.measurements.menus.spec import MenuSpec
from triggerstudy.optimize.grid_prescales import GridPrescales
from triggerstudy.optimize.grids import Grids, ParameterGrid
from triggerstudy.run.booking import Booking

CUTS = "cuts"  # the name of the selection that all the cuts make
_MOST_PARAMETERS = 2


@frozen
class Selection:
    """All the cuts, a menu, or one of its paths."""

    menu: FullMenu | None = None
    path: str | None = None

    @property
    def paths(self) -> list[str]:
        """The names of the paths that it is the OR of. The cuts have none."""
        if self.menu is None:
            return []
        return list(self.menu.paths) if self.path is None else [self.path]

    def for_files(self, booking: Booking) -> "Selection":
        """With the paths that the menu has in the booking's files."""
        if self.menu is None:
            return self
        menu = self.menu.for_files(booking)
        if self.path is not None and self.path not in menu.paths:
            message = f"the menu has no path {self.path} in {booking.branches.source}."
            raise StudyError(message + suggest(self.path, menu.paths))
        return Selection(menu, self.path)

    def joined(self, other: "Selection") -> "Selection":
        """With the paths that the same selection has in other files too."""
        if self.menu is None or other.menu is None:
            return self
        return Selection(replace(self.menu, paths=self.menu.paths | other.menu.paths), self.path)

    def prescales(self, grids: Grids) -> GridPrescales:
        """Its prescales over the grid. A parameter that the menu sets for itself is not scanned, as under --set."""
        if self.menu is None:
            return GridPrescales(None, grids)
        free = {name: grid for name, grid in grids.items() if name not in self.menu.own_names.parameters}
        only_path = None if self.path is None else list(self.menu.paths).index(self.path)
        # Every task carries these, and has no need of an imported menu's XML.
        return GridPrescales(replace(self.menu, imported=None, bound=None), free, only_path)


@frozen
class ScanRequest:
    """What is to be scanned."""

    grids: Grids
    cuts: Mapping[Text, Text]
    selections: dict[str, Selection]
    selections_were_named: bool  # if not, those that no parameter reaches are left out
    shown: list[str]  # the figures for the tables and the report


def scan_request(
    settings: Settings,
    cuts: Mapping[Text, Text],
    menus: Mapping[Text, MenuSpec],
    values: Mapping[str, Any] | None,
    keywords: Mapping[str, Any],
    selection: str | Sequence[str],
    figures: str | Sequence[str],
) -> ScanRequest:
    """From the arguments of `Study.scan`."""
    wanted = parameters_given(values, keywords)
    known_figures = figure_names(settings.samples)
    selection_names = as_list(selection)
    return ScanRequest(
        grids=_grids(settings, wanted),
        cuts=cuts,
        selections=_selections(settings, bool(cuts), menus, selection_names),
        selections_were_named=bool(selection_names),
        shown=[figure_name(name, known_figures) for name in as_list(figures)],
    )


def parameters_given(values: Mapping[str, Any] | None, keywords: Mapping[str, Any]) -> Mapping[str, Any]:
    """From a call that takes them as one dict or as keywords."""
    if values is not None and (keywords or not isinstance(values, Mapping)):
        raise StudyError("give the parameters' values either as keywords, as in pt=[20, 30], or as one dict.")
    return values or keywords


def as_list(names: str | Sequence[str] | None) -> list[str]:
    """From an argument that takes one name or several."""
    if names is None:
        return []
    if isinstance(names, str):
        return [names]
    return [str(name) for name in names]


def _grids(settings: Settings, values: Mapping[str, Any]) -> dict[str, ParameterGrid]:
    if not 1 <= len(values) <= _MOST_PARAMETERS:
        given = f"{len(values)}: {', '.join(map(str, values))}" if values else "none"
        raise StudyError(f"a scan varies one or two parameters, and was given {given}.")
    grids = {}
    points = 1
    for name, wanted in values.items():
        if name not in settings.parameters:
            raise StudyError(f"the study has no parameter {name}.{suggest(str(name), settings.parameters)}")
        rising = values_to_try(settings, name, wanted)
        grids[str(name)] = ParameterGrid(rising, allowed=np.arange(len(rising)), start=0)
        points *= len(rising)
    if points > limits.SCAN_POINTS:
        raise StudyError(f"this scan has more points than the limit of {limits.SCAN_POINTS:,}. Use larger steps.")
    return grids


def values_to_try(settings: Settings, name: str, wanted: Any) -> Array:
    """A parameter's values in rising order, from what the user gave. None stands for its own range."""
    return _checked_values(name, _own_range(settings, name) if wanted is None else wanted)


def _own_range(settings: Settings, name: str) -> tuple[float, ...]:
    written_name = next((key for key in settings.parameters if key == name), Text(name))
    values = settings.parameters[written_name].grid() if name in settings.parameters else ()
    if not values:
        raise error_at(written_name, f"{name} has no min and max, so it must be given its values.")
    return values


def _checked_values(name: str, wanted: Any) -> Array:
    is_one_number = isinstance(wanted, np.ndarray) and wanted.ndim == 0
    if is_one_number or isinstance(wanted, str | Mapping) or not isinstance(wanted, Iterable):
        raise StudyError(f"the values of {name} must be a list, an array or a range of numbers, not {wanted!r}.")
    values = list(islice(wanted, limits.SCAN_POINTS + 1))  # enough to tell that there are too many
    if not values:
        raise StudyError(f"the list of values of {name} is empty.")
    for value in values:
        if isinstance(value, str):
            raise StudyError(f"the values of {name} must be numbers, and one is the text {str(value)!r}.")
        if not isinstance(value, Real) or not math.isfinite(value):
            raise StudyError(f"the values of {name} must be finite numbers, and one is {value}.")
    rising, times_given = np.unique(np.array(values, float), return_counts=True)
    if times_given.max() > 1:
        raise StudyError(f"{name} is given the value {rising[times_given.argmax()]:g} twice.")
    return rising


def _selections(
    settings: Settings, has_cuts: bool, menus: Mapping[Text, MenuSpec], names: Collection[str]
) -> dict[str, Selection]:
    """The selections of these names. Without any, the cuts and each menu's total."""
    full_menus = {str(name): full_menu(settings, menus, name) for name in menus}
    known = {name: Selection(menu) for name, menu in full_menus.items()}
    if has_cuts:
        for name in menus:
            if name == CUTS:
                raise error_at(name, f"in a scan, `{CUTS}` stands for the study's cuts. Give this menu another name.")
        known = {CUTS: Selection()} | known
    if not known:
        raise StudyError("a scan measures a study's cuts or menus, and this one has neither.")
    if not names:
        return known
    return {name: known.get(name) or _path_named(name, full_menus, known) for name in names}


def _path_named(name: str, menus: Mapping[str, FullMenu], known: Collection[str]) -> Selection:
    """Whether the menu has the path is known only with the files."""
    menu, path = menu_and_path(name, menus)
    if menu is None:
        message = f"there is no selection {name}. One is `{CUTS}`, a menu's name, or MENU/PATH."
        raise StudyError(message + suggest(name, known))
    return Selection(menus[menu], path)


def menu_and_path(selection: str, menus: Collection[str]) -> tuple[str | None, str | None]:
    """The parts of MENU or MENU/PATH. Either may hold a slash itself, so the longest menu that fits is taken."""
    if selection in menus:
        return selection, None
    fitting = [menu for menu in menus if selection.startswith(f"{menu}/")]
    if not fitting:
        return None, None
    menu = max(fitting, key=len)
    return menu, selection.removeprefix(f"{menu}/")
