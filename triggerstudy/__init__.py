"""Design physics triggers: efficiency, purity, rejection and rates from ROOT files and YAML cuts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from triggerstudy.base.garbage import seldom_collecting as _seldom_collecting
from triggerstudy.base.version import __version__ as __version__

if TYPE_CHECKING:
    from triggerstudy.base.errors import StudyError
    from triggerstudy.cli.demo.project import make_demo
    from triggerstudy.cli.starter import starter_study
    from triggerstudy.grid_scan.result import GridScan
    from triggerstudy.measurements.menus.comparison import Comparison
    from triggerstudy.optimize.result import Optimization
    from triggerstudy.study.arrays import curve, metrics
    from triggerstudy.study.inspection import inspect
    from triggerstudy.study.results import Results, compare
    from triggerstudy.study.study import Study
    from triggerstudy.study.translation import translate_menu

__all__ = [
    "Comparison",
    "GridScan",
    "Optimization",
    "Results",
    "Study",
    "StudyError",
    "compare",
    "curve",
    "inspect",
    "make_demo",
    "metrics",
    "starter_study",
    "translate_menu",
]

# Imported on first use, so that `triggerstudy --help` loads no numerical library.
_MODULES = {
    "Comparison": "measurements.menus.comparison",
    "GridScan": "grid_scan.result",
    "Optimization": "optimize.result",
    "Results": "study.results",
    "Study": "study.study",
    "StudyError": "base.errors",
    "compare": "study.results",
    "curve": "study.arrays",
    "inspect": "study.inspection",
    "make_demo": "cli.demo.project",
    "metrics": "study.arrays",
    "starter_study": "cli.starter",
    "translate_menu": "study.translation",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'triggerstudy' has no attribute {name!r}")
    with _seldom_collecting():
        return getattr(import_module(f"triggerstudy.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
