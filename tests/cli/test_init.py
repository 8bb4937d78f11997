import awkward as ak
import numpy as np
import pytest
from click.testing import CliRunner
from helpers import error_of, load, write

from triggerstudy import Study, starter_study
from triggerstudy.cli.starter_command import init

SIZE = 1000
FLT_MAX = float(np.finfo(np.float32).max)
EVERY = np.arange(SIZE)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def spread(low, high, placeholder=None, dtype="float64"):
    """Evenly spaced values, of which every fourth is the placeholder."""
    values = np.linspace(low, high, SIZE)
    if placeholder is not None:
        values[::4] = placeholder
    return values.astype(dtype)


@pytest.mark.parametrize(
    ("placeholder", "dtype"), [(-999, "float32"), (-FLT_MAX, "float32"), (-1e50, "float64"), (9999, "int32")]
)
@pytest.mark.parametrize("background", [(0, 40), (60, 100)], ids=["keep above", "keep below"])
def test_placeholders_neither_set_a_range_nor_pass_a_cut(tmp_path, placeholder, dtype, background):
    write("s.root", pt=spread(20, 80, placeholder, dtype))
    write("b.root", pt=spread(*background, placeholder, dtype))
    study = load(tmp_path, starter_study("s.root", "b.root"))
    cut = study.config.parameters["cut_pt"]
    assert 18 <= cut.min <= 21 and 79 <= cut.max <= 82 and cut.step == 1
    # The cut is meant to keep 80 % of the three quarters that have a value.
    assert study.run().cuts.selection.efficiency.value == pytest.approx(0.6, abs=0.02)
    # Only its loosest value switches it off, and it still has a curve.
    ends = study.scan(cut_pt=[cut.min, cut.min + 1, cut.max - 1, cut.max])
    assert sorted(ends["efficiency"].value)[-2:] == pytest.approx([0.75, 1], abs=0.02)
    assert ends["efficiency"].value.max() == ends["background_efficiency"].value.max() == 1
    assert "pt" in study.run().scans


def test_a_placeholder_does_not_hide_the_leading_object(tmp_path):
    jets = np.column_stack([spread(20, 80), np.full(SIZE, 9999.0)])
    write("s.root", Jet=ak.zip({"pt": ak.from_regular(jets)}))
    study = load(tmp_path, starter_study(["s.root"]))
    assert study.config.parameters["cut_Jet_pt"].max == 80
    assert study.run().cuts.selection.efficiency.value == pytest.approx(0.8, abs=0.02)


def test_a_file_of_bits_alone_gives_a_study_of_them(tmp_path):
    not_run = np.where(EVERY % 2 == 0, -1, EVERY % 4 == 1).astype("int32")
    write("s.root", event=EVERY, HLT_Never=EVERY < 0, HLT_Mu=EVERY % 10 > 0, HLT_Jet=not_run)
    write("b.root", event=EVERY, HLT_Never=EVERY < 0, HLT_Mu=EVERY % 10 == 0, HLT_Jet=not_run)
    results = load(tmp_path, starter_study(["s.root"], ["b.root"])).run()
    paths = results.menus["stored"].paths
    assert {name: path.samples["signal"].passed for name, path in paths.items()} == {"HLT_Mu": 900, "HLT_Jet": 250}
    assert list(results.cuts) == ["HLT_Mu"]


def test_of_many_bits_those_that_tell_signal_apart_and_are_in_every_file_are_taken(tmp_path):
    dull = {f"HLT_Path{number}": EVERY % 3 == 0 for number in range(30)}
    write("s1.root", x=spread(1, 2), **dull, HLT_Good=EVERY % 3 > 0, HLT_Retired=EVERY > 0)
    write("s2.root", x=spread(1, 2), **dull, HLT_Good=EVERY % 3 > 0)
    write("b.root", x=spread(0, 2), **dull, HLT_Good=EVERY % 9 == 0, HLT_Retired=EVERY < 0)
    study = load(tmp_path, starter_study(["s*.root"], ["b.root"]))
    paths = list(study.run().menus["stored"].paths)
    assert paths[0] == "HLT_Good" and len(paths) == 8 and "HLT_Retired" not in paths
    assert list(study.config.cuts) == ["x"]


def test_flags_of_any_name_serve_where_there_is_nothing_else(tmp_path):
    write("s.root", mu24=EVERY % 4 == 0)
    assert load(tmp_path, starter_study(["s.root"])).run().cuts["mu24"].alone.efficiency.value == 0.25


