"""Every point of a cut's curve must be what evaluating the cut at that threshold gives, ties included."""

import awkward as ak
import numpy as np
import pytest
from helpers import random_events, study_of

EVENTS = ak.Array(random_events(3, 300))


@pytest.mark.parametrize("op", [">", ">=", "<", "<="])
@pytest.mark.parametrize(
    "cut",
    [
        "met {op} t",
        "t {op} x",
        "n {op} t",
        "Jet.pt[1] {op} t",
        "any(Jet.eta {op} t)",
        "all(Jet.pt {op} t)",
        "not any(Mu.pt {op} t)",
        "count(Jet.pt {op} t) >= 2",
        "count(Jet.pt {op} t) < 3",
        "count(Jet[pt {op} t and good]) > 1",
        "count(Jet[good][pt {op} t]) == 0",
        "any(Jet[pt {op} t].good)",
        "any(Jet.pt {op} t) or n == 2",
        "any(Jet.pt {op} t) and any(Mu.pt {op} t)",
        "any(a.pt {op} t and a.charge != b.charge for a in Mu for b in Jet)",
        "any(a.pt {op} t and b.pt {op} t and mass(a, b) > 20 for a, b in pairs(Jet))",
        "any(Mu[all(delta_r(it, j) > 1 for j in Jet[pt {op} t])])",
        "any(mass(a, b, c) > 50 for a, b, c in combinations(Jet[pt {op} t], 3))",
        "count(concat(Jet[pt {op} t], Mu, Mu[pt {op} t])) >= 3",
        "any(concat(Jet[good], Mu)[pt {op} t].good)",
        "any(Jet[:2].pt {op} t)",
        "1 in Jet[pt {op} t].charge",
        "best((a + b).pt for a, b in pairs(Jet), lowest=abs(mass(a, b) - 50)) {op} t",
        "sum(Jet).pt {op} t",
    ],
)
def test_thresholding_the_score_equals_evaluating_the_cut(cut, op):
    text = cut.format(op=op)
    study = study_of(EVENTS, parameters={"t": 17}, cuts={"c": text})
    results = study.run()
    curve = results.scans["c"]
    assert results.cuts["c"].alone.samples["s"].passed == ak.sum(study.evaluate(text))
    for i in np.linspace(0, len(curve.thresholds) - 1, 7).astype(int):
        passed = study.replace(parameters={"t": curve.thresholds[i]}).evaluate(text)
        assert curve.efficiency.value[i] == pytest.approx(ak.mean(passed))


@pytest.mark.parametrize(
    "cut", ["met > 1 and n > 1", "1 < met < 50", "n == 2", "any(Jet.good)", "count(Jet.pt > 30) == 2"]
)
def test_a_cut_without_exactly_one_threshold_has_no_curve(cut):
    assert not study_of(EVENTS, cuts={"c": cut}).run().scans


@pytest.mark.parametrize(
    "cut",
    [
        "any(Jet[pt > t][:1].good)",
        "best(a.good for a in Jet[pt > t], lowest=a.eta)",
        "best(a.good for a, b in pairs(Jet[pt > t]), lowest=mass(a, b))",
    ],
)
def test_a_choice_among_objects_that_pass_a_threshold_has_no_score(cut):
    assert not study_of(EVENTS, parameters={"t": 17}, cuts={"c": cut}).run().scans


def test_thresholds_in_defines_are_fixed_unless_the_cut_is_only_that_define():
    define = {"jet": "Jet[pt > 30]", "hard": "met >= 40"}
    scans = study_of(EVENTS, define=define, cuts={"jets": "count(jet) >= 2", "met": "hard"}).run().scans
    assert [(c.variable, c.operator, c.chosen.threshold) for c in scans.values()] == [
        ("count(jet)", ">=", 2),
        ("met", ">=", 40),
    ]
