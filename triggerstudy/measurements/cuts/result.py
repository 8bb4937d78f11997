"""Cuts, as results hold them."""

from dataclasses import dataclass

from triggerstudy.base.errors import StudyError
from triggerstudy.display.shown import Named, Shown
from triggerstudy.measurements.shared.performance import Performance

VIEWS = ("cumulative", "alone", "relative", "n_minus_one")


@dataclass(frozen=True, repr=False)
class Cut(Shown):
    """One cut's figures, seen in four ways.

    Attributes:
        definition: Its text, with the parameters and defines that it uses.
        alone: This cut by itself.
        cumulative: This cut with those before it.
        relative: This cut, among the events that passed those before it.
        n_minus_one: Every cut but this one.
    """

    definition: dict[str, str]
    alone: Performance
    cumulative: Performance
    relative: Performance
    n_minus_one: Performance


class Cuts(Named[Cut]):
    """A study's cuts by name, in order."""

    @property
    def selection(self) -> Performance:
        """The figures of all the cuts together."""
        if not self:
            raise StudyError("the study has no cuts, so there is no selection.")
        return list(self.values())[-1].cumulative
