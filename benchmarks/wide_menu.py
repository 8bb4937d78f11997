"""Draws a menu of full size for the toy events from a seed, and writes it both as a study and as C++.

The mix of single, multi-object and correlated paths follows a hadron collider's first-level menu.
"""

import random
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

TEMPLATE = Path(__file__).resolve().parent / "peers/wide_root.cpp.in"
PATHS = 300
LEG_NAMES = "abcd"
PT_RANGES = {"Muon": (3, 26), "Electron": (8, 40), "Jet": (30, 180)}
STUDY = """\
samples:
  signal: {role: signal, files: signal_1.root, weight: genWeight}
  background: {role: background, files: background_1.root, weight: genWeight, bunches: 2760}
define:
  HT: sum(Jet[pt > 30 and abs(eta) < 2.5].pt)
  lead: max(Jet.pt)
  Muon: zip(pt=Muon_pt, eta=Muon_eta, phi=Muon_phi, charge=Muon_charge, tightId=Muon_tightId)
  Electron: >
    zip(pt=Electron_pt, eta=Electron_eta, phi=Electron_phi, charge=Electron_charge, tightId=Electron_tightId,
        relIso=Electron_relIso)
  Jet: zip(pt=Jet_pt, eta=Jet_eta, phi=Jet_phi)
menus:
  benchmark:
    paths:
"""


@dataclass
class Leg:
    """An object that a path needs."""

    collection: str
    least_pt: int
    most_eta: float | None = None
    is_tight: bool = False
    most_isolation: float | None = None

    def as_text(self, name):
        tests = [f"{name}.pt >= {self.least_pt}"]
        if self.most_eta:
            tests.append(f"abs({name}.eta) < {self.most_eta}")
        if self.is_tight:
            tests.append(f"{name}.tightId")
        if self.most_isolation:
            tests.append(f"{name}.relIso < {self.most_isolation}")
        return tests

    def as_cpp(self, name):
        objects = f"e.{self.collection}"
        tests = [f"{objects}.pt[{name}] >= float({self.least_pt})"]
        if self.most_eta:
            tests.append(f"std::abs({objects}.eta[{name}]) < {self.most_eta}f")
        if self.is_tight:
            tests.append(f"{objects}.tightId[{name}]")
        if self.most_isolation:
            tests.append(f"{objects}.relIso[{name}] < float({self.most_isolation})")
        return tests


class Between(NamedTuple):
    """A test on two legs."""

    quantity: str  # as the function is called in C++
    comparison: str = ""
    first: str = "a"
    second: str = "b"

    def as_text(self):
        texts = {
            "os": "{0}.charge != {1}.charge",
            "dr": "delta_r({0}, {1})",
            "mass": "mass({0}, {1})",
            "deta": "abs({0}.eta - {1}.eta)",
        }
        return f"{texts[self.quantity].format(self.first, self.second)} {self.comparison}".strip()

    def as_cpp(self, legs):
        first = f"e.{legs[self.first].collection}, {self.first}"
        second = f"e.{legs[self.second].collection}, {self.second}"
        return f"{self.quantity}({first}, {second}) {self.comparison}".strip()


@dataclass
class TriggerPath:
    legs: list[Leg]
    between: list[Between] = field(default_factory=list)
    of_event: list[str] = field(default_factory=list)  # tests that read the same in both languages

    def as_text(self):
        tests = []
        loops = []
        for name, leg in zip(LEG_NAMES, self.legs):
            tests += leg.as_text(name)
            loops.append(f"for {name} in {leg.collection}")
        tests += [test.as_text() for test in self.between]
        of_objects = [f"any({' and '.join(tests)} {' '.join(loops)})"] if self.legs else []
        return " and ".join(of_objects + self.of_event)

    def as_cpp(self):
        lines = [f"if (!(e.{test})) return false;" for test in self.of_event]
        legs = {}
        for name, leg in zip(LEG_NAMES, self.legs):
            tests = [f"{name} != {other}" for other in legs if legs[other].collection == leg.collection]
            legs[name] = leg
            tests += leg.as_cpp(name)
            tests += [test.as_cpp(legs) for test in self.between if test.second == name]
            lines.append(f"for (int {name} = 0; {name} < e.{leg.collection}.n; ++{name}) if ({' && '.join(tests)})")
        return " ".join(lines) + " return true; return false;"


OPPOSITE_CHARGES = Between("os")


