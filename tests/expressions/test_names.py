"""A name means one thing: a correction reaches every spelling of its branch or collection."""

import pickle

import awkward as ak
import numpy as np
import pytest
from helpers import error_of, lists, study_of, write

from triggerstudy import Study
from triggerstudy.base.columns import Chunk, Column
from triggerstudy.base.errors import Text
from triggerstudy.base.schema import Branch, Schema
from triggerstudy.expressions.compiler import Compiler
from triggerstudy.expressions.lookup import BranchLookup
from triggerstudy.expressions.program import ProgramBuilder

EVENTS = {
    "Jet": ak.zip(
        {
            "pt": lists([[10, 40], [], [30, 20, 50]]),
            "eta": lists([[0, 1], [], [2, 0, 0]]),
            "phi": lists([[0, 0], [], [0, 1, 2]]),
        }
    ),
    "Mu": ak.zip({"pt": lists([[5], [], [6]]), "jetIdx": lists([[1], [], [2]], "int32")}),
    "Jet_rho": np.array([1.0, 2.0, 3.0]),
    "MET_pt": np.array([10.0, 20.0, 30.0]),
    "MET_phi": np.array([0.0, 1.0, 2.0]),
}
DOUBLED = [[20, 80], [], [60, 40, 100]]


@pytest.fixture(scope="module")
def evaluate(tmp_path_factory):
    """Evaluates a text on a TTree, which has the counter nJet."""
    path = write(tmp_path_factory.mktemp("names") / "a.root", **EVENTS)

    def values(text, define, **keys):
        return (
            Study({"samples": {"s": {"role": "data", "files": path}}, "define": define, **keys}).evaluate(text).tolist()
        )

    return values


@pytest.mark.parametrize(
    "define",
    [
        {"Jet_pt": "2 * Jet_pt"},
        {"Jet.pt": "2 * Jet.pt"},
        {"Jet_pt": "2 * Jet.pt"},
        {"Jet": "zip(Jet, pt=2 * pt)"},
        {"Jet": "zip(pt=2 * Jet_pt, eta=Jet_eta, phi=Jet_phi)"},
        {"Jet_pt": "4 * Jet_pt", "Jet": "zip(Jet, pt=pt / 2)"},
        {"Jet_pt": "Jet_pt + raw", "raw": "stored(Jet_pt)"},
    ],
    ids=str,
)
def test_a_correction_reaches_every_spelling(evaluate, define):
    define = {**define, "hard": "Jet[pt > 50]"}
    for text in ("Jet_pt", "Jet.pt", "`Jet.pt`", "Jet[pt > 0].pt", "zip(Jet, et=pt).et"):
        assert evaluate(text, define) == DOUBLED, text
    assert [[jet["pt"] for jet in jets] for jets in evaluate("Jet", define)] == DOUBLED
    assert evaluate("count(hard)", define) == [1, 0, 2]
    assert evaluate("sum(j.pt for j in Jet)", define) == [100, 0, 200]
    assert evaluate("count(a.pt > 0 for a in Jet for b in hard)", define) == [1, 0, 4]
    assert evaluate("mass(Jet[0], Jet[1])", define)[0] == pytest.approx(np.sqrt(2 * 20 * 80 * (np.cosh(1) - 1)))


