"""One pass over a study's files: from its survey to each sample's tally."""

import hashlib
import io
import pickle
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial, reduce
from itertools import chain
from operator import add

import numpy as np

from triggerstudy.base.errors import FileError, error_at
from triggerstudy.base.frozen import frozen
from triggerstudy.base.version import __version__
from triggerstudy.files.cache import Cache, DiskCache
from triggerstudy.files.headers import version_of
from triggerstudy.files.quick_look import spread_spans
from triggerstudy.files.ranges import Portion, Span, portions
from triggerstudy.run.batches import Batch, Task, batches_of, entries_in
from triggerstudy.run.entries import Origin
from triggerstudy.run.executors import Engine
from triggerstudy.run.inputs import InputFile, SampleInputs
from triggerstudy.run.kept_decisions import KeptDecisions
from triggerstudy.run.normalisation import SampleTally
from triggerstudy.run.options import CHUNK_EVENTS, RunOptions
from triggerstudy.run.plan import Plan, Tally, added
from triggerstudy.run.progress import progress_bar
from triggerstudy.run.survey import forks_for

_LARGEST_REUSED_BYTES = 33_000_000  # just under glibc's limit


def tally_portions(plan: Plan, task: Task, chunk_size: int, cache: Cache | None) -> Tally:
    """The one function that threads, processes and clusters all run."""
    return reduce(add, (tally_portion(plan, portion, chunk_size, cache) for portion in task))


def tally_portion(plan: Plan, portion: Portion, chunk_size: int, cache: Cache | None) -> Tally:
    total = None
    first_rows = None if plan.event_ids is None else plan.event_ids.first_rows
    for piece in portion.pieces(cache, first_rows):
        origin = Origin(portion.range.source.name, portion.range.identity, piece.first_entry)
        total = added(total, plan.tally(piece.chunk, chunk_size, origin))
    assert total is not None
    return total


@frozen
class _Job:
    """What is read of one file."""

    sample: SampleTally
    file: InputFile
    plan: Plan
    spans: list[Span]
    checkpoint_key: str | None  # under which its tally is kept, so that a killed run can go on

    @property
    def entries(self) -> int:
        return sum(span.entries for span in self.spans)


@frozen
class EventLoop:
    """Cuts the files into tasks, and adds up their tallies in a fixed order as they finish."""

    engine: Engine
    options: RunOptions
    cache: Cache | None
    checkpoints: DiskCache | None
    small_tallies: bool  # whether they are cheap to send between processes
    kept: KeptDecisions | None = None

    @property
    def chunk_size(self) -> int:
        return self.options.chunk_size or CHUNK_EVENTS

    def run(self, inputs: list[SampleInputs]) -> list[SampleTally]:
        _let_malloc_reuse_memory()
        samples = [SampleTally(sample, sample.compiled.plan.empty_tally()) for sample in inputs]
        jobs = [job for sample in samples for job in self._jobs(sample)]
        self._read([job for job in jobs if not self._resume(job)])
        for job in jobs:
            if self.checkpoints is not None and job.checkpoint_key is not None:
                self.checkpoints.remove(job.checkpoint_key)
        for sample in inputs:
            if sample.failures and not sample.entries:
                reasons = "\n".join(sample.skipped.values())
                raise error_at(sample.name, f"no file of this sample can be read.\n{reasons}")
        return samples

    def _jobs(self, sample: SampleTally) -> Iterator[_Job]:
        files = sample.inputs.files
        clusters = sum(len(file.header.boundaries) - 1 for file in files)
        wanted = int(self.options.max_events or sample.inputs.entries)
        spans_by_file = spread_spans([file.header.entries for file in files], clusters, wanted)
        digests: dict[int, str] = {}  # by the id of a plan, which many files share
        for file, spans in zip(files, spans_by_file):
            if file.compiled is None or not spans:
                continue
            plan = file.compiled.plan
            key = None
            if self.checkpoints is not None and file.source.array is None:
                if id(plan) not in digests:
                    digests[id(plan)] = _digest(plan)
                version = version_of(file.source, file.header.fingerprint, file.header.stamp)
                key = f"tally {digests[id(plan)]} {version} {spans}"
            yield _Job(sample, file, plan, spans, key)

    def _resume(self, job: _Job) -> bool:
        """Adds the job's tally if an earlier run left it, and says whether one did."""
        if self.checkpoints is None or job.checkpoint_key is None:
            return False
        arrays = self.checkpoints.get(job.checkpoint_key)
        if arrays is None:
            return False
        job.sample.tally += Tally.from_arrays(arrays)
        return True

    def _read(self, jobs: list[_Job]) -> None:
        events = sum(job.entries for job in jobs)
        forks = forks_for([job.file.source for job in jobs], self.cache, events) if self.small_tallies else 0
        batches = self._batches(jobs, self.engine.processes(forks))
        results = self.engine.map(self._tasks(jobs, batches), forks, meanwhile=_load_scipy)
        with progress_bar("Reading events", events, self.options.progress) as advance, closing(results):
            for job, of_job in zip(jobs, batches):
                self._collect(job, of_job, results, advance)
            next(results, None)  # lets the workers end

    def _batches(self, jobs: list[_Job], processes: int) -> list[list[Batch]]:
        """Those of each job."""
        entries_left = sum(job.entries for job in jobs)
        batches = []
        for job in jobs:
            file = job.file
            with_margin = job.plan.event_ids is not None
            own = list(portions(file.source, file.header, file.layout, self.chunk_size, job.spans, with_margin))
            batches.append(batches_of(own, entries_left, processes))
            entries_left -= job.entries
        return batches

    def _tasks(self, jobs: list[_Job], batches: list[list[Batch]]) -> Iterator[Callable[[], Tally]]:
        for job, of_job in zip(jobs, batches):
            plan = job.plan if self.kept is None else self.kept.used_by(job.plan)
            for task in chain.from_iterable(of_job):
                yield partial(tally_portions, plan, task, self.chunk_size, self.cache)

    def _collect(
        self, job: _Job, batches: list[Batch], results: Iterator[Tally | FileError], advance: Callable[[int], None]
    ) -> None:
        """A file joins its sample only when it is whole, so that one that fails midway leaves no trace."""
        total = None
        failure = None
        for batch in batches:
            of_batch = None
            for task, result in zip(batch, results):
                if not isinstance(result, FileError):
                    of_batch = added(of_batch, result)
                elif self.options.skip_bad_files:
                    failure = failure or result
                else:
                    raise result
                advance(entries_in(task))
            if of_batch is not None:
                total = added(total, of_batch)
        if failure is not None:
            job.sample.inputs.skip(job.file.source, failure)
            return
        assert total is not None
        job.plan.requirements.check_file(job.file.source.name, total.read, total.requirements_met)
        job.sample.tally += total
        if self.checkpoints is not None and job.checkpoint_key is not None:
            self.checkpoints.put(job.checkpoint_key, total.to_arrays())


def _load_scipy() -> None:
    """The intervals need it afterwards, when the other cores would stand idle for its import."""
    import scipy.special  # noqa: F401


def _let_malloc_reuse_memory() -> None:
    """Once it has freed a large block, glibc reuses the memory of smaller arrays, which is much faster."""
    np.empty(_LARGEST_REUSED_BYTES, np.uint8)


def _digest(plan: Plan) -> str:
    content = io.BytesIO()
    pickler = pickle.Pickler(content)
    pickler.fast = True  # so that equal plans give equal bytes, whichever objects they share
    pickler.dump((__version__, plan))
    return hashlib.sha256(content.getvalue()).hexdigest()
