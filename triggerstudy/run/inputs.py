"""A sample's files, once their headers are read and the study is compiled for them."""

from collections import Counter
from dataclasses import dataclass, field

from triggerstudy.base.errors import FileError, Place, Text
from triggerstudy.base.frozen import frozen
from triggerstudy.base.schema import Schema
from triggerstudy.expressions.patterns import Unmatched
from triggerstudy.files.duplicates import OpenedFile
from triggerstudy.files.layouts import Layout
from triggerstudy.files.sources import Source
from triggerstudy.run.booking import Definition
from triggerstudy.run.plan import Plan


@frozen
class Compiled:
    """The study, compiled for those of a sample's files that have one schema."""

    schema: Schema
    source: str  # the name of the first of those files
    plan: Plan
    used: set[Place]  # the places in the study of the names and keys that have an effect
    sample_definition: Definition  # the parameters and defines behind its weight, where, only and is_signal
    unmatched: Unmatched = field(default_factory=dict)  # the patterns that match none of the branches
    defaulted_by_pattern: frozenset[str] = frozenset()  # the names whose value is a pattern's default


@frozen(kw_only=True)
class InputFile(OpenedFile):
    """One of a sample's files, with what is evaluated on it and where the branches for that lie."""

    compiled: Compiled | None  # none for a file without events, which may lack any branch
    layout: Layout


@dataclass
class SampleInputs:
    """The files of one sample that count, and those that were skipped."""

    name: Text
    files: list[InputFile] = field(default_factory=list)
    plans: dict[Schema, Compiled] = field(default_factory=dict)
    failures: list[tuple[Source, FileError]] = field(default_factory=list)

    @property
    def compiled(self) -> Compiled:
        """For its first file with events."""
        return next(iter(self.plans.values()))

    @property
    def entries(self) -> int:
        return sum(file.header.entries for file in self.files)

    @property
    def decoded_bytes(self) -> int:
        """Roughly what the branches that are read take in memory."""
        return sum(file.layout.extent.total_bytes for file in self.files)

    @property
    def skipped(self) -> dict[str, str]:
        """The reasons, by file. Files of one name, such as URLs that differ only in their query, are numbered."""
        reasons = {}
        uses: Counter[str] = Counter()
        for source, error in self.failures:
            uses[source.name] += 1
            number = uses[source.name]
            reasons[source.name if number == 1 else f"{source.name} ({number})"] = str(error)
        return reasons

    def skip(self, source: Source, error: FileError) -> None:
        self.files = [file for file in self.files if file.source is not source]
        self.failures.append((source, error))
