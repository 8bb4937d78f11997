"""The events on which two selections disagree, as a measurement."""

from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base.errors import Place, Text
from triggerstudy.base.frozen import frozen
from triggerstudy.config.lumi_mask import BLOCK_NAMES, EVENT_NAMES, RUN_NAMES
from triggerstudy.display.shown import set_context
from triggerstudy.display.style import PlotStyle
from triggerstudy.expressions import graph
from triggerstudy.expressions.graph import Node
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.measurements.events.result import EventList
from triggerstudy.run.booking import Booking
from triggerstudy.run.entries import Entries
from triggerstudy.run.measurement import Measurement
from triggerstudy.run.normalisation import Normalised
from triggerstudy.stats.accumulator import Accumulator

_NUMBERS = {"run": RUN_NAMES, "lumi block": BLOCK_NAMES, "event": EVENT_NAMES}
_COLUMNS = ("sample", *_NUMBERS, "passes only", "file", "entry")


class _Selection(NamedTuple):
    name: str
    passes: Slot


@frozen(eq=False)
class DisagreementTally(Accumulator):
    chunks: list[dict[str, list[Any]]]  # the columns of each


@frozen
class DisagreementCounter:
    sample: str
    first: _Selection
    second: _Selection
    numbers: dict[str, Slot]  # those that the files have

    def count(self, values: Values, entries: Entries) -> DisagreementTally:
        first_passes = entries.any_passes(values[self.first.passes])
        second_passes = entries.any_passes(values[self.second.passes])
        disagreeing = entries.units.where(first_passes != second_passes)
        rows = disagreeing.pick(entries.of_units(np.arange(entries.size)))
        file_entries = entries.entry_numbers()[rows]
        passing_names = [self.first.name if passes else self.second.name for passes in disagreeing.pick(first_passes)]
        columns: dict[str, list[Any]] = {
            "sample": [self.sample] * len(rows),
            "passes only": passing_names,
            "file": [entries.origin.file] * len(rows),
            "entry": file_entries.tolist(),
        }
        for name in _NUMBERS:
            if name in self.numbers:
                columns[name] = values[self.numbers[name]][file_entries - entries.origin.first_entry].tolist()
            else:
                columns[name] = [None] * len(rows)
        return DisagreementTally([columns])


class DisagreementMeasurement(Measurement[EventList]):
    """Each selection is the name of a cut, a menu, a path or `menu/path`, or else an expression."""

    name = "disagreements"
    keeps_events = True
    is_sliced = False

    def __init__(self, first: str, second: str) -> None:
        self._first = first
        self._second = second

    def book(self, booking: Booking) -> DisagreementCounter:
        def selection(name: str) -> _Selection:
            return _Selection(name, booking.program.add(self._passes(name, booking), Place(name)))

        numbers = {}
        for name, usual_names in _NUMBERS.items():
            number = booking.stored_number(usual_names)
            if number is not None:
                values, _ = graph.unwrap(number)
                numbers[name] = booking.add(values, booking.sample_name)
        return DisagreementCounter(str(booking.sample_name), selection(self._first), selection(self._second), numbers)

    def _passes(self, name: str, booking: Booking) -> Node:
        text = Text(name, Place("selection"))
        if name in booking.decisions:
            return booking.decision(text)
        return booking.compiler().condition(text, booking.rows())

    def finish(self, sums: Normalised) -> EventList:
        chunks = [chunk for tally in sums.tallies(self.name) for chunk in tally.chunks]
        columns: dict[str, list[Any]] = {name: [] for name in _COLUMNS}
        for chunk in chunks:
            for name in _COLUMNS:
                columns[name] += chunk[name]
        return set_context(EventList(self._first, self._second, columns), style=PlotStyle(), caveats=sums.caveats())
