"""Each part of the grammar, in every event, against a plain event loop in integers."""

import math

import pytest
from helpers import SHARED, error_of, lists, needs_shared
from level1_menus import (
    Cut,
    Function,
    Leg,
    Logic,
    candidate,
    decisions,
    menu_xml,
    nano,
    ntuple,
    passed,
    random_events,
    study_with,
    written,
)

from triggerstudy import Study

EVENTS = random_events(150)
BRANCHES = ntuple(EVENTS)
GOOD = Cut("QLTY", data="12,13,14,15")
CENTRAL = Cut("ETA", -0.87, 0.87)
OPPOSITE = Cut("CHGCOR", data="os")
NO_LIMIT = 151982

SINGLES = {
    "muon": Leg("MU", 22.5, GOOD),
    "some qualities": Leg("MU", 5, Cut("QLTY", data="4,13")),
    "two windows": Leg("JET", 20, Cut("ETA", -1.305, -0.87), Cut("ETA", 0.435, 0.87)),
    "muon window": Leg("MU", 0, Cut("ETA", -0.4078125, 0.7993125), Cut("PHI", 0.5235987755982988, 2.617993877991494)),
    "through zero": Leg("EG", 10, Cut("PHI", 5.235987755982989, 0.5235987755982988)),
    "isolated": Leg("TAU", 30, Cut("ISO", data="1,3"), CENTRAL),
    "displaced muon": Leg("MU", 0, Cut("UPT", 10, 30), Cut("IP", data="1,2"), Cut("INDEX", 36, 71)),
    "displaced jet": Leg("JET", 30, Cut("DISP", data="1")),
    "negative": Leg("MU", 20, Cut("CHG", data="negative")),
    "second or third": Leg("JET", 30, Cut("SLICE", 1, 2), CENTRAL),
    "equal": Leg("EG", 20, comparison=".eq."),
    "earlier": Leg("MU", 10, bx=-1),
    "sum": Leg("HTT", 60),
    "earlier sum": Leg("ETT", 60, bx=-1),
    "direction": Leg("ETM", 30, Cut("PHI", 0, math.pi)),
    "count": Leg("TOWERCOUNT", 100),
    "centrality": Leg("CENT3"),
}
COMBINATIONS = {
    "three": Function("comb", [Leg("JET", 10), Leg("JET", 40), Leg("JET", 10)]),
    "unlike": Function("comb", [Leg("EG", 30), Leg("EG", 10, CENTRAL), Leg("EG", 5, Cut("ISO", data="1,2"))]),
    "opposite": Function("comb", [Leg("MU", 10), Leg("MU", 3, GOOD)], OPPOSITE),
    "three opposite": Function("comb", [Leg("MU"), Leg("MU"), Leg("MU")], OPPOSITE),
    "three alike": Function("comb", [Leg("MU"), Leg("MU"), Leg("MU")], Cut("CHGCOR", data="ls")),
    "two alike": Function("comb", [Leg("MU"), Leg("MU")], Cut("CHGCOR", data="ls")),
    "near": Function("dist", [Leg("JET", 5), Leg("JET", 5)], Cut("DR", 0, 1.2000000000000002)),
    "muon in jet": Function("dist", [Leg("MU", 3), Leg("JET", 16)], Cut("DR", 0.3, 0.8)),
    "box": Function("dist", [Leg("EG", 5), Leg("MU", 5)], Cut("DETA", 0.2, 0.6), Cut("DPHI", 1, 2)),
    "cosmic": Function("dist", [Leg("MU", 3, bx=-1), Leg("MU", 3)], Cut("DPHI", 2.618, 3.142)),
    "recoil": Function("dist", [Leg("JET", 20), Leg("ETMHF", 40)], Cut("DPHI", 2.094, 3.142)),
}
MASSES = {
    "jets": Function("mass_inv", [Leg("JET", 30), Leg("JET", 10)], Cut("MASS", 80, NO_LIMIT), Cut("DETA", 0, 1.5)),
    "muons": Function("mass", [Leg("MU", 5), Leg("MU", 5)], Cut("MASS", 22.5, 60.3), OPPOSITE),
    "mixed": Function("mass_inv", [Leg("MU", 5), Leg("TAU", 5)], Cut("MASS", 0, 30)),
    "three": Function("mass_inv_3", [Leg("MU", 5), Leg("MU", 3), Leg("MU")], Cut("MASS", 0, 100)),
    "unconstrained": Function("mass_inv_upt", [Leg("MU"), Leg("MU")], Cut("MASSUPT", 30, NO_LIMIT)),
    "transverse": Function("mass_trv", [Leg("EG", 20), Leg("ETM", 10)], Cut("MASS", 80, NO_LIMIT)),
    "muon transverse": Function("mass_trv", [Leg("MU", 20), Leg("HTM", 10)], Cut("MASS", 80, NO_LIMIT)),
}
OVERLAPS = {
    "taus": Function("comb_orm", [Leg("TAU", 5), Leg("TAU", 5), Leg("JET", 20)], Cut("ORMDR", 0, 1.5)),
    "one": Function("comb_orm", [Leg("EG", 30), Leg("JET", 20)], Cut("ORMDETA", 0, 0.3), Cut("ORMDPHI", 0, 0.8)),
    "mass": Function(
        "mass_inv_orm", [Leg("JET", 5), Leg("JET", 5), Leg("TAU", 20)], Cut("MASS", 40, NO_LIMIT), Cut("ORMDR", 0, 1.5)
    ),
    "apart": Function(
        "dist_orm", [Leg("JET", 5), Leg("JET", 5), Leg("EG", 20)], Cut("DETA", 0.5, 10), Cut("ORMDR", 0, 1.5)
    ),
}
PARTS = (Leg("MU", 40), Leg("HTT", 60), Function("comb", [Leg("JET", 30), Leg("JET", 20)]))
LOGIC = {
    "precedence": Logic("{} OR {} AND {}", lambda a, b, c: a or (b and c), *PARTS),
    "brackets": Logic("({} OR {}) AND {}", lambda a, b, c: (a or b) and c, *PARTS),
    "not": Logic("NOT {} AND ( NOT ({} OR {}))", lambda a, b, c: not a and not (b or c), *PARTS),
    "xor": Logic("{} XOR {} XOR {}", lambda a, b, c: a ^ b ^ c, *PARTS),
    "xor and": Logic("{} XOR {} AND NOT {}", lambda a, b, c: a ^ (b and not c), *PARTS),
}


