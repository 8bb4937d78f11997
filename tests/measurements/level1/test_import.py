"""The keys `from`, `stored` and `emulate`, and imported menus in the rest of a study."""

import awkward as ak
import pytest
from helpers import SHARED, cli, error_of, load, needs_shared, write
from level1_menus import Cut, Function, Leg, decisions, menu_xml, ntuple, passed, random_events, study_with, written

from triggerstudy import Results, Study, translate_menu
from triggerstudy.base import limits

EVENTS = random_events(60)
EMULATED = {
    "L1_Mu20": Leg("MU", 20, Cut("QLTY", data="12,13,14,15")),
    "L1_DoubleJet": Function("mass_inv", [Leg("JET", 30), Leg("JET", 10.5)], Cut("MASS", 50, 151982)),
    "L1_HTT": Leg("HTT", 100),
}
XML = menu_xml(EMULATED | {"L1_Bptx": written("EXT_BPTX")})
BITS = decisions(EMULATED | {"L1_Bptx": Leg("ETT", 120)}, EVENTS)
COUNTS = dict(zip([*EMULATED, "L1_Bptx"], BITS.sum(axis=0)))
BRANCHES = ntuple(EVENTS) | {"bits": BITS}


def with_flips(entries, seed):
    bits = BITS.copy()
    bits[entries, seed] ^= True
    return bits


@pytest.fixture
def on_disk(tmp_path, monkeypatch):
    """A study file, whose stored decisions are wrong for L1_HTT in every fifth event."""
    monkeypatch.chdir(tmp_path)
    write("a.root", **BRANCHES | {"bits": with_flips(slice(0, None, 5), 2)})
    (tmp_path / "menu.xml").write_text(XML)
    samples = "samples: {b: {role: background, files: a.root, rate: 1 kHz}}\n"
    return load(tmp_path, samples + "menus: {L1: {from: menu.xml, stored: bits}}\n")


def test_a_seed_without_emulation_or_stored_decision_is_left_out_and_that_is_said(tmp_path):
    results = study_with(tmp_path, XML, BRANCHES).run()
    menu = results.menus["L1"]
    assert list(menu.paths) == list(EMULATED)
    assert menu.total.samples["b"].passed == BITS[:, :3].any(axis=1).sum()
    assert menu.agreement is None
    assert menu.not_emulated == {"L1_Bptx": "it needs the external signal EXT_BPTX"}
    assert "L1_Bptx" in repr(menu)
    assert "left out" in repr(results)


@pytest.mark.parametrize("chunk_size", [None, 7])
def test_differences_are_counted_and_the_first_are_named(on_disk, chunk_size):
    menu = on_disk.run(chunk_size=chunk_size).menus["L1"]
    assert passed(menu) == COUNTS
    assert (menu.agreement.compared, menu.agreement.exact, menu.agreement.events) == (3, 2, 60)
    seed = menu.agreement.paths["L1_HTT"]
    assert (seed.only_emulated, seed.only_stored) == (BITS[::5, 2].sum(), 12 - BITS[::5, 2].sum())
    assert [event.rpartition("a.root ")[2] for event in seed.first_events] == [f"entry {n}" for n in range(0, 25, 5)]
    assert "L1_HTT" in repr(menu.agreement)


def test_results_are_saved_whole_and_a_resumed_run_gives_the_same(on_disk):
    results = on_disk.run(cache="cache")
    results.save("results", plots=False)
    for again in (Results.load("results"), on_disk.run(cache="cache")):
        assert again.menus["L1"].agreement == results.menus["L1"].agreement
        assert again.menus["L1"].not_emulated == results.menus["L1"].not_emulated


def test_the_events_on_which_they_differ_can_be_listed(on_disk):
    assert len(on_disk.disagreements("L1/L1_HTT", "bits[2]").tables()[-1]) == 12


def test_only_the_events_that_count_are_compared(on_disk):
    study = on_disk.replace(samples={"b": {"where": "entry() >= 50"}})
    agreement = study.run().menus["L1"].agreement
    assert agreement.events == 10
    assert agreement.paths["L1_HTT"].first_events[0].endswith("entry 50")


def test_without_emulation_the_stored_decisions_count(tmp_path):
    bits = with_flips([0, 1, 2], 0)
    menu = study_with(tmp_path, XML, {"bits": bits}, stored="bits", emulate=False).run().menus["L1"]
    assert list(passed(menu).values()) == list(bits.sum(axis=0))
    assert menu.agreement is None


