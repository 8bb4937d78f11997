import awkward as ak
import numpy as np
import pytest
from iminuit import Minuit
from scipy import stats

from triggerstudy import Study
from triggerstudy.stats import fits
from triggerstudy.stats.fits import turn_on

TOYS = 120


def fit_of(x, passed, bins, weights=None, model="erf"):
    events = ak.Array({"x": x, "p": passed, "w": np.ones(len(x)) if weights is None else weights})
    turn_ons = {"t": {"x": "x", "pass": "p", "bins": bins, "fit": model}}
    return (
        Study({"samples": {"s": {"role": "data", "events": events, "weight": "w"}}, "turn_ons": turn_ons})
        .run()
        .turn_ons["t"]
        .samples["s"]
        .fit
    )


def test_models_match_scipys_distributions():
    x = np.linspace(0, 80, 30)
    for model, shape, tail in [
        ("erf", stats.norm(30, 4), 1),
        ("logistic", stats.logistic(30, 4), 1),
        *(("tail", stats.exponnorm(k, 30, 2), k) for k in (0.05, 2, 19)),
    ]:
        assert turn_on(model, x, 0.9, *shape.ppf([0.5, 0.95]), tail) == pytest.approx(0.9 * shape.cdf(x), abs=1e-8)


@pytest.mark.parametrize("tail", [0.02, 1, 20])
def test_any_point_of_the_tail_model_is_found(tail):
    for level in (0.01, 0.5, 0.999):
        assert fits._quantile("tail", level, tail) == pytest.approx(stats.exponnorm(tail).ppf(level), abs=1e-6)


def test_a_fit_agrees_with_minos_on_a_plain_binomial_likelihood():
    centres = np.arange(11, 60, 2.0)
    passed = np.random.default_rng(4).binomial(200, 0.9 * stats.norm(30, 4).cdf(centres))
    fit = fit_of(centres.repeat(200), (np.arange(200) < passed[:, None]).ravel(), list(range(10, 62, 2)))

    def deviance(plateau, mean, sigma):
        return -2 * stats.binom.logpmf(passed, 200, plateau * stats.norm.cdf(centres, mean, sigma)).sum()

    reference = Minuit(deviance, plateau=0.9, mean=30, sigma=4)
    reference.limits["plateau"] = (0.5, 1)
    reference.migrad().minos("plateau", "mean")
    for found, name in ((fit.plateau, "plateau"), (fit.x50, "mean")):
        value = reference.values[name]
        errors = reference.merrors[name]
        expected = (value, value + errors.lower, value + errors.upper)
        assert (found.value, found.low, found.high) == pytest.approx(expected, abs=0.03 * errors.upper)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spectrum", "bins", "plateau", "spread", "model"),
    [
        (stats.uniform(10, 50), list(range(10, 62, 2)), 0.95, 0, "erf"),
        (stats.pareto(3, scale=15), [15, 22, 28, 34, 45, 500], 0.95, 0, "erf"),
        (stats.uniform(10, 50), list(range(10, 62, 4)), 0.9, 0.5, "logistic"),
        (stats.uniform(10, 50), list(range(10, 62, 2)), 1.0, 0, "erf"),
        (stats.uniform(10, 80), list(range(10, 92, 4)), 0.95, 0, "tail"),
    ],
    ids=["flat", "falling with wide bins", "weighted", "plateau of 1", "tail"],
)
def test_fits_are_unbiased_and_cover(spectrum, bins, plateau, spread, model):
    random = np.random.default_rng(1)
    shape = {"erf": stats.norm(30, 4), "logistic": stats.logistic(30, 2.5), "tail": stats.exponnorm(2, 26, 3)}[model]
    found = []
    for _ in range(TOYS):
        x = spectrum.rvs(6000, random_state=random)
        found.append(
            fit_of(x, random.random(len(x)) < plateau * shape.cdf(x), bins, random.lognormal(0, spread, len(x)), model)
        )
    assert not any(fit.failure for fit in found)
    assert np.mean([fit.p_value < 0.05 for fit in found]) < 0.13
    for name, truth in {"plateau": plateau, "x50": shape.ppf(0.5), "x95": shape.ppf(0.95)}.items():
        value, low, high = np.array([getattr(fit, name).interval for fit in found]).T
        coverage = np.mean((low <= truth + 1e-9) & (truth - 1e-9 <= high))
        assert 0.57 < coverage < (1.01 if truth == 1 else 0.81), name  # 68 %, with 4 % of noise
        assert abs(np.median(value) - truth) < 0.35 * np.mean(high - low) / 2, name


@pytest.mark.parametrize(
    ("chance", "bins", "reason"),
    [
        (lambda x: 0 * x, range(0, 101, 10), "does not change"),
        (lambda x: 0 * x + 0.7, range(0, 101, 10), "does not"),
        (lambda x: 1 - x / 100, range(0, 101, 10), "does not rise"),
        (stats.norm(110, 25).cdf, range(0, 101, 10), "plateau is not reached"),
        (stats.norm(-20, 30).cdf, range(0, 101, 10), "before the first bin"),
        (stats.norm(50, 5).cdf, [0, 50, 100], "at least 3 bins"),
    ],
)
def test_a_fit_that_fails_says_why_and_gives_no_numbers(chance, bins, reason):
    random = np.random.default_rng(2)
    x = random.uniform(0, 100, 20_000)
    fit = fit_of(x, random.random(len(x)) < chance(x), list(bins))
    assert reason in fit.failure
    assert not (fit.plateau.known or fit.x50.known or fit.x95.known)


@pytest.mark.parametrize("seed", [14, 15])
def test_the_curve_that_is_fitted_to_a_sharp_step_rises(seed):
    x = np.round(np.random.default_rng(seed).uniform(40, 300, 3000) * 2) / 2
    fit = fit_of(x, x > 80, list(range(40, 301, 20)))
    assert fit.x50.value < fit.x95.value <= fit.x95.high
    assert fit([60, 200]) == pytest.approx([0, 1], abs=0.01)


def test_a_step_between_two_bins_gets_an_honest_interval():
    x = np.random.default_rng(3).uniform(0, 100, 3000)
    fit = fit_of(x, x > 43, list(range(0, 101, 10)))
    assert fit.x50.low < 43 < fit.x50.high + 0.3 and fit.plateau.value == pytest.approx(1, abs=1e-4)
