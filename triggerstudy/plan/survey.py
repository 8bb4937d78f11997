"""Finds a study's files, reads their headers, and compiles the study for each. `check` stops here."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from triggerstudy.config.schema import StudyConfig
from triggerstudy.engine import Engine, progress_bar
from triggerstudy.errors import Faults, FileError, StudyError, Text, error_at
from triggerstudy.events.cache import Cache
from triggerstudy.events.headers import Header, read_header
from triggerstudy.events.sources import Source, sources_of
from triggerstudy.expressions.branches import Schema
from triggerstudy.plan.builder import Compiled, PlanBuilder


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
    plans: dict[Schema, tuple[Schema, Compiled]] = field(default_factory=dict)

    @property
    def compiled(self) -> Compiled:
        return next(iter(self.plans.values()))[1]


@dataclass(frozen=True)
class Survey:
    study: StudyConfig
    add_work: Callable[[PlanBuilder], None]
    engine: Engine
    cache: Cache | None = None
    skip_bad_files: bool = False
    progress: bool | None = False

    def run(self) -> list[SampleInputs]:
        """Each sample's first file is checked before the rest are opened, so that a slip is reported at once."""
        faults = Faults()
        samples = [SampleInputs(name) for name in self.study.samples]
        rest: list[tuple[SampleInputs, Source]] = []
        for sample in samples:
            with faults.collect():
                rest += [(sample, source) for source in self._start(sample)]
        faults.raise_any()
        tasks = (
            partial(read_header, source, sample.compiled.plan.program.branches, self.cache) for sample, source in rest
        )
        with progress_bar("Opening files", len(rest), self.progress if len(rest) > 3 else False) as advance:
            for (sample, source), header in zip(rest, self.engine.map(tasks)):
                with faults.collect():
                    self._add(sample, source, header)
                advance(1)
        faults.raise_any()
        return samples

    def _start(self, sample: SampleInputs) -> list[Source]:
        """Opens files until one has events, and returns the others."""
        sources = sources_of(sample.name, self.study.samples[sample.name])
        for position, source in enumerate(sources):
            (header,) = self.engine.map([partial(read_header, source, (), self.cache)])
            self._add(sample, source, header)
            if sample.plans:
                return sources[position + 1 :]
        first = next((file for file in sample.files if file.header.schema.branches), None)
        if first is None:
            reasons = "".join(f"\n{reason}" for reason in sample.skipped.values())
            raise error_at(sample.name, f"none of this sample's files holds a tree with branches.{reasons}")
        self._compiled(sample, first.source, first.header.schema)
        return []

    def _add(self, sample: SampleInputs, source: Source, header: Header | FileError) -> None:
        if isinstance(header, StudyError):
            if not self.skip_bad_files:
                raise header
            sample.skipped[source.name] = str(header)
        elif not header.entries or not header.schema.branches:
            sample.files.append(InputFile(source, replace(header, entries=0), None))
        else:
            schema, compiled = self._compiled(sample, source, header.schema)
            sample.files.append(InputFile(source, replace(header, schema=schema), compiled))

    def _compiled(self, sample: SampleInputs, source: Source, schema: Schema) -> tuple[Schema, Compiled]:
        """Files with equal schemas share one schema and one plan."""
        if schema not in sample.plans:
            builder = PlanBuilder(self.study, sample.name, schema, source.name)
            self.add_work(builder)
            sample.plans[schema] = schema, builder.build()
        return sample.plans[schema]
