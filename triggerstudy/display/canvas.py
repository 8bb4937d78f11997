"""The axes that one plot is drawn on, with its labels, ticks and legend."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from triggerstudy.base.errors import StudyError
from triggerstudy.display.marks import GUIDE_LINE, OUTER_LABEL
from triggerstudy.display.style import PlotStyle, draw_heading, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

WIDTH = 6.4  # inches
HEIGHT = 5.2
RATE_LABEL = "Rate [Hz]"
_LEGEND_ROWS = 18
_SMALLEST_IN_FULL = 1e-4  # an axis that ends between these has its numbers written out
_LARGEST_IN_FULL = 1e6


class NothingToDraw(StudyError):
    """The result lacks what this plot shows. A drawing raises it before it touches the axes."""


@dataclass
class Canvas:
    """`own_figure` is None on a user's axes, whose figure keeps its size."""

    ax: "Axes"
    style: PlotStyle
    own_figure: "Figure | None" = None

    def resize(self, width: float | None = None, height: float | None = None) -> None:
        """In inches."""
        if self.own_figure and width:
            self.own_figure.set_figwidth(width)
        if self.own_figure and height:
            self.own_figure.set_figheight(height)

    def axis_label(self, text: str) -> str:
        """A user's label, as mathematics if the style asks for that and it is valid."""
        from matplotlib.mathtext import MathTextParser

        if not self.style.math:
            return plain(text)
        try:
            MathTextParser("path").parse(text)
        except ValueError:
            return plain(text)
        return text

    def legend_entries(self) -> list[Any]:
        """That of the systematic errors is last, since it speaks of all the others."""
        handles, _ = self.ax.get_legend_handles_labels()
        return sorted(handles, key=lambda handle: handle.get_label() == OUTER_LABEL)

    def legend(self, location: Any, title: str | None = None, most_inside: int = 6) -> None:
        """At `location` inside the axes, or with many entries beside them."""
        handles = self.legend_entries()
        labels = [handle.get_label() for handle in handles]
        if not labels:
            return
        content: dict[str, Any] = {"handles": handles, "title": title, "alignment": "left"}
        if len(labels) <= most_inside:
            self.ax.legend(loc=location, **content)
            return
        columns = math.ceil(len(labels) / _LEGEND_ROWS)
        self.ax.legend(loc="upper left", bbox_to_anchor=(1.01, 1), ncols=columns, **content)
        if self.own_figure:
            column_width = 0.8 + 0.08 * max(len(label) for label in labels)
            self.resize(width=self.own_figure.get_figwidth() + columns * column_width)

    def ratio_panel(self) -> "Axes":
        """The lowest quarter of the axes' place, which takes their x label. Results on the same axes share it."""
        ax = self.ax
        name = f"ratio of {id(ax)}"
        panels = [other for other in ax.get_shared_x_axes().get_siblings(ax) if other.get_gid() == name]
        if panels:
            panel = panels[0]
        else:
            place = ax.get_subplotspec()
            assert place
            grid = place.subgridspec(2, 1, height_ratios=[3, 1], hspace=0.04)
            ax.set_subplotspec(grid[0])
            panel = ax.figure.add_subplot(grid[1], sharex=ax, gid=name)
            panel.axhline(1, **GUIDE_LINE)
            panel.set_ylim(0.99, 1.01)
        panel.set_xlabel(ax.get_xlabel())
        ax.set_xlabel("")
        ax.tick_params(labelbottom=False)
        self.resize(height=HEIGHT + 1)
        return panel

    def finish(self) -> None:
        """What every plot gets once it is drawn."""
        _label_ticks_in_full(self.ax.xaxis)
        _label_ticks_in_full(self.ax.yaxis)
        draw_heading(self.ax, self.style)


def _label_ticks_in_full(axis: "Axis") -> None:
    """Each tick gives its whole value. A common factor in a corner would lie under the heading or the axis label."""
    from matplotlib.ticker import EngFormatter, MaxNLocator, ScalarFormatter

    formatter = axis.get_major_formatter()
    if type(formatter) is not ScalarFormatter:
        return  # powers of ten, or names
    formatter.set_useOffset(False)
    formatter.set_scientific(False)
    size = max(abs(end) for end in axis.get_view_interval())
    label = axis.get_label_text()
    if label.startswith(RATE_LABEL) and not 0.1 <= size < 1e4:
        axis.set_major_formatter(EngFormatter(unit="Hz"))
        axis.set_label_text(label.replace(RATE_LABEL, "Rate"))
    elif not _SMALLEST_IN_FULL <= size < _LARGEST_IN_FULL:
        axis.set_major_formatter(_scientific)
    else:
        return
    locator = axis.get_major_locator()
    if axis is axis.axes.xaxis and isinstance(locator, MaxNLocator):
        locator.set_params(nbins=5)  # these labels are wide


def _scientific(value: float, _position: float) -> str:
    if value == 0:
        return "0"
    mantissa, exponent = f"{value:.9e}".split("e")
    return rf"$\mathdefault{{{float(mantissa):.10g}{{\times}}10^{{{int(exponent)}}}}}$"
