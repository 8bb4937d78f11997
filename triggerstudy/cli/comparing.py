"""What the arguments of `compare` name, and the comparison of those."""

from pathlib import Path
from typing import Any

from triggerstudy.base.errors import StudyError, suggest
from triggerstudy.base.frozen import frozen
from triggerstudy.cli.options import load_study
from triggerstudy.measurements.menus.comparison import Comparison
from triggerstudy.study.results import CUTS, Results, compare

_RESULTS_FILE = "results.json"


@frozen
class Compared:
    """The studies and saved results to compare, by their labels, and the menus to take from them."""

    runs: dict[str, Path]
    menus: list[str]

    @classmethod
    def named_by(cls, arguments: tuple[str, ...]) -> "Compared":
        """The first argument is a study or saved results. Each of the others may be a menu's name instead."""
        runs: dict[str, Path] = {}
        menus = []
        for argument in arguments:
            label = _label(argument)
            if label in runs or argument in menus:
                raise StudyError(f"{label} is named twice.")
            if not runs or _names_a_run(argument):
                runs[label] = Path(argument)
            else:
                menus.append(argument)
        return cls(runs, menus)

    @property
    def studies(self) -> dict[str, Path]:
        """The runs that have yet to be made."""
        return {label: path for label, path in self.runs.items() if path.suffix != ".json" and not path.is_dir()}

    def only_study(self) -> Path:
        """The study whose events --events lists."""
        if len(self.runs) != 1 or not self.studies:
            raise StudyError("--events needs one study, since saved results hold no events.")
        if self.menus:
            raise StudyError(f"{self.menus[0]} has no effect beside --events, which names its own two selections.")
        return next(iter(self.studies.values()))

    def comparison(self, settings: tuple[str, ...], options: dict[str, Any]) -> Comparison:
        """Runs the studies and compares. What can be refused is refused before any event is read."""
        studies = {label: load_study(path, settings) for label, path in self.studies.items()}
        saved = {label: Results.load(path) for label, path in self.runs.items() if label not in studies}

        known: list[str] = []
        for study in studies.values():
            known += study.config.menus
        for run in saved.values():
            known += run.menus
        self._check_menus(known)

        results = saved | {label: study.run(**options) for label, study in studies.items()}
        if len(results) == 1:
            return next(iter(results.values())).compare(*self.menus)
        return compare({label: results[label] for label in self.runs}, *self.menus)

    def _check_menus(self, known: list[str]) -> None:
        # Between separate runs, `cuts` names the selection that all the cuts make.
        choices = known if len(self.runs) == 1 else [*known, CUTS]
        for menu in self.menus:
            if menu not in choices:
                raise StudyError(f"there is no menu or saved run {menu}.{suggest(menu, choices)}")
        if len(self.runs) == 1 and len(self.menus or known) < 2:
            raise StudyError("a comparison needs two menus, or two saved results.")


def _names_a_run(argument: str) -> bool:
    return argument.endswith((".json", ".yaml", ".yml")) or Path(argument, _RESULTS_FILE).exists()


def _label(argument: str) -> str:
    """Saved results go by their folder's name."""
    path = Path(argument)
    is_in_a_folder = path.name == _RESULTS_FILE and path.parent != Path()
    return str(path.parent if is_in_a_folder else path)
