"""Plots of a grid scan: a line with its band along one parameter, and a heat map with contours over two."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.canvas import HEIGHT, RATE_LABEL, WIDTH, Canvas
from triggerstudy.display.drawing import Kinds
from triggerstudy.display.marks import BAND, middles
from triggerstudy.display.shown import plots_of
from triggerstudy.display.style import plain
from triggerstudy.grid_scan.figures import label_of, unit_for
from triggerstudy.grid_scan.result import GridScan, shown_figures
from triggerstudy.measurements.shared.formulas import split_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# These fall steeply with a threshold, so they go on a logarithmic scale once they span this factor.
_STEEP_FIGURES = ("rate", "background_efficiency", "false_alarm_rate", "rejection_factor", "background_yield", "yield")
_LOGARITHMIC_SPAN = 30
_MOST_DOTTED_VALUES = 30
_MOST_LABELLED_VALUES = 8  # up to here, an axis has a tick at each value
_MOST_VECTOR_CELLS = 400  # more would make a PDF slow
_MOST_CONTOURS = 8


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
    ax = canvas.ax
    band = scan[figure]
    ((parameter, values),) = scan.parameters.items()
    dots = "o" if len(values) <= _MOST_DOTTED_VALUES else ""
    # The axes' own cycle of colours tells apart several scans that are drawn on them.
    (line,) = ax.plot(values, band.value, marker=dots, markersize=4, label=plain(scan.selection))
    ax.fill_between(values, band.low, band.high, color=line.get_color(), **BAND)
    if _is_logarithmic(figure, band.value):
        ax.set_yscale("log", nonpositive="mask" if (band.low > 0).all() else "clip")
    ax.set(xlabel=plain(parameter), ylabel=_axis_label(scan, figure))
    ax.margins(x=0.02)
    canvas.legend("best")


def draw_map(scan: GridScan, figure: str, contours: str | None, canvas: Canvas) -> None:
    """The first parameter runs along x. A cell without a value, or with zero on a logarithmic scale, stays blank."""
    ax = canvas.ax
    (x_name, x), (y_name, y) = scan.parameters.items()
    values = scan[figure].value
    mesh = ax.pcolormesh(
        _cell_edges(x),
        _cell_edges(y),
        values.T,
        cmap="viridis",
        norm="log" if _is_logarithmic(figure, values) else None,
        rasterized=values.size > _MOST_VECTOR_CELLS,
    )
    ax.figure.colorbar(mesh, ax=ax, pad=0.02).set_label(_axis_label(scan, figure), size=11.5)
    ax.set(xlabel=plain(x_name), ylabel=plain(y_name))
    for axis, ticks in ((ax.xaxis, x), (ax.yaxis, y)):
        if len(ticks) <= _MOST_LABELLED_VALUES:
            axis.set_ticks(ticks)
            axis.set_ticks([], minor=True)
    caption = f"Selection: {plain(scan.selection, 30)}."
    if contours is not None and _draw_contours(ax, scan, contours):
        caption += f" Contours: {plain(label_of(contours), 30)}."
    if np.ma.is_masked(mesh.norm(np.ma.masked_invalid(values))):
        caption += " Blank: zero or undefined."
    ax.annotate(caption, (0.5, -0.3), xycoords=ax.xaxis.label, ha="center", va="top", size=9.5)
    canvas.resize(WIDTH + 1, HEIGHT)


def _draw_contours(ax: "Axes", scan: GridScan, figure: str) -> bool:
    """Says whether there were any to draw."""
    from matplotlib.patheffects import withStroke

    x, y = scan.parameters.values()
    values = scan[figure].value.T
    levels = _round_levels(figure, values)
    if min(values.shape) < 2 or not len(levels):
        return False
    heights = levels
    if _is_logarithmic(figure, values):
        # Between two points, such a figure is nearer to an exponential than to a line. Zero lies below every level.
        lowest = values[values > 0].min() / 2
        values = np.log(np.maximum(values, lowest))
        heights = np.log(levels)
    lines = ax.contour(x, y, values, heights, colors="white", linewidths=1.1, linestyles="solid")
    unit = unit_for(figure, scan.samples)
    texts = {height: _level_text(level, unit) for height, level in zip(heights, levels)}
    # Outlined, so that they show on both ends of the colour scale.
    lines.set_path_effects([withStroke(linewidth=2.2, foreground="black")])
    for label in ax.clabel(lines, fmt=texts, fontsize=10):
        label.set_path_effects([withStroke(linewidth=2, foreground="black")])
    return True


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


def _axis_label(scan: GridScan, figure: str) -> str:
    if figure == "rate":
        return RATE_LABEL
    label = plain(label_of(figure), 48)
    return f"{label} [Hz]" if unit_for(figure, scan.samples) == "Hz" else label


def _cell_edges(values: Array) -> Array:
    """Half-way between the values, and as far again beyond the outermost."""
    if len(values) == 1:
        return values[0] + np.array([-0.5, 0.5])
    inner = middles(values)
    return np.concatenate([[2 * values[0] - inner[0]], inner, [2 * values[-1] - inner[-1]]])
