"""Books the values that decide which of a sample's events count, and for how much."""

import re

from triggerstudy.base.errors import Text, error_at
from triggerstudy.base.schema import LENGTHS
from triggerstudy.config.lumi_mask import BLOCK_NAMES, RUN_NAMES, read_lumi_mask
from triggerstudy.expressions import graph
from triggerstudy.expressions.program import Slot
from triggerstudy.run.booking import Booking
from triggerstudy.run.plan import SampleSlots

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


def book_sample(booking: Booking) -> SampleSlots:
    sample = booking.sample

    def condition(text: Text | None) -> Slot | None:
        return None if text is None else booking.condition(text)

    certified = None
    generator_weight = None
    with booking.faults.collect():
        _refuse_conditions_in_where(booking)
    with booking.faults.collect():
        certified = _certified(booking)
    with booking.faults.collect():
        generator_weight = _generator_weight(booking)
    return SampleSlots(
        certified=certified,
        only=condition(sample.only),
        where=condition(sample.where),
        is_signal=condition(sample.is_signal),
        weight=None if sample.weight is None else booking.number(sample.weight),
        generator_weight=generator_weight,
        weight_place=None if sample.weight is None else sample.weight.place,
    )


def _refuse_conditions_in_where(booking: Booking) -> None:
    """The events that `where` drops still share the input rate, so choosing runs with it would lower every rate."""
    where = booking.sample.where
    if where is None or not booking.sample.input_rate:
        return
    branches = sorted(graph.branches_read(booking.compiler().condition(where)))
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
    numbers = []
    for usual_names in (RUN_NAMES, BLOCK_NAMES):
        number = booking.stored_number(usual_names)
        if number is None:
            name = usual_names[0]
            message = f"a lumi mask needs the branch {name}, and {booking.branches.source} has none."
            raise error_at(mask, f"{message} If it has another name, add `{name}: NAME` under define.")
        values, _ = graph.unwrap(number)
        numbers.append(values)
    run, block = numbers
    return booking.add(graph.certified(run, block, read_lumi_mask(mask)), mask)


def _generator_weight(booking: Booking) -> Slot | None:
    """genWeight, if the weight is a product in which it stands once, as a plain factor."""
    weight = booking.sample.weight
    if weight is None or not booking.sample.cross_section:
        return None
    factor = graph.plain_factor(booking.compiler().single(weight), GENERATOR_WEIGHT)
    return None if factor is None else booking.add(factor, weight)
