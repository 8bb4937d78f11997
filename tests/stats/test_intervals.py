import csv

import numpy as np
import pytest
from helpers import SHARED, needs_shared
from scipy import stats

from triggerstudy.stats import intervals
from triggerstudy.stats.intervals import Method, efficiency
from triggerstudy.stats.metrics import Metrics
from triggerstudy.stats.population import Population, Stratum
from triggerstudy.stats.prescales import behind_prescale
from triggerstudy.stats.sums import Sums

TOYS = 3000
LEAST_COVERAGE = 0.655  # 68.3 %, less three times the toys' noise
DEFAULT = Method()


def counts(n, weight=1.0):
    return Sums.of_equal_weights(n, weight)


@needs_shared
def test_intervals_match_roots_tefficiency():
    rows = list(csv.DictReader((SHARED / "statistics/tefficiency.csv").read_text().splitlines()))
    assert len(rows) == 192
    for row in rows:
        method = Method(row["method"].removeprefix("bayesian_"), float(row["confidence_level"]))
        _, low, high = efficiency((counts(float(row["k"]))), counts(float(row["n"])), method)
        assert (low, high) == pytest.approx((float(row["lower"]), float(row["upper"])), abs=1e-9), row


@pytest.mark.parametrize(
    ("name", "theirs"), [("clopper_pearson", "exact"), ("wilson", "wilson"), ("guarded", "exact"), ("kish", "exact")]
)
@pytest.mark.parametrize("weight", [1, 1e-6, 3e5])
def test_equal_weights_give_scipys_binomial_interval(name, theirs, weight):
    for k, n in [(0, 1), (1, 1), (0, 10), (3, 10), (10, 10), (1, 10**6), (999_999, 10**6)]:
        found = efficiency((counts(k, weight)), counts(n, weight), Method(name, 0.9))
        assert found[1:] == pytest.approx(tuple(stats.binomtest(k, n).proportion_ci(0.9, theirs)), rel=1e-6, abs=1e-11)


def test_no_events_or_cancelling_weights_give_nan_with_the_whole_range():
    for total in ([0, 0, 0], [2, 0, 2], [3, -1, 3]):
        value, low, high = efficiency(Sums.zeros(), Sums.counted(*np.array(total, float)), DEFAULT)
        assert np.isnan(value) and (low, high) == (0, 1)


def test_one_prescaled_path_gives_the_plain_interval_over_the_prescale():
    plain = efficiency((counts(7)), counts(50), DEFAULT)
    assert efficiency(behind_prescale(counts(7), 0.01), counts(50), DEFAULT) == pytest.approx(plain.scaled(0.01))


def test_intervals_are_ordered_for_any_signed_weights():
    random = np.random.default_rng(0)
    w, x = random.normal(1, 1.2, (5000, 8)), random.choice([0, 0, 0.01, 1], (5000, 8))
    passed = Sums((x > 0).sum(1), (w * x).sum(1), (w * w * x).sum(1), ((w * x) ** 2).sum(1))
    total = Sums.counted(np.full(5000, 8), w.sum(1), (w * w).sum(1))
    value, low, high = efficiency(passed, total, DEFAULT).at(w.sum(1) > 0)
    assert ((low >= 0) & (low <= value.clip(0, 1)) & (value.clip(0, 1) <= high) & (high <= 1) & (low < high)).all()


def draw(random, n, weights, chances):
    """Toys of n events, each with one of the weights and passing with its chance: sums, counts, and the truth."""
    weights, chances = np.broadcast_arrays(np.asarray(weights, float), chances)
    drawn = random.multinomial(n, np.concatenate([chances, 1 - chances]) / len(weights), TOYS)
    powers = weights[:, None] ** np.arange(3)
    passed = drawn[:, : len(weights)] @ powers
    total = passed + drawn[:, len(weights) :] @ powers
    return Sums.counted(*passed.T), Sums.counted(*total.T), np.average(chances, weights=weights)


def assert_covers(interval, truth, most=0.95):
    assert LEAST_COVERAGE < np.mean((interval.low <= truth) & (truth <= interval.high)) < most


@pytest.mark.parametrize("weights", [[1], [0.3, 0.7, 1, 2.5], [1, 1, 1, 1, -1]])
@pytest.mark.parametrize("chance", [0.02, 0.4, 0.95])
def test_one_sample_covers(weights, chance):
    passed, total, truth = draw(np.random.default_rng(1), 500, weights, chance)
    assert_covers(efficiency(passed, total, DEFAULT), truth, most=0.85)


