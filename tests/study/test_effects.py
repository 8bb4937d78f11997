"""Every key of a study changes its results, or is refused."""

import json

import awkward as ak
import numpy as np
import pytest
from helpers import cli, error_of, load, random_events, write

from triggerstudy import Study
from triggerstudy.config.keys import Keys

STUDY = {
    "luminosity": "1e34 cm^-2 s^-1",
    "style": {"experiment": "CMS"},
    "parameters": {"t": 30, "u": 1},
    "define": {"jets": "Jet[pt > 20]"},
    "cuts": {"c": "met > t", "d": "count(jets) > 1"},
    "scans": {"x": {"score": "x"}},
    "histograms": {"h": {"x": "met", "bins": [0, 20, 50]}},
    "menus": {
        "m": {
            "seeds": {"L": {"cut": "n > 1"}, "K": "n > 3"},
            "paths": {"A": {"cut": "met > t", "seed": "L"}, "B": "count(jets) > 2"},
            "rate_vs": {"n": {"x": "n", "bins": [0, 3, 6]}},
        },
        "other": {"paths": {"C": "x > 2"}},
    },
    "turn_ons": {
        "t": {"pass": "met > 30", "x": "met + 5 * x", "bins": {"min": 0, "max": 100, "step": 20}},
        "map": {"score": "met", "thresholds": [20], "x": "met", "bins": [0, 50], "y": "n", "y_bins": [0, 3, 6]},
    },
}
CHANGES = {
    "StudyConfig": {
        "title": "Another",
        "labels": {"s": "Signal"},
        "luminosity": "2e34 cm^-2 s^-1",
        "parameters": {"t": 40},
        "define": {"jets": "Jet"},
        "cuts": {"c": "met > 1"},
        "categories": {"busy": "n > 3"},
        "variations": {"v": {"up": {"weight": 2}}},
    },
    "StyleSpec": {
        "experiment": "ATLAS",
        "label": "Internal",
        "energy": "13 TeV",
        "math": True,
        "simulation": False,
        "text": "Dimuon events",
    },
    "StatisticsSpec": {"interval": "wilson", "confidence": 0.9, "beta": 2, "background_uncertainty": 0.2},
    "Sample": {
        "role": "data",
        "weight": "w",
        "only": "n > 0",
        "where": "n > 0",
        "cross_section": "2 pb",
        "sum_of_weights": 7,
        "scale": 2,
        "event_id": "n",
        "point": {"mass": 500},
        "define": {"met": "2 * met"},
    },
    "ScanSpec": {"score": "met", "keep": "below", "at": "efficiency >= 0.5"},
    "HistogramSpec": {"x": "Jet.pt", "bins": [0, 30], "where": "n > 2", "after": "all", "x_label": "MET"},
    "MenuSpec": {"extends": "other", "parameters": {"t": 50}, "define": {"jets": "Jet"}, "at": "efficiency >= 0.2"},
    "SeedSpec": {"cut": "n > 2", "prescale": 3},
    "PathSpec": {"cut": "met > 9", "prescale": 3, "seed": "K", "group": "g", "at": "efficiency >= 0.2"},
    "RateAxisSpec": {"x": "n + 1", "bins": [0, 6], "x_label": "N"},
    "BinRange": {"min": 20, "max": 80, "step": 50},
    "TurnOnSpec": {
        "for": "j in Jet",
        "where": "n > 1",
        "pass": "met > 40",
        "x": "met",
        "x_label": "MET",
        "fit": "erf",
        "prescale": 2,
        "samples": "s",
        "regions": {"busy": "n > 3"},
        "ratio": ["s", "b"],
    },
    "TurnOnSpec of a map": {"score": "2 * met", "thresholds": [30], "y": "n + 1", "y_bins": [0, 6], "y_label": "N"},
}
PLACES = {
    "StudyConfig": [],
    "StyleSpec": ["style"],
    "StatisticsSpec": ["statistics"],
    "Sample": ["samples", "s"],
    "ScanSpec": ["scans", "x"],
    "HistogramSpec": ["histograms", "h"],
    "MenuSpec": ["menus", "m"],
    "SeedSpec": ["menus", "m", "seeds", "L"],
    "PathSpec": ["menus", "m", "paths", "A"],
    "RateAxisSpec": ["menus", "m", "rate_vs", "n"],
    "BinRange": ["turn_ons", "t", "bins"],
    "TurnOnSpec": ["turn_ons", "t"],
    "TurnOnSpec of a map": ["turn_ons", "map"],
}
# Sections that hold the keys above, and keys whose effects need files or the optimiser, and are tested with those.
ELSEWHERE = {
    "StudyConfig": {
        "include",
        "functions",
        "style",
        "statistics",
        "samples",
        "scans",
        "histograms",
        "menus",
        "turn_ons",
        "optimize",
        "exposure",
        "for",
    },
    "StatisticsSpec": {"seed"},
    "Sample": {
        "is_signal",
        "files",
        "events",
        "tree",
        "rate",
        "bunches",
        "additive",
        "exposure",
        "lumi_mask",
        "defaults",
        "friends",
    },
    "MenuSpec": {"seeds", "paths", "rate_vs", "prescales", "from", "stored", "emulate", "level1_checks"},
    "PathSpec": {"offline"},
    "RateAxisSpec": {"by", "extrapolate"},
    "TurnOnSpec": {"bins", "tis_tos", "peak", "scaling", "floor", *CHANGES["TurnOnSpec of a map"]},
}


