from itertools import permutations

import awkward as ak
import correctionlib
import numpy as np
import pytest
import uproot
from helpers import SHARED, needs_shared, random_events, study_of, two_samples
from scipy import stats

from triggerstudy import Study

BINS, ETA_BINS = [5, 10, 20, 40, 400], [-2.4, 0, 2.4]
PROBES = {
    "for": "tag in Jet for probe in Jet",
    "where": "tag.good and tag.charge != probe.charge",
    "pass": "probe.good",
    "x": "probe.pt",
    "bins": BINS,
}


def test_tag_and_probe_in_regions_and_two_variables_matches_an_event_loop():
    events = ak.Array(random_events(1, 600))
    turn_on = PROBES | {"y": "probe.eta", "y_bins": ETA_BINS, "regions": {"busy": "n > 2"}}
    sample = {"role": "data", "events": events, "weight": "w", "where": "met > 5"}
    found = (
        Study({"samples": {"d": sample}, "turn_ons": {"t": turn_on}}).run(chunk_size=100).turn_ons["t"].regions["busy"]
    )
    total, passed = np.zeros((2, 4, 2))
    for event in events.tolist():
        for tag, probe in permutations(event["Jet"], 2) if event["met"] > 5 and event["n"] > 2 else ():
            if tag["good"] and tag["charge"] != probe["charge"] and np.float32(-2.4) <= probe["eta"] < np.float32(2.4):
                cell = np.searchsorted(BINS, probe["pt"], "right") - 1, int(probe["eta"] >= 0)
                total[cell] += event["w"]
                passed[cell] += event["w"] * probe["good"]
    assert [e.value for e in found.samples["d"].efficiency] == pytest.approx((passed / total).ravel())
    assert [h.values() for h in found.to_hist()] == [pytest.approx(passed), pytest.approx(total)]


def test_bins_hold_their_lower_edge_as_it_is_stored():
    x = np.array([0.7, 56, 58, 60, 62, np.nan], "float32")
    binned = (
        study_of({"x": x}, turn_ons={"t": {"pass": "x >= 58", "x": "x", "bins": [0, 0.7, 56, 58, 60, 62]}})
        .run()
        .turn_ons["t"]
        .samples["s"]
    )
    assert (binned.total, binned.passed, binned.efficiency[0].known) == ([0, 1, 1, 1, 1], [0, 0, 0, 1, 1], False)


def test_a_family_of_thresholds_gives_the_scaling_line():
    random = np.random.default_rng(2)
    offline = random.uniform(0, 200, 60_000)
    events = {"offline": offline, "online": 0.8 * offline - 4 + random.normal(0, 4, len(offline))}
    turn_on = {"score": "online", "thresholds": [30, 60, 90], "x": "offline", "bins": {"min": 0, "max": 200, "step": 5}}
    lines = study_of(events, turn_ons={"t": turn_on}).run().turn_ons["t"].scaling["s"]
    assert (lines["x50"].slope, lines["x95"].slope) == pytest.approx((1.25, 1.25), abs=0.015)
    assert (lines["x50"].offset, lines["x95"].offset) == pytest.approx((5, 5 + 5 * 1.645), abs=0.8)


def test_scale_factors_cover_and_can_be_taken_against_a_role():
    random, bins = np.random.default_rng(3), 600

    def sample(role, size, chance, weight=1):
        x = np.arange(bins).repeat(size)
        return {"role": role, "weight": weight, "events": ak.Array({"x": x, "p": random.random(len(x)) < chance})}

    samples = {
        "d": sample("data", 300, 0.72),
        "light": sample("background", 400, 0.9),
        "heavy": sample("background", 100, 0.7, 4),
    }
    turn_on = {"x": "x", "pass": "p", "bins": list(range(bins + 1)), "ratio": ["data", "background"]}
    values = Study({"samples": samples, "turn_ons": {"t": turn_on}}).run().turn_ons["t"].ratio.values
    assert np.mean([each.value for each in values]) == pytest.approx(0.9, abs=0.005)
    assert 0.64 < np.mean([each.low <= 0.9 <= each.high for each in values]) < 0.8


def test_exports_are_read_back(tmp_path):
    turn_ons = {
        "one": PROBES | {"bins": [0, *BINS], "ratio": ["s", "b"]},
        "two": PROBES | {"y": "probe.eta", "y_bins": ETA_BINS},
        "events": {"pass": "n > 2", "x": "met", "bins": BINS},
    }
    results = Study({"samples": two_samples(signal={"weight": "w"}), "turn_ons": turn_ons}).run()
    results.save(tmp_path, plots=False)
    one, two, events = results.turn_ons.values()
    corrections = correctionlib.CorrectionSet.from_file(str(tmp_path / "exports/turn_ons.json"))
    assert tuple(
        corrections["one_scale_factor"].evaluate(key, 15.0) for key in ("nominal", "down", "up")
    ) == pytest.approx(one.ratio.values[2].interval)
    assert [corrections["one_scale_factor"].evaluate(key, 1.0) for key in ("nominal", "measured")] == [1, 0]
    assert corrections["two_s"].evaluate("nominal", 25.0, -1.0) == pytest.approx(two.samples["s"].efficiency[4].value)
    file = uproot.open(tmp_path / "exports/turn_ons.root")
    assert file["two_s_total"].values().ravel() == pytest.approx(two.samples["s"].total_weights[:, 0])
    assert file.classname_of("one_b") == "TEfficiency"
    assert list(file["events_b"].member("fPassedHistogram").values()) == events.samples["b"].passed
    # Events have several probes, so ROOT is given the counts from which it finds the same interval.
    passed, total = (file["one_b"].member(name).values()[2] for name in ("fPassedHistogram", "fTotalHistogram"))
    assert stats.beta.ppf(0.158655254, passed, total - passed + 1) == pytest.approx(one.samples["b"].efficiency[2].low)


@needs_shared
def test_tag_and_probe_on_cms_collisions():
    define = {
        "fired": "TrigObj[id == 11 and (filterBits & 2) != 0 and pt > 30]",
        "ele": "zip(Electron[cutBased == 4], matched=any(delta_r(it, t) < 0.1 for t in fired))",
    }
    where = "tag.matched and tag.pt > 35 and tag.charge != probe.charge and 60 < mass(tag, probe) < 120"
    turn_on = {
        "for": "tag in ele for probe in ele",
        "where": where,
        "pass": "probe.matched",
        "x": "probe.pt",
        "bins": [5, 20, 28, 30, 32, 34, 36, 40, 50, 1000],
    }
    samples = {"d": {"role": "data", "files": SHARED / "data/cms-egamma-tnp/DYto2E.root"}}
    binned = Study({"samples": samples, "define": define, "turn_ons": {"t": turn_on}}).run().turn_ons["t"].samples["d"]
    assert (binned.passed, binned.total) == (
        [0, 0, 2, 36, 52, 58, 205, 441, 122],
        [43, 72, 48, 49, 62, 66, 221, 487, 137],
    )
    assert binned.efficiency[3].interval[1:] == pytest.approx(
        tuple(stats.binomtest(36, 49).proportion_ci(0.682689492137))
    )
