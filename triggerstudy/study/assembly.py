"""A finished pass to its results."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from triggerstudy.base.errors import Text
from triggerstudy.measurements.curves.result import Curve, Curves
from triggerstudy.measurements.curves.sweep import Sweep
from triggerstudy.measurements.cuts.result import cuts_of
from triggerstudy.measurements.menus.comparison import paired_change
from triggerstudy.measurements.menus.result import Menus, menu_of
from triggerstudy.measurements.menus.spec import Decision
from triggerstudy.measurements.shared.goals import GoalCompiler
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.measurements.shared.record import record_fields
from triggerstudy.measurements.turn_ons.result import TurnOns, turn_on_of
from triggerstudy.run.entries import Key
from triggerstudy.run.normalisation import Normalised
from triggerstudy.run.survey import SampleInputs
from triggerstudy.study.results import Results

_POINTS = {"scan": 400, "path": 100}  # about how many of a curve's points are kept


def results_of(tallied: Normalised, inputs: list[SampleInputs], recorded_study: dict[str, Any]) -> Results:
    study, cuts, curves = tallied.study, cuts_of(tallied), _CurveMaker(tallied, inputs)
    scans = {name: curves.curve(("scan", name), cut.alone, ()) for name, cut in cuts.items()}
    scans |= {str(name): curves.curve(("scan", name), None, scan.at) for name, scan in study.scans.items()}
    return Results(
        **record_fields(tallied, recorded_study),
        cuts=cuts,
        scans=Curves((name, curve) for name, curve in scans.items() if curve),
        menus=Menus((str(name), menu_of(tallied, name, partial(curves.of_path, name))) for name in study.menus),
        turn_ons=TurnOns((str(name), turn_on_of(tallied, name, config)) for name, config in study.turn_ons.items()),
        changes={str(a): {str(b): paired_change(tallied, a, b) for b in study.menus if b != a} for a in study.menus},
    )


class _CurveMaker:
    def __init__(self, tallied: Normalised, inputs: list[SampleInputs]) -> None:
        self._tallied = tallied
        self._labels = [compiled.curves for sample in inputs for _, compiled in sample.plans.values()]
        self._sweeps: dict[tuple[Any, ...], Sweep] = {}

    def of_path(self, menu: str, name: str, path: Decision, row: Performance, ceiling: float | None) -> Curve | None:
        return self.curve(("path", menu, name), row, path.at, ceiling)

    def curve(
        self, key: Key, chosen: Performance | None, at: Sequence[Text], ceiling: float | None = None
    ) -> Curve | None:
        """None unless every sample has the same threshold: a sample's own defines may take it away."""
        labels = [found.get(key) for found in self._labels]
        if not labels[0] or not all(
            label and (label.operator, label.chosen) == (labels[0].operator, labels[0].chosen) for label in labels
        ):
            return None
        tables: list[Any] = self._tallied.each(*key)
        shared = (*map(id, tables), ceiling)
        if shared not in self._sweeps:
            self._sweeps[shared] = Sweep(self._tallied.population, tables, _POINTS[key[0]], ceiling)
        constraints = {str(text): GoalCompiler(self._tallied.study).constraints(text) for text in at}
        return self._sweeps[shared].curve(str(key[-1]), labels[0], chosen, constraints, histogram=key[0] == "scan")
