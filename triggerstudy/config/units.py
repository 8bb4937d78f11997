"""Quantities with units as people type them, held as pb, Hz, 1/pb and 1/(pb s).

A unit is read as a product of factors, in any order, and then checked for its dimension.
"""

import math
import re
import unicodedata
from typing import NamedTuple

from triggerstudy.base.frozen import frozen

BUNCH_RATE = 11245.5  # Hz: one LHC bunch pair


class Dimension(NamedTuple):
    """Powers of length and of time."""

    length: int = 0
    time: int = 0


class Quantity(NamedTuple):
    """A size, in picobarns and seconds."""

    size: float
    dimension: Dimension


@frozen
class Luminosity:
    """In 1/pb, or in 1/(pb s) if it is instantaneous."""

    per_pb: float
    instantaneous: bool


@frozen
class Exposure:
    """Protons on target, or a live time."""

    amount: float
    unit: str  # "POT" or "s"


_SECONDS = {"s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600}
_SECONDS |= {"d": 86_400, "day": 86_400, "week": 604_800, "y": 31_557_600, "yr": 31_557_600, "year": 31_557_600}
_AREA = Dimension(length=2)
_FREQUENCY = Dimension(time=-1)
_PER_AREA = Dimension(length=-2)
_PER_AREA_AND_TIME = Dimension(length=-2, time=-1)

# As they may follow a number in a goal, as in `rate < 5 kHz`. Only the M's case tells mega from milli.
_HERTZ_PREFIXES = {"": 1.0, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "g": 1e9}
RATES = {prefix + hertz: size for hertz in ("Hz", "hz", "HZ") for prefix, size in _HERTZ_PREFIXES.items()}
RATES["mHz"] = 1e-3

_BARNS = (
    ("a", "atto", 1e-6),
    ("f", "femto", 1e-3),
    ("p", "pico", 1.0),
    ("n", "nano", 1e3),
    ("u", "micro", 1e6),
    ("μ", "mu", 1e6),
    ("m", "milli", 1e9),
    ("", "", 1e12),
)

_NUMBER = re.compile(
    r"""
    (?: 10 \^ (?P<only_power>[+-]?\d{1,3})
      | \+? (?P<digits> (?:\d{1,3}(?:[ _']\d{3})+(?!\d) | \d+) (?:\.\d*)? | \.\d+ )
        (?: \s? [eE] (?P<power>[+-]?\d{1,3})
          | \s? [xX*]? \s? 10 \^ (?P<power_of_ten>[+-]?\d{1,3})
          | \s? [xX*] \s? 10 (?P<flattened_power>-\d\d?|3\d(?=\s?/?cm))  # as pasted from a PDF: 2×1034 cm-2
        )?
    )
    (?![\d.])
    """,
    re.VERBOSE | re.ASCII,
)
_FACTOR = re.compile(
    r"""[\s*.()]*
    (?P<divided> (?:1\s?)?/ | (?i:per|inverse|inv)\b[.-]? | (?:inv|i)(?=[a-zμ]b\b) )?
    [\s(]*
    (?P<name>[A-Za-zμ]+)
    (?: \^? (?P<power>[+-]?[0-9]) )?
    \)?""",
    re.VERBOSE,
)


def cross_section(text: str) -> float:
    """In pb."""
    return _quantity(text, "cross-section", (_AREA,), "924 pb").size


def rate(text: str) -> float:
    """In Hz."""
    return _quantity(text, "rate", (_FREQUENCY,), "31 MHz").size


def luminosity(text: str) -> Luminosity:
    """Integrated or instantaneous, as its unit tells."""
    found = _quantity(text, "luminosity", (_PER_AREA, _PER_AREA_AND_TIME), "59.8 /fb, or 2e34 cm^-2 s^-1")
    return Luminosity(found.size, instantaneous=found.dimension == _PER_AREA_AND_TIME)


def exposure(text: str) -> Exposure:
    """A year is 365.25 days."""
    example = "6.8e20 POT, or 200 days"
    number, unit = _number_and_unit(text, example)
    word = unit.lower().replace(".", "")
    if word in ("pot", "protons on target"):
        return Exposure(number, "POT")
    seconds = _SECONDS.get(word) or _SECONDS.get(word.removesuffix("s"))
    if not seconds:
        raise ValueError(f"cannot read the unit of {text}; write it as in {example}.")
    return Exposure(number * seconds, "s")


def in_usual_units(text: str) -> tuple[float, str]:
    """A luminosity or an exposure as physicists quote it: its number, and its unit with ^ before each power."""
    number, unit = _number_and_unit(text, "59.8 /fb")
    found = _with_unit(number, unit)
    if found is not None and found.dimension == _PER_AREA_AND_TIME:
        return found.size * 1e36, "cm^-2 s^-1"
    if found is not None and found.dimension == _PER_AREA:
        per_pb = {"fb": 1e3, "pb": 1.0, "nb": 1e-3, "μb": 1e-6}
        not_too_large = [name for name, size in per_pb.items() if found.size >= size]
        barn = not_too_large[0] if not_too_large else "μb"
        return found.size / per_pb[barn], f"{barn}^-1"
    return number, "POT" if exposure(text).unit == "POT" else unit


def _not_positive(example: str) -> ValueError:
    return ValueError(f"expected a positive number and its unit, as in {example}.")


def _number_and_unit(text: str, example: str) -> tuple[float, str]:
    plain = _in_plain_characters(text)
    if re.search(r"\d,\d", plain):
        raise ValueError(f"the comma in {text} could mean two things; write a number such as 1234.5, and its unit.")
    number = _NUMBER.match(plain)
    if number is None:
        raise _not_positive(example)
    unit = plain[number.end() :].strip()
    if not unit:
        raise ValueError(f"{text} needs its unit, as in {example}.")
    power = number["only_power"] or number["power"] or number["power_of_ten"] or number["flattened_power"] or "0"
    digits = re.sub(r"[ _']", "", number["digits"] or "1")
    value = float(f"{digits}e{power}")
    if not 0 < value < math.inf:
        raise _not_positive(example)
    return value, unit


def _quantity(text: str, kind: str, dimensions: tuple[Dimension, ...], example: str) -> Quantity:
    number, unit = _number_and_unit(text, example)
    found = _with_unit(number, unit)
    if found is None:
        hint = " Write MHz or mHz." if "mhz" in unit.lower() else ""
        raise ValueError(f"cannot read the unit of {text}; write it as in {example}.{hint}")
    if found.dimension not in dimensions:
        raise ValueError(f"{text} is not a {kind}; write its unit as in {example}.")
    if not 0 < found.size < math.inf:
        raise _not_positive(example)
    return found


def _in_plain_characters(text: str) -> str:
    """Superscripts, LaTeX and typographic signs as ASCII, with single spaces and with ^ before a raised power."""
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻]+", r"^\g<0>", text)
    text = unicodedata.normalize("NFKC", text)  # superscripts, thin spaces and the micro sign
    text = re.sub(r"[×·⋅∙]|\\times|\\cdot", "*", text.replace("**", "^"))
    text = re.sub(r"[−–\u2010]", "-", text)
    text = re.sub(r"\\(mathrm|textrm|text|rm|,|;| )|~", " ", text)
    text = re.sub(r"[${}]", "", re.sub(r"\\mu\s*", "μ", text))
    text = " ".join(text.split())
    text = re.sub(r" ?\^ ?(?:\(([+-]?\d+)\))?", r"^\1", text)  # cm ^ (-2)
    return re.sub(r"\(([^()]*)\)\^-1", r"/(\1)", text)  # (nb s)^-1


