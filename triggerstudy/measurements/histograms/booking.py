"""Compiles a study's histograms, and those of its cuts' variables, for one sample."""

from collections.abc import Mapping
from functools import cached_property

from triggerstudy.base.errors import Text
from triggerstudy.config.settings import Settings
from triggerstudy.expressions import graph
from triggerstudy.expressions.context import Context
from triggerstudy.expressions.cut_variables import Bound, window_of
from triggerstudy.expressions.program import Slot
from triggerstudy.expressions.syntax import parse
from triggerstudy.expressions.terms import Term
from triggerstudy.measurements.curves.count import SCAN_CELLS, BookedDecision, book_decision, cells_for_each
from triggerstudy.measurements.histograms.count import GivenBins, HistogramCounter, OpenBins, Requirements, Variable
from triggerstudy.measurements.histograms.spec import N_MINUS_ONE, HistogramSpec
from triggerstudy.measurements.histograms.spectrum import CutVariable
from triggerstudy.run.booking import Booking

_MOST_CELLS_IN_A_CATEGORY = 1 << 13
_USUAL_VALUES = 30  # of a category `by` a variable, whose number is not known beforehand


def has_shared_events(settings: Settings) -> bool:
    """Whether rows are objects or candidates. The cuts' curves then lack the variances of single bins."""
    return settings.loops is not None or any(sample.event_id for sample in settings.samples.values())


class HistogramBooking:
    """Makes one sample's counter."""

    def __init__(self, booking: Booking, specs: Mapping[str, HistogramSpec], cuts: Mapping[str, Text]) -> None:
        self._booking = booking
        self._specs = specs
        self._cuts = cuts
        self._decisions: dict[str, BookedDecision] = {}

    def counter(self) -> HistogramCounter:
        counter = HistogramCounter(asked={}, unasked={}, windows={})
        for name, spec in self._specs.items():
            with self._booking.faults.collect():
                counter.asked[name] = self._asked(name, spec)
        for name in self._cuts:
            with self._booking.faults.collect():
                self._add_cut_variable(name, counter)
        return counter

    def _asked(self, name: str, spec: HistogramSpec) -> GivenBins | OpenBins:
        where = None if spec.where is None else self._booking.condition(spec.where)
        if spec.after == N_MINUS_ONE:
            requirements = self._all_but(name, where)
        else:
            applied = spec.cuts_applied(name, list(self._cuts))
            requirements = Requirements(tuple(self._decision(cut).passes for cut in applied), where=where)
        term = self._booking.compiler().term(spec.x, self._booking.rows())
        variable = self._variable(term, spec.x, requirements)
        return self._open_bins(variable) if spec.bins is None else GivenBins(variable, spec.bins)

    def _add_cut_variable(self, name: str, counter: HistogramCounter) -> None:
        """Books the N−1 histogram of a cut's variable, where the cut's own N−1 curve does not count it already.

        That is so for a window, which has two thresholds, and wherever several rows share an event.
        """
        cut = self._cuts[name]
        is_wanted = name not in self._specs  # a listed histogram of the cut's name takes its place
        window = window_of(self._booking.compiler(), cut, self._booking.rows())
        if window is None and not has_shared_events(self._booking.settings):
            return
        curve = self._decision(name).curve
        if window is not None and (curve is None or curve.label.variable == window.compared):
            counter.windows[name] = CutVariable(window.variable, window.bounds)
            if is_wanted:
                variable = self._variable(window.values, cut, self._all_but(name))
                counter.unasked[name] = self._open_bins(variable, window.bounds)
        elif is_wanted and curve is not None and has_shared_events(self._booking.settings):
            label = curve.label
            assert label.chosen is not None
            of_score = Bound(label.sign * label.chosen, ">" if label.strict else ">=")
            variable = Variable(curve.score, owner=None, requirements=self._all_but(name))
            counter.unasked[name] = self._open_bins(variable, (of_score,), label.strict)

    def _variable(self, term: Term, text: Text, requirements: Requirements) -> Variable:
        booking = self._booking
        with Context(text).blaming(parse(text)):
            numbers = graph.floating(graph.spread(term.number, term.size))
        owner = None if term.axis is None else booking.add(term.axis.owner, text)
        return Variable(booking.add(numbers, text), owner, requirements)

    def _decision(self, name: str) -> BookedDecision:
        """The same nodes as the cuts' own measurement asks for, so they are evaluated once."""
        if name not in self._decisions:
            self._decisions[name] = book_decision(self._booking, self._cuts[name], SCAN_CELLS)
        return self._decisions[name]

    @cached_property
    def _all_cuts(self) -> tuple[Slot, ...]:
        return tuple(self._decision(name).passes for name in self._cuts)

    def _all_but(self, name: str, where: Slot | None = None) -> Requirements:
        return Requirements(self._all_cuts, left_out=list(self._cuts).index(name), where=where)

    def _open_bins(self, variable: Variable, thresholds: tuple[Bound, ...] = (), strict: bool = False) -> OpenBins:
        """The more histograms and categories there are, the fewer cells each gets, which bounds the memory."""
        settings = self._booking.settings
        asked = sum(spec.bins is None for spec in self._specs.values())
        members = 0
        for category in settings.categories.values():
            if category.bins is not None:
                members += len(category.bins) - 1
            elif category.by is not None:
                members += _USUAL_VALUES
            else:
                members += 1
        cells = cells_for_each(asked + len(self._cuts), settings, SCAN_CELLS)
        cells_in_a_category = cells_for_each(max(asked * members, 1), settings, _MOST_CELLS_IN_A_CATEGORY)
        return OpenBins(variable, cells, cells_in_a_category, thresholds, strict)
