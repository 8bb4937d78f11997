"""Plots of a grid scan: a line with its band along one parameter, and a heat map with contours over two."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.canvas import HEIGHT, WIDTH, Canvas
from triggerstudy.display.drawing import Kinds
from triggerstudy.display.labels import wrapped
from triggerstudy.display.marks import BAND, middles
from triggerstudy.display.shown import plots_of
from triggerstudy.grid_scan.figures import unit_for
from triggerstudy.grid_scan.request import CUTS, menu_and_path
from triggerstudy.grid_scan.result import GridScan, shown_figures
from triggerstudy.measurements.shared.context import ALL_CUTS, context_of
from triggerstudy.measurements.shared.figure_axes import colour_scale, figure_text
from triggerstudy.measurements.shared.formulas import split_name
from triggerstudy.measurements.shared.planes import Limit, draw_limits

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.path import Path
    from matplotlib.transforms import Bbox

# These fall steeply with a threshold, so they go on a logarithmic scale once they span this factor.
_STEEP_FIGURES = ("rate", "background_efficiency", "false_alarm_rate", "rejection_factor", "background_yield", "yield")
_LOGARITHMIC_SPAN = 30
_MOST_DOTTED_VALUES = 30
_MOST_LABELLED_VALUES = 8  # up to here, an axis has a tick at each value
_MOST_VECTOR_CELLS = 400  # more would make a PDF slow
_MOST_CONTOURS = 8
_MOST_LINES = 20
_BUDGET_COLOUR = "#ff7f66"
_LABEL_CLEARANCE = 0.05  # inches


class _Contour(NamedTuple):
    path: "Path"
    text: str
    colour: str


@plots_of.register
def scan_plots(scan: GridScan, contours: str | None = "rate") -> Kinds:
    """One for each figure of the first selection. Those that its table shows come first."""
    figures = dict.fromkeys([*shown_figures(scan), *scan.figures])
    if len(scan.parameters) == 1:
        return {figure: partial(draw_line, scan, figure) for figure in figures}
    if contours == "rate" and "rate" not in scan.figures:
        contours = "background_efficiency" if "background_efficiency" in scan.figures else None
    return {figure: partial(draw_map, scan, figure, contours) for figure in figures}


def draw_line(scan: GridScan, figure: str, canvas: Canvas) -> None:
    """Signal points are alternatives, so each has a line of its own for the efficiency."""
    ax = canvas.ax
    ((parameter, values),) = scan.parameters.items()
    points = list(context_of(scan).signal_points)
    # A scan has the efficiency of a labelled sample only with its background in it.
    are_pure = all(scan.samples[name].role == "signal" for name in points)
    is_by_point = figure == "efficiency" and are_pure and 1 < len(points) <= _MOST_LINES
    if is_by_point:
        bands = {name: scan.figures.get(f"efficiency({name})") for name in points}
    else:
        bands = {scan.selection: scan[figure]}
    for number, (name, band) in enumerate(bands.items()):
        if band is not None:
            own_name = name if is_by_point else _name_parts(scan)[-1]  # a path has its own look
            look = canvas.look(own_name, number, None if is_by_point else parameter)
            marker = look.marker if len(values) <= _MOST_DOTTED_VALUES else ""
            label = canvas.label(name) if is_by_point else _selection_text(scan, canvas)
            ax.plot(values, band.value, color=look.colour, ls=look.dashes, marker=marker, markersize=4, label=label)
            ax.fill_between(values, band.low, band.high, color=look.colour, **BAND)

    canvas.x_shows(parameter)
    canvas.y_shows(figure, _figure_text(scan, figure, canvas), pooled=not is_by_point)
    if canvas.is_log("y", usual=_is_logarithmic(figure, scan[figure].value)):
        ax.set_yscale("log", nonpositive="mask" if (scan[figure].low > 0).all() else "clip")
    draw_limits(ax, _limits_of(scan), y=figure)
    ax.margins(x=0.02)
    canvas.legend("upper right", _selection_text(scan, canvas) if is_by_point else None)


def _selection_text(scan: GridScan, canvas: Canvas) -> str:
    if scan.selection == CUTS:
        return canvas.label(CUTS, usual=ALL_CUTS)
    return ": ".join(canvas.label(name) for name in _name_parts(scan))


def _menu_and_path(scan: GridScan) -> tuple[str | None, str | None]:
    """Of the first selection. The cuts have neither, and a whole menu has no path."""
    return menu_and_path(scan.selection, scan.definition.get("menus") or ())


def _name_parts(scan: GridScan) -> list[str]:
    """For a path, its menu's name and its own. Any other selection has one name."""
    menu, path = _menu_and_path(scan)
    return [menu, path] if menu and path else [scan.selection]


