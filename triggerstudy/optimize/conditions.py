"""Compiles what parameters can move: the conditions of a selection, and what decides which events count."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from triggerstudy.base.errors import Place, Text
from triggerstudy.expressions import graph
from triggerstudy.expressions.graph import Node
from triggerstudy.measurements.menus.booked import mark_prescales_used, refuse_changes_to_counting
from triggerstudy.measurements.menus.full_menu import FullMenu
from triggerstudy.measurements.menus.level1.tables import left_out_note
from triggerstudy.optimize.grid_prescales import refuse_varying_chances
from triggerstudy.optimize.grids import Grids
from triggerstudy.run.booking import Booking


class Condition(NamedTuple):
    """One path, or all the cuts together."""

    passes: Node
    size: Node  # the number of events, or under `for` that of objects
    place: Place


def fractional_in(grids: Grids) -> list[str]:
    """The parameters that must be compiled as floats, whatever their values in the study are."""
    return [name for name, grid in grids.items() if (grid.values % 1).any()]


def cuts_condition(booking: Booking, cuts: Sequence[Text], fractional: Collection[str]) -> Condition:
    """That every cut passes."""
    compiler = booking.compiler(None, fractional)
    loops = booking.rows(fractional)
    passes = graph.all_of(compiler.condition(cut, loops) for cut in cuts)
    place = cuts[0].place if cuts else booking.sample_name.place
    return Condition(passes, graph.EVENTS if loops is None else loops.rows.size, place)


def path_conditions(
    booking: Booking, menu: FullMenu, names: Collection[str], fractional: Collection[str]
) -> list[Condition]:
    """That each of these paths fires, together with its seed. The menu is the one for the booking's files."""
    refuse_varying_chances(menu)
    refuse_changes_to_counting(menu, booking)
    compiler = booking.compiler(menu.own_names, fractional)
    paths = [menu.paths[name] for name in names]
    if booking.shift is None:
        for path in paths:
            mark_prescales_used(menu, path, booking)
    return [Condition(menu.fires(path, compiler), graph.EVENTS, path.cut.place) for path in paths]


def notes_on(menu: FullMenu | None) -> list[str]:
    """Says so if a menu's figures lack some of its imported seeds."""
    note = left_out_note(menu.bound.not_emulated, menu.paths) if menu and menu.bound else ""
    return [note] if note else []


def counting_parameters(booking: Booking) -> Mapping[str, Text]:
    """The parameters that decide what the sample counts, and for how much. Each comes with a text that it reaches."""
    compiler = booking.compiler()
    loops = booking.rows()
    texts = [*booking.sample.counting_texts().values(), *booking.sample.event_id]
    found: dict[str, Text] = {}
    if booking.settings.loops is not None:
        texts.insert(0, booking.settings.loops)
    for text in texts:
        # The names are recorded too, since a default for a missing branch can fold one away in some files only.
        with compiler.recording() as names:
            if text is booking.settings.loops:
                node = compiler.loops(text, None).event_numbers()
            else:
                node = compiler.single(text, loops)
        for name in booking.settings.parameters:
            if name in names or name in node.parameters:
                found.setdefault(str(name), text)
    return found
