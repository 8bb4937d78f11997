"""Each point of a scan is what a run gives there, and what a plain event loop gives."""

import itertools
from concurrent.futures import ProcessPoolExecutor

import awkward as ak
import numpy as np
import pytest
from helpers import random_events, two_samples, write

from triggerstudy import Study
from triggerstudy.files import ranges
from triggerstudy.grid_scan.figures import estimate_of, figure_names

A = [10, 25, 40]
B = [1, 1.5]
WEIGHTED = {"weight": "w"}


def study_with(signal=WEIGHTED, background=WEIGHTED, **keys):
    samples = two_samples(200, signal=signal, background=background)
    return Study({"samples": samples, "parameters": {"a": 20, "b": 2}, **keys})


def row_of(results, selection):
    if selection == "cuts":
        return results.cuts.selection
    menu, _, path = selection.partition("/")
    return results.menus[menu].paths[path] if path else results.menus[menu].total


def assert_as_runs(study, values=None, **options):
    values = values or {"a": A, "b": B}
    scan = study.scan(values, **options)
    for point in itertools.product(*values.values()):
        parameters = dict(zip(values, point))
        results = study.replace(parameters=parameters).run(workers=1)
        for selection in scan.selections:
            found = scan.of(selection).at(**parameters)
            for figure in figure_names(results.samples):
                expected = estimate_of(row_of(results, selection), figure)
                where = (parameters, selection, figure)
                if figure in found:
                    assert found[figure].interval == pytest.approx(expected.interval, abs=1e-9, nan_ok=True), where
                    assert found[figure].note == expected.note, where
                else:
                    assert not expected.known, where
    return scan


CUTS = [
    "met > a and x < b",
    "met > a or x > b",
    "a < met < a + 20 and x > -b",
    "abs(met - a) < 8 * b",
    "b * met > a",
    "count(Jet[pt > a and abs(eta) < b]) >= 2",
    "any(Jet.pt > a and abs(Jet.eta) < b)",
    "sum(Jet[pt > a].pt) > 60 * b",
    "(met - a) ** 2 + (10 * x - b) ** 2 < 400",
    "not (met > a and x > b)",
    "met > 1000 * a and x > b",
]


@pytest.mark.parametrize("cut", [CUTS[0], *(pytest.param(cut, marks=pytest.mark.slow) for cut in CUTS[1:])])
def test_cuts(cut):
    assert_as_runs(study_with(cuts={"cut": cut, "fixed": "n > 0"}), chunk_size=170)


@pytest.mark.slow
@pytest.mark.parametrize(
    "keys",
    [
        {"weight": "w * b ** n"},
        {"weight": "w * (b + a * met)", "rate": "1 kHz"},
        {"where": "met > a", "weight": "1 + b * n"},
        {"only": "x < b", "rate": "1 kHz"},
        {"is_signal": "x > b", "role": None},
    ],
    ids=str,
)
def test_parameters_that_decide_what_counts(keys):
    assert_as_runs(study_with(background=keys, cuts={"cut": "met > a"}))


@pytest.mark.slow
def test_samples_with_different_parameters_in_their_weights_and_exposures():
    signal = {"weight": "a + n", "exposure": "2e20 POT"}
    background = {"weight": "b + n", "exposure": "1e19 POT", "scale": 0.8}
    keys = {"exposure": "1e20 POT", "statistics": {"background_uncertainty": 0.2}}
    scan = assert_as_runs(study_with(signal, background, cuts={"cut": "x > b"}, **keys))
    assert np.isfinite(scan["asimov"].value).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("loops", "cut"),
    [
        ("j in Jet", "j.pt > a and abs(j.eta) < b"),
        ("j in Jet", "j.pt > a or abs(j.eta) < b"),
        ("j in Jet", "b * j.pt > a"),
        ("j in Jet[abs(eta) < b]", "j.pt > a"),
        ("j in Jet for m in Mu", "j.pt > a and delta_r(j, m) > b"),
    ],
)
def test_objects(loops, cut):
    assert_as_runs(study_with(cuts={"cut": cut}, **{"for": loops}), chunk_size=170)


