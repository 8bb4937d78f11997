"""The commented YAML of a first study."""

import re
from pathlib import Path
from typing import Any

from triggerstudy.base.errors import Text
from triggerstudy.base.frozen import frozen
from triggerstudy.base.schema import Branch
from triggerstudy.cli.peek import Variable, is_float, is_set, spelling
from triggerstudy.cli.starter_probes import tag_and_probe
from triggerstudy.config.writing import seen_from
from triggerstudy.config.yaml_writer import on_one_line, scalar
from triggerstudy.expressions.graph import MIRRORED

_HEADING = [
    "# A first study: edit it, then `triggerstudy run` it. `triggerstudy inspect FILE` lists the branches.",
    "title: My trigger study",
    "# luminosity: 2e34 cm^-2 s^-1     # with cross-sections, gives rates; 59.8 /fb gives yields",
]
_RATE_HINT = "    # rate: 31 MHz                # if these are unbiased collisions: the rate that they stand for"
_CROSS_SECTION_HINT = "    # cross_section: 1 pb         # purity means little until the samples are normalised"
_LABEL_HINT = "    # is_signal: EXPRESSION       # in place of role, if the files hold signal and background"
_SAMPLES_WITH_YIELDS = (
    "samples:                          # weights are taken as yields; if not, add cross_section or scale"
)
_EVENT_ID_REMARK = "entries are candidates; an event passes if one of them does"


@frozen
class Starter:
    """What a first study holds. The variables and the trigger bits are listed best first."""

    samples: dict[str, dict[str, Any]]
    variables: list[Variable]
    bits: list[Branch]
    branches: list[Branch]  # all those that every sample has

    def text(self, folder: Path) -> str:
        """The study, for a file in `folder`."""
        sections = [_HEADING, self._samples(folder), self._parameters(), self._cuts(), self._menu()]
        sections += [self._turn_on(), self._optimize()]
        return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"

    def _samples(self, folder: Path) -> list[str]:
        lines = [_SAMPLES_WITH_YIELDS if self._weights_are_yields else "samples:"]
        for name, sample in self.samples.items():
            lines.append(f"  {name}:")
            lines += [_entry(key, value, depth=2) for key, value in sample.items() if isinstance(value, str)]
            files = [seen_from(folder, Text(file)) for file in sample["files"]]
            lines.append(f"    files: {on_one_line(files)}")
            if "event_id" in sample:
                lines.append(f"    event_id: {on_one_line(sample['event_id'])}  # {_EVENT_ID_REMARK}")
            lines += self._hints(sample)
        return lines

    def _hints(self, sample: dict[str, Any]) -> list[str]:
        """The keys that the user may want to add to a sample."""
        if sample.get("role") == "data":
            return [] if self._has_both_roles else [_LABEL_HINT]
        if self._weights_are_yields:
            return []
        if sample.get("role") == "background":
            return [_RATE_HINT, _CROSS_SECTION_HINT]
        return [_CROSS_SECTION_HINT]

    @property
    def _roles(self) -> set[str]:
        return {sample.get("role", "labelled") for sample in self.samples.values()}

    @property
    def _has_both_roles(self) -> bool:
        return "labelled" in self._roles or {"signal", "background"} <= self._roles

    @property
    def _weights_are_yields(self) -> bool:
        """They are taken to be, in an analysis's own ntuples: beside data, with a branch called weight in each."""
        simulated = [sample for sample in self.samples.values() if sample.get("role") != "data"]
        is_weighted = all(sample.get("weight") == "weight" for sample in simulated)
        return is_weighted and self._has_both_roles and "data" in self._roles

    def _by_parameter(self) -> dict[str, Variable]:
        """Each variable, by the name of its threshold."""
        words = [re.sub(r"\W+", "_", variable.branch.name).strip("_") for variable in self.variables]
        if len(set(words)) < len(words):
            words = [str(number) for number in range(1, len(words) + 1)]
        return {f"cut_{word}": variable for word, variable in zip(words, self.variables)}

    def _parameters(self) -> list[str]:
        if not self.variables:
            return []
        lines = ["parameters:                       # those with a range can be optimised"]
        for name, variable in self._by_parameter().items():
            grid = {key: f"{number:.15g}" for key, number in variable.whole_grid._asdict().items()}
            remark = "" if variable.off is None else f"  # {variable.off:.15g} switches its cut off"
            lines.append(f"  {name}: {on_one_line(grid)}{remark}")
        return lines

    def _cuts(self) -> list[str]:
        lines = ["cuts:                             # in order; an event is kept if it passes them all"]
        if self.variables:
            for parameter, variable in self._by_parameter().items():
                lines.append(_entry(variable.branch.name, _cut(variable, parameter), depth=1))
        elif self.bits:
            lines.append(_entry(self.bits[0].name, is_set(self.bits[0]), depth=1))
        else:
            lines.append("  every event: true               # no branch here varies, or has a type that cuts can use")
        return lines

    def _menu(self) -> list[str]:
        if not self.bits:
            return []
        lines = [
            "menus:                            # the OR of a menu's paths is the trigger",
            "  stored:                         # some of the trigger bits in the files",
            "    paths:",
        ]
        return lines + [_entry(bit.name, is_set(bit), depth=3) for bit in self.bits]

    def _turn_on(self) -> list[str]:
        signals = [name for name, sample in self.samples.items() if sample.get("role") == "signal"]
        return tag_and_probe(self.branches, signals if "data" in self._roles else [])

    def _optimize(self) -> list[str]:
        if not self.variables or not self._has_both_roles:
            return []
        heading = "optimize:                         # for `triggerstudy optimize`"
        if self._weights_are_yields:
            return [heading, "  maximize: asimov                # the expected significance of the signal"]
        return [heading, "  maximize: efficiency", "  subject_to: [background_efficiency <= 0.2]"]


def _entry(key: str, value: str, depth: int) -> str:
    return f"{'  ' * depth}{scalar(key)}: {scalar(value, in_block=True)}"


def _cut(variable: Variable, parameter: str) -> str:
    """The variable against its threshold, without those placeholders that would be taken for real values."""
    name = spelling(variable.branch)
    operator = ">" if variable.keep_above else "<"
    if not is_float(variable.branch):
        operator += "="
    is_real = [f"{name} != {str(value).removesuffix('.0')}" for value in _misleading_placeholders(variable)]
    if variable.branch.lists:
        values = f"{name}[{' and '.join(is_real)}]" if is_real else name
        reduction = "any" if variable.keep_above else "all"
        return f"{reduction}({values} {operator} {parameter})"

    cut = " and ".join([f"{name} {operator} {parameter}", *is_real])
    if variable.off is None:
        return cut
    # With the same operator, the cut still has one threshold, and so its curves.
    loosest = variable.grid.min if variable.keep_above else variable.grid.max
    bound = loosest if is_float(variable.branch) else variable.off
    first_part = f"({cut})" if is_real else cut
    return f"{first_part} or {parameter} {MIRRORED[operator]} {bound:.15g}"


def _misleading_placeholders(variable: Variable) -> list[float]:
    """Among a list's values, only a high placeholder can pass for the highest."""
    if variable.keep_above or variable.branch.lists:
        return [value for value in variable.placeholders if value >= variable.grid.min]
    return [value for value in variable.placeholders if value <= variable.grid.max]
