"""Menus, or saved results, side by side."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from triggerstudy.display.shown import Shown
from triggerstudy.measurements.menus.changes import COMPARED as COMPARED
from triggerstudy.measurements.menus.changes import Change, SampleChange
from triggerstudy.measurements.shared import definitions
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.stats import intervals
from triggerstudy.stats.estimate import Estimate, estimates


@dataclass(frozen=True)
class Selection:
    """A menu and its paths, or a selection and its cuts."""

    total: Performance
    rows: dict[str, Performance]
    definitions: dict[str, dict[str, str]]


@dataclass(frozen=True)
class Difference:
    change: Change
    added: list[str]
    removed: list[str]
    changed: dict[str, list[str]]


@dataclass(frozen=True, repr=False)
class Comparison(Shown):
    """Each of the others against the first."""

    entrants: dict[str, Selection]
    differences: dict[str, Difference]

    @property
    def reference(self) -> str:
        return next(iter(self.entrants))

    def save(self, folder: str | os.PathLike[str], plots: bool = True) -> Path:
        """Writes JSON and tables into a folder and, with `plots`, the plots and report.html."""
        from triggerstudy.display.outputs import save

        return save(self, Path(folder), plots)


def compared(entrants: Mapping[str, Selection], paired: Mapping[str, Change]) -> Comparison:
    (_, first), *others = entrants.items()
    differences = {}
    for name, other in others:
        before, after = first.definitions, other.definitions
        changed = {part: definitions.changes(before[part], after[part]) for part in before if part in after}
        differences[name] = Difference(
            paired.get(name) or _unpaired(first.total, other.total),
            [part for part in after if part not in before],
            [part for part in before if part not in after],
            {part: changes for part, changes in changed.items() if changes},
        )
    return Comparison(dict(entrants), differences)


def _unpaired(first: Performance, second: Performance) -> Change:
    def less(after: Estimate, before: Estimate) -> Estimate:
        return estimates(intervals.difference(after.interval, before.interval))[0]

    shared = [name for name in first.samples if name in second.samples]
    samples = {
        name: SampleChange(less(second.samples[name].efficiency, first.samples[name].efficiency), None, None)
        for name in shared
    }
    efficiency, background, rate = (less(getattr(second, name), getattr(first, name)) for name in COMPARED)
    return Change(False, efficiency, background, rate, samples)