@pytest.mark.slow
def test_candidates():
    events = ak.Array(random_events(2, 400) | {"number": np.arange(400) // 3})
    background = {"events": events, "event_id": "number", "where": "n > 0", "rate": "1 kHz"}
    assert_as_runs(study_with(background=background, cuts={"cut": "met > a and x > b"}), chunk_size=100)


@pytest.mark.slow
@pytest.mark.parametrize(
    "menu",
    [
        {"paths": {"A": "met > a", "B": "x > b", "C": {"cut": "n > 3", "prescale": 5}}},
        {"paths": {"A": "met > a and x > b", "B": {"cut": "any(Jet.pt > a)", "prescale": 3}}},
        {"paths": {"A": "met > a", "B": {"cut": "x > 1", "prescale": "b"}}},
        {
            "seeds": {"L1": {"cut": "met > a - 5", "prescale": "b"}},
            "paths": {"A": {"cut": "met > a", "seed": "L1"}, "B": {"cut": "x > b", "seed": "L1", "prescale": 2}},
        },
    ],
    ids=["separate", "shared", "prescale", "seed"],
)
def test_a_menu_and_its_paths(menu):
    study = study_with(background={"weight": "w", "rate": "1 kHz"}, menus={"m": menu})
    scan = assert_as_runs(study, selection=["m", "m/A", "m/B"], chunk_size=250)
    assert list(scan.selections) == ["m", "m/A", "m/B"]


def test_a_menu_keeps_its_own_value_and_is_left_out_if_nothing_reaches_it():
    menus = {"own": {"parameters": {"a": 33}, "paths": {"A": "met > a"}}, "follows": {"paths": {"A": "met > a"}}}
    study = study_with(cuts={"cut": "x > b"}, menus=menus)
    assert list(study.scan(a=A).selections) == ["follows"]
    assert_as_runs(study, {"a": [10, 40]}, selection=["own", "follows"])


@pytest.mark.slow
def test_a_new_path_beside_stored_ones_that_differ_between_files(tmp_path):
    events = random_events(1, 300)
    first = write(tmp_path / "1.root", met=events["met"], HLT_A=events["n"] > 3)
    second = write(tmp_path / "2.root", met=events["met"] + 1, HLT_A=events["n"] > 4, HLT_B=events["x"] > 1)
    samples = {"b": {"role": "background", "files": [first, second], "rate": "1 kHz"}}
    menu = {"paths": {"HLT_*": {"prescale": "b"}, "New": "met > a"}}
    study = Study({"samples": samples, "parameters": {"a": 20, "b": 2}, "menus": {"m": menu}})
    assert_as_runs(study, selection=["m", "m/New", "m/HLT_A"])


@pytest.mark.slow
def test_a_path_behind_an_or_of_seeds():
    paths = {"A": {"cut": "n > 1", "seed": "S or T"}, "B": "n > 4"}
    study = study_with(menus={"m": {"seeds": {"S": "met > a", "T": "x > b"}, "paths": paths}})
    assert_as_runs(study, selection=["m", "m/A"])


@pytest.mark.slow
def test_thresholds_that_tie_with_stored_values_and_a_cut_that_names_a_path():
    menus = {"m": {"paths": {"Central": "any(Jet.pt >= a and abs(Jet.eta) <= b)"}}}
    study = study_with(cuts={"cut": "`Central` and any(Mu.eta < b)"}, menus=menus)
    assert_as_runs(study, {"a": [20, 20.5], "b": [0.1, 0.7, 1.1]})


def test_against_a_plain_loop():
    background = {"weight": "w * b", "scale": 2}
    cut = "abs(met - a) < 15 and any(b * Jet.pt > 30)"
    study = study_with({"scale": 1}, background, cuts={"cut": cut})
    scan = study.scan(a=np.array(A), b=B)
    signal, background = (sample.events.to_list() for sample in study.config.samples.values())
    for (row, a), (column, b) in itertools.product(enumerate(A), enumerate(B)):

        def passes(event, a=a, b=b):
            return abs(event["met"] - a) < 15 and any(b * jet["pt"] > 30 for jet in event["Jet"])

        s = sum(map(passes, signal))
        kept = sum(2 * event["w"] * b for event in background if passes(event))
        assert scan["efficiency"].value[row, column] == pytest.approx(s / len(signal))
        assert scan["B"].value[row, column] == pytest.approx(kept)
        assert scan["significance"].value[row, column] == pytest.approx(s / (s + kept) ** 0.5)


def file_study(folder):
    events = random_events(1, 500)
    path = write(folder / "a.root", met=events["met"], x=events["x"])
    samples = {"s": {"role": "signal", "files": path, "weight": "b + met"}}
    menus = {"m": {"paths": {"A": "met > a", "B": {"cut": "x > 1", "prescale": 2}}}}
    content = {"samples": samples, "parameters": {"a": 20, "b": 2}, "cuts": {"cut": "met > a"}, "menus": menus}
    return Study(content, memory_mb=0)


def test_a_file_is_read_once(tmp_path, monkeypatch):
    reads = []
    pieces = ranges.Portion.pieces
    monkeypatch.setattr(ranges.Portion, "pieces", lambda self, *more: reads.append(self.entries) or pieces(self, *more))
    file_study(tmp_path).scan(a=range(10), b=B, workers=1)
    assert sum(reads) == 500


@pytest.mark.slow
def test_processes_and_a_cache_change_nothing(tmp_path):
    study = file_study(tmp_path)
    expected = study.scan(a=A, b=B).selections
    with ProcessPoolExecutor(1) as pool:
        assert study.scan(a=A, b=B, executor=pool).selections == expected
    assert study.scan(a=A, b=B, cache=tmp_path / "cache").selections == expected


def test_a_function_is_called_on_the_events_that_only_keeps_at_each_point():
    study = study_with(background={"only": "met > a"}, cuts={"cut": "twice(x) > b"})
    assert_as_runs(study.replace(functions={"twice": lambda x: 2 * x}), {"a": [5, 40]})
