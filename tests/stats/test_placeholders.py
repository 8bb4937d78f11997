import numpy as np
import pytest

from triggerstudy.stats.placeholders import is_placeholder

RANDOM = np.random.default_rng(1)
MOMENTA = 20 + RANDOM.exponential(30, 2000)
ANGLES = RANDOM.uniform(-3.14, 3.14, 2000)
FLT_MAX = float(np.finfo("float32").max)


def found_among(real, added):
    values = np.concatenate([real, np.repeat(added, 700)])
    return sorted(set(values[is_placeholder(values)]))


@pytest.mark.parametrize(
    ("real", "placeholders"),
    [
        (MOMENTA, [-999]),
        (MOMENTA, [-1]),
        (MOMENTA.round(), [-1]),
        (MOMENTA, [9999]),
        (MOMENTA, [-1e50, -FLT_MAX, -999, -1, FLT_MAX]),
        (ANGLES, [-10]),
        (ANGLES, [-99.9, 99]),
        (np.append(50 * ANGLES, -1500), [-999]),
        ([0, 1, 2], [-(2**31), -999]),
        ([1.5, 2.5, np.nan, np.inf], [-999]),
    ],
)
def test_placeholders_are_found(real, placeholders):
    assert found_among(real, placeholders) == placeholders


@pytest.mark.parametrize(
    ("real", "lone"),
    [
        (RANDOM.uniform(5, 6, 2000), [0]),
        (RANDOM.uniform(0, 20, 2000), [255.5]),
        (RANDOM.uniform(0, 20, 2000), [91.1876, 125, 1000]),
        (np.cos(ANGLES), [-1, 1]),
        ([1], [-1]),
        ([11, 13], [-13, -11]),
        (np.arange(-100, 1), []),
        (RANDOM.normal(0, 10, 2000).round(), []),
        (RANDOM.uniform(1e34, 2e34, 100), [0]),
        (MOMENTA, [99]),
        ([], []),
    ],
)
def test_real_values_are_not(real, lone):
    assert found_among(real, lone) == []


def test_weights_stand_for_repeats():
    values = np.append(MOMENTA, -999)
    assert is_placeholder(values, np.append(np.ones(2000), 500)).sum() == 1
    assert not is_placeholder(values, np.append(np.ones(2000), 0.01)).any()