def differing(folder, seeds, events, branches, version="0.11"):
    """The seeds whose emulation differs from the event loop's, and the menu's results."""
    expected = decisions(seeds, events, version)
    assert expected.any(axis=0).all() and not expected.all(axis=0).any(), "each seed must both fire and fail"
    study = study_with(folder, menu_xml(seeds, version), branches | {"bits": expected}, stored="bits")
    menu = study.run().menus["L1"]
    return [name for name, seed in menu.agreement.paths.items() if seed.only_emulated or seed.only_stored], menu


@pytest.mark.parametrize(
    ("seeds", "version"),
    [
        (SINGLES, "0.11"),
        (COMBINATIONS, "0.11"),
        (MASSES, "0.11"),
        (OVERLAPS, "0.11"),
        (OVERLAPS, "0.6"),
        (LOGIC, "0.6"),
    ],
    ids=["singles", "combinations", "masses", "clear of one", "clear of every", "logic"],
)
def test_every_decision_is_that_of_the_event_loop(tmp_path, seeds, version):
    wrong, menu = differing(tmp_path, seeds, EVENTS, BRANCHES, version)
    assert wrong == []
    assert menu.agreement.compared == len(seeds)


def test_the_two_rules_for_overlap_removal_differ_on_these_events():
    assert (decisions(OVERLAPS, EVENTS, "0.6") != decisions(OVERLAPS, EVENTS, "0.11")).any(axis=0).all()


@pytest.mark.slow
@pytest.mark.parametrize("kinds", [("JET", "JET"), ("MU", "MU"), ("JET", "MU")], ids="-".join)
def test_pairs_on_and_beside_every_limit(tmp_path, kinds):
    """Every difference in bins up to a distance, so that each halfway case of the rounding is met."""
    events = []
    for eta_bins in range(50):
        for phi_bins in range(-4, 50):
            event = {kind: [] for kind in kinds}
            event[kinds[0]].append(candidate(kinds[0], 40 + eta_bins % 7))
            around = 576 if kinds[1] == "MU" else 144
            event[kinds[1]].append(candidate(kinds[1], 35, -eta_bins, phi_bins % around))
            events.append(event)
    legs = [Leg(kind) for kind in kinds]
    seeds = {}
    for limit in (0.087, 0.217, 0.218, 0.3, 0.391, 0.4, 0.435, 0.5):
        for kind in ("DETA", "DPHI", "DR"):
            seeds[f"{kind} to {limit}"] = Function("dist", legs, Cut(kind, 0, limit))
            seeds[f"{kind} from {limit}"] = Function("dist", legs, Cut(kind, limit, 20))
        seeds[f"mass {limit}"] = Function("mass_inv", legs, Cut("MASS", 10 * limit, 30 * limit))
    assert differing(tmp_path, seeds, events, ntuple(events))[0] == []


def test_menus_of_2016_take_the_muons_at_the_station(tmp_path):
    seeds = {"forward": Leg("MU", 0, Cut("ETA", 0.4078125, 2.45))}
    assert passed(study_with(tmp_path, menu_xml(seeds, "0.2"), BRANCHES).run().menus["L1"]) == {"forward": 0}
    assert passed(study_with(tmp_path, menu_xml(seeds, "0.6"), BRANCHES).run().menus["L1"])["forward"] > 0


