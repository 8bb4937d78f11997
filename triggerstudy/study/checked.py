"""What `Study.check` finds."""

from typing import NamedTuple

from triggerstudy.run.inputs import SampleInputs


class SampleSize(NamedTuple):
    """How many files one sample has, and how many events are in them."""

    files: int
    events: int


class Checked(dict[str, SampleSize]):
    """Each sample's numbers of files and of events, by its name.

    Attributes:
        skipped: For each sample, the files that `skip_bad_files` left out, with the reason for each.
    """

    def __init__(self, inputs: list[SampleInputs]) -> None:
        super().__init__({str(sample.name): SampleSize(len(sample.files), sample.entries) for sample in inputs})
        self.skipped = {str(sample.name): sample.skipped for sample in inputs}
