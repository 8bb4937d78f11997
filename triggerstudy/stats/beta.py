"""Quantiles of the beta distribution, from which most intervals are made."""

from statistics import NormalDist

import numpy as np

from triggerstudy.base.columns import Array

# From here on, at one standard deviation, the series is right to 1e-11 of the quantile. scipy is far slower.
_MANY_EVENTS = 1000


def beta_quantile(a: Array, b: Array, level: float) -> Array:
    """The value below which this share of Beta(a, b) lies. `a` and `b` have one shape."""
    z = NormalDist().inv_cdf(level)
    has_many = np.minimum(a, b) >= _MANY_EVENTS * max(z * z, 1)
    if has_many.all():
        return _by_series(a, b, z)
    if not has_many.any():
        return _by_scipy(a, b, level)
    quantile = np.empty(has_many.shape)
    quantile[has_many] = _by_series(a[has_many], b[has_many], z)
    quantile[~has_many] = _by_scipy(a[~has_many], b[~has_many], level)
    return quantile


def _by_scipy(a: Array, b: Array, level: float) -> Array:
    from scipy.special import betaincinv

    # Curves and matrices repeat their counts, and the quantile is slow. A complex number holds a pair.
    pairs, index = np.unique(a + 1j * b, return_inverse=True)
    return betaincinv(pairs.real, pairs.imag, level)[index].reshape(np.shape(a))


def _by_series(a: Array, b: Array, z: float) -> Array:
    """The Cornish-Fisher series for the log-odds, which are nearly normal with the standard deviation `sigma`.

    Their cumulants are polygamma functions of a and b, which are expanded here in 1 / (a − ½) and 1 / (b − ½).
    """
    odds = (a - 0.5) / (b - 0.5)
    sigma = np.sqrt((1 + odds) / (a - 0.5))
    skew = (1 - odds) / (1 + odds)
    skew2 = skew * skew
    z2 = z * z
    z4 = z2 * z2
    second = (1 - z2) / 6 * skew
    third = z * (z2 - 3) / 48 + z * (z2 - 7) / 144 * skew2
    fourth = ((2 + 11 * z2 - z4) / 240 + (3 * z4 + 7 * z2 - 16) / 6480 * skew2) * skew
    fifth = (z4 - 116 * z2 + 43) / 11520 + (9 * z4 + 256 * z2 - 433) / 622080 * skew2
    fifth = z * ((z4 - 40 * z2 + 15) / 7680 + fifth * skew2)
    step = sigma * (z + sigma * (second + sigma * (third + sigma * (fourth + sigma * fifth))))
    odds = odds * np.exp(step)
    return odds / (1 + odds)
