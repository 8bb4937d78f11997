"""The planes in which selections are judged: ROC, rejection, purity and rate against efficiency."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.display.canvas import Canvas, NothingToDraw
from triggerstudy.display.drawing import Kinds
from triggerstudy.display.marks import (
    BAND,
    CHOSEN_POINT,
    GREY,
    KEY_ENTRY,
    LIMIT_ARROW,
    LIMIT_DASHES,
    LIMIT_LINE,
    MARKER_OUTLINE,
    OUTER_BAND,
    Look,
    comparison_sign,
    draw_outer_bars,
    error_bars,
    intervals_of,
    label_outer_errors,
    total_intervals_of,
)
from triggerstudy.display.style import plain
from triggerstudy.display.views import RATE_LABEL
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.measurements.shared.spans import Span, span_of
from triggerstudy.stats.estimate import Band, Estimate
from triggerstudy.stats.intervals import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

AXIS_LABELS = {
    "efficiency": "Signal efficiency",
    "background_efficiency": "Background efficiency",
    "rejection_factor": r"Background rejection $1/\varepsilon_\mathrm{B}$",
    "purity": "Purity",
    "rate": RATE_LABEL,
    "f1": "F1",
    "data_efficiency": "Efficiency in data",
}
ALL_CUTS_LOOK = Look("black", "*", "-")
_GOAL = "goal"  # the figure that stands in for the efficiency, where series hold an optimiser's goal under that name
_COMPLETION_LABEL = "Straight to the corner, for the AUC"
_COMPLETION: dict[str, Any] = {"linewidth": 0.9, "linestyle": (0, (1, 1.5)), "zorder": 1.5}
_NESTED_MARK_STEP = 0.9  # how much larger a mark is drawn for each one that lies on top of it
_MOST_NESTED_MARKS = 3
_AT_CORNER = 1e-3
_NOISY_PURITY = 0.01  # below this fraction of its highest efficiency, a curve's purity sets no axis


class Plane(NamedTuple):
    """The names of the figures on the two axes, and the corner that curves leave free for the legend."""

    x: str
    y: str
    free_corner: str


PLANES = {
    "roc": Plane("background_efficiency", "efficiency", "lower right"),
    "rejection": Plane("efficiency", "rejection_factor", "upper right"),
    "purity": Plane("efficiency", "purity", "best"),
    "rate": Plane("rate", "efficiency", "lower right"),
}


class Bands(Protocol):
    """A result, such as a curve, that holds each of its figures as a band of that name."""

    @property
    def efficiency(self) -> Band | None: ...


@frozen
class Series:
    """A line through a curve or through selections, and a marked selection; either may be absent."""

    name: str  # as the study writes it, which finds its label and its look
    line: Bands | Sequence[Performance] = ()
    mark: Performance | None = None
    auc: Estimate | None = None  # for the legend of the ROC plane
    look: Look | None = None  # in place of that of its name
    usual: str | None = None  # our own text, ready for matplotlib, in place of the name
    variable: str | None = None  # that of its thresholds, which lends it a colour


@dataclass(frozen=True)
class Limit:
    """A budget or a working point's condition. It is drawn as a line wherever an axis shows its figure."""

    figure: str
    value: float
    text: str


class _Points(NamedTuple):
    x: Interval
    y: Interval


class _Placed(NamedTuple):
    """A series, with where its line and its mark lie in one plane."""

    series: Series
    line: _Points | None
    mark: _Points | None
    outer_line: _Points | None  # the same with systematic errors, if there are any
    outer_mark: _Points | None


def plane_plots(
    series: Sequence[Series],
    first: str = "roc",
    zoom: bool = False,
    limits: Sequence[Limit] = (),
    goal: str | None = None,
) -> Kinds:
    """A plot for each plane, starting with `first`. The other arguments are those of `draw_plane`."""
    return {kind: partial(draw_plane, kind, series, zoom, limits=limits, goal=goal) for kind in (first, *PLANES)}


def selection_plots(selections: Mapping[str, Performance], limits: Sequence[Limit] = ()) -> Kinds:
    """The planes, with a point for each named selection."""
    series = [Series(name, mark=selection) for name, selection in selections.items()]
    return plane_plots(series, first="rate", zoom=True, limits=limits)


