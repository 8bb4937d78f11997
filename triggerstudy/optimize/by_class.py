"""Counts what a grid's points accept by weight class, so that their intervals are guarded like those of a run."""

import math
from dataclasses import replace

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.optimize.grid_prescales import GridPrescales
from triggerstudy.optimize.grids import Indices
from triggerstudy.optimize.pool import Pool
from triggerstudy.stats.class_counts import ClassCounts
from triggerstudy.stats.prescales import dense_labels
from triggerstudy.stats.weight_classes import WeightClasses


def split_by_class(pool: Pool) -> tuple[Pool, WeightClasses]:
    """The pool of one stratum, with each of its weight classes as a stratum of its own."""
    classes = WeightClasses.of(pool.weight, len(pool.weight))
    if classes.labels is None:
        return pool, classes
    return replace(pool, strata=len(classes.classes), stratum=classes.labels), classes


def counts_at(pool: Pool, classes: WeightClasses, prescales: GridPrescales, point: Indices) -> ClassCounts:
    """Of one point, with the shape (stratum, 1, class). `classes` are those of the pool's events."""
    events, chance = _accepted(pool, prescales, point)
    shape = (pool.strata, 1, len(classes.classes))
    cells = pool.stratum.take(events).astype(np.intp) * len(classes.classes)
    if classes.labels is not None:
        cells += classes.labels.take(events)

    def counted(is_counted: Array) -> Array:
        return np.bincount(cells, is_counted, math.prod(shape)).astype(float).reshape(shape)

    return classes.with_chances(counted, chance)


def _accepted(pool: Pool, prescales: GridPrescales, point: Indices) -> tuple[Array, Array]:
    """The events in which some path fires, and their chances. Only where no sure path fires are those worked out."""
    is_sure = np.zeros(len(pool.weight), bool)
    prescaled_paths = []
    for path, table in enumerate(pool.paths):
        if prescales.never_prescaled[path]:
            is_sure[table.passing(point)] = True
        else:
            prescaled_paths.append(path)
    sure = np.flatnonzero(is_sure)
    if not prescaled_paths:
        return sure, np.ones(len(sure))

    fired = []
    for path in prescaled_paths:
        events = pool.paths[path].passing_once(point)
        fired.append(events[~is_sure.take(events)])
    others, position = dense_labels(np.concatenate(fired).astype(np.intp))
    paths = np.repeat(prescaled_paths, [len(events) for events in fired])
    chance = prescales.at(point).accept(position, paths, len(others)).accepted
    return np.concatenate([sure, others]), np.concatenate([np.ones(len(sure)), chance])
