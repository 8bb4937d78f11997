"""How a plot shows any figure, such as "asimov" or "efficiency(ttbar)": as a label, as a number and as colours."""

from typing import Any

from triggerstudy.base.columns import Array
from triggerstudy.config.labels import Ends
from triggerstudy.display.canvas import Canvas
from triggerstudy.display.numbers import Quantity
from triggerstudy.display.views import View
from triggerstudy.measurements.shared.cells import LABELS
from triggerstudy.measurements.shared.formulas import split_name
from triggerstudy.measurements.shared.planes import AXIS_LABELS
from triggerstudy.stats.estimate import Estimate


def figure_text(canvas: Canvas, name: str) -> str:
    """Our own text for a figure, with a sample's label in it. A formula of figures is shown as it is written."""
    figure, sample = split_name(name)
    if figure in ("efficiency", "yield") and sample and "(" not in sample and name.endswith(")"):
        return f"{figure.capitalize()} of {canvas.label(sample.strip('`'))}"
    return AXIS_LABELS.get(name) or LABELS.get(name) or canvas.axis_label(name)


def number_text(estimate: Estimate, unit: str = "") -> str:
    """A value with its whole error, statistical and systematic, and with the digits that this warrants."""
    return Quantity(Estimate(*estimate.total_interval), unit).text()


def colour_scale(
    canvas: Canvas, figure: str, values: Array, ends: Ends = (None, None), is_log: bool = False
) -> dict[str, Any]:
    """Matplotlib's arguments for a figure that is shown as colours. The user's range and scale go before these."""
    view = View(canvas.labels.get(figure, "range"), canvas.labels.get(figure, "log"))
    is_log = view.is_log(is_log) and bool((values > 0).any())
    low, high = view.range or ends
    if is_log and not low:
        low = None
    return {"norm": "log" if is_log else "linear", "vmin": low, "vmax": high}
