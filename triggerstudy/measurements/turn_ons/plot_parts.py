"""What a turn-on's plots share: its title, the axis of its bins, and which of its samples they show."""

import re
from collections.abc import Sequence

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.canvas import Canvas, NothingToDraw
from triggerstudy.display.shown import Shown
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.turn_ons.result import TurnOn
from triggerstudy.stats.estimate import Estimate

DOUBTFUL_DASHES = ":"
_THRESHOLD = re.compile(r" > [-+.e\d]+$")
_TITLE_LENGTH = 40
_PRECISE_RATIO = 0.3  # the widest interval that a scale of ratios is made to show


def require_one_threshold(turn_on: TurnOn) -> None:
    """A map has no room for a family of thresholds."""
    if turn_on.thresholds:
        first = next(iter(turn_on.thresholds))
        raise NothingToDraw(f"a map shows one threshold; choose it first, as .thresholds[{first!r}].")


def visible_edges(edges: Array) -> Array:
    """A last bin that is far wider than all the others together, which is usually an overflow, is cut short."""
    others = edges[-2] - edges[0]
    last = edges[-1] - edges[-2]
    if len(edges) > 3 and last > 2 * others:
        return np.append(edges[:-1], edges[-2] + 0.6 * others)
    return edges


def last_bin_remark(edges: Array) -> str:
    """Says where the last bin ends, if it is cut short."""
    return f"  (last bin to {edges[-1]:g})" if visible_edges(edges)[-1] < edges[-1] else ""


def leading_samples(variant: TurnOn, most: int) -> list[str]:
    """In their own order. If there are too many, the two of the ratio are kept, and then the sums of whole roles."""
    in_ratio = [variant.ratio.numerator, variant.ratio.denominator] if variant.ratio else []
    whole_roles = [name for name, binned in variant.samples.items() if name == binned.role]
    by_importance = list(dict.fromkeys([*in_ratio, *whole_roles, *variant.samples]))
    return [name for name in variant.samples if name in by_importance[:most]]


def own_name(turn_on: TurnOn) -> str:
    """The name that the study gives it. That of a region or a threshold goes on, as in "jet, barrel > 60"."""
    return context_of(turn_on).turn_on or turn_on.name


def title_of(canvas: Canvas, part: Shown, name: str) -> str:
    """The label of the turn-on that a part belongs to, and of the region and threshold that follow in `name`."""
    own = context_of(part).turn_on or name
    rest = name.removeprefix(own)
    match = _THRESHOLD.search(rest)
    threshold = match.group() if match else ""
    region = rest.removesuffix(threshold).removeprefix(", ")
    labels = [canvas.label(each, _TITLE_LENGTH) for each in (own, region) if each]
    return ", ".join(labels) + threshold


def count_remark(shown: int, total: int, what: str) -> str:
    """A further line for a legend's title, if not all the curves or samples are shown."""
    return f"\n({shown} of {total} {what})" if shown < total else ""


def distance_from_one(ratios: Sequence[Estimate]) -> float:
    """How far the precise ratios reach with their errors; if none is precise, how far any ratio lies."""
    precise = [each for each in ratios if 0 < each.high - each.low < _PRECISE_RATIO]
    if precise:
        return max(0.05, *(abs(each.value - 1) + each.total_interval.up for each in precise))
    return max([0.9, *(each.value - 1 for each in ratios if each.known)])
