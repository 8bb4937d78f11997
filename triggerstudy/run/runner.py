"""Takes any list of measurements through their two stages: the survey of the files, and the pass over the events."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from triggerstudy.base.errors import memory_guard
from triggerstudy.base.frozen import frozen
from triggerstudy.base.garbage import seldom_collecting
from triggerstudy.config.settings import Settings
from triggerstudy.files.cache import Cache, DiskCache, MemoryCache
from triggerstudy.run.event_loop import EventLoop
from triggerstudy.run.executors import Engine, engine_for
from triggerstudy.run.generator_sums import stated_sum
from triggerstudy.run.inputs import SampleInputs
from triggerstudy.run.kept_decisions import KeptDecisions
from triggerstudy.run.measurement import Measurement
from triggerstudy.run.normalisation import Normalised
from triggerstudy.run.options import CACHE_GB, RunOptions
from triggerstudy.run.survey import Survey


@frozen
class Surveyed:
    """A study whose files' headers are read and whose measurements are compiled. `check` stops here."""

    settings: Settings
    inputs: list[SampleInputs]
    loop: EventLoop

    def read(self) -> Normalised:
        return Normalised(self.settings, self.loop.run(self.inputs))


@contextmanager
def surveyed(
    settings: Settings, measurements: Sequence[Measurement[object]], options: RunOptions, memory: MemoryCache
) -> Iterator[Surveyed]:
    """The events can be read inside the `with`, which holds the connection to any cluster."""
    disk = _disk_cache(options)
    memory.start_run()
    cache: Cache | None = disk
    if disk is None and options.executor is None and memory.most_bytes:
        cache = memory

    with memory_guard(), seldom_collecting(), engine_for(options.executor, options.workers) as engine:
        inputs = _checked_inputs(settings, measurements, engine, cache, options)
        decoded_bytes = sum(sample.decoded_bytes for sample in inputs)
        if cache is memory and decoded_bytes > memory.most_bytes:
            cache = None  # keeping a part would cost more than it saves
        kept = None
        # A user's function may answer differently next time.
        if cache is memory and not settings.loaded_functions:
            kept = KeptDecisions(memory, memory.most_bytes - decoded_bytes, sum(sample.entries for sample in inputs))
        small_tallies = not any(measurement.keeps_events for measurement in measurements)
        checkpoints = disk if small_tallies else None
        yield Surveyed(settings, inputs, EventLoop(engine, options, cache, checkpoints, small_tallies, kept))


def _checked_inputs(
    settings: Settings,
    measurements: Sequence[Measurement[object]],
    engine: Engine,
    cache: Cache | None,
    options: RunOptions,
) -> list[SampleInputs]:
    inputs = Survey(settings, measurements, engine, cache, options).run()
    for sample in inputs:
        stated_sum(settings.samples[sample.name], sample)  # its errors need no events
    return inputs


def _disk_cache(options: RunOptions) -> DiskCache | None:
    if options.cache is None:
        return None
    folder = Path(os.path.abspath(options.cache))  # noqa: PTH100  (links are left as they are, for the workers)
    disk = DiskCache(folder, int((options.cache_gb or CACHE_GB) * 1e9))
    disk.prepare()
    return disk
