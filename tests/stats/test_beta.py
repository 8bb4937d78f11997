import numpy as np
import pytest
from scipy.special import betaincinv, ndtr

from triggerstudy.stats.beta import beta_quantile


@pytest.mark.parametrize("sigmas", [-5, -2.5, -1, -0.1, 1, 1.645, 4])
def test_quantiles_are_those_of_scipy_for_few_events_and_for_many(sigmas):
    a, b = 10 ** np.random.default_rng(1).uniform(-1, 7, (2, 20, 50))
    level = ndtr(sigmas)
    assert beta_quantile(a, b, level) == pytest.approx(betaincinv(a, b, level), rel=2e-11, abs=0)


def test_a_quantile_does_not_depend_on_those_that_are_asked_with_it():
    a = np.array([3.0, 5000.0, np.nan, 0.0])
    b = np.array([7.0, 9000.0, 5000.0, 5000.0])
    together = beta_quantile(a, b, 0.16)
    assert together[:2].tolist() == [beta_quantile(a[0], b[0], 0.16), beta_quantile(a[1], b[1], 0.16)]
    assert np.isnan(together[2])
