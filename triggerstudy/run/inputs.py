"""A sample's files, once their headers are read and the study is compiled for them."""

from dataclasses import dataclass, field

from triggerstudy.base.errors import Place, Text
from triggerstudy.base.schema import Schema
from triggerstudy.files.headers import Header
from triggerstudy.files.sources import Source
from triggerstudy.run.booking import Definition
from triggerstudy.run.plan import Plan


@dataclass(frozen=True)
class Compiled:
    """The study, compiled for those of a sample's files that have one schema."""

    schema: Schema
    source: str  # the name of the first of those files
    plan: Plan
    used: set[Place]  # the places in the study of the names and keys that have an effect
    sample_definition: Definition  # the parameters and defines behind its weight, where, only and is_signal


@dataclass(frozen=True)
class InputFile:
    source: Source
    header: Header
    compiled: Compiled | None  # none for a file without events, which may lack any branch


@dataclass
class SampleInputs:
    name: Text
    files: list[InputFile] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # the reason, by file
    plans: dict[Schema, Compiled] = field(default_factory=dict)

    @property
    def compiled(self) -> Compiled:
        """For its first file with events."""
        return next(iter(self.plans.values()))

    @property
    def entries(self) -> int:
        return sum(file.header.entries for file in self.files)