def figure_of(source: Bands | Sequence[Performance], name: str, outer: bool = False) -> Interval | None:
    """One figure along a curve or of some selections, within its physical range; None if it is nowhere known.

    The `outer` intervals hold the systematic errors too, and are None without any.
    """
    if name == "rejection_factor":
        kept = figure_of(source, "background_efficiency", outer)
        if kept is None:
            return None
        with np.errstate(divide="ignore"):
            return Interval(1 / np.abs(kept.value), 1 / np.abs(kept.high), 1 / np.abs(kept.low))  # 1 / -0.0 is -inf
    field = "efficiency" if name == _GOAL else name
    values = [getattr(each, field) for each in source] if isinstance(source, Sequence) else getattr(source, field)
    if not values:
        return None
    interval = total_intervals_of(values) if outer else intervals_of(values)
    if interval is None or not np.isfinite(interval.value).any():
        return None
    if name == _GOAL:  # of any size and sign
        return interval
    return interval.clipped(np.inf if name == "rate" else 1)


def draw_plane(
    kind: str,
    series: Sequence[Series],
    zoom: bool,
    canvas: Canvas,
    title: str | None = None,
    limits: Sequence[Limit] = (),
    goal: str | None = None,
) -> None:
    """Draws the series in one of the `PLANES`.

    Args:
        zoom: Whether the axes cover only where the series lie.
        title: Heads the legend.
        goal: Another label for the efficiency's axis, if the series hold a goal of any size as their efficiency.
    """
    ax = canvas.ax
    plane = PLANES[kind]
    needed = f"{plane.x} and {plane.y}".replace("_", " ")
    if goal is not None:
        plane = plane._replace(x=_GOAL) if plane.x == "efficiency" else plane._replace(y=_GOAL)
    placed = _place(series, plane)
    if not placed:
        raise NothingToDraw(f"this plot needs {needed}.")

    earlier = sum(line.get_gid() == "series" for line in ax.lines)  # of other results on the same axes
    canvas.x_shows(plane.x, AXIS_LABELS.get(plane.x, goal))
    canvas.y_shows(plane.y, AXIS_LABELS.get(plane.y, goal))
    _set_axes(canvas, plane, placed, limits, zoom, keep_view=earlier > 0)
    is_completed = False
    for number, each in enumerate(placed, earlier):
        label = canvas.label(each.series.name, usual=each.series.usual)
        look = each.series.look or canvas.look(each.series.name, number, each.series.variable)
        auc = each.series.auc.value if each.series.auc else np.nan
        has_auc = kind == "roc" and np.isfinite(auc)
        if has_auc:
            label += f" (AUC {auc:.3f})"
        if each.series.look and _is_in_legend(ax, label):
            label = ""  # the whole selection, which each of the curves brings along
        hidden = sum(_marks_coincide(each, later) for later in placed[number - earlier + 1 :])
        _draw_series(ax, each, look, label, mark_scale=1 + min(hidden, _MOST_NESTED_MARKS) * _NESTED_MARK_STEP)
        if has_auc:
            is_completed |= _draw_completion(ax, each.line, look)
    draw_limits(ax, limits, x=plane.x, y=plane.y)
    if is_completed and not _is_in_legend(ax, _COMPLETION_LABEL):
        ax.plot([], [], color="black", label=_COMPLETION_LABEL, gid=KEY_ENTRY, **_COMPLETION)
    if kind == "roc" and not earlier and goal is None:
        _draw_random_guess(ax)
    canvas.legend(plane.free_corner, title)


def draw_limits(ax: "Axes", limits: Sequence[Limit], x: str | None = None, y: str | None = None) -> None:
    """A line for each limit on the figure that the x or the y axis shows."""
    for limit, dashes in zip(limits, cycle(LIMIT_DASHES)):
        label = comparison_sign(plain(limit.text, 40))
        if limit.figure in (x, y) and not _is_in_legend(ax, label):
            draw_line = ax.axvline if limit.figure == x else ax.axhline
            draw_line(limit.value, linestyle=dashes, label=label, gid=KEY_ENTRY, **LIMIT_LINE)


