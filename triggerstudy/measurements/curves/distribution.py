"""A score's distribution in round bins."""

import math
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array

_HISTOGRAM_BINS = 40


def _placeholder(edges: Array, shares: Any) -> float | None:
    """A common value that lies alone at one end, far from the bulk of the rest."""
    values, shares = edges[np.isfinite(edges)], shares[np.isfinite(edges)]
    for end, neighbour, rest in ((0, 1, slice(1, None)), (-1, -2, slice(-1))) if len(values) > 2 else ():
        running = shares[rest].cumsum()
        bulk = np.ptp(values[rest][np.searchsorted(running, running[-1] * np.array([0.1, 0.9]))])
        if shares[end] > 0.002 and abs(values[end] - values[neighbour]) > bulk * (1 if len(values) > 50 else 10) > 0:
            return float(values[end])
    return None


def _histogram_edges(values: Array, shares: list[Array], chosen: float | None) -> Array:
    """Round bins over the bulk of each role, with the cut on an edge."""
    order = np.argsort(values)
    ends = [] if chosen is None or not math.isfinite(chosen) else [chosen]
    for share in shares:
        running = np.abs(share[order]).cumsum()
        ends += list(values[order][np.searchsorted(running, running[-1] * np.array([0.002, 0.99]))])
    low, high = min(ends), max(ends)
    if np.all(values % 1 == 0) and high - low <= 2 * _HISTOGRAM_BINS:
        return np.arange(math.floor(low) - 0.5, high + 1)
    rough = (high - low) / _HISTOGRAM_BINS or max(abs(low), 1) / 10
    power = 10.0 ** math.floor(math.log10(rough))
    width = power * next(step for step in (1, 2, 2.5, 5, 10, 20) if step * power >= rough)
    origin = ends[0] if len(ends) % 2 else 0
    return origin + width * np.arange(math.floor((low - origin) / width), math.floor((high - origin) / width) + 2)
