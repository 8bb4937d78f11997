import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import ndtr

from triggerstudy.stats.intervals import Method
from triggerstudy.stats.pileup import extrapolated

PILE_UP = np.arange(31.0, 60, 2)
TRUTHS = {
    "linear": lambda x: x,
    "linear and quadratic": lambda x: x + x**2 / 45,
    "cubic": lambda x: x**3,
    "sinh": lambda x: np.sinh(x / 25),
    "with a fourth power": lambda x: x / 45 + (x / 45) ** 2 + 0.3 * (x / 45) ** 4,
    "a tail": lambda x: ndtr((x - 110) / 30),
}


def fitted(fired, at, events=1e7):
    fired = np.atleast_2d(fired).astype(float)
    return extrapolated(fired, np.full(fired.shape, events), PILE_UP, np.array(at, float), Method())


@pytest.mark.parametrize("firing", [10, 100, 3000, 100_000])
@pytest.mark.parametrize("name", TRUTHS)
def test_the_band_covers_smooth_truths(name, firing):
    shape = TRUTHS[name]
    scale = firing / shape(PILE_UP).sum()
    toys = np.random.default_rng(firing).poisson(scale * shape(PILE_UP), (400, len(PILE_UP)))
    chance = fitted(toys, [45, 70]).chance
    truth = scale * shape(np.array([45.0, 70])) / 1e7
    assert np.all(np.mean((chance.low <= truth) & (truth <= chance.high), axis=0) > 0.62)
    assert np.all(np.median(chance.high, axis=0) / truth < 1.2 + 25 / np.sqrt(firing))


def test_the_value_is_that_of_the_greatest_likelihood():
    fired = np.random.default_rng(1).poisson(1e5 * (PILE_UP / 45) ** 3.5)

    def expected(parameters, x):
        return np.exp(parameters[0]) * (x / 45) ** parameters[1]

    def cost(parameters):
        return np.sum(expected(parameters, PILE_UP) - fired * np.log(expected(parameters, PILE_UP) / fired) - fired)

    best = minimize(cost, [11, 3], method="Nelder-Mead", options={"xatol": 1e-8}).x
    found = fitted(fired, [80])
    assert found.shapes == ["a x^b"] and found.p_value[0] > 0.01
    assert found.chance.value[0, 0] == pytest.approx(expected(best, 80) / 1e7, rel=1e-5)


@pytest.mark.parametrize("place", [None, 0, 7, 14])
def test_one_event_or_none_gives_a_limit(place):
    chance = fitted(np.arange(15) == place, [45, 70]).chance
    assert np.all((chance.low <= chance.value) & (chance.value <= chance.high))
    assert np.all(chance.high >= 1.8 / 15e7)