def test_muon_showers(tmp_path):
    branches = {
        "muonShowerBx": lists([[0], [-1], [0], []], "int16"),
        "muonShowerOneNominal": lists([[1], [1], [1], []], "int16"),
        "muonShowerOneTight": lists([[0], [1], [1], []], "int16"),
    }
    seeds = {kind: Leg(kind) for kind in ("MUS0", "MUS1", "MUS2")}
    menu = study_with(tmp_path, menu_xml(seeds), branches).run().menus["L1"]
    assert passed(menu) == {"MUS0": 2, "MUS1": 1}
    assert "muonShowerTwoLooseDiffSectors" in menu.not_emulated["MUS2"]


def test_a_nanoaod_with_all_objects_gives_the_same_decisions(tmp_path):
    wrong, menu = differing(tmp_path, COMBINATIONS, EVENTS, nano(EVENTS, is_full=True))
    assert wrong == []
    assert menu.not_emulated == {}


def test_a_central_nanoaod_emulates_only_seeds_whose_objects_it_keeps(tmp_path):
    kept = {
        "muon in jet": Function("dist", [Leg("MU", 3, GOOD), Leg("JET", 30)], Cut("DR", 0, 1.5)),
        "transverse": MASSES["transverse"],
        "window": Leg("TAU", 24, CENTRAL, Cut("PHI", 3.0543261909900767, 4.363323129985823)),
    }
    dropped = {
        "EG only from a pt of 10": Leg("EG", 9.5),
        "MU only from a quality of 8": Leg("MU", 22),
        "JET only from a pt of 30": OVERLAPS["one"],
        "the sum ETT": Leg("ETT", 60),
        "L1Jet_hwQual": SINGLES["displaced jet"],
        "SLICE": SINGLES["second or third"],
    }
    wrong, menu = differing(tmp_path, kept | dropped, EVENTS, nano(EVENTS, is_full=False))
    assert wrong == []
    assert list(menu.agreement.paths) == list(kept)
    assert [name for name, reason in menu.not_emulated.items() if name in reason] == list(dropped)


def test_what_is_valid_but_not_emulated_is_listed_with_its_reason(tmp_path):
    seeds = {
        "muon": Leg("MU", 5),
        "EXT_BPTX_plus_AND_minus.v0": written(f"{Leg('MU').text} AND NOT EXT_BPTX_plus_AND_minus.v0-1", Leg("MU")),
        "neural network": Leg("CICADA", 0, Cut("CSCORE", 100)),
        "TBPT": Function("comb", [Leg("MU"), Leg("MU")], Cut("TBPT", 20)),
        "overlap removal": OVERLAPS["one"],
        "TAU ET is 0.25": Leg("TAU", 20),
    }
    scales = "<scale_set><scale><object>TAU</object><type>ET</type><step>0.25</step><bin/></scale></scale_set>"
    menu = study_with(tmp_path, menu_xml(seeds, "0.8", scales), BRANCHES).run().menus["L1"]
    assert list(menu.paths) == ["muon"]
    assert [name for name, reason in menu.not_emulated.items() if name in reason] == list(seeds)[1:]


def test_a_sum_that_the_files_lack_is_an_error_and_not_a_rate_of_zero(tmp_path):
    study = study_with(tmp_path, menu_xml({"mht": Leg("HTMHF", 100), "ht": Leg("HTT", 60)}), BRANCHES)
    assert "there is no sum HTMHF" in error_of(study.run)
    assert list(study.replace(menus={"L1": {"paths": {"mht": None}}}).run().menus["L1"].paths) == ["ht"]


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "compared", "exact", "not_emulated"),
    [("2016_v9_m2", 220, 218, 44), ("2018_v2_0_0", 290, 290, 47), ("2023_v1_1_0", 379, 379, 50)],
)
def test_real_menus_against_the_firmwares_test_vectors(name, compared, exact, not_emulated):
    folder = SHARED / "data/cms-l1-menus"
    sample = {"role": "background", "files": folder / f"vector_{name[:4]}.root"}
    keys = {"from": folder / f"L1Menu_Collisions{name}.xml", "stored": "m_algoDecisionInitial"}
    menu = Study({"samples": {"b": sample}, "menus": {"L1": keys}}).run().menus["L1"]
    assert (menu.agreement.compared, menu.agreement.exact, len(menu.not_emulated)) == (compared, exact, not_emulated)


@needs_shared
@pytest.mark.slow
def test_a_real_nanoaod_fires_wherever_its_prescaled_bits_do():
    sample = {"role": "background", "files": SHARED / "data/cms-egamma-tnp/DYto2E.root"}
    keys = {"from": SHARED / "data/cms-l1-menus/L1Menu_Collisions2023_v1_1_0.xml", "stored": "L1_*"}
    agreement = Study({"samples": {"b": sample}, "menus": {"L1": keys}}).run().menus["L1"].agreement
    assert agreement.compared == 270
    assert not any(seed.only_stored for seed in agreement.paths.values())
    assert agreement.paths["L1_SingleIsoEG30er2p5"].only_emulated == 0  # it was not prescaled
