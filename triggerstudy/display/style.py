"""A study's wishes for its plots, and the fonts and heading that follow from them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SETTINGS: dict[Any, Any] = {
    "font.size": 12.5,
    "axes.labelsize": 13.5,
    "legend.fontsize": 10.5,
    "legend.title_fontsize": 11,
    "legend.frameon": False,
    "lines.linewidth": 1.7,
    "lines.markersize": 5.5,
    "pdf.fonttype": 42,  # slower to write than type 3, which some publishers refuse
    "xtick.direction": "in",
    "ytick.direction": "in",
    "xtick.major.size": 6,
    "ytick.major.size": 6,
    "xtick.minor.size": 3,
    "ytick.minor.size": 3,
    "xtick.top": True,
    "ytick.right": True,
    "xtick.major.pad": 6,
}
# The rest of an experiment's style is sizes, which are meant for a figure of ten inches.
_TAKEN_FROM_EXPERIMENT = ("mathtext.default", "xaxis", "yaxis", "xtick.minor.visible", "ytick.minor.visible")
_HEADING_CHARACTERS = 40  # what fits on one line above the axes


@dataclass(frozen=True)
class PlotStyle:
    """The keys of a study's `style`, whether all of its samples are simulated, and its luminosity."""

    experiment: str | None = None
    label: str = ""
    energy: str = ""
    simulation: bool = False
    math: bool = False
    luminosity: str | None = None  # as the study writes it


@contextmanager
def styled(style: PlotStyle) -> Iterator[None]:
    """An experiment's fonts and conventions, at our own sizes. Matplotlib's settings are restored afterwards."""
    import matplotlib

    settings = dict(_SETTINGS)
    if style.experiment:
        settings.update(_experiment_settings(style.experiment))
    with matplotlib.rc_context(settings):
        yield


def _experiment_settings(experiment: str) -> dict[str, Any]:
    import mplhep

    if experiment == "LHCb":
        theirs = mplhep.style.LHCb2
        font = "TeX Gyre Termes"
        math_font = "stix"
    else:
        theirs = getattr(mplhep.style, experiment)
        font = "TeX Gyre Heros"
        math_font = "stixsans"
    settings = {key: value for key, value in theirs.items() if key.startswith(_TAKEN_FROM_EXPERIMENT)}
    # Named outright: a generic family or a custom set is looked up when the figure is drawn, after `styled` has ended.
    settings["font.family"] = [font, "DejaVu Sans"]
    settings["mathtext.fontset"] = math_font
    # These fonts are not TrueType. As type 42, matplotlib would declare them to be, and take twice as long over it.
    settings["pdf.fonttype"] = 3
    return settings


def plain(text: str, most: int = 60) -> str:
    """A user's text on one line of about `most` characters, which matplotlib will neither typeset nor hide."""
    text = " ".join(text.split())
    if len(text) > most:
        half = most // 2
        text = f"{text[:half]}…{text[-half:]}"
    if text.startswith("_"):  # a legend leaves such labels out
        text = " " + text
    return text.replace("$", r"\$")


def draw_heading(ax: "Axes", style: PlotStyle) -> None:
    """The experiment and the label above the axes on the left, and the luminosity and energy on the right.

    mplhep's label functions will not do. They fix the label's place as a fraction of the axes' width at the time of
    the call, so it runs into the experiment's name, or away from it, once the layout has resized the axes.
    """
    if any(text.get_gid() == "heading" for text in ax.texts):
        return  # a second result on the same axes
    above: dict[str, Any] = {"textcoords": "offset points", "va": "baseline", "gid": "heading"}
    label = plain(_full_label(style))
    if style.experiment:
        name_slant = "italic" if style.experiment == "ATLAS" else "normal"
        label_slant = "italic" if style.experiment == "CMS" else "normal"
        name = ax.annotate(
            style.experiment, (0, 1), (0, 6), ax.transAxes, weight="bold", style=name_slant, size=18, **above
        )
        if label:
            after_name: Any = (name, ax.transAxes)
            ax.annotate(label, (1, 1), (5, 6), after_name, style=label_slant, size=13, **above)
    elif label:
        ax.annotate(label, (0, 1), (0, 6), ax.transAxes, style="italic", size=13, **above)
    conditions = [plain(text) for text in (style.luminosity, style.energy) if text]
    if conditions:
        characters = len(style.experiment or "") + len(label) + len("".join(conditions))
        separator = ", " if characters <= _HEADING_CHARACTERS else "\n"
        ax.annotate(separator.join(conditions), (1, 1), (0, 6), ax.transAxes, ha="right", size=12.5, **above)


def _full_label(style: PlotStyle) -> str:
    if style.experiment and style.simulation and "simulation" not in style.label.lower():
        return f"Simulation {style.label}"
    return style.label
