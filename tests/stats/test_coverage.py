"""Toys of known truth for cuts, menus and curves. docs/statistics.md quotes what they give."""

import awkward as ak
import numpy as np
import pytest
from scipy import stats

from triggerstudy import Study

PT = np.geomspace(15, 600, 120)
FLAT = PT / PT.sum()  # as it is generated
FALLING = PT**-5


def covered(estimates, truths):
    ends = np.array([each.interval for each in estimates])
    return np.mean((ends[:, 1] <= truths) & (truths <= ends[:, 2]))


def turn(threshold):
    return stats.norm.cdf(PT, threshold, 0.15 * PT)


def in_each_toy(events, toys, interval="clopper_pearson", **keys):
    """The toys are the categories of one study, which is far quicker than a study for each."""
    events["toy"] = np.arange(toys).repeat(len(events["w"]) // toys)
    samples = {"b": {"role": "background", "events": ak.Array(events), "weight": "w"}}
    study = Study(
        {"samples": samples, "categories": {"toy": {"by": "toy"}}, "statistics": {"interval": interval}, **keys}
    )
    return list(study.run().categories["toy"].values.values())


def heavy(shares, weights, chances, toys=300, size=5000, interval="clopper_pearson"):
    """Events are of kinds that each have a share of the sample, a weight and a chance to pass."""
    random = np.random.default_rng(1)
    shares = shares / shares.sum()
    chances = np.broadcast_to(chances, len(shares))
    kind = random.choice(len(shares), toys * size, p=shares)
    events = {"w": weights[kind], "fired": random.random(len(kind)) < chances[kind]}
    # So are the bins of a turn-on, which take one pass for all.
    events["toy"] = np.arange(toys).repeat(size)
    samples = {"b": {"role": "background", "events": ak.Array(events), "weight": "w"}}
    turn_on = {"pass": "fired", "x": "toy", "bins": list(range(toys + 1))}
    study = Study({"samples": samples, "turn_ons": {"t": turn_on}, "statistics": {"interval": interval}})
    return study.run().turn_ons["t"].samples["b"].efficiency, (shares * weights) @ chances / (shares @ weights)


def with_fakes(expected, size=5000):
    """A flat-pT sample, in which so many events far below the threshold are expected to pass."""
    below = FLAT[turn(150) < 1e-4].sum()
    return FLAT, FALLING, np.maximum(turn(150), expected / below / size)


NORMAL = np.linspace(-4.5, 4.5, 91)
FOUR = 30.0 ** np.arange(4)
HEAVY_CASES = {
    "no fakes": (FLAT, FALLING, turn(150)),
    "2 fakes": with_fakes(2),
    "5 fakes": with_fakes(5),
    "10 fakes": with_fakes(10),
    "30 fakes": with_fakes(30),
    "fakes that rise": (FLAT, FALLING, np.maximum(turn(150), 0.02 * (PT / 100) ** 2).clip(0, 1)),
    "failures on the plateau": (FLAT, FALLING, 1 - with_fakes(5)[2]),
    "lognormal": (stats.norm.pdf(NORMAL), np.exp(2 * NORMAL), 0.004),
    "four classes": (np.ones(4), FOUR, 0.3 * FOUR**-0.5),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", HEAVY_CASES)
def test_rare_heavy_events(case):
    assert covered(*heavy(*HEAVY_CASES[case])) >= 0.6


@pytest.mark.slow
def test_rare_heavy_events_in_a_cut():
    shares, weights, chances = with_fakes(5, size=2000)
    random = np.random.default_rng(2)
    kind = random.choice(len(shares), 150 * 2000, p=shares)
    events = {"w": weights[kind], "fired": random.random(len(kind)) < chances[kind]}
    truth = (shares * weights) @ chances / (shares @ weights)

    def coverage(interval):
        toys = in_each_toy(events, 150, interval, cuts={"c": "fired"})
        return covered([toy.cuts["c"].alone.background_efficiency for toy in toys], truth)

    assert coverage("clopper_pearson") >= 0.6 > 0.5 > coverage("unguarded")


@pytest.mark.slow
def test_where_no_trend_can_help_it_is_marked_and_the_floor_covers():
    estimates, truth = heavy(*with_fakes(0.3))
    missed = [each for each in estimates if each.high < truth]
    assert len(missed) > len(estimates) / 2
    assert all("none of the heaviest events passes" in each.note for each in missed)
    assert covered(*heavy(*with_fakes(0.3), interval="floor")) >= 0.6


def prescaled(toys=200, size=2000):
    """The totals of a flat-pT menu, with and without a prescaled path that adds next to nothing; and their truth."""
    random = np.random.default_rng(3)
    kind = random.choice(len(PT), toys * size, p=FLAT)
    online = PT[kind] * random.normal(1, 0.15, len(kind))
    plain = {"high": "online > 150"}
    menus = {
        "plain": {"paths": plain},
        "prescaled": {"paths": plain | {"low": {"cut": "online > 120", "prescale": 100}}},
    }
    found = in_each_toy({"w": FALLING[kind], "online": online}, toys, menus=menus)
    chances = 0.99 * turn(150) + 0.01 * turn(120)
    totals = [[toy.menus[name].total.background_efficiency for toy in found] for name in menus]
    return *totals, (FLAT * FALLING) @ chances / (FLAT @ FALLING)


@pytest.mark.slow
def test_a_prescale_on_a_flat_sample_covers_without_widening():
    plain, with_prescale, truth = prescaled()
    assert covered(with_prescale, truth) >= 0.6
    widths = [np.median([each.high - each.low for each in totals]) for totals in (plain, with_prescale)]
    assert widths[1] < 1.3 * widths[0]


def chosen(toys, signal, background, condition=None, figure="f1", operator=">", spread=0.0):
    """A point's figure on Gaussian scores two widths apart: its estimates, stated biases, and truths."""
    random = np.random.default_rng(4)
    estimates = []
    biases = []
    truths = []
    for _ in range(toys):
        samples = {}
        for role, size, mean in (("signal", signal, 2), ("background", background, 0)):
            events = ak.Array(
                {"x": random.normal(mean, 1, size), "w": random.lognormal(-(spread**2) / 2, spread, size)}
            )
            samples[role] = {"role": role, "events": events, "weight": "w"}
        cut = {"cut": f"x {operator} 1", "at": [condition] if condition else []}
        curve = Study({"samples": samples, "cuts": {"c": cut}}).run().scans["c"]
        point = curve.working_points[condition] if condition else curve.best_f1
        tp = signal * stats.norm.sf(point.threshold, 2)
        fp = background * stats.norm.sf(point.threshold)
        true = {"f1": 2 * tp / (tp + signal + fp), "purity": tp / (tp + fp)}
        true |= {"efficiency": tp / signal, "background_efficiency": fp / background}
        estimates.append(getattr(point.row, figure))
        biases.append(point.bias[figure])
        truths.append(true[figure])
    return estimates, np.array(biases), np.array(truths)


CHOSEN_CASES = {
    "best F1 of 50 and 500": (50, 500),
    "best F1 of 1,000 and 1,000": (1000, 1000),
    "best F1 of weighted events": (200, 2000, None, "f1", ">", 1.0),
    "5 background events": (200, 2000, "background_efficiency <= 0.0025", "background_efficiency"),
    "purity": (200, 2000, "purity >= 0.8", "purity"),
    "efficiency": (100, 200, "efficiency >= 0.9", "efficiency", ">="),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", CHOSEN_CASES)
def test_a_chosen_point_states_its_bias_and_covers(case):
    estimates, biases, truths = chosen(200, *CHOSEN_CASES[case])
    errors = np.array([each.value for each in estimates]) - truths
    assert abs(errors.mean() - biases.mean()) < 0.3 * errors.std()
    assert covered(estimates, truths) >= 0.6


def test_only_points_that_were_chosen_here_have_a_bias():
    _, biases, _ = chosen(3, 50, 500)
    assert all(0.005 < bias < 0.08 for bias in biases)
    _, biases, _ = chosen(3, 200, 2000, "background_efficiency <= 0.01", "background_efficiency")
    assert biases.mean() * 2000 == pytest.approx(-1, abs=0.7)  # the next event lies just beyond the threshold


def test_tables_name_a_bias_that_matters():
    events = {"x": np.random.default_rng(5).normal(size=20_000)}
    samples = {"b": {"role": "background", "events": ak.Array(events), "rate": "20 kHz"}}
    curve = (
        Study({"samples": samples, "cuts": {"c": {"cut": "x > 1", "at": ["rate <= 9 Hz", "rate <= 5 kHz"]}}})
        .run()
        .scans["c"]
    )
    tight, _ = curve.working_points.values()
    (table,) = [table for table in curve.tables() if table.name == "working_points"]
    assert table.columns["Bias"] == [f"rate {tight.bias['rate']:+.2g} Hz", "negligible"]
    assert curve.chosen.bias is None
