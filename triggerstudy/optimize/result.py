"""What an optimisation gives."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from triggerstudy.base.errors import StudyError
from triggerstudy.display import saving
from triggerstudy.display.shown import Shown
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.measurements.shared.record import PathLike, Record
from triggerstudy.stats.estimate import Estimate, Real, Reals

if TYPE_CHECKING:
    from triggerstudy.study.study import Study


@dataclass(frozen=True)
class FrontPoint:
    parameters: dict[str, Real]
    goal: Real  # on the test half
    train: Performance
    test: Performance


@dataclass(frozen=True, repr=False)
class Front(Shown):
    """The most signal that was found for each amount of background, tightest first. Plots show the test half."""

    goal: str
    points: list[FrontPoint]
    optimum: Performance
    start: Performance


@dataclass(frozen=True, repr=False)
class Profile(Shown):
    """The goal along one parameter, with the others at the optimum."""

    parameter: str
    goal: str
    best: Real
    values: Reals
    train: Reals
    test: Reals
    feasible: list[bool]


@dataclass(frozen=True, repr=False)
class Optimization(Record):
    """Parameters are chosen on the `train` half of the events; `test` and `start` are measured on the other."""

    goal: str
    constraints: list[str]
    exhaustive: bool
    grid_points: Real
    parameters: dict[str, Real]
    start_parameters: dict[str, Real]
    cuts: dict[str, str]  # found for `variables`
    goal_values: dict[str, Real]  # for train, test and start
    train: Performance
    test: Performance
    start: Performance
    path_rates: dict[str, dict[str, Estimate]]  # by path, then test or start
    front: Front
    profiles: dict[str, Profile]

    @property
    def study(self) -> "Study":
        """The study with the best parameters."""
        if "_study" not in vars(self):
            raise StudyError("a loaded optimisation holds no study; load the optimized.yaml beside it.")
        return vars(self)["_study"]

    def study_path(self, folder: PathLike) -> Path:
        """Where `save` writes the study: optimized.yaml, unless that is the one that was optimised."""
        source, usual = self.study.path, Path(folder, "optimized.yaml")
        is_input = source and source.exists() and usual.exists() and usual.samefile(source)
        return usual.with_stem("optimized-2") if is_input else usual

    def with_study(self, study: "Study") -> "Optimization":
        object.__setattr__(self, "_study", study)
        return self

    @classmethod
    def load(cls, path: PathLike) -> "Optimization":
        """From an optimization.json, or the folder that holds one."""
        return saving.from_json(cls, Path(path) / "optimization.json" if Path(path).is_dir() else Path(path))
