"""A whole study's keys, and the one list of the measurements that they ask for."""

from typing import Any

from pydantic import Field

from triggerstudy.base import limits
from triggerstudy.base.errors import Faults, Place, Text, error_at, suggest
from triggerstudy.config.keys import Name
from triggerstudy.config.settings import Settings
from triggerstudy.config.validation import validated
from triggerstudy.measurements.curves.measurement import ScanMeasurement
from triggerstudy.measurements.curves.spec import ScanOrScore
from triggerstudy.measurements.cuts.measurement import CutMeasurement
from triggerstudy.measurements.cuts.spec import CutsSpec
from triggerstudy.measurements.histograms.measurement import HistogramMeasurement
from triggerstudy.measurements.histograms.spec import HistogramSpec
from triggerstudy.measurements.menus.full_menu import full_menu
from triggerstudy.measurements.menus.measurement import MenuMeasurement
from triggerstudy.measurements.menus.spec import MenuOrFile
from triggerstudy.measurements.shared.record import Sections
from triggerstudy.measurements.turn_ons.measurement import TurnOnMeasurement
from triggerstudy.measurements.turn_ons.spec import TurnOnSpec
from triggerstudy.optimize.problem import Problem
from triggerstudy.optimize.spec import OptimizeSpec
from triggerstudy.run.measurement import Measurement
from triggerstudy.study.offline import check_offline_thresholds


class StudyConfig(Settings):
    """A triggerstudy study."""

    cuts: CutsSpec = {}
    scans: dict[Name, ScanOrScore] = {}
    histograms: dict[Name, HistogramSpec] = {}
    menus: dict[Name, MenuOrFile] = Field(default={}, max_length=limits.MENUS)
    turn_ons: dict[Name, TurnOnSpec] = {}
    optimize: OptimizeSpec | None = None

    def conditions(self) -> dict[Text, Text]:
        """Each cut's expression."""
        return {name: spec.cut for name, spec in self.cuts.items()}

    def measurements(self) -> list[Measurement[Sections]]:
        """What `run` measures."""
        found: list[Measurement[Sections]] = []
        if self.cuts:
            found.append(CutMeasurement(self, self.cuts))
        if self.scans:
            found.append(ScanMeasurement(self, self.scans, list(self.conditions().values())))
        if self.histograms or self.cuts:
            found.append(HistogramMeasurement(self.histograms, self.conditions()))
        if self.menus:
            found.append(MenuMeasurement(self, self.menus))
        if self.turn_ons:
            found.append(TurnOnMeasurement(self.turn_ons))
        return found

    def problem(self) -> Problem:
        """What `optimize` solves."""
        return Problem(
            self, self.optimize or OptimizeSpec(), self.conditions(), self.menus, curve_names=[*self.cuts, *self.scans]
        )


def study_config(data: dict[Any, Any], origin: Place) -> StudyConfig:
    """Validates a study's keys, and then the rules that tie one part of it to another."""
    config = validated(StudyConfig, data, origin)
    faults = Faults()
    config.check_samples(faults)
    config.check_defines(config.define, faults)
    config.check_variations(faults)
    if config.loops is not None:
        message = "the study's `for` counts objects, and menus and turn-ons start from events."
        for name in (*config.menus, *config.turn_ons):
            faults.add(error_at(name, f"{message} Give them a study of their own."))
    for name, menu in config.menus.items():
        config.check_defines(menu.define, faults)
        with faults.collect():
            full_menu(config, config.menus, name)
    for name in config.scans:
        if name in config.cuts:
            faults.add(error_at(name, f"{name} is also a cut, whose curve has this name; rename one."))
    for name, histogram in config.histograms.items():
        with faults.collect():
            histogram.cuts_applied(name, list(config.cuts))
    for turn_on in config.turn_ons.values():
        turn_on.check_samples(config, faults)
    check_offline_thresholds(config, config.menus, config.turn_ons, faults)
    optimised = config.optimize.menu if config.optimize else None
    if optimised is not None and optimised not in config.menus:
        faults.add(error_at(optimised, f"there is no menu {optimised}.{suggest(optimised, config.menus)}"))
    faults.raise_any()
    return config
