"""Rates against pile-up and by run, and offline thresholds."""

import awkward as ak
import numpy as np
import pytest
from helpers import error_of

import triggerstudy
from triggerstudy import Results, Study

SIZE = 60_000
RANDOM = np.random.default_rng(7)
MU = RANDOM.uniform(30, 60, SIZE)
EVENTS = {
    "mu": MU,
    "square": RANDOM.random(SIZE) < 0.1 * (MU / 50) ** 2,
    "line": RANDOM.random(SIZE) < 0.2 * MU / 50,
    "run": np.where(MU < 40, 100, 99),
    "w": RANDOM.choice([1.0, 3.0], SIZE),
}
RATE = {"rate": "1 kHz"}
PILE_UP = {"x": "mu", "bins": {"min": 30, "max": 60, "step": 3}, "extrapolate": [70, 100]}
PATHS = {"square": {}, "line": {"prescale": 10}, "never": "mu > 99", "off": {"cut": "line", "prescale": 0}}


def run(axis, paths=PATHS, sample=RATE, chunk_size=None, **keys):
    background = {"role": "background", "events": ak.Array(EVENTS), **sample}
    study = Study({"samples": {"b": background}, "menus": {"m": {"paths": paths, "rate_vs": {"v": axis}}}, **keys})
    return study.run(chunk_size=chunk_size)


@pytest.mark.parametrize("sample", [RATE, RATE | {"weight": "w"}])
def test_the_menu_and_each_path_are_extrapolated(sample):
    profile = run(PILE_UP, sample=sample).menus["m"].rate_vs["v"]
    truths = {"square": 196, "line": 28}
    for name, truth in truths.items():
        at_70 = profile.path_fits[name].extrapolated[0]
        assert at_70.low < truth < at_70.high < 1.2 * truth
    at_70, at_100 = profile.extrapolated
    assert at_70.low < 196 + 28 * (1 - 0.196) < at_70.high and at_70.note is None
    assert "far from the data" in at_100.note
    never = profile.path_fits["never"].extrapolated[0]
    assert never.value == 0 and 0.03 < never.high < 0.5 and "few effective events" in never.note
    assert profile.path_fits["off"].extrapolated[0].interval == (0, 0, 0)


def test_a_fit_says_when_it_is_not_to_be_trusted():
    assert (
        "none of the fitted shapes"
        in run(PILE_UP, {"step": "line and 40 < mu < 50"}).menus["m"].rate_vs["v"].extrapolated[0].note
    )
    too_few = run(PILE_UP, sample=RATE | {"only": "mu < 35"}).menus["m"]
    assert not too_few.rate_vs["v"].extrapolated[0].known and "needs events in 3 bins" in repr(too_few)


def test_without_rates_the_efficiency_after_where_is_extrapolated():
    profile = run(PILE_UP, sample={"where": "w > 2"}).menus["m"].rate_vs["v"]
    assert profile.quantity == "background_efficiency"
    assert profile.path_fits["square"].extrapolated[0].value == pytest.approx(0.196, rel=0.15)


def test_each_run_has_the_rate_of_its_own_events():
    profile = run({"by": "run"}, chunk_size=25_000).menus["m"].rate_vs["v"]
    assert profile.values == ["99", "100"]
    expected = [1000 * EVENTS["square"][EVENTS["run"] == number].mean() for number in (99, 100)]
    assert profile.paths["square"].value == pytest.approx(expected)
    assert profile.tables()[0].columns["run"] == ["99", "100"]


@pytest.mark.slow
def test_the_paths_extrapolated_error_bars_do_not_hide_each_other():
    profile = run(PILE_UP).menus["m"].rate_vs["v"]
    markers = [bars.lines[0] for bars in profile.plot("path_fits").containers]
    places = [marker.get_xdata()[0] for marker in markers if marker.get_markerfacecolor() == "white"]
    assert len(set(places)) == len(places) > 1
    assert places == pytest.approx([profile.extrapolated_at[0]] * len(places), rel=0.02)


def test_text_can_name_the_bins():
    sample = RATE | {"events": ak.Array({"era": ["B", "A", "B"], "x": [1, 2, 3]})}
    profile = run({"by": "era"}, {"P": "x > 1"}, sample).menus["m"].rate_vs["v"]
    assert dict(zip(profile.values, profile.total.value)) == {"A": 1000, "B": 500}