@pytest.mark.parametrize("background_label", [0, -1])
def test_the_label_of_a_labelled_file_is_found(tmp_path, background_label):
    is_signal = EVERY % 2 == 0
    score = np.random.default_rng(1).normal(-2 * is_signal)
    write("mixed.root", isSignal=np.where(is_signal, 1, background_label), score=score)
    assert load(tmp_path, starter_study(labelled=["mixed.root"])).run().scans["score"].auc.value > 0.85


def test_is_signal_is_used_or_refused(tmp_path):
    write("mixed.root", kind=EVERY % 5, pt=spread(0, 1))
    study = load(tmp_path, starter_study(labelled=["mixed.root"], is_signal="kind == 3"))
    assert study.run().cuts.selection.confusion is not None
    assert study.config.samples["events"].is_signal == "kind == 3"
    assert list(study.config.cuts) == ["pt"]
    assert "labelled" in error_of(lambda: starter_study(["mixed.root"], is_signal="kind == 3"))
    assert "Did you mean kind?" in error_of(lambda: starter_study(labelled=["mixed.root"], is_signal="knid == 3"))


def test_named_files_are_samples_of_their_own_and_data_does_not_choose_the_cuts(tmp_path):
    for name in ("h", "w1", "w2", "top"):
        write(f"{name}.root", pt=spread(40, 80) if name == "h" else spread(0, 50), weight=np.full(SIZE, 0.5))
    write("run.root", pt=np.linspace(100, 200, 9 * SIZE), label=np.zeros(9 * SIZE))
    arguments = "--signal h.root --background w=w1.root w=w2*.root tt=top.root --data run.root"
    assert CliRunner().invoke(init, arguments).exit_code == 0
    study = Study.load("study.yaml")
    samples = study.run().samples
    assert {name: (sample.role, sample.total) for name, sample in samples.items()} == {
        "signal": ("signal", 500),
        "w": ("background", 1000),
        "tt": ("background", 500),
        "data": ("data", 9000),
    }
    text = (tmp_path / "study.yaml").read_text()
    assert "pt > cut_pt" in text and "maximize: asimov" in text


def test_a_name_is_told_from_a_path_and_has_one_role(tmp_path):
    (tmp_path / "year=2018").mkdir()
    write("year=2018/s.root", pt=spread(0, 1))
    assert list(load(tmp_path, starter_study("year=2018/*.root")).config.samples) == ["signal"]
    assert list(load(tmp_path, starter_study(data="early=year=2018/s.root")).config.samples) == ["early"]
    assert "rename one" in error_of(lambda: starter_study("a=s.root", "a=b.root"))
    assert "names no files" in error_of(lambda: starter_study("a="))
    assert "another name" in error_of(lambda: starter_study("events=s.root", labelled="b.root"))


@pytest.mark.parametrize(
    ("candidate", "ids"), [("nCandidate", ["runNumber", "eventNumber"]), ("__candidate__", ["__run__", "__event__"])]
)
def test_candidates_of_lhcb_and_belle_ii_are_made_into_events(tmp_path, candidate, ids):
    run, event = ids
    write("s.root", pt=spread(0, 1), **{candidate: EVERY % 4, run: EVERY * 0, event: EVERY // 4})
    study = load(tmp_path, starter_study("s.root"))
    assert list(study.config.samples["signal"].event_id) == ids
    assert study.run().cuts.selection.samples["signal"].total == SIZE / 4


@pytest.mark.parametrize("label", [0, 1])
def test_a_labelled_file_may_hold_only_one_kind_of_event(tmp_path, label):
    write("a.root", pt=spread(20, 80), isSignal=np.full(SIZE, label))
    study = load(tmp_path, starter_study(labelled="a.root"))
    assert study.config.parameters["cut_pt"].value == 32
    study.run()


def test_a_first_cut_keeps_the_signal_where_most_of_it_has_one_value(tmp_path):
    write("s.root", isolation=np.where(EVERY < 850, 0, spread(0, 3)))
    write("b.root", isolation=spread(0, 3))
    results = load(tmp_path, starter_study("s.root", "b.root")).run()
    assert results.cuts.selection.efficiency.value == pytest.approx(0.85)


def test_variables_are_told_from_bookkeeping_by_their_names(tmp_path):
    names = ["nn_score", "prunedMass", "runNumber", "LS", "__weird__", "nJet"]
    write("s.root", **dict.fromkeys(names, spread(20, 80)))
    assert set(load(tmp_path, starter_study("s.root")).config.cuts) == {"nn_score", "prunedMass"}
