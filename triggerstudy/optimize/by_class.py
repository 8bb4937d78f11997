"""Counts what a grid's points accept by weight class, so that their intervals are guarded like those of a run."""

from dataclasses import replace

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.optimize.grid_prescales import GridPrescales
from triggerstudy.optimize.grids import Indices
from triggerstudy.optimize.pool import Pool
from triggerstudy.stats.class_counts import ClassCounts
from triggerstudy.stats.weight_classes import WeightClasses


def split_by_class(pool: Pool) -> tuple[Pool, WeightClasses]:
    """The pool of one stratum, with each of its weight classes as a stratum of its own."""
    classes = WeightClasses.of(pool.weight, len(pool.weight))
    if classes.labels is None:
        return pool, classes
    return replace(pool, strata=len(classes.classes), stratum=classes.labels), classes


def counts_at(pool: Pool, classes: WeightClasses, prescales: GridPrescales, point: Indices) -> ClassCounts:
    """Of one point, with the shape (stratum, 1, class). `classes` are those of the pool's events."""
    fired = [table.passing_once(point) for table in pool.paths]
    path = np.repeat(np.arange(len(fired)), [len(events) for events in fired])
    chance = prescales.at(point).accept(np.concatenate(fired).astype(np.intp), path, len(pool.weight)).accepted

    def counted(is_counted: Array) -> Array:
        left_out = pool.strata  # a further label
        counts = classes.by_label(np.where(is_counted, pool.stratum, left_out), left_out + 1)
        return counts[:left_out, np.newaxis]

    return classes.with_chances(counted, chance)
