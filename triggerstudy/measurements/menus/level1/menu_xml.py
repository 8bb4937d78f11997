"""A CMS level-1 menu, as its XML file lists it."""

import math
import re
from functools import lru_cache

from triggerstudy.base import limits
from triggerstudy.base.errors import Text, error_at
from triggerstudy.base.frozen import frozen
from triggerstudy.config import document, loading
from triggerstudy.measurements.menus.level1 import hardware
from triggerstudy.measurements.menus.level1.xml_elements import Element, root_element

_MENUS_KEPT = 4


@frozen
class Cut:
    """A named cut on an object or a function. Its type decides whether the limits or the data count."""

    name: Text
    type: Text
    minimum: float
    maximum: float
    data: Text


@frozen
class Requirement:
    """What a name such as MU22 or MU3-1 stands for."""

    type: Text
    comparison: Text
    threshold: float
    bx: int


@frozen
class Seed:
    """One algorithm of a menu, with the cuts and objects that its expression names."""

    name: Text
    index: int
    expression: Text
    cuts: dict[str, Cut]
    requirements: dict[str, Requirement]


@frozen
class MenuXml:
    """What is needed of a menu's file."""

    name: str
    version: hardware.Version
    seeds: dict[Text, Seed]  # in the order of their indices
    other_scales: dict[frozenset[str], str]  # how it departs from the emulated scales, by the objects concerned


def read_menu(source: Text) -> MenuXml:
    """The menu in the file that a study names."""
    path = loading.resolve(source)
    return _menu_in(document.read_text(path, limits.MENU_XML_BYTES, source.place), str(path))


@lru_cache(_MENUS_KEPT)  # each menu that extends another reads its file again
def _menu_in(text: str, file: str) -> MenuXml:
    root = root_element(text, file)
    algorithms = root.all("algorithm")
    if root.tag != "menu" or not algorithms:
        raise root.error("this is no CMS level-1 menu, which is a <menu> of <algorithm> elements.")
    if len(algorithms) > limits.MENU_PATHS:
        raise root.error(f"more seeds than the limit of {limits.MENU_PATHS:,}.")

    by_index: dict[int, Seed] = {}
    names = set()
    for algorithm in algorithms:
        seed = _seed(algorithm)
        if seed.name in names:
            raise error_at(seed.name, f"two seeds have the name {seed.name}.")
        if seed.index in by_index:
            raise error_at(seed.name, f"{seed.name} and {by_index[seed.index].name} both have the index {seed.index}.")
        by_index[seed.index] = seed
        names.add(seed.name)
    seeds = {by_index[index].name: by_index[index] for index in sorted(by_index)}
    return MenuXml(root.text("name"), _version(root.text("grammar_version")), seeds, _other_scales(root))


def _version(text: Text) -> hardware.Version:
    if not re.fullmatch(r"[0-9]{1,4}(\.[0-9]{1,4}){1,2}", text):
        raise error_at(text, f"a grammar_version is like 0.11, not {text!r}.")
    return tuple(int(part) for part in text.split(".")[:2])


def _seed(algorithm: Element) -> Seed:
    name = algorithm.text("name")
    if not name:
        raise error_at(name, "a seed needs a name.")
    index = algorithm.whole_number("index")
    if index < 0:
        raise algorithm.error(f"the index of {name} is negative.")

    cuts: dict[str, Cut] = {}
    for element in algorithm.all("cut"):
        cut = Cut(
            name=element.text("name", name),
            type=element.text("type", name),
            minimum=element.number("minimum"),
            maximum=element.number("maximum"),
            data=element.text("data", name),
        )
        if cuts.setdefault(cut.name, cut) != cut:
            raise error_at(cut.name, f"the cut {cut.name} is given twice, in different ways.")

    requirements: dict[str, Requirement] = {}
    for element in algorithm.all("object_requirement"):
        object_name = element.text("name", name)
        requirement = Requirement(
            type=element.text("type", name),
            comparison=element.text("comparison_operator", name),
            threshold=element.number("threshold"),
            bx=element.whole_number("bx_offset"),
        )
        if abs(requirement.bx) > hardware.FARTHEST_BX:
            raise element.error(f"a <bx_offset> lies within ±{hardware.FARTHEST_BX}, and {requirement.bx} does not.")
        if requirements.setdefault(object_name, requirement) != requirement:
            raise error_at(object_name, f"the object {object_name} is given twice, in different ways.")
    return Seed(name, index, algorithm.text("expression", name), cuts, requirements)


def _other_scales(root: Element) -> dict[frozenset[str], str]:
    """Each step or precision that is not the emulated one, in words, by the objects that it concerns."""
    departures = {}
    for scale_set in root.all("scale_set"):
        for scale in scale_set.all("scale"):
            of_object = scale.text("object")
            quantity = scale.text("type")
            if of_object == "PRECISION":
                *objects, table = quantity.split("-")  # as in JET-MU-Math
                expected = _usual_digits(objects, table)
                found = scale.number("n_bits")
            else:
                objects = [of_object]
                expected = _usual_step(of_object, quantity)
                found = scale.number("step")
            if expected is not None and not math.isclose(found, expected):
                departures[frozenset(objects)] = f"its scale {of_object} {quantity} is {found:g}, not {expected:g}"
    return departures


def _usual_step(of_object: str, quantity: str) -> float | None:
    """None for a scale that the emulation does not rely on."""
    if of_object not in (*hardware.PARTICLES, *hardware.SCALAR_SUMS, *hardware.VECTOR_SUMS):
        return None
    is_muon = of_object == hardware.MUON
    phi_bins = hardware.MUON_PHI_BINS if is_muon else hardware.CALORIMETER_PHI_BINS
    eta_step = hardware.MUON_ETA_STEP if is_muon else hardware.CALORIMETER_ETA_STEP
    return {"ET": hardware.ET_STEP, "ETA": eta_step, "PHI": math.tau / phi_bins}.get(quantity)


def _usual_digits(objects: list[str], table: str) -> float | None:
    """The precision of a look-up table for a pair of objects, or None for a table that is not emulated."""
    digits = {
        "Delta": hardware.DISTANCE_DIGITS,
        "Mass": hardware.MASS_LIMIT_DIGITS,
        "MassPt": hardware.PT_DIGITS,
        "Math": hardware.COSINE_DIGITS_WITH_MUON if hardware.MUON in objects else hardware.COSINE_DIGITS,
    }
    return digits.get(table)
