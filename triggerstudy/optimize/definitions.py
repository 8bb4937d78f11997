"""The texts of the cuts and paths that an optimisation or a scan moves, for its report."""

from collections.abc import Iterable, Mapping

from triggerstudy.base.errors import Text
from triggerstudy.measurements.menus.booked import path_definition
from triggerstudy.measurements.menus.full_menu import FullMenu
from triggerstudy.run.booking import Booking, Definition, on_one_line


def add_cut_definitions(found: dict[str, Definition], booking: Booking, cuts: Mapping[Text, Text]) -> None:
    """Adds to `found` what each cut is made of in the booking's sample, which may have defines of its own."""
    loops = booking.rows()
    for name, cut in cuts.items():
        with booking.defining() as names_used:
            booking.compiler().condition(cut, loops)
        found.setdefault(str(name), {"cut": on_one_line(cut)}).update(names_used)


def add_path_definitions(found: dict[str, Definition], booking: Booking, menu: FullMenu, names: Iterable[str]) -> None:
    """The same for these paths of a menu."""
    for name in names:
        path = menu.paths[name]
        with booking.defining(menu.own_names) as names_used:
            menu.fires(path, booking.compiler(menu.own_names))
        found.setdefault(str(name), {}).update(path_definition(menu, path, names_used))
