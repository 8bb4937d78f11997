"""The study: what users load, change and run.

The optimiser, grid scans, sliders and lists of events are imported by the methods that use them, since most runs need
none of them and they are a seventh of the time that the package takes to load.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import field, replace
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, Self, TypeVar

from triggerstudy.base import limits
from triggerstudy.base.errors import Place, StudyError, Text, suggest, without_inner_frames
from triggerstudy.base.frozen import frozen
from triggerstudy.config import document, loading, writing
from triggerstudy.config.functions import check_function_name
from triggerstudy.files.cache import MemoryCache
from triggerstudy.functions.loading import load_functions
from triggerstudy.functions.python import PythonCallable, PythonFunction, apart_from_python, python_functions
from triggerstudy.measurements.shared.record import PathLike
from triggerstudy.optimize.result import Optimization
from triggerstudy.run.measurement import Measurement
from triggerstudy.run.normalisation import Normalised
from triggerstudy.run.options import DESCRIPTION, RunOptions
from triggerstudy.run.runner import Surveyed, surveyed
from triggerstudy.study import labelled
from triggerstudy.study.checked import Checked
from triggerstudy.study.decisions import decisions_of
from triggerstudy.study.effects import refuse_without_effect
from triggerstudy.study.finishing import results_of
from triggerstudy.study.model import StudyConfig, study_config
from triggerstudy.study.results import Results

if TYPE_CHECKING:
    from triggerstudy.grid_scan.result import GridScan
    from triggerstudy.measurements.events.result import EventList
    from triggerstudy.study.sliders import Sliders

MEMORY_MB = 500

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _reads_events(method: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For methods that take the options for reading. Their description ends the docstring's list of arguments."""
    method.__doc__ = (method.__doc__ or "").rstrip() + DESCRIPTION
    return without_inner_frames(method)


def _memory_of(memory_mb: float) -> MemoryCache:
    if not isinstance(memory_mb, Real) or not 0 <= memory_mb < math.inf:
        raise StudyError(f"memory_mb is a number of megabytes, from 0 up, and not {memory_mb}.")
    return MemoryCache(int(memory_mb * 1e6))


@frozen
class _Written:
    """A study as it was written."""

    data: Any
    path: Path | None = None
    text: str | None = None  # of the file, whose comments and layout `to_yaml` keeps
    set_parameters: frozenset[str] = field(default_factory=frozenset)  # by the `replace` that made it
    python_functions: Mapping[str, PythonFunction] = field(default_factory=dict)


