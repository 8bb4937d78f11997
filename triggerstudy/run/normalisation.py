"""Normalisation: what each sample's events count for."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import error_at
from triggerstudy.run.entries import Tally
from triggerstudy.run.event_loop import SampleTally
from triggerstudy.run.plan import SAMPLE
from triggerstudy.run.sample_records import FileRecord, SampleRecord, Samples
from triggerstudy.run.survey import SampleInputs
from triggerstudy.stats.intervals import Method
from triggerstudy.stats.metrics import Population, Stratum


@dataclass(frozen=True)
class Normalised:
    """A finished pass: the strata, and each one's sums."""

    study: Any
    population: Population
    samples: Samples
    tallies: dict[str, Tally]

    def each(self, *key: str) -> list[Array]:
        return [self.tallies[stratum.sample][stratum.role, *key] for stratum in self.population.strata]


def generated_in_runs(study: Any, inputs: SampleInputs) -> tuple[float, str] | None:
    """The generated sum from the files' Runs trees, and its name, if the sample takes it from there."""
    sample = study.samples[inputs.name]
    if sample.sum_of_weights and inputs.skipped:
        message = "sum_of_weights covers files that were skipped, so the normalisation would be wrong."
        raise error_at(
            inputs.name, f"{message} Remove them, and their share of the sum:\n" + "\n".join(inputs.skipped.values())
        )
    if (
        not sample.cross_section
        or sample.sum_of_weights
        or not any(file.header.generator_sums for file in inputs.files)
    ):
        return None
    if sample.weight is not None and not all(compiled.has_generator_factor for _, compiled in inputs.plans.values()):
        message = "the files' generator sums fit only a weight that is a product with one plain genWeight factor."
        raise error_at(sample.weight, f"{message} Give this sample's sum_of_weights.")
    name = "genEventCount" if sample.weight is None else "genEventSumw"
    for file in inputs.files:
        if name not in file.header.generator_sums:
            message = f"{file.source.name} has no {name} in a Runs tree, and other files have generator sums."
            raise error_at(inputs.name, f"{message} Remove it, or give sum_of_weights.")
    return sum(file.header.generator_sums[name] for file in inputs.files), name


def _scale(study: Any, tallied: SampleTally, read: float) -> tuple[float, str]:
    """What a weight of 1 counts for, and why. `read` is the share of the entries that were read."""
    name, sample = tallied.inputs.name, study.samples[tallied.inputs.name]
    events, weights, _ = tallied.tally[SAMPLE, "whole"]
    weight = "1" if sample.weight is None else " ".join(sample.weight.split())
    own_sum = "events" if sample.weight is None else "sum of weights"
    if sample.input_rate:
        stands_for, generated, source = sample.input_rate, weights, own_sum
        factors = f"{stands_for:.6g} Hz"
    elif sample.cross_section and study.luminosity:
        stands_for = sample.cross_section * study.luminosity.per_pb
        factors = (
            f"{sample.cross_section:.6g} pb × {study.luminosity.per_pb:.6g} /pb{'/s' * study.luminosity.instantaneous}"
        )
        in_runs = generated_in_runs(study, tallied.inputs)
        if given := (sample.sum_of_weights, "sum_of_weights") if sample.sum_of_weights else in_runs:
            generated, source = given[0] * read, given[1] + (", for the events read" if read < 1 else "")
        elif (SAMPLE, "generator_weight") in tallied.tally:
            generated, source = tallied.tally[SAMPLE, "generator_weight"], "sum of genWeight"
        else:
            generated, source = weights, own_sum
    else:
        return 1 / read, f"each event counts for {weight}" + (
            f" × {1 / read:.6g}, for those not read" if read < 1 else ""
        )
    if not generated > 0:
        reason = (
            f"its {source} is {generated:g}"
            if events
            else "it has no events" + " in its lumi mask" * bool(sample.lumi_mask)
        )
        raise error_at(name, f"this sample cannot be normalised: {reason}.")
    return float(
        stands_for / generated
    ), f"{'' if weight == '1' else f'({weight}) × '}{factors} / {generated:.8g} ({source})"


def normalised(study: Any, samples: list[SampleTally]) -> Normalised:
    strata, records = [], Samples()
    for tallied in samples:
        inputs, tally = tallied.inputs, tallied.tally
        name, sample = str(inputs.name), study.samples[inputs.name]
        read, stored = int(tally[SAMPLE, "read"]), sum(file.header.entries for file in inputs.files)
        scale, normalisation = _scale(study, tallied, read / stored if read else 1)
        whole, unit = tally[SAMPLE, "whole"], study.unit(sample)
        own = [
            Stratum(name, role, tally[role, "total"], whole, scale, unit, sample.role is None) for role in sample.roles
        ]
        selected, weights, _ = np.sum([stratum.total for stratum in own], axis=0)
        headers = [(file.source.name, file.header) for file in inputs.files]
        lacking = {key: sum(not h.schema.find(key) for _, h in headers if h.entries) for key in sample.defaults}
        strata += own
        records[name] = SampleRecord(
            role=sample.role or "labelled",
            events=read,
            certified=int(whole[0]),
            selected=int(selected),
            scale=scale,
            unit=unit,
            total=float(scale * weights),
            normalisation=normalisation,
            files=[FileRecord(path, h.tree, h.entries, h.size, h.identity) for path, h in headers],
            skipped=inputs.skipped,
            nans={key[2]: int(count) for key, count in tally.items() if key[:2] == (SAMPLE, "nan")},
            defaults_used={str(key): files for key, files in lacking.items() if files},
        )
    statistics = study.statistics
    population = Population(tuple(strata), Method(statistics.interval, statistics.confidence), statistics.beta)
    return Normalised(study, population, records, {str(each.inputs.name): each.tally for each in samples})


def remarks(tallied: Normalised) -> list[str]:
    """What a reader must know about the inputs."""
    population, notes = tallied.population, []
    if not population.comparable and population.members("signal") and population.members("background"):
        role = "background" if population.unit("signal") else "signal"
        notes.append(f"Purity, accuracy and F scores are not given, because the {role} is not normalised.")
    for name, sample in tallied.samples.items():
        if sample.events < (stored := sum(file.entries for file in sample.files)):
            notes.append(f"{name}: only the first {sample.events:,} of {stored:,} events were read.")
        if not sample.selected:
            notes.append(f"{name}: no events are left to count.")
        elif not sample.total > 0:
            notes.append(f"{name}: its weights do not sum to a positive number, so it has no efficiency.")
        if treeless := [file.path for file in sample.files if not file.tree]:
            notes.append(
                f"{name}: no tree of events in {', '.join(treeless[:5])}{' and others' * (len(treeless) > 5)}."
            )
        notes += [f"{name}: skipped, and left out of the normalisation: {reason}" for reason in sample.skipped.values()]
        notes += [f"{name}: {count:,} NaN in {branch}, taken as missing." for branch, count in sample.nans.items()]
        notes += [
            f"{name}: the default of {branch} stands in for it in {count} of {len(sample.files)} files."
            for branch, count in sample.defaults_used.items()
        ]
    return notes
