"""The weight classes of a chunk's rows, which guard intervals against rare heavy events."""

from collections.abc import Sequence

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.run.entries import Entries
from triggerstudy.stats.sums import Sums
from triggerstudy.stats.weight_classes import WeightClasses


def classes_of(entries: Entries) -> WeightClasses | None:
    """Of the events or objects that count. A variation has none, since it is there to give shifts."""
    if entries.nominal is not None:
        return None
    units = entries.units
    if not isinstance(units.weights, np.ndarray):
        return WeightClasses.of(units.weights, len(units))
    return units.remembered_for_weights("weight classes", lambda: WeightClasses.of(units.weight, len(units)))


def sums_with_classes(entries: Entries) -> Sums:
    """The sums of all the rows that count, with their counts by class."""
    classes = classes_of(entries)
    return entries.sums() if classes is None else entries.sums().with_classes(classes.total())


def no_events(size: int, classes: WeightClasses | None) -> Sums:
    """Zeros to which sums with these classes can be added."""
    zeros = Sums.zeros(size)
    return zeros if classes is None else zeros.with_classes(classes.counts(np.zeros((size, len(classes.classes)))))


def sums_by_with_classes(entries: Entries, labels: Array, size: int) -> Sums:
    """As `Entries.sums_by`, with the counts by class."""
    classes = classes_of(entries)
    if classes is None:
        return entries.sums_by(labels, size)
    counts = classes.by_label(labels, size)
    return entries.sums_by(labels, size, counts.sum(axis=1)).with_classes(classes.counts(counts))


def with_classes_of(sums: Sums, parts: Sequence[Entries], entries: Entries) -> Sums:
    """The sums of some parts of the entries, with each part's counts by class."""
    classes = classes_of(entries)
    if classes is None:
        return sums
    if classes.labels is None:
        return sums.with_classes(classes.counts(sums.n[:, np.newaxis]))
    counts = []
    for part in parts:
        assert part.mask is not None
        _, inside = classes.by_label(entries.pick(part.mask), 2)
        counts.append(inside)
    return sums.with_classes(classes.counts(np.array(counts)))
