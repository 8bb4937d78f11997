"""Plots of menus, turn-ons and searches show what they claim to, under the names and colours that the study gives."""

import dataclasses

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.text import Text

from triggerstudy import Results, Study
from triggerstudy.measurements.menus.comparison import Comparison
from triggerstudy.measurements.shared.budgets import budgets_in

X = np.arange(1000.0)
SAMPLES = {
    "s": {"role": "signal", "events": {"x": X, "n": X % 4}},
    "b": {"role": "background", "events": {"x": X, "n": X % 4}, "rate": "1 kHz"},
}
SCALE = {"scale": {"up": {"define": {"x": "1.2 * x"}}}}
POINTS = {
    "light": {"role": "signal", "events": {"x": X, "n": X % 4}, "point": {"mass": 1}},
    "heavy": {"role": "signal", "events": {"x": 2 * X[::5], "n": X[::5] % 4}, "point": {"mass": 2}},
    "b": SAMPLES["b"],
}
THRESHOLD = {"t": {"value": 500, "min": 0, "max": 900, "step": 100}}


def study(samples=SAMPLES, **keys):
    return Study({"samples": samples, **keys})


def entry(ax, label):
    handles, labels = ax.get_legend_handles_labels()
    return handles[labels.index(label)]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().texts]


def all_text(ax):
    return "\n".join(text.get_text() for text in ax.figure.findobj(Text))


def outer_bars(ax):
    return [bars.get_segments() for bars in ax.collections if bars.get_gid() == "systematic"]


def arrows(ax):
    return [artist for artist in ax.get_children() if str(artist.get_gid()).startswith("off panel")]


def test_bars_are_split_only_on_a_linear_axis():
    menu = study(menus={"m": {"paths": {"A": "x < 500", "B": "140 <= x < 600"}}}).run().menus["m"]
    ax = menu.plot("rates")
    pure, shared = ax.containers[:2]
    assert ax.get_xscale() == "linear" and ax.get_xlim()[0] == 0
    assert [pure[0].get_width(), shared[0].get_width()] == pytest.approx([140, 360])
    ax = menu.plot("rates", x_log=True)
    assert not ax.patches
    assert list(entry(ax, "Pure: this path alone")[0].get_xdata()) == pytest.approx([140, 100])


def test_on_a_logarithmic_axis_a_rate_of_zero_is_a_limit_or_an_arrow():
    paths = {"A": "x < 900", "B": "x >= 998", "never": "x < 0", "off": {"cut": "x > 0", "prescale": 0}}
    menu = study(menus={"m": {"paths": paths}}).run().menus["m"]
    ax = menu.plot("rates")
    assert ax.get_xscale() == "log" and not ax.patches
    assert list(ax.containers[1][0].get_xdata()) == [menu.paths["never"].rate.high]
    assert arrows(ax)


@pytest.mark.parametrize(
    ("constraint", "limits"),
    [
        ("rate <= 1.5 kHz", [("rate", 1500, "Budget: 1.5 kHz")]),
        ("budget > rate.high and purity >= 0.5", [("rate", 7, "Budget: 7 Hz"), ("purity", 0.5, "Required: ≥ 0.5")]),
        ("1 < rate(A) < 2", [("rate(A)", 1, "Required: ≥ 1 Hz"), ("rate(A)", 2, "Budget: 2 Hz")]),
        ("rate <= 0.5 * (budget + 1 kHz)", [("rate", 503.5, "Budget: 503.5 Hz")]),
        ("rate <= budget / 0", []),
        ("rate <= 100 * efficiency", []),
        ("rate(A) < rate(B)", []),
        ("rate <", []),
    ],
)
def test_budgets_are_read_from_the_constraints(constraint, limits):
    menus = {"base": {"parameters": {"budget": "7"}}, "m": {"extends": "base"}}
    optimize = {"menu": "m", "subject_to": constraint}
    budgets = budgets_in({"parameters": {"budget": {"value": "3"}}, "menus": menus, "optimize": optimize})
    assert [dataclasses.astuple(budget.limit) for budget in budgets] == limits


