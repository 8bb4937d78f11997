"""On a central NanoAOD, a path counts as it would with all level-1 objects, or is refused."""

import pytest
from helpers import error_of
from level1_menus import Leg, menu_xml, nano, ntuple, passed, random_events, study_with

EVENTS = random_events(150)
XML = menu_xml({"L1_Jet": Leg("JET", 40)})
BY_PT = [{kind: sorted(objects, key=lambda each: -each["ET"]) for kind, objects in event.items()} for event in EVENTS]
CENTRAL = nano(BY_PT, is_full=False)
WHOLE = ntuple(BY_PT)
DEFINES = {
    "GOOD": "MU[it.quality >= 12]",
    "SCALED": "zip(JET, pt=1.2 * JET.pt + 3)",
    "BY_REGION": "zip(JET, pt=JET.pt * where(abs(JET.eta) < 0.5, 1.4, 1))",
}

NEED_DROPPED = [
    "nth(JET.pt, 2) >= 29.5",
    "25 < JET[0].pt < 60",
    "count(JET[pt > 20]) >= 2",
    "count(JET) >= 3",
    "sum(JET.pt) > 100",
    "min(JET.pt) > 40",
    "max(JET.pt) < 50",
    "all(JET.pt > 40)",
    "JET[-1].pt > 40",
    "not (JET[1].pt < 50)",
    "max(JET.pt) + HTT.pt > 100",
    "any(a.pt > 40 and b.pt > 25 for a, b in pairs(JET[abs(eta) < 1]))",
    "any(a.pt > 40 and b.pt < a.pt for a in JET for b in JET)",
    "any(e.pt >= 5 and j.pt > 30 for j in JET for e in EG)",
    "any(j.pt > 40 and not any(abs(e.eta - j.eta) < 0.3 for e in EG) for j in JET)",
    "any(JET.pt > 55 or abs(JET.eta) < 0.2)",
    "any(concat(EG.pt, JET.pt) > 20)",
    "max(MU.pt) > 20",
    "any(MU[it.quality >= 4].pt > 20)",
    "any(MU[it.quality in [4, 12]].pt > 20)",
    "MU[0].pt > 20 and MU[0].quality >= 12",
    "any(MU[:2][it.quality >= 12].pt > 20)",
    "count(GOOD) >= 1",
    "nth(SCALED.pt, 2) >= 35",
    "max(BY_REGION.pt) >= 35",
]
NEED_NONE = [
    "nth(JET.pt, 2) > 29.5",
    "30 <= JET[0].pt < 50 and abs(JET[0].eta) < 1",
    "count(JET[pt >= 30]) >= 2",
    "sum(JET[pt >= 30].pt) > 100",
    "not any(JET.pt > 40)",
    "any(JET[:2].pt > 40)",
    "1.1 * max(JET.pt) > 40",
    "any(a.pt > 40 and b.pt > 30 and abs(a.eta - b.eta) > 1 for a, b in pairs(JET))",
    "any(j.pt > 40 and not any(e.pt > 15 and abs(e.eta - j.eta) < 0.3 for e in EG) for j in JET)",
    "any(j.pt > 40 and max(EG.pt) > 30 for j in JET)",
    "any(concat(EG.pt, JET.pt) > 40)",
    "any(MU[it.quality in [8, 12]].pt > 20)",
    "any(m.quality >= 8 and m.pt >= 3 for m in MU)",
    "GOOD[0].pt > 20",
    "nth(SCALED.pt, 2) >= 39",
    "max(BY_REGION.pt) >= 42",
]


def study_of(folder, branches, path, **more):
    return study_with(folder, XML, branches, {"define": DEFINES, **more}, paths={"p": path})


@pytest.mark.parametrize("cut", NEED_DROPPED)
def test_a_path_that_dropped_objects_could_change_is_refused(tmp_path, cut):
    assert "p would count wrongly" in error_of(study_of(tmp_path, CENTRAL, cut).check)
    study_of(tmp_path, WHOLE, cut).check()


@pytest.mark.parametrize("cut", NEED_NONE)
def test_any_other_path_counts_as_with_all_objects(tmp_path, cut):
    central, whole = (passed(study_of(tmp_path, each, cut).run().menus["L1"])["p"] for each in (CENTRAL, WHOLE))
    assert 0 < central == whole < len(EVENTS)


def test_an_imported_seed_is_refused_once_its_objects_are_recalibrated(tmp_path):
    study = study_with(tmp_path, XML, CENTRAL, define={"JET": "zip(ALL_JET, pt=1.5 * ALL_JET.pt)[bx == 0]"})
    assert "L1_Jet would count wrongly" in error_of(study.check)


def test_a_variation_may_not_lift_dropped_objects_over_a_threshold(tmp_path):
    variations = {"scale": {"up": {"define": {"L1Jet_pt": "1.1 * L1Jet_pt"}}}}
    assert "under a variation" in error_of(
        study_of(tmp_path, CENTRAL, "max(JET.pt) >= 30", variations=variations).check
    )


@pytest.mark.parametrize(
    ("cut", "loosest"),
    [
        ("nth(JET.pt, 2) > {}", 29.5),
        ("nth(JET.pt, 2) >= {}", 30),
        ("count(JET[pt > {}]) >= 2", 29.5),
        ("max(BY_REGION.pt) >= {}", 41.5),
        ("any(JET.pt > {0}) or any(EG.pt > {0})", 29.5),
    ],
)
def test_a_curve_and_its_working_points_end_where_dropped_objects_would_pass(tmp_path, cut, loosest):
    path = {"cut": cut.format("t"), "at": "rate <= 1 kHz"}
    menu = study_of(tmp_path, CENTRAL, path, parameters={"t": 50}).run().menus["L1"]
    curve = menu.paths["p"].curve
    point = curve.working_points["rate <= 1 kHz"]
    assert loosest <= point.threshold == min(curve.thresholds) < loosest + 2
    assert any("NanoAOD's own cuts" in note for note in menu.notes)

    thresholds = [*curve.thresholds[-5:].tolist(), point.threshold]
    paths = {f"at {number}": cut.format(threshold) for number, threshold in enumerate(thresholds)}
    whole = study_with(tmp_path, XML, WHOLE, {"define": DEFINES}, paths=paths).run().menus["L1"]
    rates = [whole.paths[name].rate.value for name in paths]
    assert [*curve.rate.value[-5:], point.row.rate.value] == pytest.approx(rates)


def test_a_veto_has_no_curve_and_a_sum_keeps_all_of_its_own(tmp_path):
    paths = {"veto": "not any(JET.pt > 40)", "sum": "HTT.pt > 40"}
    menu = study_with(tmp_path, XML, CENTRAL, paths=paths).run().menus["L1"]
    assert menu.paths["veto"].curve is None
    assert menu.paths["sum"].curve.rate.value[-1] == 1000
