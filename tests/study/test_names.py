"""A name means one thing, wherever a study, a menu or a sample has set it."""

import awkward as ak
import numpy as np
import pytest
from helpers import error_of, lists

import triggerstudy
from triggerstudy import Study

EVENTS = ak.Array({"x": np.arange(1000.0), "w": np.ones(1000), "Jet_pt": lists([[i / 10] for i in range(1000)])})


def stream(sample=None, **keys):
    return Study(
        {"samples": {"b": {"role": "background", "events": EVENTS, "rate": "1 kHz", **(sample or {})}}, **keys}
    )


def test_a_menus_parameter_reaches_its_working_points():
    menus = {
        "m": {"paths": {"P": {"cut": "x > 5", "at": "rate <= budget"}}},
        "lean": {"extends": "m", "parameters": {"budget": 20}},
    }
    results = stream(parameters={"budget": 100}, menus=menus).run()
    rates = [menu.paths["P"].curve.working_points["rate <= budget"].row.rate.value for menu in results.menus.values()]
    assert rates == pytest.approx([100, 20])


@pytest.mark.parametrize("key", ["weight", "where", "only"])
@pytest.mark.parametrize("own", [{"parameters": {"k": 3}}, {"define": {"factor": "2 * k"}}, {"define": {"w": "2 * w"}}])
def test_a_menu_cannot_change_what_all_menus_share(key, own):
    text = "factor * w" if key == "weight" else "x > factor * w"
    study = stream(
        {key: text}, parameters={"k": 2}, define={"factor": "k"}, menus={"m": {"paths": {"P": "x > factor + w"}, **own}}
    )
    assert f"is also behind the `{key}` of the sample b" in error_of(study.run)


def test_a_samples_define_reaches_its_weight_and_replaces_a_menus_in_any_spelling():
    sample = {"weight": "factor", "define": {"factor": "where(x < 500, 3, 1)", "Jet.pt": "2 * Jet.pt"}}
    menus = {"m": {"define": {"Jet_pt": "0 * Jet_pt"}, "paths": {"P": "any(Jet_pt >= 100)"}}}
    results = stream(sample, define={"factor": "1"}, menus=menus).run()
    assert results.menus["m"].total.rate.value == pytest.approx(1000 * 500 / 2000)


def test_a_comparison_lists_a_menus_correction():
    menus = {"a": {"paths": {"P": "any(Jet.pt > 50)"}}, "b": {"extends": "a", "define": {"Jet_pt": "2 * Jet_pt"}}}
    difference = stream(menus=menus).run().compare().differences["b"]
    assert difference.change.rate.value == pytest.approx(250)
    assert difference.changed == {"P": ["correction Jet_pt: none → 2 * Jet_pt"]}


@pytest.mark.parametrize(
    ("sample", "part", "line"),
    [
        ({"define": {"limit": "900"}}, "c", "define limit in b: none → 900"),
        ({"define": {"x": "2 * x"}}, "c", "correction x in b: none → 2 * x"),
        ({"define": {"factor": "1 + x"}}, "(sample b)", "define factor in b: none → 1 + x"),
        ({"weight": "1 + x"}, "(sample b)", "weight: factor → 1 + x"),
        ({"where": "x < 700"}, "(sample b)", "where: none → x < 700"),
        ({"only": "x < 700"}, "(sample b)", "only: none → x < 700"),
        ({"rate": "2 kHz"}, "(sample b)", "2000 Hz"),
    ],
)
def test_a_changed_rate_between_runs_always_has_a_listed_change(sample, part, line):
    study = stream({"weight": "factor"}, define={"limit": "500", "factor": "1"}, cuts={"c": "x > limit"})
    runs = {"before": study.run(), "after": study.replace(samples={"b": sample}).run()}
    difference = triggerstudy.compare(runs).differences["after"]
    assert abs(difference.change.rate.value) > 1
    assert any(line in change for change in difference.changed[part])


def test_a_parameter_behind_a_weight_is_listed_between_runs():
    study = stream({"weight": "1 + slope * x"}, parameters={"slope": 0}, cuts={"c": "x > 500"})
    runs = {"before": study.run(), "after": study.replace(parameters={"slope": 1}).run()}
    assert "parameter slope: 0 → 1" in triggerstudy.compare(runs).differences["after"].changed["(sample b)"]


@pytest.mark.parametrize("condition", ["S / (S + B) > 0.5", "significance > 1", "S > rate"])
def test_events_are_not_set_beside_hertz(condition):
    study = stream(scans={"x": {"score": "x", "at": condition}}).replace(
        samples={"s": {"role": "signal", "events": EVENTS}}
    )
    assert "normalised alike" in error_of(study.run)
