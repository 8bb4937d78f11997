"""Places a legend where it covers nothing: in a free corner, in headroom made for it, or beside the axes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from triggerstudy.base.frozen import frozen
from triggerstudy.display.obstacles import Obstacles, shorten_guides
from triggerstudy.display.panels import ratio_panels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.legend import Legend
    from matplotlib.transforms import Bbox

MOST_INSIDE = 12
_LOCATIONS = ("upper right", "upper left", "lower right", "lower left", "upper center", "center right", "center left")
_MOST_COLUMNS = 3
_LEAST_SHARE = 0.55  # of the axes' height, that headroom must leave for what is drawn
_LEAST_WIDTH = 0.4  # the same of their width, with a legend beside them
_SHARE_STEP = 0.03
_FEW_ENTRIES = 4  # more are set in smaller type
_SMALL_TYPE = 9.5
_MARGIN = 9  # points between the frame and the legend, which clears the ticks
_CLEARANCE = 5  # points between the legend and what is drawn, which clears a marker
_HIGHEST_FRACTION = 1.1  # an axis that ends between 1 and this shows fractions
_LONG_TICK_LABEL = 8  # characters


@frozen
class LegendRequest:
    """A drawing's wishes. With more entries than `most_inside`, the legend stands beside the axes."""

    location: str
    title: str | None
    most_inside: int

    def under(self, text: str | None) -> "LegendRequest":
        """With this text above its title."""
        return replace(self, title="\n".join(line for line in (text, self.title) if line) or None)


@dataclass
class Room:
    """What was changed to make room for a legend. It is given back before another result is drawn on the axes."""

    may_resize: bool = False  # whether the figure is our own
    added_width: float = 0  # inches
    narrowing: float = 1  # the factor on the axes' width, in a user's figure
    usual_top: float | None = None
    raised_top: float | None = None
    has_fixed_ticks: bool = False

    def give_back(self, ax: "Axes") -> None:
        if self.added_width:
            figure = ax.get_figure(root=True)
            assert figure
            figure.set_figwidth(figure.get_figwidth() - self.added_width)
        if self.narrowing < 1:
            _scale_width(ax, 1 / self.narrowing)
        if self.has_fixed_ticks:
            ax.set_yscale(ax.get_yscale())  # which brings back its usual ticks
        _, top = ax.get_ylim()
        if top == self.raised_top:
            ax.set_ylim(top=self.usual_top)
        self.added_width = 0
        self.narrowing = 1
        self.raised_top = None
        self.has_fixed_ticks = False


class _Place(NamedTuple):
    location: Any  # one of `_LOCATIONS`
    share: float  # of the axes' height, that is left for their present range


class _Candidate(NamedTuple):
    """A legend of some number of columns, at the best place for it."""

    place: _Place
    legend: "Legend"
    box: "Bbox"  # what it covers, in fractions of the axes


def least_size(ax: "Axes") -> "Bbox":
    """The axes' box in pixels. A layout that is still to come enlarges it, unless long names stand beside it."""
    from matplotlib.ticker import FixedLocator
    from matplotlib.transforms import Bbox

    width = ax.bbox.width
    if isinstance(ax.yaxis.get_major_locator(), FixedLocator):
        names = [label for label in ax.get_yticklabels() if len(label.get_text()) > _LONG_TICK_LABEL]
        width -= max((label.get_window_extent().width for label in names), default=0)
    return Bbox.from_bounds(0, 0, max(width, ax.bbox.width / 3), ax.bbox.height)


def place_legend(ax: "Axes", handles: list[Any], request: LegendRequest, room: Room, may_raise_top: bool) -> None:
    """No layout is needed for it: a legend that is clear in axes of their `least_size` is clear in larger ones."""
    if len(handles) <= request.most_inside:
        is_placed = _place_inside(ax, handles, request, room, may_raise_top)
        if is_placed:
            return
    _place_beside(ax, handles, request, room)


def _place_inside(ax: "Axes", handles: list[Any], request: LegendRequest, room: Room, may_raise_top: bool) -> bool:
    """With the number of columns that needs the least headroom. It says whether there was a place."""
    obstacles = Obstacles(ax)
    size = least_size(ax)
    found = []
    most_columns = min(_MOST_COLUMNS, math.ceil(len(handles) / 2))
    for columns in range(1, most_columns + 1):
        legend = _legend(ax, handles, request.title, columns)
        boxes = _boxes_at_locations(legend, size, request.location)
        if not boxes:
            break
        place = next(_free_places(boxes, obstacles, may_raise_top), None)
        if place:
            found.append(_Candidate(place, legend, boxes[place.location]))
            if place.share == 1:
                break
    if not found:
        return False
    place, legend, box = max(found, key=lambda candidate: candidate.place.share)
    legend.set_loc(place.location)
    legend.set_in_layout(False)
    ax.legend_ = legend
    if place.share < 1:
        _raise_top(ax, place.share, room)
    if place.location.startswith("upper"):
        shorten_guides(ax, box)
    return True