@pytest.mark.parametrize(
    ("define", "text", "expected"),
    [
        ({"Jet": "Jet[pt > 25]"}, "Jet_eta", [[1], [], [2, 0]]),
        ({"Jet": "Jet[pt > 25]"}, "nJet", [1, 0, 2]),
        ({"Jet": "Jet[pt > 25]"}, "stored(nJet)", [2, 0, 3]),
        ({"Jet": "Jet[pt > 25]"}, "Jet_rho", [1, 2, 3]),
        ({"Jet": "Jet[pt > 25]"}, "stored(Jet)[Mu.jetIdx].pt", [[40], [], [50]]),
        ({"Jet": "sort(Jet, pt)"}, "Jet_pt[0]", [40, None, 50]),
        ({"Jet": "Jet[pt > 50]", "Jet_pt": "2 * Jet_pt"}, "Jet_pt", [[80], [], [60, 100]]),
        ({"Jet": "Jet[pt > 25]", "Jet_pt": "Jet_pt + Jet_eta"}, "Jet.pt", [[41], [], [32, 50]]),
        ({"Jet": "Jet[pt > 25]", "Jet_ht": "sum(Jet_pt)"}, "Jet_ht", [40, 0, 80]),
        ({"Jet": "Jet[pt > 25]", "Jet_rho": "sum(Jet_pt)"}, "Jet.rho", [40, 0, 80]),
        ({"Jet": "zip(Jet, et=pt + 1)"}, "Jet_et", [[11, 41], [], [31, 21, 51]]),
        ({"Jet": "zip(pt=2 * Jet_pt)"}, "Jet_eta", [[0, 1], [], [2, 0, 0]]),
        ({"Jet": "Mu"}, "Jet_pt", [[5], [], [6]]),
        ({"MET": "Mu"}, "MET.pt", [[5], [], [6]]),
        ({"Jet_eta": "Jet_eta + 1", "Jet_pt": "Jet_pt * Jet_eta"}, "Jet[0].pt", [10, None, 90]),
        ({"Jet_pt": "stored(Jet_eta)", "Jet_eta": "stored(Jet_pt)"}, "Jet[0].eta - Jet[0].pt", [10, None, 28]),
        ({"Jet_pt": "Jet_pt * n", "n": "count(Jet[eta < 2])"}, "max(Jet.pt)", [80, None, 100]),
        ({"Jet_pt": "-Jet_pt"}, "sort(Jet, pt)[0].eta", [0, None, 0]),
        ({"Jet_eta": "7"}, "sum(Jet_eta) + count(Jet[eta == 7])", [16, 0, 24]),
        ({"Jet_et": "2 * Jet_pt"}, "Jet[et > 0].et + Jet[et > 0].pt * 0", DOUBLED),
        ({"Jet_et": "2 * Jet_pt", "Jet": "Jet[pt > 45]"}, "Jet[0].et", [None, None, 100]),
        ({"Jet_m": "floor(mass(Jet[0], Jet[1]))", "Jet": "Jet[pt < 45]"}, "Jet_m", [20, None, 62]),
        ({"MET.pt": "2 * MET.pt"}, "MET_pt", [20, 40, 60]),
        ({"MET": "zip(pt=MET_pt + 1, phi=MET_phi)"}, "MET_pt", [11, 21, 31]),
        ({"MET": "half", "half": "MET_pt / 2"}, "MET + MET.phi", [5, 11, 17]),
        ({"good": "Jet[pt > 25]", "good_pt": "max(good.pt)"}, "good_pt + count(good.pt)", [41, None, 52]),
    ],
    ids=str,
)
def test_corrections_combine(evaluate, define, text, expected):
    assert evaluate(text, define) == expected


@pytest.mark.parametrize(
    ("define", "text", "words"),
    [
        ({"Jet_pt": "2 * Jet_pt", "Jet.pt": "3 * Jet.pt"}, "Jet_pt", "two spellings"),
        ({"Jet_pt": "Jet.eta", "Jet_eta": "Jet.pt"}, "Jet[pt > 1]", "Jet_pt -> Jet_eta -> Jet_pt"),
        ({"Jet": "zip(pt=Jet_pt)[pt > 25]"}, "Jet_eta", "has no field eta"),
        ({"Jet": "Jet[pt > 25]"}, "Jet_pt[Mu_jetIdx]", "stored(Jet)"),
        ({"Jet_pt": "Jet_pt[Jet_pt > 25]"}, "Jet", "one number for each object"),
        ({"Jet": "zip(Jet, et=pt)", "Jet_et": "Jet_eta"}, "Jet[et > 1]", "Keep one"),
        ({"good": "Jet[pt > 25]", "good.pt": "2 * good.pt"}, "good.pt", "cannot correct"),
        ({"good": "Jet[pt > 25]", "good_pt": "2 * good_pt"}, "good.pt", "cannot correct"),
        ({"Jet_m": "mass(Jet[0], Jet[1])"}, "mass(Jet[1], Jet[2])", "one value per event"),
        ({"x": "1"}, "stored(x)", "is a define"),
        ({}, "stored(MET_pt + 1)", "name of one branch"),
    ],
    ids=str,
)
def test_what_would_have_two_meanings_is_refused(evaluate, define, text, words):
    assert words in error_of(lambda: evaluate(text, define))


def test_a_parameter_named_like_a_branch_leaves_no_other_way_to_it(evaluate):
    assert evaluate("Jet_rho > MET_pt", {}, parameters={"MET_pt": 1}) == [False, True, True]
    assert "Rename the parameter" in error_of(lambda: evaluate("MET.pt > MET_pt", {}, parameters={"MET_pt": 1}))


def test_a_number_that_may_count_a_selected_collection_is_refused():
    events = {**EVENTS, "nJet": np.array([2, 0, 3])}
    assert study_of(events, define={"Jet": "zip(Jet, pt=2 * pt)"}).evaluate("nJet").tolist() == [2, 0, 3]
    assert "count(Jet)" in error_of(lambda: study_of(events, define={"Jet": "Jet[pt > 25]"}).evaluate("nJet"))


