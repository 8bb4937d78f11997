"""Books a study's measurements, categories and variations into the plan for one sample."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

from triggerstudy.base.columns import text_code
from triggerstudy.base.errors import Text
from triggerstudy.base.schema import Schema
from triggerstudy.config.scope import Scope
from triggerstudy.config.settings import Settings
from triggerstudy.expressions import graph, ops
from triggerstudy.run.booking import Booking
from triggerstudy.run.inputs import Compiled
from triggerstudy.run.measurement import Measurement
from triggerstudy.run.plan import EventSlots, Plan
from triggerstudy.run.sample_booking import book_events, book_rows, book_weight, event_id_program
from triggerstudy.run.slices import BinnedCategories, Binning, CategoriesByValue, Category, OneCategory, Shift
from triggerstudy.run.variants import Variant
from triggerstudy.run.weights import Weight


class _Repeat(NamedTuple):
    """The sample, booked afresh with other values of parameters."""

    events: EventSlots
    variant: Variant


def compile_sample(
    settings: Settings, measurements: Sequence[Measurement[object]], sample: Text, schema: Schema, source: str
) -> Compiled:
    """Books every measurement for those of a sample's files that have this schema. `source` names one of them."""
    booking = Booking(settings, sample, schema, source)
    before_only = copy.copy(booking)  # for repeats, whose functions must not be held to the nominal `only`
    with booking.faults.collect():
        booking.rows()
    booking.faults.raise_any()  # nothing can be compiled within loops that have an error
    with booking.defining() as definition:
        events = book_events(booking)
        event_ids = event_id_program(booking)
        book_rows(booking)
    is_sliced = any(measurement.is_sliced for measurement in measurements)
    nominal = _book_variant(booking, measurements, with_categories=is_sliced)
    booking.faults.raise_any()  # now, or each variation would report the same errors again

    variations = book_variations(booking, measurements) if is_sliced else {}
    booking.faults.raise_any()
    repeats = {}
    for measurement in measurements:
        for key, shift in measurement.repeats(booking).items():
            again = before_only.varied(shift)
            own_events = book_events(again)
            repeats[key] = _Repeat(own_events, _book_variant(again, [measurement], with_categories=False))
            booking.faults.raise_any()

    program = booking.program.build()
    roles = booking.sample.roles
    plans = {key: Plan(program, roles, each.events, event_ids, each.variant, {}) for key, each in repeats.items()}
    plan = Plan(program, roles, events, event_ids, nominal, variations, plans, booking.requirements)
    return Compiled(
        schema=schema,
        source=source,
        plan=plan,
        used=booking.used_places(),
        sample_definition=definition,
        unmatched=booking.branches.unmatched,
        defaulted_by_pattern=frozenset(booking.branches.defaulted_by_pattern),
    )


def book_variations(booking: Booking, measurements: Sequence[Measurement[object]]) -> dict[Shift, Variant | Weight]:
    """A variation of the weight alone needs only that weight. Any other books the measurements again."""
    booked: dict[Shift, Variant | Weight] = {}
    for name, variation in booking.settings.variations.items():
        if not variation.applies_to(booking.sample_name):
            continue
        for direction, shift in variation.shifts().items():
            key = Shift(str(name), direction)
            with booking.faults.collect():
                if shift.changes_names:
                    booked[key] = _book_variant(booking.varied(shift), measurements, with_categories=True)
                else:
                    weight = book_weight(booking, shift.weight)
                    assert weight is not None
                    booked[key] = weight
    return booked


def _book_variant(booking: Booking, measurements: Sequence[Measurement[object]], with_categories: bool) -> Variant:
    counters = {}
    for measurement in measurements:
        with booking.faults.collect():
            counter = measurement.book(booking)
            if counter is not None:
                counters[measurement.name] = counter
    return Variant(book_rows(booking), book_categories(booking) if with_categories else {}, counters)


def book_categories(booking: Booking) -> dict[str, Category]:
    categories: dict[str, Category] = {}
    for name, spec in booking.settings.categories.items():
        if spec.where is not None:
            categories[str(name)] = OneCategory(booking.condition(spec.where))
        elif spec.x is not None and spec.bins is not None:
            categories[str(name)] = BinnedCategories(Binning(booking.number(spec.x), spec.bins))
        elif spec.by is not None:
            with booking.faults.collect():
                categories[str(name)] = book_by_value(booking, spec.by)
    return categories


def book_by_value(booking: Booking, by: Text, menu: Scope | None = None) -> CategoriesByValue:
    """Asks for a number or a text for each row, to split the rows by."""
    # Integers stay so, since a float cannot hold every run or event number.
    variable = booking.compiler(menu).single(by, booking.rows(), allow_text=True)
    values, present = graph.unwrap(variable)
    is_present = booking.add(graph.spread(present, graph.length(values)), by)
    quoted_texts = None
    if variable.kind is graph.Kind.TEXT:
        quoted_texts = {text_code(node.data): node.data for node in graph.in_order([variable]) if node.op is ops.TEXT}
    return CategoriesByValue(booking.add(values, by), is_present, by.place, quoted_texts)