@pytest.mark.slow
def test_a_budget_is_a_line_wherever_its_rate_is_drawn(tmp_path):
    menu = {"paths": {"A": "x > t", "B": "n > k"}, "rate_vs": {"n": {"by": "n"}}}
    budgeted = study(
        parameters={**THRESHOLD, "k": 3},
        menus={"m": menu, "other": menu},
        categories={"low": "n < 2"},
        optimize={"menu": "m", "subject_to": ["rate <= 700 Hz", "rate(A) <= 650 Hz"]},
    )
    results = Results.load(budgeted.run().save(tmp_path, plots=False))
    rates = results.menus["m"].plot("rates")
    loaded = Comparison.load(results.compare().save(tmp_path, plots=False))
    for ax in (rates, results.compare().plot("rate"), loaded.plot("rate"), budgeted.optimize().plot("rate")):
        assert entry(ax, "Budget: 700 Hz").get_xdata()[0] == 700 < ax.get_xlim()[1]
    for ax in (results.menus["m"].rate_vs["n"].plot(), budgeted.scan(t=None, selection="m").plot("rate")):
        assert entry(ax, "Budget: 700 Hz").get_ydata()[0] == 700 < ax.get_ylim()[1]
    assert entry(rates, "The path's own limit").get_xydata().tolist() == [[650, 0]]
    assert "Budget: 650 Hz" in legend(budgeted.scan(t=None, selection="m/A").plot("rate"))
    assert "Budget: 700 Hz" in all_text(budgeted.scan(t=None, k=[1, 2, 3], selection="m").plot())
    for menu in (results.menus["other"], results.categories["low"].menus["m"]):
        assert "Budget" not in all_text(menu.plot("rates"))


def test_an_at_with_a_parameter_is_a_line_at_the_value_that_its_menu_gives():
    menus = {"m": {"parameters": {"most": 200}, "paths": {"A": {"cut": "x > 500", "at": "rate <= most / 2"}}}}
    results = study(parameters={"most": 600}, scans={"s": {"score": "x", "at": "rate <= most / 2"}}, menus=menus).run()
    assert entry(results.scans.plot("rate"), "rate ≤ most / 2").get_xdata()[0] == 300
    assert entry(results.menus["m"].plot("rate_vs_threshold"), "rate ≤ most / 2").get_ydata()[0] == 100


@pytest.mark.parametrize(
    "goal", ["rejection * rejection", "efficiency(light) * efficiency(heavy) - 2 * background_efficiency"]
)
def test_a_profile_has_the_intervals_of_the_test_half_as_a_band(goal):
    best = study(POINTS, parameters=THRESHOLD, cuts={"c": "x > t"}, optimize={"maximize": goal}).optimize()
    profile = best.profiles["t"]
    (band,) = [each for each in profile.plot().collections if each.get_label() != "Not feasible"]
    corners = band.get_paths()[0].vertices
    for name, value in (("start", 500), ("test", profile.best)):
        heights = corners[corners[:, 0] == value, 1]
        expected = best.goal_estimates[name]
        assert (heights.min(), heights.max()) == pytest.approx((expected.low, expected.high))


def test_no_band_lies_where_nothing_passes_on_a_logarithmic_axis():
    samples = {**SAMPLES, "s": POINTS["heavy"]}
    ax = study(samples, scans={"s": {"score": "x"}}).run().scans.plot("rate_vs_threshold")
    assert max(path.vertices[:, 0].max() for path in ax.collections[0].get_paths()) <= X.max()


def test_the_trade_off_draws_the_goal_that_it_names():
    optimize = {"subject_to": "rate <= 700 Hz", "front": 3}
    front = study(POINTS, parameters=THRESHOLD, cuts={"c": "x > t"}, optimize=optimize).optimize().front
    ax = front.plot("rate")
    means = [
        np.mean([point.test.samples[name].efficiency.value for name in ("light", "heavy")]) for point in front.points
    ]
    assert ax.get_ylabel() == "Mean signal efficiency"
    assert list(ax.lines[0].get_ydata()) == pytest.approx(means)
    assert front.points[0].test.efficiency.value < means[0] - 0.02

    points = [dataclasses.replace(point, goal_estimate=None) for point in front.points]
    ax = dataclasses.replace(front, points=points, goal_at_optimum=None, goal_at_start=None).plot("rate")
    assert ax.get_ylabel() == "Efficiency of all signal pooled\n(not the goal, mean signal efficiency)"
    assert list(ax.lines[0].get_ydata()) == [point.test.efficiency.value for point in points]


@pytest.mark.slow
def test_rates_have_outer_bars_wherever_they_are_drawn():
    menu = {"paths": {"A": "x > 500"}, "rate_vs": {"n": {"by": "n"}}}
    results = study(menus={"m": menu, "same": menu}, variations=SCALE).run()
    _, low, high = results.menus["m"].total.rate.total_interval
    menu = results.menus["m"]
    for ax in (menu.plot("rates"), menu.plot("rates", x_log=True), results.compare().plot("paths")):
        assert outer_bars(ax)[0][0][:, 0] == pytest.approx([low, high])
    highs = [bar[1, 1] for bar in outer_bars(menu.rate_vs["n"].plot())[0]]
    assert highs == pytest.approx(menu.rate_vs["n"].total.total_interval.high)


