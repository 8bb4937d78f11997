"""What a measurement is: something that is booked, counted in one pass with the others, and finished."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Generic, NamedTuple, TypeVar

from triggerstudy.base.errors import Text, suggest
from triggerstudy.config.scope import Scope
from triggerstudy.config.variations import ShiftSpec
from triggerstudy.run.booking import Booking
from triggerstudy.run.normalisation import Normalised
from triggerstudy.run.variants import Counter

Result = TypeVar("Result", covariant=True)


class Expectation(NamedTuple):
    """A name or key of the study that must have an effect, and the error if no booking marks it as used."""

    key: Text
    message: str


def unused_define(name: Text, replaceable: Scope) -> Expectation:
    """For a sample's or a menu's define that replaces none of these."""
    message = f"nothing uses {name}, and it replaces no define and no branch."
    return Expectation(name, message + suggest(name, replaceable.defines))


class Measurement(ABC, Generic[Result]):
    """A validated part of a study, such as its cuts or its menus."""

    name: ClassVar[str]  # under which its counters and tallies are kept
    # Tallies that grow with the events are not worth sending between processes, or keeping for a killed run.
    keeps_events: ClassVar[bool] = False
    is_sliced: ClassVar[bool] = True  # whether it is measured again in each category and under each variation

    @abstractmethod
    def book(self, booking: Booking) -> Counter | None:
        """Compiles its expressions for one sample. It gives no counter if it has nothing to count there."""

    @abstractmethod
    def finish(self, sums: Normalised) -> Result:
        """Turns the tallies of its counters into its result."""

    def finish_shifts(self, shifts: Sequence[Normalised]) -> list[Result]:
        """The same for several shifts of one category, or of all events. It may be faster to take them together."""
        return [self.finish(sums) for sums in shifts]

    def repeats(self, booking: Booking) -> dict[str, ShiftSpec]:
        """Other values of parameters, by any keys, with which the sample is to be counted afresh in the same pass.

        Unlike a variation, each has its own `only` and its own normalisation.
        """
        return {}

    def expectations(self) -> list[Expectation]:
        return []
