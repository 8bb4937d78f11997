"""Plots with a row for each path, or for each column of prescales. Of too many paths, the highest are shown."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.canvas import Canvas, NothingToDraw
from triggerstudy.display.marks import (
    BLACK_LOOK,
    BLUE,
    CUT_LINE,
    GREY,
    KEY_ENTRY,
    LIMIT_ARROW,
    ORANGE,
    RED,
    Look,
    draw_outer_bars,
    error_bars,
    intervals_of,
    look_of,
    total_intervals_of,
    values_or_limits,
)
from triggerstudy.display.named_axes import name_rows, shifts_within
from triggerstudy.display.style import plain
from triggerstudy.measurements.menus.comparison import Comparison
from triggerstudy.measurements.menus.result import Columns, Menu
from triggerstudy.measurements.shared.cells import unit_of
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.shared.figure_axes import number_text
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.measurements.shared.planes import AXIS_LABELS, Limit, draw_limits
from triggerstudy.stats.estimate import Band, Estimate
from triggerstudy.stats.intervals import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PATHS = 100
_MOST_GROUPS = 8
_RATIO_FOR_LOG = 50  # of the highest rate to the lowest
_LONGEST_NAME = 60
_BAR_HEIGHT = 0.75
_INCHES_PER_POINT = 0.1  # where several share a row
_PURE_LABEL = "Pure: this path alone"


def draw_rates(menu: Menu, canvas: Canvas) -> None:
    """What each path accepts, and what it alone accepts: as bars, or on a logarithmic axis as points."""
    ax = canvas.ax
    figure = cost_figure(menu.total)
    all_totals = clipped_intervals([getattr(path, figure) for path in menu.paths.values()])
    all_names = list(menu.paths)
    names = [all_names[position] for position in highest(all_totals.value)]
    totals = [getattr(menu.paths[name], figure) for name in names]
    pures = [getattr(menu.paths[name], f"pure_{figure}") for name in names]
    whole_menu = getattr(menu.total, figure)
    limits = context_of(menu).limits
    path_limits = _limits_of_paths(limits, names) if figure == "rate" else {}

    rows = np.arange(len(names))
    _name_paths(canvas, names, len(all_names), figure, series=1)
    marks = [*_values_of(limits, figure), *path_limits.values()]
    if _set_figure_axis(canvas, [totals, [whole_menu]], marks):
        # The parts of a bar on this axis would not have the lengths of their shares.
        _reach_down_to(ax, pures)
        _divide_rows(ax)
        _draw_row_points(ax, rows - 0.15, totals, Look(ORANGE, "o", "-"), "All that the path accepts")
        _draw_row_points(ax, rows + 0.15, pures, Look(BLUE, "D", "-"), _PURE_LABEL, markersize=4.5)
    else:
        _draw_split_bars(ax, totals, pures)
    amount = number_text(whole_menu, unit_of(figure))
    ax.axvline(whole_menu.value, label=f"Whole menu: {amount}", gid=KEY_ENTRY, **CUT_LINE)
    draw_limits(ax, limits, x=figure)
    if path_limits:
        style: dict[str, Any] = {"markersize": 14, "markeredgewidth": 2, "color": RED, "gid": KEY_ENTRY}
        ax.plot(list(path_limits.values()), list(path_limits), "|", label="The path's own limit", **style)
    label = canvas.label(menu.name)
    _legend_beside(canvas, f"{label},\nbefore its table's prescales" if menu.columns else label)


def _limits_of_paths(limits: Sequence[Limit], paths: list[str]) -> dict[int, float]:
    """The values of those on `rate(PATH)`, by their rows."""
    rows = {f"rate({path})": row for row, path in enumerate(paths)}
    return {rows[limit.figure]: limit.value for limit in limits if limit.figure in rows}


def _draw_split_bars(ax: "Axes", totals: list[Estimate], pures: list[Estimate]) -> None:
    rows = np.arange(len(totals))
    total = clipped_intervals(totals)
    pure = clipped_intervals(pures).value
    ax.barh(rows, pure, _BAR_HEIGHT, color=BLUE, label=_PURE_LABEL)
    ax.barh(rows, total.value - pure, _BAR_HEIGHT, left=pure, color=ORANGE, label="Shared with other paths")
    ax.errorbar(total.value, rows, xerr=error_bars(total), fmt="none", color="black", linewidth=1)
    draw_outer_bars(ax, rows, total_intervals_of(totals), "black", horizontal=True)


def draw_path_changes(comparison: Comparison, canvas: Canvas) -> None:
    """A row for each path, with a point for each of the compared selections that has it."""
    selections = comparison.entrants
    figure = cost_figure(selections[comparison.reference].total)
    by_path: dict[str, dict[str, Estimate]] = {}
    for name, selection in selections.items():
        for path, performance in selection.rows.items():
            by_path.setdefault(path, {})[name] = getattr(performance, figure)
    all_paths = list(by_path)
    sizes = np.array([max(estimate.value for estimate in own.values()) for own in by_path.values()])
    paths = [all_paths[position] for position in highest(sizes)]
    series = {name: [by_path[path].get(name, Estimate()) for path in paths] for name in selections}

    _name_paths(canvas, paths, len(all_paths), figure, len(series))
    _set_figure_axis(canvas, series.values(), marks=[])
    _draw_named_series(canvas, series)
    _legend_beside(canvas)


def draw_columns(columns: Columns, canvas: Canvas) -> None:
    """The menu's total and its highest groups, with a row for each column."""
    first = next(iter(columns.values()))
    figure = cost_figure(first.total)
    totals = [getattr(column.total, figure) for column in columns.values()]
    groups = {name: [getattr(column.groups[name], figure) for column in columns.values()] for name in first.groups}
    names = list(groups)
    sizes = np.array([max(estimate.value for estimate in values) for values in groups.values()])
    shown = {names[position]: groups[names[position]] for position in highest(sizes, _MOST_GROUPS)}
    limits = context_of(columns).limits

    labels = [f"{plain(name, 30)}:  {number_text(total, unit_of(figure))}" for name, total in zip(columns, totals)]
    name_rows(canvas, labels, _row_height(len(shown)))
    canvas.ax.set_ylabel("Prescale column, and the menu's total")
    canvas.x_shows(figure, AXIS_LABELS[figure])
    _set_figure_axis(canvas, [totals, *shown.values()], _values_of(limits, figure))
    # Larger, and behind them, since a group may lie on top of it.
    _draw_row_points(canvas.ax, np.arange(len(columns)), totals, look_of(BLACK_LOOK), "Whole menu", markersize=8)
    _draw_named_series(canvas, shown)
    draw_limits(canvas.ax, limits, x=figure)
    if len(shown) < len(groups):
        _legend_beside(canvas, f"The highest {len(shown)} of {len(groups)} groups")
    elif len(canvas.legend_entries()) > 1:
        _legend_beside(canvas)


