"""Cuts on distances and masses as expressions that round just as the hardware's look-up tables do."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from triggerstudy.base.errors import error_at
from triggerstudy.measurements.menus.level1 import hardware
from triggerstudy.measurements.menus.level1.menu_xml import Cut

# Squared distances and masses are exact to this many decimals. Rounding there removes the noise of floats, which
# would otherwise decide for a pair that lies exactly on a limit.
_SQUARE_DIGITS = 6
_MOST_DIGITS = 15
_SAFE_FRACTION = 0.99  # of the gap between two roots, so that a limit is clear of the noise at its ends
# The tables hold the centre of a bin, rounded half up to 0.1 GeV.
_TO_BIN_CENTRE = {"pt": 0.3, "upt": 0.5}


class Named(NamedTuple):
    """An object, by the name that it has in an expression."""

    name: str
    type: str


def number(value: float) -> str:
    """A number as an expression writes it."""
    return f"{value:.15g}"


def between(quantity: str, low: float | None, high: float | None) -> list[str]:
    """The test that a quantity lies in a window, with both ends included. There is none if it has no ends."""
    if low is not None and high is not None:
        return [f"{number(low)} <= {quantity} <= {number(high)}"]
    if low is not None:
        return [f"{quantity} >= {number(low)}"]
    if high is not None:
        return [f"{quantity} <= {number(high)}"]
    return []


def distance_tests(cut: Cut, distance: str, first: Named, second: Named) -> list[str]:
    """That DETA, DPHI or DR lies within the cut's limits."""
    _require_window(cut)
    if distance == "DPHI":
        quantity = f"round(abs({_delta_phi(first, second)}), {hardware.DISTANCE_DIGITS})"
        return _plain_window(quantity, cut, hardware.HIGHEST_DELTA_PHI)
    _require_eta(cut, [first, second])
    if distance == "DETA":
        return _plain_window(_rounded_delta_eta(first, second), cut, hardware.HIGHEST_DELTA_ETA)
    delta_phi = f"round({_delta_phi(first, second)}, {hardware.DISTANCE_DIGITS})"
    square = f"{_rounded_delta_eta(first, second)}**2 + {delta_phi}**2"
    low = _rounded_down(cut.minimum * cut.minimum, hardware.DISTANCE_DIGITS)
    high = _rounded_up(cut.maximum * cut.maximum, hardware.DISTANCE_DIGITS)
    return _root_window(square, low, high if cut.maximum < hardware.HIGHEST_DELTA_R else None)


def mass_tests(cut: Cut, objects: Sequence[Named], pt: str, is_transverse: bool) -> list[str]:
    """That the mass of two or three objects lies within the cut's limits. `pt` is the field to take."""
    _require_window(cut)
    if pt == "upt":
        _require_muons(cut, objects, "an unconstrained pT")
    if not is_transverse:
        _require_eta(cut, objects)
    terms = []
    for first, second in combinations(objects, 2):
        has_muon = hardware.MUON in (first.type, second.type)
        digits = hardware.COSINE_DIGITS_WITH_MUON if has_muon else hardware.COSINE_DIGITS
        cosh = "1" if is_transverse else f"round(cosh({first.name}.eta - {second.name}.eta), {digits})"
        cos = f"round(cos({_phi_difference(first, second)}), {digits})"
        terms.append(f"2 * {_table_pt(first, pt)} * {_table_pt(second, pt)} * ({cosh} - {cos})")
    low = 2 * _rounded_down(cut.minimum * cut.minimum / 2, hardware.MASS_LIMIT_DIGITS)
    high = 2 * _rounded_up(cut.maximum * cut.maximum / 2, hardware.MASS_LIMIT_DIGITS)
    return _root_window(" + ".join(terms), low, high if cut.maximum < hardware.HIGHEST_MASS else None)


def charge_tests(cut: Cut, objects: Sequence[Named]) -> list[str]:
    """Like sign: all charges are equal. Opposite sign: they are not. A charge of 0 was not measured, and fails both."""
    if cut.data not in ("os", "ls"):
        raise error_at(cut.data, f"the cut {cut.name} must be os or ls, not {cut.data!r}.")
    _require_muons(cut, objects, "a charge")
    charges = [f"{each.name}.charge" for each in objects]
    product = " * ".join(charges)
    if len(objects) == 2:
        return [f"{product} == -1" if cut.data == "os" else f"{product} == 1"]
    total = f"abs({' + '.join(charges)})"
    if cut.data == "os":
        return [f"{product} != 0", f"{total} != {len(objects)}"]
    return [f"{total} == {len(objects)}"]


