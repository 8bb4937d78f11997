"""How a value and its errors are written."""

import math

import numpy as np
import pytest

from triggerstudy.display.numbers import Marked, Quantity
from triggerstudy.display.table import Table
from triggerstudy.stats.digits import digits_of
from triggerstudy.stats.estimate import Estimate


@pytest.mark.parametrize(
    ("ends", "unit", "text"),
    [
        ((1 - 1e-9, 1 - 7.04e-5, 1), "%", "100 +0 −0.0070 %"),
        ((1, 0.832, 1), "%", "100 +0 −17 %"),
        ((28.6e6, 28.585e6, 28.6e6), "Hz", "28.600 +0 −0.015 MHz"),
        ((3e-12, 0, 4.33e-4), "%", "< 0.043 %"),
        ((6.8e3, 6.6e3, 270e3), "Hz", "6.8 +260 −0 kHz"),
        ((400, 390, 270e3), "Hz", "0.40 +270 −0 kHz"),
        ((5e3, 0, 8.8e6), "Hz", "< 8.8 MHz"),
        ((-5e3, 0, 50), "Hz", "< 50 Hz"),
        ((0.5, 0.1, 30.5), "", "0.5 +30.0 −0.4"),
        ((1.23456e-9, 1.23336e-9, 1.23576e-9), "", "1.2346e-09 ± 1.2e-12"),
    ],
)
def test_no_digit_is_written_that_the_errors_do_not_warrant(ends, unit, text):
    assert Quantity(Estimate(*ends), unit).text() == text


def test_what_is_written_is_true_to_a_small_part_of_the_error_at_any_size():
    random = np.random.default_rng(0)
    for _ in range(2000):
        value = random.choice([-1, 1]) * 10 ** random.uniform(-14, 14)
        down, up = abs(value) * 10 ** random.uniform(-5, 0.5, 2)
        digits = digits_of(value, value - down, value + up)
        (error,) = digits.errors
        larger = max(down, up)
        assert abs(float(digits.value.replace("−", "-")) - value) <= 0.051 * larger
        assert abs(float(error.up) - up) <= 0.21 * larger
        for side in (error.up, error.down):
            assert len(side.partition("e")[0].replace(".", "").strip("0")) <= 3


def test_a_change_in_a_fraction_is_in_points():
    table = Table("t", "T", {"Change": [Quantity(Estimate(-0.064, -0.0655, -0.0625), "%", change=True)]})
    assert "−6.40 ± 0.15 points" in table.text()
    for text in (table.text(), table.html(), table.latex().partition("midrule")[2]):
        assert "points" in text and "%" not in text
    assert "-0.064," in table.csv()


@pytest.mark.parametrize("value", [0.3, -0.3, 1e-11])
def test_a_change_that_is_lost_in_its_error_has_the_errors_unit_and_no_sign(value):
    assert Quantity(Estimate(value, -15e3, 15e3), "Hz", change=True).text() == "0 ± 15 kHz"


def test_a_number_without_an_error_has_four_digits():
    assert Marked(41.23456789, None).text() == "41.23"


def test_an_estimate_is_a_number_where_one_is_asked_for():
    estimate = Estimate(0.47851, 0.4754, 0.4816)
    assert float(estimate) == 0.47851 and math.isnan(float(Estimate()))
    assert f"{estimate:.2%}" == "47.85%" and f"{estimate:8.3f}" == "   0.479"
    assert np.array([estimate], float).tolist() == [0.47851]
    assert f"{estimate}" == "0.4785 ± 0.0031" and f"{estimate:>17}" == "  0.4785 ± 0.0031"
