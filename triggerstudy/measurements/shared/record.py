"""What every saved result says of where it came from."""

import os
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from triggerstudy.base.version import __version__
from triggerstudy.display import outputs, saving
from triggerstudy.display.shown import Shown, hand_down
from triggerstudy.display.style import PlotStyle
from triggerstudy.run.normalisation import Normalised, SampleTally
from triggerstudy.run.sample_records import Samples

PathLike = str | os.PathLike[str]
Sections = dict[str, dict[str, Any]]  # what a measurement adds to a run's results, as {"cuts": {NAME: Cut}}

# Branches that only simulation has, in the layouts of CMS, ATLAS, Delphes, EDM4hep and LHCb.
_GENERATOR_BRANCH = re.compile(
    r"genWeight|Gen(Part|Jet|MET)[_.].*|Generator[_.].*|Pileup_nTrueInt|LHE.*"
    r"|Truth\w+AuxDyn\..*|Particle\.PID|MCParticles?\..*|.*_(TRUEID|BKGCAT)"
)


@dataclass(frozen=True)
class Statistics:
    """The study's `statistics`."""

    interval: str
    confidence: float
    beta: float
    seed: int
    background_uncertainty: float | None = None


@dataclass(frozen=True, repr=False)
class Record(Shown):
    """A result that can be saved.

    Attributes:
        version: That of the triggerstudy which made it, at the time `created`.
        definition: The study, with its includes read in.
        samples: Each sample's files and normalisation.
        notes: What a reader must know about the inputs.
    """

    title: str
    version: str
    created: str
    definition: dict[str, Any]
    plot_style: PlotStyle
    statistics: Statistics
    samples: Samples
    notes: list[str]

    def __post_init__(self) -> None:
        hand_down(self, style=self.plot_style, caveats=self.samples.caveats_of_inputs())

    def to_json(self) -> str:
        """The text that `save` writes as JSON."""
        return saving.to_json(self)

    def save(self, folder: PathLike, plots: bool = True) -> Path:
        """Writes the result into a folder, and returns the path of its page or, without plots, of its JSON.

        Args:
            folder: Where to write the JSON and the tables. It is made if need be.
            plots: Whether to write the plots and report.html too.
        """
        return outputs.save(self, folder, plots)


def record_fields(sums: Normalised, definition: dict[str, Any]) -> dict[str, Any]:
    """The fields of a `Record`, for a pass over the study that `definition` holds."""
    settings = sums.settings
    return {
        "title": settings.title,
        "version": __version__,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "definition": definition,
        "plot_style": _plot_style(sums, definition),
        "statistics": Statistics(**settings.statistics.model_dump()),
        "samples": sums.samples,
        "notes": _notes(sums),
    }


def _plot_style(sums: Normalised, definition: dict[str, Any]) -> PlotStyle:
    is_simulation = sums.settings.style.simulation
    if is_simulation is None:
        is_simulation = all(_is_simulation(sums, sample) for sample in sums.read)
    return PlotStyle.of(sums.settings, is_simulation, definition.get("luminosity") or definition.get("exposure"))


def _is_simulation(sums: Normalised, read: SampleTally) -> bool:
    sample = sums.settings.samples[read.inputs.name]
    if sample.role == "data" or sample.lumi_mask is not None:
        return False
    if not sample.input_rate:
        return True
    # A sample with a rate may be recorded collisions, or simulated ones.
    return any(_GENERATOR_BRANCH.fullmatch(name) for name in read.inputs.compiled.schema.by_name)


def _notes(sums: Normalised) -> list[str]:
    population = sums.population
    notes = []
    if not population.comparable and population.members("signal") and population.members("background"):
        role = "background" if population.unit("signal") else "signal"
        notes.append(f"Purity, accuracy and F scores are not given, because the {role} is not normalised.")
    notes += sums.caveats()
    notes += [f"{name}: {remark}" for name, sample in sums.samples.items() for remark in sample.remarks()]
    return notes
