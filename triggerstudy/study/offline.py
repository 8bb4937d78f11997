"""Turns paths' online thresholds into offline ones, by the scaling lines of turn-ons. Neither knows of the other."""

import math
from collections.abc import Mapping
from dataclasses import replace

from triggerstudy.base.errors import Faults, Text, error_at, suggest
from triggerstudy.config.settings import Settings
from triggerstudy.measurements.menus.result import Menus, OfflineThreshold
from triggerstudy.measurements.menus.spec import MenuSpec, OfflineSpec
from triggerstudy.measurements.turn_ons.result import TurnOn
from triggerstudy.measurements.turn_ons.spec import TurnOnSpec
from triggerstudy.study.slices import Measured


def has_offline_thresholds(menus: Mapping[Text, MenuSpec]) -> bool:
    return len(_offline_specs(menus)) > 0


def _offline_specs(menus: Mapping[Text, MenuSpec]) -> list[OfflineSpec]:
    specs = []
    for menu in menus.values():
        specs += [path.offline for path in menu.paths.values() if path is not None and path.offline is not None]
    return specs


def check_offline_thresholds(
    settings: Settings, menus: Mapping[Text, MenuSpec], turn_ons: Mapping[Text, TurnOnSpec], faults: Faults
) -> None:
    """Adds an error for each `offline` that does not name one scaling line."""
    for offline in _offline_specs(menus):
        with faults.collect():
            _check(offline, settings, turn_ons)


def _check(offline: OfflineSpec, settings: Settings, turn_ons: Mapping[Text, TurnOnSpec]) -> None:
    name = offline.turn_on
    if name not in turn_ons:
        raise error_at(name, f"there is no turn-on {name}.{suggest(name, turn_ons)}")
    turn_on = turn_ons[name]
    if len(turn_on.thresholds) < 2 or turn_on.model is None:
        raise error_at(name, f"{name} has no scaling line, which needs a score, two or more thresholds, and no y.")
    samples = [sample for sample in settings.samples if turn_on.measures(sample)]
    if offline.sample is None and len(samples) > 1:
        raise error_at(name, f"{name} has a line for each of {', '.join(samples)}. Name one as `sample`.")
    if offline.sample is not None and offline.sample not in samples:
        raise error_at(offline.sample, f"{name} has no sample {offline.sample}.{suggest(offline.sample, samples)}")


def with_offline_thresholds(measured: Measured) -> Measured:
    """A category or a variation uses the lines that were fitted in it."""
    menus = Menus()
    for menu_name, menu in measured.menus.items():
        paths = dict(menu.paths)
        for name, path in menu.paths.items():
            if path.offline is not None:
                paths[name] = replace(path, offline=_scaled(path.offline, measured.turn_ons[path.offline.turn_on]))
        menus[menu_name] = replace(menu, paths=paths)
    return replace(measured, menus=menus)


def _scaled(offline: OfflineThreshold, turn_on: TurnOn) -> OfflineThreshold:
    first_curve = next(iter(turn_on.thresholds.values()))
    sample = offline.sample or next(iter(first_curve.samples))
    offline = replace(offline, sample=sample)
    line = turn_on.scaling.get(sample, {}).get(offline.point)
    if math.isnan(offline.online):
        return replace(offline, note="the samples differ in the online threshold")
    if line is None or math.isnan(line.slope):
        return replace(offline, note=f"{turn_on.name} has too few good fits for a line")
    fitted = [float(threshold) for threshold in turn_on.thresholds]
    is_outside = not min(fitted) <= offline.online <= max(fitted)
    note = f"outside the thresholds of {turn_on.name}" if is_outside else line.note
    estimate = replace(line(offline.online), note=note)
    return replace(offline, value=estimate.value, note=note, estimate=estimate)
