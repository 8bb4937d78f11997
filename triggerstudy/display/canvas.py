"""The look of every plot, and the marks that they share."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from triggerstudy.base.errors import StudyError
from triggerstudy.display.style import PlotStyle
from triggerstudy.stats.estimate import Band, Estimate
from triggerstudy.stats.intervals import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# M. Petroff's colour-blind-safe sequence, as in matplotlib's petroff10 style.
COLOURS = ("#3f90da", "#ffa90e", "#bd1f01", "#94a4a2", "#832db6", "#a96b59", "#e76300", "#b9ac70", "#717581", "#92dadd")
MARKERS = "osD^vP<X>h"
DASHES: tuple[Any, ...] = ("-", "--", "-.", (0, (5, 1)), (0, (3, 1, 1, 1, 1, 1)))
GREY = "#717581"
SIZE = (6.4, 5.2)

_SIZES: dict[Any, Any] = {
    "font.size": 12.5,
    "axes.labelsize": 13.5,
    "legend.fontsize": 10.5,
    "legend.title_fontsize": 11,
    "legend.frameon": False,
    "lines.linewidth": 1.7,
    "lines.markersize": 5.5,
    "pdf.fonttype": 42,
    **{
        f"{axis}tick.{key}": value
        for axis in "xy"
        for key, value in (("direction", "in"), ("major.size", 6), ("minor.size", 3))
    },
    "xtick.top": True,
    "ytick.right": True,
    "xtick.major.pad": 6,
    "axes.formatter.useoffset": False,
}


class NothingToDraw(StudyError):
    """The result lacks what this plot shows."""


@contextmanager
def styled(style: PlotStyle) -> Iterator[None]:
    """An experiment's fonts and conventions, at our own sizes."""
    import matplotlib

    own: dict[Any, Any] = {}
    if style.experiment:
        import mplhep

        theirs = getattr(mplhep.style, {"LHCb": "LHCb2"}.get(style.experiment, style.experiment))
        own = {
            key: value for key, value in theirs.items() if re.match(r"mathtext|[xy]axis|[xy]tick.minor.visible", key)
        }
        # Named outright: a generic family would be looked up when the figure is drawn, after this context has closed.
        own["font.family"] = ["TeX Gyre Termes" if style.experiment == "LHCb" else "TeX Gyre Heros", "DejaVu Sans"]
    with matplotlib.rc_context(_SIZES | own):
        yield


def plain(text: str, most: int = 60) -> str:
    """A user's text, which matplotlib must neither typeset nor, for a leading underscore, hide."""
    text = " ".join(text.split())
    text = text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2) :]}"
    return " " * text.startswith("_") + text.replace("$", r"\$")


def intervals_of(values: Band | Estimate | Sequence[Estimate]) -> Interval:
    if isinstance(values, Band):
        return Interval(values.value, values.low, values.high)
    return Interval(
        *np.array([each.interval for each in ([values] if isinstance(values, Estimate) else values)]).reshape(-1, 3).T
    )


def errors(interval: Interval) -> Any:
    return np.nan_to_num([interval.down, interval.up], posinf=0)


@dataclass
class Canvas:
    ax: "Axes"
    style: PlotStyle
    own_figure: bool

    def resize(self, width: float, height: float) -> None:
        from matplotlib.figure import Figure

        if self.own_figure and isinstance(self.ax.figure, Figure):
            self.ax.figure.set_size_inches(width, height)

    def axis_label(self, text: str) -> str:
        from matplotlib.mathtext import MathTextParser

        if self.style.math:
            try:
                MathTextParser("path").parse(text)
            except ValueError:
                return plain(text)
            return text
        return plain(text)

    def legend(self, location: Any, title: str | None = None, most_inside: int = 6) -> None:
        """Inside the axes, or with many entries beside them."""
        from matplotlib.figure import Figure

        handles, labels = self.ax.get_legend_handles_labels()
        if len(handles) > most_inside:
            columns = -(-len(handles) // 18)
            if self.own_figure and isinstance(self.ax.figure, Figure):
                width, height = self.ax.figure.get_size_inches()
                self.resize(width + columns * (0.8 + 0.08 * max(map(len, labels))), height)
            self.ax.legend(
                handles,
                labels,
                loc="upper left",
                bbox_to_anchor=(1.01, 1),
                ncols=columns,
                title=title,
                alignment="left",
            )
        elif handles:
            self.ax.legend(handles, labels, loc=location, title=title, alignment="left")

    def finish(self) -> None:
        style, ax = self.style, self.ax
        if any(text.get_gid() == "heading" for text in ax.texts):
            return  # a second result on the same axes
        label = " ".join(
            filter(
                None,
                [
                    "Simulation"
                    * bool(style.experiment and style.simulation and "simulation" not in style.label.lower()),
                    style.label,
                ],
            )
        )
        above: dict[str, Any] = {"textcoords": "offset points", "va": "baseline", "gid": "heading"}
        name = None
        if style.experiment:
            slant = "italic" if style.experiment == "ATLAS" else "normal"
            name = ax.annotate(
                style.experiment, (0, 1), (0, 6), "axes fraction", weight="bold", style=slant, size=18, **above
            )
        if label:
            slant = "italic" if style.experiment in (None, "CMS") else "normal"
            anchor: Any = (name, "axes fraction") if name else "axes fraction"
            ax.annotate(
                plain(label), (1 if name else 0, 1), (5 if name else 0, 6), anchor, style=slant, size=13, **above
            )
        if style.energy:
            ax.annotate(plain(style.energy), (1, 1), (0, 6), "axes fraction", ha="right", size=12.5, **above)
