"""Quantities with units, held as pb, Hz, 1/pb and 1/(pb s)."""

import math
import re
import unicodedata
from dataclasses import dataclass

BUNCH_RATE = 11245.5  # Hz: one LHC bunch pair

RATES = {"mHz": 1e-3, "Hz": 1.0, "kHz": 1e3, "KHz": 1e3, "MHz": 1e6, "GHz": 1e9}
AREAS = {"ab": 1e-6, "fb": 1e-3, "pb": 1.0, "nb": 1e3, "ub": 1e6, "μb": 1e6, "mb": 1e9, "b": 1e12, "cm2": 1e36}

_QUANTITY = re.compile(r"(\d+\.?\d*|\.\d+)(?:(?:[eE]|[x×*]10\^?)([+-]?\d{1,3}))?(.*)", re.ASCII)
_LUMINOSITY = re.compile(r"(?P<hertz>Hz)?(?:/(?P<over>[a-zμ]+2?)|(?P<inverse>[a-zμ]+)-[12])(?P<second>/s|s-1)?")


@dataclass(frozen=True)
class Luminosity:
    per_pb: float
    instantaneous: bool


def cross_section(text: str) -> float:
    return _scaled(text, AREAS, "924 pb")


def rate(text: str) -> float:
    return _scaled(text, RATES, "31 MHz")


def luminosity(text: str) -> Luminosity:
    example = "59.8 /fb, or 2e34 cm^-2 s^-1"
    number, unit = _split(text, example)
    found = _LUMINOSITY.fullmatch(unit)
    area = found and (found["over"] or found["inverse"] + "2" * ("-2" in unit))
    if not found or area not in AREAS or (found["hertz"] and found["second"]):
        raise ValueError(f"cannot read the unit of {text}; write it as in {example}.")
    return Luminosity(number / AREAS[area], bool(found["hertz"] or found["second"]))


def _scaled(text: str, units: dict[str, float], example: str) -> float:
    number, unit = _split(text, example)
    if unit not in units:
        raise ValueError(f"cannot read the unit of {text}; write it as in {example}, in one of {', '.join(units)}.")
    return number * units[unit]


def _split(text: str, example: str) -> tuple[float, str]:
    # NFKC turns superscripts and the micro sign into what the tables hold; 10³⁴ needs its caret first.
    text_with_caret = re.sub(r"(?<=10)(?=[⁰¹²³⁴⁵⁶⁷⁸⁹⁻])", "^", text)
    plain = unicodedata.normalize("NFKC", text_with_caret).replace("−", "-")
    found = _QUANTITY.fullmatch(re.sub(r"(?<![\d\s])\s+|(?<!\s)\s+(?![\d\s])", "", plain))
    number = float(f"{found[1]}e{found[2] or 0}") if found else math.nan
    if not found or not 0 < number < math.inf:
        raise ValueError(f"expected a positive number and its unit, as in {example}.")
    if not found[3]:
        raise ValueError(f"{text} needs its unit, as in {example}.")
    return number, re.sub(r"[\^{}·*]", "", found[3])
