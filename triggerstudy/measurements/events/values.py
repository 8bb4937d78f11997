"""An expression's value in each event, as a measurement."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import Text
from triggerstudy.expressions import graph
from triggerstudy.expressions.graph import Node
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.expressions.terms import Misuse, Term
from triggerstudy.run.booking import Booking
from triggerstudy.run.entries import Entries
from triggerstudy.run.measurement import Measurement
from triggerstudy.run.normalisation import Normalised
from triggerstudy.stats.accumulator import Accumulator


class _Piece(NamedTuple):
    rows: Array  # of its chunk
    values: Any  # an awkward array


@dataclass(frozen=True, eq=False)
class ValueTally(Accumulator):
    pieces: list[_Piece]  # one for each chunk


class _Column(NamedTuple):
    values: Slot
    present: Slot | None  # absent if no value can be missing


@dataclass(frozen=True)
class ValueCounter:
    content: _Column | dict[str, _Column]  # of numbers, or of each field of objects
    owner: Slot | None  # for lists, the event of each entry

    def count(self, values: Values, entries: Entries) -> ValueTally:
        import awkward as ak

        def array_of(column: _Column) -> Any:
            array = ak.Array(values[column.values])
            return array if column.present is None else ak.mask(array, values[column.present])

        if isinstance(self.content, dict):
            array = ak.zip({field: array_of(column) for field, column in self.content.items()})
        else:
            array = array_of(self.content)
        if self.owner is not None:
            array = ak.unflatten(array, np.bincount(values[self.owner], minlength=entries.size))
        rows = entries.pick(np.arange(entries.size))
        return ValueTally([_Piece(rows, ak.to_packed(array[rows]))])


class ValueMeasurement(Measurement[Any]):
    """Gives an awkward array, for a study of one sample."""

    name = "values"
    keeps_events = True
    is_sliced = False

    def __init__(self, expression: Text) -> None:
        self._expression = expression

    def book(self, booking: Booking) -> ValueCounter:
        term = booking.compiler().term(self._expression, booking.rows())
        owner = booking.add(term.axis.owner, self._expression) if term.axis else None
        if term.fields is None:
            return ValueCounter(self._column(term.number, term, booking), owner)
        columns = {}
        for field in sorted(term.fields.names):
            try:
                columns[field] = self._column(term.fields.get(field), term, booking)
            except Misuse:
                continue  # a field of a type that expressions cannot use
        return ValueCounter(columns, owner)

    def _column(self, node: Node, term: Term, booking: Booking) -> _Column:
        node = graph.spread(node, term.size)
        values, _ = graph.unwrap(node)
        present = graph.TRUE if graph.is_stored(node) else graph.is_present(node)  # a stored NaN is left as it is
        present_slot = None if present is graph.TRUE else booking.add(present, self._expression)
        return _Column(booking.add(values, self._expression), present_slot)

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
