"""A seed's condition as an expression of ours."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from triggerstudy.measurements.menus.level1 import hardware
from triggerstudy.measurements.menus.level1.correlations import Named, charge_tests, distance_tests, mass_tests, number
from triggerstudy.measurements.menus.level1.grammar import Combination, Condition, External, Gate, Leg
from triggerstudy.measurements.menus.level1.hardware import NotEmulable
from triggerstudy.measurements.menus.level1.menu_xml import Cut, MenuXml
from triggerstudy.measurements.menus.level1.selections import Selections


class Threshold(NamedTuple):
    """A threshold in GeV that has become a parameter."""

    value: float
    lowest: float  # that the stored objects allow


@dataclass
class SeedTranslator:
    """Translates one seed. It raises NotEmulable where that cannot be done.

    Attributes:
        parameter_prefix: If it is given, each threshold in GeV is written as a parameter whose name starts so.
        parameters: Those that have been written.
    """

    selections: Selections
    xml: MenuXml
    parameter_prefix: str | None = None
    parameters: dict[str, Threshold] = field(default_factory=dict)

    def text(self, condition: Condition) -> str:
        """The condition's expression."""
        match condition:
            case External():
                raise NotEmulable(f"it needs the external signal {condition.name}")
            case Gate():
                return self._gate(condition)
            case Leg():
                self._require_usual_scales([condition])
                return self._single(condition)
            case Combination():
                self._require_usual_scales(condition.legs)
                return self._combination(condition)

    def _require_usual_scales(self, legs: Sequence[Leg]) -> None:
        for objects, departure in self.xml.other_scales.items():
            if objects <= {leg.type for leg in legs}:
                raise NotEmulable(departure)

    def _gate(self, gate: Gate) -> str:
        if gate.word == "NOT":
            return f"not ({self.text(gate.inputs[0])})"
        if gate.word == "XOR":
            fired = " + ".join(f"where({self.text(each)}, 1, 0)" for each in gate.inputs)
            return f"({fired}) % 2 == 1"
        texts = []
        for each in gate.inputs:
            text = self.text(each)
            # An `or` within an AND needs them; an `and` within an OR gets them for the reader.
            needs_brackets = " or " in text if gate.word == "AND" else " and " in text
            texts.append(f"({text})" if needs_brackets else text)
        return f" {gate.word.lower()} ".join(texts)

    # One object

    def _single(self, leg: Leg) -> str:
        """That one object passes the leg's threshold and cuts."""
        stored = self.selections.stored
        if leg.type in hardware.SHOWER_FLAGS:
            flag = hardware.SHOWER_FLAGS[leg.type]
            stored.require(hardware.SHOWER, flag)
            return f"any({stored.name(hardware.SHOWER, leg.bx)}.{flag} != 0)"
        if leg.type in hardware.CENTRALITY_BITS:
            centrality = self._sum_name(hardware.CENTRALITY, leg.bx)
            return f"({centrality}.value & {2 ** hardware.CENTRALITY_BITS[leg.type]}) != 0"
        if leg.type in hardware.COUNTS:
            return f"{self._sum_name(leg.type, leg.bx)}.value {leg.comparison} {number(leg.threshold)}"
        if leg.type not in hardware.PARTICLES:
            return _all_of(self._sum_tests(leg))
        objects = self.selections.name(leg)
        if leg.comparison == ">=":
            return self._pt_test(f"max({objects}.pt)", leg)
        return f"any({self._pt_test(f'{objects}.pt', leg)})"

    def _sum_name(self, kind: str, bx: int) -> str:
        if kind in hardware.NEVER_EMULATED:
            raise NotEmulable(f"it needs {kind}, {hardware.NEVER_EMULATED[kind]}")
        return self.selections.stored.name(kind, bx)

    def _sum_tests(self, leg: Leg) -> list[str]:
        name = self._sum_name(leg.type, leg.bx)
        return [self._pt_test(f"{name}.pt", leg), *self.selections.tests(leg, name)]

    def _pt_test(self, pt: str, leg: Leg) -> str:
        """Compares `pt` with the leg's threshold: a number, or a parameter such as DoubleJet_JET10p5."""
        if self.parameter_prefix is None:
            return f"{pt} {leg.comparison} {number(leg.threshold)}"
        name = re.sub(r"\W", "p", f"{self.parameter_prefix}_{leg.type}{number(leg.threshold)}")
        self.parameters[name] = Threshold(leg.threshold, self.selections.stored.lowest_values(leg.type).get("pt", 0))
        return f"{pt} {leg.comparison} {name}"

    # Several objects

    def _combination(self, combination: Combination) -> str:
        for cut in combination.cuts:
            if cut.type in hardware.NEVER_EMULATED_CUTS:
                raise NotEmulable(f"it cuts on {hardware.NEVER_EMULATED_CUTS[cut.type]} ({cut.type})")
        legs = combination.legs
        if combination.function == "comb" and not combination.cuts and self._differ_only_in_threshold(legs):
            return self._ranked(legs)

        objects = self._named(legs)
        if combination.function.endswith("_orm"):
            return self._without_overlap(combination, objects)
        return self._any(legs, objects, self._correlation_tests(combination, objects))

    def _differ_only_in_threshold(self, legs: tuple[Leg, ...]) -> bool:
        if any(leg.type not in hardware.PARTICLES or leg.comparison != ">=" for leg in legs):
            return False
        return len({self.selections.name(leg) for leg in legs}) == 1

    def _ranked(self, legs: tuple[Leg, ...]) -> str:
        """The highest object meets the highest threshold, and so on. That needs no combinations."""
        objects = self.selections.name(legs[0])
        tests = {}
        for rank, leg in enumerate(sorted(legs, key=lambda leg: -leg.threshold), start=1):
            pt = f"max({objects}.pt)" if rank == 1 else f"nth({objects}.pt, {rank})"
            tests[leg.threshold] = self._pt_test(pt, leg)  # of equal thresholds, the last implies the others
        return _all_of(list(tests.values()))

    def _named(self, legs: tuple[Leg, ...]) -> list[Named]:
        """Loop variables such as jet1 and jet2 for the particles. A sum goes by its own name."""
        objects = []
        seen: Counter[str] = Counter()
        for leg in legs:
            seen[leg.type] += 1
            if leg.type in hardware.PARTICLES:
                objects.append(Named(f"{leg.type.lower()}{seen[leg.type]}", leg.type))
            else:
                objects.append(Named(self._sum_name(leg.type, leg.bx), leg.type))
        return objects

    def _any(self, legs: tuple[Leg, ...], objects: list[Named], tests: list[str]) -> str:
        """That there are objects, one for each leg, which pass their thresholds and these tests."""
        thresholds = []
        loops = []
        for leg, each in zip(legs, objects):
            if leg.type in hardware.PARTICLES:
                thresholds.append(self._pt_test(f"{each.name}.pt", leg))
                loops.append(f"for {each.name} in {self.selections.name(leg)}")
            else:
                thresholds += self._sum_tests(leg)
        if len(loops) == len(legs) == 2 and legs[0] == legs[1]:
            loops = [f"for {objects[0].name}, {objects[1].name} in pairs({self.selections.name(legs[0])})"]
        body = _all_of([*thresholds, *tests])
        return f"any({body} {' '.join(loops)})" if loops else body

    def _correlation_tests(self, combination: Combination, objects: list[Named]) -> list[str]:
        tests = []
        for cut in combination.cuts:
            if cut.type == "CHGCOR":
                tests += charge_tests(cut, objects)
                self._require(objects, "charge")
            elif cut.type in ("DETA", "DPHI", "DR"):
                tests += self._distance_tests(cut, cut.type, objects[0], objects[1])
            elif cut.type in ("MASS", "MASSUPT"):
                tests += self._mass_tests(cut, objects, is_transverse=combination.function.startswith("mass_trv"))
        return tests

    def _distance_tests(self, cut: Cut, distance: str, first: Named, second: Named) -> list[str]:
        tests = distance_tests(cut, distance, first, second)
        if distance != "DPHI":
            self._require([first, second], "eta")
        if distance != "DETA":
            self._require([first, second], "phi")
        return tests

    def _mass_tests(self, cut: Cut, objects: list[Named], is_transverse: bool) -> list[str]:
        pt = "upt" if cut.type == "MASSUPT" else "pt"
        tests = mass_tests(cut, objects, pt, is_transverse)
        self._require(objects, "phi")
        if not is_transverse:
            self._require(objects, "eta")
        if pt == "upt":
            self.selections.stored.require(hardware.MUON, "upt", lowest=0)
        return tests

    def _require(self, objects: list[Named], field_name: str) -> None:
        for each in objects:
            self.selections.stored.require(each.type, field_name)

    # Overlap removal

    def _without_overlap(self, combination: Combination, objects: list[Named]) -> str:
        """The last leg is the reference, which the others must be clear of."""
        legs = combination.legs
        *others, reference = objects
        # A distance or a mass needs two objects. With only two legs, the reference has to be one of them.
        correlated = others if len(others) > 1 else objects
        tests = self._correlation_tests(combination, correlated)

        if self.xml.version >= hardware.FIRST_CLEAR_OF_ONE_REFERENCE:
            clear = [f"not ({self._overlaps(combination, each, reference)})" for each in others]
            return self._any(legs, objects, [*tests, *clear])
        if self.xml.version > hardware.LAST_CLEAR_OF_EVERY_REFERENCE:
            raise NotEmulable("the rule for overlap removal is not known for this grammar_version")

        if len(others) == 1 and tests:
            raise NotEmulable("its reference for overlap removal is one of its pair, in a menu of 2018 or before")
        reference_leg = legs[-1]
        for each in others:
            overlaps = self._overlaps(combination, each, reference)
            overlaps_any = self._any((reference_leg,), [reference], [f"({overlaps})"])
            tests.append(f"not {overlaps_any}")
        return _all_of([self._single(reference_leg), self._any(legs[:-1], others, tests)])

    def _overlaps(self, combination: Combination, candidate: Named, reference: Named) -> str:
        """That the two lie within any of the windows of overlap removal."""
        windows = []
        for cut in combination.cuts:
            if cut.type in hardware.OVERLAP_CUTS:
                distance = hardware.OVERLAP_CUTS[cut.type]
                windows.append(_all_of(self._distance_tests(cut, distance, candidate, reference)))
        return " or ".join(windows) or "false"


def _all_of(tests: list[str]) -> str:
    return " and ".join(tests) or "true"
