"""A first study for a user's files: one that runs, with cuts on whatever tells their signal from their background."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from triggerstudy.base.errors import StudyError, memory_guard
from triggerstudy.base.schema import Branch, Schema
from triggerstudy.cli.peek import Peek, is_float, is_set
from triggerstudy.cli.starter_text import Starter
from triggerstudy.files.headers import read_header
from triggerstudy.files.sources import sources_of
from triggerstudy.study.inspection import is_trigger_bit
from triggerstudy.study.study import Study

Files = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

_MOST_CUTS = 3
_MOST_PATHS = 8
_MOST_BRANCHES_TRIED = 30

_WEIGHTS = ("genWeight", "weight", "EventWeight", "eventWeight", "mcWeight", "Weight", "evtWeight")
_LABEL = re.compile(r"(?i)is_?sig(nal)?|signal|label|target|truth")
_BOOKKEEPING = re.compile(r"(?i).*(weight|run|lumi|event|evt|orbit|idx|index|fbits|funiqueid).*")
_NOT_MEASURED = re.compile(r"(?i).*(gen|truth|lhe|^mc|^particle|time|htxs|^n[A-Z]|_size).*")
_ENERGY = re.compile(r"(?i)(.*[_.])?(pt|et|met|ht|e|m|mass)(_?\d)?|.*(Et|Pt)")
_USUAL = re.compile(r"(?i)(Analysis)?(Muon|Electron|Jet|MET|MissingET|PuppiMET)s?(AuxDyn)?[_.](pt|met)")


@memory_guard()
def starter_study(
    signal: Files = (),
    background: Files = (),
    labelled: Files = (),
    is_signal: str | None = None,
    folder: str | os.PathLike[str] = ".",
) -> str:
    """The text of a commented study that runs on these files, as `triggerstudy init` writes it.

    From a look at some events, it cuts on the three branches that best tell signal from background, and makes a menu
    of the stored trigger bits that do. Placeholders such as -999 neither set a cut's range nor pass the cut.

    Args:
        signal: The signal's files: a path, pattern or URL, or a list of them, each with an optional `:tree`.
        background: The background's files.
        labelled: Files that hold both signal and background.
        is_signal: An expression that is true for the signal in the `labelled` files. Without it, a branch with a
            name such as `isSignal` or `label` is taken. If there is none, the files are taken as data.
        folder: Where the study will be saved. Its relative paths hold from there.
    """
    samples = _samples(_listed(signal), _listed(background), _listed(labelled), is_signal)
    usable = {name: _usable_branches(sample["files"], name) for name, sample in samples.items()}
    for name, sample in samples.items():
        _add_label_and_weight(sample, usable[name])
    Study({"samples": samples}).check(progress=False)

    first, *others = usable.values()
    branches = _also_in(first, others)
    if labelled:  # a cut on the label would be perfect, and useless
        names_in_label = re.findall(r"[\w.]+", samples["events"].get("is_signal", ""))
        branches = [branch for branch in branches if branch.name not in names_in_label]

    peek = Peek(samples)
    bits = peek.best_flags([branch for branch in branches if is_trigger_bit(branch)])
    variables = peek.best_variables(_likely_variables(branches))
    if not variables and not bits:
        bits = peek.best_flags([branch for branch in branches if branch.dtype == "bool" and not branch.lists])
    return Starter(samples, variables[:_MOST_CUTS], bits[:_MOST_PATHS]).text(Path(folder))


def _listed(files: Files) -> list[str]:
    if isinstance(files, str | os.PathLike):
        return [os.fspath(files)]
    return [os.fspath(file) for file in files]


def _samples(
    signal: list[str], background: list[str], labelled: list[str], is_signal: str | None
) -> dict[str, dict[str, Any]]:
    if is_signal is not None and not labelled:
        raise StudyError("--is-signal is for labelled files, which are named without --signal or --background.")
    samples: dict[str, dict[str, Any]] = {}
    if signal:
        samples["signal"] = {"role": "signal", "files": signal}
    if background:
        samples["background"] = {"role": "background", "files": background}
    if is_signal is not None:
        samples["events"] = {"is_signal": is_signal, "files": labelled}
    elif labelled:
        samples["events"] = {"role": "data", "files": labelled}
    if not samples:
        raise StudyError("name some files, with --signal and --background, or one labelled file.")
    return samples


def _usable_branches(files: list[str], name: str) -> Schema:
    """The branches that an expression can use in every one of a sample's files."""
    config = Study({"samples": {name: {"role": "data", "files": files}}}).config
    key = next(iter(config.samples))
    common: Schema | None = None
    for source in sources_of(key, config.samples[key]):
        header = read_header(source)
        if header.entries:
            common = Schema(tuple(_also_in(common or header.schema, [header.schema])))
    return common or Schema(())


def _also_in(schema: Schema, others: list[Schema]) -> list[Branch]:
    """The schema's usable branches that each of the others has too, in the same shape."""
    usable = [branch for branch in schema.branches if branch.dtype and "`" not in branch.name]
    for other in others:
        usable = [branch for branch in usable if _is_alike(branch, other.find(branch.name))]
    return usable


def _is_alike(branch: Branch, other: Branch | None) -> bool:
    return other is not None and other.dtype is not None and bool(other.lists) == bool(branch.lists)


def _add_label_and_weight(sample: dict[str, Any], schema: Schema) -> None:
    per_event = {branch.name: branch for branch in schema.branches if not branch.lists}
    labels = [branch for branch in per_event.values() if _is_label(branch)]
    if labels and sample.get("role") == "data":
        del sample["role"]
        sample["is_signal"] = is_set(labels[0])
    weights = [name for name in _WEIGHTS if name in per_event]
    if weights:
        sample["weight"] = weights[0]


def _is_label(branch: Branch) -> bool:
    if branch.name.lower() == "y":  # as a number, it is more likely a coordinate
        return branch.dtype == "bool"
    return _LABEL.fullmatch(branch.name) is not None


def _likely_variables(branches: list[Branch]) -> list[Branch]:
    """The branches worth a look, judged by their names: the usual momenta, or else whatever is most like one."""
    numbers = [branch for branch in branches if branch.dtype != "bool" and not is_trigger_bit(branch)]
    usual = [branch for branch in numbers if _USUAL.fullmatch(branch.name)]
    if usual:
        return usual
    # The last part of the name, since a split object is often called Event.
    physics = [branch for branch in numbers if not _BOOKKEEPING.fullmatch(branch.name.rpartition(".")[2])]
    measured = [branch for branch in physics if not _NOT_MEASURED.fullmatch(branch.name)]
    return sorted(measured or physics, key=_likeness_to_a_momentum, reverse=True)[:_MOST_BRANCHES_TRIED]


def _likeness_to_a_momentum(branch: Branch) -> tuple[bool, bool]:
    return _ENERGY.fullmatch(branch.name) is not None, is_float(branch)