def _limits_of(scan: GridScan) -> list[Limit]:
    """The budgets of the first selection. A path's is that on `rate(PATH)`."""
    menu, path = _menu_and_path(scan)
    limits = context_of(scan).of_menu(menu).limits
    if path:
        return [replace(limit, figure="rate") for limit in limits if limit.figure == f"rate({path})"]
    return limits


def draw_map(scan: GridScan, figure: str, contours: str | None, canvas: Canvas) -> None:
    """The first parameter runs along x. A cell without a value, or with zero on a logarithmic scale, stays blank."""
    ax = canvas.ax
    x_name, y_name = scan.parameters
    x, y = scan.parameters.values()
    values = scan[figure].value
    scale = colour_scale(canvas, figure, values, is_log=_is_logarithmic(figure, values))
    is_log = scale["norm"] == "log"
    mesh = ax.pcolormesh(
        _cell_edges(x),
        _cell_edges(y),
        values.T,
        cmap="viridis",
        rasterized=values.size > _MOST_VECTOR_CELLS,
        **scale,
    )
    canvas.x_shows(x_name)
    canvas.y_shows(y_name)
    for axis, ticks in ((ax.xaxis, x), (ax.yaxis, y)):
        are_well_apart = np.diff(ticks).min(initial=np.inf) > np.ptp(ticks) / 10
        if len(ticks) <= _MOST_LABELLED_VALUES and are_well_apart:
            axis.set_ticks(ticks)
            axis.set_ticks([], minor=True)
    canvas.resize(WIDTH + 1.4, HEIGHT)
    canvas.set_views()  # the contours' labels are placed for them

    remarks = [_selection_text(scan, canvas)]
    if contours is not None and _draw_contours(ax, scan, contours):
        contours_label = canvas.axis_label(contours, figure_text(canvas, contours))
        remarks.append(f"Contours: {contours_label.removesuffix(' [Hz]')}")  # each contour's label has its unit
    if np.isnan(values).any() or (is_log and not values.all()):
        remarks.append("Blank: zero or undefined" if is_log else "Blank: undefined")
    label = wrapped(canvas.axis_label(figure, _figure_text(scan, figure, canvas)) + "\n" + ". ".join(remarks), 50)
    ax.figure.colorbar(mesh, ax=ax, pad=0.02).set_label(label, size=11, loc="center")


