"""What a part of a result knows of the whole, so that it can be shown alone."""

from collections.abc import Iterable
from dataclasses import field, replace
from itertools import chain
from typing import Any

from triggerstudy.base.frozen import frozen
from triggerstudy.display.shown import Shown, context_within
from triggerstudy.measurements.shared.budgets import Budget, budgets_in, parameters_of
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.measurements.shared.planes import Limit
from triggerstudy.measurements.shared.record import Record
from triggerstudy.run.sample_records import SampleRecord

ALL_CUTS = "All cuts"


@frozen
class Context:
    """The surroundings of a part.

    Attributes:
        counted: The word for what the study counts: "events", or with `for` "objects".
        samples: The record of each sample.
        cut_names: Those of the study's cuts.
        all_cuts: The figures of the whole selection that the part belongs to, if there are cuts.
        selections: Those, and the figures of each menu, by the names to show.
        budgets: The limits that the study puts on the selection that it optimises.
        turn_on: The name of the turn-on that the part belongs to, without any region or threshold.
        definition: The study, as results record it.
        menu: The name of the menu that the part belongs to.
        path_variables: For each path of that menu that has a curve, the variable of its threshold.
    """

    counted: str = "events"
    samples: dict[str, SampleRecord] = field(default_factory=dict)
    cut_names: tuple[str, ...] = ()
    all_cuts: Performance | None = None
    selections: dict[str, Performance] = field(default_factory=dict)
    budgets: tuple[Budget, ...] = ()
    turn_on: str | None = None
    definition: dict[str, Any] = field(default_factory=dict)
    menu: str | None = None
    path_variables: dict[str, str] = field(default_factory=dict)

    def with_role(self, *roles: str) -> list[str]:
        """The names of the samples that have one of these roles."""
        return [name for name, sample in self.samples.items() if sample.role in roles]

    @property
    def limits(self) -> list[Limit]:
        """The budgets, as plots draw them."""
        return [budget.limit for budget in self.budgets]

    @property
    def parameters(self) -> dict[str, float]:
        """The values that are in force for the part."""
        return parameters_of(self.definition, self.menu)

    def of_menu(self, name: str | None) -> "Context":
        """With only the budgets of this menu. For None, with only those of the study's cuts."""
        return replace(self, menu=name, budgets=tuple(budget for budget in self.budgets if budget.menu == name))

    @property
    def yields_are_rates(self) -> bool:
        return any(sample.unit == "Hz" for sample in self.samples.values())

    @property
    def yields_are_counts(self) -> bool:
        """Whether no sample has a weight or a normalisation."""
        return all(sample.total == sample.selected and not sample.unit for sample in self.samples.values())

    @property
    def signal_points(self) -> dict[str, dict[str, float]]:
        """The `point` of each sample that has one."""
        return {name: sample.point for name, sample in self.samples.items() if sample.point}


def context_of(part: Shown) -> Context:
    """A result that was made from plain arrays has an empty one."""
    return part.context or Context()


def limits_on_any(selections: Iterable[Performance]) -> list[Limit]:
    """Selections that stand side by side are all held against the budget that one of them has."""
    limits = chain.from_iterable(context_of(selection).limits for selection in selections)
    return list(dict.fromkeys(limits))


@context_within.register
def record_context(record: Record, outer: object = None) -> Context:
    counted = "objects" if record.definition.get("for") else "events"
    return Context(counted, dict(record.samples), budgets=budgets_in(record.definition), definition=record.definition)
