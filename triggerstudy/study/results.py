"""All that a run of a study gives."""

from dataclasses import dataclass, field
from pathlib import Path

from triggerstudy.base.errors import StudyError, suggest
from triggerstudy.display import saving
from triggerstudy.display.shown import hand_down_style
from triggerstudy.measurements.curves.result import Curves
from triggerstudy.measurements.cuts.result import Cuts
from triggerstudy.measurements.menus.comparison import Change, Comparison, Selection, compared
from triggerstudy.measurements.menus.result import Menus
from triggerstudy.measurements.shared.record import PathLike, Record
from triggerstudy.measurements.turn_ons.result import TurnOns

CUTS = "cuts"  # in a comparison, the name of the selection that all the cuts make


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

    def entrants(self) -> dict[str, Selection]:
        found = {
            name: Selection(menu.total, dict(menu.paths), {key: path.definition for key, path in menu.paths.items()})
            for name, menu in self.menus.items()
        }
        if self.cuts and CUTS not in found:
            rows = {name: cut.alone for name, cut in self.cuts.items()}
            found[CUTS] = Selection(
                self.cuts.selection, rows, {name: cut.definition for name, cut in self.cuts.items()}
            )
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
        return hand_down_style(
            self.plot_style, compared({name: entrants[name] for name in names}, self.changes[names[0]])
        )


def compare(runs: dict[str, Results], *menus: str) -> Comparison:
    """Separate runs side by side, by their labels: the named menus of each, or else all, or else their cuts.

    Which events each run kept is not saved, so the errors are those of independent samples.
    """
    entrants: dict[str, Selection] = {}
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
    return hand_down_style(next(iter(runs.values())).plot_style, compared(entrants, {}))
