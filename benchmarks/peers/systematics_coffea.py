"""systematics.yaml through coffea and hist. It fills what systematics_root.cpp does, and prints the same.

usage: systematics_coffea.py PROCESSES FILE...
"""

import awkward as ak
import hist
import numpy as np
from chunks import STEP, spread
from coffea.analysis_tools import Weights
from coffea.nanoevents import BaseSchema, NanoEventsFactory

ENDS = (256, 4, 16, 1024, 2048, 512)
SCALES = ((1.03, 1), (0.97, 1), (1, 1.01), (1, 0.99))  # of the jets and of the muons


def filled(axes, weight, *values):
    return hist.Hist(*axes, storage=hist.storage.Weight()).fill(*values, weight=weight)


def jet_scores(events, scale):
    pt = ak.values_astype(events.Jet_pt, float) * scale
    jets = pt[(abs(events.Jet_eta) < 2.5) & (pt > 30)]
    return [ak.to_numpy(each) for each in (ak.num(jets), ak.fill_none(ak.max(jets, axis=1), 0), ak.sum(jets, axis=1))]


def histograms(scores, category, all_weights, with_categories):
    muon, isolation, jets, jet, ht, met = scores
    passes = [muon > 15, isolation < np.float32(0.2), jets >= 2, jet > 60, ht > 150, met > 30]
    pattern = sum(mask.astype(np.int32) << number for number, mask in enumerate(passes))
    categories = hist.axis.Integer(0, 5)
    found = [[filled([hist.axis.Integer(0, 64), categories], weight, pattern, category)] for weight in all_weights]
    for number, (score, end) in enumerate(zip(scores, ENDS)):
        axis = hist.axis.Regular(1024, 0, end)
        for rows in (slice(None), np.flatnonzero((pattern | 1 << number) == 63)):
            values = score[rows].astype(float)
            for own, weight in zip(found, all_weights):
                own.append(filled([axis], weight[rows], values))
            if with_categories:
                found[0].append(filled([axis, categories], all_weights[0][rows], values, category[rows]))
    return found


def work(job):
    path, start = job
    options = {"entry_start": start, "entry_stop": start + STEP, "schemaclass": BaseSchema, "mode": "virtual"}
    events = NanoEventsFactory.from_root({path: "Events"}, **options).events()
    vertices = ak.to_numpy(events.PV_npvs)
    category = np.searchsorted([20, 28, 34, 42], vertices, "right")
    weights = Weights(len(events))
    weights.add("generator", ak.to_numpy(events.genWeight))
    for k in range(1, 11):
        slope = 0.0005 * k * (vertices - 30)
        weights.add(f"w{k}", np.ones(len(events)), 1 + slope, 1 - slope)
    names = [None, *(f"w{k}{way}" for k in range(1, 11) for way in ("Up", "Down"))]

    is_good = (abs(events.Muon_eta) < 2.4) & events.Muon_tightId
    muon = ak.to_numpy(ak.fill_none(ak.max(events.Muon_pt[is_good], axis=1), 0)).astype(float)
    isolation = ak.to_numpy(ak.fill_none(ak.min(events.Muon_relIso[is_good], axis=1), 99))
    met = ak.to_numpy(events.MET_pt)
    jets = jet_scores(events, 1)
    found = histograms([muon, isolation, *jets, met], category, [weights.weight(name) for name in names], True)
    for jet_scale, muon_scale in SCALES:
        own_jets = jets if jet_scale == 1 else jet_scores(events, jet_scale)
        found += histograms([muon * muon_scale, isolation, *own_jets, met], category, [weights.weight()], False)
    return found


if __name__ == "__main__":
    _, results = spread(work)
    totals = [[sum(parts) for parts in zip(*variation)] for variation in zip(*results)]
    print(*(f"{variation[0].values()[63].sum():.10g}" for variation in totals))
