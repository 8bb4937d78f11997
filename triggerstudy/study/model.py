"""A whole study's keys, and the one list of the measurements that they ask for."""

from collections.abc import Collection, Iterable
from itertools import chain, product
from typing import TYPE_CHECKING, Any

from pydantic import Field

from triggerstudy.base import limits
from triggerstudy.base.errors import Faults, Place, Text, error_at, suggest
from triggerstudy.base.schema import Schema
from triggerstudy.config.keys import Name
from triggerstudy.config.settings import Settings
from triggerstudy.config.validation import validated
from triggerstudy.measurements.curves.measurement import ScanMeasurement
from triggerstudy.measurements.curves.spec import ScanOrScore
from triggerstudy.measurements.cuts.measurement import CutMeasurement
from triggerstudy.measurements.cuts.spec import CutsSpec
from triggerstudy.measurements.histograms.measurement import HistogramMeasurement
from triggerstudy.measurements.histograms.spec import HistogramSpec
from triggerstudy.measurements.menus.full_menu import FullMenu, full_menu
from triggerstudy.measurements.menus.measurement import MenuMeasurement
from triggerstudy.measurements.menus.spec import MenuOrFile, MenuSpec
from triggerstudy.measurements.menus.stored_bits import stored_bits
from triggerstudy.measurements.shared.record import Sections
from triggerstudy.measurements.turn_ons.measurement import TurnOnMeasurement
from triggerstudy.measurements.turn_ons.spec import TurnOnSpec
from triggerstudy.optimize.spec import OptimizeSpec
from triggerstudy.run.measurement import Measurement
from triggerstudy.study import labelled
from triggerstudy.study.offline import check_offline_thresholds

if TYPE_CHECKING:
    from triggerstudy.optimize.problem import Problem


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

    def series_names(self) -> list[list[str]]:
        names = self.labelled().names
        kinds = (labelled.MENU, labelled.PATH, labelled.GROUP, labelled.TURN_ON, labelled.REGION)
        groups: list[list[str]] = [[*self.cuts, *self.scans]]
        groups += [list(names[kind]) for kind in kinds]
        return groups + super().series_names()

    def names_with_unit_in_legends(self) -> list[str]:
        return self.labelled().samples_without_axis()

    def labelled(self, schemas: Collection[Schema] = ()) -> labelled.Labelled:
        """All that `labels` can name. With the `schemas` of the files, the paths that patterns pick are known too."""
        menus = [full_menu(self, self.menus, name) for name in self.menus]
        paths = _each_once(menu.paths for menu in menus)
        for menu, schema in product(menus, schemas):
            if menu.layers.patterns():
                paths = _each_once([paths, menu.layers.merged(stored_bits(schema)).paths])
        halves = []
        for name, sample in self.samples.items():
            if sample.is_signal is not None:
                halves += [f"{name} (signal)", f"{name} (background)"]
        names: dict[labelled.Kind, Collection[str]] = {
            labelled.SAMPLE: [*self.samples, *halves],
            labelled.ROLE: [role for role in ("signal", "background", "data") if self.with_role(role)],
            labelled.CUT: self.cuts,
            labelled.SCAN: self.scans,
            labelled.HISTOGRAM: self.histograms,
            labelled.MENU: self.menus,
            labelled.PATH: paths,
            labelled.GROUP: _each_once(_groups_of(spec) for spec in self.menus.values()),
            labelled.TURN_ON: self.turn_ons,
            labelled.REGION: _each_once(turn_on.regions for turn_on in self.turn_ons.values()),
            labelled.CATEGORY: [name for name, category in self.categories.items() if category.where is not None],
            labelled.VARIATION: self.variations,
            labelled.PARAMETER: self.parameters,
            labelled.POINT_NUMBER: _each_once(sample.point for sample in self.samples.values()),
        }
        patterns = [] if schemas else _each_once(menu.layers.patterns() for menu in menus)
        with_line = self._expressions_with_line(menus)
        return labelled.Labelled(names, with_line + self._other_expressions_on_axes(), with_line, patterns)

    def check_labels(self, schemas: Collection[Schema] = ()) -> None:
        """Refuses labels of what the study lacks. Without `schemas`, any name that a pattern may pick is let pass."""
        if self.labels:
            labelled.check_labels(self.labels, self.labelled(schemas))

    def _expressions_with_line(self, menus: list[FullMenu]) -> list[str]:
        found: list[str | None] = [*self.conditions().values()]
        found += [scan.score for scan in self.scans.values()]
        if self.optimize:
            found += self.optimize.variables
        for menu in menus:
            found += [path.cut for path in menu.paths.values()]
            found += [axis.x or axis.by for axis in menu.rate_vs.values()]
        if self._are_one_series(self.samples):
            found += [histogram.x for histogram in self.histograms.values()]
        for turn_on in self.turn_ons.values():
            if self._are_one_series(turn_on.samples or self.samples) and not turn_on.thresholds and turn_on.y is None:
                found.append(turn_on.x)
        return [expression for expression in found if expression is not None]

    def _are_one_series(self, samples: Collection[Text]) -> bool:
        split_samples = [name for name, sample in self.samples.items() if sample.is_signal is not None]
        return len(samples) == 1 and not any(name in split_samples for name in samples)

    def _other_expressions_on_axes(self) -> list[str]:
        found: list[str | None] = [histogram.x for histogram in self.histograms.values()]
        found += [category.x or category.by for category in self.categories.values()]
        for turn_on in self.turn_ons.values():
            found += [turn_on.x, turn_on.y, turn_on.peak.mass if turn_on.peak else None]
        return [expression for expression in found if expression is not None]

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

    def problem(self) -> "Problem":
        """What `optimize` solves."""
        from triggerstudy.optimize.problem import Problem  # most runs need not wait for it

        return Problem(
            self, self.optimize or OptimizeSpec(), self.conditions(), self.menus, curve_names=[*self.cuts, *self.scans]
        )


def _each_once(name_lists: Iterable[Iterable[str]]) -> list[str]:
    """The names of all the lists, in the order in which they first appear."""
    return list(dict.fromkeys(chain.from_iterable(name_lists)))


def _groups_of(menu: MenuSpec) -> list[str]:
    return _each_once(path.group for path in menu.paths.values() if path)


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
    config.check_labels()
    return config