@pytest.mark.slow
@pytest.mark.parametrize("axis", [PILE_UP, {"by": "run"}])
def test_profiles_are_sliced_saved_and_drawn(axis, tmp_path):
    variations = {
        "v": {"up": {"define": {"mu": "1.05 * mu", "line": "line and run > 0", "run": "run + (run > 99) * (w > 2)"}}}
    }
    results = run(axis, categories={"heavy": "w > 2", "none": "w > 5"}, variations=variations)
    profile = results.menus["m"].rate_vs["v"]
    assert results.categories["heavy"].menus["m"].rate_vs["v"].total.value == pytest.approx(
        profile.total.value / 2, rel=0.2
    )
    if profile.extrapolated:
        assert profile.extrapolated[0].systematic.down == pytest.approx(0.08 * profile.extrapolated[0].value, rel=0.5)
        assert len(profile.plot("path_fits").collections) > 2
    assert profile.plot().lines[0].get_ydata() == pytest.approx(profile.total.value)
    results.save(tmp_path, plots=False)
    assert Results.load(tmp_path) == results


@pytest.mark.slow
def test_separate_results_stand_side_by_side():
    runs = {"all": run(PILE_UP), "one path": run(PILE_UP, {"square": {}})}
    comparison = triggerstudy.compare(runs)
    (table,) = [table for table in comparison.tables() if table.name == "comparison_rate_vs_v"]
    assert [cell.estimate for cell in table.columns["At 70"]] == [
        each.menus["m"].rate_vs["v"].extrapolated[0] for each in runs.values()
    ]
    assert [text.get_text() for text in comparison.plot("rate_vs_v").get_legend().texts] == [*runs, "Extrapolated"]


@pytest.mark.parametrize(
    ("axis", "words"),
    [
        ({"x": "mu"}, "either x with bins, or by"),
        ({"by": "run", "extrapolate": 70}, "extrapolate needs x"),
        (PILE_UP | {"bins": [30, 45, 60]}, "at least 3 bins"),
        ({"by": "mu"}, "more values than the limit"),
    ],
)
def test_an_axis_that_cannot_work_is_refused(axis, words):
    assert words in error_of(lambda: run(axis))


def with_turn_on(paths):
    """The online energy is 0.8 of the true one, with a resolution of 2."""
    random = np.random.default_rng(8)
    true = random.uniform(0, 80, 20_000)
    events = ak.Array({"pt": true, "online": 0.8 * true + random.normal(0, 2, len(true))})
    turn_on = {"score": "online", "thresholds": [15, 25, 35], "x": "pt", "bins": {"min": 0, "max": 80, "step": 2}}
    samples = {"s": {"role": "signal", "events": events}}
    return Study({"samples": samples, "menus": {"m": {"paths": paths}}, "turn_ons": {"jets": turn_on}})


@pytest.mark.slow
def test_a_scaling_line_gives_offline_thresholds(tmp_path):
    paths = {
        "A": {"cut": "online > 20", "offline": "jets"},
        "B": {"cut": "40 < online < 900", "offline": {"turn_on": "jets", "point": "x50", "threshold": 40}},
    }
    results = with_turn_on(paths).run()
    first, second = (path.offline for path in results.menus["m"].paths.values())
    assert first.value == pytest.approx((20 + 1.645 * 2) / 0.8, abs=0.4) and first.note is None
    line = results.turn_ons["jets"].scaling[first.sample]["x95"]
    assert first.estimate == line(20) and first.estimate.low < first.value < first.estimate.high
    assert second.value == pytest.approx(50, abs=0.4) and "outside the thresholds" in second.note
    assert results.menus["m"].to_pandas().loc["A", "offline_threshold_x95"] == first.value
    results.save(tmp_path, plots=False)
    assert Results.load(tmp_path) == results


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ({"cut": "online > 20", "offline": "jest"}, "Did you mean jets?"),
        ({"cut": "online > 20", "offline": {"turn_on": "jets", "sample": "b"}}, "has no sample b"),
        ({"cut": "20 < online < 30", "offline": "jets"}, "no single threshold"),
    ],
)
def test_an_offline_threshold_needs_one_line_and_one_threshold(path, words):
    assert words in error_of(lambda: with_turn_on({"A": path}).check())


def test_each_menus_extrapolation_says_whose_it_is():
    assert "Rate of m extrapolated in mu" in run(PILE_UP).text()


@pytest.mark.slow
def test_a_plot_says_when_no_path_fires():
    profile = run({"by": "run"}, {"never": "mu > 99"}).menus["m"].rate_vs["v"]
    assert profile.plot().get_legend().get_title().get_text() == "No path fires"
