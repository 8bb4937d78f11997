"""Groups events by which decisions fired, so that the rest is done once for each pattern."""

from collections.abc import Sequence

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.run.entries import Entries
from triggerstudy.stats.prescales import dense_labels


def patterns(masks: Sequence[Array], events: Entries, labels: Array | None = None) -> tuple[Array, Array, Array]:
    """For each distinct (label, pattern): which masks hold, its counts, and its label."""
    packed = np.zeros(((len(masks) + 7) // 8, events.size), np.uint8)
    for position in reversed(range(len(masks))):
        byte = packed[position // 8]
        byte += byte
        byte += masks[position].view(np.uint8)
    if events.rows is not None:
        packed = packed.take(events.rows, axis=1)
    groups = np.zeros(len(events), np.int64) if labels is None else labels.copy()
    # Events in which nothing fired, usually most, stay grouped by their label alone.
    busy = np.flatnonzero(packed.any(axis=0))
    fired, numbers = packed.take(busy, axis=1), groups.take(busy)
    for first in range(0, len(fired), 4):
        for byte in fired[first : first + 4]:
            numbers = numbers << 8 | byte
        numbers = dense_labels(numbers)[1]
    quiet = int(groups.max(initial=0)) + 1
    size = quiet + int(numbers.max(initial=-1)) + 1
    example = np.zeros(size - quiet, np.int64)
    example[numbers] = busy
    bits = np.zeros((size, len(masks)), bool)
    bits[quiet:] = np.unpackbits(packed.take(example, axis=1).T, axis=1, count=len(masks), bitorder="little")
    label = np.concatenate([np.arange(quiet), groups.take(example)])
    groups[busy] = numbers + quiet
    return bits, events.counts_by(groups, size), label
