"""An imported menu as the text of a menu file, and its thresholds as that of a file of parameters."""

import math
import textwrap
from collections.abc import Mapping

from triggerstudy.base.errors import Text
from triggerstudy.config.yaml_writer import on_one_line, scalar
from triggerstudy.measurements.menus.level1 import hardware
from triggerstudy.measurements.menus.level1.checks import Checks
from triggerstudy.measurements.menus.level1.correlations import number
from triggerstudy.measurements.menus.level1.imported import BoundMenu
from triggerstudy.measurements.menus.level1.menu_xml import MenuXml
from triggerstudy.measurements.menus.level1.translation import Threshold

_COMMENT_WIDTH = 116
_RANGE_FACTOR = 2  # a threshold may move by this factor either way
_LEAST_MAXIMUM = 10  # GeV, so that a threshold of 0 can move too


def menu_text(xml: MenuXml, bound: BoundMenu, defines: Mapping[Text, Text]) -> str:
    """The defines and paths, each path under the expression that it was translated from."""
    lines = _comment(f"{xml.name}, translated from its XML. Thresholds and masses are in GeV.")
    lines += _comment("The round() calls are the hardware's look-up tables.")
    lines += _checks(bound.checks)
    if defines:
        lines.append("define:")
        lines += [_entry(name, text) for name, text in defines.items()]
    lines.append("paths:")
    for seed in xml.seeds.values():
        if seed.name in bound.cuts:
            lines += _comment(f"{seed.index}: {seed.expression}", indent="  ")
            if seed.name in bound.not_emulated:
                lines += _comment(f"As stored, since {bound.not_emulated[seed.name]}.", indent="  ")
            lines.append(_entry(seed.name, bound.cuts[seed.name]))
    for name, reason in bound.left_out.items():
        lines += _comment(f"{name} is left out, since {reason}.")
    return "\n".join(lines) + "\n"


def _checks(checks: Checks) -> list[str]:
    entries = []
    if checks.objects is not None:
        entries.append("  objects: true")
    if checks.last_stored is not None:
        entries.append(_entry("last_stored", checks.last_stored))
    if not entries:
        return []
    return [*_comment("These refuse files that lack what the paths need."), "level1_checks:", *entries]


def parameters_text(bound: BoundMenu) -> str:
    """Each threshold at its value, with a range for the optimiser."""
    lines = ["parameters:"]
    for of_seed in bound.parameters.values():
        lines += [f"  {name}: {_with_range(threshold)}" for name, threshold in of_seed.items()]
    return "\n".join(lines) + "\n"


def _with_range(threshold: Threshold) -> str:
    lowest = math.ceil(threshold.value / _RANGE_FACTOR / hardware.ET_STEP) * hardware.ET_STEP
    keys = {
        "value": threshold.value,
        "min": min(max(lowest, threshold.lowest), threshold.value),
        "max": max(threshold.value * _RANGE_FACTOR, _LEAST_MAXIMUM),
        "step": hardware.ET_STEP,
    }
    return on_one_line({key: number(value) for key, value in keys.items()})


def _entry(name: str, expression: str) -> str:
    return f"  {scalar(name)}: {scalar(expression, in_block=True)}"


def _comment(text: str, indent: str = "") -> list[str]:
    """Any line break in the text becomes a space, so nothing in it can end the comment."""
    lines = textwrap.wrap(" ".join(text.split()), _COMMENT_WIDTH, break_on_hyphens=False)
    return [f"{indent}# {line}" for line in lines]
