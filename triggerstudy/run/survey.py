"""Finds a study's files, reads their headers, and compiles the study for each. `check` stops here."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from triggerstudy.base.errors import Faults, FileError, StudyError, error_at
from triggerstudy.base.frozen import frozen
from triggerstudy.base.schema import Schema
from triggerstudy.config.settings import Settings
from triggerstudy.expressions.patterns import refuse_unmatched
from triggerstudy.files.cache import Cache, MemoryCache
from triggerstudy.files.duplicates import each_once
from triggerstudy.files.headers import Header, read_header
from triggerstudy.files.layouts import Layout, read_layout
from triggerstudy.files.sources import Source, sources_of
from triggerstudy.files.tree_patterns import matching_sources
from triggerstudy.run.compilation import compile_sample
from triggerstudy.run.executors import Engine
from triggerstudy.run.inputs import Compiled, InputFile, SampleInputs
from triggerstudy.run.measurement import Measurement
from triggerstudy.run.options import RunOptions
from triggerstudy.run.progress import progress_bar

_FILES_PER_FORK = 8
_EVENTS_PER_FORK = 400_000


def forks_for(sources: Sequence[Source], cache: Cache | None, events: int = 0) -> int:
    """How many processes these files and events repay: none if the work uses this one's memory or connections."""
    if isinstance(cache, MemoryCache) or any(source.needs_network or source.array is not None for source in sources):
        return 0
    return len(sources) // _FILES_PER_FORK + events // _EVENTS_PER_FORK


class _Opened(NamedTuple):
    header: Header
    layout: Layout


def _open(source: Source, likely_columns: tuple[str, ...], cache: Cache | None) -> _Opened:
    """A task. It finds the columns that the sample's first file needs, so that this file is mostly opened once."""
    header = read_header(source, cache)
    return _Opened(header, read_layout(source, header, likely_columns, cache))


@frozen
class Survey:
    """All that is done before any event is read."""

    settings: Settings
    measurements: Sequence[Measurement[object]]
    engine: Engine
    cache: Cache | None
    options: RunOptions

    def run(self) -> list[SampleInputs]:
        """Each sample's first file is checked before the rest are opened, so that a slip is reported at once."""
        samples = [SampleInputs(name) for name in self.settings.samples]
        faults = Faults()
        unopened: list[tuple[SampleInputs, Source]] = []
        for sample in samples:
            with faults.collect():
                unopened += [(sample, source) for source in self._open_first(sample)]
        faults.raise_any()
        self._open_all(unopened)
        for sample in samples:
            refuse_unmatched([compiled.unmatched for compiled in sample.plans.values()])

        distinct = each_once(self.settings.samples, {sample.name: sample.files for sample in samples})
        for sample in samples:
            sample.files = distinct[sample.name]
            self._complete_layouts(sample)
        return samples

    def _open_first(self, sample: SampleInputs) -> list[Source]:
        """Opens files until one has events, and returns the others."""
        sources = self._sources(sample)
        for position, source in enumerate(sources):
            (opened,) = self.engine.map([partial(_open, source, (), self.cache)])
            self._add(sample, source, opened)
            if sample.plans:
                self._complete_layouts(sample)  # while the file is still open
                return sources[position + 1 :]
        # There are no events, but the study is still checked against the branches.
        for file in sample.files:
            if file.header.schema.branches:
                self._compiled(sample, file.source, file.header.schema)
                return []
        reasons = "".join(f"\n{reason}" for reason in sample.skipped.values())
        raise error_at(sample.name, f"none of this sample's files holds a tree with branches.{reasons}")

    def _sources(self, sample: SampleInputs) -> list[Source]:
        """One for each tree. Only the files with a pattern over their trees are opened for that."""
        listed = sources_of(sample.name, self.settings.samples[sample.name], self.options.chosen_reader)
        with_patterns = [source for source in listed if source.wildcards]
        tasks = [partial(matching_sources, source) for source in with_patterns]
        matches = dict(zip(with_patterns, list(self.engine.map(tasks, forks_for(with_patterns, self.cache)))))
        sources = []
        for source in listed:
            found = matches.get(source, [source])
            if isinstance(found, FileError):
                self._skip(sample, source, found)
            else:
                sources += found
        return sources

    def _open_all(self, unopened: list[tuple[SampleInputs, Source]]) -> None:
        tasks = [
            partial(_open, source, sample.compiled.plan.program.branches, self.cache) for sample, source in unopened
        ]
        forks = forks_for([source for _, source in unopened], self.cache)
        faults = Faults()
        with progress_bar("Opening files", len(unopened), self.options.progress) as advance:
            for opened, (sample, source) in zip(self.engine.map(tasks, forks), unopened):
                with faults.collect():
                    self._add(sample, source, opened)
                advance(1)
        faults.raise_any()

    def _add(self, sample: SampleInputs, source: Source, opened: _Opened | FileError) -> None:
        if isinstance(opened, FileError):
            self._skip(sample, source, opened)
            return
        if opened.header.entries and opened.header.schema.branches:
            compiled = self._compiled(sample, source, opened.header.schema)
            header = replace(opened.header, schema=compiled.schema)  # one object for all, which saves memory
        else:
            compiled = None
            header = replace(opened.header, entries=0)
        sample.files.append(InputFile(source=source, header=header, compiled=compiled, layout=opened.layout))

    def _compiled(self, sample: SampleInputs, source: Source, schema: Schema) -> Compiled:
        """Files with equal schemas share one plan."""
        if schema not in sample.plans:
            try:
                compiled = compile_sample(self.settings, self.measurements, sample.name, schema, source.name)
            except StudyError as error:
                error.file = source.name  # so that a slip is told once, and not for each sample
                raise
            sample.plans[schema] = compiled
        return sample.plans[schema]

    def _complete_layouts(self, sample: SampleInputs) -> None:
        """Of the files that turned out to need other columns than they were opened for."""
        tasks = {}  # by the file's position
        for position, file in enumerate(sample.files):
            if file.compiled is not None and file.compiled.plan.program.branches != file.layout.columns:
                columns = file.compiled.plan.program.branches
                tasks[position] = partial(read_layout, file.source, file.header, columns, self.cache)
        if not tasks:
            return
        failures = []
        forks = forks_for([sample.files[position].source for position in tasks], self.cache)
        for layout, position in zip(self.engine.map(tasks.values(), forks), tasks):
            if isinstance(layout, FileError):
                failures.append((sample.files[position].source, layout))
            else:
                sample.files[position] = replace(sample.files[position], layout=layout)
        for source, error in failures:
            self._skip(sample, source, error)

    def _skip(self, sample: SampleInputs, source: Source, error: FileError) -> None:
        if not self.options.skip_bad_files:
            raise error
        sample.skip(source, error)