def test_a_run_of_one_event_gets_an_arrow_and_squeezes_no_other():
    samples = {"b": {**SAMPLES["b"], "events": {"x": X, "run": np.append(X[1:] % 3, 3)}}}
    menu = study(samples, menus={"m": {"paths": {"A": "x >= 900"}, "rate_vs": {"run": {"by": "run"}}}}).run().menus["m"]
    ax = menu.rate_vs["run"].plot()
    assert 100 < ax.get_ylim()[1] < 200
    assert arrows(ax)


def test_an_overlap_is_written_as_0_or_100_only_if_it_is():
    paths = {"A": "x < 500", "B": "1 <= x < 500", "C": "x >= 499"}
    ax = study(menus={"m": {"paths": paths}}).run().menus["m"].plot("overlaps")
    assert [text.get_text() for text in ax.texts[:6]] == ["100", ">99", "<1", "100", "100", "<1"]


def test_a_systematic_error_does_not_carry_a_cell_past_one():
    turn_on = {"x": "n", "bins": [0, 4], "y": "n", "y_bins": [0, 4], "pass": "x > 9"}
    variations = {"scale": {"up": {"define": {"x": "x + 20"}}, "down": {"define": {"x": "x - 20"}}}}
    ax = study({"s": SAMPLES["s"]}, turn_ons={"t": turn_on}, variations=variations).run().turn_ons["t"].plot("map")
    assert ax.texts[0].get_text().startswith("0.990\n+0.010\n")


def test_cells_that_tell_nothing_are_blank_and_the_others_have_their_digits():
    events = {"x": np.append(np.zeros(400), 1), "fired": np.arange(401) % 2 == 0}
    samples = {"d": {"role": "data", "events": events}, "s": {"role": "signal", "events": events}}
    turn_on = {"x": "x", "bins": [0, 1, 2, 500], "y": "x", "y_bins": [0, 9], "pass": "fired", "ratio": ["d", "s"]}
    measured = study(samples, turn_ons={"t": turn_on}).run().turn_ons["t"]
    for kind, text in (("map", "0.500\n±0.026"), ("ratio_map", "1.000\n")):
        ax = measured.plot(kind)
        assert ax.collections[0].get_array().mask.tolist() == [[False, True, True]]
        assert len(ax.texts) == 1 and ax.texts[0].get_text().startswith(text)
        assert "blank: empty" in all_text(ax)
    widths = np.diff(ax.transData.transform([(edge, 0) for edge in turn_on["bins"]])[:, 0])
    assert widths == pytest.approx(widths[0])
    assert not measured.plot("map", x_range=(0, 500)).texts  # the cell is then too narrow
    assert measured.plot("map", labels={"efficiency": {"range": [0.4, 0.6]}}).collections[0].get_clim() == (0.4, 0.6)


@pytest.mark.slow
def test_turn_ons_on_the_same_axes_each_say_what_they_are():
    keys = {"x": "x", "bins": [0, 500, 1000], "pass": "n > 0"}
    turn_ons = {"one": {**keys, "samples": "s"}, "two": {**keys, "samples": "s"}, "both": keys}
    one, two, both = study(turn_ons=turn_ons).run().turn_ons.values()
    ax = two.plot(ax=one.plot(), label="Second", colour="#123456")
    assert legend(ax) == ["one", "Second"] and ax.get_legend().get_title().get_text() == "s"
    assert entry(ax, "Second")[0].get_color() == "#123456"
    assert legend(both.plot(ax=ax)) == ["one (s)", "Second (s)", "s (both)", "b (both)"]