def _draw_contours(ax: "Axes", scan: GridScan, figure: str) -> bool:
    """At round numbers, and in red at each budget. It says whether there were any to draw."""
    from matplotlib.patheffects import withStroke

    x, y = scan.parameters.values()
    values = scan[figure].value.T
    if min(values.shape) < 2:
        return False
    unit = unit_for(figure, scan.samples)
    texts = {level: _level_text(level, unit) for level in _round_levels(figure, values).tolist()}
    budgets = {}
    for limit in _limits_of(scan):
        if limit.figure == figure and np.nanmin(values) < limit.value < np.nanmax(values):
            budgets[limit.value] = limit.text
    texts |= budgets
    levels = sorted(texts)
    if not levels:
        return False
    heights = np.array(levels)
    if _is_logarithmic(figure, values):
        # Between two points, such a figure is nearer to an exponential than to a line. Zero lies below every level.
        lowest = values[values > 0].min() / 2
        values = np.log(np.maximum(values, lowest))
        heights = np.log(heights)
    colours = [_BUDGET_COLOUR if level in budgets else "white" for level in levels]
    lines = ax.contour(x, y, values, heights, colors=colours, linewidths=1.5, linestyles="solid")
    # Outlined, so that they show on both ends of the colour scale.
    lines.set_path_effects([withStroke(linewidth=2.5, foreground="black")])
    drawn = [_Contour(path, texts[level], colour) for path, level, colour in zip(lines.get_paths(), levels, colours)]
    budgets_first = sorted(drawn, key=lambda contour: contour.colour != _BUDGET_COLOUR)
    _label_contours(ax, budgets_first)
    return True


def _label_contours(ax: "Axes", contours: list[_Contour]) -> None:
    """Puts each label near its contour's middle, clear of the frame and of earlier labels. `clabel` lets them clash."""
    taken: list[Bbox] = []
    for path, text, colour in contours:
        box = {"facecolor": colour, "edgecolor": "black", "linewidth": 0.5, "boxstyle": "round,pad=0.15"}
        label = ax.text(0, 0, text, ha="center", va="center", size=9, bbox=box, gid="contour")
        points = np.asarray(path.interpolated(4).vertices)
        from_middle = np.argsort(np.abs(np.arange(len(points)) - len(points) / 2))
        for point in points[from_middle]:
            label.set_position(point)
            extent = label.get_window_extent().padded(_LABEL_CLEARANCE * ax.figure.dpi)
            is_inside = ax.bbox.contains(*extent.min) and ax.bbox.contains(*extent.max)
            if is_inside and not extent.count_overlaps(taken):
                taken.append(extent)
                break
        else:
            label.remove()


def _round_levels(figure: str, values: Array) -> Array:
    """Round numbers that lie strictly within the values."""
    from matplotlib.ticker import MaxNLocator

    highest = np.nanmax(values)
    if not _is_logarithmic(figure, values):
        lowest = np.nanmin(values)
        levels = np.array(MaxNLocator(_MOST_CONTOURS - 1, steps=[1, 2, 5, 10]).tick_values(lowest, highest))
        return levels[(lowest < levels) & (levels < highest)]
    lowest = values[values > 0].min()
    decades = 10 ** np.arange(np.floor(np.log10(lowest)), np.ceil(np.log10(highest)))
    for multiples in ([1, 2, 5], [1, 3], [1]):
        levels = np.outer(decades, multiples).ravel()
        levels = levels[(lowest < levels) & (levels < highest)]
        if len(levels) <= _MOST_CONTOURS:
            break
    return levels


def _level_text(level: float, unit: str) -> str:
    from matplotlib.ticker import EngFormatter

    if unit == "Hz":
        return EngFormatter(unit="Hz").format_data(level)
    return f"{100 * level:g} %" if unit == "%" else f"{level:g}"


def _is_logarithmic(figure: str, values: Array) -> bool:
    positive = values[values > 0]
    if split_name(figure).figure not in _STEEP_FIGURES or not len(positive) or (values < 0).any():
        return False
    return bool(positive.max() > _LOGARITHMIC_SPAN * positive.min())


def _figure_text(scan: GridScan, figure: str, canvas: Canvas) -> str:
    text = figure_text(canvas, figure)
    is_yield_in_hertz = figure != "rate" and unit_for(figure, scan.samples) == "Hz"
    return f"{text} [Hz]" if is_yield_in_hertz else text


def _cell_edges(values: Array) -> Array:
    """Half-way between the values, and as far again beyond the outermost."""
    if len(values) == 1:
        return values[0] + np.array([-0.5, 0.5])
    inner = middles(values)
    return np.concatenate([[2 * values[0] - inner[0]], inner, [2 * values[-1] - inner[-1]]])
