"""The metrics and curves of plain arrays of labels, scores and weights."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import StudyError
from triggerstudy.measurements.curves.count import CurveLabel
from triggerstudy.measurements.curves.result import Curve
from triggerstudy.measurements.curves.sweep import Sweep
from triggerstudy.measurements.shared.performance import Performance, rows_of
from triggerstudy.run.entries import Entries
from triggerstudy.stats.intervals import ONE_SIGMA, Method, as_sums
from triggerstudy.stats.metrics import Metrics, Population, Stratum
from triggerstudy.stats.score_table import ScoreTable


def metrics(
    labels: ArrayLike,
    passed: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    interval: str = "clopper_pearson",
    confidence: float = ONE_SIGMA,
    beta: float = 1.0,
) -> Performance:
    """Every figure of one selection. `labels` is true for signal, and `passed` for the events that are kept."""
    population, classes = _labelled(labels, weights, interval, confidence, beta)
    kept = _truths("passed", _column("passed", passed, classes[0].size))
    return rows_of(Metrics(population, [as_sums(events.where(kept).counts()) for events in classes]))[0]


def curve(
    labels: ArrayLike,
    scores: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    keep: str = "above",
    interval: str = "clopper_pearson",
    confidence: float = ONE_SIGMA,
    points: int | None = 2000,
) -> Curve:
    """The ROC and the other curves of a score. The AUC is exact; about `points` points are listed, or with None all."""
    if keep not in ("above", "below"):
        raise StudyError("keep is 'above' or 'below'.")
    population, classes = _labelled(labels, weights, interval, confidence, 1.0)
    values = _column("scores", scores, classes[0].size)
    values = (values if values.dtype == np.float32 else values.astype(float)) * (1 if keep == "above" else -1)
    tables = [ScoreTable.of(events.pick(values), events.weight, True, len(values) + 1) for events in classes]
    label = CurveLabel("score", ">" if keep == "above" else "<", None)
    return Sweep(population, tables, points).curve("score", label, None, {}, histogram=True)


def _labelled(
    labels: ArrayLike, weights: Any, interval: str, confidence: float, beta: float
) -> tuple[Population, list[Entries]]:
    is_signal = _truths("labels", _column("labels", labels, None))
    weights = 1.0 if weights is None else _column("weights", weights, len(is_signal)).astype(float)
    if not np.isfinite(weights).all():
        raise StudyError("every weight must be finite.")
    try:
        method = Method(interval, confidence)
    except ValueError as error:
        raise StudyError(f"{error}.") from None
    events = Entries(len(is_signal), weights)
    classes = [events.where(is_signal), events.where(~is_signal)]
    strata = (
        Stratum("events", role, part.counts(), events.counts(), labelled=True)
        for role, part in zip(("signal", "background"), classes)
    )
    return Population(tuple(strata), method, beta), classes


def _column(name: str, values: ArrayLike, size: int | None) -> Array:
    array = np.asarray(values)
    if array.ndim != 1 or array.dtype.kind not in "biuf" or size not in (None, len(array)):
        raise StudyError(
            f"{name} must hold one number for each event; it has shape {array.shape} and type {array.dtype}."
        )
    return array


def _truths(name: str, values: Array) -> Array:
    if values.dtype != bool and not ((values == 0) | (values == 1)).all():
        raise StudyError(f"{name} must be true or false, or 1 or 0.")
    return values.astype(bool, copy=False)