def test_decisions_may_be_branches_by_name(tmp_path):
    branches = ntuple(EVENTS) | {"L1_HTT": BITS[:, 2], "L1_Bptx": BITS[:, 3]}
    menu = study_with(tmp_path, XML, branches, stored="L1_*").run().menus["L1"]
    assert passed(menu) == COUNTS
    assert list(menu.agreement.paths) == ["L1_HTT"]


def test_a_table_is_not_applied_to_bits_that_are_prescaled_already(tmp_path):
    (tmp_path / "table.csv").write_text("Name,A\n" + "".join(f"{name},10\n" for name in COUNTS))
    branches = ntuple(EVENTS) | {"L1_Bptx": BITS[:, 3]}
    keys = {"stored": "L1_*", "prescales": {"file": tmp_path / "table.csv"}}
    assert "L1_Bptx" in error_of(lambda: study_with(tmp_path, XML, branches, **keys).run())


def test_an_imported_menu_is_extended_and_compared_like_any_other(on_disk):
    paths = {"L1_HTT": "HTT.pt >= 110", "L1_Mu20": {"prescale": 2}, "L1_Bptx": None, "new": "max(EG.pt) >= 55"}
    results = on_disk.replace(menus={"next": {"extends": "L1", "paths": paths}}).run()
    expected = decisions({"L1_HTT": Leg("HTT", 110), "new": Leg("EG", 55)}, EVENTS).sum(axis=0)
    counts = passed(results.menus["next"])
    assert [counts["L1_HTT"], counts["new"]] == list(expected)
    assert "L1_Bptx" not in counts
    assert list(results.menus["next"].agreement.paths) == ["L1_Mu20", "L1_DoubleJet"]
    assert "HTT.pt >= 110" in repr(results.compare("L1", "next"))


def test_a_replaced_seed_can_use_the_selection_that_only_it_had(tmp_path):
    paths = {"L1_Mu20": "max(MU_QLTY_0_0_12131415.pt) >= 20"}
    assert passed(study_with(tmp_path, XML, BRANCHES, paths=paths).run().menus["L1"])["L1_Mu20"] == COUNTS["L1_Mu20"]


def test_a_menu_may_recalibrate_its_objects(tmp_path):
    define = {"JET": "zip(ALL_JET, pt=2 * ALL_JET.pt)[bx == 0]"}
    menu = study_with(tmp_path, menu_xml({"jet": Leg("JET", 100)}), BRANCHES, define=define).run().menus["L1"]
    assert passed(menu)["jet"] == decisions({"jet": Leg("JET", 50)}, EVENTS).sum()


@pytest.mark.slow
def test_an_imported_menu_is_optimised_and_its_best_study_runs_elsewhere(on_disk):
    write("s.root", **ntuple(random_events(200, seed=2)), bits=BITS.repeat(4, axis=0)[:200])
    study = on_disk.replace(
        samples={"s": {"role": "signal", "files": "s.root"}},
        parameters={"ht": {"value": 100, "min": 50, "max": 130, "step": 5}},
        menus={"L1": {"paths": {"L1_HTT": "HTT.pt >= ht", "L1_DoubleJet": None, "L1_Mu20": None}}},
        optimize={"menu": "L1", "maximize": "efficiency", "subject_to": "rate <= 700 Hz"},
    )
    study.optimize().save("best", plots=False)
    assert "no errors" in cli("check", "best/optimized.yaml")


def test_files_that_allow_different_seeds_are_refused(tmp_path):
    study = study_with(tmp_path, XML, BRANCHES)
    fewer = {name: values for name, values in BRANCHES.items() if name != "muonQual"}
    message = error_of(study.replace(samples={"s": {"role": "signal", "events": ak.Array(fewer)}}).check)
    assert "only some files allow these seeds: L1_Mu20" in message
    assert "muonQual" in message


@pytest.mark.parametrize(
    ("branches", "keys", "expected"),
    [
        (BRANCHES, {"emulate": False}, "needs `stored`"),
        (BRANCHES, {"stored": "bitz"}, "Did you mean bits?"),
        ({"bits": BITS}, {"stored": "bits"}, "has no level-1 objects"),
        (BRANCHES, {"stored": "L1_*"}, "no branch with the name of any"),
        ({name: BRANCHES[name] for name in ("egIEt", "egBx")}, {}, "no seed can be measured"),
        (BRANCHES | {"bits": BITS[:, :3]}, {"stored": "bits"}, "bits[3] is absent"),
        (BRANCHES, {"more": {"define": {"HTT": "1"}}}, "HTT is also a name of the objects"),
    ],
)
def test_slips_in_the_keys(tmp_path, branches, keys, expected):
    assert expected in error_of(lambda: study_with(tmp_path, XML, branches, **keys).run())


