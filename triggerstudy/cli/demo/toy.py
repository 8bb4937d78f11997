"""Toy collisions. The shapes are plausible, and none of the numbers is a measurement.

The order in which random numbers are drawn fixes the events, and with them every figure that the docs quote.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import awkward as ak
import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen


@frozen
class Process:
    """Mean numbers of prompt muons and hard jets, with their typical momenta, and the typical invisible momentum."""

    muons: float = 0
    muon_pt: float = 1
    jets: float = 0
    jet_pt: float = 1
    invisible: float = 0
    soft_muons: float = 0.1
    negative_weights: float = 0
    level_1_efficiency: float = 0.95


W_BOSONS = Process(muons=0.95, muon_pt=15, jets=0.3, jet_pt=14, invisible=38, negative_weights=0.05)
TOP_PAIRS = Process(muons=0.3, muon_pt=21, jets=5, jet_pt=30, invisible=45)
LEVEL_1_STREAM = Process(jets=1.2, jet_pt=14, soft_muons=0.8)
MUON_DATA = replace(W_BOSONS, negative_weights=0, level_1_efficiency=0.92)


class _Spectrum(NamedTuple):
    """The momenta of soft objects: a power law above the lowest."""

    lowest_pt: float
    power: float


_SOFT_MUONS = _Spectrum(lowest_pt=4, power=2.0)
_SOFT_JETS = _Spectrum(lowest_pt=15, power=3.4)
_EVENTS_PER_LUMI_BLOCK = 5000


class _Objects:
    """Hard and soft objects, in order of event and then of falling pt. `hard` and `soft` count each event's."""

    def __init__(self, random: np.random.Generator, hard: Array, hard_pt: float, soft: Array, spectrum: _Spectrum):
        self.events = len(hard)
        event_numbers = np.arange(self.events)
        event = np.concatenate([event_numbers.repeat(hard), event_numbers.repeat(soft)])
        pt_of_hard = spectrum.lowest_pt + random.gamma(2, hard_pt, hard.sum())
        pt_of_soft = spectrum.lowest_pt * (1 + random.pareto(spectrum.power, soft.sum()))
        pt = np.concatenate([pt_of_hard, pt_of_soft])
        # Complex numbers sort by their real part and then their imaginary one, and faster than np.lexsort does.
        order = np.argsort(event - 1j * pt)

        self.size = len(pt)
        self.event = event[order]
        self.pt = pt[order]
        self.is_hard = order < len(pt_of_hard)
        self.eta = np.where(self.is_hard, random.normal(0, 1.3, self.size), random.uniform(-3, 3, self.size))
        self.phi = random.uniform(-np.pi, np.pi, self.size)

    def collection(self, kept: Array, **fields: Array) -> Any:
        """A list of records for each event, of the objects that are `kept`."""
        stored = {}
        for name, values in fields.items():
            stored[name] = values[kept].astype(np.float32) if values.dtype == float else values[kept]
        return ak.unflatten(ak.zip(stored), np.bincount(self.event[kept], minlength=self.events))

    def total(self, values: Array) -> Array:
        """The sum over each event's objects."""
        return np.bincount(self.event, values, self.events)


class _Muons:
    """Muons, and what level 1 makes of them."""

    def __init__(self, process: Process, pile_up: Array, random: np.random.Generator) -> None:
        prompt = random.poisson(process.muons, len(pile_up))
        soft = random.poisson(process.soft_muons * pile_up / 40)
        true = _Objects(random, prompt, process.muon_pt, soft, _SOFT_MUONS)
        self.true = true
        self.in_detector = np.abs(true.eta) < 2.4
        self.isolation = random.exponential(np.where(true.is_hard, 0.03 + pile_up[true.event] / 1500, 0.55))

        in_barrel = np.abs(true.eta) < 1.2
        log_response = _smeared(random, np.full(true.size, 0.06), np.where(in_barrel, 0.1, 0.17))
        self.l1_pt = np.round(2 * true.pt * np.exp(log_response)) / 2  # in steps of half a GeV
        efficiency = process.level_1_efficiency - np.where(in_barrel, 0, 0.05)
        self.seen_at_l1 = self.in_detector & (random.random(true.size) < efficiency) & (self.l1_pt > 4)


