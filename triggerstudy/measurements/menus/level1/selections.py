"""The cuts on single objects, as defines such as MU_QLTY_SNGL that all seeds share."""

import math
import re

from triggerstudy.base.errors import error_at
from triggerstudy.measurements.menus.level1 import hardware
from triggerstudy.measurements.menus.level1.correlations import between, number
from triggerstudy.measurements.menus.level1.grammar import Leg
from triggerstudy.measurements.menus.level1.menu_xml import Cut
from triggerstudy.measurements.menus.level1.storage import StoredObjects

_WINDOW_DIGITS = 7  # a window ends between two bins, so the noise in its last digits cannot matter
_HIGHEST_QUALITY = 15
_CHARGES = {"positive": 1, "negative": -1}
_LONGEST_NAME = 100


class Selections:
    """Makes a define for each different set of cuts that legs have."""

    def __init__(self, stored: StoredObjects) -> None:
        self.stored = stored
        self._names: dict[str, str] = {}  # by the define's text

    @property
    def defines(self) -> dict[str, str]:
        """Those of the stored objects, and the selections that have been asked for."""
        return self.stored.defines | {name: text for text, name in self._names.items()}

    def name(self, leg: Leg) -> str:
        """The name of the particles that pass a leg's cuts. Its threshold is not applied."""
        self.stored.require(leg.type, "pt", lowest=leg.threshold)
        if leg.type == hardware.MUON and not any(cut.type == "QLTY" for cut in leg.cuts):
            self.stored.require(leg.type, "quality", lowest=0)
        objects = self.stored.name(leg.type, leg.bx)
        tests = self.tests(leg, "it")
        text = objects + self._slice(leg)
        if tests:
            text += f"[{' and '.join(tests)}]"
        if text == objects:
            return objects
        if text not in self._names:
            self._names[text] = self._new_name(objects, leg)
        return self._names[text]

    def _slice(self, leg: Leg) -> str:
        """The brackets that keep some positions of the list, if the leg asks for that."""
        slices = [cut for cut in leg.cuts if cut.type == "SLICE"]
        if not slices:
            return ""
        cut = slices[0]
        if len(slices) > 1 or not 0 <= cut.minimum <= cut.maximum:
            raise error_at(cut.name, "an object takes one SLICE, from a lower position to a higher one.")
        self.stored.require_whole_list(leg.type)
        return f"[{int(cut.minimum)}:{int(cut.maximum) + 1}]"

    def _new_name(self, objects: str, leg: Leg) -> str:
        cut_names = sorted(cut.name.removeprefix(f"{leg.type}-") for cut in leg.cuts)
        stem = re.sub(r"[^A-Za-z0-9]+", "_", "_".join([objects, *cut_names]))[:_LONGEST_NAME]
        taken = self.defines
        name = stem
        copies = 1
        while name in taken or re.search(r"_BX[MP]\d+$", name):  # those endings are for other bunch crossings
            copies += 1
            name = f"{stem}_{copies}"
        return name

    def tests(self, leg: Leg, subject: str) -> list[str]:
        """A test of `subject` for each type of cut that the leg has. Cuts of one type are alternatives."""
        by_type: dict[str, list[str]] = {}
        for cut in leg.cuts:
            if cut.type != "SLICE":
                by_type.setdefault(cut.type, []).extend(self._alternatives(cut, leg.type, subject))
        tests = []
        for _, alternatives in sorted(by_type.items()):
            tests.append(alternatives[0] if len(alternatives) == 1 else f"({' or '.join(alternatives)})")
        return tests

    def _alternatives(self, cut: Cut, kind: str, subject: str) -> list[str]:
        if cut.type in hardware.WINDOW_CUTS:
            field = hardware.WINDOW_CUTS[cut.type]
            self.stored.require(kind, field, lowest=cut.minimum)
            return _windows(cut, f"{subject}.{field}")
        if cut.type in hardware.MASK_CUTS:
            field = hardware.MASK_CUTS[cut.type]
            allowed = _allowed_values(cut)
            self.stored.require(kind, field, lowest=allowed[0])
            if field == "quality" and allowed == list(range(allowed[0], _HIGHEST_QUALITY + 1)):
                return [f"{subject}.{field} >= {allowed[0]}"]
            return [f"{subject}.{field} in {allowed}"]
        if cut.data not in _CHARGES:
            raise error_at(cut.data, f"the cut {cut.name} must be positive or negative, not {cut.data!r}.")
        self.stored.require(kind, "charge")
        return [f"{subject}.charge == {_CHARGES[cut.data]}"]


def _windows(cut: Cut, quantity: str) -> list[str]:
    low = round(cut.minimum, _WINDOW_DIGITS)
    high = round(cut.maximum, _WINDOW_DIGITS)
    if low > high and cut.type == "PHI":  # it runs through zero
        return between(quantity, low, None) + between(quantity, None, high)
    if low > high:
        raise error_at(cut.name, f"the minimum of the cut {cut.name} is above its maximum.")
    if math.isclose(low, -high):
        return [f"abs({quantity}) <= {number(high)}"]
    return between(quantity, low, high)


def _allowed_values(cut: Cut) -> list[int]:
    if not re.fullmatch(r"[0-9]{1,3}( ?, ?[0-9]{1,3})*", cut.data):
        raise error_at(cut.data, f"the cut {cut.name} must list its allowed values, as 1,2,3, not {cut.data!r}.")
    return sorted({int(value) for value in cut.data.split(",")})
