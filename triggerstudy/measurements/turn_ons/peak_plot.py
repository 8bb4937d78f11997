"""The masses of one bin's passing and failing entries, with their background."""

from typing import TYPE_CHECKING

import numpy as np

from triggerstudy.display.canvas import HEIGHT, Canvas, NothingToDraw
from triggerstudy.display.marks import BLUE, GUIDE_LINE, RED, middles
from triggerstudy.display.numbers import Quantity
from triggerstudy.display.style import plain
from triggerstudy.measurements.turn_ons.result import MassHistogram, Peak

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_peak(peak: Peak, canvas: Canvas) -> None:
    """The passing entries above the failing ones."""
    if not peak.has_entries:
        raise NothingToDraw("no entry lies in this bin.")
    ax = canvas.ax
    place = ax.get_subplotspec()
    if place is None:
        raise NothingToDraw("this plot has two panels, and needs the axes of a subplot.")
    grid = place.subgridspec(2, 1, hspace=0.04)
    ax.set_subplotspec(grid[0])
    lower = ax.figure.add_subplot(grid[1], sharex=ax)
    ax.tick_params(labelbottom=False)
    canvas.resize(height=HEIGHT + 1)

    _draw_masses(ax, peak, peak.passing, "Passing")
    _draw_masses(lower, peak, peak.failing, "Failing")
    lower.set(xlabel=canvas.axis_label(peak.mass_label), xlim=(peak.edges[0], peak.edges[-1]))
    lines = [plain(part, 34) for part in peak.labels]
    if peak.efficiency.known:
        lines.append(f"Efficiency: {Quantity(peak.efficiency, '%').text()}")
    ax.text(0.03, 0.94, "\n".join(lines), transform=ax.transAxes, va="top", size=9)
    ax.legend(loc="upper right", fontsize=9)


def _draw_masses(ax: "Axes", peak: Peak, histogram: MassHistogram, name: str) -> None:
    masses = middles(peak.edges)
    errors = np.sqrt(histogram.variances)
    ax.errorbar(masses, histogram.values, errors, fmt="o", color="black", markersize=3, linewidth=0.8, label="Entries")
    is_fitted = np.isfinite(histogram.fit).any()
    if is_fitted:
        ax.plot(masses, histogram.fit, color=BLUE, label="Fit")
    if histogram.background.any():
        ax.plot(masses, histogram.background, "--", color=RED, label="Background" if is_fitted else "Sideband cubic")
    for end in peak.window:
        ax.axvline(end, **GUIDE_LINE)
    top = (histogram.values + errors).max()
    ax.set(ylabel=name, ylim=(min(histogram.values.min(), 0), 1.45 * top if top > 0 else 1))  # room for the text
