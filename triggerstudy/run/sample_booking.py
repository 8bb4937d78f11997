"""Books the values that decide which of a sample's events count, and for how much."""

import re

from triggerstudy.base.errors import StudyError, Text, error_at
from triggerstudy.base.schema import LENGTHS
from triggerstudy.config.lumi_mask import BLOCK_NAMES, RUN_NAMES, read_lumi_mask
from triggerstudy.expressions import graph, origins
from triggerstudy.expressions.program import ProgramBuilder, Slot
from triggerstudy.run.booking import Booking
from triggerstudy.run.event_ids import EventIds, usual_event_id
from triggerstudy.run.plan import EventSlots
from triggerstudy.run.variants import RowSlots
from triggerstudy.run.weights import Weight

GENERATOR_WEIGHT = "genWeight"

# The last part of the name of a branch that tells when or under which conditions an event was taken.
_CONDITIONS = re.compile(
    r"""(?: .*[._] )? _* (?:
        run(?:_?(?:number|num|no|nr|id))? | fill(?:_?number)?
        | lumi(?:nosity)?_?(?:block|section|sec|blk)? | ls | lbn | inst_?lumi(?:nosity)?
        | bx(?:_?id)? | bcid | bunch_?(?:crossing|id)(?:_?id)? | orbit(?:_?number)?
        | n_?pvs?(?:_?(?:good|true))? | n_?(?:good_?)?(?:vtx|vert|vertex|vertices) | pvp_n | mu_?(?:avg|actual)
        | n_?pu | n_?true_?int | pu | (?:avg|mean|true)_?(?:pu|mu|pile_?up) | pile_?up(?:_.*)?
        | (?:average|actual)_?(?:interactions_?per_?crossing|mu)
    ) _*""",
    re.IGNORECASE | re.VERBOSE,
)


def book_events(booking: Booking) -> EventSlots:
    """What is the same under every variation: which events there are, and what they are normalised by."""
    sample = booking.sample
    compiler = booking.compiler()
    # Each stays None if it has an error, so that the others are still checked.
    certified = None
    only = None
    weight = None
    generator_weight = None
    kept = graph.TRUE
    with booking.faults.collect():
        _refuse_rate_of_candidates(booking)
    with booking.faults.collect():
        certified = _certified(booking)
    with booking.faults.collect():
        if sample.only is not None:
            kept = compiler.condition(sample.only)
            only = booking.add(kept, sample.only)
    with booking.faults.collect():
        generator_weight = _generator_weight(booking)
        # With a cross section and no genWeight, the normalisation needs the weights of the events that `only` drops.
        if generator_weight is not None or not sample.cross_section:
            booking.call_functions_only_on(kept)
        weight = _event_weight(booking, generator_weight)
    booking.call_functions_only_on(kept)
    with booking.faults.collect():
        _refuse_conditions_in_where(booking)
    return EventSlots(certified, only, weight, generator_weight)


def book_rows(booking: Booking) -> RowSlots:
    """Which rows count, and for how much, under the booking's variation."""
    sample = booking.sample
    loops = booking.rows()
    return RowSlots(
        event=None if loops is None else booking.add(loops.event_numbers(), loops.text),
        where=None if sample.where is None else booking.condition(sample.where),
        is_signal=None if sample.is_signal is None else booking.condition(sample.is_signal),
        weight=book_weight(booking, booking.shift.weight if booking.shift else None),
    )


def book_weight(booking: Booking, factor: Text | None) -> Weight | None:
    """The sample's weight for each row, times a variation's factor."""
    texts = [text for text in (booking.sample.weight, factor) if text is not None]
    if not texts:
        return None
    return Weight(tuple(booking.number(text) for text in texts), texts[-1].place)


def event_id_program(booking: Booking) -> EventIds | None:
    """It is a program of its own, since events must be known before a chunk can be cut into pieces."""
    builder = ProgramBuilder()
    slots = []
    for text in booking.sample.event_id:
        with booking.faults.collect():
            number = booking.compiler().single(text)
            if not origins.branches_read(number):
                raise error_at(text, "this is the same in every entry, so it cannot tell events apart.")
            values = graph.unwrap(number).values
            booking.add(values, text)  # so that its branches are read with the others
            slots.append(builder.add(values, text.place))
    return EventIds(builder.build(), tuple(slots)) if slots else None


def _event_weight(booking: Booking, generator_weight: Slot | None) -> Weight | None:
    """The weight that the normalisation sums up."""
    sample = booking.sample
    if sample.weight is None:
        return None
    try:
        slot = booking.add(booking.compiler().number(sample.weight), sample.weight)
        return Weight((slot,), sample.weight.place)
    except StudyError:
        if booking.settings.loops is None:
            raise
    # The weight uses the loop's objects, so an event has none of its own.
    if sample.cross_section and not sample.sum_of_weights and generator_weight is None:
        message = "a weight for each object gives no generated sum, unless it is a product with genWeight."
        raise error_at(sample.weight, f"{message} Give this sample's sum_of_weights.")
    return None


def _refuse_rate_of_candidates(booking: Booking) -> None:
    sample = booking.sample
    if sample.event_id or booking.settings.unit(sample) != "Hz":
        return
    usual_id = usual_event_id(booking.branches.schema)
    if usual_id:
        message = (
            f"{booking.branches.source} has an entry for each candidate, and a rate is one of events. "
            f"Add `event_id: [{', '.join(usual_id)}]`."
        )
        raise error_at(booking.sample_name, message)


def _refuse_conditions_in_where(booking: Booking) -> None:
    """The events that `where` drops still share the input rate, so choosing runs with it would lower every rate."""
    where = booking.sample.where
    if where is None or not booking.sample.input_rate:
        return
    branches = sorted(origins.branches_read(booking.compiler().condition(where)))
    if branches and all(_CONDITIONS.fullmatch(name.removeprefix(LENGTHS)) for name in branches):
        message = (
            f"this uses nothing but {', '.join(branches)}, so it chooses running conditions and not events. Under "
            "`where`, the sample's rate would be scaled down by the share that is dropped. Write `only` in its place."
        )
        raise error_at(where, message)


def _certified(booking: Booking) -> Slot | None:
    mask = booking.sample.lumi_mask
    if mask is None:
        return None
    run = _number_for_mask(booking, RUN_NAMES, mask)
    block = _number_for_mask(booking, BLOCK_NAMES, mask)
    is_certified = graph.certified(run, block, read_lumi_mask(mask))
    booking.call_functions_only_on(is_certified)
    return booking.add(is_certified, mask)


def _number_for_mask(booking: Booking, usual_names: tuple[str, ...], mask: Text) -> graph.Node:
    number = booking.stored_number(usual_names)
    if number is None:
        name = usual_names[0]
        message = f"a lumi mask needs the branch {name}, and {booking.branches.source} has none."
        raise error_at(mask, f"{message} If it has another name, add `{name}: NAME` under define.")
    return graph.unwrap(number).values


def _generator_weight(booking: Booking) -> Slot | None:
    """genWeight, if the weight is a product in which it stands once, as a plain factor."""
    weight = booking.sample.weight
    if weight is None or not booking.sample.cross_section:
        return None
    factor = origins.plain_factor(booking.compiler().single(weight, booking.rows()), GENERATOR_WEIGHT)
    return None if factor is None else booking.add(factor, weight)
