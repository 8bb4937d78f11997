"""Gives curves their figures. Intervals cost about as much for a few points as for many, so all are made at once."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from triggerstudy.base.columns import Array, offsets_from_lengths
from triggerstudy.base.frozen import frozen
from triggerstudy.measurements.curves.count import CurveLabel
from triggerstudy.measurements.curves.distribution import Distribution
from triggerstudy.measurements.curves.result import BANDS, Curve, Point
from triggerstudy.measurements.shared.performance import Performance, performances
from triggerstudy.stats.estimate import Estimate, bands, estimates
from triggerstudy.stats.intervals import Moments
from triggerstudy.stats.metrics import Metrics
from triggerstudy.stats.roc import area_interval
from triggerstudy.stats.sums import Sums

Key = TypeVar("Key")


class PointDraft(NamedTuple):
    """A `Point` without its figures."""

    threshold: float
    short_threshold: float | None
    bias: dict[str, float] | None


@frozen
class CurveDraft:
    """A `Curve` with the sums that its figures will be made from."""

    name: str
    label: CurveLabel
    chosen: Performance | None  # the figures at the study's own threshold
    area: Moments
    area_note: str | None
    thresholds: Array
    at_thresholds: Metrics
    best_f1: PointDraft | None
    working_points: dict[str, PointDraft | None]
    at_points: Metrics  # the best F1 and the working points, as far as the curve has them
    is_varied: bool = False  # its points were then chosen on the nominal curve
    distribution: Distribution | None = None


def curves_of(drafts: Mapping[Key, CurveDraft]) -> dict[Key, Curve]:
    """The curves, by the same keys. All are of one population."""
    # Sums lose their counts by weight class if they are joined with some that have none.
    alike: dict[tuple[bool, ...], list[Key]] = {}
    for key, draft in drafts.items():
        lacks_classes = tuple(sums.by_class is None for sums in draft.at_thresholds.passed)
        alike.setdefault(lacks_classes, []).append(key)
    curves: dict[Key, Curve] = {}
    for keys in alike.values():
        curves.update(zip(keys, _together([drafts[key] for key in keys])))
    return {key: curves[key] for key in drafts}


def _together(drafts: Sequence[CurveDraft]) -> list[Curve]:
    at_points = _joined([draft.at_points for draft in drafts])
    rows = iter(performances(at_points) if at_points.shape != (0,) else [])

    def with_figures(point: PointDraft | None) -> Point | None:
        return None if point is None else Point(point.threshold, next(rows), point.short_threshold, point.bias)

    curves = []
    for draft, area, own_bands in zip(drafts, _areas(drafts), _bands(drafts)):
        label = draft.label
        best_f1 = with_figures(draft.best_f1)
        if best_f1 is not None and not draft.is_varied:
            best_f1 = _allowing_for_bias(best_f1)
        curve = Curve(
            draft.name,
            label.variable,
            label.operator,
            area,
            draft.thresholds,
            **own_bands,
            chosen=Point(label.chosen, draft.chosen) if draft.chosen and label.chosen is not None else None,
            best_f1=best_f1,
            working_points={wish: with_figures(point) for wish, point in draft.working_points.items()},
            distribution=draft.distribution,
        )
        curves.append(curve)
    return curves


def _areas(drafts: Sequence[CurveDraft]) -> list[Estimate]:
    moments = Moments(*np.transpose([draft.area for draft in drafts]))
    areas = estimates(area_interval(moments, drafts[0].at_points.population.method))
    return [replace(area, note=draft.area_note) if area.known else area for area, draft in zip(areas, drafts)]


def _bands(drafts: Sequence[CurveDraft]) -> list[dict[str, Any]]:
    """Those of each curve, by their names."""
    metrics = _joined([draft.at_thresholds for draft in drafts])
    offsets = offsets_from_lengths(np.array([len(draft.thresholds) for draft in drafts])).tolist()
    parts = [slice(start, stop) for start, stop in pairwise(offsets)]
    by_figure = [bands(getattr(metrics, name), parts) for name in BANDS]
    return [dict(zip(BANDS, of_curve)) for of_curve in zip(*by_figure)]


def _joined(parts: Sequence[Metrics]) -> Metrics:
    """With the selections of all the parts, one after another."""
    max_acceptance = np.concatenate([part.max_acceptance for part in parts])
    of_strata = zip(*[part.passed for part in parts])
    passed = [Sums.combined(np.concatenate, own).limited_to(max_acceptance) for own in of_strata]
    return Metrics(parts[0].population, passed)


def _allowing_for_bias(best: Point) -> Point:
    """The highest F1 is also a lucky one, so its lower limit is lowered by its bias."""
    f1 = best.row.f1
    bias = max((best.bias or {}).get("f1", 0.0), 0.0)
    return replace(best, row=replace(best.row, f1=replace(f1, low=max(f1.low - bias, 0.0))))
