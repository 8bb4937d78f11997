"""Estimates as text, with the digits that their errors warrant."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from triggerstudy.stats.estimate import Estimate

UNKNOWN = "–"
_RATE_UNITS = ((1e6, "MHz"), (1e3, "kHz"), (0.1, "Hz"))


class Parts(NamedTuple):
    value: str
    up: str = ""  # alone if the errors are alike
    down: str = ""
    unit: str = ""


@dataclass(frozen=True)
class Quantity:
    """An estimate in "%" (a fraction, shown clipped), in "Hz", or without a unit. A `change` has a sign."""

    estimate: Estimate
    unit: str = ""
    change: bool = False

    @property
    def is_limit(self) -> bool:
        """Infinite, with a lower limit: the rejection factor when no background passes."""
        return not self.estimate.known and math.isnan(self.estimate.high) and self.estimate.low > 0

    @property
    def known(self) -> bool:
        return self.estimate.known or self.is_limit

    def parts(self) -> Parts:
        value, low, high = self.estimate.interval
        if not self.known:
            return Parts(UNKNOWN)
        scale, unit = 100.0 if self.unit == "%" else 1.0, self.unit
        if unit == "Hz":
            size, unit = next((pair for pair in _RATE_UNITS if (abs(value) or high) >= pair[0]), (1e-3, "mHz"))
            scale, unit = (1.0, "Hz") if unit == "Hz" or not (value or high) else (1 / size, unit)
        if self.unit and not self.change:
            value = min(max(value, 0), 1 if self.unit == "%" else math.inf)
        value, low, high = value * scale, low * scale, high * scale
        if self.is_limit or (math.isnan(high) and not math.isnan(low)):
            return Parts(
                f"> {_rounded(low, 3)}" if self.is_limit else f"{_rounded(value, 3)} (> {_rounded(low, 3)})", unit=unit
            )
        if value == 0 and high > 0 and low >= 0 and not self.change:
            return Parts(f"< {_rounded(high, 2)}", unit=unit)
        up, down = max(high - value, 0), max(value - low, 0)
        if not (errors := [error for error in (up, down) if error > 1e-12 * abs(value)]):
            return Parts(_rounded(value, 6), unit=unit)
        are_alike = abs(up - down) <= 0.15 * max(errors)
        decimals = 1 - math.floor(math.log10(max(errors) if are_alike else max(min(errors), max(errors) / 30)))
        shown, upper, lower = (_fixed(number, decimals) for number in (value, up, down))
        shown = "+" + shown if self.change and value > 0 else shown
        return (
            Parts(shown, _fixed(max(up, down), decimals), "", unit) if are_alike else Parts(shown, upper, lower, unit)
        )

    def text(self) -> str:
        value, up, down, unit = self.parts()
        error = f" +{up} −{down}" if down else f" ± {up}" * bool(up)
        return f"{value}{error} {unit}".rstrip()


def _fixed(number: float, decimals: int) -> str:
    if not -9 < decimals < 9:
        return _rounded(number, 2)
    return f"{round(number, decimals) + 0.0:.{max(decimals, 0)}f}".replace("-", "−")


def _rounded(number: float, digits: int) -> str:
    return f"{float(f'{number:.{digits}g}'):.10g}".replace("-", "−", number < 0)
