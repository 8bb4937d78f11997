"""Small level-1 menus, and a plain event loop in integers that decides their seeds as the hardware would."""

import math
import random
from dataclasses import dataclass
from itertools import combinations, product
from xml.sax.saxutils import escape

import awkward as ak
import numpy as np
from helpers import lists

from triggerstudy import Study

PREFIXES = {"MU": "muon", "EG": "eg", "TAU": "tau", "JET": "jet"}
SUM_TYPES = {"ETT": 0, "HTT": 1, "ETM": 2, "HTM": 3, "ETMHF": 8, "MBT0HFP": 11, "TOWERCOUNT": 21, "CENT": 22}


@dataclass(frozen=True)
class Cut:
    type: str
    minimum: float = 0
    maximum: float = 0
    data: str = ""

    @property
    def name(self):
        return f"{self.type}_{self.minimum}_{self.maximum}_{self.data}".replace(",", "").replace(" ", "")

    def passes(self, candidate):
        if self.type == "CHG":
            return candidate["CHG"] == {"positive": 1, "negative": -1}[self.data]
        if self.data:
            return str(candidate[self.type]) in self.data.split(",")
        if self.minimum > self.maximum:
            return not self.maximum < candidate[self.type] < self.minimum
        return self.minimum <= candidate[self.type] <= self.maximum


class Leg:
    def __init__(self, kind, threshold=0, *cuts, bx=0, comparison=".ge."):
        self.kind = kind
        self.threshold = threshold
        self.cuts = cuts
        self.bx = bx
        self.comparison = comparison
        self.name = f"{kind}{comparison}{threshold}{bx:+}"
        self.text = self.name + bracketed(cuts)
        self.legs = [self]

    def candidates(self, event):
        in_time = [each for each in event[self.kind] if each["bx"] == self.bx]
        return [each for position, each in enumerate(in_time) if self.passes(each | {"SLICE": position})]

    def passes(self, candidate):
        for kind in {cut.type for cut in self.cuts}:
            if not any(cut.passes(candidate) for cut in self.cuts if cut.type == kind):
                return False
        return candidate["ET"] >= self.threshold if self.comparison == ".ge." else candidate["ET"] == self.threshold

    def fires(self, event, version):
        if self.kind.startswith("CENT"):
            (centrality,) = [each for each in event["CENT"] if each["bx"] == self.bx]
            return bool(centrality["iet"] >> int(self.kind[-1]) & 1)
        return bool(self.candidates(event))


class Function:
    def __init__(self, name, legs, *cuts):
        self.name = name
        self.legs = legs
        self.cuts = cuts
        self.text = f"{name}{{{','.join(leg.text for leg in legs)}}}{bracketed(cuts)}"

    def fires(self, event, version):
        for chosen in product(*(leg.candidates(event) for leg in self.legs)):
            if len({id(each) for each in chosen}) < len(chosen):
                continue
            if self.name.endswith("_orm"):
                references = self.legs[-1].candidates(event) if version == "0.6" else chosen[-1:]
                if any(self.overlap(each, reference) for each in chosen[:-1] for reference in references):
                    continue
                chosen = chosen[:-1] if len(chosen) > 2 else chosen
            if all(self.correlated(cut, chosen) for cut in self.cuts if not cut.type.startswith("ORM")):
                return True
        return False

    def overlap(self, first, second):
        return any(within(cut, cut.type[3:], first, second) for cut in self.cuts if cut.type.startswith("ORM"))

    def correlated(self, cut, chosen):
        if cut.type == "CHGCOR":
            charges = {each["CHG"] for each in chosen}
            return 0 not in charges and (len(charges) == 1) == (cut.data == "ls")
        if not cut.type.startswith("MASS"):
            return within(cut, cut.type, *chosen)
        half_square = 0
        for first, second in combinations(chosen, 2):
            delta_eta, delta_phi = differences(first, second)
            unit = 10_000 if "MU" in (first["kind"], second["kind"]) else 1000
            cosh = unit if self.name == "mass_trv" else in_table(math.cosh(delta_eta), unit)
            if cut.type == "MASSUPT":
                momenta = [max(10 * each["UPT"] + 5, 0) for each in (first, second)]
            else:
                momenta = [int(10 * each["ET"]) + 3 for each in (first, second)]
            half_square += math.prod(momenta) * (cosh - in_table(math.cos(delta_phi), unit))
        lowest = math.floor(cut.minimum**2 / 2 * 10)
        highest = math.ceil(cut.maximum**2 / 2 * 10)
        return lowest * 10 * unit <= half_square <= highest * 10 * unit


