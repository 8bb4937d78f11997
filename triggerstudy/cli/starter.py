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
from triggerstudy.files.tree_patterns import matching_sources
from triggerstudy.run.event_ids import usual_event_id
from triggerstudy.study.branch_groups import is_trigger_bit
from triggerstudy.study.study import Study

Files = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

_LABELLED = "events"  # the name of the sample of labelled files
_MOST_CUTS = 3
_MOST_PATHS = 8
_MOST_BRANCHES_TRIED = 30

_NAMED_FILES = re.compile(r"(?P<name>\w[\w+-]*)=(?P<files>.*)")
_WEIGHTS = ("genWeight", "weight", "EventWeight", "eventWeight", "mcWeight", "Weight", "evtWeight")
_LABEL = re.compile(r"(?i)is_?sig(nal)?|signal|label|target|truth")
_BOOKKEEPING = re.compile(
    r"(?i).*(weight|(?<![pt])run|lumi|event|evt|orbit|idx|index|fbits|funiqueid).*|ls|__\w+__"  # but not pruned
)
_NOT_MEASURED = re.compile(r"(?i).*(gen|truth|lhe|^mc|^particle|time|htxs|^n(?-i:[A-Z])|_size).*")
_ENERGY = re.compile(r"(?i)(.*[_.])?(pt|et|met|ht|e|m|mass)(_?\d)?|.*(Et|Pt)")
_USUAL = re.compile(r"(?i)(Analysis)?(Muon|Electron|Jet|MET|MissingET|PuppiMET)s?(AuxDyn)?[_.](pt|met)")


@memory_guard()
def starter_study(
    signal: Files = (),
    background: Files = (),
    labelled: Files = (),
    is_signal: str | None = None,
    folder: str | os.PathLike[str] = ".",
    data: Files = (),
) -> str:
    """The text of a commented study that runs on these files, as `triggerstudy init` writes it.

    From a look at some events, it cuts on the three branches that best tell signal from background, and makes a menu
    of the stored trigger bits that do. Placeholders such as -999 neither set a cut's range nor pass the cut,
    but for the loosest value of that range, which switches the cut off.

    Args:
        signal: The signal's files: a path, pattern or URL, or a list of them, each with an optional `:tree`.
            Those written as "NAME=FILES" make a sample of that name, and the others one called signal.
        background: The background's files.
        labelled: Files that hold both signal and background.
        is_signal: An expression that is true for the signal in the `labelled` files. Without it, a branch with a
            name such as `isSignal` or `label` is taken. If there is none, the files are taken as data.
        folder: Where the study will be saved. Its relative paths hold from there.
        data: The files of data, to compare the others with. They play no part in choosing the cuts.
    """
    samples = _samples_by_role({"signal": signal, "background": background, "data": data})
    to_choose_from = {name: sample for name, sample in samples.items() if sample["role"] != "data"}
    if labelled or is_signal is not None:
        if _LABELLED in samples:
            raise StudyError(f"the labelled files are the sample {_LABELLED}; give the other one another name.")
        samples[_LABELLED] = _labelled_sample(_listed(labelled), is_signal)
        to_choose_from[_LABELLED] = samples[_LABELLED]
    if not samples:
        raise StudyError("name some files, with --signal and --background, or one labelled file.")

    usable = {name: _usable_branches(sample["files"], name) for name, sample in samples.items()}
    for name, sample in samples.items():
        _add_weight_and_event_id(sample, usable[name])
    Study({"samples": samples}).check(progress=False)

    first, *others = usable.values()
    branches = _also_in(first, others)
    if labelled:  # a cut on the label would be perfect, and useless
        names_in_label = re.findall(r"[\w.]+", samples[_LABELLED].get("is_signal", ""))
        branches = [branch for branch in branches if branch.name not in names_in_label]

    peek = Peek(to_choose_from or samples)
    bits = peek.best_flags([branch for branch in branches if is_trigger_bit(branch)])
    variables = peek.best_variables(_likely_variables(branches))
    if not variables and not bits:
        bits = peek.best_flags([branch for branch in branches if branch.dtype == "bool" and not branch.lists])
    return Starter(samples, variables[:_MOST_CUTS], bits[:_MOST_PATHS], branches).text(Path(folder))


def _listed(files: Files) -> list[str]:
    if isinstance(files, str | os.PathLike):
        return [os.fspath(files)]
    return [os.fspath(file) for file in files]


def _samples_by_role(files_by_role: dict[str, Files]) -> dict[str, dict[str, Any]]:
    samples: dict[str, dict[str, Any]] = {}
    for role, all_files in files_by_role.items():
        for text in _listed(all_files):
            name, files = _name_and_files(text, default_name=role)
            sample = samples.setdefault(name, {"role": role, "files": []})
            if sample["role"] != role:
                raise StudyError(f"{name} names both a sample of {sample['role']} and one of {role}; rename one.")
            sample["files"].append(files)
    return samples


def _name_and_files(text: str, default_name: str) -> tuple[str, str]:
    """Splits NAME=FILES, unless that is itself a path, as year=2018/*.root may be."""
    named = _NAMED_FILES.fullmatch(text)
    first_part = re.split("[/:]", text)[0]
    if named is None or os.path.lexists(first_part):
        return default_name, text
    if not named["files"]:
        raise StudyError(f"{text} names no files. Write NAME=FILES, without spaces.")
    return named["name"], named["files"]


def _labelled_sample(files: list[str], is_signal: str | None) -> dict[str, Any]:
    """Without `is_signal` or a branch that looks like a label, it is data."""
    if not files:
        raise StudyError("--is-signal is for labelled files, which are named without --signal or --background.")
    if is_signal is not None:
        return {"is_signal": is_signal, "files": files}
    for branch in _usable_branches(files, _LABELLED).branches:
        if not branch.lists and _is_label(branch):
            return {"is_signal": is_set(branch), "files": files}
    return {"role": "data", "files": files}


def _usable_branches(files: list[str], name: str) -> Schema:
    """The branches that an expression can use in every one of a sample's files."""
    config = Study({"samples": {name: {"role": "data", "files": files}}}).config
    key = next(iter(config.samples))
    common: Schema | None = None
    for listed in sources_of(key, config.samples[key]):
        for source in matching_sources(listed):
            header = read_header(source)
            if header.entries:
                common = Schema(tuple(_also_in(common or header.schema, [header.schema])))
    return common or Schema(())


def _also_in(schema: Schema, others: list[Schema]) -> list[Branch]:
    """The schema's usable branches that each of the others has too, in the same shape."""
    usable = [branch for branch in schema.branches if branch.is_plain and "`" not in branch.name]
    for other in others:
        usable = [branch for branch in usable if _is_alike(branch, other.find(branch.name))]
    return usable


def _is_alike(branch: Branch, other: Branch | None) -> bool:
    return other is not None and other.is_plain and bool(other.lists) == bool(branch.lists)


def _add_weight_and_event_id(sample: dict[str, Any], schema: Schema) -> None:
    per_event = [branch.name for branch in schema.branches if not branch.lists]
    weights = [name for name in _WEIGHTS if name in per_event]
    if weights:
        sample["weight"] = weights[0]
    event_id = usual_event_id(schema)
    if event_id:
        sample["event_id"] = event_id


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