def _with_unit(number: float, unit: str) -> Quantity | None:
    """The number times each factor of the unit, or None if one is not known."""
    size = number
    length = 0
    time = 0
    in_denominator = False  # everything after a / is, so that /cm2/s and /(cm2 s) are alike
    position = 0
    while position < len(unit):
        factor = _FACTOR.match(unit, position)
        known = _unit_named(factor["name"]) if factor else None
        if factor is None or known is None:
            return None
        position = factor.end()
        in_denominator = in_denominator or factor["divided"] is not None
        power = int(factor["power"] or 1)
        if in_denominator:
            power = -abs(power)
        if power > 0:
            size *= known.size**power
        else:
            size /= known.size ** abs(power)  # which rounds less than a negative power does
        length += power * known.dimension.length
        time += power * known.dimension.time
    return Quantity(size, Dimension(length, time))


def _unit_named(name: str) -> Quantity | None:
    if name in RATES:
        return Quantity(RATES[name], _FREQUENCY)
    if name.startswith(("Mb", "MB")):  # a megabarn, or a slip
        return None
    name = name.lower()
    if name in ("s", "sec", "second"):
        return Quantity(1.0, Dimension(time=1))
    if name in ("cm", "m"):
        return Quantity(1e18 if name == "cm" else 1e20, Dimension(length=1))  # 1 cm² is 1e36 pb
    if name in ("event", "events", "evt", "evts"):
        return Quantity(1.0, Dimension())
    hertz = {"hertz": 1.0, "millihertz": 1e-3, "kilohertz": 1e3, "megahertz": 1e6, "gigahertz": 1e9}
    if name in hertz:
        return Quantity(hertz[name], _FREQUENCY)
    for letter, word, size in _BARNS:
        if re.fullmatch(f"({letter}|{word})(b|barns?)", name):
            return Quantity(size, _AREA)
    return None
