"""The study: what users load, change and run."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from triggerstudy.base import limits
from triggerstudy.base.errors import Faults, Place, StudyError, Text, suggest
from triggerstudy.config import document, loading
from triggerstudy.files.cache import Cache, DiskCache, MemoryCache
from triggerstudy.measurements.shared.goals import check_working_points
from triggerstudy.measurements.shared.record import PathLike
from triggerstudy.run.booking import PlanBuilder
from triggerstudy.run.event_loop import CHUNK_EVENTS, EventLoop, SampleTally
from triggerstudy.run.executors import engine_for
from triggerstudy.run.normalisation import generated_in_runs, normalised
from triggerstudy.run.survey import SampleInputs, Survey
from triggerstudy.study.assembly import results_of
from triggerstudy.study.model import StudyConfig, validate
from triggerstudy.study.results import Results

if TYPE_CHECKING:
    from triggerstudy.measurements.events.result import EventList
    from triggerstudy.optimize.result import Optimization

MEMORY_MB = 500
CACHE_GB = 20.0


class RunOptions(TypedDict, total=False):
    """How events are read. Only `max_events` and `skip_bad_files` can change a number."""

    workers: int | None  # every core by default
    chunk_size: int | None  # events evaluated at a time
    executor: Any  # a concurrent.futures.Executor, a Dask client, or a Dask scheduler's address
    cache: PathLike | None  # a folder that keeps decoded branches between runs
    cache_gb: float | None
    max_events: int | None  # read only the first events of each sample
    skip_bad_files: bool
    progress: bool | None  # by default, on terminals and in notebooks


class Study:
    """Samples, and the cuts, scans, menus and turn-ons to measure on them. It never changes; `replace` makes another.

    Between runs it keeps up to `memory_mb` of decoded branches, which its replacements share.
    """

    def __init__(self, content: Mapping[str, Any], *, memory_mb: float = MEMORY_MB) -> None:
        self._open(document.from_python(content), None, None, MemoryCache(int(memory_mb * 1e6)))

    def _open(self, data: Any, path: Path | None, text: str | None, memory: MemoryCache) -> "Study":
        origin = Place(file=str(path or ""))
        self.path, self._text, self._memory = path, text, memory
        self._data = loading.with_includes(data, origin)
        self.config: StudyConfig = validate(self._data, origin)
        return self

    @classmethod
    def load(cls, source: PathLike | Mapping[str, Any], *, memory_mb: float = MEMORY_MB) -> "Study":
        """From a YAML file, or from a dict of the same shape, whose samples may hold awkward arrays."""
        if isinstance(source, Mapping):
            return cls(source, memory_mb=memory_mb)
        path = Path(source)
        text = document.read_text(path, limits.STUDY_BYTES)
        return cls.__new__(cls)._open(document.parse(text, path), path, text, MemoryCache(int(memory_mb * 1e6)))

    @staticmethod
    def json_schema() -> dict[str, Any]:
        return StudyConfig.model_json_schema()

    def replace(self, **changes: Any) -> "Study":
        """A study with these keys merged in, as `replace(parameters={"mu_pt": 26})`. None removes a key."""
        if changes.keys() == {"parameters"}:  # alone, a new parameter could only be a slip
            for name in (changes["parameters"] or {}).keys() - self.config.parameters.keys():
                raise StudyError(f"the study has no parameter {name}.{suggest(name, self.config.parameters)}")
        data = loading.updated(self._data, document.from_python(changes))
        return type(self).__new__(type(self))._open(data, self.path, self._text, self._memory)

    def to_yaml(self, folder: PathLike = ".") -> str:
        """The study as a file that runs from `folder`, with the comments and layout of the one it came from."""
        from triggerstudy.config.writing import to_yaml

        return to_yaml(self._data, self._text, self.path, Path(folder))

    def check(self, **options: Unpack[RunOptions]) -> dict[str, tuple[int, int]]:
        """Raises every error in the study and its files' headers. Returns each sample's numbers of files and events."""

        def add_all(builder: PlanBuilder) -> None:
            builder.add_study()
            if self.config.optimize:
                from triggerstudy.optimize.problem import Problem

                with builder.faults.collect():
                    Problem(self.config).add_candidates(builder)

        with self._surveyed(self.config, add_all, options) as (inputs, _):
            return {str(s.name): (len(s.files), sum(file.header.entries for file in s.files)) for s in inputs}

    def run(self, **options: Unpack[RunOptions]) -> Results:
        """Reads the events once, for every cut, scan, menu and turn-on."""
        with self._surveyed(self.config, PlanBuilder.add_study, options, sums_only=True) as (inputs, read):
            tallies = read()
        return results_of(normalised(self.config, tallies), inputs, loading.recorded(self._data))

    def optimize(self, **options: Unpack[RunOptions]) -> "Optimization":
        """Finds the parameters that the study's `optimize` asks for."""
        from triggerstudy.optimize.outcome import optimized
        from triggerstudy.optimize.problem import Problem

        problem = Problem(self.config)
        with self._surveyed(self.config, problem.add_candidates, options) as (_, read):
            tallied = normalised(self.config, read())
        return optimized(problem, tallied, loading.recorded(self._data), self.replace, options.get("progress"))

    def evaluate(self, expression: str, sample: str | None = None, **options: Unpack[RunOptions]) -> Any:
        """An expression's values as an awkward array, for the events of a sample that pass its `where`."""
        from triggerstudy.measurements.events import count as listing

        work = partial(listing.add_expression, Text(expression, Place("expression")))
        with self._surveyed(self._only(sample), work, options) as (_, read):
            return listing.values_of(read()[0])

    def disagreements(
        self, first: str, second: str, sample: str | None = None, **options: Unpack[RunOptions]
    ) -> "EventList":
        """The events that one of two selections passes and the other does not, before prescales.

        Each is a cut's name, a menu's, `menu/path`, or an expression.
        """
        from triggerstudy.measurements.events import count as listing

        config = self.config if sample is None else self._only(sample)
        with self._surveyed(config, partial(listing.add_disagreement, first, second), options) as (_, read):
            return listing.event_list(first, second, read())

    def _only(self, sample: str | None) -> StudyConfig:
        samples = self.config.samples
        chosen = {name: each for name, each in samples.items() if sample in (None, name)}
        if len(chosen) != 1:
            problem = "name the sample." if sample is None else f"there is no sample {sample}."
            raise StudyError(problem + suggest(sample or "", samples))
        return self.config.model_copy(update={"samples": chosen})

    @contextmanager
    def _surveyed(
        self, config: StudyConfig, work: Callable[[PlanBuilder], None], options: RunOptions, sums_only: bool = False
    ) -> Iterator[tuple[list[SampleInputs], Callable[[], list[SampleTally]]]]:
        """The checked inputs, and a function that reads them. Tallies that are `sums_only` can be saved and sent."""
        _check_options(options)
        executor, skip, progress = (
            options.get("executor"),
            options.get("skip_bad_files", False),
            options.get("progress"),
        )
        disk = None
        if (folder := options.get("cache")) is not None:
            disk = DiskCache(Path(os.path.abspath(folder)), int((options.get("cache_gb") or CACHE_GB) * 1e9))  # noqa: PTH100
            disk.prepare()
        self._memory.start_run()
        cache: Cache | None = disk or (self._memory if executor is None and self._memory.most_bytes else None)
        with engine_for(executor, options.get("workers")) as engine:
            faults = Faults()
            with faults.collect():
                check_working_points(self.config)
            with faults.collect():
                inputs = Survey(config, work, engine, cache, skip, progress).run()
                for sample in inputs:
                    generated_in_runs(config, sample)
            faults.raise_any()
            if cache is self._memory and sum(sample.decoded_bytes() for sample in inputs) > self._memory.most_bytes:
                cache = None  # keeping a part would cost more than it saves
            size, checkpoints = options.get("chunk_size") or CHUNK_EVENTS, disk if sums_only else None
            yield (
                inputs,
                partial(
                    EventLoop(
                        engine, size, cache, checkpoints, options.get("max_events"), skip, progress, sums_only
                    ).run,
                    inputs,
                ),
            )

    def __repr__(self) -> str:
        config = self.config
        parts = {key: getattr(config, key) for key in ("samples", "parameters", "cuts", "scans", "menus", "turn_ons")}
        lines = [f"  {key}: {', '.join(names)}" for key, names in parts.items() if names]
        return "\n".join([f"Study {config.title or self.path or ''}".strip(), *lines])


def _check_options(options: Mapping[str, Any]) -> None:
    for name, value in options.items():
        if name not in RunOptions.__annotations__:
            raise TypeError(f"unknown option {name}.{suggest(name, RunOptions.__annotations__)}")
        if name in ("workers", "chunk_size", "max_events", "cache_gb") and value is not None and not value > 0:
            raise StudyError(f"{name} must be positive.")
