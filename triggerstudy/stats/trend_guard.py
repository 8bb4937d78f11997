"""How much weight heavy events could have added to a selection, had chance let some of them pass.

A tail is a weight class with all heavier ones. Where few of a tail's events pass, they may be the light ones by luck.
The chance to pass is taken to go as weight^(−slope), and the limit is the most that any slope which fits allows.
docs/statistics.md has the formulas.
"""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.stats.class_counts import union_of
from triggerstudy.stats.sums import Sums

Side = Literal["down", "up"]
SIDES: tuple[Side, ...] = ("down", "up")
_FAR_BEYOND_THE_ERROR = 3  # times; an estimate is marked if events that no trend tells of could move it so far
FEW_IN_A_TAIL = 10  # with more, the events' own scatter tells the error
_ROUNDING = 1e-12
_SLOPES = np.array([0, 0.125, 0.25, 0.375, 0.5, 0.75, 1, 1.5, 2, 3, 5, 8])


class Classes(NamedTuple):
    """Arrays of the shape (selection, class), from the heaviest class down. The last two may have one row for all."""

    rare: Array  # the number of events that pass or, for a lower limit, fail
    events: Array  # the number that they are among
    weight: Array  # the mean |weight|


class Unseen(NamedTuple):
    """The weight by which each selection's sum could be lower, and higher."""

    down: Array
    up: Array


def unseen(passed: Sums, total: Sums, allowed: Callable[[Classes], Array]) -> Unseen | None:
    """By a rule such as `by_trend`. It is None unless the total's weights span several classes."""
    if passed.by_class is None or total.by_class is None or not total.has_several_classes:
        return None
    classes = union_of(passed.by_class.classes, total.by_class.classes)
    own = passed.by_class.in_classes(classes)
    among = total.by_class.in_classes(classes)
    has_weight = among.weight > 0
    heaviest_first = np.flatnonzero(has_weight.reshape(-1, len(classes)).any(axis=0))[::-1]
    if len(heaviest_first) < 2:
        return None
    shape = np.broadcast_shapes(passed.shape, total.shape)

    def table(values: Array) -> Array:
        if values.ndim > 1 and values.shape[:-1] != shape:
            values = np.broadcast_to(values, (*shape, len(classes)))
        return values.reshape(-1, len(classes)).take(heaviest_first, axis=1)

    events = table(among.n)
    weight = table(np.divide(among.weight, among.events, out=np.ones(has_weight.shape), where=has_weight))
    passing = table(own.n)
    down = allowed(Classes(events - passing, events, weight)).reshape(shape)
    up = allowed(Classes(passing, events, weight)).reshape(shape)
    highest = passed.highest_chance
    if own.certain is None:
        return Unseen(highest * down, highest * up)
    # Events that no prescale drops may be rare among many that a prescaled path accepts.
    of_certain = allowed(Classes(table(own.certain), events, weight)).reshape(shape)
    chance = _chance_of_heavy_events(passed, (passing * weight**2).sum(axis=1).reshape(shape))
    return Unseen(chance * down, np.maximum(chance * up, highest * of_certain))


@np.errstate(all="ignore")
def _chance_of_heavy_events(passed: Sums, squares: Array) -> Array:
    """Their mean chance of being accepted. `squares` is Σ w² of the events that have one, as the classes tell it."""
    highest = passed.highest_chance
    all_have_highest = passed.w2x2 >= highest * passed.w2 * (1 - _ROUNDING)
    return np.where(all_have_highest, highest, np.fmin(passed.w2 / squares, highest))


class BlindSpot(NamedTuple):
    """Heavy events of which none passes, or none fails, while one that did would move an estimate by several errors."""

    matters: Array
    part: Array  # the position of the sample that has them


def blind_spot(unguarded: Sequence[Unseen | None], side: Side, error: Array) -> BlindSpot | None:
    """From what `by_floor` allows in each sample, and the error of their sum of weights."""
    parts = [number for number, own in enumerate(unguarded) if own is not None]
    if not parts:
        return None
    hidden = np.array([getattr(unguarded[number], side) for number in parts])
    return BlindSpot(hidden.max(axis=0) > _FAR_BEYOND_THE_ERROR * error, np.take(parts, hidden.argmax(axis=0)))


def _tails(values: Array) -> Array:
    """The sums over each class and all heavier ones."""
    return values.cumsum(axis=1)


def _rows_of(table: Array, rows: Array) -> Array:
    return table if len(table) == 1 else table[rows]


@np.errstate(all="ignore")  # a tail that is too wide for floats gives NaN, and is left out
def by_trend(found: Classes, z: float) -> Array:
    """For each selection, the weight that the rare events could have beyond what was seen."""
    unseen = np.zeros(len(found.rare))
    rare_in_tail = _tails(found.rare)
    is_judged = (rare_in_tail >= 1) & (rare_in_tail <= FEW_IN_A_TAIL) & (_tails(found.events > 0) > 1)
    rows = np.flatnonzero(is_judged.any(axis=1))
    if not len(rows):
        return unseen
    rare = _rows_of(found.rare, rows)
    events = _rows_of(found.events, rows)
    weight = _rows_of(found.weight, rows)
    row, tail = np.nonzero(is_judged[rows])

    def in_tails(terms: Array) -> Array:
        """Of the shape (judged tail, slope), or with one column for all slopes."""
        sums = _tails(np.atleast_3d(terms))
        return sums[0, tail] if len(sums) == 1 else sums[row, tail]

    log_weight = np.log(weight / weight.max(axis=1, keepdims=True))
    expected = np.atleast_3d(events) * np.exp(-np.atleast_3d(log_weight) * _SLOPES)
    all_expected = in_tails(expected)
    mean_weight = in_tails(expected * np.atleast_3d(weight)) / all_expected

    seen = in_tails(rare)
    log_likelihood = -_SLOPES * in_tails(rare * log_weight) - seen * np.log(all_expected)
    room = z**2 - 2 * (log_likelihood.max(axis=1, keepdims=True) - log_likelihood)
    binomial_room = room * (1 - seen / in_tails(events))
    most_events = seen + np.sqrt(binomial_room * seen) + binomial_room / 3
    excess = np.where(room >= 0, most_events * mean_weight - in_tails(rare * weight), 0)
    np.maximum.at(unseen, rows[row], np.nan_to_num(excess, posinf=0).max(axis=1))
    return unseen


@np.errstate(all="ignore")
def by_floor(found: Classes, alpha: float) -> Array:
    """The same for the classes above the heaviest rare event, if all their events have one small chance."""
    above = found.events * (_tails(found.rare) == 0)
    chance = -np.expm1(np.log(alpha) / above.sum(axis=1))
    return chance * (above * found.weight).sum(axis=1)
