"""cuts.yaml with uproot, awkward and scikit-learn. usage: cuts_awkward.py PROCESSES FILE...

Prints the events that pass the cutflow at each step.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import awkward as ak
import numpy as np
from chunks import read, spread

BRANCHES = ["genWeight", "MET_pt", "Muon_pt", "Muon_eta", "Muon_tightId", "Muon_relIso", "Jet_pt", "Jet_eta"]
THRESHOLDS = np.array([15, -0.2, 1.5, 60, 150, 30], np.float32)


def scores(job):
    events = read(job, BRANCHES)
    good = (abs(events.Muon_eta) < 2.4) & events.Muon_tightId
    jets = events.Jet_pt[(abs(events.Jet_eta) < 2.5) & (events.Jet_pt > 30)]
    columns = [ak.max(events.Muon_pt[good], axis=1), -ak.min(events.Muon_relIso[good], axis=1), ak.num(jets)]
    columns += [ak.max(jets, axis=1), ak.sum(jets, axis=1), events.MET_pt, events.genWeight]
    return np.array([ak.to_numpy(ak.fill_none(column, -1e9)) for column in columns], np.float32)


if __name__ == "__main__":
    jobs, parts = spread(scores)
    from sklearn.metrics import roc_curve

    labels = np.concatenate([np.full(part.shape[1], "signal" in Path(job[0]).name) for job, part in zip(jobs, parts)])
    *table, weights = np.concatenate(parts, axis=1)

    def area(score):
        false_rate, true_rate, _ = roc_curve(labels, score, sample_weight=weights)
        return np.trapezoid(true_rate, false_rate)

    with ThreadPoolExecutor(int(sys.argv[1])) as threads:
        print(*threads.map(area, table), file=sys.stderr)
    print(*np.logical_and.accumulate([score > cut for score, cut in zip(table, THRESHOLDS)]).sum(axis=1))
