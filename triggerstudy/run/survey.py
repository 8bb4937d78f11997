"""Finds a study's files, reads their headers, and compiles the study for each. `check` stops here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from triggerstudy.base.errors import Faults, FileError, StudyError, error_at
from triggerstudy.base.schema import Schema
from triggerstudy.config.settings import Settings
from triggerstudy.files.cache import Cache, MemoryCache
from triggerstudy.files.headers import Header, read_header
from triggerstudy.files.sources import Source, sources_of
from triggerstudy.run.executors import Engine
from triggerstudy.run.inputs import Compiled, InputFile, SampleInputs
from triggerstudy.run.measurement import Measurement, compile_sample
from triggerstudy.run.options import RunOptions
from triggerstudy.run.progress import progress_bar

_FILES_PER_FORK = 8
_EVENTS_PER_FORK = 400_000


def forks_for(sources: Sequence[Source], cache: Cache | None, events: int = 0) -> int:
    """How many processes these files and events repay: none if the work uses this one's memory or connections."""
    shares = isinstance(cache, MemoryCache) or any(source.remote or source.array is not None for source in sources)
    return 0 if shares else len(sources) // _FILES_PER_FORK + events // _EVENTS_PER_FORK


@dataclass(frozen=True)
class Survey:
    settings: Settings
    measurements: Sequence[Measurement[object]]
    engine: Engine
    cache: Cache | None
    options: RunOptions

    def run(self) -> list[SampleInputs]:
        """Each sample's first file is checked before the rest are opened, so that a slip is reported at once."""
        faults = Faults()
        samples = [SampleInputs(name) for name in self.settings.samples]
        rest: list[tuple[SampleInputs, Source]] = []
        for sample in samples:
            with faults.collect():
                rest += [(sample, source) for source in self._start(sample)]
        faults.raise_any()
        tasks = (
            partial(read_header, source, sample.compiled.plan.program.branches, self.cache) for sample, source in rest
        )
        with progress_bar("Opening files", len(rest), self.options.progress) as advance:
            forks = forks_for([source for _, source in rest], self.cache)
            for header, (sample, source) in zip(self.engine.map(tasks, forks), rest):
                with faults.collect():
                    self._add(sample, source, header)
                advance(1)
        faults.raise_any()
        return samples

    def _start(self, sample: SampleInputs) -> list[Source]:
        """Opens files until one has events, and returns the others."""
        sources = sources_of(sample.name, self.settings.samples[sample.name])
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
            if not self.options.skip_bad_files:
                raise header
            sample.skipped[source.name] = str(header)
        elif not header.entries or not header.schema.branches:
            sample.files.append(InputFile(source, replace(header, entries=0), None))
        else:
            compiled = self._compiled(sample, source, header.schema)
            sample.files.append(InputFile(source, replace(header, schema=compiled.schema), compiled))

    def _compiled(self, sample: SampleInputs, source: Source, schema: Schema) -> Compiled:
        """Files with equal schemas share one schema and one plan."""
        if schema not in sample.plans:
            sample.plans[schema] = compile_sample(self.settings, self.measurements, sample.name, schema, source.name)
        return sample.plans[schema]
