"""One pass over a study's files: from its survey to each sample's tally."""

import hashlib
import io
import pickle
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import numpy as np

from triggerstudy.base.errors import FileError, error_at
from triggerstudy.base.version import __version__
from triggerstudy.files.cache import Cache, DiskCache
from triggerstudy.files.reading import EntryRange, portions
from triggerstudy.run.entries import Origin
from triggerstudy.run.executors import Engine
from triggerstudy.run.inputs import InputFile, SampleInputs
from triggerstudy.run.normalisation import SampleTally
from triggerstudy.run.options import CHUNK_EVENTS, RunOptions
from triggerstudy.run.plan import Plan, Tally
from triggerstudy.run.progress import progress_bar
from triggerstudy.run.survey import forks_for


def tally_portion(plan: Plan, portion: EntryRange, chunk_size: int, cache: Cache | None) -> Tally:
    """The one task that threads, processes and clusters all run."""
    return plan.tally(portion.read(cache), chunk_size, Origin(portion.source.name, portion.identity, portion.start))


@dataclass(frozen=True)
class _Job:
    sample: SampleTally
    file: InputFile
    plan: Plan
    entries: int
    checkpoint: str  # its key; arrays in memory have none


@dataclass(frozen=True)
class EventLoop:
    engine: Engine
    options: RunOptions
    cache: Cache | None
    checkpoints: DiskCache | None
    small_tallies: bool  # whether they are cheap to send between processes

    @property
    def chunk_size(self) -> int:
        return self.options.chunk_size or CHUNK_EVENTS

    def run(self, inputs: list[SampleInputs]) -> list[SampleTally]:
        # Once a block of this size has been freed, glibc reuses the memory of smaller arrays, which is much faster.
        np.empty(33_000_000, np.uint8)
        samples = [SampleTally(sample, sample.compiled.plan.empty_tally()) for sample in inputs]
        jobs = [job for sample in samples for job in self._jobs(sample)]
        remaining = [job for job in jobs if not self._resumed(job)]
        tasks = (
            partial(tally_portion, job.plan, portion, self.chunk_size, self.cache)
            for job in remaining
            for portion in self._portions(job)
        )
        events = sum(job.entries for job in remaining)
        forks = forks_for([job.file.source for job in remaining], self.cache, events) if self.small_tallies else 0
        results = self.engine.map(tasks, forks)
        with progress_bar("Reading events", events, self.options.progress) as advance, closing(results):
            for job in remaining:
                # A file joins its sample only when it is whole, so that one that fails midway leaves no trace.
                total: Tally | FileError | None = None
                for portion, result in zip(self._portions(job), results):
                    if isinstance(result, FileError) and not self.options.skip_bad_files:
                        raise result
                    if not isinstance(total, FileError):
                        total = result if total is None or isinstance(result, FileError) else total + result
                    advance(portion.stop - portion.start)
                assert total is not None
                self._finish(job, total)
            next(results, None)  # lets the workers end
        if self.checkpoints:
            for job in jobs:
                self.checkpoints.remove(job.checkpoint)
        for sample in inputs:
            if sample.skipped and not any(file.compiled for file in sample.files):
                raise error_at(
                    sample.name, "no file of this sample can be read.\n" + "\n".join(sample.skipped.values())
                )
        return samples

    def _jobs(self, sample: SampleTally) -> Iterator[_Job]:
        left = self.options.max_events
        digests = {id(c.plan): _digest(c.plan) for c in sample.inputs.plans.values()} if self.checkpoints else {}
        for file in sample.inputs.files:
            entries = file.header.entries if left is None else min(left, file.header.entries)
            if file.compiled and entries:
                plan = file.compiled.plan
                key = f"tally {digests.get(id(plan))} {file.header.version} {entries}"
                yield _Job(sample, file, plan, entries, key if file.source.array is None else "")
                left = left and left - entries

    def _portions(self, job: _Job) -> Iterator[EntryRange]:
        return portions(job.file.source, job.file.header, job.plan.program.branches, job.entries, self.chunk_size)

    def _resumed(self, job: _Job) -> bool:
        if arrays := self.checkpoints and job.checkpoint and self.checkpoints.get(job.checkpoint):
            job.sample.tally = job.sample.tally + Tally.from_arrays(arrays)
        return bool(arrays)

    def _finish(self, job: _Job, total: Tally | FileError) -> None:
        inputs = job.sample.inputs
        if isinstance(total, FileError):
            inputs.files = [file for file in inputs.files if file is not job.file]
            inputs.skipped[job.file.source.name] = str(total)
            return
        job.sample.tally = job.sample.tally + total
        if self.checkpoints and job.checkpoint:
            self.checkpoints.put(job.checkpoint, total.to_arrays())


def _digest(plan: Plan) -> str:
    text = io.BytesIO()
    pickler = pickle.Pickler(text)
    pickler.fast = True  # so that equal plans give equal bytes, whichever objects they share
    pickler.dump((__version__, plan))
    return hashlib.sha256(text.getvalue()).hexdigest()
