"""Toy collisions. The shapes are plausible, and none of the numbers is a measurement."""

from dataclasses import dataclass, replace
from typing import Any

import awkward as ak
import numpy as np

from triggerstudy.base.columns import Array


@dataclass(frozen=True)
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


class _Objects:
    """Hard objects, and soft ones from a falling spectrum, in order of event."""

    def __init__(
        self, random: np.random.Generator, hard: Array, hard_pt: float, soft: Array, floor: float, power: float
    ) -> None:
        events = np.arange(len(hard))
        event = np.concatenate([events.repeat(hard), events.repeat(soft)])
        pt = np.concatenate(
            [floor + random.gamma(2, hard_pt, hard.sum()), floor * (1 + random.pareto(power, soft.sum()))]
        )
        order = np.argsort(event - 1j * pt)
        self.size, self.event, self.pt, self.is_hard = len(hard), event[order], pt[order], order < hard.sum()
        self.eta = np.where(self.is_hard, random.normal(0, 1.3, len(pt)), random.uniform(-3, 3, len(pt)))
        self.phi = random.uniform(-np.pi, np.pi, len(pt))

    def collection(self, kept: Array, **fields: Array) -> Any:
        stored = {
            name: values[kept].astype(np.float32 if values.dtype == float else values.dtype)
            for name, values in fields.items()
        }
        return ak.unflatten(ak.zip(stored), np.bincount(self.event[kept], minlength=self.size))

    def total(self, values: Array) -> Array:
        return np.bincount(self.event, values, self.size)


def events(process: Process, size: int, random: np.random.Generator) -> dict[str, Any]:
    """Branches in the NanoAOD layout: offline objects, their level-1 versions, and trigger bits."""
    pile_up = random.poisson(random.uniform(20, 60, size))

    def smeared(values: Array, width: Any) -> Array:
        return values + width * random.normal(size=len(values))

    muons = _Objects(
        random,
        random.poisson(process.muons, size),
        process.muon_pt,
        random.poisson(process.soft_muons * pile_up / 40),
        4,
        2.0,
    )
    in_detector = np.abs(muons.eta) < 2.4
    isolation = random.exponential(np.where(muons.is_hard, 0.03 + pile_up[muons.event] / 1500, 0.55))
    barrel = np.abs(muons.eta) < 1.2
    l1_muon_pt = np.round(2 * muons.pt * np.exp(smeared(np.full(len(barrel), 0.06), np.where(barrel, 0.1, 0.17)))) / 2
    l1_muon = (
        in_detector & (random.random(len(barrel)) < process.level_1_efficiency - 0.05 * ~barrel) & (l1_muon_pt > 4)
    )

    jets = _Objects(random, random.poisson(process.jets, size), process.jet_pt, random.poisson(pile_up / 25), 15, 3.4)
    l1_jet_pt = np.round(
        smeared(0.92 * jets.pt + pile_up[jets.event] / 10, np.hypot(1.1 * np.sqrt(jets.pt), 0.06 * jets.pt))
    )
    l1_ht = jets.total(l1_jet_pt * ((l1_jet_pt > 30) & (np.abs(jets.eta) < 2.5)))

    invisible = random.gamma(2, process.invisible / 2, size) if process.invisible else np.zeros(size)
    noise = np.hypot(2.1 * np.sqrt(pile_up), 0.6 * np.sqrt(jets.total(jets.pt)))
    met_x, met_y = smeared(invisible, noise), smeared(np.zeros(size), noise)
    l1_met = np.hypot(smeared(0.9 * met_x, 1.1 * noise), smeared(0.9 * met_y, 1.1 * noise))

    offline_muon_pt = smeared(muons.pt, 0.015 * muons.pt)
    l1_single_muon = muons.total(l1_muon & (l1_muon_pt >= 22)) > 0
    # The high-level trigger measures momentum a little differently from the offline reconstruction.
    hlt_muon = in_detector & (smeared(offline_muon_pt, 0.4) > 24) & (isolation < 0.15)
    return {
        "run": np.ones(size, np.uint32),
        "luminosityBlock": (1 + np.arange(size) // 5000).astype(np.uint32),
        "event": np.arange(1, size + 1, dtype=np.uint64),
        "genWeight": np.where(random.random(size) < process.negative_weights, -1, 1).astype(np.float32),
        "PV_npvs": random.binomial(pile_up, 0.8).astype(np.int32),
        "Muon": muons.collection(
            in_detector,
            pt=offline_muon_pt,
            eta=muons.eta,
            phi=muons.phi,
            relIso=isolation,
            charge=random.choice(np.array([-1, 1], np.int32), len(barrel)),
            tightId=random.random(len(barrel)) < np.where(muons.is_hard, 0.97, 0.6),
        ),
        "Jet": jets.collection(jets.pt > 20, pt=jets.pt, eta=jets.eta, phi=jets.phi),
        "MET_pt": np.hypot(met_x, met_y).astype(np.float32),
        "L1Mu": muons.collection(l1_muon, pt=l1_muon_pt, eta=smeared(muons.eta, 0.02), phi=smeared(muons.phi, 0.02)),
        "L1Jet": jets.collection(
            l1_jet_pt > 25, pt=l1_jet_pt, eta=smeared(jets.eta, 0.04), phi=smeared(jets.phi, 0.04)
        ),
        "L1MET_pt": l1_met.astype(np.float32),
        "L1_SingleMu22": l1_single_muon,
        "L1_HTT280": l1_ht > 280,
        "HLT_IsoMu24": l1_single_muon & (muons.total(hlt_muon) > 0),
    }
