"""A value and its interval as text, with the digits that the errors warrant."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from triggerstudy.base.frozen import frozen

UNKNOWN = "–"
MINUS = "−"

_ALIKE = 0.15  # errors that differ by less than this share of the larger are written as one
_MOST_LOPSIDED = 10  # an error that is this many times smaller than the other asks for no more digits
_ONE_SIDED = 100  # and one that is this many times smaller counts as none
_NEXT_TO_NOTHING = 1e-3  # a value below this share of its upper limit is written as that limit
_NEGLIGIBLE = 1e-12  # an error below this share of the value is rounding
_MOST_DECIMALS = 8  # beyond this many, on either side of the point, a number gets an exponent


@dataclass(frozen=True)
class Systematic:
    """The sizes of a systematic error, `down` and `up` from the value. Neither is negative."""

    down: float
    up: float


@frozen
class WrittenError:
    """The digits of one error. `up` stands alone if both sides are alike."""

    up: str
    down: str = ""

    def __str__(self) -> str:
        return f"+{self.up} {MINUS}{self.down}" if self.down else f"± {self.up}"


@frozen
class Digits:
    """The pieces of a written number. Its errors are none, the statistical one, or that and the systematic one."""

    value: str
    errors: tuple[WrittenError, ...] = ()

    def __str__(self) -> str:
        return " ".join([self.value, *map(str, self.errors)])

    def labelled(self) -> str:
        """The same text, in which each of two errors says which it is."""
        if len(self.errors) < 2:
            return str(self)
        statistical, systematic = self.errors
        return f"{self.value} {statistical} (stat) {systematic} (syst)"


def is_lower_limit(value: float, low: float, high: float) -> bool:
    """Whether only a lower limit is known, as for the rejection factor when no background passes."""
    return math.isnan(value) and math.isnan(high) and low > 0


def digits_of(
    value: float, low: float, high: float, is_change: bool = False, systematic: Systematic | None = None
) -> Digits:
    """The value and its errors, or the limit that stands for them. A change has a sign, and zero is no limit to it."""
    if is_lower_limit(value, low, high):
        return Digits(f"> {_significant(low, 3)}")
    if math.isnan(value):
        return Digits(UNKNOWN)
    if math.isnan(high) and not math.isnan(low):
        return Digits(f"{_significant(value, 3)} (> {_significant(low, 3)})")
    rises_under_a_variation = systematic is not None and systematic.up > 0
    is_next_to_nothing = 0 <= value < high * _NEXT_TO_NOTHING  # a fit ends near its bound, and not on it
    if is_next_to_nothing and low >= 0 and not is_change and not rises_under_a_variation:
        return Digits(f"< {_significant(high, 2)}")
    sign = "+" if is_change and value > 0 else ""
    if is_change and math.isnan(low):
        return Digits(sign + _significant(value, 3))

    sizes = [_Sizes(down=max(value - low, 0), up=max(high - value, 0))]
    if systematic is not None and not math.isnan(low):
        sizes.append(_Sizes(systematic.down, systematic.up))
    for size in sizes:
        decimals = size.decimals(value)
        if decimals is not None:  # the first error that is not zero sets the digits
            errors = tuple(each.written(decimals) for each in sizes)
            written = _written_value(value, decimals, size)
            return Digits(written if float(written.lstrip(MINUS)) == 0 else sign + written, errors)
    return Digits(sign + _significant(value, 6))


class _Sizes(NamedTuple):
    """The two sides of one error."""

    down: float
    up: float

    @property
    def are_alike(self) -> bool:
        return abs(self.up - self.down) <= _ALIKE * max(self)

    @property
    def is_one_sided(self) -> bool:
        """Whether the value lies at an end of its interval, as an efficiency of 100 % does."""
        return min(self) < max(self) / _ONE_SIDED

    def decimals(self, value: float) -> int | None:
        """How many this error warrants, or None if it is nothing beside the value."""
        sides = [side for side in self if side > _NEGLIGIBLE * abs(value)]
        if not sides:
            return None
        if self.are_alike or self.is_one_sided:
            return _decimals_for_two_digits(max(sides))
        return _decimals_for_two_digits(max(min(sides), max(sides) / _MOST_LOPSIDED))

    def written(self, decimals: int) -> WrittenError:
        up = _fixed(self.up, decimals)
        down = _fixed(self.down, decimals)
        if self.are_alike or up == down:
            return WrittenError(_fixed(max(self), decimals))
        if round(self.up, decimals) == 0:
            up = "0"
        if round(self.down, decimals) == 0:
            down = "0"
        return WrittenError(up, down)


def _written_value(value: float, decimals: int, error: _Sizes) -> str:
    """With the decimals of its error, unless it lies at an end of its interval.

    There a whole number is a bound, and needs no row of zeros: 100 +0 −0.014. A value that its upper error dwarfs is
    still well known from below, and keeps two digits: 6.8 +260 −0.
    """
    if error.is_one_sided and error.up * _NEXT_TO_NOTHING <= value and error.down <= value < error.up:
        decimals = max(decimals, _decimals_for_two_digits(value))
    if decimals > 0 and error.is_one_sided and float(round(value, decimals)).is_integer():
        return _fixed(value, 0)
    return _fixed(value, decimals)


def _decimals_for_two_digits(error: float) -> int:
    return 1 - math.floor(math.log10(error))


def _fixed(number: float, decimals: int) -> str:
    rounded = round(number, decimals)
    sign = MINUS if rounded < 0 else ""
    if abs(decimals) <= _MOST_DECIMALS or not math.isfinite(number):
        return f"{sign}{abs(rounded):.{max(decimals, 0)}f}"
    if rounded == 0:
        return "0"
    exponent = math.floor(math.log10(abs(rounded)))
    return f"{sign}{abs(rounded):.{max(exponent + decimals, 0)}e}"


def _significant(number: float, digits: int) -> str:
    # Written twice, so that 18234 to two digits is 18000 and not 1.8e+04.
    rounded = float(f"{number:.{digits}g}")
    sign = MINUS if rounded < 0 else ""
    return f"{sign}{abs(rounded):.10g}"
