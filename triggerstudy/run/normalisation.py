"""A finished pass: each sample's tally, and what its events count for."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from triggerstudy.base.errors import Text, error_at
from triggerstudy.base.frozen import frozen
from triggerstudy.config.samples import Sample
from triggerstudy.config.settings import Settings
from triggerstudy.expressions.patterns import is_pattern
from triggerstudy.run.booking import on_one_line
from triggerstudy.run.generator_sums import GeneratedSum, stated_sum
from triggerstudy.run.inputs import SampleInputs
from triggerstudy.run.plan import Tally
from triggerstudy.run.sample_records import FileRecord, SampleRecord, Samples, caveats
from triggerstudy.run.slices import NO_EVENTS, Shift, Slice
from triggerstudy.run.variants import RoleTally, VariantTally
from triggerstudy.stats.intervals import VALUES_ONLY, Method
from triggerstudy.stats.population import Population, Stratum
from triggerstudy.stats.sums import total_of


@dataclass
class SampleTally:
    inputs: SampleInputs
    tally: Tally
    _by_shift: dict[Shift | None, VariantTally] = field(default_factory=dict)

    def under(self, shift: Shift | None) -> VariantTally:
        """What was counted under a shift, once the pass is over."""
        if shift not in self._by_shift:
            self._by_shift[shift] = self.inputs.compiled.plan.tally_under(shift, self.tally)
        return self._by_shift[shift]

    @property
    def share_read(self) -> float:
        """Of the entries in its files."""
        return self.tally.read / self.inputs.entries if self.tally.read else 1.0


class _Scale(NamedTuple):
    factor: float  # what a weight of 1 counts for
    reason: str


@frozen
class Normalised:
    """What measurements make their results from: the tallies of one slice, and what they count for.

    Every slice is normalised as the sample is, with all its events and no variation.
    """

    settings: Settings
    read: list[SampleTally]
    slice: Slice = field(default_factory=Slice)
    # Under a variation, the results without it. Their thresholds and bins are kept, so that the two can be compared.
    nominal_results: dict[str, Any] | None = None
    _records: Samples = field(default_factory=Samples)  # filled when first needed, for all slices

    def in_slice(self, other: Slice, nominal_results: dict[str, Any] | None = None) -> "Normalised":
        return replace(self, slice=other, nominal_results=nominal_results)

    def tallies(self, measurement: str) -> list[Any]:
        """A measurement's tally for each stratum of the population; None where it counted nothing."""
        return [role.measurements.get(measurement) for each in self.read for role in self._roles(each).values()]

    def counters(self, measurement: str) -> list[Any]:
        """Every counter that a measurement booked: one for each sample and schema."""
        plans = [compiled.plan for sample in self.read for compiled in sample.inputs.plans.values()]
        all_counters = [plan.variant(self.slice.shift).counters for plan in plans]
        return [counters[measurement] for counters in all_counters if measurement in counters]

    def is_varied(self, sample: str) -> bool:
        """Whether this slice's variation applies to a sample."""
        shift = self.slice.shift
        return shift is not None and self.settings.variations[Text(shift.variation)].applies_to(Text(sample))

    @property
    def gives_only_shifts(self) -> bool:
        """As a category under a variation does. Its intervals would never be looked at."""
        return self.slice.shift is not None and self.slice.category is not None

    def keys_of(self, category: str) -> set[str]:
        """The keys of those of a category's members that any sample has."""
        return {key for each in self.read for key in self._variant(each).categories[category] if key != NO_EVENTS}

    def _variant(self, sample: SampleTally) -> VariantTally:
        return sample.under(self.slice.shift)

    def _roles(self, sample: SampleTally) -> dict[str, RoleTally]:
        variant = self._variant(sample)
        if self.slice.category is None:
            return variant.inclusive
        members = variant.categories[self.slice.category.name]
        return members.get(self.slice.category.key) or members[NO_EVENTS]

    def caveats(self) -> list[str]:
        """Sentences about skipped files and partial reads."""
        found = []
        for each in self.read:
            found += caveats(each.inputs.name, each.tally.read, each.inputs.entries, each.inputs.skipped)
        return found

    @cached_property
    def population(self) -> Population:
        strata = []
        for each in self.read:
            name = str(each.inputs.name)
            record = self.samples[name]
            roles = self._roles(each)
            whole = self._variant(each).whole
            for role, tally in roles.items():
                strata.append(Stratum(name, role, tally.total, whole, record.scale, record.unit, len(roles) > 1))
        statistics = self.settings.statistics
        return Population(
            strata=tuple(strata),
            method=VALUES_ONLY if self.gives_only_shifts else Method(statistics.interval, statistics.confidence),
            beta=statistics.beta,
            background_uncertainty=statistics.background_uncertainty or 0.0,
            counts_objects=self.settings.loops is not None,
        )

    @property
    def samples(self) -> Samples:
        if not self._records:
            self._records.update({str(each.inputs.name): self._record(each) for each in self.read})
        return self._records

    def _record(self, read: SampleTally) -> SampleRecord:
        inputs = read.inputs
        sample = self.settings.samples[inputs.name]
        scale = self._scale(sample, read)
        if sample.scale:
            scale = _Scale(scale.factor * sample.scale, f"{scale.reason} × {sample.scale:.6g} (scale)")
        counted = total_of([role.total for role in read.tally.nominal.inclusive.values()])
        files = []
        for file in inputs.files:
            header = file.header
            files.append(FileRecord(file.source.name, header.tree, header.entries, header.size, header.identity))
        return SampleRecord(
            role=sample.role or "labelled",
            events=int(read.tally.read),
            certified=int(read.tally.whole.n),
            selected=int(counted.n),
            scale=scale.factor,
            unit=self.settings.unit(sample),
            total=float(scale.factor * counted.w),
            normalisation=scale.reason,
            files=files,
            skipped=inputs.skipped,
            nans=read.tally.nans,
            defaults_used=_defaults_used(sample, inputs),
            definition=inputs.compiled.sample_definition or None,
            point={str(name): value for name, value in sample.point.items()} or None,
        )

    def _scale(self, sample: Sample, read: SampleTally) -> _Scale:
        weight = "1" if sample.weight is None else on_one_line(sample.weight)
        luminosity = self.settings.luminosity
        if sample.input_rate:
            stands_for = sample.input_rate
            factors = f"{stands_for:.6g} Hz"
            generated = _own_sum(sample, read.tally)
        elif sample.cross_section and luminosity:
            stands_for = sample.cross_section * luminosity.per_pb
            unit = "/pb/s" if luminosity.instantaneous else "/pb"
            factors = f"{sample.cross_section:.6g} pb × {luminosity.per_pb:.6g} {unit}"
            generated = _generated_sum(sample, read)
        elif sample.exposure and self.settings.exposure:
            if read.inputs.skipped:
                message = "its exposure covers files that were skipped, so the normalisation would be wrong:"
                raise error_at(read.inputs.name, "\n".join([message, *read.inputs.skipped.values()]))
            stands_for = self.settings.exposure.amount
            factors = f"{stands_for:.6g} {sample.exposure.unit}"
            name = "its exposure, for the events read" if read.share_read < 1 else "its exposure"
            generated = GeneratedSum(sample.exposure.amount * read.share_read, name)
        elif read.share_read < 1:
            factor = 1 / read.share_read
            return _Scale(factor, f"each event counts for {weight} × {factor:.6g}, for those not read")
        else:
            return _Scale(1.0, f"each event counts for {weight}")

        if not generated.value > 0:
            reason = f"its {generated.name} is {generated.value:g}" if read.tally.whole.n else _why_empty(sample)
            raise error_at(read.inputs.name, f"this sample cannot be normalised: {reason}.")
        if weight != "1":
            factors = f"({weight}) × {factors}"
        return _Scale(float(stands_for / generated.value), f"{factors} / {generated.value:.8g} ({generated.name})")


