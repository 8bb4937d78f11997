"""Finishes every measurement in every slice, and gives the nominal figures their systematic errors."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any, get_type_hints

import numpy as np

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


def results_of(measurements: Sequence[Measurement[Sections]], sums: Normalised, definition: dict[str, Any]) -> Results:
    """`definition` is the study, as it is to be saved."""
    finisher = _Finisher(measurements, sums)
    inclusive, variations = finisher.with_variations(None)
    categories = Categories(
        (str(name), finisher.category(name, spec)) for name, spec in sums.settings.categories.items()
    )
    return Results(
        **record_fields(sums, definition), **_sections_of(inclusive), categories=categories, variations=variations
    )


def _sections_of(measured: Measured) -> dict[str, Any]:
    return {section.name: getattr(measured, section.name) for section in fields(Measured)}


class _Finisher:
    def __init__(self, measurements: Sequence[Measurement[Sections]], sums: Normalised) -> None:
        self._measurements = measurements
        self._sums = sums

    def category(self, name: str, spec: CategorySpec) -> Category:
        def measured_in(key: object) -> Measured:
            measured, _ = self.with_variations(Member(name, str(key)))
            return measured

        if spec.bins is not None:
            bins = [measured_in(number) for number in range(len(spec.bins) - 1)]
            return BinnedCategory(spec.x_label or str(spec.x), np.array(spec.bins), bins)
        if spec.by is not None:
            keys = sorted_keys(self._sums.keys_of(name))
            refuse_too_many_values(len(keys), spec.by.place)
            return CategoryByValue(spec.x_label or str(spec.by), {key: measured_in(key) for key in keys})
        return measured_in(0)

    def with_variations(self, category: Member | None) -> tuple[Measured, Variations]:
        """The nominal results with their systematic errors, and those under each variation."""
        nominal = self._measured(Slice(None, category), None)
        variations = Variations()
        sources = []
        for name, spec in self._sums.settings.variations.items():
            varied = {way: self._measured(Slice(Shift(name, way), category), nominal) for way in spec.shifts()}
            variations[str(name)] = Variation(**varied)
            sources.append(list(varied.values()))
        return (with_systematics(nominal, sources) if sources else nominal), variations

    def _measured(self, wanted: Slice, nominal: Measured | None) -> Measured:
        sums = self._sums.in_slice(wanted, None if nominal is None else _sections_of(nominal))
        sections = {section.name: _SECTION_TYPES[section.name]() for section in fields(Measured)}
        for measurement in self._measurements:
            for name, entries in measurement.finish(sums).items():
                sections[name].update(entries)
        return with_offline_thresholds(Measured(**sections))
