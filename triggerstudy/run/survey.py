"""Finds a study's files, reads their headers, and compiles the study for each. `check` stops here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from triggerstudy.base.errors import Faults, FileError, StudyError, Text, error_at
from triggerstudy.base.schema import Schema
from triggerstudy.files.cache import Cache, MemoryCache
from triggerstudy.files.headers import Header, branches_behind, read_header
from triggerstudy.files.sources import Source, sources_of
from triggerstudy.run.booking import Compiled, PlanBuilder
from triggerstudy.run.executors import Engine
from triggerstudy.run.progress import progress_bar

_FILES_PER_FORK = 8
_EVENTS_PER_FORK = 400_000


def forks_for(sources: Sequence[Source], cache: Cache | None, events: int = 0) -> int:
    """How many processes these files and events repay: none if the work uses this one's memory or connections."""
    shares = isinstance(cache, MemoryCache) or any(source.remote or source.array is not None for source in sources)
    return 0 if shares else len(sources) // _FILES_PER_FORK + events // _EVENTS_PER_FORK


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

    def decoded_bytes(self) -> int:
        """Roughly, taking a list to hold three values."""
        return sum(
            file.header.entries * np.dtype(branch.dtype).itemsize * (3 if branch.lists else 1)
            for file in self.files
            if file.compiled
            for branch in branches_behind(file.header.schema, file.compiled.plan.program.branches).values()
        )


@dataclass(frozen=True)
class Survey:
    study: Any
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
        with progress_bar("Opening files", len(rest), self.progress) as advance:
            forks = forks_for([source for _, source in rest], self.cache)
            for header, (sample, source) in zip(self.engine.map(tasks, forks), rest):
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