def _is_in_legend(ax: "Axes", label: str) -> bool:
    return any(line.get_label() == label for line in ax.lines)


def _place(series: Sequence[Series], plane: Plane) -> list[_Placed]:
    """The series that have anything to show in this plane."""
    placed = []
    for each in series:
        line = _points(each.line, plane)
        if line and np.isfinite(line.x.value + line.y.value).sum() < 2:
            line = None
        marked = [each.mark] if each.mark else []
        mark = _points(marked, plane)
        if line or mark:
            outer_line = _points(each.line, plane, outer=True) if line else None
            placed.append(_Placed(each, line, mark, outer_line, _points(marked, plane, outer=True)))
    return placed


def _points(source: Bands | Sequence[Performance], plane: Plane, outer: bool = False) -> _Points | None:
    x = figure_of(source, plane.x, outer)
    y = figure_of(source, plane.y, outer)
    return _Points(x, y) if x and y else None


def _set_axes(
    canvas: Canvas, plane: Plane, placed: list[_Placed], limits: Sequence[Limit], zoom: bool, keep_view: bool
) -> None:
    """With `keep_view`, what the axes already show stays in view."""
    ax = canvas.ax
    marks = [each.outer_mark or each.mark for each in placed if each.mark]
    x_values = [np.array([limit.value for limit in limits if limit.figure == plane.x])]
    y_values = [np.array([limit.value for limit in limits if limit.figure == plane.y])]
    for each in placed:
        points = each.line
        if points is None:
            continue
        # The errors at a curve's tight end, where few events are left, would squeeze the rest.
        with_errors = zoom and isinstance(each.series.line, Sequence)
        x_values.append(_reach(points.x, with_errors))
        is_steady = points.x.value >= _NOISY_PURITY * np.nanmax(points.x.value)
        y_values.append(_reach(points.y.at(is_steady) if plane.y == "purity" else points.y, with_errors))
    for points in marks:
        # A value of zero or infinity is drawn at its limit.
        x_values.append(_reach(points.x, zoom or not points.x.value.any()))
        y_values.append(_reach(points.y, zoom or np.isinf(points.y.value).any()))

    x = span_of(plane.x, np.concatenate(x_values), zoom, canvas.view("x").log)
    y = span_of(plane.y, np.concatenate(y_values), zoom, canvas.view("y").log)
    if keep_view:
        x = x.joined(Span(*ax.get_xlim(), ax.get_xscale()))
        y = y.joined(Span(*ax.get_ylim(), ax.get_yscale()))
    ax.set(xscale=x.scale, xlim=(x.low, x.high))
    ax.set(yscale=y.scale, ylim=(y.low, y.high))
    canvas.set_views()  # bands and upper limits depend on them


def _reach(interval: Interval, with_errors: bool) -> Array:
    """The numbers that an axis must show."""
    return np.concatenate(interval) if with_errors else interval.value


def _marks_coincide(one: _Placed, other: _Placed) -> bool:
    """As those of two menus that accept the same events. The lower one is then drawn larger, so that it shows."""
    if one.mark is None or other.mark is None:
        return False
    return all(np.allclose(own.value, theirs.value, rtol=1e-3, atol=0) for own, theirs in zip(one.mark, other.mark))


