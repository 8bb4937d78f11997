"""Reads the values that `scan` is to give its parameters."""

import math

from triggerstudy.base import limits
from triggerstudy.base.errors import StudyError
from triggerstudy.config.keys import steps

_FORMS = "NAME=MIN:MAX:STEP, NAME=VALUE,VALUE,... or, for the range in the study, NAME alone"


def varied_values(varied: tuple[str, ...], settings: tuple[str, ...]) -> dict[str, list[float] | None]:
    """Each parameter's values, from the texts of --vary. `settings` are those of --set."""
    set_names = [setting.partition("=")[0].strip() for setting in settings]
    found: dict[str, list[float] | None] = {}
    for text in varied:
        name, equals, values = text.partition("=")
        name = name.strip()
        if name in found:
            raise StudyError(f"--vary gives {name} twice; keep one.")
        if name in set_names:
            raise StudyError(f"--set {name} has no effect beside --vary {name}; keep one.")
        found[name] = _values(values, text) if equals else None
    return found


def _values(values: str, whole_text: str) -> list[float]:
    try:
        if ":" not in values:
            return [float(value) for value in values.split(",")]
        numbers = [float(value) for value in values.split(":")]
        start, stop, step = numbers
    except ValueError:
        raise StudyError(f"--vary takes {_FORMS}, not {whole_text}.") from None
    if not 0 < step < math.inf:
        raise StudyError(f"--vary {whole_text}: the step must be a positive number.")
    try:
        return list(steps(start, stop, step, limits.SCAN_POINTS))
    except ValueError as error:
        raise StudyError(f"--vary {whole_text}: {error}") from None
