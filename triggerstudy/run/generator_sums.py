"""The number of events that were generated, from the Runs trees of a sample's files."""

from typing import NamedTuple

from triggerstudy.base.errors import error_at
from triggerstudy.config.samples import Sample
from triggerstudy.run.inputs import SampleInputs


class GeneratedSum(NamedTuple):
    value: float
    name: str  # where it came from


def stated_sum(sample: Sample, inputs: SampleInputs) -> GeneratedSum | None:
    """The generated sum that the study or the files state, if the sample needs one and there is one."""
    if sample.sum_of_weights and inputs.skipped:
        message = "sum_of_weights covers files that were skipped, so the normalisation would be wrong."
        reasons = "\n".join(inputs.skipped.values())
        raise error_at(inputs.name, f"{message} Remove them, and their share of the sum:\n{reasons}")
    if sample.sum_of_weights:
        return GeneratedSum(sample.sum_of_weights, "sum_of_weights")
    if not sample.cross_section or not any(file.header.generator_sums for file in inputs.files):
        return None

    lacks_factor = any(compiled.plan.slots.generator_weight is None for compiled in inputs.plans.values())
    if sample.weight is not None and lacks_factor:
        message = "the files' generator sums fit only a weight that is a product with one plain genWeight factor."
        raise error_at(sample.weight, f"{message} Give this sample's sum_of_weights.")
    name = "genEventCount" if sample.weight is None else "genEventSumw"
    for file in inputs.files:
        if name not in file.header.generator_sums:
            message = f"{file.source.name} has no {name} in a Runs tree, and other files have generator sums."
            raise error_at(inputs.name, f"{message} Remove it, or give sum_of_weights.")
    return GeneratedSum(sum(file.header.generator_sums[name] for file in inputs.files), name)
