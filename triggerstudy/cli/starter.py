"""A first study for a user's files: one that runs, with cuts on whatever tells their signal from their background."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from triggerstudy.base.errors import StudyError
from triggerstudy.base.schema import Branch, Schema
from triggerstudy.config.yaml_writer import scalar
from triggerstudy.files.headers import read_header
from triggerstudy.files.sources import is_url, sources_of
from triggerstudy.study.inspection import collection_and_field, is_trigger_bit
from triggerstudy.study.study import Study

_PEEK = 20_000  # events
_WEIGHTS = ("genWeight", "weight", "EventWeight", "eventWeight", "mcWeight", "Weight", "evtWeight")
_LABEL = re.compile(r"(?i)is_?sig(nal)?|signal|label|target|truth|y")
_NOT_PHYSICS = re.compile(
    r"(?i).*(weight|gen|truth|lhe|^mc|^particle|run|lumi|event|idx|index|fbits|funiqueid|time|htxs|^n[A-Z]|_size).*"
)
_ENERGY = re.compile(r"(?i)(.*[_.])?(pt|et|met|ht|e|m|mass)(_?\d)?|.*(Et|Pt)")
_USUAL = re.compile(r"(?i)(Analysis)?(Muon|Electron|Jet|MET|MissingET|PuppiMET)s?(AuxDyn)?[_.](pt|met)")


@dataclass(frozen=True)
class _Variable:
    branch: Branch
    operator: str
    threshold: float
    grid: str
    power: float

    @property
    def expression(self) -> str:
        name = self.branch.name
        if not re.fullmatch(r"[^\W\d]\w*(\.[^\W\d]\w*)*", name) or name in ("and", "or", "not", "in", "for", "if"):
            return f"`{name}`"
        prefix, field = collection_and_field(self.branch)
        return f"{prefix}.{field}" if self.branch.lists and prefix and field.isidentifier() else name


def starter_study(
    signal: Sequence[str] = (),
    background: Sequence[str] = (),
    labelled: Sequence[str] = (),
    is_signal: str | None = None,
    folder: str | os.PathLike[str] = ".",
) -> str:
    """The text of a commented study, for a file in `folder`. `labelled` files hold both signal and background."""
    samples: dict[str, dict[str, Any]] = {
        role: {"role": role, "files": list(files)}
        for role, files in (("signal", signal), ("background", background))
        if files
    }
    if labelled:
        samples["events"] = {"role": "data", "files": list(labelled)}
    if not samples:
        raise StudyError("name some files, with --signal and --background, or one labelled file.")
    schemas = {name: _schema(name, sample) for name, sample in samples.items()}
    if labelled and (label := is_signal or _label_branch(schemas["events"])):
        samples["events"] = {"is_signal": label, "files": list(labelled)}
    for name, sample in samples.items():
        found = (b.name for key in _WEIGHTS if (b := schemas[name].find(key)) and b.dtype and not b.lists)
        if weight := next(found, None):
            sample["weight"] = weight
    first, *others = schemas.values()
    shared = [
        b
        for b in first.branches
        if b.dtype and all((o := s.find(b.name)) and o.dtype and bool(o.lists) == bool(b.lists) for s in others)
    ]
    shared = [
        branch
        for branch in shared
        if "`" not in branch.name and branch.name != samples.get("events", {}).get("is_signal")
    ]
    return _text(samples, _variables(samples, shared), [b.name for b in shared if is_trigger_bit(b)], Path(folder))


def _schema(name: str, sample: dict[str, Any]) -> Schema:
    ((key, config),) = Study({"samples": {name: sample}}).config.samples.items()
    headers = (read_header(source) for source in sources_of(key, config))
    first = next(headers)
    return (first if first.entries else next((header for header in headers if header.entries), first)).schema


def _label_branch(schema: Schema) -> str | None:
    return next(
        (
            b.name
            for b in schema.branches
            if _LABEL.fullmatch(b.name) and not b.lists and b.dtype and (b.dtype == "bool" or b.name != "y")
        ),
        None,
    )


def _variables(samples: dict[str, dict[str, Any]], branches: list[Branch]) -> list[_Variable]:
    """Up to three, from a look at the first events."""
    numbers = [branch for branch in branches if branch.dtype != "bool" and not is_trigger_bit(branch)]
    physics = [branch for branch in numbers if not _NOT_PHYSICS.fullmatch(branch.name)] or numbers
    usual = [branch for branch in physics if _USUAL.fullmatch(branch.name)]
    likely = (
        usual
        or sorted(physics, key=lambda b: (not _ENERGY.fullmatch(b.name), not str(b.dtype).startswith("float")))[:30]
    )
    parts: dict[str, Any] = {}
    for name, sample in samples.items():
        label, unweighted = sample.get("is_signal"), {"role": "data", "files": sample["files"]}
        parts |= (
            {name: unweighted}
            if label is None
            else {"signal": unweighted | {"where": label}, "background": unweighted | {"where": f"not ({label})"}}
        )
    study, found = Study({"samples": parts}), []
    for branch in likely:
        expression = f"max(`{branch.name}`)" if branch.lists else f"`{branch.name}`"
        try:
            values = [
                np.ma.filled(
                    study.evaluate(f"1.0 * {expression}", name, max_events=_PEEK, progress=False).to_numpy(), np.nan
                )
                for name in parts
            ]
        except StudyError:
            continue  # some of the files lack it
        if variable := _variable(branch, values[0], values[1] if len(values) > 1 else None):
            found.append(variable)
    return sorted(found, key=lambda variable: -variable.power)[:3]


def _variable(branch: Branch, signal: Any, background: Any) -> _Variable | None:
    present = signal[np.isfinite(signal)]
    if not len(present) or present.min() == present.max():
        return None
    lead = 0.0
    if background is not None and len(background):
        ordered = np.sort(np.nan_to_num(background, nan=-np.inf))
        below = sum(np.searchsorted(ordered, np.nan_to_num(signal, nan=-np.inf), side) for side in ("left", "right"))
        lead = float(np.mean(below)) / len(ordered) / 2 - 0.5
    low, threshold, high = np.quantile(present, [0.005, 0.2 if lead >= 0 else 0.8, 0.995])
    step = 10.0 ** np.floor(np.log10((high - low or np.ptp(present)) / 15))
    step = step if str(branch.dtype).startswith("float") else max(step, 1)
    low, threshold, high = np.floor(low / step) * step, np.round(threshold / step) * step, np.ceil(high / step) * step
    operator = (">" if lead >= 0 else "<") + "=" * (not str(branch.dtype).startswith("float"))
    return _Variable(
        branch,
        operator,
        threshold + 0.0,
        f"min: {low + 0.0:.10g}, max: {high + 0.0:.10g}, step: {step:.10g}",
        abs(lead),
    )


def _text(samples: dict[str, dict[str, Any]], variables: list[_Variable], bits: list[str], folder: Path) -> str:
    lines = [
        "# A first study: edit it, then `triggerstudy run` it. `triggerstudy inspect FILE` lists the branches.",
        "title: My trigger study",
    ]
    lines += [
        "# luminosity: 2e34 cm^-2 s^-1     # with cross-sections, gives rates; 59.8 /fb gives yields",
        "",
        "samples:",
    ]
    for name, sample in samples.items():
        files = [
            file if is_url(file) or Path(file).is_absolute() else os.path.relpath(file, folder)
            for file in sample["files"]
        ]
        lines += [
            f"  {name}:",
            *(f"    {key}: {scalar(value, True)}" for key, value in sample.items() if key != "files"),
        ]
        lines += [f"    files: [{', '.join(map(scalar, files))}]"]
        lines += [
            "    # rate: 31 MHz                # if these are unbiased collisions: the rate that they stand for"
        ] * (name == "background")
        lines += ["    # cross_section: 1 pb         # purity means little until the samples are normalised"] * (
            sample.get("role") != "data"
        )
        lines += ["    # is_signal: EXPRESSION       # in place of role, if the files hold signal and background"] * (
            sample.get("role") == "data"
        )
    names = [re.sub(r"\W+", "_", variable.branch.name).strip("_") for variable in variables]
    names = [f"cut_{name}" if names.count(name) == 1 else f"cut_{number}" for number, name in enumerate(names, 1)]
    if variables:
        lines += ["", "parameters:                       # those with a range can be optimised"]
        lines += [f"  {name}: {{value: {v.threshold:.10g}, {v.grid}}}" for name, v in zip(names, variables)]
    lines += ["", "cuts:                             # in order; an event is kept if it passes them all"]
    for name, variable in zip(names, variables):
        test = f"{variable.expression} {variable.operator} {name}"
        test = f"{'any' if '>' in variable.operator else 'all'}({test})" if variable.branch.lists else test
        lines.append(f"  {scalar(variable.branch.name)}: {scalar(test, True)}")
    lines += ["  every event: true               # no branch here varies, or has a type that cuts can use"] * (
        not variables
    )
    if bits:
        lines += [
            "",
            "# menus:                          # the OR of a menu's paths is the trigger",
            "#   stored:",
            "#     paths:",
        ]
        lines += [f"#       {bit}: {bit}" for bit in bits[:3]]
    if variables and (
        {"signal", "background"} <= samples.keys() or any("is_signal" in sample for sample in samples.values())
    ):
        lines += [
            "",
            "optimize:                         # for `triggerstudy optimize`",
            "  maximize: efficiency",
            "  subject_to: [background_efficiency <= 0.2]",
        ]
    return "\n".join(lines) + "\n"
