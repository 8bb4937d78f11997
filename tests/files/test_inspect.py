"""`inspect` lists names as a cut writes them, and errors suggest only what works."""

import re

import awkward as ak
import numpy as np
import pytest
import uproot
from files.samples import BY_ROOT, PUBLIC, data_study
from helpers import lists, needs_shared, write

from triggerstudy import StudyError, inspect
from triggerstudy.base.errors import Text
from triggerstudy.expressions.compiler import Compiler
from triggerstudy.expressions.lookup import BranchLookup
from triggerstudy.files.headers import read_header
from triggerstudy.files.sources import Source
from triggerstudy.files.tree_patterns import matching_sources

ALL_FILES = [*BY_ROOT.glob("*.root"), *PUBLIC]
CUTS_AT_ONCE = 400


def listed(path):
    return {(group.name, group.kind): group.members for group in inspect(path).trees[0].groups}


def test_only_objects_are_listed_as_objects(tmp_path):
    flat = dict.fromkeys(
        ["pt_1", "pt_2", "pt_vis", "iso_1", "iso_2", "iso_all", "MET_pt", "MET_phi", "MET_sig"], (1.0,)
    )
    names = ["reco_jet_pt", "reco_jet_eta", "reco_vertex_z", "odd name"]
    path = write(tmp_path / "a.root", **flat, **dict.fromkeys(names, lists([[1]])), grid=np.zeros((1, 2, 2)))
    groups = listed(path)
    assert groups["MET", "per event"] == ["pt", "phi", "sig"]
    assert {"pt_1", "pt_vis", "iso_1", "iso_all"} < set(groups["", "per event"])
    assert groups["reco_jet", "collection"] == ["pt", "eta"]
    assert groups["", "lists of lists"] == ["grid"] and "`odd name`" in groups["", "lists"]


def test_text_is_listed_apart(tmp_path):
    with uproot.recreate(tmp_path / "a.root") as file:
        file["Events"] = ak.Array([{"kind": "a", "Mu": [{"pt": 1.0, "name": "b"}]}])
    expected = {("Mu", "collection"): ["pt"], ("Mu", "lists of text"): ["name"], ("", "text"): ["kind"]}
    assert listed(tmp_path / "a.root") == expected


def test_directories_are_folded_where_they_hold_the_same_table(tmp_path):
    with uproot.recreate(tmp_path / "a.root") as file:
        for number in (1, 2):
            file.mktree(f"DF_{number}/same", {"x": np.zeros(number)})
            file.mktree(f"DF_{number}/other", {f"x{number}": np.zeros(1)})
    found = [(tree.name, tree.entries, tree.directories) for tree in inspect(tmp_path / "a.root").trees]
    assert found == [("DF_*/same", 3, 2), ("DF_1/other", 1, 1), ("DF_2/other", 1, 1)]
    assert [tree.entries for tree in inspect(f"{tmp_path}/a.root:*/same").trees] == [3]


def cut_on(name, schema):
    """Uses the name with as many loops as it has lists."""
    branch = schema.find(name.strip("`"))
    if branch is None:  # an alias
        return f"count({name}) >= 0" if is_list(name, schema) else f"{name} == {name}"
    variables = [f"level{level}_" for level in range(branch.depth)]
    operands = [name, *variables]
    cut = f'{operands[-1]} == "a"' if branch.dtype == "text" else f"{operands[-1]} > 0"
    for variable, values in reversed(list(zip(variables, operands))):
        cut = f"any({cut} for {variable} in {values})"
    return cut


def is_list(name, schema):
    return Compiler(BranchLookup(schema, {}, ""), {}, {}).term(Text(name)).axis is not None


def printed_names(group):
    if group.kind == "aliases":
        return [member.partition(" = ")[0] for member in group.members]
    if group.name and group.kind != "trigger bits":
        return [f"{group.name}.{member}" for member in group.members]
    return group.members


def trees_of(path):
    """Each tree that has branches, with its schema."""
    for tree in inspect(path).trees:
        if tree.groups:
            yield tree, read_header(matching_sources(Source(str(path), tree.name))[0]).schema


def failures(files, cuts):
    """The errors of those cuts that do not work."""
    # A sum is much less work than a cut flow.
    all_at_once = " + ".join(f"where({cut}, 1, 0)" for cut in cuts)
    try:
        data_study(files).evaluate(all_at_once, max_events=200, workers=1)
    except StudyError as error:
        if len(cuts) == 1:
            return [f"{cuts[0]}: {str(error).partition(chr(10))[0]}"]
        return failures(files, cuts[: len(cuts) // 2]) + failures(files, cuts[len(cuts) // 2 :])
    return []


@pytest.mark.slow
@pytest.mark.parametrize("path", ALL_FILES, ids=lambda path: path.name)
def test_every_name_that_is_printed_works_in_a_cut(path):
    failed = []
    for tree, schema in trees_of(path):
        cuts = [f"count({group.name}) > 0" for group in tree.groups if group.kind == "collection"]
        for group in tree.groups:
            if group.kind != "cannot be used":
                cuts += [cut_on(name, schema) for name in printed_names(group)]
        for start in range(0, len(cuts), CUTS_AT_ONCE):
            failed += failures(f"{path}:{tree.name}", cuts[start : start + CUTS_AT_ONCE])
    assert not failed, "\n".join(failed)


def suggestion(compiler, text):
    try:
        compiler.term(Text(text))
    except StudyError as error:
        found = re.search(r"Did you mean (.*?)\?", str(error))
        return found and found[1]
    return None


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize("path", PUBLIC, ids=lambda path: path.name)
def test_every_suggestion_for_a_misspelt_name_works_when_typed(path):
    failed = []
    for tree, schema in list(trees_of(path))[:3]:
        compiler = Compiler(BranchLookup(schema, {}, "the file"), {}, {})
        for group in tree.groups[:: len(tree.groups) // 8 + 1] + tree.groups[-1:]:
            name = printed_names(group)[-1].partition(" (")[0]
            for slip in (re.sub(r"[^\w.]", "", name) + "q", f"{group.name}q"):
                offered = suggestion(compiler, slip)
                if offered is None:
                    continue
                in_place_of_field = f"{slip.rpartition('.')[0]}.{offered}"
                if not any(compiles(compiler, text) for text in (offered, in_place_of_field)):
                    failed.append(f"{slip} -> {offered}")
    assert not failed, "\n".join(failed)


def compiles(compiler, text):
    try:
        compiler.term(Text(text))
    except StudyError:
        return False
    return True
