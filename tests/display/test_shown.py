"""What every result can do, whole or in part."""

import copy
import dataclasses
import math
import pickle

import numpy as np
import pytest
from helpers import random_events, two_samples, write

import triggerstudy
from triggerstudy import Results, Study
from triggerstudy.display import outputs
from triggerstudy.measurements.menus.comparison import Comparison
from triggerstudy.stats.estimate import Band, Estimate

MEASUREMENTS = {
    "style": {"label": "Mine"},
    "cuts": {"c": "met > 20"},
    "scans": {"scan": {"score": "met", "at": ["efficiency >= 0.5"]}},
    "menus": {
        "a": {"paths": {"p": {"cut": "met > 30", "group": "g"}}, "rate_vs": {"n": {"x": "n", "bins": [0, 3, 6]}}},
        "b": {"paths": {"p": "met > 40"}},
    },
    "turn_ons": {"t": {"x": "met", "score": "x", "thresholds": [1], "bins": [0, 20, 99]}},
}


def parts_of(results):
    menu = results.menus["a"]
    curve = results.scans["scan"]
    turn_on = results.turn_ons["t"]
    return [
        *(results, results.samples, results.cuts, results.cuts["c"], results.cuts.selection),
        *(results.scans, curve, curve.working_points["efficiency >= 0.5"].row),
        *(results.menus, menu, menu.total, menu.paths["p"], menu.paths["p"].curve, menu.groups["g"]),
        *(menu.overlaps, menu.rate_vs["n"], results.compare()),
        *(results.turn_ons, turn_on, turn_on.thresholds["1"]),
    ]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shown")
    files = {}
    for seed, name in enumerate(("s", "b")):
        events = random_events(seed, 200, 2 - seed)
        files[name] = write(folder / f"{name}.root", met=events["met"], x=events["x"], n=events["n"])
    (folder / "broken.root").write_text("not a ROOT file")
    samples = {
        "s": {"role": "signal", "files": files["s"]},
        "b": {"role": "background", "files": [files["b"], str(folder / "broken.root")]},
    }
    return Study({"samples": samples, **MEASUREMENTS})


@pytest.fixture(scope="module")
def incomplete(study):
    return study.run(skip_bad_files=True, max_events=150)


@pytest.fixture(scope="module")
def complete():
    return Study({"samples": two_samples(100), **MEASUREMENTS}).run()


def assert_says_it_is_incomplete(part):
    texts = [repr(part), part._repr_html_(), " ".join(part.to_pandas().attrs["notes"])]
    texts += [table.latex() for table in part.tables()]
    for text in texts:
        assert "broken.root" in text and "150 of 200" in text, type(part)
    assert repr(part).count(part.caveats[0]) == 1


def test_every_part_says_what_was_not_read(incomplete, tmp_path):
    incomplete.save(tmp_path, plots=False)
    for part in (*parts_of(incomplete), Results.load(tmp_path).cuts):
        assert_says_it_is_incomplete(part)
    assert all("broken.root" in path.read_text(encoding="utf-8") for path in tmp_path.glob("tables/*.tex"))


def test_a_list_of_events_says_what_was_not_read(study):
    assert_says_it_is_incomplete(study.disagreements("a", "b", skip_bad_files=True, max_events=150))


def test_every_saved_csv_file_says_what_was_not_read(study, complete, incomplete, tmp_path):
    incomplete.save(tmp_path / "part", plots=False)
    study.disagreements("a", "a", skip_bad_files=True, max_events=150).save(tmp_path / "part")
    complete.save(tmp_path / "whole", plots=False)
    assert (tmp_path / "part" / "disagreements.csv").exists()
    for path in tmp_path.rglob("*.csv"):
        headings = path.read_text(encoding="utf-8").splitlines()[0]
        assert ("events were read" in headings and "broken.root" in headings) == (tmp_path / "part" in path.parents)


def test_a_comparison_says_which_run_was_incomplete_and_leaves_the_runs_alone(
    complete, incomplete, tmp_path, monkeypatch
):
    monkeypatch.setattr(outputs, "render_all", lambda jobs: None)
    comparison = triggerstudy.compare({"whole": complete, "partial": incomplete}, "a")
    assert all(caveat.startswith("partial: ") for caveat in comparison.caveats)
    assert "broken.root" in comparison.save(tmp_path).read_text(encoding="utf-8")
    loaded = Comparison.load(tmp_path)
    assert loaded == comparison and loaded.style.label == "Mine"
    for part in (comparison, loaded, loaded.entrants["partial"].total):
        assert_says_it_is_incomplete(part)
    assert not any(part.caveats for part in parts_of(complete))


def test_results_equal_their_copies_which_keep_their_style_and_caveats(incomplete):
    for part in parts_of(incomplete):
        for duplicate in (copy.copy(part), copy.deepcopy(part), pickle.loads(pickle.dumps(part))):
            assert duplicate == part
            assert not duplicate != part  # noqa: SIM202
            assert duplicate.style.label == "Mine" and duplicate.caveats == incomplete.caveats


def test_results_with_other_numbers_or_of_other_kinds_differ(complete, incomplete):
    parts = parts_of(complete)
    for part, other, next_kind in zip(parts, parts_of(incomplete), parts[1:] + parts[:1]):
        assert part != other and part != next_kind and part != "text"
    curve = complete.scans["scan"]
    assert dataclasses.replace(curve, thresholds=curve.thresholds + 1) != curve
    assert dataclasses.replace(curve, thresholds=curve.thresholds[1:]) != curve


def test_the_plain_parts_of_results_can_be_compared_too(complete):
    curve = complete.scans["scan"]
    binned = complete.turn_ons["t"].thresholds["1"].samples["s"]
    for part in (curve.efficiency, curve.distribution, curve.chosen, binned, complete.changes["a"]["b"]):
        assert pickle.loads(pickle.dumps(part)) == part


def test_unknown_values_are_equal():
    assert len({Estimate(float("nan")), Estimate(float("nan"))}) == 1
    assert Estimate(1, 0, 2) != Estimate(1, 0, 2, "doubtful")
    values = [1, math.nan]
    assert Band(*np.array([values] * 3)) == Band(*np.array([values] * 3))


def test_parts_that_the_study_lacks_show_as_empty():
    results = Study({"samples": two_samples(20), "turn_ons": MEASUREMENTS["turn_ons"]}).run()
    no_turn_ons = Study({"samples": two_samples(20), "cuts": {"c": "met > 1"}}).run().turn_ons
    for part in (results.cuts, results.scans, results.menus, no_turn_ons):
        assert part.to_pandas().empty
        assert "nothing" in repr(part) and "nothing" in part._repr_html_()
    no_events = Study({"samples": two_samples(20)}).disagreements("met > 1", "met > 1")
    assert no_events.to_pandas().empty and repr(no_events).startswith("0 events")