class Study:
    """Samples, and the cuts, scans, menus and turn-ons to measure on them.

    A study never changes; `replace` makes another. Most are made with `Study.load`.

    Args:
        content: A dict with the shape of a study file. Its samples may hold awkward arrays under `events`.
        functions: Python functions that its expressions can call, by name. See `load`.
        memory_mb: How much of its decoded branches it may keep between runs. Its replacements share them.

    Attributes:
        path: The file that it was loaded from, if any.
        config: Its validated keys.
    """

    @without_inner_frames
    def __init__(
        self,
        content: Mapping[str, Any],
        *,
        functions: Mapping[str, PythonCallable] | None = None,
        memory_mb: float = MEMORY_MB,
    ) -> None:
        written = _Written(document.from_python(content), python_functions=python_functions(functions))
        self._set_up(written, _memory_of(memory_mb))

    def _set_up(self, written: _Written, memory: MemoryCache) -> None:
        origin = Place(file=str(written.path or ""))
        data = loading.with_includes(written.data, origin)
        if isinstance(data.get("functions"), dict):
            entries = data["functions"].items()
            data["functions"] = {name: keys for name, keys in entries if name not in written.python_functions}
        self._written = replace(written, data=data)
        self._memory = memory
        self.path = written.path
        self.config: StudyConfig = study_config(data, origin)
        for name in self.config.functions:
            check_function_name(name)

    @classmethod
    def _made_from(cls, written: _Written, memory: MemoryCache) -> Self:
        study = cls.__new__(cls)
        study._set_up(written, memory)
        return study

    def __getstate__(self) -> dict[str, Any]:
        """A pickle or a copy leaves the decoded branches behind."""
        return {"written": self._written, "memory_bytes": self._memory.most_bytes}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._set_up(state["written"], MemoryCache(state["memory_bytes"]))

    @classmethod
    @without_inner_frames
    def load(
        cls,
        source: PathLike | Mapping[str, Any],
        *,
        functions: Mapping[str, PythonCallable] | None = None,
        memory_mb: float = MEMORY_MB,
    ) -> Self:
        """Reads a study and checks its keys. Its event files are not opened yet.

        Args:
            source: A YAML file, or a dict of the same shape, whose samples may hold awkward arrays.
            functions: Python functions that its expressions can call, by name, in place of any of its own with those
                names. Each is given flat numpy arrays of equal length, and returns one number for each row.
            memory_mb: How much of its decoded branches it may keep between runs.
        """
        if isinstance(source, Mapping):
            return cls(source, functions=functions, memory_mb=memory_mb)
        path = Path(source)
        text = document.read_text(path, limits.STUDY_BYTES)
        written = _Written(document.parse(text, path), path, text, python_functions=python_functions(functions))
        return cls._made_from(written, _memory_of(memory_mb))

    @staticmethod
    def json_schema() -> dict[str, Any]:
        """The JSON Schema of study files, with which an editor can complete and check them."""
        return StudyConfig.model_json_schema()

    @without_inner_frames
    def replace(self, **changes: Any) -> Self:
        """Another study, with some keys changed, as in `replace(parameters={"muon_pt": 26})`.

        Args:
            changes: Any of a study's top-level keys. Mappings are merged in key by key, and None removes a key.
                Under `functions`, an entry may be a Python function.
        """
        set_parameters: frozenset[str] = frozenset()
        if changes.keys() == {"parameters"} and isinstance(changes["parameters"], Mapping):
            set_parameters = frozenset(changes["parameters"])
        for name in set_parameters:
            # With nothing else changed, a new parameter could only be a slip.
            if name not in self.config.parameters:
                raise StudyError(f"the study has no parameter {name}.{suggest(str(name), self.config.parameters)}")
        return self._changed(changes, set_parameters)

    def _changed(self, changes: Mapping[str, Any], set_parameters: frozenset[str] = frozenset()) -> Self:
        changes, functions = apart_from_python(changes, self._written.python_functions)
        data = loading.updated(self._written.data, document.from_python(changes))
        written = replace(self._written, data=data, set_parameters=set_parameters, python_functions=functions)
        return self._made_from(written, self._memory)

    def to_yaml(self, folder: PathLike = ".") -> str:
        """The study as the text of a file, with the comments and layout of the one that it came from.

        Args:
            folder: Where that file is to lie. Its paths are written so that it runs from there.
        """
        text = writing.to_yaml(self._written.data, self._written.text, self.path, Path(folder))
        if not self._written.python_functions:
            return text
        note = f"# Load this with Study.load(path, functions=...), for {', '.join(self._written.python_functions)}.\n"
        return text if note in text else note + text

    @without_inner_frames
    def check(
        self,
        *,
        workers: int | None = None,
        executor: Any = None,
        cache: PathLike | None = None,
        cache_gb: float | None = None,
        skip_bad_files: bool = False,
        progress: bool | None = None,
        reader: str | None = None,
    ) -> Checked:
        """Raises a StudyError with every error in the study and its files' headers, without reading any event.

        Returns each sample's numbers of files and of events. The arguments are those of `run`. With `skip_bad_files`,
        the files that are left out are not counted, and the result's `skipped` names them.
        """
        options = RunOptions(
            workers=workers,
            executor=executor,
            cache=cache,
            cache_gb=cache_gb,
            skip_bad_files=skip_bad_files,
            progress=progress,
            reader=reader,
        )
        measurements: list[Measurement[object]] = [*self.config.measurements()]
        if self.config.optimize:
            measurements.append(self.config.problem())
        with self._whole_study_surveyed(measurements, options) as survey:
            return Checked(survey.inputs)

    @_reads_events
    def run(
        self,
        *,
        workers: int | None = None,
        chunk_size: int | None = None,
        executor: Any = None,
        cache: PathLike | None = None,
        cache_gb: float | None = None,
        max_events: int | None = None,
        skip_bad_files: bool = False,
        progress: bool | None = None,
        reader: str | None = None,
    ) -> Results:
        """Measures every cut, scan, menu and turn-on, in one pass over the events.

        Args:
        """
        options = RunOptions(
            workers, chunk_size, executor, cache, cache_gb, max_events, skip_bad_files, progress, reader
        )
        measurements = self.config.measurements()
        sums = self._read_whole_study([*measurements], options)
        return results_of(measurements, sums, loading.recorded(self._written.data), options.workers)

    @_reads_events
    def optimize(
        self,
        *,
        workers: int | None = None,
        chunk_size: int | None = None,
        executor: Any = None,
        cache: PathLike | None = None,
        cache_gb: float | None = None,
        max_events: int | None = None,
        skip_bad_files: bool = False,
        progress: bool | None = None,
        reader: str | None = None,
    ) -> Optimization:
        """Finds the best values of the parameters that have a range, for the goal under the study's `optimize`.

        Args:
        """
        from triggerstudy.optimize.outcome import optimized

        options = RunOptions(
            workers, chunk_size, executor, cache, cache_gb, max_events, skip_bad_files, progress, reader
        )
        problem = self.config.problem()
        candidates = problem.finish(self._read_whole_study([problem], options))
        return optimized(problem, candidates, loading.recorded(self._written.data), self._optimised, progress)

    def _optimised(self, changes: Mapping[str, Any]) -> Self:
        """A variable for which no cut was found may leave the study, and its labels then go with it."""
        if self.config.labels:
            unlabelled = self._changed({**changes, "labels": None})
            changes = {**changes, "labels": labelled.removals(self.config.labels, unlabelled.config.labelled())}
        return self._changed(changes)

    @_reads_events
    def scan(
        self,
        values: Mapping[str, Iterable[float] | None] | None = None,
        /,
        *,
        selection: str | Sequence[str] = (),
        figures: str | Sequence[str] = (),
        workers: int | None = None,
        chunk_size: int | None = None,
        executor: Any = None,
        cache: PathLike | None = None,
        cache_gb: float | None = None,
        max_events: int | None = None,
        skip_bad_files: bool = False,
        progress: bool | None = None,
        reader: str | None = None,
        **parameters: Iterable[float] | None,
    ) -> "GridScan":
        """Measures every figure at every point of a grid, in one pass, as in `scan(pt=range(20, 50), eta=[1, 2])`.

        Args:
            parameters: The values of one or two parameters, as lists, arrays or ranges. None takes the study's range.
            values: The same as a dict, for a parameter that has the name of another argument.
            selection: "cuts", a menu's name or "MENU/PATH", or a list of those. By default, the cuts and the menus that
                the parameters reach.
            figures: Those that the tables and the report are to show. The result holds all the others too.
        """
        from triggerstudy.grid_scan.measurement import GridScanMeasurement
        from triggerstudy.grid_scan.request import scan_request

        options = RunOptions(
            workers, chunk_size, executor, cache, cache_gb, max_events, skip_bad_files, progress, reader
        )
        config = self.config
        request = scan_request(config, config.conditions(), config.menus, values, parameters, selection, figures)
        measurement = GridScanMeasurement(config, request, loading.recorded(self._written.data))
        return measurement.finish(self._read_whole_study([measurement], options))

    @without_inner_frames
    def sliders(
        self,
        values: Mapping[str, Iterable[float] | None] | None = None,
        /,
        *,
        selection: str | Sequence[str] = (),
        plot: str | None = None,
        max_events: int | None = None,
        **parameters: Iterable[float] | None,
    ) -> "Sliders[Self]":
        """In a notebook, sliders for the parameters, with the figures and a plot that follow them.

        Args:
            parameters: Those that get a slider, and their values, as in `sliders(pt=range(20, 50))`. None takes the
                study's range. By default every parameter with a range gets one, if the selection uses it.
            values: The same as a dict, for a parameter that has the name of another argument.
            selection: "cuts", a menu's name, or the names of two menus to set side by side, each with its own
                sliders. By default it is the first of the cuts and the menus that uses one of the parameters.
            plot: The kind of plot, as for the `plot` of the cuts, the menu or the comparison.
            max_events: How many events of each sample to read, so that a large study follows at once.
        """
        from triggerstudy.grid_scan.request import as_list, parameters_given
        from triggerstudy.study.sliders import Sliders, Tuning, narrowed_to

        options = RunOptions(max_events=max_events, progress=False)

        def measure(study: Self, selections: Sequence[str]) -> Results:
            config = narrowed_to(selections, study._ready(study.config))
            measurements = config.measurements()
            with surveyed(config, measurements, options, study._memory) as survey:
                return results_of(measurements, survey.read(), loading.recorded(study._written.data))

        tuning: Tuning[Self] = Tuning(self.config, lambda changes: self.replace(**changes), measure)
        return Sliders(tuning, parameters_given(values, parameters), as_list(selection), plot)

    @_reads_events
    def evaluate(
        self,
        expression: str,
        sample: str | None = None,
        *,
        workers: int | None = None,
        chunk_size: int | None = None,
        executor: Any = None,
        cache: PathLike | None = None,
        cache_gb: float | None = None,
        max_events: int | None = None,
        skip_bad_files: bool = False,
        progress: bool | None = None,
        reader: str | None = None,
    ) -> Any:
        """An expression's values as an awkward array, for the events of a sample that pass its `where`.

        Args:
            expression: Anything that the study's own expressions can say, such as "Muon[pt > 20].eta", or the name
                of a cut, a path or a menu in backticks.
            sample: Its name, which is needed if the study has several.
        """
        from triggerstudy.measurements.events.values import ValueMeasurement

        options = RunOptions(
            workers, chunk_size, executor, cache, cache_gb, max_events, skip_bad_files, progress, reader
        )
        measurement = ValueMeasurement(Text(expression, Place("expression")))
        with surveyed(self._ready(self._with_one_sample(sample)), [measurement], options, self._memory) as survey:
            return measurement.finish(survey.read())

    @_reads_events
    def disagreements(
        self,
        first: str,
        second: str,
        sample: str | None = None,
        *,
        workers: int | None = None,
        chunk_size: int | None = None,
        executor: Any = None,
        cache: PathLike | None = None,
        cache_gb: float | None = None,
        max_events: int | None = None,
        skip_bad_files: bool = False,
        progress: bool | None = None,
        reader: str | None = None,
    ) -> "EventList":
        """Lists the events that one of two selections passes and the other does not, before prescales.

        Args:
            first: The name of a cut, of a menu or of a path as "menu/path", or else an expression.
            second: Another.
            sample: The sample to look in; all by default.
        """
        from triggerstudy.measurements.events.disagreements import DisagreementMeasurement

        options = RunOptions(
            workers, chunk_size, executor, cache, cache_gb, max_events, skip_bad_files, progress, reader
        )
        config = self.config if sample is None else self._with_one_sample(sample)
        measurement = DisagreementMeasurement(first, second)
        with surveyed(self._ready(config), [measurement], options, self._memory) as survey:
            return measurement.finish(survey.read())

    def _read_whole_study(self, measurements: list[Measurement[object]], options: RunOptions) -> Normalised:
        with self._whole_study_surveyed(measurements, options) as survey:
            return survey.read()

    @contextmanager
    def _whole_study_surveyed(self, measurements: list[Measurement[object]], options: RunOptions) -> Iterator[Surveyed]:
        config = self._ready(self.config)
        with surveyed(config, measurements, options, self._memory) as survey:
            refuse_without_effect(config, survey.inputs, self._written.set_parameters)
            config.check_labels([schema for sample in survey.inputs for schema in sample.plans])
            yield survey

    def _ready(self, config: StudyConfig) -> StudyConfig:
        """With the functions as they are now, for one pass."""
        functions = load_functions(config.functions, self._written.python_functions)
        return config.ready_to_book(functions, decisions_of(config))

    def _with_one_sample(self, name: str | None) -> StudyConfig:
        samples = self.config.samples
        chosen = {key: sample for key, sample in samples.items() if name in (None, key)}
        if len(chosen) != 1:
            problem = "name the sample." if name is None else f"there is no sample {name}."
            raise StudyError(problem + suggest(name or "", samples))
        return self.config.model_copy(update={"samples": chosen})

    def __repr__(self) -> str:
        lines = [f"Study {self.config.title or self.path or ''}".strip()]
        for key in ("samples", "parameters", "functions", "cuts", "scans", "histograms", "menus", "turn_ons"):
            names = getattr(self.config, key)
            if names:
                lines.append(f"  {key}: {', '.join(names)}")
        if self._written.python_functions:
            lines.append(f"  Python functions: {', '.join(self._written.python_functions)}")
        return "\n".join(lines)