class Logic:
    """`pattern` has a {} for each part, and `decide` takes their decisions."""

    def __init__(self, pattern, decide, *parts):
        self.decide = decide
        self.parts = parts
        self.text = pattern.format(*(part.text for part in parts))
        self.legs = [leg for part in parts for leg in part.legs]
        self.cuts = [cut for part in parts for cut in part.cuts]

    def fires(self, event, version):
        return self.decide(*(part.fires(event, version) for part in self.parts))


def written(text, *parts):
    """A seed with this very text, for those that the event loop need not decide."""
    seed = Logic("", None, *parts)
    seed.text = text
    return seed


def bracketed(cuts):
    return f"[{','.join(cut.name for cut in cuts)}]" if cuts else ""


def in_table(value, unit):
    return int(math.copysign(math.floor(abs(value) * unit + 0.5), value))


def differences(first, second):
    in_muon_bins = "MU" in (first["kind"], second["kind"])
    bins = []
    for each in (first, second):
        is_converted = in_muon_bins and each["kind"] != "MU"
        bins.append([4 * each[key] + 2 if is_converted else each[key] for key in ("ieta", "iphi")])
    eta_step, around = (0.010875, 576) if in_muon_bins else (0.0435, 144)
    phi_bins = abs(bins[0][1] - bins[1][1])
    return abs(bins[0][0] - bins[1][0]) * eta_step, min(phi_bins, around - phi_bins) * math.tau / around


def within(cut, distance, first, second):
    delta_eta, delta_phi = (in_table(each, 1000) for each in differences(first, second))
    if distance == "DR":
        lowest = math.floor(cut.minimum**2 * 1000)
        return 1000 * lowest <= delta_eta**2 + delta_phi**2 <= 1000 * math.ceil(cut.maximum**2 * 1000)
    value = delta_eta if distance == "DETA" else delta_phi
    return math.floor(cut.minimum * 1000) <= value <= math.ceil(cut.maximum * 1000)


def tags(**values):
    return "".join(f"<{tag}>{escape(str(value))}</{tag}>" for tag, value in values.items())


def menu_xml(seeds, version="0.11", more=""):
    """The seeds have the indices 0, 1 and so on. The first stands on line 3, and each on one line."""
    lines = ['<tmxsd:menu xmlns:tmxsd="http://www.cern.ch/tmxsd/1.0.0">', tags(name="Small", grammar_version=version)]
    for index, (name, seed) in enumerate(seeds.items()):
        line = tags(name=name, expression=seed.text, index=index)
        for cut in [*seed.cuts, *(cut for leg in seed.legs for cut in leg.cuts)]:
            keys = tags(name=cut.name, type=cut.type, minimum=cut.minimum, maximum=cut.maximum, data=cut.data)
            line += f"<cut>{keys}</cut>"
        for leg in seed.legs:
            keys = tags(name=leg.name, type=leg.kind, comparison_operator=leg.comparison, threshold=leg.threshold)
            line += f"<object_requirement>{keys}{tags(bx_offset=leg.bx)}</object_requirement>"
        lines.append(f"<algorithm>{line}</algorithm>")
    return "\n".join([*lines, more, "</tmxsd:menu>"])


def candidate(kind, iet, ieta=0, iphi=0, bx=0, **fields):
    is_muon = kind == "MU"
    is_count = kind in ("MBT0HFP", "TOWERCOUNT")
    return {
        "kind": kind,
        "iet": iet,
        "ieta": ieta,
        "iphi": iphi,
        "bx": bx,
        "ET": iet if is_count else (iet - 1) / 2 if is_muon else iet / 2,
        "ETA": ieta * 0.010875 if is_muon else (ieta + 0.5) * 0.0435,
        "PHI": (iphi + 0.5) * math.tau / (576 if is_muon else 144),
        **dict.fromkeys(("QLTY", "ISO", "CHG", "UPT", "IP", "INDEX", "DISP"), 0),
        **fields,
    }


def random_event(rng):
    event = {}
    for kind in PREFIXES:
        scale = 4 if kind == "MU" else 1
        event[kind] = [
            candidate(
                kind,
                iet=rng.randint(1, 120),
                ieta=rng.randint(-30 * scale, 30 * scale),
                iphi=rng.randrange(144 * scale),
                bx=rng.choice([0, 0, 0, -1]),
                QLTY=rng.choice([4, 8, 12, 13]),
                ISO=rng.randrange(4),
                CHG=rng.choice([-1, -1, 0, 1, 1]),
                UPT=rng.randint(-1, 40),
                IP=rng.randrange(4),
                INDEX=rng.randrange(108),
                DISP=rng.randrange(2),
            )
            for _ in range(rng.randrange(7))
        ]
    for kind in SUM_TYPES:
        event[kind] = [candidate(kind, rng.randrange(256), iphi=rng.randrange(144), bx=bx) for bx in (-1, 0)]
    return event


