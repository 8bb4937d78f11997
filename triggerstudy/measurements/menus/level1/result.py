"""How an emulation agrees with the hardware, as results hold it."""

from dataclasses import dataclass

from triggerstudy.display.shown import Shown


@dataclass(frozen=True)
class SeedAgreement:
    """The events, unweighted and of all samples, on which a seed's emulation and its stored decision differ.

    Attributes:
        only_emulated: How many fire in the emulation alone.
        only_stored: How many fire in the stored decision alone.
        first_events: The file and entry of the first few of them.
    """

    only_emulated: int
    only_stored: int
    first_events: list[str]


@dataclass(frozen=True, repr=False)
class Agreement(Shown):
    """An imported menu's emulation against its stored decisions.

    Attributes:
        compared: The number of seeds that are both emulated and stored.
        exact: The number of those that agree in every event.
        events: The number of events that they were compared on.
        paths: The differences of each, by name.
    """

    compared: int
    exact: int
    events: int
    paths: dict[str, SeedAgreement]