@pytest.mark.parametrize("keys", [{"stored": "bits"}, {"emulate": True}, {"emulate": False}])
def test_the_other_keys_need_from(keys):
    samples = {"b": {"role": "background", "events": ak.Array({"x": [1]})}}
    assert "needs `from`" in error_of(
        lambda: Study({"samples": samples, "menus": {"m": {"paths": {"a": "x"}, **keys}}})
    )


def test_the_written_menu_gives_the_same_counts_and_its_thresholds_can_be_set(on_disk):
    assert "4 seeds" in cli("translate", "study.yaml", "L1", "-o", "own.yaml", "--tune", "L1_*Jet", "--tune", "L1_HTT")
    study = on_disk.replace(include="own_parameters.yaml", menus={"own": "own.yaml"})
    assert list(study.config.parameters) == ["DoubleJet_JET30", "DoubleJet_JET10p5", "HTT_HTT100"]
    assert passed(study.run().menus["own"]) == COUNTS
    raised = study.replace(parameters={"HTT_HTT100": 110}).run().menus["own"]
    assert passed(raised)["L1_HTT"] == decisions({"": Leg("HTT", 110)}, EVENTS).sum()


def test_the_written_menu_is_readable_and_lists_what_it_lacks(tmp_path):
    result = translate_menu(study_with(tmp_path, XML, BRANCHES), "L1", tmp_path / "own.yaml")
    text = result.menu.read_text()
    assert "  L1_HTT: HTT.pt >= 100\n" in text
    assert "# L1_Bptx is left out, since it needs the external signal EXT_BPTX." in text
    assert (result.parameters, result.seeds, list(result.left_out)) == (None, 3, ["L1_Bptx"])


@pytest.mark.parametrize(
    ("menu", "path", "tune", "expected"),
    [
        ("L2", "own.yaml", (), "has no menu L2"),
        ("L1", "own.txt", (), "ends in .yaml"),
        ("L1", "study.yaml", (), "study.yaml exists"),
        ("L1", "own.yaml", "L1_HT", "Did you mean L1_HTT?"),
        ("L1", "own.yaml", "L1_Bptx", "no threshold to tune"),
    ],
)
def test_slips_in_translating_write_nothing(on_disk, tmp_path, menu, path, tune, expected):
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert expected in error_of(lambda: translate_menu(on_disk, menu, path, tune=tune))
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_menu_that_no_study_could_read_is_not_written(on_disk, monkeypatch):
    monkeypatch.setattr(limits, "STUDY_BYTES", 100)
    assert "larger than a study can read" in error_of(lambda: translate_menu(on_disk, "L1", "own.yaml"))


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize("name", ["2016_v9_m2", "2018_v2_0_0", "2023_v1_1_0"])
def test_a_real_menu_written_with_all_its_thresholds_as_parameters_loses_and_gains_nothing(tmp_path, name):
    folder = SHARED / "data/cms-l1-menus"
    sample = {"role": "background", "files": folder / f"vector_{name[:4]}.root"}
    study = Study({"samples": {"b": sample}, "menus": {"L1": {"from": folder / f"L1Menu_Collisions{name}.xml"}}})
    result = translate_menu(study, "L1", tmp_path / "own.yaml", tune="*")
    menus = study.replace(include=result.parameters, menus={"own": result.menu}).run().menus
    assert passed(menus["own"]) == passed(menus["L1"])


def test_names_stay_text(tmp_path):
    """Neither in the study nor in the written menu does a name become an expression, a pattern or YAML."""
    names = ['a": 1\npaths: {b: true}', "`x` or true #", "null", "<b>&", "L1_*"]
    seeds = {name: Leg("MU", 20, Cut("ETA", -0.4078125, 0.4078125, data="`+or+true#")) for name in names}
    study = study_with(tmp_path, menu_xml(seeds), BRANCHES)
    count = decisions({"": Leg("MU", 20, Cut("ETA", -0.4078125, 0.4078125))}, EVENTS).sum()
    assert passed(study.run().menus["L1"]) == {" ".join(name.split()): count for name in names}

    study = study.replace(menus={"L1": {"paths": {"L1_*": None}}})
    result = translate_menu(study, "L1", tmp_path / "own.yaml", tune="*")
    menus = study.replace(include=result.parameters, menus={"own": result.menu}).run().menus
    assert passed(menus["own"]) == passed(menus["L1"])