def _legend(ax: "Axes", handles: list[Any], title: str | None, columns: int, anchor: Any = None) -> "Legend":
    from matplotlib import rcParams

    size = rcParams["legend.fontsize"] if len(handles) <= _FEW_ENTRIES else _SMALL_TYPE
    return ax.legend(
        handles=handles,
        title=title,
        ncols=columns,
        alignment="left",
        fontsize=size,
        title_fontsize=size + 0.5,
        columnspacing=1,
        labelspacing=0.4,
        borderpad=0,
        borderaxespad=_MARGIN / size,
        loc="upper left",
        bbox_to_anchor=anchor,
    )


def _boxes_at_locations(legend: "Legend", size: "Bbox", preferred: str) -> dict[str, "Bbox"]:
    """What the legend would cover at each, in fractions of the axes. There are none if it is too large for them."""
    from matplotlib.transforms import Bbox

    pixels_per_point = legend.axes.figure.dpi / 72
    extent = legend.get_window_extent()
    if extent.width + 2 * _MARGIN * pixels_per_point > size.width:
        return {}
    around = (_MARGIN + _CLEARANCE) * pixels_per_point
    width = (extent.width + around) / size.width
    height = (extent.height + around) / size.height
    if height >= 1:
        return {}
    lefts = {"left": 0, "center": (1 - width) / 2, "right": 1 - width}
    bottoms = {"lower": 0, "center": (1 - height) / 2, "upper": 1 - height}
    boxes = {}
    preferred_first = sorted(_LOCATIONS, key=lambda location: location != preferred)
    for location in preferred_first:
        vertical, horizontal = location.split()
        boxes[location] = Bbox.from_bounds(lefts[horizontal], bottoms[vertical], width, height)
    return boxes


def _free_places(boxes: dict[str, "Bbox"], obstacles: Obstacles, may_raise_top: bool) -> Iterator[_Place]:
    """From the best to the worst."""
    from matplotlib.transforms import Bbox

    for location, box in boxes.items():
        if not obstacles.touch(box, with_guides=not location.startswith("upper")):
            yield _Place(location, 1)
    if may_raise_top:
        for share in np.arange(1 - _SHARE_STEP, _LEAST_SHARE, -_SHARE_STEP):
            for location, box in boxes.items():
                in_present_range = Bbox(box.get_points() / [1, share])
                if location.startswith("upper") and not obstacles.touch(in_present_range, with_guides=False):
                    yield _Place(location, share)


def _raise_top(ax: "Axes", share: float, room: Room) -> None:
    """Leaves the present range this share of the axes' height. An axis of fractions gets no ticks above 1."""
    bottom, top = ax.get_ylim()
    scale = ax.yaxis.get_transform()
    start, end = scale.transform([bottom, top])
    (raised,) = scale.inverted().transform([start + (end - start) / share])
    ax.set_ylim(bottom, raised)
    room.usual_top = top
    room.raised_top = raised
    if bottom < 1 <= top <= _HIGHEST_FRACTION:
        ax.set_yticks([tick for tick in ax.get_yticks() if bottom <= tick <= 1 + 1e-9])
        room.has_fixed_ticks = True


def _place_beside(ax: "Axes", handles: list[Any], request: LegendRequest, room: Room) -> None:
    """In as many columns as make it no higher than the axes."""
    corner = (1, 1)
    legend = _legend(ax, handles, request.title, 1, corner)
    columns = math.ceil(legend.get_window_extent().height / ax.bbox.height)
    if columns > 1:
        legend = _legend(ax, handles, request.title, columns, corner)
    figure = ax.get_figure(root=True)
    assert figure
    inches = legend.get_window_extent().width / figure.dpi + _MARGIN / 72
    if room.may_resize:
        room.added_width = inches
        figure.set_figwidth(figure.get_figwidth() + inches)
    elif figure.get_layout_engine() is None:  # a layout would make the axes narrower by itself
        room.narrowing = max(1 - inches * figure.dpi / ax.bbox.width, _LEAST_WIDTH)
        _scale_width(ax, room.narrowing)


def _scale_width(ax: "Axes", factor: float) -> None:
    """Of the axes and their ratio panel."""
    for each in (ax, *ratio_panels(ax)):
        each.set_position(each.get_position().shrunk(factor, 1))
