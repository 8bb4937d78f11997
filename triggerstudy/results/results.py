"""All that a run of a study gives."""

import os
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any

from triggerstudy.errors import StudyError, suggest
from triggerstudy.results import saving
from triggerstudy.results.comparison import Change, Comparison, Entrant, compared
from triggerstudy.results.curves import Curves
from triggerstudy.results.cuts import Cuts
from triggerstudy.results.menus import Menus
from triggerstudy.results.rows import Row
from triggerstudy.results.samples import Samples
from triggerstudy.results.turn_ons import TurnOns
from triggerstudy.results.values import Band, Estimate, PlotStyle, Shown

PathLike = str | os.PathLike[str]
CUTS = "cuts"  # in a comparison, the name of the selection that all the cuts make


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
        _hand_down(self.plot_style, self)

    def to_json(self) -> str:
        return saving.to_json(self)

    def save(self, folder: PathLike, plots: bool = True) -> Path:
        """Writes JSON and tables into a folder and, with `plots`, the plots and report.html."""
        from triggerstudy.report.outputs import save

        return save(self, Path(folder), plots)


@dataclass(frozen=True, repr=False)
class Results(Record):
    cuts: Cuts
    scans: Curves
    menus: Menus
    turn_ons: TurnOns
    changes: dict[str, dict[str, Change]] = field(default_factory=dict)  # from one menu to another

    @classmethod
    def load(cls, path: PathLike) -> "Results":
        """From a results.json, or the folder that holds one."""
        return saving.from_json(cls, Path(path) / "results.json" if Path(path).is_dir() else Path(path))

    def entrants(self) -> dict[str, Entrant]:
        found = {
            name: Entrant(menu.total, dict(menu.paths), {key: path.definition for key, path in menu.paths.items()})
            for name, menu in self.menus.items()
        }
        if self.cuts and CUTS not in found:
            rows = {name: cut.alone for name, cut in self.cuts.items()}
            found[CUTS] = Entrant(self.cuts.selection, rows, {name: cut.definition for name, cut in self.cuts.items()})
        return found

    def compare(self, *menus: str) -> Comparison:
        """These menus, or all of them, against the first, with paired errors."""
        names = list(dict.fromkeys(menus or self.menus))
        for name in names:
            if name not in self.menus:
                raise StudyError(f"there is no menu {name}.{suggest(name, self.menus)}")
        if len(names) < 2:
            raise StudyError("a comparison needs two menus, or two saved results.")
        entrants = self.entrants()
        return _hand_down(self.plot_style, compared({name: entrants[name] for name in names}, self.changes[names[0]]))


def compare(runs: dict[str, Results], *menus: str) -> Comparison:
    """Separate runs side by side, by their labels: the named menus of each, or else all, or else their cuts.

    Which events each run kept is not saved, so the errors are those of independent samples.
    """
    entrants: dict[str, Entrant] = {}
    for label, results in runs.items():
        own = results.entrants()
        names = [name for name in menus if name in own] if menus else list(results.menus) or list(own)
        if not names:
            raise StudyError(f"{label} has no {' or '.join(menus) or 'menus or cuts'} to compare.")
        entrants |= {label if len(names) == 1 else f"{label}: {name}": own[name] for name in names}
    known = [name for results in runs.values() for name in results.entrants()]
    for name in (name for name in menus if name not in known):
        raise StudyError(f"there is no menu {name}.{suggest(name, known)}")
    if len(entrants) < 2:
        raise StudyError("a comparison needs two menus, or two saved results.")
    return _hand_down(next(iter(runs.values())).plot_style, compared(entrants, {}))


def _hand_down(style: PlotStyle, value: Any) -> Any:
    """Tells every part of a result the study's style, so that each can be drawn by itself."""
    if isinstance(value, Shown):
        object.__setattr__(value, "style", style)
    if isinstance(value, Row):
        _hand_down(style, getattr(value, "curve", None))
    elif isinstance(value, dict):
        for item in value.values():
            _hand_down(style, item)
    elif is_dataclass(value) and not isinstance(value, Estimate | Band):
        for each in fields(value):
            _hand_down(style, getattr(value, each.name))
    return value
