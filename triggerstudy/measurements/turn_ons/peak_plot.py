"""The masses of one bin's passing and failing entries, with their background."""

from typing import TYPE_CHECKING

import numpy as np

from triggerstudy.display.canvas import HEIGHT, Canvas, NothingToDraw
from triggerstudy.display.marks import BLUE, GUIDE_LINE, KEY_ENTRY, RED, middles
from triggerstudy.display.views import fit_heights
from triggerstudy.measurements.shared.figure_axes import number_text
from triggerstudy.measurements.turn_ons.plot_parts import title_of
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

    canvas.x_shows(peak.mass_label)
    lower.set(xlabel=ax.get_xlabel(), xlim=(peak.edges[0], peak.edges[-1]))
    ax.set_xlabel("")
    is_log = canvas.is_log("y")
    _draw_masses(ax, peak, peak.passing, "Passing", is_log)
    _draw_masses(lower, peak, peak.failing, "Failing", is_log)
    canvas.legend("upper left", _title(peak, canvas), most_inside=0)


def _title(peak: Peak, canvas: Canvas) -> str:
    turn_on, sample, *ranges = peak.labels
    lines = [title_of(canvas, peak, turn_on), canvas.label(sample)]
    lines += [canvas.labels.of_variable(each)[0] for each in ranges]  # which puts in the variable's label
    if peak.efficiency.known:
        lines.append(f"Efficiency: {number_text(peak.efficiency, '%')}")
    return "\n".join(lines)


def _draw_masses(ax: "Axes", peak: Peak, histogram: MassHistogram, name: str, is_log: bool) -> None:
    masses = middles(peak.edges)
    errors = np.sqrt(histogram.variances)
    ax.errorbar(masses, histogram.values, errors, fmt="o", color="black", markersize=3, linewidth=0.8, label="Entries")
    is_fitted = np.isfinite(histogram.fit).any()
    if is_fitted:
        ax.plot(masses, histogram.fit, color=BLUE, label="Fit", gid=KEY_ENTRY)
    if histogram.background.any():
        label = "Background" if is_fitted else "Cubic through the sidebands"
        ax.plot(masses, histogram.background, "--", color=RED, label=label, gid=KEY_ENTRY)
    start, end = peak.window
    ax.axvline(start, label="Mass window", gid=KEY_ENTRY, **GUIDE_LINE)
    ax.axvline(end, **GUIDE_LINE)
    ax.set_ylabel(f"{name} entries / bin")
    fit_heights(ax, np.append(histogram.values, histogram.values + errors), is_log)