@pytest.mark.parametrize("heavy_chance", [5e-5, 1e-3, 0.05])
def test_several_samples_and_their_derived_figures_cover(heavy_chance):
    random = np.random.default_rng(2)
    samples = [("signal", 2000, 0.6, 5.0), ("background", 10_000, heavy_chance, 40.0), ("background", 3000, 0.3, 0.5)]
    strata = tuple(
        Stratum(str(i), role, counts(n), counts(n), scale, "Hz") for i, (role, n, _, scale) in enumerate(samples)
    )
    passed = [draw(random, n, [1], chance)[0] for _, n, chance, _ in samples]
    metrics = Metrics(Population(strata, DEFAULT, beta=2), passed)
    (s, tp), *backgrounds = [(n * scale, n * scale * chance) for _, n, chance, scale in samples]
    b, fp = np.sum(backgrounds, axis=0)
    truths = {"rate": fp, "background_efficiency": fp / b, "rejection_factor": b / fp, "purity": tp / (tp + fp)}
    truths |= {"f1": 2 * tp / (tp + fp + s), "f_beta": 5 * tp / (tp + fp + 4 * s), "accuracy": (tp + b - fp) / (s + b)}
    for name, truth in truths.items():
        assert_covers(getattr(metrics, name), truth, most=1.001 if heavy_chance < 1e-4 else 0.9)


def test_a_labelled_sample_covers_with_its_class_totals_fluctuating():
    chances = np.array([0.15, 0.15, 0.07, 0.63])
    tp, fn, fp, tn = map(counts, np.random.default_rng(3).multinomial(400, chances, TOYS).T)
    strata = tuple(Stratum("mc", role, counts(200), counts(400), labelled=True) for role in ("signal", "background"))
    metrics = Metrics(Population(strata, DEFAULT), [(tp), (fp)], among=[tp + fn, fp + tn])
    for name, truth in {"purity": 0.15 / 0.22, "f1": 0.3 / 0.52, "accuracy": 0.78}.items():
        assert_covers(getattr(metrics, name), truth, most=0.8)


@pytest.mark.parametrize(("gain", "loss"), [(0.02, 0), (0.03, 0.02), (0.4, 0.35)])
def test_a_paired_difference_covers(gain, loss):
    gained, lost, _ = np.random.default_rng(4).multinomial(1000, [gain, loss, 1 - gain - loss], TOYS).T
    found = intervals.paired_difference((counts(gained)), (counts(lost)), counts(1000), DEFAULT)
    assert_covers(found, gain - loss, most=0.85)


def test_a_subset_of_samples_covers_with_their_shares_fluctuating():
    random, passed, totals = np.random.default_rng(5), [], []
    for mean, chance in ((30, 0.1), (500, 0.9)):
        totals.append(counts(n := random.poisson(mean, TOYS)))
        passed.append(counts(random.binomial(n, chance)))
    strata = tuple(Stratum(str(scale), "signal", counts(10**4), counts(10**4), scale) for scale in (20.0, 1.0))
    assert_covers(Metrics(Population(strata, DEFAULT), passed, totals).efficiency, (60 + 450) / 1100, most=0.85)


@pytest.mark.parametrize("threshold", [200, 400])
def test_a_prescale_on_a_flat_sample_covers_without_widening_the_interval(threshold):
    """A path without a prescale stands above one that is prescaled by 100."""
    pt = np.arange(15.0, 600, 5)
    weight = pt**-5
    chance = np.select([pt > threshold, pt > 150], [1, 0.01], 0)
    events = np.random.default_rng(1).multinomial(20_000, np.full(len(pt), 1 / len(pt)), TOYS)
    total = Sums.counted(events.sum(axis=1), events @ weight, events @ weight**2)
    passed = Sums(
        events @ (chance > 0),
        events @ (weight * chance),
        events @ (weight**2 * chance),
        events @ (weight * chance) ** 2,
    )
    found = efficiency(passed.limited_to(1.0), total, DEFAULT)
    unguarded = efficiency(passed, total, DEFAULT)
    truth = weight @ chance / weight.sum()
    assert np.mean((found.low <= truth) & (truth <= found.high)) > LEAST_COVERAGE
    assert np.median(found.high - found.low) < 1.2 * np.median(unguarded.high - unguarded.low)
