"""The range, the scale and the ticks of an axis."""

from typing import TYPE_CHECKING

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import StudyError
from triggerstudy.base.frozen import frozen
from triggerstudy.config.labels import Ends, reaches_zero

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

RATE_LABEL = "Rate [Hz]"
_SMALLEST_IN_FULL = 1e-4  # an axis that ends between these has its numbers written out
_LARGEST_IN_FULL = 1e6
_WIDE_RANGE = 80  # of the highest bin to the lower quartile
_ABOVE_HIGHEST = 0.1  # as a share of the height that the bins take
_MOST_DECADES = 7  # of a logarithmic axis that is given no lower end
_FEW_DECADES = 30  # the ratio of its ends up to which its numbers are written out
_MANY_DIGITS = 4  # the ratio from which only 1, 2 and 5 are
_BELOW_LOWEST = 1.5  # the factor by which it reaches beyond its lowest value


@frozen
class View:
    """What a user wishes for one axis. None leaves the choice to the plot."""

    range: Ends | None = None
    log: bool | None = None

    def over(self, other: "View") -> "View":
        """These wishes, and the other's where there are none and they do not contradict."""
        log = self.log
        if log is None and not reaches_zero(self.range):
            log = other.log
        if self.range is None and not (log and reaches_zero(other.range)):
            return View(other.range, log)
        return View(self.range, log)

    def is_log(self, usual: bool) -> bool:
        """`usual` is the plot's own choice."""
        return usual and not reaches_zero(self.range) if self.log is None else self.log

    def apply_to(self, axis: "Axis", name: str) -> None:
        """`name` is "x" or "y"."""
        if self == View():
            return
        was_log = axis.get_scale() == "log"
        is_log = self.is_log(was_log)
        low, high = axis.get_view_interval()
        if is_log and low <= 0:
            low = max(axis.get_minpos() / _BELOW_LOWEST, high / 10**_MOST_DECADES)
        elif was_log and not is_log:
            low = 0
        wished_low, wished_high = self.range or (None, None)
        low = low if wished_low is None else wished_low
        high = high if wished_high is None else wished_high
        if not low < high:
            scale = "logarithmic " if is_log else ""
            raise StudyError(f"nothing of this plot would lie on the {scale}{name} axis. Give both ends of its range.")
        axis.axes.set(**{f"{name}scale": "log" if is_log else "linear"})
        axis.axes.set(**{f"{name}lim": (low, high)})


def spans_wide_range(heights: Array) -> bool:
    """Whether most of these bins would not be seen on a linear axis."""
    positive = heights[heights > 0]
    return bool(len(positive) and positive.max() > _WIDE_RANGE * np.quantile(positive, 0.25))


def fit_heights(ax: "Axes", heights: Array, is_log: bool) -> None:
    """Makes the y axis reach these heights of bins. Those of an earlier result on the same axes stay in view."""
    positive = heights[heights > 0]
    highest = positive.max() if len(positive) else 1.0
    if is_log:
        bottom = max(positive.min(initial=highest) / 2, highest / 10**_MOST_DECADES)
        top = highest * (highest / bottom) ** _ABOVE_HIGHEST
    else:
        bottom = min(1.1 * np.nanmin(heights), 0)  # negative weights can outweigh the others in a bin
        top = highest + _ABOVE_HIGHEST * (highest - bottom)
    if not ax.get_autoscaley_on():
        earlier_bottom, earlier_top = ax.get_ylim()
        top = max(top, earlier_top)
        if earlier_bottom > 0 or not is_log:
            bottom = min(bottom, earlier_bottom)
    ax.set(yscale="log" if is_log else "linear", ylim=(bottom, top))


def label_ticks_in_full(axis: "Axis") -> None:
    """Each tick gives its whole value. A common factor in a corner would lie under the heading or the axis label."""
    from matplotlib.ticker import EngFormatter, MaxNLocator, ScalarFormatter

    if axis.get_scale() == "log":
        _write_out_few_decades(axis)
    formatter = axis.get_major_formatter()
    if type(formatter) is not ScalarFormatter:
        return  # powers of ten, or names
    formatter.set_useOffset(False)
    formatter.set_scientific(False)
    size = max(abs(end) for end in axis.get_view_interval())
    label = axis.get_label_text()
    if RATE_LABEL in label and not 0.1 <= size < 1e4:
        axis.set_major_formatter(EngFormatter(unit="Hz"))
        axis.set_label_text(label.replace(RATE_LABEL, "Rate"))
    elif not _SMALLEST_IN_FULL <= size < _LARGEST_IN_FULL:
        axis.set_major_formatter(_scientific)
    else:
        return
    locator = axis.get_major_locator()
    if axis is axis.axes.xaxis and isinstance(locator, MaxNLocator):
        locator.set_params(nbins=5)  # these labels are wide


def _write_out_few_decades(axis: "Axis") -> None:
    """Within one decade or so, matplotlib labels most minor ticks as 3×10¹ and the like, which run together."""
    from matplotlib.ticker import LogFormatterSciNotation, LogLocator, NullFormatter

    low, high = sorted(axis.get_view_interval())
    is_usual = (
        isinstance(axis.get_major_formatter(), LogFormatterSciNotation) and type(axis.get_major_locator()) is LogLocator
    )
    if is_usual and high <= _FEW_DECADES * low and low >= _SMALLEST_IN_FULL and high < _LARGEST_IN_FULL:
        digits = (1, 2, 5) if high > _MANY_DIGITS * low else range(1, 10)
        axis.set_major_locator(LogLocator(subs=digits))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())


def _scientific(value: float, _position: float) -> str:
    if value == 0:
        return "0"
    mantissa, exponent = f"{value:.9e}".split("e")
    return rf"$\mathdefault{{{float(mantissa):.10g}{{\times}}10^{{{int(exponent)}}}}}$"