@pytest.mark.slow
def test_signal_points_are_drawn_apart_or_said_to_be_pooled():
    keys = {"parameters": THRESHOLD, "cuts": {"c": "x >= t"}, "categories": {"all": "n >= 0"}}
    results = study(POINTS, variations=SCALE, **keys).run()
    ax = results.categories.plot("efficiency")
    assert [entry(ax, f"All cuts, {name}")[0].get_ydata()[0] for name in ("light", "heavy")] == [0.5, 0.75]
    assert "pooled" not in ax.get_ylabel()
    ax = results.variations.plot("efficiency")
    assert [label.get_text() for label in ax.get_yticklabels()] == ["scale: light", "scale: heavy"]
    assert [bar.get_width() for bar in ax.containers[-1]] == pytest.approx([8.3, 4])
    ax = study(POINTS, **keys).scan(t=[0, 500]).plot("efficiency")
    assert list(entry(ax, "heavy").get_ydata()) == [1, 0.75]
    over_two = study(POINTS, parameters={"t": 1, "k": 1}, cuts={"c": "x > t and n > k"}).scan(t=[0, 500], k=[0, 1])
    assert "2 signal points pooled" in " ".join(all_text(over_two.plot("efficiency")).split())


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:More than 20 figures")
def test_no_key_is_shown_where_it_has_a_label_and_names_keep_their_colours():
    events = {"key_x": X, "key_n": X % 4, "key_mass": 60 + X * 7 % 60}
    samples = {
        "key_s": {"role": "signal", "events": events, "point": {"key_m": 1, "key_tau": 2}},
        "key_b": {"role": "background", "events": events, "rate": "1 kHz"},
    }
    axis = {"x": "key_x", "bins": [0, 200, 400, 600, 800, 1000]}
    curve = {**axis, "pass": "key_n > 0", "ratio": ["key_s", "key_b"], "regions": {"key_r": "key_n < 3"}}
    menu = {
        "paths": {"key_a": "key_x > key_t and key_n <= key_u", "key_c": "key_n > key_u"},
        "rate_vs": {"n": {"by": "key_n"}},
    }
    coloured = {"key_s": "#110000", "key_r": "#220000", "key_a": "#330000", "key_menu": "#440000", "key_v": "#550000"}
    others = ["b", "c", "x", "n", "mass", "m", "tau", "t", "u"]
    others += ["other", "curve", "map", "family", "peak", "category"]
    labels = {f"key_{name}": name.upper() for name in others}
    labels |= {name: {"label": name[4:].upper(), "colour": colour} for name, colour in coloured.items()}
    labelled = study(
        samples,
        labels=labels,
        parameters={"key_t": THRESHOLD["t"], "key_u": 2},
        menus={"key_menu": menu, "key_other": menu},
        turn_ons={
            "key_curve": curve,
            "key_map": {**curve, "y": "key_n", "y_bins": [0, 4]},
            "key_family": {**axis, "score": "key_x", "thresholds": [300, 500], "scaling": {"method": "bins"}},
            "key_peak": {**curve, "peak": {"mass": "key_mass", "window": [81, 101]}},
        },
        categories={"key_category": "key_n < 2", "n": {"by": "key_n"}, "x": axis},
        variations={"key_v": {"up": {"define": {"key_x": "1.1 * key_x"}}}},
        optimize={"menu": "key_menu", "subject_to": "rate <= 700 Hz", "maximize": "efficiency(key_s)"},
    )
    results = labelled.run()
    menu = results.menus["key_menu"]
    curve, cells, family, peak = results.turn_ons.values()
    best = labelled.optimize()
    line = labelled.scan(key_t=None, selection="key_menu")
    plots = [
        *(menu.plot(kind) for kind in ("rates", "overlaps")),
        *(cells.regions["key_r"].plot(kind) for kind in ("map", "ratio_map")),
        *(category.plot() for category in (results.categories["n"], results.categories["x"])),
        family.thresholds["300"].plot(),
        family.plot("scaling"),
        peak.regions["key_r"].samples["key_s"].peaks[0].plot(),
        results.plot("signal_points"),
        best.plot(),
        best.profiles["key_t"].plot(),
        labelled.scan(key_t=None, key_u=[1, 2], selection="key_menu/key_a").plot("efficiency(key_s)"),
    ]
    with_colours = [
        (curve.plot(), "S", "key_s"),
        (curve.plot("regions"), "S, R", "key_r"),
        (menu.rate_vs["n"].plot(), "A", "key_a"),
        (results.compare().plot("paths"), "MENU", "key_menu"),
        (results.compare().plot("rate_vs_n"), "MENU", "key_menu"),
        (results.categories.plot(), "MENU", "key_menu"),
    ]
    for ax, label, name in with_colours:
        assert entry(ax, label)[0].get_color() == coloured[name]
        plots.append(ax)
    plots += [line.plot("rate"), results.variations.plot("rate")]
    assert entry(plots[-2], "MENU").get_color() == coloured["key_menu"]
    assert to_hex(plots[-1].patches[0].get_facecolor()) == coloured["key_v"]
    for ax in plots:
        assert "key_" not in all_text(ax)
