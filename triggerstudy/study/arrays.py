"""The figures and curves of plain arrays of labels, scores and weights."""

from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import Place, StudyError
from triggerstudy.config.document import from_python
from triggerstudy.config.settings import StatisticsSpec
from triggerstudy.config.validation import validated
from triggerstudy.measurements.curves.count import CurveLabel
from triggerstudy.measurements.curves.drafts import curves_of
from triggerstudy.measurements.curves.result import Curve
from triggerstudy.measurements.curves.sweep import Sweep
from triggerstudy.measurements.curves.table import CurveTable
from triggerstudy.measurements.shared.performance import Performance, performances
from triggerstudy.run.class_counting import sums_with_classes
from triggerstudy.run.entries import Entries
from triggerstudy.stats.intervals import ONE_SIGMA, Method
from triggerstudy.stats.metrics import Metrics
from triggerstudy.stats.population import Population, Stratum


def metrics(
    labels: ArrayLike,
    passed: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    interval: str = "clopper_pearson",
    confidence: float = ONE_SIGMA,
    beta: float = 1.0,
) -> Performance:
    """Every figure of one selection, from arrays with a value for each event.

    Args:
        labels: True for signal.
        passed: True for the events that are kept.
        weights: 1 for each by default.
        interval: The kind of interval, as under a study's `statistics`.
        confidence: Its confidence level.
        beta: That of `f_beta`.
    """
    sample = _labelled(labels, weights, _statistics(interval=interval, confidence=confidence, beta=beta))
    is_kept = _truths("passed", _column("passed", passed, sample.size))
    sums = [sums_with_classes(entries.where(is_kept)) for entries in sample.classes]
    return performances(Metrics(sample.population, sums))[0]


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
    """The ROC and the other curves of a score, from arrays with a value for each event. The AUC is exact.

    Args:
        labels: True for signal.
        scores: What the threshold is set on. An event whose score is NaN never passes.
        weights: 1 for each by default.
        keep: Whether events pass "above" or "below" the threshold.
        interval: The kind of interval, as under a study's `statistics`.
        confidence: Its confidence level.
        points: About how many thresholds to list; with None, all.
    """
    if keep not in ("above", "below"):
        raise StudyError("keep is 'above' or 'below'.")
    if points is not None and not (isinstance(points, Integral) and points > 0):
        raise StudyError("points is a whole number above 0, or None for all.")
    label = CurveLabel("score", ">" if keep == "above" else "<", None)
    sample = _labelled(labels, weights, _statistics(interval=interval, confidence=confidence))
    values = _column("scores", scores, sample.size)
    if values.dtype != np.float32:
        values = values.astype(float)
    values = label.sign * values
    cells = sample.size + 1  # room for every score
    tables = [CurveTable.of(each.score_table(values, True, cells), each, values) for each in sample.classes]
    draft = Sweep(sample.population, tables, points).draft("score", label)
    return curves_of({"score": draft})["score"]


class _LabelledSample(NamedTuple):
    population: Population
    classes: list[Entries]  # the signal and the background
    size: int


def _statistics(**arguments: object) -> StatisticsSpec:
    """They are checked as a study's `statistics` are."""
    return validated(StatisticsSpec, from_python(arguments), Place())


def _labelled(labels: ArrayLike, weights: ArrayLike | None, statistics: StatisticsSpec) -> _LabelledSample:
    is_signal = _truths("labels", _column("labels", labels, None))
    size = len(is_signal)
    event_weights = 1.0 if weights is None else _column("weights", weights, size).astype(float)
    events = Entries(size=size, weights=event_weights)
    if not np.isfinite(events.weights).all():
        raise StudyError("every weight must be finite.")
    method = Method(statistics.interval, statistics.confidence)
    classes = {"signal": events.where(is_signal), "background": events.where(~is_signal)}
    whole = sums_with_classes(events)
    strata = [Stratum("events", role, sums_with_classes(part), whole, labelled=True) for role, part in classes.items()]
    return _LabelledSample(Population(tuple(strata), method, statistics.beta), list(classes.values()), size)


def _column(name: str, values: ArrayLike, size: int | None) -> Array:
    try:
        array = np.asarray(values)
    except ValueError:  # lists of unequal lengths
        raise StudyError(f"{name} must hold one number for each event, and not a list.") from None
    if array.ndim != 1 or array.dtype.kind not in "biuf" or size not in (None, len(array)):
        found = f"it has shape {array.shape} and type {array.dtype}"
        raise StudyError(f"{name} must hold one number for each event; {found}.")
    return array


def _truths(name: str, values: Array) -> Array:
    if values.dtype != bool and not ((values == 0) | (values == 1)).all():
        raise StudyError(f"{name} must be true or false, or 1 or 0.")
    return values.astype(bool, copy=False)
