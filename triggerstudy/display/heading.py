"""What stands above the axes: the experiment's name and label on the left, the luminosity and energy on the right."""

import re
from functools import cache
from typing import TYPE_CHECKING, Any

from triggerstudy.config import units
from triggerstudy.display.fonts import raised
from triggerstudy.display.legend import least_size
from triggerstudy.display.style import PlotStyle, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Text

HEADING = "heading"
_SIZES = (18, 13, 12.5, 12.5)  # in points: the name, the label, the luminosity, and a supplement that we never have
_TEXT_SIZE = 11
_GAP = 6  # points, above the frame and between the parts
_ROW = 18  # points by which the conditions move up if they do not fit beside the label
_POWER = re.compile(r"\^(-?\d+)")


def draw_heading(ax: "Axes", style: PlotStyle, text: str | None = None) -> None:
    """`text` is a further line, between the heading and the frame. The heading of an earlier result is replaced."""
    for earlier in list(ax.texts):
        if earlier.get_gid() == HEADING:
            earlier.remove()
    height: float = _GAP
    if text:
        line = ax.text(0, 1, text, size=_TEXT_SIZE)
        _pin(line, ax, right=0, up=height)
        height += _size_of(line).height + _GAP / 2
    label = plain(_full_label(style))
    conditions = _conditions(style)
    if style.experiment or label or conditions:
        name_text, label_text, conditions_text = _mplhep_texts(ax, style.experiment or "", label, conditions)
        _arrange(ax, name_text, label_text, conditions_text, height)


def _mplhep_texts(ax: "Axes", experiment: str, label: str, conditions: str) -> list[Any]:
    """The experiment's name, the label and the conditions, as mplhep's own artists."""
    import mplhep

    name_slant = "italic" if experiment == "ATLAS" else "normal"
    label_slant = "normal" if experiment in ("ATLAS", "LHCb", "ALICE") else "italic"
    texts = mplhep.label.exp_label(
        exp=plain(experiment, 30),
        llabel=label,
        rlabel=conditions,
        fontsize=_SIZES,
        fontstyle=(name_slant, label_slant, "normal", "normal"),
        scilocator_adjust=False,
        ax=_spare_axes(),
    )[:3]  # without the supplement
    for text in texts:
        text.remove()
        ax.add_artist(text)
    return list(texts)


@cache
def _spare_axes() -> "Axes":
    """mplhep draws the whole figure to measure its texts, and knows no subfigures. So it writes on an empty one."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = Figure((1, 1))
    FigureCanvasAgg(figure)  # mplhep 1.0 asks the canvas for a renderer
    figure.set_visible(False)
    return figure.add_subplot()


def _arrange(ax: "Axes", name: "Text", label: "Text", conditions: "Text", height: float) -> None:
    """mplhep's places are fractions of the axes, which run together when a layout shrinks them. These are in points."""
    width = least_size(ax).width * 72 / ax.figure.dpi
    left_width = _size_of(name).width + _GAP + _size_of(label).width
    if left_width > width:
        for text in (name, label):
            text.set_fontsize(float(text.get_fontsize()) * width / left_width)
    _pin(name, ax, right=0, up=height)
    _pin(label, ax, right=_size_of(name).width + _GAP if name.get_text() else 0, up=height)
    right_width = _size_of(conditions).width
    if right_width > width:
        conditions.set_fontsize(float(conditions.get_fontsize()) * width / right_width)
    fits_beside = left_width + _GAP + right_width <= width or not (name.get_text() or label.get_text())
    _pin(conditions, ax, right=0, up=height if fits_beside else height + _ROW, corner=1)
    for text in (name, label, conditions):
        if not text.get_text():
            text.remove()


def _size_of(text: "Text") -> Any:
    """Its box, in points."""
    figure = text.get_figure(root=True)
    assert figure
    return text.get_window_extent().transformed(figure.dpi_scale_trans.inverted()).expanded(72, 72)


def _pin(text: "Text", ax: "Axes", right: float, up: float, corner: int = 0) -> None:
    """Puts the text so many points from the axes' upper left corner, or with `corner` 1 from the upper right."""
    from matplotlib.transforms import ScaledTranslation

    offset = ScaledTranslation(right / 72, up / 72, ax.figure.dpi_scale_trans)
    text.set(position=(corner, 1), transform=ax.transAxes + offset, va="baseline", gid=HEADING, clip_on=False)


def _full_label(style: PlotStyle) -> str:
    if style.experiment and style.simulation and "simulation" not in style.label.lower():
        return f"Simulation {style.label}"
    return style.label


def _conditions(style: PlotStyle) -> str:
    """As in "59.8 fb⁻¹ (13 TeV)"."""
    energy = plain(style.energy)
    if not style.luminosity:
        return energy
    amount = _typeset_amount(style.luminosity, has_superscripts=not style.experiment)
    return f"{amount} ({energy})" if energy else amount


def _typeset_amount(written: str, has_superscripts: bool) -> str:
    """A luminosity or an exposure, with its powers raised: as mathematics, if the font has no superscripts."""
    number, unit = units.in_usual_units(written)
    digits, _, power = f"{number:.6g}".partition("e")
    if power:
        digits += f"×10^{int(power)}"
    text = f"{digits} {plain(unit)}"
    if has_superscripts:
        return _POWER.sub(lambda found: raised(found[1]), text)
    return _POWER.sub(r"$\\mathdefault{^{\1}}$", text)
