"""The figures that a scan gives, by their names: those of a run, `efficiency(SAMPLE)` and `yield(SAMPLE)`."""

from collections.abc import Collection, Iterable

from triggerstudy.base.errors import StudyError, suggest
from triggerstudy.measurements.shared.cells import LABELS, unit_of
from triggerstudy.measurements.shared.formulas import split_name
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.run.sample_records import Samples
from triggerstudy.stats.estimate import Estimate
from triggerstudy.stats.metrics import FIGURES, YIELD_FIGURES

_SHORT_NAMES = {"S": "signal_yield", "B": "background_yield"}


def figure_names(samples: Iterable[str]) -> list[str]:
    """All that a study with these samples may have."""
    names = [*FIGURES, *YIELD_FIGURES]
    for sample in samples:
        names += [f"efficiency({sample})", f"yield({sample})"]
    return names


def figure_name(asked: str, known: Collection[str]) -> str:
    """The one of the known names that is meant."""
    if not isinstance(asked, str):
        raise StudyError(f"a figure is named by one text, such as 'rate', not by {asked!r}.")
    name = _SHORT_NAMES.get(asked, asked)
    if name not in known:
        raise StudyError(f"there is no figure {asked}.{suggest(asked, known)}")
    return name


def estimate_of(row: Performance, name: str) -> Estimate:
    """One figure at one point."""
    figure, sample = split_name(name)
    if not sample:
        return getattr(row, figure)
    return row.samples[sample].efficiency if figure == "efficiency" else row.samples[sample].yield_


def label_of(name: str) -> str:
    """What tables and plots call a figure."""
    figure, sample = split_name(name)
    return f"{figure.capitalize()} of {sample}" if sample else LABELS[figure]


def unit_for(name: str, samples: Samples) -> str:
    """The unit that a figure is shown in: "%", "Hz" or none."""
    figure, sample = split_name(name)
    if figure == "yield":
        return "Hz" if samples[sample].unit == "Hz" else ""
    return unit_of(figure)