def random_events(size, seed=1):
    rng = random.Random(seed)
    return [random_event(rng) for _ in range(size)]


def column(events, kinds, value, dtype="int16"):
    return lists([[value(each) for kind in kinds for each in event.get(kind, [])] for event in events], dtype)


def ntuple(events):
    """The branches of an L1Ntuple. The muons' angles at the station are all 0."""
    keys = {}
    for prefix in ("eg", "tau", "jet", "sum"):
        keys |= {f"{prefix}IEt": "iet", f"{prefix}IEta": "ieta", f"{prefix}IPhi": "iphi", f"{prefix}Bx": "bx"}
    keys |= {"muonIEt": "iet", "muonIEtaAtVtx": "ieta", "muonIPhiAtVtx": "iphi", "muonBx": "bx", "muonChg": "CHG"}
    keys |= {"muonQual": "QLTY", "muonIso": "ISO", "muonDxy": "IP", "muonTfMuonIdx": "INDEX"}
    keys |= {"egIso": "ISO", "tauIso": "ISO"}
    branches = {}
    for name, key in keys.items():
        kinds = [kind for kind, prefix in PREFIXES.items() if name.startswith(prefix)] or SUM_TYPES
        branches[name] = column(events, kinds, lambda each, key=key: each[key])
    branches["muonIEta"] = column(events, ["MU"], lambda each: 0)
    branches["muonIPhi"] = column(events, ["MU"], lambda each: 0)
    branches["muonIEtUnconstrained"] = column(events, ["MU"], lambda each: each["UPT"] + 1)
    branches["jetHwQual"] = column(events, ["JET"], lambda each: 2 + each["DISP"])
    branches["sumType"] = column(events, SUM_TYPES, lambda each: SUM_TYPES[each["kind"]])
    return branches


def nano(events, is_full):
    """As NanoAOD stores the objects: all with their integers, or only the harder ones, in floats."""

    def wrapped(angle):
        return angle - math.tau if angle > math.pi else angle

    def is_kept(each):
        lowest = {"MU": 3, "EG": 10, "TAU": 24, "JET": 30}.get(each["kind"], 0)
        is_poor_muon = each["kind"] == "MU" and each["QLTY"] < 8
        return is_full or (each["ET"] >= lowest and not is_poor_muon)

    events = [{kind: list(filter(is_kept, objects)) for kind, objects in event.items()} for event in events]
    sums = SUM_TYPES if is_full else ["HTT", "ETM", "HTM", "ETMHF"]
    branches = {"L1EtSum_etSumType": column(events, sums, lambda each: SUM_TYPES[each["kind"]])}
    for prefix, kinds in {"L1Mu": ["MU"], "L1EG": ["EG"], "L1Tau": ["TAU"], "L1Jet": ["JET"], "L1EtSum": sums}.items():
        at = "AtVtx" if prefix == "L1Mu" else ""
        eta_step, phi_step = (0.010875, 0.010908) if at else (0.0435, 0.0435)
        integers = {"bx": "bx", "hwIso": "ISO"}
        if at:
            integers |= {"hwQual": "QLTY", "hwDXY": "IP"}
        if is_full:
            integers |= {"hwPt": "iet", f"hwEta{at}": "ieta", f"hwPhi{at}": "iphi"}
        for field, key in integers.items():
            branches[f"{prefix}_{field}"] = column(events, kinds, lambda each, key=key: each[key])
        floats = {
            "pt": lambda each: each["ET"] + 1e-6,
            f"eta{at}": lambda each, step=eta_step: each["ieta"] * step * 0.9999,
            f"phi{at}": lambda each, step=phi_step: wrapped(each["iphi"] * step) * 1.0001,
        }
        for field, value in floats.items():
            branches[f"{prefix}_{field}"] = column(events, kinds, value, "float32")
    branches["L1Mu_hwCharge"] = column(events, ["MU"], lambda each: each["CHG"] < 0)
    if is_full:
        branches["L1Mu_hwChargeValid"] = column(events, ["MU"], lambda each: each["CHG"] != 0)
    return branches


def decisions(seeds, events, version="0.11"):
    """For each event, each seed's decision by index."""
    return np.array([[seed.fires(event, version) for seed in seeds.values()] for event in events])


def study_with(folder, xml, branches, more=None, **keys):
    """A study of one sample, `b`, whose menu L1 imports this text. `more` has other top-level keys."""
    path = folder / "menu.xml"
    path.write_text(xml, encoding="utf-8")
    sample = {"role": "background", "events": ak.Array(branches), "rate": "1 kHz"}
    return Study({"samples": {"b": sample}, "menus": {"L1": {"from": path, **keys}}, **(more or {})})


def passed(menu):
    return {name: path.samples["b"].passed for name, path in menu.paths.items()}