class Drawer:
    """Draws paths. Each shape is a method, which is given a test of HT and one of the missing momentum to use."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def path(self):
        percentages = {
            self.single: 22,
            self.sums: 8,
            self.double: 14,
            self.dimuon: 16,
            self.triple: 9,
            self.vector_boson_fusion: 8,
            self.four_jets: 5,
            self.lepton_and_jet: 13,
            self.muon_and_two_jets: 5,
        }
        (shape,) = self.random.choices(list(percentages), list(percentages.values()))
        ht = f"HT > {self.random.randrange(120, 460, 20)}"
        met = f"MET_pt > {self.random.randrange(40, 150, 10)}"
        return shape(ht, met)

    def leg(self, collection, reach):
        """`reach` is how far up the range of pt its threshold may lie, as a fraction."""
        low, high = PT_RANGES[collection]
        leg = Leg(collection, self.random.randint(low, low + round((high - low) * reach)))
        if self.random.random() < 0.6:
            leg.most_eta = self.random.choice([1.5, 2.0, 2.1, 2.4, 2.5])
        if collection != "Jet" and self.random.random() < 0.7:
            leg.is_tight = True
        if collection == "Electron" and self.random.random() < 0.4:
            leg.most_isolation = self.random.choice([0.15, 0.3])
        return leg

    def legs(self, collection, reaches):
        return [self.leg(collection, reach) for reach in reaches]

    def single(self, ht, met):
        return TriggerPath([self.leg(self.random.choice(list(PT_RANGES)), 1)])

    def sums(self, ht, met):
        return TriggerPath([], of_event=self.random.choice([[ht], [met], [ht, met]]))

    def double(self, ht, met):
        legs = self.legs(self.random.choice(list(PT_RANGES)), [0.7, 0.4])
        return TriggerPath(legs, self.random.choice([[], [Between("deta", "< 1.6")]]))

    def dimuon(self, ht, met):
        close = Between("dr", f"< {self.random.choice([1.2, 1.4, 1.6])}")
        heavy = Between("mass", f"> {self.random.randint(5, 12)}")
        return TriggerPath(self.legs("Muon", [0.3, 0.1]), [OPPOSITE_CHARGES, self.random.choice([close, heavy])])

    def triple(self, ht, met):
        collection = self.random.choice(["Muon", "Muon", "Electron"])
        light = Between("mass", f"< {self.random.randint(9, 17)}")
        between = self.random.choice([[], [OPPOSITE_CHARGES, light]])
        return TriggerPath(self.legs(collection, [0.3, 0.1, 0]), between)

    def vector_boson_fusion(self, ht, met):
        legs = self.legs("Jet", [0.05, 0.05])
        heavy = Between("mass", f"> {self.random.randrange(300, 900, 20)}")
        return TriggerPath(legs, [heavy], [f"lead > {self.random.randint(80, 120)}"])

    def four_jets(self, ht, met):
        return TriggerPath(self.legs("Jet", [0.4, 0.25, 0.15, 0.1]), of_event=self.random.choice([[], [ht]]))

    def lepton_and_jet(self, ht, met):
        distance = Between("dr", self.random.choice(["< 0.4", "< 0.8", "> 0.3"]))
        legs = [self.leg(self.random.choice(["Muon", "Electron"]), 0.6), self.leg("Jet", 0.4)]
        return TriggerPath(legs, [distance], self.random.choice([[], [], [met]]))

    def muon_and_two_jets(self, ht, met):
        legs = [self.leg("Muon", 0.4), *self.legs("Jet", [0.1, 0.1])]
        return TriggerPath(legs, [Between("dr", "< 0.4"), Between("deta", "< 1.6", first="b", second="c")])


def drawn_paths(seed):
    drawer = Drawer(seed)
    return [drawer.path() for _ in range(PATHS)]


def as_study(paths):
    return STUDY + "".join(f"      P{number}: {path.as_text()}\n" for number, path in enumerate(paths))


def as_cpp(paths):
    decisions = []
    calls = []
    for number, path in enumerate(paths):
        decisions.append(f"static bool p{number}(const Event &e) {{ {path.as_cpp()} }}")
        calls.append(f"if (p{number}(e)) {{ count({number}); ++fired; last = {number}; }}")
    source = TEMPLATE.read_text().replace("@COUNT@", str(len(paths)))
    return source.replace("@DECISIONS@", "\n".join(decisions)).replace("@CALLS@", "\n        ".join(calls))
