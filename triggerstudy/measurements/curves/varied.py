"""The curves under one shift. Intervals cost about as much for a few points as for many, so all are made at once."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base.columns import offsets_from_lengths
from triggerstudy.measurements.curves.result import BANDS, Curve
from triggerstudy.measurements.shared.performance import performances
from triggerstudy.stats.estimate import Band
from triggerstudy.stats.metrics import Metrics
from triggerstudy.stats.sums import Sums


class VariedSums(NamedTuple):
    """A curve under a shift, whose bands and whose points' figures are still the nominal ones."""

    curve: Curve
    at_thresholds: Metrics
    at_points: Metrics  # the best F1 and the working points, as far as the curve has them


def varied_curves(varied: Sequence[VariedSums]) -> list[Curve]:
    """The curves with their own figures. All are of one population."""
    plain = [number for number, each in enumerate(varied) if not _has_classes(each.at_thresholds)]
    curves = dict(zip(plain, _together([varied[number] for number in plain]))) if plain else {}
    return [curves.get(number) or _together([each])[0] for number, each in enumerate(varied)]


def _has_classes(metrics: Metrics) -> bool:
    """A sample that is not varied keeps its counts by weight class, which joining with other curves could lose."""
    return any(sums.by_class is not None for sums in metrics.passed)


def _together(varied: Sequence[VariedSums]) -> list[Curve]:
    at_points = _joined([each.at_points for each in varied])
    rows = iter(performances(at_points) if at_points.shape != (0,) else [])
    at_thresholds = _joined([each.at_thresholds for each in varied])
    figures = {name: getattr(at_thresholds, name) for name in BANDS}
    offsets = offsets_from_lengths(np.array([len(each.curve.thresholds) for each in varied]))

    curves = []
    for each, (start, stop) in zip(varied, pairwise(offsets)):
        curve = each.curve
        points = [curve.best_f1, *curve.working_points.values()]
        best_f1, *met = [point and replace(point, row=next(rows)) for point in points]
        bands: dict[str, Any] = {name: Band.of(figure.at(slice(start, stop))) for name, figure in figures.items()}
        curves.append(replace(curve, **bands, best_f1=best_f1, working_points=dict(zip(curve.working_points, met))))
    return curves


def _joined(parts: Sequence[Metrics]) -> Metrics:
    """With the selections of all the parts, one after another."""
    max_acceptance = np.concatenate([part.max_acceptance for part in parts])
    of_strata = zip(*[part.passed for part in parts])
    passed = [Sums.combined(np.concatenate, own).limited_to(max_acceptance) for own in of_strata]
    return Metrics(parts[0].population, passed)
