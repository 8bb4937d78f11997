"""A study's wishes for its plots, and the fonts that follow from them."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from triggerstudy.config.labels import Ends
from triggerstudy.config.settings import STYLED_EXPERIMENTS, Settings
from triggerstudy.display.marks import BLACK_LOOK, FIRST_DARK_LOOK, look_numbers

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


@dataclass(frozen=True)
class Labelling:
    """An entry of a study's `labels`, as results save it."""

    label: str | None = None
    colour: str | None = None
    unit: str | None = None
    range: Ends | None = None
    log: bool | None = None
    text: str | None = None


@dataclass(frozen=True)
class PlotStyle:
    """The keys of a study's `style` and `labels`, whether all of its samples are simulated, and its luminosity."""

    experiment: str | None = None
    label: str = ""
    energy: str = ""
    simulation: bool = False
    math: bool = False
    luminosity: str | None = None  # or the exposure, as the study writes it
    text: str | None = None
    labels: dict[str, Labelling] = field(default_factory=dict)
    looks: dict[str, int] = field(default_factory=dict)  # each name's number for `look_of`, the same in all plots
    units_in_legends: list[str] = field(default_factory=list)  # the names whose unit follows their label there
    signal_points: int = 0  # the number of samples with a `point`, which figures of the signal pool

    @classmethod
    def of(cls, settings: Settings, is_simulation: bool, luminosity: str | None) -> "PlotStyle":
        """That of a study."""
        style = settings.style
        return cls(
            experiment=style.experiment,
            label=style.label,
            energy=style.energy,
            simulation=is_simulation,
            math=style.math,
            luminosity=luminosity,
            text=style.text,
            labels={str(name): Labelling(**spec.model_dump()) for name, spec in settings.labels.items()},
            looks=_numbered_looks(settings),
            units_in_legends=settings.names_with_unit_in_legends(),
            signal_points=sum(bool(settings.samples[name].point) for name in settings.with_role("signal")),
        )


def _numbered_looks(settings: Settings) -> dict[str, int]:
    """Backgrounds get the light colours, signals the dark ones that are seen over them, and the first data black."""
    looks: dict[str, int] = {}
    for role, first in (("signal", FIRST_DARK_LOOK), ("background", 0)):
        numbers = look_numbers(first, _given_colours(settings, settings.samples))
        unused = (number for number in numbers if number not in looks.values())
        for sample, number in zip(settings.with_role(role), unused):
            looks.setdefault(str(sample), number)
            if settings.samples[sample].is_signal is not None:
                looks[f"{sample} ({role})"] = number
    for number, sample in enumerate(settings.with_role("data")):
        looks[str(sample)] = BLACK_LOOK - number  # further ones count back from the last colour
    for names in settings.series_names():
        for name, number in zip(names, look_numbers(0, _given_colours(settings, names))):
            looks.setdefault(str(name), number)
    return looks


def _given_colours(settings: Settings, names: Collection[str]) -> list[str]:
    return [spec.colour for name, spec in settings.labels.items() if spec.colour and name in names]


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
        theirs = getattr(mplhep.style, experiment if experiment in STYLED_EXPERIMENTS else "ROOT")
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
