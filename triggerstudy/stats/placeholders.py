"""Tells the numbers that stand for "not measured", such as -999, from real values.

A placeholder is a conventional number, that many entries share, where no real value could be. So an isolation of
exactly 0, a saturated 255.5 and a mass of exactly 1000 are real values, however alone they lie.
"""

import math

import numpy as np

from triggerstudy.base.columns import Array

_LEAST_SHARE = 0.0005  # a rarer value disturbs neither a range nor a plot
_MOST_PLACEHOLDERS = 6  # more than these are a spectrum of their own
_HUGE = 1e9  # the limits of 32-bit integers lie above this, as do FLT_MAX and 1e50
_MANY_VALUES = 20
_FLT_MAX = float(np.finfo(np.float32).max)


def is_placeholder(values: Array, weights: Array | None = None) -> Array:
    """A mask of the `values` that are placeholders. They may repeat; NaN and infinities are never placeholders.

    `weights` says how much each value counts, for values that have been counted already.
    """
    values = np.asarray(values, float)
    is_finite = np.isfinite(values)
    distinct, position = np.unique(values[is_finite], return_inverse=True)
    amounts = np.bincount(position, None if weights is None else np.abs(weights[is_finite]))
    return np.isin(values, _placeholders_among(distinct, amounts))


def unrounded(placeholder: float) -> float:
    """The conventional number that a rounded placeholder most likely was: 9999 for 9992."""
    size = abs(placeholder)
    if size < 99:
        return placeholder
    power_of_ten = 10.0 ** round(math.log10(size))
    conventional = (power_of_ten - 1, power_of_ten - 0.1, power_of_ten, _FLT_MAX)
    nearest = min(conventional, key=lambda number: abs(number - size))
    return math.copysign(nearest, placeholder) if math.isclose(nearest, size, rel_tol=0.01) else placeholder


def _placeholders_among(values: Array, amounts: Array) -> list[float]:
    """`values` are distinct and ascending."""
    common = values[amounts > _LEAST_SHARE * amounts.sum()].tolist()
    suspects = [value for value in common if abs(value) >= _HUGE or _is_nines(abs(value))]

    # -1 or -10 is an ordinary value of a charge or a particle's code, but not of a momentum or an angle.
    negative_integers = [value for value in common if value < 0 and value.is_integer()]
    if not suspects and not negative_integers:
        return []
    if _is_continuous(values[~np.isin(values, suspects + negative_integers)]):
        suspects = sorted({*suspects, *negative_integers})

    is_real = ~np.isin(values, suspects)
    if not suspects or not amounts[is_real].any():
        return []
    lowest, low, high, highest = np.quantile(
        values[is_real], [0.001, 0.1, 0.9, 0.999], weights=amounts[is_real], method="inverted_cdf"
    )
    spread = high - low
    is_never_negative = values[is_real][0] >= 0
    found = []
    for value in suspects:
        is_far = value < lowest - spread or value > highest + spread
        if is_far or (value < 0 and is_never_negative):
            found.append(value)
    return found if len(found) <= _MOST_PLACEHOLDERS else []


def _is_nines(size: float) -> bool:
    """99, 999, 999.9 and so on. The match is loose, since a large table of scores rounds them."""
    if size < 99:
        return False
    power_of_ten = 10.0 ** round(math.log10(size))
    if power_of_ten <= 1000:  # 100 and 1000 themselves are likely masses
        return 0.99 <= size / power_of_ten < 1
    return 0.99 <= size / power_of_ten <= 1.01


def _is_continuous(values: Array) -> bool:
    """Whether these are measurements, not codes or small counts. Hardware measures in whole numbers too."""
    has_fractions = bool(np.any(values % 1 != 0))
    return has_fractions or (len(values) >= _MANY_VALUES and values.min() > 1)
