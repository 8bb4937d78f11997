"""Refuses files that lack what a level-1 menu needs, where its seeds would otherwise just fire too seldom."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress

from triggerstudy.base.errors import StudyError, Text, error_at, listed
from triggerstudy.base.frozen import frozen
from triggerstudy.config.scope import Scope
from triggerstudy.expressions.syntax import names_in, parse
from triggerstudy.measurements.menus.level1 import hardware
from triggerstudy.measurements.menus.level1.low_thresholds import LowThresholds
from triggerstudy.measurements.menus.level1.storage import (
    SUM,
    StoredObjects,
    all_crossings,
    define_at,
    name_at,
    objects_in,
)
from triggerstudy.run.booking import Booking
from triggerstudy.run.requirements import Requirement

_PATHS_NAMED = 20
_PRESCALED_LIST = re.compile(r"m_algoDecision(Final|PreScaled|Interm)")
_KINDS = (*hardware.PARTICLES, hardware.SHOWER, *hardware.SUMS)
_CROSSINGS = range(-hardware.FARTHEST_BX, hardware.FARTHEST_BX + 1)
_ANY_VERSION = hardware.FIRST_WITH_MUONS_AT_VERTEX  # it only chooses the muons' angles, which no check reads


@frozen
class Checks:
    """What is checked of an imported menu, or of one that `translate` has written.

    They go by the menu's expressions, so they cover paths that were edited or added, and none that was removed.

    Attributes:
        objects: The key that says that the menu has the level-1 objects, if it does.
        last_stored: The stored decision with the highest index that the menu uses.
    """

    objects: Text | None
    last_stored: Text | None

    def book(self, booking: Booking, names: Scope, cuts: Mapping[str, Text]) -> None:
        """Makes the checks that need no events, and leaves the others with the booking. `names` are the menu's own."""
        self.refuse_low_thresholds(booking, names, cuts, scanned={})
        if booking.shift is not None:
            return  # a variation reads the same files
        if self.last_stored is not None:
            _require_stored(booking, names, self.last_stored)
        if self.objects is not None:
            _require_objects(booking, names, cuts, self.objects)

    def refuse_low_thresholds(
        self, booking: Booking, names: Scope, cuts: Mapping[str, Text], scanned: Mapping[str, Collection[float]]
    ) -> None:
        """`scanned` has the values that a scan gives parameters, in place of their ranges."""
        thresholds = self.low_thresholds(booking, names, scanned)
        if thresholds is None:
            return
        problems = {name: thresholds.problem_of(cut) for name, cut in cuts.items()}
        faulty = [name for name, problem in problems.items() if problem]
        if faulty:
            first, *others = faulty
            message = f"{first} would count wrongly: {problems[first]}"
            if others:
                message += f" Objects that the files lack also matter to {listed(others, _PATHS_NAMED)}."
            raise error_at(cuts[first], message)

    def low_thresholds(
        self, booking: Booking, names: Scope, scanned: Mapping[str, Collection[float]]
    ) -> LowThresholds | None:
        """None if the files have all the objects, or the menu uses none."""
        if self.objects is None:
            return None
        stored = objects_in(booking, _ANY_VERSION)
        if not stored.defines:
            raise error_at(self.objects, f"{booking.branches.source} has no level-1 objects.")
        if not any(stored.lowest_values(kind) for kind in hardware.PARTICLES):
            return None
        return LowThresholds(booking, names, stored, scanned)


def is_from_prescaled_list(cut: str) -> bool:
    """Whether it reads one of an L1Ntuple's lists of decisions after prescales."""
    return _PRESCALED_LIST.search(cut) is not None


def _require_stored(booking: Booking, names: Scope, last_stored: Text) -> None:
    """An index past the end of a list would pass for a seed that did not fire."""
    is_decision = booking.condition(Text(f"{last_stored} in [0, 1]", last_stored.place), names)
    problem = f"{last_stored} is absent, or is not 0 or 1. The list must have a decision for each index of the menu."
    booking.requirements.of_every_row.append(Requirement(is_decision, problem, last_stored.place))


def _require_objects(booking: Booking, names: Scope, cuts: Mapping[str, Text], key: Text) -> None:
    """All sums and all bunch crossings share their branches, so only the events can tell which a file holds."""
    defines = booking.settings.scope(names, booking.sample).defines
    users = _users_of_defines(cuts, defines)
    stored = objects_in(booking, _ANY_VERSION)
    # A translated menu defines only what its paths use, which need not include the sums.
    stored_names = Scope(
        defines={Text(name, key.place): Text(text, key.place) for name, text in stored.defines.items()}
    )
    compiler = booking.compiler(stored_names.overridden_by(names))
    for kind in _KINDS:
        for bx in _CROSSINGS:
            name = name_at(kind, bx)
            has_usual_meaning = name in users and defines[Text(name)] == define_at(kind, bx)
            may_be_absent = kind in hardware.SUMS or bx != 0
            if has_usual_meaning and may_be_absent:
                is_held = Text(_held_condition(kind, bx, stored), key.place)
                slot = booking.add(compiler.condition(is_held), is_held)
                requirement = Requirement(slot, _problem(kind, bx, users[name]), key.place)
                booking.requirements.of_some_event.append(requirement)


def _held_condition(kind: str, bx: int, stored: StoredObjects) -> str:
    """The condition by which an event shows that its file holds these objects."""
    if kind in hardware.SUMS:
        return f"{name_at(kind, bx)}.bx == {bx}"
    has_particles = f"count({name_at(kind, bx)}) > 0"
    if all_crossings(SUM) not in stored.defines:
        return has_particles
    # Particles out of time are rare, but every crossing that is stored has its sums.
    return f"{has_particles} or any({all_crossings(SUM)}.bx == {bx})"


def _problem(kind: str, bx: int, paths: list[str]) -> str:
    absent = f"sum {kind}" if kind in hardware.SUMS else kind
    if bx != 0:
        absent += f" of bunch crossing {bx}"
    return (
        f"there is no {absent}. Set the seeds that need it to null under `paths`, "
        f"or give them their stored decisions as cuts: {listed(paths, _PATHS_NAMED)}."
    )


def _users_of_defines(cuts: Mapping[str, Text], defines: Mapping[Text, Text]) -> dict[str, list[str]]:
    """For each define that is used, directly or through others, the paths that use it."""
    inner = {str(name): _defines_named(text, defines) for name, text in defines.items()}
    users: dict[str, list[str]] = {}
    for path, cut in cuts.items():
        pending = _defines_named(cut, defines)
        while pending:
            name = pending.pop()
            paths = users.setdefault(name, [])
            if path not in paths:
                paths.append(path)
                pending += inner[name]
    return users


def _defines_named(text: Text, defines: Mapping[Text, Text]) -> list[str]:
    with suppress(StudyError):  # a slip is reported where the text is compiled, together with all others
        return [use.name for use in names_in(parse(text)) if use.name in defines]
    return []
