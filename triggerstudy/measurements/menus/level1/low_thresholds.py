"""Where a menu reaches below the cuts that a central NanoAOD has already made on its level-1 objects."""

import math
from collections.abc import Collection, Iterator, Mapping

from triggerstudy.base.errors import StudyError, Text
from triggerstudy.config.scope import Scope
from triggerstudy.expressions import graph, ops, origins
from triggerstudy.expressions.compiler import Compiler
from triggerstudy.expressions.graph import Node
from triggerstudy.expressions.thresholds import single_threshold
from triggerstudy.measurements.menus.level1 import hardware
from triggerstudy.measurements.menus.level1.bounds import Bounds
from triggerstudy.measurements.menus.level1.dropped import DroppedObject, Follower
from triggerstudy.measurements.menus.level1.storage import StoredObjects, all_crossings
from triggerstudy.run.booking import Booking


class LowThresholds:
    """For the menu with these `names`. `scanned` has the values that a scan gives parameters, in place of ranges."""

    def __init__(
        self, booking: Booking, names: Scope, stored: StoredObjects, scanned: Mapping[str, Collection[float]]
    ) -> None:
        # A booking of its own, so that what is compiled only to be checked does not count as used.
        self._booking = Booking(booking.settings, booking.sample_name, booking.branches.schema, booking.branches.source)
        self._booking.shift = booking.shift
        self._booking.checked = booking.checked
        self._names = names
        self._ranges = _parameter_ranges(booking, names, scanned)
        self._followers = [Follower(each, self._ranges) for each in _dropped_objects(booking, stored)]

    def problem_of(self, cut: Text) -> str | None:
        """Why the cut would count wrongly, if objects that the files lack could change its decision."""
        try:
            passes = self._booking.compiler(self._names).condition(cut)
        except StudyError:
            return None  # a slip is reported where the cut is booked, together with all others
        for follower in self._followers:
            if follower.may_change(passes):
                return self._problem(follower.dropped, passes)
        return None

    def highest_lost_score(self, cut: Text) -> float:
        """The highest score that objects which the files lack could give an event, on the curve of this cut."""
        compiler = self._booking.compiler(self._names)
        threshold = single_threshold(compiler, cut, self._booking.settings.parameters, also=graph.TRUE)
        if threshold is None:
            return math.inf
        return max(follower.highest_changed(threshold.score.values) for follower in self._followers)

    def _problem(self, dropped: DroppedObject, passes: Node) -> str:
        problem = (
            f"{self._booking.branches.source} has {dropped.kind} only from a {dropped.field} of "
            f"{dropped.lowest_kept:g}, and those below could change this decision"
        )
        if self._booking.shift is not None:
            problem += " under a variation"
        parameters = [name for name in self._ranges if name in passes.parameters]
        lowest = [f"{name} goes down to {self._ranges[name].low:g}" for name in parameters]
        if lowest:
            problem += f" ({', '.join(lowest)})"
        kept = f"{dropped.kind}[it.{dropped.field} >= {dropped.lowest_kept:g}]"
        return f"{problem}. Raise the threshold or its range, or ask for the stored objects alone, as in {kept}."


def _parameter_ranges(booking: Booking, names: Scope, scanned: Mapping[str, Collection[float]]) -> dict[str, Bounds]:
    ranges = {}
    for name, value in booking.settings.scope(names, booking.sample, booking.shift).parameters.items():
        values = [value]
        if name not in names.parameters:  # a menu that sets its own value keeps it
            values += list(scanned.get(name, booking.settings.parameters[name].grid()))
        ranges[str(name)] = Bounds(min(values), max(values))
    return ranges


def _dropped_objects(booking: Booking, stored: StoredObjects) -> Iterator[DroppedObject]:
    """One for each cut that the files have made."""
    as_stored = Compiler(booking.branches, {}, {})
    for kind in hardware.PARTICLES:
        for field, lowest_kept in stored.lowest_values(kind).items():
            branch = stored.branch_of(kind, field)
            if branch is None:
                continue
            # Compiling these tells under which names the graph reads the field, and the lengths of its list.
            total = as_stored.number(Text(f"sum({branch})"))
            lengths = as_stored.number(Text(f"count({stored.defines[all_crossings(kind)]})"))
            (name,) = [node.data for node in graph.in_order([total]) if node.op is ops.BRANCH]
            step = hardware.ET_STEP if field == "pt" else 1
            lists = origins.branches_read(total) | origins.branches_read(lengths)
            yield DroppedObject(kind, field, lowest_kept, lowest_kept - step, name, frozenset(lists))
