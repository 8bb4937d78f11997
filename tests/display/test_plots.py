import awkward as ak
import matplotlib
import numpy as np
import pytest
from helpers import error_of, study_of, two_samples
from matplotlib import pyplot

from triggerstudy import Results, Study


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def texts(ax):
    return [text.get_text() for text in (*ax.texts, *(ax.get_legend().texts if ax.get_legend() else ()))]


def test_every_result_shows_draws_and_becomes_a_frame(demo, demo_results, tmp_path):
    results = Results.load(demo_results.save(tmp_path, plots=False))
    menu, best = results.menus["baseline"], Study.load(demo).replace(optimize={"front": 3}).optimize()
    parts = [
        results,
        results.cuts,
        results.cuts["muon"],
        results.cuts.selection,
        results.scans,
        results.scans["muon"],
        results.menus,
        menu,
    ]
    parts += [
        menu.paths["HT"],
        menu.groups["muons"],
        menu.overlaps,
        menu.rate_vs["pile-up"],
        results.compare(),
        results.turn_ons,
    ]
    before = dict(matplotlib.rcParams)
    for part in [*parts, *results.turn_ons.values(), best, best.front, best.profiles["met"]]:
        assert len(part.to_pandas()) and "─" in repr(part) and "<table" in part._repr_html_()
        ax = part.plot()
        assert "Toy simulation" in texts(ax)
        pyplot.close(ax.figure)
    assert dict(matplotlib.rcParams) == before
    assert results.cuts.to_pandas().loc["muon", "Efficiency high"] == results.cuts["muon"].cumulative.efficiency.high


def test_a_roc_has_its_curve_band_cut_and_diagonal(demo_results):
    curve, (_, ax) = demo_results.scans["muon"], pyplot.subplots()
    assert curve.plot(ax=ax) is ax
    assert ax.lines[0].get_xdata() == pytest.approx(curve.background_efficiency.value)
    assert ax.containers[0][0].get_ydata()[0] == curve.chosen.row.efficiency.value and ax.containers[0].has_xerr
    assert len(ax.patches) == 1 and "Random guess" in texts(ax)
    rejection = curve.plot("rejection")
    assert rejection.get_yscale() == "log" and "1/" in rejection.get_ylabel()
    assert "It has: roc, rejection" in error_of(lambda: curve.plot("rock"))


@pytest.mark.parametrize("experiment", ["CMS", "ATLAS", "LHCb", "ALICE"])
def test_an_experiments_style_claims_only_what_the_study_says(experiment):
    keys = {"style": {"experiment": experiment.lower(), "label": "Preliminary"}, "cuts": {"c": "met > 9"}}
    simulated = Study({"samples": two_samples(50), **keys}).run().plot()
    simulated.figure.canvas.draw()
    assert {experiment, "Simulation Preliminary"} <= set(
        texts(simulated)
    ) and "TeX Gyre" in simulated.xaxis.label.get_fontname()
    with_data = texts(Study({"samples": two_samples(50, background={"rate": "1 Hz"}), **keys}).run().plot())
    assert "Preliminary" in with_data and not any("TeV" in text for text in with_data)


def test_a_placeholder_value_does_not_squeeze_a_distribution():
    x = np.where(np.arange(1000) % 4, np.random.default_rng(1).normal(size=1000), -999)
    found = study_of({"x": x}, cuts={"c": "x > 1"}).run().scans["c"].distribution
    assert (found.placeholder, found.missing["signal"]) == (-999, 0.25) and found.edges[0] > -5
    assert found.shares["signal"][found.edges[:-1] > 0.999].sum() == pytest.approx(np.mean(x > 1))


@pytest.mark.parametrize(
    "samples",
    [
        {"d": {"role": "data"}},
        {"b": {"role": "background", "rate": "1 Hz"}},
        {"s": {"role": "signal", "where": "false"}, "b": {"role": "background", "weight": "-1"}},
        {"mc": {"is_signal": "x > 5"}},
    ],
    ids=["data alone", "background alone", "nothing to count", "separable"],
)
def test_a_report_is_made_whatever_is_undefined(samples, tmp_path):
    events = ak.Array({"x": np.arange(10.0)})
    keys = {
        "cuts": {"some": "x > 5", "none": "x * 0 / 0 > 1"},
        "turn_ons": {"t": {"x": "x", "pass": "x > 3", "bins": [50, 60], "fit": "erf"}},
    }
    menus = {
        "m": {
            "paths": {"A": "x > 50", "B": {"cut": "x > 1", "prescale": 0}},
            "rate_vs": {"x": {"x": "x", "bins": [0, 5]}},
        },
        "n": {"extends": "m"},
    }
    results = Study(
        {"samples": {name: sample | {"events": events} for name, sample in samples.items()}, "menus": menus, **keys}
    ).run()
    assert "The fit failed" in results.save(tmp_path).read_text(encoding="utf-8")
    assert Results.load(tmp_path).to_json() == results.to_json()
