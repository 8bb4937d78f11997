"""Files that lack what a level-1 menu needs are refused, however the menu is used."""

import awkward as ak
import pytest
from helpers import error_of
from level1_menus import Leg, decisions, menu_xml, nano, ntuple, passed, random_events, study_with, written

from triggerstudy import Study, translate_menu

EVENTS = random_events(40)
SEEDS = {"L1_Jet": Leg("JET", 40), "L1_HTT": Leg("HTT", 100), "L1_Early": Leg("MU", 10, bx=-1)}
BITS = decisions(SEEDS | {"L1_Bptx": Leg("ETT", 120)}, EVENTS)
XML = menu_xml(SEEDS | {"L1_Bptx": written("EXT_BPTX")})
WHOLE = ntuple(EVENTS) | {"bits": BITS}
CENTRAL_NANO = nano(EVENTS, is_full=False)
RANGE = {"value": 40, "min": 30, "max": 50, "step": 10}


def keeping(is_kept, events=EVENTS):
    return [{kind: list(filter(is_kept, objects)) for kind, objects in event.items()} for event in events]


IN_TIME = keeping(lambda each: each["bx"] == 0)
LACKING = {
    "there is no sum HTT": WHOLE | ntuple(keeping(lambda each: each["kind"] != "HTT")),
    "there is no MU of bunch crossing -1": WHOLE | ntuple(IN_TIME),
    "bits[3] is absent": WHOLE | {"bits": BITS[:, :3]},
}
USES = {
    "run": lambda study: study.run(),
    "optimize": lambda study: study.optimize(),
    "scan": lambda study: study.scan(t=[30, 40]),
    "by name": lambda study: study.disagreements("L1", "L1/L1_Jet"),
}


def tunable(folder, branches, is_translated=False, cut="max(JET.pt) >= t", t=RANGE, **keys):
    """A study whose menu L1 has its jet seed replaced. A menu file is written from files that lack nothing."""
    folder.joinpath("menu.xml").write_text(XML)
    menus = {"base": {"from": folder / "menu.xml", **keys}}
    if is_translated:
        whole = study_with(folder, XML, WHOLE if "jetIEt" in branches else CENTRAL_NANO, **keys)
        menus = {"base": translate_menu(whole, "L1", folder / "own.yaml").menu}
    samples = {
        "s": {"role": "signal", "events": ak.Array(branches)},
        "b": {"role": "background", "events": ak.Array(branches), "rate": "1 kHz"},
    }
    menus["L1"] = {"extends": "base", "paths": {"L1_Jet": cut}}
    goal = {"menu": "L1", "maximize": "efficiency", "subject_to": "rate <= 2 kHz"}
    return Study({"samples": samples, "parameters": {"t": t}, "menus": menus, "optimize": goal})


@pytest.mark.parametrize("is_translated", [False, True])
@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("expected", LACKING)
def test_what_the_events_lack_is_refused_in_every_use(tmp_path, expected, use, is_translated):
    study = tunable(tmp_path, LACKING[expected], is_translated, stored="bits")
    assert expected in error_of(lambda: USES[use](study))


def test_a_second_run_is_checked_too(tmp_path):
    study = tunable(tmp_path, LACKING["there is no sum HTT"])
    for _ in range(2):
        assert "no sum HTT" in error_of(lambda: USES["by name"](study))


def test_a_seed_of_another_crossing_is_named_and_can_be_taken_as_stored(tmp_path):
    study = study_with(tmp_path, XML, WHOLE | ntuple(IN_TIME))
    assert "cuts: L1_Early." in error_of(study.run)
    menu = study.replace(menus={"L1": {"paths": {"L1_Early": "bits[2]"}}}).run().menus["L1"]
    assert list(passed(menu).values()) == list(BITS[:, :3].sum(axis=0))


def test_one_early_muon_in_a_file_is_enough_whatever_the_chunks(tmp_path):
    events = [*IN_TIME, *keeping(lambda each: each["bx"] == 0 or each["kind"] == "MU", EVENTS[:5])]
    menu = study_with(tmp_path, XML, ntuple(events)).run(chunk_size=10).menus["L1"]
    assert passed(menu)["L1_Early"] == BITS[:5, 2].sum() > 0


def test_a_crossing_with_sums_and_no_muons_is_really_empty(tmp_path):
    events = keeping(lambda each: each["bx"] == 0 or each["kind"] != "MU")
    assert passed(study_with(tmp_path, XML, ntuple(events)).run().menus["L1"])["L1_Early"] == 0


def test_a_sum_that_only_an_added_path_needs_is_checked(tmp_path):
    study = study_with(tmp_path, XML, WHOLE, paths={"new": "mht > 50"}, define={"mht": "HTMHF.pt"})
    assert "no sum HTMHF" in error_of(study.run)


@pytest.mark.parametrize("is_translated", [False, True])
@pytest.mark.parametrize("t", [20, RANGE | {"min": 20}])
def test_a_parameter_below_nanoaods_cut_is_refused(tmp_path, t, is_translated):
    message = error_of(tunable(tmp_path, CENTRAL_NANO, is_translated, t=t).check)
    assert "goes down to 20" in message
    assert "JET only from a pt of 30" in message


def test_a_scan_may_not_go_below_nanoaods_cut(tmp_path):
    study = tunable(tmp_path, CENTRAL_NANO)
    assert "goes down to 25" in error_of(lambda: study.scan(t=[25, 40]))


def test_a_scan_says_which_seeds_it_leaves_out(tmp_path):
    assert any("L1_Bptx" in note for note in tunable(tmp_path, WHOLE).scan(t=[30, 40]).notes)


def test_a_define_that_stands_for_a_low_threshold_is_refused(tmp_path):
    study = tunable(tmp_path, CENTRAL_NANO, cut="max(JET.pt) >= half").replace(define={"half": "t / 2"})
    assert "JET only from a pt of 30" in error_of(study.check)


def test_a_translated_menus_prescaled_decisions_are_not_prescaled_again(tmp_path):
    (tmp_path / "table.csv").write_text("Name,A\n" + "".join(f"{name},10\n" for name in [*SEEDS, "L1_Bptx"]))
    branches = ntuple(EVENTS) | {"m_algoDecisionFinal": BITS}
    study = study_with(tmp_path, XML, branches, stored="m_algoDecisionFinal")
    own = translate_menu(study, "L1", tmp_path / "own.yaml").menu
    menus = {"own": own, "prescaled": {"extends": "own", "prescales": {"file": tmp_path / "table.csv"}}}
    assert "prescale it twice" in error_of(study.replace(menus=menus).check)


def test_thresholds_at_nanoaods_cut_count_as_with_all_objects(tmp_path):
    cut = "max(JET.pt) >= t and nth(JET.pt, 2) > 29.5 and HTT.pt > 5 and any(EG.pt >= 10)"
    central = tunable(tmp_path, CENTRAL_NANO, cut=cut).run().menus["L1"]
    whole = tunable(tmp_path, WHOLE, cut=cut).run().menus["L1"]
    assert passed(central)["L1_Jet"] == passed(whole)["L1_Jet"] > 0


def test_written_checks_are_refused_where_they_have_no_effect(tmp_path):
    checks = {"level1_checks": {"objects": True}}
    assert "always checked" in error_of(lambda: study_with(tmp_path, XML, WHOLE, **checks))
    samples = {"b": {"role": "background", "events": ak.Array({"x": [True]})}}
    study = Study({"samples": samples, "menus": {"m": {"paths": {"a": "x"}, **checks}}})
    assert "has no level-1 objects" in error_of(study.check)