def test_a_field_is_not_taken_for_a_collection_because_another_starts_like_it():
    events = {"Jet": ak.zip({"pt": lists([[1, 2]]), "pt_raw": lists([[3, 4]])})}
    assert study_of(events).evaluate("Jet.pt").tolist() == [[1, 2]]


@pytest.mark.parametrize("cut", ["any(Jet.pt > 70)", "count(Jet[pt > 70]) >= 1", "Jet_rho"])
def test_a_threshold_on_a_corrected_branch_keeps_its_curve(cut):
    define = {"Jet_pt": "2 * Jet_pt", "Jet_rho": "max(Jet.pt) + 0 * Jet.rho > 70"}
    results = study_of(EVENTS, define=define, cuts={"c": cut}).run()
    assert results.cuts["c"].alone.samples["s"].passed == 2
    assert results.scans["c"].chosen.threshold == 70


def test_a_prefix_over_lists_of_different_lengths_cannot_be_counted(tmp_path):
    lengths = {"reco_jet_pt": [[1, 2]], "reco_mu_pt": [[1]], "hit_x": [[1, 2]], "hit_y": [[3, 4]]}
    path = write(tmp_path / "a.root", **{name: lists(rows) for name, rows in lengths.items()})
    study = Study({"samples": {"s": {"role": "data", "files": path}}})
    assert study.evaluate("count(reco_jet) + count(hit)").tolist() == [4]
    for text in ("count(reco)", "any(reco)"):
        assert "reco is not one collection" in error_of(lambda text=text: study.evaluate(text))


SPLIT = Schema(
    (
        Branch("Event.fRun", "int", "int32", path="Event/fRun"),
        Branch("Event.fVtx", "float[3]", "float32", lists="Event.fVtx", path="Event/fVtx[3]"),
        Branch("Event.trk.pt", "float[]", "float32", lists="Event.trk.pt", path="Event/trk/trk.pt"),
        Branch("t.Jet_pt", "float[]", "float32", lists="t.Jet_pt", path="Jet_pt", friend="t"),
    ),
    aliases=(("next_run", "fRun+1"), ("t.lead", "Jet_pt[0]")),
)


def compiler_with(define, parameters=None):
    texts = {Text(name): Text(text) for name, text in define.items()}
    return Compiler(BranchLookup(SPLIT, {}, "a.root"), texts, parameters or {})


@pytest.mark.parametrize(
    ("define", "text", "expected"),
    [
        ({}, "fVtx[2]", 3),
        ({"fRun": "fRun + 10"}, "Event.fRun", 11),
        ({"Event.fRun": "fRun + 10"}, "fRun", 11),
        ({"fRun": "next_run + 10"}, "next_run", 13),
        ({"trk": "trk[pt > 1]"}, "count(Event.trk) + sum(Event_trk_pt)", 2 + 5),
        ({"t.Jet_pt": "2 * t.Jet_pt"}, "t.lead + t.Jet[0].pt", 4),
        ({"t.Jet": "t.Jet[pt > 1]"}, "t.lead", 2),
    ],
    ids=str,
)
def test_short_names_friends_and_aliases_are_spellings_too(define, text, expected):
    builder = ProgramBuilder()
    slot = builder.add(compiler_with(define).single(Text(text)))
    program = builder.build()
    a_list = Column(np.array([1, 2, 3], "float32"), np.array([0, 3]))
    columns = dict.fromkeys(program.branches, a_list) | {"Event.fRun": Column(np.array([1], "int32"))}
    assert pickle.loads(pickle.dumps(program)).run(Chunk(columns, 0, 1))[slot].tolist() == [expected]


def test_a_short_and_a_long_name_are_not_both_defined():
    assert "two spellings" in error_of(lambda: compiler_with({"fRun": "1", "Event.fRun": "2"}))


def test_a_recording_holds_the_corrections_of_the_fields_that_are_used():
    compiler = compiler_with({"t_Jet_pt": "k * t.Jet.pt", "jets": "t.Jet", "unused": "1"}, {"k": 2, "other": 3})
    expected = {
        "count(jets)": {"jets"},
        "count(jets[pt > 3])": {"jets", "t_Jet_pt", "k"},
        "t.lead": {"t_Jet_pt", "k"},
        "fRun": set(),
    }
    for text in [*expected, *expected]:  # the second time, everything has been compiled before
        with compiler.recording() as used:
            compiler.single(Text(text))
        assert used == expected[text], text


def test_a_define_corrects_only_what_it_replaces():
    define = {"t_Jet_pt": "1", "trk": "trk[pt > 1]", "next_run": "1", "jets": "t.Jet", "Event": "fRun"}
    compiler = compiler_with(define)
    assert [name for name in define if compiler.corrects(name)] == ["t_Jet_pt", "trk", "next_run"]
