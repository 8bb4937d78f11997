"""Four-vectors in each stored form against sums by hand, best combinations, and the ADL tasks."""

import math
from itertools import combinations

import awkward as ak
import numpy as np
import pytest
import yaml
from helpers import PROJECT, SHARED, error_of, needs_shared, random_events, study_of, two_samples

from triggerstudy import Study
from triggerstudy.base import columns, limits
from triggerstudy.expressions import blocks

EVENTS = random_events(5, 80)
JETS = ak.values_astype(EVENTS["Jet"], float)
TRUE = {"pt": JETS.pt, "eta": JETS.eta, "phi": JETS.phi, "mass": JETS.pt / 4}
TRUE |= {"px": JETS.pt * np.cos(JETS.phi), "py": JETS.pt * np.sin(JETS.phi), "pz": JETS.pt * np.sinh(JETS.eta)}
TRUE["energy"] = np.sqrt(JETS.pt**2 + TRUE["pz"] ** 2 + TRUE["mass"] ** 2)

FORMS = {
    "Delphes": {"PT": "pt", "Eta": "eta", "Phi": "phi", "Mass": "mass"},
    "with an energy": {"pt": "pt", "eta": "eta", "phi": "phi", "E": "energy"},
    "Cartesian": {"Px": "px", "Py": "py", "Pz": "pz", "E": "energy"},
    "Cartesian with a mass": {"px": "px", "py": "py", "pz": "pz", "M": "mass"},
    "TLorentzVector": {"fP.fX": "px", "fP.fY": "py", "fP.fZ": "pz", "fE": "energy"},
    "XYZTVector": {f"fCoordinates.f{axis}": name for axis, name in zip("XYZT", ["px", "py", "pz", "energy"])},
    "a member": {f"p4.fCoordinates.f{own}": name for own, name in zip(["Pt", "Eta", "Phi", "M"], TRUE)},
    "EDM4hep": {"momentum.x": "px", "momentum.y": "py", "momentum.z": "pz", "energy": "energy", "mass": "mass"},
}


def stored_as(form, collection="J"):
    return {f"{collection}.{field}": TRUE[quantity] for field, quantity in FORMS[form].items()}


def assert_close(found, expected):
    np.testing.assert_allclose(ak.ravel(ak.drop_none(found)), ak.ravel(expected), rtol=1e-9, atol=1e-9)


def mass_of(px, py, pz, energy):
    return np.sqrt(energy**2 - px**2 - py**2 - pz**2)


@pytest.mark.parametrize("form", FORMS)
def test_every_stored_form_gives_every_quantity(form):
    study = study_of(stored_as(form))
    for quantity, expected in TRUE.items():
        assert_close(study.evaluate(f"J.{quantity}"), expected)
    assert_close(study.evaluate("J[pt > 20.5].eta"), JETS.eta[JETS.pt > 20.5])

    components = [TRUE[name] for name in ("px", "py", "pz", "energy")]
    assert_close(study.evaluate("sum(J).mass"), mass_of(*(ak.sum(each, axis=1) for each in components)))
    for names in (["a", "b"], ["a", "b", "c"]):
        px, py, pz, energy = [sum(ak.unzip(ak.combinations(each, len(names)))) for each in components]
        loop = f"for {', '.join(names)} in combinations(J, {len(names)})"
        assert_close(study.evaluate(f"(mass({', '.join(names)}) {loop})"), mass_of(px, py, pz, energy))
        assert_close(study.evaluate(f"(({' + '.join(names)}).eta {loop})"), np.arcsinh(pz / np.hypot(px, py)))
        assert_close(study.evaluate(f"(({' + '.join(names)}).phi {loop})"), np.arctan2(py, px))


@pytest.mark.parametrize("name", ["old", "clones", "polar", "cartesian_unsplit", "particles"])
def test_vectors_as_root_writes_them(name):
    """Entry 2 holds (21, 2, 3, 100) and (22, 2, 3, 100)."""
    file = PROJECT / "tests/files/written_by_root/objects.root"
    study = Study({"samples": {"s": {"role": "signal", "files": f"{file}:tree"}}})
    assert study.evaluate(f"{name}[1].pt")[2] == pytest.approx(math.hypot(22, 2))
    assert study.evaluate(f"mass({name}[0], {name}[1], old_one)")[2] == pytest.approx(mass_of(64, 6, 9, 300))


def test_concat_keeps_masses_that_are_stored_in_different_ways():
    study = study_of(stored_as("Delphes", "A") | stored_as("TLorentzVector", "B"))
    massless = "zip(pt=A.pt, eta=A.eta, phi=A.phi)"
    expected = ak.concatenate([TRUE["mass"], TRUE["mass"], 0 * TRUE["mass"]], axis=1)
    assert_close(study.evaluate(f"concat(A, B, {massless}).mass"), expected)