class _Jets:
    """Jets, and what level 1 makes of them."""

    def __init__(self, process: Process, pile_up: Array, random: np.random.Generator) -> None:
        hard = random.poisson(process.jets, len(pile_up))
        soft = random.poisson(pile_up / 25)
        true = _Objects(random, hard, process.jet_pt, soft, _SOFT_JETS)
        self.true = true

        response = 0.92 * true.pt + pile_up[true.event] / 10
        resolution = np.hypot(1.1 * np.sqrt(true.pt), 0.06 * true.pt)
        self.l1_pt = np.round(_smeared(random, response, resolution))
        is_in_ht = (self.l1_pt > 30) & (np.abs(true.eta) < 2.5)
        self.l1_ht = true.total(np.where(is_in_ht, self.l1_pt, 0))


def _missing_pt(process: Process, pile_up: Array, jets: _Objects, random: np.random.Generator) -> tuple[Array, Array]:
    """Offline, and at level 1."""
    size = len(pile_up)
    invisible = random.gamma(2, process.invisible / 2, size) if process.invisible else np.zeros(size)
    noise = np.hypot(2.1 * np.sqrt(pile_up), 0.6 * np.sqrt(jets.total(jets.pt)))
    x = _smeared(random, invisible, noise)
    y = _smeared(random, np.zeros(size), noise)
    l1_x = _smeared(random, 0.9 * x, 1.1 * noise)
    l1_y = _smeared(random, 0.9 * y, 1.1 * noise)
    return np.hypot(x, y), np.hypot(l1_x, l1_y)


def _smeared(random: np.random.Generator, values: Array, width: Array | float) -> Array:
    return values + width * random.normal(size=len(values))


def events(process: Process, size: int, random: np.random.Generator) -> dict[str, Any]:
    """Branches in the NanoAOD layout: offline objects, their level-1 versions, and trigger bits."""
    pile_up = random.poisson(random.uniform(20, 60, size))
    muons = _Muons(process, pile_up, random)
    jets = _Jets(process, pile_up, random)
    met, l1_met = _missing_pt(process, pile_up, jets.true, random)

    offline_muon_pt = _smeared(random, muons.true.pt, 0.015 * muons.true.pt)
    l1_single_muon = muons.true.total(muons.seen_at_l1 & (muons.l1_pt >= 22)) > 0
    # The high-level trigger measures momentum a little differently from the offline reconstruction.
    hlt_muon_pt = _smeared(random, offline_muon_pt, 0.4)
    hlt_muon = muons.in_detector & (hlt_muon_pt > 24) & (muons.isolation < 0.15)
    return {
        "run": np.ones(size, np.uint32),
        "luminosityBlock": (1 + np.arange(size) // _EVENTS_PER_LUMI_BLOCK).astype(np.uint32),
        "event": np.arange(1, size + 1, dtype=np.uint64),
        "genWeight": np.where(random.random(size) < process.negative_weights, -1, 1).astype(np.float32),
        "PV_npvs": random.binomial(pile_up, 0.8).astype(np.int32),
        "Muon": muons.true.collection(
            muons.in_detector,
            pt=offline_muon_pt,
            eta=muons.true.eta,
            phi=muons.true.phi,
            relIso=muons.isolation,
            charge=random.choice(np.array([-1, 1], np.int32), muons.true.size),
            tightId=random.random(muons.true.size) < np.where(muons.true.is_hard, 0.97, 0.6),
        ),
        "Jet": jets.true.collection(jets.true.pt > 20, pt=jets.true.pt, eta=jets.true.eta, phi=jets.true.phi),
        "MET_pt": met.astype(np.float32),
        "L1Mu": muons.true.collection(
            muons.seen_at_l1,
            pt=muons.l1_pt,
            eta=_smeared(random, muons.true.eta, 0.02),
            phi=_smeared(random, muons.true.phi, 0.02),
        ),
        "L1Jet": jets.true.collection(
            jets.l1_pt > 25,
            pt=jets.l1_pt,
            eta=_smeared(random, jets.true.eta, 0.04),
            phi=_smeared(random, jets.true.phi, 0.04),
        ),
        "L1MET_pt": l1_met.astype(np.float32),
        "L1_SingleMu22": l1_single_muon,
        "L1_HTT280": jets.l1_ht > 280,
        "HLT_IsoMu24": l1_single_muon & (muons.true.total(hlt_muon) > 0),
    }
