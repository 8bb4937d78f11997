"""The panel for ratios under a plot."""

from typing import TYPE_CHECKING

from triggerstudy.display.marks import GUIDE_LINE

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def ratio_panels(ax: "Axes") -> list["Axes"]:
    """The one under these axes, or none."""
    return [other for other in ax.get_shared_x_axes().get_siblings(ax) if other.get_gid() == _name_under(ax)]


def add_ratio_panel(ax: "Axes") -> "Axes":
    """It takes the lowest quarter of the axes' place."""
    place = ax.get_subplotspec()
    assert place
    grid = place.subgridspec(2, 1, height_ratios=[3, 1], hspace=0.04)
    ax.set_subplotspec(grid[0])
    panel = ax.figure.add_subplot(grid[1], sharex=ax, gid=_name_under(ax))
    panel.axhline(1, **GUIDE_LINE)
    panel.set_ylim(0.99, 1.01)
    return panel


def _name_under(ax: "Axes") -> str:
    return f"ratio of {id(ax)}"