def _own_sum(sample: Sample, tally: Tally) -> GeneratedSum:
    return GeneratedSum(float(tally.whole.w), "events" if sample.weight is None else "sum of weights")


def _generated_sum(sample: Sample, read: SampleTally) -> GeneratedSum:
    """The sum that a cross-section is shared over."""
    stated = stated_sum(sample, read.inputs)
    if stated is None and read.inputs.compiled.plan.slots.generator_weight is not None:
        return GeneratedSum(read.tally.generated, "sum of genWeight")
    if stated is None:
        return _own_sum(sample, read.tally)

    # A stated sum covers all the files' events, so it shrinks with the share of them that is looked at.
    value, name = stated
    if read.share_read < 1:
        value *= read.share_read
        name += ", for the events read"
    if sample.only is not None and read.tally.generated_before_only:
        value *= read.tally.generated / read.tally.generated_before_only
        name += ", for the share that `only` keeps"
    return GeneratedSum(value, name)


def _why_empty(sample: Sample) -> str:
    if sample.only is not None:
        return "it has no events that pass `only`"
    return "it has no events in its lumi mask" if sample.lumi_mask else "it has no events"


def _defaults_used(sample: Sample, inputs: SampleInputs) -> dict[str, int]:
    named = [str(name) for name in sample.defaults if not is_pattern(name)]
    lacking: Counter[str] = Counter()
    for file in inputs.files:
        if file.compiled is not None:
            lacking.update(name for name in named if not file.header.schema.find(name))
            lacking.update(sorted(file.compiled.defaulted_by_pattern))
    return dict(lacking)
