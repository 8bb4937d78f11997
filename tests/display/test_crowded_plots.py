"""Nothing overlaps in the plots of menus, turn-ons, searches, categories and variations, however much they hold."""

import numpy as np
import pytest
from matplotlib import pyplot
from overlaps import overlaps_in

from triggerstudy import Study

STYLES = {"plain": {}, "CMS": {"experiment": "CMS", "label": "Preliminary", "energy": "13.6 TeV"}}
SMALL_AND_LARGE = pytest.mark.parametrize(("count", "style"), [(2, "plain"), (2, "CMS"), (20, "plain"), (20, "CMS")])


def long_names(count, stem="HLT_Mu17_TrkIsoVVL_Mu8_TrkIsoVVL_DZ_Mass3p8_PFDiJet30"):
    return [f"{stem}_v{number}" for number in range(count)]


def events(seed, size=2000, scale=20):
    random = np.random.default_rng(seed)
    x = random.exponential(scale, size)
    return {
        "x": x,
        "online": x + random.normal(0, 3, size),
        "eta": random.uniform(-2.5, 2.5, size),
        "mu": random.uniform(20, 60, size),
        "run": 366_000 + random.integers(0, 40, size),
        "mass": random.normal(91, 4, size),
    }


def study(style, samples=None, **keys):
    usual = {
        "s": {"role": "signal", "events": events(1, scale=40)},
        "b": {"role": "background", "events": events(2), "rate": "30 MHz"},
    }
    return Study({"samples": samples or usual, "style": STYLES[style], **keys})


def assert_clear(result, *kinds):
    for kind in kinds or [None]:
        assert overlaps_in(result.plot(kind).figure) == [], kind


def test_overlaps_are_found():
    figure, ax = pyplot.subplots()
    ax.plot([0, 1], [0, 1], label="line")
    assert overlaps_in(figure) == []
    ax.legend(loc="upper right")
    ax.text(0.2, 0.5, "one")
    ax.text(0.21, 0.5, "two", rotation=45)
    ax.text(1.1, 0.2, "far too long")
    found = ["the legend covers a line or a point", "'far too long' is cut off", "'one' overlaps 'two'"]
    assert overlaps_in(figure) == found


@pytest.mark.slow
@pytest.mark.parametrize(("count", "style"), [(3, "plain"), (3, "CMS"), (14, "plain"), (26, "plain"), (400, "CMS")])
def test_menus(count, style):
    paths = {name: f"x > {cut}" for name, cut in zip(long_names(count), np.linspace(5, 90, count))}
    axes = {"mu": {"x": "mu", "bins": [20, 30, 40, 50, 60], "extrapolate": 70}, "run": {"by": "run"}}
    menus = {"first": {"paths": paths, "rate_vs": axes}, "second": {"extends": "first"}}
    results = study(style, menus=menus, optimize={"menu": "first", "subject_to": "rate <= 20 MHz"}).run()
    menu = results.menus["first"]
    assert_clear(menu, "rates", "overlaps")
    assert_clear(menu.rate_vs["mu"], "profile", "path_fits")
    assert_clear(menu.rate_vs["run"])
    assert_clear(results.compare(), "paths")


@pytest.mark.slow
@SMALL_AND_LARGE
def test_many_menus_in_comparisons_categories_and_variations(count, style):
    axes = {"mu": {"x": "mu", "bins": [20, 40, 60]}}
    menus = {name: {"paths": {"A": f"x > {3 * cut}"}, "rate_vs": axes} for cut, name in enumerate(long_names(count))}
    categories = {name: f"eta > {-number / 10}" for number, name in enumerate(long_names(count, "Two jets, boosted"))}
    variations = {"The energy scale of jets in the endcaps": {"up": {"define": {"x": "1.1 * x"}}}}
    results = study(style, menus=menus, variations=variations).run()
    assert_clear(results.compare(), "rate", "paths", "rate_vs_mu")
    assert_clear(results.variations, "efficiency", "rate")

    cuts = {"x": "x > 20"}
    split = study(style, cuts=cuts, categories=categories | {"run": {"by": "run"}, "mu": axes["mu"]}).run().categories
    assert_clear(split, "efficiency", "rate")
    assert len(split.plot().get_xticks()) == count  # each has its name
    assert_clear(split["run"])
    assert_clear(split["mu"])