def _draw_series(ax: "Axes", placed: _Placed, look: Look, label: str, mark_scale: float) -> None:
    if placed.line:
        is_drawn = np.isfinite(placed.line.x.value + placed.line.y.value)
        if ax.get_xscale() == "log":
            is_drawn &= placed.line.x.value > 0  # a line from zero would run level, at the next point's efficiency
        x = placed.line.x.at(is_drawn)
        y = placed.line.y.at(is_drawn)
        dots = "." if isinstance(placed.series.line, Sequence) else ""
        ax.plot(x.value, y.value, marker=dots, color=look.colour, linestyle=look.dashes)
        if is_drawn.any():
            _draw_band(ax, x, y, facecolor=look.colour, **BAND)
        if is_drawn.any() and placed.outer_line:
            outer = placed.outer_line
            _draw_band(ax, outer.x.at(is_drawn), outer.y.at(is_drawn), facecolor=look.colour, **OUTER_BAND)
            label_outer_errors(ax)
    if placed.mark:
        _draw_mark(ax, placed.mark, look, mark_scale)
    if placed.outer_mark:
        x, y = placed.outer_mark
        draw_outer_bars(ax, x.value, y, look.colour)
        draw_outer_bars(ax, y.value, x, look.colour, horizontal=True)
    # One entry in the legend stands for both.
    marker = look.marker if placed.mark else ""
    dashes = look.dashes if placed.line else "none"
    ax.plot([], [], marker=marker, color=look.colour, linestyle=dashes, label=label, gid="series", **MARKER_OUTLINE)


def _draw_band(ax: "Axes", x: Interval, y: Interval, **style: Any) -> None:
    """The union of the errors in each direction, as one shape."""
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    # Zero and infinity have no place on a logarithmic axis, so the band is cut off well outside the view.
    lower_left, upper_right = ax.viewLim.get_points()
    vertical = np.column_stack([np.append(x.value, x.value[::-1]), np.append(y.high, y.low[::-1])])
    horizontal = np.column_stack([np.append(x.low, x.high[::-1]), np.append(y.value, y.value[::-1])])
    outlines = [_clockwise(np.clip(outline, lower_left / 10, upper_right * 10)) for outline in (vertical, horizontal)]
    shape = Path.make_compound_path(*map(Path, outlines))
    ax.add_artist(PathPatch(shape, in_layout=False, **style))


def _clockwise(outline: Array) -> Array:
    """Outlines that ran opposite ways would leave a hole where they overlap."""
    x, y = outline.T
    area = np.sum(x * np.roll(y, 1) - y * np.roll(x, 1))
    return outline if area > 0 else outline[::-1]


def _draw_mark(ax: "Axes", mark: _Points, look: Look, scale: float) -> None:
    x, y = mark
    style = {"marker": look.marker, "color": look.colour, **CHOSEN_POINT}
    style["markersize"] *= scale
    if look == ALL_CUTS_LOOK:
        style["markersize"] *= 2  # a star has little ink
    if np.isinf(y.value).any():  # no background passes: a lower limit
        ax.errorbar(x.value, y.low, y.low / (1 - LIMIT_ARROW) - y.low, error_bars(x), lolims=True, **style)
    elif ax.get_xscale() == "log" and not x.value.any():
        ax.errorbar(x.high, y.value, error_bars(y), x.high * LIMIT_ARROW, xuplims=True, **style)
    else:
        ax.errorbar(x.value, y.value, error_bars(y), error_bars(x), **style)


def _draw_completion(ax: "Axes", line: _Points | None, look: Look) -> bool:
    """Joins the ends of a ROC curve to the corners, and says whether either end needed that.

    Events that no threshold divides count as tied, so the AUC includes the area under these straight lines.
    """
    if line is None:
        return False
    points = np.column_stack([line.x.value, line.y.value])
    points = points[np.isfinite(points).all(axis=1)]
    is_drawn = False
    for lower, upper in ((np.zeros(2), points[0]), (points[-1], np.ones(2))):
        if np.abs(upper - lower).max() > _AT_CORNER:
            # Many points, so that it stays true on a logarithmic axis.
            x, y = (lower + np.geomspace(1e-6, 1, 200)[:, np.newaxis] * (upper - lower)).T
            ax.plot(x, y, color=look.colour, gid="completion", **_COMPLETION)
            is_drawn = True
    return is_drawn


def _draw_random_guess(ax: "Axes") -> None:
    lowest_efficiency, _ = ax.get_ylim()
    _, highest_background = ax.get_xlim()
    if lowest_efficiency < highest_background:
        # Many points, so that it stays true on a logarithmic axis, also one that the user sets afterwards.
        diagonal = np.geomspace(1e-12, 1, 400)
        ax.plot(diagonal, diagonal, color=GREY, alpha=0.6, linewidth=0.8, label="Random guess", zorder=1, gid=KEY_ENTRY)
