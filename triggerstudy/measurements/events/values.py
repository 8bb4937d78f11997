"""An expression's value in each event, as a measurement."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base.columns import Array, Chunk, text_code
from triggerstudy.base.errors import Text
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions import graph, ops, origins
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.momenta import Momentum
from triggerstudy.expressions.nesting import opened
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.expressions.terms import Misuse, Term
from triggerstudy.run.booking import Booking
from triggerstudy.run.entries import Entries
from triggerstudy.run.measurement import Measurement
from triggerstudy.run.normalisation import Normalised
from triggerstudy.stats.accumulator import Accumulator

_POLAR_QUANTITIES = ("pt", "eta", "phi", "mass")
_TEXTS = ops.Op("texts", Chunk.texts, ops.Shape.SOURCE)


class _Piece(NamedTuple):
    rows: Array  # of its chunk
    values: Any  # an awkward array


@frozen(eq=False)
class ValueTally(Accumulator):
    pieces: list[_Piece]  # one for each chunk


@frozen
class _Numbers:
    values: Slot
    present: Slot | None  # absent if no value can be missing

    def array(self, values: Values) -> Any:
        import awkward as ak

        array = ak.Array(values[self.values])
        return array if self.present is None else ak.mask(array, values[self.present])


@frozen
class _Texts:
    codes: _Numbers
    stored: Slot  # the texts of the chunk, by their codes
    quoted: tuple[str, ...]  # those of the expression

    def array(self, values: Values) -> Any:
        import awkward as ak

        # The empty text is there so that the array is one of strings even if it holds nothing.
        texts = values[self.stored] | {text_code(text): text for text in ("", *self.quoted)}
        known_codes = np.array(sorted(texts))
        places = np.searchsorted(known_codes, values[self.codes.values]).clip(max=len(known_codes) - 1)
        array = ak.Array([texts[code] for code in known_codes.tolist()])[places]
        return array if self.codes.present is None else ak.mask(array, values[self.codes.present])


@frozen
class _Objects:
    fields: dict[str, "_Content"]

    def array(self, values: Values) -> Any:
        import awkward as ak

        return ak.zip({name: field.array(values) for name, field in self.fields.items()}, depth_limit=1)


@frozen
class _Lists:
    content: "_Content"
    owner: Slot  # for each entry, the number of its list
    count: Slot

    def array(self, values: Values) -> Any:
        import awkward as ak

        lengths = np.bincount(values[self.owner], minlength=values[self.count])
        return ak.unflatten(self.content.array(values), lengths)


_Content = _Numbers | _Texts | _Objects | _Lists


@frozen
class ValueCounter:
    content: _Content

    def count(self, values: Values, entries: Entries) -> ValueTally:
        import awkward as ak

        rows = entries.pick(np.arange(entries.size))
        return ValueTally([_Piece(rows, ak.to_packed(self.content.array(values)[rows]))])


class ValueMeasurement(Measurement[Any]):
    """Gives an awkward array, for a study of one sample."""

    name = "values"
    keeps_events = True
    is_sliced = False

    def __init__(self, expression: Text) -> None:
        self._expression = expression

    def book(self, booking: Booking) -> ValueCounter:
        term = booking.compiler().term(self._expression, booking.rows())
        return ValueCounter(self._content(term, booking))

    def _content(self, term: Term, booking: Booking) -> _Content:
        """What the term holds in each of its rows."""
        term = opened(term)
        if term.axis is not None:
            owner = booking.add(term.axis.owner, self._expression)
            return _Lists(self._content(term.item(), booking), owner, booking.add(term.rows.size, self._expression))
        if term.fields is not None:
            return self._objects(term, booking)
        numbers = self._numbers(graph.spread(term.content, term.size), booking)
        if term.content.kind is not Kind.TEXT:
            return numbers
        quoted = tuple(node.data for node in graph.in_order([term.content]) if node.op is ops.TEXT)
        return _Texts(numbers, booking.add(graph.node(_TEXTS), self._expression), quoted)

    def _objects(self, term: Term, booking: Booking) -> _Objects:
        """A four-vector that is held in another form, as a sum is, gains its pt, eta, phi and mass."""
        fields = {}
        for name in sorted(term.objects.names):
            with suppress(Misuse):  # a field of a type that expressions cannot use
                fields[name] = self._content(term.field(name), booking)
        momentum = Momentum(term.objects, "evaluate")
        for name in _POLAR_QUANTITIES:
            if momentum.gives(name) and not momentum.holds(name):
                with suppress(Misuse):  # several fields could be meant
                    fields[name] = self._content(term.holding(momentum.get(name)), booking)
        return _Objects(fields)

    def _numbers(self, node: Node, booking: Booking) -> _Numbers:
        values, _ = graph.unwrap(node)
        present = graph.TRUE if origins.is_stored(node) else graph.is_present(node)  # a stored NaN is left as it is
        present_slot = None if present is graph.TRUE else booking.add(present, self._expression)
        return _Numbers(booking.add(values, self._expression), present_slot)

    def finish(self, sums: Normalised) -> Any:
        import awkward as ak

        arrays = []
        for parts in zip(*(tally.pieces for tally in sums.tallies(self.name))):
            if len(parts) == 1:
                arrays.append(parts[0].values)
                continue
            # A labelled sample is counted in two parts, whose events are put back in their stored order.
            order = np.concatenate([part.rows for part in parts]).argsort()
            arrays.append(ak.concatenate([part.values for part in parts])[order])
        # The first is that of the empty tally, which knows no stored types. It is needed only if nothing was read.
        return ak.concatenate(arrays[1:] or arrays)
