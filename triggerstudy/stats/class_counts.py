"""Counts of events by the size of their weight, from which `trend_guard.py` judges what unseen events could add.

A weight class holds the events whose |weight| lies between one power of two and the next.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.stats.accumulator import Accumulator


@frozen(eq=False)
class ClassCounts(Accumulator):
    """The events of some selections. The last axis of each array is that of the classes, from the lightest up."""

    classes: Array  # the number of each
    n: Array  # the events that have a chance of being accepted
    certain: Array | None  # those of them that no prescale can drop; None if that is all
    # The ratio of these two is a class's mean |weight|. They are sums over all the events that were looked at.
    weight: Array
    events: Array

    @classmethod
    def combined(cls, combine: Callable[[list[Any]], Any], parts: Sequence["ClassCounts"]) -> "ClassCounts":
        """With the counts of all the parts made into one, as by `np.stack` or `np.concatenate`."""
        classes = reduce(union_of, [part.classes for part in parts])
        parts = [part.in_classes(classes) for part in parts]
        certain = None
        if any(part.certain is not None for part in parts):
            certain = combine([part.n if part.certain is None else part.certain for part in parts])
        return cls(
            classes=classes,
            n=combine([part.n for part in parts]),
            certain=certain,
            weight=reduce(np.add, [part.weight for part in parts]),
            events=reduce(np.add, [part.events for part in parts]),
        )

    def __add__(self, other: "ClassCounts") -> "ClassCounts":
        return ClassCounts.combined(lambda both: np.add(*both), [self, other])

    def mapped(self, change: Callable[[Array], Array]) -> "ClassCounts":
        """With a change made to the counts, which must leave their last axis alone."""
        certain = None if self.certain is None else change(self.certain)
        return replace(self, n=change(self.n), certain=certain)

    def in_part(self) -> "ClassCounts":
        """The same events, if each counts only with some chance or share."""
        return replace(self, certain=np.broadcast_to(0.0, self.n.shape))

    def in_classes(self, classes: Array) -> "ClassCounts":
        """The same counts along other classes, among which are all its own."""
        if len(classes) == len(self.classes):
            return self
        positions = classes.searchsorted(self.classes)

        def spread(values: Array) -> Array:
            wider = np.zeros((*values.shape[:-1], len(classes)), values.dtype)
            wider[..., positions] = values
            return wider

        certain = None if self.certain is None else spread(self.certain)
        return ClassCounts(classes, spread(self.n), certain, spread(self.weight), spread(self.events))


def union_of(first: Array, second: Array) -> Array:
    """The classes that either has, from the lightest up."""
    are_equal = first is second or first.tobytes() == second.tobytes()
    return first if are_equal else np.array(sorted({*first.tolist(), *second.tolist()}))  # np.union1d is slower