def _require_window(cut: Cut) -> None:
    if not 0 <= cut.minimum <= cut.maximum:
        raise error_at(cut.name, f"the minimum of the cut {cut.name} is negative, or above its maximum.")


def _require_muons(cut: Cut, objects: Sequence[Named], needed: str) -> None:
    if any(each.type != hardware.MUON for each in objects):
        raise error_at(cut.type, f"the cut {cut.name} needs {needed}, which only muons have.")


def _require_eta(cut: Cut, objects: Sequence[Named]) -> None:
    for each in objects:
        if each.type not in hardware.PARTICLES:
            raise error_at(cut.type, f"the cut {cut.name} needs an η, which {each.type} does not have.")


def _table_pt(of: Named, field: str) -> str:
    """A pT as the table for masses holds it."""
    centre = f"{of.name}.{field} + {_TO_BIN_CENTRE[field]}"
    return f"max({centre}, 0)" if field == "upt" else f"({centre})"  # an upt of -1 was not measured


def _rounded_delta_eta(first: Named, second: Named) -> str:
    """From the numbers of the bins, since many differences lie just halfway between two rounded values."""
    if hardware.MUON in (first.type, second.type):
        step = hardware.MUON_ETA_STEP
        difference = f"{_muon_eta_bin(first)} - {_muon_eta_bin(second)}"
    else:
        step = hardware.CALORIMETER_ETA_STEP
        difference = f"{first.name}.ieta - {second.name}.ieta"
    return f"round({step} * abs({difference}), {hardware.DISTANCE_DIGITS})"


def _muon_eta_bin(of: Named) -> str:
    """A calorimeter bin is four muon bins wide, so its centre lies two of those above its start."""
    return f"{of.name}.ieta" if of.type == hardware.MUON else f"(4 * {of.name}.ieta + 2)"


def _phi_difference(first: Named, second: Named) -> str:
    return f"{_phi_against(first, second)} - {_phi_against(second, first)}"


def _delta_phi(first: Named, second: Named) -> str:
    return f"delta_phi({_phi_against(first, second)}, {_phi_against(second, first)})"


def _phi_against(of: Named, other: Named) -> str:
    """Against a muon, a calorimeter object is put into the muon bin that starts at its centre."""
    if of.type != hardware.MUON and other.type == hardware.MUON:
        return f"({of.name}.phi + pi / {hardware.MUON_PHI_BINS})"
    return f"{of.name}.phi"


def _rounded_down(value: float, digits: int) -> float:
    return math.floor(value * 10**digits) / 10**digits


def _rounded_up(value: float, digits: int) -> float:
    return math.ceil(value * 10**digits) / 10**digits


def _plain_window(quantity: str, cut: Cut, highest: float) -> list[str]:
    """The cut's limits, rounded outwards. A limit that every pair meets is not written."""
    low = _rounded_down(cut.minimum, hardware.DISTANCE_DIGITS)
    high = _rounded_up(cut.maximum, hardware.DISTANCE_DIGITS)
    return between(quantity, low if low > 0 else None, high if high < highest else None)


def _root_window(square: str, low: float, high: float | None) -> list[str]:
    """The hardware puts limits on a square. These are the same limits on its root, which is what users think in."""
    step = 10**-_SQUARE_DIGITS
    low_root = _short_root(low, excluded=low - step) if low > 0 else None
    high_root = None if high is None else _short_root(high, excluded=high + step)
    return between(f"sqrt(round({square}, {_SQUARE_DIGITS}))", low_root, high_root)


def _short_root(included: float, excluded: float) -> float:
    """A short number that, as a limit, takes in the root of one square and leaves out the root of the next."""
    root = math.sqrt(included)
    halfway = (root + math.sqrt(excluded)) / 2
    for digits in range(_MOST_DIGITS):
        candidate = round(halfway, digits)
        if candidate == root or abs(candidate - halfway) < abs(root - halfway) * _SAFE_FRACTION:
            return candidate
    return root
