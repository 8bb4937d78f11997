"""How well a signal would stand out of its background, and the intervals of such figures."""

from collections.abc import Callable

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.stats.intervals import Interval, quiet

_NEGLIGIBLE_VARIANCE = 1e-9  # relative to the background


@quiet
def asimov(s: Array, b: Array, variance: Array) -> Array:
    """The median significance of a discovery, where the expected background has this variance."""
    known_background = (s + b) * np.log1p(s / b) - s
    # The same as ln((s + b)(b + σ²) / (b² + (s + b)σ²)), and exact also where s is small.
    first = (s + b) * np.log1p(s * b / (b * b + (s + b) * variance))
    second = b * b / variance * np.log1p(variance * s / (b * (b + variance)))
    half_square = np.where(variance > _NEGLIGIBLE_VARIANCE * b, first - second, known_background)
    return np.where(b > 0, np.sqrt(2 * np.maximum(half_square, 0)), np.nan)


@quiet
def propagated(figure: Callable[[Array, Array], Array], signal: Interval, background: Interval) -> Interval:
    """The interval of a figure that rises with the signal and falls with the background.

    Each is moved to the end of its own interval in turn, and the changes add in quadrature.
    """
    value = figure(signal.value, background.value)
    down = np.hypot(value - figure(signal.low, background.value), value - figure(signal.value, background.high))
    up = np.hypot(figure(signal.high, background.value) - value, figure(signal.value, background.low) - value)
    return Interval(value, np.maximum(value - down, 0), value + up)
