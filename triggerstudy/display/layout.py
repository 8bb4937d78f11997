"""Lays out a figure that is only to be saved, so that drawing it in each format is quick.

Matplotlib builds each tick from five artists, and places all ticks anew whenever it measures or draws an axis. That
is most of the time that a plot takes. Nobody will zoom into these figures, so what has been placed once can be fixed.
"""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure


def lay_out_once(figure: "Figure") -> None:
    """Gives the figure its final layout. Its size and the limits of its axes must not change afterwards."""
    from matplotlib.layout_engine import ConstrainedLayoutEngine
    from matplotlib.ticker import NullLocator

    panels = [ax for ax in figure.axes if _fills_its_place(ax)]
    # Shared axes share their locators, so all are looked at before any is changed.
    all_axes = [axis for ax in panels for axis in (ax.xaxis, ax.yaxis)]
    minor_locators = {axis: axis.get_minor_locator() for axis in all_axes if _has_plain_minor_ticks(axis)}
    for axis in minor_locators:
        axis.set_minor_locator(NullLocator())  # they point inwards, and take no room
    ConstrainedLayoutEngine().execute(figure)
    figure.set_layout_engine(None)
    for axis, locator in minor_locators.items():
        axis.set_minor_locator(locator)
        _draw_minor_ticks_as_lines(axis)
        axis.set_minor_locator(NullLocator())
    for axis in all_axes:
        _fix_label(axis)


def _fills_its_place(ax: "Axes") -> bool:
    """A colour bar, or axes of a fixed shape, get their size only when they are drawn."""
    return ax.get_axes_locator() is None and ax.get_aspect() == "auto" and ax.get_box_aspect() is None


def _has_plain_minor_ticks(axis: "Axis") -> bool:
    """Whether it has minor ticks that point inwards and have no labels or grid lines."""
    places = axis.get_minorticklocs()
    if len(places) == 0 or any(axis.get_minor_formatter().format_ticks(list(places))):
        return False
    tick = axis.get_minor_ticks(1)[0]
    return tick.get_tickdir() == "in" and not tick.gridline.get_visible()


def _draw_minor_ticks_as_lines(axis: "Axis") -> None:
    """The ticks of each side become the markers of one line."""
    from matplotlib.lines import Line2D

    ax = axis.axes
    low, high = sorted(axis.get_view_interval())
    places = np.asarray(axis.get_minorticklocs())
    is_at_end = np.isclose(places, low, atol=0) | np.isclose(places, high, atol=0)
    places = places[is_at_end | ((low < places) & (places < high))]
    tick = axis.get_minor_ticks(1)[0]
    for side, mark in enumerate([tick.tick1line, tick.tick2line]):
        sides = np.full(len(places), side)  # as a fraction of the other axis
        line = Line2D(places, sides) if axis is ax.xaxis else Line2D(sides, places)
        line.update_from(mark)
        line.set(zorder=axis.get_zorder(), in_layout=False)
        ax.add_artist(line)
        line.set_clip_on(False)


def _fix_label(axis: "Axis") -> None:
    """Leaves the axis label where it is now, which spares measuring every tick's label for each format."""
    if axis.get_label_text():
        axis.get_tightbbox()  # places the label
    pixels = axis.label.get_transform().transform(axis.label.get_position())
    x, y = axis.axes.transAxes.inverted().transform(pixels)
    axis.set_label_coords(x, y)
