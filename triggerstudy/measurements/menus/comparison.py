"""Menus, or separate runs, side by side."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

from triggerstudy.display import outputs, saving
from triggerstudy.display.shown import Shown, hand_down, set_context
from triggerstudy.display.style import Labelling, PlotStyle, plain
from triggerstudy.measurements.menus.changes import Change, SampleChange
from triggerstudy.measurements.menus.result import PathResult, RateProfile
from triggerstudy.measurements.shared import definitions
from triggerstudy.measurements.shared.context import limits_on_any
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.measurements.shared.planes import Limit
from triggerstudy.measurements.shared.record import PathLike, Record
from triggerstudy.stats import intervals
from triggerstudy.stats.estimate import Estimate, estimates


@dataclass(frozen=True)
class Selection:
    """One side of a comparison: a menu with its paths, or all of a study's cuts.

    Attributes:
        total: The figures of the whole.
        rows: Those of each path, or of each cut alone.
        definitions: The texts and values that each path, cut and sample was made of.
        columns: A menu's totals under each column of its prescale table, if it chose none.
        rate_vs: A menu's total rate in bins, without those of its paths.
    """

    total: Performance
    rows: dict[str, PathResult | Performance]
    definitions: dict[str, dict[str, str]]
    columns: dict[str, Performance] = field(default_factory=dict)
    rate_vs: dict[str, RateProfile] = field(default_factory=dict)


@dataclass(frozen=True)
class Difference:
    """How one selection differs from the reference.

    Attributes:
        change: Its figures less the reference's.
        added: The paths, cuts and samples that only it has.
        removed: Those that only the reference has.
        changed: For those that both have, what differs, as "parameter muon_pt: 24 → 30".
    """

    change: Change
    added: list[str]
    removed: list[str]
    changed: dict[str, list[str]]


@dataclass(frozen=True, repr=False)
class Comparison(Shown):
    """What `results.compare()` and `triggerstudy.compare(runs)` give: each selection against the first.

    Attributes:
        entrants: The selections, by name. The first is the reference.
        differences: How each of the others differs from it.
        notes: Which files the runs skipped, which samples they read in part, and the notes on their menus.
        plot_style: That of the first run, with the labels that only later ones have.
        runs: The title, samples, statistics and study of each run, by its label. That of a single run is "".
        limits: The budgets that the selections' studies put on them, which plots draw as lines.
    """

    entrants: dict[str, Selection]
    differences: dict[str, Difference]
    notes: list[str] = field(default_factory=list)
    plot_style: PlotStyle = field(default_factory=PlotStyle)
    runs: dict[str, Record] = field(default_factory=dict)
    limits: list[Limit] = field(default_factory=list)

    def __post_init__(self) -> None:
        # Not handed down: the rows belong to the runs, and have the style and caveats of their own.
        set_context(self, style=self.plot_style, caveats=self.notes)

    @property
    def reference(self) -> str:
        """The name of the selection that the others are compared with."""
        return next(iter(self.entrants))

    def profiles(self) -> dict[str, dict[str, RateProfile]]:
        """For each `rate_vs` that several selections have, the profile of each."""
        found: dict[str, dict[str, RateProfile]] = {}
        for name, selection in self.entrants.items():
            for axis, profile in selection.rate_vs.items():
                found.setdefault(axis, {})[name] = profile
        return {axis: profiles for axis, profiles in found.items() if _can_be_compared(profiles.values())}

    def to_json(self) -> str:
        """The text that `save` writes as JSON."""
        return saving.to_json(self)

    def save(self, folder: PathLike, plots: bool = True) -> Path:
        """Writes the comparison into a folder, and returns the path of its page or, without plots, of its JSON.

        Args:
            folder: Where to write comparison.json and the tables. It is made if need be.
            plots: Whether to write the plots and report.html too.
        """
        return outputs.save(self, folder, plots)

    @classmethod
    def load(cls, path: PathLike) -> "Comparison":
        """Opens a saved comparison.

        Args:
            path: A comparison.json, or the folder that holds one.
        """
        comparison = saving.from_json(cls, path)
        for name, selection in comparison.entrants.items():
            run = comparison._run_of(name)
            context = run.context if run else None
            hand_down(selection, style=comparison.plot_style, caveats=comparison.notes, context=context)
        return comparison

    def _run_of(self, name: str) -> Record | None:
        """The run that a selection came from, whose label starts its name. A saved comparison may have no runs."""
        labels = [label for label in self.runs if label in ("", name) or name.startswith(f"{label}: ")]
        return self.runs[max(labels, key=len)] if labels else None


def _can_be_compared(profiles: Collection[RateProfile]) -> bool:
    """Whether there are several, of one figure, and either all in bins of x or all by value."""
    quantities = {profile.quantity for profile in profiles}
    are_by_value = {profile.values is not None for profile in profiles}
    return len(profiles) > 1 and len(quantities) == 1 and len(are_by_value) == 1


def compared(
    selections: Mapping[str, Selection], paired: Mapping[str, Change], runs: Mapping[str, Record], notes: list[str]
) -> Comparison:
    """Each selection against the first. `paired` has the change to each that saw the same events as the first."""
    reference_name, *other_names = selections
    reference = selections[reference_name]
    differences = {}
    for name in other_names:
        other = selections[name]
        change = paired[name] if name in paired else _unpaired_change(reference.total, other.total)
        differences[name] = _difference(change, reference.definitions, other.definitions)
    plot_style = _shared_style(runs, selections)
    records = {label: _without_figures(run) for label, run in runs.items()}
    limits = limits_on_any(selection.total for selection in selections.values())
    return Comparison(dict(selections), differences, notes, plot_style, records, limits)


def _shared_style(runs: Mapping[str, Record], names: Collection[str]) -> PlotStyle:
    """The `names` are those of the selections. In one such as "2024: baseline", the menu has its label."""
    labels: dict[str, Labelling] = {}
    for run_label, run in runs.items():
        labels = run.plot_style.labels | labels
        for name, own in run.plot_style.labels.items():
            if own.label and f"{run_label}: {name}" in names:
                labels[f"{run_label}: {name}"] = Labelling(f"{plain(run_label)}: {own.label}")
    return replace(next(iter(runs.values())).plot_style, labels=labels)


def _without_figures(run: Record) -> Record:
    return Record(**{each.name: getattr(run, each.name) for each in fields(Record)})


def _difference(change: Change, before: dict[str, dict[str, str]], after: dict[str, dict[str, str]]) -> Difference:
    changes = {part: definitions.changes(before[part], after[part]) for part in before if part in after}
    return Difference(
        change,
        added=[part for part in after if part not in before],
        removed=[part for part in before if part not in after],
        changed={part: found for part, found in changes.items() if found},
    )


def _unpaired_change(before: Performance, after: Performance) -> Change:
    samples = {}
    for name, sample in before.samples.items():
        if name in after.samples:
            efficiency = _subtracted(after.samples[name].efficiency, sample.efficiency)
            samples[name] = SampleChange(efficiency, gained=None, lost=None)
    return Change(
        paired=False,
        efficiency=_subtracted(after.efficiency, before.efficiency),
        background_efficiency=_subtracted(after.background_efficiency, before.background_efficiency),
        rate=_subtracted(after.rate, before.rate),
        samples=samples,
    )


def _subtracted(after: Estimate, before: Estimate) -> Estimate:
    return estimates(intervals.difference(after.interval, before.interval))[0]
