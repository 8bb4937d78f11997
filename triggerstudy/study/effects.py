"""Refuses the names and keys of a study that have no effect, since each is likely to be a slip."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from triggerstudy.base.errors import Faults, Place, StudyError, error_at, suggest
from triggerstudy.config.lumi_mask import BLOCK_NAMES, EVENT_NAMES, RUN_NAMES
from triggerstudy.config.scope import Scope
from triggerstudy.run.booking import Booking
from triggerstudy.run.compilation import book_categories, book_variations
from triggerstudy.run.inputs import SampleInputs
from triggerstudy.run.measurement import Expectation, Measurement, unused_define
from triggerstudy.run.sample_booking import book_rows
from triggerstudy.study.model import StudyConfig


def refuse_without_effect(config: StudyConfig, inputs: Sequence[SampleInputs], set_parameters: Collection[str]) -> None:
    """`inputs` are compiled for the work at hand, on which the parameters that the user has set must act."""
    used: set[Place] = set()
    for sample in inputs:
        for compiled in sample.plans.values():
            used |= compiled.used

    faults = Faults()
    for name in config.parameters:
        if name in set_parameters and name.place not in used:
            faults.add(error_at(name, f"setting {name} has no effect: {_why_unused(config, name)}."))

    measurements = config.measurements()
    expectations = _of_samples(config) + _of_variations(config)
    for measurement in measurements:
        expectations += measurement.expectations()
    # For the rest it is enough that some part of the study uses them. That costs a compilation, and is rarely needed.
    if any(each.key.place not in used for each in expectations):
        used |= _used_anywhere(config, measurements, inputs)
    for each in expectations:
        if each.key.place not in used:
            faults.add(error_at(each.key, each.message))
    faults.raise_any()


def _why_unused(config: StudyConfig, parameter: str) -> str:
    menus = [name for name, menu in config.menus.items() if parameter in menu.parameters]
    if menus:
        return f"the menu {menus[0]} sets its own value, and nothing else that is measured here uses it"
    return "nothing that is measured here uses it"


def _of_samples(config: StudyConfig) -> list[Expectation]:
    replaceable = config.scope()
    for menu in config.menus.values():
        replaceable = replaceable.overridden_by(Scope(defines=menu.define))
    event_numbers = {*RUN_NAMES, *BLOCK_NAMES, *EVENT_NAMES}  # for lists of events
    expectations = []
    for sample in config.samples.values():
        for name in sample.define:
            if not replaceable.has_define(name) and name not in event_numbers:
                expectations.append(unused_define(name, replaceable))
    return expectations


def _of_variations(config: StudyConfig) -> list[Expectation]:
    expectations = []
    for variation in config.variations.values():
        for shift in variation.shifts().values():
            for name in shift.names().names():
                hint = suggest(name, config.scope().defines)
                expectations.append(Expectation(name, f"nothing uses {name}, so varying it has no effect.{hint}"))
    return expectations


def _used_anywhere(
    config: StudyConfig, measurements: Sequence[Measurement[object]], inputs: Sequence[SampleInputs]
) -> set[Place]:
    """Errors in the parts of the study that are not being run are left for when they are."""
    everything = list(measurements)
    if config.optimize:
        with suppress(StudyError):
            everything.append(config.problem())
    used: set[Place] = set()
    for sample in inputs:
        for compiled in sample.plans.values():
            booking = Booking(config, sample.name, compiled.schema, compiled.source)
            for measurement in everything:
                with suppress(StudyError):
                    measurement.book(booking)
            with suppress(StudyError):
                book_rows(booking)
                book_categories(booking)
                book_variations(booking, measurements)
            used |= booking.used_places()
    return used
