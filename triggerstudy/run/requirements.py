"""What a file must hold for a study's numbers to be right, where only its events can tell."""

from collections.abc import Collection, Mapping
from dataclasses import field

import numpy as np

from triggerstudy.base.errors import Place, StudyError
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.run.entries import Entries


@frozen
class Requirement:
    """A condition, and the end of the error's sentence if it is not met."""

    is_met: Slot
    problem: str
    place: Place


@frozen
class Requirements:
    """Those of a whole study, for the files of one schema.

    Attributes:
        of_every_row: Each must be met by every row that counts.
        of_some_event: Each must be met at least once in each file, whether or not that event counts.
    """

    of_every_row: list[Requirement] = field(default_factory=list)
    of_some_event: list[Requirement] = field(default_factory=list)

    def check_rows(self, values: Values, counted: Collection[Entries]) -> None:
        """Names the first of a chunk's rows that fails."""
        for requirement in self.of_every_row:
            for rows in counted:
                failing = np.flatnonzero(~rows.pick(values[requirement.is_met]))
                if len(failing):
                    entry = rows.pick(rows.entry_numbers())[failing[0]]
                    message = f"in entry {entry} of {rows.origin.file}, {requirement.problem}"
                    raise StudyError(message, requirement.place)

    def times_met(self, values: Values) -> dict[str, int]:
        """How many of a chunk's events meet each of `of_some_event`, by its problem."""
        return {each.problem: int(np.count_nonzero(values[each.is_met])) for each in self.of_some_event}

    def check_file(self, file: str, events_read: int, times_met: Mapping[str, int]) -> None:
        """Only the whole file is judged, so that the size of a chunk cannot matter."""
        for requirement in self.of_some_event:
            if not times_met[requirement.problem]:
                message = f"in the {events_read:,} events read from {file}, {requirement.problem}"
                raise StudyError(message, requirement.place)
