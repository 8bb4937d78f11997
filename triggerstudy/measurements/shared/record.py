"""What every saved result says of where it came from."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from triggerstudy.base.version import __version__
from triggerstudy.display import saving
from triggerstudy.display.shown import Shown, hand_down_style
from triggerstudy.display.style import PlotStyle
from triggerstudy.run.normalisation import Normalised, remarks
from triggerstudy.run.sample_records import Samples


def record_fields(tallied: Normalised, recorded_study: dict[str, Any]) -> dict[str, Any]:
    study = tallied.study
    simulated = all(s.role != "data" and not s.input_rate and s.lumi_mask is None for s in study.samples.values())
    return {
        "title": study.title,
        "version": __version__,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "definition": recorded_study,
        "plot_style": PlotStyle(**study.style.model_dump(), simulation=simulated),
        "statistics": Statistics(**study.statistics.model_dump()),
        "samples": tallied.samples,
        "notes": remarks(tallied),
    }


PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Statistics:
    interval: str
    confidence: float
    beta: float
    seed: int


@dataclass(frozen=True, repr=False)
class Record(Shown):
    """What every saved result says of where it came from."""

    title: str
    version: str
    created: str
    definition: dict[str, Any]  # the study, with its includes read in
    plot_style: PlotStyle
    statistics: Statistics
    samples: Samples
    notes: list[str]

    def __post_init__(self) -> None:
        hand_down_style(self.plot_style, self)

    def to_json(self) -> str:
        return saving.to_json(self)

    def save(self, folder: PathLike, plots: bool = True) -> Path:
        """Writes JSON and tables into a folder and, with `plots`, the plots and report.html."""
        from triggerstudy.display.outputs import save

        return save(self, Path(folder), plots)