@pytest.fixture(scope="module")
def study():
    samples = {
        "s": {"role": "signal", "events": ak.Array(random_events(1, 300, 2)), "cross_section": "1 pb"},
        "b": {"role": "background", "events": ak.Array(random_events(2, 300)), "cross_section": "1 nb"},
    }
    return Study({"samples": samples, **STUDY})


def measured(study):
    content = json.loads(study.run().to_json())
    return {key: value for key, value in content.items() if key not in ("created", "definition", "statistics")}


@pytest.fixture(scope="module")
def unchanged(study):
    return measured(study)


@pytest.mark.parametrize(("section", "key"), [(section, key) for section, keys in CHANGES.items() for key in keys])
def test_each_key_changes_the_results(study, unchanged, section, key):
    change = {key: CHANGES[section][key]}
    for step in reversed(PLACES[section]):
        change = {step: change}
    assert measured(study.replace(**change)) != unchanged


def test_no_key_is_left_out_of_that():
    models = [Keys]
    for model in models:
        models += model.__subclasses__()
    for model in models:
        if model.__name__ in CHANGES:
            keys = {field.alias or name for name, field in model.model_fields.items()}
            assert keys == CHANGES[model.__name__].keys() | ELSEWHERE.get(model.__name__, set()), model.__name__


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            {"samples": {"s": {"define": {"jetz": "Jet"}}}},
            "nothing uses jetz, and it replaces no define and no branch. Did you mean jets?",
        ),
        ({"menus": {"m": {"define": {"jetz": "Jet"}}}}, "menus.m.define.jetz: nothing uses jetz"),
        ({"menus": {"m": {"parameters": {"u": 2}}}}, "nothing in the menu m uses u"),
        ({"menus": {"m": {"seeds": {"K": {"prescale": 5}}}}}, "no path stands behind the seed K"),
        (
            {"menus": {"m": {"paths": {"W": {"cut": "1 < x < 2", "at": "efficiency > 0"}}}}},
            "and W has none, or several",
        ),
        ({"menus": {"m": {"paths": {"A": {"prescale": 0, "at": "efficiency > 0"}}}}}, "or is switched off"),
        ({"menus": {"other": {"paths": {"C": "n == 2"}, "at": "efficiency > 0"}}}, "no path of other"),
        ({"parameters": {"u": 2}}, "setting u has no effect"),
        ({"turn_ons": {"t": {"y_label": "Efficiency"}}}, "y_label names a second variable"),
        ({"samples": {"b": {"additive": True}}}, "additive has a meaning only"),
        ({"samples": {"b": {"tree": "Events"}}}, "only beside files"),
        ({"samples": {"b": {"friends": {"f": "Other"}}}}, "only beside files"),
        ({"style": {"experiment": None, "simulation": True}}, "only beside experiment"),
    ],
)
@pytest.mark.parametrize("verb", ["run", "check"])
def test_what_has_no_effect_is_refused(study, change, words, verb):
    assert words in error_of(lambda: getattr(study.replace(**change), verb)())


def test_a_parameter_that_every_menu_sets_for_itself_cannot_be_set(tmp_path):
    write(tmp_path / "a.root", x=np.arange(5.0))
    study = load(
        tmp_path,
        "samples: {s: {role: signal, files: a.root}}\nparameters: {low: 3}\n"
        "menus: {m: {parameters: {low: 1}, paths: {P: x > low}}}\n",
    )
    assert study.run().menus["m"].total.samples["s"].passed == 3
    message = error_of(lambda: cli("run", study.path, "--set", "low=2", "-o", tmp_path / "out"))
    assert "study.yaml:2: parameters.low: setting low has no effect: the menu m sets its own value" in message


def test_it_is_enough_that_some_part_of_the_study_uses_a_name(study):
    changed = study.replace(
        parameters={"t": {"min": 0, "max": 60}},
        samples={"s": {"define": {"tuned": "x", "offline": "met"}}, "b": {"define": {"tuned": "x"}}},
        menus={
            "other": {"define": {"later": "x"}, "seeds": {"S": {"cut": "n > 1", "prescale": 2}}},
            "child": {"extends": "other", "paths": {"D": {"cut": "later > 1", "seed": "S"}}},
        },
        turn_ons={"t": {"x": "offline", "samples": "s"}},
        optimize={"variables": "tuned", "subject_to": "background_efficiency <= 0.9", "front": 0},
    )
    assert changed.run().menus["child"].paths["D"].definition["seed prescale"] == "2"
    assert "t" in changed.optimize().parameters
    assert "nothing uses jetz" in error_of(changed.replace(samples={"s": {"define": {"jetz": "Jet"}}}).optimize)


def test_a_parameter_may_be_set_for_a_prescale_or_a_working_point(study):
    as_prescale = study.replace(menus={"m": {"paths": {"B": {"prescale": "u"}}}}).replace(parameters={"u": 4})
    assert as_prescale.run().menus["m"].paths["B"].prescale == 4
    as_wish = study.replace(scans={"x": {"at": "efficiency >= u"}}).replace(parameters={"u": 0.5})
    assert as_wish.run().scans["x"].working_points["efficiency >= u"].row.efficiency.value == pytest.approx(0.5)


def test_a_luminosity_that_normalises_nothing_stands_in_the_heading():
    samples = {"d": {"role": "data", "events": {"x": [1.0]}}}
    assert Study({"samples": samples, "luminosity": "59.8 /fb"}).run().plot_style.luminosity == "59.8 /fb"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"cache_gb": 1}, "only beside cache"),
        ({"cache": True}, "path of a folder"),
        ({"workers": 1.5}, "whole number"),
        ({"reader": "root"}, "no reader root"),
    ],
)
def test_options_without_meaning_are_refused(study, options, words):
    assert words in error_of(lambda: study.run(**options))
