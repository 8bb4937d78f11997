"""What a turn-on's plots share: the axis of its bins, and which of its samples they show."""

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.canvas import Canvas
from triggerstudy.display.style import plain
from triggerstudy.measurements.turn_ons.result import TurnOn

DOUBTFUL_DASHES = ":"


def visible_edges(edges: Array) -> Array:
    """A last bin that is far wider than all the others together, which is usually an overflow, is cut short."""
    others = edges[-2] - edges[0]
    last = edges[-1] - edges[-2]
    if len(edges) > 3 and last > 2 * others:
        return np.append(edges[:-1], edges[-2] + 0.6 * others)
    return edges


def bin_axis_label(canvas: Canvas, text: str, edges: Array) -> str:
    """The user's label, and where the last bin ends if it is cut short."""
    label = canvas.axis_label(text)
    if visible_edges(edges)[-1] < edges[-1]:
        label += f"  (last bin to {edges[-1]:g})"
    return label


def leading_samples(variant: TurnOn, most: int) -> list[str]:
    """In their own order. If there are too many, the two of the ratio are kept, and then the sums of whole roles."""
    in_ratio = [variant.ratio.numerator, variant.ratio.denominator] if variant.ratio else []
    whole_roles = [name for name, binned in variant.samples.items() if name == binned.role]
    by_importance = list(dict.fromkeys([*in_ratio, *whole_roles, *variant.samples]))
    return [name for name in variant.samples if name in by_importance[:most]]


def legend_title(turn_on: TurnOn, shown: int, total: int, what: str) -> str:
    """The turn-on's name, and how many of its curves or samples are `shown` if that is not all."""
    title = plain(turn_on.name, 40)
    if shown < total:
        title += f"\n({shown} of {total} {what})"
    return title
