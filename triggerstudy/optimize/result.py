"""What an optimisation gives."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from triggerstudy.base.equality import ComparedByContent
from triggerstudy.base.errors import StudyError
from triggerstudy.display import outputs, saving
from triggerstudy.display.shown import Shown
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.measurements.shared.record import PathLike, Record
from triggerstudy.stats.estimate import Band, Estimate, Real, Reals


@dataclass(frozen=True)
class FrontPoint(ComparedByContent):
    """One point of the trade-off.

    Attributes:
        parameters: The values that give it.
        goal: The front's goal, on the test half.
        train: Every figure on the training half, where it was chosen.
        test: Every figure on the test half.
        goal_estimate: The `goal` with its interval.
    """

    parameters: dict[str, Real]
    goal: Real
    train: Performance
    test: Performance
    goal_estimate: Estimate | None = None  # a saved file may lack it


@dataclass(frozen=True, repr=False)
class Front(Shown):
    """The trade-off: the most signal that was found for each amount of background. Plots show the test half.

    Attributes:
        goal: What was maximised at each point.
        points: Each has `parameters`, `goal`, `train` and `test`. The tightest comes first.
        optimum: The optimisation's best point, on the test half.
        start: Its starting point, on the test half.
        goal_at_optimum: The front's goal there; `goal_at_start` is that at the start.
    """

    goal: str
    points: list[FrontPoint]
    optimum: Performance
    start: Performance
    # A saved file may lack these two.
    goal_at_optimum: Estimate | None = None
    goal_at_start: Estimate | None = None


@dataclass(frozen=True, repr=False)
class Profile(Shown):
    """The goal along one parameter, with the others at the optimum.

    Attributes:
        parameter: Its name.
        goal: What was maximised.
        best: The parameter's value at the optimum.
        values: An array of its values.
        train: An array of the goal at each value, on the training half.
        test: The same on the test half.
        feasible: Whether each value could be chosen: it meets the constraints, and keeps enough background events.
        variable: If the parameter is an end of a cut that was found for one of `variables`, that variable.
        test_band: The values of `test` with their intervals.
    """

    parameter: str
    goal: str
    best: Real
    values: Reals
    train: Reals
    test: Reals
    feasible: list[bool]
    variable: str | None = None
    test_band: Band | None = None  # a saved file may lack it


@dataclass(frozen=True, repr=False)
class Optimization(Record):
    """The best parameters that were found. They are chosen on one half of the events, and measured on the other.

    Attributes:
        verdict: Says so if the result does not beat the start on the test half, and is empty if it does.
        parameters: The best values. `start_parameters` has those that the study began with.
        cuts: The cuts that were found for `variables`.
        test: Every figure of the best point on the test half. These are the ones to quote.
        train: The same on the training half, where the choice flatters them.
        start: Every figure of the starting point on the test half.
        all_events: Every figure of the best point on both halves together, as a run of `study` gives them.
        goal: What was maximised, under the `constraints`.
        goal_estimates: The goal with its interval, for "test", "train", "start" and "all_events".
        goal_values: The same without the intervals.
        background_events: The effective number of background events that the best point keeps in the training half.
        margin_sigmas: The safety margin at which the constraints were held, in standard deviations.
        path_rates: For a menu, each path's rate at the "start" and at the best point ("test"), on the test half.
        front: The most signal for each amount of background.
        profiles: The goal along each parameter.
        exhaustive: Whether every one of the `grid_points` was tried.
        definitions: The text of each cut or path, with the defines and the starting values that it uses.
        study: The study with the best values, ready to run.
    """

    goal: str
    constraints: list[str]
    exhaustive: bool
    grid_points: Real
    parameters: dict[str, Real]
    start_parameters: dict[str, Real]
    cuts: dict[str, str]
    goal_values: dict[str, Real]
    train: Performance
    test: Performance
    start: Performance
    path_rates: dict[str, dict[str, Estimate]]
    front: Front
    profiles: dict[str, Profile]
    # A saved file may lack these.
    all_events: Performance | None = None
    verdict: str = ""
    goal_estimates: dict[str, Estimate] | None = None
    background_events: float | None = None
    margin_sigmas: float | None = None
    definitions: dict[str, dict[str, str]] = field(default_factory=dict)
    _study: Any = field(default=None, compare=False)  # a Study; it is saved as optimized.yaml, and not in the JSON

    @property
    def study(self) -> Any:
        """The `Study` with the best values."""
        if self._study is None:
            raise StudyError("a loaded optimisation holds no study; load the optimized.yaml beside it.")
        return self._study

    def study_path(self, folder: PathLike) -> Path:
        """Where `save` writes the study in this folder.

        That is optimized.yaml, or optimized-2.yaml and so on if that has been edited, or is the study's own file.
        """
        return outputs.free_path(folder, "optimization", "optimized.yaml", spare=self.study.path)

    @classmethod
    def load(cls, path: PathLike) -> "Optimization":
        """Reads an optimization.json. `path` is that file, or the folder that holds it."""
        return saving.from_json(cls, path)