@pytest.mark.slow
@SMALL_AND_LARGE
def test_prescale_columns(count, style, tmp_path):
    groups = long_names(9, "Muons and electrons, with jets")
    rows = [["Name", *long_names(count, "2p0E34+ZeroBias+HLTPhysics")]]
    rows += [[f"P{path}", *(str(1 + 50 * column) for column in range(count))] for path in range(len(groups))]
    (tmp_path / "table.csv").write_text("\n".join(",".join(row) for row in rows))
    paths = {f"P{number}": {"cut": f"x > {9 * number}", "group": group} for number, group in enumerate(groups)}
    menu = {"paths": paths, "prescales": str(tmp_path / "table.csv")}
    assert_clear(study(style, menus={"m": menu}).run().menus["m"], "columns")


@pytest.mark.slow
@SMALL_AND_LARGE
def test_turn_ons(count, style):
    data, simulation = long_names(2, "Run2023C_EGamma0_PromptReco_NanoAODv12")
    samples = {data: {"role": "data", "events": events(1)}, simulation: {"role": "signal", "events": events(2)}}
    axis = {"x": "x", "bins": [0, 10, 14, 18, 20, 22, 26, 32, 50, 80, 1000], "ratio": [data, simulation]}
    one = {**axis, "pass": "online > 20"}
    turn_ons = {
        "The electron leg of the double trigger": {**one, "y": "eta", "y_bins": np.linspace(-2.5, 2.5, 9).tolist()},
        "wide": {**one, "y": "eta", "y_bins": [-2.5, 0, 2.5], "bins": np.linspace(10.125, 50, count + 1).tolist()},
        "family": {**axis, "score": "online", "thresholds": list(range(15, 15 + count)), "fit": "erf"},
        "regions": {**one, "regions": dict.fromkeys(long_names(count, "The forward endcap"), "eta > 0")},
        "peak": {**one, "bins": [0, 100], "peak": {"mass": "mass", "window": [81, 101]}},
    }
    first, wide, family, regions, peak = study(style, samples, turn_ons=turn_ons).run().turn_ons.values()
    assert_clear(first, "map", "ratio_map")
    assert_clear(wide, "map")
    assert_clear(family, "efficiency", "scaling")
    assert_clear(regions, "efficiency", "regions")
    assert_clear(peak.samples[data].peaks[0])


@pytest.mark.slow
@SMALL_AND_LARGE
def test_signal_points_and_searches(count, style):
    samples = {"b": {"role": "background", "events": events(0), "rate": "30 MHz"}}
    for number, name in enumerate(long_names(count, "SMS-T2tt_mStop-1200_TuneCP5_madgraphMLM")):
        point = {"mass": 100 * (1 + number % 2), "lifetime": 10 ** (number // 2)}
        samples[name] = {"role": "signal", "events": events(number, 300, 30 + number), "point": point}
    pt, eta = long_names(2, "threshold_of_the_leading_muon_in_the_barrel")
    searched = study(
        style,
        samples,
        parameters={pt: {"value": 20, "min": 0, "max": 80, "step": 4}, eta: {"value": 2, "min": 0.5, "max": 2.5}},
        cuts={"x": f"x > {pt}", "eta": f"abs(eta) < {eta}"},
        optimize={"subject_to": "rate <= 5 MHz", "front": 4},
    )
    results = searched.replace(categories={"barrel": "abs(eta) < 1", "endcap": "abs(eta) >= 1"}).run()
    assert_clear(results, "signal_points")
    assert_clear(results.categories)
    best = searched.optimize()
    assert_clear(best, "rate", "roc")
    assert_clear(best.profiles[pt])
    assert_clear(searched.scan({pt: None}), "efficiency", "rate")
    assert_clear(searched.scan({pt: None, eta: [0.5, 0.6, 1, 2.5]}), "efficiency", "rate")


def test_menus_that_accept_the_same_events_can_all_be_seen():
    menus = {name: {"paths": {"P": f"x > {cut}"}} for name, cut in {"A": 20, "B": 30, "C": 20}.items()}
    ax = study(next(iter(STYLES)), menus=menus).run().menus.plot("roc")
    under, apart, on_top = (bars.lines[0].get_markersize() for bars in ax.containers)
    assert under > 1.5 * on_top
    assert apart == on_top
