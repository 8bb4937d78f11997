"""The panel for ratios under a plot."""

from typing import TYPE_CHECKING

from triggerstudy.base.errors import StudyError
from triggerstudy.display.marks import GUIDE_LINE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PANEL_SHARE = 0.25  # of the height of the axes' place
_GAP = 0.02  # the same, between the axes and the panel


def ratio_panels(ax: "Axes") -> list["Axes"]:
    """The one under these axes, or none."""
    return [other for other in ax.get_shared_x_axes().get_siblings(ax) if other.get_gid() == _name_under(ax)]


def add_ratio_panel(ax: "Axes") -> "Axes":
    """It takes the lowest quarter of the axes' place."""
    place = ax.get_subplotspec()
    if place is not None:
        # hspace is a share of the two rows' mean height.
        grid = place.subgridspec(2, 1, height_ratios=[1 - _PANEL_SHARE, _PANEL_SHARE], hspace=2 * _GAP)
        ax.set_subplotspec(grid[0])
        panel = ax.figure.add_subplot(grid[1], sharex=ax, gid=_name_under(ax))
    elif ax.get_axes_locator() is None:  # placed by hand, with `add_axes`
        left, bottom, width, height = ax.get_position().bounds
        taken = (_PANEL_SHARE + _GAP) * height
        ax.set_position((left, bottom + taken, width, height - taken))
        panel = ax.figure.add_axes((left, bottom, width, _PANEL_SHARE * height), sharex=ax, gid=_name_under(ax))
    else:
        raise StudyError("this plot has a ratio panel, which an inset cannot hold. Make its axes with add_axes.")
    panel.axhline(1, **GUIDE_LINE)
    panel.set_ylim(0.99, 1.01)
    return panel


def _name_under(ax: "Axes") -> str:
    return f"ratio of {id(ax)}"