def test_the_missing_momentum_needs_no_eta():
    study = study_of(
        {"Mu_pt": [[3.0]], "Mu_eta": [[1.0]], "Mu_phi": [[0.0]], "MET_pt": [4.0], "MET_phi": [math.pi / 2]}
    )
    assert study.evaluate("(Mu[0] + MET).pt")[0] == pytest.approx(5)
    assert study.evaluate("(Mu[0] + MET - Mu[0]).py")[0] == pytest.approx(4)
    assert study.evaluate("transverse_mass(Mu[0], MET)")[0] == pytest.approx(math.sqrt(24))
    assert study.evaluate("concat(Mu, MET).pt").tolist() == [[3, 4]]
    assert "needs the field eta" in error_of(lambda: study.evaluate("(Mu[0] + MET).mass"))


def test_a_pt_that_is_worked_out_can_be_corrected():
    events = stored_as("Cartesian with a mass")
    study = study_of(events, define={"J.pt": "2 * J.pt"})
    assert_close(study.evaluate("J[pt > 41].eta"), JETS.eta[JETS.pt > 20.5])
    assert_close(study.evaluate("sum(J).px"), 2 * ak.sum(TRUE["px"], axis=1))
    late = study_of(events, define={"J.pt": "2 * J.pt", "J": "J[pt > 41]"})
    assert "zip(J, pt=...)" in error_of(lambda: late.evaluate("count(J)"))


def test_a_name_of_the_study_comes_before_a_quantity_that_is_worked_out():
    study = study_of(stored_as("Delphes") | {"energy": np.ones(80)}, parameters={"pt": 20})
    assert_close(study.evaluate("J[PT > pt].eta"), JETS.eta[JETS.pt > 20])
    assert "stored(energy) or it.energy" in error_of(lambda: study.evaluate("J[PT > energy].eta"))


def test_a_sum_replaces_the_stored_object_of_its_name():
    study = study_of(EVENTS | {"Z_pt": np.zeros(80)}, define={"Z": "best(a + b for a, b in pairs(Jet), highest=a.pt)"})
    assert ak.min(study.evaluate("Z.pt")) > 0


@pytest.mark.parametrize("key", ["abs(mass(a, b, c) - met)", "a.charge + c.charge", "sqrt(b.eta)", "a.pt / 0"])
@pytest.mark.parametrize("fewest_to_cut", [0, 10**9])
def test_the_search_finds_what_listing_finds(key, fewest_to_cut, monkeypatch):
    """Ties, missing keys and infinite keys too, over several blocks, in many tiles or in one."""
    monkeypatch.setattr(blocks, "_COMBINATIONS_PER_TILE", 20)
    monkeypatch.setattr(blocks, "_FEWEST_TO_CUT_INTO_TILES", fewest_to_cut)
    text = "best(a.phi + 2 * b.phi + 4 * c.phi for a, b, c in combinations(Jet, 3) if {}, highest={})"
    searched = study_of(EVENTS).evaluate(text.format("a.charge == b.charge", key))
    listed = study_of(EVENTS).evaluate(text.format("a.charge == b.charge and a.pt > 0", key))
    assert ak.count(searched) > 10
    assert searched.tolist() == listed.tolist()


@pytest.mark.parametrize("names", ["ab", "abc", "abcd"])
def test_tiles_serve_combinations_of_any_size(names, monkeypatch):
    monkeypatch.setattr(blocks, "_FEWEST_TO_CUT_INTO_TILES", 0)
    members = ", ".join(names)
    text = f"best(mass({members}) for {members} in combinations(Jet, {len(names)}) if {{}}, lowest=delta_r(a, b))"
    searched = study_of(EVENTS).evaluate(text.format("a.pt + b.pt > 0"))
    listed = study_of(EVENTS).evaluate(text.format("a.pt > 0"))
    assert ak.count(searched) > 3
    assert searched.tolist() == listed.tolist()


def test_formulas_give_the_same_values_in_blocks(monkeypatch):
    text = "sum(mass(a, b) + delta_r(a, b) + (a + b).pt for a, b in pairs(Jet))"
    whole = study_of(EVENTS).evaluate(text).tolist()
    monkeypatch.setattr(columns, "_ROWS_PER_BLOCK", 7)
    assert study_of(EVENTS).evaluate(text).tolist() == whole


