"""A value and its interval as text, with the digits that the errors warrant."""

import math
from dataclasses import dataclass

UNKNOWN = "–"
MINUS = "−"

_ALIKE = 0.15  # errors that differ by less than this share of the larger are written as one
_MOST_LOPSIDED = 30  # an error that is this many times smaller than the other asks for no more digits
_NEGLIGIBLE = 1e-12  # an error below this share of the value is rounding
_MOST_DECIMALS = 8  # beyond this many, on either side of the point, a number gets an exponent


@dataclass(frozen=True)
class Digits:
    """The pieces of a written number. `up` stands alone if the errors are alike, and is empty if there are none."""

    value: str
    up: str = ""
    down: str = ""

    def __str__(self) -> str:
        if self.down:
            return f"{self.value} +{self.up} {MINUS}{self.down}"
        if self.up:
            return f"{self.value} ± {self.up}"
        return self.value


def is_lower_limit(value: float, low: float, high: float) -> bool:
    """Whether only a lower limit is known, as for the rejection factor when no background passes."""
    return math.isnan(value) and math.isnan(high) and low > 0


def digits_of(value: float, low: float, high: float, is_change: bool = False) -> Digits:
    """The value and its errors, or the limit that stands for them. A change has a sign, and zero is no limit to it."""
    if is_lower_limit(value, low, high):
        return Digits(f"> {_significant(low, 3)}")
    if math.isnan(value):
        return Digits(UNKNOWN)
    if math.isnan(high) and not math.isnan(low):
        return Digits(f"{_significant(value, 3)} (> {_significant(low, 3)})")
    if value == 0 and high > 0 and low >= 0 and not is_change:
        return Digits(f"< {_significant(high, 2)}")
    sign = "+" if is_change and value > 0 else ""
    return _with_errors(value, up=max(high - value, 0), down=max(value - low, 0), sign=sign)


def _with_errors(value: float, up: float, down: float, sign: str) -> Digits:
    errors = [error for error in (up, down) if error > _NEGLIGIBLE * abs(value)]
    if not errors:
        return Digits(_significant(value, 6))
    largest = max(errors)
    if abs(up - down) <= _ALIKE * largest:
        decimals = _decimals_for_two_digits(largest)
        return Digits(sign + _fixed(value, decimals), _fixed(largest, decimals))
    decimals = _decimals_for_two_digits(max(min(errors), largest / _MOST_LOPSIDED))
    return Digits(sign + _fixed(value, decimals), _fixed(up, decimals), _fixed(down, decimals))


def _decimals_for_two_digits(error: float) -> int:
    return 1 - math.floor(math.log10(error))


def _fixed(number: float, decimals: int) -> str:
    if abs(decimals) > _MOST_DECIMALS:
        return _significant(number, 2)
    rounded = round(number, decimals)
    return f"{rounded:z.{max(decimals, 0)}f}".replace("-", MINUS)


def _significant(number: float, digits: int) -> str:
    # Written twice, so that 18234 to two digits is 18000 and not 1.8e+04.
    rounded = float(f"{number:.{digits}g}")
    sign = MINUS if rounded < 0 else ""
    return f"{sign}{abs(rounded):.10g}"
