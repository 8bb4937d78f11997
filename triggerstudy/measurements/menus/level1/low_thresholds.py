"""Refuses thresholds below the cuts that a central NanoAOD has already made on its level-1 objects."""

import math
from collections.abc import Collection, Mapping
from itertools import product
from typing import NamedTuple

from triggerstudy.base.errors import StudyError, Text, error_at
from triggerstudy.config.scope import Scope
from triggerstudy.expressions import forms, scores
from triggerstudy.expressions.compiler import Compiler
from triggerstudy.expressions.forms import Syntax
from triggerstudy.expressions.program import constant_value
from triggerstudy.expressions.syntax import Inequality, inequalities, parse
from triggerstudy.measurements.menus.level1 import hardware
from triggerstudy.measurements.menus.level1.storage import StoredObjects, all_crossings
from triggerstudy.run.booking import Booking

_PICKING_FUNCTIONS = ("max", "min", "nth", "pairs", "combinations")  # they give some of their first argument
_MOST_PARAMETERS = 4  # in one threshold; every combination of their extremes is tried
_STORED_KINDS = {all_crossings(kind): kind for kind in hardware.PARTICLES}


class _Meaning(NamedTuple):
    """Particles of one kind as they are stored, or a field of them."""

    kind: str
    field: str | None = None


Locals = Mapping[str, _Meaning | None]  # what the loop variables mean, and `it` within brackets


class LowThresholds:
    """Finds lower limits on a stored field, as in `max(JET.pt) >= t`, `JET[pt > t]` and `j.pt > t for j in JET`.

    It follows defines and selections, but no arithmetic: a recalibrated pT is no longer what NanoAOD has cut on.
    """

    def __init__(
        self, booking: Booking, names: Scope, stored: StoredObjects, scanned: Mapping[str, Collection[float]]
    ) -> None:
        scope = booking.settings.scope(names, booking.sample, booking.shift)
        self._source = booking.branches.source
        as_floats = {name: float(value) for name, value in scope.values().items()}
        self._compiler = Compiler(booking.branches, scope.defines, as_floats)
        self._defines = scope.defines
        self._stored = stored
        self._extremes: dict[str, set[float]] = {}  # the lowest and highest value of each parameter
        for name, value in scope.parameters.items():
            values = [value]
            if name not in names.parameters:  # a menu that sets its own value keeps it
                values += list(scanned.get(name, booking.settings.parameters[name].grid()))
            self._extremes[name] = {min(values), max(values)}

    def refuse_in(self, text: Text) -> None:
        """Raises an error at the first threshold of this text that is too low."""
        tree = _parsed(text)
        if tree is not None:
            self._search(tree, text, {})

    def _search(self, piece: Syntax, text: Text, local: Locals) -> None:
        if isinstance(piece, forms.Generator):
            for loop in piece.loops:
                local = {**local, **dict.fromkeys(loop.variables, self._meaning(loop.collection, local))}
        for inequality in inequalities(piece):
            self._refuse_if_low(inequality, text, local)
        if isinstance(piece, forms.Index):
            self._search(piece.base, text, local)
            self._search(piece.content, text, {**local, "it": self._meaning(piece.base, local)})
            return
        for child in piece.children:
            self._search(child, text, local)

    def _refuse_if_low(self, inequality: Inequality, text: Text, local: Locals) -> None:
        variable, threshold = inequality.margin.children
        meaning = self._meaning(variable, local)
        if meaning is None or meaning.field is None:
            return
        lowest_stored = self._stored.lowest_values(meaning.kind).get(meaning.field)
        if lowest_stored is None:
            return
        lowest = self._lowest_value(threshold, text)
        # The highest value that NanoAOD drops is one step below its cut.
        highest_dropped = lowest_stored - (hardware.ET_STEP if meaning.field == "pt" else 1)
        if lowest < highest_dropped or (lowest == highest_dropped and not inequality.strict):
            message = (
                f"this threshold goes down to {lowest:g}, but {self._source} has {meaning.kind} only from a "
                f"{meaning.field} of {lowest_stored:g}, so too few events would pass. Raise it, or its range."
            )
            raise error_at(text, message, inequality.span)

    def _meaning(self, piece: Syntax, local: Locals, within: tuple[str, ...] = ()) -> _Meaning | None:
        """None for anything but stored particles and their fields. `within` are the defines that have led here."""
        if isinstance(piece, forms.Index | forms.Slice):
            return self._meaning(piece.base, local, within)
        if isinstance(piece, forms.Call) and piece.function in _PICKING_FUNCTIONS and piece.arguments:
            return self._meaning(piece.arguments[0], local, within)
        if isinstance(piece, forms.Member):
            return _field_of(self._meaning(piece.base, local, within), piece.path)
        if isinstance(piece, forms.Name):
            return _field_of(self._meaning_of_name(piece.head, local, within), piece.parts[1:])
        return None

    def _meaning_of_name(self, name: str, local: Locals, within: tuple[str, ...]) -> _Meaning | None:
        if name in local:
            return local[name]
        if name in _STORED_KINDS:
            return _Meaning(_STORED_KINDS[name])
        if name not in self._defines:
            return _field_of(local.get("it"), (name,))  # within brackets, a field needs no `it.`
        tree = _parsed(self._defines[Text(name)])
        if tree is None or name in within:
            return None
        return self._meaning(tree, {}, (*within, name))

    def _lowest_value(self, threshold: Syntax, text: Text) -> float:
        """Over the values of its parameters. It is infinite for what is not made of numbers and parameters."""
        try:
            limit = self._compiler.term(text, tree=threshold).value
        except StudyError:
            return math.inf  # it names a loop variable or a field, which have no meaning on their own
        if limit is None or not limit.constant or len(limit.parameters) > _MOST_PARAMETERS:
            return math.inf
        names = sorted(limit.parameters)
        found = []
        for values in product(*(self._extremes[name] for name in names)):
            at_values = limit
            for name, value in zip(names, values):
                at_values = scores.with_value(at_values, name, value)
            found.append(constant_value(at_values))
        return min(found)


def _field_of(objects: _Meaning | None, path: tuple[str, ...]) -> _Meaning | None:
    if objects is None or not path:
        return objects
    return _Meaning(objects.kind, ".".join(path))


def _parsed(text: Text) -> Syntax | None:
    try:
        return parse(text)
    except StudyError:
        return None  # a slip is reported where the text is compiled, together with all others