def test_the_search_keeps_to_the_limit_on_combinations(monkeypatch):
    monkeypatch.setattr(limits, "COMBINATIONS_PER_EVENT", 5)
    text = "best(a.pt for a, b in pairs(Jet), lowest=mass(a, b))"
    assert "Select fewer objects" in error_of(lambda: study_of(EVENTS).evaluate(text))


def test_the_best_object_keeps_its_identity():
    study = study_of(EVENTS, define={"lead": "best(j for j in concat(Mu, Jet), highest=j.phi)"})
    found = study.evaluate("sum(count(j for j in Jet) for first in concat(lead, Mu[false]))").tolist()
    for row, others in zip(ak.Array(EVENTS).tolist(), found):
        lead = max(row["Mu"] + row["Jet"], key=lambda each: each["phi"], default=None)
        assert others == sum(jet is not lead for jet in row["Jet"])


def test_a_study_can_count_combinations():
    study = study_of(EVENTS, cuts={"c": "(a + b + c).pt > 30"}, **{"for": "a, b, c in combinations(Jet, 3)"})
    triples = [triple for row in JETS.tolist() for triple in combinations(row, 3)]
    sums = [abs(sum(jet["pt"] * np.exp(1j * jet["phi"]) for jet in triple)) for triple in triples]
    counted = study.run().cuts["c"].alone.samples["s"]
    assert (counted.passed, counted.total) == (sum(pt > 30 for pt in sums), len(triples))


def test_a_turn_on_can_loop_over_sums():
    turn_on = {"for": "z in dijets", "pass": "z.pt > 30", "x": "z.mass", "bins": [0, 1e6]}
    study = study_of(EVENTS, define={"dijets": "(a + b for a, b in pairs(Jet))"}, turn_ons={"t": turn_on})
    px, py = [sum(ak.unzip(ak.combinations(TRUE[name], 2))) for name in ("px", "py")]
    found = study.run().turn_ons["t"].samples["s"]
    assert found.efficiency[0].value == pytest.approx(ak.mean(np.hypot(px, py) > 30))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("(Jet * 2).pt", "as four-vectors"),
        ("sum(Jet[0]).pt", "single value"),
        ("best(Jet, highest=pt)", "write best(VALUE for"),
        ("best(j.pt for j in Jet, highest=j)", "a number is needed"),
        ("any(a.pt > 1 for a, b in combinations(Jet, 3))", "a, b, c in combinations"),
        ("concat(Jet, Mu.pt)", "objects with objects"),
        ("concat(zip(a=Jet.pt), zip(b=Mu.pt))", "no field in common"),
        ("Jet[:n]", "whole numbers"),
    ],
)
def test_refused(text, words):
    assert words in error_of(lambda: study_of(EVENTS).evaluate(text))


@pytest.mark.slow
def test_the_optimiser_counts_new_forms_as_a_run_does():
    cuts = {
        "three": "any(mass(a, b, c) > 40 for a, b, c in combinations(concat(Jet[pt > t], Mu), 3))",
        "pair": "best((a + b).pt for a, b in pairs(Jet), lowest=abs(mass(a, b) - m)) > 20",
    }
    parameters = {
        "t": {"value": 5, "min": 5, "max": 45, "step": 10},
        "m": {"value": 20, "min": 20, "max": 100, "step": 40},
    }
    goal = {"maximize": "efficiency", "subject_to": ["background_efficiency <= 0.2"]}
    study = Study({"samples": two_samples(800), "parameters": parameters, "cuts": cuts, "optimize": goal})
    found = study.optimize()
    assert found.parameters["t"] > 5
    whole = found.study.run().cuts["pair"].cumulative
    for name in "sb":
        assert found.train.samples[name].passed + found.test.samples[name].passed == whole.samples[name].passed > 0


@needs_shared
@pytest.mark.slow
def test_the_adl_tasks_on_top_pairs():
    """The counts are those of a plain event loop."""
    config = yaml.safe_load((PROJECT / "configs/adl.yaml").read_text())
    file = SHARED / "data/skhep-testdata/nanoAOD_2015_CMS_Open_Data_ttbar.root"
    config["samples"] = {"top": {"role": "signal", "files": str(file)}}
    for histogram in config["histograms"].values():
        histogram["bins"] = [0, 20, 40, 80, 160]
    histograms = Study(config).run().histograms
    assert list(histograms["3 central jet pt"].samples["top"].entries) == [47, 52, 27, 5]
    assert list(histograms["6 trijet pt"].samples["top"].entries) == [17, 32, 28, 9]
    assert histograms["6 trijet b-tag"].samples["top"].underflow == 13
    assert list(histograms["7 sum of jets away from leptons"].samples["top"].entries) == [130, 21, 28, 13]
