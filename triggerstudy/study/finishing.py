"""Finishes every measurement in every slice, and gives the nominal figures their systematic errors."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import cached_property, partial
from typing import Any, get_type_hints

import numpy as np

from triggerstudy.base.forked_jobs import results_of_jobs
from triggerstudy.base.garbage import seldom_collecting
from triggerstudy.base.workers import cores
from triggerstudy.config.categories import CategorySpec
from triggerstudy.measurements.shared.record import Sections, record_fields
from triggerstudy.run.measurement import Measurement
from triggerstudy.run.normalisation import Normalised
from triggerstudy.run.slices import Member, Shift, Slice, refuse_too_many_values, sorted_keys
from triggerstudy.stats.systematics import with_systematics
from triggerstudy.study.offline import with_offline_thresholds
from triggerstudy.study.results import Results
from triggerstudy.study.slices import (
    BinnedCategory,
    Categories,
    Category,
    CategoryByValue,
    Measured,
    Variation,
    Variations,
)

_SECTION_TYPES = get_type_hints(Measured)
_SLICES_PER_FORK = 20  # fewer are finished sooner than a process starts and sends its results back
_SHIFTS_PER_JOB = 4  # of all events, where they have curves and are slow to finish


@seldom_collecting()
def results_of(
    measurements: Sequence[Measurement[Sections]],
    sums: Normalised,
    definition: dict[str, Any],
    workers: int | None = None,
) -> Results:
    """`definition` is the study, as it is to be saved. No more than `workers` cores are used."""
    finisher = _Finisher(measurements, sums)
    specs = sums.settings.categories
    keys = {str(name): _keys_of(name, spec, sums) for name, spec in specs.items()}
    members = [Member(name, key) for name in keys for key in keys[name]]

    shifts = finisher.shifts
    jobs: list[Callable[[], list[Measured]]] = [partial(finisher.in_category, member) for member in members]
    for first in range(0, len(shifts), _SHIFTS_PER_JOB):
        jobs.append(partial(finisher.of_all_events, shifts[first : first + _SHIFTS_PER_JOB]))
    slices = (1 + len(members)) * (1 + len(shifts))
    processes = min(workers or cores(), cores(), slices // _SLICES_PER_FORK)
    finished = [measured for of_job in results_of_jobs(jobs, processes) for measured in of_job]

    by_member = dict(zip(members, finished))
    categories = Categories()
    for name, spec in specs.items():
        categories[str(name)] = _category(spec, {key: by_member[Member(name, key)] for key in keys[name]})
    by_variation = _by_variation(shifts, finished[len(members) :])
    variations = Variations((name, Variation(**directions)) for name, directions in by_variation.items())
    sections = _sections_of(_with_errors(finisher.inclusive, by_variation))
    return Results(**record_fields(sums, definition), **sections, categories=categories, variations=variations)


def _sections_of(measured: Measured) -> dict[str, Any]:
    return {section.name: getattr(measured, section.name) for section in fields(Measured)}


def _keys_of(name: str, spec: CategorySpec, sums: Normalised) -> list[str]:
    """Of a category's members, in order."""
    if spec.by is None:
        return [str(number) for number in range(1 if spec.bins is None else len(spec.bins) - 1)]
    keys = sorted_keys(sums.keys_of(name))
    refuse_too_many_values(len(keys), spec.by.place)
    return keys


def _category(spec: CategorySpec, members: dict[str, Measured]) -> Category:
    if spec.bins is not None:
        return BinnedCategory(spec.x_label or str(spec.x), np.array(spec.bins), list(members.values()), str(spec.x))
    if spec.by is not None:
        return CategoryByValue(spec.x_label or str(spec.by), members, str(spec.by))
    (only,) = members.values()
    return only


def _by_variation(shifts: Sequence[Shift], varied: Sequence[Measured]) -> dict[str, dict[str, Measured]]:
    """The results of the shifts, by variation and direction."""
    found: dict[str, dict[str, Measured]] = {}
    for shift, measured in zip(shifts, varied):
        found.setdefault(shift.variation, {})[shift.direction] = measured
    return found


def _with_errors(nominal: Measured, by_variation: dict[str, dict[str, Measured]]) -> Measured:
    return with_systematics(nominal, [list(directions.values()) for directions in by_variation.values()])


class _Finisher:
    """Turns the tallies of any slice into its results."""

    def __init__(self, measurements: Sequence[Measurement[Sections]], sums: Normalised) -> None:
        self._measurements = measurements
        self._sums = sums
        variations = sums.settings.variations
        self.shifts = [Shift(str(name), way) for name, spec in variations.items() for way in spec.shifts()]

    @cached_property
    def inclusive(self) -> Measured:
        """Of all events, still without systematic errors. A fork that needs it makes its own, so that none waits."""
        return self._nominal(None)

    def of_all_events(self, shifts: Sequence[Shift]) -> list[Measured]:
        """Under each of the shifts."""
        return self._varied(shifts, None, self.inclusive)

    def in_category(self, category: Member) -> list[Measured]:
        """Its one result. Those under the variations are dropped once they have given their systematic errors."""
        nominal = self._nominal(category)
        varied = self._varied(self.shifts, category, nominal)
        return [_with_errors(nominal, _by_variation(self.shifts, varied))]

    def _nominal(self, category: Member | None) -> Measured:
        sums = self._sums.in_slice(Slice(None, category))
        return _measured([measurement.finish(sums) for measurement in self._measurements])

    def _varied(self, shifts: Sequence[Shift], category: Member | None, nominal: Measured) -> list[Measured]:
        if not shifts:
            return []
        slices = [self._sums.in_slice(Slice(shift, category), _sections_of(nominal)) for shift in shifts]
        of_measurements = [measurement.finish_shifts(slices) for measurement in self._measurements]
        return [_measured([own[number] for own in of_measurements]) for number in range(len(shifts))]


def _measured(of_measurements: Sequence[Sections]) -> Measured:
    sections = {section.name: _SECTION_TYPES[section.name]() for section in fields(Measured)}
    for own in of_measurements:
        for name, entries in own.items():
            sections[name].update(entries)
    return with_offline_thresholds(Measured(**sections))
