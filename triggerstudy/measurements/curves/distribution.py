"""A score's distribution in round bins, each of which lies wholly on one side of the cut."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.equality import ComparedByContent
from triggerstudy.stats.estimate import Real, Reals
from triggerstudy.stats.placeholders import is_placeholder, unrounded

_BINS = 40  # at most, or twice as many for integers
_BULK = np.array([0.002, 0.99])  # the quantiles of each role that the bins cover
_ROUND_WIDTHS = (1, 2, 2.5, 5, 10, 20)
_MANY_CELLS = 2000  # a table with fewer cells holds its scores exactly


class Weights(NamedTuple):
    """The sums of the weights, and of their squares, in each cell of a score."""

    w: Array
    w2: Array


@dataclass(frozen=True)
class Placeholder(ComparedByContent):
    """A value such as -999, with the share of each role's yield that has it."""

    value: Real
    shares: dict[str, Real]
    errors: dict[str, Real]


@dataclass(frozen=True)
class Distribution(ComparedByContent):
    """The share of each role's yield in each bin; the end bins hold what lies beyond them.

    `missing` is the share that is in no bin. It is made of the `placeholders`, of the events that are `always_kept`
    (such as those with no object for `all(...)` to test), and of those with no value, which no threshold keeps.
    """

    edges: Reals
    shares: dict[str, Reals]
    errors: dict[str, Reals]
    missing: dict[str, Real]
    placeholder: Real | None = None  # the commonest of the placeholders
    placeholders: list[Placeholder] = field(default_factory=list)
    always_kept: dict[str, Real] = field(default_factory=dict)


def distribution_of(
    edges: Array, counts_by_role: Mapping[str, Weights], sign: int, strict: bool, chosen: float | None
) -> Distribution | None:
    """Bins the cells of a score, if any of them has a value and any role has a yield.

    `edges` are those of the cells, highest first and multiplied by `sign`, which is -1 for a cut that keeps low
    values. A `strict` cut rejects the value at its threshold. `chosen` is the study's threshold, if it has one.
    """
    roles = {role: _as_shares(weights) for role, weights in counts_by_role.items() if weights.w.sum() > 0}
    if not roles or not np.isfinite(edges).any():
        return None
    if chosen is not None and not math.isfinite(chosen):
        chosen = None

    all_values = sign * edges
    amounts = np.sum([np.abs(weights.w) for weights in roles.values()], axis=0)
    is_apart = is_placeholder(all_values, amounts)
    if len(edges) > _MANY_CELLS:  # or `x < 9999` would seem to keep a 9999 that was rounded to 9992
        all_values[is_apart] = [unrounded(value) for value in all_values[is_apart]]
    if chosen is not None:
        all_values[_is_at_cut(all_values, chosen)] = chosen
    is_binned = np.isfinite(edges) & ~is_apart
    values = all_values[is_binned]
    bin_edges = round_edges(values, [weights.w[is_binned] for weights in roles.values()], chosen)

    # A cell lies on one side of its edge, and so does a value that is exactly at the cut.
    upper_edge_is_inside = strict == (sign > 0)
    if chosen is not None:
        is_below_cut = values <= chosen if upper_edge_is_inside else values < chosen
        bin_edges = _with_unmixed_ends(bin_edges, values, is_below_cut)
    bin_count = len(bin_edges) - 1
    bins = np.searchsorted(bin_edges, values, "left" if upper_edge_is_inside else "right") - 1
    bins = np.clip(bins, 0, bin_count - 1)

    placeholders = [_placeholder_at(value, all_values, roles) for value in np.unique(all_values[is_apart]).tolist()]
    commonest = max(placeholders, key=lambda each: sum(each.shares.values()), default=None)
    is_always_kept = edges == np.inf
    return Distribution(
        edges=bin_edges,
        shares={role: np.bincount(bins, each.w[is_binned], bin_count) for role, each in roles.items()},
        errors={role: np.sqrt(np.bincount(bins, each.w2[is_binned], bin_count)) for role, each in roles.items()},
        missing=_shares_in(~is_binned, roles),
        placeholder=commonest.value if commonest else None,
        placeholders=placeholders,
        always_kept=_shares_in(is_always_kept, roles) if is_always_kept.any() else {},
    )


def _as_shares(weights: Weights) -> Weights:
    total = weights.w.sum()
    return Weights(weights.w / total, weights.w2 / total**2)


def _is_at_cut(values: Array, cut: float) -> Array:
    """A float32 of 0.1 equals a threshold of 0.1, though as a float64 it is a little more."""
    with np.errstate(over="ignore"):
        return np.isfinite(values) & (values == float(np.float32(cut)))


def _shares_in(cells: Array, roles: Mapping[str, Weights]) -> dict[str, float]:
    return {role: float(weights.w[cells].sum()) for role, weights in roles.items()}


def _placeholder_at(value: float, all_values: Array, roles: Mapping[str, Weights]) -> Placeholder:
    cells = all_values == value
    errors = {role: math.sqrt(weights.w2[cells].sum()) for role, weights in roles.items()}
    return Placeholder(value, _shares_in(cells, roles), errors)


def round_edges(values: Array, shares_of_roles: list[Array], chosen: float | None) -> Array:
    """Round bins over the bulk of each role, with the cut on an edge. Integers lie in the middle of their bins."""
    order = np.argsort(values)
    ends: list[float] = []
    for shares in shares_of_roles:
        running = np.abs(shares[order]).cumsum()
        ends.extend(values[order][np.searchsorted(running, running[-1] * _BULK)])
    origin = 0.0
    if chosen is not None and not _is_far(chosen, values, max(ends) - min(ends)):
        origin = chosen
        ends.append(chosen)
    low = min(ends)
    high = max(ends)
    are_small_integers = np.all(values % 1 == 0) and max(abs(low), abs(high)) < 2**50
    if are_small_integers and high - low <= 2 * _BINS:
        return np.arange(math.floor(low) - 0.5, high + 1)

    rough_width = (high - low) / _BINS or max(abs(low), 1) / 10
    power_of_ten = 10.0 ** math.floor(math.log10(rough_width))
    width = power_of_ten * next(step for step in _ROUND_WIDTHS if step * power_of_ten >= rough_width)
    first = math.floor((low - origin) / width)
    last = math.floor((high - origin) / width) + 1
    return origin + width * np.arange(first, last + 1)


def _is_far(cut: float, values: Array, bulk: float) -> bool:
    """As is `x > -900`, which only removes a placeholder: bins that reached it would show little of the values."""
    return bulk > 0 and not values.min() - bulk <= cut <= values.max() + bulk


def _with_unmixed_ends(edges: Array, values: Array, is_below_cut: Array) -> Array:
    """One more bin at an end whose overflow lies on the other side of the cut than the end bin does."""
    width = edges[1] - edges[0]
    below = values[is_below_cut]
    above = values[~is_below_cut]
    if len(below) and below.max() <= edges[0]:
        edges = np.insert(edges, 0, edges[0] - width)
    if len(above) and above.min() >= edges[-1]:
        edges = np.append(edges, edges[-1] + width)
    return edges
