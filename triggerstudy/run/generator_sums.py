"""The number of events that were generated, from the Runs trees of a sample's files."""

from typing import NamedTuple

from triggerstudy.base.errors import error_at
from triggerstudy.config.samples import Sample
from triggerstudy.run.inputs import SampleInputs


class GeneratedSum(NamedTuple):
    """The sum of the weights of all the events that were generated, or their number."""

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
    return GeneratedSum(_sum_over_files(inputs, name), name)


def _sum_over_files(inputs: SampleInputs, name: str) -> float:
    """A file's sum counts once, however many of its trees the sample lists."""
    skipped = {source.file_id() for source, _ in inputs.failures}
    sums = {}
    for file in inputs.files:
        if skipped and file.source.file_id() in skipped:
            message = f"the {name} of {file.source.name} also covers a tree that was skipped."
            raise error_at(inputs.name, f"{message} Remove the file, since the normalisation would be wrong.")
        if name not in file.header.generator_sums:
            message = f"{file.source.name} has no {name} in a Runs tree, and other files have generator sums."
            raise error_at(inputs.name, f"{message} Remove it, or give sum_of_weights.")
        sums[file.key] = file.header.generator_sums[name]
    return sum(sums.values())