def cost_figure(selection: Performance) -> str:
    """The name of the rate, or of the nearest figure to it that the study has."""
    for name in ("rate", "background_efficiency", "efficiency"):
        if getattr(selection, name).known:
            return name
    raise NothingToDraw("this plot needs signal or background.")


def clipped_intervals(values: Band | Sequence[Estimate]) -> Interval:
    """Negative weights can put a rate below 0."""
    return intervals_of(values).clipped(np.inf)


def highest(values: Array, most: int = _MOST_PATHS) -> Array:
    """The positions of the highest values, from the highest down."""
    return np.argsort(-np.nan_to_num(values), kind="stable")[:most]


def _legend_beside(canvas: Canvas, title: str | None = None) -> None:
    """Room for it inside would be taken from the rows."""
    canvas.legend(title=title, most_inside=0)


def _values_of(limits: Sequence[Limit], figure: str) -> list[float]:
    return [limit.value for limit in limits if limit.figure == figure]


def _row_height(series: int) -> float:
    """In inches."""
    return _INCHES_PER_POINT * np.clip(series, 3, 6)


def _name_paths(canvas: Canvas, shown: list[str], paths: int, figure: str, series: int) -> None:
    """Labels both axes. `paths` is their number with those that are not shown."""
    name_rows(canvas, [canvas.label(name, _LONGEST_NAME) for name in shown], _row_height(series))
    template = f"{{}} (the highest {len(shown)} of {paths} paths)" if len(shown) < paths else "{}"
    canvas.x_shows(figure, AXIS_LABELS[figure], template)


