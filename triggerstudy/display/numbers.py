"""Numbers as a table or a plot shows them: in a unit, and marked if they are doubtful."""

import math
from dataclasses import dataclass
from itertools import pairwise

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.stats.digits import Digits, Systematic, digits_of, is_lower_limit
from triggerstudy.stats.estimate import Estimate

_LOST_IN_ERROR = 10  # a value is, if its interval reaches so many times as far from zero


@dataclass(frozen=True, slots=True)
class Marked:
    """A number without an interval, of which only a few `digits` are printed. `note` says why it is doubtful."""

    value: float
    note: str | None
    digits: int = 4

    def text(self) -> str:
        rounded = float(f"{self.value:.{self.digits}g}")
        return str(digits_of(rounded, low=math.nan, high=math.nan))


class NumberInWords(str):
    """Text that stands for a number, such as "pt > 36.4". CSV has it `in_full`, and a DataFrame its `value`."""

    value: float
    in_full: str
    is_bare: bool = False  # whether the text is the number and no more

    @classmethod
    def of(cls, text: str, value: float, in_full: str) -> "NumberInWords":
        cell = cls(text)
        cell.value = value
        cell.in_full = in_full
        return cell


def label_as_number(label: str) -> str:
    """A label such as a run number or a threshold, which is printed as it is and is a number in a DataFrame."""
    try:
        value = int(label) if label.isdecimal() else float(label)
    except ValueError:
        return label
    cell = NumberInWords.of(label, value, label)
    cell.is_bare = True
    return cell


def bin_labels(edges: Array) -> list[str]:
    """For example "20 to 25", with digits enough to tell run numbers or times apart."""
    return [f"{low:.12g} to {high:.12g}" for low, high in pairwise(edges.tolist())]


@frozen
class _ShownUnit:
    name: str
    factor: float  # takes a fraction, or a rate in Hz, into this unit


@dataclass(frozen=True, slots=True)
class Quantity:
    """An estimate with its unit: "%" for a fraction, "points" for a part of a change in one, "Hz", or none.

    A `change` is a difference, and shows its sign.
    """

    estimate: Estimate
    unit: str = ""
    change: bool = False

    @property
    def is_limit(self) -> bool:
        """Whether it is infinite with a lower limit, as the rejection factor is when no background passes."""
        return is_lower_limit(self.estimate.value, self.estimate.low, self.estimate.high)

    @property
    def known(self) -> bool:
        """Whether there is a value or a limit to show."""
        return self.estimate.known or self.is_limit

    def digits(self) -> Digits:
        """The value and its errors, in the unit that `shown_unit` names."""
        factor = self._unit_to_show().factor
        estimate = self.estimate
        systematic = estimate.systematic
        if systematic is not None:
            systematic = Systematic(systematic.down * factor, systematic.up * factor)
        value = self._clipped_value() * factor
        return digits_of(value, estimate.low * factor, estimate.high * factor, self.change, systematic)

    @property
    def shown_unit(self) -> str:
        """The unit with the prefix that suits the value, such as kHz."""
        return self._unit_to_show().name if self.known else ""

    def text(self) -> str:
        """For example "21.4 ± 1.4 kHz"."""
        return f"{self.digits()} {self.shown_unit}".rstrip()

    def _clipped_value(self) -> float:
        """Negative weights can put a fraction outside [0, 1], or a rate below 0."""
        value = self.estimate.value
        if self.change or not self.unit or math.isnan(value):
            return value
        highest = 1 if self.unit == "%" else math.inf
        return min(max(value, 0), highest)

    def _size(self) -> float:
        """What the unit has to suit: the value, or if that is lost in its error, the farther end of the interval."""
        value = abs(self._clipped_value())
        farther_end = max(abs(self.estimate.high), abs(self.estimate.low))
        return farther_end if farther_end > _LOST_IN_ERROR * value else value

    def _unit_to_show(self) -> _ShownUnit:
        if self.unit in ("%", "points"):
            # From 50 % to 44 % is a fall of 6 points, and of 12 %.
            return _ShownUnit("points" if self.change else self.unit, 100)
        if self.unit != "Hz":
            return _ShownUnit(self.unit, 1)
        size = self._size()
        if size >= 1e6:
            return _ShownUnit("MHz", 1e-6)
        if size >= 1e3:
            return _ShownUnit("kHz", 1e-3)
        if 0 < size < 0.1:
            return _ShownUnit("mHz", 1e3)
        return _ShownUnit("Hz", 1)
