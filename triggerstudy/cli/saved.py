"""Finds the saved results, of any kind, that `report` is to draw again or `show` to print."""

from pathlib import Path
from typing import Any

from triggerstudy.base.errors import StudyError
from triggerstudy.grid_scan.result import GridScan
from triggerstudy.measurements.menus.comparison import Comparison
from triggerstudy.optimize.result import Optimization
from triggerstudy.study.results import Results

_KINDS: dict[str, Any] = {
    "results.json": Results,
    "optimization.json": Optimization,
    "comparison.json": Comparison,
    "gridscan.json": GridScan,
}


def load_all(saved: Path) -> dict[str, Any]:
    """Every result in a folder, or the one in a file, by the name that it is saved under."""
    if not saved.is_dir():
        return _load_file(saved)
    found = {name: kind.load(saved / name) for name, kind in _KINDS.items() if (saved / name).exists()}
    if not found:
        raise StudyError(f"{saved} holds none of {', '.join(_KINDS)}.")
    return found


def _load_file(path: Path) -> dict[str, Any]:
    if path.name in _KINDS:
        return {path.name: _KINDS[path.name].load(path)}
    errors = []
    for name, kind in _KINDS.items():  # it has been renamed, so only its content tells its kind
        try:
            return {name: kind.load(path)}
        except StudyError as error:
            errors.append(error)
    raise errors[0]


def own_folder(saved: Path, name: str) -> Path:
    """The folder that a result came from, unless saving it there under its usual `name` would replace another."""
    if saved.is_dir():
        return saved
    usual = saved.with_name(name)
    if usual.exists() and usual.read_bytes() != saved.read_bytes():
        raise StudyError(f"the report of {saved} would replace {usual} and its report; name another folder with -o.")
    return saved.parent