def _set_figure_axis(canvas: Canvas, series: Iterable[list[Estimate]], marks: list[float]) -> bool:
    """Makes the x axis reach the estimates and the marks, and says whether it is logarithmic."""
    ax = canvas.ax
    ax.grid(axis="x", alpha=0.25)
    ax.set_axisbelow(True)
    estimates = [estimate for own in series for estimate in own]
    places = np.append(values_or_limits(clipped_intervals(estimates)), marks)
    positive = places[places > 0]
    if not len(positive):
        positive = np.ones(1)
    end = np.nanmax([*positive, *(estimate.total_interval.high for estimate in estimates)])
    is_log = canvas.is_log("x", usual=positive.max() > _RATIO_FOR_LOG * positive.min())
    if is_log:
        ax.set(xscale="log", xlim=(positive.min() / 3, end * 2))
    else:
        ax.set_xlim(0, 1.05 * end)
    return is_log


def _reach_down_to(ax: "Axes", estimates: list[Estimate]) -> None:
    places = values_or_limits(clipped_intervals(estimates))
    left, _ = ax.get_xlim()
    ax.set_xlim(left=(places[places > 0] / 3).min(initial=left))


def _divide_rows(ax: "Axes") -> None:
    """With faint lines, which tell whose row a point stands in."""
    between = ax.get_yticks()[1:] - 0.5
    ax.hlines(between, 0, 1, transform=ax.get_yaxis_transform(), color=GREY, alpha=0.2, linewidth=0.6, zorder=0)


def _draw_named_series(canvas: Canvas, series: dict[str, list[Estimate]]) -> None:
    _divide_rows(canvas.ax)
    for number, (name, shift) in enumerate(zip(series, shifts_within(len(series), spread=0.7))):
        rows = np.arange(len(series[name])) + shift
        _draw_row_points(canvas.ax, rows, series[name], canvas.look(name, number), canvas.label(name), markersize=4.5)


def _draw_row_points(
    ax: "Axes", rows: Array, estimates: list[Estimate], look: Look, label: str, markersize: float = 5.5
) -> None:
    """On a logarithmic axis, an estimate of zero is an arrow from its upper limit."""
    values = clipped_intervals(estimates)
    is_limit = (values.value == 0) & (values.high > 0) & (ax.get_xscale() == "log")
    style: dict[str, Any] = {"color": look.colour, "linewidth": 1}
    x = np.where(is_limit, np.nan, values.value)
    ax.errorbar(x, rows, xerr=error_bars(values), fmt=look.marker, markersize=markersize, label=label, **style)
    if is_limit.any():
        limits = values.high[is_limit]
        ax.errorbar(limits, rows[is_limit], xerr=LIMIT_ARROW * limits, xuplims=True, fmt="|", capsize=2, **style)
    # A bar from a limit down to zero would hide its arrow, so it has one only if a variation lifts it.
    with_bars = [each if not limit or _can_rise(each) else Estimate() for each, limit in zip(estimates, is_limit)]
    draw_outer_bars(ax, rows, total_intervals_of(with_bars), look.colour, horizontal=True)


def _can_rise(estimate: Estimate) -> bool:
    return estimate.systematic is not None and estimate.systematic.up > 0
