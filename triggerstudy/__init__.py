"""Design physics triggers: efficiency, purity, rejection and rates from ROOT files and YAML cuts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from triggerstudy.demo.project import make_demo
    from triggerstudy.errors import StudyError
    from triggerstudy.inspection import inspect
    from triggerstudy.plain_arrays import curve, metrics
    from triggerstudy.results.optimization import Optimization
    from triggerstudy.results.results import Results, compare
    from triggerstudy.starter import starter_study
    from triggerstudy.study import Study

__version__ = "0.1.0"
__all__ = [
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
]

# Imported on first use, so that `triggerstudy --help` loads no numerical library.
_MODULES = {
    "Optimization": "results.optimization",
    "Results": "results.results",
    "Study": "study",
    "StudyError": "errors",
    "compare": "results.results",
    "curve": "plain_arrays",
    "inspect": "inspection",
    "make_demo": "demo.project",
    "metrics": "plain_arrays",
    "starter_study": "starter",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'triggerstudy' has no attribute {name!r}")
    return getattr(import_module(f"triggerstudy.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
