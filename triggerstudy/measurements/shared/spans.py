"""The range and the scale of an axis that shows an efficiency, a purity, a rejection or a rate."""

from typing import NamedTuple

import numpy as np

from triggerstudy.base.columns import Array

_RATIO_FOR_LOG = 30  # of the highest value to the lowest
_NARROW_RATIO = 3  # within this, a logarithmic axis would have hardly a labelled tick
_MOST_DECADES = 8
_ABOVE_ONE = 1.03  # so that a line at 1 is not hidden by the frame
_ABOVE_ONE_ON_LOG = 1.3


class Span(NamedTuple):
    """The ends of an axis, and its scale: "linear" or "log"."""

    low: float
    high: float
    scale: str = "linear"

    def joined(self, other: "Span") -> "Span":
        """A span that covers both. It is logarithmic if both are."""
        scale = self.scale if self.scale == other.scale else "linear"
        return Span(min(self.low, other.low), max(self.high, other.high), scale)


def span_of(figure: str, values: Array, zoom: bool, log: bool | None = None) -> Span:
    """The axis for these values of the named figure: its usual range, or with `zoom` only where they lie.

    `log` is the user's wish, if there is one.
    """
    positive = values[np.isfinite(values) & (values > 0)]
    low = positive.min() if len(positive) else 0.1
    high = positive.max() if len(positive) else 1
    if figure == "rejection_factor":
        is_narrow = zoom and high < _NARROW_RATIO * low
        if log is False or (log is None and is_narrow):
            return Span(0, high * 1.1)
        if zoom:
            return Span(low / 1.5, high * 2, "log")
        return Span(1, max(high * 3, 10), "log")

    if log is None:
        may_be_log = figure in ("rate", "purity") or (zoom and figure == "background_efficiency")
        log = may_be_log and high > _RATIO_FOR_LOG * low
    if log:
        end = high * 2 if figure in ("rate", "goal") else min(high * 2, _ABOVE_ONE_ON_LOG)
        return Span(max(low / 1.5, high / 10**_MOST_DECADES), end, "log")
    if figure == "goal":  # of any size and sign
        known = values[np.isfinite(values)]
        margin = 0.2 * np.ptp(known) if np.ptp(known) > 0 else 0.1 * high
        return Span(known.min() - margin, known.max() + margin)
    if zoom:
        margin = 0.4 * (high - low) if high > low else 0.1 * high
        start = max(low - margin, 0) if len(positive) == len(values) else 0
        end = high + margin if figure == "rate" else min(high + margin, _ABOVE_ONE)
        return Span(start, end)
    if figure == "rate" or (figure == "purity" and high < 0.8):
        return Span(0, high * 1.25)
    return Span(0, 1 if figure == "background_efficiency" else _ABOVE_ONE)
